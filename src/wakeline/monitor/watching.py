"""The tracks being watched, by slot: what the judge keeps of them, their last verdicts and their alarms.

`Monitor.predict` and the stream both go through here, which is why they agree.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.base.threads import run_blocks, track_blocks
from wakeline.monitor.checkpoints import Points
from wakeline.monitor.judging import FINDING, Findings, Judge, Place
from wakeline.monitor.verdicts import Alarm

#: The points that one thread takes at a time.
BLOCK = 25_000
#: The finding of a track with no usable point yet.
BLANK = np.array((1.0, np.nan, 0, -1, False, False), FINDING)


class Outcome(NamedTuple):
    """Findings: first the one that each track had before, then the new ones."""

    found: np.ndarray
    alarm_of: np.ndarray
    """For each, an index in `alarms` that counts from 1, or 0."""
    alarms: list[Alarm]
    of_point: np.ndarray
    """The finding that holds after each point."""


class Watch:
    """Room for so many tracks. A slot is reused after `clear`."""

    def __init__(self, judge: Judge, slots: int) -> None:
        self.judge = judge
        self.memory = judge.memory(slots)
        self.found = np.full(slots, BLANK)
        self.alarms: dict[int, Alarm] = {}
        self.excused = np.zeros(slots, bool)

    def refit(self, slots: int, used: int) -> None:
        """Make room for so many tracks, and for references that were added to the judge.

        Only the first `used` slots are copied. The rest stay untouched, and so cost no memory.
        """
        old, self.memory = self.memory, self.judge.memory(slots)
        for name, array in old.items():
            if array.shape == self.memory[name].shape:
                self.memory[name] = array
                continue
            kept = array[:used]
            self.memory[name][tuple(map(slice, kept.shape))] = kept
            if kept.ndim == 2 and kept.shape[1] < self.memory[name].shape[1]:
                # How far a new reference was from the tracks so far is unknown, so it counts as far.
                self.memory[name][: len(kept), kept.shape[1] :] = kept.max(axis=1, keepdims=True)
        added = slots - len(self.found)
        self.found = np.append(self.found, np.full(added, BLANK))
        self.excused = np.append(self.excused, np.zeros(added, bool))

    def clear(self, slots: np.ndarray) -> None:
        for array in self.memory.values():
            array[slots] = 0
        self.found[slots], self.excused[slots] = BLANK, False
        for slot in slots.tolist():
            self.alarms.pop(slot, None)

    def excuse(self, slot: int) -> None:
        """End a track's alarm, and raise no other for it."""
        self.alarms.pop(slot, None)
        self.excused[slot], self.found["outlier"][slot] = True, False

    def advance(self, points: Points, threads: int | None) -> Outcome:
        """Take in points that are usable and later than any before them in their tracks."""
        findings, slots = self._findings(points, threads), points.slots
        count = len(slots)
        found = np.concatenate([self.found[slots], findings.found], dtype=FINDING)
        # The new findings of track `i` are `edges[i]:edges[i + 1]`.
        edges = np.searchsorted(findings.rows, points.offsets) + count
        latest = np.cumsum(np.bincount(findings.rows, minlength=len(points.time))) + (count - 1)
        owners = np.repeat(np.arange(count), points.offsets[1:] - points.offsets[:-1])
        alarm_of, alarms = self._alarms(points, findings, edges, owners)
        found["outlier"] = alarm_of > 0
        self.found[slots] = found[np.where(edges[1:] > edges[:-1], edges[1:] - 1, np.arange(count))]
        return Outcome(found, alarm_of, alarms, np.where(latest >= edges[owners], latest, owners))

    def _findings(self, points: Points, threads: int | None) -> Findings:
        if len(points.time) <= BLOCK:
            return self.judge.advance(points, self.memory)
        blocks = track_blocks(points.offsets, BLOCK)
        parts = run_blocks(
            lambda block: self.judge.advance(points.part(*block), self.memory), blocks, threads
        )
        rows, alerts, count = [], [], 0
        for (first, _), part in zip(blocks, parts, strict=True):
            rows.append(part.rows + points.offsets[first])
            alerts += [(count + index, alert) for index, alert in part.alerts]
            count += len(part.found)
        return Findings(
            np.concatenate([part.found for part in parts], dtype=FINDING), np.concatenate(rows), alerts
        )

    def _alarms(
        self, points: Points, findings: Findings, edges: np.ndarray, owners: np.ndarray
    ) -> tuple[np.ndarray, list[Alarm]]:
        slots, alarms = points.slots, []
        alarm_of = np.zeros(edges[-1], np.int64)
        for track in np.flatnonzero(self.found["outlier"][slots]).tolist():
            alarms.append(self.alarms[slots[track]])
            alarm_of[track] = alarm_of[edges[track] : edges[track + 1]] = len(alarms)
        for index, alert in findings.alerts:
            row = findings.rows[index]
            slot = int(slots[owners[row]])
            if self.excused[slot]:
                continue
            here = Place(points.time[row], points.x[row], points.y[row])
            self.alarms[slot] = Alarm(self.alarms[slot].raised if slot in self.alarms else here, alert)
            alarms.append(self.alarms[slot])
            alarm_of[len(slots) + index : edges[owners[row] + 1]] = len(alarms)
        return alarm_of, alarms

    def standing(self, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Alarm]]:
        """The last findings of these tracks, with their alarms as in an `Outcome`."""
        found = self.found[slots]
        alarms = [self.alarms[slot] for slot in slots[found["outlier"]].tolist()]
        return found, np.cumsum(found["outlier"]) * found["outlier"], alarms
