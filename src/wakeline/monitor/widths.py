"""How wide each route is along its way, so that a loose route does not blunt the verdicts on a tight one.

A reference is as wide at a vertex as the third nearest other one is far. A track that is left out could only
make the others wider, so scoring the history with these widths errs toward fewer alarms.
"""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.legs import NARROWNESS, OWNER, closest
from wakeline.monitor.references import References, index_references
from wakeline.monitor.tree import LANES, Tree, Walk, find_leaves
from wakeline.monitor.vectors import ONE

NEIGHBOURS = 3
#: Up to this position term, neighbours share a lane of the usual width.
LANE = 4.0
#: No reference is wider than this share of its length.
WIDEST = 0.1


def widened(references: References, by_position: float) -> References:
    """The references with the widths of those on a route. A rare voyage vouches for no more than its line."""
    vertices, offsets, edges, learned = references[:4]
    owners = np.repeat(np.arange(references.size), np.diff(offsets))
    steps = np.linalg.norm(np.diff(vertices[:, :3], axis=0), axis=1) * (np.diff(owners) == 0)
    widest = (WIDEST * np.bincount(owners[1:], steps)) ** 2 * (np.arange(references.size) < edges[-2])
    lane, squares = LANE / by_position, widest[owners]
    scratch = Walk.through(references.legs), np.empty((2, NEIGHBOURS))
    _measure(references.legs, vertices, owners, lane, *scratch, squares)
    vertices = vertices.copy()
    vertices[:, NARROWNESS] = lane / np.maximum(squares, lane)
    return index_references(vertices, offsets, edges, learned)


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _measure(
    tree: Tree,
    vertices: np.ndarray,
    owners: np.ndarray,
    enough: float,
    walk: Walk,
    nearest: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Lower each vertex's entry in `squares` to its squared width, or to anything within `enough`."""
    apart, whose = nearest[0], nearest[1]
    for row in range(len(vertices)):
        point, reach = vertices[row], enough
        for place in range(len(apart)):
            apart[place], whose[place] = squares[row], -1
        while apart[-1] > max(enough, reach / 4):
            for index in range(find_leaves(tree, point, np.float32(reach), ONE, walk)):
                leaf = tree.leaves[walk.found[index]]
                for lane in range(LANES):
                    square = closest(leaf, lane, point[0], point[1], point[2])[1]
                    if square < apart[-1] and leaf[OWNER * LANES + lane] != owners[row]:
                        _rank(square, leaf[OWNER * LANES + lane], apart, whose)
                if apart[-1] <= enough:
                    break
            reach *= 4
        squares[row] = apart[-1]


@kernel(_nrt=False)
def _rank(square: float, owner: float, apart: np.ndarray, whose: np.ndarray) -> None:
    """Put a leg among the nearest, which are sorted and have an owner each."""
    place = 0
    while place < len(apart) - 1 and whose[place] != owner:
        place += 1
    if square < apart[place]:
        while place > 0 and apart[place - 1] > square:
            apart[place], whose[place] = apart[place - 1], whose[place - 1]
            place -= 1
        apart[place], whose[place] = square, owner
