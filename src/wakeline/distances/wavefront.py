"""The elastic recurrence on one pair, for when there are too few tracks to fill the lanes.

The lanes hold eight rows of the table, each a step behind the one above it, so that a lane's upper neighbour
is what the lane before it has just computed.
"""

import numpy as np

from wakeline.distances.forms import FIRST_SETTING, STOP, Form, Measure, one_by_one
from wakeline.distances.lanes import (
    WIDTH,
    highest,
    in_lane,
    lane_numbers,
    load,
    most,
    root,
    shifted,
    spread,
    store,
    where,
)
from wakeline.distances.points import Columns, Pointer, address, columns_in, inlined, run_at
from wakeline.distances.recurrence import EDITS, ROOTED, cell_rule, skip_rule, units

#: Room on both sides of a row, for the lanes that have not started or have finished.
_MARGIN = WIDTH - 1


def build(form: Form) -> Measure:
    """The `measure` of an elastic rule, with the settings of `elastic.build`."""
    cell, skip, (to_distance, _) = cell_rule(form), skip_rule(form), units(form)
    squared, banded, columns = form.squared, form.banded, form.columns
    parts = columns + 2
    edits, erp, rooted = form.rule in EDITS, form.rule == "erp", form.rule in ROOTED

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
        n, m, setting = a_last - a_first + 1, b_last - b_first + 1, settings[FIRST_SETTING]
        size, newest = n + 3 * WIDTH, n - 1 + _MARGIN
        # The scratch holds `a` backwards, the costs of skipping its points, and the row above the lanes.
        table = columns_in(address(scratch), size, parts)
        backwards, skips, row = table[:-2], table[-2], table[-1]
        for column in range(columns):
            for at in range(size):
                backwards[column][at] = a[column][min(max(a_first + newest - at, a_first), a_last)]
        for at in range(0, size - _MARGIN, WIDTH):
            store(skips, at, skip(run_at(backwards, at, at + WIDTH), settings))
        corner = 0.0
        for i in range(n + _MARGIN):
            corner += skips[newest - i]
            row[_MARGIN + i] = corner

        behind, ahead = int(setting) + max(m - n, 0), int(setting) + max(n - m, 0)
        corner, left = 0.0, spread(0.0)
        for top in range(0, m, WIDTH):
            points, final = run_at(b, b_first + top, b_last), min(m - 1 - top, _MARGIN)
            skip_b = skip(points, settings)
            low, high = (max(top - behind, 0), min(top + final + ahead, n - 1)) if banded else (0, n - 1)
            before = row[_MARGIN + low - 1] if low else corner
            for lane in range(WIDTH):
                corner += in_lane(skip_b, lane)
                left = where(lane_numbers() < lane, left, corner)
            diagonal = shifted(left, before)
            for step in range(low, high + final + 1):
                above = shifted(left, row[_MARGIN + step])
                apart = squared(points, run_at(backwards, newest - step, newest - step + WIDTH))
                skip_a = load(skips, newest - step) if erp else spread(1.0)
                found = cell(diagonal, above, left, root(apart) if rooted else apart, skip_a, skip_b, setting)
                if banded:
                    lag = 2.0 * lane_numbers() + (top - step)
                    found = where(most(lag - behind, -ahead - lag) > 0.0, np.inf, found)
                left = where(lane_numbers() > step, left, found) if edits and step < _MARGIN else found
                row[step], diagonal = in_lane(left, _MARGIN), above
            if settings[STOP]:
                break
        return highest(to_distance(spread(in_lane(left, (m - 1) % WIDTH)), n, spread(m)))

    return one_by_one(between)
