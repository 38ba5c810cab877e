"""The compiled kernels: one of the `loops` around one form's `measure`, built when it is first used."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from numba import types

from wakeline.base.compiled import kernel
from wakeline.distances import elastic, hausdorff, lockstep, loops, segments, wavefront
from wakeline.distances.forms import Form

_FAMILIES = {"hausdorff": hausdorff, "directed": hausdorff, "sspd": segments, "tmfd": lockstep}
_SOURCES = "elastic forms hausdorff kernels lanes lockstep loops points recurrence segments wavefront"

# Inputs may be read-only.
_NUMBERS = types.Array(types.float64, 1, "C", readonly=True)
_INDICES = types.Array(types.int64, 1, "C", readonly=True)
_KEYS = types.Array(types.float64, 2, "C", readonly=True)
_POINTS = types.Array(types.float64, 2, "A", readonly=True)
_SETTINGS = types.float64[::1]


@cache
def fill(form: Form) -> Callable[..., None]:
    """`loops.fill`."""
    return _compile(loops.fill, form, *_leading_arguments(form), types.float64[::1], *[types.int64] * 5)


@cache
def search(form: Form) -> Callable[..., None]:
    """`loops.search`."""
    tree = [_INDICES, _KEYS, _KEYS, _KEYS, types.float64, types.boolean, types.int64]
    results = [types.int64[:, ::1], types.float64[:, ::1]]
    return _compile(loops.search, form._replace(sweep="bounded"), *_leading_arguments(form), *tree, *results)


@cache
def pair(form: Form) -> Callable[..., float]:
    """`loops.pair`."""
    return _compile(loops.pair, pair_by_pair(form), _POINTS, _POINTS, _SETTINGS)


@cache
def few(form: Form) -> Callable[..., None]:
    """`loops.few`."""
    tracks = [_NUMBERS, _NUMBERS, _INDICES] * 2
    return _compile(loops.few, pair_by_pair(form), *tracks, _SETTINGS, types.float64[:, ::1], types.boolean)


def pair_by_pair(form: Form) -> Form:
    """The form that spends all lanes on one pair."""
    return form if form.rule in _FAMILIES else form._replace(sweep="wavefront")


def _leading_arguments(form: Form) -> list[Any]:
    return [*[types.UniTuple(_NUMBERS, form.columns), _INDICES] * 2, _INDICES, _SETTINGS]


def _compile(loop: Any, form: Form, *arguments: Any) -> Any:
    """Compile a copy of `loop` whose `measure` is that of `form`.

    numba cannot cache a closure over compiled functions, hence the copy with its own globals. Its name is
    the name of its cache file: one for each form, and for each version of the files it is built from.
    """
    family = _FAMILIES.get(form.rule, wavefront if form.sweep == "wavefront" else elastic)
    bound = {"measure": family.build(form), "COLUMN_COUNT": form.columns}
    copy = FunctionType(loop.__code__, {**vars(loops), **bound})
    version = zlib.crc32(
        b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _SOURCES.split())
    )
    copy.__qualname__ = "_".join([loop.__name__, *map(str, form), f"{version:x}"])
    compiled: Any = kernel(copy)
    compiled.compile(arguments)
    compiled.disable_compile()
    return compiled
