"""DTW, discrete Frechet, LCSS, EDR and ERP: one recurrence, run on eight pairs at once.

Each lane holds another track. The outer loop takes one point of each of the eight and the inner loop runs along
the track they are compared with, so one row of the table is all the memory there is. Differences and sums are
float64 throughout.
"""

from collections.abc import Callable

import numpy as np

from wakeline.distances.forms import FIRST_SETTING, SLACK, STOP, Form, Measure
from wakeline.distances.lanes import (
    WIDTH,
    Lanes,
    any_of,
    exact_root,
    highest,
    lane_numbers,
    least,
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
    Points,
    across_at,
    address,
    columns_in,
    inlined,
    point_at,
    squared_arc,
)

EDITS = ("lcss", "edr", "erp")


def _cell_rule(form: Form) -> Callable[..., Lanes]:
    """A cell from its three neighbours, its points' squared distance and the costs of skipping each point."""
    dtw, squared_dtw, frechet, erp = (form.rule == name for name in ("dtw", "squared_dtw", "frechet", "erp"))
    mismatch = 2.0 if form.rule == "lcss" else 1.0  # LCSS is the edit distance that never substitutes.

    @inlined
    def cell(
        diagonal: Lanes,
        above: Lanes,
        left: Lanes,
        squared: Lanes,
        skip_a: float,
        skip_b: Lanes,
        radius: float,
    ) -> Lanes:
        if dtw:
            return least(least(diagonal, above), left) + root(squared)
        if squared_dtw:
            return least(least(diagonal, above), left) + squared
        if frechet:
            return most(least(least(diagonal, above), left), squared)
        cost = root(squared) if erp else where(squared < radius * radius, 0.0, mismatch)
        return least(least(diagonal + cost, above + skip_b), left + skip_a)

    return cell


def _skip_rule(form: Form) -> Callable[..., Lanes]:
    """The cost of leaving points unmatched, which warping never may."""
    erp, squared, columns = form.rule == "erp", form.squared, form.columns
    fixed = 1.0 if form.rule in EDITS else np.inf

    @inlined
    def skip(points: Points, settings: Pointer) -> Lanes:
        if erp:
            return root(squared(points, point_at(columns_in(settings, 1, columns), FIRST_SETTING)))
        return spread(fixed)

    return skip


def _units(form: Form) -> tuple[Callable[..., Lanes], Callable[..., Lanes]]:
    """From the table's last cell to the distance, and back, for tracks of `n` and `m` points."""
    lcss, edr, by_chords = form.rule == "lcss", form.rule == "edr", form.by_chords
    squares = form.rule in ("squared_dtw", "frechet")

    @inlined
    def to_distance(cell: Lanes, n: int, m: Lanes) -> Lanes:
        if lcss:
            return 1.0 - 0.5 * (n + m - cell) / least(n, m)
        if edr:
            return cell / most(n, m)
        if by_chords:
            return exact_root(squared_arc(cell))
        return exact_root(cell) if squares else cell

    @inlined
    def to_cell(distance: float, n: int, m: Lanes) -> Lanes:
        if lcss:
            return n + m - 2.0 * (1.0 - distance) * least(n, m)
        if edr:
            return distance * most(n, m)
        return spread(distance * distance if squares else distance)

    return to_distance, to_cell


def build(form: Form) -> Measure:
    """The `measure` of an elastic rule. Its setting is the band, the radius or the gap point."""
    cell, skip, (to_distance, to_cell) = _cell_rule(form), _skip_rule(form), _units(form)
    squared, banded, bounded = form.squared, form.banded, form.bounded
    edits, erp = form.rule in EDITS, form.rule == "erp"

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
        row, skips, setting = address(scratch), WIDTH * n, settings[FIRST_SETTING]
        left = spread(0.0)
        for i in range(n):
            cost = skip(point_at(a, first + i), settings)
            if erp:
                row[skips + i] = highest(cost)
            left += cost
            store(row, WIDTH * i, left)

        # Cells `low` to `high` of the row are the only ones that may be under the ceiling.
        low, high, end = 0, n - 1 if edits else -1, n
        ceiling = to_cell(limit * SLACK, n, m)
        behind, ahead = setting + most(m - n, 0.0), setting + most(n - m, 0.0)
        edge, result = spread(0.0), spread(np.inf)
        for step in range(int(highest(m))):
            points = across_at(b, address(spans), step)
            skip_b = skip(points, settings)
            if banded:
                low, end = max(low, step - int(highest(behind))), min(n, step + int(highest(ahead)) + 1)
            diagonal = load(row, WIDTH * (low - 1)) if low else edge
            edge += skip_b
            left = edge
            for i in range(low, end):
                above, skip_a = load(row, WIDTH * i), row[skips + i] if erp else 1.0
                left = cell(
                    diagonal, above, left, squared(points, point_at(a, first + i)), skip_a, skip_b, setting
                )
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
