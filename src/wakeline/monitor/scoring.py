"""From matches to one score a track, which never falls.

Four signs are watched: the mean distance to the reference being followed, the gap to any past traffic, going
against the flow, and going faster than it. The score is the highest that any sign has been, each measured by
its rank in the history, so that a sign with wild ordinary values cannot drown the others.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import WEIGHT, Checkpoints
from wakeline.monitor.search import ALIKE, ALONG, AS_FAST, CALM, COST, GAP, OPPOSED

ROUTE, AWAY, WRONG_WAY, HASTE = SIGNS = range(4)
#: The gap fades over this many typical track lengths, and the two signs of flow over that many.
GAP_MEMORY, FLOW_MEMORY = 0.15, 0.5
#: The mean distance counts half when it rests on this many typical track lengths.
HALF_WAY = 0.15
#: Added to soft counts, so that a place with hardly any traffic says nothing about its flow.
FEW = 0.03
#: No sign is high below these values, however regular the history.
FLOORS = np.array([0.25, 0.5, 0.25, 0.25])
#: Added to each sign's score. The first sees every kind of difference, and so gets most of the risk.
SHARES = np.array([2.0, 0.0, 0.25, 0.25])
#: A sign's scale is kept at this many ranks, which lie closest together in the tail.
KNOTS = 64
#: The limits of `Scale.spans`, and of the lead that a sign's highest track has over the next. Without them
#: one wild track in a short history could put the threshold out of reach.
SPANS, LEAD = (0.03, 0.5), 3.0
#: An alarm is explained anew whenever the score has grown by this factor.
REVISION = 1.5

TALLY = np.dtype(
    [
        ("signs", np.float64, (len(SIGNS),)),
        ("peaks", np.float64, (len(SIGNS),)),
        ("scores", np.float64, (len(SIGNS),)),  # Those of the peaks.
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
        ("sign", np.int8),  # The one that is highest now.
        ("local", np.bool_),  # Whether the track is unlike all traffic here, not only unlike any one track.
        ("explain", np.bool_),
    ],
    align=True,
)


class Scale(NamedTuple):
    """From signs to scores, a row a sign. One more point makes a score about e times as rare."""

    signs: np.ndarray
    scores: np.ndarray
    """Of those values of the signs. Between them it is interpolated."""
    spans: np.ndarray
    """Beyond the last, the score grows by 1 for each such step of `log(1 + sign)`."""


def scale_signs(peaks: np.ndarray) -> tuple[Scale, np.ndarray]:
    """The scale for these peaks of the history's tracks, and the tracks' scores.

    A track is scored on the scale that the other tracks give, since a new one has no say in its scale either.
    """
    count, order = len(peaks), np.argsort(peaks.T, axis=1)
    signs = np.take_along_axis(peaks.T, order, axis=1) + 1e-9 * np.arange(count)
    scores = np.log((count + 1) / np.arange(count, 0, -1)) + SHARES[:, None]
    tail = np.log1p(signs[:, -max(count // 20, min(count // 4, 20), 1) - 1 :])
    excess = tail[:, 1:] - tail[:, :1]
    others = np.clip(excess[:, :-1].sum(axis=1) / max(excess.shape[1] - 1, 1), *SPANS)
    left_out = scores.copy()
    between = (signs[:, 1:-1] - signs[:, :-2]) / (signs[:, 2:] - signs[:, :-2])
    left_out[:, 1:-1] += between * np.diff(scores)[:, 1:]
    left_out[:, -1] += np.minimum((tail[:, -1] - tail[:, -2]) / others, LEAD)
    left_out *= np.minimum(signs / FLOORS[:, None], 1)
    knots = count - np.unique(np.geomspace(1, count, KNOTS).round().astype(np.int64))[::-1]
    spans = np.clip(excess.mean(axis=1), *SPANS)
    scale = Scale(signs.take(knots, axis=1), scores.take(knots, axis=1), spans)
    return scale, np.take_along_axis(left_out, np.argsort(order, axis=1), axis=1).max(axis=0)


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
    _tally(marks.values, marks.offsets, matches, scale, limit, tallies, slots, readings)
    return readings


def peaks_of(marks: Checkpoints, matches: np.ndarray) -> np.ndarray:
    """The highest value of each sign, for each of these whole tracks."""
    tallies = np.zeros(len(marks.offsets) - 1, TALLY)
    plain = Scale(np.ones((len(SIGNS), 1)), np.ones((len(SIGNS), 1)), np.ones(len(SIGNS)))
    tally(marks, matches, plain, np.inf, tallies, np.arange(len(tallies)))
    return tallies["peaks"]


@kernel(_nrt=False)
def _tally(
    values: np.ndarray,
    offsets: np.ndarray,
    matches: np.ndarray,
    scale: Scale,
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
            _move_signs(signs, match, weight)
            present, reading.score = -np.inf, -np.inf
            for sign in range(len(signs)):
                score = _score(max(signs[sign], 0.0), sign, scale)
                if own.count == 0 or signs[sign] > peaks[sign]:
                    peaks[sign], own.scores[sign] = max(signs[sign], 0.0), score
                if score > present:
                    present, reading.sign = score, sign
                reading.score = max(reading.score, own.scores[sign])
            reading.local = reading.sign != ROUTE or match.local[COST] > CALM
            if own.count == 0 or (weight > 0 and present <= 0.7 * limit and match.local[COST] <= CALM):
                own.onset = own.count + 1
            if reading.score > max(limit, REVISION * own.explained):
                reading.explain, own.explained = True, reading.score
            reading.number, reading.onset = own.count, min(own.onset, own.count)
            own.count += 1


@kernel(_nrt=False)
def _score(value: float, sign: int, scale: Scale) -> float:
    knots, scores = scale.signs[sign], scale.scores[sign]
    low, high = 0, len(knots) - 1
    if value <= knots[low]:
        score = scores[low]
    elif value >= knots[high]:
        score = scores[high] + np.log((1 + value) / (1 + knots[high])) / scale.spans[sign]
    else:
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if knots[middle] <= value else (low, middle)
        score = scores[low] + (scores[high] - scores[low]) * (value - knots[low]) / (knots[high] - knots[low])
    return score * min(value / FLOORS[sign], 1.0)


@kernel(_nrt=False)
def _move_signs(signs: np.ndarray, match: np.record, weight: float) -> None:
    local, quick, slow = match.local, weight / (weight + GAP_MEMORY), weight / (weight + FLOW_MEMORY)
    signs[ROUTE] = match.distance * match.way / (match.way + HALF_WAY)
    signs[AWAY] += quick * (np.sqrt(local[GAP]) - signs[AWAY])
    signs[WRONG_WAY] += slow * (np.log((local[OPPOSED] + FEW) / (local[ALIKE] + FEW)) - signs[WRONG_WAY])
    signs[HASTE] += slow * (np.log((local[ALONG] + FEW) / (local[AS_FAST] + FEW)) - signs[HASTE])
