"""`pairwise` in blocks, on Dask."""

from functools import partial
from itertools import pairwise as neighbours
from typing import Any

import numpy as np

from wakeline.distances.matrix import empty_matrix, pairwise
from wakeline.distances.options import resolve_options
from wakeline.distributed.cluster import connect
from wakeline.tracks.collection import Tracks, check_tracks

Span = tuple[int, int]


def pairwise_blocks(
    a: Tracks,
    b: Tracks | None = None,
    metric: str = "hausdorff",
    *,
    scheduler: Any = None,
    workers: int | None = None,
    block: int = 2000,
    **options: Any,
) -> np.ndarray:
    """The matrix of `pairwise`, computed `block` by `block` tracks at a time on a Dask cluster.

    `scheduler` is an address or a Dask client; `workers` starts that many processes on this machine.
    """
    other = a if b is None else b
    for tracks in (a, other):
        check_tracks(tracks, "pairwise_blocks")
    options = resolve_options(a, b, metric, **options)
    mirrored = b is None and not options.get("directed")
    tiles = [(r, c) for r in _spans(a, block) for c in _spans(other, block) if not mirrored or r <= c]
    matrix = empty_matrix(a, other)
    with connect(scheduler, workers) as cluster:
        work = partial(_measure, a, b, metric, options)
        for index, values in cluster.as_finished(work, tiles, "Measuring distances"):
            rows, columns = (slice(*span) for span in tiles[index])
            matrix[rows, columns] = values
            if mirrored:
                matrix[columns, rows] = values.T
    return matrix


def _spans(tracks: Tracks, block: int) -> list[Span]:
    return list(neighbours([*range(0, len(tracks), block), len(tracks)]))


def _measure(
    a: Tracks, b: Tracks | None, metric: str, options: dict[str, Any], tile: tuple[Span, Span]
) -> np.ndarray:
    rows, columns = (slice(*span) for span in tile)
    other = None if b is None and rows == columns else (a if b is None else b)[columns]
    return pairwise(a[rows], other, metric, **options)
