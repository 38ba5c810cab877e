"""Which objects to try in which roles, and when: those of the right types that come near one another."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from wakeline.activity.measures import Cases
from wakeline.activity.playbook import Playbook, Question
from wakeline.activity.recording import ranges
from wakeline.activity.scene import Scene
from wakeline.base.errors import WakelineError

#: Neighbours are looked for every so many steps.
TICK = 4
#: How many of the nearest objects are tried in each role, by the number of roles. It keeps a crowd linear.
NEAREST = {2: 16, 3: 12, 4: 6, 5: 4}
MOST_GROUP_BINDINGS = 100_000

#: An object, and its first and last step in a group.
Stay = tuple[int, int, int]


class Spans(NamedTuple):
    """Bindings of objects to roles, each from a first to a last step."""

    objects: np.ndarray
    first: np.ndarray
    last: np.ndarray

    def cases(self, scene: Scene) -> tuple[np.ndarray, Cases]:
        """A case for every step of every span, and before them the span of each."""
        owners, steps = ranges(self.first, self.last)
        return owners, Cases(scene, self.objects[owners], steps, self.first[owners], self.last[owners])

    def united(self) -> "Spans":
        """One span for those of a binding that touch or overlap."""
        rows: list[list[int]] = []
        for *objects, first, last in sorted(np.column_stack(self).tolist()):
            if rows and rows[-1][:-2] == objects and first <= rows[-1][-1] + 1:
                rows[-1][-1] = max(rows[-1][-1], last)
            else:
                rows.append([*objects, first, last])
        table = np.array(rows, np.int64).reshape(-1, self.objects.shape[1] + 2)
        return Spans(table[:, :-2], table[:, -2], table[:, -1])


class Binder:
    """Finds bindings in one scene."""

    def __init__(self, scene: Scene, playbook: Playbook) -> None:
        self.scene, self._playbook = scene, playbook
        self._kinds, self._kind_of = np.unique(scene.recording.types, return_inverse=True)
        self._objects, self._ticks = ranges(scene.first // TICK, scene.last // TICK)
        # A third axis puts ticks farther apart than any two places, so that one tree serves all times.
        self._apart = 2 * (np.ptp(scene.place.real) + np.ptp(scene.place.imag)) + 2
        self._points = self._points_of(self._objects, self._ticks)
        self._trees: dict[tuple[str, ...], tuple[Any, np.ndarray]] = {}

    def fits(self, wanted: Sequence[str]) -> np.ndarray:
        """For each object, whether it is of one of these types."""
        return np.array([self._playbook.fits(kind, wanted) for kind in self._kinds], bool)[self._kind_of]

    def nearby(self, question: Question) -> Spans:
        """Every stretch in which the other roles can be filled within reach of the first."""
        anchor, *others = question.roles.values()
        rows = np.flatnonzero(self.fits(anchor)[self._objects])
        objects = self._objects[rows, None]
        for wanted in others:
            tree, members = self._tree(wanted)
            count = NEAREST[len(question.roles)] + self._playbook.fits(anchor[0], wanted)
            anchors, back = np.unique(rows, return_inverse=True)
            found = tree.query(self._points[anchors], count, distance_upper_bound=self._reach(question))[1]
            near = np.r_[members, -1][found[back]]
            kept, rank = np.nonzero((near >= 0) & (near[:, :, None] != objects[:, None, :]).all(axis=2))
            rows, objects = rows[kept], np.column_stack([objects[kept], near[kept, rank]])
        return self._stretches(objects, self._ticks[rows], self.scene.steps(question.lasts / 2) + TICK)

    def around(self, spans: Spans, question: Question) -> tuple[np.ndarray, Spans]:
        """The spans with each object in reach in the question's last role; before them, their sources."""
        if spans.objects.shape[1] == len(question.roles):
            return np.arange(len(spans.first)), spans
        owners, ticks = ranges(spans.first // TICK, spans.last // TICK)
        tree, members = self._tree([*question.roles.values()][-1])
        found = tree.query_ball_point(self._points_of(spans.objects[owners, 0], ticks), self._reach(question))
        others = members[np.concatenate(found).astype(np.int64)]
        pairs = np.unique(np.repeat(owners, [len(near) for near in found]) * len(self._kind_of) + others)
        owners, others = np.divmod(pairs, len(self._kind_of))
        first = np.maximum(spans.first[owners], self.scene.first[others])
        last = np.minimum(spans.last[owners], self.scene.last[others])
        kept = (spans.objects[owners] != others[:, None]).all(axis=1) & (first <= last)
        objects = np.column_stack([spans.objects[owners], others])
        return owners[kept], Spans(objects[kept], first[kept], last[kept])

    def within(self, groups: Iterable[Sequence[Stay]], question: Question) -> tuple[np.ndarray, Spans]:
        """Every binding of each group's own members, and before them the group of each."""
        fitting = [self.fits(wanted) for wanted in question.roles.values()]
        rows = []
        for index, stays in enumerate(groups):
            choices = [[stay for stay in stays if fits[stay[0]]] for fits in fitting]
            if prod(map(len, choices)) > MOST_GROUP_BINDINGS:
                raise WakelineError(f"A group of {len(stays)} tracks is too large to search. Split it.")
            for binding in product(*choices):
                objects, firsts, lasts = zip(*binding, strict=True)
                if len(set(objects)) == len(objects) and max(firsts) <= min(lasts):
                    rows.append((index, max(firsts), min(lasts), *objects))
        table = np.array(rows, np.int64).reshape(-1, 3 + len(fitting))
        return table[:, 0], Spans(table[:, 3:], table[:, 1], table[:, 2])

    def _stretches(self, objects: np.ndarray, ticks: np.ndarray, margin: int) -> Spans:
        """Runs of ticks with one binding, widened by a margin of steps but kept to when all are in view."""
        order = np.lexsort((ticks, *objects.T[::-1]))
        objects, steps = objects[order], ticks[order] * TICK
        breaks = (objects[1:] != objects[:-1]).any(axis=1) | (np.diff(steps) > 2 * margin + TICK)
        heads, tails = np.r_[True, breaks][: len(steps)], np.r_[breaks, True][: len(steps)]
        objects = objects[heads]
        first = np.maximum(steps[heads] - margin, self.scene.first[objects].max(axis=1))
        last = np.minimum(steps[tails] + margin, self.scene.last[objects].min(axis=1))
        return Spans(objects[first <= last], first[first <= last], last[first <= last])

    def _reach(self, question: Question) -> float:
        return min(question.reach, self._apart - 1)

    def _points_of(self, objects: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        steps = np.clip(ticks * TICK, self.scene.first[objects], self.scene.last[objects])
        places = self.scene.place[self.scene.base[objects] + steps]
        return np.column_stack([places.real, places.imag, ticks * self._apart])

    def _tree(self, wanted: tuple[str, ...]) -> tuple[Any, np.ndarray]:
        """A search tree over the objects of these types at every tick, and the object of each point."""
        from scipy.spatial import KDTree

        if wanted not in self._trees:
            rows = self.fits(wanted)[self._objects]
            self._trees[wanted] = KDTree(self._points[rows], balanced_tree=False), self._objects[rows]
        return self._trees[wanted]
