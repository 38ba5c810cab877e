"""Verdicts point by point, for any mix of live tracks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.monitor.checkpoints import Points
from wakeline.monitor.default import DefaultJudge
from wakeline.monitor.intake import grouped, read_batch, usable
from wakeline.monitor.watching import Watch

if TYPE_CHECKING:
    from wakeline.monitor.model import Monitor

#: This many finished tracks that raised an alarm can still be marked ordinary.
REMEMBERED = 1000


class Stream:
    """Watches live tracks. Make one with `Monitor.stream`. It is for one thread at a time."""

    def __init__(self, monitor: Monitor, learn: bool, silence: float, most_tracks: int) -> None:
        self.skipped: Counter[str] = Counter()
        """Points that changed no verdict, by cause."""
        self._judge, self._tabulator = monitor.judge_, monitor.tabulator()
        self._geographic = monitor.geographic_
        self._threads, self._learn, self._silence, self._most = monitor.threads, learn, silence, most_tracks
        self._watch, self._revision = Watch(self._judge, 0), self._judge.revision
        self._slots: dict[str, int] = {}
        self._names: list[str] = []
        self._free: list[int] = []
        self._latest = np.empty(0)
        self._heard = np.empty(0, [("clock", np.float64), ("call", np.float64)])
        self._clock = self._newest = self._swept = -np.inf
        self._calls, self._dated = 0, False
        self._alarmed: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        """The number of tracks being watched."""
        return len(self._slots)

    def update(self, points: Any) -> pl.DataFrame:
        """Judge new points. Returns a row a point, in their order, with the columns of `Monitor.predict`.

        `points` has the columns track_id, time and lon, lat (or x, y), and may have alt, speed and course, in
        metres, m/s and degrees. A point without a time or position, or no later than one of its track before
        it, gets the track's standing verdict.
        """
        batch = read_batch(points, self._geographic)
        self._dated = batch.dated or (self._dated and not batch.names)
        everything, order = grouped(batch, self._admit(batch.names))
        kept, mask = usable(everything, self._geographic, self._latest)
        found, alarm_of, alarms, of_point = self._watch.advance(kept, self._threads)
        rows = np.empty(len(order), np.int64)
        rows[order] = of_point if mask is None else self._with_skipped(everything, mask, of_point)
        table = self._tabulator.table(batch.ids, found, alarm_of, alarms, self._dated, rows)
        self._retire_silent(kept)
        return table

    def finish(self, track_ids: Iterable[Any] | str | None = None) -> pl.DataFrame:
        """Stop watching these tracks, or all, and return their final verdicts. Unknown ids are ignored."""
        asked = self._slots if track_ids is None else [track_ids] if np.isscalar(track_ids) else track_ids
        names = [name for name in dict.fromkeys(map(str, asked)) if name in self._slots]
        slots = self._slots_of(names)
        ids = pl.Series("track_id", names, pl.String)
        table = self._tabulator.table(ids, *self._watch.standing(slots), self._dated)
        self._retire(slots)
        return table

    def mark_ordinary(self, track_id: Any) -> None:
        """End a track's alarm, and add its way so far to the monitor, so that tracks like it raise none.

        The track is live, or raised an alarm and finished lately. For any other, use `Monitor.add_ordinary`.
        """
        name, judge = str(track_id), self._judge
        slot = self._slots.get(name)
        if not isinstance(judge, DefaultJudge):
            raise WakelineError("Only the default method can mark a live track. Use Monitor.add_ordinary.")
        if slot is not None and self._latest[slot] > -np.inf:
            judge.add_lines([name], [judge.trail(self._watch.memory, slot)])
            self._watch.excuse(slot)
        elif name in self._alarmed:
            judge.add_lines([name], [self._alarmed.pop(name)])
        else:
            raise WakelineError(
                f"The track {name!r} is not being watched and raised no recent alarm. "
                "Give its points to Monitor.add_ordinary."
            )

    def reserve(self, tracks: int) -> None:
        """Make room for so many tracks now, so that no later update pauses to grow."""
        size = len(self._names)
        added = max(tracks - size, 0)
        self._watch.refit(size + added, max(self._slots.values(), default=-1) + 1)
        if self._revision != self._judge.revision:
            self._revision = self._judge.revision
            self._introduce(list(self._slots))
        self._names += [""] * added
        self._free[:0] = range(size + added - 1, size - 1, -1)
        self._latest = np.append(self._latest, np.full(added, -np.inf))
        self._heard = np.append(self._heard, np.full(added, np.inf, self._heard.dtype))

    def _admit(self, names: list[str]) -> np.ndarray:
        """The slots of these tracks, with new ones for those not yet watched."""
        new = [name for name in names if name not in self._slots]
        if len(new) > len(self._free):
            self.reserve(max(len(self._slots) + len(new), len(self._names) * 3 // 2, 16))
        elif self._revision != self._judge.revision:
            self.reserve(0)
        for name in new:
            slot = self._slots[name] = self._free.pop()
            self._names[slot] = name
        if new:
            self._introduce(new)
        return self._slots_of(names)

    def _slots_of(self, names: list[str]) -> np.ndarray:
        return np.array([self._slots[name] for name in names], np.int64)

    def _introduce(self, names: list[str]) -> None:
        self._judge.introduce(names, self._slots_of(names), self._watch.memory)

    def _with_skipped(self, points: Points, kept: np.ndarray, of_point: np.ndarray) -> np.ndarray:
        """The finding of every point, where a skipped one has that of the point before it in its track."""
        self.skipped["unusable, repeated or late"] += len(kept) - len(of_point)
        owners = np.repeat(np.arange(len(points.slots)), np.diff(points.offsets))
        before = np.append(0, np.cumsum(kept))
        return np.where(
            before[1:] > before[points.offsets[owners]], np.append(0, of_point)[before[1:]], owners
        )

    def _retire_silent(self, points: Points) -> None:
        """Silence is measured on the stream's clock: the second latest time, since the latest may be wild."""
        self._calls += 1
        if len(points.time):
            second = np.partition(np.append(points.time, self._newest), -2)[-2]
            self._clock, self._newest = max(self._clock, float(second)), points.time.max()
        self._heard[points.slots] = self._clock, self._calls
        if self._clock > self._swept + self._silence / 8:
            self._swept = self._clock
            last_heard = np.maximum(self._heard["clock"], self._latest)
            self._retire(np.flatnonzero(last_heard < self._clock - self._silence))
        if len(self) > self._most:
            excess = len(self) - self._most * 9 // 10
            longest_silent = np.argsort(self._heard["call"], kind="stable")[:excess]
            self._retire(longest_silent[self._heard["call"][longest_silent] < self._calls])

    def _retire(self, slots: np.ndarray) -> None:
        if not len(slots):
            return
        watch, judge = self._watch, self._judge
        if self._learn:
            judge.learn(watch.found[slots[(self._latest[slots] > -np.inf) & ~watch.excused[slots]]])
        for slot in slots.tolist():
            name = self._names[slot]
            del self._slots[name]
            self._alarmed.pop(name, None)
            if slot in watch.alarms and isinstance(judge, DefaultJudge):
                self._alarmed[name] = judge.trail(watch.memory, slot)
                if len(self._alarmed) > REMEMBERED:
                    del self._alarmed[next(iter(self._alarmed))]
        watch.clear(slots)
        self._latest[slots], self._heard[slots] = -np.inf, np.inf
        self._free += slots.tolist()
