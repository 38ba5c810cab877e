"""The two layers of MHC, and the way from clusters of segments back to whole tracks."""

from collections.abc import Sequence

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.base.threads import run_blocks
from wakeline.distances.matrix import pairwise
from wakeline.distances.options import resolve_options
from wakeline.routes.firefly import cfa_dbscan
from wakeline.routes.labelling import FEWEST_TRACKS, groups_of, labels_of
from wakeline.routes.mhc import sift
from wakeline.routes.mhc.images import STROKE_POINTS, line_images, strokes_of, water_images
from wakeline.routes.mhc.segments import Segments
from wakeline.tracks.collection import Tracks

MOST_SEGMENTS = 12_000
#: Longer segments are thinned to this many points before they are warped.
MOST_POINTS = 32


def cluster_segments(
    segments: Segments,
    water: PathLike | None = None,
    water_bounds: Sequence[float] | None = None,
    detail: float = 1.0,
    threads: int | None = None,
) -> np.ndarray:
    """A label for each segment: 0 for the largest cluster, and -1 for an outlier."""
    count = len(segments.tracks)
    if count > MOST_SEGMENTS:
        raise WakelineError(
            f"MHC compares all pairs, and takes at most {MOST_SEGMENTS:,} segments; these tracks make "
            f"{count:,}. Use the default method, or a shorter stretch of history."
        )
    if not count:
        return np.empty(0, np.int64)
    upper = cfa_dbscan(picture_distances(segments, water, water_bounds, threads)).labels
    light = thinned(segments.tracks)
    options = resolve_options(light, metric="dtw", cost="cosine")
    clusters = []
    for members in groups_of(upper):
        distances = pairwise(light[members], metric="dtw", threads=threads, **options).astype(np.float32)
        clusters += [members[own] for own in groups_of(cfa_dbscan(distances, detail=detail).labels)]
    return labels_of(clusters, count)


def picture_distances(
    segments: Segments, water: PathLike | None, water_bounds: Sequence[float] | None, threads: int | None
) -> np.ndarray:
    """The upper layer's distances: the mean of those between the line images and between the water images."""
    maps = water_images(segments, water, water_bounds)
    between_cells = sift.image_distances(sift.describe(maps, sift.steepest_places(maps)), threads)
    stations = np.linspace(0, STROKE_POINTS - 1, sift.KEYPOINTS).astype(int)
    stations = stations[np.argsort(np.abs(stations - STROKE_POINTS / 2), kind="stable")]  # The ends go last.

    def describe_lines(first: int) -> np.ndarray:
        strokes = strokes_of(segments.tracks[first : first + 64])
        return sift.describe(line_images(strokes), strokes[:, stations])

    blocks = run_blocks(describe_lines, range(0, len(segments.tracks), 64), threads, "Describing images")
    distances = sift.image_distances(np.concatenate(blocks), threads)
    distances += between_cells[segments.cells][:, segments.cells]
    distances /= 2
    return distances


def thinned(tracks: Tracks) -> Tracks:
    """At most `MOST_POINTS` of each track's points, evenly chosen."""
    owners = tracks.owners
    ranks, strides = (
        np.arange(tracks.n_points) - tracks.offsets[owners],
        (MOST_POINTS / tracks.lengths)[owners],
    )
    return tracks.keep_points(np.floor(ranks * strides) > np.floor((ranks - 1) * strides))


def track_labels(segments: Segments, labels: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` tracks, the cluster in which it travels furthest."""
    travelled = np.bincount(segments.tracks.owners, segments.tracks.steps(), len(labels))
    chosen = np.full(count, -1)
    for own in groups_of(segments.sources):
        own = own[labels[own] >= 0]
        if travelled[own].any():
            chosen[segments.sources[own[0]]] = np.bincount(labels[own], travelled[own]).argmax()
    return labels_of([own for own in groups_of(chosen) if len(own) >= FEWEST_TRACKS], count)
