"""`distance`: one pair of arrays, with as little between the caller and the kernel as possible."""

from operator import length_hint
from typing import Any

from wakeline.base.errors import WakelineError
from wakeline.distances.matrix import pairwise
from wakeline.distances.sequences import Sequences
from wakeline.distances.shortcuts import MOST_POINTS, UNSUITED, for_arrays
from wakeline.tracks.collection import Tracks


def distance(p: Any, q: Any, metric: str = "hausdorff", **options: Any) -> float:
    """The distance between two planar (points, coordinates) arrays, or two `Tracks` of one track each.

    The metrics and options are those of `pairwise`.
    """
    try:
        kernel, settings = for_arrays(metric, p.shape[1], **options)
        if len(p) <= MOST_POINTS >= len(q) and (result := kernel(p, q, settings)) >= 0.0:
            return result
    except UNSUITED:
        pass
    return float(pairwise(_single(p), _single(q), metric, **options)[0, 0])


def _single(track: Any) -> Tracks | Sequences:
    if not isinstance(track, Tracks):
        return Sequences(track, [0, length_hint(track)])
    if len(track) != 1:
        raise WakelineError(
            f"distance compares one track with one, not {len(track):,}. Use pairwise for more."
        )
    return track
