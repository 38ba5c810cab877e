"""How well detected operations match labelled ones: average precision."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from wakeline.activity.columns import column
from wakeline.activity.event_tables import EVENT_COLUMNS, cells_of, frame_of, ids_of, labels_of, seconds


def average_precision(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The mean precision at the true cases, taken in order of score. Equal scores count as one step."""
    weights = np.ones(len(truth)) if weights is None else weights
    _, level = np.unique(-scores, return_inverse=True)
    hits = np.bincount(level, weights * truth)
    precision = np.cumsum(hits) / np.maximum(np.cumsum(np.bincount(level, weights)), 1e-300)
    return float(hits @ precision / hits.sum()) if hits.any() else 0.0


def detection_precision(found: Any, events: Any, overlap: float = 0.5) -> dict[str, float]:
    """The average precision of `predict`'s result for each label of `events`; their mean is the mAP.

    A detection is right if an event not yet matched has its label and scene, and if their times and their
    tracks each overlap by at least `overlap` of their union.
    """
    found = frame_of(found, *EVENT_COLUMNS, "probability").cast({"probability": pl.Float64})
    found, events = found.sort("probability", descending=True), frame_of(events, *EVENT_COLUMNS)
    scenes = column(found, "scene") is not None and column(events, "scene") is not None
    waiting, totals = defaultdict(list), defaultdict[str, int](int)
    for label, scene, *event in _rows(events, scenes):
        waiting[label, scene].append(event)
        totals[label] += 1
    right = np.zeros(len(found), bool)
    for index, (label, scene, start, end, ids) in enumerate(_rows(found, scenes)):
        for place, (first, last, members) in enumerate(waiting[label, scene]):
            in_time = min(end, last) - max(start, first) >= overlap * (max(end, last) - min(start, first))
            if in_time and len(ids & members) >= overlap * len(ids | members):
                right[index] = True
                del waiting[label, scene][place]
                break
    labels, chances = np.array(labels_of(found), object), found["probability"].to_numpy()
    own = {label: labels == label for label in sorted(totals)}
    return {
        label: average_precision(right[rows], chances[rows]) * int(right[rows].sum()) / totals[label]
        for label, rows in own.items()
    }


def _rows(frame: pl.DataFrame, scenes: bool) -> list[tuple[Any, ...]]:
    places = cells_of(frame, "scene") if scenes else [""] * len(frame)
    columns = (
        labels_of(frame),
        places,
        seconds(frame, "start"),
        seconds(frame, "end"),
        [
            {name.removeprefix(f"{at}/") for name in ids}
            for at, ids in zip(places, ids_of(frame), strict=True)
        ],
    )
    return list(zip(*columns, strict=True))
