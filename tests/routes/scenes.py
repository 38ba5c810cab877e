from dataclasses import replace

import numpy as np

from wakeline import Tracks
from wakeline.tracks.geodesy import angle_difference


def lane(count, start=(0, 0), end=(1000, 0), spread=5.0, seed=0):
    """Straight planar tracks side by side, as arrays."""
    random = np.random.default_rng(seed)
    line = np.linspace(start, end, 25)
    return [
        line + random.normal(0, spread, 2) + random.normal(0, spread / 5, line.shape) for _ in range(count)
    ]


def planar(*lanes):
    return Tracks.from_arrays([points for each in lanes for points in each])


def turned(tracks, degrees):
    """The same tracks further east."""
    return replace(tracks, x=angle_difference(tracks.x + degrees, 0.0))


def same_groups(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))
