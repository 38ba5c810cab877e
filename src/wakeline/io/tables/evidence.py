"""What the names of a table leave open and its positions can settle: units, and whether it is one track."""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.options import ReadOptions
from wakeline.io.tables.layout import Layout, candidates_for, column_option, listed
from wakeline.io.tables.names import AIRCRAFT_ADDRESSES, ROW_KEYS, UNITS, key_of
from wakeline.io.tables.values import degrees, is_text, numbers
from wakeline.tracks.collection import Tracks
from wakeline.tracks.tables import from_table

#: In m/s. Faster traffic is aviation, where altitudes come in feet as often as in metres.
AIRCRAFT_SPEED = 60.0
#: A reported speed is in a unit if it then matches the speed between positions within this factor.
SPEED_TOLERANCE = 1.25


def sample_of(points: pl.DataFrame) -> Tracks:
    """Tracks from the first complete rows."""
    known = points.select(pl.nth(range(7))).drop_nulls(points.columns[:4]).head(200_000)
    return from_table(known.filter(pl.nth(2).is_finite() & pl.nth(3).is_finite()))


def speed_unit(sample: Tracks, layout: Layout) -> str:
    """The unit in which the reported speeds are those between the positions. AIS is mostly in knots."""
    choices = ("ms", "kn", "dkn") if layout.dialect.ais else ("ms", "kn", "kmh", "mph")
    unit = _matching_unit(sample, choices) if sample.geographic else "ms"
    if layout.dialect.ais:
        return unit or "kn"
    if unit is None:
        raise _unknown_unit("speed", layout, "m/s, kn, km/h or mph")
    return unit


def _matching_unit(sample: Tracks, choices: tuple[str, ...]) -> str | None:
    reported, measured = (sample.speed[1:] + sample.speed[:-1]) / 2, _step_speeds(sample)
    moving = (reported > 0) & (measured > 0)
    if not moving.any():
        return None
    faster = moving & (reported >= np.median(reported[moving]))
    factor = np.median(measured[faster] / reported[faster])
    errors = {unit: abs(np.log(factor / UNITS["speed"][unit])) for unit in choices}
    best, next_best = sorted(errors, key=errors.__getitem__)[:2]
    return best if errors[best] < min(np.log(SPEED_TOLERANCE), errors[next_best] / 2) else None


def altitude_unit(sample: Tracks, layout: Layout, speed: str | None) -> str:
    """Metres, but for aircraft, whose altitudes are in the same system as their speeds."""
    speeds = _step_speeds(sample)
    fast = np.isfinite(speeds).any() and np.nanmedian(speeds) > AIRCRAFT_SPEED
    if not sample.geographic or not (fast or layout.names.keys() & {*AIRCRAFT_ADDRESSES, "squawk"}):
        return "m"
    if speed is not None and UNITS["speed"][speed] in (1.0, UNITS["speed"]["kn"]):
        return "m" if UNITS["speed"][speed] == 1.0 else "ft"
    raise _unknown_unit("alt", layout, "m or ft")


def _step_speeds(sample: Tracks) -> np.ndarray:
    seconds = np.diff(sample.time)
    return sample.steps()[1:] / np.where((np.diff(sample.owners) == 0) & (seconds > 0), seconds, np.nan)


def _unknown_unit(role: str, layout: Layout, choices: str) -> WakelineError:
    return WakelineError(
        f"the unit of column {layout.columns[role]!r} is unclear. Give it ({choices}) with "
        f'--unit {role}=UNIT (in Python, units={{"{role}": "UNIT"}}).'
    )


def settled(layout: Layout, rows: pl.DataFrame, options: ReadOptions) -> Layout:
    """The layout, corrected by what the first rows show of anything that the user has not said."""
    columns, units = dict(layout.columns), dict(layout.units)
    if "track_id" in columns and "track_id" not in options.columns:
        columns["track_id"] = _identity_column(rows, layout)
    if "x" in columns and not {"x", "y"} & options.columns.keys() and _is_ais_in_degrees(rows, layout):
        columns["lon"], columns["lat"] = columns.pop("x"), columns.pop("y")
    for role in (UNITS.keys() & columns.keys()) - options.units.keys():
        first = rows[columns[role]].first()
        if isinstance(first, str) and key_of(first) in UNITS[role]:  # A row of units under the header.
            units[role] = key_of(first)
    return replace(layout, columns=columns, units=units)


def _is_ais_in_degrees(rows: pl.DataFrame, layout: Layout) -> bool:
    """GIS tools call the coordinates X and Y whatever they are."""
    if not layout.dialect.ais or "trackid" in layout.names:
        return False
    x, y = (degrees(rows[layout.columns[axis]]).abs() for axis in "xy")
    return x.count() > 0 and (x <= 181).all() and (y <= 91).all()


def _identity_column(rows: pl.DataFrame, layout: Layout) -> str:
    """The layout's identity, unless that is only a key of the rows, which would make each a track."""
    name = layout.columns["track_id"]
    if key_of(name) not in ROW_KEYS or rows.height < 4 or rows[name].n_unique() < rows.height:
        return name
    if rows[layout.columns["time"]].n_unique() == 1:  # One moment, with a row for each target.
        return name
    for other in candidates_for("track_id", rows.columns):
        if 0 < rows[other].drop_nulls().n_unique() <= rows[other].count() / 2:
            return other
    if (numbers(rows[name]).diff() == 1).sum() * 2 > rows.height:
        raise WakelineError(
            f"column {name!r} only numbers the rows. The columns are: {listed(rows.columns)}. Name the "
            f"identity with {column_option('track_id')}, or leave NAME empty if all rows are one track."
        )
    return name


def check_one_track(points: pl.DataFrame, others: pl.DataFrame) -> None:
    """Refuse to take a table without identities for one track if it seems to hold several."""
    points, others = points.head(20_000), others.head(20_000)
    path = sample_of(points).steps().sum()

    def separates(values: pl.Series) -> bool:
        if not (values.dtype.is_integer() or is_text(values.dtype)):
            return False
        if not 1 < values.drop_nulls().n_unique() < len(values) * 0.75:
            return False
        apart = sample_of(points.with_columns(track_id=values)).steps().sum()
        return not values.dtype.is_integer() or apart < path / 2

    suspects = [values.name for values in others if separates(values)]
    time = points["time"].drop_nulls().to_physical()
    if suspects or time.n_unique() * 2 <= len(time) - 1:
        hint = f"could be in {listed(suspects)}" if suspects else "is missing, though times repeat"
        raise WakelineError(
            f"no column is known to identify the tracks; the identity {hint}. Name it with "
            f"{column_option('track_id')}, or leave NAME empty if all rows are one track."
        )
