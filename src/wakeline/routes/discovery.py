"""The default method on any number of tracks, in batches of bounded size."""

from hashlib import blake2b

import numpy as np

from wakeline.base.progress import stage
from wakeline.base.threads import run_blocks
from wakeline.routes.bundles import find_bundles
from wakeline.routes.labelling import FEWEST_TRACKS, groups_of, labels_of
from wakeline.routes.likeness import lockstep_gaps
from wakeline.routes.shapes import shapes_of, sizes_of, spread_over
from wakeline.tracks.collection import Tracks

SHAPE_POINTS = 32
#: A shape no larger than this has not moved.
STILL = 1e-7
#: Up to this many tracks are compared all with all; more are taken a batch at a time.
MOST_AT_ONCE, BATCH = 3200, 1100
#: A route with this many tracks in a random batch is known well enough to claim the rest of its tracks.
BUSY = 15
#: The part of a batch of neighbours that is settled. The rest is a margin, so that no route is cut in two.
INNER = 800


def discover_routes(tracks: Tracks, detail: float = 1.0, threads: int | None = None) -> np.ndarray:
    """A label for each track: 0 for the busiest route, and -1 for none."""
    shapes = shapes_of(tracks, SHAPE_POINTS, threads)
    moving = np.flatnonzero(sizes_of(shapes) > STILL)
    originals = _originals(tracks, moving)
    found = labels_of(_search(shapes, np.unique(originals), detail, threads), len(tracks))
    labels = np.full(len(tracks), -1)
    labels[moving] = found[originals]
    left = labels[moving] < 0
    repeated = [moving[left][copies] for copies in groups_of(originals[left]) if len(copies) >= FEWEST_TRACKS]
    return labels_of(groups_of(labels) + repeated, len(tracks))


def _originals(tracks: Tracks, chosen: np.ndarray) -> np.ndarray:
    """The track that stands for each chosen one.

    Where most tracks come in several exact copies, each would pass for a route, so the first stands for them.
    """
    firsts: dict[bytes, int] = {}
    originals = chosen.copy()
    for place, index in enumerate(chosen):
        rows = slice(*tracks.offsets[index : index + 2])
        digest = blake2b(tracks.x[rows].tobytes() + tracks.y[rows].tobytes()).digest()
        originals[place] = firsts.setdefault(digest, index)
    copied = len(chosen) and np.median(np.unique(originals, return_counts=True)[1]) > 1
    return originals if copied else chosen


def _search(shapes: np.ndarray, pending: np.ndarray, detail: float, threads: int | None) -> list[np.ndarray]:
    """Take out the busy routes by sampling, then go through the rest one neighbourhood at a time."""
    routes: list[np.ndarray] = []
    sampling = True
    with stage("Finding routes", len(pending)) as advance:
        while len(pending):
            if len(pending) <= MOST_AT_ONCE:
                found = [pending[bundle.members] for bundle in find_bundles(shapes[pending], detail, threads)]
                settled = pending
            elif sampling:
                found = _busy_routes(shapes, pending, detail, threads)
                settled, sampling = pending[:0], sum(map(len, found)) > len(pending) / 5
            else:
                found, settled = _local_routes(shapes, pending, detail, threads)
            routes += found
            rest = np.setdiff1d(pending, np.concatenate([settled, *found]))
            advance(len(pending) - len(rest))
            pending = rest
    return routes


def _busy_routes(
    shapes: np.ndarray, pending: np.ndarray, detail: float, threads: int | None
) -> list[np.ndarray]:
    """A sample's busy routes, each with the tracks in its corridor whose nearest sampled track it has."""
    sample = shapes[spread_over(pending, BATCH)]
    busy = [bundle for bundle in find_bundles(sample, detail, threads) if len(bundle.members) >= BUSY]
    if not busy:
        return []
    blocks = np.array_split(pending, len(pending) // 500 + 1)
    nearest = np.concatenate(
        run_blocks(lambda block: lockstep_gaps(shapes[block], sample).argmin(axis=1), blocks, threads)
    )
    claims = (pending[np.isin(nearest, bundle.members)] for bundle in busy)
    held = (claim[bundle.holds(shapes[claim], detail)] for bundle, claim in zip(busy, claims, strict=True))
    return [members for members in held if _is_one_route(shapes[members], detail, threads)]


def _is_one_route(shapes: np.ndarray, detail: float, threads: int | None) -> bool:
    """Whether shapes still make one route on a close look. In a sample, quiet routes blur into one."""
    if not len(shapes):
        return False
    away = np.linalg.norm((shapes - shapes.mean(axis=0)).reshape(len(shapes), -1), axis=1)
    central = shapes[np.argsort(away, kind="stable")[: BATCH // 4]]
    return any(len(bundle.members) > 0.7 * len(central) for bundle in find_bundles(central, detail, threads))


def _local_routes(
    shapes: np.ndarray, pending: np.ndarray, detail: float, threads: int | None
) -> tuple[list[np.ndarray], np.ndarray]:
    """The routes around the outermost track, and the tracks that need no further look."""
    outlines = shapes[pending[:, None], [0, SHAPE_POINTS // 2, -1]].reshape(len(pending), -1)
    outermost = outlines[np.argmax(np.linalg.norm(outlines - outlines.mean(axis=0), axis=1))]
    batch = pending[np.argsort(np.linalg.norm(outlines - outermost, axis=1), kind="stable")[:BATCH]]
    found, settled = [], np.arange(len(batch)) < INNER
    for bundle in find_bundles(shapes[batch], detail, threads):
        settled[bundle.members] = inner = np.median(bundle.members) < INNER
        if inner:
            found.append(batch[bundle.members])
    return found, batch[settled]
