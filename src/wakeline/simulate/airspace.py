"""A simulated airspace: airliners, birds, drones and other craft, as a noisy radar would see them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, offsets_of

TYPES = ("airliner", "bird", "drone", "other")
#: Longitude and latitude of the radar.
RADAR = (5.0, 52.5)
FIRST_SECOND = 1_748_865_600.0  # Noon on 2 June 2025
MOST_POINTS = 50_000_000

Range = tuple[float, float]


@dataclass(frozen=True)
class Flyer:
    """A way to fly: legs that are straight, turning or hovering, with goals drawn from these ranges."""

    name: str
    type: str
    speed: Range
    """Airspeed."""
    turn: Range
    """Degrees a second on a turning leg."""
    turning: float
    """The share of legs that turn."""
    climb: Range
    climb_turning: Range
    leg: float
    """The mean seconds of a leg."""
    lag: float
    """The seconds that it takes to respond."""
    wander: float
    """Unsteadiness of heading in degrees a second, and in proportion of speed and climb."""
    altitude: Range
    hovering: float = 0.0
    drifts: bool = True
    """Whether the wind carries it. A drone holds its course over the ground."""


FLYERS = (
    Flyer("jet", "airliner", (110, 240), (1, 3), 0.2, (-10, 12), (-8, 10), 60, 12, 0.03, (3000, 11000)),
    Flyer(
        "jet on approach",
        "airliner",
        (68, 110),
        (1.5, 3),
        0.25,
        (-5, -2),
        (-4, 0),
        50,
        10,
        0.05,
        (1200, 2500),
    ),
    Flyer("flapping bird", "bird", (12, 21), (6, 25), 0.3, (-0.8, 0.8), (-1, 1), 9, 1.5, 4, (100, 600)),
    Flyer("soaring bird", "bird", (8, 12), (18, 32), 0.6, (-1.4, -0.4), (0.3, 2), 25, 2, 3, (400, 1500)),
    Flyer(
        "multirotor",
        "drone",
        (3, 16),
        (20, 60),
        0.1,
        (-1.5, 1.5),
        (0, 0),
        12,
        1.5,
        0.3,
        (60, 150),
        0.3,
        False,
    ),
    Flyer("mapping drone", "drone", (13, 22), (10, 18), 0.3, (0, 0), (0, 0), 20, 2, 0.4, (80, 150), 0, False),
    Flyer("helicopter", "other", (30, 65), (2, 6), 0.3, (-3, 3), (-1, 1), 35, 8, 0.4, (400, 900), 0.05),
    Flyer("light aircraft", "other", (40, 70), (2, 5), 0.25, (-3, 3), (-2, 2), 45, 6, 0.3, (600, 2500)),
    Flyer("glider", "other", (11, 34), (12, 20), 0.45, (-2, -0.7), (0.3, 2.5), 45, 4, 1, (700, 2200)),
    Flyer("balloon", "other", (0, 0), (0, 0), 0, (3, 6), (3, 6), 60, 10, 0.5, (500, 9000)),
)


def simulate_airspace(
    count: int = 400,
    seconds: int = 120,
    *,
    noise: float = 3.0,
    wild: float = 0.01,
    missed: float = 0.03,
    seed: int = 0,
) -> tuple[Tracks, np.ndarray]:
    """`count` flights of so many `seconds`, a report a second, and the type of each; types take turns.

    Positions are off by `noise` metres at the radar, and by twice that at 30 km. A share `wild` of the
    reports is off by up to kilometres, and a share `missed` is absent. The columns `type` and `subtype`
    hold the truth.
    """
    if count < 1 or seconds < 2 or count * seconds > MOST_POINTS:
        raise WakelineError(f"Ask for at least 1 flight of 2 seconds, and at most {MOST_POINTS:,} points.")
    if not (noise >= 0 and 0 <= wild <= 1 and 0 <= missed < 1):
        raise WakelineError("noise must be 0 or more, and wild and missed must be shares between 0 and 1.")
    rng = np.random.default_rng(seed)
    labels = np.array(TYPES, object)[np.arange(count) % len(TYPES)]
    kinds = np.empty(count, np.int64)
    for name in TYPES:
        choices = [index for index, flyer in enumerate(FLYERS) if flyer.type == name]
        kinds[labels == name] = rng.choice(choices, np.count_nonzero(labels == name))
    positions = np.empty((count, seconds, 3))
    for index, flyer in enumerate(FLYERS):
        positions[kinds == index] = _fly(flyer, int((kinds == index).sum()), seconds, rng)
    seen = rng.random((count, seconds)) >= missed
    seen[:, 0] = True
    east, north, alt = _observe(positions[seen], noise, wild, rng)
    lon, lat = geodesy.destination(*RADAR, east, north)
    owners, elapsed = np.nonzero(seen)
    truth = pl.DataFrame({"type": [f.type for f in FLYERS], "subtype": [f.name for f in FLYERS]})
    tracks = Tracks(
        np.array([f"flight-{seed}-{number}" for number in range(count)], object),
        offsets_of(seen.sum(axis=1)),
        FIRST_SECOND + rng.integers(0, 3600, count)[owners] + elapsed,
        lon,
        lat,
        alt,
        speed=np.full(len(alt), np.nan),
        course=np.full(len(alt), np.nan),
        geographic=True,
        dated=True,
        extra=truth[kinds[owners]],
    )
    return tracks, labels


def _fly(flyer: Flyer, count: int, seconds: int, rng: np.random.Generator) -> np.ndarray:
    """True metres east, north and up of the radar, as (count, seconds, 3)."""
    cruise, hand = rng.uniform(*flyer.speed, count), rng.choice([-1, 1], count)
    wind, heading = flyer.drifts * rng.normal(0, 3, (2, count)), rng.uniform(0, 2 * np.pi, count)
    goal = _goals(flyer, cruise, hand, rng)
    state, gust = goal.copy(), np.zeros((3, count))
    steps = np.empty((seconds, 3, count))
    for second in range(seconds):
        changing = np.flatnonzero(rng.random(count) < 1 / flyer.leg)
        hand[changing] *= np.where(rng.random(len(changing)) < 0.3, -1, 1)
        goal[:, changing] = _goals(flyer, cruise[changing], hand[changing], rng)
        state += (goal - state) / flyer.lag
        gust = 0.8 * gust + 0.6 * flyer.wander * rng.standard_normal((3, count))
        speed, turn, climb = state + gust * [[0.25], [1.0], [0.15]]
        heading += np.radians(turn)
        steps[second] = speed * np.sin(heading) + wind[0], speed * np.cos(heading) + wind[1], climb
    reach = 3000 + 150 * flyer.speed[1]
    start = np.vstack([rng.uniform(-reach, reach, (2, count)), rng.uniform(*flyer.altitude, count)])
    positions = start + np.cumsum(steps, axis=0)
    positions[:, 2] -= np.minimum(positions[:, 2].min(axis=0) - 10, 0)  # Nothing flies underground.
    return positions.transpose(2, 0, 1)


def _goals(flyer: Flyer, cruise: np.ndarray, hand: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The speed, turn and climb that new legs aim for."""
    count = len(cruise)
    turning, moving = rng.random(count) < flyer.turning, rng.random(count) >= flyer.hovering
    climb = np.where(turning, rng.uniform(*flyer.climb_turning, count), rng.uniform(*flyer.climb, count))
    turn = turning * hand * rng.uniform(*flyer.turn, count)
    return np.array([moving * cruise * rng.uniform(0.9, 1.1, count), turn, climb])


def _observe(positions: np.ndarray, noise: float, wild: float, rng: np.random.Generator) -> np.ndarray:
    """Rows east, north and up. A radar's error in range is constant, and in angle grows with the range."""
    east, north, up = positions.T
    distance, bearing = np.hypot(east, north), np.arctan2(east, north)
    along, across, vertical = noise * rng.standard_normal((3, len(up)))
    spread = 1 + distance / 30_000
    distance, across = distance + along, across * spread
    east = distance * np.sin(bearing) + across * np.cos(bearing)
    north = distance * np.cos(bearing) - across * np.sin(bearing)
    observed = np.array([east, north, up + vertical * spread])
    rows = np.flatnonzero(rng.random(len(up)) < wild)
    observed[:, rows] += (
        rng.standard_normal((3, len(rows))) * 50 * 40 ** rng.random(len(rows)) * [[1], [1], [0.3]]
    )
    return observed
