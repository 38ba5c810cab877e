"""Conditions for a label that no theory knows: a few thresholds that its steps pass and the others fail."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wakeline.activity.cues import measures_of
from wakeline.activity.training import Lesson

#: Measures that mean the same from any side and in any recording. The rest are left to the cues.
STEADY = (
    "speed",
    "acceleration",
    "distance",
    "slip",
    "drift",
    "stretch",
    "closing",
    "ahead",
    "aside",
    "overlap",
    "growth",
)
MOST_CONDITIONS = 6
#: The share of an operation's steps that may lie near or past a threshold.
STRAY = 0.06
#: A condition must turn away this share of the other steps that are left, and these must weigh enough.
LEAST_GAIN, NEGLIGIBLE = 0.15, 0.01


class Cut(NamedTuple):
    """Values above the threshold pass."""

    gain: float
    threshold: float
    softness: float


def separating_conditions(lesson: Lesson) -> dict[str, list[str]]:
    """Conditions under `when`, `before` and `after`, taken greedily by the wrong steps each turns away."""
    candidates, truth = _candidates(lesson), lesson.truth
    wrong = lesson.weights * ~truth
    conditions: dict[str, list[str]] = {}
    for _ in range(MOST_CONDITIONS):
        if wrong.sum() <= NEGLIGIBLE * lesson.weights[truth].sum():
            break
        cuts = {key: _cut(values, truth, wrong) for key, values in candidates.items()}
        moment, call, sign = key = max(cuts, key=lambda key: cuts[key].gain)
        gain, threshold, softness = cuts[key]
        if gain < LEAST_GAIN:
            break
        text = f"{call} {'>' if sign > 0 else '<'} {sign * threshold:.5g} ~ {softness:.2g}"
        conditions.setdefault(moment, []).append(text)
        wrong = wrong * (candidates.pop(key) > threshold)
    tested = {text.rsplit(" ", 3)[0] for text in conditions.get("when", ())}
    bounds = [text for text in _bounds(lesson) if not text.startswith(tuple(tested))]
    if bounds := bounds[: MOST_CONDITIONS - sum(map(len, conditions.values()))]:
        conditions.setdefault("when", []).extend(bounds)
    return conditions


def _bounds(lesson: Lesson) -> Iterator[str]:
    """What plainly holds in all examples: the roles are within reach, and each travels or stands still.

    No wrong step may call for these, as where tracks are cut to their events. Without them a passer-by or a
    parked vehicle would fill a role.
    """
    question, cases = lesson.operation.question, lesson.cases[lesson.truth]
    names, scene = list(question.roles), cases.scene
    for other in names[1:]:
        yield f"distance({names[0]}, {other}) < {question.reach:.5g} ~ {question.reach / 10:.2g}"
    for role, (name, kinds) in enumerate(question.roles.items()):
        low, middle, high = np.quantile(cases.measure("speed", (role,)), [STRAY, 0.5, 1 - STRAY])
        alike = np.repeat(np.isin(scene.recording.types, kinds), scene.last - scene.first + 1)
        travel = np.quantile(np.abs(scene.velocity[alike]), 1 - STRAY) if alike.any() else 0.0
        if _has_heading(lesson, role) and low > middle / 2:
            yield f"speed({name}) > {low / 2:.5g}"
        elif high < travel / 4:
            yield f"speed({name}) < {travel / 2:.5g}"


def _candidates(lesson: Lesson) -> dict[tuple[str, str, int], np.ndarray]:
    """Each measure with either sign. It is tried before and after too, if the operation always changes it."""
    question, cases = lesson.operation.question, lesson.cases
    names, shift = list(question.roles), max(cases.scene.steps(question.lasts / 2), 1)
    candidates: dict[tuple[str, str, int], np.ndarray] = {}
    for measure, roles in measures_of(len(names)):
        if measure in STEADY and (measure not in ("ahead", "aside") or _has_heading(lesson, roles[-1])):
            before, now, after = (cases.measure(measure, roles, steps) for steps in (-shift, 0, shift))
            low, high = np.quantile((after - before)[lesson.truth], [0.1, 0.9])
            moments = {"when": now} | ({"before": before, "after": after} if low * high > 0 else {})
            call = f"{measure}({', '.join(names[role] for role in roles)})"
            candidates |= {(key, call, sign): sign * v for key, v in moments.items() for sign in (1, -1)}
    return candidates


def _has_heading(lesson: Lesson, role: int) -> bool:
    """Whether the object in a role really travels. The heading of one that only jitters means nothing."""
    speed, swerve = (lesson.cases.measure(name, (role,))[lesson.truth] for name in ("speed", "swerve"))
    return bool(np.median(speed) > 2 * np.median(np.abs(swerve)))


def _cut(values: np.ndarray, truth: np.ndarray, wrong: np.ndarray) -> Cut:
    """A threshold between the operation's low values and the wrong steps below them.

    Its gain is the share of wrong steps that it turns away, less if the margin is small beside the spread.
    """
    edge, middle = np.quantile(values[truth], [STRAY, 0.5])
    below = (values < edge - 1e-6) & (wrong > 0)
    if not below.any():
        return Cut(0.0, 0.0, 0.0)
    margin = edge - np.quantile(values[below], 0.5, weights=wrong[below], method="inverted_cdf")
    # A few examples understate the spread, so the margin is never small beside the value itself.
    margin = max(min(margin, 6 * (middle - edge) or margin), abs(edge) / 3)
    threshold = edge - margin / 2
    share = wrong[values < threshold].sum() / wrong.sum()
    return Cut(share * margin / (margin + (middle - edge) / 2), threshold, margin / 7)
