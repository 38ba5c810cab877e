"""Types of live tracks, which firm up as the tracks grow."""

from __future__ import annotations

from collections import Counter, OrderedDict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.identify.evidence import Evidence, add_up
from wakeline.identify.windows import cut
from wakeline.tracks.collection import Tracks, offsets_of
from wakeline.tracks.tables import from_table, ids_of, position_names

if TYPE_CHECKING:
    from wakeline.identify.classifier import TypeClassifier


class _Live(NamedTuple):
    points: np.ndarray
    """Rows of time, x, y and altitude, from the start of the last closed window on."""
    sums: np.ndarray
    """The evidence of all closed windows."""
    has_closed: bool


class TypeStream:
    """Gives each live track the answer that `predict` would give for its points so far.

    It holds at most two windows of points a track. It is not thread-safe.
    """

    def __init__(self, model: TypeClassifier, most_tracks: int) -> None:
        if most_tracks < 1:
            raise WakelineError(f"most_tracks must be 1 or more, not {most_tracks!r}.")
        self._model, self._most_tracks = model, most_tracks
        self._live: OrderedDict[str, _Live] = OrderedDict()
        self._unseen = _Live(np.empty((0, 4)), np.zeros(2 + len(model.types_)), False)
        self.skipped: Counter[str] = Counter()
        """Points that were not used, by cause."""

    def __len__(self) -> int:
        return len(self._live)

    def update(self, points: pl.DataFrame) -> pl.DataFrame:
        """Take points as in `Tracks.to_polars`; return a row of `predict` for each track among them."""
        arrived = self._tracks_of(points)
        before = [self._live.get(name, self._unseen) for name in arrived.ids]
        tracks, held = self._extended(arrived, before)
        scorer, count = self._model.scorer_, len(tracks)
        windows, shares, closed = cut(tracks, scorer.window)
        has_closed = np.array([live.has_closed for live in before], bool)
        leading = closed & (windows.first == tracks.offsets[windows.owner])
        new = ~(leading & has_closed[windows.owner])
        windows, shares, closed = windows[new], shares[new], closed[new]
        rows = scorer.window_evidence(tracks, windows, 1)
        sums = np.array([live.sums for live in before]).reshape(count, rows.shape[1])
        sums += add_up(rows, windows.owner, shares * closed, count)
        keep_from = tracks.offsets[:-1].copy()
        np.maximum.at(keep_from, windows.owner[closed], windows.first[closed])
        has_closed[windows.owner[closed]] = True
        for i, name in enumerate(tracks.ids):
            kept = held[keep_from[i] : tracks.offsets[i + 1]].copy()
            self._live[name] = _Live(kept, sums[i].copy(), has_closed[i])
            self._live.move_to_end(name)
        while len(self._live) > self._most_tracks:
            self._live.popitem(last=False)
        evidence = Evidence(sums + add_up(rows, windows.owner, shares * ~closed, count))
        return self._model.answers(ids_of(tracks), evidence)

    def finish(self, track_ids: Iterable[str] | None = None) -> None:
        """Forget these tracks, or all."""
        for name in list(self._live) if track_ids is None else track_ids:
            self._live.pop(str(name), None)

    def _tracks_of(self, points: pl.DataFrame) -> Tracks:
        position = position_names("lon" in points.columns)
        needed = ["track_id", "time", *position]
        if missing := [name for name in needed if name not in points.columns]:
            raise WakelineError(f"The points have no column {missing[0]!r}. They need {', '.join(needed)}.")
        numbers = [name for name in needed[1:] if not points.schema[name].is_temporal()]
        usable = points.select(*needed, *({"alt"} & set(points.columns))).drop_nulls(needed)
        usable = usable.filter(pl.all_horizontal(pl.col(numbers).is_finite()))
        self.skipped += Counter({"no time or position": len(points) - len(usable)})
        tracks = from_table(usable)
        self._model.check_input(tracks)
        return tracks

    def _extended(self, arrived: Tracks, before: list[_Live]) -> tuple[Tracks, np.ndarray]:
        """The held points of these tracks followed by their new ones, as tracks and as rows."""
        rows = np.column_stack([arrived.time, arrived.x, arrived.y, arrived.alt])
        latest = np.array([live.points[-1, 0] if len(live.points) else -np.inf for live in before])
        in_time = arrived.time >= latest[arrived.owners]
        self.skipped += Counter({"late": int((~in_time).sum())})
        rows, bounds = rows[in_time], np.searchsorted(np.flatnonzero(in_time), arrived.offsets)
        parts = [
            part for i, live in enumerate(before) for part in (live.points, rows[bounds[i] : bounds[i + 1]])
        ]
        held = np.concatenate([self._unseen.points, *parts])
        offsets = offsets_of(np.diff(bounds) + [len(live.points) for live in before])
        time, x, y, alt = np.array(held.T, order="C")
        missing = np.full(len(time), np.nan)
        return Tracks(arrived.ids, offsets, time, x, y, alt, missing, missing, arrived.geographic), held
