"""`Monitor`: which route a track is on, or that it has left them all, at a false-alarm rate that is set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.base.threads import run_blocks, thread_count, track_blocks
from wakeline.io.model_file import Model
from wakeline.monitor.calibration import check_risk, honoured_risk
from wakeline.monitor.checkpoints import Points
from wakeline.monitor.default import DefaultJudge
from wakeline.monitor.fitting import fit_default
from wakeline.monitor.history import MOST_ROUTES, distinct, in_order, route_indices, usual_silence
from wakeline.monitor.intake import usable
from wakeline.monitor.judging import Judge
from wakeline.monitor.paper import PAPER_METHODS, WHOLE_TRACK_METHODS, fit_paper, restore_paper
from wakeline.monitor.reasons import units_named
from wakeline.monitor.references import MOST_REFERENCES
from wakeline.monitor.stream import Stream
from wakeline.monitor.verdicts import Alarm, Tabulator
from wakeline.monitor.watching import BLOCK, Watch
from wakeline.routes.description import Route, describe_routes
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.rules import Rules
from wakeline.tracks.tables import ids_of

METHODS = ("auto", *PAPER_METHODS)
#: `predict` keeps at most this many tracks a thread in memory.
BLOCK_TRACKS = 1000


class Monitor(Model):
    """Learns what is ordinary from a history of tracks, and judges new ones against it.

    - `risk`: the chance that an ordinary track ever raises an alarm. By default 0.01 or, if the history is
      too short for that, the smallest that it allows; `risk_` tells which.
    - `method`: one of `METHODS`.
    - `units`: of the reasons: `nautical`, `metric`, `si` or `plane`. `auto` is the first for geographic
      tracks and the last for others.
    - `references`: at most this many past tracks are kept to compare with. By default 2,000, and no more of
      a busy route than it needs.
    - `drift`: whether to allow for traffic that changes with time, if the history shows that it does. By
      default yes, unless labels say what the routes are.
    - `neighbours`: the K of the paper's methods.
    """

    kind = "monitor"

    def __init__(
        self,
        risk: float | None = None,
        method: str = "auto",
        *,
        units: str = "auto",
        references: int | None = None,
        drift: bool | None = None,
        neighbours: int = 3,
        threads: int | None = None,
    ) -> None:
        self.risk = risk
        self.method = method
        self.units = units
        self.references = references
        self.drift = drift
        self.neighbours = neighbours
        self.threads = threads

    def fit(self, tracks: Tracks, labels: Any = None) -> Self:
        """Learn from ordinary tracks. `labels` has each one's route (-1 or null: none), or they are found."""
        check_tracks(tracks, "Monitor")
        self.check_settings()
        history = in_order(replace(tracks, extra=None))
        kept = distinct(history)
        counted = "tracks" if len(kept) == len(tracks) else "tracks that are not copies of each other"
        risk = honoured_risk(self.risk, len(kept), counted)
        drift = labels is None if self.drift is None else self.drift
        if labels is None:
            from wakeline.routes.finder import RouteFinder

            labels = RouteFinder(threads=self.threads).fit(tracks).labels_
        routes = describe_routes(tracks, labels)
        indices = route_indices(labels, routes)
        history = history if len(kept) == len(tracks) else history[kept]
        judge = self._fit_judge(history, indices[kept], len(routes), risk, drift)
        self._keep(judge, routes, indices, tracks.geographic, tracks.rules, usual_silence(history))
        return self

    def _fit_judge(
        self, tracks: Tracks, routes: np.ndarray, route_count: int, risk: float, drift: bool
    ) -> Judge:
        if self.method == "auto":
            return fit_default(tracks, routes, route_count, risk, self.references, drift, self.threads)
        most = self.references or MOST_REFERENCES
        judge = fit_paper(self.method, tracks, routes, route_count, self.neighbours, most)
        counted = f"calibration tracks on every route for {self.method} (the default method needs far fewer)"
        judge.risk = honoured_risk(self.risk, judge.fewest, counted)
        return judge

    def check_settings(self) -> None:
        """Refuse a bad setting. `fit` does so too; this is for before a long read."""
        check_risk(self.risk)
        if self.method not in METHODS:
            raise WakelineError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        references = MOST_REFERENCES if self.references is None else self.references
        for name, value, least in (("references", references, 2), ("neighbours", self.neighbours, 1)):
            if not isinstance(value, int | np.integer) or value < least:
                raise WakelineError(f"{name} must be a whole number of {least} or more, not {value!r}.")
        if self.drift not in (None, True, False):
            raise WakelineError(f"drift must be True, False or None, not {self.drift!r}.")
        units_named(self.units, True)
        thread_count(self.threads)

    def _keep(
        self,
        judge: Judge,
        routes: list[Route],
        indices: np.ndarray,
        geographic: bool,
        rules: Rules | None,
        silence: float,
    ) -> None:
        labels = [route.label for route in routes]
        numbered = all(isinstance(label, int) for label in labels)
        self.labels_ = (np.array([*labels, -1]) if numbered else np.array([*labels, None], object))[indices]
        self.judge_, self.routes_, self.route_indices_, self.risk_ = judge, routes, indices, judge.risk
        self.geographic_, self.rules_, self.silence_ = geographic, rules, silence

    def tabulator(self) -> Tabulator:
        """What turns findings into tables, in the `units` that are set now."""
        units = units_named(self.units, self.geographic_)
        return Tabulator([route.label for route in self.routes_], units, self.geographic_)

    def predict(self, tracks: Tracks) -> pl.DataFrame:
        """A row a track, in order: the verdict that a stream gives at its last point. Nothing is learned."""
        self.check_fitted()
        check_tracks(tracks, "This monitor", self.geographic_)
        blocks = [
            (start, min(start + BLOCK_TRACKS, end))
            for first, end in track_blocks(tracks.offsets, 2 * BLOCK)
            for start in range(first, end, BLOCK_TRACKS)
        ]
        ids, points, tabulator = ids_of(tracks), Points.of(tracks), self.tabulator()

        def judge(block: tuple[int, int]) -> pl.DataFrame:
            standing = self._standing(tracks.ids[slice(*block)].tolist(), points.part(*block))
            return tabulator.table(ids[block[0] : block[1]], *standing, tracks.dated)

        return pl.concat(run_blocks(judge, blocks or [(0, 0)], self.threads, "Judging tracks"), rechunk=True)

    def _standing(self, ids: list[str], points: Points) -> tuple[np.ndarray, np.ndarray, list[Alarm]]:
        slots = np.arange(len(points.slots))
        watch = Watch(self.judge_, len(slots))
        self.judge_.introduce(ids, slots, watch.memory)
        watch.advance(
            usable(points._replace(slots=slots), self.geographic_, np.full(len(slots), -np.inf))[0], 1
        )
        return watch.standing(slots)

    def stream(
        self, *, learn: bool = False, silence: float | None = None, most_tracks: int = 50_000
    ) -> Stream:
        """A new stream, which judges live points.

        With `learn`, finished tracks update this monitor's calibration. A track is finished after `silence`
        seconds without a point (by default `silence_`), and the longest silent are when there are more than
        `most_tracks`.
        """
        self.check_fitted()
        if self.method in WHOLE_TRACK_METHODS:
            raise WakelineError(f"{self.method} judges whole tracks only. To stream, use auto or sshnn-icmp.")
        if not (silence is None or silence > 0) or not most_tracks >= 1:
            raise WakelineError(
                f"silence and most_tracks must be above 0, not {silence!r} and {most_tracks!r}."
            )
        return Stream(self, learn, self.silence_ if silence is None else silence, int(most_tracks))

    def add_ordinary(self, tracks: Tracks) -> Self:
        """Take these tracks as ordinary, so that tracks like them raise no alarm, also in running streams."""
        self.check_fitted()
        check_tracks(tracks, "This monitor", self.geographic_)
        if len(tracks):
            self.judge_.add_ordinary(in_order(tracks))
        return self

    def state(self) -> dict[str, Any]:
        return {
            "judge": self.judge_.state(),
            "routes": [route.state() for route in self.routes_],
            "indices": self.route_indices_,
            "geographic": self.geographic_,
            "rules": None if self.rules_ is None else asdict(self.rules_),
            "silence": self.silence_,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        routes, geographic = [Route.from_state(route) for route in state["routes"]], bool(state["geographic"])
        self.check_settings()
        if len(routes) > MOST_ROUTES:
            raise ValueError("it has too many routes")
        restore = DefaultJudge.from_state if self.method == "auto" else restore_paper
        judge = restore(state["judge"], len(routes))
        rules = None if state["rules"] is None else Rules(**state["rules"])
        self._keep(judge, routes, state["indices"], geographic, rules, float(state["silence"]))
