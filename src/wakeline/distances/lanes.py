"""Eight float64 numbers that kernels treat as one value.

`Lanes` is an LLVM vector, so its arithmetic is vector instructions on any processor: one AVX-512 register,
two of AVX2 or four of NEON. Nothing is left to the auto-vectoriser. A number stands for itself in every lane.
These functions exist only inside kernels.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 8
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
INDEX = ir.IntType(32)
_SINGLES = ir.VectorType(ir.FloatType(), WIDTH)

#: In annotations: a value of the numba type `LANES`.
Lanes = Any
#: Untyped, since numba's annotations expect callers to pass the typing context.
intrinsic: Any = extending.intrinsic


class _VectorType(types.Type):
    def __init__(self, name: str, element: str) -> None:
        super().__init__(name)
        self.element = element


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(
            manager, kind, VECTOR if kind.element == "f64" else ir.VectorType(ir.IntType(1), WIDTH)
        )


LANES = _VectorType("Lanes", "f64")
MASK = _VectorType("LaneMask", "i1")


def splat(builder: Any, value: Any) -> Any:
    """Emit a vector with one number in every lane."""
    single = builder.insert_element(VECTOR(ir.Undefined), value, INDEX(0))
    return builder.shuffle_vector(single, single, ir.VectorType(INDEX, WIDTH)(None))


def fused(builder: Any, *vectors: Any) -> Any:
    """Emit `a * b + c`, as one instruction where the processor has it."""
    return _call(builder, f"fmuladd.v{WIDTH}f64", VECTOR, *vectors)


def _single_root(builder: Any, singles: Any) -> Any:
    return _call(builder, f"sqrt.v{WIDTH}f32", _SINGLES, singles)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emit a call of one of LLVM's own functions."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values)


def vector_at(builder: Any, pointer: Any, index: Any) -> Any:
    """Emit the address of the vector that starts at `pointer[index]`."""
    return builder.bitcast(builder.gep(pointer, [index]), VECTOR.as_pointer())


def _on_lanes(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that spreads numbers over the lanes, then calls `emit(builder, *vectors)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            value
            if kind in (LANES, MASK)
            else splat(builder, context.cast(builder, value, kind, types.float64))
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return generate


def _define_operator(symbols: list[Any], result: Any, emit: Callable[..., Any]) -> None:
    def typer(context: Any) -> Any:
        return lambda left, right: result if LANES in (left, right) else None

    for symbol in symbols:
        type_callable(symbol)(typer)
        for operands in (
            (_VectorType, _VectorType),
            (_VectorType, types.Number),
            (types.Number, _VectorType),
        ):
            lower_builtin(symbol, *operands)(_on_lanes(emit))


def _compare(symbol: str, builder: Any, left: Any, right: Any) -> Any:
    return builder.fcmp_ordered(symbol, left, right)


def _choose(symbol: str, builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(symbol, left, right), left, right)


def _fold(symbol: str, builder: Any, vector: Any) -> Any:
    """Emit the smallest, largest or sum of the lanes, by halving."""
    combine = builder.fadd if symbol == "+" else partial(_choose, symbol, builder)
    for half in (4, 2, 1):
        partners = ir.VectorType(INDEX, WIDTH)([lane ^ half for lane in range(WIDTH)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, partners))
    return builder.extract_element(vector, INDEX(0))


_define_operator([operator.add, operator.iadd], LANES, ir.IRBuilder.fadd)
_define_operator([operator.sub], LANES, ir.IRBuilder.fsub)
_define_operator([operator.mul], LANES, ir.IRBuilder.fmul)
_define_operator([operator.truediv], LANES, ir.IRBuilder.fdiv)
for _symbol, _text in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">=")):
    _define_operator([_symbol], MASK, partial(_compare, _text))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return LANES(number), _on_lanes(lambda builder, vector: vector)


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, ... 7."""
    return LANES(), _on_lanes(lambda builder: VECTOR([float(lane) for lane in range(WIDTH)]))


@intrinsic
def least(typing: Any, left: Any, right: Any) -> Any:
    """The smaller of the two, lane by lane."""
    return LANES(left, right), _on_lanes(partial(_choose, "<"))


@intrinsic
def most(typing: Any, left: Any, right: Any) -> Any:
    """The larger of the two, lane by lane."""
    return LANES(left, right), _on_lanes(partial(_choose, ">"))


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    return LANES(left, right, addend), _on_lanes(fused)


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return LANES(mask, chosen, otherwise), _on_lanes(ir.IRBuilder.select)


@intrinsic
def root(typing: Any, lanes: Any) -> Any:
    """The square root to 1e-7 relative: in float32, where it is three to four times as fast."""

    def emit(builder: Any, vector: Any) -> Any:
        return builder.fpext(_single_root(builder, builder.fptrunc(vector, _SINGLES)), VECTOR)

    return LANES(lanes), _on_lanes(emit)


@intrinsic
def delayed_root(typing: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    """The `root` of the lanes given two calls ago with this `index`, where eight numbers keep them.

    Narrowing, taking the root and widening then belong to different calls, and none waits for another.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rooted = builder.bitcast(vector_at(builder, *values[:2]), _SINGLES.as_pointer())
        narrowed = builder.gep(rooted, [INDEX(1)])
        result = builder.fpext(builder.load(rooted, align=8), VECTOR)
        builder.store(_single_root(builder, builder.load(narrowed, align=8)), rooted, align=8)
        builder.store(builder.fptrunc(values[2], _SINGLES), narrowed, align=8)
        return result

    return LANES(pointer, types.int64, LANES), generate


@intrinsic
def exact_root(typing: Any, lanes: Any) -> Any:
    return LANES(lanes), _on_lanes(
        lambda builder, vector: _call(builder, f"sqrt.v{WIDTH}f64", VECTOR, vector)
    )


@intrinsic
def lowest(typing: Any, lanes: Any) -> Any:
    return types.float64(lanes), _on_lanes(partial(_fold, "<"))


@intrinsic
def highest(typing: Any, lanes: Any) -> Any:
    return types.float64(lanes), _on_lanes(partial(_fold, ">"))


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    return types.float64(lanes), _on_lanes(partial(_fold, "+"))


@intrinsic
def any_of(typing: Any, mask: Any) -> Any:
    def emit(builder: Any, flags: Any) -> Any:
        bits = builder.bitcast(flags, ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(mask), _on_lanes(emit)


@intrinsic
def first_of(typing: Any, mask: Any) -> Any:
    """The first lane where the mask holds."""

    def emit(builder: Any, flags: Any) -> Any:
        bits = builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))
        return builder.cttz(bits, cgutils.false_bit)

    return types.int64(mask), _on_lanes(emit)


@intrinsic
def in_lane(typing: Any, lanes: Any, lane: Any) -> Any:
    """The number in one lane."""
    return types.float64(lanes, types.int64), lambda context, builder, _, values: builder.extract_element(
        *values
    )


@intrinsic
def shifted(typing: Any, lanes: Any, number: Any) -> Any:
    """The number in lane 0, and in each other lane what the lane before it holds."""
    moves = ir.VectorType(INDEX, WIDTH)([WIDTH, *range(WIDTH - 1)])
    return LANES(lanes, number), _on_lanes(lambda builder, *vectors: builder.shuffle_vector(*vectors, moves))


@intrinsic
def load(typing: Any, pointer: Any, index: Any) -> Any:
    """The eight numbers from `pointer[index]` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(vector_at(builder, *values), align=8)

    return LANES(pointer, types.int64), generate


@intrinsic
def store(typing: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    """Write eight numbers from `pointer[index]` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], vector_at(builder, *values[:2]), align=8)

    return types.void(pointer, types.int64, LANES), generate
