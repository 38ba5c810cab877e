"""`ActivityDetector`: typed tracks in, a timeline of operations with their participants out."""

import os
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Self

import numpy as np
import polars as pl

from wakeline.activity.analysis import Analysis, empty_analysis, tabulate
from wakeline.activity.candidates import GROUPINGS, found_groups, given_groups
from wakeline.activity.events import read_events
from wakeline.activity.groups import check_positive
from wakeline.activity.induction import induce, known_labels
from wakeline.activity.inference import Reasoner
from wakeline.activity.mebn.document import Entry
from wakeline.activity.playbook import Playbook, read_documents
from wakeline.activity.recognition import Recogniser
from wakeline.activity.recording import UNTYPED, record
from wakeline.activity.scene import Scene, sample_scene
from wakeline.activity.training import train
from wakeline.activity.units import scales_of, usual_sizes
from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.io.model_file import Model
from wakeline.tracks.collection import Tracks, check_tracks

INTERVAL = 0.25


class ActivityDetector(Model):
    """Recognises what groups of objects do, by the method of Guo, Qin, Du, Luo and Wang.

    A track's type is its column `type`. Boxes in the columns `w` and `h` are used where present, and a column
    `scene` keeps recordings apart. The detector predicts from its theory alone until it is fitted.

    Args:
        theory: "deck", "vehicles" or the path of a theory file. By default "deck", unless `fit` meets none
            of its labels. Labels that the theory lacks are learned from their examples.
        grouping: who is tried together. "roles" takes whatever is near and of the right type; "windows"
            takes the groups of `find_groups_over_time`; a method's name takes those of `find_groups`.
        interval: seconds between two steps. By default 0.25, or half the time between points if longer.
        scale: the tracks' units a metre. By default it is judged from the sizes or speeds of known types.
        threshold: the chance above which an operation takes place.
        join: whether to join broken tracks first.
    """

    kind = "activity"

    def __init__(
        self,
        theory: PathLike | None = None,
        *,
        grouping: str = "roles",
        interval: float | None = None,
        scale: float | None = None,
        threshold: float = 0.5,
        join: bool = True,
    ) -> None:
        self.theory = theory
        self.grouping = grouping
        self.interval = interval
        self.scale = scale
        self.threshold = threshold
        self.join = join

    def fit(self, tracks: Tracks, events: Any) -> Self:
        """Learn from a table or file of label, start, end and track_ids. What is not labelled did not happen.

        Sets `examples_` and `skipped_`, the events used by label and those left out by cause;
        `learned_`, the labels that the theory lacked; and `ignored_`, its operations that went unlabelled.
        """
        self._check(tracks)
        if not len(tracks):
            raise WakelineError("There are no tracks to learn from.")
        playbook = Playbook(read_documents(self.theory or "deck"))
        scene, scale = self._scene(tracks, playbook, None)
        labelled, skipped = read_events(events, scene)
        known = known_labels(labelled, scene, playbook)
        if not known and self.theory is None:  # This is no deck: its types and sizes would only mislead.
            playbook = Playbook([])
            scene, scale = self._scene(tracks, playbook, None)
            labelled, skipped = read_events(events, scene)
        novel = sorted({event.label for event in labelled} - set(known))
        labels = {known[event.label]: event.label for event in labelled[::-1] if event.label in known}
        labelled = [event._replace(label=known.get(event.label, event.label)) for event in labelled]
        if novel:
            playbook = Playbook([*playbook.documents, induce(labelled, novel, scene, playbook)])
            scene, scale = self._scene(tracks, playbook, scale)
        reasoner = Reasoner(playbook, labels=labels)
        taught = train(Recogniser(reasoner, scene), labelled, self.threshold, novel)
        counts = Counter(event.label for event in labelled)
        self.reasoner_, self.scale_, self.learned_, self.ignored_ = reasoner, scale, novel, reasoner.ignored
        self.examples_ = {reasoner.label(name): counts.pop(name) for name in taught}
        self.skipped_ = dict(Counter(skipped) + Counter({"participants never near": counts.total()}))
        return self

    def predict(self, tracks: Tracks, groups: Any = None) -> pl.DataFrame:
        """A row an occurrence, in order of time: operation, start, end, probability, track_ids.

        With `groups` (see `score_groups`), only members of one group can work together.
        """
        return self.analyse(tracks, groups).operations

    def analyse(self, tracks: Tracks, groups: Any = None) -> Analysis:
        """The operations, as from `predict`, and the breaches of the theory's safety rules."""
        self._check(tracks)
        if not len(tracks):
            return empty_analysis(tracks.dated)
        recogniser, scale = self._recogniser(tracks, join=groups is None)
        stays = (
            found_groups(recogniser.scene, self.grouping)
            if groups is None
            else given_groups(groups, tracks, recogniser.scene)
        )
        episodes = recogniser.episodes(self.threshold, stays)
        return tabulate(recogniser, episodes, recogniser.breaches(episodes), scale)

    def score_groups(self, tracks: Tracks, groups: Any) -> pl.DataFrame:
        """A row a group and a column an operation, with the chance that the group performs it.

        `groups` is a table with track_ids and optionally start and end, or one label a track as from
        `find_groups`; then the rows are in the labels' sorted order.
        """
        self._check(tracks)
        if not len(tracks):
            raise WakelineError("There are no tracks to score.")
        recogniser, _ = self._recogniser(tracks, join=False)
        return pl.DataFrame(recogniser.scores(given_groups(groups, tracks, recogniser.scene)))

    def _recogniser(self, tracks: Tracks, join: bool) -> tuple[Recogniser, float]:
        if hasattr(self, "reasoner_"):
            reasoner = self.reasoner_
        else:
            reasoner = _untrained(
                tuple((d.source, d.document) for d in read_documents(self.theory or "deck"))
            )
        scene, scale = self._scene(tracks, reasoner.playbook, getattr(self, "scale_", None), join)
        recogniser = Recogniser(reasoner, scene)
        _check_typed(scene, reasoner.playbook)
        return recogniser, scale

    def _scene(
        self, tracks: Tracks, playbook: Playbook, fitted: float | None, join: bool = True
    ) -> tuple[Scene, float]:
        """The tracks as a scene in the theory's unit, and how many of their units make one."""
        recording = record(tracks, playbook.type_of, self.join and join)
        scene = sample_scene(
            recording, self.interval or max(INTERVAL, recording.period / 2), playbook.smoothing
        )
        scales = np.full(len(scene.first), self.scale) if self.scale else scales_of(scene, playbook, fitted)
        return scene.scaled(scales, usual_sizes(scene, playbook)), float(np.median(scales))

    def _check(self, tracks: Tracks) -> None:
        check_tracks(tracks, "ActivityDetector")
        check_positive(interval=self.interval, scale=self.scale, threshold=self.threshold)
        if not self.threshold < 1:
            raise WakelineError(f"threshold must be a chance between 0 and 1, not {self.threshold!r}.")
        if self.grouping not in GROUPINGS:
            raise WakelineError(
                f"There is no grouping {self.grouping!r}. Choose from: {', '.join(GROUPINGS)}."
            )

    def learned_theory(self) -> str:
        """The text of a theory file for the labels in `learned_`, to read or to build on."""
        self.check_fitted()
        return self.reasoner_.playbook.documents[-1].document if self.learned_ else ""

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"theory": self.theory and os.fspath(self.theory)}

    def state(self) -> dict[str, Any]:
        counts = {"examples": list(self.examples_.items()), "skipped": self.skipped_}
        return {**self.reasoner_.state(), "scale": self.scale_, "learned": self.learned_, **counts}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.reasoner_, self.scale_ = Reasoner.restored(state), float(state["scale"])
        self.learned_, self.examples_ = list(state["learned"]), dict(state["examples"])
        self.skipped_, self.ignored_ = dict(state["skipped"]), self.reasoner_.ignored


def _check_typed(scene: Scene, playbook: Playbook) -> None:
    wanted = {
        kind for o in playbook.operations.values() for kinds in o.question.roles.values() for kind in kinds
    }
    if not wanted:
        raise WakelineError(f"{playbook.documents[-1].source} has no operations. Add one, or extend 'deck'.")
    if set(scene.recording.types) == {UNTYPED} and not playbook.fits(UNTYPED, list(wanted)):
        raise WakelineError(
            f"The tracks have no types. Add a column 'type' with some of: {', '.join(sorted(wanted))}."
        )


@lru_cache(8)
def _untrained(documents: tuple[tuple[str, str], ...]) -> Reasoner:
    return Reasoner(Playbook([Entry.parse(text, source) for source, text in documents]))
