"""A user's table of labelled events or of groups, tied to the objects of a scene."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wakeline.activity.bindings import Stay
from wakeline.activity.columns import column, plain
from wakeline.activity.event_tables import EVENT_COLUMNS, cells_of, frame_of, ids_of, labels_of, seconds
from wakeline.activity.scene import Scene
from wakeline.base.errors import WakelineError


class Event(NamedTuple):
    """A labelled event, from the first to the last step in which any participant is in view."""

    label: str
    objects: tuple[int, ...]
    first: int
    last: int


def stays_of(frame: pl.DataFrame, scene: Scene) -> tuple[list[list[Stay]], list[str]]:
    """The stays of each row's members, and for each row what is wrong with it, if anything."""
    recording = scene.recording
    objects_of: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for index, pieces in enumerate(recording.pieces):
        place = recording.scenes[index]
        names = {piece[0] for piece in pieces}
        for name in names:
            objects_of[None, name].append(index)
        # `read` makes ids distinct as `scene/id`, while a table of events keeps the plain id.
        for name in names | {name.removeprefix(f"{place}/") for name in names}:
            objects_of[place, name].append(index)
    groups, faults = [], []
    times = (seconds(frame, name, fill) for name, fill in (("start", -np.inf), ("end", np.inf)))
    for place, ids, start, end in zip(_scenes(frame, scene), ids_of(frame), *times, strict=True):
        stays = []
        for index in dict.fromkeys(i for name in ids for i in objects_of.get((place, name), ())):
            first, last = np.rint((np.array([start, end]) - scene.origin[index]) / scene.interval)
            if (first := max(first, scene.first[index])) <= (last := min(last, scene.last[index])):
                stays.append((index, int(first), int(last)))
        if not start <= end:
            faults.append("missing or reversed times")
        elif not ids or any((place, name) not in objects_of for name in ids):
            faults.append("unknown track")
        else:
            faults.append("" if stays else "outside its tracks' times")
        groups.append(stays)
    return groups, faults


def read_events(table: Any, scene: Scene) -> tuple[list[Event], dict[str, int]]:
    """The events that can be used, and how many cannot, by cause. A label keeps its first spelling."""
    frame = frame_of(table, *EVENT_COLUMNS)
    events, skipped = [], Counter[str]()
    spellings: dict[str, str] = {}
    for label, stays, fault in zip(labels_of(frame), *stays_of(frame, scene), strict=True):
        if fault or not label:
            skipped[fault or "no label"] += 1
        else:
            objects, firsts, lasts = zip(*stays, strict=True)
            events.append(Event(spellings.setdefault(plain(label), label), objects, min(firsts), max(lasts)))
    if not events:
        causes = ", ".join(f"{cause} {count:,}" for cause, count in skipped.items()) or "the table is empty"
        raise WakelineError(
            f"No event can be learned from ({causes}). Their track_ids and times must be those of the tracks."
        )
    return events, dict(skipped)


def _scenes(frame: pl.DataFrame, scene: Scene) -> list[str | None]:
    """Each row's scene, or None where ids alone say which tracks are meant."""
    recording = scene.recording
    if column(frame, "scene") is not None and any(recording.scenes):
        return [*cells_of(frame, "scene")]
    homes = {
        (piece[0], place)
        for place, pieces in zip(recording.scenes, recording.pieces, strict=True)
        for piece in pieces
    }
    if len(homes) > len(dict(homes)):
        raise WakelineError("Track ids recur from scene to scene, so give the events a column 'scene' too.")
    return [None] * len(frame)
