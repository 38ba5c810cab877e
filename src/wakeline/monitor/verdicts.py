"""Findings as the table that users get."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.monitor.judging import Alert, Place
from wakeline.monitor.naming import LISTED, listed_routes
from wakeline.monitor.reasons import Units, sentence
from wakeline.tracks.tables import position_names, times_of

STATES = ("on route", "seen before", "outlier")


class Alarm(NamedTuple):
    """The point at which a track became an outlier, and the latest explanation."""

    raised: Place
    alert: Alert


#: An alarm, and the label of the route that its reason names.
Labelled = tuple[Place, Alert, int | str | None]


class Tabulator:
    """Makes the verdict tables of one monitor."""

    def __init__(self, labels: Sequence[int | str], units: Units, geographic: bool) -> None:
        self._units, self._geographic = units, geographic
        numbered = all(isinstance(label, int) for label in labels)
        self._labels = [*(labels if numbered else map(str, labels)), None]
        # The route and the state, for each route, then for a track that was seen before, then for an outlier.
        self._routes = pl.Series("route", [*self._labels, None], pl.Int64 if numbered else pl.String)
        self._states = pl.Series("state", [STATES[0]] * len(labels) + [STATES[1], STATES[2]])
        self._nearest = self._routes.alias("nearest_route")

    def table(
        self,
        ids: pl.Series,
        found: np.ndarray,
        alarm_of: np.ndarray,
        alarms: Sequence[Alarm],
        dated: bool,
        rows: np.ndarray | None = None,
    ) -> pl.DataFrame:
        """A row for each finding, or for each index in `rows`. `alarm_of` indexes `alarms`, from 1."""
        none = len(self._labels) - 1
        outlier, nearest = alarm_of > 0, np.where(found["nearest"] < 0, none, found["nearest"])
        kinds = np.where(outlier, none + 1, np.where(found["on_route"], nearest, none))
        plausible, texts = self._plausible(np.where(outlier, 0, found["plausible"]), kinds)
        wordings, labelled = self._wordings(alarm_of, alarms, nearest)
        numbers = (kinds, nearest, plausible, wordings)
        columns = [
            *(column.astype(np.uint32) for column in numbers),
            found["p_value"],
            found["score"],
            outlier,
        ]
        if rows is not None:
            columns = [column[rows] for column in columns]
        kind, near, text, alarm = map(_picker, columns[:4])
        make = _recent_alarm_table if len(labelled) <= 1 else _alarm_table
        alarm_table = make(labelled, self._units, self._geographic, dated)
        return pl.DataFrame(
            [
                ids,
                kind(self._routes),
                pl.Series("p_value", columns[4]),
                pl.Series("outlier", columns[6]),
                kind(self._states),
                text(texts),
                near(self._nearest),
                *map(alarm, alarm_table),
                pl.Series("score", columns[5]),
            ]
        )

    def _wordings(
        self, alarm_of: np.ndarray, alarms: Sequence[Alarm], nearest: np.ndarray
    ) -> tuple[np.ndarray, tuple[Labelled, ...]]:
        """`alarm_of` for alarms with a label. A reason names no route but the row's nearest one."""
        if not alarms:
            return alarm_of, ()
        at, index = np.flatnonzero(alarm_of), np.zeros_like(alarm_of)
        routes = np.array([alarm.alert.route for alarm in alarms])
        own = alarm_of[at] - 1
        keys, inverse = np.unique(2 * own + (routes[own] == nearest[at]), return_inverse=True)
        index[at] = inverse + 1
        used = ((alarms[key // 2], key % 2) for key in keys.tolist())
        return index, tuple(
            (raised, alert, self._labels[alert.route if named else -1]) for (raised, alert), named in used
        )

    def _plausible(self, codes: np.ndarray, named: np.ndarray) -> tuple[np.ndarray, pl.Series]:
        """Each finding's index among the distinct lists of routes other than the named one, and those."""
        distinct, index = np.unique(codes, return_inverse=True) if len(codes) > 1 else (codes, codes * 0)
        width = len(self._labels) + 1
        pairs = index * width + named
        pairs, index = np.unique(pairs, return_inverse=True) if len(codes) > 1 else (pairs, index)
        texts = []
        for code, route in zip(distinct[pairs // width].tolist(), (pairs % width).tolist(), strict=True):
            others = [str(self._labels[other]) for other in listed_routes(code) if other != route]
            texts.append(", ".join(others[: LISTED - 1]) or None)
        return index, pl.Series("plausible", texts, pl.String)


def _picker(rows: np.ndarray) -> Callable[[pl.Series], pl.Series]:
    """What takes these rows of a series. For a single one a slice is several times quicker."""
    if len(rows) == 1:
        return lambda series: series.slice(int(rows[0]), 1)
    index = pl.Series(rows)
    return lambda series: series[index]


def _alarm_table(
    alarms: tuple[Labelled, ...], units: Units, geographic: bool, dated: bool
) -> list[pl.Series]:
    """An empty row, and then one for each alarm."""
    reasons = [sentence(alert, label, units, geographic, dated) for _, alert, label in alarms]
    time, x, y = np.array([(np.nan,) * 3, *(raised for raised, _, _ in alarms)]).T
    x_name, y_name = position_names(geographic)
    return [
        pl.Series("reason", [None, *reasons], pl.String),
        times_of("alert_time", time, dated),
        pl.Series(f"alert_{x_name}", x, nan_to_null=True),
        pl.Series(f"alert_{y_name}", y, nan_to_null=True),
        pl.Series("cause", [None, *(alert.cause for _, alert, _ in alarms)], pl.String),
    ]


#: A feed that comes a point at a time asks for the same few tables again and again.
_recent_alarm_table = lru_cache(maxsize=256)(_alarm_table)
