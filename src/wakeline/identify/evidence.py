"""What the windows of a track say, added up, and the calibration that turns it into an answer."""

from dataclasses import dataclass

import numpy as np

from wakeline.identify.network import softmax

#: A track is unknown when it is this many times as strange as all but the strangest 1% of held-out tracks.
STRANGENESS_MARGIN = 1.3
#: ...and never when it is nearer than this to training windows, in their standard deviations.
LEAST_STRANGENESS = 1.0


@dataclass(frozen=True)
class Evidence:
    """A row a track of sums over its windows, each weighted by its share of a full window.

    The columns are the weight itself, the strangeness, and the log probability of each type.
    """

    sums: np.ndarray

    @property
    def seen(self) -> np.ndarray:
        """How many windows' worth of each track there is."""
        return self.sums[:, 0]

    @property
    def strangeness(self) -> np.ndarray:
        return self.sums[:, 1] / np.maximum(self.seen, 1e-12)

    @property
    def scores(self) -> np.ndarray:
        return self.sums[:, 2:] / np.maximum(self.seen, 1e-12)[:, None]


def add_up(rows: np.ndarray, owners: np.ndarray, shares: np.ndarray, count: int) -> np.ndarray:
    """The weighted sum of the windows' rows for each of `count` tracks."""
    return np.column_stack([np.bincount(owners, shares * column, count) for column in rows.T]).astype(float)


@dataclass(frozen=True)
class Calibration:
    """Fitted on tracks that the model which scored them had not seen."""

    sharpness: float
    growth: float
    """Scores are multiplied by `sharpness * seen ** growth`: windows of one track are not independent."""
    most_seen: float
    prior: np.ndarray
    floors: np.ndarray
    """The least probability at which each type is plausible."""
    strangest: float

    @classmethod
    def fit(
        cls, full: Evidence, early: Evidence, types: np.ndarray, prior: np.ndarray, risk: float
    ) -> "Calibration":
        """`full` is of whole held-out tracks, and `early` of a first part of each."""
        if not len(types):
            return cls(1.0, 0.0, 1.0, prior, np.zeros(len(prior)), float(np.finfo(np.float32).max))
        both = Evidence(np.vstack([full.sums, early.sums]))
        sharpness, growth = _fit_sharpness(both, np.tile(types, 2), prior)
        most_seen = float(full.seen.max())
        probabilities = _probabilities(both, sharpness, growth, most_seen, prior)
        true = probabilities[np.arange(2 * len(types)), np.tile(types, 2)].reshape(2, -1).min(axis=0)
        floors = np.array([_conformal_floor(true[types == kind], risk) for kind in range(len(prior))])
        strangest = STRANGENESS_MARGIN * float(np.quantile(both.strangeness, 0.99, method="higher"))
        return cls(sharpness, growth, most_seen, prior, floors, max(strangest, LEAST_STRANGENESS))

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        return _probabilities(evidence, self.sharpness, self.growth, self.most_seen, self.prior)


def _probabilities(
    evidence: Evidence, sharpness: float, growth: float, most_seen: float, prior: np.ndarray
) -> np.ndarray:
    factor = sharpness * np.minimum(evidence.seen, most_seen) ** growth
    return softmax(factor[:, None] * evidence.scores + np.log(prior))


def _fit_sharpness(evidence: Evidence, types: np.ndarray, prior: np.ndarray) -> tuple[float, float]:
    """Minimise the log loss. The targets stop short of 1, so that few tracks give no certainty."""
    from scipy.optimize import minimize

    counts = np.bincount(types, minlength=len(prior))[types]
    weights, doubt = prior[types] / counts, 1 / (len(types) / 2 + 2)
    targets = (1 - doubt) * np.eye(len(prior))[types] + doubt / len(prior)

    def loss(parameters: np.ndarray) -> float:
        probabilities = _probabilities(evidence, np.exp(parameters[0]), parameters[1], np.inf, prior)
        return -float(weights @ (targets * np.log(probabilities + 1e-300)).sum(axis=1))

    best = minimize(loss, [0.0, 0.2], method="L-BFGS-B", bounds=[(-2, 2), (0, 1)]).x
    return float(np.exp(best[0])), float(best[1])


def _conformal_floor(true: np.ndarray, risk: float) -> float:
    """The probability that a new track's own type falls below with a chance of at most `risk`."""
    rank = int(risk * (len(true) + 1))
    return float(np.sort(true)[rank - 1]) if rank else 0.0
