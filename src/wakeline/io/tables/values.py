"""Numbers, identities and coordinates from cells as people write them."""

from typing import Literal

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.tables.names import role_of

#: Cells that stand for no value.
BLANKS = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"]
_TYPES = {
    r"^-?(0|[1-9][0-9]{0,17})$": pl.Int64,
    r"^-?((0|[1-9][0-9]{0,17})(\.[0-9]+)?|\.[0-9]+)([eE][-+][0-9]+)?$": pl.Float64,
    r"^(?i)(true|false)$": pl.Boolean,
}
_MEASURE_TYPES = {r"^[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$": pl.Float64}
_DEGREES = (
    r"^(?<before>[NSEW])?\s*(?<sign>-)?(?<degrees>\d+(?:\.\d+)?)(?:\s*[°\s]\s*(?:(?<minutes>\d+(?:\.\d+)?)"
    r"(?:\s*['\u2032\s]\s*(?:(?<seconds>\d+(?:\.\d+)?)\s*[\"\u2033]?)?)?)?)?\s*(?<after>[NSEW])?$"
)


def is_text(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.String | pl.Categorical | pl.Enum)


def typed(text: pl.Series, decimal_comma: bool = False) -> pl.Series:
    """Numbers or truth values if all cells are, and otherwise the text. A leading zero marks text."""
    values = text.set(text.is_in(BLANKS).fill_null(False), None)
    is_measure = role_of(text.name) is not None
    if decimal_comma and is_measure and _may_group_thousands(values):
        return text
    if decimal_comma and not is_measure:
        values = values.str.replace(r"^(-?[0-9]+),([0-9]+)$", "$1.$2")
    for pattern, kind in (_MEASURE_TYPES if is_measure else _TYPES).items():
        if (
            values.count()
            and values.head(20).str.contains(pattern).all()
            and values.str.contains(pattern).all()
        ):
            return (
                values.str.to_lowercase() == "true" if kind == pl.Boolean else values.cast(kind, strict=False)
            )
    return text


def _may_group_thousands(text: pl.Series) -> bool:
    """Whether 1.500 is 1500 depends on the decimal mark, which only the whole table shows."""
    whole = r"^-?\d{1,3}(\.\d{3})*$"
    if not (text.head(20).str.contains(whole).all() and text.str.contains(whole).all()):
        return False
    return text.str.contains(".", literal=True).any()


def as_text(values: pl.Series) -> pl.Series:
    """Text, in which a whole number has no decimal point."""
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise WakelineError(f"column {values.name!r} holds {values.dtype}, where single values are needed.")
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String)


def numbers(values: pl.Series, decimal_comma: bool = False) -> pl.Series:
    """Float64, null where a cell is no number. The mark that is not the decimal one may group thousands."""
    if values.dtype.is_numeric():
        return values.cast(pl.Float64)
    text = _plain(values)
    if not decimal_comma and (plain := text.cast(pl.Float64, strict=False)).count() == text.count():
        return plain
    group = r"[.\s']" if decimal_comma else r"[,\s']"
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([.,]\d+)?$")
    if grouped.any():
        text = text.str.replace_all(group, "").zip_with(grouped, text)
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def degrees(values: pl.Series) -> pl.Series:
    """Like `numbers`, for a longitude or a latitude, which may be written as 74.07 W or 40°38'39"N."""
    if values.dtype.is_numeric():
        return values.cast(pl.Float64)
    text = _plain(values).str.replace(",", ".", literal=True)
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count():
        return plain
    size, minutes, seconds = (
        pl.col(part).cast(pl.Float64, strict=False) for part in ("degrees", "minutes", "seconds")
    )
    negative = pl.coalesce("sign", "before", "after").is_in(["-", "S", "W"])
    size = size + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    parts = text.str.to_uppercase().str.extract_groups(_DEGREES).struct.unnest()
    return plain.fill_null(parts.select(pl.when(negative).then(-size).otherwise(size)).to_series())


def _plain(values: pl.Series) -> pl.Series:
    return as_text(values).str.strip_chars().str.replace("\u2212", "-", literal=True)


def identities(values: pl.Series, mmsi: bool, address: bool) -> pl.Series:
    """Text, null where there is no identity. An MMSI is a number; an aircraft's address is in lower case."""
    if values.dtype.is_integer() and not address:
        return (values.set(values.eq_missing(0), None) if mmsi else values).cast(pl.String)
    if mmsi and values.dtype == pl.String and _are_nine_digits(values):
        return values
    text = as_text(values).str.strip_chars()
    if mmsi:
        grouped = r"^(\d{1,3})[,.\s'](\d{3})[,.\s'](\d{3})$"
        if text.str.contains(r"^\d[.,]\d+E\+0?8$").any():
            raise WakelineError(
                f"a spreadsheet has rounded the numbers in column {values.name!r} to the likes of 3.67E+08, "
                "which merges ships. Export it again with that column as text."
            )
        text = text.str.replace(grouped, "$1$2$3").str.replace(r"^0*(\d*)(?:[.,]0*)?$", "$1")
    missing = text.is_in(BLANKS)
    if address:
        if text.str.contains(r"^\d(?:[.,]\d+)?E\+\d+$").any():
            raise WakelineError(
                f"a spreadsheet has turned addresses in column {values.name!r} into the likes of 1.20E+46. "
                "Export it again with that column as text."
            )
        text = text.str.to_lowercase()
        missing |= text == "000000"
    return text.set(missing.fill_null(False), None) if missing.any() else text


def _are_nine_digits(text: pl.Series) -> bool:
    number = text.cast(pl.UInt32, strict=False)
    return bool((number >= 10**8).sum() == (text.str.len_bytes() == 9).sum() == text.count())


def pair_coordinates(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Longitude and latitude from "lat, lon" text."""
    parts = as_text(values).str.strip_chars("()[] ").str.split_exact(",", 2).struct.unnest()
    lat, lon, surplus = parts.get_columns()
    return degrees(lon).set(surplus.is_not_null(), None), degrees(lat)


def point_coordinates(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The first two coordinates of WKB, WKT or GeoArrow points; null for any other geometry."""
    if isinstance(values.dtype, pl.BaseExtension):
        values = values.ext.storage()
    if isinstance(values.dtype, pl.Struct) and {"x", "y"} <= set(values.struct.fields):
        return numbers(values.struct["x"]), numbers(values.struct["y"])
    if values.dtype != pl.Binary:
        point = as_text(values).str.extract_groups(r"(?i)^\s*POINT\s*Z?M?\s*\(\s*(?<x>\S+)\s+(?<y>[^\s)]+)")
        return numbers(point.struct["x"]), numbers(point.struct["y"])
    x, y = values.to_frame("wkb").select(
        pl.coalesce(_wkb_number(offset, "little"), _wkb_number(offset, "big")).alias(name)
        for name, offset in (("x", 5), ("y", 13))
    )
    return x, y


def _wkb_number(offset: int, order: Literal["little", "big"]) -> pl.Expr:
    wkb = pl.col("wkb").bin
    kind = wkb.slice(1, 4).bin.reinterpret(dtype=pl.UInt32, endianness=order)
    is_point = kind.is_in([1, 1001, 2001, 3001, 0x80000001])
    return pl.when(is_point).then(wkb.slice(offset, 8).bin.reinterpret(dtype=pl.Float64, endianness=order))
