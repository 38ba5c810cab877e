"""The elastic recurrence on eight pairs at once.

Each lane holds another track. The outer loop takes one point of each of the eight and the inner loop runs
along the track they are compared with, so one row of the table is all the memory there is.
"""

import numpy as np

from wakeline.distances.forms import FIRST_SETTING, SLACK, STOP, Form, Measure
from wakeline.distances.lanes import (
    WIDTH,
    Lanes,
    any_of,
    delayed_root,
    highest,
    lane_numbers,
    load,
    most,
    root,
    spread,
    store,
    where,
)
from wakeline.distances.points import (
    Columns,
    Pointer,
    across_at,
    address,
    inlined,
    point_at,
)
from wakeline.distances.recurrence import EDITS, ROOTED, cell_rule, skip_rule, units


def build(form: Form) -> Measure:
    """The `measure` of an elastic rule. Its setting is the band, the radius or the gap point."""
    cell, skip, (to_distance, to_cell) = cell_rule(form), skip_rule(form), units(form)
    squared, banded, bounded = form.squared, form.banded, form.sweep == "bounded"
    edits, erp, rooted = form.rule in EDITS, form.rule == "erp", form.rule in ROOTED
    # Where every cell is visited, distances are started two rows early, which hides the wait for their roots.
    lead = 2 if rooted and not (banded or bounded) else 0

    @inlined
    def measure(
        a: Columns,
        first: int,
        last: int,
        b: Columns,
        spans: np.ndarray,
        count: int,
        limit: float,
        settings: Pointer,
        scratch: np.ndarray,
    ) -> Lanes:
        n, m = last - first + 1, spread(0.0)
        for lane in range(WIDTH):
            m = where(lane_numbers() < lane, m, spans[WIDTH + lane] - spans[lane] + 1)
        row, roots, skips, setting = address(scratch), WIDTH * n, 2 * WIDTH * n, settings[FIRST_SETTING]
        left = spread(0.0)
        for i in range(n):
            cost = skip(point_at(a, first + i), settings)
            if erp:
                row[skips + i] = highest(cost)
            left += cost
            store(row, WIDTH * i, left)
        for step in range(lead):
            points = across_at(b, address(spans), step)
            for i in range(n):
                delayed_root(row, roots + WIDTH * i, squared(points, point_at(a, first + i)))

        # Cells `low` to `high` of the row are the only ones that may be under the ceiling.
        low, high, end = 0, n - 1 if edits else -1, n
        ceiling = to_cell(limit * SLACK, n, m)
        behind, ahead = setting + most(m - n, 0.0), setting + most(n - m, 0.0)
        edge, result = spread(0.0), spread(np.inf)
        for step in range(int(highest(m))):
            points = across_at(b, address(spans), step + lead)
            skip_b = skip(across_at(b, address(spans), step), settings)
            if banded:
                low, end = max(low, step - int(highest(behind))), min(n, step + int(highest(ahead)) + 1)
            diagonal = load(row, WIDTH * (low - 1)) if low else edge
            edge += skip_b
            left = edge
            for i in range(low, end):
                above, skip_a = load(row, WIDTH * i), row[skips + i] if erp else 1.0
                apart = squared(points, point_at(a, first + i))
                if rooted:
                    apart = delayed_root(row, roots + WIDTH * i, apart) if lead else root(apart)
                left = cell(diagonal, above, left, apart, skip_a, skip_b, setting)
                if banded:
                    left = where(most(step - i - behind, i - step - ahead) > 0.0, np.inf, left)
                store(row, WIDTH * i, left)
                diagonal = above
                if bounded:
                    if i > high and not any_of(left <= ceiling):
                        break
                    high = max(high, i - 1)
            result = where(m > step, load(row, WIDTH * (n - 1)), result)
            if bounded:
                ceiling = where(m > step + 1, ceiling, -1.0)
                low, high = _narrow(row, low, min(high + 1, n - 1), edge, ceiling)
                if low > high and not any_of(edge <= ceiling):
                    break
            if settings[STOP]:
                break
        return to_distance(result, n, m)

    return measure


@inlined
def _narrow(row: Pointer, low: int, high: int, edge: Lanes, ceiling: Lanes) -> tuple[int, int]:
    """Drop the cells at both ends of a row that are above the ceiling in every lane."""
    while high >= low and not any_of(load(row, WIDTH * high) <= ceiling):
        high -= 1
    if not any_of(edge <= ceiling):
        while low < high and not any_of(load(row, WIDTH * low) <= ceiling):
            low += 1
    return low, high
