"""The default method on one batch of shapes: density peaks, then fragments, then corridors."""

from dataclasses import dataclass, replace

import numpy as np

from wakeline.routes.corridor import centre_line, distances_aside
from wakeline.routes.labelling import FEWEST_TRACKS
from wakeline.routes.lanes import split_lanes
from wakeline.routes.likeness import UNRELATED, warped_gaps
from wakeline.routes.peaks import cores_of, density_peaks, is_genuine
from wakeline.routes.shapes import sizes_of

#: Shapes whose median distance from their centre is above this share of their size are a crowd, not a route.
BROADEST = 0.15
#: A fragment runs at most this many times as far from its host's centre as the host's own members do.
FRAGMENT_ASIDE = 2.2
#: For a fragment up to each share of its route's size, how many of its own typical gaps may part it from its
#: host. A very short bundle is a route of its own, and one of full length may well be the next lane.
FRAGMENT_GAPS = ((0.4, 0.0), (0.85, 1.5), (1.0, 0.55))
#: On average a member runs within so many median distances of the centre, or within the narrowest share of
#: the route's size. Nowhere does it go further than the widest share.
REACH, NARROWEST, WIDEST = 7.0, 0.045, 0.6
#: A few tracks do not show how wide a route is, so it is taken to have three more that lie this far aside;
#: further when judging a track that runs from its start to its end.
PRIOR_TRACKS, PRIOR_ASIDE, SAME_ENDS_ASIDE = 3, 0.04, 0.12
MOST_PASSES = 3


@dataclass(frozen=True, eq=False)
class Bundle:
    """Shapes that run together."""

    members: np.ndarray
    centre: np.ndarray
    size: float
    aside: float
    """The median distance of the members' points from the centre."""

    def holds(self, shapes: np.ndarray, detail: float) -> np.ndarray:
        """Whether each shape keeps to the corridor."""
        ends_apart = np.linalg.norm(shapes[:, [0, -1]] - self.centre[[0, -1]], axis=2).max(axis=1) / self.size
        count, prior = len(self.members), np.where(ends_apart <= NARROWEST, SAME_ENDS_ASIDE, PRIOR_ASIDE)
        usual = (count * self.aside / self.size + PRIOR_TRACKS * prior) / (count + PRIOR_TRACKS)
        aside = distances_aside(shapes, self.centre) * min(detail, 1.0) / self.size
        within = np.sqrt(np.square(aside).mean(axis=1)) <= np.maximum(REACH * usual, NARROWEST)
        return within & (aside.max(axis=1) <= WIDEST)


def find_bundles(shapes: np.ndarray, detail: float, threads: int | None) -> list[Bundle]:
    """The routes among shapes that all have a size. Time and memory grow with the square of their number."""
    found: list[Bundle] = []
    pending, gaps = np.arange(len(shapes)), warped_gaps(shapes, threads)
    for finer in range(MOST_PASSES):
        if len(pending) < FEWEST_TRACKS:
            break
        own, cores, again = shapes[pending], cores_of(gaps), np.zeros(len(pending), bool)
        peaks = [_bundle(own, members) for members in density_peaks(gaps, cores, detail * 1.5**finer)]
        for crowd in [peak for peak in peaks if _is_crowd(peak, gaps, detail)]:
            peaks.remove(crowd)
            again[crowd.members] = True
        flows = _with_fragments(peaks, own, gaps, cores)
        for bundle in (lane for flow in flows for lane in _lanes(flow, own, detail)):
            inside = bundle.holds(own[bundle.members], detail)
            members = bundle.members[inside]
            if is_genuine(gaps[np.ix_(members, members)]):
                found.append(replace(bundle, members=pending[members]))
            # A chain of neighbours can fan out beyond one corridor, and the rest may hold finer routes.
            again[bundle.members[~inside]] = inside.mean() < 0.8
        pending, gaps = pending[again], gaps[np.ix_(again, again)]
    return found


def _bundle(shapes: np.ndarray, members: np.ndarray) -> Bundle:
    own = shapes[members]
    centre = centre_line(own)
    return Bundle(
        members, centre, float(np.median(sizes_of(own))), float(np.median(distances_aside(own, centre)))
    )


def _lanes(bundle: Bundle, shapes: np.ndarray, detail: float) -> list[Bundle]:
    first = split_lanes(shapes[bundle.members], bundle.centre, bundle.size, detail)
    if first is None:
        return [bundle]
    halves = (_bundle(shapes, bundle.members[side]) for side in (first, ~first))
    return [lane for half in halves for lane in _lanes(half, shapes, detail)]


def _is_crowd(bundle: Bundle, gaps: np.ndarray, detail: float) -> bool:
    """Whether the members are linked only from neighbour to neighbour, and share no path."""
    strangers = np.median(gaps[np.ix_(bundle.members, bundle.members)]) > UNRELATED
    return bool(strangers or bundle.aside > bundle.size * BROADEST / min(detail, 1.0))


def _with_fragments(
    bundles: list[Bundle], shapes: np.ndarray, gaps: np.ndarray, cores: np.ndarray
) -> list[Bundle]:
    """Join each bundle that is only a stretch of another, as when tracks are lost midway, to that one."""
    bundles = sorted(bundles, key=lambda bundle: -bundle.size)
    owners = np.full(len(shapes), -1)
    roots: list[int] = []
    for index, bundle in enumerate(bundles):
        own = bundle.members
        away = np.maximum(np.maximum(gaps[own], cores[own, None]).min(axis=0), cores)
        near = np.flatnonzero((away < UNRELATED) & (owners >= 0))
        usual, root = np.median(gaps[np.ix_(own, own)]), index
        for place in _first_of_each(near[np.argsort(away[near], kind="stable")], owners):
            host = owners[place]
            share = bundle.size / bundles[roots[host]].size
            allowed = next(gap for most, gap in FRAGMENT_GAPS if share <= most) * usual
            if away[place] < allowed and _runs_within(bundle, bundles[host], shapes):
                root = roots[host]
                break
        roots.append(root)
        owners[own] = index
    joined = np.append(roots, -1)[owners]
    return [replace(bundles[root], members=np.flatnonzero(joined == root)) for root in sorted(set(roots))]


def _runs_within(part: Bundle, host: Bundle, shapes: np.ndarray) -> bool:
    own, usual = (np.quantile(distances_aside(shapes[b.members], host.centre), 0.75) for b in (part, host))
    return bool(own < FRAGMENT_ASIDE * usual)


def _first_of_each(places: np.ndarray, owners: np.ndarray) -> np.ndarray:
    return places[np.sort(np.unique(owners[places], return_index=True)[1])]
