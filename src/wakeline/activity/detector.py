"""`ActivityDetector`: typed tracks in, a timeline of operations with their participants out."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any, Self

import numpy as np
import polars as pl

from wakeline.activity.analysis import Analysis, empty_analysis, tabulate
from wakeline.activity.bindings import Binder, Stay
from wakeline.activity.cues import BENDS, Cues, feature_count
from wakeline.activity.events import Event, frame_of, read_events, stays_of
from wakeline.activity.groups import METHODS, check_positive, find_groups, group_stays
from wakeline.activity.induction import induce
from wakeline.activity.inference import Reasoner
from wakeline.activity.mebn.document import Entry
from wakeline.activity.playbook import Playbook, read_documents
from wakeline.activity.recognition import Recogniser
from wakeline.activity.recording import UNTYPED, members_of, record
from wakeline.activity.scene import Scene, sample_scene
from wakeline.activity.training import train
from wakeline.activity.units import scales_of, usual_sizes
from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.io.model_file import Model
from wakeline.tracks.collection import Tracks, check_tracks

GROUPINGS = ("roles", "windows", *(method for method in METHODS if method.startswith(("motion", "ga"))))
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
        """Learn from a table of label, start, end and track_ids. What is not labelled did not happen.

        Sets `examples_` and `skipped_`, the events used by operation and those left out by cause, and
        `learned_`, the labels that the theory lacked.
        """
        self._check(tracks)
        if not len(tracks):
            raise WakelineError("There are no tracks to learn from.")
        playbook = Playbook(read_documents(self.theory or "deck"))
        scene, scale = self._scene(tracks, playbook, None)
        labelled, skipped = read_events(events, scene)
        known, novel = sort_labels(labelled, Binder(scene, playbook), playbook)
        if not known and self.theory is None:
            playbook = Playbook([])
            scene, scale = self._scene(tracks, playbook, None)
            labelled, skipped = read_events(events, scene)
            known, novel = sort_labels(labelled, Binder(scene, playbook), playbook)
        labelled = [event._replace(label=known.get(event.label, event.label)) for event in labelled]
        if novel:
            playbook = Playbook([*playbook.documents, induce(labelled, novel, scene, playbook)])
            scene, scale = self._scene(tracks, playbook, scale)
        reasoner = Reasoner(playbook)
        taught = train(Recogniser(reasoner, scene), labelled, self.threshold)
        counts = Counter(event.label for event in labelled)
        self.reasoner_, self.scale_, self.learned_ = reasoner, scale, list(novel)
        self.examples_ = {name: counts.pop(name) for name in taught}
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
            self._found_groups(recogniser.scene)
            if groups is None
            else _given(groups, tracks, recogniser.scene)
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
        return pl.DataFrame(recogniser.scores(_given(groups, tracks, recogniser.scene)))

    def _recogniser(self, tracks: Tracks, join: bool) -> tuple[Recogniser, float]:
        if hasattr(self, "reasoner_"):
            reasoner = self.reasoner_
        else:
            reasoner = _untrained(
                tuple((d.source, d.document) for d in read_documents(self.theory or "deck"))
            )
        scene, scale = self._scene(tracks, reasoner.playbook, getattr(self, "scale_", None), join)
        recogniser = Recogniser(reasoner, scene)
        anchors = [
            kind for o in reasoner.playbook.operations.values() for kind in [*o.question.roles.values()][0]
        ]
        if set(scene.recording.types) == {UNTYPED} and not reasoner.playbook.fits(UNTYPED, anchors):
            raise WakelineError(
                f"The tracks have no types. Add a column 'type', with values such as: {', '.join(sorted(set(anchors)))}."
            )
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

    def _found_groups(self, scene: Scene) -> list[list[Stay]] | None:
        if self.grouping == "roles":
            return None
        objects, first, last = np.arange(len(scene.first)), scene.first, scene.last
        if self.grouping == "windows":
            labels, objects, *times = group_stays(scene.to_tracks())
            first, last = (np.rint(time / scene.interval).astype(np.int64) for time in times)
        else:
            labels = find_groups(scene.to_tracks(), self.grouping)
        stays = list(zip(objects.tolist(), first.tolist(), last.tolist(), strict=True))
        return [[stays[index] for index in members] for members in members_of(labels)]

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
        """The theory's text is kept too, so that a model needs no other file."""
        playbook = self.reasoner_.playbook
        return {
            "documents": [[os.path.basename(entry.source), entry.document] for entry in playbook.documents],
            "tables": [[*name, table.tolist()] for name, table in playbook.theory.tables.items()],
            "cues": [[name, *cues] for name, cues in self.reasoner_.cues.items()],
            "margins": list(self.reasoner_.margins.items()),
            "scale": self.scale_,
            "learned": self.learned_,
            "examples": list(self.examples_.items()),
            "skipped": self.skipped_,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        playbook = Playbook([Entry.parse(text, source) for source, text in state["documents"]])
        tables = playbook.theory.tables
        for name, kind, table in state["tables"]:
            tables[name, kind] = np.array(table, np.float64).reshape(tables[name, kind].shape)
        roles = {o.question.variable: len(o.question.roles) for o in playbook.operations.values()}
        cues = {}
        for name, knots, heights, bias, lasts in state["cues"]:
            shape = feature_count(roles[name]), len(BENDS)
            cues[name] = Cues(knots.reshape(shape), heights.reshape(shape), float(bias), float(lasts))
        margins = {name: [float(start), float(end)] for name, (start, end) in state["margins"]}
        self.reasoner_, self.scale_ = Reasoner(playbook, cues, margins), float(state["scale"])
        self.learned_, self.examples_ = list(state["learned"]), dict(state["examples"])
        self.skipped_ = dict(state["skipped"])


@cache
def _untrained(documents: tuple[tuple[str, str], ...]) -> Reasoner:
    return Reasoner(Playbook([Entry.parse(text, source) for source, text in documents]))


def sort_labels(
    events: list[Event], binder: Binder, playbook: Playbook
) -> tuple[dict[str, str], dict[str, list[Event]]]:
    """The operation of each label that the theory knows, and the events of every other label.

    A label is known only if most of its events can fill that operation's roles.
    """
    by_label = defaultdict(list)
    for event in events:
        by_label[event.label].append(event)
    known = {}
    for label, own in by_label.items():
        if (operation := playbook.operation_of(label)) and not operation.learned:
            groups = [[(member, 0, 0) for member in event.objects] for event in own]
            if 2 * len(set(binder.within(groups, operation.question)[0])) >= len(own):
                known[label] = operation.name
    return known, {label: own for label, own in sorted(by_label.items()) if label not in known}


def _given(groups: Any, tracks: Tracks, scene: Scene) -> list[list[Stay]]:
    if not (hasattr(groups, "columns") or isinstance(groups, Mapping)):
        if np.shape(groups) != (len(tracks),):
            raise WakelineError(
                f"Give groups as a table with track_ids, or as {len(tracks)} labels, one a track."
            )
        groups = {"track_ids": [tracks.ids[members].tolist() for members in members_of(np.asarray(groups))]}
    stays, faults = stays_of(frame_of(groups, "track_ids"), scene)
    for row, fault in enumerate(faults):
        if fault:
            raise WakelineError(
                f"Group {row} cannot be used: {fault}. Its ids and times must be the tracks'."
            )
    return stays
