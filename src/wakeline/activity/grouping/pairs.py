"""Which tracks are neighbours, and how each such pair moves while both are there."""

from typing import NamedTuple

import numpy as np

from wakeline.activity.grouping.samples import Samples
from wakeline.base.compiled import kernel

#: Each track is compared with its `NEIGHBOURS` nearest at each of `PROBES` moments of its life.
NEIGHBOURS = 12
PROBES = 5
#: Two things rest against each other if it would take them more ticks than this to lose contact.
RESTING = 8
TINY = 1e-18


class Measures(NamedTuple):
    """One value a pair, in ticks and the tracks' own unit of length."""

    ticks: np.ndarray
    """How long both are there."""
    distance: np.ndarray
    """The geometric mean of their distance, which a brief parting hardly changes."""
    speed: np.ndarray
    """The mean speed of the point between them."""
    slip: np.ndarray
    """The mean size of the difference of their velocities."""
    stretch: np.ndarray
    """The standard deviation of their distance."""
    wander: np.ndarray
    """The standard deviation of the vector from one to the other."""
    jitter: np.ndarray
    """The part of `wander` that changes from tick to tick, as a sensor's noise does."""
    touching: np.ndarray
    """How long they rest against each other."""

    @property
    def path(self) -> np.ndarray:
        """How far they travel."""
        return self.speed * self.ticks

    def of(self, chosen: np.ndarray) -> "Measures":
        return Measures(*(values[chosen] for values in self))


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


def measure(samples: Samples, pairs: np.ndarray, contact: np.ndarray) -> Measures:
    """`contact` is the distance within which each pair touches; NaN where that is unknown."""
    values = np.zeros((len(Measures._fields), len(pairs)))
    _measure(samples.offsets, samples.ticks, samples.places, samples.velocities, pairs, contact, values)
    return Measures(*values)


@kernel
def _measure(
    offsets: np.ndarray,
    ticks: np.ndarray,
    places: np.ndarray,
    velocities: np.ndarray,
    pairs: np.ndarray,
    contact: np.ndarray,
    values: np.ndarray,
) -> None:
    offset_sums, previous = np.empty(3), np.empty(3)
    for pair in range(len(pairs)):
        a, a_end = offsets[pairs[pair, 0]], offsets[pairs[pair, 0] + 1]
        b, b_end = offsets[pairs[pair, 1]], offsets[pairs[pair, 1] + 1]
        a, b = _first_from(ticks, a, a_end, ticks[b]), _first_from(ticks, b, b_end, ticks[a])
        count = logs = distances = squares = flat_squares = speeds = slips = jumps = touching = 0.0
        offset_sums[0] = offset_sums[1] = offset_sums[2] = 0.0
        while a < a_end and b < b_end:
            if ticks[a] != ticks[b]:
                a, b = (a + 1, b) if ticks[a] < ticks[b] else (a, b + 1)
                continue
            flat = speed = slip = 0.0
            for axis in range(3):
                offset = places[a, axis] - places[b, axis]
                common = (velocities[a, axis] + velocities[b, axis]) / 2
                offset_sums[axis] += offset
                jumps += (offset - previous[axis]) ** 2 if count else 0.0
                previous[axis] = offset
                flat += offset * offset
                speed += common * common
                slip += (velocities[a, axis] - velocities[b, axis]) ** 2
            height = places[a, 3] - places[b, 3]
            square = flat if np.isnan(height) else flat + height * height
            distance, speed, slip = np.sqrt(square), np.sqrt(speed), np.sqrt(slip)
            count += 1
            logs += np.log(distance + TINY)
            distances += distance
            squares += square
            flat_squares += flat
            speeds += speed
            slips += slip
            touching += distance < contact[pair] and slip * RESTING < contact[pair]
            a, b = a + 1, b + 1
        centre = (offset_sums[0] ** 2 + offset_sums[1] ** 2 + offset_sums[2] ** 2) / count**2
        values[0, pair] = count
        values[1, pair] = np.exp(logs / count)
        values[2, pair] = speeds / count
        values[3, pair] = slips / count
        values[4, pair] = np.sqrt(max(squares / count - (distances / count) ** 2, 0.0))
        values[5, pair] = np.sqrt(max(flat_squares / count - centre, 0.0))
        values[6, pair] = np.sqrt(jumps / (2 * count))
        values[7, pair] = touching


@kernel
def _first_from(ticks: np.ndarray, low: int, high: int, tick: int) -> int:
    """The first row of `low:high` that is not before `tick`."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ticks[middle] < tick else (low, middle)
    return low
