"""Boxes get their track ids from ByteTrack (Zhang and others), as the `trackers` package implements it."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import polars as pl

from wakeline.activity.video.boxes import SIDES, Boxes
from wakeline.base.errors import WakelineError, require
from wakeline.base.progress import Advance, stage

MOST_BOXES_A_FRAME = 5_000
#: A less confident box can only carry a track on. This is the tracker's own default.
STARTING_SCORE = 0.7


def follow(boxes: Boxes, fps: float) -> Boxes:
    """The same boxes with an id from 1 up, or -1 if in no track. Each type is followed by itself."""
    table = boxes.table.with_row_index("row").with_columns(confidence=_confidence(boxes.table["score"]))
    frames, counts = np.unique(table["frame"].to_numpy(), return_counts=True)
    if counts.max(initial=0) > MOST_BOXES_A_FRAME:
        raise WakelineError(
            f"Frame {frames[counts.argmax()]} has {counts.max():,} boxes, over {MOST_BOXES_A_FRAME:,}. "
            "Keep only the confident ones."
        )
    stride = int(np.gcd.reduce(np.diff(frames))) or 1
    ids, numbers = np.full(table.height, -1), count(1)
    with stage("Tracking", table.height) as advance:
        for alike in table.partition_by("type"):
            ids[alike["row"]] = _follow_one_type(alike, stride, fps / stride, numbers, advance)
    followed = boxes._replace(table=boxes.table.with_columns(id=pl.Series(ids), name=pl.lit(None, pl.String)))
    usable = (pl.col("id") >= 0) | (table["confidence"] >= STARTING_SCORE)
    return followed.keeping(usable, f"score under the {STARTING_SCORE} that starts a track")


def _confidence(scores: pl.Series) -> pl.Series:
    """Scores between 0 and 1. Those on another scale, as older detectors give them, count by their rank."""
    scores = scores.fill_null(1.0)
    return scores if scores.is_between(0, 1).all() else 0.5 + 0.5 * scores.rank("max") / len(scores)


def _follow_one_type(
    table: pl.DataFrame, stride: int, rate: float, numbers: Iterator[int], advance: Advance
) -> np.ndarray:
    trackers, supervision = (require(module, "vision", "Tracking") for module in ("trackers", "supervision"))
    tracker = trackers.ByteTrackTracker(frame_rate=rate, track_activation_threshold=STARTING_SCORE)
    corners, confidence = table.select(SIDES).to_numpy(writable=True), table["confidence"].to_numpy()
    corners[:, 2:] += corners[:, :2]
    frames, firsts = np.unique(table["frame"].to_numpy(), return_index=True)
    ids = np.full(table.height, -1)
    numbered: dict[int, int] = {}
    for skipped, rows in zip(
        np.diff(frames, prepend=frames[0]) // stride - 1,
        np.split(np.arange(table.height), firsts[1:]),
        strict=True,
    ):
        for _ in range(skipped):
            if not tracker.tracks:
                break
            tracker.update(supervision.Detections.empty())
        seen = tracker.update(
            supervision.Detections(corners[rows], confidence=confidence[rows], data={"row": rows})
        )
        for row, own in zip(seen.data.get("row", ()), seen.tracker_id, strict=True):
            if own >= 0:
                ids[row] = numbered[own] = numbered.get(own) or next(numbers)
        advance(len(rows))
    return ids
