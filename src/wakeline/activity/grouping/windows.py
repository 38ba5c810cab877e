"""Long recordings: cut tracks into windows, and chain the windows' groups into lasting ones."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from wakeline.activity.grouping.merging import in_order
from wakeline.activity.grouping.samples import Samples

#: The default window is this many seconds, or this many ticks if that is longer.
SECONDS, TICKS = 10.0, 20
FEWEST_TICKS = 4
#: So many windows before a link, and as many after it, have a vote on it.
VOTERS = 2


class Pieces(NamedTuple):
    """The part of a track that lies in a window, for all tracks and windows, as tracks of their own.

    Window `w` is ticks `(w - 1) * hop` up to `(w + 1) * hop`. Pieces of different windows share no tick.
    """

    samples: Samples
    track: np.ndarray
    window: np.ndarray
    hop: int


class Stays(NamedTuple):
    """One row for each unbroken stay of a track in a group. Times are seconds."""

    group: np.ndarray
    track: np.ndarray
    """The track's index."""
    start: np.ndarray
    end: np.ndarray


def cut(samples: Samples, hop: int) -> Pieces:
    """Windows of `2 * hop` ticks, each overlapping the next by half. Pieces come by track, then by window."""
    rows = np.tile(np.arange(len(samples.ticks)), 2)
    owners, ticks = samples.owners[rows], samples.ticks[rows]
    windows = ticks // hop + np.repeat([0, 1], len(samples.ticks))
    order = np.lexsort((ticks, windows, owners))
    rows, owners, ticks, windows = rows[order], owners[order], ticks[order], windows[order]
    firsts = np.flatnonzero((np.diff(owners, prepend=-1) != 0) | (np.diff(windows, prepend=-1) != 0))
    offsets = np.append(firsts, len(rows))
    pieces = Samples(offsets, ticks + windows * hop, samples.places[rows], samples.origin, samples.step)
    return Pieces(pieces, owners[firsts], windows[firsts], hop)


def by_majority(pieces: Pieces, pairs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Scores that are above 0 only where they are so in most of the windows round about.

    So a passer-by does not join a group, and a member who sways does not leave it.
    """
    a, b, window = pieces.track[pairs[:, 0]], pieces.track[pairs[:, 1]], pieces.window[pairs[:, 0]]
    order = np.lexsort((window, b, a))
    leaps = np.where((np.diff(a[order]) == 0) & (np.diff(b[order]) == 0), np.diff(window[order]), VOTERS + 1)
    places = np.cumsum(np.r_[0, leaps])[: len(order)]
    first, end = np.searchsorted(places, places - VOTERS), np.searchsorted(places, places + VOTERS, "right")
    ayes, totals = (np.cumsum(np.r_[0, values[order]]) for values in (scores > 0, np.maximum(scores, 0)))
    voted = np.empty(len(scores))
    carried = 2 * (ayes[end] - ayes[first]) > end - first
    voted[order] = np.where(carried, (totals[end] - totals[first]) / (end - first), -np.inf)
    return voted


def chain(pieces: Pieces, labels: np.ndarray, cliques: np.ndarray) -> np.ndarray:
    """A lasting group number for each piece, or -1 for one that is alone.

    A window's group carries on the group of the window before with which it shares most tracks, two at
    least, unless that would bring in a second aircraft or a second vehicle of a type.
    """
    chained = np.full(len(labels), -1)
    follows = np.r_[False, (np.diff(pieces.track) == 0) & (np.diff(pieces.window) == 1)]
    accompanied = np.flatnonzero(np.bincount(labels)[labels] > 1)
    by_window: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for piece in accompanied[np.argsort(pieces.window[accompanied], kind="stable")].tolist():
        by_window[pieces.window[piece]][labels[piece]].append(piece)
    holders: list[dict[int, int]] = []  # For each lasting group, the track that stands for each clique.
    for groups in by_window.values():
        shared = Counter(
            (label, chained[piece - 1])
            for label, members in groups.items()
            for piece in members
            if follows[piece] and chained[piece - 1] >= 0
        )
        held = {
            label: {cliques[track]: track for track in pieces.track[members] if cliques[track] >= 0}
            for label, members in groups.items()
        }
        heirs: dict[int, int] = {}
        continued = set()
        for (label, earlier), count in shared.most_common():
            fits = all(holders[earlier].get(clique, track) == track for clique, track in held[label].items())
            if count >= 2 and fits and label not in heirs and earlier not in continued:
                heirs[label] = earlier
                continued.add(earlier)
        for label, members in groups.items():
            if label not in heirs:
                heirs[label] = len(holders)
                holders.append({})
            holders[heirs[label]].update(held[label])
            chained[members] = heirs[label]
    return chained


def stays_of(pieces: Pieces, chained: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Stays:
    """Each window decides for its middle half. `starts` and `ends` are those of the tracks."""
    samples = pieces.samples
    middles = samples.origin + pieces.window * pieces.hop * samples.step
    half = pieces.hop * samples.step / 2
    start, end = (
        np.maximum(middles - half, starts[pieces.track]),
        np.minimum(middles + half, ends[pieces.track]),
    )
    kept = start < end
    track, window, group, start, end = (a[kept] for a in (pieces.track, pieces.window, chained, start, end))
    opens = np.ones(len(track), bool)
    opens[1:] = (np.diff(track) != 0) | (np.diff(group) != 0) | (np.diff(window) != 1)
    missed = np.setdiff1d(np.arange(len(starts)), track)  # Too brief to meet a tick.
    track, group = np.r_[track[opens], missed], np.r_[group[opens], np.full(len(missed), -1)]
    start, end = np.r_[start[opens], starts[missed]], np.r_[end[np.roll(opens, -1)], ends[missed]]
    group = np.where(group < 0, -1 - np.arange(len(group)), group)
    by_time = np.lexsort((track, start))
    group = in_order(group[by_time])
    order = np.argsort(group, kind="stable")
    return Stays(group[order], track[by_time][order], start[by_time][order], end[by_time][order])
