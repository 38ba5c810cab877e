"""A wide tree of boxes over legs: `LANES` legs to a leaf, and as many leaves to a branch.

Both lie side by side in memory, so that a search is a few vector loops and hardly any decisions.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.vectors import ZERO

LANES = 32
#: Farther than anything, with a square that single precision still holds.
NOWHERE = 1e18
#: A box that nothing is near.
EMPTY = np.append(np.repeat([NOWHERE, -NOWHERE], 3), 1.0)


class Tree(NamedTuple):
    """A row of each array has `LANES` values of a first column, then as many of a second, and so on."""

    leaves: np.ndarray
    """The legs."""
    branches: np.ndarray
    """The low and the high corners of the leaves, and the smallest factor in each."""
    roots: np.ndarray
    """Those of the branches."""


class Walk(NamedTuple):
    """Scratch space for `find_leaves`."""

    found: np.ndarray
    gaps: np.ndarray

    @classmethod
    def through(cls, tree: Tree) -> Walk:
        return cls(np.empty(tree.branches.shape[0] * LANES, np.uint32), np.empty(2 * LANES, np.float32))


def build_tree(legs: np.ndarray, ends: np.ndarray, factors: np.ndarray) -> Tree:
    """`legs` has a row each, which begins with the position of its start. `ends` has those of their ends.

    A search can multiply its squared distance from each leg by that leg's factor, which is at most 1.
    """
    boxes = np.column_stack([np.minimum(legs[:, :3], ends), np.maximum(legs[:, :3], ends), factors])
    order = _tree_order(boxes[:, :6])
    filler = legs[order[-1]].copy()
    filler[:3] += 1e4 * np.ptp(boxes)  # The legs that fill the last leaf must not count.
    branches = _side_by_side(_enclosing(_side_by_side(boxes[order])))
    return Tree(_side_by_side(legs[order], filler), branches, _side_by_side(_enclosing(branches)))


def _side_by_side(rows: np.ndarray, filler: np.ndarray = EMPTY) -> np.ndarray:
    rows = np.concatenate([rows, np.tile(filler, (-len(rows) % LANES, 1))], dtype=np.float32)
    return rows.reshape(-1, LANES, len(filler)).transpose(0, 2, 1).copy().reshape(-1, LANES * len(filler))


def _enclosing(boxes: np.ndarray) -> np.ndarray:
    """The box around each row of boxes."""
    columns = boxes.reshape(-1, len(EMPTY), LANES)
    return np.where(EMPTY > 0, columns.min(axis=2), columns.max(axis=2))


def _tree_order(boxes: np.ndarray) -> np.ndarray:
    """The order in which the legs are halved again and again, each time by the coordinate that varies most.

    Going by both corners keeps the few long legs, across gaps, out of the boxes of the many short ones.
    """
    count, columns = boxes.shape
    size = 1 << (count - 1).bit_length()
    padded = np.full((columns, size), np.nan, np.float32)  # NaN sorts last, so the padding stays at the end.
    padded[:, :count] = boxes.T
    order = np.arange(size)
    while size > LANES:
        nodes = padded.take(order, axis=1).reshape(columns, -1, size)
        widest = np.argmax(np.fmax.reduce(nodes, axis=2) - np.fmin.reduce(nodes, axis=2), axis=0)
        within = np.argsort(nodes[widest, np.arange(len(widest))], axis=1)
        order = np.take_along_axis(order.reshape(-1, size), within, axis=1).ravel()
        size //= 2
    return order[order < count]


@kernel(_nrt=False, fastmath=True, forceinline=True)
def find_leaves(tree: Tree, point: np.ndarray, reach: np.float32, least: np.float32, walk: Walk) -> int:
    """Put the leaves within the squared distance `reach` first in `walk.found`, and return their number.

    No factor counts as less than `least`: give 0 to use them, and 1 for plain distances.
    """
    found, wide, fine = walk.found, walk.gaps[:LANES], walk.gaps[LANES:]
    count, reach = np.uint64(0), min(reach, np.float32(NOWHERE**2))
    for root in range(len(tree.roots)):
        _measure(tree.roots[root], point, least, wide)
        for place in range(LANES):
            if wide[place] <= reach:
                branch = root * LANES + place
                _measure(tree.branches[branch], point, least, fine)
                for lane in range(LANES):
                    found[count] = branch * LANES + lane
                    count += np.uint64(fine[lane] <= reach)
    return int(count)


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _measure(boxes: np.ndarray, point: np.ndarray, least: np.float32, gaps: np.ndarray) -> None:
    """The squared distances to a row of boxes."""
    x, y, z = point[0], point[1], point[2]
    for lane in range(LANES):
        a = max(max(boxes[lane] - x, x - boxes[3 * LANES + lane]), ZERO)
        b = max(max(boxes[LANES + lane] - y, y - boxes[4 * LANES + lane]), ZERO)
        c = max(max(boxes[2 * LANES + lane] - z, z - boxes[5 * LANES + lane]), ZERO)
        gaps[lane] = (a * a + b * b + c * c) * max(boxes[6 * LANES + lane], least)
