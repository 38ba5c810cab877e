"""What every method gives the monitor: findings for new points, and the alerts among them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from wakeline.monitor.checkpoints import Points
from wakeline.tracks.collection import Tracks

#: A track's verdict, with routes as indices.
FINDING = np.dtype(
    [
        ("p_value", np.float64),
        ("score", np.float64),
        ("plausible", np.int64),  # See `naming.listed_routes`.
        ("nearest", np.int32),
        ("on_route", np.bool_),
        ("outlier", np.bool_),  # Set from the alerts, not by the judge.
    ],
    align=True,
)

#: What a judge keeps of the tracks being watched: arrays with a row a slot, all zeros for a new track.
Memory = dict[str, np.ndarray]


class Place(NamedTuple):
    time: float
    x: float
    y: float


class Alert(NamedTuple):
    """Why a track is an outlier, in metres and seconds. What cannot be told is NaN."""

    cause: str
    began: Place
    route: int
    """The route that it is compared with, or -1 for a past track on no route."""
    distance: float
    turn: float = np.nan
    speed: float = np.nan
    usual_speed: float = np.nan
    height: float = np.nan
    """Above the past track."""
    top_speed: float = np.nan
    """Of the ship's own past voyages, if it is their speed that it exceeds."""
    reported_speed: float = np.nan
    """The target's own word, if it is that which its positions contradict."""
    reported_turn: float = np.nan
    """Likewise, the angle between its reported course and its way."""


class Findings(NamedTuple):
    """A `FINDING` for each point at which a verdict may have changed, in order. Every new track has one."""

    found: np.ndarray
    rows: np.ndarray
    alerts: list[tuple[int, Alert]]
    """Each with its index in `found`. It stands until the next one of its track."""


class Judge(Protocol):
    """A fitted method."""

    @property
    def risk(self) -> float: ...

    @property
    def revision(self) -> int:
        """Changes when `memory` gets wider."""

    def memory(self, slots: int) -> Memory: ...

    def introduce(self, ids: list[str], slots: np.ndarray, memory: Memory) -> None:
        """Say which tracks these slots hold, before their first points and after each revision."""

    def advance(self, points: Points, memory: Memory) -> Findings:
        """Take in points that are later than any before them in their tracks."""

    def learn(self, finished: np.ndarray) -> None:
        """Update the calibration with the last findings of finished tracks."""

    def add_ordinary(self, tracks: Tracks) -> None: ...

    def state(self) -> Mapping[str, Any]: ...
