"""GPX and KML."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.documents import expecting, parse_xml, table_of_tracks
from wakeline.io.options import ReadOptions
from wakeline.io.sources import Source
from wakeline.io.tables.conversion import Table
from wakeline.io.tables.names import has_role, is_code
from wakeline.io.tables.values import typed

Track = tuple[dict[str, Any], dict[str, list[Any]]]
#: Flightradar24 puts these in each placemark's description.
_DESCRIBED = {
    "speed_kn": re.compile(r"Speed:(?:\s|<[^<>]*>)*([\d.]+) kt"),
    "course": re.compile(r"Heading:(?:\s|<[^<>]*>)*([\d.]+)"),
}


def read_xml(source: Source, options: ReadOptions) -> Iterator[Table]:
    root = parse_xml(source.whole(), recoded=options.encoding is not None)
    if root.tag not in ("gpx", "kml"):
        raise WakelineError(f"it is XML with the root <{root.tag[:40]}>, and neither GPX nor KML.")
    format, dropped = root.tag.upper(), Counter[str]()
    with expecting(format):
        rows = table_of_tracks(list(_gpx(root, source) if format == "GPX" else _kml(root, source, dropped)))
    if not rows.height or rows["time"].count() == 0:
        raise WakelineError(
            "it has no times for its positions, and tracks need them. Export the recorded track, "
            "not a route or a drawn line."
        )
    rows = rows.with_columns(typed(c) for c in rows if c.dtype == pl.String and not is_code(c.name))
    yield Table(rows, format, dropped, located=True)


def _gpx(root: Element, source: Source) -> Iterator[Track]:
    """Each track; or, in a file without any, each route; or else the waypoints."""
    lines = [(track, track.findall("trkseg/trkpt")) for track in root.iter("trk")]
    lines = (
        lines
        or [(route, route.findall("rtept")) for route in root.iter("rte")]
        or [(root, root.findall("wpt"))]
    )
    for line, points in lines:
        own = {"track_id": source.track_name(line.findtext("name"))}
        if kind := line.findtext("type"):
            own["type"] = kind
        fields = [{child.tag: child.text for child in point.iter()} for point in points]
        tags = {"time": "time", "alt": "ele", "speed": "speed", "course": "course"}
        columns = {name: [field.get(tag) for field in fields] for name, tag in tags.items()}
        yield own, columns | {name: [point.get(name) for point in points] for name in ("lon", "lat")}


def _kml(root: Element, source: Source, dropped: Counter[str]) -> Iterator[Track]:
    """Each gx:Track; and in each folder, the points that have a time stamp."""
    folders: list[tuple[Element, list[Element]]] = []
    for folder in (element for element in root.iter() if element.tag in ("kml", "Document", "Folder")):
        stamped = []
        for mark in folder.findall("Placemark"):
            if mark.find(".//Track") is not None:
                yield from _kml_tracks(mark, source)
            elif mark.find("Point") is not None and _when(mark):
                stamped.append(mark)
            else:
                dropped["placemark without times"] += 1
        folders += [(folder, stamped)] if stamped else []
    for folder, marks in folders:
        title = root.findtext("Document/name") if len(folders) == 1 else folder.findtext("name")
        yield from _kml_points(marks, source.track_name(title))


def _when(mark: Element) -> str | None:
    return mark.findtext("TimeStamp/when") or mark.findtext("TimeSpan/begin")


def _data(mark: Element) -> dict[str, Any]:
    named = {
        data.attrib["name"]: data.findtext("value") or None for data in mark.iterfind("ExtendedData/Data")
    }
    return named | {data.attrib["name"]: data.text for data in mark.iterfind("ExtendedData/*/SimpleData")}


def _kml_tracks(mark: Element, source: Source) -> Iterator[Track]:
    own = _data(mark)
    if not has_role(own, "track_id"):
        own["id"] = source.track_name(mark.findtext("name"))
    for track in mark.iter("Track"):
        times = [when.text for when in track.findall("when")]
        points = [(coord.text or "").split() for coord in track.findall("coord")]
        if len(points) != len(times):
            raise WakelineError("a track has not as many <when> as <gx:coord> elements. Export it again.")
        columns = {"time": times, **_positions(points, mark)}
        for array in track.iter("SimpleArrayData"):
            if len(array) == len(times):
                columns[array.attrib["name"]] = [value.text for value in array]
        yield own, columns


def _kml_points(marks: list[Element], title: str) -> Iterator[Track]:
    """Placemarks are one track, unless their names recur, as those of several vehicles do."""
    names = [mark.findtext("name") for mark in marks]
    by_name = all(names) and len(set(names)) * 2 <= len(names)
    for mark, name in zip(marks, names, strict=True):
        own = _data(mark)
        if not has_role(own, "track_id"):
            own["id"] = name if by_name else title
        for column, pattern in _DESCRIBED.items():
            if found := pattern.search(mark.findtext("description", "")):
                own[column] = found[1]
        point = mark.findtext("Point/coordinates", "").split(",")
        yield own, {"time": [_when(mark)], **_positions([point], mark)}


def _positions(points: list[list[str]], mark: Element) -> dict[str, list[Any]]:
    """On the ground, which is KML's default, an altitude of 0 is only a filler."""
    lon, lat, alt = ([point[axis] if len(point) > axis else None for point in points] for axis in range(3))
    grounded = mark.findtext(".//altitudeMode", "clamp").startswith("clamp")
    filler = grounded and not any(height and height.strip("0. \n\t") for height in alt)
    return {"lon": lon, "lat": lat, **({} if filler else {"alt": alt})}
