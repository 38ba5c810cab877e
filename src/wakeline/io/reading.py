"""`read` and `read_batches`: any supported source in, points in Wakeline's names and units out."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wakeline.base.errors import WakelineError
from wakeline.base.progress import Advance, stage
from wakeline.io.assembly import assemble
from wakeline.io.formats.frames import is_frame, read_frame
from wakeline.io.options import Moment, ReadOptions
from wakeline.io.points import Batch, drop_rows, unwanted
from wakeline.io.recognition import read_source
from wakeline.io.sources import Source, expand, named_errors, open_sources
from wakeline.io.tables.conversion import convert
from wakeline.tracks.collection import Tracks


def read(
    source: Any,
    *,
    columns: Mapping[str, str | None] | None = None,
    units: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    time_zone: str | None = None,
    encoding: str | None = None,
    box: Sequence[float] | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
    ids: Iterable[str | int] | None = None,
) -> Tracks:
    """One track for each identity in the source, in order of first appearance, with points sorted by time.

    Only rows with no usable position, time or identity are dropped; `dropped` counts them by cause.

    Args:
        source: A path, folder, glob or URL, `-` for standard input, a list of those, or a frame of polars,
            pandas, GeoPandas or MovingPandas.
        columns: The column for any of track_id, time, lon, lat, x, y, alt, speed and course; None for none.
        units: The unit of any of time, alt, speed and course, such as `{"speed": "kn", "alt": "ft"}`.
        day_first: Whether 01/02/2024 is in February, where the file does not show it.
        time_zone: The zone of times that name none, such as `Europe/Paris`. By default they are UTC.
        encoding: The encoding of text that is not UTF-8.
        box: Keep only points within west, south, east, north.
        start: Keep only points from this time on: a date, ISO text or seconds; UTC unless it names a zone.
        end: Keep only points up to this time.
        ids: Keep only these identities.
    """
    options = ReadOptions(columns or {}, units or {}, day_first, time_zone, encoding, box, start, end, ids)
    paths = files_of(source)
    name = "the table" if paths is None else paths[0] if len(paths) == 1 else f"the {len(paths)} files"
    size = sum(Path(path).stat().st_size for path in paths or () if os.path.isfile(path))  # noqa: PTH113
    with stage(f"Reading {name}", size or None) as advance:
        return assemble(_batches(source, paths, options, advance), name)


def read_batches(source: Any, **options: Any) -> Iterator[Batch]:
    """The rows of `read`, in the source's order and a bounded number at a time. The options are the same."""
    return _batches(source, files_of(source), ReadOptions(**options), lambda count: None)


def files_of(source: Any) -> list[str] | None:
    """The files that a source stands for, each once; None for a frame."""
    if is_frame(source):
        return None
    given = list(source) if isinstance(source, Iterable) and not isinstance(source, str | dict) else [source]
    if not given or not all(isinstance(path, str | os.PathLike) and os.fspath(path) for path in given):
        raise WakelineError(f"Cannot read {source!r:.80}: give a path, a list of paths or a data frame.")
    return list(dict.fromkeys(file for path in given for file in expand(os.fspath(path))))


def _batches(source: Any, paths: list[str] | None, options: ReadOptions, advance: Advance) -> Iterator[Batch]:
    if paths is None:
        with named_errors("the table"):
            yield from _filtered(convert(read_frame(source), options, lambda: "0"), options)
    labels: Counter[str] = Counter()
    for path in paths or ():
        for file in _opened(path, options, advance):
            file.labels = labels
            with named_errors(file.name):
                yield from _filtered(read_source(file, options), options)


def _opened(path: str, options: ReadOptions, advance: Advance) -> Iterator[Source]:
    with named_errors(path):
        yield from open_sources(path, options.encoding, advance)


def _filtered(batches: Iterator[Batch], options: ReadOptions) -> Iterator[Batch]:
    for batch in batches:
        batch.points = drop_rows(batch.points, unwanted(batch.points, options), batch.dropped)
        yield batch
