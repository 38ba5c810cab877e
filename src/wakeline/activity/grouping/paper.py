"""Grouping as in Guo, Qin, Du, Luo and Wang: a track distance, MDS, and constrained clustering."""

from numbers import Integral

import numpy as np

from wakeline.activity.grouping import lcvqe
from wakeline.activity.grouping.genetic import POPULATION, Population, evolve
from wakeline.base.errors import WakelineError
from wakeline.distances.matrix import pairwise
from wakeline.tracks.collection import Tracks

#: The weights of the Hausdorff distance, the time apart and the difference in direction.
WEIGHTS = (0.2, 0.5, 0.3)
DIMENSIONS = 3
MOST_TRACKS = 500
#: A track that ends nearer to its start than this share of a typical track's extent has no direction.
STILL = 0.1


def group_as_published(
    tracks: Tracks, cliques: np.ndarray, method: str, count: int | None, seed: int
) -> np.ndarray:
    """Labels by the genetic algorithm or, given a `count`, by the best of many runs of k-means."""
    if len(tracks) > MOST_TRACKS:
        raise WakelineError(
            f"The method {method!r} takes up to {MOST_TRACKS} tracks, not {len(tracks):,}. Use the default."
        )
    rule = {"lcvqe": lcvqe.LCVQE, "cvqe": lcvqe.CVQE}.get(method.removeprefix("ga-"), lcvqe.FREE)
    fewest = 1 if rule == lcvqe.FREE else int(np.bincount(cliques[cliques >= 0]).max(initial=1))
    if count is not None and not (isinstance(count, Integral) and fewest <= count <= len(tracks)):
        raise WakelineError(
            f"count must be a whole number from {fewest} (the fewest groups that the constraints allow) "
            f"to {len(tracks)} (the number of tracks), not {count!r}."
        )
    points, forbidden = project(track_distances(tracks)), lcvqe.forbidden_pairs(cliques)
    random = np.random.default_rng(seed)
    if count is None:
        population = evolve(points, forbidden, rule, fewest, random)
    else:
        population = Population(points, forbidden, rule, np.full(POPULATION, count, np.int64), random)
    best = population.refine(20).argmin()
    if rule == lcvqe.LCVQE:
        return lcvqe.assign_exactly(points, population.centres[best, : population.counts[best]], cliques)
    return population.labels[best]


def track_distances(tracks: Tracks) -> np.ndarray:
    """The inner distance of each two tracks, plus the difference of their mean inner distances to all."""
    space, firsts = tracks.space(), tracks.offsets[:-1]
    extents = np.linalg.norm(np.maximum.reduceat(space, firsts) - np.minimum.reduceat(space, firsts), axis=1)
    extent = float(np.quantile(extents, 0.75)) or 1.0
    hausdorff = pairwise(tracks, metric="hausdorff") / extent

    starts, ends = tracks.starts, tracks.ends
    together = np.minimum.outer(ends, ends) - np.maximum.outer(starts, starts)
    either = np.maximum.outer(ends, ends) - np.minimum.outer(starts, starts)
    apart = 1 - np.divide(np.maximum(together, 0), either, out=np.ones_like(either), where=either > 0)

    moves = space[tracks.offsets[1:] - 1] - space[firsts]
    lengths = np.linalg.norm(moves, axis=1)
    still = lengths <= STILL * extent
    directions = moves / np.where(still, np.inf, lengths)[:, None]
    angles = np.arccos(np.clip(directions @ directions.T, -1, 1)) / np.pi
    angles[np.outer(still, still)] = 0.0

    inner = np.tensordot(WEIGHTS, [hausdorff, apart, angles], axes=1)
    np.fill_diagonal(inner, 0.0)
    means = inner.mean(axis=1)
    return inner + np.abs(means[:, None] - means)


def project(distances: np.ndarray) -> np.ndarray:
    """Classical multidimensional scaling, to three columns even where there are fewer tracks."""
    squares = distances**2
    products = (squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares.mean() - squares) / 2
    values, vectors = np.linalg.eigh(products)
    leading = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1][:, :DIMENSIONS]
    return np.ascontiguousarray(np.pad(leading, ((0, 0), (0, DIMENSIONS - leading.shape[1]))))
