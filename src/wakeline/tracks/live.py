"""`prepare` for a feed: the same kernels, a few points at a time."""

from collections import Counter, OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.tracks import records
from wakeline.tracks.lanes import follow
from wakeline.tracks.motion import with_motion
from wakeline.tracks.preparation import with_identity
from wakeline.tracks.records import LANE_ROWS, LANES, NONE, PENDING
from wakeline.tracks.rules import Rules
from wakeline.tracks.tables import check_points, from_table

#: So many identities that fell silent keep their voyage count, and so get new ids when they return.
REMEMBERED = 1_000_000
_NO_LANES = np.empty(0, np.int64)


@dataclass(frozen=True)
class Released:
    """What a step of the feed settled."""

    points: pl.DataFrame
    """Clean points in time order, as in `Tracks.to_polars`, with the id of their voyage."""
    finished: list[str]
    """The voyages that have ended. Their last points may be in `points`."""


class LivePreparer:
    """Cleans and cuts a feed into the voyages that `prepare` would make of it with the same rules.

    A point is held back only while its fate is open: until its voyage is long enough to count, or until its
    target has moved a stop radius on. Points of new identities past `most_targets` are dropped and counted.
    """

    def __init__(self, rules: Rules, most_targets: int = 100_000) -> None:
        if not isinstance(rules, Rules):
            raise WakelineError(
                f"LivePreparer takes the rules of prepared tracks or of a monitor, not {rules!r}."
            )
        self.rules = rules
        self.most_targets = most_targets
        self.dropped: Counter[str] = Counter()
        self.repaired: Counter[str] = Counter()
        self._rules = records.rules_record(rules)
        self._slots: dict[str, int] = {}
        self._identities: dict[int, str] = {}
        self._free: list[int] = []
        self._silent: OrderedDict[str, int] = OrderedDict()
        self._lanes = np.zeros(most_targets * LANES, records.LANE)  # Untouched pages cost no memory.
        self._voyages = np.zeros(most_targets, np.int32)
        self._table = pl.DataFrame()
        self._points = np.zeros(0, records.POINT)  # A record for each row of the table, and spare room.
        self._pending = np.empty(0, np.int64)

    def __len__(self) -> int:
        """The number of identities being followed."""
        return len(self._slots)

    def push(self, points: pl.DataFrame) -> Released:
        """Take raw points, with the columns of `Tracks.to_polars` and the identity as `track_id`."""
        check_points(points)
        usable = points.drop_nulls(["track_id", "time"])
        self.dropped += Counter({"no identity or time": points.height - usable.height})
        raw = records.without_sentinels(from_table(usable))
        self.repaired += raw.repaired
        slots = np.array([self._slot(identity) for identity in raw.ids], np.int64)
        if (slots == NONE).any():
            self.dropped["too many targets"] += int(raw.lengths[slots == NONE].sum())
            raw, slots = raw[slots != NONE], slots[slots != NONE]
        fresh = records.point_records(raw)
        fresh["slot"] = np.repeat(slots, raw.lengths)
        first = self._append(raw.to_polars(), fresh)
        return self._settle(first, slots, _NO_LANES)

    def expire(self, now: float) -> Released:
        """End what has been silent for longer than the rules allow; `now` is in the feed's own seconds."""
        lanes = self._open_lanes()
        silence = np.abs(now - self._points["time"][self._lanes["last"][lanes]])
        return self._close(lanes[silence > self.rules.max_gap])

    def finish(self, identities: Iterable[str]) -> Released:
        """End the voyages of these identities, and stop following them. Unknown ones are ignored."""
        lanes = self._open_lanes()
        return self._close(
            lanes[np.isin(lanes // LANES, [self._slots.get(name, NONE) for name in identities])]
        )

    def flush(self) -> Released:
        """End everything: the feed is over."""
        return self._close(self._open_lanes())

    def _slot(self, identity: str) -> int:
        slot = self._slots.get(identity)
        if slot is None:
            if len(self._slots) == self.most_targets:
                return NONE
            slot = self._slots[identity] = self._free.pop() if self._free else len(self._slots)
            self._identities[slot] = identity
            self._voyages[slot] = self._silent.pop(identity, 0)
        return slot

    def _open_lanes(self) -> np.ndarray:
        return np.flatnonzero(self._lanes["points"][: (len(self._slots) + len(self._free)) * LANES])

    def _close(self, lanes: np.ndarray) -> Released:
        released = self._settle(self._table.height, np.unique(lanes // LANES), lanes)
        idle = np.setdiff1d(np.fromiter(self._identities, np.int64), self._open_lanes() // LANES)
        for slot in idle.tolist():
            identity = self._identities.pop(slot)
            self._free.append(self._slots.pop(identity))
            if self._voyages[slot]:
                self._silent[identity] = int(self._voyages[slot])
        while len(self._silent) > REMEMBERED:
            self._silent.popitem(last=False)
        return released

    def _append(self, table: pl.DataFrame, fresh: np.ndarray) -> int:
        """Hold new rows, and return the number of the first."""
        if self._table.height + len(fresh) > len(self._points):
            self._compact(len(fresh))
        first = self._table.height
        self._points[first : first + len(fresh)] = fresh
        if table.schema == self._table.schema:
            self._table.extend(table)
        else:
            self._table = pl.concat([self._table, table], how="diagonal_relaxed").rechunk()
        return first

    def _compact(self, room: int) -> None:
        """Forget the rows that nothing refers to any more, and leave room for new ones."""
        lanes = self._open_lanes()
        kept = np.zeros(self._table.height + 1, bool)  # The last place stands for NONE.
        kept[self._pending] = True
        for name in LANE_ROWS:
            kept[self._lanes[name][lanes]] = True
        rows = np.flatnonzero(kept[:-1])
        moved = np.full(len(kept), NONE)
        moved[rows] = np.arange(len(rows))
        for name in LANE_ROWS:
            self._lanes[name][lanes] = moved[self._lanes[name][lanes]]
        points = np.zeros(2 * len(rows) + room + 10_000, records.POINT)
        points[: len(rows)] = self._points[rows]
        points["next"][: len(rows)] = moved[points["next"][: len(rows)]]
        self._points, self._table, self._pending = points, self._table[rows], moved[self._pending]

    def _settle(self, first: int, slots: np.ndarray, closing: np.ndarray) -> Released:
        """Run the kernel on the rows from `first` on, all in `slots`, and end the `closing` lanes."""
        end = self._table.height
        underway = self._voyage_keys(slots)
        follow(self._points, np.array([first, end]), closing, self._lanes, self._voyages, self._rules)
        rows = np.concatenate((self._pending, np.arange(first, end)))
        fates = self._points["fate"][rows]
        self._pending = rows[fates == PENDING]
        self.dropped += records.count_fates(fates)
        rows = rows[fates > 0]
        ended = np.setdiff1d(np.concatenate((underway, self._keys(rows))), self._voyage_keys(slots))
        return Released(self._clean(rows), self._ids(ended))

    def _keys(self, rows: np.ndarray) -> np.ndarray:
        """The slot and the voyage number of each row, as one integer."""
        return self._points["slot"][rows].astype(np.int64) << 32 | self._points["fate"][rows]

    def _voyage_keys(self, slots: np.ndarray) -> np.ndarray:
        numbers = self._lanes["voyage"].reshape(-1, LANES)[slots]
        return (slots[:, None] << 32 | numbers)[numbers > 0]

    def _ids(self, keys: np.ndarray) -> list[str]:
        again = "identity" in self._table.columns
        return [records.voyage_id(self._identities[k >> 32], k & 0xFFFFFFFF, again) for k in keys.tolist()]

    def _clean(self, rows: np.ndarray) -> pl.DataFrame:
        """The table of released rows. The point before each is borrowed, to derive speed and course."""
        if not self._table.width:
            return self._table
        before = self._points["before"][rows]
        needed = np.union1d(rows, before[before != NONE])
        needed = needed[np.lexsort((self._points["time"][needed], self._keys(needed)))]
        keys, owners = np.unique(self._keys(needed), return_inverse=True)
        table = self._table[needed]
        voyages = from_table(table.with_columns(track_id=pl.Series(self._ids(keys), dtype=pl.String)[owners]))
        new, spikes = np.isin(needed, rows), self._points["spike"][needed] != 0
        self.repaired += Counter({"altitude spike": int((spikes & new).sum())})
        extra = with_identity(voyages.extra, table["track_id"])
        voyages = replace(with_motion(voyages, 1), alt=np.where(spikes, np.nan, voyages.alt), extra=extra)
        shown = np.flatnonzero(new)
        return voyages.to_polars()[shown[np.argsort(voyages.time[shown], kind="stable")]]
