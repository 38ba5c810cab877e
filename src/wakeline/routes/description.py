"""What a route looks like: its centre line, corridor and typical passage."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.threads import run_blocks
from wakeline.routes.corridor import centre_line, distances_aside
from wakeline.routes.shapes import shapes_of, spread_over
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, check_tracks

CENTRE_POINTS = 64
#: A route is described from at most this many of its tracks.
MOST_MEMBERS = 100
#: The share of a route's positions that its corridor holds.
CORRIDOR_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Route:
    """One route, in metres (or the plane's unit) and seconds."""

    label: int | str
    centre: np.ndarray
    """(n, 2) lon, lat or x, y, in the direction of travel."""
    width: float
    """From edge to edge of the corridor that holds 90% of the way its tracks travel."""
    count: int
    speed: float
    """The median over its tracks of distance travelled by time taken."""
    duration: float
    """The median over its tracks."""
    length: float
    """Along the centre line."""

    def state(self) -> dict[str, Any]:
        """The route as a model file holds it."""
        return asdict(self)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The inverse of `state`."""
        centre = np.asarray(state["centre"], np.float64)
        if centre.ndim != 2 or centre.shape[1] != 2 or len(centre) < 2 or not np.isfinite(centre).all():
            raise ValueError("a route has no usable centre line")
        if not isinstance(state["label"], int | str):
            raise ValueError("a route has no usable label")
        sizes = {name: float(state[name]) for name in ("width", "speed", "duration", "length")}
        return cls(state["label"], centre, count=int(state["count"]), **sizes)


def describe_routes(tracks: Tracks, labels: Any, threads: int | None = None) -> list[Route]:
    """A `Route` for each distinct label, in the labels' sorted order. -1 and null are no route."""
    check_tracks(tracks, "describe_routes")
    bare = replace(tracks, extra=None)
    members = members_of(labels, len(tracks))

    def describe(label: int | str) -> Route:
        return _describe(label, bare[spread_over(members[label], MOST_MEMBERS)], len(members[label]))

    return run_blocks(describe, list(members), threads)


def members_of(labels: Any, count: int) -> dict[int | str, np.ndarray]:
    """The tracks that carry each label, in the labels' sorted order. -1 and null are left out."""
    values = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
    if len(values) != count:
        raise WakelineError(f"There are {len(values):,} labels for {count:,} tracks; give one for each.")
    members: dict[int | str, list[int]] = {}
    for index, value in enumerate(values):
        if value is not None and value == value and value not in (-1, "-1"):
            whole = isinstance(value, int | float | np.number) and float(value).is_integer()
            members.setdefault(int(value) if whole else str(value), []).append(index)
    ordered = sorted(members, key=lambda label: (isinstance(label, str), label))
    return {label: np.array(members[label]) for label in ordered}


def _describe(label: int | str, members: Tracks, count: int) -> Route:
    shapes = shapes_of(members, CENTRE_POINTS, threads=1)
    centre = centre_line(shapes)
    durations = members.ends - members.starts
    speeds = np.bincount(members.owners, members.steps())[durations > 0] / durations[durations > 0]
    return Route(
        label,
        np.column_stack(geodesy.from_space(centre, members.geographic)),
        width=2 * float(np.quantile(distances_aside(shapes, centre), CORRIDOR_SHARE)),
        count=count,
        speed=float(np.median(speeds)) if len(speeds) else 0.0,
        duration=float(np.median(durations)),
        length=float(np.linalg.norm(np.diff(centre, axis=0), axis=1).sum()),
    )


def routes_geojson(routes: Sequence[Route], geographic: bool) -> dict[str, Any]:
    """A FeatureCollection of the centre lines. One that crosses the antimeridian is cut there."""
    features = []
    for route in routes:
        parts = _cut_at_antimeridian(route.centre.round(6)) if geographic else [route.centre.tolist()]
        kind, coordinates = ("LineString", parts[0]) if len(parts) == 1 else ("MultiLineString", parts)
        sizes = {name: getattr(route, name) for name in ("count", "width", "length", "speed", "duration")}
        features.append(
            {
                "type": "Feature",
                "geometry": {"type": kind, "coordinates": coordinates},
                "properties": {"route": route.label, **sizes},
            }
        )
    return {"type": "FeatureCollection", "features": features}


def _cut_at_antimeridian(line: np.ndarray) -> list[list[list[float]]]:
    parts = [[line[0].tolist()]]
    for lon, lat in line[1:].tolist():
        last_lon, last_lat = parts[-1][-1]
        if abs(lon - last_lon) > 180:
            edge = 180.0 if last_lon > 0 else -180.0
            share = (edge - last_lon) / (geodesy.angle_difference(lon, last_lon) or 1.0)
            crossing = last_lat + share * (lat - last_lat)
            parts[-1].append([edge, crossing])
            parts.append([[-edge, crossing]])
        parts[-1].append([lon, lat])
    return parts
