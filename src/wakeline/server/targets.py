"""What is known of one live target: its latest point, its verdict and a bounded trail."""

import math
from array import array
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from wakeline.tracks.tables import position_names

#: A trail that reaches this many points loses every second one, so it always spans the whole voyage.
MOST_TRAIL_POINTS = 128
TRAIL_COLUMNS = 5
VERDICT_COLUMNS = ("state", "route", "p_value", "nearest_route", "plausible", "cause", "reason")
WAITING = ("waiting", None, None, None, None, None, None)
_EPOCH = datetime.fromtimestamp(0, UTC)

#: Time, x, y, altitude, speed and course, with NaN for what is missing.
Point = tuple[float, ...]
Record = dict[str, Any]


class Target:
    """A voyage, or an identity that is on none. One thread changes it, and any may read it."""

    __slots__ = ("_seen", "_stride", "_trail", "alert", "identity", "point", "track_id", "verdict")

    def __init__(self, track_id: str, identity: str, point: Point) -> None:
        self.track_id, self.identity, self.point = track_id, identity, point
        self.verdict: tuple[Any, ...] = WAITING
        """The values of `VERDICT_COLUMNS`."""
        self.alert: int | None = None
        self._trail, self._seen, self._stride = array("d"), 0, 1

    @property
    def state(self) -> str:
        return self.verdict[0]

    def advance(self, point: Point, verdict: tuple[Any, ...]) -> bool:
        """Move on to a judged point. Returns whether the state or the route has changed."""
        changed = verdict[:2] != self.verdict[:2]
        self.point, self.verdict = point, verdict
        if self._seen % self._stride == 0:
            self._trail.extend((*point[:4], verdict[2]))
            if len(self._trail) == MOST_TRAIL_POINTS * TRAIL_COLUMNS:
                halved = np.array(self._trail).reshape(-1, TRAIL_COLUMNS)[::2]
                self._trail, self._stride = array("d", halved.tobytes()), 2 * self._stride
        self._seen += 1
        return changed

    def trail(self) -> np.ndarray:
        """Rows of time, x, y, altitude and p-value, up to the latest point."""
        kept, point = self._trail[:], self.point
        if kept and kept[-TRAIL_COLUMNS] < point[0]:
            kept.extend((*point[:4], self.verdict[2]))
        return np.array(kept).reshape(-1, TRAIL_COLUMNS)

    def trail_record(self, geographic: bool) -> Record:
        names = ("time", *position_names(geographic), "alt", "p_value")
        return {name: list(map(known, row)) for name, row in zip(names, self.trail().T.tolist(), strict=True)}

    def record(self, geographic: bool, dated: bool) -> Record:
        """The latest point and verdict, as JSON holds them."""
        (time, *numbers), verdict = self.point, self.verdict
        names = (*position_names(geographic), "alt", "speed", "course")
        return {
            "track_id": self.track_id,
            "time": time_value(time, dated),
            **dict(zip(names, map(known, numbers), strict=True)),
            "outlier": verdict[0] == "outlier",
            **dict(zip(VERDICT_COLUMNS, verdict, strict=True)),
        }


def known(number: float) -> float | None:
    return number if math.isfinite(number) else None


def time_value(seconds: float, dated: bool) -> str | float:
    """A time as the outputs give it: ISO text in UTC, or seconds for tracks without dates."""
    return (_EPOCH + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z") if dated else seconds
