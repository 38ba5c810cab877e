"""The past tracks that new ones are compared with."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.monitor.checkpoints import WEIGHT, Checkpoints, Gait
from wakeline.monitor.legs import NARROW, NARROWNESS, VERTEX, legs_of
from wakeline.monitor.tree import Tree, build_tree
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, offsets_of

#: By default there are at most this many references. A route has enough with the second number, unless the
#: routes are so few that half of the room would stay empty.
MOST_REFERENCES, ENOUGH = 2000, 100
#: A longer reference is thinned.
MOST_VERTICES = 1000
#: In counts over a wide area this share of the history's legs stands for all, within those limits.
SAMPLED_SHARE, SAMPLED_LEGS = 0.125, (1024, 2048)


class References(NamedTuple):
    """Reference tracks as polylines, sorted by route, with those on no route last."""

    vertices: np.ndarray
    offsets: np.ndarray
    route_offsets: np.ndarray
    """Where each route's references begin, then where those on no route begin and end."""
    learned: int
    """The number that came from the history. A user has vouched for those after them."""
    ends: np.ndarray
    """(6, references): the first and the last position."""
    legs: Tree
    sample: Tree
    sample_weight: float
    """The number of legs that each one in the sample stands for."""

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def routes_of(self, references: np.ndarray) -> np.ndarray:
        """The index of each one's route; the number of routes where it is on none."""
        return np.searchsorted(self.route_offsets, references, side="right") - 1

    def with_lines(self, lines: list[np.ndarray]) -> References:
        """The same and more polylines, which are on no route."""
        route_offsets = self.route_offsets.copy()
        route_offsets[-1] += len(lines)
        offsets = np.append(self.offsets[:-1], self.offsets[-1] + offsets_of([len(line) for line in lines]))
        return index_references(np.concatenate([self.vertices, *lines]), offsets, route_offsets, self.learned)


def choose_references(routes: np.ndarray, route_count: int, most: int | None) -> np.ndarray:
    """At most `most` tracks, sorted by route. Busy routes give way first, and tracks on no route last."""
    order = np.random.default_rng(1).permutation(len(routes))
    order = order[np.argsort(routes[order], kind="stable")]
    turn = np.arange(len(order)) - np.searchsorted(routes[order], routes[order])
    if most is None:
        wanted = (turn < max(ENOUGH, MOST_REFERENCES // 2 // max(route_count, 1))) | (
            routes[order] == route_count
        )
        order, turn, most = order[wanted], turn[wanted], MOST_REFERENCES
    turn = np.where(routes[order] == route_count, turn / max(route_count, 1), turn)
    return order[np.sort(np.argsort(turn, kind="stable")[:most])]


def polyline(values: np.ndarray, end: np.ndarray, gait: Gait) -> np.ndarray:
    """The vertices of a track with these checkpoints and this last position. Waits are left out."""
    moving = values[values[:, WEIGHT] >= gait.step / gait.length / 4]
    inner = (moving if len(moving) else values[-1:])[:, :VERTEX]
    vertices = np.concatenate([inner[:1], inner, inner[-1:]])
    vertices[0, :3], vertices[-1, :3], vertices[:, NARROWNESS] = values[0, :3], end, 1
    return vertices[np.linspace(0, len(vertices) - 1, min(len(vertices), MOST_VERTICES)).astype(np.int64)]


def polylines(marks: Checkpoints, tracks: Tracks, gait: Gait) -> list[np.ndarray]:
    """`polyline` for each of the tracks that these checkpoints were placed on."""
    last = tracks.offsets[1:] - 1
    space = geodesy.to_space(tracks.x[last], tracks.y[last], tracks.geographic)
    ends = np.pad(space, [(0, 0), (0, 3 - space.shape[1])]) - gait.origin
    parts = np.split(marks.values, marks.offsets[1:-1])
    return [polyline(values, end, gait) for values, end in zip(parts, ends, strict=True)]


def references_from(lines: list[np.ndarray], routes: np.ndarray, route_count: int) -> References:
    """References from polylines in the order of their `routes`, where `route_count` stands for none."""
    route_offsets = offsets_of(np.bincount(routes, minlength=route_count + 1))
    offsets = offsets_of([len(line) for line in lines])
    return index_references(np.concatenate(lines), offsets, route_offsets, len(lines))


def index_references(
    vertices: np.ndarray, offsets: np.ndarray, route_offsets: np.ndarray, learned: int
) -> References:
    """Build the trees. That takes a few sorts, so the model file does not hold them."""
    legs, leg_ends = legs_of(vertices, offsets)
    ends = np.hstack([vertices[offsets[:-1], :3], vertices[offsets[1:] - 1, :3]]).T.copy()
    count = int(offsets[learned]) - learned
    share = min(float(np.clip(SAMPLED_SHARE * count, *SAMPLED_LEGS)) / count, 1.0)
    # Multiples of the golden ratio spread evenly, and fall into step with no length of track.
    drawn = np.flatnonzero(np.arange(count) * (5**0.5 - 1) / 2 % 1 < share)
    sample = legs[drawn]
    trees = build_tree(legs, leg_ends, legs[:, NARROW]), build_tree(sample, sample[:, :3], sample[:, NARROW])
    return References(vertices, offsets, route_offsets, learned, ends, *trees, 1 / share)
