"""A user's table of labelled events or of groups, tied to the objects of a scene."""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wakeline.activity.bindings import Stay
from wakeline.activity.recording import column
from wakeline.activity.scene import Scene
from wakeline.base.errors import WakelineError
from wakeline.tracks.tables import seconds_of

LABELS = ("label", "operation")


class Event(NamedTuple):
    """A labelled event, from the first to the last step in which any participant is in view."""

    label: str
    objects: tuple[int, ...]
    first: int
    last: int


def frame_of(table: Any, *needed: str) -> pl.DataFrame:
    """Any table as a polars frame that has the needed columns."""
    try:
        frame = pl.DataFrame(table)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise WakelineError(f"Events must be a table with the columns {', '.join(needed)}.") from error
    for name in needed:
        if column(frame, *(LABELS if name == "label" else [name])) is None:
            raise WakelineError(
                f"The events have no column {name!r}, only: {', '.join(frame.columns) or 'none'}. "
                f"They need {', '.join(needed)}."
            )
    return frame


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
    """The events that can be used, and how many cannot, by cause."""
    frame = frame_of(table, "label", "start", "end", "track_ids")
    events, skipped = [], Counter[str]()
    for label, stays, fault in zip(labels_of(frame), *stays_of(frame, scene), strict=True):
        if fault or not label:
            skipped[fault or "no label"] += 1
        else:
            objects, firsts, lasts = zip(*stays, strict=True)
            events.append(Event(label, objects, min(firsts), max(lasts)))
    if not events:
        causes = ", ".join(f"{cause} {count:,}" for cause, count in skipped.items()) or "the table is empty"
        raise WakelineError(
            f"No event can be learned from ({causes}). Their track_ids and times must be those of the tracks."
        )
    return events, dict(skipped)


def labels_of(frame: pl.DataFrame) -> list[str]:
    return [(label or "").strip() for label in _texts(frame, *LABELS)]


def ids_of(frame: pl.DataFrame) -> list[list[str]]:
    """The column `track_ids`: lists, or text such as `3, 7`, `3;7`, `3 7` or `["a", "b"]`."""
    values = column(frame, "track_ids")
    assert values is not None
    return [
        [_id_text(name) for name in _listed(value) if name not in (None, "")] for value in values.to_list()
    ]


def seconds(frame: pl.DataFrame, name: str, absent: float = np.nan) -> np.ndarray:
    """A column of times as seconds: numbers, dates, or either as text."""
    values = column(frame, name)
    if values is None:
        return np.full(len(frame), absent)
    try:
        if values.dtype == pl.String:
            values = values.str.strip_chars().replace("", None)
            numbers = values.str.replace(",", ".").cast(pl.Float64, strict=False)
            values = (
                numbers
                if numbers.null_count() == values.null_count()
                else values.str.to_datetime(time_zone="UTC")
            )
        return seconds_of(values)
    except pl.exceptions.PolarsError as error:
        raise WakelineError(
            f"Cannot read the events' column {name!r}. Give seconds, or dates such as 2024-05-01T08:15:00Z."
        ) from error


def _texts(frame: pl.DataFrame, *names: str) -> list[str | None]:
    values = column(frame, *names)
    return [None] * len(frame) if values is None else values.cast(pl.String).to_list()


def _scenes(frame: pl.DataFrame, scene: Scene) -> list[str | None]:
    """Each row's scene, or None where ids alone say which tracks are meant."""
    recording = scene.recording
    if column(frame, "scene") is not None and any(recording.scenes):
        return [name or "" for name in _texts(frame, "scene")]
    homes = {
        (piece[0], place)
        for place, pieces in zip(recording.scenes, recording.pieces, strict=True)
        for piece in pieces
    }
    if len(homes) > len(dict(homes)):
        raise WakelineError("Track ids recur from scene to scene, so give the events a column 'scene' too.")
    return [None] * len(frame)


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    text = value.strip().strip("[]()")
    return [
        part.strip().strip("'\"")
        for part in re.split(r"[,;|]" if re.search(r"[,;|]", text) else r"\s+", text)
    ]


def _id_text(name: Any) -> str:
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)
