"""The spanning tree that holds every density-based clustering of a distance matrix."""

from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel


class Tree(NamedTuple):
    """Step `i` adds `items[i]` by an edge of `heights[i]` to `parents[i]`, which an earlier step added.

    Step 0 is the root, at an infinite height.
    """

    items: np.ndarray
    parents: np.ndarray
    heights: np.ndarray


def spanning_tree(distances: np.ndarray, cores: np.ndarray) -> Tree:
    """The minimum spanning tree of mutual reachability: the greatest of a distance and its ends' `cores`."""
    return Tree(*_prim(np.ascontiguousarray(distances, np.float32), np.ascontiguousarray(cores, np.float32)))


@kernel
def _prim(distances: np.ndarray, cores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(cores)
    items, parents, heights = (
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(count, np.float32),
    )
    for item in range(count):
        items[item], parents[item], heights[item] = item, 0, np.inf
    for step in range(1, count):
        added, best = items[step - 1], step
        for place in range(step, count):
            item = items[place]
            height = max(distances[added, item], cores[added], cores[item])
            # Equal heights are common. The nearer parent wins, so that the order of the rows does not decide.
            if height < heights[place] or (
                height == heights[place] and distances[added, item] < distances[parents[place], item]
            ):
                heights[place], parents[place] = height, added
            if heights[place] < heights[best]:
                best = place
        items[step], items[best] = items[best], items[step]
        parents[step], parents[best] = parents[best], parents[step]
        heights[step], heights[best] = heights[best], heights[step]
    return items, parents, heights
