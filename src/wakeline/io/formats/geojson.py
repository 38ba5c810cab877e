"""GeoJSON with times, and OGC Moving Features JSON in both its forms."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from wakeline.base.errors import WakelineError
from wakeline.io.documents import table_of_tracks
from wakeline.io.sources import Source
from wakeline.io.tables.conversion import Table
from wakeline.io.tables.names import has_role

Columns = dict[str, list[Any]]
#: Properties in which tools put the times of a line's vertices.
_TIME_LISTS = ("times", "coordTimes", "datetimes", "timestamps", "time")
_DEGREES = re.compile(r"CRS:?84|\b(4326|4979|4269|4258)\b")


def features_table(document: dict[str, Any], source: Source) -> Table:
    features = document.get("features", [document])
    moving = any("temporalGeometry" in feature for feature in features)
    planar = bool(document.get("crs")) and not _DEGREES.search(json.dumps(document["crs"]))
    tracks, dropped = [], Counter[str]()
    ids_recur = len({str(feature.get("id")) for feature in features}) * 2 <= len(features)
    for feature in features:
        own = dict(feature.get("properties") or {})
        shape = feature.get("temporalGeometry") or feature.get("geometry", feature) or {}
        if "temporalGeometry" in feature:
            parts = list(_moving_points(shape, feature.get("temporalProperties") or []))
        elif shape.get("type") == "Point" and "coordinateProperties" not in own:
            if ids_recur and "id" in feature and not has_role(own, "track_id"):
                own["id"] = feature["id"]
            tracks.append((own, _coordinates([shape["coordinates"]], own)))
            continue
        else:
            parts = (
                [_line(shape, own)] if shape.get("type") in ("Point", "LineString", "MultiLineString") else []
            )
        if not any(parts):
            dropped["feature without times" if parts else "feature that is no point or line"] += 1
        elif not has_role(own, "track_id"):
            own["id"] = source.track_name(str(feature.get("id", "")))
        tracks += [(own, columns) for columns in parts if columns]
    if dropped["feature without times"] and not any("time" in columns for _, columns in tracks):
        raise WakelineError(
            "its lines have no times for their vertices, and tracks need them. Give each line a property "
            "`times` with a time for each vertex, or export the points, each with its time."
        )
    rows = table_of_tracks(tracks)
    if planar and rows.width:
        rows = rows.drop("x", "y", strict=False).rename({"lon": "x", "lat": "y"})
    return Table(rows, "MF-JSON" if moving else "GeoJSON", dropped, located=True)


def _coordinates(points: list[list[Any]], own: dict[str, Any]) -> Columns:
    columns = {
        name: [point[axis] if point else None for point in points] for axis, name in enumerate(("lon", "lat"))
    }
    if any(len(point) > 2 for point in points) and not has_role(own, "alt"):
        columns["alt"] = [point[2] if len(point) > 2 else None for point in points]
    return columns


def _line(shape: dict[str, Any], own: dict[str, Any]) -> Columns:
    """The columns of a line's vertices, taken out of its properties; none if it has no times."""
    several = shape["type"] == "MultiLineString"
    points = [shape["coordinates"]] if shape["type"] == "Point" else _flat(shape["coordinates"], several)
    lists = {name: _flat(values, several) for name, values in own.items() if isinstance(values, list)}
    lists |= {name: _flat(values, several) for name, values in own.pop("coordinateProperties", {}).items()}
    columns = {name: values for name, values in lists.items() if len(values) == len(points)}
    for name in columns:
        own.pop(name, None)
    if named := next((name for name in _TIME_LISTS if name in columns), None):
        columns["time"] = columns.pop(named)
    elif points and all(len(point) > 3 for point in points):
        columns["time"] = [point[3] for point in points]
    else:
        return {}
    columns = _coordinates(points, own) | columns
    if several:  # A vertex without a time, on the antimeridian, only marks where a line was cut.
        kept = [
            time is not None or abs(lon) != 180
            for time, lon in zip(columns["time"], columns["lon"], strict=True)
        ]
        columns = {
            name: [v for v, keep in zip(values, kept, strict=True) if keep]
            for name, values in columns.items()
        }
    return columns


def _flat(values: list[Any], nested: bool) -> list[Any]:
    return (
        list(chain.from_iterable(values)) if nested and all(isinstance(v, list) for v in values) else values
    )


def _moving_points(shape: dict[str, Any], properties: list[dict[str, Any]]) -> Iterator[Columns]:
    for prism in shape.get("prisms", [shape]):
        if prism["type"] != "MovingPoint":
            continue
        times = prism["datetimes"]
        if len(times) != len(prism["coordinates"]):
            raise WakelineError("a moving point has not as many datetimes as coordinates. Export it again.")
        columns = {"time": times, **_coordinates(prism["coordinates"], {})}
        for group in properties:
            for name, series in group.items():
                if isinstance(series, dict) and name not in ("time", "lon", "lat"):
                    by_time = dict(zip(group["datetimes"], series["values"], strict=False))
                    columns[name] = [by_time.get(time) for time in times]
            if group["datetimes"] == times:  # Then equal times keep their own values.
                columns |= {n: s["values"] for n, s in group.items() if n in columns and isinstance(s, dict)}
        yield columns
