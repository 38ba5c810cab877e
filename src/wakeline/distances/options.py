"""The metrics, the options of each, and their checks and defaults."""

from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.distances import scales
from wakeline.distances.features import Source
from wakeline.distances.sequences import LARGEST_VALUE, Sequences
from wakeline.tracks.collection import Tracks, check_tracks

#: Each metric's options, with a default or the function that takes it from the data.
METRICS: dict[str, dict[str, Any]] = {
    "hausdorff": {"directed": False},
    "sthd": {"directed": False, "speed": scales.speed},
    "velocity_hausdorff": {"directed": False, "horizon": scales.horizon},
    "tmfd": {"weights": (1 / 3, 1 / 3, 1 / 3), "points": scales.points, "scales": scales.tmfd_scales},
    "dtw": {"cost": "sum", "band": None},
    "frechet": {"band": None},
    "sspd": {},
    "lcss": {"radius": scales.radius},
    "edr": {"radius": scales.radius},
    "erp": {"gap": scales.centre},
}
NEED_TRACKS = ("sthd", "velocity_hausdorff", "tmfd")
_COSINE = {"origin": scales.centre, "means": scales.cosine_means, "scales": scales.cosine_scales}


def resolve_options(
    a: Source, b: Source | None = None, metric: str = "hausdorff", **options: Any
) -> dict[str, Any]:
    """Every option of `metric`, with those not given taken from the tracks of `a` and `b` together.

    Pass the result as options, and any subset of the tracks gets the distances it has in the whole.
    """
    return resolve((a,) if b is None else (a, b), metric, options)


def resolve(sources: Sequence[Source], metric: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """`resolve_options` for one or two sources."""
    defaults = defaults_of(metric)
    check_sources(sources[0], sources[-1], metric)
    if isinstance(sources[0], Tracks):
        cosine = _COSINE if metric == "dtw" and given and given.get("cost") == "cosine" else {}
        defaults = {"altitude": scales.altitude, **defaults, **cosine}
        sources = [tracks for tracks in sources if len(tracks)] or sources[:1]
    options = _checked(metric, given, defaults) if given else {}
    for name, default in defaults.items():
        if name not in options:
            options[name] = default(sources, options) if callable(default) else default
    return options


def defaults_of(metric: str) -> dict[str, Any]:
    if not isinstance(metric, str) or metric not in METRICS:
        raise WakelineError(f"There is no metric {metric!r}. Choose from {', '.join(METRICS)}.")
    return METRICS[metric]


def _checked(metric: str, given: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    """The given options as plain Python values, without those that are None."""
    options = {}
    for name, value in given.items():
        if name not in known:
            raise WakelineError(
                f"{metric} has no option {name!r} here; it takes {', '.join(known) or 'none'}."
            )
        if value is not None:
            plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
            wanted, holds = _CHECKS[name]
            if not holds(plain):
                raise WakelineError(f"{name} must be {wanted}, not {value!r}.")
            options[name] = tuple(plain) if isinstance(plain, list) else plain
    return options


def check_sources(a: Any, b: Any, metric: str) -> None:
    """Refuse what cannot be compared."""
    if isinstance(b, str | int):
        raise WakelineError(
            f"The second argument is for other tracks. Write {'metric' if isinstance(b, str) else 'k'}={b!r}."
        )
    if not isinstance(a, Sequences):
        check_tracks(a, "A distance")
        check_tracks(b, "A distance from these tracks", a.geographic if len(a) else None)
    elif not isinstance(b, Sequences) or (len(a.columns), a.spherical) != (len(b.columns), b.spherical):
        raise WakelineError("Both sides must be arrays or Sequences with the same columns, or both Tracks.")
    elif metric in NEED_TRACKS:
        raise WakelineError(f"{metric} needs times, so it takes Tracks. Make them with Tracks.from_arrays.")


def _is_number(value: Any, above: float = -LARGEST_VALUE) -> bool:
    return isinstance(value, Real) and isfinite(value) and above < float(value) <= LARGEST_VALUE


def _is_size(value: Any) -> bool:
    return _is_number(value) and value >= 0


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and _is_size(value)


def _is_list(value: Any, each: Callable[[Any], bool] = _is_number, length: int | None = None) -> bool:
    return isinstance(value, tuple | list) and length in (None, len(value)) and all(map(each, value))


_FLAG = ("True or False", lambda value: isinstance(value, bool))
_POINT = ("the coordinates of a point", _is_list)
_CHECKS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "altitude": _FLAG,
    "directed": _FLAG,
    "gap": _POINT,
    "origin": _POINT,
    "speed": ("0 or more metres a second", _is_size),
    "horizon": ("0 or more seconds", _is_size),
    "radius": ("a distance above 0", lambda value: _is_number(value, above=0)),
    "band": ("a whole number of 0 or more points", _is_count),
    "points": ("a whole number of 2 or more", lambda value: _is_count(value) and value >= 2),
    "cost": ("'sum', 'squared' or 'cosine'", lambda value: value in ("sum", "squared", "cosine")),
    "means": ("a speed and a time step", lambda value: _is_list(value, length=2)),
    "scales": ("three numbers above 0", lambda value: _is_list(value, lambda each: _is_number(each, 0), 3)),
    "weights": (
        "three numbers of 0 or more that add up to 1",
        lambda value: _is_list(value, _is_size, 3) and abs(sum(value) - 1) < 1e-6,
    ),
}
