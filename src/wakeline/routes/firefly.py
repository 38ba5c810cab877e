"""CFA-DBSCAN (Su and Lan): DBSCAN with its radius and count tuned by the core firefly algorithm."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.base.errors import WakelineError
from wakeline.routes.labelling import groups_of, labels_of
from wakeline.routes.shapes import spread_over
from wakeline.routes.spanning import Tree, spanning_tree

#: The counts, and the number of radii, that the fireflies choose from.
COUNTS, RADII = (3, 4, 5, 6, 8, 10, 13, 16, 20), 96
#: The silhouette is averaged over at most this many items.
MOST_JUDGES = 600
#: Below this score there is no structure, and all items make one cluster.
FAINTEST = 0.1
CORE_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Clustering:
    labels: np.ndarray
    """0 for the largest cluster, and -1 for noise."""
    radius: float
    count: int
    """How many items, itself included, lie within the radius of a core item."""
    score: float
    """What the fireflies sought: see `Scanner.score`."""


def cfa_dbscan(
    distances: Any,
    *,
    fireflies: int = 100,
    rounds: int = 200,
    step: float = 0.8,
    absorption: float = 1.0,
    detail: float = 1.0,
    seed: int = 0,
) -> Clustering:
    """Cluster the items of a square, symmetric distance matrix. The radius found is divided by `detail`."""
    if fireflies < 1 or rounds < 1 or not detail > 0:
        raise WakelineError("fireflies and rounds must be 1 or more, and detail above 0.")
    scanner = Scanner(_checked(distances))
    if len(scanner.distances) < COUNTS[0]:
        return Clustering(np.full(len(scanner.distances), -1), 0.0, COUNTS[0], 0.0)
    radii, counts = scanner.radii(), [count for count in COUNTS if count <= len(scanner.distances)]

    @cache
    def score(radius: int, count: int) -> float:
        return scanner.score(scanner.labels(radii[radius], counts[count]))

    def cells(places: np.ndarray) -> list[list[int]]:
        return np.round(places * (len(radii) - 1, len(counts) - 1)).astype(int).tolist()

    def brightness(places: np.ndarray) -> np.ndarray:
        return np.array([score(*cell) for cell in cells(places)])

    [best] = cells(core_firefly(brightness, fireflies, rounds, step, absorption, seed)[None])
    radius, count = (radii[best[0]], counts[best[1]]) if score(*best) >= FAINTEST else (radii[-1], counts[0])
    labels = scanner.labels(radius / detail, count)
    return Clustering(
        labels_of(groups_of(labels), len(labels)), float(radius / detail), count, scanner.score(labels)
    )


def core_firefly(
    brightness: Callable[[np.ndarray], np.ndarray],
    fireflies: int,
    rounds: int,
    step: float,
    absorption: float,
    seed: int,
) -> np.ndarray:
    """The brightest place found in the unit square.

    Each round, the brightest fifth fly toward their nearest brighter one, and the rest are drawn afresh.
    """
    random = np.random.default_rng(seed)
    places, cores = random.random((fireflies, 2)), max(round(CORE_SHARE * fireflies), 1)
    best, best_light = places[0], -np.inf
    for _ in range(rounds):
        light = brightness(places)
        ranked = np.argsort(-light, kind="stable")[:cores]
        core, light = places[ranked], light[ranked]
        if light[0] > best_light:
            best, best_light = core[0], light[0]
        apart = np.where(light > light[:, None], np.square(core - core[:, None]).sum(axis=2), np.inf)
        pull = (
            np.where(np.isfinite(apart).any(axis=1, keepdims=True), core[apart.argmin(axis=1)], best) - core
        )
        attraction = np.exp(-absorption * np.square(pull).sum(axis=1, keepdims=True))
        # The random step shrinks with the way left to go, so that a firefly settles and does not oscillate.
        jitter = step * np.minimum(np.abs(pull) + 1 / RADII, 1.0) * (random.random(core.shape) - 0.5)
        places = np.vstack(
            (np.clip(core + attraction * pull + jitter, 0, 1), random.random((fireflies - cores, 2)))
        )
    return best


class Scanner:
    """DBSCAN at any radius and count in linear time, from sorted neighbours and spanning trees."""

    def __init__(self, distances: np.ndarray) -> None:
        self.distances = distances
        self.neighbours = np.empty((len(distances), min(COUNTS[-1], len(distances))), np.int64)
        for first in range(0, len(distances), 512):
            rows, most = distances[first : first + 512], self.neighbours.shape[1]
            near = np.argpartition(rows, most - 1, axis=1)[:, :most]
            order = np.lexsort((near, np.take_along_axis(rows, near, axis=1)))
            self.neighbours[first : first + 512] = np.take_along_axis(near, order, axis=1)
        self.reaches = np.take_along_axis(distances, self.neighbours, axis=1)
        self._judges = spread_over(np.arange(len(distances)), MOST_JUDGES)
        self._judged = np.ascontiguousarray(distances[self._judges].T)
        self._trees: dict[int, Tree] = {}
        self._scores: dict[bytes, float] = {}

    def radii(self) -> np.ndarray:
        """Rising radii, from one that leaves most items noise to one that joins them all."""
        heights = self._tree(COUNTS[0]).heights[1:]
        if not heights.any():
            return np.zeros(1)
        return np.geomspace(np.quantile(heights[heights > 0], 0.1) / 2, 1.01 * float(heights.max()), RADII)

    def labels(self, radius: float, count: int) -> np.ndarray:
        """Clusters of core items, each widened by the items whose nearest core item is one of its own."""
        return _scan(*self._tree(count), self.neighbours, self.reaches, float(radius), count)

    def score(self, labels: np.ndarray) -> float:
        """The mean silhouette, discounted if the clusters are lopsided, less the share of noise.

        The silhouette alone rewards calling most items noise, or one huge cluster beside a tiny one.
        """
        key = labels.astype(np.int32).tobytes()
        if key not in self._scores:
            self._scores[key] = self._judge(labels) if labels.max() > 0 else 0.0
        return self._scores[key]

    def _tree(self, count: int) -> Tree:
        if count not in self._trees:
            self._trees[count] = spanning_tree(self.distances, self.reaches[:, count - 1])
        return self._trees[count]

    def _judge(self, labels: np.ndarray) -> float:
        sizes, own = np.bincount(labels[labels >= 0]), labels[self._judges]
        placed = np.flatnonzero((own >= 0) & (sizes[own] > 1))
        sums = _sums_by_label(self._judged, labels, len(sizes))
        inside = sums[own[placed], placed] / (sizes[own[placed]] - 1)
        sums[own[placed], placed] = np.inf
        outside = (sums / sizes[:, None].astype(np.float32)).min(axis=0)[placed]
        widths = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-30)
        balance = np.sqrt(1 - np.square(sizes / sizes.sum()).sum())
        return float((balance * widths.sum() - np.count_nonzero(own < 0)) / len(own))


def _checked(distances: Any) -> np.ndarray:
    matrix = np.ascontiguousarray(distances, np.float32)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise WakelineError(f"The distances have shape {matrix.shape}; give a square matrix.")
    if matrix.size and not (matrix.min() >= 0 and matrix.max() < np.inf):
        raise WakelineError("Some distances are negative, missing or infinite. Replace them.")
    some, slack = spread_over(np.arange(len(matrix)), 64), 1e-4 * matrix.max(initial=0)
    if matrix.diagonal().max(initial=0) > slack or not np.allclose(
        matrix[some], matrix[:, some].T, atol=slack
    ):
        raise WakelineError(
            "The matrix must be symmetric with zeros on its diagonal: distances, not similarities."
        )
    return matrix


@kernel
def _scan(
    items: np.ndarray,
    parents: np.ndarray,
    heights: np.ndarray,
    neighbours: np.ndarray,
    reaches: np.ndarray,
    radius: float,
    count: int,
) -> np.ndarray:
    parts = np.empty(len(items), np.int64)
    for step in range(len(items)):
        parts[items[step]] = parts[parents[step]] if heights[step] <= radius else step
    labels, names, clusters = np.full(len(items), -1), np.full(len(items), -1), 0
    for item in range(len(items)):
        for rank in range(count):
            near = item if reaches[item, count - 1] <= radius else neighbours[item, rank]
            if reaches[item, rank] <= radius and reaches[near, count - 1] <= radius:
                if names[parts[near]] < 0:
                    names[parts[near]] = clusters
                    clusters += 1
                labels[item] = names[parts[near]]
                break
    return labels


@kernel
def _sums_by_label(rows: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, rows.shape[1]), np.float32)
    for item in range(len(labels)):
        if labels[item] >= 0:
            total, row = sums[labels[item]], rows[item]
            for column in range(len(row)):
                total[column] += row[column]
    return sums
