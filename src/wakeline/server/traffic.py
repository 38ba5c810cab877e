"""Raw points in, verdicts out: live cleaning, the monitor's stream, and the picture of the traffic."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.report.maps import name_column
from wakeline.server.targets import VERDICT_COLUMNS, Point, Record, Target
from wakeline.tracks.live import LivePreparer, Released
from wakeline.tracks.rules import Rules
from wakeline.tracks.tables import (
    FIRST_UNIX_TIME,
    MEASURES,
    are_dates,
    floats_of,
    position_names,
    seconds_of,
    times_of,
)

if TYPE_CHECKING:
    from wakeline.identify.classifier import TypeClassifier
    from wakeline.monitor.model import Monitor

MOST_TARGETS = 50_000
LONGEST_NAME = 200
#: Times further than this many seconds from 1970 are no dates that Python can hold.
MOST_SECONDS = 6e10

log = logging.getLogger(__name__)


@dataclass
class News:
    """What one step of the feed brought."""

    changes: list[Record] = field(default_factory=list)
    alarms: list[tuple[Target, Record, float]] = field(default_factory=list)
    """Each target that became an outlier, with its record and its time in seconds at that point."""
    ended: list[Target] = field(default_factory=list)


class Traffic:
    """One thread at a time feeds it. Others may read it, but must copy a dictionary to go through it."""

    def __init__(
        self,
        monitor: Monitor,
        rules: Rules,
        *,
        types: TypeClassifier | None = None,
        learn: bool = False,
        every_point: bool = False,
    ) -> None:
        self.geographic, self.rules = monitor.geographic_, rules
        self.dated: bool | None = True if self.geographic else None
        self.voyages: dict[str, Target] = {}
        self.latest: dict[str, Point] = {}
        """The last raw point of each identity."""
        self.names: dict[str, str] = {}
        self.judged = 0
        self.stream = monitor.stream(learn=learn, silence=math.inf, most_tracks=10 * MOST_TARGETS)
        self.stream.reserve(MOST_TARGETS // 2)
        self._preparer = LivePreparer(rules, 2 * MOST_TARGETS)
        self._typing = None if types is None else types.stream()
        self._types: dict[str, tuple[str, float]] = {}
        self._every_point, self._refused = every_point, Counter[str]()

    @property
    def dropped(self) -> Counter[str]:
        """Points that were not judged, by cause."""
        return self._refused + self._preparer.dropped + self.stream.skipped

    def admit(self, points: pl.DataFrame) -> pl.DataFrame:
        """A source's points in the one shape that `push` takes, without those that fit no clock."""
        position = position_names(self.geographic)
        if position[0] not in points.columns:
            kinds = ("planar (x, y)", "geographic (lon, lat)")
            raise WakelineError(
                f"the model needs {kinds[self.geographic]} points; these are {kinds[not self.geographic]}."
            )
        seconds = seconds_of(points["time"])
        if self.dated is None:
            self.dated = are_dates(points["time"], seconds)
        possible = (seconds > -MOST_SECONDS) & (seconds < (MOST_SECONDS if self.dated else FIRST_UNIX_TIME))
        if not possible.all():
            self._refused["impossible time"] += int((~possible).sum())
            points, seconds = points.filter(possible), seconds[possible]
        ids = points["track_id"].cast(pl.String)
        if (column := name_column(points.columns)) is not None:
            names = zip(ids.to_list(), points[column].cast(pl.String).to_list(), strict=True)
            self.names.update((identity, name[:LONGEST_NAME]) for identity, name in names if name)
        numbers = (points[name].cast(pl.Float64) for name in (*position, *MEASURES))
        return pl.DataFrame([ids, times_of("time", seconds, self.dated), *numbers])

    def push(self, points: pl.DataFrame) -> News:
        """Judge the points that `admit` gave."""
        self.latest.update(zip(points["track_id"].to_list(), self._points_of(points), strict=True))
        self._identify(points)
        return self._judge(self._preparer.push(points))

    def forget(self, identities: list[str]) -> News:
        """End the voyages of these identities, and take them off the map."""
        news = self._judge(self._preparer.finish(identities))
        for memory in (self.latest, self.names, self._types):
            for identity in identities:
                memory.pop(identity, None)
        if self._typing is not None:
            self._typing.finish(identities)
        return news

    def flush(self) -> News:
        """End all voyages, since the feed is over. Their last picture stays."""
        news = self._judge(self._preparer.flush())
        self.voyages.update((target.track_id, target) for target in news.ended)
        return news

    def targets(self) -> list[Target]:
        """The voyages, and a waiting target for each identity that is on none."""
        voyages = list(self.voyages.values())
        under_way = {target.identity for target in voyages}
        idle = (
            Target(name, name, point) for name, point in self.latest.copy().items() if name not in under_way
        )
        return [*idle, *voyages]

    def target(self, track_id: str) -> Target | None:
        point = self.latest.get(track_id)
        return self.voyages.get(track_id) or (Target(track_id, track_id, point) if point else None)

    def record(self, target: Target) -> Record:
        record = target.record(self.geographic, bool(self.dated))
        record["name"] = self.names.get(target.identity)
        if self._typing is not None:
            record["type"], record["type_confidence"] = self._types.get(target.identity, (None, None))
        return record

    def _points_of(self, points: pl.DataFrame) -> Iterable[Point]:
        numbers = (floats_of(points[name]).tolist() for name in (*position_names(self.geographic), *MEASURES))
        return zip(seconds_of(points["time"]).tolist(), *numbers, strict=True)

    def _identify(self, points: pl.DataFrame) -> None:
        if self._typing is None:
            return
        try:
            answers = self._typing.update(points)
        except WakelineError as error:  # Verdicts do not depend on types.
            if not self._typing.skipped["unfit"]:
                log.warning("No type for some points: %s", error)
            self._typing.skipped["unfit"] += len(points)
        else:
            self._types.update(
                zip(answers["track_id"], answers.select("type", "confidence").rows(), strict=True)
            )

    def _judge(self, released: Released) -> News:
        news, points = News(), released.points
        if len(points):
            verdicts = _verdicts_of(self.stream.update(points))
            ids = points["track_id"].to_list(), points["identity"].to_list()
            for track_id, identity, point, verdict in zip(
                *ids, self._points_of(points), verdicts, strict=True
            ):
                target = self.voyages.get(track_id)
                if target is None:
                    target = self.voyages[track_id] = Target(track_id, identity, point)
                if target.advance(point, verdict):
                    self._tell(target, news)
                elif self._every_point:
                    news.changes.append(self.record(target))
            self.judged += len(points)
        if released.finished:
            self.stream.finish(released.finished)
            news.ended = [self.voyages.pop(name) for name in released.finished if name in self.voyages]
        return news

    def _tell(self, target: Target, news: News) -> None:
        news.changes.append(self.record(target))
        if target.state == "outlier":
            news.alarms.append((target, news.changes[-1], target.point[0]))


def _verdicts_of(table: pl.DataFrame) -> Iterable[tuple[Any, ...]]:
    return zip(*(table[name].to_list() for name in VERDICT_COLUMNS), strict=True)
