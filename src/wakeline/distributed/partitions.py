"""Sort rows of any number of files into partitions, each with all the points of its identities.

Every file is read once and spilled in runs sorted by a hash of the identity. A partition is a range of
hashes, and so one slice of every run. A track that crosses from one file into the next is whole again there.
"""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wakeline.distributed.workspace import fingerprint, once, store, stored
from wakeline.io.assembly import assemble
from wakeline.io.points import Batch
from wakeline.io.reading import read_batches
from wakeline.tracks.collection import Tracks, offsets_of
from wakeline.tracks.thresholds import identity_hashes

BUCKET_BITS = 12
RUN_ROWS = 2_000_000
#: The column with a row's place in the input: its file's number times `FILE_ROWS`, plus its own.
PLACE = "wakeline:place"
FILE_ROWS = 2**40


@dataclass(frozen=True)
class Slice:
    """Rows of one run."""

    path: Path
    file: int
    first: int
    count: int


Partition = tuple[Slice, ...]


def spill(folder: Path, reading: Mapping[str, Any], file: str) -> dict[str, Any]:
    """Read one file into runs. The result has each run's rows by bucket, and the reader's counts."""
    stem = folder / f"read-{fingerprint(file, _version_of(file), reading)}"

    def work() -> dict[str, Any]:
        dropped: Counter[str] = Counter()
        repaired: Counter[str] = Counter()
        runs, rows = {}, 0
        for number, table in enumerate(_runs(read_batches(file, **reading), dropped, repaired)):
            names = table["track_id"].cast(pl.String).unique()
            owners = table["track_id"].cast(pl.String).cast(pl.Enum(names)).to_physical().to_numpy()
            buckets = (identity_hashes(names) >> (32 - BUCKET_BITS)).astype(np.uint16)[owners]
            order = np.argsort(buckets, kind="stable")
            ordered = table[order].with_columns(pl.Series(PLACE, order + rows))
            name = store(ordered, stem.with_name(f"{stem.name}-{number}.parquet"))
            runs[name] = np.bincount(buckets, minlength=2**BUCKET_BITS).tolist()
            rows += table.height
        return {"runs": runs, "unread": dropped, "repaired": repaired}

    return once(stem, work)


def _version_of(file: str) -> object:
    """What tells that a file changed since it was spilled. A pipe is never the same twice."""
    if Path(file).is_file():
        return Path(file).stat().st_size, Path(file).stat().st_mtime_ns
    return None if "://" in file else secrets.token_hex()


def _runs(batches: Iterator[Batch], dropped: Counter[str], repaired: Counter[str]) -> Iterator[pl.DataFrame]:
    held: list[pl.DataFrame] = []
    for batch in batches:
        dropped += batch.dropped
        repaired += batch.repaired
        if held and (sum(map(len, held)) >= RUN_ROWS or batch.points.schema != held[0].schema):
            yield pl.concat(held, rechunk=True)
            held = []
        if batch.points.height:
            held.append(batch.points)
    if held:
        yield pl.concat(held, rechunk=True)


def plan(folder: Path, spills: Sequence[Mapping[str, Any]], points: int) -> list[Partition]:
    """Partitions of about so many points, in order of hash."""
    runs = [
        (folder / name, file, offsets_of(counts))
        for file, s in enumerate(spills)
        for name, counts in s["runs"].items()
    ]
    if not runs:
        return []
    totals = np.sum([offsets for _, _, offsets in runs], axis=0)
    cuts = np.searchsorted(totals, np.linspace(0, totals[-1], -(-totals[-1] // points) + 1)[1:-1])
    edges = np.unique(np.r_[0, cuts, 2**BUCKET_BITS])
    partitions = (
        tuple(Slice(path, file, int(at[a]), int(at[b] - at[a])) for path, file, at in runs if at[b] > at[a])
        for a, b in pairwise(edges)
    )
    return [partition for partition in partitions if partition]


def load(partition: Partition) -> tuple[Tracks, pl.DataFrame]:
    """A partition's tracks as `read` would give them, and the `PLACE` where each identity first appears."""
    scans = (
        stored(piece.path)
        .slice(piece.first, piece.count)
        .with_columns(pl.col(PLACE) + piece.file * FILE_ROWS)
        for piece in partition
    )
    tables = pl.collect_all(list(scans))
    firsts = pl.concat(table.select("track_id", PLACE) for table in tables).group_by("track_id").min()
    batches = (Batch(tables.pop(0).drop(PLACE), "partition") for _ in partition)
    return assemble(batches, "the files"), firsts
