"""What the paper's methods share: its space, and the step from a p-value for each route to a verdict."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from wakeline.monitor.checkpoints import Points
from wakeline.monitor.judging import FINDING, Alert, Findings, Memory, Place
from wakeline.monitor.naming import BITS, LISTED
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, offsets_of


class Space(NamedTuple):
    """A point is (x, y[, z], speed * t), where t is the time since its track began."""

    geographic: bool
    raised: bool
    """Whether altitude counts. Where it is missing it is 0."""
    speed: float
    """The mean of the history. With 0, the distance is plain Hausdorff."""

    @classmethod
    def of(cls, tracks: Tracks, clocked: bool) -> Space:
        speed = tracks.steps().sum() / max((tracks.ends - tracks.starts).sum(), 1e-9)
        return cls(tracks.geographic, bool(np.isfinite(tracks.alt).all()), float(speed) if clocked else 0.0)

    @property
    def axes(self) -> int:
        """The columns of the horizontal position."""
        return 3 if self.geographic else 2

    @property
    def columns(self) -> int:
        return self.axes + self.raised + 1

    def values(self, points: Points, starts: np.ndarray) -> np.ndarray:
        elapsed = points.time - np.repeat(starts, np.diff(points.offsets))
        height = [np.where(np.isfinite(points.alt), points.alt, 0.0)] if self.raised else []
        place = geodesy.to_space(points.x, points.y, self.geographic)
        return np.column_stack([place, *height, self.speed * elapsed])

    def lines(self, tracks: Tracks) -> list[np.ndarray]:
        return np.split(self.values(Points.of(tracks), tracks.starts), tracks.offsets[1:-1])


def joined(lines: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The values and offsets of these tracks."""
    return np.concatenate(lines), offsets_of([len(line) for line in lines])


class PaperJudge:
    """See `judging.Judge`. The largest p-value names the route, and at or below the risk means an outlier."""

    revision = 0

    def __init__(self, space: Space, neighbours: int, members: list[list[np.ndarray]]) -> None:
        self.space, self.neighbours, self.members = space, neighbours, members
        self.risk = 0.0

    @property
    def fewest(self) -> int:
        """The fewest scores that a route's p-value rests on."""
        raise NotImplementedError

    def assess(self, lines: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The nonconformity and the p-value of each whole track for each route."""
        raise NotImplementedError

    def adopt(self, line: np.ndarray, route: int, score: float) -> None:
        """Take a finished track into its route."""
        raise NotImplementedError

    def memory(self, slots: int) -> Memory:
        return {}

    def introduce(self, ids: list[str], slots: np.ndarray, memory: Memory) -> None:
        """The paper's methods take no account of who a track is."""

    def advance(self, points: Points, memory: Memory) -> Findings:
        """Judge whole tracks, at their last points."""
        heard = np.flatnonzero(np.diff(points.offsets))
        values = self.space.values(points, np.append(points.time, 0.0)[points.offsets[:-1]])
        if not len(heard):
            return Findings(np.empty(0, FINDING), heard, [])
        lines = np.split(values, points.offsets[heard[1:]])
        found, alerts = self.findings(*self.assess(lines)), []
        for index in np.flatnonzero(found["p_value"] <= self.risk).tolist():
            first = points.offsets[heard[index]]
            alerts.append((index, self.alert(lines[index], points, first, found["nearest"][index])))
        return Findings(found, points.offsets[heard + 1] - 1, alerts)

    def findings(self, scores: np.ndarray, p_values: np.ndarray) -> np.ndarray:
        """Among equal p-values the nearer route comes first. An outlier's route is simply the nearest."""
        each, order = np.arange(len(scores))[:, None], np.lexsort((scores, -p_values))[:, :LISTED]
        found, passing = np.zeros(len(scores), FINDING), p_values[each, order] > self.risk
        found["p_value"], found["on_route"] = p_values.max(axis=1), passing[:, 0]
        found["nearest"] = np.where(passing[:, 0], order[:, 0], scores.argmin(axis=1))
        found["score"] = scores[each[:, 0], found["nearest"]]
        found["plausible"] = ((order + 1) * passing << BITS * np.arange(order.shape[1])).sum(axis=1)
        return found

    def alert(self, line: np.ndarray, points: Points, first: int, route: int) -> Alert:
        """By the point of `line` that is farthest from the route. `line` begins at row `first`."""
        others, axes = np.concatenate(self.members[route]), self.space.axes
        sample = np.unique(np.linspace(0, len(line) - 1, 32).astype(np.int64))
        apart = [np.square(others - point).sum(axis=1).min() for point in line[sample]]
        worst = sample[np.argmax(apart)]
        aside = np.sqrt(np.square(others[:, :axes] - line[worst, :axes]).sum(axis=1).min())
        began = Place(*(float(column[first + worst]) for column in (points.time, points.x, points.y)))
        return Alert("position" if aside**2 >= max(apart) / 4 else "timing", began, int(route), float(aside))

    def learn(self, finished: np.ndarray) -> None:
        """Only SSHNN-ICMP has a stream to learn from."""

    def add_ordinary(self, tracks: Tracks) -> None:
        lines = self.space.lines(tracks)
        for line, finding in zip(lines, self.findings(*self.assess(lines)), strict=True):
            self.adopt(line, finding["nearest"], finding["score"])

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("space", "neighbours", "members", "risk")}
