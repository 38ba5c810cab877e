"""Tracks in the formats of maps: GeoParquet, GeoJSON, MF-JSON and KML."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import IO, Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks
from wakeline.tracks.tables import position_names

Values = dict[str, Any]
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_KML_START = """<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"><Document>
<Style id="track"><BalloonStyle><displayMode>hide</displayMode></BalloonStyle></Style>
"""


def with_iso_times(table: pl.DataFrame) -> pl.DataFrame:
    """Dates as UTC text."""
    dates = pl.selectors.datetime().dt.convert_time_zone("UTC")
    return table.with_columns(dates.dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"))


def write_geoparquet(tracks: Tracks, file: IO[bytes]) -> None:
    """A row a point, with the position as a WKB point."""
    wkb = np.ones(tracks.n_points, [("order", "u1"), ("kind", "<u4"), ("x", "<f8"), ("y", "<f8")])
    wkb["x"], wkb["y"] = tracks.x, tracks.y
    points = pl.Series(wkb.view(np.uint8).reshape(-1, wkb.itemsize)).arr.to_list().cast(pl.Binary)
    table = tracks.to_polars().drop(position_names(tracks.geographic))
    table = table.rename({"geometry": "source_geometry"}, strict=False).with_columns(geometry=points)
    column = {"encoding": "WKB", "geometry_types": ["Point"], **({} if tracks.geographic else {"crs": None})}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    table.write_parquet(file, metadata={"geo": json.dumps(geo)})


def write_geojson(tracks: Tracks, file: IO[bytes]) -> None:
    """A line a track, cut at the antimeridian, with its times and other values in `coordinateProperties`."""
    _check(tracks, "GeoJSON", needs_dates=False)
    _write_features(tracks, file, _line_feature)


def write_mfjson(tracks: Tracks, file: IO[bytes]) -> None:
    """A MovingPoint a track."""
    _check(tracks, "MF-JSON", needs_dates=True)
    _write_features(tracks, file, _moving_feature)


def write_kml(tracks: Tracks, file: IO[bytes]) -> None:
    """A gx:Track a track. Balloons are hidden, because they would show a name as HTML."""
    _check(tracks, "KML", needs_dates=True)
    file.write(_KML_START.encode())
    for track in _each_track(tracks):
        file.write(_NOT_XML.sub("\ufffd", _placemark(*track)).encode())
    file.write(b"</Document></kml>\n")


def _check(tracks: Tracks, format: str, needs_dates: bool) -> None:
    if not tracks.geographic or (needs_dates and not tracks.dated):
        lacking = "dates" if tracks.geographic else "longitudes and latitudes"
        raise WakelineError(
            f"{format} needs {lacking}, which these tracks lack. Write CSV or Parquet instead."
        )


def _each_track(tracks: Tracks) -> Iterator[tuple[Values, list[Any], list[list[float]], Values]]:
    """The values that hold for a whole track; its times; its coordinates; and its other columns."""
    table = with_iso_times(tracks.to_polars()).with_columns(
        pl.selectors.float().replace([np.inf, -np.inf, np.nan], None)
    )
    for start, end in pairwise(tracks.offsets.tolist()):
        track = table.slice(start, end - start)
        axes = ["lon", "lat"] if track["alt"].has_nulls() else ["lon", "lat", "alt"]
        own, columns = {"track_id": track["track_id"][0]}, {}
        for place, column in enumerate(track):
            if column.name in ("track_id", "time", *axes) or (place < 7 and not column.count()):
                continue
            values = column.to_list()
            if place >= 7 and not column.dtype.is_nested() and values.count(values[0]) == len(values):
                own[column.name] = values[0]
            else:
                columns[column.name] = values
        yield own, track["time"].to_list(), track[axes].to_numpy().tolist(), columns


def _write_features(tracks: Tracks, file: IO[bytes], feature: Callable[..., Values]) -> None:
    file.write(b'{"type":"FeatureCollection","features":[')
    for number, track in enumerate(_each_track(tracks)):
        text = json.dumps({"type": "Feature", **feature(*track)}, separators=(",", ":"), default=str)
        file.write((",\n" if number else "\n").encode() + text.encode())
    file.write(b"\n]}\n")


def _line_feature(own: Values, times: list[Any], points: list[list[float]], columns: Values) -> Values:
    columns = {"times": times, **columns}
    cuts = [at for at, (a, b) in enumerate(pairwise(points), 1) if abs(a[0] - b[0]) > 180]
    geometry: Values = {"type": "LineString", "coordinates": points}
    if len(points) == 1:
        geometry = {"type": "Point", "coordinates": points[0]}
    elif cuts:
        crossings = [_crossing(points[at - 1], points[at]) for at in cuts]
        geometry = {"type": "MultiLineString", "coordinates": _cut(points, cuts, crossings)}
        columns = {name: _cut(values, cuts, [(None, None)] * len(cuts)) for name, values in columns.items()}
    return {"properties": {**own, "coordinateProperties": columns}, "geometry": geometry}


def _crossing(before: list[float], after: list[float]) -> tuple[list[float], list[float]]:
    """Where a step leaves the map, and where it comes back."""
    edge = 180.0 if before[0] > after[0] else -180.0
    share = (edge - before[0]) / ((after[0] + 2 * edge - before[0]) or 1)
    rest = [a + share * (b - a) for a, b in zip(before[1:], after[1:], strict=True)]
    return [edge, *rest], [-edge, *rest]


def _cut(values: list[Any], cuts: list[int], ends: list[tuple[Any, Any]]) -> list[list[Any]]:
    parts = [values[start:end] for start, end in pairwise([0, *cuts, len(values)])]
    for (before, after), (last, first) in zip(pairwise(parts), ends, strict=True):
        before.append(last)
        after.insert(0, first)
    return parts


def _moving_feature(own: Values, times: list[Any], points: list[list[float]], columns: Values) -> Values:
    series = {}
    for name, values in columns.items():
        is_text = any(isinstance(value, str | bool | list | dict) for value in values)
        series[name] = {"type": "Text" if is_text else "Measure", "values": values, "interpolation": "Step"}
    geometry = {"type": "MovingPoint", "datetimes": times, "coordinates": points, "interpolation": "Linear"}
    temporal = {"temporalProperties": [{**series, "datetimes": times}]} if series else {}
    return {"id": own["track_id"], "properties": own, "temporalGeometry": geometry, **temporal}


def _placemark(own: Values, times: list[Any], points: list[list[float]], columns: Values) -> str:
    data = "".join(f"<Data name={quoteattr(name)}><value>{_xml(v)}</value></Data>" for name, v in own.items())
    mode = "absolute" if len(points[0]) > 2 else "clampToGround"
    whens = "".join(f"<when>{time}</when>" for time in times)
    coords = "".join("<gx:coord>{} {} {}</gx:coord>".format(*point, 0) for point in points)
    arrays = "".join(
        f"<gx:SimpleArrayData name={quoteattr(name)}>"
        + "".join(f"<gx:value>{_xml(value)}</gx:value>" for value in values)
        + "</gx:SimpleArrayData>"
        for name, values in columns.items()
    )
    return (
        f"<Placemark><name>{_xml(own['track_id'])}</name><styleUrl>#track</styleUrl>"
        f"<ExtendedData>{data}</ExtendedData>\n<gx:Track><altitudeMode>{mode}</altitudeMode>\n{whens}\n{coords}\n"
        f"<ExtendedData><SchemaData>{arrays}</SchemaData></ExtendedData></gx:Track></Placemark>\n"
    )


def _xml(value: Any) -> str:
    return "" if value is None else escape(str(value))
