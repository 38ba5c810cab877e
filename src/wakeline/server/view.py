"""What the live page shows: the page itself, its map, and the picture of the traffic that it asks for."""

import threading
from typing import Any

import numpy as np

from wakeline.report import drawing
from wakeline.report.maps import bulk_of, map_data, map_parts, map_stage, packed
from wakeline.report.page import asset, element, plain, render_page
from wakeline.server.service import Service
from wakeline.server.sources import Replay
from wakeline.server.status import health
from wakeline.server.targets import Record, Target

#: The map shows so many targets and trails at most: those in view, and outliers before all others.
MOST_SHOWN, MOST_TRAILS = 12_000, 300
#: Routes faster than this many m/s are flown.
FLYING_SPEED = 40.0
_URGENCY = {"waiting": 0, "on route": 1, "seen before": 2, "outlier": 3}


def live_page(tiles: str | None) -> str:
    """The page without any data, which it fetches with the user's token."""
    tabs = (
        element("button", text, value=text.lower().replace("targets", "tracks"), aria_pressed=pressed)
        for text, pressed in (("Alerts", "true"), ("Targets", "false"))
    )
    token = element(
        "input", id="token", type="password", autocomplete="off", placeholder="Token", aria_label="Token"
    )
    stage = map_stage(
        element("div", id="warnings", role="status"),
        element("form", token, element("button", "Open"), id="sign-in", hidden=""),
        element("div", tabs, class_="tabs"),
        element("input", id="search", type="search", placeholder="Name or identity", maxlength=200),
        element("ol", id="list", class_="list"),
    )
    script, style = (
        asset("chart.js", __package__) + asset("live.js", __package__),
        asset("live.css", __package__),
    )
    parts: dict[str, Any] = map_parts(script, tiles, style)
    parts["hosts"].append("'self'")
    return render_page("Live", stage, data={}, **parts)


class View:
    def __init__(self, service: Service, title: str, tiles: str | None) -> None:
        self._service, self._title, self._tiles = service, title, tiles
        self._map: Record = {}
        self._lock = threading.Lock()

    def map(self) -> Record:
        """The background and the routes. They are made on first use, since the coastline may take a while."""
        with self._lock:
            self._map = self._map or self._make_map()
            return self._map

    def picture(self, west: float, south: float, east: float, north: float) -> Record:
        """The status, and the targets and trails in a box. They are drawn in the order given."""
        traffic, step = self._service.traffic, self.map()["step"]
        targets = by_urgency(traffic.targets())[::-1]
        x, y, course = np.array([(t.point[1], t.point[2], t.point[5]) for t in targets]).reshape(-1, 3).T
        wide, high = (east - west) / 2, (north - south) / 2  # Room to pan before the next picture comes.
        across = (x - west + wide) % 360 if traffic.geographic else x - west + wide
        inside = (across >= 0) & (across <= 4 * wide) & (y >= south - high) & (y <= north + high)
        rows = np.flatnonzero(inside)[-MOST_SHOWN:]
        shown = [targets[row] for row in rows.tolist()]
        numbers = (
            np.round(values[rows]).astype(np.int64).tolist()
            for values in (x / step, y / step, np.where((course >= 0) & (course < 360), course, -1))
        )
        trailed = [target for target in shown[-MOST_TRAILS:] if target.state != "waiting"]
        return {
            "status": health(self._service),
            "hidden": int(inside.sum()) - len(rows),
            "targets": [
                (target.track_id, traffic.names.get(target.identity), target.state, *values)
                for target, *values in zip(shown, *numbers, strict=True)
            ],
            "trails": [(t.track_id, t.state, packed(t.trail()[:, 1:3], step).tolist()) for t in trailed],
        }

    def _make_map(self) -> Record:
        monitor = self._service.monitor
        routes = monitor.routes_
        replayed = [drawing.positions(s.tracks) for s in self._service.feed.sources if isinstance(s, Replay)]
        points = np.concatenate([np.empty((0, 2)), *([route.centre for route in routes] or replayed)])
        flying = any(route.speed > FLYING_SPEED for route in routes)
        data = map_data(
            bulk_of(points, monitor.geographic_),
            routes,
            monitor.geographic_,
            flying=flying,
            tiles=self._tiles,
        )
        return plain({**data, "title": self._title, "risk": monitor.risk_, "model": self._service.model_id})


def by_urgency(targets: list[Target]) -> list[Target]:
    """Outliers first, and waiting targets last."""
    return sorted(targets, key=lambda target: -_URGENCY[target.verdict[0]])
