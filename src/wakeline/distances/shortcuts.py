"""Kernels kept ready for small calls, where checking and planning would take longer than the distance."""

from collections.abc import Callable
from functools import lru_cache
from math import isnan
from typing import Any

import numpy as np

from wakeline.distances import kernels
from wakeline.distances.comparison import Comparison, compare
from wakeline.distances.features import Source
from wakeline.distances.options import NEED_TRACKS, defaults_of
from wakeline.distances.sequences import Sequences
from wakeline.tracks.collection import Tracks

#: What a short cut raises when it does not apply. The long way then converts the input or names its fault.
UNSUITED = (AttributeError, IndexError, TypeError, ValueError)

#: The most points for a short cut. Ctrl-C cannot stop one.
MOST_POINTS = 10_000


#: Up to this many tracks, taking one pair at a time beats leaving lanes empty.
FEW = 4

_ORIGINS = [Tracks.from_arrays([[(0, 0)]], geographic=geographic) for geographic in (False, True)]


def small_matrix(a: Any, b: Any, metric: str, options: dict[str, Any]) -> np.ndarray | None:
    """The matrix of a few short 2-D tracks, straight from their columns; None for any other request."""
    other = a if b is None else b
    try:
        height, width, geographic = len(a.ids), len(other.ids), a.geographic
        if (
            height > FEW
            or width > FEW
            or len(a.x) + len(other.x) > MOST_POINTS
            or other.geographic != geographic
        ):
            return None
        if not (geographic or isnan(a.alt[0])):
            return None
        kernel, settings, symmetric = _for_tracks(metric, geographic, **options)
    except UNSUITED:
        return None
    out = np.zeros((height, width))
    kernel(a.x, a.y, a.offsets, other.x, other.y, other.offsets, settings, out, symmetric and b is None)
    return out


@lru_cache(maxsize=256, typed=True)
def for_arrays(metric: str, columns: int, /, **options: Any) -> tuple[Callable[..., float], np.ndarray]:
    """`kernels.pair` and its settings."""
    comparison = _for_any_like(Sequences(np.zeros((1, columns)), [0, 1]), metric, options)
    return kernels.pair(comparison.form), comparison.settings


@lru_cache(maxsize=256, typed=True)
def _for_tracks(
    metric: str, geographic: bool, /, **options: Any
) -> tuple[Callable[..., None], np.ndarray, bool]:
    comparison = _for_any_like(_ORIGINS[geographic], metric, options)
    return kernels.few(comparison.form), comparison.settings, comparison.form.rule != "directed"


def _for_any_like(example: Source, metric: str, options: dict[str, Any]) -> Comparison:
    """The form and settings for any such input, unless they or the features depend on more than positions."""
    unsettled = any(
        callable(value) and options.get(name) is None for name, value in defaults_of(metric).items()
    )
    if unsettled or metric in NEED_TRACKS or options.get("altitude") or options.get("cost") == "cosine":
        raise ValueError(metric)
    return compare(example, None, metric, options)
