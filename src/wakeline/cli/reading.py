"""The options for reading files, declared once for every command that reads any."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wakeline.base.errors import WakelineError
from wakeline.cli.terminal import say, say_counts

if TYPE_CHECKING:
    from wakeline.tracks.collection import Tracks

#: Keyword arguments for `read`, `read_batches` and `decoder_for`.
Reading = dict[str, Any]
Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="Files, folders, globs or URLs; - is standard input."),
]


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


def _reading(
    column: Annotated[
        list[str] | None,
        _option(
            "--column", "ROLE=NAME", "The column for track_id, time, lon, lat, x, y, alt, speed or course."
        ),
    ] = None,
    unit: Annotated[
        list[str] | None,
        _option("--unit", "ROLE=UNIT", "A column's unit, such as speed=kn, alt=ft or time=ms."),
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False),
    ] = None,
    time_zone: Annotated[
        str | None, _option("--time-zone", "ZONE", "The zone of times that name none, if not UTC.")
    ] = None,
    encoding: Annotated[
        str | None, _option("--encoding", "NAME", "The text's encoding, if not UTF-8.")
    ] = None,
    box: Annotated[str | None, _option("--box", "W,S,E,N", "Read only points in this box.")] = None,
    start: Annotated[
        str | None, _option("--start", "TIME", "Read only points from this UTC time on.")
    ] = None,
    end: Annotated[str | None, _option("--end", "TIME", "Read only points up to this UTC time.")] = None,
    ids: Annotated[list[str] | None, _option("--id", "ID,...", "Read only these identities.")] = None,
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
    return {name: value for name, value in options.items() if value is not None}


def _pairs(option: str, pairs: list[str] | None) -> dict[str, str] | None:
    for pair in pairs or ():
        if "=" not in pair:
            raise WakelineError(f"{option} takes a role, = and a value, as in speed=...; not {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs) if pairs else None


def _box(text: str) -> list[float]:
    try:
        return [float(edge) for edge in text.split(",")]
    except ValueError as error:
        raise WakelineError(f"--box takes four numbers, west,south,east,north; not {text!r}.") from error


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options in place of its parameter `reading`, which receives them."""
    shared = inspect.signature(_reading).parameters
    signature = inspect.signature(command, eval_str=True)
    own = [parameter for parameter in signature.parameters.values() if parameter.name != "reading"]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        reading = _reading(**{name: arguments.pop(name) for name in shared})
        command(**arguments, reading=reading)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def read_files(files: Any, reading: Reading) -> "Tracks":
    """Read, and say on standard error what was found and what was left out."""
    from wakeline.io.reading import read

    tracks = read(files, **reading)
    say(f"Read {tracks.n_points:,} points of {len(tracks):,} tracks ({tracks.format}).")
    say_counts("Rows not read: {}", tracks.dropped)
    return tracks
