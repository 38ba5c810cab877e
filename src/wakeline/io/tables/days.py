"""Times whose day and time of day are in two columns."""

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.tables.dialects import OWN
from wakeline.io.tables.layout import Layout
from wakeline.io.tables.names import DATE_NAMES, key_of
from wakeline.io.tables.values import as_text

_CLOCK = r"(?i)^\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m|z|utc)?\s*$"
_DIGITS = r"^([01]\d|2[0-3])([0-5]\d)([0-5]\d)$"


def day_and_clock(rows: pl.DataFrame, layout: Layout) -> tuple[str, str] | None:
    """The names of the two columns, or None if the layout's time column is complete."""
    time = rows[layout.columns["time"]]
    day = next((layout.names[key] for key in DATE_NAMES if key in layout.names), None)
    if _is_clock(time):
        if day is None:
            raise WakelineError(f"column {time.name!r} has times of day but no dates. Add a `date` column.")
        return day, time.name
    if day is None or _days(rows[day].head(100)).str.contains(":").any():
        return None
    if day == time.name:
        clocks = (c for c in rows if any(word in key_of(c.name) for word in ("time", "hour", "clock")))
        return next(((day, clock.name) for clock in clocks if _is_clock(clock)), None)
    is_date = not rows[day].dtype.is_numeric() or (rows[day] > 19_000_000).all()
    return (day, time.name) if is_date and layout.dialect is not OWN and _is_digits(time) else None


def joined_times(day: pl.Series, clock: pl.Series) -> pl.Series:
    return _days(day) + " " + _padded(clock).str.replace(_DIGITS, "$1:$2:$3")


def _days(day: pl.Series) -> pl.Series:
    return as_text(day).str.replace(r" 00:00:00(\.0+)?$", "")


def _padded(clock: pl.Series) -> pl.Series:
    return as_text(clock).str.zfill(6) if clock.dtype.is_numeric() else as_text(clock)


def _is_clock(column: pl.Series) -> bool:
    if column.dtype not in (pl.String, pl.Time):
        return False
    sample = as_text(column.drop_nulls().head(100))
    return sample.str.contains(_CLOCK).sum() * 2 > len(sample)


def _is_digits(column: pl.Series) -> bool:
    """Whether all are like 143000, and too large or too many to be seconds that look so by chance."""
    if not column.dtype.is_numeric() or (column > 235_959).any():
        return False
    telling = (column > 86_400).any() or (column.n_unique() >= 20 and (column > 2359).any())
    return telling and _padded(column).str.contains(_DIGITS).all()
