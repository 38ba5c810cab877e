"""The past tracks that new ones are compared with, and the tree that finds their nearby legs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.monitor.checkpoints import ALTITUDE_TRUST, WEIGHT, Checkpoints, Gait
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, offsets_of

#: The legs in one leaf of the tree.
LANES = 32
#: A vertex is the first columns of a checkpoint: its features, and whether it has an altitude.
FEATURES = 8
VERTEX = FEATURES + 1
#: The rows of a leaf: the legs' starting features, their changes, and then these.
INVERSE_LENGTH, HAS_ALTITUDE, OWNER = range(2 * FEATURES, 2 * FEATURES + 3)
#: By default there are at most this many references. A route has enough with the second number, unless the
#: routes are so few that half of the room would stay empty.
MOST_REFERENCES, ENOUGH = 2000, 100
#: A longer reference is thinned.
MOST_VERTICES = 1000
#: Farther than anything, with a square that single precision still holds.
NOWHERE = 1e18


class References(NamedTuple):
    """Reference tracks as polylines, sorted by route, with those on no route last."""

    vertices: np.ndarray
    offsets: np.ndarray
    route_offsets: np.ndarray
    """Where each route's references begin, then where those on no route begin and end."""
    tightness: np.ndarray
    """Scales the distance to each: above 1 if the history follows it closely, below if it stands alone."""
    ends: np.ndarray
    """(6, references): the first and the last position."""
    leaves: np.ndarray
    boxes: np.ndarray
    """The low and the high corner of each node. Node `n` has the children `2n` and `2n + 1`."""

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
        tightness = np.append(self.tightness, np.ones(len(lines)))
        return index_references(np.concatenate([self.vertices, *lines]), offsets, route_offsets, tightness)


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
    vertices[0, :3], vertices[-1, :3] = values[0, :3], end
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
    return index_references(np.concatenate(lines), offsets, route_offsets, np.ones(len(lines)))


def index_references(
    vertices: np.ndarray, offsets: np.ndarray, route_offsets: np.ndarray, tightness: np.ndarray
) -> References:
    """Build the tree. It takes a few sorts, so the model file does not hold it."""
    starts = np.delete(np.arange(len(vertices)), offsets[1:] - 1)
    starts = starts[_tree_order(vertices[starts, :3] + vertices[starts + 1, :3])]
    count, starts = len(starts), np.append(starts, np.full(-len(starts) % LANES, starts[-1]))
    first, second = vertices[starts], vertices[starts + 1]
    change = (second - first)[:, :FEATURES]
    legs = np.column_stack(
        [
            first[:, :FEATURES],
            change,
            1 / np.maximum(np.square(change[:, :3]).sum(axis=1), 1e-30),
            first[:, ALTITUDE_TRUST] * second[:, ALTITUDE_TRUST],
            np.searchsorted(offsets, starts, side="right") - 1,
        ]
    ).astype(np.float32)
    legs[count:, :3] += 1e4 * np.ptp(vertices[:, :3])  # The legs that fill the last leaf must not count.
    leaves = legs.reshape(-1, LANES, OWNER + 1).transpose(0, 2, 1).reshape(-1, (OWNER + 1) * LANES)
    ends = np.hstack([vertices[offsets[:-1], :3], vertices[offsets[1:] - 1, :3]]).T.copy()
    corners = np.hstack([first[:, :3], second[:, :3]]).reshape(-1, 2 * LANES, 3)
    return References(
        vertices,
        offsets,
        route_offsets,
        tightness.astype(np.float32),
        ends,
        np.ascontiguousarray(leaves),
        _boxes(corners),
    )


def _width(leaves: int) -> int:
    """The number of leaves of the smallest full binary tree with room for so many."""
    return 1 << (leaves - 1).bit_length()


def _tree_order(places: np.ndarray) -> np.ndarray:
    """The order in which every node's places are split in half across their widest extent."""
    size = _width(-(-len(places) // LANES)) * LANES
    padded = np.full((3, size), np.nan, np.float32)  # NaN sorts last, so the padding stays at the end.
    padded[:, : len(places)] = places.T
    order = np.arange(size)
    while size > LANES:
        nodes = padded.take(order, axis=1).reshape(3, -1, size)
        widest = np.argmax(np.fmax.reduce(nodes, axis=2) - np.fmin.reduce(nodes, axis=2), axis=0)
        within = np.argsort(nodes[widest, np.arange(len(widest))], axis=1)
        order = np.take_along_axis(order.reshape(-1, size), within, axis=1).ravel()
        size //= 2
    return order[order < len(places)]


def _boxes(corners: np.ndarray) -> np.ndarray:
    width = _width(len(corners))
    low, high = np.full((2 * width, 3), NOWHERE), np.full((2 * width, 3), -NOWHERE)
    low[width:][: len(corners)], high[width:][: len(corners)] = corners.min(axis=1), corners.max(axis=1)
    while width > 1:
        low[width // 2 : width] = low[width : 2 * width].reshape(-1, 2, 3).min(axis=1)
        high[width // 2 : width] = high[width : 2 * width].reshape(-1, 2, 3).max(axis=1)
        width //= 2
    return np.hstack([low, high]).astype(np.float32)
