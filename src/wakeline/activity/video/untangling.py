"""Where boxes overlap, a tracker may swap ids. The motion before and after says who is who."""

from dataclasses import replace
from itertools import count

import numpy as np

from wakeline.activity.columns import box_sides, sorts_of
from wakeline.activity.video.joining import join, objects_of, usual_gap
from wakeline.tracks.collection import Tracks

#: Two boxes of one type are entangled if they overlap by more than this share of their union.
OVERLAP = 0.2
#: Fewer points than this between two tangles tell no motion, and count as part of them.
FEWEST_CLEAR = 3
#: A tangle that lasts more than this share of the longest gap is company, and is left as it is.
LONGEST_TANGLE = 0.8


def untangle(tracks: Tracks, seen: np.ndarray) -> Tracks:
    """Cut tracks at their tangles and join the clear pieces anew.

    The tracks have their gaps filled; only the points that were `seen` are returned. Those of a tangle go
    too if the tracker turns out to be wrong there.
    """
    longest_gap = usual_gap(tracks)
    tangled = _entangled(tracks)
    if not tangled.any():
        return tracks.keep_points(seen)
    tangled |= ~seen
    firsts, lengths = _runs(tangled, tracks)
    tangled |= np.repeat(lengths < FEWEST_CLEAR, lengths)
    firsts, lengths = _runs(tangled, tracks)
    lasting = tracks.time[firsts + lengths - 1] - tracks.time[firsts] > LONGEST_TANGLE * longest_gap
    tangled &= ~np.repeat(lasting | (lengths == tracks.lengths[tracks.owners[firsts]]), lengths)

    firsts, lengths = _runs(tangled, tracks)
    clear, parents = ~tangled[firsts], tracks.owners[firsts]
    pieces = tracks.take(
        np.flatnonzero(~tangled), np.r_[0, np.cumsum(lengths[clear])], tracks.ids[parents[clear]]
    )
    objects = np.full(len(firsts), -1)
    objects[clear] = objects_of(pieces, longest_gap, believed=parents[clear])
    objects = _with_tangles(objects, parents, tracks.time[firsts])

    kept = np.repeat(objects >= 0, lengths) & seen
    runs = tracks.take(np.arange(tracks.n_points), np.r_[firsts, tracks.n_points], np.arange(len(firsts)))
    runs = runs.keep_points(kept).counting({"in a tangle of two tracks": int((seen & ~kept).sum())})
    joined = join(runs, objects[runs.ids])
    return replace(joined, ids=_distinct(tracks.ids[parents[joined.ids]], tracks.ids))


def _entangled(tracks: Tracks) -> np.ndarray:
    """Whether each point's box overlaps one of the nearest others of its type and time."""
    from scipy.spatial import KDTree

    sides, centres = box_sides(tracks), tracks.space()
    span = 2 * float(np.ptp(centres, axis=0).sum()) + 1
    moments = np.unique(tracks.time.round(4), return_inverse=True)[1]
    keys = np.column_stack([centres, moments * span, sorts_of(tracks)[tracks.owners] * span])
    others = KDTree(keys).query(keys, 4, distance_upper_bound=span * 0.9)[1]
    row, column = np.nonzero((others < len(keys)) & (others != np.arange(len(keys))[:, None]))
    other = others[row, column]
    shared = (sides[row] + sides[other]) / 2 - np.abs(centres[row] - centres[other])
    shared = np.clip(shared, 0, np.minimum(sides[row], sides[other])).prod(axis=1)
    union = sides[row].prod(axis=1) + sides[other].prod(axis=1) - shared
    return np.bincount(row[shared > OVERLAP * union], minlength=len(keys)) > 0


def _runs(flags: np.ndarray, tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """The first row and the length of each stretch of a track in which `flags` does not change."""
    firsts = np.union1d(np.flatnonzero(np.diff(flags)) + 1, tracks.offsets[:-1])
    return firsts, np.diff(firsts, append=len(flags))


def _with_tangles(objects: np.ndarray, parents: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Give a tangle (-1) to the object on both its sides, or at a track's end to one that ends there too."""
    follows = np.r_[False, parents[1:] == parents[:-1]]
    leads = np.roll(follows, -1)
    before, after = np.roll(objects, 1), np.roll(objects, -1)
    kept = np.where(follows & leads & (before == after), before, -1)
    order = np.lexsort((starts, objects))
    first, last = np.empty((2, len(objects)), bool)
    first[order], last[order] = (
        np.diff(objects[order], prepend=-2) != 0,
        np.diff(objects[order], append=-2) != 0,
    )
    opens, closes = np.roll(first, -1), np.roll(last, 1)
    return np.select([objects >= 0, ~follows & opens, ~leads & closes], [objects, after, before], kept)


def _distinct(names: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """Each name once; where it comes again, the next number that is no track's id."""
    used = set(taken)
    fresh = (name for name in map(str, count(len(used) + 1)) if name not in used)
    repeated = np.setdiff1d(np.arange(len(names)), np.unique(names, return_index=True)[1])
    names[repeated] = [next(fresh) for _ in repeated]
    return names
