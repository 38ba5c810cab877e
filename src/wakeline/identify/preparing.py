"""The thresholds with which raw tracks are prepared for typing."""

import numpy as np

from wakeline.identify.features import spread
from wakeline.identify.windows import FEWEST_POINTS
from wakeline.tracks.collection import Tracks
from wakeline.tracks.rules import Rules
from wakeline.tracks.thresholds import derive_rules


def typing_rules(tracks: Tracks, types: np.ndarray) -> Rules:
    """Rules that remove jumps and part two objects on one identity, but never cut at a stop or a silence.

    Hovering and mooring tell a type, and an object keeps its type from one voyage to the next. Jumps are
    judged by the fastest type, however rare it is.
    """
    kinds = (np.flatnonzero(types == kind) for kind in np.unique(types))
    derived = [derive_rules(tracks[kind[spread(len(kind), 200)]]) for kind in kinds]
    return Rules(
        jump_speed=_largest([rules.jump_speed for rules in derived]),
        max_climb=_largest([rules.max_climb for rules in derived]),
        max_gap=np.inf,
        stop_radius=0.0,
        stop_duration=np.inf,
        min_points=FEWEST_POINTS,
        min_length=0.0,
    )


def _largest(limits: list[float]) -> float:
    """A type that never moves has no limit, and sets none."""
    return max(filter(np.isfinite, limits), default=np.inf)
