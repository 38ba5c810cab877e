"""The default method, as fitted: checkpoints, matches, a score and its rank."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wakeline.monitor.calibration import Calibration, p_values
from wakeline.monitor.checkpoints import COLUMNS, SPEED, WALK, Checkpoints, Gait, Points, place_checkpoints
from wakeline.monitor.explaining import SAMPLES, explain, positions_of
from wakeline.monitor.fleet import Fleet
from wakeline.monitor.flow import Likeness, count_flow
from wakeline.monitor.following import COURSE, Following, Metric, follow
from wakeline.monitor.judging import FINDING, Alert, Findings, Memory, Place
from wakeline.monitor.legs import NARROWNESS, VERTEX
from wakeline.monitor.references import References, index_references, polyline, polylines
from wakeline.monitor.restoring import dividing, finite, positive
from wakeline.monitor.scoring import TALLY, Scale, tally
from wakeline.monitor.search import TERMS
from wakeline.monitor.signs import SIGNS
from wakeline.tracks.collection import Tracks

#: A watched track keeps its last so many checkpoints, which is several typical lengths.
TRAIL = 160


@dataclass
class DefaultJudge:
    """See `judging.Judge`."""

    gait: Gait
    references: References
    fleet: Fleet
    metric: Metric
    likeness: Likeness
    scale: Scale
    calibration: Calibration
    corridor: float
    """A track at a larger mean distance from its nearest route is not on it."""

    @property
    def risk(self) -> float:
        return self.calibration.risk

    @property
    def revision(self) -> int:
        return self.references.size

    def memory(self, slots: int) -> Memory:
        return {
            "walks": np.zeros(slots, WALK),
            "courses": np.zeros(slots, COURSE),
            "squares": np.zeros((slots, self.references.size), np.float32),
            "tallies": np.zeros(slots, TALLY),
            "trails": np.zeros((slots, TRAIL, COLUMNS), np.float32),
            "trail_times": np.zeros((slots, TRAIL)),
        }

    def introduce(self, ids: list[str], slots: np.ndarray, memory: Memory) -> None:
        memory["tallies"]["signs"]["ship"][slots] = self.fleet.find(ids)

    def advance(self, points: Points, memory: Memory) -> Findings:
        marks = place_checkpoints(points, self.gait, memory["walks"])
        state = Following(memory["courses"], memory["squares"])
        matches = follow(marks, self.references, self.metric, state, points.slots)
        counts = count_flow(marks, matches["gap"] / self.metric.weights[0], self.references, self.likeness)
        limit = self.calibration.threshold
        readings = tally(marks, matches, counts, self.scale, limit, memory["tallies"], points.slots)
        found = np.empty(len(matches), FINDING)
        found["score"] = readings["score"]
        found["p_value"] = p_values(self.calibration.ordered, readings["score"])
        found["nearest"], found["plausible"] = matches["nearest"], matches["plausible"]
        found["on_route"] = matches["routed"] & (matches["route_distance"] <= self.corridor)
        owners = np.repeat(np.arange(len(points.slots)), marks.offsets[1:] - marks.offsets[:-1])
        alerts = self._alerts(marks, readings, matches["nearest"], owners, points.slots, memory)
        places = points.slots[owners] * TRAIL + readings["number"] % TRAIL
        memory["trails"].reshape(-1, COLUMNS)[places] = marks.values
        memory["trail_times"].reshape(-1)[places] = marks.times
        return Findings(found, marks.rows, alerts)

    def _alerts(
        self,
        marks: Checkpoints,
        readings: np.ndarray,
        nearest: np.ndarray,
        owners: np.ndarray,
        slots: np.ndarray,
        memory: Memory,
    ) -> list[tuple[int, Alert]]:
        """Explain each alarm by its excursion, or by the whole trail if no single stretch is strange."""
        at = np.flatnonzero(readings["explain"])
        if not len(at):
            return []
        now, oldest = readings["number"][at], np.maximum(readings["number"][at] - TRAIL + 1, 0)
        onset = np.maximum(readings["onset"][at], oldest)
        first = np.where(readings["local"][at], onset, np.minimum(oldest + 1, now))
        numbers = np.column_stack([onset, np.linspace(first, now, SAMPLES, axis=1).round().astype(np.int64)])
        index = at[:, None] - (now[:, None] - numbers)
        new, index = index >= marks.offsets[owners[at], None], np.maximum(index, 0)
        old = slots[owners[at], None], numbers % TRAIL
        values = np.where(new[..., None], marks.values[index], memory["trails"][old])
        times = np.where(new, marks.times[index], memory["trail_times"][old])
        onsets = np.column_stack([times[:, 0], *positions_of(values[:, 0], self.gait)]).tolist()
        places = [Place(*onset) for onset in onsets]
        alerts = explain(
            values[:, 1:].copy(),
            places,
            readings["sign"][at],
            nearest[at],
            memory["tallies"]["signs"]["ship"]["top"][slots[owners[at]]],
            self.references,
            self.metric,
            self.gait,
        )
        return list(zip(at.tolist(), alerts, strict=True))

    def learn(self, finished: np.ndarray) -> None:
        self.calibration.learn(finished["score"])

    def add_ordinary(self, tracks: Tracks) -> None:
        marks = place_checkpoints(Points.of(tracks), self.gait, np.zeros(len(tracks), WALK))
        self.add_lines(tracks.ids.tolist(), polylines(marks, tracks, self.gait))

    def add_lines(self, ids: list[str], lines: list[np.ndarray]) -> None:
        self.fleet.allow(ids, [float(line[:, SPEED].max()) for line in lines])
        self.references = self.references.with_lines(lines)

    def trail(self, memory: Memory, slot: int) -> np.ndarray:
        """The recent way of a watched track, as the vertices of a reference."""
        count = memory["tallies"]["count"][slot]
        values = memory["trails"][slot, np.arange(max(count - TRAIL, 0), count) % TRAIL]
        return polyline(values, memory["walks"]["last"][slot, 1:4], self.gait)

    def state(self) -> dict[str, Any]:
        return {
            "gait": self.gait._asdict(),
            "references": self.references[:4],
            "fleet": self.fleet.state(),
            "metric": self.metric._asdict(),
            "likeness": self.likeness,
            "scale": self.scale,
            "calibration": self.calibration.state(),
            "corridor": self.corridor,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any], route_count: int) -> DefaultJudge:
        sizes = dict(state["gait"])
        geographic, (x, y, z) = bool(sizes.pop("geographic")), map(float, sizes.pop("origin"))
        gait = Gait(geographic, (x, y, z), **{k: float(positive(v, ())) for k, v in sizes.items()})
        vertices, offsets, route_offsets, learned = state["references"]
        vertices = finite(vertices, (len(vertices), VERTEX)).astype(np.float32)
        positive(vertices[:, NARROWNESS], (len(vertices),))
        offsets = dividing(offsets, len(vertices), least=2)
        route_offsets = dividing(finite(route_offsets, (route_count + 2,)), len(offsets) - 1, least=0)
        learned = int(dividing([0, learned, len(offsets)], len(offsets), least=1)[1])
        metric = Metric(
            positive(state["metric"]["weights"], (len(TERMS),)).astype(np.float32),
            float(state["metric"]["plausible"]),
        )
        sized = zip(state["likeness"], (len(TERMS), 2, 2, 1), strict=True)
        likeness = Likeness(*(positive(weights, (size,)).astype(np.float32) for weights, size in sized))
        signs, scores, spans = state["scale"]
        shape = (len(SIGNS), max(len(signs[0]), 1))
        return cls(
            gait,
            index_references(vertices, offsets, route_offsets, learned),
            Fleet.from_state(state["fleet"]),
            metric,
            likeness,
            Scale(finite(signs, shape), finite(scores, shape), positive(spans, shape[:1])),
            Calibration.from_state(state["calibration"]),
            float(state["corridor"]),
        )
