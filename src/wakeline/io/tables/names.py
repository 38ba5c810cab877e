"""The usual names of columns and of their units. Names are compared by `key_of`."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

KNOT = 1852 / 3600
FOOT = 0.3048


@lru_cache(1024)
def key_of(name: str) -> str:
    """A name without letter case, spaces or punctuation: `# Speed (km/h)` is `speedkmh`."""
    return "".join(filter(str.isalnum, name.casefold()))


def _spellings(*units: tuple[float, str]) -> dict[str, float]:
    return {name: factor for factor, names in units for name in names.split()}


#: For each quantity, the size of each unit in seconds, metres, m/s or degrees.
UNITS = {
    "time": _spellings(
        (1.0, "s sec secs seconds"),
        (1e-3, "ms millis milliseconds"),
        (1e-6, "us microseconds"),
        (1e-9, "ns nanoseconds"),
        (60.0, "min minutes"),
        (3600.0, "h hours"),
    ),
    "alt": _spellings(
        (1.0, "m metres meters"), (FOOT, "ft feet"), (1000.0, "km"), (100 * FOOT, "fl"),
    ),
    "speed": _spellings(
        (1.0, "ms mps ms1 mpers msec"),
        (KNOT, "kn kt kts knot knots"),
        (1 / 3.6, "kmh kph kmph kmperh kmhr"),
        (KNOT / 10, "dkn"),
        (0.44704, "mph"),
        (FOOT, "fts"),
    ),
    "course": _spellings((1.0, "deg degrees"), (57.29577951308232, "rad radians")),
}  # fmt: skip

#: For each role, the names that fill it, the best first.
_NAMES = {
    "track_id": "trackid mmsi mmsinumber icao24 icao icaoaddress hex hexident hexid modes objectid "
    "individuallocalidentifier trajid trajectoryid tripid flightid vesselid shipid aircraftid vehicleid "
    "droneid animalid individualid personid pedestrianid agentid targetid deviceid trackerid tagid "
    "taglocalidentifier tracknumber trackfid ssvid userid uid identity identifier id imo registration "
    "callsign vesselname shipname trackname name",
    "time": "time timestamp datetime basedatetime dateandtime positiontime positiontimestamp msgtime "
    "gpstime fixtime recordedat utctime utctimestamp utcdatetime unixtime unixtimestamp epochtime epoch utc "
    "tstamp ts t date frame frameid step",
    "lon": "lon longitude long lng locationlong locationlon locationlng locationlongitude positionlon "
    "positionlng positionlongitude decimallongitude gpslon gpslongitude",
    "lat": "lat latitude locationlat locationlatitude positionlat positionlatitude "
    "decimallatitude gpslat gpslatitude",
    "x": "x posx positionx xcoord easting utmeasting",
    "y": "y posy positiony ycoord northing utmnorthing",
    "alt": "alt altitude baroaltitude altbaro geoaltitude altgeom gpsaltitude ele elevation z "
    "altmsl altitudemsl heightabovemsl heightaboveellipsoid flightlevel",
    "speed": "speed sog speedoverground groundspeed gs gpsspeed velocity spd",
    "course": "course cog courseoverground track truetrack trackangle trk bearing heading direction hdg "
    "azimuth",
}
ROLES = tuple(_NAMES)
#: Names that tell their own unit.
_IMPLIED = {
    **dict.fromkeys(["alt", "ele", "elevation", "z", "heightabovemsl", "heightaboveellipsoid"], "m"),
    **dict.fromkeys(["sog", "speedoverground", "gs"], "kn"),
    **dict.fromkeys(["altbaro", "altgeom"], "ft"),
    "flightlevel": "fl",
}
#: Endings that change nothing.
_PLAIN_ENDINGS = {
    "time": "utc gmt z iso unix epoch",
    "lon": "deg degrees dd wgs84 e",
    "lat": "deg degrees dd wgs84 n",
    "x": "m metres meters px",
    "y": "m metres meters px",
    "course": "true degtrue",
}


class Meaning(NamedTuple):
    role: str
    rank: int
    unit: str | None


def _meanings() -> dict[str, Meaning]:
    bare: dict[str, Meaning] = {}
    suffixed: dict[str, Meaning] = {}
    for role, names in _NAMES.items():
        for rank, name in enumerate(names.split()):
            bare[name] = Meaning(role, rank, _IMPLIED.get(name))
            suffixed |= {name + end: bare[name] for end in _PLAIN_ENDINGS.get(role, "").split()}
            if name != "t":  # `ts`, `th` and `tmin` are words of their own.
                suffixed |= {name + unit: Meaning(role, rank, unit) for unit in UNITS.get(role, ())}
    return suffixed | bare | {f"height{unit}": Meaning("alt", 99, unit) for unit in UNITS["alt"]}


MEANINGS = _meanings()
#: Columns that hold both coordinates: as "lat, lon" text, or as a WKT, WKB or GeoArrow point.
PAIR_NAMES = ("position", "latlon", "latlng", "latlong")
GEOMETRY_NAMES = ("geometry", "geom", "wkt", "wkbgeometry", "thegeom")
#: Columns that hold the day of a time of day, and the side of an unsigned longitude or latitude.
DATE_NAMES = ("date", "dateutc", "utcdate", "day")
SIDE_NAMES = {"lon": ("ew", "londir", "lonhemisphere"), "lat": ("ns", "latdir", "lathemisphere")}
#: Names that databases and GIS tools also give to the key of a row.
ROW_KEYS = frozenset(["id", "objectid", "uid", "identifier"])
AIRCRAFT_ADDRESSES = frozenset(["icao24", "icao", "icaoaddress", "hex", "hexident", "hexid", "modes"])


def role_of(name: str) -> str | None:
    meaning = MEANINGS.get(key_of(name))
    return meaning.role if meaning else None


def has_role(names: Iterable[str], role: str) -> bool:
    return any(role_of(name) == role for name in names)


def is_code(name: str) -> bool:
    """Whether a column is text even where it looks like numbers, as `12e345` and `0416` do."""
    return key_of(name) == "squawk" or role_of(name) == "track_id"
