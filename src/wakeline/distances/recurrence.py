"""The one recurrence behind DTW, discrete Frechet, LCSS, EDR and ERP.

A cell of the table is the cost of the best alignment of two tracks up to a point of each. `elastic` and
`wavefront` are two orders in which to visit the cells, and give the same bits. Differences and sums are
float64 throughout.
"""

from collections.abc import Callable

import numpy as np

from wakeline.distances.forms import FIRST_SETTING, Form
from wakeline.distances.lanes import Lanes, exact_root, least, most, root, spread, where
from wakeline.distances.points import Pointer, Points, columns_in, inlined, point_at, squared_arc

EDITS = ("lcss", "edr", "erp")
ROOTED = ("dtw", "erp")


def cell_rule(form: Form) -> Callable[..., Lanes]:
    """A cell from its three neighbours, how far apart its points are, and the costs of skipping each point.

    `apart` is the distance for the rules in `ROOTED`, and its square for the others.
    """
    dtw, frechet, erp = form.rule in ("dtw", "squared_dtw"), form.rule == "frechet", form.rule == "erp"
    mismatch = 2.0 if form.rule == "lcss" else 1.0  # LCSS is the edit distance that never substitutes.

    @inlined
    def cell(
        diagonal: Lanes,
        above: Lanes,
        left: Lanes,
        apart: Lanes,
        skip_a: Lanes | float,
        skip_b: Lanes,
        radius: float,
    ) -> Lanes:
        if dtw:
            return least(least(diagonal, above), left) + apart
        if frechet:
            return most(least(least(diagonal, above), left), apart)
        cost = apart if erp else where(apart < radius * radius, 0.0, mismatch)
        return least(least(diagonal + cost, above + skip_b), left + skip_a)

    return cell


def skip_rule(form: Form) -> Callable[..., Lanes]:
    """The cost of leaving points unmatched, which warping never may."""
    erp, squared, columns = form.rule == "erp", form.squared, form.columns
    fixed = 1.0 if form.rule in EDITS else np.inf

    @inlined
    def skip(points: Points, settings: Pointer) -> Lanes:
        if erp:
            return root(squared(points, point_at(columns_in(settings, 1, columns), FIRST_SETTING)))
        return spread(fixed)

    return skip


def units(form: Form) -> tuple[Callable[..., Lanes], Callable[..., Lanes]]:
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
