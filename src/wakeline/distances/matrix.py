"""`pairwise`: the distances between all pairs of tracks."""

from itertools import pairwise as neighbours
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.threads import thread_count
from wakeline.distances import kernels
from wakeline.distances.comparison import compare
from wakeline.distances.features import Source
from wakeline.distances.forms import Form
from wakeline.distances.lanes import WIDTH
from wakeline.distances.loops import COLUMNS, CONDENSED, MIRRORED, ROWS
from wakeline.distances.options import check_sources
from wakeline.distances.running import check_memory, run_stoppable
from wakeline.distances.sequences import Sequences
from wakeline.distances.shortcuts import FEW, small_matrix

#: Pairs of points that make one tile: about 2 ms of DTW, well above the cost of handing it to a thread.
_TILE = 8_000_000
_MOST_CUTS = 64


def pairwise(
    a: Source,
    b: Source | None = None,
    metric: str = "hausdorff",
    *,
    threads: int | None = None,
    condensed: bool = False,
    **options: Any,
) -> np.ndarray:
    """The distance from each track of `a` (rows) to each of `b` (columns), or to each of `a`.

    `metric` is hausdorff, sthd, velocity_hausdorff, tmfd, dtw, frechet, sspd, lcss, edr or erp; `options` are
    its own. `condensed` gives only the pairs above the diagonal, in the order of SciPy's `pdist`.
    """
    if threads is not None and threads != 1:
        thread_count(threads)
    if not condensed and (small := small_matrix(a, b, metric, options)) is not None:
        return small
    if condensed and (b is not None or options.get("directed")):
        raise WakelineError("condensed needs a symmetric matrix: leave out b and directed, or condensed.")
    other = a if b is None else b
    check_sources(a, other, metric)
    out = empty_matrix(a, other, condensed)
    rows, columns, form, settings, squares = compare(a, b, metric, options)
    layout = ROWS
    if form.rule != "directed":
        if b is None:
            layout = CONDENSED if condensed else MIRRORED
        elif len(a) > len(b):  # The larger collection fills the lanes better.
            layout, rows, columns = COLUMNS, columns, rows
    if out.size:
        _fill(out.ravel(), rows, columns, form, settings, layout, threads)
    return np.square(out, out=out) if squares else out


def empty_matrix(a: Source, b: Source, condensed: bool = False) -> np.ndarray:
    """Zeros for the distances from `a` to `b`, or a refusal if they will not fit in memory."""
    height, width = len(a), len(b)
    size = height * (height - 1) // 2 if condensed else height * width
    remedy = (
        "Use wakeline.nearest, which finds each track's neighbours without a matrix, or call pairwise(a, b) "
        "on one block of tracks at a time with the options from wakeline.resolve_options."
    )
    check_memory(8 * size, f"The distances between {height:,} and {width:,} tracks", remedy)
    return np.zeros(size if condensed else (height, width))


def _fill(
    out: np.ndarray,
    a: Sequences,
    b: Sequences,
    form: Form,
    settings: np.ndarray,
    layout: int,
    threads: int | None,
) -> None:
    height, width = len(a.offsets) - 1, len(b.offsets) - 1
    # Tracks that share the lanes should be about equally long.
    order = np.argsort(b.lengths, kind="stable")
    fill = kernels.fill(kernels.pair_by_pair(form) if width <= FEW else form)
    inputs = (a.columns, a.offsets, b.columns, b.offsets, order, settings, out, layout)
    cells = len(a.columns[0]) * len(b.columns[0])
    if form.rule in ("hausdorff", "directed", "tmfd"):  # These take about linear time.
        cells = min(cells, 16 * (len(a.columns[0]) * width + len(b.columns[0]) * height))
    if cells < _TILE:
        fill(*inputs, 0, height, 0, width)
        return
    once = layout >= MIRRORED
    ordered = b.lengths[order]
    tiles = _tiles(ordered if once else a.lengths, ordered, cells // _TILE + 1, once)
    run_stoppable(lambda tile: fill(*inputs, *tile), tiles, settings, threads, "Measuring distances")


def _tiles(
    heights: np.ndarray, widths: np.ndarray, wanted: int, once: bool
) -> list[tuple[int, int, int, int]]:
    """About `wanted` tiles of equal work over tracks of these lengths; if `once`, only below the diagonal."""
    down = _cuts(heights, min(wanted, _MOST_CUTS), 1)
    across = _cuts(widths, min(wanted // len(down) + 1, _MOST_CUTS), WIDTH)
    return [
        (*rows, *columns) for rows in down[::-1] for columns in across if not once or columns[0] < rows[1]
    ]


def _cuts(lengths: np.ndarray, parts: int, multiple: int) -> list[tuple[int, int]]:
    """Ranges of tracks with about equally many points, each starting at a multiple of `multiple`."""
    points = np.cumsum(lengths)
    edges = (
        np.searchsorted(points, np.arange(parts) * (points[-1] / parts), side="right") // multiple * multiple
    )
    return list(neighbours(sorted({*edges.tolist(), len(lengths)})))
