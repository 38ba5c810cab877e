"""The Hausdorff distance between point sets, looking at as few pairs of points as will settle it.

A point cannot matter once any point of the other track lies within the largest distance found so far. Eight
points at a time are tried against the last such witness, and only those it leaves uncovered start a search.
Passes go from the tracks' ends to every point, so the largest distance is nearly known before the fine work.
"""

import numpy as np

from wakeline.distances.forms import SLACK, STOP, Form, Measure, one_by_one, outward
from wakeline.distances.lanes import (
    WIDTH,
    Lanes,
    any_of,
    first_of,
    highest,
    in_lane,
    least,
    lowest,
    spread,
    where,
)
from wakeline.distances.points import Columns, Pointer, Points, inlined, point_at, run_at, squared_arc


def build(form: Form) -> Measure:
    """The `measure` of the symmetric or the directed Hausdorff distance."""
    squared, by_chords = form.squared, form.by_chords
    sides = 1 if form.rule == "directed" else 2

    @inlined
    def closest(
        point: Points, b: Columns, first: int, last: int, near: int, enough: float
    ) -> tuple[float, int]:
        """Squared distance and row of the nearest point, or of one within `enough`; outward from `near`."""
        runs, home = (last - first) // WIDTH + 1, (near - first) // WIDTH
        latest = max(last - WIDTH + 1, first)
        best, starts = spread(np.inf), spread(first)
        for turn in range(runs):
            start = min(first + WIDTH * outward(turn, home, runs), latest)
            found = squared(point, run_at(b, start, last))
            starts = where(found < best, start, starts)
            best = least(found, best)
            if any_of(found <= enough):
                break
        distance = lowest(best)
        lane = first_of(best <= distance)
        return distance, min(int(in_lane(starts, lane)) + lane, last)

    @inlined
    def cover(
        points: Points, reach: Lanes, b: Columns, first: int, last: int, near: int, enough: float
    ) -> Lanes:
        """The same for eight points at once: `reach`, lowered until it is exact or within `enough`."""
        runs, home = (last - first) // WIDTH + 1, (near - first) // WIDTH
        for turn in range(runs):
            if not any_of(reach > enough):
                break
            start = first + WIDTH * outward(turn, home, runs)
            for step in range(WIDTH):
                reach = least(reach, squared(points, point_at(b, min(start + step, last))))
        return reach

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
        worst, ceiling = 0.0, limit * limit * SLACK
        a_witness, b_witness = a_first, b_first
        stride = max(a_last - a_first, b_last - b_first, WIDTH)
        while True:
            for _ in range(sides):
                latest = max(a_last - WIDTH + 1, a_first)
                row = a_first
                while True:
                    points = run_at(a, row, a_last)
                    reach = squared(points, point_at(b, b_witness))
                    while any_of(reach > worst):
                        farthest = point_at(a, min(row + first_of(reach >= highest(reach)), a_last))
                        distance, b_witness = closest(farthest, b, b_first, b_last, b_witness, worst)
                        reach = least(reach, squared(points, point_at(b, b_witness)))
                        if distance <= worst:  # The tracks run close here, so all eight have partners nearby.
                            reach = cover(points, reach, b, b_first, b_last, b_witness, worst)
                            distance = highest(reach)
                        worst = max(worst, distance)
                        if worst > ceiling or settings[STOP]:
                            return np.inf
                    if row == latest:
                        break
                    row = min(row + stride, latest)
                if sides == 2:
                    a, a_first, a_last, a_witness, b, b_first, b_last, b_witness = (
                        b, b_first, b_last, b_witness, a, a_first, a_last, a_witness,
                    )  # fmt: skip
            if stride == WIDTH:
                return np.sqrt(highest(squared_arc(spread(worst))) if by_chords else worst)
            stride = stride // 4 if stride >= 8 * WIDTH else WIDTH

    return one_by_one(between)
