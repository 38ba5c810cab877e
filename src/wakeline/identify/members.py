"""The two ways from a window's features to probabilities: Wakeline's blend, and the paper's vote."""

from dataclasses import dataclass

import numpy as np

from wakeline.identify.network import Network, Shape, fit_linear, fit_network, softmax
from wakeline.identify.support_vectors import SupportVectors, fit_support_vectors
from wakeline.identify.trees import Trees, fit_boosted, fit_forest

#: The paper's network passes 25 times over its examples, but stops after so many.
MOST_PRESENTED = 600_000
Learner = Network | Trees | SupportVectors


@dataclass(frozen=True)
class Blend:
    """A weighted geometric mean of a bottleneck network, a linear model and a forest.

    The linear model weighs most: it learns least of the sensor, and carries over best to a new one.
    """

    network: Network
    linear: Network
    forest: Trees
    bottleneck_layer: int

    @classmethod
    def fit(cls, inputs: np.ndarray, types: np.ndarray, shape: Shape, copies: float, seed: int) -> "Blend":
        """Each recorded window is about `copies` times among the examples: the more, the stiffer the fit."""
        network = fit_network(inputs, types, shape, epochs=12, dropout=0.2, seed=seed)
        forest = fit_forest(inputs, types, 20, extra_random=True, leaf=max(2, round(copies)), seed=seed)
        return cls(network, fit_linear(inputs, types, 0.2 / copies**2), forest, shape.place)

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        weighted = (self.network, 0.1), (self.linear, 0.65), (self.forest, 0.25)
        scores = [weight * np.log(part.probabilities(inputs) + 0.003) for part, weight in weighted]
        return softmax(np.sum(scores, axis=0))


@dataclass(frozen=True)
class Vote:
    """An SVM, a random forest and XGBoost, each on the network's t-vector."""

    network: Network
    voters: tuple[Learner, ...]
    bottleneck_layer: int

    @classmethod
    def fit(cls, inputs: np.ndarray, types: np.ndarray, shape: Shape, copies: float, seed: int) -> "Vote":
        network = fit_network(
            inputs, types, shape, epochs=min(25, MOST_PRESENTED // len(types)), dropout=0, seed=seed
        )
        return cls(network, fit_voters(network.layer(inputs, shape.place), types, seed), shape.place)

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        t_vectors = self.network.layer(inputs, self.bottleneck_layer)
        return vote([voter.probabilities(t_vectors) for voter in self.voters])


def fit_voters(inputs: np.ndarray, types: np.ndarray, seed: int) -> tuple[Learner, ...]:
    return (
        fit_support_vectors(inputs, types, seed),
        fit_forest(inputs, types, 50, extra_random=False, leaf=2, seed=seed),
        fit_boosted(inputs, types, seed),
    )


def vote(opinions: list[np.ndarray]) -> np.ndarray:
    """Shares of the vote. The mean probability counts as half a vote, so it only breaks ties."""
    ballots = sum(np.eye(opinion.shape[1])[opinion.argmax(axis=1)] for opinion in opinions)
    return (ballots + 0.5 * np.mean(opinions, axis=0)) / (len(opinions) + 0.5)
