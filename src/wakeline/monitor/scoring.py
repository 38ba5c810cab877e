"""From signs to one score a track, which never falls.

The score is the highest that any sign has been, each measured by its rank in the history, so that a sign with
wild ordinary values cannot drown the others.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import STRETCH, Checkpoints
from wakeline.monitor.following import CALM
from wakeline.monitor.signs import ASIDE, ROUTE, SIGNS, WATCHED, move_signs

#: No sign is high below these values, however regular the history.
FLOORS = np.where(np.array(SIGNS) == ROUTE, 0.25, 0.5)
#: Added to each sign's score, which divides the risk among them. See `scale_signs` for the first.
SHARES = np.array([1.0, 0.0, 1.5, 1.5, 0.5, 0.0, 0.5, 1.0, 1.0, 1.0])
#: What the route sign gains at these shares of tracks that it cannot tell from other routes.
CONFUSED, GAINS = (0.1, 0.8), (2.25, -0.9)
#: It also gains this, divided by the square of the number of the history's tracks that may alarm.
SCARCE = 6.0
#: An excursion has not begun in a stretch with less evidence than this, unless its sign is high already.
FAINT = 1.0
#: A sign's scale is kept at this many ranks, which lie closest together in the tail.
KNOTS = 64
#: The limits of `Scale.spans`, and of the lead that a sign's highest track has over the next. Without them
#: one wild track in a short history could put the threshold out of reach.
SPANS, LEAD = (0.03, 0.5), 3.0
#: An alarm is explained anew whenever the score has grown by this factor.
REVISION = 1.5

TALLY = np.dtype(
    [
        ("signs", WATCHED),
        ("peaks", np.float64, (len(SIGNS),)),
        ("scores", np.float64, (len(SIGNS),)),  # Those of the peaks.
        ("count", np.int64),
        ("onsets", np.int64, (len(SIGNS),)),  # The checkpoint with which each began to rise.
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
    """Beyond the last and the sign's floor, the score grows by 1 for each such step of `log(1 + sign)`."""


def scale_signs(peaks: np.ndarray, confused: float, risk: float) -> tuple[Scale, np.ndarray]:
    """The scale for these peaks of the history's tracks, and the tracks' scores.

    A track is scored on the scale that the other tracks give, since a new one has no say in its scale either.
    The route sign needs no such care, as one scale does not change the order of its own values. It sees every
    kind of difference, and so gets most of the risk unless it `confused` many tracks with other routes.
    It gets more in a short history, where each further sign's one odd track would set the threshold.
    """
    count, order = len(peaks), np.argsort(peaks.T, axis=1)
    signs = np.take_along_axis(peaks.T, order, axis=1) + 1e-9 * np.arange(count)
    scores = np.log((count + 1) / np.arange(count, 0, -1)) + SHARES[:, None]
    scores[ROUTE] += np.interp(confused, CONFUSED, GAINS) + SCARCE / (count * risk) ** 2
    tail = np.log1p(np.maximum(signs[:, -max(count // 20, min(count // 4, 20), 1) - 1 :], FLOORS[:, None]))
    excess = tail[:, 1:] - tail[:, :1]
    others = np.clip(excess[:, :-1].sum(axis=1) / max(excess.shape[1] - 1, 1), *SPANS)
    left_out = scores.copy()
    between = (signs[:, 1:-1] - signs[:, :-2]) / (signs[:, 2:] - signs[:, :-2])
    left_out[:, 1:-1] += between * np.diff(scores)[:, 1:]
    left_out[:, -1] += np.minimum((tail[:, -1] - tail[:, -2]) / others, LEAD)
    left_out[ROUTE] = scores[ROUTE]
    left_out *= np.minimum(signs / FLOORS[:, None], 1)
    knots = count - np.unique(np.geomspace(1, count, KNOTS).round().astype(np.int64))[::-1]
    spans = np.clip(excess.mean(axis=1), *SPANS)
    scale = Scale(signs.take(knots, axis=1), scores.take(knots, axis=1), spans)
    return scale, np.take_along_axis(left_out, np.argsort(order, axis=1), axis=1).max(axis=0)


def tally(
    marks: Checkpoints,
    matches: np.ndarray,
    counts: np.ndarray,
    scale: Scale,
    limit: float,
    tallies: np.ndarray,
    slots: np.ndarray,
) -> np.ndarray:
    """A `READING` for each checkpoint. `tallies` has a `TALLY` a slot; a score above `limit` is an alarm."""
    readings = np.zeros(len(matches), READING)
    _tally(marks.values, marks.offsets, matches, counts, scale, limit, tallies, slots, readings)
    return readings


def final_tallies(
    marks: Checkpoints,
    matches: np.ndarray,
    counts: np.ndarray,
    ships: np.ndarray | None = None,
    scale: Scale | None = None,
) -> np.ndarray:
    """The `TALLY` of each of these whole tracks, which have a `fleet.SHIP` each. Peaks need no `scale`."""
    tallies = np.zeros(len(marks.offsets) - 1, TALLY)
    if ships is not None:
        tallies["signs"]["ship"] = ships
    plain = Scale(np.ones((len(SIGNS), 1)), np.ones((len(SIGNS), 1)), np.ones(len(SIGNS)))
    tally(marks, matches, counts, scale or plain, np.inf, tallies, np.arange(len(tallies)))
    return tallies


@kernel(_nrt=False)
def _tally(
    values: np.ndarray,
    offsets: np.ndarray,
    matches: np.ndarray,
    counts: np.ndarray,
    scale: Scale,
    limit: float,
    tallies: np.ndarray,
    slots: np.ndarray,
    readings: np.ndarray,
) -> None:
    for track in range(len(slots)):
        own = tallies[slots[track]]
        signs, peaks = own.signs.values, own.peaks
        for index in range(offsets[track], offsets[track + 1]):
            match, reading = matches[index], readings[index]
            move_signs(own.signs, values[index], match, counts[index])
            present, reading.score = -np.inf, -np.inf
            for sign in range(len(signs)):
                score = _score(max(signs[sign], 0.0), sign, scale)
                if own.count == 0 or signs[sign] > peaks[sign]:
                    peaks[sign], own.scores[sign] = max(signs[sign], 0.0), score
                if score > present:
                    present, reading.sign = score, sign
                reading.score = max(reading.score, own.scores[sign])
                if sign < ASIDE:
                    quiet = match.weight > 0 and match.cost <= CALM and score <= 0.7 * limit
                else:
                    faint = own.signs.evidence[sign] < FAINT and signs[sign] < FLOORS[sign]
                    quiet = values[index, STRETCH] > 0 and faint
                if quiet or own.count == 0:
                    own.onsets[sign] = own.count + 1
            reading.local = reading.sign != ROUTE or match.cost > CALM
            if reading.score > max(limit, REVISION * own.explained):
                reading.explain, own.explained = True, reading.score
            reading.number, reading.onset = own.count, min(own.onsets[reading.sign], own.count)
            own.count += 1


@kernel(_nrt=False)
def _score(value: float, sign: int, scale: Scale) -> float:
    knots, scores = scale.signs[sign], scale.scores[sign]
    low, high = 0, len(knots) - 1
    if value <= knots[low]:
        score = scores[low]
    elif value >= knots[high]:
        beyond = max((1 + value) / (1 + max(knots[high], FLOORS[sign])), 1.0)
        score = scores[high] + np.log(beyond) / scale.spans[sign]
    else:
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if knots[middle] <= value else (low, middle)
        score = scores[low] + (scores[high] - scores[low]) * (value - knots[low]) / (knots[high] - knots[low])
    return score * min(value / FLOORS[sign], 1.0)
