"""The legs of the references as the rows of a tree, and how a checkpoint differs from one."""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import ALTITUDE_TRUST, DIRECTION, SPEED
from wakeline.monitor.tree import LANES
from wakeline.monitor.vectors import ONE, ZERO

#: A vertex is the first columns of a checkpoint, which are its features and whether it has an altitude, and
#: then the factor of its position term. That is below 1 where its route is wide.
FEATURES = 8
NARROWNESS, VERTEX = FEATURES + 1, FEATURES + 2
#: The columns of a leg: the features at its start, their changes along it, and then these.
INVERSE_LENGTH, HAS_ALTITUDE, NARROW, OWNER = range(2 * FEATURES, 2 * FEATURES + 4)
#: Added to the column of a speed or a direction, this gives that of its change along the next leg.
ONWARD = OWNER + 1 - SPEED


def legs_of(vertices: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The legs of polylines that are divided at `offsets`, and the positions of their ends."""
    starts = np.delete(np.arange(len(vertices)), offsets[1:] - 1)
    owners = np.searchsorted(offsets, starts, side="right") - 1
    first, second = vertices[starts], vertices[starts + 1]
    third = vertices[np.minimum(starts + 2, offsets[owners + 1] - 1)]
    change = (second - first)[:, :FEATURES]
    columns = [
        first[:, :FEATURES],
        change,
        1 / np.maximum(np.square(change[:, :3]).sum(axis=1), 1e-30),
        first[:, ALTITUDE_TRUST] * second[:, ALTITUDE_TRUST],
        np.minimum(first[:, NARROWNESS], second[:, NARROWNESS]),
        owners.astype(np.float32),
        (third - second)[:, SPEED:FEATURES],
    ]
    return np.column_stack(columns), second[:, :3]


@kernel(_nrt=False, fastmath=True, forceinline=True)
def closest(leaf: np.ndarray, lane: int, x: np.float32, y: np.float32, z: np.float32) -> tuple:
    """The share of the way along a leg at which it is closest, and the squared distance from there."""
    a, b, c = x - leaf[lane], y - leaf[LANES + lane], z - leaf[2 * LANES + lane]
    at = FEATURES * LANES + lane
    along = a * leaf[at] + b * leaf[at + LANES] + c * leaf[at + 2 * LANES]
    share = min(max(along * leaf[INVERSE_LENGTH * LANES + lane], ZERO), ONE)
    a, b, c = a - share * leaf[at], b - share * leaf[at + LANES], c - share * leaf[at + 2 * LANES]
    return share, a * a + b * b + c * c


@kernel(_nrt=False, fastmath=True, forceinline=True)
def feature_at(leaf: np.ndarray, lane: int, feature: int, share: np.float32) -> np.float32:
    """A leg's feature, a share of the way along it. Speed and direction are those of the step behind."""
    return leaf[feature * LANES + lane] + share * leaf[(FEATURES + feature) * LANES + lane]


@kernel(_nrt=False, fastmath=True, forceinline=True)
def feature_ahead(leaf: np.ndarray, lane: int, feature: int, share: np.float32) -> np.float32:
    """The speed or direction of the step ahead of there, which an oncoming track has just made."""
    return feature_at(leaf, lane, feature, ONE) + share * leaf[(ONWARD + feature) * LANES + lane]


@kernel(_nrt=False, fastmath=True, forceinline=True)
def turn_from(
    leaf: np.ndarray, lane: int, share: np.float32, u: np.float32, v: np.float32, w: np.float32
) -> np.float32:
    """The squared difference between a direction and the leg's."""
    a, b = u - feature_at(leaf, lane, DIRECTION, share), v - feature_at(leaf, lane, DIRECTION + 1, share)
    c = w - feature_at(leaf, lane, DIRECTION + 2, share)
    return a * a + b * b + c * c


@kernel(_nrt=False, fastmath=True, forceinline=True)
def is_barred(leaf: np.ndarray, lane: int, low: np.float32, high: np.float32) -> bool:
    owner = leaf[OWNER * LANES + lane]
    return (owner >= low) & (owner < high)
