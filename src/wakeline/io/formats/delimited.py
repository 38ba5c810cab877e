"""CSV and its kin, a block of lines at a time."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io import limits
from wakeline.io.options import ReadOptions
from wakeline.io.sources import CHUNK, Source
from wakeline.io.spreadsheet import unguarded
from wakeline.io.tables.conversion import Table
from wakeline.io.tables.layout import role_count
from wakeline.io.tables.names import is_code, key_of
from wakeline.io.tables.segments import SO6_HEADER
from wakeline.io.tables.values import typed

#: Bytes parsed at a time.
BLOCK = 16 * CHUNK
#: The header is looked for in this many lines.
TITLE_LINES = 100
_SEPARATORS = ",;\t| "
_SURPLUS = "\0surplus"


@dataclass
class Header:
    names: list[str]
    separator: str
    end: int = 0
    """The offset of the first row."""


def read_delimited(source: Source, options: ReadOptions, header: Header | None = None) -> Iterator[Table]:
    """The rows of a text table. Without a `header`, the one in the file is looked for."""
    if b"\n" not in source.head:
        source.chunks = (chunk.replace(b"\r", b"\n") for chunk in source.chunks)
    blocks = _whole_rows(source.blocks(BLOCK))
    first = next(blocks, b"")
    header = header or _find_header(first, options)
    parser = _Parser(header, {key_of(options.columns.get("track_id") or "")})
    for block in chain([first[header.end :]], blocks):
        dropped: Counter[str] = Counter()
        yield Table(parser.parse(block, dropped), "CSV", dropped, semicolons=header.separator == ";")


def read_so6(source: Source, options: ReadOptions) -> Iterator[Table]:
    return read_delimited(source, options, Header(SO6_HEADER, " "))


def has_header(head: bytes, options: ReadOptions) -> bool:
    """Whether the first line names a table's columns, one of which may well hold raw messages."""
    line = head[: 1 << 14].lstrip().partition(b"\n")[0].decode(errors="replace")
    return role_count(re.split(r"[,;\t|]", line), options) > 2


def _whole_rows(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Move the end of a block that falls inside a quoted cell back to the start of that row."""
    rest = b""
    for lines in blocks:
        block = rest + lines
        end = len(block)
        if b'"' in block and block.count(b'"') % 2:
            opening = block.rfind(b'"', -limits.MAX_LINE)
            end = block.rfind(b"\n", 0, max(opening, 0)) + 1 or end
        yield block[:end]
        rest = block[end:]
    if rest:
        yield rest


def _find_header(block: bytes, options: ReadOptions) -> Header:
    """The line, split at the separator, whose names fill the most roles."""
    best, best_score, end = Header([], ","), (0, 0), 0
    lines = block[: 2 * limits.MAX_LINE].split(b"\n", TITLE_LINES)[:TITLE_LINES]
    for number, line in enumerate(lines):
        end += len(line) + 1
        text = line.decode().strip("\r\n")
        for separator in _SEPARATORS if re.search(r"[^\W\d]", text) and "\0" not in text else "":
            names = _cells(text, separator)
            roles = role_count(names[: limits.MAX_COLUMNS], options)
            if separator == " ":  # A title's words may be names too, so these count only if no others do.
                score = (1, roles) if roles > 2 else (0, 0)
            else:
                score = (roles if roles > 1 else 0, len(names) if roles or _are_names(names) else 0)
            if score > best_score:
                best, best_score = Header(names, separator, end), score
        if best_score[0] >= 4:
            if not _is_title_table(lines[number : number + 4], options):
                break
            best_score = (0, 0)
    if len(best.names) < 2:
        raise WakelineError(
            "it is in no format that Wakeline knows. A table needs a header row with names such as "
            "track_id, time, lon, lat."
        )
    if len(best.names) > limits.MAX_COLUMNS:
        raise WakelineError(f"it has over {limits.MAX_COLUMNS} columns, which is the limit. Remove some.")
    best.names = _distinct(best.names)
    return best


def _is_title_table(lines: list[bytes], options: ReadOptions) -> bool:
    """Whether a header has one row, such as a station's position, then a gap and another header."""
    if len(lines) < 4 or lines[2].strip(b" \t\r,;") or lines[0] == lines[3]:
        return False
    return role_count(re.split(r"[,;\t|]", lines[3].decode(errors="replace")), options) >= 4


def _are_names(cells: list[str]) -> bool:
    return len(cells) > 1 and not any(re.fullmatch(r"-?[\d.:/]+", cell) for cell in cells)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _distinct(names: list[str]) -> list[str]:
    """A repeated name gets a mark that its key ignores; a column without a name gets its number."""
    seen: Counter[str] = Counter()
    distinct = []
    for number, name in enumerate(names, 1):
        name = re.sub(r"^'(?=[-=+@'])", "", name.strip()) or f"column {number}"
        distinct.append(name + "'" * seen[name])
        seen[name] += 1
    return distinct


def _full_rows(rows: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    """Without the empty rows, and those whose cells a stray separator has shifted."""
    if surplus := rows[_SURPLUS].count():
        dropped["too many fields"] += surplus
        rows = rows.filter(rows[_SURPLUS].is_null())
    if all(column.has_nulls() for column in rows):
        rows = rows.filter(pl.any_horizontal(pl.all().is_not_null()))
    return rows.drop(_SURPLUS)


class _Parser:
    """Parses blocks with the types of the rows before, and as text where those do not fit."""

    def __init__(self, header: Header, codes: set[str]) -> None:
        self._header = header
        self._codes = {name for name in header.names if is_code(name) or key_of(name) in codes}
        self._types: dict[str, pl.DataType] | None = None
        self._untidy: set[str] = set()

    def parse(self, block: bytes, dropped: Counter[str]) -> pl.DataFrame:
        block = self._without_cut_line(block, dropped)
        if self._types is None:
            sample = self._split(block[: block.rfind(b"\n", 0, CHUNK // 8) + 1 or None])
            self._types = dict(self._typed(sample, sample.columns).schema)
        try:
            rows = self._split_as(block, self._types)
            unsettled = [
                name for name, kind in self._types.items() if kind == pl.Null or name in self._untidy
            ]
        except pl.exceptions.PolarsError:
            rows, unsettled = self._cast(self._split(block), self._types)
        rows = self._typed(rows, unsettled)
        self._types = dict(rows.schema)
        rows = _full_rows(rows, dropped)
        if b"'" not in block:
            return rows
        guarded = [c.name for c in rows if c.dtype == pl.String and c.str.starts_with("'").any()]
        return rows.with_columns(unguarded(pl.col(name)) for name in guarded)

    def _without_cut_line(self, block: bytes, dropped: Counter[str]) -> bytes:
        """A download that broke off may end in half a number."""
        start = block.rfind(b"\n") + 1
        last = block[start:].decode(errors="replace")
        if last.strip() and len(_cells(last, self._header.separator)) < len(self._header.names):
            dropped["cut line"] += 1
            return block[:start]
        return block

    def _split_as(self, block: bytes, types: dict[str, pl.DataType]) -> pl.DataFrame:
        if self._header.separator == " " or (self._untidy and b' "' in block):
            raise pl.exceptions.ComputeError("polars cannot skip the spaces before a cell")
        return pl.read_csv(
            block,
            has_header=False,
            separator=self._header.separator,
            schema={
                name: pl.String if kind == pl.Null or name in self._untidy else kind
                for name, kind in types.items()
            },
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )

    def _split(self, block: bytes) -> pl.DataFrame:
        """Every cell as text. Where quotes are out of place, each line is a row of its own."""
        types: dict[str, pl.DataType] = dict.fromkeys([*self._header.names, _SURPLUS], pl.String())
        separator = self._header.separator
        try:
            if f'{separator} "'.encode() not in block:
                return self._split_as(block, types)
        except pl.exceptions.PolarsError:
            pass
        rows = (_cells(line, separator) for line in block.decode().split("\n"))
        padding = [None] * len(types)
        return pl.DataFrame([[*row, *padding][: len(types)] for row in rows], types, orient="row")

    def _cast(self, cells: pl.DataFrame, types: dict[str, pl.DataType]) -> tuple[pl.DataFrame, list[str]]:
        """The columns that still fit their types in those types, and the names of the others."""
        tidy = [name for name, kind in types.items() if kind.is_numeric() and name not in self._untidy]
        cast = cells.select(tidy).cast({name: types[name] for name in tidy}, strict=False)
        fitting = [column for column in cast if column.null_count() == cells[column.name].null_count()]
        settled = {column.name for column in fitting} | {name for name in types if types[name] == pl.String}
        unsettled = [name for name in types if name not in settled or name in self._untidy]
        return cells.with_columns(fitting), unsettled

    def _typed(self, rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
        return rows.with_columns(self._column(rows[name]) for name in names)

    def _column(self, cells: pl.Series) -> pl.Series:
        """Numbers or truth values if all cells are, and otherwise text without padding."""
        text = cells.str.strip_chars().replace("", None) if cells.count() else cells
        if not text.count():
            return pl.Series(cells.name, [], pl.Null).extend_constant(None, len(text))
        values = text if cells.name in self._codes else typed(text, self._header.separator != ",")
        blanks = values.null_count() > text.null_count()
        if blanks or (text != cells).any() or (values.dtype == pl.Float64 and text.str.contains(",").any()):
            self._untidy.add(cells.name)
        return values
