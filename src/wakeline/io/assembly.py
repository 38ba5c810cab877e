"""Batches become `Tracks`, without ever holding the table twice."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.base.threads import run_blocks, thread_count
from wakeline.io.compaction import Compactor, single_precision
from wakeline.io.points import Batch
from wakeline.io.tables.names import key_of
from wakeline.tracks.collection import Tracks, offsets_of
from wakeline.tracks.tables import MEASURES, seconds_of

#: From this many rows on, the other columns are kept in the smallest types that hold them.
COMPACT_ROWS = 1_000_000
#: At most this many batches wait to be made compact.
_WAITING = 6


def assemble(batches: Iterable[Batch], name: str) -> Tracks:
    """One track for each identity, in order of first appearance, its points sorted by time."""
    formats: dict[str, tuple[str, ...]] = {}
    dropped: Counter[str] = Counter()
    repaired: Counter[str] = Counter()

    def tables() -> Iterator[pl.DataFrame]:
        for batch in batches:
            formats[batch.format] = batch.lasting
            dropped.update(+batch.dropped)
            repaired.update(+batch.repaired)
            if batch.points.height:
                yield batch.points

    parts = _collected(tables())
    if not parts:
        raise nothing_read(name, dropped)
    table = _joined(parts, name)
    parts.clear()
    lasting = {column for columns in formats.values() for column in columns}
    table = table.with_columns(pl.col(column).backward_fill().over("track_id") for column in lasting)
    return replace(_sorted(table), dropped=dict(dropped), repaired=dict(repaired), format=", ".join(formats))


def nothing_read(name: str, dropped: Counter[str]) -> WakelineError:
    """The error for a source that gave no row, with the causes for which its rows were dropped."""
    causes = ", ".join(f"{cause} {count:,}" for cause, count in dropped.most_common())
    return WakelineError(
        f"Cannot read {name}: " + (f"no row is left ({causes})." if causes else "it holds no positions.")
    )


def _collected(tables: Iterator[pl.DataFrame]) -> list[pl.DataFrame]:
    """All the tables. Once they are many, each is made compact while the next is being read."""
    parts: list[pl.DataFrame] = []
    rows = 0
    while rows < COMPACT_ROWS:
        if (table := next(tables, None)) is None:
            return parts
        parts.append(table)
        rows += table.height
    compact = Compactor().compact
    with ThreadPoolExecutor(1) as pool:
        jobs = [pool.submit(compact, parts.pop(0)) for _ in range(len(parts))]
        for table in tables:
            jobs.append(pool.submit(compact, table))
            jobs[max(len(jobs) - _WAITING, 0)].result()
    return [job.result() for job in jobs]


def _joined(parts: list[pl.DataFrame], name: str) -> pl.DataFrame:
    if len({(part.columns[2], part["time"].dtype) for part in parts}) > 1:
        raise WakelineError(
            f"Cannot read {name} together: they mix geographic with planar positions, or dates with plain "
            "seconds. Read each kind alone."
        )
    kinds: dict[str, set[pl.DataType]] = {}
    for part in parts:
        for column, kind in part.schema.items():
            kinds.setdefault(column, set()).update([] if kind == pl.Null else [kind])
    mixed = [c for c, found in kinds.items() if len(found) > 1 and not all(k.is_numeric() for k in found)]
    coded = {column for column in mixed if any(isinstance(kind, pl.Categorical) for kind in kinds[column])}
    casts = {c: pl.col(c).cast(pl.String).cast(pl.Categorical if c in coded else pl.String) for c in mixed}
    alike = (
        part.with_columns(casts[c] for c in mixed if c in part.columns) if mixed else part for part in parts
    )
    table = pl.concat(alike, how="diagonal_relaxed")
    return _named_by_scene(
        table.with_columns((pl.selectors.by_dtype(pl.Null) - pl.selectors.by_name(MEASURES)).cast(pl.String))
    )


def _named_by_scene(table: pl.DataFrame) -> pl.DataFrame:
    """Annotated video numbers its tracks anew in each scene. Where ids recur, they become `scene/id`."""
    scene = next((name for name in table.columns if key_of(name) in ("scene", "sceneid")), None)
    if (
        scene is None
        or table.columns[2] != "x"
        or table.n_unique([scene, "track_id"]) == table["track_id"].n_unique()
    ):
        return table
    return table.with_columns(track_id=pl.concat_str(scene, "track_id", separator="/", ignore_nulls=True))


def _sorted(table: pl.DataFrame) -> Tracks:
    """Like `from_table`, but it empties `table` column by column."""
    geographic, dated = table.columns[2] == "lon", table["time"].dtype.is_temporal()
    ids, offsets, order = _order(table.drop_in_place("track_id"), table["time"])
    names = table.columns
    sources = {name: table.drop_in_place(name) for name in names}
    large = len(order) >= COMPACT_ROWS
    places = np.empty(len(order), np.intp)  # Writing to them in turn is quicker than reading from `order`.
    places[order] = np.arange(len(order), dtype=np.uint32)
    rows = pl.Series(order)

    def ordered(name: str) -> Any:
        values = sources.pop(name)
        if name in names[:6]:
            return _scattered(values, places)
        return (single_precision(values) if large else values).rechunk().gather(rows)

    threads = min(thread_count(None), 2) if large else 1
    time, x, y, alt, speed, course, *others = run_blocks(ordered, names, threads)
    extra = pl.DataFrame(others) if others else None
    return Tracks(ids, offsets, time, x, y, alt, speed, course, geographic, dated, extra)


def _scattered(values: pl.Series, places: np.ndarray) -> np.ndarray:
    if not values.count():
        return np.full(len(values), np.nan)
    numbers, start = np.empty(len(values)), 0
    for chunk in values.get_chunks():
        numbers[places[start : start + len(chunk)]] = seconds_of(chunk)
        start += len(chunk)
    return numbers


def _order(identities: pl.Series, times: pl.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ids in order of first appearance, their offsets, and the stable order of rows by id and time."""
    identities = identities.cast(pl.Categorical)
    ids = identities.unique(maintain_order=True)
    codes = ids.to_physical().to_numpy()
    rank = np.zeros(codes.max() + 1, np.min_scalar_type(len(ids)))  # Up to 16 bits, numpy sorts by radix.
    rank[codes] = np.arange(len(ids))
    owners = rank[identities.to_physical().to_numpy()]
    order = np.argsort(owners, kind="stable").astype(np.uint32)
    offsets = offsets_of(np.bincount(owners))
    if not times.is_sorted():
        time = times.to_physical().to_numpy()[order]
        backwards = np.flatnonzero(time[1:] < time[:-1]) + 1
        tracks = np.searchsorted(offsets, backwards, "right") - 1
        for track in np.unique(tracks[backwards != offsets[tracks]]).tolist():
            rows = slice(offsets[track], offsets[track + 1])
            order[rows] = order[rows][np.argsort(time[rows], kind="stable")]
    return np.array(ids.to_list(), object), offsets, order
