"""A theory file for labels that no theory knows: their roles, reach and length, read off the examples."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from wakeline.activity.events import Event
from wakeline.activity.mebn.document import Entry
from wakeline.activity.playbook import Playbook
from wakeline.activity.scene import Scene
from wakeline.activity.units import middle_boxes

#: A role is one that at least this share of a label's events fill. Further participants join by merging.
USUAL, MOST_ROLES = 0.75, 3


def induce(examples: Mapping[str, Sequence[Event]], scene: Scene, playbook: Playbook) -> Entry:
    """Operations for these labels, and the types that the playbook lacks."""
    types, boxes = scene.recording.types, middle_boxes(scene)
    lines = []
    if not playbook.documents:
        brief = min(np.median(_durations(events, scene)) for events in examples.values())
        lines.append(f"smoothing = {np.clip(brief / 4, 0.5, 1.0):.3g}")
    lines.append("[types]")
    for kind in sorted(set(types) - set(playbook.theory.supertypes)):
        length = np.median(np.maximum(boxes.real, boxes.imag)[types == kind])
        lines.append(
            f"{_quoted(kind)} = {{ {'' if scene.recording.boxes is None else f'length = {length:.4g}'} }}"
        )
    for label, events in examples.items():
        roles = ", ".join(
            f"{name} = {_quoted(kinds)}" for name, kinds in zip("abc", _roles(events, types), strict=False)
        )
        durations = _durations(events, scene)
        lines += [
            f"\n[operations.{_quoted(label)}]",
            "learned = true",
            f"roles = {{ {roles} }}",
            f"most = {max(len(event.objects) for event in events)}",
            f"reach = {max(1.25 * np.quantile([_extent(event, scene) for event in events], 0.95), 1e-6):.4g}",
            f"lasts = {np.median(durations):.4g}",
            f"at_least = {np.quantile(durations, 0.1) / 2:.4g}",
        ]
    return Entry.parse("\n".join(lines) + "\n", "The learned theory")


def _quoted(value: str | list[str]) -> str:
    """A TOML string, or a list of them."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _durations(events: Sequence[Event], scene: Scene) -> np.ndarray:
    return np.array([event.last - event.first + 1 for event in events]) * scene.interval


def _roles(events: Sequence[Event], types: np.ndarray) -> list[list[str]]:
    """Take the commonest type for a role while most events have one; else the several types that most have."""
    left = [Counter(types[list(event.objects)]) for event in events]
    roles: list[list[str]] = []
    while len(roles) < MOST_ROLES and sum(map(bool, left)) >= USUAL * len(events):
        holders = Counter(kind for kinds in left for kind in kinds)
        taken = {kind for role in roles for kind in role}
        ranked = sorted(holders, key=lambda kind: (-holders[kind], kind in taken, kind))
        role: list[str] = []
        while sum(any(kind in kinds for kind in role) for kinds in left) < USUAL * len(events):
            role.append(ranked.pop(0))
        # Where a role varies, or is the only one, it also takes the rarer types that stand in for it.
        unfilled = [kinds for kinds in left if not any(kind in kinds for kind in role)]
        role += [kind for kind in ranked if sum(kind in kinds for kinds in unfilled) >= 0.1 * len(events)]
        left = [kinds - Counter([kind for kind in role if kind in kinds][:1]) for kinds in left]
        roles.append(role)
    return roles


def _extent(event: Event, scene: Scene) -> float:
    """The greatest distance between two participants during the event."""
    objects = np.array(event.objects)[:, None]
    steps = np.clip(
        np.linspace(event.first, event.last, 9).astype(np.int64), scene.first[objects], scene.last[objects]
    )
    places = scene.place[scene.base[objects] + steps]
    return float(np.abs(places[:, None] - places).max())
