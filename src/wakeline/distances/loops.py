"""The loops that feed pairs of tracks to a `measure`. They are templates: `kernels` compiles them."""

from typing import Any

import numpy as np

from wakeline.distances.forms import STOP, scratch_size
from wakeline.distances.lanes import WIDTH, highest, in_lane, load, most, spread
from wakeline.distances.points import Pointer, address, addresses, columns_in, inlined
from wakeline.distances.sequences import LARGEST_VALUE
from wakeline.tracks.geodesy import earth_centred

#: How `fill` lays out its distances. In the last two, `a` is `b` and each pair is measured once.
ROWS, COLUMNS, MIRRORED, CONDENSED = range(4)

#: The most tracks in a leaf of the search tree.
LEAF = 16

# Each compiled copy of a loop has its own value of these two names.
measure: Any = None
COLUMN_COUNT = 0


def fill(
    a: tuple[np.ndarray, ...],
    a_offsets: np.ndarray,
    b: tuple[np.ndarray, ...],
    b_offsets: np.ndarray,
    order: np.ndarray,
    settings: np.ndarray,
    out: np.ndarray,
    layout: int,
    top: int,
    bottom: int,
    left: int,
    right: int,
) -> None:
    """One tile of a matrix. Columns are counted along `order`, as are the rows where `a` is `b`."""
    height, width = len(a_offsets) - 1, len(b_offsets) - 1
    longest = 0
    for place in range(left, right):
        longest = max(longest, b_offsets[order[place] + 1] - b_offsets[order[place]])
    for row in range(top, bottom):
        i = order[row] if layout >= MIRRORED else row
        longest = max(longest, a_offsets[i + 1] - a_offsets[i])
    scratch, spans = np.empty(scratch_size(longest, COLUMN_COUNT)), np.empty(2 * WIDTH, np.int64)
    for row in range(top, bottom):
        i, end = (order[row], min(right, row)) if layout >= MIRRORED else (row, right)
        for stop in range(end, left, -WIDTH):  # Backwards, so that spare lanes fall to the shortest tracks.
            start = max(stop - WIDTH, left)
            count = stop - start
            _note_spans(spans, b_offsets, order, start, count)
            first, last = a_offsets[i], a_offsets[i + 1] - 1
            found = measure(
                addresses(a), first, last, addresses(b), spans, count, np.inf, address(settings), scratch
            )
            if settings[STOP]:
                return
            for lane in range(count):
                j, distance = order[start + lane], in_lane(found, lane)
                if layout == CONDENSED:
                    low, high = min(i, j), max(i, j)
                    out[low * (2 * width - low - 3) // 2 + high - 1] = distance
                    continue
                if layout != COLUMNS:
                    out[i * width + j] = distance
                if layout != ROWS:
                    out[j * height + i] = distance


@inlined
def _note_spans(spans: np.ndarray, offsets: np.ndarray, tracks: np.ndarray, start: int, count: int) -> None:
    """The first and last rows of `count` tracks; spare lanes repeat the last of them."""
    for lane in range(WIDTH):
        track = tracks[start + min(lane, count - 1)]
        spans[lane], spans[WIDTH + lane] = offsets[track], offsets[track + 1] - 1


def search(
    a: tuple[np.ndarray, ...],
    a_offsets: np.ndarray,
    b: tuple[np.ndarray, ...],
    b_offsets: np.ndarray,
    order: np.ndarray,
    settings: np.ndarray,
    queries: np.ndarray,
    query_keys: np.ndarray,
    node_keys: np.ndarray,
    track_keys: np.ndarray,
    cap: float,
    own: bool,
    longest: int,
    indices: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Fill the rows `queries` of `indices` and `distances` by walking a `bounds.Tree`, near side first."""
    scratch, spans = np.empty(scratch_size(longest, COLUMN_COUNT)), np.empty(2 * WIDTH, np.int64)
    waiting, stack = np.empty(WIDTH + LEAF, np.int64), np.empty(64, np.int64)
    leaves, size = len(node_keys) // 2, query_keys.shape[1]
    nodes, tracks, keys = address(node_keys), address(track_keys), address(query_keys)
    for i in queries:
        stack[0], depth, count = 1, 1, 0
        while (depth or count) and not settings[STOP]:
            limit, rival = distances[i, 0], indices[i, 0]
            if count >= WIDTH or not depth:
                taken = min(count, WIDTH)
                count -= taken
                _note_spans(spans, b_offsets, waiting, count, taken)
                first, last = a_offsets[i], a_offsets[i + 1] - 1
                found = measure(
                    addresses(a), first, last, addresses(b), spans, taken, limit, address(settings), scratch
                )
                for lane in range(taken):
                    _offer(distances, indices, i, in_lane(found, lane), waiting[count + lane])
                continue
            depth -= 1
            node = stack[depth]
            if min(_bound(keys, i, nodes, node, size), cap) > limit:
                continue
            if node < leaves:
                swap = _bound(keys, i, nodes, 2 * node, size) > _bound(keys, i, nodes, 2 * node + 1, size)
                stack[depth], stack[depth + 1] = 2 * node + 1 - swap, 2 * node + swap
                depth += 2
                continue
            for place in range(
                (node - leaves) * len(order) // leaves, (node - leaves + 1) * len(order) // leaves
            ):
                j, bound = order[place], min(max(_bound(keys, i, tracks, place, size), 0.0), cap)
                if _before(bound, j, limit, rival) and not (own and j == i):
                    waiting[count] = j
                    count += 1


@inlined
def _bound(query_keys: Pointer, query: int, keys: Pointer, row: int, size: int) -> float:
    excess = spread(-np.inf)
    for at in range(0, size, WIDTH):
        excess = most(excess, load(query_keys, query * size + at) - load(keys, row * size + at))
    return highest(excess)


@inlined
def _before(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (index < other_index))


@inlined
def _offer(distances: np.ndarray, indices: np.ndarray, i: int, distance: float, index: int) -> None:
    """Put a track among the neighbours of `i` if it beats the worst. They are a heap, worst on top."""
    if not _before(distance, index, distances[i, 0], indices[i, 0]):
        return
    at, child, size = 0, 1, distances.shape[1]
    while child < size:
        if child + 1 < size:
            child += _before(
                distances[i, child], indices[i, child], distances[i, child + 1], indices[i, child + 1]
            )
        if not _before(distance, index, distances[i, child], indices[i, child]):
            break
        distances[i, at], indices[i, at] = distances[i, child], indices[i, child]
        at, child = child, 2 * child + 1
    distances[i, at], indices[i, at] = distance, index


def pair(p: np.ndarray, q: np.ndarray, settings: np.ndarray) -> float:
    """The distance between two arrays of points; NaN if either is empty, misshapen or not finite."""
    n, rows = len(p), len(p) + len(q)
    if n == 0 or n == rows or p.shape[1] != COLUMN_COUNT or q.shape[1] != COLUMN_COUNT:
        return np.nan
    taken = scratch_size(max(n, rows - n), COLUMN_COUNT)
    scratch, spans = np.empty(taken + COLUMN_COUNT * rows), np.empty(2 * WIDTH, np.int64)
    for row in range(rows):
        for column in range(COLUMN_COUNT):
            value = p[row, column] if row < n else q[row - n, column]
            if not abs(value) <= LARGEST_VALUE:
                return np.nan
            scratch[taken + column * rows + row] = value
    spans[0], spans[WIDTH] = taken + n, taken + rows - 1
    columns = columns_in(address(scratch), rows, COLUMN_COUNT)
    return in_lane(
        measure(columns, taken, taken + n - 1, columns, spans, 1, np.inf, address(settings), scratch), 0
    )


def few(
    a_x: np.ndarray,
    a_y: np.ndarray,
    a_offsets: np.ndarray,
    b_x: np.ndarray,
    b_y: np.ndarray,
    b_offsets: np.ndarray,
    settings: np.ndarray,
    out: np.ndarray,
    mirrored: bool,
) -> None:
    """A small matrix from the x and y of `Tracks`, which are lon and lat where the form has three columns."""
    n, rows = len(a_x), len(a_x) + len(b_x)
    taken = scratch_size(max(n, rows - n), COLUMN_COUNT)
    scratch, spans = np.empty(taken + COLUMN_COUNT * rows), np.empty(2 * WIDTH, np.int64)
    columns, b_start = columns_in(address(scratch), rows, COLUMN_COUNT), taken + (0 if mirrored else n)
    for row in range(n if mirrored else rows):
        x, y = (a_x[row], a_y[row]) if row < n else (b_x[row - n], b_y[row - n])
        point = earth_centred(x, y) if COLUMN_COUNT == 3 else (x, y, 0.0)
        for column in range(COLUMN_COUNT):
            columns[column][taken + row] = point[column]
    for i in range(len(a_offsets) - 1):
        first, last = taken + a_offsets[i], taken + a_offsets[i + 1] - 1
        for j in range(i if mirrored else len(b_offsets) - 1):
            spans[0], spans[WIDTH] = b_start + b_offsets[j], b_start + b_offsets[j + 1] - 1
            found = measure(columns, first, last, columns, spans, 1, np.inf, address(settings), scratch)
            out[i, j] = in_lane(found, 0)
            if mirrored:
                out[j, i] = out[i, j]
