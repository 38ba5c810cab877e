"""`track_video`: every step from a video or a file of boxes to tracks."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import polars as pl

from wakeline.activity.groups import check_positive
from wakeline.activity.video.boxes import Boxes, read_boxes, stated_frame_rate, tracks_of
from wakeline.activity.video.detection import Detector, Video, detect
from wakeline.activity.video.ground import homography_of, to_ground
from wakeline.activity.video.pretrained import DEFAULT_DETECTOR, PretrainedDetector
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
    (left, top, right, bottom, score, type). `types` are those to keep, and "airplane=aircraft" renames one;
    a file without types takes the one given.
    Only `every` so many of the first so many `frames` are used. `repair` is "auto", "paper" or "none".

    Positions are the centres of the boxes in pixels. A `homography` (a 3 by 3 matrix, or rows of image x, y
    and ground x, y, or a file of either) maps the boxes' lower edges to the ground, or with `overhead` their
    centres.
    """
    check_positive(fps=fps, every=every, frames=frames)
    if not isinstance(every, Integral) or not isinstance(frames or 1, Integral):
        raise WakelineError("every and frames must be whole numbers.")
    check_method(repair)
    names = _new_names(types)
    matrix = None if homography is None else homography_of(homography)
    if not Path(source).is_file():
        raise WakelineError(f"There is no file {source}. Give a video or a file of detections.")
    if Path(source).suffix.lower() in BOX_SUFFIXES:
        if detector is not None:
            raise WakelineError(f"{source} holds boxes already; leave out the detector.")
        boxes, fps = _from_file(source, every, frames), fps or stated_frame_rate(source) or ASSUMED_FPS
    else:
        video = Video(source)
        found = detector if callable(detector) else _pretrained(detector or DEFAULT_DETECTOR, names)
        boxes, fps = detect(video, found, every, frames), fps or video.fps or ASSUMED_FPS
    boxes = _of_types(boxes, names, source)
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


def _new_names(types: Sequence[str]) -> dict[str, str]:
    """The name to give each wanted type, from entries such as `person` and `airplane=aircraft`."""
    entries = (entry.partition("=") for entry in ([types] if isinstance(types, str) else types))
    return {old.strip().lower(): (new or old).strip() for old, _, new in entries}


def _pretrained(name: PathLike, wanted: Iterable[str]) -> Detector:
    detector = PretrainedDetector(name)
    known = sorted({kind.lower() for kind in detector.types.values()} - {"n/a"})
    if unknown := set(wanted) - set(known):
        raise WakelineError(
            f"The detector {name} knows no {min(unknown)!r}. Its types are: {', '.join(known)}."
        )
    return detector


def _of_types(boxes: Boxes, names: dict[str, str], source: PathLike) -> Boxes:
    if not names or boxes.table.is_empty():
        return boxes
    seen = boxes.table["type"].drop_nulls().unique().sort()
    if seen.is_empty() and len(names) > 1:
        raise WakelineError(f"The boxes of {source} have no types; give one type for them all.")
    renamed = pl.col("type").str.to_lowercase().replace_strict(names, default=None)
    table = boxes.table.with_columns(type=pl.lit(min(names.values())) if seen.is_empty() else renamed)
    kept = boxes._replace(table=table).keeping(pl.col("type").is_not_null(), "another type")
    if kept.table.is_empty():
        raise WakelineError(
            f"{source} shows no {' or '.join(names)}. The types found are: {', '.join(seen)}."
        )
    return kept
