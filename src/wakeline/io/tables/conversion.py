"""A source's table becomes points: Wakeline's names and units, with every dropped row counted."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.options import ReadOptions
from wakeline.io.points import Batch, drop_rows, unusable
from wakeline.io.tables import evidence, values
from wakeline.io.tables.clock import Clock, Places, unix_times
from wakeline.io.tables.days import day_and_clock, joined_times
from wakeline.io.tables.layout import Layout, column_option, find_layout
from wakeline.io.tables.names import AIRCRAFT_ADDRESSES, KNOT, SIDE_NAMES, UNITS, key_of
from wakeline.io.tables.segments import SEGMENT_COLUMNS, segment_ends
from wakeline.tracks.tables import MEASURES, position_names

_NO_POINTS = {"track_id": pl.String} | dict.fromkeys(("time", "lon", "lat", *MEASURES), pl.Float64)


@dataclass
class Table:
    """Some rows of a source, as it names them."""

    rows: pl.DataFrame
    format: str
    dropped: Counter[str] = field(default_factory=Counter)
    planar: bool = False
    """Whether the points of a geometry column are projected."""
    located: bool = False
    """Whether `lon`, `lat` and `alt` come from the format's own geometry, whatever the other columns say."""
    semicolons: bool = False
    """Whether the cells were separated as they are where the comma is the decimal mark."""


def convert(tables: Iterator[Table], options: ReadOptions, name: Callable[[], str]) -> Iterator[Batch]:
    """The points of one source's tables. Where they have no identities, the one track is called `name()`."""
    converter, header, name = None, None, cache(name)
    for table in tables:
        if set(table.rows.columns) >= SEGMENT_COLUMNS:
            table = Table(segment_ends(table.rows), "Eurocontrol SO6", table.dropped)
        if not table.rows.width:
            yield Batch(pl.DataFrame(schema=_NO_POINTS), table.format, table.dropped)
            continue
        if converter is None or table.rows.columns != header:
            header = table.rows.columns
            layout = evidence.settled(find_layout(header, options, table.located), table.rows, options)
            converter = _Converter(layout, options, name)
        yield converter.convert(table)


class _Converter:
    def __init__(self, layout: Layout, options: ReadOptions, name: Callable[[], str]) -> None:
        self._layout, self._name = layout, name
        self._units = {"course": "deg", **layout.units}
        dates = "date" in key_of(layout.columns["time"]) or layout.dialect.name not in (None, "AIS")
        unit = UNITS["time"].get(layout.units.get("time", ""))
        self._clock = Clock(unit, options.day_first, options.time_zone, dates, layout.dialect.day_first)
        self._position_time = None if "time" in options.columns else layout.dialect.position_time
        self._may_be_several = "track_id" not in {**layout.columns, **options.columns}
        self._day_and_clock: tuple[str, str] | None = None
        self._first = True

    def convert(self, table: Table) -> Batch:
        rows, layout = table.rows, self._layout
        comma = _has_decimal_comma(table, layout)
        ids = self._identities(rows)
        measures = {role: self._measure(rows, role, comma) for role in MEASURES}
        x, y = self._position(rows, comma)
        geographic = layout.geographic and not (table.planar and "geometry" in layout.columns)
        x_name, y_name = position_names(geographic)
        points = pl.DataFrame(
            {
                "track_id": ids,
                "time": self._times(rows, comma, ids, (x, y) if geographic else None),
                x_name: x,
                y_name: y,
                **measures,
            }
        )
        others = self._others(rows, points)
        if self._may_be_several and rows.height:
            evidence.check_one_track(points, others)
            self._may_be_several = False
        known = layout.dialect.name
        batch = Batch(points, f"{known} {table.format}" if known else table.format, table.dropped)
        causes = self._fixed_stations(rows) | unusable(points)
        batch.points = drop_rows(points.hstack(others), causes, batch.dropped)
        self._count_unreadable(rows, points, batch)
        self._explain_if_empty(batch, rows)
        if self._first and not batch.points.height and batch.dropped["no position"] == rows.height:
            self._explain_positions(rows, x, y)
        self._first &= not rows.height
        self._to_own_units(batch)
        return batch

    def _identities(self, rows: pl.DataFrame) -> pl.Series:
        if (name := self._layout.columns.get("track_id")) is None:
            return pl.repeat(self._name(), rows.height, dtype=pl.String, eager=True)
        ids = values.identities(rows[name], "mmsi" in key_of(name), key_of(name) in AIRCRAFT_ADDRESSES)
        if self._layout.dialect.one_flight and ids.has_nulls():
            return ids.forward_fill().backward_fill() if ids.count() else ids.fill_null(self._name())
        return ids

    def _times(self, rows: pl.DataFrame, comma: bool, ids: pl.Series, places: Places | None) -> pl.Series:
        names, column = self._layout.names, rows[self._layout.columns["time"]]
        if self._first:
            self._day_and_clock = day_and_clock(rows, self._layout)
        if self._day_and_clock is not None:
            column = joined_times(*(rows[name] for name in self._day_and_clock))
        times = self._clock.read(column, comma, ids, places)
        if self._position_time is None or not times.dtype.is_temporal():
            return times
        return unix_times(values.numbers(rows[names[self._position_time]], comma)).fill_null(times)

    def _position(self, rows: pl.DataFrame, comma: bool) -> tuple[pl.Series, pl.Series]:
        columns = self._layout.columns
        if "geometry" in columns:
            return values.point_coordinates(rows[columns["geometry"]])
        if "pair" in columns:
            return values.pair_coordinates(rows[columns["pair"]])
        if "x" in columns:
            return values.numbers(rows[columns["x"]], comma), values.numbers(rows[columns["y"]], comma)
        return self._degrees(rows, "lon"), self._degrees(rows, "lat")

    def _degrees(self, rows: pl.DataFrame, role: str) -> pl.Series:
        degrees, names = values.degrees(rows[self._layout.columns[role]]), self._layout.names
        side = next((rows[names[key]] for key in SIDE_NAMES[role] if key in names), None)
        if side is None:
            return degrees
        negative = values.as_text(side).str.contains(r"(?i)^\s*(s|w|south|west)\s*$").fill_null(False)
        return (-degrees.abs()).zip_with(negative, degrees)

    def _measure(self, rows: pl.DataFrame, role: str, comma: bool) -> pl.Series:
        if role not in self._layout.columns:
            return pl.repeat(None, rows.height, dtype=pl.Float64, eager=True)
        return values.numbers(rows[self._layout.columns[role]], comma).fill_nan(None)

    def _others(self, rows: pl.DataFrame, points: pl.DataFrame) -> pl.DataFrame:
        """The columns that play no role, under names that no role has."""
        layout = self._layout
        used = {name for role, name in layout.columns.items() if not _is_words(role, rows[name], points)}
        others = rows.drop(used)
        if "geometry" in others.columns and not values.is_text(others["geometry"].dtype):
            others = others.drop("geometry")  # It says again what lon and lat do.
        callsign = layout.names.get("callsign", "")
        if others.schema.get(callsign) == pl.String and others[callsign].str.ends_with(" ").any():
            others = others.with_columns(pl.col(callsign).str.strip_chars())
        if (squawk := layout.names.get("squawk")) in others.columns:
            others = others.with_columns(values.as_text(others[squawk]).str.strip_suffix(".0").str.zfill(4))
        heading = layout.names.get("heading")
        if layout.dialect.ais and heading in others.columns and others[heading].dtype.is_numeric():
            others = others.with_columns(others[heading].set((others[heading] > 359).fill_null(False), None))
        taken = {*points.columns, "lon", "lat"}
        return others.rename({name: _unused(name, rows.columns) for name in others.columns if name in taken})

    def _fixed_stations(self, rows: pl.DataFrame) -> dict[str, pl.Expr]:
        if self._layout.dialect.not_tracks is None:
            return {}
        key, kinds = self._layout.dialect.not_tracks
        kind = values.as_text(rows[self._layout.names[key]]).str.strip_chars().str.to_lowercase()
        return {"base station or aid to navigation": pl.lit(kind.is_in(kinds))}

    def _count_unreadable(self, rows: pl.DataFrame, points: pl.DataFrame, batch: Batch) -> None:
        """Words among the numbers of a measure leave it missing."""
        for role in MEASURES:
            name = self._layout.columns.get(role)
            if name is not None and rows[name].dtype == pl.String and points[role].count():
                lost = points[role].is_null() & ~rows[name].is_in(values.BLANKS)
                if count := int((lost & points.to_series(2).is_not_null()).sum()):
                    batch.repaired[f"{role} not a number"] += count

    def _explain_if_empty(self, batch: Batch, rows: pl.DataFrame) -> None:
        """Cells that are filled but of which none can be read are a spelling or a column gone wrong."""
        if batch.points.height or not batch.dropped["no time"]:
            return
        column = rows[self._layout.columns["time"]].drop_nulls()
        if len(column) and self._clock.read(column).null_count() == len(column):
            raise WakelineError(
                f"column {column.name!r} holds no times that can be read; the first is "
                f"{str(column[0])[:60]!r}. Write them as 2024-06-30T12:00:00Z or in Unix seconds, "
                "or name another column with --column time=NAME."
            )

    def _explain_positions(self, rows: pl.DataFrame, x: pl.Series, y: pl.Series) -> None:
        """Likewise for positions, unless they say that they are not available."""
        names = [self._layout.columns[role] for role in ("lon", "lat") if role in self._layout.columns]
        if not names or (y == 91).any() or (x == 181).any():
            return
        cells = rows.select(names).fill_nan(None).drop_nulls()
        if cells.height and not any(str(cell) in values.BLANKS for cell in cells.row(0)):
            lon, lat = (str(cell)[:40] for cell in cells.row(0))
            raise WakelineError(
                f"no row has a position in degrees; the first has longitude {lon!r} and latitude {lat!r}. "
                f"If the columns are swapped, name each with {column_option('lon')}; if they are metres on "
                "a plane, name them as x and y."
            )

    def _to_own_units(self, batch: Batch) -> None:
        points, dialect = batch.points, self._layout.dialect
        self._settle_units(points)
        if dialect.one_flight and (points["alt"] * 10 % 1 > 0.01).any() and not (points["alt"] >= 1000).any():
            raise WakelineError(
                "its altitudes, such as 2.905, seem to group thousands. Save them as plain numbers."
            )
        alt, speed, course = (
            pl.col(role) * UNITS[role].get(self._units.get(role, ""), 1.0) for role in MEASURES
        )
        no_speed = (speed < 0) | speed.is_infinite()
        no_course = ~course.is_between(-360, 360) | ((course == -1) & (dialect.course_wrap == 360))
        course = pl.when(course < 0).then((course + dialect.course_wrap).round(9)).otherwise(course)
        if dialect.ais:
            no_speed |= ((speed / KNOT - 102.3).abs() < 0.01) | (pl.col("speed") == 1023)
            no_course |= course >= 360 - 1e-4
        if dialect.long_range is not None:
            key, kind = dialect.long_range
            no_speed |= pl.lit(values.as_text(points[self._layout.names[key]]) == kind) & (
                pl.col("speed") == 63
            )
        missing = points.select(speed=no_speed, course=no_course).fill_null(False)
        batch.repaired += Counter({f"{flag.name} not available": int(flag.sum()) for flag in missing})
        batch.points = points.with_columns(
            alt=pl.when(alt.is_finite()).then(alt),
            speed=pl.when(~missing["speed"]).then(speed),
            course=pl.when(~missing["course"]).then(pl.when(course == 360).then(0.0).otherwise(course)),
        )
        if "lon" in points.columns and (points["lon"] > 180).any():
            batch.points = batch.points.with_columns(pl.col("lon") - 360.0 * (pl.col("lon") > 180))

    def _settle_units(self, points: pl.DataFrame) -> None:
        """Find the units that no name gives, as soon as there are values for which they matter."""
        units = self._units
        if "speed" not in units and (points["speed"] > 0).any():
            units["speed"] = evidence.speed_unit(evidence.sample_of(points), self._layout)
        if "alt" not in units and (points["alt"] != 0).any():
            units["alt"] = evidence.altitude_unit(
                evidence.sample_of(points), self._layout, units.get("speed")
            )


def _has_decimal_comma(table: Table, layout: Layout) -> bool:
    """The positions tell. Where they are whole numbers between semicolons, the other numbers do."""

    def columns(*roles: str) -> list[pl.Series]:
        return [table.rows[layout.columns[role]] for role in roles if role in layout.columns]

    numbers = columns("lon", "lat", "x", "y")
    if table.semicolons and numbers and all(c.dtype.is_numeric() and (c % 1 == 0).all() for c in numbers):
        numbers = columns("time", *MEASURES)
    return any(c.dtype == pl.String and c.str.contains(r",\d+$").any() for c in numbers)


def _is_words(role: str, column: pl.Series, points: pl.DataFrame) -> bool:
    """Whether a column only has the name of a measure, like a `direction` of "northbound"."""
    return role in MEASURES and points[role].count() == 0 < column.count() and not column.dtype.is_numeric()


def _unused(name: str, taken: list[str]) -> str:
    while name in taken:
        name = f"source_{name}"
    return name
