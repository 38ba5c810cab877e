"""Routes, live verdicts, object types and group activity from AIS, ADS-B and GPS tracks."""

from typing import TYPE_CHECKING

from wakeline.base.lazy import lazy_exports

if TYPE_CHECKING:
    from wakeline.base.errors import WakelineError as WakelineError
    from wakeline.loading import load as load
    from wakeline.tracks.collection import Tracks as Tracks
    from wakeline.tracks.resampling import resample as resample
    from wakeline.tracks.rules import Rules as Rules

_HOMES = {
    "ActivityDetector": ".activity.detector",
    "LivePreparer": ".tracks.live",
    "Monitor": ".monitor.model",
    "RouteFinder": ".routes.finder",
    "Rules": ".tracks.rules",
    "Tracks": ".tracks.collection",
    "TypeClassifier": ".identify.classifier",
    "WakelineError": ".base.errors",
    "find_groups": ".activity.groups",
    "find_stops": ".tracks.stops",
    "load": ".loading",
    "nearest": ".distances.search",
    "pairwise": ".distances.matrix",
    "prepare": ".tracks.preparation",
    "read": ".io.reading",
    "resample": ".tracks.resampling",
    "simplify": ".tracks.simplification",
    "write": ".io.writing",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
