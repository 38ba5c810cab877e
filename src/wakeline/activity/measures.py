"""What is measured of one object or of a pair at a time step: the findings of the network."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wakeline.activity.scene import Scene

#: `age`, `remaining` and `life` stop counting here, in seconds.
HORIZON = 60.0
DRIFT_SECONDS = 12.0


class View:
    """The objects that fill one role, each at one step."""

    def __init__(self, scene: Scene, objects: np.ndarray, steps: np.ndarray) -> None:
        self.scene, self.objects, self.steps = scene, objects, steps
        self.rows = scene.base[objects] + steps
        self.place, self.velocity = scene.place[self.rows], scene.velocity[self.rows]

    @cached_property
    def box(self) -> np.ndarray:
        return self.scene.box[self.rows]

    @cached_property
    def size(self) -> np.ndarray:
        """The longer side of the box."""
        return np.maximum(self.box.real, self.box.imag)

    @cached_property
    def heading(self) -> np.ndarray:
        return _unit(self.velocity)

    def own(self, vector: np.ndarray) -> np.ndarray:
        """A vector as seen along the heading: forward is real, and left is imaginary."""
        return vector * self.heading.conj()

    def seconds_to(self, steps: np.ndarray) -> np.ndarray:
        return np.minimum(np.abs(steps[self.objects] - self.steps) * self.scene.interval, HORIZON)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.maximum(np.abs(vector), 1e-12)


def _overlap(a: View, b: View) -> np.ndarray:
    share = np.ones(len(a.rows))
    for part in (np.real, np.imag):
        own, other = part(a.box), part(b.box)
        share *= np.clip((own + other) / 2 - np.abs(part(a.place - b.place)), 0, np.minimum(own, other)) / own
    return share


def _offset_rate(a: View, b: View, part: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """How fast a part of the offset between two objects changes, over some seconds with both in view."""
    scene, reach = a.scene, max(a.scene.steps(DRIFT_SECONDS), 1)
    earliest = np.maximum(scene.first[a.objects], scene.first[b.objects]) - a.steps
    latest = np.minimum(scene.last[a.objects], scene.last[b.objects]) - a.steps
    back = np.maximum(np.minimum(-reach // 2, latest - reach), earliest)
    ahead = np.minimum(back + reach, latest)
    before, after = (scene.place[a.rows + shift] - scene.place[b.rows + shift] for shift in (back, ahead))
    return np.abs(part(after) - part(before)) / (np.maximum(ahead - back, 1) * scene.interval)


def _body(a: View, b: View) -> np.ndarray:
    """The mean of two objects' sizes."""
    return (a.size + b.size) / 2


SINGLE: dict[str, Callable[..., np.ndarray]] = {
    "speed": lambda a: np.abs(a.velocity),
    "pace": lambda a: np.abs(a.velocity) / a.size,
    "acceleration": lambda a: a.own(a.scene.acceleration[a.rows]).real,
    "swerve": lambda a: a.own(a.scene.acceleration[a.rows]).imag,
    "vertical": lambda a: a.velocity.imag / a.size,
    "shape": lambda a: a.box.real / a.box.imag,
    "growth": lambda a: a.scene.growth[a.rows].imag,
    "widening": lambda a: a.scene.growth[a.rows].real,
    "age": lambda a: a.seconds_to(a.scene.first),
    "remaining": lambda a: a.seconds_to(a.scene.last),
    "life": lambda a: np.minimum(a.seconds_to(a.scene.first) + a.seconds_to(a.scene.last), HORIZON),
}
#: Measures of a pair that are the same either way round, or differ only in sign.
MUTUAL: dict[str, Callable[..., np.ndarray]] = {
    "distance": lambda a, b: np.abs(a.place - b.place),
    "gap": lambda a, b: np.abs(a.place - b.place) - _body(a, b),
    "spacing": lambda a, b: np.abs(a.place - b.place) / _body(a, b),
    "slip": lambda a, b: np.abs(a.velocity - b.velocity),
    "drift": lambda a, b: _offset_rate(a, b, np.asarray),
    "stretch": lambda a, b: _offset_rate(a, b, np.abs),
    "closing": lambda a, b: ((a.velocity - b.velocity) * _unit(b.place - a.place).conj()).real / _body(a, b),
    "angle": lambda a, b: np.abs(np.angle(b.own(a.heading), deg=True)),
    "across": lambda a, b: np.abs((a.place - b.place).real) / _body(a, b),
    "above": lambda a, b: (a.place - b.place).imag / _body(a, b),
    "ratio": lambda a, b: a.box.imag / b.box.imag,
    "precedes": lambda a, b: a.seconds_to(a.scene.first) - b.seconds_to(b.scene.first),
    "outlives": lambda a, b: a.seconds_to(a.scene.last) - b.seconds_to(b.scene.last),
}
DIRECTED: dict[str, Callable[..., np.ndarray]] = {
    "ahead": lambda a, b: b.own(a.place - b.place).real,
    "aside": lambda a, b: np.abs(b.own(a.place - b.place).imag),
    "overlap": _overlap,
}
MEASURES = SINGLE | MUTUAL | DIRECTED


@dataclass(frozen=True)
class Cases:
    """Objects bound to roles, each binding at one step: a row for every network that is evaluated.

    A look back or ahead in time stops at `first` and `last`.
    """

    scene: Scene
    objects: np.ndarray
    """(cases, roles)."""
    step: np.ndarray
    first: np.ndarray
    last: np.ndarray
    _views: dict[tuple[int, int], View] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, rows: Any) -> Cases:
        return Cases(self.scene, self.objects[rows], self.step[rows], self.first[rows], self.last[rows])

    def measure(self, name: str, roles: tuple[int, ...], shift: int = 0) -> np.ndarray:
        """A measure of the objects in these roles, `shift` steps later."""
        for role in roles:
            if (role, shift) not in self._views:
                steps = np.clip(self.step + shift, self.first, self.last) if shift else self.step
                self._views[role, shift] = View(self.scene, self.objects[:, role], steps)
        return MEASURES[name](*(self._views[role, shift] for role in roles))
