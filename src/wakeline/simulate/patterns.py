"""The simulated experiment of Jiang, Liu, Ding, Sun and Jian: ten patterns on four paths, and strays."""

from typing import NamedTuple

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks

#: For labels 1 to 10: the path, the speed (negative is the other way), and the tracks in 1,500.
PATTERNS = (
    *((0, 1, 150), (0, 2, 150), (0, -1, 150)),
    *((1, 1, 200), (1, 2, 100)),
    *((2, 1, 200), (2, -1, 100)),
    *((3, 1, 150), (3, 2, 150), (3, -1, 150)),
)
#: Paths cross a square of this many metres, at this many m/s.
SIDE, SPEED = 100_000.0, 100.0
#: Standard deviations: of a track's bends around its path's, of its speed as a share, and of a position.
SPREAD, PACE, NOISE = 0.02 * SIDE, 0.04, 0.001 * SIDE


class Patterns(NamedTuple):
    tracks: Tracks
    """Planar, in random order, starting a minute apart."""
    labels: np.ndarray
    """1 to 10, and -1 for a stray."""


def simulate_patterns(
    count: int = 1500, strays: int = 100, *, points: int = 50, seed: int = 0, scene: int = 0
) -> Patterns:
    """`count` tracks that follow the patterns and `strays` that each have a path of their own.

    `scene` draws the four paths and `seed` the tracks, so two seeds give two days of the same traffic.
    """
    if count < 0 or strays < 0 or points < 2:
        raise WakelineError("count and strays must be 0 or more, and points 2 or more.")
    random = np.random.default_rng([seed, scene])
    path, speed, share = np.array(PATTERNS).T
    pattern = np.searchsorted(np.cumsum(share), (np.arange(count) + 0.5) * share.sum() / max(count, 1))
    bends = _bends(4, np.random.default_rng(scene))[path[pattern]] + random.normal(0, SPREAD, (count, 4, 2))
    bends = np.where(speed[pattern, None, None] < 0, bends[:, ::-1], bends)
    bends = np.concatenate([bends, _bends(strays, random)])
    speeds = SPEED * np.append(np.abs(speed[pattern]), random.uniform(1, 2, strays))
    speeds *= random.normal(1, PACE, len(speeds))
    u = np.linspace(0, 1, points)[:, None]
    paths = np.hstack([(1 - u) ** 3, 3 * u * (1 - u) ** 2, 3 * u**2 * (1 - u), u**3]) @ bends
    steps = np.linalg.norm(np.diff(paths, axis=1, prepend=paths[:, :1]), axis=2)
    order = random.permutation(count + strays)
    times = (np.cumsum(steps, axis=1) / speeds[:, None])[order] + 60.0 * np.arange(len(order))[:, None]
    positions = (paths + random.normal(0, NOISE, paths.shape))[order]
    ids = [f"{seed}-{number}" for number in range(len(order))]
    labels = np.append(pattern + 1, np.full(strays, -1))[order]
    return Patterns(Tracks.from_arrays(list(positions), list(times), ids=ids), labels)


def _bends(count: int, random: np.random.Generator) -> np.ndarray:
    """The four control points of cubic Bézier curves that cross the square in any direction."""
    angle = random.uniform(0, 2 * np.pi, count)
    across = np.linspace(-0.4, 0.4, 4)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])[:, None]
    return SIDE * (0.5 + across + random.uniform(-0.2, 0.2, (count, 4, 2)))
