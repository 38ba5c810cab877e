"""`wakeline learn`: a history in, a model of its routes out."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from wakeline.base.errors import WakelineError
from wakeline.cli import running
from wakeline.cli.options import (
    Report,
    Settings,
    Tiles,
    given,
    option,
    option_group,
    with_scale,
    with_thresholds,
)
from wakeline.cli.reading import Files, Reading, with_reading
from wakeline.cli.terminal import say

if TYPE_CHECKING:
    from wakeline.monitor.model import Monitor
    from wakeline.routes.finder import RouteFinder
    from wakeline.tracks.collection import Tracks


def _numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(number) for number in text.split(",")]
    except ValueError as error:
        raise WakelineError(f"{text!r} is not a list of numbers with commas between them.") from error


def _discovery(
    method: Annotated[
        str | None, option("--method", "NAME", "How routes are found: auto (default), hierarchical or mhc.")
    ] = None,
    detail: Annotated[
        float | None, option("--detail", "X", "Above 1 for finer routes, below for coarser.")
    ] = None,
    weights: Annotated[
        str | None, option("--weights", "P,V,C", "hierarchical: weights of position, velocity and course.")
    ] = None,
    water: Annotated[
        str | None, option("--water", "FILE", "mhc: GeoJSON land polygons, or a map image.")
    ] = None,
    water_bounds: Annotated[
        str | None, option("--water-bounds", "W,S,E,N", "mhc: the map image's edges.")
    ] = None,
) -> Settings:
    return given(
        {"method": method, "detail": detail, "weights": _numbers(weights), "water": water}
        | {"water_bounds": _numbers(water_bounds)}
    )


def _judging(
    risk: Annotated[
        float | None,
        option("--risk", "P", "The chance that an ordinary voyage ever alarms; by default 0.01."),
    ] = None,
    monitor: Annotated[
        str | None,
        option("--monitor", "NAME", "How voyages are judged: auto (default), or a paper's method."),
    ] = None,
    units: Annotated[
        str | None, option("--alert-units", "NAME", "The units of an alert's reason: nautical or metric.")
    ] = None,
) -> Settings:
    return given({"risk": risk, "method": monitor, "units": units})


@with_scale
@with_thresholds
@with_reading
@option_group("discovery", _discovery)
@option_group("judging", _judging)
def learn(
    files: Files,
    output: Annotated[str, option("--output", "MODEL", "The model file to write.", short="-o")],
    reading: Reading,
    thresholds: Settings,
    scale: Settings,
    discovery: Settings,
    judging: Settings,
    report: Report = None,
    tiles: Tiles = None,
    label: Annotated[
        str | None, option("--label", "COLUMN", "Take each voyage's route from this column.")
    ] = None,
    routes: Annotated[str | None, option("--routes", "FILE", "Write the routes as GeoJSON.")] = None,
    assignments: Annotated[
        str | None, option("--assignments", "FILE", "Write a table of each voyage's route.")
    ] = None,
) -> None:
    """Learn the routes of a history, and how far ordinary voyages stray from them."""
    from wakeline.distributed.steps import sample_traffic
    from wakeline.io.writing import check_output, write_table
    from wakeline.monitor.model import Monitor
    from wakeline.routes.finder import RouteFinder

    if label is not None and discovery:
        raise WakelineError(
            f"--label gives the routes, so --{min(discovery)} has no use. Leave out one of them."
        )
    finder, monitor = RouteFinder(**discovery), Monitor(**judging, drift=label is None)
    finder.check_settings()
    monitor.check_settings()
    running.check_outputs(files, output, report, routes, assignments)
    check_output(assignments)
    running.start_report(report, tiles)
    with running.traffic_in(files, reading, scale, output) as traffic:
        outcome, rules = sample_traffic(traffic, **thresholds)
        running.say_voyages(files, outcome.tally, rules)
    voyages = outcome.tracks
    assert voyages is not None
    if len(voyages) < outcome.tally.counts["voyages"]:
        say(f"Learning from an even sample of {len(voyages):,} voyages.")
    table, sections = _given_routes(voyages, label) if label else _found_routes(voyages, finder)
    monitor.fit(voyages, table["route"])
    _say_learned(monitor, judging)
    monitor.save(output)
    if assignments is not None:
        write_table(table, assignments)
    if routes is not None:
        _write_routes(monitor, routes)
    if report is not None:
        from wakeline.report.routes import write_routes_report

        page: Settings = {
            "title": f"Routes of {running.name_of(files)}",
            "sections": sections,
            "tiles": tiles,
        }
        totals = running.totals_of(outcome.tally)
        write_routes_report(report, voyages, table["route"], monitor.routes_, totals=totals, **page)
    running.say_written(output, assignments, routes, report)


def _given_routes(voyages: "Tracks", column: str) -> tuple[Any, list[Any]]:
    from wakeline.tracks.tables import ids_of

    return ids_of(voyages).to_frame().with_columns(route=voyages.attribute(column)), []


def _found_routes(voyages: "Tracks", finder: "RouteFinder") -> tuple[Any, list[Any]]:
    """The table of each voyage's route, and what the method adds to the report."""
    from wakeline.report.dendrogram import dendrogram_section

    finder.fit(voyages)
    return finder.table(), [] if finder.dendrogram_ is None else [dendrogram_section(finder.dendrogram_)]


def _say_learned(monitor: "Monitor", judging: Settings) -> None:
    on_route = sum(route.count for route in monitor.routes_)
    say(f"Learned {len(monitor.routes_):,} routes, which hold {on_route:,} voyages.")
    say(f"An ordinary voyage will alarm with a chance of at most {monitor.risk_:.2g}.")
    if "risk" not in judging and monitor.risk_ > 0.01:
        say("That is the lowest risk that so few voyages can honour; a longer history allows a lower one.")


def _write_routes(monitor: "Monitor", path: str) -> None:
    from wakeline.base.output import replacing
    from wakeline.routes.description import routes_geojson

    with replacing(path) as temporary:
        temporary.write_text(json.dumps(routes_geojson(monitor.routes_, monitor.geographic_)))
