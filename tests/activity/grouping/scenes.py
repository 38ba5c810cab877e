from dataclasses import replace

import numpy as np
import polars as pl

from wakeline import Tracks

TIME = np.arange(0, 40, 0.5)


def line(start, velocity, time=TIME):
    return np.add(start, np.outer(time, velocity))


def scene(paths, types=None, time=TIME, noise=0.03):
    random = np.random.default_rng(0)
    tracks = Tracks.from_arrays(
        [path + random.normal(0, noise, path.shape) for path in paths], [time] * len(paths)
    )
    return (
        tracks
        if types is None
        else replace(tracks, extra=pl.DataFrame({"type": np.repeat(types, len(time))}))
    )


def crossing():
    """Two groups and two lone walkers, who all pass the origin at about the same time."""
    east = [line((-24, side), (1.2, 0)) for side in (0, 0.8, 1.6)]
    north = [line((side, -20), (0, 1)) for side in (0, 0.9)]
    return [*east, *north, line((25, 0.5), (-1.3, 0)), line((-20, -20), (1, 1))], [0, 0, 0, 1, 1, 2, 3]
