"""From what the user asked for to what a kernel needs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from wakeline.distances.features import Source, features, place
from wakeline.distances.forms import Form
from wakeline.distances.options import resolve
from wakeline.distances.sequences import Sequences
from wakeline.tracks.collection import Tracks


class Comparison(NamedTuple):
    a: Sequences
    b: Sequences
    form: Form
    settings: np.ndarray
    squares: bool
    """Whether the distance is the square of the kernel's result."""


def compare(a: Source, b: Source | None, metric: str, given: Mapping[str, Any]) -> Comparison:
    """Check the request, settle its options and compute the features. Without `b`, `a` meets itself."""
    options = resolve((a,) if b is None else (a, b), metric, given)
    if isinstance(a, Tracks) and isinstance(b, Tracks) and a.geographic != b.geographic:
        a, b = (a, a[:0]) if len(a) else (b[:0], b)  # No tracks are of either kind.
    first = features(a, metric, options)
    second = first if b is None else features(b, metric, options)
    if metric == "erp":
        options["gap"] = place(options["gap"], a, len(first.columns), "gap")
    form, settings = _kernel_inputs(metric, options, len(first.columns), first.spherical)
    return Comparison(first, second, form, settings, options.get("cost") == "cosine")


def _kernel_inputs(
    metric: str, options: Mapping[str, Any], columns: int, spherical: bool
) -> tuple[Form, np.ndarray]:
    """The kernel's form, and its settings after the stop flag."""
    rule, band = metric, options.get("band")
    numbers = [band or options.get("radius", 0.0)]
    if "directed" in options:
        rule = "directed" if options["directed"] else "hausdorff"
    elif metric == "dtw" and options["cost"] != "sum":
        rule = "squared_dtw"
    elif metric == "erp":
        numbers = options["gap"]
    elif metric == "tmfd":
        numbers = [
            weight / scale for weight, scale in zip(options["weights"], options["scales"], strict=True)
        ]
    return Form(rule, columns, spherical, band is not None), np.array([0.0, *numbers])
