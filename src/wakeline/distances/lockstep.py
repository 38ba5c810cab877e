"""TMFD (Ding, Huang, Xu and Wang): a point meets only the other track's same step and its two neighbours.

The tracks have equal lengths. Their columns are east and north velocity and course, after those of position.
"""

import numpy as np

from wakeline.distances.forms import FIRST_SETTING, Form, Measure, one_by_one
from wakeline.distances.lanes import (
    WIDTH,
    Lanes,
    highest,
    lane_numbers,
    least,
    lowest,
    most,
    root,
    spread,
    where,
)
from wakeline.distances.points import Columns, Pointer, Points, inlined, point_at, run_at, squared_straight


def build(form: Form) -> Measure:
    """The `measure` of TMFD. Its settings are the factors of position, velocity and course."""
    squared = form.squared

    @inlined
    def cost(p: Points, q: Points, settings: Pointer) -> Lanes:
        turn = most(p[-1] - q[-1], q[-1] - p[-1])
        return (
            settings[FIRST_SETTING] * root(squared(p[:-3], q[:-3]))
            + settings[FIRST_SETTING + 1] * root(squared_straight(p[-3:-1], q[-3:-1]))
            + settings[FIRST_SETTING + 2] * least(turn, 360.0 - turn)
        )

    @inlined
    def between(
        a: Columns,
        a_first: int,
        a_last: int,
        b: Columns,
        b_first: int,
        b_last: int,
        limit: float,
        settings: Pointer,
        scratch: np.ndarray,
    ) -> float:
        worst, steps = 0.0, a_last - a_first
        for _ in range(2):
            # The first point has no step before it, so it takes its two partners in lanes of their own.
            opening = cost(point_at(a, a_first), run_at(b, b_first, min(b_first + 1, b_last)), settings)
            worst = max(worst, lowest(opening))
            for step in range(1, steps + 1, WIDTH):
                points, best = run_at(a, a_first + step, a_last), spread(np.inf)
                for row in range(b_first + step - 1, b_first + step + 2):
                    best = least(best, cost(points, run_at(b, row, b_last), settings))
                worst = max(worst, highest(where(lane_numbers() <= steps - step, best, 0.0)))
                if worst > limit:
                    return np.inf
            a, a_first, a_last, b, b_first, b_last = b, b_first, b_last, a, a_first, a_last
        return worst

    return one_by_one(between)
