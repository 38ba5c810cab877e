"""CMC, the transductive baseline: algorithm 2 of the paper, with HD-KNN or STHD-KNN."""

from __future__ import annotations

import numpy as np

from wakeline.distances.matrix import pairwise
from wakeline.distances.sequences import Sequences
from wakeline.monitor.paper.common import PaperJudge, Space, joined


class Transductive(PaperJudge):
    """Nonconformity is the sum of the K smallest distances within a route, with the new track counted in."""

    def __init__(self, space: Space, neighbours: int, members: list[list[np.ndarray]]) -> None:
        super().__init__(space, neighbours, members)
        self._nearest = []
        for own in members:
            within = _distances(own, own)
            np.fill_diagonal(within, np.inf)
            self._nearest.append(self._smallest(within))

    @property
    def fewest(self) -> int:
        return min(map(len, self.members))

    def assess(self, lines: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        distances = _distances(lines, [line for own in self.members for line in own])
        by_route = np.split(distances, np.cumsum([len(own) for own in self.members])[:-1], axis=1)
        scores, p_values = np.empty((2, len(lines), len(self.members)))
        for route, (apart, nearest) in enumerate(zip(by_route, self._nearest, strict=True)):
            count = min(self.neighbours, len(nearest))
            theirs = nearest[:, : count - 1].sum(axis=1) + np.minimum(nearest[:, count - 1], apart)
            scores[:, route] = np.sort(apart, axis=1)[:, :count].sum(axis=1)
            p_values[:, route] = (1 + (theirs >= scores[:, route, None]).sum(axis=1)) / (len(nearest) + 1)
        return scores, p_values

    def adopt(self, line: np.ndarray, route: int, score: float) -> None:
        apart = _distances([line], self.members[route])
        old = self._smallest(np.column_stack([self._nearest[route], apart[0]]))
        self._nearest[route] = np.vstack([old, self._smallest(apart)])
        self.members[route].append(line)

    def _smallest(self, distances: np.ndarray) -> np.ndarray:
        """The K smallest of each row, filled up with infinity."""
        padded = np.pad(distances, [(0, 0), (0, self.neighbours)], constant_values=np.inf)
        return np.sort(padded, axis=1)[:, : self.neighbours]


def _distances(a: list[np.ndarray], b: list[np.ndarray]) -> np.ndarray:
    return pairwise(Sequences(*joined(a)), Sequences(*joined(b)), "hausdorff", threads=1)
