"""Tracktable's .traj: a line for each trajectory, with its own header and then all its points."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from wakeline.io import limits
from wakeline.io.options import ReadOptions
from wakeline.io.sources import Source
from wakeline.io.tables.conversion import Table

_REAL = "1"


def read_tracktable(source: Source, options: ReadOptions) -> Iterator[Table]:
    for block in source.blocks(16 << 20, limits.MAX_DOCUMENT):
        dropped: Counter[str] = Counter()
        groups: dict[tuple[tuple[str, bool], ...], list[str]] = {}
        for line in block.decode().splitlines():
            try:
                columns, cells = _trajectory(line)
                groups.setdefault(columns, []).append(cells)
            except (ValueError, IndexError):
                dropped["damaged line"] += bool(line.strip())
        parts = [_points(columns, lines) for columns, lines in groups.items()]
        empty = pl.DataFrame(schema=["object_id", "timestamp", "lon", "lat"])
        yield Table(pl.concat(parts or [empty], how="diagonal_relaxed"), "Tracktable", +dropped)


def _trajectory(line: str) -> tuple[tuple[tuple[str, bool], ...], str]:
    """The names of a point's fields, each with whether it is a number, and the text of all points."""
    domain, dimensions, has_id, has_time, count, rest = line.split(",*P*,", 1)[1].rstrip(", ").split(",", 5)
    *properties, cells = rest.split(",", 2 * int(count))
    position = ["x", "y", "z"] if domain.startswith("cartesian") else ["lon", "lat"]
    columns = [("object_id", False)] * (has_id == "1") + [("timestamp", False)] * (has_time == "1")
    columns += [(name, True) for name in position[: max(int(dimensions), 2)]]
    columns += [(name, kind == _REAL) for name, kind in zip(properties[::2], properties[1::2], strict=True)]
    if (cells.count(",") + 1) % len(columns) or len(dict(columns)) < len(columns):
        raise ValueError("the fields do not make whole points")
    return tuple(columns), cells


def _points(columns: tuple[tuple[str, bool], ...], lines: list[str]) -> pl.DataFrame:
    cells = pl.Series(lines).str.split(",").explode()
    return pl.DataFrame(
        cells.gather_every(len(columns), place)
        .cast(pl.Float64 if real else pl.String, strict=False)
        .alias(name)
        for place, (name, real) in enumerate(columns)
    )
