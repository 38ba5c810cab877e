"""What is particular to each publisher's tables. Whatever a dialect leaves out goes by the usual names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Dialect:
    """Columns are named by their keys (see `names.key_of`)."""

    name: str | None
    marks: str
    """The columns by which it is recognised."""
    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    day_first: bool | None = None
    """How dates are read that do not show it themselves."""
    ais: bool = False
    """Whether AIS's not-available values apply."""
    course_wrap: float = 360.0
    """What a negative course lacks."""
    not_tracks: tuple[str, tuple[str, ...]] | None = None
    """A column, and its values in rows that come from fixed stations."""
    long_range: tuple[str, str] | None = None
    """A column, and its value in rows where a speed of 63 knots means not available."""
    one_flight: bool = False
    """Whether a row without an identity belongs to the flight around it, and altitudes are whole numbers."""
    position_time: str | None = None
    """A column of Unix times that dates the position better than the row's own time."""


_AIS = {"speed": "kn"}
_AVIATION = {"alt": "ft", "speed": "kn"}
_SI = {"alt": "m", "speed": "ms"}

OWN = Dialect(None, "trackid time", {"alt": "alt", "speed": "speed"}, _SI)
UNKNOWN = Dialect(None, "")
DIALECTS = (
    Dialect("MarineCadastre", "mmsi basedatetime", units=_AIS, ais=True, course_wrap=409.6),
    Dialect(
        "Danish Maritime Authority",
        "mmsi timestamp typeofmobile",
        units=_AIS,
        day_first=True,
        ais=True,
        not_tracks=("typeofmobile", ("base station", "aton")),
    ),
    Dialect(
        "satellite AIS",
        "mmsi messageid",
        units={"speed": "kn", "alt": "m"},
        ais=True,
        not_tracks=("messageid", ("4", "11", "21")),
        long_range=("messageid", "27"),
    ),
    Dialect("AIS", "mmsi", ais=True),
    Dialect("AIS", "sog cog", ais=True),
    Dialect("OpenSky", "icao24 velocity lastposupdate", units=_SI, position_time="lastposupdate"),
    Dialect("OpenSky", "icao24 velocity timeposition", {"time": "timeposition"}, _SI),
    Dialect("OpenSky", "icao24 baroaltitude", units=_SI),
    Dialect("OpenSky", "icao24 velocity vertrate", units=_SI),
    Dialect("traffic", "icao24 timestamp latitude groundspeed", units=_AVIATION),
    Dialect("traffic", "icao24 timestamp latitude altitude", units=_AVIATION),
    Dialect("Flightradar24", "callsign position altitude speed direction", units=_AVIATION, one_flight=True),
    Dialect("Movebank", "locationlong locationlat", units=_SI),
)


def dialect_of(keys: Collection[str]) -> Dialect:
    """The first dialect whose marks are all among the keys."""
    if all(key in keys for key in OWN.marks.split()) and any(key in keys for key in ("lon", "x", "geometry")):
        return replace(OWN, ais=True) if "sog" in keys and "speed" not in keys else OWN
    return next((d for d in DIALECTS if all(key in keys for key in d.marks.split())), UNKNOWN)
