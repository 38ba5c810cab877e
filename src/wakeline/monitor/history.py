"""What every method needs to know of a history before it is fitted."""

from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.monitor.checkpoints import Points
from wakeline.monitor.intake import usable
from wakeline.monitor.naming import BITS
from wakeline.routes.description import Route, members_of
from wakeline.tracks.collection import Tracks

MOST_ROUTES = 2**BITS - 1


def in_order(tracks: Tracks) -> Tracks:
    """The tracks without the points that a stream would skip: of those at one time, all but the first."""
    _, kept = usable(Points.of(tracks), tracks.geographic, np.full(len(tracks), -np.inf))
    cleaned = tracks if kept is None else tracks.keep_points(kept)
    if len(cleaned) < len(tracks):
        raise WakelineError("A track has only impossible positions. Read the history with wakeline.read.")
    return cleaned


def distinct(tracks: Tracks) -> np.ndarray:
    """The first of each set of identical tracks. In calibration a copy would vouch for its twin."""
    if not len(tracks):
        return np.empty(0, np.int64)
    sums = [np.add.reduceat(column, tracks.offsets[:-1]) for column in (tracks.time, tracks.x, tracks.y)]
    keys = np.column_stack([*sums, tracks.x[tracks.offsets[:-1]], tracks.y[tracks.offsets[:-1]]])
    return np.sort(np.unique(keys, axis=0, return_index=True)[1])


def route_indices(labels: Any, routes: list[Route]) -> np.ndarray:
    """Each track's index in `routes`, or their number if it is on none."""
    if len(routes) > MOST_ROUTES:
        raise WakelineError(
            f"There are {len(routes):,} routes, and a monitor takes {MOST_ROUTES:,}. "
            "Check that the labels name routes, or learn one area at a time."
        )
    indices = np.full(len(labels), len(routes))
    for index, members in enumerate(members_of(labels, len(labels)).values()):
        indices[members] = index
    return indices


def usual_silence(tracks: Tracks) -> float:
    """Seconds without a point after which a track is surely over."""
    gaps = np.diff(tracks.time, prepend=0.0)
    gaps[tracks.offsets[:-1]] = 0.0
    longest = np.quantile(np.maximum.reduceat(gaps, tracks.offsets[:-1]), 0.99)
    by_rules = 0.0 if tracks.rules is None else tracks.rules.max_gap + tracks.rules.stop_duration
    return 2 * float(
        max(longest, np.median(tracks.ends - tracks.starts), by_rules if by_rules < np.inf else 0)
    )
