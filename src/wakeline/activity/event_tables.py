"""A user's table of labelled events or of groups, from a frame or a file, and the values in its columns."""

import io
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wakeline.activity.columns import column
from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.io.options import ReadOptions
from wakeline.io.sources import named_errors
from wakeline.io.spreadsheet import unguarded
from wakeline.io.tables.clock import Clock
from wakeline.io.tables.names import UNITS, key_of
from wakeline.tracks.tables import seconds_of

EVENT_COLUMNS = ("label", "start", "end", "track_ids")

_HEADER = re.compile(r"(?im)^(?=.*track[ _-]?ids).*?([,;\t|]).*$")
_READERS: dict[str, Any] = {".parquet": pl.read_parquet, ".json": pl.read_json, ".jsonl": pl.read_ndjson}


def frame_of(table: Any, *needed: str) -> pl.DataFrame:
    """Any table, or a file of one, as a polars frame that has the needed columns."""
    if isinstance(table, str | os.PathLike):
        return read_event_file(table, *needed)
    try:
        frame = table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise WakelineError(f"Events must be a table with the columns {', '.join(needed)}.") from error
    for name in needed:
        if column(frame, name) is None:
            raise WakelineError(
                f"The events have no column {name!r}, only: {', '.join(frame.columns) or 'none'}. "
                f"They need {', '.join(needed)}."
            )
    return frame


def read_event_file(path: PathLike, *needed: str, **reading: Any) -> pl.DataFrame:
    """Parquet, JSON or JSON lines by suffix, and otherwise delimited text, with times as seconds.

    `reading` has the options with which the tracks are read. Those for times and encoding apply here too.
    """
    options, reader = ReadOptions(**reading), _READERS.get(Path(path).suffix.lower())
    clock = Clock(
        UNITS["time"].get(key_of(options.units.get("time", ""))), options.day_first, options.time_zone
    )
    with named_errors(os.fspath(path)):
        content = Path(path).read_bytes()
        table = (
            reader(io.BytesIO(content)) if reader else _delimited(content.decode(options.encoding or "utf-8"))
        )
        table = frame_of(table, *needed)
        times = (values for name in ("start", "end") if (values := column(table, name)) is not None)
        return table.with_columns(pl.Series(values.name, _seconds(values, clock)) for values in times)


def _delimited(text: str) -> pl.DataFrame:
    """The table from the line that names track_ids onwards, without its empty rows."""
    if not text.strip():
        raise WakelineError("it is empty.")
    header = _HEADER.search(text)
    start, separator = (header.start(), header[1]) if header else (0, ",")
    try:
        table = pl.read_csv(text[start:].encode(), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise WakelineError("its rows do not match its header. Put quotes around lists of ids.") from error
    return table.filter(~pl.all_horizontal(pl.all().is_null())).with_columns(
        unguarded(pl.col(name)).alias(name) for name in table.columns
    )


def cells_of(frame: pl.DataFrame, name: str) -> list[str]:
    """A column as text, which is empty where the cell or the column is missing."""
    values = column(frame, name)
    return [""] * len(frame) if values is None else values.cast(pl.String).fill_null("").to_list()


def labels_of(frame: pl.DataFrame) -> list[str]:
    return [label.strip() for label in cells_of(frame, "label")]


def ids_of(frame: pl.DataFrame) -> list[list[str]]:
    """The column `track_ids`: lists, or text such as `3, 7`, `3;7`, `3 7` or `["a", "b"]`."""
    values = column(frame, "track_ids")
    assert values is not None
    return [
        [_id_text(name) for name in _listed(value) if name not in (None, "")] for value in values.to_list()
    ]


def seconds(frame: pl.DataFrame, name: str, absent: float = np.nan) -> np.ndarray:
    """A column of times as seconds. They may be spelled in any way that the times of tracks may."""
    values = column(frame, name)
    try:
        return np.full(len(frame), absent) if values is None else _seconds(values, Clock())
    except WakelineError as error:
        raise WakelineError(
            f"The events' column {name!r} is unclear. Give seconds, or dates such as 2024-05-01T08:15:00Z."
        ) from error


def _seconds(values: pl.Series, clock: Clock) -> np.ndarray:
    comma = values.dtype == pl.String and values.str.contains(r"^\s*\d+,\d+\s*$").any()
    times = clock.read(values, comma)
    if values.count() and not times.count():
        raise WakelineError(
            f"{values.drop_nulls()[0]!r} is no time. Give seconds, or dates such as 2024-05-01T08:15:00Z."
        )
    return seconds_of(times)


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value) if isinstance(value, list | tuple | set | frozenset | np.ndarray) else [value]
    text = value.strip().strip("[](){}")
    return [
        part.strip().strip("'\"")
        for part in re.split(r"[,;|]" if re.search(r"[,;|]", text) else r"\s+", text)
    ]


def _id_text(name: Any) -> str:
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)
