"""Which tracks are neighbours, and how each such pair moves while both are there."""

from typing import NamedTuple

import numpy as np

from wakeline.activity.grouping.samples import Samples
from wakeline.base.compiled import kernel

#: Each track is compared with its `NEIGHBOURS` nearest at each of `PROBES` moments of its life.
NEIGHBOURS = 12
PROBES = 5
#: Velocities are taken over this many ticks.
STRIDE = 3


class Measures(NamedTuple):
    """One value a pair, in ticks and the tracks' own unit of length."""

    ticks: np.ndarray
    """How long both are there."""
    distance: np.ndarray
    """Their mean distance."""
    speed: np.ndarray
    """The mean of their speeds."""
    slip: np.ndarray
    """The mean size of the difference of their velocities."""
    stretch: np.ndarray
    """The standard deviation of their distance."""


def neighbours(samples: Samples) -> np.ndarray:
    """Pairs `(a, b)`, a < b, of tracks that are near each other at some time."""
    from scipy.spatial import KDTree

    present = np.flatnonzero(samples.lengths)
    if len(present) < 2:
        return np.empty((0, 2), np.int64)
    shares = (np.arange(PROBES) + 0.5) / PROBES
    probes = samples.offsets[present, None] + (samples.lengths[present, None] * shares).astype(np.int64)
    probes = np.unique(probes)
    rows = np.flatnonzero(np.isin(samples.ticks, samples.ticks[probes]))
    span = float(np.linalg.norm(np.ptp(samples.places[:, :3], axis=0))) + 1.0
    keys = np.column_stack([samples.places[:, :3], samples.ticks * 2 * span])  # Ticks lie out of reach.
    tree = KDTree(keys[rows], balanced_tree=False)
    _, found = tree.query(keys[probes], NEIGHBOURS + 1, distance_upper_bound=span)
    owners, real = samples.owners, found < len(rows)
    a, b = np.broadcast_to(owners[probes, None], found.shape)[real], owners[rows[found[real]]]
    codes = np.unique((np.minimum(a, b) * len(samples) + np.maximum(a, b))[a != b])
    return np.column_stack(np.divmod(codes, len(samples)))


def measure(samples: Samples, pairs: np.ndarray) -> Measures:
    values = np.zeros((len(Measures._fields), len(pairs)))
    _measure(samples.offsets, samples.ticks, samples.places, _velocities(samples), pairs, values)
    return Measures(*values)


def _velocities(samples: Samples) -> np.ndarray:
    rows, owners = np.arange(len(samples.ticks)), samples.owners
    first, last = samples.offsets[owners], samples.offsets[owners + 1] - 1
    before = np.maximum(np.minimum(rows - STRIDE // 2, last - STRIDE), first)
    after = np.minimum(before + STRIDE, last)
    elapsed = np.maximum(samples.ticks[after] - samples.ticks[before], 1)
    return (samples.places[after, :3] - samples.places[before, :3]) / elapsed[:, None]


@kernel
def _measure(
    offsets: np.ndarray,
    ticks: np.ndarray,
    places: np.ndarray,
    velocities: np.ndarray,
    pairs: np.ndarray,
    values: np.ndarray,
) -> None:
    for pair in range(len(pairs)):
        a, a_end = offsets[pairs[pair, 0]], offsets[pairs[pair, 0] + 1]
        b, b_end = offsets[pairs[pair, 1]], offsets[pairs[pair, 1] + 1]
        count = distances = squares = speeds = slips = 0.0
        while a < a_end and b < b_end:
            if ticks[a] < ticks[b]:
                a += 1
                continue
            if ticks[b] < ticks[a]:
                b += 1
                continue
            height = places[a, 3] - places[b, 3]
            apart = 0.0 if np.isnan(height) else height * height
            speed_a = speed_b = slip = 0.0
            for axis in range(3):
                apart += (places[a, axis] - places[b, axis]) ** 2
                speed_a += velocities[a, axis] ** 2
                speed_b += velocities[b, axis] ** 2
                slip += (velocities[a, axis] - velocities[b, axis]) ** 2
            count += 1
            distances += np.sqrt(apart)
            squares += apart
            speeds += (np.sqrt(speed_a) + np.sqrt(speed_b)) / 2
            slips += np.sqrt(slip)
            a += 1
            b += 1
        values[0, pair] = count
        values[1, pair] = distances / count
        values[2, pair] = speeds / count
        values[3, pair] = slips / count
        values[4, pair] = np.sqrt(max(squares / count - (distances / count) ** 2, 0.0))
