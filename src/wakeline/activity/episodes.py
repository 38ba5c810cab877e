"""From a chance at every step to episodes, and the paper's rules for choosing among them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from wakeline.activity.bindings import Spans
from wakeline.activity.playbook import Operation
from wakeline.activity.scene import Scene

#: The longest that participants may take to come into view, or to leave it, one after another; in seconds.
STAGGER = 30.0
#: Whether an object makes steady way is judged over strides of this many seconds.
STRIDE = 3.0


@dataclass(frozen=True)
class Episode:
    """One occurrence of an operation."""

    operation: Operation
    objects: tuple[int, ...]
    """Those in its roles, in order."""
    first: int
    last: int
    probability: float
    helpers: tuple[int, ...] = ()

    @property
    def members(self) -> tuple[int, ...]:
        return self.objects + self.helpers

    @property
    def length(self) -> int:
        return self.last - self.first + 1

    def overlap(self, first: int, last: int) -> int:
        return max(min(self.last, last) - max(self.first, first) + 1, 0)


def spans_of(episodes: list[Episode]) -> Spans:
    """The bindings of some episodes of one operation."""
    columns = zip(*((episode.objects, episode.first, episode.last) for episode in episodes), strict=True)
    return Spans(*map(np.array, columns))


def moving_means(chances: np.ndarray, spans: Spans, owners: np.ndarray, width: int) -> np.ndarray:
    """The mean over `width` steps around each case. The window stays inside the case's span."""
    lengths = spans.last - spans.first + 1
    ends = np.cumsum(lengths)[owners]
    widths = np.minimum(max(width, 1), lengths[owners])
    low = np.clip(np.arange(len(chances)) - widths // 2, ends - lengths[owners], ends - widths)
    sums = np.r_[0, np.cumsum(chances)]
    return (sums[low + widths] - sums[low]) / widths


def runs(
    chances: np.ndarray, spans: Spans, owners: np.ndarray, threshold: float, shortest: int
) -> Iterator[tuple[int, int, int, float]]:
    """The span, first step, last step and mean chance of each stretch above the threshold.

    Chances are smoothed over a quarter of the `shortest` stretch, and dips of half of it are bridged.
    """
    above = np.flatnonzero(moving_means(chances, spans, owners, shortest // 4 | 1) > threshold)
    breaks = (np.diff(owners[above]) != 0) | (np.diff(above) > shortest // 2 + 1)
    heads, tails = above[np.r_[True, breaks][: len(above)]], above[np.r_[breaks, True][: len(above)]]
    shifts = spans.last + 1 - np.cumsum(spans.last - spans.first + 1)
    for head, tail in zip(heads.tolist(), tails.tolist(), strict=True):
        if tail - head + 1 >= shortest:
            shift = int(shifts[owners[head]])
            yield int(owners[head]), head + shift, tail + shift, float(chances[head : tail + 1].mean())


class Selection:
    """Takes episodes from the highest rank down. Each keeps only the steps that no earlier one explains.

    A step is explained if all the episode's objects are busy, or any that can do only one thing at a time.
    """

    def __init__(self, scene: Scene, exclusive: np.ndarray, episodes: list[Episode]) -> None:
        self._scene, self._exclusive = scene, exclusive
        self._busy = np.zeros(len(scene.place), bool)
        self.chosen: list[Episode] = []
        self._growing: dict[tuple[str, int], set[int]] = defaultdict(set)
        for episode in sorted(episodes, key=_merit, reverse=True):
            if not self._merge(episode):
                for part in self._unexplained(episode):
                    self.chosen.append(self._with_entry_and_exit(part))
                    self._claim(len(self.chosen) - 1)

    def _unexplained(self, episode: Episode) -> list[Episode]:
        objects = list(episode.objects)
        busy = self._busy[self._scene.base[objects, None] + np.arange(episode.first, episode.last + 1)]
        explained = busy.all(axis=0) | busy[self._exclusive[objects]].any(axis=0)
        if not explained.any():
            return [episode]
        if episode.operation.ordered:  # A change happens once: half of it is not another.
            return [episode] if explained.mean() < 0.25 else []
        edges = episode.first + np.flatnonzero(np.diff(np.r_[True, explained, True])).reshape(-1, 2)
        shortest = max(self._scene.steps(episode.operation.at_least), 2)
        return [replace(episode, first=a, last=b - 1) for a, b in edges.tolist() if b - a >= shortest]

    def _with_entry_and_exit(self, episode: Episode) -> Episode:
        """Take in the time in which the participants come into view, or leave it, one after another."""
        if episode.operation.ordered:
            return episode
        scene, objects = self._scene, list(episode.objects)
        first, last, slack = [episode.first], [episode.last], scene.steps(episode.operation.question.lasts)
        if episode.first - scene.first[objects].max() <= slack:
            first += [scene.first[i] for i in objects if self._carries_on(i, episode.first, scene.first[i])]
        if scene.last[objects].min() - episode.last <= slack:
            last += [scene.last[i] for i in objects if self._carries_on(i, episode.last, scene.last[i])]
        return replace(episode, first=int(min(first)), last=int(max(last)))

    def _carries_on(self, member: int, *ends: int) -> bool:
        """Whether an object is free and makes steady way between two steps that are not far apart."""
        rows = slice(self._scene.base[member] + min(ends), self._scene.base[member] + max(ends) + 1)
        if rows.stop - rows.start > self._scene.steps(STAGGER) or self._busy[rows].any():
            return False
        places, lag = self._scene.place[rows], max(self._scene.steps(STRIDE), 1)
        ways = places[lag:] - places[:-lag]
        return not len(ways) or np.abs(ways).min() > 0.4 * np.abs(ways).mean() < 0.5 * np.abs(ways.mean())

    def _merge(self, episode: Episode) -> bool:
        """Add the episode's objects to a chosen one of its operation that shares one, if there is room."""
        operation = episode.operation
        for index in sorted({i for member in episode.objects for i in self._growing[operation.name, member]}):
            chosen = self.chosen[index]
            new = tuple(member for member in episode.objects if member not in chosen.members)
            together = 2 * chosen.overlap(episode.first, episode.last) >= max(chosen.length, episode.length)
            if together and len(chosen.members) + len(new) <= operation.most:
                self.chosen[index] = replace(chosen, helpers=chosen.helpers + new)
                self._claim(index)
                return True
        return False

    def _claim(self, index: int) -> None:
        episode, scene = self.chosen[index], self._scene
        for member in episode.members:
            first, last = max(episode.first, scene.first[member]), min(episode.last, scene.last[member])
            self._busy[scene.base[member] + first : scene.base[member] + max(last + 1, first)] = True
            if episode.operation.most > len(episode.objects):
                self._growing[episode.operation.name, member].add(index)


def _merit(episode: Episode) -> tuple[tuple[bool, int], float]:
    """Within one rank, a long episode goes before a short one of much the same probability."""
    return episode.operation.rank, episode.probability * (1 - 1 / (2 + episode.length)) ** 2
