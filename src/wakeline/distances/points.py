"""Eight points at a time: fetching them from columns, and the distances between them.

Inside a kernel, `Columns` is a tuple of pointers and `Points` a tuple of `Lanes`, one for each coordinate.
The length of a tuple is part of its type, so coordinates stay in registers and no loop runs over them.
"""

from math import comb
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import register_jitable

from wakeline.distances.lanes import (
    INDEX,
    LANES,
    VECTOR,
    WIDTH,
    Lanes,
    any_of,
    exact_root,
    fused,
    intrinsic,
    most,
    multiply_add,
    splat,
    spread,
    vector_at,
    where,
)
from wakeline.tracks.geodesy import EARTH_RADIUS

Columns = Any
Points = Any
Pointer = Any

#: Marks a function that is compiled into the kernels that call it.
inlined: Any = register_jitable(forceinline=True, error_model="numpy", _nrt=False)

#: The series of (arcsin(x) / x)^2 in powers of x^2, highest first.
_ARC_SERIES = tuple(2.0 ** (2 * n - 1) / (n * n * comb(2 * n, n)) for n in range(12, 0, -1))


@intrinsic
def address(typing: Any, array: Any) -> Any:
    """A pointer to a contiguous array's numbers. It does not keep the array alive."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic
def addresses(typing: Any, arrays: Any) -> Any:
    """`Columns` from a tuple of arrays."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(arrays.dtype)
        parts = cgutils.unpack_tuple(builder, values[0])
        return cgutils.pack_array(builder, [view(context, builder, part).data for part in parts])

    return types.UniTuple(types.CPointer(types.float64), len(arrays))(arrays), generate


@intrinsic(prefer_literal=True)
def columns_in(typing: Any, pointer: Any, rows: Any, count: Any) -> Any:
    """`Columns` that follow one another in memory, `rows` numbers each. `count` is a constant."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        starts = [builder.mul(values[1], values[1].type(column)) for column in range(count.literal_value)]
        return cgutils.pack_array(builder, [builder.gep(values[0], [start]) for start in starts])

    return types.UniTuple(pointer, count.literal_value)(pointer, types.int64, count), generate


def _points_type(like: Any) -> Any:
    return types.UniTuple(LANES, len(like))


def _gather(builder: Any, columns: Any, rows: list[Any]) -> Any:
    """Emit the points at eight rows."""
    vectors = []
    for column in cgutils.unpack_tuple(builder, columns):
        vector = VECTOR(None)
        for lane, row in enumerate(rows):
            vector = builder.insert_element(vector, builder.load(builder.gep(column, [row])), INDEX(lane))
        vectors.append(vector)
    return cgutils.pack_array(builder, vectors)


def _at_most(builder: Any, row: Any, last: Any) -> Any:
    return builder.select(builder.icmp_signed("<", row, last), row, last)


@intrinsic
def point_at(typing: Any, columns: Any, row: Any) -> Any:
    """One point, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = [builder.gep(column, [values[1]]) for column in cgutils.unpack_tuple(builder, values[0])]
        return cgutils.pack_array(builder, [splat(builder, builder.load(place)) for place in places])

    return _points_type(columns)(columns, types.int64), generate


@intrinsic
def run_at(typing: Any, columns: Any, row: Any, last: Any) -> Any:
    """Eight points in a row. Lanes past the row `last` repeat that point."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers, row, last = values
        result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
        whole = builder.icmp_signed("<=", builder.add(row, row.type(WIDTH - 1)), last)
        with builder.if_else(whole, likely=True) as (inside, at_the_end):
            with inside:
                places = [
                    vector_at(builder, column, row) for column in cgutils.unpack_tuple(builder, pointers)
                ]
                builder.store(
                    cgutils.pack_array(builder, [builder.load(at, align=8) for at in places]), result
                )
            with at_the_end:
                rows = [_at_most(builder, builder.add(row, row.type(lane)), last) for lane in range(WIDTH)]
                builder.store(_gather(builder, pointers, rows), result)
        return builder.load(result)

    return _points_type(columns)(columns, types.int64, types.int64), generate


@intrinsic
def across_at(typing: Any, columns: Any, spans: Any, step: Any) -> Any:
    """Point `step` of eight tracks, or a track's last. `spans` holds their first rows, then their last."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers, spans, step = values
        ends = [builder.load(builder.gep(spans, [INDEX(at)])) for at in range(2 * WIDTH)]
        rows = [_at_most(builder, builder.add(ends[lane], step), ends[WIDTH + lane]) for lane in range(WIDTH)]
        return _gather(builder, pointers, rows)

    return _points_type(columns)(columns, spans, types.int64), generate


def _coordinates(builder: Any, values: Any) -> Any:
    return zip(*(cgutils.unpack_tuple(builder, points) for points in values[:2]), strict=True)


@intrinsic
def minus(typing: Any, p: Any, q: Any) -> Any:
    """The vectors from `q` to `p`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_tuple(builder, p, [builder.fsub(*pair) for pair in _coordinates(builder, values)])

    return p(p, q), generate


@intrinsic
def moved(typing: Any, p: Any, step: Any, share: Any) -> Any:
    """`p + step * share`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = [fused(builder, by, values[2], start) for start, by in _coordinates(builder, values)]
        return context.make_tuple(builder, p, sums)

    return p(p, step, LANES), generate


@intrinsic
def dot(typing: Any, p: Any, q: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = VECTOR([-0.0] * WIDTH)  # Unlike 0.0, adding this is no operation at all.
        for left, right in _coordinates(builder, values):
            result = fused(builder, left, right, result)
        return result

    return LANES(p, q), generate


@inlined
def squared_arc(squared_chord: Lanes) -> Lanes:
    """Squared great-circle distances from squared chords, to 1e-7 relative, as far as the antipode."""
    sine = squared_chord * (0.25 / EARTH_RADIUS**2)  # The squared sine of half the angle.
    near = squared_chord * multiply_add(multiply_add(sine, 8 / 45, 1 / 3), sine, 1.0)
    if not any_of(sine > 0.008):
        return near
    small, scaled = sine, squared_chord
    while any_of(small > 0.3):  # Halve the angle until the series converges quickly: twice at most.
        halved = 0.5 - 0.5 * exact_root(most(1.0 - small, 0.0))
        scaled = where(small > 0.3, scaled * (4.0 * halved / small), scaled)
        small = where(small > 0.3, halved, small)
    series = spread(0.0)
    for coefficient in _ARC_SERIES:
        series = multiply_add(series, small, coefficient)
    return where(sine > 0.008, scaled * series, near)


@inlined
def squared_straight(p: Points, q: Points) -> Lanes:
    """Squared Euclidean distances."""
    apart = minus(p, q)
    return dot(apart, apart)


@inlined
def squared_curved(p: Points, q: Points) -> Lanes:
    """Squared distances where the first three coordinates are Earth-centred and count along the surface."""
    apart = minus(p, q)
    return squared_arc(dot(apart[:3], apart[:3])) + dot(apart[3:], apart[3:])
