"""JSON: records, JSON lines, readsb traces, Flightradar24 playback and OpenSky's state vectors."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.documents import check_depth, column_of, expecting, parse_json, table_of, table_of_records
from wakeline.io.formats.geojson import features_table
from wakeline.io.options import ReadOptions
from wakeline.io.sources import Source
from wakeline.io.tables.conversion import Table

_LINES = re.compile(rb"\s*\{[^\n]*\}\s*\n\s*\{")
_NEW_LEG = 2
_STATE_VECTOR = {
    **{0: "icao24", 1: "callsign", 3: "time_position", 5: "lon", 6: "lat", 7: "baro_altitude"},
    **{8: "on_ground", 9: "velocity", 10: "true_track", 11: "vertical_rate", 14: "squawk"},
}


def read_json(source: Source, options: ReadOptions) -> Iterator[Table]:
    if _LINES.match(source.head):
        yield from (_lines(block, source) for block in source.blocks(16 << 20))
        return
    check_depth(source.head)
    document = parse_json(source.whole())
    with expecting("a JSON file of tracks"):
        table = _table(document, source)
    yield table


def _lines(block: bytes, source: Source) -> Table:
    records, dropped = [], Counter[str]()
    for line in filter(str.strip, block.decode().split("\n")):
        if line.count("[") + line.count("{") > 32:
            check_depth(line.encode())
        try:
            records.append(json.loads(line))
        except ValueError:
            dropped["damaged line"] += 1
    with expecting("a file of JSON lines"):
        table = _table(records, source)
    table.dropped += dropped
    return table


def _table(document: Any, source: Source) -> Table:
    if isinstance(document, list):
        if document and document[0].get("type") == "Feature":
            return features_table({"features": document}, source)
        return Table(table_of_records(document), "JSON")
    if "features" in document or {"geometry", "temporalGeometry", "coordinates"} & document.keys():
        return features_table(document, source)
    if "trace" in document:
        return _trace(document)
    if "states" in document:
        states = document["states"] or []
        return Table(
            table_of({name: [row[at] for row in states] for at, name in _STATE_VECTOR.items()}), "JSON"
        )
    if "response" in document.get("result", ()):
        return _playback(document["result"]["response"]["data"]["flight"], source)
    return Table(_wrapped_records(document), "JSON")


def _wrapped_records(document: dict[str, Any]) -> pl.DataFrame:
    """Records under a key, or a table by columns as pandas saves it, or one record."""
    lists = [value for value in document.values() if isinstance(value, list) and value]
    if records := [value for value in lists if isinstance(value[0], dict)]:
        if len(records) > 1:
            raise WakelineError("it holds several lists of records. Save the one with the positions alone.")
        return table_of_records(records[0])
    if "columns" in document and "data" in document:
        return table_of_records(
            [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
        )
    if all(isinstance(value, list | dict) for value in document.values()):
        return table_of(
            {name: list(v.values()) if isinstance(v, dict) else v for name, v in document.items()}
        )
    return table_of_records([document])


def _trace(document: dict[str, Any]) -> Table:
    """Each row is seconds after `timestamp`, lat, lon, altitude, speed, course, flags, climb and details."""
    rows = document["trace"]
    details = [(row[8] if len(row) > 8 else None) or {} for row in rows]
    columns = {
        "icao24": [document["icao"]] * len(rows),
        "time": [document["timestamp"] + row[0] for row in rows],
        "lon": [row[2] for row in rows],
        "lat": [row[1] for row in rows],
        "alt_ft": [None if row[3] == "ground" else row[3] for row in rows],
        "speed_kn": [row[4] for row in rows],
        "course": [row[5] for row in rows],
        "onground": [row[3] == "ground" for row in rows],
        "leg": list(accumulate(int(bool(row[6] & _NEW_LEG)) for row in rows)),
        "registration": [document.get("r")] * len(rows),
        "aircraft": [document.get("t")] * len(rows),
    }
    sparse = {"callsign": "flight", "squawk": "squawk"}
    said = [column_of(name, [detail.get(key) for detail in details]) for name, key in sparse.items()]
    filled = pl.col(*sparse).forward_fill().backward_fill().over("leg")
    return Table(table_of(columns).with_columns(said).with_columns(filled), "readsb trace")


def _playback(flight: dict[str, Any], source: Source) -> Table:
    callsign = flight["identification"].get("callsign")
    address = ((flight.get("aircraft") or {}).get("identification") or {}).get("modes")
    identity = {"icao24": address} if address else {"track_id": source.track_name(callsign)}
    records = [
        {
            **identity,
            "time": point["timestamp"],
            "lon": point["longitude"],
            "lat": point["latitude"],
            "alt_ft": point["altitude"]["feet"],
            "speed_kn": point["speed"]["kts"],
            "course": point["heading"],
            "callsign": callsign,
            "squawk": point.get("squawk"),
        }
        for point in flight["track"]
    ]
    return Table(table_of_records(records), "Flightradar24 playback")
