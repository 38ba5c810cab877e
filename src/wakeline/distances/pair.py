"""`distance`: one pair of arrays, with as little between the caller and the kernel as possible."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.distances import kernels
from wakeline.distances.comparison import compare
from wakeline.distances.matrix import pairwise
from wakeline.distances.options import METRICS
from wakeline.distances.sequences import Sequences
from wakeline.tracks.collection import Tracks

#: Longer arrays take the road of `pairwise`, where Ctrl-C works.
_LONGEST = 5_000


def distance(p: Any, q: Any, metric: str = "hausdorff", **options: Any) -> float:
    """The distance between two planar arrays of shape (points, coordinates), or two `Tracks` of one track each.

    The metrics and options are those of `pairwise`.
    """
    try:
        kernel, settings = _ready(metric, p.shape[1], **options)
        if len(p) <= _LONGEST >= len(q) and (result := kernel(p, q, settings)) >= 0.0:
            return result
    except (AttributeError, IndexError, TypeError, ValueError):
        pass  # Anything but sound float64 arrays with settled options is converted, or explained, below.
    return float(pairwise(_single(p), _single(q), metric, **options)[0, 0])


@lru_cache(maxsize=256, typed=True)
def _ready(metric: str, columns: int, **options: Any) -> tuple[Callable[..., float], np.ndarray]:
    """The kernel and its settings. Raises `ValueError` if they would depend on the points."""
    unsettled = any(
        callable(value) and options.get(name) is None for name, value in METRICS.get(metric, {}).items()
    )
    if unsettled or options.get("cost") == "cosine":
        raise ValueError(metric)
    comparison = compare(Sequences(np.zeros((1, columns)), [0, 1]), None, metric, options)
    return kernels.pair(comparison.form), comparison.settings


def _single(track: Any) -> Tracks | Sequences:
    if not isinstance(track, Tracks):
        return Sequences(track, [0, *np.shape(track)[:1]])
    if len(track) != 1:
        raise WakelineError(
            f"distance compares one track with one, not {len(track):,}. Use pairwise for more."
        )
    return track
