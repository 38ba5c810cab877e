"""Fully connected networks: trained by scikit-learn, kept and run as plain arrays."""

from dataclasses import dataclass

import numpy as np

from wakeline.base.errors import WakelineError

BATCH = 128


@dataclass(frozen=True)
class Shape:
    """`depth` hidden layers of `width` units, with a layer of `bottleneck` units after `place` of them."""

    depth: int
    width: int
    bottleneck: int
    place: int

    def __post_init__(self) -> None:
        ranges = {"depth": (1, 32), "width": (1, 2048), "bottleneck": (2, 2048), "place": (0, self.depth)}
        for name, (low, high) in ranges.items():
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or not low <= value <= high:
                setting = "bottleneck_after" if name == "place" else name
                raise WakelineError(f"{setting} must be a whole number from {low} to {high}, not {value!r}.")

    @property
    def layers(self) -> list[int]:
        return [self.width] * self.place + [self.bottleneck] + [self.width] * (self.depth - self.place)


@dataclass(frozen=True)
class Network:
    """Rectified hidden layers and a softmax. With no hidden layer it is logistic regression."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def layer(self, inputs: np.ndarray, index: int) -> np.ndarray:
        """The values of a layer before it is rectified."""
        values = inputs @ self.weights[0] + self.biases[0]
        for weights, biases in zip(self.weights[1 : index + 1], self.biases[1 : index + 1], strict=True):
            values = np.maximum(values, 0) @ weights + biases
        return values

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return softmax(self.layer(inputs, len(self.weights) - 1))


def softmax(scores: np.ndarray) -> np.ndarray:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


def fit_linear(inputs: np.ndarray, types: np.ndarray, freedom: float) -> Network:
    """`freedom` is the inverse strength of the penalty on large weights."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=freedom, max_iter=60, class_weight="balanced").fit(inputs, types)
    return _network([model.coef_.T], [model.intercept_])


def fit_network(
    inputs: np.ndarray, types: np.ndarray, shape: Shape, epochs: int, dropout: float, seed: int
) -> Network:
    """Epochs draw the types equally often. `dropout` hides that share of inputs and blurs the rest."""
    from sklearn.neural_network import MLPClassifier

    rng, counts = np.random.default_rng(seed), np.bincount(types)
    model = MLPClassifier(shape.layers, alpha=0.1 * dropout + 1e-3, batch_size=BATCH, random_state=seed)
    model.set_params(learning_rate_init=0.002 if shape.depth <= 3 else 0.001)
    for _ in range(epochs):
        rows = rng.choice(len(types), max(len(types), BATCH), p=1 / counts[types] / len(counts))
        batch = inputs[rows]
        if dropout:
            batch *= (rng.random(batch.shape, np.float32) > dropout) / np.float32(1 - dropout)
            batch += dropout * rng.standard_normal(batch.shape, np.float32)
        model.partial_fit(batch, types[rows], classes=np.arange(len(counts)))
    return _network(model.coefs_, model.intercepts_)


def _network(weights: list[np.ndarray], biases: list[np.ndarray]) -> Network:
    """For two types scikit-learn has one output, the log odds of the second."""
    if len(biases[-1]) == 1:
        weights, biases = [*weights[:-1], weights[-1] * [0, 1]], [*biases[:-1], biases[-1] * [0, 1]]
    return Network(*(tuple(np.ascontiguousarray(a, np.float32) for a in part) for part in (weights, biases)))
