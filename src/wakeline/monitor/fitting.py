"""Fit the default method: measure the traffic, pick references and a distance, then score every track.

Each track is scored against all references but itself, so the whole history serves for both.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.threads import run_blocks, track_blocks
from wakeline.monitor.calibration import Calibration
from wakeline.monitor.checkpoints import (
    ALTITUDE,
    ALTITUDE_TRUST,
    LARGEST,
    WALK,
    WEIGHT,
    Checkpoints,
    Gait,
    Points,
    place_checkpoints,
)
from wakeline.monitor.default import DefaultJudge
from wakeline.monitor.following import Metric, follow
from wakeline.monitor.offsets import compare
from wakeline.monitor.references import References, choose_references, polylines, references_from
from wakeline.monitor.scoring import ROUTE, peaks_of, scale_signs
from wakeline.monitor.search import UNSEEN
from wakeline.tracks.collection import Tracks
from wakeline.tracks.thresholds import weighted_median

#: A typical track has this many checkpoints, if it reports often enough.
STEPS = 32
#: The weights tried for position, beside 1 for the other terms. A later one must be clearly better.
BALANCES = (1.0, 0.25, 0.06)
#: Scales are measured on at most this many tracks.
SAMPLE = 300
#: How far the distance to a reference is scaled by its own distance to the others: 0 not at all, 1 fully.
LOCALITY = 0.2


@dataclass
class Trial:
    """Tracks of the history, with what it takes to compare them with the other ones."""

    marks: Checkpoints
    routes: np.ndarray
    barred: np.ndarray
    """The range of references that each must not see."""

    def matches(self, references: References, metric: Metric) -> np.ndarray:
        return follow(self.marks, references, metric, barred=self.barred)

    @property
    def lasts(self) -> np.ndarray:
        return self.marks.offsets[1:] - 1


def fit_default(
    tracks: Tracks,
    routes: np.ndarray,
    route_count: int,
    risk: float,
    most_references: int | None,
    threads: int | None,
) -> DefaultJudge:
    """`routes` has each track's route as an index, where `route_count` stands for none."""
    sample = np.sort(np.random.default_rng(0).permutation(len(tracks))[:SAMPLE])
    gait = measure_gait(tracks[sample])
    chosen = choose_references(routes, route_count, most_references)
    members = tracks[chosen]
    references = references_from(polylines(_marks(members, gait), members, gait), routes[chosen], route_count)
    own = np.full(len(tracks), -1)
    own[chosen] = np.arange(len(chosen))

    def trial(which: np.ndarray | slice) -> Trial:
        return Trial(
            _marks(tracks[which], gait), routes[which], np.column_stack([own[which], own[which] + 1])
        )

    def assess(block: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        part = trial(slice(*block))
        matches = part.matches(references, metric)
        return peaks_of(part.marks, matches), matches[part.lasts]

    probe = trial(sample)
    metric = choose_balance(probe, references, weigh_terms(probe, references, gait), threads)
    references = references._replace(tightness=_tightness(trial(chosen), references, metric))
    blocks = run_blocks(assess, track_blocks(tracks.offsets, 50_000), threads, "Calibrating")
    peaks, lasts = (np.concatenate(column) for column in zip(*blocks, strict=True))
    scale, scores = scale_signs(peaks)
    calibration = Calibration.of(scores, risk)
    corridor = _corridor(lasts["route_distance"], routes < route_count)
    alarming = np.interp(calibration.threshold, scale.scores[ROUTE], scale.signs[ROUTE])
    plausible = float(min(max(alarming, 1.0), corridor, 0.8 * UNSEEN))
    return DefaultJudge(gait, references, metric._replace(plausible=plausible), scale, calibration, corridor)


def _marks(tracks: Tracks, gait: Gait) -> Checkpoints:
    return place_checkpoints(Points.of(tracks), gait, np.zeros(len(tracks), WALK))


def measure_gait(tracks: Tracks) -> Gait:
    """The typical sizes of these tracks, whose times must rise."""
    steps, space = tracks.steps(), tracks.space()
    lengths = np.bincount(tracks.owners, steps)
    if not lengths.any():
        raise WakelineError("No track of the history moves, so there are no routes to learn.")
    length = float(max(np.median(lengths[lengths > 0]), np.quantile(lengths, 0.9) / 4))
    moved = np.flatnonzero(steps > 0)
    # The median over the way travelled, so that time at rest does not count. Nor does a jump count much.
    speeds = steps[moved] / (tracks.time[moved] - tracks.time[moved - 1])
    speed = weighted_median(speeds, np.minimum(steps[moved], length / STEPS))
    step = max(length / STEPS, 0.7 * np.median(steps[moved]))
    altitudes = tracks.alt[np.isfinite(tracks.alt)]
    x, y, z = [*np.median(space, axis=0).tolist(), 0.0][:3]
    return Gait(
        tracks.geographic,
        (x, y, z),
        length=length,
        speed=speed,
        step=float(step),
        reach=float(max(2 * step, 1.25 * np.quantile(steps[moved], 0.95))),
        jitter=float(max(_jitter(tracks, space), step / 100)),
        altitude_jitter=float(max(_jitter(tracks, tracks.alt[:, None]), _spread(altitudes) / 20) or LARGEST),
    )


def _jitter(tracks: Tracks, values: np.ndarray) -> float:
    """Several times what usually separates a point from the line between its neighbours."""
    inner = np.flatnonzero(tracks.owners[:-2] == tracks.owners[2:]) + 1
    share = (tracks.time[inner] - tracks.time[inner - 1]) / (tracks.time[inner + 1] - tracks.time[inner - 1])
    expected = values[inner - 1] + share[:, None] * (values[inner + 1] - values[inner - 1])
    misses = np.linalg.norm(values[inner] - expected, axis=1)
    misses = misses[np.isfinite(misses)]
    return 4 * float(np.median(misses)) if len(misses) else 0.0


def weigh_terms(trial: Trial, references: References, gait: Gait) -> Metric:
    """Weigh each term by the inverse of what it usually is between a track and the one it follows."""
    values = trial.marks.values
    heights = _spread(values[values[:, ALTITUDE_TRUST] > 0, ALTITUDE])
    floors = np.array([gait.length / 1000, 0.02, 0.02, heights / 10 or LARGEST])  # One altitude says nothing.
    spreads = floors * [25, 20, 15, 5]
    owners = np.repeat(np.arange(len(trial.routes)), np.diff(trial.marks.offsets))
    way = np.maximum(np.bincount(owners, values[:, WEIGHT]), 1e-9)
    for _ in range(2):
        metric = Metric((spreads**-2.0).astype(np.float32), np.inf)
        lasts = trial.matches(references, metric)[trial.lasts]
        terms = compare(values, lasts["followed"][owners], references, metric.weights).terms
        means = np.array([np.bincount(owners, term * values[:, WEIGHT]) / way for term in terms.T])
        usual = [np.median(term[term > 0]) if term.any() else 0.0 for term in means]
        spreads = np.maximum(np.sqrt(usual), floors)
    return Metric((spreads**-2.0).astype(np.float32), np.inf)


def choose_balance(trial: Trial, references: References, metric: Metric, threads: int | None) -> Metric:
    """The balance of position against motion that best tells a track's own route from all the others.

    It is judged in the bulk of the scores, so as not to favour a tail that is short by chance.
    """
    routed = trial.routes < len(references.route_offsets) - 2
    if len(np.unique(trial.routes[routed])) < 2:
        return metric
    strangers = replace(trial, barred=references.route_offsets[trial.routes[:, None] + [0, 1]])
    strangers.barred[~routed] = trial.barred[~routed]
    metrics = [metric._replace(weights=metric.weights * np.array([b, 1, 1, 1], np.float32)) for b in BALANCES]

    def route_peaks(run: tuple[Trial, Metric]) -> np.ndarray:
        return peaks_of(trial.marks, run[0].matches(references, run[1]))[routed, ROUTE]

    peaks = run_blocks(
        route_peaks, list(product((trial, strangers), metrics)), threads, "Choosing a distance"
    )
    best, fewest = metric, np.inf
    for tried, own, other in zip(metrics, peaks[: len(metrics)], peaks[len(metrics) :], strict=True):
        confused = float(np.mean(other[:, None] <= np.quantile(own, [0.8, 0.85, 0.9, 0.95])))
        if confused < 0.9 * fewest:
            best, fewest = tried, confused
    return best


def _spread(values: np.ndarray) -> float:
    return float(np.std(values)) if len(values) else 0.0


def _tightness(members: Trial, references: References, metric: Metric) -> np.ndarray:
    """See `References.tightness`. `members` are the references' own tracks."""
    apart = peaks_of(members.marks, members.matches(references, metric))[:, ROUTE]
    usual = max(np.median(apart), 0.25)
    return ((1.2 * usual / (apart + 0.2 * usual)) ** LOCALITY).astype(np.float32)


def _corridor(distances: np.ndarray, routed: np.ndarray) -> float:
    """How far from its route a track may be and still be on it."""
    if routed.all() or not routed.any():  # There is no other ordinary traffic to tell it from.
        return float(max(2 * distances[routed].max(initial=0.0), 0.75 * UNSEEN))
    return float(1.25 * np.quantile(distances[routed], 0.95))
