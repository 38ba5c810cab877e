"""ICMP and SSHNN-ICMP: algorithms 3 and 4 of the paper."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.calibration import WINDOW, p_values
from wakeline.monitor.checkpoints import Points
from wakeline.monitor.judging import Findings, Memory
from wakeline.monitor.paper.common import PaperJudge, Space, joined
from wakeline.tracks.collection import offsets_of


class Inductive(PaperJudge):
    """Nonconformity with a route is the K-th smallest directed STHD to the route's fixed references."""

    def __init__(self, space: Space, neighbours: int, members: list[list[np.ndarray]]) -> None:
        super().__init__(space, neighbours, members)
        self.scores = [np.empty(0) for _ in members]
        """Each route's calibration."""
        self.sequential = False
        self._values, self._offsets = joined([line for own in members for line in own])
        self._edges = offsets_of([len(own) for own in members])

    @property
    def fewest(self) -> int:
        return min(map(len, self.scores))

    def nonconformities(self, lines: list[np.ndarray]) -> np.ndarray:
        values, offsets = joined(lines)
        maxima = np.zeros((len(lines), self._edges[-1]))
        return self._after_each(values, offsets, np.arange(len(lines)), maxima)[offsets[1:] - 1]

    def assess(self, lines: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        return self._ranked(self.nonconformities(lines))

    def _ranked(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ranks = [p_values(np.sort(own), column) for own, column in zip(self.scores, scores.T, strict=True)]
        return scores, np.column_stack(ranks)

    def _after_each(
        self, values: np.ndarray, offsets: np.ndarray, slots: np.ndarray, maxima: np.ndarray
    ) -> np.ndarray:
        """The nonconformity with each route after each point."""
        scores, smallest = np.empty((len(values), len(self.members))), np.empty(self.neighbours)
        _run(values, offsets, slots, self._values, self._offsets, self._edges, maxima, smallest, scores)
        return np.sqrt(scores)

    def memory(self, slots: int) -> Memory:
        return {
            "maxima": np.zeros((slots, self._edges[-1])),
            "starts": np.zeros(slots),
            "begun": np.zeros(slots, bool),
            "alarmed": np.zeros(slots, bool),
        }

    def advance(self, points: Points, memory: Memory) -> Findings:
        if not self.sequential:
            return super().advance(points, memory)
        slots = points.slots
        new = (np.diff(points.offsets) > 0) & ~memory["begun"][slots]
        memory["starts"][slots[new]], memory["begun"][slots[new]] = (
            points.time[points.offsets[:-1][new]],
            True,
        )
        values = self.space.values(points, memory["starts"][slots])
        found = self.findings(
            *self._ranked(self._after_each(values, points.offsets, slots, memory["maxima"]))
        )
        low, alerts = found["p_value"] <= self.risk, []
        for slot, (first, end) in zip(slots, pairwise(points.offsets), strict=True):
            if not memory["alarmed"][slot] and low[first:end].any():
                row, memory["alarmed"][slot] = int(first + low[first:end].argmax()), True
                alerts.append((row, self.alert(values[row : row + 1], points, row, found["nearest"][row])))
        return Findings(found, np.arange(len(found)), alerts)

    def adopt(self, line: np.ndarray, route: int, score: float) -> None:
        self.scores[route] = np.append(self.scores[route], score)[-WINDOW:]

    def learn(self, finished: np.ndarray) -> None:
        for route, own in enumerate(self.scores):
            accepted = finished["score"][(finished["nearest"] == route) & ~finished["outlier"]]
            self.scores[route] = np.append(own, accepted)[-max(WINDOW, len(own)) :]

    def state(self) -> dict[str, Any]:
        return {**super().state(), "scores": self.scores, "sequential": self.sequential}


@kernel(_nrt=False)
def _run(
    values: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    references: np.ndarray,
    reference_offsets: np.ndarray,
    edges: np.ndarray,
    maxima: np.ndarray,
    smallest: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Algorithm 4 of Jiang, Liu, Ding, Sun and Jian, on squared distances."""
    for track in range(len(slots)):
        running = maxima[slots[track]]
        for row in range(offsets[track], offsets[track + 1]):
            for route in range(len(edges) - 1):
                last = min(len(smallest), edges[route + 1] - edges[route]) - 1
                for place in range(last + 1):
                    smallest[place] = np.inf
                for reference in range(edges[route], edges[route + 1]):
                    line = references[reference_offsets[reference] : reference_offsets[reference + 1]]
                    distance = running[reference] = _raised(running[reference], values[row], line)
                    for place in range(last + 1):
                        smallest[place], distance = (
                            min(smallest[place], distance),
                            max(smallest[place], distance),
                        )
                scores[row, route] = smallest[last]


@kernel(_nrt=False)
def _raised(maximum: float, point: np.ndarray, line: np.ndarray) -> float:
    """The larger of `maximum` and the squared distance from a point to the nearest point of a track."""
    least = np.inf
    for row in range(len(line)):
        squared = 0.0
        for column in range(len(point)):
            squared += (point[column] - line[row, column]) ** 2
        if squared <= maximum:
            return maximum
        least = min(least, squared)
    return least
