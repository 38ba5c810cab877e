"""The records that the cleaning kernels work on.

A *lane* follows one physical target under an identity. An identity has several, because two ships can share
an MMSI and a wild position must be held apart until it is clear which of the two it is. A lane refers to
points by row, and chains the points whose fate is still open through `next`.
"""

from dataclasses import fields, replace

import numpy as np

from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks
from wakeline.tracks.rules import Rules

NONE = -1
LANES = 6

#: A point's fate is the number of its voyage (1, 2, ...), `PENDING`, or the reason why it was dropped.
PENDING = 0
DUPLICATE, LATE, JUMP, STALE, STOPPED, SHORT, NO_POSITION = range(-1, -8, -1)
CAUSES = {
    DUPLICATE: "duplicate time",
    LATE: "arrived late",
    JUMP: "position jump",
    STALE: "stale position",
    STOPPED: "stopped",
    SHORT: "too short for a voyage",
    NO_POSITION: "no usable position",
}

POINT = np.dtype(
    [(name, np.float64) for name in ("time", "x", "y", "z", "alt", "speed")]
    + [(name, np.int32) for name in ("slot", "fate", "next", "before", "anchor", "spike")]
)

#: The fields of a lane that hold a row.
LANE_ROWS = (
    "last",  # the latest point
    "fix",  # the first point at the latest position
    "anchor",  # the point that the target is staying near
    "pending",  # the first point whose fate is open
    "released",  # the latest point of the voyage
    "level",  # the latest point with a trusted altitude
    "odd",  # the latest point with another altitude
)
LANE = np.dtype(
    [
        (name, np.int32)
        for name in (*LANE_ROWS, "points", "waiting", "odd_run", "voyage", "stopped", "rivalled")
    ]
    + [(name, np.float64) for name in ("pace", "interval", "travel")],
    align=True,
)
RULES = np.dtype([(field.name, np.float64) for field in fields(Rules)])

#: AIS sends 102.3 knots for a speed that is not available; tables hold it converted or as it is.
_NO_SPEED = (102.3 * geodesy.KNOT, 102.3)


def rules_record(rules: Rules) -> np.ndarray:
    return np.array([tuple(getattr(rules, field.name) for field in fields(Rules))], RULES)


def point_records(tracks: Tracks, rows: slice = slice(None)) -> np.ndarray:
    """Records of some rows of `tracks`, in slot 0."""
    x, y = tracks.x[rows], tracks.y[rows]
    points = np.zeros(len(x), POINT)
    points["time"], points["alt"], points["speed"] = tracks.time[rows], tracks.alt[rows], tracks.speed[rows]
    usable = np.isfinite(x + y + tracks.time[rows])
    if tracks.geographic:
        usable &= (np.abs(y) <= 90) & (np.abs(x) <= 360)
        points["x"], points["y"], points["z"] = geodesy.earth_centred(x * usable, y * usable)
    else:
        points["x"], points["y"] = x, y
    points["fate"][~usable] = NO_POSITION
    return points


def without_sentinels(tracks: Tracks) -> Tracks:
    """Make missing each speed, course and altitude that stands for "not available" or cannot be."""
    no_speed = (tracks.speed < 0) | np.isinf(tracks.speed)
    for sentinel in _NO_SPEED if tracks.geographic else ():
        no_speed |= (tracks.speed > sentinel - 1e-3) & (tracks.speed < sentinel + 1e-3)
    masks = {
        "speed": no_speed,
        "course": (tracks.course < 0) | (tracks.course >= 360),
        "alt": np.isinf(tracks.alt),
    }
    for name, mask in masks.items():
        if mask.any():
            tracks = replace(tracks, **{name: np.where(mask, np.nan, getattr(tracks, name))})  # type: ignore[arg-type]
            tracks = tracks.counting({}, {f"{name} not available": int(mask.sum())})
    return tracks


def count_fates(fates: np.ndarray) -> dict[str, int]:
    """Dropped points by cause."""
    counts = np.bincount(-fates[fates < 0], minlength=len(CAUSES) + 1)
    return {cause: int(counts[-fate]) for fate, cause in CAUSES.items() if counts[-fate]}


def voyage_id(identity: str, number: int, again: bool) -> str:
    """The identity itself for its first voyage, then `identity#2` and so on.

    Voyages that are prepared `again` keep their ids, and any further pieces get a `~`. An identity that holds
    the mark already is numbered from its first voyage, so no two ids can be the same.
    """
    mark = "~" if again else "#"
    return identity if number == 1 and mark not in identity else f"{identity}{mark}{number}"
