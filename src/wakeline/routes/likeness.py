"""How far apart two shapes are, as a share of their size, so that one scale fits a ferry and an airliner."""

import numpy as np

from wakeline.distances.matrix import pairwise
from wakeline.distances.sequences import Sequences
from wakeline.routes.shapes import sizes_of

#: Shapes further apart than this never share a route. A straight line is 0.58 from its own reverse.
UNRELATED = 0.3


def warped_gaps(shapes: np.ndarray, threads: int | None) -> np.ndarray:
    """The gap between every two shapes, with their paths aligned by dynamic time warping."""
    count, points, axes = shapes.shape
    sequences = Sequences(shapes.reshape(-1, axes), np.arange(count + 1) * points)
    paths = pairwise(sequences, metric="dtw", cost="squared", threads=threads)
    gaps = _gaps(shapes, shapes, paths.astype(np.float32))
    np.fill_diagonal(gaps, 0.0)
    return gaps


def lockstep_gaps(shapes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Gaps with paths compared point for point: far cheaper, and like `warped_gaps` between neighbours."""
    return _gaps(shapes, others, _euclidean(shapes.reshape(len(shapes), -1), others.reshape(len(others), -1)))


def _gaps(shapes: np.ndarray, others: np.ndarray, paths: np.ndarray) -> np.ndarray:
    """Blend the distances between the paths, the starts and the ends.

    The mean is taken of square roots, which lets the smallest of the three count most: tracks between the
    same two berths stay close whichever way they went, and so do tracks in one lane wherever they were lost.
    """
    size = np.add.outer(*(sizes_of(part).astype(np.float32) / 2 for part in (shapes, others)))
    paths /= size * shapes.shape[1] ** 0.5
    roots = np.sqrt(paths)
    for end in (0, -1):
        roots += np.sqrt(_euclidean(shapes[:, end], others[:, end]) / size)
    gaps = np.square(roots / 3)
    return np.maximum(gaps, paths, out=gaps, where=paths > UNRELATED)


def _euclidean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = a - b[0], b - b[0]
    squares = a @ (-2 * b.T)
    squares += np.square(a).sum(axis=1)[:, None]
    squares += np.square(b).sum(axis=1)
    return np.sqrt(np.abs(squares, dtype=np.float32))
