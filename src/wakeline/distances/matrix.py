"""`pairwise`: the distances between all pairs of tracks."""

from itertools import pairwise as neighbours
from math import isnan
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.threads import thread_count
from wakeline.distances import kernels
from wakeline.distances.comparison import compare
from wakeline.distances.features import Source
from wakeline.distances.forms import Form
from wakeline.distances.lanes import WIDTH
from wakeline.distances.running import SMALL, check_memory, run_stoppable
from wakeline.distances.sequences import Sequences
from wakeline.distances.shortcuts import MOST_POINTS, UNSUITED, for_tracks
from wakeline.tracks.collection import Tracks

#: Pairs of points that make one tile: about 2 ms of DTW, well above the cost of handing it to a thread.
_TILE = 8_000_000
_MOST_CUTS = 64
#: Up to this many tracks, taking one pair at a time beats leaving lanes empty.
_FEW = 4
_IN_ORDER = np.arange(_FEW)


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
    if not condensed and (small := _few_planar(a, b, metric, options)) is not None:
        return small
    if condensed and (b is not None or options.get("directed")):
        raise WakelineError("condensed needs a symmetric matrix: leave out b and directed, or condensed.")
    shape = _shape(a, a if b is None else b, condensed)
    rows, columns, form, settings, squares = compare(a, b, metric, options)
    layout = kernels.ROWS
    if form.rule != "directed":
        if b is None:
            layout = kernels.CONDENSED if condensed else kernels.MIRRORED
        elif shape[0] > shape[1]:  # The larger collection fills the lanes better.
            layout, rows, columns = kernels.COLUMNS, columns, rows
    out = np.zeros(shape)
    if out.size:
        _fill(out.ravel(), rows, columns, form, settings, layout, threads)
    return np.square(out, out=out) if squares else out


def _few_planar(a: Any, b: Any, metric: str, options: dict[str, Any]) -> np.ndarray | None:
    """The matrix of a few short 2-D tracks, straight from their columns; None for any other request."""
    other = a if b is None else b
    try:
        height, width = len(a.ids), len(other.ids)
        if height > _FEW or width > _FEW or len(a.x) > MOST_POINTS or len(other.x) > MOST_POINTS:
            return None
        if a.geographic or other.geographic or not isnan(a.alt[0]):
            return None
        fill, settings = for_tracks(metric, **options)
    except UNSUITED:
        return None
    out, layout = np.zeros((height, width)), kernels.MIRRORED if b is None else kernels.ROWS
    fill(
        (a.x, a.y),
        a.offsets,
        (other.x, other.y),
        other.offsets,
        _IN_ORDER,
        settings,
        out.ravel(),
        layout,
        0,
        height,
        0,
        width,
    )
    return out


def _shape(a: Source, b: Source, condensed: bool) -> tuple[int, ...]:
    """The shape of the result, if it fits in memory."""
    if not (isinstance(a, (Tracks, Sequences)) and isinstance(b, (Tracks, Sequences))):
        return ()  # `compare` says what is wrong with them.
    height, width = len(a.offsets) - 1, len(b.offsets) - 1
    size = height * (height - 1) // 2 if condensed else height * width
    if 8 * size > SMALL:
        remedy = (
            "Use wakeline.nearest, which finds each track's neighbours without a matrix, or call pairwise(a, b) on "
            "one block of tracks at a time with the options from wakeline.resolve_options."
        )
        check_memory(8 * size, f"The distances between {height:,} and {width:,} tracks", remedy)
    return (size,) if condensed else (height, width)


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
    order = _IN_ORDER if width <= _FEW else np.argsort(b.lengths, kind="stable")
    fill, inputs = (
        kernels.fill(form, width <= _FEW),
        (a.columns, a.offsets, b.columns, b.offsets, order, settings, out, layout),
    )
    cells = len(a.columns[0]) * len(b.columns[0])
    if form.rule in ("hausdorff", "directed", "tmfd"):  # These take about linear time.
        cells = min(cells, 16 * (len(a.columns[0]) * width + len(b.columns[0]) * height))
    if cells < _TILE:
        fill(*inputs, 0, height, 0, width)
        return
    once = layout >= kernels.MIRRORED
    ordered = b.lengths[order[:width]]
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
