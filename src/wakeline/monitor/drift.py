"""Traffic that changes with time.

Where flows come and go, a track of the history is vouched for by those of the same hours. A later track has
no such company, and would alarm more often than the risk. So the history is also scored without them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.monitor.references import References, references_from

#: Tracks are of the same time within this share of the middle half of the history. Being below a half, it
#: never takes in all of them.
SAME_TIME = 0.48
#: Traffic drifts if tracks follow those of their own time more often than by chance, by this many deviations.
EVIDENT = 2.5
#: A track's score can rise by this much. Without a limit, one change of runway would blind the monitor.
MOST_RISE = 2.0


class Timeline(NamedTuple):
    """The references by the time at which they began."""

    order: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, starts: np.ndarray) -> Timeline:
        order = np.argsort(starts, kind="stable")
        return cls(order, starts[order])

    def company(self, starts: np.ndarray) -> np.ndarray:
        """For tracks that began at these times, the range of references of the same time."""
        reach = SAME_TIME * np.ptp(np.quantile(self.starts, [0.25, 0.75]))
        first = np.searchsorted(self.starts, starts - reach, side="left")
        return np.column_stack([first, np.searchsorted(self.starts, starts + reach, side="right")])

    def drifts(self, starts: np.ndarray, followed: np.ndarray) -> bool:
        """Whether tracks with these starts, which are most like these references, show drift."""
        (first, end), place = self.company(starts).T, np.argsort(self.order)[followed]
        chance = (end - first) / len(self.order)
        excess = np.sum((first <= place) & (place < end)) - chance.sum()
        return bool(chance.max() < 1 and excess > EVIDENT * np.sqrt(np.sum(chance * (1 - chance))))

    def sorted(self, references: References) -> References:
        """The same references in this order, and on no route."""
        lines = np.split(references.vertices, references.offsets[1:-1])
        return references_from([lines[index] for index in self.order], np.zeros(len(lines), np.int64), 0)


def with_drift(scores: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """The scores to calibrate on, given those that the tracks get `apart` from their company."""
    return np.clip(apart, scores, scores + MOST_RISE)
