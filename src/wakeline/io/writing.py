"""`write` and `write_table`: the format goes by the file's suffix, and a file appears whole or not at all."""

import gzip
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike, check_writable, replacing
from wakeline.io import exports
from wakeline.io.exports import with_iso_times
from wakeline.io.formats.frames import batches_of
from wakeline.io.sources import zstd
from wakeline.io.spreadsheet import guarded
from wakeline.io.tables.values import is_text
from wakeline.tracks.collection import Tracks, check_tracks

_PACKERS: dict[str, Callable[..., Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 4, file),
    ".zst": lambda file: zstd.open(file, "wb"),
}


def write(tracks: Tracks, path: PathLike) -> None:
    """Save tracks as .parquet, .geoparquet, .csv, .tsv, .json, .jsonl, .geojson, .mfjson or .kml.

    A further .gz or .zst packs the file. `read` takes any of them back with no options.
    """
    check_tracks(tracks, "write")
    check_output(path, tracks=True)
    if _suffix(path) in _TABLE_WRITERS:
        write_table(tracks.to_polars(), path)
        return
    with _opened(path) as file:
        _TRACK_WRITERS[_suffix(path)](tracks, file)


def write_table(table: pl.DataFrame | pl.LazyFrame, path: PathLike | None = None) -> None:
    """Save a table as .csv, .tsv, .parquet, .json or .jsonl; with no path, or `-`, print it as CSV.

    A lazy table is streamed. In CSV a list becomes JSON, and text that a spreadsheet would run as a formula
    gets an apostrophe in front.
    """
    if path is None or str(path) == "-":
        for text in _csv(table, ","):
            sys.stdout.write(text)
        sys.stdout.flush()
        return
    check_output(path)
    with _opened(path) as file:
        _TABLE_WRITERS[_suffix(path)](table, file)


def check_output(path: PathLike | None, tracks: bool = False) -> None:
    """Refuse, before any work is done, a path to which `write_table` (with `tracks`, `write`) cannot save."""
    if path is None or str(path) == "-":
        return
    check_writable(path)
    known = [*_TABLE_WRITERS, *(_TRACK_WRITERS if tracks else ())]
    if _suffix(path) not in known:
        raise WakelineError(f"Cannot write {path}: its name must end in one of {', '.join(known)}.")


def _suffix(path: PathLike) -> str:
    """The suffix that tells the format. Standard output, a device or a pipe takes CSV."""
    name = Path(re.sub(r"\.(geo|mf)[-.](json|parquet)\b", r".\1\2", str(path).lower()))
    suffix = (name.with_suffix("") if name.suffix in _PACKERS else name).suffix
    is_stream = str(path) == "-" or (Path(path).exists() and not Path(path).is_file())
    return suffix or (".csv" if is_stream else "")


@contextmanager
def _opened(path: PathLike) -> Iterator[IO[bytes]]:
    with replacing(path) as temporary, temporary.open("wb") as file:
        if packer := _PACKERS.get(Path(path).suffix.lower()):
            with packer(file) as packed:
                yield packed
        else:
            yield file


def _csv(table: pl.DataFrame | pl.LazyFrame, separator: str) -> Iterator[str]:
    for number, rows in enumerate(batches_of(table)):
        yield _for_spreadsheets(rows).write_csv(separator=separator, include_header=not number)


def _for_spreadsheets(table: pl.DataFrame) -> pl.DataFrame:
    table = _plain(table).with_columns(_as_json(column) for column in table if column.dtype.is_nested())
    text = [name for name, kind in table.schema.items() if is_text(kind)]
    table = with_iso_times(table.with_columns(guarded(pl.col(name).cast(pl.String)) for name in text))
    names = pl.DataFrame({"name": table.columns}, {"name": pl.String})
    table.columns = names.select(guarded(pl.col("name"))).to_series().to_list()
    return table


def _plain(table: pl.DataFrame) -> pl.DataFrame:
    """Bytes as hexadecimal text, and durations as seconds."""
    seconds = pl.selectors.duration().dt.total_microseconds() / 1e6
    return table.with_columns(pl.col(pl.Binary).bin.encode("hex"), seconds)


def _as_json(column: pl.Series) -> pl.Series:
    dump = partial(json.dumps, default=str, ensure_ascii=False)
    return pl.Series(
        column.name, [None if cell is None else dump(cell) for cell in column.to_list()], pl.String
    )


def _write_csv(table: pl.DataFrame | pl.LazyFrame, file: IO[bytes], separator: str = ",") -> None:
    for text in _csv(table, separator):
        file.write(text.encode())


def _write_json(table: pl.DataFrame | pl.LazyFrame, file: IO[bytes]) -> None:
    file.write(b"[")
    for number, rows in enumerate(rows for rows in batches_of(table) if rows.height):
        file.write(b"," * (number > 0) + with_iso_times(_plain(rows)).write_json().encode()[1:-1])
    file.write(b"]\n")


def _write_json_lines(table: pl.DataFrame | pl.LazyFrame, file: IO[bytes]) -> None:
    for rows in batches_of(table):
        file.write(with_iso_times(_plain(rows)).write_ndjson().encode())


_TABLE_WRITERS: dict[str, Callable[[pl.DataFrame | pl.LazyFrame, IO[bytes]], Any]] = {
    ".csv": _write_csv,
    ".tsv": partial(_write_csv, separator="\t"),
    ".parquet": lambda table, file: table.lazy().sink_parquet(file),
    ".json": _write_json,
    ".jsonl": _write_json_lines,
}
_TRACK_WRITERS: dict[str, Callable[[Tracks, IO[bytes]], None]] = {
    ".geoparquet": exports.write_geoparquet,
    ".geojson": exports.write_geojson,
    ".mfjson": exports.write_mfjson,
    ".kml": exports.write_kml,
}
