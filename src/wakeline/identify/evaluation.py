"""How well types are told apart, on tracks whose individual or group was held out of training."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.identify.classifier import TypeClassifier
from wakeline.identify.labels import UNKNOWN, deal_folds, groups_of, types_of
from wakeline.identify.windows import long_enough
from wakeline.tracks.collection import Tracks, check_tracks


@dataclass(frozen=True)
class Evaluation:
    """Answers beside the truth. "unknown" counts as a wrong answer."""

    answers: pl.DataFrame
    """The table of `TypeClassifier.predict` with the column `truth`."""

    @property
    def types(self) -> list[str]:
        return sorted({*self.answers["truth"], *self.answers["type"]} - {UNKNOWN})

    @property
    def confusion(self) -> np.ndarray:
        """Tracks by true type (rows) and answer (columns); the last column is "unknown"."""
        names = [*self.types, UNKNOWN]
        truth, said = (
            self.answers[c].cast(pl.Enum(names)).to_physical().to_numpy() for c in ("truth", "type")
        )
        counts = np.zeros((len(names) - 1, len(names)), np.int64)
        np.add.at(counts, (truth, said), 1)
        return counts

    @property
    def by_type(self) -> pl.DataFrame:
        """A row a true type. The detection cost `dcf` is the mean of its miss and false-alarm rates."""
        counts = self.confusion
        right, true, said = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)[:-1]
        with np.errstate(invalid="ignore"):
            recall, precision, false_alarms = right / true, right / said, (said - right) / (true.sum() - true)
        columns = {"type": self.types, "tracks": true, "accuracy": recall, "precision": precision}
        rates = {
            "miss_rate": 1 - recall,
            "false_alarm_rate": false_alarms,
            "dcf": (1 - recall + false_alarms) / 2,
        }
        return pl.DataFrame(columns | rates).filter(pl.col("tracks") > 0).fill_nan(None)

    @property
    def accuracy(self) -> float:
        return float((self.answers["type"] == self.answers["truth"]).to_numpy().mean())

    @property
    def balanced_accuracy(self) -> float:
        return float(self.by_type["accuracy"].to_numpy().mean())

    @property
    def coverage(self) -> float:
        """The share of tracks whose true type was among the plausible ones."""
        listed = pl.format(", {}, ", pl.col("plausible").fill_null(""))
        found = listed.str.contains(pl.format(", {}, ", "truth"), literal=True)
        return float(self.answers.select(found.mean()).item())


def evaluate_types(
    model: TypeClassifier, tracks: Tracks, labels: Any, groups: Any = None, folds: int = 5
) -> Evaluation:
    """Cross-validate a classifier's settings. `labels` and `groups` are as in `TypeClassifier.fit`.

    Everything is fitted anew for each fold, and no group is on both sides. A type with a single group
    cannot be held out, so it is trained on and not scored.
    """
    check_tracks(tracks, "evaluate_types")
    if folds < 2:
        raise WakelineError(f"folds must be 2 or more, not {folds!r}.")
    truth, numbers = types_of(tracks, labels), groups_of(tracks, groups)
    usable = truth.is_not_null().to_numpy() & long_enough(tracks)
    tracks, truth, numbers = tracks[usable], truth.filter(usable), numbers[usable]
    dealt = deal_folds(truth.rank("dense").to_numpy(), numbers, folds, model.seed)
    if not (dealt >= 0).any():
        raise WakelineError("No type has tracks of two individuals or groups, so nothing can be held out.")
    parts = []
    for fold in np.unique(dealt[dealt >= 0]):
        held = dealt == fold
        fitted = TypeClassifier(**model.settings()).fit(tracks[~held], truth.filter(~held), numbers[~held])
        parts.append(
            fitted.predict(tracks[held]).with_columns(truth=truth.filter(held), row=np.flatnonzero(held))
        )
    return Evaluation(pl.concat(parts).sort("row").drop("row"))
