"""Batches become `Tracks`, without ever holding the table twice."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.points import Batch
from wakeline.io.tables.names import key_of
from wakeline.tracks.collection import Tracks
from wakeline.tracks.tables import MEASURES, from_table

#: From this many rows on, the other columns are kept in the smallest types that hold them.
COMPACT_ROWS = 1_000_000
_ROW = "\0row"


def assemble(batches: Iterable[Batch], name: str) -> Tracks:
    """One track for each identity, in order of first appearance, its points sorted by time."""
    parts: list[pl.DataFrame] = []
    formats: dict[str, tuple[str, ...]] = {}
    dropped: Counter[str] = Counter()
    repaired: Counter[str] = Counter()
    rows = compacted = 0
    for batch in batches:
        formats[batch.format] = batch.lasting
        dropped += batch.dropped
        repaired += batch.repaired
        if batch.points.height:
            parts.append(batch.points)
            rows += batch.points.height
        while rows >= COMPACT_ROWS and compacted < len(parts):
            parts[compacted] = _compact(parts[compacted])
            compacted += 1
    if not parts:
        causes = ", ".join(f"{cause} {count:,}" for cause, count in dropped.most_common())
        raise WakelineError(
            f"Cannot read {name}: " + (f"no row is left ({causes})." if causes else "it holds no positions.")
        )
    table = _joined(parts, name)
    parts.clear()
    lasting = {column for columns in formats.values() for column in columns}
    table = table.with_columns(pl.col(column).backward_fill().over("track_id") for column in lasting)
    return replace(_sorted(table), dropped=dict(dropped), repaired=dict(repaired), format=", ".join(formats))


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
    as_text = (part.cast({column: pl.String for column in mixed if column in part.columns}) for part in parts)
    table = pl.concat(as_text, how="diagonal_relaxed")
    return _named_by_scene(table.with_columns(pl.col(pl.Null).cast(pl.String)))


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
    """Empties `table` column by column."""
    keys = pl.DataFrame([table.drop_in_place(name) for name in table.columns[:4]]).with_row_index(_ROW)
    tracks = from_table(keys)
    del keys
    assert tracks.extra is not None
    order = tracks.extra[_ROW]
    for name in MEASURES:
        values = table.drop_in_place(name)
        if values.count():
            np.take(
                values.cast(pl.Float64).to_numpy(), order.to_numpy(), out=getattr(tracks, name), mode="clip"
            )
    others = [table.drop_in_place(name).rechunk().gather(order) for name in table.columns]
    return replace(tracks, extra=pl.DataFrame(others) if others else None)


def _compact(points: pl.DataFrame) -> pl.DataFrame:
    return points.with_columns(_smallest(points[name]) for name in ("track_id", *points.columns[7:]))


def _smallest(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        return values.cast(pl.Categorical)
    if values.dtype.is_float() and (whole := values.cast(pl.Int32, strict=False)).eq_missing(values).all():
        values = whole
    return values.shrink_dtype() if values.dtype.is_signed_integer() else values
