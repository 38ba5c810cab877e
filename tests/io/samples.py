"""Small files written for these tests, and ways to look at what was read."""

import json
from datetime import UTC, datetime
from functools import reduce
from operator import xor

from pyais import encode_dict

KNOT, FOOT = 1852 / 3600, 0.3048
NOON = datetime(2024, 6, 30, 12, tzinfo=UTC).timestamp()

SHIPS = """MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName,Draft
367000001,2024-06-30T12:00:00,40.5,-74.25,10.0,90.5,91,ALDER,2.5
367000002,2024-06-30T12:00:30,40.75,-74.0,0.5,180.0,511,BIRCH,3.25
367000001,2024-06-30T13:01:00,40.5,-74.125,10.5,91.0,92,ALDER,2.5
"""


def first_point(tracks):
    """Identity, Unix time, lon, lat, alt, speed and course."""
    row = tracks.to_polars().row(0)
    return [row[0], tracks.time[0], *row[2:7]]


def checked(body, mark="!"):
    return f"{mark}{body}*{reduce(xor, body.encode()):02X}"


def sentences(kind=1, mmsi=367000001, channel="A", sequence=1, **fields):
    """An AIS message as pyais encodes it, a sentence a fragment."""
    place = {} if kind in (5, 24) else {"lon": -74.25, "lat": 40.5, "speed": 10, "course": 90}
    encoded = encode_dict({"type": kind, "mmsi": mmsi, **place, **fields})
    parts = [sentence.split("*")[0].split(",") for sentence in encoded]
    number = sequence if len(parts) > 1 else ""
    return [checked(f"AIVDM,{p[1]},{p[2]},{number},{channel},{p[5]},{p[6]}") for p in parts]


def position(**fields):
    return sentences(**fields)[0]


def sbs(kind, second=0, address="12E345", **values):
    names = ("callsign", "alt", "speed", "course", "lat", "lon", "climb", "squawk", "a", "e", "s", "ground")
    clock = f"2024/06/30,12:{second // 60:02}:{second % 60:02}.000"
    return f"MSG,{kind},1,1,{address},1,{clock},{clock}," + ",".join(str(values.get(n, "")) for n in names)


def snapshot(now=NOON + 2, **values):
    aircraft = {"hex": "12e345", "flight": "ABC1  ", "lat": 48.5, "lon": 2.25, "seen_pos": 2, "gs": 100}
    return json.dumps({"now": now, "aircraft": [{**aircraft, "alt_baro": 1000, "track": 90, **values}]})


_FLIGHT = ["12e345", NOON, 2.25, 48.5, 1000 * FOOT, 100 * KNOT, 90]
_SHIP = ["367000001", NOON, -74.25, 40.5, None, 10 * KNOT, 90]
_WALK = ["walk", NOON, 2.25, 48.5, 30, None, None]
_ISO = "2024-06-30T12:00:00Z"
_KML = '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">{}</kml>'
_PLAYBACK = {
    "identification": {"callsign": "ABC1"},
    "aircraft": {"identification": {"modes": "12E345"}},
    "track": [
        {"timestamp": NOON, "longitude": 2.25, "latitude": 48.5, "heading": 90}
        | {"altitude": {"feet": 1000}, "speed": {"kts": 100}}
    ],
}
_MOVING = {"type": "MovingPoint", "datetimes": [_ISO], "coordinates": [[2.25, 48.5, 30]]}
_LINE = {"type": "LineString", "coordinates": [[2.25, 48.5, 30], [2.5, 48.5, 30]]}

#: For each format: a file, and its first point.
FILES = {
    "MarineCadastre CSV": (
        "mmsi,base_date_time,longitude,latitude,sog,cog\n"
        "367000001,2024-06-30 12:00:00,-74.25,40.5,10,-319.6\n",
        _SHIP,
    ),
    "Danish Maritime Authority CSV": (
        "# Timestamp,Type of mobile,MMSI,Latitude,Longitude,SOG,COG\n"
        "01/07/2024 12:00:00,Base Station,2190064,55,12,,\n"
        "01/07/2024 12:00:00,Class A,367000001,40.5,-74.25,10,90\n",
        [_SHIP[0], NOON + 86_400, *_SHIP[2:]],
    ),
    "satellite AIS CSV": (
        "MMSI,Message_ID,Time,SOG,Longitude,Latitude,COG\n"
        '"367000001","27","20240630_120000","63","-74.25","40.5","511"\n',
        [*_SHIP[:5], None, None],
    ),
    "OpenSky CSV": (
        "time,icao24,lat,lon,velocity,heading,baroaltitude,lastposupdate\n"
        f"{NOON + 9:.0f},12e345,48.5,2.25,100,90,1000,{NOON}\n",
        [*_FLIGHT[:4], 1000, 100, 90],
    ),
    "traffic JSON": (
        json.dumps(
            [
                {"timestamp": int(NOON * 1000), "icao24": "12e345", "latitude": 48.5, "longitude": 2.25}
                | {"altitude": 1000, "groundspeed": 100, "track": 90}
            ]
        ),
        _FLIGHT,
    ),
    "Flightradar24 CSV": (
        'UTC,Callsign,Position,Altitude,Speed,Direction\n2024-06-30T12:00:00Z.515,,"48.5,2.25",1000,100,90\n'
        '2024-06-30T12:00:09Z.015,ABC1,"48.5,2.26",1000,100,90\n',
        ["ABC1", NOON + 0.515, *_FLIGHT[2:]],
    ),
    "Movebank CSV": (
        "timestamp,location-long,location-lat,ground-speed,heading,height-above-msl,individual-local-identifier\n"
        "2024-06-30 12:00:00.000,2.25,48.5,7,90,30,Stork\n",
        ["Stork", NOON, 2.25, 48.5, 30, 7, 90],
    ),
    "NMEA": (f"{position()},{NOON:.0f}\n", _SHIP),
    "SBS": (f"{sbs(4, speed=100, course=90)}\n{sbs(3, alt=1000, lat=48.5, lon=2.25)}\n", _FLIGHT),
    "aircraft.json": (snapshot(), _FLIGHT),
    "readsb trace": (
        json.dumps(
            {"icao": "12e345", "timestamp": NOON - 5, "trace": [[5, 48.5, 2.25, 1000, 100, 90, 0, 0, None]]}
        ),
        _FLIGHT,
    ),
    "Flightradar24 playback": (
        json.dumps({"result": {"response": {"data": {"flight": _PLAYBACK}}}}),
        _FLIGHT,
    ),
    "GPX": (
        '<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><name>walk</name><trkseg>'
        '<trkpt lat="48.5" lon="2.25">'
        f"<ele>30</ele><time>{_ISO}</time></trkpt></trkseg></trk></gpx>",
        _WALK,
    ),
    "KML": (
        _KML.format(
            f"<Placemark><name>walk</name><gx:Track><when>{_ISO}</when><gx:coord>2.25 48.5 30</gx:coord>"
            "</gx:Track></Placemark>"
        ),
        _WALK,
    ),
    "IGC": ("AXXX001\nHFDTE300624\nHFGIDGLIDERID:walk\nB1200004830000N00215000EA0002000030\n", _WALK),
    "GeoJSON": (
        json.dumps(
            {"type": "Feature", "properties": {"name": "walk", "times": [NOON, NOON + 60]}, "geometry": _LINE}
        ),
        _WALK,
    ),
    "MF-JSON": (json.dumps({"type": "Feature", "id": "walk", "temporalGeometry": _MOVING}), _WALK),
    "Tracktable": (
        "*T*,uuid,terrestrial,1,0,*P*,terrestrial,2,1,1,2,alt,1,dest,2,"
        "walk,2024-06-30 12:00:00,2.25,48.5,30,home\n",
        _WALK,
    ),
    "Eurocontrol SO6": (
        "A_B LFPO LFBO A320 120000 121000 10 20 0 ABC1 240630 240630 2910 135 2900 130 77 0 0 0\n",
        ["77", *_FLIGHT[1:5], None, None],
    ),
}
