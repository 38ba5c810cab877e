"""Groups of options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Command = Callable[..., None]
Settings = dict[str, Any]


def option(name: str, metavar: str, help: str, short: str | None = None, **settings: Any) -> Any:
    names = [short, name] if short else [name]
    return typer.Option(*names, metavar=metavar, help=help, show_default=False, **settings)


def option_group(name: str, collect: Callable[..., Any]) -> Callable[[Command], Command]:
    """Swap a command's parameter `name` for the options of `collect`, and pass it their result."""

    def decorate(command: Command) -> Command:
        shared = inspect.signature(collect).parameters
        signature = inspect.signature(command, eval_str=True)
        own = [parameter for parameter in signature.parameters.values() if parameter.name != name]

        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            collected = collect(**{option: arguments.pop(option) for option in shared})
            command(**arguments, **{name: collected})

        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def given(options: Settings) -> Settings:
    return {name: value for name, value in options.items() if value is not None}


def _thresholds(
    jump_speed: Annotated[float | None, option("--jump-speed", "M/S", "A faster step is a jump.")] = None,
    max_climb: Annotated[float | None, option("--max-climb", "M/S", "A faster climb is a spike.")] = None,
    max_gap: Annotated[float | None, option("--max-gap", "S", "A longer silence ends a voyage.")] = None,
    stop_radius: Annotated[float | None, option("--stop-radius", "M", "A stop stays this close.")] = None,
    stop_duration: Annotated[float | None, option("--stop-duration", "S", "A stop lasts this long.")] = None,
    min_points: Annotated[int | None, option("--min-points", "N", "A voyage has this many points.")] = None,
    min_length: Annotated[float | None, option("--min-length", "M", "A voyage gets this far.")] = None,
) -> Settings:
    return given(locals())


def _scale(
    workers: Annotated[int | None, option("--workers", "N", "Run on N local Dask workers.", min=1)] = None,
    scheduler: Annotated[str | None, option("--scheduler", "ADDRESS", "Run on this Dask cluster.")] = None,
    work_dir: Annotated[
        str | None, option("--work-dir", "DIR", "Keep partitions here, and not beside the output.")
    ] = None,
    partition_points: Annotated[
        int | None, option("--partition-points", "N", "Work on about N points at a time.", min=1)
    ] = None,
) -> Settings:
    return given(locals())


#: Gives `thresholds`: the overrides for `prepare`.
with_thresholds = option_group("thresholds", _thresholds)
#: Gives `scale`: the arguments of `Scale`.
with_scale = option_group("scale", _scale)

Report = Annotated[str | None, option("--report", "FILE", "Write a map as one HTML file that works offline.")]
Tiles = Annotated[
    str | None, option("--tiles", "URL", "Map tiles for the report, as https://host/{z}/{x}/{y}.png.")
]
