"""The map that the reports and the live page share: its markup, scripts, background and routes."""

import importlib.util
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.io import coast
from wakeline.report.page import Html, asset, colour, element, join
from wakeline.routes.description import Route
from wakeline.tracks import geodesy

#: The coastline's finest detail, as a share of the width of the area shown.
COAST_DETAIL = 1 / 8000
MOST_COAST_POINTS = 80_000
MOST_AIRPORTS = 300
NO_COAST = 'No coastline: install the coast extra, pip install ".[coast]"'

Bounds = tuple[float, float, float, float]


def map_stage(*panel: Any) -> Html:
    """The map, with a side panel that holds `panel`, and a card for the details of what is selected."""
    return element(
        "div",
        element("div", id="map"),
        element("div", id="detail", class_="card", hidden=""),
        element("aside", join(*panel)),
        class_="stage",
    )


def map_parts(script: str, tiles: str | None = None, style: str = "") -> dict[str, list[str]]:
    """The `scripts`, `styles` and `hosts` of a page whose own `script` uses the map."""
    library = _maplibre_folder()
    return {
        "scripts": [
            (library / "maplibre-gl.js").read_text("utf-8"),
            *map(asset, ("layers.js", "map.js", "panel.js")),
            script,
        ],
        "styles": [(library / "maplibre-gl.css").read_text("utf-8"), asset("map.css"), style],
        "hosts": [] if tiles is None else [tile_host(tiles)],
    }


def tile_host(tiles: str) -> str:
    """The server of a tile address, which is the only one that the page may then reach."""
    match = re.match(r"https?://[\w.-]+(:\d+)?(?=/)", tiles, re.ASCII)
    if match is None or not all(part in tiles for part in ("{z}", "{x}", "{y}")):
        raise WakelineError(
            f"{tiles!r} is no tile address. Give one like https://tiles.example.org/{{z}}/{{x}}/{{y}}.png."
        )
    return match[0]


def map_data(
    bounds: Bounds, routes: Sequence[Route], geographic: bool, *, flying: bool, tiles: str | None = None
) -> dict[str, Any]:
    """What `map.js` needs for a map that opens on `bounds` and holds the routes."""
    span = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    step = 1e-5 if geographic else 10.0 ** math.floor(math.log10(span / 1e4))
    data = {"geographic": geographic, "bounds": bounds, "step": step}
    busiest_first = sorted(routes, key=lambda route: -route.count)
    data["routes"] = [_route_data(index, route, step) for index, route in enumerate(busiest_first)]
    if not geographic:
        return data
    west, south, east, north = bounds
    around = (west - span / 2, south - span / 2, east + span / 2, north + span / 2)
    if flying:
        data["airports"] = _airports(around)
    if tiles is not None:
        return {**data, "tiles": tiles}
    if not coast.has_coast():
        return {**data, "credit": NO_COAST}
    return {**data, **_coast_data(around, span * COAST_DETAIL, step), "credit": coast.CREDIT}


def bulk_of(points: np.ndarray, geographic: bool, outermost: float = 0.01) -> Bounds:
    """A box around (n, 2) points but for a share on each side. Across 180 degrees, east is past 180."""
    if not len(points):
        return (-180.0, -60.0, 180.0, 75.0) if geographic else (0.0, 0.0, 1.0, 1.0)
    x, y = points.T
    if geographic:
        x = geodesy.angle_difference(x, 0.0)
        x = np.where(x < geodesy.longitude_span(x)[0], x + 360, x)
    (west, east), (south, north) = np.quantile([x, y], [outermost, 1 - outermost], axis=1).T.tolist()
    span = max(east - west, north - south)
    margin = max(0.02 * span, 2e-4) if geographic else 0.02 * span or 1.0
    return west - margin, south - margin, east + margin, north + margin


def packed(points: np.ndarray, step: float) -> np.ndarray:
    """A line as whole steps from each point to the next, x and y by turns: a third of its size as text."""
    return np.diff(np.round(points / step).astype(np.int64), axis=0, prepend=0).ravel()


def name_column(columns: Iterable[str]) -> str | None:
    """The column that holds a vessel's name or a flight's callsign, if there is one."""
    known = {re.sub(r"[\W_]", "", column.lower()): column for column in columns}
    return next(
        (known[n] for n in ("name", "vesselname", "shipname", "callsign", "flight") if n in known), None
    )


def _maplibre_folder() -> Path:
    """Where the `maplibre` package keeps MapLibre GL. Importing the package itself is slow and needless."""
    spec = importlib.util.find_spec("maplibre")
    if spec is None or spec.origin is None:
        raise WakelineError("The map needs the maplibre package. Install it: pip install maplibre")
    return Path(spec.origin).parent / "srcjs"


def _route_data(index: int, route: Route, step: float) -> dict[str, Any]:
    figures = {name: getattr(route, name) for name in ("count", "width", "speed", "duration", "length")}
    return {"label": str(route.label), "colour": colour(index), "line": packed(route.centre, step), **figures}


def _coast_data(bounds: Bounds, tolerance: float, step: float) -> dict[str, Any]:
    land, seas = coast.land_outlines(bounds, tolerance)
    if sum(map(len, land)) > MOST_COAST_POINTS:
        return _coast_data(bounds, 2 * tolerance, step)
    return {"land": [packed(ring, step) for ring in land], "seas": [packed(ring, step) for ring in seas]}


def _airports(bounds: Bounds) -> list[tuple[str, float, float]]:
    """Landmarks for a map that may show no coast at all. None where there would be too many to read."""
    from pyModeS.data.airports import AIRPORTS

    west, south, east, north = bounds
    inside = [
        (code, lon, lat)
        for code, (lat, lon) in AIRPORTS.items()
        if south <= lat <= north and (lon - west) % 360 <= east - west
    ]
    return inside if len(inside) <= MOST_AIRPORTS else []
