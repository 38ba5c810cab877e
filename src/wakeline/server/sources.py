"""Where points come from. Each source runs in a thread of its own and delivers to the inbox."""

import logging
import math
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.io.feeds.decoding import FeedDecoder, decoder_for
from wakeline.io.reading import read
from wakeline.server.beast import is_beast
from wakeline.server.decoding import LiveDecoder
from wakeline.server.inbox import BATCH, ROW, Inbox
from wakeline.tracks.collection import Tracks
from wakeline.tracks.tables import seconds_of

CHUNK = 2**16
#: A replay delivers this often, and skips ahead when it would wait longer than that, in seconds.
REPLAY_TICK, LONGEST_PAUSE = 0.1, 2.0
#: A feed whose own times are more than this many seconds old is a recording.
RECORDING_AGE = 3600.0

log = logging.getLogger(__name__)


class Source:
    """A source that others deliver for, as the API does. Subclasses fetch for themselves in `run`."""

    #: Whether its targets fall silent as real time passes.
    is_live = True

    def __init__(self, name: str, reading: dict[str, Any] | None = None) -> None:
        self.name, self.state = name, "starting"
        self.problem: str | None = None
        """What is wrong just now."""
        self.points = self.failures = 0
        self.decoder = LiveDecoder(reading or {})

    @property
    def dropped(self) -> Counter[str]:
        return self.decoder.decoder.dropped

    def run(self, inbox: Inbox) -> None:
        """Deliver until the source ends or the inbox is closed."""
        raise NotImplementedError


class Replay(Source):
    """Recorded tracks in order of time, `speed` times as fast as they happened; 0 is as fast as possible."""

    is_live = False

    def __init__(self, name: str, tracks: Tracks, speed: float) -> None:
        super().__init__(name)
        self.tracks, self._speed = tracks, speed
        self.dropped.update(tracks.dropped)

    def run(self, inbox: Inbox) -> None:
        replay(self, self.tracks, self._speed, inbox)


def replay(source: Source, tracks: Tracks, speed: float, inbox: Inbox) -> None:
    paced = 0 < speed < math.inf
    source.state = f"replaying at {speed:g}\N{MULTIPLICATION SIGN}" if paced else "replaying"
    order = np.argsort(tracks.time, kind="stable")
    table, times = tracks.to_polars(), tracks.time[order]
    sent, reached, before = 0, -math.inf, time.monotonic()
    while sent < len(order) and not inbox.closed.is_set():
        now = time.monotonic()
        reached = reached + speed * (now - before) if paced else math.inf
        if paced and times[sent] - reached > speed * LONGEST_PAUSE:
            reached = times[sent]
        before, due = now, int(np.searchsorted(times, reached, "right"))
        end = min(due, sent + BATCH // ROW)
        if end > sent:
            inbox.put(source, table[order[sent:end]])
        sent = end
        if paced and sent == due:
            inbox.closed.wait(REPLAY_TICK)


class StandardInput(Source):
    """A feed is judged as it comes. Anything else is a file, which is read to its end and then replayed."""

    def __init__(self, reading: dict[str, Any], speed: float) -> None:
        super().__init__("standard input", reading)
        self._reading, self._speed = reading, speed

    def run(self, inbox: Inbox) -> None:
        self.state = "reading"
        chunks = iter(lambda: os.read(sys.stdin.fileno(), CHUNK), b"")
        head = b""
        for chunk in chunks:
            head += chunk
            if decoder_for(head) or is_beast(head):
                self.decoder.is_recording = _is_recording(head)
                inbox.put(self, head)
                for rest in chunks:
                    inbox.put(self, rest)
                return inbox.put(self, b"", whole=True)
            if len(head) >= CHUNK:
                log.warning("Standard input is no receiver's feed, so it is read to its end first.")
                break
        self.is_live = False
        replay(self, self._read(head, chunks), self._speed, inbox)

    def _read(self, head: bytes, rest: Iterable[bytes]) -> Tracks:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input")
            with path.open("wb") as file:
                file.write(head)
                file.writelines(rest)
            try:
                tracks = read(path, **self._reading)
            except WakelineError as error:
                raise WakelineError(str(error).replace(str(path), self.name)) from error
        self.dropped.update(tracks.dropped)
        return tracks


def _is_recording(head: bytes) -> bool:
    """Many NMEA logs date only some lines. The others then take their time from those, as in a file."""
    times = seconds_of(FeedDecoder().feed(head)["time"])
    return len(times) > 0 and time.time() - float(np.median(times)) > RECORDING_AGE
