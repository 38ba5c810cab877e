"""The options for reading files, declared once for every command that reads any."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from wakeline.base.errors import WakelineError
from wakeline.cli.options import given, option, option_group
from wakeline.cli.terminal import say, say_counts

if TYPE_CHECKING:
    from wakeline.tracks.collection import Tracks

#: Keyword arguments for `read`, `read_batches` and `FeedDecoder`.
Reading = dict[str, Any]
Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="Files, folders, globs or URLs; - is standard input."),
]


def _reading(
    column: Annotated[
        list[str] | None,
        option(
            "--column", "ROLE=NAME", "The column for track_id, time, lon, lat, x, y, alt, speed or course."
        ),
    ] = None,
    unit: Annotated[
        list[str] | None,
        option("--unit", "ROLE=UNIT", "A column's unit, such as speed=kn, alt=ft or time=ms."),
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False),
    ] = None,
    time_zone: Annotated[
        str | None, option("--time-zone", "ZONE", "The zone of times that name none, if not UTC.")
    ] = None,
    encoding: Annotated[
        str | None, option("--encoding", "NAME", "The text's encoding, if not UTF-8.")
    ] = None,
    box: Annotated[str | None, option("--box", "W,S,E,N", "Read only points in this box.")] = None,
    start: Annotated[str | None, option("--start", "TIME", "Read only points from this UTC time on.")] = None,
    end: Annotated[str | None, option("--end", "TIME", "Read only points up to this UTC time.")] = None,
    ids: Annotated[list[str] | None, option("--id", "ID,...", "Read only these identities.")] = None,
) -> Reading:
    options = {
        "columns": _pairs("--column", column),
        "units": _pairs("--unit", unit),
        "day_first": day_first,
        "time_zone": time_zone,
        "encoding": encoding,
        "box": None if box is None else _box(box),
        "start": start,
        "end": end,
        "ids": [name.strip() for names in ids for name in names.split(",")] if ids else None,
    }
    return given(options)


def _pairs(name: str, pairs: list[str] | None) -> dict[str, str] | None:
    for pair in pairs or ():
        if "=" not in pair:
            raise WakelineError(f"{name} takes a role, = and a value, as in speed=...; not {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs) if pairs else None


def _box(text: str) -> list[float]:
    try:
        return [float(edge) for edge in text.split(",")]
    except ValueError as error:
        raise WakelineError(f"--box takes four numbers, west,south,east,north; not {text!r}.") from error


#: Gives `reading`: the options for `read`.
with_reading = option_group("reading", _reading)


def read_files(files: Any, reading: Reading) -> "Tracks":
    """Read, and say on standard error what was found and what was left out."""
    from wakeline.io.reading import read

    tracks = read(files, **reading)
    say(f"Read {tracks.n_points:,} points of {len(tracks):,} tracks ({tracks.format}).")
    say_counts("Rows not read: {}", tracks.dropped)
    return tracks
