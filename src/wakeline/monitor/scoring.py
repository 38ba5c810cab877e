"""From matches to one score a track, which never falls.

Five signs are watched. One is the mean distance to the nearest whole reference. The others are local: how far
the track is from any past traffic in position, and what its course, speed and altitude each add to that.
The score is the highest that any sign has been, each on the scale of its peaks in the history.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import WEIGHT, Checkpoints
from wakeline.monitor.search import TERMS

SIGNS = (*TERMS, "route")
ROUTE_SIGN = len(TERMS)
#: The local signs fade over this many typical track lengths.
LOCAL_MEMORY = 0.15
#: The mean distance counts half when it rests on this many typical track lengths.
HALF_WAY = 0.15
#: A checkpoint this near to past traffic is unremarkable.
CALM = 2.5
#: An alarm is explained anew whenever the score has grown by this factor.
REVISION = 1.5

TALLY = np.dtype(
    [
        ("signs", np.float64, (len(SIGNS),)),
        ("peaks", np.float64, (len(SIGNS),)),
        ("count", np.int64),
        ("onset", np.int64),  # The checkpoint with which the present excursion began.
        ("explained", np.float64),  # The score when an alarm was last explained.
    ]
)
READING = np.dtype(
    [
        ("score", np.float64),
        ("number", np.int64),  # The checkpoint's place in its track.
        ("onset", np.int64),
        ("local", np.bool_),  # Whether a local sign is high.
        ("explain", np.bool_),
    ],
    align=True,
)


class Scale(NamedTuple):
    """A sign scores 0 at `base` and 1 at `base + span`."""

    base: np.ndarray
    span: np.ndarray

    @classmethod
    def of(cls, peaks: np.ndarray) -> Scale:
        """From the peaks of the history's tracks. It takes nothing from the tail that sets the threshold."""
        base, high = np.quantile(peaks, [0.5, 0.9], axis=0)
        return cls(base, np.maximum(high - base, 0.25))

    def scores(self, peaks: np.ndarray) -> np.ndarray:
        return ((peaks - self.base) / self.span).max(axis=1)


def tally(
    marks: Checkpoints,
    matches: np.ndarray,
    scale: Scale,
    limit: float,
    tallies: np.ndarray,
    slots: np.ndarray,
) -> np.ndarray:
    """A `READING` for each checkpoint. `tallies` has a `TALLY` a slot; a score above `limit` is an alarm."""
    readings = np.zeros(len(matches), READING)
    _tally(marks.values, marks.offsets, matches, scale.base, scale.span, limit, tallies, slots, readings)
    return readings


def peaks_of(marks: Checkpoints, matches: np.ndarray) -> np.ndarray:
    """The highest value of each sign, for each of these whole tracks."""
    tallies = np.zeros(len(marks.offsets) - 1, TALLY)
    plain = Scale(np.zeros(len(SIGNS)), np.ones(len(SIGNS)))
    tally(marks, matches, plain, np.inf, tallies, np.arange(len(tallies)))
    return tallies["peaks"]


@kernel(_nrt=False)
def _tally(
    values: np.ndarray,
    offsets: np.ndarray,
    matches: np.ndarray,
    base: np.ndarray,
    span: np.ndarray,
    limit: float,
    tallies: np.ndarray,
    slots: np.ndarray,
    readings: np.ndarray,
) -> None:
    for track in range(len(slots)):
        own = tallies[slots[track]]
        signs, peaks = own.signs, own.peaks
        for index in range(offsets[track], offsets[track + 1]):
            match, reading, weight = matches[index], readings[index], values[index, WEIGHT]
            rate, distance = 1 - np.exp(-weight / LOCAL_MEMORY), 0.0
            for term in range(len(TERMS)):
                added = np.sqrt(match.least[term]) - distance
                signs[term] += rate * (added - signs[term])
                distance += added
            signs[ROUTE_SIGN] = match.distance * match.way / (match.way + HALF_WAY)
            present, reading.score = -np.inf, -np.inf
            for sign in range(len(SIGNS)):
                peaks[sign] = max(peaks[sign], signs[sign])
                reading.score = max(reading.score, (peaks[sign] - base[sign]) / span[sign])
                reading.local = present > 1
                present = max(present, (signs[sign] - base[sign]) / span[sign])
            if own.count == 0 or (weight > 0 and present <= 0.5 and distance <= CALM):
                own.onset = own.count + 1
            if weight > 0 and reading.score > max(limit, REVISION * own.explained or -np.inf):
                reading.explain, own.explained = True, max(reading.score, 1.0)
            reading.number, reading.onset = own.count, min(own.onset, own.count)
            own.count += 1
