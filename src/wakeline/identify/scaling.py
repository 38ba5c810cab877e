"""Features on one scale, whatever their units."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scaler:
    """Standardises the inverse hyperbolic sine of each feature: linear near 0, logarithmic beyond."""

    unit: np.ndarray
    centre: np.ndarray
    gain: np.ndarray
    """0 for a feature that never varied in training, which is thereby ignored."""

    @classmethod
    def fit(cls, features: np.ndarray) -> "Scaler":
        unit, centre, gain = np.ones((3, features.shape[1]), np.float32)
        for column, values in enumerate(features.T):
            known = values[np.isfinite(values)].astype(np.float64)
            if known.any():
                unit[column] = np.median(np.abs(known[known != 0]))
            bent = np.arcsinh(known / unit[column]) if len(known) else np.zeros(1)
            centre[column], gain[column] = bent.mean(), 1 / bent.std() if bent.std() > 1e-6 else 0
        return cls(unit, centre, gain)

    def scale(self, features: np.ndarray) -> np.ndarray:
        """What is missing stays NaN."""
        return (np.arcsinh(features / self.unit) - self.centre) * self.gain


def bounded(scaled: np.ndarray) -> np.ndarray:
    """Input for a learner: missing values at the mean, and none so far out that it alone decides."""
    return np.ascontiguousarray(np.where(np.isnan(scaled), 0, scaled.clip(-5, 5)), np.float32)
