"""Operations in a scene, breaches of safety rules, and scores for given groups."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wakeline.activity.bindings import Binder, Spans, Stay
from wakeline.activity.episodes import Episode, Selection, moving_means, runs, spans_of
from wakeline.activity.inference import Reasoner
from wakeline.activity.playbook import Operation, Question, Rule
from wakeline.activity.scene import Scene
from wakeline.base.progress import stage

#: An optional role is filled by an object that meets its conditions for this share of the episode.
HELPING = 0.5
#: A breach that stops for no more than this many seconds goes on.
PAUSE = 2.0


class Breach(NamedTuple):
    """A stretch in which a safety rule's conditions hold during an episode."""

    rule: Rule
    episode: Episode
    others: tuple[int, ...]
    first: int
    last: int
    probability: float


class Recogniser:
    """Asks a reasoner's questions of one scene."""

    def __init__(self, reasoner: Reasoner, scene: Scene) -> None:
        self.reasoner, self.scene, self.playbook = reasoner, scene, reasoner.playbook
        self.binder = Binder(scene, self.playbook)

    @property
    def operations(self) -> list[Operation]:
        """Those that are looked for."""
        return [each for name, each in self.playbook.operations.items() if name not in self.reasoner.ignored]

    def episodes(self, threshold: float, groups: Sequence[Sequence[Stay]] | None = None) -> list[Episode]:
        """The operations that take place, among nearby objects or only within the `groups`."""
        found: list[Episode] = []
        with stage("Recognising operations", len(self.operations)) as advance:
            for operation in self.operations:
                if groups is None:
                    spans = self.binder.nearby(operation.question)
                else:
                    spans = self.binder.within(groups, operation.question)[1].united()
                found += self._with_helpers(self._candidates(operation, spans, threshold))
                advance(1)
        types = self.scene.recording.types
        exclusive = [kind for kind in set(types) if self.playbook.trait(kind, "exclusive")[1]]
        chosen = Selection(self.scene, np.isin(types, exclusive), found).chosen
        return sorted(chosen, key=lambda episode: (episode.first, episode.last, episode.objects))

    def breaches(self, episodes: list[Episode]) -> list[Breach]:
        """Where a rule is broken during these episodes."""
        breaches = []
        for rule in self.playbook.rules:
            if watched := [episode for episode in episodes if episode.operation.name == rule.during]:
                sources, spans = self.binder.around(self._in_view(watched), rule.question)
                for span, first, last, chance in runs(*self._chances(rule.question, spans), 0.5, 1):
                    episode = watched[sources[span]]
                    others = tuple(spans.objects[span, len(episode.objects) :].tolist())
                    breaches.append(Breach(rule, episode, others, first, last, chance))
        return _merged(breaches, self.scene.steps(PAUSE))

    def scores(self, groups: Sequence[Sequence[Stay]]) -> dict[str, np.ndarray]:
        """For each operation, the chance that each group performs it and none with more participants."""
        operations = self.operations
        best = {operation.name: np.zeros(len(groups)) for operation in operations}
        for operation in operations:
            sources, spans = self.binder.within(groups, operation.question)
            chances, _, owners = self._chances(operation.question, spans)
            means = moving_means(chances, spans, owners, self.scene.steps(operation.question.lasts))
            np.maximum.at(best[operation.name], sources[owners], means)
        scores = {}
        for operation in operations:
            higher = [best[other.name] for other in operations if other.covers(operation)]
            scores[self.reasoner.label(operation.name)] = best[operation.name] * (
                1 - np.max(higher, axis=0, initial=0)
            )
        return scores

    def _chances(self, question: Question, spans: Spans) -> tuple[np.ndarray, Spans, np.ndarray]:
        owners, cases = spans.cases(self.scene)
        return self.reasoner.chances(question, cases), spans, owners

    def _candidates(self, operation: Operation, spans: Spans, threshold: float) -> list[Episode]:
        shortest = max(self.scene.steps(operation.at_least), 2)
        return [
            Episode(operation, tuple(spans.objects[span].tolist()), first, last, chance)
            for span, first, last, chance in runs(
                *self._chances(operation.question, spans), threshold, shortest
            )
        ]

    def _with_helpers(self, episodes: list[Episode]) -> list[Episode]:
        """The episodes of one operation, with whatever fills its optional roles."""
        for question in episodes[0].operation.optional if episodes else ():
            sources, spans = self.binder.around(spans_of(episodes), question)
            chances, _, owners = self._chances(question, spans)
            steps = np.bincount(owners, chances > 0.5, len(sources))
            for source, helper, count in zip(sources, spans.objects[:, -1].tolist(), steps, strict=True):
                episode = episodes[source]
                if count >= HELPING * episode.length and helper not in episode.helpers:
                    episodes[source] = replace(episode, helpers=(*episode.helpers, helper))
        return episodes

    def _in_view(self, episodes: list[Episode]) -> Spans:
        """The episodes' spans, cut to when all roles are in view."""
        objects, first, last = spans_of(episodes)
        first = np.maximum(first, self.scene.first[objects].max(axis=1))
        return Spans(objects, first, np.minimum(last, self.scene.last[objects].min(axis=1)))


def _merged(breaches: list[Breach], pause: int) -> list[Breach]:
    """One breach for all that offend against a rule in an episode, unless it stops for over `pause` steps."""
    series: dict[tuple[str, int], list[Breach]] = defaultdict(list)
    for breach in sorted(breaches, key=lambda breach: breach.first):
        earlier = series[breach.rule.name, id(breach.episode)]
        if earlier and breach.first - earlier[-1].last <= pause:
            before = earlier.pop()
            breach = before._replace(
                others=tuple(dict.fromkeys(before.others + breach.others)),
                last=max(before.last, breach.last),
                probability=max(before.probability, breach.probability),
            )
        earlier.append(breach)
    return sorted((breach for kept in series.values() for breach in kept), key=lambda breach: breach.first)
