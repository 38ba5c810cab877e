"""Alerts as sentences, in the user's units."""

from __future__ import annotations

import math
import time
from functools import lru_cache
from typing import NamedTuple

from wakeline.base.errors import WakelineError
from wakeline.monitor.judging import Alert, Place
from wakeline.tracks.geodesy import FOOT, KNOT


class Unit(NamedTuple):
    size: float
    name: str

    def __call__(self, value: float) -> str:
        return f"{_rounded(value / self.size)} {self.name}"


class Units(NamedTuple):
    distance: Unit
    speed: Unit
    height: Unit


UNITS = {
    "nautical": Units(Unit(1852, "NM"), Unit(KNOT, "kn"), Unit(FOOT, "ft")),
    "metric": Units(Unit(1000, "km"), Unit(1 / 3.6, "km/h"), Unit(1, "m")),
    "si": Units(Unit(1, "m"), Unit(1, "m/s"), Unit(1, "m")),
    "plane": Units(Unit(1, "units"), Unit(1, "units/s"), Unit(1, "units")),
}


def units_named(name: str, geographic: bool) -> Units:
    if name == "auto":
        return UNITS["nautical" if geographic else "plane"]
    if name not in list(UNITS):
        raise WakelineError(f"units must be auto, {', '.join(UNITS)}, not {name!r}.")
    return UNITS[name]


@lru_cache(maxsize=4096, typed=True)  # A standing alarm is shown with every batch.
def sentence(alert: Alert, route: object, units: Units, geographic: bool, dated: bool) -> str:
    """The cause and where it began, then the differences from `route`, the telling one first."""
    other = "the most similar past track" if route is None else f"route {route}"
    differences = {"position": f"{units.distance(alert.distance)} away"}
    if alert.cause == "altitude" or abs(alert.height) > 0:
        differences["altitude"] = (
            f"{units.height(abs(alert.height))} {'higher' if alert.height >= 0 else 'lower'}"
        )
    if not math.isnan(alert.speed):
        differences["speed"] = f"{units.speed(alert.speed)} against {units.speed(alert.usual_speed)}"
    if not math.isnan(alert.turn):
        differences["course"] = f"heading {alert.turn:.0f}° off"
    listed = ", ".join(
        differences[name] for name in sorted(differences, key=lambda name: name != alert.cause)
    )
    began = f"{_headline(alert)} from {_place(alert.began, geographic, dated)}."
    return f"{began}{_against_itself(alert, units.speed)} Compared with {other}: {listed}."


def _against_itself(alert: Alert, speed: Unit) -> str:
    if not math.isnan(alert.top_speed):
        return f" The ship makes {speed(alert.speed)}, and its past voyages reached {speed(alert.top_speed)}."
    if not math.isnan(alert.reported_speed):
        return f" It reports {speed(alert.reported_speed)}, and its positions show {speed(alert.speed)}."
    if not math.isnan(alert.reported_turn):
        return f" It reports a course {alert.reported_turn:.0f}° off the way that its positions show."
    return ""


def _headline(alert: Alert) -> str:
    if not (math.isnan(alert.reported_speed) and math.isnan(alert.reported_turn)):
        return f"Unusual reported {alert.cause}"
    if alert.cause == "speed":
        fast = alert.speed > alert.usual_speed or alert.speed > alert.top_speed
        return "Unusually high speed" if fast else "Unusually low speed"
    if alert.cause == "altitude":
        return "Unusually high altitude" if alert.height > 0 else "Unusually low altitude"
    return f"Unusual {alert.cause}"


def _place(place: Place, geographic: bool, dated: bool) -> str:
    when = f"{_rounded(place.time)} s"
    if dated and 0 <= place.time < 1e11:
        when = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(place.time))
    if not geographic:
        return f"{when} at x {place.x:.6g}, y {place.y:.6g}"
    return f"{when} at {abs(place.y):.4f}°{'NS'[place.y < 0]} {abs(place.x):.4f}°{'EW'[place.x < 0]}"


def _rounded(value: float) -> str:
    """With the decimals that its size deserves."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) >= 1 else f"{round(value, 4):.2g}"
