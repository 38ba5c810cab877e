"""`track_video`: every step from a video or a file of boxes to tracks."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.activity.groups import check_positive
from wakeline.activity.video.boxes import Boxes, read_boxes, stated_frame_rate, tracks_of
from wakeline.activity.video.detection import Detector, Video, detect
from wakeline.activity.video.ground import homography_of, to_ground
from wakeline.activity.video.pretrained import DEFAULT_DETECTOR, load_detector
from wakeline.activity.video.repair import check_method, repair_tracks
from wakeline.activity.video.tracking import follow
from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike
from wakeline.tracks.collection import Tracks

#: The frames a second of a source that does not state them.
ASSUMED_FPS = 25.0
BOX_SUFFIXES = (".txt", ".csv", ".tsv")


def track_video(
    source: PathLike,
    detector: Detector | PathLike | None = None,
    *,
    fps: float | None = None,
    types: Sequence[str] = (),
    every: int = 1,
    frames: int | None = None,
    repair: str = "auto",
    homography: Any = None,
    overhead: bool = False,
) -> Tracks:
    """Tracks from a video, or from a MOTChallenge file of detections or of tracks (.txt, .csv or .tsv).

    `detector` is a pretrained model's name or folder, or a function from an RGB image to a list of
    (left, top, right, bottom, score, type). `types` are those to keep; for a file without types, the one to give.
    Only `every` so many of the first so many `frames` are used. `repair` is "auto", "paper" or "none".

    Positions are the centres of the boxes in pixels. A `homography` (a 3 by 3 matrix, or rows of image x, y and
    ground x, y, or a file of either) turns them into where the boxes stand, or with `overhead` where they lie.
    """
    check_positive(fps=fps, every=every, frames=frames)
    if not isinstance(every, Integral) or not isinstance(frames or 1, Integral):
        raise WakelineError("every and frames must be whole numbers.")
    check_method(repair)
    matrix = None if homography is None else homography_of(homography)
    if not Path(source).is_file():
        raise WakelineError(f"There is no file {source}. Give a video or a file of detections.")
    if Path(source).suffix.lower() in BOX_SUFFIXES:
        if detector is not None:
            raise WakelineError(f"{source} holds boxes already; leave out the detector.")
        boxes, fps = _from_file(source, every, frames), fps or stated_frame_rate(source) or ASSUMED_FPS
    else:
        video = Video(source)
        found = detector if callable(detector) else load_detector(detector or DEFAULT_DETECTOR)
        boxes, fps = detect(video, found, every, frames), fps or video.fps or ASSUMED_FPS
    boxes = _of_types(boxes, [types] if isinstance(types, str) else types, source)
    if not _has_ids(boxes):
        boxes = follow(boxes, fps)
    tracks = repair_tracks(tracks_of(boxes, fps), repair)
    return tracks if matrix is None else to_ground(tracks, matrix, overhead)


def _has_ids(boxes: Boxes) -> bool:
    """Whether the boxes are tracks already. Some detectors write one id, or a new one, on every line."""
    known = boxes.table.filter(pl.col("id") >= 0)
    distinct = known.n_unique(["id", "frame"]) > 0.9 * known.height
    return distinct and known["id"].n_unique() < known.height


def _from_file(path: PathLike, every: int, frames: int | None) -> Boxes:
    boxes = read_boxes(path)
    wanted = ((pl.col("frame") - 1) % every == 0) & (frames is None or pl.col("frame") <= frames)
    boxes = boxes._replace(table=boxes.table.filter(wanted))
    if _has_ids(boxes) and (boxes.table["score"] == 1).any():
        return boxes.keeping(pl.col("score").ne_missing(0), "marked to be ignored")  # As in ground truth.
    return boxes


def _of_types(boxes: Boxes, types: Sequence[str], source: PathLike) -> Boxes:
    if not types or boxes.table.is_empty():
        return boxes
    seen = boxes.table["type"].drop_nulls().unique().sort()
    if seen.is_empty():
        if len(types) > 1:
            raise WakelineError(f"The boxes of {source} have no types; give one type for them all.")
        return boxes._replace(table=boxes.table.with_columns(type=pl.lit(types[0])))
    kept = boxes.keeping(
        pl.col("type").str.to_lowercase().is_in([name.lower() for name in types]), "another type"
    )
    if kept.table.is_empty():
        raise WakelineError(
            f"{source} shows no {' or '.join(types)}. The types found are: {', '.join(seen)}."
        )
    return kept
