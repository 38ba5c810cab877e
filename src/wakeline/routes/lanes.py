"""Lanes that lie so close side by side that where their tracks start and end varies more than they differ."""

import numpy as np

from wakeline.routes.corridor import sideways_offsets
from wakeline.routes.peaks import GRAIN, valley_depth

FEWEST_IN_LANE = 8
#: The valley between two lanes must be this many times as deep as one that chance is likely to leave.
DEEP = 2.0


def split_lanes(shapes: np.ndarray, centre: np.ndarray, size: float, detail: float) -> np.ndarray | None:
    """Which shapes are in the first of two lanes; None if there is only one lane."""
    if len(shapes) < 2 * FEWEST_IN_LANE:
        return None
    offsets = sideways_offsets(shapes, centre)
    places = np.median(offsets, axis=1)
    left = places <= _best_cut(places)
    if min(left.sum(), (~left).sum()) < FEWEST_IN_LANE:
        return None
    apart = np.median(offsets[~left], axis=0) - np.median(offsets[left], axis=0)
    # Two ways between the same two places are not lanes.
    if max(apart[:3].mean(), apart[-3:].mean()) < max(np.median(apart) / 2, size * GRAIN / detail**2):
        return None
    return left if valley_depth(places[left], places[~left]) >= DEEP / detail else None


def _best_cut(places: np.ndarray) -> float:
    """The highest value of the lower of the two groups with the least variance (Otsu's threshold)."""
    ordered, below = np.sort(places), np.arange(1, len(places))
    spread = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1])
    return float(ordered[spread.argmax()])
