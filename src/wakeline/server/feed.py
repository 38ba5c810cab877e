"""The loop that `watch` and `serve` share: it runs the sources and has what they deliver judged."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.io.reading import read
from wakeline.server.inbox import Delivery, Inbox
from wakeline.server.network import SCHEMES
from wakeline.server.silence import FeedClock
from wakeline.server.sources import Replay, Source, StandardInput
from wakeline.server.traffic import MOST_TARGETS, News, Traffic
from wakeline.tracks.collection import check_tracks
from wakeline.tracks.rules import Rules
from wakeline.tracks.tables import seconds_of
from wakeline.tracks.thresholds import derive_rules

if TYPE_CHECKING:
    from wakeline.monitor.model import Monitor

#: In seconds: batches start at least this far apart unless there is a backlog, since each has a fixed cost.
BATCH_SECONDS = 0.015
SWEEP_SECONDS = 0.25

log = logging.getLogger(__name__)


def open_sources(
    names: Sequence[str], monitor: Monitor, reading: dict[str, Any], speed: float
) -> list[Source]:
    """A source for each address and for `-`, and one that replays all the files together."""
    if not speed >= 0:
        raise WakelineError(f"--speed must be 0 (as fast as possible) or more, not {speed}.")
    sources: list[Source] = []
    files = []
    for name in dict.fromkeys(names):
        scheme, found, _ = name.partition("://")
        if found and scheme.lower() in SCHEMES:
            if not monitor.geographic_:
                raise WakelineError("A receiver gives lon and lat, but this model learned planar tracks.")
            sources.append(SCHEMES[scheme.lower()](name, reading))
        elif name == "-":
            sources.append(StandardInput(reading, speed))
        else:
            files.append(name)
    if files:
        tracks = read(files, **reading)
        check_tracks(tracks, "This model", monitor.geographic_)
        name = files[0].partition("?")[0].rpartition("/")[2] if len(files) == 1 else f"{len(files)} files"
        sources.append(Replay(name, tracks, speed))
    return sources


def rules_for(monitor: Monitor, sources: Sequence[Source], **overrides: Any) -> Rules:
    """The model's thresholds. For one without any: those of the replayed files, or else no cleaning."""
    replayed = (derive_rules(source.tracks) for source in sources if isinstance(source, Replay))
    as_it_comes = Rules(math.inf, math.inf, monitor.silence_, 0.0, math.inf, 1, 0.0)
    return (monitor.rules_ or next(replayed, as_it_comes)).overridden(**overrides)


class Feed:
    """With `forever` it goes on after its sources have ended, for points that others put in its inbox."""

    def __init__(self, traffic: Traffic, sources: Sequence[Source], *, forever: bool = False) -> None:
        self.traffic, self.sources, self.inbox = traffic, list(sources), Inbox()
        self.lock = threading.Lock()
        """Held while the traffic and the monitor change."""
        self.time: float | None = None
        """That of the latest point."""
        self.batches = 0
        self.errors: Counter[str] = Counter()
        """Why batches or whole sources were lost."""
        self._running, self._forever = set(sources), forever
        self._clocks: dict[Source, FeedClock] = {}

    def run(self, tell: Callable[[News], None]) -> None:
        """Judge until the inbox is closed or the sources have ended, and `tell` what each step brought."""
        for source in self.sources:
            threading.Thread(target=self._fetch, args=(source,), daemon=True, name=source.name).start()
        swept = time.monotonic()
        while (self._forever or self._running) and not self.inbox.closed.is_set():
            deliveries = self.inbox.take(SWEEP_SECONDS)
            began, behind = time.monotonic(), self.inbox.size > 0
            with self.lock:
                for source in dict.fromkeys(delivery.source for delivery in deliveries):
                    for news in self._guarded(source, [d for d in deliveries if d.source is source]):
                        tell(news)
                if began - swept > SWEEP_SECONDS or len(self.traffic.latest) > MOST_TARGETS:
                    swept = began
                    tell(self._sweep(behind))
            time.sleep(0 if behind else max(began + BATCH_SECONDS - time.monotonic(), 0))

    def dropped(self) -> Counter[str]:
        """Messages and points that were not judged, by cause."""
        return sum((source.dropped.copy() for source in self.sources), self.traffic.dropped)

    def _fetch(self, source: Source) -> None:
        try:
            source.run(self.inbox)
        except Exception as error:
            self._failed(source, error)
        self.inbox.put(source, None)

    def _guarded(self, source: Source, deliveries: list[Delivery]) -> Iterator[News]:
        """Whatever one batch holds, the feed goes on."""
        has_ended = deliveries[-1].content is None
        try:
            frames = [d.content for d in deliveries if isinstance(d.content, pl.DataFrame)]
            frames += source.decoder.decode([d for d in deliveries if isinstance(d.content, bytes)])
            frames += [source.decoder.finish()] if has_ended else []
            if admitted := [self.traffic.admit(frame) for frame in frames if len(frame)]:
                yield self._push(source, pl.concat(admitted))
        except Exception as error:
            self._failed(source, error)
        if has_ended:
            source.state = "ended"
            self._running.discard(source)
            if not self._running:
                self._clocks.clear()
                yield self.traffic.flush()
                self.batches += 1

    def _push(self, source: Source, points: pl.DataFrame) -> News:
        if not len(points):
            return News()
        if source not in self._clocks:
            self._clocks[source] = FeedClock(self.traffic.rules.max_gap, source.is_live)
        times = seconds_of(points["time"].tail(9)).tolist()
        self._clocks[source].note(points["track_id"].to_list(), times)
        news = self.traffic.push(points)
        source.points, self.time, self.batches = source.points + len(points), times[-1], self.batches + 1
        return news

    def _sweep(self, behind: bool) -> News:
        """Forget the identities that no source hears any more, and the longest silent past the limit."""
        clocks = self._clocks.values()
        lost = [identity for clock in clocks for identity in clock.take_silent(behind)]
        if len(self.traffic.latest) - len(lost) > MOST_TARGETS:
            share = 1 - 0.9 * MOST_TARGETS / len(self.traffic.latest)
            oldest = [identity for clock in clocks for identity in clock.take_oldest(share)]
            self.inbox.overload[f"targets dropped to stay under {MOST_TARGETS:,}"] += len(oldest)
            lost += oldest
        gone = [identity for identity in lost if not any(identity in clock.heard for clock in clocks)]
        return self.traffic.forget(gone) if gone else News()

    def _failed(self, source: Source, error: Exception) -> None:
        expected = isinstance(error, WakelineError | OSError)
        cause = str(error) if expected else f"an internal error ({type(error).__name__})"
        cause = cause if source.name in cause else f"{source.name}: {cause}"
        if cause not in self.errors and not expected:
            log.error("Points from %s were lost.", source.name, exc_info=error)
        elif cause not in self.errors and (self._forever or self._running - {source}):
            log.warning("%s", cause)  # The caller would learn of it only at the end.
        self.errors[cause if cause in self.errors or len(self.errors) < 20 else "other errors"] += 1
