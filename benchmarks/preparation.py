"""`read` plus `prepare`, beside MovingPandas doing the same steps."""

import tempfile
import warnings
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

import wakeline as wl
from benchmarks.harness import DATA, best_seconds, figure, run_measured, run_sections
from benchmarks.reading import day_file

WEEK = DATA / "sea" / "nyharbor_2020_12_week.parquet"


def moving_pandas(rules: wl.Rules) -> object:
    """Build, split at gaps and add speed. Cleaning, stops and course would only slow it further."""
    import movingpandas
    import pandas as pd

    tracks = movingpandas.TrajectoryCollection(
        pd.read_parquet(WEEK), "object_id", t="timestamp", x="longitude", y="latitude", crs="EPSG:4326"
    )
    voyages = movingpandas.ObservationGapSplitter(tracks).split(gap=timedelta(seconds=rules.max_gap))
    return voyages.add_speed()


def week() -> None:
    """The New York week from Parquet to voyages with speed and course"""
    rules = wl.prepare(wl.read(WEEK)).rules
    with warnings.catch_warnings(action="ignore"):
        import movingpandas  # noqa: F401  (its import is not timed)

        theirs = best_seconds(lambda: moving_pandas(rules), repeats=1, warm_up=False)
    ours = best_seconds(lambda: wl.prepare(wl.read(WEEK)), repeats=5)
    peer = f"MovingPandas {theirs:.1f} s, Wakeline {ours * 1e3:.0f} ms"
    figure("read and prepare", theirs / ours, "x", peer=peer, at_least=100)


def fleets(points: int, first: int = 0) -> pl.DataFrame:
    """About so many raw points: copies of the New York week under new identities, in order of time."""
    table = pl.read_parquet(WEEK, columns=["object_id", "timestamp", "longitude", "latitude"]).sort(
        "timestamp"
    )
    copies = pl.DataFrame({"copy": first + np.arange(-(-points // table.height))})
    return table.join(copies, how="cross", maintain_order="left").select(
        mmsi=100_000_000 + pl.col("object_id").rank("dense") * 1_000_000 + pl.col("copy"),
        time="timestamp",
        lon=pl.col("longitude") + pl.col("copy") % 97 * 1e-6,
        lat="latitude",
    )


def large() -> None:
    """Ten million points from CSV to voyages, in a new process"""
    with tempfile.TemporaryDirectory() as folder:
        fleets(10_000_000).write_csv(path := Path(folder, "large.csv"))
        for name, file in (("4 columns", path), ("MarineCadastre's 17 columns", day_file(10_000_000))):
            seconds, memory = run_measured("-c", f"import wakeline as wl; wl.prepare(wl.read({str(file)!r}))")
            figure(f"{name}, time", seconds, "s")
            figure(f"{name}, peak memory", memory, "GB", at_most=2)


if __name__ == "__main__":
    run_sections(week, large)
