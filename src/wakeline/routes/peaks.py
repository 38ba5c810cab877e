"""Groups that stand out from their surroundings in a matrix of gaps, however dense or sparse they are."""

import numpy as np

from wakeline.routes.labelling import FEWEST_TRACKS
from wakeline.routes.likeness import UNRELATED
from wakeline.routes.spanning import spanning_tree

#: Gaps well below this share of a track's size mean nothing.
GRAIN = 0.01
#: The prominence that two groups both need to stay apart, and that a route needs over unrelated tracks.
DISTINCT, GENUINE = 0.6, 1.5
#: Groups with this mean contrast, or this prominence, are plainly apart and need show no valley.
PLAIN, TOWERING = 0.5, 2.5


def cores_of(gaps: np.ndarray) -> np.ndarray:
    """How far each item must reach for enough neighbours to make a route."""
    return np.partition(gaps, FEWEST_TRACKS - 1, axis=1)[:, FEWEST_TRACKS - 1].copy()


def density_peaks(gaps: np.ndarray, cores: np.ndarray, detail: float) -> list[np.ndarray]:
    """Join neighbours from the nearest up, except where both sides stand out and a valley lies between.

    Prominence alone would split a broad route, in which chance leaves gaps between neighbouring tracks.
    """
    tree, grain = spanning_tree(gaps, cores), GRAIN / detail**2
    homes, groups = np.arange(len(cores)), {item: [item] for item in range(len(cores))}

    def stay_apart(small: list[int], large: list[int], gap: float) -> bool:
        if len(small) < FEWEST_TRACKS:
            return False
        contrasts = [_contrasts(cores[own], gap, grain) for own in (small, large)]
        prominence = min(map(_prominence, contrasts))
        return prominence >= DISTINCT / detail and (
            prominence >= TOWERING / detail
            or min(contrast.mean() for contrast in contrasts) >= PLAIN / detail
            or valley_depth(*_along_axis(gaps, small, large)) >= 1 / detail
        )

    for step in np.argsort(tree.heights, kind="stable")[: np.count_nonzero(tree.heights <= UNRELATED)]:
        ends = (homes[tree.items[step]], homes[tree.parents[step]])
        small, large = sorted(ends, key=lambda home: len(groups[home]))
        if not stay_apart(groups[small], groups[large], tree.heights[step]):
            homes[groups[small]] = large
            groups[large] += groups.pop(small)
    return [np.sort(members) for members in groups.values() if len(members) >= FEWEST_TRACKS]


def is_genuine(gaps: np.ndarray) -> bool:
    """Whether items with these gaps are too many or too alike to have met by chance."""
    if len(gaps) < FEWEST_TRACKS:
        return False
    return _prominence(_contrasts(np.minimum(cores_of(gaps), UNRELATED), UNRELATED, GRAIN)) >= GENUINE


def _contrasts(cores: np.ndarray, gap: float, grain: float) -> np.ndarray:
    """The log of how much closer each member of a group is to its neighbours than `gap`."""
    return np.log((gap + grain) / (cores + grain))


def _prominence(contrasts: np.ndarray) -> float:
    """The members' evidence taken together, in the manner of a z-score."""
    return float(contrasts.sum() / np.sqrt(len(contrasts)))


def _along_axis(gaps: np.ndarray, first: list[int], second: list[int]) -> list[np.ndarray]:
    """Where the members of two groups lie on the line from the mean of the first to that of the second."""
    both, split = first + second, len(first)
    squares = np.square(gaps[np.ix_(both, both)], dtype=np.float64)
    return np.split(squares[:split].mean(axis=0) - squares[split:].mean(axis=0), [split])


def valley_depth(lower: np.ndarray, upper: np.ndarray) -> float:
    """How empty the emptiest stretch between two groups of numbers is; chance rarely takes it above 1.

    It is a Poisson log-likelihood ratio against the thinner group's density, over the log of the count.
    """
    places = np.sort(np.r_[lower, upper])
    spacing = max(2 * np.ptp(np.quantile(own, (0.25, 0.75))) / (len(own) - 1) for own in (lower, upper))
    between = places[(places >= np.median(lower)) & (places <= np.median(upper))]
    deepest = 0.0
    for found in (count for count in (0, 1, 2, 4, 8, 16, 32, 64) if count + 1 < len(between)):
        expected = (between[found + 1 :] - between[: -found - 1]).max() / (spacing + 1e-18)
        if expected > found:
            deepest = max(deepest, expected - found - found * np.log(expected / max(found, 1)))
    return deepest / (1 + np.log(len(places)))
