"""The two ways from a window's features to probabilities: Wakeline's blend, and the paper's vote."""

from dataclasses import dataclass

import numpy as np

from wakeline.identify.network import Network, Shape, fit_linear, fit_network
from wakeline.identify.support_vectors import SupportVectors, fit_support_vectors
from wakeline.identify.trees import Trees, fit_boosted, fit_forest

Learner = Network | Trees | SupportVectors


@dataclass(frozen=True)
class Blend:
    """The mean of a bottleneck network, a linear model and a forest, each on the features themselves."""

    network: Network
    others: tuple[Learner, ...]
    bottleneck_layer: int

    @classmethod
    def fit(cls, inputs: np.ndarray, types: np.ndarray, shape: Shape, seed: int) -> "Blend":
        network = fit_network(inputs, types, shape, epochs=12, dropout=0.2, seed=seed)
        return cls(
            network, (fit_linear(inputs, types), fit_forest(inputs, types, 20, True, seed)), shape.place
        )

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return np.mean([learner.probabilities(inputs) for learner in (self.network, *self.others)], axis=0)


@dataclass(frozen=True)
class Vote:
    """An SVM, a random forest and XGBoost, each on the network's t-vector."""

    network: Network
    voters: tuple[Learner, ...]
    bottleneck_layer: int

    @classmethod
    def fit(cls, inputs: np.ndarray, types: np.ndarray, shape: Shape, seed: int) -> "Vote":
        network = fit_network(inputs, types, shape, epochs=25, dropout=0, seed=seed)
        return cls(network, fit_voters(network.layer(inputs, shape.place), types, seed), shape.place)

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        t_vectors = self.network.layer(inputs, self.bottleneck_layer)
        return vote([voter.probabilities(t_vectors) for voter in self.voters])


def fit_voters(inputs: np.ndarray, types: np.ndarray, seed: int) -> tuple[Learner, ...]:
    return (
        fit_support_vectors(inputs, types, seed),
        fit_forest(inputs, types, 50, False, seed),
        fit_boosted(inputs, types, seed),
    )


def vote(opinions: list[np.ndarray]) -> np.ndarray:
    """Shares of the vote. The mean probability counts as half a vote, so it only breaks ties."""
    ballots = sum(np.eye(opinion.shape[1])[opinion.argmax(axis=1)] for opinion in opinions)
    return (ballots + 0.5 * np.mean(opinions, axis=0)) / (len(opinions) + 0.5)
