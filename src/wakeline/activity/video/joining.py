"""Which tracks are pieces of one object: those of one type whose extensions meet."""

from typing import NamedTuple

import numpy as np

from wakeline.activity.columns import box_sides, sorts_of
from wakeline.activity.grouping.merging import in_order
from wakeline.activity.grouping.samples import intervals_of, medians
from wakeline.tracks.collection import Tracks, check_tracks, offsets_of

#: A track's end is extended along the line through its last so many points.
FITTED_POINTS = 10
#: An object may be lost for so many reports, within these bounds in seconds, and always for a few reports.
LOST_REPORTS, LOST_SECONDS, FEW_REPORTS = 30, (2.0, 5.0), 3
#: An extension may miss by these shares of the object's size and of the way it goes unseen,
#: and by so many times the scatter of its points.
SIZE_SLACK, WAY_SLACK, SCATTER_SLACK = 0.4, 0.35, 3.0
#: Pieces of one object differ in size by less than this factor.
SIZE_RATIO = 1.6
#: Each end is tried against so many of the starts nearest to it in place and time.
CANDIDATES = 24
#: A join costs its miss, below 1, plus up to half for its gap. Leaving an end unjoined costs more than any.
UNJOINED_COST = 1.5
#: A join that the tracker believed in costs this much less.
TRUST = 0.2
#: The solver's time is quadratic, so it gets about this many pairs at once, with no rivals left outside.
BATCH = 500


class Ends(NamedTuple):
    """The line through the first or the last points of each track."""

    time: np.ndarray
    place: np.ndarray
    velocity: np.ndarray
    scatter: np.ndarray
    """The typical distance of those points from the line."""
    size: np.ndarray
    """The longer side of the box there; NaN if unknown."""
    weight: np.ndarray
    """How well the velocity is known, from 0 to 1."""

    def of(self, chosen: np.ndarray) -> "Ends":
        return Ends(*(values[chosen] for values in self))


def objects_of(
    tracks: Tracks, longest_gap: float | None = None, believed: np.ndarray | None = None
) -> np.ndarray:
    """One integer a track, equal for the pieces of one object. `longest_gap` is in seconds.

    Neighbouring tracks with equal numbers in `believed` stay one object unless another reading is better.
    """
    check_tracks(tracks, "Joining")
    longest_gap = longest_gap or usual_gap(tracks)
    if len(tracks) < 2 or not longest_gap:
        return np.arange(len(tracks))
    tails, heads = ends_of(tracks, last=True), ends_of(tracks, last=False)
    pairs = candidates(tails, heads, sorts_of(tracks), longest_gap)
    trusted = np.zeros(len(pairs), bool)
    if believed is not None:
        earlier = np.flatnonzero(believed[1:] == believed[:-1])
        pairs = np.unique(np.r_[pairs, np.column_stack([earlier, earlier + 1])], axis=0)
        trusted = np.isin(pairs[:, 0], earlier) & (pairs[:, 1] == pairs[:, 0] + 1)
    misses = _misses(tails.of(pairs[:, 0]), heads.of(pairs[:, 1]))
    misses[trusted] = np.minimum(misses[trusted], 1) - TRUST
    gaps = np.minimum((heads.time[pairs[:, 1]] - tails.time[pairs[:, 0]]) / longest_gap, 1)
    return chains(pairs[misses < 1], (misses + gaps / 2)[misses < 1], len(tracks))


def usual_gap(tracks: Tracks) -> float:
    """For how many seconds an object may be lost; 0 if no track has two times."""
    interval = usual_interval(tracks)
    return interval and max(float(np.clip(LOST_REPORTS * interval, *LOST_SECONDS)), FEW_REPORTS * interval)


def usual_interval(tracks: Tracks) -> float:
    usual = intervals_of(tracks)[1]
    return 0.0 if np.isnan(usual).all() else float(np.nanmedian(usual))


def join(tracks: Tracks, objects: np.ndarray) -> Tracks:
    """One track for each number in `objects`, under the id of its earliest piece."""
    objects = in_order(np.asarray(objects))
    owners = objects[tracks.owners]
    rows = np.lexsort((tracks.time, owners))
    offsets = offsets_of(np.bincount(owners))
    return tracks.take(rows, offsets, tracks.ids[tracks.owners[rows[offsets[:-1]]]])


def ends_of(tracks: Tracks, last: bool, points: int = FITTED_POINTS) -> Ends:
    steps = np.arange(points)
    used = (steps < tracks.lengths[:, None]).astype(np.float64)
    inward = np.minimum(steps, tracks.lengths[:, None] - 1)
    rows = tracks.offsets[1:, None] - 1 - inward if last else tracks.offsets[:-1, None] + inward
    counts = used.sum(axis=1, keepdims=True)
    times, places = tracks.time[rows] - tracks.time[rows[:, :1]], tracks.space()[rows]
    middle, centre = (
        (times * used).sum(axis=1, keepdims=True) / counts,
        (places * used[..., None]).sum(1) / counts,
    )
    times, places = (times - middle) * used, (places - centre[:, None]) * used[..., None]
    spread = (times**2).sum(axis=1, keepdims=True)
    velocity = (times[..., None] * places).sum(axis=1) / np.where(spread > 0, spread, np.inf)
    misfit = ((places - times[..., None] * velocity[:, None]) ** 2).sum(axis=(1, 2))
    size = medians(box_sides(tracks)[rows[used > 0]].max(axis=1), np.nonzero(used)[0], len(tracks))
    scatter = np.sqrt(misfit / np.maximum(counts[:, 0] - 2, 1))
    return Ends(
        tracks.time[rows[:, 0]], centre - middle * velocity, velocity, scatter, size, counts[:, 0] / points
    )


def candidates(tails: Ends, heads: Ends, types: np.ndarray, longest_gap: float) -> np.ndarray:
    """Pairs of tracks of one type, of which the second starts near the first's end and soon after it."""
    from scipy.spatial import KDTree

    pace = np.quantile(np.linalg.norm(tails.velocity, axis=1), 0.9) or 1.0
    found = []
    for kind in np.unique(types):
        own = np.flatnonzero(types == kind)
        starts = np.column_stack([heads.place[own], heads.time[own] * pace])
        expected = tails.place[own] + tails.velocity[own] * longest_gap / 4
        expected = np.column_stack([expected, (tails.time[own] + longest_gap / 4) * pace])
        nearest = KDTree(starts).query(expected, np.arange(min(CANDIDATES, len(own))) + 1)[1]
        found.append(np.column_stack([np.repeat(own, nearest.shape[1]), own[nearest.ravel()]]))
    pairs = np.concatenate(found)
    gaps = heads.time[pairs[:, 1]] - tails.time[pairs[:, 0]]
    return pairs[(gaps > 0) & (gaps <= longest_gap)]


def _misses(tails: Ends, heads: Ends) -> np.ndarray:
    """By how much each end's extension misses the other end, as a share of what is allowed."""
    gaps, jump = (heads.time - tails.time)[:, None], heads.place - tails.place
    weights = np.array([tails.weight, heads.weight]) ** 3
    ways = np.array([tails.velocity, heads.velocity]) * gaps
    miss = np.average(np.linalg.norm(jump - ways, axis=2), axis=0, weights=weights)
    way = np.average(np.linalg.norm(ways, axis=2), axis=0, weights=weights)
    allowed = np.nan_to_num(SIZE_SLACK * np.fmin(tails.size, heads.size)) + WAY_SLACK * way
    allowed = np.maximum(allowed, SCATTER_SLACK * np.hypot(tails.scatter, heads.scatter) + WAY_SLACK * way)
    unlike = np.abs(np.log(tails.size / heads.size)) > np.log(SIZE_RATIO)
    return np.where(unlike, np.inf, miss / (allowed + 1e-9))


def chains(pairs: np.ndarray, costs: np.ndarray, count: int) -> np.ndarray:
    """Give each track at most one successor and one predecessor among `pairs`, at the least total cost."""
    contests = _components(pairs + np.array([0, count]), 2 * count)[pairs[:, 0]]
    order = np.argsort(contests, kind="stable")
    cuts = np.unique(np.searchsorted(contests[order], contests[order][BATCH::BATCH]))
    links = [_best_links(pairs[batch], costs[batch]) for batch in np.split(order, cuts) if len(batch)]
    return in_order(_components(np.concatenate([pairs[:0], *links]), count))


def _best_links(pairs: np.ndarray, costs: np.ndarray) -> np.ndarray:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    (ends, rows), (starts, columns) = (np.unique(side, return_inverse=True) for side in pairs.T)
    unjoined = np.arange(len(ends))
    weights = 1 + np.r_[costs, np.full(len(ends), UNJOINED_COST)]  # The solver takes no weights of 0.
    options = csr_array((weights, (np.r_[rows, unjoined], np.r_[columns, len(starts) + unjoined])))
    earlier, later = min_weight_full_bipartite_matching(options)
    return np.column_stack([ends[earlier[later < len(starts)]], starts[later[later < len(starts)]]])


def _components(links: np.ndarray, count: int) -> np.ndarray:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    return connected_components(csr_array((np.ones(len(links)), tuple(links.T)), shape=(count, count)))[1]
