"""The measures of Jiang, Liu, Ding, Sun and Jian, for any labelled tracks and any method."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.base.progress import stage
from wakeline.monitor.calibration import DEFAULT_RISK, check_risk, tracks_needed
from wakeline.monitor.checkpoints import Points
from wakeline.monitor.history import in_order
from wakeline.monitor.model import Monitor
from wakeline.monitor.paper import PaperJudge, fit_paper
from wakeline.monitor.watching import Watch
from wakeline.routes.description import members_of
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.tables import seconds_of

STRAY = -1


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    truth: np.ndarray
    """Every track's route, numbered from 0, or `STRAY` if it has none or its route is hidden."""


class Answers(NamedTuple):
    """What a method said of the test tracks."""

    routes: np.ndarray
    """`STRAY` for an outlier."""
    alert_times: np.ndarray
    risk: float
    can_alarm: bool


def evaluate(
    tracks: Tracks,
    labels: Any,
    methods: Sequence[str] | str = ("auto",),
    *,
    risk: float | None = None,
    train: float = 0.5,
    hidden: float = 0.0,
    repeats: int = 5,
    neighbours: int = 3,
    seed: int = 0,
    threads: int | None = None,
) -> pl.DataFrame:
    """A row a method, with its means over random splits.

    A share `train` of each route is learned from. Tracks labelled -1 or null are strays and are only tested,
    as are those of a share `hidden` of the routes. The paper's methods run as printed: they learn from each
    test track in turn, at the risk asked even where they cannot alarm (see the column `can_alarm`).
    """
    check_tracks(tracks, "evaluate")
    check_risk(risk)
    if not (0 < train < 1 and 0 <= hidden < 1 and repeats >= 1 and seed >= 0):
        raise WakelineError(
            "train must lie between 0 and 1, hidden from 0 to below 1, and repeats be 1 or more."
        )
    methods = [methods] if isinstance(methods, str) else methods
    monitors = [Monitor(risk, method, neighbours=neighbours, threads=threads) for method in methods]
    for monitor in monitors:
        monitor.check_settings()
    tracks, routes = in_order(replace(tracks, extra=None)), list(members_of(labels, len(tracks)).values())
    rows = []
    with stage("Evaluating", repeats * len(methods)) as advance:
        for repeat in range(repeats):
            split = random_split(routes, len(tracks), train, hidden, np.random.default_rng([seed, repeat]))
            for monitor in monitors:
                rows.append({"method": monitor.method, **_measure(monitor, tracks, split)})
                advance(1)
    table = pl.DataFrame(rows).fill_nan(None).group_by("method", maintain_order=True).mean()
    return table.with_columns(pl.col("can_alarm") == 1)


def random_split(
    routes: list[np.ndarray], count: int, train: float, hidden: float, random: np.random.Generator
) -> Split:
    """`routes` has the indices of each route's tracks."""
    known = random.permutation(len(routes))[max(round(hidden * len(routes)), hidden > 0) :]
    truth, learned = np.full(count, STRAY), np.zeros(count, bool)
    for number, route in enumerate(np.sort(known)):
        truth[routes[route]] = number
        learned[random.permutation(routes[route])[: max(round(train * len(routes[route])), 1)]] = True
    if not (truth[~learned] != STRAY).any():
        raise WakelineError("No track on a route is left to test. Check that the labels name routes.")
    return Split(np.flatnonzero(learned), random.permutation(np.flatnonzero(~learned)), truth)


def _measure(monitor: Monitor, tracks: Tracks, split: Split) -> dict[str, float]:
    history, new, truth = tracks[split.train], tracks[split.test], split.truth[split.test]
    start = time.perf_counter()
    answers = (_default if monitor.method == "auto" else _as_printed)(
        monitor, history, split.truth[split.train], new
    )
    seconds = time.perf_counter() - start
    stray, alarm = truth == STRAY, answers.routes == STRAY
    routes = np.unique(truth[~stray])[:, None]
    right = ((answers.routes == routes) & (truth == routes)).sum(axis=1)
    named, real = (answers.routes == routes).sum(axis=1), (truth == routes).sum(axis=1)
    delays = (answers.alert_times - new.starts)[stray & alarm]
    return {
        "risk": answers.risk,
        "precision": _mean(right / np.maximum(named, 1)),
        "recall": _mean(right / real),
        "f1": _mean(2 * right / (named + real)),
        "accuracy": _mean(answers.routes == truth),
        "strays_caught": _mean(alarm[stray]),
        "false_alarms": _mean(alarm[~stray]),
        "false_share": _mean(~stray[alarm]),
        "delay": _mean(delays),
        "delay_share": _mean(delays / np.maximum(new.ends - new.starts, 1e-9)[stray & alarm]),
        "ms_per_track": 1000 * seconds / len(new),
        "can_alarm": float(answers.can_alarm),
    }


def _mean(values: np.ndarray) -> float:
    return float(np.mean(values)) if len(values) else np.nan


def _default(monitor: Monitor, history: Tracks, routes: np.ndarray, new: Tracks) -> Answers:
    verdicts = monitor.fit(history, routes).predict(new)
    named = np.where(verdicts["outlier"], STRAY, verdicts["nearest_route"])
    return Answers(named, seconds_of(verdicts["alert_time"]), monitor.risk_, True)


def _as_printed(monitor: Monitor, history: Tracks, routes: np.ndarray, new: Tracks) -> Answers:
    judge = fit_paper(
        monitor.method, history, routes, routes.max() + 1, monitor.neighbours, len(history) * 100
    )
    if not monitor.method.startswith("cmc"):  # CMC has no risk level: it always names a route.
        judge.risk = monitor.risk or DEFAULT_RISK
    named, times = np.array([judge_and_learn(judge, track) for track in new]).T
    return Answers(named, times, judge.risk, judge.risk > 0 and judge.fewest >= tracks_needed(judge.risk))


def judge_and_learn(judge: PaperJudge, track: Tracks) -> tuple[int, float]:
    """A track's route and the time of its alarm. Unless it raises one, it then joins the route."""
    watch = Watch(judge, 1)
    watch.advance(Points.of(track), 1)
    if watch.alarms:
        return STRAY, watch.alarms[0].raised.time
    route = int(watch.found["nearest"][0])
    judge.adopt(judge.space.lines(track)[0], route, watch.found["score"][0])
    return route, np.nan
