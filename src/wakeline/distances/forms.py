"""The form of a kernel: everything that is fixed when it is compiled.

A family (`elastic`, `wavefront`, `hausdorff`, `segments`, `lockstep`) builds, for one form, a function

    measure(a, first, last, b, spans, count, limit, settings, scratch) -> Lanes

that gives the distances from rows `first` to `last` of the columns `a` to `count` tracks of the columns `b`,
whose first and last rows are in `spans`. A distance above `limit` may come back as any number above it.
`settings` holds the metric's numbers, after a flag at `STOP` that ends the work early when it is set.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wakeline.distances.lanes import WIDTH, Lanes, lane_numbers, spread, where
from wakeline.distances.points import Columns, Pointer, inlined, squared_curved, squared_straight

Measure = Callable[..., Lanes]

#: Places in `settings`.
STOP, FIRST_SETTING = 0, 1

#: Limits are widened by this factor, so that rounding never hides a tie.
SLACK = 1 + 1e-6


class Form(NamedTuple):
    rule: str
    """hausdorff, directed, tmfd, sspd, dtw, squared_dtw, frechet, lcss, edr or erp."""
    columns: int
    spherical: bool
    banded: bool = False
    sweep: str = "full"
    """How an elastic table is visited: in "full", "bounded" by a search's limit, or as a "wavefront"."""

    @property
    def by_chords(self) -> bool:
        """Whether the result is one point's distance, so that chords can stand for arcs until the end."""
        return self.spherical and self.columns == 3 and self.rule in ("hausdorff", "directed", "frechet")

    @property
    def squared(self) -> Callable[..., Lanes]:
        """The squared distance between points."""
        return squared_curved if self.spherical and not self.by_chords else squared_straight


@inlined
def scratch_size(longest: int, columns: int) -> int:
    """How many numbers any `measure` may need for tracks of up to `longest` points."""
    return max(2 * WIDTH + 1, columns + 2) * (longest + 3 * WIDTH)


@inlined
def outward(turn: int, home: int, runs: int) -> int:
    """The run of eight points for each turn: `home`, then the next on either side, wrapping around."""
    run = home + (turn + 1) // 2 if turn & 1 else home - turn // 2
    return run + (runs if run < 0 else -runs if run >= runs else 0)


def one_by_one(between: Callable[..., float]) -> Measure:
    """A `measure` from a function that takes one pair of tracks, and uses the lanes for their points."""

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
        result = spread(0.0)
        for lane in range(count):
            found = between(a, first, last, b, spans[lane], spans[WIDTH + lane], limit, settings, scratch)
            result = where(lane_numbers() < lane, result, found)
        return result

    return measure
