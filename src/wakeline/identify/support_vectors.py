"""A support vector machine with a Gaussian kernel: trained by scikit-learn, kept and run as plain arrays."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

#: Training time grows with the square of the examples, so the machine sees at most so many.
MOST_EXAMPLES = 6000


@dataclass(frozen=True)
class SupportVectors:
    """One machine for each pair of types, over shared support vectors."""

    vectors: np.ndarray
    weights: np.ndarray
    """A column a pair, in the order of `itertools.combinations`."""
    biases: np.ndarray
    gamma: float
    type_count: int

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """Each type's share of the duels that were won."""
        squared = (inputs**2).sum(1)[:, None] - 2 * inputs @ self.vectors.T + (self.vectors**2).sum(1)
        first_wins = np.exp(-self.gamma * squared) @ self.weights + self.biases > 0
        wins = np.zeros((len(inputs), self.type_count), np.float32)
        for won, (first, second) in zip(first_wins.T, combinations(range(self.type_count), 2), strict=True):
            wins[:, first] += won
            wins[:, second] += ~won
        return wins / len(self.biases)


def fit_support_vectors(inputs: np.ndarray, types: np.ndarray, seed: int) -> SupportVectors:
    from sklearn.svm import SVC

    order, count = np.random.default_rng(seed).permutation(len(types)), types.max() + 1
    rows = np.concatenate([order[types[order] == kind][: MOST_EXAMPLES // count] for kind in range(count)])
    gamma = 1 / (float(inputs[rows].var(axis=0).sum()) or 1)
    return from_machine(SVC(gamma=gamma, class_weight="balanced").fit(inputs[rows], types[rows]))


def from_machine(machine: Any) -> SupportVectors:
    count = len(machine.classes_)
    owner = np.repeat(np.arange(count), machine.n_support_)
    weights = np.column_stack(
        [
            (owner == first) * machine.dual_coef_[second - 1] + (owner == second) * machine.dual_coef_[first]
            for first, second in combinations(range(count), 2)
        ]
    )
    sign = -1 if count == 2 else 1  # For two types scikit-learn turns the signs round.
    arrays = machine.support_vectors_, sign * weights, sign * machine.intercept_
    vectors, weights, biases = (np.ascontiguousarray(array, np.float32) for array in arrays)
    return SupportVectors(vectors, weights, biases, float(machine.gamma), count)
