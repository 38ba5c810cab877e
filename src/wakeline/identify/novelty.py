"""How unlike all training windows a window is."""

from dataclasses import dataclass

import numpy as np

#: The traits that are compared, with their weights. They are few and coarse, so that another sensor does
#: not make a known type strange.
TRAITS = {
    "speed_mean_over_2": 3.0,
    "net_climb": 1.0,
    "speed_deviation_over_4": 0.7,
    "surge_mean_over_4": 0.7,
    "swerve_mean_over_4": 1.0,
    "turn_mean_over_4": 1.0,
    "climb_deviation_over_4": 0.7,
}
MOST_REFERENCES = 2000


@dataclass(frozen=True)
class Novelty:
    """A sample of training windows, by their scaled traits."""

    columns: np.ndarray
    references: np.ndarray
    folds: np.ndarray

    @classmethod
    def fit(cls, scaled: np.ndarray, names: list[str], folds: np.ndarray) -> "Novelty":
        """`scaled` has the training windows in random order."""
        columns = np.array([names.index(name) for name in TRAITS])
        return cls(
            columns, np.nan_to_num(_traits(scaled[:MOST_REFERENCES], columns)), folds[:MOST_REFERENCES]
        )

    def distances(self, scaled: np.ndarray, without_fold: int | None = None) -> np.ndarray:
        """From each window to the nearest reference, over the traits that the window has."""
        references = self.references if without_fold is None else self.references[self.folds != without_fold]
        traits = _traits(scaled, self.columns)
        known, traits = np.isfinite(traits), np.nan_to_num(traits, posinf=0, neginf=0)
        squared = np.hstack([known, -2 * traits]) @ np.hstack([references**2, references]).T
        return np.sqrt(np.maximum(squared.min(axis=1) + (traits**2).sum(axis=1), 0))


def _traits(scaled: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return scaled[:, columns] * np.array(list(TRAITS.values()), np.float32)
