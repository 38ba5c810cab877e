"""Ding, Huang, Xu and Wang's method: agglomerative clustering of TMFD, where anomalies stand apart."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.distances.features import steady_motion
from wakeline.distances.matrix import pairwise
from wakeline.distances.options import resolve_options
from wakeline.routes.corridor import centre_line, distances_aside
from wakeline.routes.labelling import FEWEST_TRACKS, groups_of, labels_of
from wakeline.routes.shapes import shapes_of, spread_over
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks
from wakeline.tracks.resampling import resample

MOST_TRACKS = 10_000
STAGES = 48
#: The neighbour that sets each term's unit. A turn shows in the velocity too, so course gets a larger unit.
NEIGHBOUR, COURSE_UNITS = 10, 4.0
#: The tree is cut at this many times the usual distance between two tracks of one cluster.
CUT = 2.5
#: A cluster smaller than this share of the median track's cluster is anomalous.
RARE = 0.25
FEATURES = ("position", "speed", "course")
#: A sum of three terms can hide a fault in one. So a track is also anomalous if, in any of `FEATURES`, it is
#: this many times as far from its route as three in four members are, given enough members to tell.
GROSS, ENOUGH = (3.0, 7.0, 4.5), 10


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """The tree of merges, where it was cut, and what that made of each track."""

    ids: list[str]
    merges: np.ndarray
    """SciPy's linkage matrix."""
    cut: float
    labels: np.ndarray
    anomalies: list[str | None]
    """For each track, the one of `FEATURES` that sets it apart; None on a route, or if there is no route."""

    def state(self) -> dict[str, Any]:
        """The dendrogram as a model file holds it."""
        return asdict(self)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The inverse of `state`."""
        tree = cls(**state)
        count = len(tree.ids)
        if (tree.merges.shape, tree.labels.shape, len(tree.anomalies)) != ((count - 1, 4), (count,), count):
            raise ValueError("the dendrogram's parts differ in size")
        return tree


def grow_dendrogram(
    tracks: Tracks, weights: Sequence[float] | None = None, detail: float = 1.0, threads: int | None = None
) -> Dendrogram:
    """Cluster the tracks by TMFD, with these `weights` of position, velocity and course."""
    if len(tracks) > MOST_TRACKS:
        raise WakelineError(
            f"The hierarchical method compares all pairs and takes at most {MOST_TRACKS:,} tracks; there are "
            f"{len(tracks):,}. Use the default method, or a shorter stretch of history."
        )
    distances = tmfd_distances(tracks, weights, threads)
    merges, cut, clusters = cut_tree(distances, detail)
    anomalies = _anomalies(tracks, distances, clusters)
    ordinary = np.where([feature is None for feature in anomalies], clusters, -1)
    return Dendrogram(
        tracks.ids.tolist(), merges, cut, labels_of(groups_of(ordinary), len(tracks)), anomalies
    )


def tmfd_distances(
    tracks: Tracks, weights: Sequence[float] | None = None, threads: int | None = None
) -> np.ndarray:
    """TMFD with each term in units of its usual size between neighbouring tracks."""
    sample = tracks[spread_over(np.arange(len(tracks)), 300)]
    overall = np.array(resolve_options(sample, metric="tmfd", points=STAGES)["scales"])
    terms = (
        pairwise(sample, metric="tmfd", weights=alone, scales=overall, points=STAGES) for alone in np.eye(3)
    )
    usual = [np.median(np.sort(term, axis=1)[:, min(NEIGHBOUR, len(sample) // 2)]) for term in terms]
    scales = overall * np.maximum(usual, 0.01) * (1, 1, COURSE_UNITS)
    return pairwise(tracks, metric="tmfd", weights=weights, scales=scales, points=STAGES, threads=threads)


def cut_tree(distances: np.ndarray, detail: float = 1.0) -> tuple[np.ndarray, float, np.ndarray]:
    """Average linkage on any square matrix: the merges, the cut, and labels with -1 for anomalies."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(distances) < 2:
        return np.empty((0, 4)), 0.0, np.full(len(distances), -1)
    merges = linkage(squareform(distances, checks=False), "average")
    nearest = min(FEWEST_TRACKS, len(distances) // 2)
    usual = float(np.median(np.partition(distances, nearest, axis=1)[:, nearest]))
    while (
        True
    ):  # From the distance between neighbours, up to the spread of the clusters that the cut itself makes.
        spread = _usual_distance(distances, groups_of(fcluster(merges, CUT * usual, "distance")))
        if spread <= usual:
            break
        usual = spread
    cut = CUT * usual / detail
    clusters = groups_of(fcluster(merges, cut, "distance"))
    return merges, cut, labels_of(_common(clusters), len(distances))


def _usual_distance(distances: np.ndarray, clusters: list[np.ndarray]) -> float:
    """The median, over the tracks that have company, of their median distance to it."""
    usual = [
        np.median(np.sort(distances[np.ix_(own, own)], axis=1)[:, 1:], axis=1)
        for own in clusters
        if len(own) > 1
    ]
    return float(np.median(np.concatenate(usual))) if usual else 0.0


def _common(clusters: list[np.ndarray]) -> list[np.ndarray]:
    sizes = [len(own) for own in clusters]
    fewest = max(FEWEST_TRACKS, RARE * float(np.median(np.repeat(sizes, sizes))))
    return [own for own in clusters if len(own) >= fewest]


def _anomalies(tracks: Tracks, distances: np.ndarray, labels: np.ndarray) -> list[str | None]:
    """For each anomalous track, the feature in which it departs most from the route nearest to it."""
    names, routes, odd = np.full(len(tracks), None), groups_of(labels), np.flatnonzero(labels < 0)
    if not routes:
        return names.tolist()
    shapes = shapes_of(tracks, STAGES)
    staged = resample(replace(steady_motion(tracks), extra=None), points=STAGES)
    speeds, courses = staged.speed.reshape(-1, STAGES), staged.course.reshape(-1, STAGES)
    nearest = np.argmin([distances[np.ix_(odd, route)].mean(axis=1) for route in routes], axis=0)
    for label, route in enumerate(routes):
        rows = np.r_[route, odd[nearest == label]]
        excess, ordinary = _screen(shapes[rows], speeds[rows], courses[rows], labels[rows] >= 0)
        names[rows[~ordinary]] = np.array(FEATURES, object)[excess.argmax(axis=0)[~ordinary]]
    return names.tolist()


def _screen(
    shapes: np.ndarray, speeds: np.ndarray, courses: np.ndarray, ordinary: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The excess, and who stays ordinary. Gross anomalies can mask others, so look again without them."""
    while True:
        excess = _excess(shapes, speeds, courses, ordinary) / np.array(GROSS)[:, None]
        kept = ordinary & (excess.max(axis=0) <= 1)
        if kept.sum() < ENOUGH or (kept == ordinary).all():
            return excess, ordinary
        ordinary = kept


def _excess(shapes: np.ndarray, speeds: np.ndarray, courses: np.ndarray, ordinary: np.ndarray) -> np.ndarray:
    """By feature, how many times as far from the route each track lies as the `ordinary` ones do.

    TMFD's own terms cannot tell: a reversed track differs in all three of them.
    """
    heading = np.array([geodesy.mean_course(stage) for stage in courses[ordinary].T])
    offsets = np.array(
        [
            distances_aside(shapes, centre_line(shapes[ordinary])),
            speeds - np.median(speeds[ordinary], axis=0),
            geodesy.angle_difference(courses, heading),
        ]
    )
    departures = np.sqrt(np.square(offsets).mean(axis=2))
    sizes = np.array(
        [np.linalg.norm(np.diff(shapes[0], axis=0), axis=1).sum(), speeds[ordinary].mean(), 180.0]
    )
    usual = np.quantile(departures[:, ordinary], 0.75, axis=1) + 0.005 * sizes + 1e-12
    return departures / usual[:, None]
