"""Why a track raised an alarm: the one respect in which it must change to fit some past track."""

from __future__ import annotations

import numpy as np

from wakeline.monitor.checkpoints import (
    ALTITUDE,
    ALTITUDE_TRUST,
    CLAIMED_SPEED,
    CLAIMED_TURN,
    COURSE_TRUST,
    DIRECTION,
    SPEED,
    STRETCH,
    WEIGHT,
    Checkpoints,
    Gait,
)
from wakeline.monitor.following import Following, Metric, follow
from wakeline.monitor.judging import Alert, Place
from wakeline.monitor.naming import RIVAL_RATIO
from wakeline.monitor.offsets import compare
from wakeline.monitor.references import References
from wakeline.monitor.search import TERMS
from wakeline.monitor.signs import (
    ASIDE,
    AWAY,
    FALSE_COURSE,
    HASTE,
    LAG,
    OUTRUNNING,
    OVERSTATED,
    ROUTE,
    UNDERSTATED,
    WRONG_WAY,
)
from wakeline.tracks import geodesy

#: An excursion is judged by this many of its checkpoints.
SAMPLES = 6
#: Course, speed or altitude is the cause if overlooking it leaves at most this share of the distance,
#: and no more than an ordinary track might have.
EXPLAINED, ORDINARY = 0.6, 6.0
#: Speed keeps this share of its weight in choosing the track that shows it, or a ferry is set against a tug.
SLIGHTLY = 0.2
POSITION, COURSE, PACE, HEIGHT = map(TERMS.index, ("position", "course", "speed", "altitude"))


def positions_of(values: np.ndarray, gait: Gait) -> tuple[np.ndarray, np.ndarray]:
    """The longitudes and latitudes, or x and y, of checkpoints."""
    return geodesy.from_space(values[:, :3] + np.array(gait.origin), gait.geographic)


def explain(
    excursions: np.ndarray,
    onsets: list[Place],
    signs: np.ndarray,
    nearest: np.ndarray,
    tops: np.ndarray,
    references: References,
    metric: Metric,
    gait: Gait,
) -> list[Alert]:
    """An alert for each of the `excursions`, which are (alerts, SAMPLES, columns) checkpoints.

    `signs` has the highest sign of each, `nearest` the route that its whole track fits best, and `tops` the
    top speed of its ship.
    """
    count, each = len(excursions), np.arange(len(excursions))
    values = excursions.reshape(count * SAMPLES, -1)
    values[:, STRETCH] = values[:, WEIGHT] = np.where(
        values[:, WEIGHT] > 0, 1e-3, 0.0
    )  # Equal weights, too small to fade.
    causes, chosen = _causes(values, signs, nearest, references, metric)
    by_place = metric.weights * np.array([1, 0.01, 0.01, 0.01], np.float32)
    theirs, terms = compare(values, chosen.repeat(SAMPLES), references, by_place)
    telling = (terms * (values[:, WEIGHT, None] > 0)).reshape(count, SAMPLES, -1)[each, :, causes]
    outrun, false = signs == OUTRUNNING, signs >= OVERSTATED
    telling[outrun] = excursions[outrun, :, SPEED]
    telling[false] = np.isfinite(excursions[false, :, CLAIMED_TURN]).cumsum(axis=1)  # The latest report.
    worst = each * SAMPLES + telling.argmax(axis=1)
    routes = references.routes_of(chosen)
    routes[routes == len(references.route_offsets) - 2] = -1
    differences = _differences(values[worst].astype(np.float64), theirs[worst], signs, tops, gait).tolist()
    described = zip(causes.tolist(), onsets, routes.tolist(), differences, strict=True)
    return [Alert(TERMS[cause], onset, route, *numbers) for cause, onset, route, numbers in described]


def _causes(
    values: np.ndarray, signs: np.ndarray, nearest: np.ndarray, references: References, metric: Metric
) -> tuple[np.ndarray, np.ndarray]:
    """For each excursion, its cause as an index in `TERMS`, and the reference that shows it best."""
    routes = references.routes_of(np.arange(references.size))

    def fit(which: np.ndarray, overlooked: list[int], cause: int = POSITION) -> tuple[np.ndarray, np.ndarray]:
        """The smallest mean distances, and the references to name: in doubt, one of the nearest route."""
        count, weights = int(which.sum()), metric.weights.copy()
        weights[overlooked] *= SLIGHTLY if cause == PACE else 0
        state = Following.fresh(count, references)
        points, offsets = values[which.repeat(SAMPLES)], np.arange(count + 1) * SAMPLES
        if cause == COURSE:
            points[:, DIRECTION : DIRECTION + 3] *= -1
        marks = Checkpoints(points, offsets, np.empty(0), np.empty(0))
        follow(marks, references, metric._replace(weights=weights), state, np.arange(count), plainly=True)
        means = np.sqrt(state.squares)
        elsewhere = routes != nearest[which, None]
        return means.min(axis=1), np.where(elsewhere, RIVAL_RATIO * means, means).argmin(axis=1)

    causes, chosen = np.full(len(signs), POSITION), np.zeros(len(signs), np.int64)
    others = [COURSE, PACE, HEIGHT] if values[:, ALTITUDE_TRUST].any() else [COURSE, PACE]
    if (unclear := (signs == ROUTE) | (signs == AWAY)).any():
        # Position is the cause when nothing else is, so in its place stands the fit with nothing overlooked.
        fits = [fit(unclear, []), *(fit(unclear, [term]) for term in others)]
        left, followed = (np.array(column) for column in zip(*fits, strict=True))
        left[0] = np.minimum(EXPLAINED * left[0], ORDINARY)
        causes[unclear] = left.argmin(axis=0)
        chosen[unclear] = followed[causes[unclear], np.arange(left.shape[1])]
    for which, cause, overlooked in (
        ((signs == AWAY) & (causes == POSITION), POSITION, others),
        (signs == ASIDE, POSITION, [PACE, HEIGHT]),
        (signs >= OVERSTATED, POSITION, []),  # The way itself may be ordinary.
        (signs == WRONG_WAY, COURSE, []),
        ((signs == HASTE) | (signs == LAG) | (signs == OUTRUNNING), PACE, [PACE]),
    ):
        if which.any():
            causes[which], chosen[which] = cause, fit(which, overlooked, cause)[1]
    causes[signs >= OVERSTATED], causes[signs == FALSE_COURSE] = PACE, COURSE
    return causes, chosen


def _differences(
    ours: np.ndarray, theirs: np.ndarray, signs: np.ndarray, tops: np.ndarray, gait: Gait
) -> np.ndarray:
    """The numbers of an `Alert`, a row each."""
    distance = np.linalg.norm(ours[:, :3] - theirs[:, :3], axis=1)
    a, b = ours[:, DIRECTION : DIRECTION + 3], theirs[:, DIRECTION : DIRECTION + 3]
    cosine = (a * b).sum(axis=1) / np.maximum(np.linalg.norm(b, axis=1), 1e-9)
    heights = (ours[:, ALTITUDE_TRUST] == 1) & (theirs[:, ALTITUDE_TRUST] == 1)
    logarithms = ours[:, SPEED], theirs[:, SPEED], tops, ours[:, CLAIMED_SPEED]
    speed, usual, top, reported = np.maximum(np.exp(logarithms) - gait.crawl, 0)
    return np.column_stack(
        [
            geodesy.arc_of_chord(distance) if gait.geographic else distance,
            np.where(ours[:, COURSE_TRUST] > 0, np.degrees(np.arccos(np.clip(cosine, -1, 1))), np.nan),
            speed,
            usual,
            np.where(heights, ours[:, ALTITUDE] - theirs[:, ALTITUDE], np.nan),
            np.where(signs == OUTRUNNING, top, np.nan),
            np.where((signs == OVERSTATED) | (signs == UNDERSTATED), reported, np.nan),
            np.where(signs == FALSE_COURSE, np.degrees(ours[:, CLAIMED_TURN]), np.nan),
        ]
    )
