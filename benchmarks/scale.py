"""`wakeline check` on inputs larger than memory, and on two workers."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import wakeline as wl
from benchmarks.harness import figure, run_measured, run_sections
from benchmarks.preparation import WEEK, fleets

FILE_POINTS = 2_500_000
ONE_THREAD = {"WAKELINE_THREADS": "1", "POLARS_MAX_THREADS": "1"}


@contextmanager
def traffic(points: int) -> Iterator[tuple[list[object], list[Path]]]:
    """A `check` command for the New York model, and Parquet files with about so many points."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wl.Monitor().fit(wl.prepare(wl.read(WEEK))).save(folder / "model")
        files = [folder / f"{number}.parquet" for number in range(points // FILE_POINTS)]
        for number, file in enumerate(files):
            fleets(FILE_POINTS, first=100 * number).write_parquet(file)
        command = ["-m", "wakeline", "check", folder / "model", "-o", folder / "verdicts.parquet"]
        run_measured(*command, WEEK)
        yield [*command, "--work-dir", folder], files


def growth() -> None:
    """Copies of the New York week through `check`, on one machine"""
    with traffic(100_000_000) as (command, files):
        tenth, _ = run_measured(*command, *files[: len(files) // 10])
        whole, memory = run_measured(*command, *files)
    figure("100 million points, time", whole, "s")
    figure("100 million points, peak memory", memory, "GB", at_most=4)
    figure("ten times the points", whole / tenth, "x", peer=f"10 million: {tenth:.1f} s", at_most=12)


def workers() -> None:
    """20 million points through `check` on local Dask workers of one thread, start-up included"""
    with traffic(20_000_000) as (command, files):
        one, two = (run_measured(*command, *files, "--workers", n, env=ONE_THREAD)[0] for n in (1, 2))
    figure("two workers against one", one / two, "x", peer=f"one {one:.0f} s, two {two:.0f} s", at_least=1.6)


if __name__ == "__main__":
    run_sections(growth, workers)
