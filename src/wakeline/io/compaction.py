"""A large table's other columns, in the smallest types that hold them."""

import numpy as np
import polars as pl

from wakeline.tracks.tables import MEASURES

_SLOTS = 1 << 16


class Compactor:
    """Shrinks one batch after another: text to categories, and whole numbers to narrow integers."""

    def __init__(self) -> None:
        self._latest: dict[str, pl.Series] = {}

    def compact(self, points: pl.DataFrame) -> pl.DataFrame:
        ids = points["track_id"].cast(pl.Categorical)
        slots = ids.to_physical().to_numpy() % _SLOTS
        others = [
            self._coded(c, slots) if c.dtype == pl.String else _narrow(c) for c in points.get_columns()[7:]
        ]
        unknown = [pl.lit(None).alias(name) for name in MEASURES if not points[name].count()]
        return points.with_columns(ids, *others, *unknown)

    def _coded(self, text: pl.Series, slots: np.ndarray) -> pl.Series:
        """A ship's name is nearly always the one it had before, and comparing is far quicker than hashing."""
        if text.name not in self._latest:
            kind = pl.Categorical(pl.Categories(text.name, "wakeline", pl.UInt16))
            self._latest[text.name] = pl.Series(text.name, [], kind).extend_constant(None, _SLOTS)
        latest = self._latest[text.name]
        before = latest.head(int(slots.max()) + 1).cast(pl.String).gather(pl.Series(slots))
        changed = before.ne_missing(text).arg_true().to_numpy()
        if not len(changed):
            return latest.gather(pl.Series(slots))
        try:
            fresh = text.gather(changed).cast(latest.dtype)
        except pl.exceptions.PolarsError:  # There are more values than 16 bits can number.
            latest = latest.cast(pl.String).cast(pl.Categorical)
            fresh = text.gather(changed).cast(pl.Categorical)
        pool, rows, newest = pl.concat([latest, fresh], rechunk=True), slots.copy(), np.arange(_SLOTS)
        newest[slots[changed]] = rows[changed] = _SLOTS + np.arange(len(changed))
        self._latest[text.name] = pool.gather(newest)
        return pool.gather(pl.Series(rows))


def _narrow(values: pl.Series) -> pl.Series:
    if values.dtype.is_float() and (whole := values.cast(pl.Int32, strict=False)).eq_missing(values).all():
        values = whole
    return values.shrink_dtype() if values.dtype.is_signed_integer() else values


def single_precision(values: pl.Series) -> pl.Series:
    """A whole column as Float32, if its numbers are as short as 12.35 and so keep all their digits."""
    if values.dtype != pl.Float64:
        return values
    short = pl.first().round(2).eq_missing(pl.first()).all() & (pl.first().abs().max() < 10_000)
    return values.cast(pl.Float32) if values.to_frame().select(short).item() else values
