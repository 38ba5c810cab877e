"""Times from numbers, dates and text in the usual spellings."""

from datetime import timedelta

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.tables.values import as_text, numbers
from wakeline.tracks import geodesy
from wakeline.tracks.tables import are_dates, floats_of

UTC_TIME = pl.Datetime("us", "UTC")
#: The end of the year 9999 in Unix seconds.
LAST_UNIX_TIME = 253_402_300_799
#: Longitudes and latitudes.
Places = tuple[pl.Series, pl.Series]

_QUICK_FORMATS = {
    r"^\d{4}-\d\d-\d\dT[\d:.]+$": "%Y-%m-%dT%H:%M:%S%.f",
    r"^\d{4}-\d\d-\d\d [\d:.]+$": "%Y-%m-%d %H:%M:%S%.f",
    r"^\d{4}-\d\d-\d\dT[\d:.]+Z$": "%Y-%m-%dT%H:%M:%S%.fZ",
}
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS = {name: str(number) for number, name in enumerate(_MONTH_NAMES, 1)}
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
#: Rewritings that bring every spelling but 01/02/2024 to the order year, month, day.
_REWRITES = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+", ""),
    (r"\b([ap])\. ?m\.", "${1}m"),
    (r"z(\.\d+)$", "${1}z"),
    (r"([-+]\d\d:?\d\d) \(?[a-z][a-z ]+\)?$", "$1"),
    (r"^(\d\d?:\d\d(?::[\d.]+)?(?: ?[ap]m)?),? +(\d+[-/.]\d+[-/.]\d+)$", "$2 $1"),
    (r"^(\d{4}):(\d\d):(\d\d) ", "$1-$2-$3 "),
    (r"^(\d\d[a-z]{3}\d{4}):", "$1 "),
    (r"^(\d{4})(\d\d)(\d\d)[t_ ]?(\d\d):?(\d\d)$", "$1-$2-$3 $4:$5"),
    (r"^(\d{4})(\d\d)(\d\d)[t_ ]?(\d\d):?(\d\d):?(\d\d)", "$1-$2-$3 $4:$5:$6"),
    (rf"^(\d\d?)\.?[-/ ]?{_MONTH}[-/ ,]*(\d{{4}})", "$3-$2-$1"),
    (rf"^(\d\d?)[-/ ]{_MONTH}[-/ ](\d\d)\b", "20$3-$2-$1"),
    (rf"^{_MONTH} +(\d\d?),? +(\d{{4}})", "$3-$1-$2"),
    (rf"^{_MONTH} +(\d\d?) +(.+) (\d{{4}})$", "$4-$1-$2 $3"),
)
_PARTS = (
    r"^(?:(?<year>\d{4})[-/.](?<month>\d\d?|[a-z]{3})[-/.](?<day>\d\d?)"
    r"|(?<first>\d\d?)[-/.](?<second>\d\d?)[-/.](?<last>\d{4}|\d\d))"
    r"(?:(?:t|_|,?\s+)(?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<seconds>\d\d(?:[.,]\d+)?))?\s*(?<half>[ap]m)?)?"
    r"\s*(?<utc>z|utc|gmt)?\s*(?:(?<sign>[-+])(?<hours>\d\d?):?(?<minutes>\d\d)?)?$"
)


class Clock:
    """Reads one source's times, a batch after another; the first that has any settles how."""

    def __init__(
        self,
        unit: float | None = None,
        day_first: bool | None = None,
        zone: str | None = None,
        dates: bool = False,
        usually_day_first: bool | None = None,
    ):
        """`unit` is that of numbers, in seconds. With `dates`, numbers cannot be seconds from any start."""
        self._dates, self._usually_day_first = dates, usually_day_first
        self._unit, self._day_first, self._zone = unit, day_first, zone
        self._numeric: bool | None = None
        self._dated: bool | None = None
        self._repeated_hour = (0, False)
        self._ids: pl.Series | None = None

    def read(
        self,
        values: pl.Series,
        decimal_comma: bool = False,
        ids: pl.Series | None = None,
        places: Places | None = None,
    ) -> pl.Series:
        """UTC dates, or seconds where times count from an arbitrary start; null where a cell is no time.

        The rows' `ids` show where a table that lists one track after another starts its clock anew.
        Their `places` help to tell days from seconds.
        """
        self._ids = ids
        if values.null_count() == len(values):
            return values.clear().cast(pl.Float64).extend_constant(None, len(values))
        if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
            return values.dt.convert_time_zone("UTC").dt.cast_time_unit("us")
        if values.dtype in (pl.Datetime, pl.Date):
            return self._in_utc(values.cast(pl.Datetime("us")))
        if values.dtype == pl.Duration:
            return values.dt.total_microseconds() / 1e6
        if self._numeric is None:
            sample = values.drop_nulls().head(200)
            self._numeric = numbers(sample, decimal_comma).null_count() * 2 < len(sample)
        return (
            self._from_numbers(numbers(values, decimal_comma), places)
            if self._numeric
            else self._from_text(as_text(values))
        )

    def _from_numbers(self, values: pl.Series, places: Places | None) -> pl.Series:
        if self._unit is None:
            size = values.fill_nan(None).abs().cast(pl.Float64).to_frame().median().item() or 0
            # 20240630120000 and 202406301200, which as milliseconds would be in 2611 and in 1976.
            if 1.97e13 < size < 2.1e13 or 1.97e11 < size < 2.1e11:
                return self._from_text(as_text(values))
            days = 20_000 < size < 80_000  # A spreadsheet counts them from 30 December 1899.
            if days and not self._dates:
                _refuse_day_numbers(values, self._ids, places)
            elif days:
                milliseconds = ((values - 25_569) * 86_400_000).round()
                return self._in_utc(unix_times(milliseconds / 1000).dt.replace_time_zone(None))
            self._unit = 1e-9 if size > 1e17 else 1e-6 if size > 1e14 else 1e-3 if size > 1e11 else 1.0
        seconds = values * self._unit if self._unit >= 1 else values / round(1 / self._unit)
        if self._dated is None:
            self._dated = are_dates(seconds, floats_of(seconds))
        return unix_times(seconds) if self._dated else seconds

    def _from_text(self, text: pl.Series) -> pl.Series:
        first = text.drop_nulls().head(1)
        for pattern, spelling in _QUICK_FORMATS.items():
            if first.str.contains(pattern).any():
                times = text.str.to_datetime(spelling, time_unit="us", strict=False)
                if times.null_count() == text.null_count() and (times.to_physical() > -3e15).all():
                    return times.dt.replace_time_zone("UTC") if spelling[-1] == "Z" else self._in_utc(times)
        distinct = text.unique(maintain_order=True).drop_nulls()
        places = text.cast(pl.Enum(distinct)).to_physical()
        parsed = self._parse(distinct)[places]
        zoned = (parsed["time"] - parsed["offset"]).dt.replace_time_zone("UTC")
        return zoned.fill_null(self._in_utc(parsed["time"]))

    def _parse(self, text: pl.Series) -> pl.DataFrame:
        """The time on the wall, and its offset from UTC where the text gives one."""
        cleaned = pl.first().str.strip_chars().str.to_lowercase()
        parts = text.to_frame().select(cleaned.str.extract_groups(_PARTS).struct.unnest())
        if (parts["year"].is_null() & parts["last"].is_null()).any():
            for pattern, replacement in _REWRITES:
                cleaned = cleaned.str.replace(pattern, replacement)
            parts = text.to_frame().select(cleaned.str.extract_groups(_PARTS).struct.unnest())
        day, month = ("first", "second") if self._is_day_first(parts, text) else ("second", "first")
        last = _whole("last")
        year = pl.when(last < 70).then(last + 2000).when(last < 100).then(last + 1900).otherwise(last)
        named = pl.col("month").replace(_MONTHS)
        date = pl.format(
            "{}-{}-{}", pl.coalesce("year", year), pl.coalesce(named, month), pl.coalesce("day", day)
        )
        half = pl.col("half")
        hour = (
            pl.when(half.is_null()).then(_whole("hour")).otherwise(_whole("hour") % 12 + 12 * (half == "pm"))
        )
        hour, minute = hour.fill_null(0), _whole("minute").fill_null(0)
        seconds = pl.col("seconds").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
        since = pl.duration(hours=hour, minutes=minute, microseconds=(seconds * 1e6).round().cast(pl.Int64))
        midnight = date.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))
        minutes = _whole("hours") * 60 + _whole("minutes").fill_null(0)
        offset = pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes)
        return parts.select(
            time=pl.when((hour <= 24) & (minute < 60) & (seconds < 61)).then(midnight + since),
            offset=pl.duration(minutes=pl.coalesce(offset, pl.when(pl.col("utc").is_not_null()).then(0))),
        )

    def _is_day_first(self, parts: pl.DataFrame, text: pl.Series) -> bool:
        if self._day_first is None:
            first, second = (parts[name].cast(pl.Int64, strict=False) for name in ("first", "second"))
            day_first, month_first = (first > 12).any(), (second > 12).any()
            if day_first and self._usually_day_first is None:
                _refuse_short_years(text)
            if day_first != month_first:
                self._day_first = day_first
            elif self._usually_day_first is not None:
                return self._usually_day_first
            elif (first != second).any():
                raise WakelineError(
                    f"a date such as {text.filter(first != second)[0]!r} could be day first or month first. "
                    "Say which with --day-first or --month-first (in Python, day_first=True or False)."
                )
        return bool(self._day_first)

    def _in_utc(self, local: pl.Series) -> pl.Series:
        """Times without a zone are UTC, unless the user named one."""
        if self._zone is None:
            return local.dt.replace_time_zone("UTC")
        early, late = (
            local.dt.replace_time_zone(
                self._zone, ambiguous=choice, non_existent="null"
            ).dt.convert_time_zone("UTC")
            for choice in (pl.Series(["earliest"]), pl.Series(["latest"]))
        )
        twice = (early != late).arg_true()
        again = self._second_pass(early.to_physical(), twice) if len(twice) else []
        return early.scatter(again, late[again]) if again else early

    def _second_pass(self, times: pl.Series, twice: pl.Series) -> list[int]:
        """Which of the rows in the hour that the clocks repeat in autumn are from its second pass."""
        steps = times.diff()
        if (steps < 0).sum() > 2 * (steps > 0).sum() + 1:  # The newest row comes first.
            twice = twice.reverse()
        runs = pl.zeros(len(times), pl.UInt32, eager=True)
        if self._ids is not None and self._ids.rle().len() == self._ids.n_unique() <= len(times) / 2:
            runs = self._ids.rle_id()
        again, current = [], runs[twice[0]]
        for row, time, run in zip(twice, times[twice], runs[twice], strict=True):
            if run != current:
                self._repeated_hour, current = (0, False), run
            if self._again(time):
                again.append(row)
        return sorted(again)

    def _again(self, time: int) -> bool:
        """Whether the rows have gone back to the start of the hour that the clocks repeat in autumn."""
        previous, again = self._repeated_hour
        back = timedelta(microseconds=previous - time)
        again = abs(back) < timedelta(hours=2) and (again or back > timedelta(minutes=20))
        self._repeated_hour = time, again
        return again


def _refuse_day_numbers(values: pl.Series, ids: pl.Series | None, places: Places | None) -> None:
    """Seconds of the day are as large as day numbers.

    But hardly any track reports 250 times a second, and none outruns a satellite's 8 km/s.
    """
    lon, lat = places or (np.nan, np.nan)
    rows = pl.DataFrame({"track": 0 if ids is None else ids, "time": values, "lon": lon, "lat": lat})
    rows = rows.unique(["track", "time"], keep="first").sort("track", "time")
    x, y = floats_of(rows["lon"]), floats_of(rows["lat"])
    way = pl.Series(geodesy.distance(np.roll(x, 1), np.roll(y, 1), x, y, True), nan_to_null=True)
    step = pl.col("time").diff()
    usual = rows.with_columns(way=way).group_by("track").agg(step.median(), (pl.col("way") / step).median())
    interval, speed = usual.select("time", "way").median().row(0)
    if (interval or 1) < 0.004 or (speed or 0) > 10_000:
        raise WakelineError(
            f"a time such as {values.drop_nulls()[0]} could be seconds or a spreadsheet's day number. For "
            'seconds, say --unit time=s (in Python, units={"time": "s"}); for days, name the column datetime.'
        )


def _refuse_short_years(text: pl.Series) -> None:
    either = text.str.contains(r"^\s*\d\d-\d\d-([0-2]\d|3[01])\b")
    if either.all():
        raise WakelineError(
            f"a date such as {text[0]!r} could be day first or year first. If the day comes first, say so "
            "with --day-first (in Python, day_first=True); otherwise write the year in full."
        )


def _whole(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)


def unix_times(seconds: pl.Series) -> pl.Series:
    """UTC dates from Unix seconds; null for a number that is no date."""
    known = pl.when(pl.first().is_between(0, LAST_UNIX_TIME)).then(pl.first())
    return seconds.to_frame().select((known * 1e6).round().cast(pl.Int64).cast(UTC_TIME)).to_series()
