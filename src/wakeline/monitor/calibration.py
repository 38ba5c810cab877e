"""Conformal p-values: a score's rank among the scores of ordinary tracks."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError

DEFAULT_RISK = 0.01
#: No monitor is made whose best promise is weaker than this.
WEAKEST_RISK = 0.2
#: Online learning keeps this many scores, or what the risk needs if that is more.
WINDOW = 10_000
#: The threshold can rise by this much, which makes a score several times as rare.
HEADROOM = 1.5


def tracks_needed(risk: float) -> int:
    """The fewest calibration tracks with which a p-value can be as small as `risk`."""
    return math.ceil(1 / risk - 1e-9) - 1


def check_risk(risk: float | None) -> None:
    if risk is not None and not (isinstance(risk, float | np.floating) and 1e-9 < risk < 1):
        raise WakelineError(f"risk must be a number above 0 and below 1, such as 0.01, not {risk!r}.")


def honoured_risk(risk: float | None, count: int, counted: str = "tracks") -> float:
    """The risk asked for; with none, the default or the smallest that `count` tracks allow."""
    check_risk(risk)
    asked = WEAKEST_RISK if risk is None else float(risk)
    smallest = _rounded_up(1 / (count + 1))
    needed = tracks_needed(min(asked, WEAKEST_RISK))
    if count < needed:
        other = f", or ask for a risk of {smallest:g} or more" if smallest <= WEAKEST_RISK else ""
        raise WakelineError(
            f"A risk of {asked:g} needs at least {needed:,} {counted}, and there are {count:,}: "
            f"no track could ever raise an alarm. Learn from more history{other}."
        )
    return max(DEFAULT_RISK, smallest) if risk is None else asked


def _rounded_up(value: float) -> float:
    """To two significant digits."""
    unit = 10 ** (1 - math.floor(math.log10(value)))
    return math.ceil(value * unit - 1e-9) / unit


def p_values(ordered: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The share of the sorted calibration scores, and the new one, that are at least as high as it."""
    return (len(ordered) + 1 - np.searchsorted(ordered, scores)) / (len(ordered) + 1)


def threshold(ordered: np.ndarray, risk: float) -> float:
    """A higher score has a p-value of at most `risk`."""
    shares = np.arange(1, len(ordered) + 1) / (len(ordered) + 1)
    return float(ordered[-max(int(np.sum(shares <= risk * (1 + 1e-9))), 1)])


class Calibration:
    """The scores of ordinary tracks, which finished tracks keep up to date.

    Learning from every finished track would let strays lift the threshold until none is caught. Learning
    only from accepted ones would cut off the tail, again and again. So a fixed gate stands somewhat above the
    first threshold. Scores below it are learned, alarm or not, and the history's share above it is kept.
    """

    def __init__(
        self, recent: np.ndarray, tail: np.ndarray, tail_ratio: float, gate: float, risk: float
    ) -> None:
        self.recent = recent
        """Scores up to the gate, oldest first."""
        self.tail = tail
        """The history's scores above the gate, sorted."""
        self.tail_ratio = tail_ratio
        self.gate = gate
        self.risk = risk
        self._rank()

    @classmethod
    def of(cls, scores: np.ndarray, risk: float) -> Calibration:
        first = threshold(np.sort(scores), risk)
        gate = first + HEADROOM
        recent, tail = scores[scores <= gate], np.sort(scores[scores > gate])
        return cls(recent, tail, len(tail) / len(recent), gate, risk)

    def learn(self, scores: np.ndarray) -> None:
        """Take in the final scores of finished tracks."""
        window = max(WINDOW, 20 * tracks_needed(self.risk))
        self.recent = np.concatenate([self.recent, scores[scores <= self.gate]])[-window:]
        self._rank()

    def _rank(self) -> None:
        count = round(self.tail_ratio * len(self.recent))
        tail = self.tail[np.arange(count) * len(self.tail) // max(count, 1)]
        self.ordered = np.concatenate([np.sort(self.recent), tail])
        self.threshold = threshold(self.ordered, self.risk)

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("recent", "tail", "tail_ratio", "gate", "risk")}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Calibration:
        recent, tail = (np.asarray(state[name], np.float64).ravel() for name in ("recent", "tail"))
        risk, ratio = honoured_risk(state["risk"], len(recent) + len(tail)), float(state["tail_ratio"])
        if not (np.isfinite(recent).all() and np.isfinite(tail).all() and 0 <= ratio <= len(tail)):
            raise ValueError("its calibration is not usable")
        return cls(recent, tail, ratio, float(state["gate"]), risk)
