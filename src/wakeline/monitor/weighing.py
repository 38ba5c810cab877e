"""Choose on the history how differences are weighed, always by the bulk of its tracks and not by its tail."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from wakeline.base.threads import run_blocks
from wakeline.monitor.checkpoints import ALTITUDE, ALTITUDE_TRUST, LARGEST, STRETCH, WEIGHT, Checkpoints, Gait
from wakeline.monitor.flow import ALIKE, COUNTS, Likeness, count_flow
from wakeline.monitor.following import Following, Metric, follow
from wakeline.monitor.offsets import compare
from wakeline.monitor.references import References
from wakeline.monitor.scoring import final_tallies
from wakeline.monitor.signs import ROUTE

#: The balances tried between the terms of the distance. A later one must be clearly better.
BALANCES = np.array([(0.7, 0.4, 0.8, 0.8), (0.7, 0.4, 0.03, 0.8), (0.2, 0.4, 0.2, 0.8)])
CLEARLY = 0.9
#: A history of one route is taken to confuse this share of its tracks.
UNTRIED = 0.4
#: The balance of the terms in counting the flow.
FLOW_BALANCE = np.array([1, 0.5, 1, 0.5])
#: The flow is counted over a width at which the median checkpoint has this much traffic like it, but no more
#: than that many times wider or narrower than a lane.
COMPANY, WIDEST = 2.0, 7.0
#: The surroundings are this share of a typical length wide, and weigh the course by that factor.
SURROUNDINGS, STEERING = 0.15, 16.0
#: A level is this many times as thick as an altitude jitters.
LEVEL = 2.5


@dataclass
class Trial:
    """Tracks of the history, with what it takes to compare them with the other ones."""

    marks: Checkpoints
    routes: np.ndarray
    barred: np.ndarray
    """The range of references that each must not see."""

    def matches(self, references: References, metric: Metric) -> np.ndarray:
        return follow(self.marks, references, metric, barred=self.barred)

    def followed(self, references: References, metric: Metric) -> np.ndarray:
        """The reference that each track is most like."""
        state, slots = Following.fresh(len(self.routes), references), np.arange(len(self.routes))
        follow(self.marks, references, metric, state, slots, self.barred)
        return state.squares.argmin(axis=1)

    @property
    def lasts(self) -> np.ndarray:
        return self.marks.offsets[1:] - 1


def weigh_terms(trial: Trial, references: References, gait: Gait) -> np.ndarray:
    """Weigh each term by the inverse of what it usually is between a track and the one it follows."""
    values = trial.marks.values
    heights = spread_of(values[values[:, ALTITUDE_TRUST] > 0, ALTITUDE])
    floors = np.array([gait.length / 1000, 0.02, 0.02, heights / 10 or LARGEST])  # One altitude says nothing.
    spreads = floors * [25, 20, 15, 5]
    owners = np.repeat(np.arange(len(trial.routes)), np.diff(trial.marks.offsets))
    way = np.maximum(np.bincount(owners, values[:, WEIGHT]), 1e-9)
    for _ in range(2):
        metric = Metric((spreads**-2.0).astype(np.float32), np.inf)
        terms = compare(values, trial.followed(references, metric)[owners], references, metric.weights).terms
        means = np.array([np.bincount(owners, term * values[:, WEIGHT]) / way for term in terms.T])
        usual = [np.median(term[term > 0]) if term.any() else 0.0 for term in means]
        spreads = np.maximum(np.sqrt(usual), floors)
    return spreads**-2.0


def choose_balance(
    trial: Trial, references: References, weights: np.ndarray, threads: int | None
) -> tuple[Metric, float]:
    """The distance that best tells a track's own route from all the others, and the share that it cannot."""
    routed = trial.routes < len(references.route_offsets) - 2
    metrics = [Metric((weights * balance).astype(np.float32), np.inf) for balance in BALANCES]
    if len(np.unique(trial.routes[routed])) < 2:
        return metrics[0], UNTRIED
    strangers = replace(trial, barred=references.route_offsets[trial.routes[:, None] + [0, 1]])
    strangers.barred[~routed] = trial.barred[~routed]
    no_flow = np.zeros((len(trial.marks.values), len(COUNTS)), np.float32)

    def route_peaks(run: tuple[Trial, Metric]) -> np.ndarray:
        return final_tallies(trial.marks, run[0].matches(references, run[1]), no_flow)["peaks"][routed, ROUTE]

    peaks = run_blocks(
        route_peaks, list(product((trial, strangers), metrics)), threads, "Choosing a distance"
    )
    best, fewest = metrics[0], np.inf
    for tried, own, other in zip(metrics, peaks[: len(metrics)], peaks[len(metrics) :], strict=True):
        confused = float(np.mean(other[:, None] <= np.quantile(own, [0.8, 0.85, 0.9, 0.95])))
        if confused < CLEARLY * fewest:
            best, fewest = tried, confused
    return best, fewest


def choose_likeness(trial: Trial, references: References, weights: np.ndarray, gait: Gait) -> Likeness:
    """Count the flow finely where the history is dense and widely where it is thin."""
    lane = weights * FLOW_BALANCE
    around = (SURROUNDINGS * gait.length) ** -2, STEERING * weights[1]
    moving, low, high = trial.marks.values[:, STRETCH] > 0, 1 / WIDEST, WIDEST
    no_gaps = np.zeros(len(moving), np.float32)
    for _ in range(5):
        width = (low * high) ** 0.5
        rows = lane / [width**2, 1, 1, 1], lane[:2], around, [(LEVEL * gait.altitude_jitter) ** -2]
        likeness = Likeness(*(np.array(row, np.float32) for row in rows))
        counts = count_flow(trial.marks, no_gaps, references, likeness, trial.barred)[moving, ALIKE]
        low, high = (low, width) if 2 * np.sum(counts > COMPANY) > len(counts) else (width, high)
    return likeness


def spread_of(values: np.ndarray) -> float:
    return float(np.std(values)) if len(values) else 0.0
