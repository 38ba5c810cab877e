"""What `serve` runs behind its API: the feed in a thread, with alerts kept, pushed and answered."""

from __future__ import annotations

import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.server.feed import Feed
from wakeline.server.outlets import Broadcast, Webhook
from wakeline.server.sources import Source
from wakeline.server.store import AlertStore
from wakeline.server.targets import Record, Target
from wakeline.server.traffic import MOST_TARGETS, News, Traffic
from wakeline.tracks.collection import Tracks
from wakeline.tracks.rules import Rules
from wakeline.tracks.tables import position_names

if TYPE_CHECKING:
    from wakeline.identify.classifier import TypeClassifier
    from wakeline.monitor.model import Monitor

#: In seconds: how often online learning is saved, how soon a failed write is tried again, and over how
#: long the rate of points is taken.
SAVE_SECONDS, RETRY_SECONDS, RATE_SECONDS = 60.0, 2.0, 2.0

log = logging.getLogger(__name__)


class Service:
    """`learned` is the file for what the monitor learns here, in the folder that also keeps the alerts."""

    def __init__(
        self,
        monitor: Monitor,
        sources: Sequence[Source],
        rules: Rules,
        learned: Path,
        *,
        types: TypeClassifier | None = None,
        learn: bool = False,
        webhook: str | None = None,
    ) -> None:
        self.monitor, self.traffic = monitor, Traffic(monitor, rules, types=types, learn=learn)
        self.feed, self.posted = Feed(self.traffic, sources, forever=True), Source("the API")
        self.overload = self.feed.inbox.overload
        self.broadcast = Broadcast(self.overload)
        self.webhook = None if webhook is None else Webhook(webhook, self.overload)
        self.store = AlertStore(learned.parent)
        self.model_id = learned.stem.removeprefix("learned-")
        self.raised, self.rate = 0, 0.0
        self.problems: dict[str, str] = {}
        self.thread = threading.Thread(target=self._run, daemon=True, name="judge")
        self._learned, self._learn, self._has_learned = learned, learn, False
        self._unsaved: deque[tuple[Target, Record, float]] = deque()
        self._first_alert = np.inf
        self._retry_at, self._save_at = 0.0, time.monotonic() + SAVE_SECONDS
        self._counted, self._last_overload = (time.monotonic(), 0), (-np.inf, 0)

    @property
    def points(self) -> int:
        return sum(source.points for source in (*self.feed.sources, self.posted))

    def seconds_since_overload(self) -> float:
        if (total := self.overload.copy().total()) != self._last_overload[1]:
            self._last_overload = (time.monotonic(), total)
        return time.monotonic() - self._last_overload[0]

    def start(self) -> None:
        self.thread.start()
        if self.webhook is not None:
            threading.Thread(target=self.webhook.run, args=(self.feed.inbox.closed,), daemon=True).start()

    def stop(self) -> None:
        self.feed.inbox.close()
        self.thread.join()
        self._retry_at = self._save_at = 0.0
        self._keep_alerts(list(self.traffic.voyages.values()))
        self._keep_learning()
        self.store.close()

    def alert(self, number: int) -> Record | None:
        """An alert with its trail, which is up to date if its voyage goes on."""
        alert = self.store.get(number)
        target = self.traffic.voyages.get(alert["track_id"]) if alert else None
        if alert is None or target is None or target.alert != number:
            return alert
        return {**alert, **self._revision(target), "trail": target.trail_record(self.traffic.geographic)}

    def acknowledge(self, number: int) -> None:
        with self.feed.lock:
            if (alert := self.store.get(number)) and alert["status"] == "new":
                self.store.set_status(number, "acknowledged")

    def mark_ordinary(self, number: int) -> None:
        """Teach the monitor an alert's track. The alert changes only once the lesson is on disk."""
        with self.feed.lock:
            if (alert := self.alert(number)) and alert["status"] != "ordinary":
                self._teach(alert)
                self.monitor.save(self._learned)
                self.store.set_status(number, "ordinary")

    def _teach(self, alert: Record) -> None:
        target = self.traffic.voyages.get(alert["track_id"])
        is_live = target is not None and target.alert == alert["id"]
        if target is not None and is_live:
            self.store.revise(alert["id"], self._revision(target), alert["trail"])
            target.verdict = ("seen before", None, *target.verdict[2:5], None, None)
            self.feed.batches += 1
        # In an earlier run, the track's id may have been that of another voyage.
        if is_live or alert["id"] >= self._first_alert:
            with suppress(WakelineError):  # The stream knows the whole track, unless it ended long ago.
                return self.traffic.stream.mark_ordinary(alert["track_id"])
        trail, geographic = alert["trail"], self.traffic.geographic
        positions = np.array([trail[name] for name in (*position_names(geographic), "alt")], np.float64).T
        track = Tracks.from_arrays(
            [positions], [trail["time"]], ids=[alert["track_id"]], geographic=geographic
        )
        self.monitor.add_ordinary(track)

    def _run(self) -> None:
        self._warm_up()
        self.feed.run(self._tell)

    def _warm_up(self) -> None:
        """Load the compiled kernels before any source is opened, so that the first messages do not wait."""
        for route in self.monitor.routes_[:1]:
            line = np.column_stack([route.centre, np.zeros(len(route.centre))])
            times = np.linspace(0, max(route.duration, 1.0), len(line))
            trial = Traffic(self.monitor, self.traffic.rules)
            tracks = Tracks.from_arrays([line], [times], geographic=trial.geographic)
            trial.push(trial.admit(tracks.to_polars()))

    def _tell(self, news: News) -> None:
        self._unsaved += news.alarms
        while len(self._unsaved) > MOST_TARGETS:
            self._unsaved.popleft()
            self.overload["alerts that could not be kept"] += 1
        self._keep_alerts(news.ended)
        self.broadcast.publish("verdict", news.changes)
        self._has_learned |= self._learn and bool(news.ended)
        self._keep_learning()
        (then, points), now = self._counted, time.monotonic()
        if now - then > RATE_SECONDS:
            self.rate, self._counted = (self.points - points) / (now - then), (now, self.points)

    def _keep_alerts(self, ended: Sequence[Target]) -> None:
        """An alert is shown only once it is stored. If the disk refuses, it waits and the feed goes on."""
        if time.monotonic() < self._retry_at:
            return
        try:
            while self._unsaved:
                self._raise(*self._unsaved[0])
                self._unsaved.popleft()
            for target in ended:
                if target.alert is not None:
                    trail = target.trail_record(self.traffic.geographic)
                    self.store.revise(target.alert, self._revision(target), trail)
            self.problems.pop("alerts", None)
        except sqlite3.Error as error:
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self._complain(
                "alerts", f"Alerts cannot be stored, and {len(self._unsaved):,} are waiting: {error}."
            )

    def _raise(self, target: Target, record: Record, seconds: float) -> None:
        if target.alert is not None:
            return
        trail = target.trail_record(self.traffic.geographic)
        alert, is_new = self.store.add({**record, "model": self.model_id}, seconds, trail)
        target.alert = alert["id"]
        if is_new:
            self.raised, self._first_alert = self.raised + 1, min(self._first_alert, alert["id"])
            self.broadcast.publish("alert", [alert])
            if self.webhook is not None:
                self.webhook.send(alert)

    def _revision(self, target: Target) -> Record:
        """What may have become clearer since a target's alert was raised."""
        record = self.traffic.record(target)
        names = ("name", "type", "type_confidence", "reason", "cause", "nearest_route")
        return {name: record[name] for name in names if record.get(name) is not None}

    def _keep_learning(self) -> None:
        if self._has_learned and time.monotonic() >= self._save_at:
            self._save_at = time.monotonic() + SAVE_SECONDS
            try:
                self.monitor.save(self._learned)
            except WakelineError as error:
                return self._complain("learning", str(error))
            self._has_learned = False
            self.problems.pop("learning", None)

    def _complain(self, subject: str, text: str) -> None:
        if subject not in self.problems:
            log.warning("%s", text)
        self.problems[subject] = text
