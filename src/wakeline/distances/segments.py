"""SSPD: the mean distance from each track's points to the other's line, averaged over both ways.

Segments are taken in runs of eight, each run inside a ball. Eight points at a time start with the run that
was nearest to the eight before, and skip every ball that lies beyond what they have already found.
"""

import numpy as np

from wakeline.distances.forms import SLACK, STOP, Form, Measure, one_by_one, outward
from wakeline.distances.lanes import (
    WIDTH,
    Lanes,
    any_of,
    exact_root,
    highest,
    in_lane,
    lane_numbers,
    least,
    most,
    root,
    spread,
    store,
    total,
    where,
)
from wakeline.distances.points import (
    Columns,
    Pointer,
    Points,
    address,
    dot,
    inlined,
    minus,
    moved,
    point_at,
    run_at,
    squared_curved,
    squared_straight,
)
from wakeline.tracks.geodesy import EARTH_RADIUS


@inlined
def _to_straight(points: Points, start: Points, end: Points, inverse: float) -> Lanes:
    """Squared distances to a segment; `inverse` is one over its squared length."""
    back, along = minus(start, points), minus(end, start)
    apart = moved(back, along, least(most(dot(back, along) * -inverse, 0.0), 1.0))
    return dot(apart, apart)


@inlined
def _to_arc(points: Points, start: Points, end: Points, inverse: float) -> Lanes:
    """The same for a great-circle segment: seen from the Earth's centre, it lies on its chord."""
    along = minus(end, start)
    middle = moved(start, along, spread(0.5))
    offset = minus(points, middle)
    perspective = dot(middle[:3], middle[:3]) / most(dot(points[:3], middle[:3]), 1.0)
    share = 0.5 + (dot(offset[:3], along[:3]) * perspective + dot(offset[3:], along[3:])) * inverse
    foot = moved(start, along, least(most(share, 0.0), 1.0))
    lift = EARTH_RADIUS / exact_root(most(dot(foot[:3], foot[:3]), 1.0)) - 1.0
    return least(
        squared_curved(points, moved(foot[:3], foot[:3], lift) + foot[3:]), squared_curved(points, start)
    )


def build(form: Form) -> Measure:
    """The `measure` of SSPD."""
    squared, to_segment = form.squared, _to_arc if form.spherical else _to_straight
    widest = EARTH_RADIUS if form.spherical else np.inf  # A much wider cap would not hold its arcs.

    @inlined
    def survey(b: Columns, first: int, last: int, table: Pointer) -> None:
        """Note one over each segment's squared length and, after those, the radius of each run's ball."""
        runs = (last - first) // WIDTH + 1
        for run in range(runs):
            row = first + WIDTH * run
            starts, ends = run_at(b, row, last), run_at(b, row + 1, last)
            lengths, centre = squared_straight(starts, ends), point_at(b, min(row + WIDTH // 2, last))
            store(table, WIDTH * run, where(lengths > 1e-200, 1.0 / lengths, 0.0))
            radius = np.sqrt(highest(most(squared(starts, centre), squared(ends, centre)))) * SLACK
            table[WIDTH * runs + run] = radius if radius < widest else np.inf

    @inlined
    def to_line(
        points: Points, b: Columns, first: int, last: int, home: int, table: Pointer
    ) -> tuple[Lanes, int]:
        """Distances to the whole line, and the run nearest to the last point; outward from the run `home`."""
        runs, nearest = (last - first) // WIDTH + 1, home
        best = reach = spread(np.inf)
        for turn in range(runs):
            run = outward(turn, home, runs)
            row, within = first + WIDTH * run, reach + table[WIDTH * runs + run]
            if any_of(squared(points, point_at(b, min(row + WIDTH // 2, last))) < within * within):
                before = in_lane(best, WIDTH - 1)
                for at in range(row, min(row + WIDTH, last + 1)):
                    end = point_at(b, min(at + 1, last))
                    best = least(best, to_segment(points, point_at(b, at), end, table[at - first]))
                reach = root(best)
                nearest = run if in_lane(best, WIDTH - 1) < before else nearest
        return exact_root(best), nearest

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
        result, table = 0.0, address(scratch)
        for _ in range(2):
            survey(b, b_first, b_last, table)
            home, summed, weight = 0, 0.0, 0.5 / (a_last - a_first + 1)
            for row in range(a_first, a_last + 1, WIDTH):
                distances, home = to_line(run_at(a, row, a_last), b, b_first, b_last, home, table)
                summed += total(where(lane_numbers() <= a_last - row, distances, 0.0))
                if result + summed * weight > limit or settings[STOP]:
                    return np.inf
            result += summed * weight
            a, a_first, a_last, b, b_first, b_last = b, b_first, b_last, a, a_first, a_last
        return result

    return one_by_one(between)
