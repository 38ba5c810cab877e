"""The report of `learn`: the routes on a map, with their directions, counts and tracks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.report import drawing
from wakeline.report.maps import bulk_of, map_data, map_parts, map_stage
from wakeline.report.page import Html, asset, element, write_page
from wakeline.routes.description import Route
from wakeline.tracks.collection import Tracks, check_tracks


def write_routes_report(
    path: PathLike,
    tracks: Tracks,
    labels: Any,
    routes: Sequence[Route],
    *,
    title: str = "Routes",
    sections: Sequence[Html] = (),
    totals: Mapping[str, int] | None = None,
    tiles: str | None = None,
) -> None:
    """Write one offline HTML file. `labels` has the route of each track, and `sections` go below the map.

    Where `tracks` is a sample, `totals` holds the true numbers of "tracks" and "points". `tiles` is the
    address of a raster tile server to use in place of the coastline.
    """
    check_tracks(tracks, "The routes report")
    known = {route.label: str(route.label) for route in routes}
    names = [known.get(label, known.get(str(label))) for label in labels]
    if len(names) != len(tracks):
        raise WakelineError(f"There are {len(names):,} labels for {len(tracks):,} tracks; give one for each.")
    chosen = drawing.sample(np.arange(len(tracks)))
    drawn = tracks[chosen]
    routed = [row for row in chosen if names[row] is not None]
    bounds = bulk_of(drawing.positions(tracks[routed] if routed else drawn), tracks.geographic, 0.005)
    data = map_data(bounds, routes, tracks.geographic, flying=drawn.has_altitude, tiles=tiles)
    lines = drawing.track_data(drawn, data["step"])
    data["tracks"] = [{**line, "route": names[row]} for line, row in zip(lines, chosen, strict=True)]
    size = drawing.size_facts(tracks, totals or {})
    share = f"{1 - names.count(None) / len(names):.0%}" if names else None
    write_page(
        path,
        title,
        map_stage(
            element("h2", "Routes, busiest first"),
            element("ol", id="list", class_="list"),
            drawing.sample_note(len(drawn), size["tracks"]),
        ),
        sections,
        subtitle=drawing.period(tracks),
        facts={"routes": len(routes), "on a route": share, **size},
        data={**data, "dated": tracks.dated},
        **map_parts(asset("routes.js"), tiles),
    )
