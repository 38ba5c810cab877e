"""JSON and XML within the limits, and their records as tables."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io import limits

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_TOO_DEEP = f"it is nested over {limits.MAX_DEPTH} levels deep, which is the limit. Is it the right file?"


def check_depth(data: bytes) -> None:
    """Refuse JSON that is nested beyond the limit, without parsing it."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > limits.MAX_DEPTH:
        raise WakelineError(_TOO_DEEP)


def parse_json(data: bytes) -> Any:
    check_depth(data)
    text = data.decode()
    try:
        return json.loads(text)
    except ValueError as error:
        raise WakelineError(f"it is not valid JSON ({error}). Is it cut short?") from error


def parse_xml(data: bytes, recoded: bool) -> ElementTree.Element:
    """The root, with every tag stripped of its namespace. `recoded` text is UTF-8, whatever it declares."""
    if b"<!ENTITY" in data:
        raise WakelineError("it defines XML entities, which can unpack without limit. Save it without them.")
    try:
        root = ElementTree.fromstring(
            data.lstrip(), ElementTree.XMLParser(encoding="utf-8" if recoded else None)
        )
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise WakelineError(f"it is not valid XML ({error}). Is it cut short?") from error
    level = [root]
    for _ in range(limits.MAX_DEPTH):
        for element in level:
            element.tag = element.tag.rpartition("}")[2]
        level = [child for element in level for child in element]
    if level:
        raise WakelineError(_TOO_DEEP)
    return root


@contextmanager
def expecting(format: str) -> Iterator[None]:
    """A document whose parts are missing or of the wrong type is not of this format."""
    try:
        yield
    except WakelineError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise WakelineError(
            f"it is not laid out as {format} is ({error!r:.120}). Export it again."
        ) from error


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Numbers or truth values if all are, and otherwise text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {bool} or not kinds:
        return pl.Series(name, values)
    if kinds <= {int, float}:
        return pl.Series(name, values, pl.Int64 if kinds == {int} else pl.Float64, strict=False)
    if kinds != {str}:
        values = [value if value is None or isinstance(value, str) else json.dumps(value) for value in values]
    return pl.Series(name, values, pl.String)


def table_of(columns: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    return pl.DataFrame([column_of(name, values) for name, values in columns.items()])


def names_in(records: Iterable[Mapping[str, Any]]) -> list[str]:
    """Every key, in order of first appearance."""
    names: dict[str, Any] = {}
    for record in records:
        names.update(record)
        if len(names) > limits.MAX_COLUMNS:
            raise WakelineError(f"it has over {limits.MAX_COLUMNS} columns, which is the limit. Remove some.")
    return list(names)


def table_of_records(records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """A column a key. An object under `position` or `location` gives columns such as `position.lat`."""
    columns = {name: [record.get(name) for record in records] for name in names_in(records)}
    for name in ("position", "location"):
        if set(map(type, columns.get(name, ()))) - {type(None)} == {dict}:
            places = [place or {} for place in columns.pop(name)]
            columns |= {f"{name}.{key}": [place.get(key) for place in places] for key in names_in(places)}
    return table_of(columns)


def table_of_tracks(tracks: Sequence[tuple[Mapping[str, Any], Mapping[str, Sequence[Any]]]]) -> pl.DataFrame:
    """A row a point, from each track's own values and its columns, of which `lon` is one."""
    table: dict[str, list[Any]] = {
        name: [] for name in names_in({**own, **columns} for own, columns in tracks)
    }
    for own, columns in tracks:
        count = len(columns["lon"])
        for name, values in table.items():
            values += columns[name] if name in columns else [own.get(name)] * count
    return table_of(table)
