"""The distance from one checkpoint to every reference that passes near it.

The squared distance to a leg is a weighted sum of four terms, taken at the leg's closest place: position,
altitude, speed and course.
"""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import (
    ALTITUDE,
    ALTITUDE_TRUST,
    COURSE_TRUST,
    DIRECTION,
    SLOW_TRUST,
    SPEED,
)
from wakeline.monitor.legs import HAS_ALTITUDE, NARROW, OWNER, closest, feature_at, is_barred, turn_from
from wakeline.monitor.tree import LANES, Tree, Walk, find_leaves
from wakeline.monitor.vectors import HUGE, ZERO, smallest

#: The terms of the distance, in the order in which they are added up.
TERMS = ("position", "course", "speed", "altitude")
#: A leg is out of sight if its position term is beyond the limit. That is the first number, times the second
#: as often as it takes to reach the third times the least cost.
SIGHT, WIDENING, SIGHT_RATIO = (
    np.float32(25.0),
    np.float32(4.0),
    np.float32(2.0),
)


@kernel(_nrt=False, fastmath=True, forceinline=True)
def search(
    tree: Tree,
    point: np.ndarray,
    weights: np.ndarray,
    narrowness: np.float32,
    barred: np.ndarray,
    costs: np.ndarray,
    lanes: np.ndarray,
    walk: Walk,
) -> tuple[np.float32, np.float32]:
    """Lower `costs` to the squared distance of each reference in sight.

    Returns the least cost, and the least gap, which is the position term before a route's width lowers it.
    With a `narrowness` of 1 no width does, and with 0 all do.
    References `barred[0]:barred[1]` are passed over. `lanes` and `walk` are scratch space.
    """
    low, high, sight = np.float32(barred[0]), np.float32(barred[1]), SIGHT
    while True:
        for lane in range(LANES, 2 * LANES):
            lanes[lane] = HUGE
        for index in range(find_leaves(tree, point, sight / weights[0], narrowness, walk)):
            leaf = tree.leaves[walk.found[index]]
            _compare(leaf, point, weights, narrowness, low, high, sight, lanes)
            for lane in range(LANES):
                owner = np.uint32(np.int32(leaf[OWNER * LANES + lane]))
                costs[owner] = min(costs[owner], lanes[lane])
        least, gap = smallest(costs), smallest(lanes[LANES:])
        if max(SIGHT_RATIO * least, gap) <= sight or sight >= HUGE:
            return least, gap
        sight *= WIDENING


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _compare(
    leaf: np.ndarray,
    point: np.ndarray,
    weights: np.ndarray,
    narrowness: np.float32,
    low: np.float32,
    high: np.float32,
    sight: np.float32,
    lanes: np.ndarray,
) -> None:
    """One point against the legs of a leaf. `lanes` gets their costs, then keeps the least gaps."""
    x, y, z, altitude, speed = point[0], point[1], point[2], point[ALTITUDE], point[SPEED]
    u, v, w = point[DIRECTION], point[DIRECTION + 1], point[DIRECTION + 2]
    by_position, by_course, by_fast = weights[0], weights[1] * point[COURSE_TRUST], weights[2]
    by_slow, by_altitude = weights[2] * point[SLOW_TRUST], weights[3] * point[ALTITUDE_TRUST]
    for lane in range(LANES):
        share, apart = closest(leaf, lane, x, y, z)
        gap = HUGE if is_barred(leaf, lane, low, high) else by_position * apart
        position = gap * max(leaf[NARROW * LANES + lane], narrowness)
        faster = speed - feature_at(leaf, lane, SPEED, share)
        higher = altitude - feature_at(leaf, lane, ALTITUDE, share)
        cost = (
            position
            + by_course * turn_from(leaf, lane, share, u, v, w)
            + (by_fast if faster > ZERO else by_slow) * faster * faster
            + by_altitude * leaf[HAS_ALTITUDE * LANES + lane] * higher * higher
        )
        lanes[lane] = cost if position <= sight else HUGE
        lanes[LANES + lane] = min(lanes[LANES + lane], gap)
