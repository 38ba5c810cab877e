"""How checkpoints differ from one given reference each."""

from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import ALTITUDE, ALTITUDE_TRUST, COURSE_TRUST, DIRECTION, SLOW_TRUST, SPEED
from wakeline.monitor.legs import VERTEX
from wakeline.monitor.references import References


class Comparison(NamedTuple):
    """Checkpoints beside the places on their references that fit them best."""

    theirs: np.ndarray
    """Interpolated vertices."""
    terms: np.ndarray
    """The unweighted squared differences, a column for each of `search.TERMS`."""


def compare(
    values: np.ndarray, chosen: np.ndarray, references: References, weights: np.ndarray
) -> Comparison:
    """Compare each checkpoint with the reference `chosen` for it, by the distance that `search` uses."""
    found = Comparison(np.zeros((len(values), VERTEX)), np.zeros((len(values), 4)))
    _compare(values, chosen.astype(np.int64), references.vertices, references.offsets, weights, *found)
    return found


@kernel(_nrt=False)
def _compare(
    values: np.ndarray,
    chosen: np.ndarray,
    vertices: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    theirs: np.ndarray,
    terms: np.ndarray,
) -> None:
    for row in range(len(values)):
        point, least = values[row], np.inf
        for leg in range(offsets[chosen[row]], offsets[chosen[row] + 1] - 1):
            start, end = vertices[leg], vertices[leg + 1]
            along, length = 0.0, 1e-30
            for axis in range(3):
                along += (point[axis] - start[axis]) * (end[axis] - start[axis])
                length += (end[axis] - start[axis]) ** 2
            share = min(max(along / length, 0.0), 1.0)
            position = _squared(point, start, end, share, 0, 3)
            if weights[0] * position > least:
                continue
            course = _squared(point, start, end, share, DIRECTION, 3) * point[COURSE_TRUST]
            slow = point[SPEED] < start[SPEED] + share * (end[SPEED] - start[SPEED])
            speed = _squared(point, start, end, share, SPEED, 1) * (point[SLOW_TRUST] if slow else 1.0)
            trust = point[ALTITUDE_TRUST] * start[ALTITUDE_TRUST] * end[ALTITUDE_TRUST]
            altitude = _squared(point, start, end, share, ALTITUDE, 1) * trust
            cost = weights[0] * position + weights[1] * course + weights[2] * speed + weights[3] * altitude
            if cost < least:
                least = cost
                terms[row, 0], terms[row, 1], terms[row, 2], terms[row, 3] = position, course, speed, altitude
                for feature in range(VERTEX):
                    theirs[row, feature] = start[feature] + share * (end[feature] - start[feature])


@kernel(_nrt=False)
def _squared(
    point: np.ndarray, start: np.ndarray, end: np.ndarray, share: float, first: int, count: int
) -> float:
    total = 0.0
    for feature in range(first, first + count):
        total += (point[feature] - start[feature] - share * (end[feature] - start[feature])) ** 2
    return total
