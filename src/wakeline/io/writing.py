"""`write` and `write_table`: the format goes by the file's suffix, and a file appears whole or not at all."""

import gzip
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike, check_writable, replacing
from wakeline.io import exports
from wakeline.io.exports import with_iso_times
from wakeline.io.sources import zstd
from wakeline.io.spreadsheet import guarded
from wakeline.tracks.collection import Tracks, check_tracks

_PACKERS: dict[str, Callable[..., Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 4, file),
    ".zst": lambda file: zstd.open(file, "wb"),
}


def write(tracks: Tracks, path: PathLike) -> None:
    """Save tracks as .parquet, .geoparquet, .csv, .tsv, .jsonl, .geojson, .mfjson or .kml.

    A further .gz or .zst packs the file. `read` takes any of them back with no options.
    """
    check_tracks(tracks, "write")
    check_output(path, tracks=True)
    if _suffix(path) in _TABLE_WRITERS:
        write_table(tracks.to_polars(), path)
        return
    with _opened(path) as file:
        _TRACK_WRITERS[_suffix(path)](tracks, file)


def write_table(table: pl.DataFrame, path: PathLike | None = None) -> None:
    """Save a table as .csv, .tsv, .parquet, .json or .jsonl; with no path, or `-`, print it as CSV.

    In CSV, text that a spreadsheet would run as a formula gets an apostrophe in front, and a list becomes JSON.
    """
    if path is None or str(path) == "-":
        sys.stdout.write(_for_spreadsheets(table).write_csv())
        sys.stdout.flush()
        return
    check_output(path)
    with _opened(path) as file:
        _TABLE_WRITERS[_suffix(path)](table, file)


def check_output(path: PathLike | None, tracks: bool = False) -> None:
    """Refuse, before any work is spent, a path to which `write_table` (or with `tracks`, `write`) cannot save."""
    if path is None or str(path) == "-":
        return
    check_writable(path)
    known: Mapping[str, Any] = {**_TABLE_WRITERS, **_TRACK_WRITERS} if tracks else _TABLE_WRITERS
    if _suffix(path) not in known:
        raise WakelineError(f"Cannot write {path}: its name must end in one of {', '.join(known)}.")


def _suffix(path: PathLike) -> str:
    """The suffix that tells the format. Standard output, a device or a pipe takes CSV."""
    name = Path(re.sub(r"\.(geo|mf)[-.]?(json|parquet)\b", r".\1\2", str(path).lower()))
    suffix = (name.with_suffix("") if name.suffix in _PACKERS else name).suffix
    is_stream = str(path) in ("-", "/dev/stdout") or (Path(path).exists() and not Path(path).is_file())
    return suffix or (".csv" if is_stream else "")


@contextmanager
def _opened(path: PathLike) -> Iterator[IO[bytes]]:
    with replacing(path) as temporary, temporary.open("wb") as file:
        if packer := _PACKERS.get(Path(path).suffix.lower()):
            with packer(file) as packed:
                yield packed
        else:
            yield file


def _for_spreadsheets(table: pl.DataFrame) -> pl.DataFrame:
    table = table.with_columns(
        pl.col(pl.Binary).bin.encode("hex"),
        pl.selectors.duration().dt.total_microseconds() / 1e6,
        *(_as_json(column) for column in table if column.dtype.is_nested()),
    )
    text = pl.selectors.string(include_categorical=True) | pl.selectors.enum()
    table = table.with_columns(guarded(pl.col(name).cast(pl.String)) for name in table.select(text).columns)
    table = with_iso_times(table)
    table.columns = (
        pl.select(guarded(pl.lit(pl.Series(table.columns, dtype=pl.String)))).to_series().to_list()
    )
    return table


def _as_json(column: pl.Series) -> pl.Series:
    cells = [
        None if cell is None else json.dumps(cell, default=str, ensure_ascii=False)
        for cell in column.to_list()
    ]
    return pl.Series(column.name, cells, pl.String)


def _write_text(table: pl.DataFrame, file: IO[bytes], separator: str) -> None:
    for start in range(0, max(table.height, 1), 500_000):
        rows = _for_spreadsheets(table.slice(start, 500_000))
        file.write(rows.write_csv(separator=separator, include_header=not start).encode())


_TABLE_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], Any]] = {
    ".csv": lambda table, file: _write_text(table, file, ","),
    ".tsv": lambda table, file: _write_text(table, file, "\t"),
    ".parquet": lambda table, file: table.write_parquet(file),
    ".json": lambda table, file: file.write(with_iso_times(table).write_json().encode()),
    ".jsonl": lambda table, file: file.write(with_iso_times(table).write_ndjson().encode()),
}
_TRACK_WRITERS: dict[str, Callable[[Tracks, IO[bytes]], None]] = {
    ".geoparquet": exports.write_geoparquet,
    ".geojson": exports.write_geojson,
    ".mfjson": exports.write_mfjson,
    ".kml": exports.write_kml,
}
