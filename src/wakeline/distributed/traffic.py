"""Raw traffic that a step can be applied to: all at once in memory, or partition by partition."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from string import digits
from typing import Any, Protocol

import numpy as np
import polars as pl

from wakeline.base.output import PathLike, is_url
from wakeline.distributed import partitions
from wakeline.distributed.cluster import Cluster, connect
from wakeline.distributed.partitions import PLACE, Partition
from wakeline.distributed.workspace import fingerprint, once, store, stored
from wakeline.io.assembly import nothing_read
from wakeline.io.reading import files_of, read
from wakeline.tracks import thresholds
from wakeline.tracks.collection import Tracks
from wakeline.tracks.tables import from_table

#: Inputs that may unpack to more bytes than this are partitioned.
IN_MEMORY_BYTES = 1 << 30
PACKED_RATIO = 10
PACKED = (".gz", ".zst", ".zip", ".bz2", ".xz", ".parquet", ".geoparquet", ".pq")
PARTITION_POINTS = 2_000_000
#: A partitioned result of up to this many rows is put back in the input's order.
ORDERED_ROWS = 5_000_000


@dataclass
class Tally:
    """What became of the points."""

    counts: Counter[str] = field(default_factory=Counter)
    """Points and identities read; voyages, and the points kept in them."""
    unread: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)
    answers: Counter[str] = field(default_factory=Counter)
    """Voyages by verdict or by type."""

    def add(self, parts: Mapping[str, Any]) -> None:
        for name, counter in vars(self).items():
            counter.update(parts.get(name, {}))


@dataclass
class Outcome:
    """What a step made of some raw tracks."""

    tally: Tally
    table: pl.DataFrame | pl.LazyFrame | None = None
    """Rows with a `track_id`; lazy where they may not fit in memory."""
    tracks: Tracks | None = None
    """Tracks that fit in memory together, from however many partitions."""


Step = Callable[[Tracks], Outcome]


@dataclass(frozen=True)
class Scale:
    """How to spread the work. With nothing set, only inputs too large for memory are partitioned."""

    scheduler: Any = None
    """The address of a Dask scheduler, or a Dask client."""
    workers: int | None = None
    """So many Dask workers, started on this machine."""
    work_dir: PathLike | None = None
    """Where partitions are kept meanwhile; by default beside the output. All workers must see it."""
    partition_points: int | None = None


class Traffic(Protocol):
    points: int
    partitioned: bool

    def sample(self) -> Tracks:
        """Raw tracks from which `prepare` derives the thresholds that it would from all."""

    def apply(self, step: Step, description: str) -> Outcome:
        """The outcome of `step` over all the traffic."""


class InMemory:
    partitioned = False

    def __init__(self, raw: Tracks) -> None:
        self._raw = replace(raw, dropped={})
        self._unread = raw.dropped
        self.points = raw.n_points

    def sample(self) -> Tracks:
        return self._raw

    def apply(self, step: Step, description: str) -> Outcome:
        outcome = step(self._raw)
        outcome.tally.add({"unread": self._unread})
        return outcome


class Partitioned:
    partitioned = True

    def __init__(
        self, files: Sequence[str], reading: Mapping[str, Any], folder: Path, cluster: Cluster, points: int
    ) -> None:
        self._folder, self._cluster = folder, cluster
        reader = Cluster() if "-" in files else cluster
        self._spills = reader.run(partial(partitions.spill, folder, reading), files, "Reading")
        self._partitions = partitions.plan(folder, self._spills, points)
        self.points = sum(piece.count for partition in self._partitions for piece in partition)
        if not self.points:
            raise nothing_read(files[0], self._tally(self._spills).unread)

    def sample(self) -> Tracks:
        parts: list[Tracks] = []
        for partition in self._partitions:
            parts.append(thresholds.sample_of(partitions.load(partition)[0]))
            if sum(part.n_points for part in parts) >= thresholds.SAMPLE_POINTS:
                break
        return Tracks.concat(parts)

    def apply(self, step: Step, description: str) -> Outcome:
        work = partial(_apply, self._folder, fingerprint(step), step)
        notes = self._cluster.run(work, self._partitions, description)
        points = self._gather(notes, "tracks", ordered=True)
        return Outcome(
            self._tally([*self._spills, *notes]),
            self._gather(notes, "table", ordered=sum(note["rows"] for note in notes) <= ORDERED_ROWS),
            None if points is None else from_table(points.collect()),
        )

    @staticmethod
    def _tally(notes: Sequence[Mapping[str, Any]]) -> Tally:
        tally = Tally()
        for note in notes:
            tally.add(note)
        return tally

    def _gather(self, notes: Sequence[Mapping[str, Any]], kind: str, ordered: bool) -> pl.LazyFrame | None:
        scans = [stored(self._folder / note[kind]) for note in notes if kind in note]
        if not scans:
            return None
        table = pl.concat(scans, how="diagonal_relaxed")
        return (table.sort(PLACE, maintain_order=True) if ordered else table).drop(PLACE)


def _apply(folder: Path, job: str, step: Step, partition: Partition) -> dict[str, Any]:
    stem = folder / f"step-{fingerprint(job, repr(partition))}"

    def work() -> dict[str, Any]:
        raw, firsts = partitions.load(partition)
        outcome = step(raw)
        note: dict[str, Any] = {**vars(outcome.tally), "rows": 0}
        points = None if outcome.tracks is None else outcome.tracks.to_polars()
        if outcome.table is not None:
            table = outcome.table.lazy().collect()
            note |= {
                "rows": table.height,
                "table": store(_placed(table, firsts), Path(f"{stem}-table.parquet")),
            }
        if points is not None:
            note["tracks"] = store(_placed(points, firsts), Path(f"{stem}-tracks.parquet"))
        return note

    return once(stem, work)


def _placed(table: pl.DataFrame, firsts: pl.DataFrame) -> pl.DataFrame:
    """The table with the place in the input of each row's identity: its id, less a voyage's number."""
    places = dict(firsts.iter_rows())
    runs = table["track_id"].rle().struct.unnest()
    found = [places[name if name in places else name.rstrip(digits)[:-1]] for name in runs["value"]]
    return table.with_columns(pl.Series(PLACE, np.repeat(np.array(found, np.int64), runs["len"].to_numpy())))


@contextmanager
def open_traffic(
    source: Any, reading: Mapping[str, Any], scale: Scale | None = None, output: PathLike | None = None
) -> Iterator[Traffic]:
    """The traffic in some files, read with these options of `read`.

    Partitions are deleted when the block ends well. Otherwise they stay, and the same call resumes from them.
    """
    scale, files = scale or Scale(), files_of(source)
    if files is None or (scale == Scale() and sum(map(_unpacked_size, files)) <= IN_MEMORY_BYTES):
        yield InMemory(read(source, **reading))
        return
    local = None if output is None or is_url(output) or not Path(output).suffix else Path(output).parent
    folder = (
        Path(scale.work_dir or local or ".").resolve() / f"wakeline-parts-{fingerprint(source, str(output))}"
    )
    files = [file if file == "-" or is_url(file) else str(Path(file).absolute()) for file in files]
    with connect(scale.scheduler, scale.workers) as cluster:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            cluster.check_shared(folder)
            yield Partitioned(files, reading, folder, cluster, scale.partition_points or PARTITION_POINTS)
        except BaseException as error:
            if any(folder.glob("*.json")):
                error.add_note(
                    f"Finished work is kept in {folder}. Run the same command to resume, or delete it."
                )
            else:
                shutil.rmtree(folder)
            raise
    shutil.rmtree(folder)


def _unpacked_size(file: str) -> float:
    if is_url(file):
        return np.inf
    size = Path(file).stat().st_size if Path(file).is_file() else 0
    return size * PACKED_RATIO if file.lower().endswith(PACKED) else size
