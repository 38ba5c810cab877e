"""Lower bounds for the nearest-neighbour search, and the tree that applies them to many tracks at once.

Every bound has one shape. A track has a row of keys as a query and another as a reference, and no distance is
below the largest amount by which a key of the query exceeds that of the reference. The largest keys of a
group of references therefore give a bound for the whole group.
"""

from typing import NamedTuple

import numpy as np

from wakeline.distances.forms import FIRST_SETTING, SLACK, Form
from wakeline.distances.lanes import WIDTH
from wakeline.distances.loops import LEAF
from wakeline.distances.sequences import Sequences
from wakeline.tracks.geodesy import EARTH_RADIUS


class Tree(NamedTuple):
    """A binary tree: node `i` has children `2i` and `2i + 1`, and the leaves share `order` evenly."""

    order: np.ndarray
    node_keys: np.ndarray
    track_keys: np.ndarray
    """The keys of the tracks, along `order`."""


def keys_of(tracks: Sequences, form: Form, settings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys of each track as a query and as a reference, in rows of a whole number of lanes."""
    columns, numbers = tracks.columns, settings[FIRST_SETTING:]
    if form.rule == "tmfd":
        columns = (*(numbers[0] * c for c in columns[:-3]), *(numbers[1] * c for c in columns[-3:-1]))
    starts, ends = tracks.offsets[:-1], tracks.offsets[1:] - 1
    low, high = (np.array([pick.reduceat(c, starts) for c in columns]) for pick in (np.minimum, np.maximum))
    noise = 1e-12 * np.maximum(np.abs(low), np.abs(high)).max(axis=0)
    if form.rule == "directed":  # The query's box must lie within the distance of the reference's box.
        query = reference = np.vstack([high, -low])
    elif form.rule == "sspd":  # Each track's mean lies within the mean distance of the other's box.
        mean, bulge = _sums(tracks) / tracks.lengths, _bulge(low, high) if form.spherical else 0.0
        query = np.vstack([mean + low - bulge, -mean - high - bulge]) / 2
        reference = np.vstack([mean + high + bulge, -mean - low + bulge]) / 2
    elif form.rule in (
        "lcss",
        "edr",
    ):  # Boxes more than the radius apart share nothing: the bound is capped at 1.
        steep = 1e6 / numbers[0]
        query, reference = (
            steep * (np.vstack([low, -high]) - SLACK * numbers[0]),
            steep * np.vstack([high, -low]),
        )
        noise = noise * steep
    else:
        if (
            form.rule == "erp"
        ):  # No edit moves the sum of the points, seen from the gap, by more than it costs.
            marks, noise = (
                _sums(tracks) - np.outer(numbers, tracks.lengths),
                noise + 1e-12 * np.abs(numbers).max(),
            )
            noise = noise * tracks.lengths
        elif form.rule in ("hausdorff", "tmfd"):  # No side of the box moves by more than the distance.
            marks = np.vstack([low, high])
        else:  # Warping also matches the first points, and the last.
            marks = np.vstack([low, high, *(c[rows] for c in columns for rows in (starts, ends))])
        query = reference = np.vstack([marks, -marks])
    return _rows((query - noise) / SLACK), _rows((reference + noise) / SLACK)


def _sums(tracks: Sequences) -> np.ndarray:
    return np.array([np.add.reduceat(column, tracks.offsets[:-1]) for column in tracks.columns])


def _bulge(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How far a great-circle segment can leave the box of its track's points."""
    return np.sum((high[:3] - low[:3]) ** 2, axis=0) / (4 * EARTH_RADIUS)


def _rows(keys: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.pad(keys, ((0, -len(keys) % WIDTH), (0, 0)), mode="edge").T)


def grow_tree(keys: np.ndarray) -> Tree:
    """Halve the references again and again, each group along its widest key."""
    count, order = len(keys), np.arange(len(keys))
    levels = [keys[:1]]  # There is no node 0.
    while True:
        groups = 2 ** (len(levels) - 1)
        edges = np.arange(groups + 1) * count // groups
        levels.append(np.maximum.reduceat(keys, edges[:-1]))
        if count <= LEAF * groups:
            return Tree(order, np.vstack(levels), keys)
        widest = np.argmax(levels[-1] - np.minimum.reduceat(keys, edges[:-1]), axis=1)
        owners = np.repeat(np.arange(groups), np.diff(edges))
        moves = np.lexsort((keys[np.arange(count), widest[owners]], owners))
        order, keys = order[moves], keys[moves]
