"""Evidence for an operation, learned from every measure of its roles where the theory says too little.

Two estimates are averaged. In one, each measure is a finding whose likelihood ratio is a broken line; the
ratios are fitted together, as a logistic model, since the measures are far from independent. The other,
`Contexts`, catches what measures say only in combination.
"""

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from wakeline.activity.contexts import Contexts, fit_contexts
from wakeline.activity.measures import DIRECTED, MUTUAL, SINGLE, Cases

#: The quantiles at which a cue's line may bend.
BENDS = np.array([0.03, 0.25, 0.5, 0.75, 0.97])
#: The inverse strength of the ridge penalty, where an event weighs 1.
FREEDOM = 0.5


class Cues(NamedTuple):
    """For each of the `features`, the log-likelihood ratio `heights` at the values `knots`."""

    knots: np.ndarray
    heights: np.ndarray
    bias: float
    lasts: float
    """How many seconds it looks back and ahead."""
    contexts: Contexts

    def chances(self, cases: Cases, prior: np.ndarray) -> np.ndarray:
        """The chance of the operation in each case, where the theory alone gave `prior`."""
        values = np.array(list(features(cases, prior, self.lasts)))
        odds = self.bias + sum(map(np.interp, values, self.knots, self.heights))
        return ((1 + np.tanh(odds / 2)) / 2 + self.contexts.chances(values)) / 2


def measures_of(roles: int) -> list[tuple[str, tuple[int, ...]]]:
    """Every measure of so many roles, with the roles that it is taken of."""
    return [
        *((name, (role,)) for role in range(roles) for name in SINGLE),
        *((name, pair) for pair in combinations(range(roles), 2) for name in MUTUAL),
        *((name, pair) for pair in permutations(range(roles), 2) for name in DIRECTED),
    ]


def feature_count(roles: int) -> int:
    return 1 + 4 * len(measures_of(roles))


def features(cases: Cases, prior: np.ndarray, lasts: float) -> Iterator[np.ndarray]:
    """The theory's own log-odds, then each measure before, now and after, and its change."""
    yield np.log((prior + 1e-4) / (1 - prior + 1e-4))
    shift = max(cases.scene.steps(lasts), 1)
    for name, roles in measures_of(cases.objects.shape[1]):
        before, now, after = (cases.measure(name, roles, steps) for steps in (-shift, 0, shift))
        yield from (before, now, after, after - before)


def fit_cues(cases: Cases, prior: np.ndarray, truth: np.ndarray, weights: np.ndarray, lasts: float) -> Cues:
    """Fit on weighted cases, of which `truth` marks those in which the operation takes place."""
    from sklearn.linear_model import LogisticRegression

    values = np.array(list(features(cases, prior, lasts)))
    knots = np.quantile(values, BENDS, axis=1, weights=weights, method="inverted_cdf").T
    widths = np.diff(knots)
    # Values that differ only by rounding error must not become a cue.
    widths[widths < 1e-6] = np.inf
    ramps = np.clip((values[:, None] - knots[:, :-1, None]) / widths[..., None], 0, 1).astype(np.float32)
    ramps = ramps.reshape(-1, len(cases))
    shares = (weights / weights.sum()).astype(np.float32)
    means = ramps @ shares
    ramps -= means[:, None]
    # Most measures have nothing to do with a given operation. Scaling each ramp by its own correlation with
    # the truth makes the penalty fall mainly on those.
    relevance = np.abs(ramps @ (shares * truth)) / np.sqrt(ramps**2 @ shares + 1e-3)
    relevance /= np.sqrt(np.mean(relevance**2)) + 1e-12
    model = LogisticRegression(C=FREEDOM, tol=1e-3, max_iter=300).fit(ramps.T * relevance, truth, weights)
    rises = (model.coef_[0] * relevance).astype(np.float64)
    heights = np.cumsum(np.column_stack([np.zeros(len(knots)), rises.reshape(widths.shape)]), axis=1)
    return Cues(
        knots,
        heights,
        float(model.intercept_[0] - means @ rises),
        lasts,
        fit_contexts(values, truth, weights),
    )
