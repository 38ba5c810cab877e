"""Tracks out to GeoPandas and MovingPandas. The way back is `read`."""

import importlib
from types import ModuleType
from typing import Any

from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.tables import position_names


def to_geopandas(tracks: Tracks) -> Any:
    """A GeoDataFrame with a row a point, in WGS 84 or, for planar tracks, with no coordinate system."""
    check_tracks(tracks, "to_geopandas")
    geopandas = _imported("geopandas")
    table = tracks.to_pandas().drop(columns=list(position_names(tracks.geographic)))
    points = geopandas.points_from_xy(tracks.x, tracks.y)
    return geopandas.GeoDataFrame(table, geometry=points, crs="EPSG:4326" if tracks.geographic else None)


def to_movingpandas(tracks: Tracks) -> Any:
    """A TrajectoryCollection in UTC, where times that are plain seconds count from 1970.

    MovingPandas leaves out tracks of one point, and points at repeated times.
    """
    movingpandas, points = _imported("movingpandas"), to_geopandas(tracks)
    time = points["time"]
    points["time"] = (
        time.dt.tz_localize(None) if tracks.dated else _imported("pandas").to_datetime(time, unit="s")
    )
    return movingpandas.TrajectoryCollection(points, "track_id", t="time", crs=points.crs)


def _imported(name: str) -> ModuleType:
    try:
        importlib.import_module("pyarrow")
        return importlib.import_module(name)
    except ImportError as error:
        raise WakelineError(f"This needs {name} ({error}). Install it: pip install {name} pyarrow") from error
