"""A theory file for labels that no theory knows, with roles and conditions read off their examples."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from wakeline.activity.bindings import Binder
from wakeline.activity.conditions import MOMENTS
from wakeline.activity.events import Event
from wakeline.activity.inference import Reasoner
from wakeline.activity.mebn.document import Entry
from wakeline.activity.playbook import Playbook
from wakeline.activity.recognition import Recogniser
from wakeline.activity.scene import Scene
from wakeline.activity.separation import separating_conditions
from wakeline.activity.training import lessons_of
from wakeline.activity.units import middle_boxes

#: A role is one that at least this share of a label's events fill. Further participants join by merging.
USUAL, MOST_ROLES = 0.75, 4


def known_labels(events: Sequence[Event], scene: Scene, playbook: Playbook) -> dict[str, str]:
    """The operation that each label names, if at least half of the label's events can fill its roles."""
    binder, known = Binder(scene, playbook), {}
    for label in {event.label for event in events}:
        if operation := playbook.operation_of(label):
            groups = [
                [(member, 0, 0) for member in event.objects] for event in events if event.label == label
            ]
            if 2 * len(set(binder.within(groups, operation.question)[0])) >= len(groups):
                known[label] = operation.name
    return known


def induce(events: Sequence[Event], labels: Collection[str], scene: Scene, playbook: Playbook) -> Entry:
    """Operations for these labels, and the types that the playbook lacks."""
    examples = {label: [event for event in events if event.label == label] for label in labels}
    head = _preamble(examples.values(), scene, playbook)
    outlines = {label: _outline(own, scene) for label, own in examples.items()}
    draft = Playbook([*playbook.documents, _document(head, outlines)])
    for lesson in lessons_of(Recogniser(Reasoner(draft), scene), events, labels):
        if conditions := separating_conditions(lesson):
            outlines[lesson.operation.name] |= {key: _quoted(texts) for key, texts in conditions.items()}
    return _document(head, outlines)


def _document(head: list[str], outlines: Mapping[str, Mapping[str, str]]) -> Entry:
    lines = list(head)
    for label, outline in outlines.items():
        fields = outline if outline.keys() & MOMENTS else {**outline, "learned": "true"}
        lines += [f"\n[operations.{_quoted(label)}]", *(f"{key} = {value}" for key, value in fields.items())]
    return Entry.parse("\n".join(lines) + "\n", "The learned theory")


def _preamble(examples: Iterable[Sequence[Event]], scene: Scene, playbook: Playbook) -> list[str]:
    """Less smoothing if some operation is brief, and the new types with the size of their boxes."""
    brief = min(np.median(_durations(events, scene)) for events in examples)
    lines = [] if playbook.documents else [f"smoothing = {np.clip(brief / 4, 0.5, 1.0):.3g}\n"]
    lines.append("[types]")
    types, boxes = scene.recording.types, middle_boxes(scene)
    for kind in sorted(set(types) - set(playbook.theory.supertypes)):
        length = np.median(np.maximum(boxes.real, boxes.imag)[types == kind])
        traits = "{}" if scene.recording.boxes is None else f"{{ length = {length:.4g} }}"
        lines.append(f"{_quoted(kind)} = {traits}")
    return lines


def _outline(events: Sequence[Event], scene: Scene) -> dict[str, str]:
    """All of an operation but its conditions."""
    roles = zip("abcd", _roles(events, scene.recording.types), strict=False)
    durations, extents = _durations(events, scene), [_extent(event, scene) for event in events]
    return {
        "roles": f"{{ {', '.join(f'{name} = {_quoted(kinds)}' for name, kinds in roles)} }}",
        "most": str(max(len(event.objects) for event in events)),
        "reach": f"{1.25 * np.quantile(extents, 0.95) or 1:.4g}",
        "lasts": f"{np.median(durations):.4g}",
        "at_least": f"{np.quantile(durations, 0.1) / 3:.4g}",
    }


def _quoted(value: str | list[str]) -> str:
    """A TOML string, or a list of them."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _durations(events: Sequence[Event], scene: Scene) -> np.ndarray:
    return np.array([event.last - event.first + 1 for event in events]) * scene.interval


def _roles(events: Sequence[Event], types: np.ndarray) -> list[list[str]]:
    """Take the commonest type for a role while most events have one; else several that most have."""
    left = [Counter(types[list(event.objects)]) for event in events]
    roles: list[list[str]] = []
    while len(roles) < MOST_ROLES and sum(map(bool, left)) >= USUAL * len(events):
        holders = Counter(kind for kinds in left for kind in kinds)
        taken = {kind for role in roles for kind in role}
        ranked = sorted(holders, key=lambda kind: (-holders[kind], kind in taken, kind))
        role: list[str] = []
        while sum(any(kind in kinds for kind in role) for kinds in left) < USUAL * len(events):
            role.append(ranked.pop(0))
        # Rare types that stand in where the role is otherwise empty may fill it too.
        stand_ins = {kind for kinds in left if not kinds.keys() & role for kind in kinds}
        role += [kind for kind in ranked if kind in stand_ins and holders[kind] < (1 - USUAL) * len(events)]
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
