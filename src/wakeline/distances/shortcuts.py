"""Kernels kept ready for small calls, where checking and planning would take longer than the distance."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from wakeline.distances import kernels
from wakeline.distances.comparison import Comparison, compare
from wakeline.distances.options import defaults_of
from wakeline.distances.sequences import Sequences

#: What a short cut raises when it does not apply. The long way then converts the input, or explains its fault.
UNSUITED = (AttributeError, IndexError, TypeError, ValueError)

#: The most points for a short cut. Ctrl-C cannot stop one.
MOST_POINTS = 5_000


@lru_cache(maxsize=256, typed=True)
def for_arrays(metric: str, columns: int, /, **options: Any) -> tuple[Callable[..., float], np.ndarray]:
    """`kernels.pair` and its settings."""
    comparison = _for_any_points(metric, columns, options)
    return kernels.pair(comparison.form), comparison.settings


@lru_cache(maxsize=256, typed=True)
def for_tracks(metric: str, /, **options: Any) -> tuple[Callable[..., None], np.ndarray]:
    """`kernels.fill` and its settings, for a few planar 2-D tracks and a symmetric metric."""
    if options.pop("altitude", None) not in (None, False) or options.get("directed"):
        raise ValueError(metric)
    comparison = _for_any_points(metric, 2, options)
    return kernels.fill(comparison.form, True), comparison.settings


def _for_any_points(metric: str, columns: int, options: dict[str, Any]) -> Comparison:
    from_data = any(
        callable(value) and options.get(name) is None for name, value in defaults_of(metric).items()
    )
    if from_data or options.get("cost") == "cosine":
        raise ValueError(metric)
    return compare(Sequences(np.zeros((1, columns)), [0, 1]), None, metric, options)
