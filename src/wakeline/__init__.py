"""Routes, live verdicts, object types and group activity from AIS, ADS-B and GPS tracks."""

from typing import TYPE_CHECKING

from wakeline.base.lazy import lazy_exports

if TYPE_CHECKING:
    from wakeline.activity.detector import ActivityDetector as ActivityDetector
    from wakeline.activity.groups import find_groups as find_groups
    from wakeline.activity.groups import find_groups_over_time as find_groups_over_time
    from wakeline.activity.video.pipeline import track_video as track_video
    from wakeline.base.errors import WakelineError as WakelineError
    from wakeline.distances.matrix import pairwise as pairwise
    from wakeline.distances.options import resolve_options as resolve_options
    from wakeline.distances.pair import distance as distance
    from wakeline.distances.search import nearest as nearest
    from wakeline.distances.sequences import Sequences as Sequences
    from wakeline.distributed.matrix import pairwise_blocks as pairwise_blocks
    from wakeline.identify.classifier import TypeClassifier as TypeClassifier
    from wakeline.identify.evaluation import evaluate_types as evaluate_types
    from wakeline.identify.features import track_features as track_features
    from wakeline.io.geoframes import to_geopandas as to_geopandas
    from wakeline.io.geoframes import to_movingpandas as to_movingpandas
    from wakeline.io.reading import read as read
    from wakeline.io.reading import read_batches as read_batches
    from wakeline.io.writing import write as write
    from wakeline.loading import load as load
    from wakeline.monitor.model import Monitor as Monitor
    from wakeline.routes.description import describe_routes as describe_routes
    from wakeline.routes.description import routes_geojson as routes_geojson
    from wakeline.routes.finder import RouteFinder as RouteFinder
    from wakeline.routes.firefly import cfa_dbscan as cfa_dbscan
    from wakeline.tracks.collection import Tracks as Tracks
    from wakeline.tracks.live import LivePreparer as LivePreparer
    from wakeline.tracks.preparation import prepare as prepare
    from wakeline.tracks.resampling import resample as resample
    from wakeline.tracks.rules import Rules as Rules
    from wakeline.tracks.simplification import simplify as simplify
    from wakeline.tracks.stops import find_stops as find_stops

_HOMES = {
    "ActivityDetector": ".activity.detector",
    "LivePreparer": ".tracks.live",
    "Monitor": ".monitor.model",
    "RouteFinder": ".routes.finder",
    "Rules": ".tracks.rules",
    "Sequences": ".distances.sequences",
    "Tracks": ".tracks.collection",
    "TypeClassifier": ".identify.classifier",
    "WakelineError": ".base.errors",
    "cfa_dbscan": ".routes.firefly",
    "describe_routes": ".routes.description",
    "distance": ".distances.pair",
    "evaluate_types": ".identify.evaluation",
    "find_groups": ".activity.groups",
    "find_groups_over_time": ".activity.groups",
    "find_stops": ".tracks.stops",
    "load": ".loading",
    "nearest": ".distances.search",
    "pairwise": ".distances.matrix",
    "pairwise_blocks": ".distributed.matrix",
    "prepare": ".tracks.preparation",
    "read": ".io.reading",
    "read_batches": ".io.reading",
    "resample": ".tracks.resampling",
    "resolve_options": ".distances.options",
    "routes_geojson": ".routes.description",
    "simplify": ".tracks.simplification",
    "to_geopandas": ".io.geoframes",
    "to_movingpandas": ".io.geoframes",
    "track_features": ".identify.features",
    "track_video": ".activity.video.pipeline",
    "write": ".io.writing",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
