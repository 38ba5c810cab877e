"""A simulated harbour: ferry lines, shipping channels and strays, with the route of every voyage known."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, offsets_of
from wakeline.tracks.motion import with_motion
from wakeline.tracks.resampling import resample

#: Longitude and latitude in the middle of the North Sea, so that no voyage crosses a real coast.
OPEN_WATER = (3.0, 56.0)
FIRST_DAY = 1_748_822_400.0  # 2 June 2025
VERTICES = 96
POSITION_ERROR = 4.0


@dataclass(frozen=True)
class Line:
    """A passage that is sailed both ways, each direction keeping to starboard."""

    ends: tuple[str, str]
    vessel: str
    share: float
    knots: float
    spread: float
    """Metres by which a voyage typically misses the middle of its lane."""
    waypoints: tuple[tuple[float, float], ...]
    """Kilometres east and north."""


_CITY, _ISLAND, _EAST_POINT = (0.0, 6.0), (-6.0, -1.5), (7.5, 3.0)
_FAIRWAY = ((11.0, -9.0), (7.0, -7.5), (3.0, -5.0), (1.4, -2.0))
_WEST_APPROACH = ((-11.0, -8.5), (-6.0, -7.5), (-1.5, -5.5), (0.3, -2.5))
LINES = (
    Line(("City", "Island"), "ferry", 0.22, 15, 45, (_CITY, (-0.9, 4.0), (-3.0, 0.8), (-4.6, -0.9), _ISLAND)),
    Line(("City", "East Point"), "ferry", 0.17, 17, 40, (_CITY, (1.3, 4.9), (4.5, 3.2), _EAST_POINT)),
    Line(("City", "North Pier"), "ferry", 0.12, 12, 30, (_CITY, (-1.3, 6.3), (-2.9, 7.8), (-3.3, 10.0))),
    Line(("Island", "East Point"), "ferry", 0.07, 21, 60, (_ISLAND, (-3.0, -2.3), (3.5, -0.9), _EAST_POINT)),
    Line(
        ("Sea", "Container Terminal"),
        "cargo",
        0.19,
        12,
        70,
        (*_FAIRWAY, (0.2, 1.2), (-2.8, 3.4), (-6.0, 4.2), (-8.5, 6.0)),
    ),
    Line(
        ("Sea", "Oil Terminal"),
        "tanker",
        0.12,
        10,
        70,
        (*_FAIRWAY, (1.9, 1.5), (3.6, 5.5), (4.4, 8.0), (6.8, 9.6)),
    ),
    Line(("West Approach", "City"), "cargo", 0.06, 11, 90, (*_WEST_APPROACH, (0.9, 2.0), (0.6, 4.5), _CITY)),
    Line(
        ("Fishing Grounds", "Island"),
        "fishing",
        0.05,
        8,
        110,
        ((-12.5, 2.5), (-11.0, -0.5), (-8.5, -2.4), _ISLAND),
    ),
)
#: The name of each label: line `i` is route `2 i` one way and `2 i + 1` the other.
ROUTE_NAMES = tuple(" to ".join(line.ends[::way]) for line in LINES for way in (1, -1))
_AT_SEA = ("Sea", "West Approach", "Fishing Grounds")


class Harbor(NamedTuple):
    tracks: Tracks
    """In order of departure, with speed, course and a `vessel_type` column."""
    labels: np.ndarray
    """Each track's index in `ROUTE_NAMES`, or -1 for a stray."""


def simulate_harbor(
    count: int = 600,
    strays: int = 0,
    *,
    seed: int = 0,
    start: float = FIRST_DAY,
    hours: float = 72.0,
    every: float = 30.0,
    origin: tuple[float, float] = OPEN_WATER,
) -> Harbor:
    """`count` voyages on the harbour's 16 routes, and `strays` more that keep to none.

    They leave within `hours` of the Unix time `start` and report `every` so many seconds. The harbour is the
    same for every `seed`; the voyages and their ids differ.
    """
    if min(count, strays) < 0 or count + strays < 1:
        raise WakelineError(f"Cannot simulate {count} voyages and {strays} strays; ask for at least one.")
    random = np.random.default_rng(seed)
    shares = np.cumsum(np.repeat([line.share / 2 for line in LINES], 2))
    routes = np.r_[
        np.searchsorted(shares, (np.arange(count) + 0.5) / max(count, 1)),
        np.searchsorted(shares, random.uniform(0, shares[-1], strays)),
    ]
    paths, speeds = np.empty((len(routes), VERTICES), complex), np.empty((len(routes), VERTICES))
    for route in np.unique(routes):
        paths[routes == route], speeds[routes == route] = _voyages(route, (routes == route).sum(), random)
    for stray in range(count, len(routes)):
        paths[stray] = _astray(paths[stray], stray - count, random)
    order = random.permutation(len(routes))
    departures = np.sort(np.round(start + random.uniform(0, hours * 3600, len(routes))))
    ids = np.array([f"{seed}-{number:05d}" for number in range(len(routes))], object)
    tracks = _reported(ids, paths[order], speeds[order], departures, every, origin, random)
    vessels = pl.Series("vessel_type", [line.vessel for line in LINES]).gather(routes[order] // 2)
    tracks = replace(tracks, extra=vessels.gather(tracks.owners).to_frame())
    return Harbor(tracks, np.where(order < count, routes[order], -1))


def _voyages(route: int, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Paths, as metres east + i north, and the speeds along them."""
    line, way = LINES[route // 2], -1 if route % 2 else 1
    centre = _curve(np.array([complex(*point) for point in line.waypoints[::way]]) * 1000)
    starboard = -1j * np.exp(1j * np.angle(np.gradient(centre)))
    along = np.linspace(0, 1, VERTICES) * np.abs(np.diff(centre)).sum()
    clear = np.ones(VERTICES)  # Falls to 0 at a berth, where ships slow down and the lanes meet.
    for end, away in zip(line.ends[::way], (along, along[::-1]), strict=True):
        clear *= 1.0 if end in _AT_SEA else np.tanh(away / 700)
    aside = line.spread * (2.0 + _wander(count, random)) * (0.15 + 0.85 * clear)
    pace = random.lognormal(0, 0.06, (count, 1)) * (1 + 0.03 * _wander(count, random))
    return centre + aside * starboard, line.knots * geodesy.KNOT * pace * (0.3 + 0.7 * clear)


def _curve(waypoints: np.ndarray) -> np.ndarray:
    """Evenly spaced points along the legs between waypoints, with the corners rounded."""
    for _ in range(4):
        near, far = waypoints[:-1], waypoints[1:]
        cut = np.column_stack((0.75 * near + 0.25 * far, 0.25 * near + 0.75 * far))
        waypoints = np.r_[waypoints[0], cut.ravel(), waypoints[-1]]
    along = np.r_[0, np.cumsum(np.abs(np.diff(waypoints)))]
    return np.interp(np.linspace(0, along[-1], VERTICES), along, waypoints)


def _wander(count: int, random: np.random.Generator) -> np.ndarray:
    """Smooth random curves with a deviation of about 1."""
    waves = np.arange(7)[:, None]
    shapes = np.cos(np.pi * waves * np.linspace(0, 1, VERTICES)) * 0.75 / (1 + 0.5 * waves)
    return random.standard_normal((count, len(waves))) @ shapes


def _astray(path: np.ndarray, number: int, random: np.random.Generator) -> np.ndarray:
    """A voyage that starts as `path` does, and then veers off, makes a detour, turns back or roams."""
    leave = random.integers(VERTICES // 5, VERTICES // 2)
    here, ahead = path[leave], np.exp(1j * np.angle(path[leave + 1] - path[leave]))
    side = random.choice([-1j, 1j]) * ahead
    reach = random.uniform(1800, 3200)
    if number % 4 == 0:
        onward = [here + reach * (0.5 * ahead + 0.3 * side), here + reach * (0.8 * ahead + 1.6 * side)]
    elif number % 4 == 1:
        back = leave + VERTICES // 3
        onward = [(here + path[back]) / 2 + reach * side, *path[back:-1:6], path[-1]]
    elif number % 4 == 2:
        onward = [here + 900 * ahead + 500 * side, here + 1400 * side, path[leave // 2] + reach * side]
    else:
        turns = np.exp(1j * np.cumsum(random.uniform(0.6, 1.5, 6)) * np.sign((side / ahead).imag))
        onward = list(here + np.cumsum(0.6 * reach * ahead * turns))
    return _curve(np.r_[path[:leave:6], here, onward])


def _reported(
    ids: np.ndarray,
    paths: np.ndarray,
    speeds: np.ndarray,
    departures: np.ndarray,
    every: float,
    origin: tuple[float, float],
    random: np.random.Generator,
) -> Tracks:
    """The position reports of ships that sail these paths."""
    legs = np.abs(np.diff(paths, prepend=paths[:, :1]))
    time = departures[:, None] + np.cumsum(legs / speeds, axis=1)
    offsets, unknown = offsets_of(np.full(len(ids), VERTICES)), np.full(paths.size, np.nan)
    lon, lat = geodesy.destination(*origin, paths.real.ravel(), paths.imag.ravel())
    exact = Tracks(ids, offsets, time.ravel(), lon, lat, unknown, speeds.ravel(), unknown, True, True)
    reports = resample(with_motion(exact), every)
    lon, lat = geodesy.destination(
        reports.x, reports.y, *random.normal(0, POSITION_ERROR, (2, reports.n_points))
    )
    return replace(reports, x=lon, y=lat)
