"""How kernels are compiled: on first use, cached on disk, and free of the interpreter lock."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

#: Fast-math flags that keep NaN and infinity meaningful.
SAFE_FASTMATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with numba; `options` are those of `numba.njit`."""

    def compile_lazily(target: Any) -> Any:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            return numba.njit(cache=True, **settings)(target)
        except RuntimeError:  # Neither the install nor the user's cache folder can be written.
            return numba.njit(**settings)(target)

    return compile_lazily if function is None else compile_lazily(function)
