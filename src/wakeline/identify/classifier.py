"""`TypeClassifier`: what kind of object a track is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError, require
from wakeline.identify import training
from wakeline.identify.evidence import Calibration, Evidence
from wakeline.identify.features import Extractor, check_families, usual_step
from wakeline.identify.labels import MOST_TYPES, UNKNOWN, deal_folds, groups_of, types_of
from wakeline.identify.members import Blend, Vote
from wakeline.identify.network import Network, Shape
from wakeline.identify.novelty import Novelty
from wakeline.identify.preparing import typing_rules
from wakeline.identify.scaling import Scaler
from wakeline.identify.scoring import Scorer
from wakeline.identify.stored import part_of, state_of
from wakeline.identify.stream import TypeStream
from wakeline.identify.support_vectors import SupportVectors
from wakeline.identify.training import FOLDS, METHODS, Lessons
from wakeline.identify.trees import Trees
from wakeline.identify.windows import FEWEST_POINTS, long_enough
from wakeline.io.model_file import Model
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.rules import Rules
from wakeline.tracks.tables import ids_of

_PARTS = (Blend, Calibration, Extractor, Network, Novelty, Rules, Scaler, Scorer, SupportVectors, Trees, Vote)


class TypeClassifier(Model):
    """Learns types from labelled tracks, and tells them from motion alone.

    `method` is "auto", or "paper" for t-vectors and the three-way vote. The true type is missing from the
    plausible ones for at most a share `risk` of tracks. Tracks are resampled every `step` seconds and
    judged in stretches of `window` seconds; both follow from the data. `features` names families of features.
    `prior` is "training" to expect the training mix of types, or "equal" to take all as equally common.
    The network has `depth` layers of `width` units, and a layer of `bottleneck` units after
    `bottleneck_after` of them, by default all.
    """

    kind = "types"

    def __init__(
        self,
        method: str = "auto",
        *,
        risk: float = 0.05,
        window: float | None = None,
        step: float | None = None,
        features: Sequence[str] | None = None,
        prior: str = "training",
        depth: int | None = None,
        width: int | None = None,
        bottleneck: int = 16,
        bottleneck_after: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.risk = risk
        self.window = window
        self.step = step
        self.features = features
        self.prior = prior
        self.depth = depth
        self.width = width
        self.bottleneck = bottleneck
        self.bottleneck_after = bottleneck_after
        self.seed = seed
        self.threads = threads

    def fit(self, tracks: Tracks, labels: Any, groups: Any = None) -> Self:
        """Learn from `labels`: one a track, or the name of a column.

        Tracks of one of the `groups` (given alike; by default the identity) are never used to calibrate
        one another. Tracks without a label or with too few points are counted in `skipped_`.
        """
        check_tracks(tracks, "TypeClassifier.fit")
        shape = self.check_settings()
        lessons, skipped = self._lessons(tracks, labels, groups)
        method, step = METHODS[self.method], usual_step(lessons.tracks, self.step)
        window = training.usual_window(lessons.tracks, step, self.window)
        families = method.families if self.features is None else tuple(self.features)
        scorer = training.fit_scorer(lessons, method, families, shape, step, window, self.seed, self.threads)
        counts = np.bincount(lessons.types)
        prior = counts / counts.sum() if self.prior == "training" else np.full(len(counts), 1 / len(counts))
        self.calibration_ = training.calibrate(scorer, lessons, prior, self.risk, self.seed, self.threads)
        self.scorer_, self.types_, self.counts_, self.skipped_ = scorer, lessons.names, counts, skipped
        self.rules_, self.geographic_ = typing_rules(lessons.tracks, lessons.types), tracks.geographic
        self.numbered_ = all(isinstance(label, Integral) and not isinstance(label, bool) for label in labels)
        return self

    def check_settings(self) -> Shape:
        """Refuse settings that cannot be trained with; return the network's shape."""
        if self.method not in METHODS:
            raise WakelineError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        if self.prior not in ("equal", "training"):
            raise WakelineError(f"prior must be 'equal' or 'training', not {self.prior!r}.")
        if not 0 < self.risk < 1:
            raise WakelineError(f"risk must lie between 0 and 1, not {self.risk!r}.")
        if self.features is not None:
            check_families(self.features)
        if self.method == "paper":
            require("xgboost", "identify", "The paper's vote")
        method = METHODS[self.method]
        depth = method.depth if self.depth is None else self.depth
        place = depth if self.bottleneck_after is None else self.bottleneck_after
        return Shape(depth, method.width if self.width is None else self.width, self.bottleneck, place)

    def _lessons(self, tracks: Tracks, labels: Any, groups: Any) -> tuple[Lessons, dict[str, int]]:
        texts = types_of(tracks, labels)
        labelled = texts.is_not_null().to_numpy()
        usable = labelled & long_enough(tracks)
        skipped = {"no label": int((~labelled).sum()), "too few points": int((labelled & ~usable).sum())}
        names = texts.filter(usable).unique().sort().to_list()
        if not 2 <= len(names) <= MOST_TYPES:
            raise WakelineError(
                f"Training needs 2 to {MOST_TYPES} types with a track of {FEWEST_POINTS} or more points; "
                f"these {len(tracks):,} tracks have {len(names):,}. Check the labels."
            )
        types = texts.filter(usable).cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
        folds = deal_folds(types, groups_of(tracks, groups)[usable], FOLDS, self.seed)
        bare = replace(tracks, extra=None)
        lessons = Lessons(bare if usable.all() else bare[usable], types, names, folds)
        return lessons, {cause: count for cause, count in skipped.items() if count}

    @property
    def step_(self) -> float:
        return self.scorer_.extractor.step

    @property
    def window_(self) -> float:
        return self.scorer_.window

    def predict(self, tracks: Tracks) -> pl.DataFrame:
        """A row a track: track_id, type, confidence, plausible, likeliest.

        The type is "unknown", with confidence 0, for a track that is too short or unlike all in training.
        Where the labels were integers so are the types, and an unknown one is null.
        """
        return self.answers(ids_of(tracks), self._evidence(tracks))

    def predict_proba(self, tracks: Tracks) -> np.ndarray:
        """For each track the probability of each of `types_`, given that it is of one of them."""
        self.check_fitted()
        return self.calibration_.probabilities(self._evidence(tracks))

    def transform(self, tracks: Tracks) -> np.ndarray:
        """Each track's t-vector; NaN for a track that is too short."""
        self.check_input(tracks)
        return self.scorer_.t_vectors(tracks, self.threads)

    def stream(self, most_tracks: int = 100_000) -> TypeStream:
        """A classifier of live tracks, which keeps at most `most_tracks` of them."""
        self.check_fitted()
        return TypeStream(self, most_tracks)

    def check_input(self, tracks: Tracks) -> None:
        """Motion means the same on a plane in metres as on the Earth; a place does not."""
        self.check_fitted()
        by_place = "place" in self.scorer_.extractor.families
        check_tracks(tracks, "This TypeClassifier", self.geographic_ if by_place else None)

    def _evidence(self, tracks: Tracks) -> Evidence:
        self.check_input(tracks)
        return self.scorer_.evidence(tracks, self.threads, "Classifying")

    def answers(self, ids: pl.Series, evidence: Evidence) -> pl.DataFrame:
        """The table of `predict` for tracks with this evidence."""
        probabilities, count = self.calibration_.probabilities(evidence), len(self.types_)
        best, seen = probabilities.argmax(axis=1), evidence.seen > 0
        strange = evidence.strangeness > self.calibration_.strangest
        known = seen & ~strange
        plausible = (probabilities >= self.calibration_.floors) | (np.arange(count) == best[:, None])
        sets, which = np.unique((plausible | ~seen[:, None]) & ~strange[:, None], axis=0, return_inverse=True)
        listed = [", ".join(np.array(self.types_)[members]) or None for members in sets]
        names = pl.Series([*self.types_, UNKNOWN, None])
        names = names.cast(pl.Int64, strict=False) if self.numbered_ else names
        return pl.DataFrame(
            {
                "track_id": ids,
                "type": names.gather(np.where(known, best, count)),
                "confidence": np.where(known, probabilities.max(axis=1), 0.0),
                "plausible": pl.Series(listed, dtype=pl.String).gather(which.ravel()),
                "likeliest": names.gather(np.where(seen, best, count + 1)),
            }
        )

    def state(self) -> dict[str, Any]:
        parts = {"scorer": self.scorer_, "calibration": self.calibration_, "rules": self.rules_}
        plain: dict[str, Any] = {"types": self.types_, "counts": self.counts_, "skipped": self.skipped_}
        plain["numbered"] = self.numbered_
        return {**plain, "geographic": self.geographic_, **{name: state_of(p) for name, p in parts.items()}}

    def restore(self, state: Mapping[str, Any]) -> None:
        classes = {part.__name__: part for part in _PARTS}
        self.scorer_, self.calibration_, self.rules_ = (
            part_of(state[name], classes) for name in ("scorer", "calibration", "rules")
        )
        self.types_, self.counts_ = [str(name) for name in state["types"]], state["counts"]
        self.skipped_, self.geographic_ = dict(state["skipped"]), bool(state["geographic"])
        self.numbered_ = bool(state["numbered"])
        # One blank window through every part shows that their shapes agree.
        scaled = self.scorer_.scaler.scale(np.zeros((1, len(self.scorer_.extractor.names)), np.float32))
        self.answers(pl.Series([""]), Evidence(np.column_stack([[1.0], self.scorer_.judge(scaled)])))
        self.scorer_.embed(scaled)
