"""Raw tracks made ready for typing: cleaned, but with their stops."""

from dataclasses import replace
from typing import Any

import numpy as np

from wakeline.identify.features import spread
from wakeline.identify.labels import MOST_TYPES, types_of
from wakeline.identify.windows import FEWEST_POINTS
from wakeline.tracks.collection import Tracks
from wakeline.tracks.preparation import prepare
from wakeline.tracks.rules import Rules
from wakeline.tracks.thresholds import derive_rules

#: The limits of a type are derived from at most so many of its tracks.
SAMPLE = 200
#: Seconds that no stop lasts.
NEVER = 1e15


def typing_rules(tracks: Tracks, labels: Any) -> Rules:
    """Rules that remove jumps and part two objects on one identity, but never cut at a stop or a silence.

    Hovering and mooring tell a type, and an object keeps its type from one voyage to the next. Jumps are
    judged by the fastest type, however rare it is.
    """
    rows = types_of(tracks, labels).to_frame("type").with_row_index().drop_nulls()
    kinds = (kind["index"].to_numpy().astype(np.int64) for kind in rows.partition_by("type")[:MOST_TYPES])
    derived = [derive_rules(tracks[kind[spread(len(kind), SAMPLE)]]) for kind in kinds]
    return Rules(
        jump_speed=_largest([rules.jump_speed for rules in derived]),
        max_climb=_largest([rules.max_climb for rules in derived]),
        max_gap=np.inf,
        stop_radius=_largest([rules.stop_radius for rules in derived]),
        stop_duration=NEVER,
        min_points=FEWEST_POINTS,
        min_length=0.0,
    )


def prepare_with_stops(raw: Tracks, rules: Rules, threads: int | None, **overrides: float | None) -> Tracks:
    """`prepare`, keeping repeated positions: the classifier itself tells a halt from a stale position."""
    repeats = np.zeros(raw.n_points, bool)
    repeats[1:] = (np.diff(raw.x) == 0) & (np.diff(raw.y) == 0)
    return prepare(replace(raw, speed=np.where(repeats, 0.0, raw.speed)), rules, threads=threads, **overrides)


def _largest(limits: list[float]) -> float:
    """A type that never moves has no limit, and sets none."""
    return max(filter(np.isfinite, limits), default=np.inf)
