"""Boxes from the frames of a video, by any detector."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wakeline.activity.video.boxes import Boxes, usable
from wakeline.base.errors import WakelineError, require
from wakeline.base.output import PathLike
from wakeline.base.progress import stage

#: From an RGB image (height, width, 3) to (left, top, right, bottom, score, type) for each object.
Detector = Callable[[np.ndarray], Iterable[Sequence[Any]]]


class Video:
    """A video file that can be read once, from its first frame."""

    def __init__(self, path: PathLike) -> None:
        self._cv2 = cv2 = require("cv2", "vision", "Reading a video")
        self.path = path
        self._capture = cv2.VideoCapture(str(Path(path).absolute()))
        if not self._capture.isOpened():
            raise WakelineError(
                f"{path} is not a video that OpenCV can open. A file of detections must end in .txt or .csv."
            )
        self.fps: float | None = max(self._capture.get(cv2.CAP_PROP_FPS), 0) or None
        self.length: int | None = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None
        """The number of frames that the file claims to hold."""
        self.frames_read = 0

    def frames(self, every: int, last: int | None) -> Iterator[tuple[int, np.ndarray]]:
        """Every so many frames up to the `last`: their numbers, from 1, and their RGB images."""
        try:
            for number in count(1) if last is None else range(1, last + 1):
                if not self._capture.grab():
                    break
                self.frames_read = number
                if (number - 1) % every == 0 and (image := self._capture.retrieve()[1]) is not None:
                    yield number, self._cv2.cvtColor(image, self._cv2.COLOR_BGR2RGB)
        finally:
            self._capture.release()


def detect(video: Video, detector: Detector, every: int, last: int | None) -> Boxes:
    rows = []
    expected = min(filter(None, (video.length, last)), default=None)
    with stage("Detecting", expected and -(-expected // every)) as advance:
        for number, image in video.frames(every, last):
            rows += _rows(number, detector(image))
            advance(1)
    if not video.frames_read:
        raise WakelineError(f"{video.path} has no frame that can be decoded. Convert it to H.264 or MJPEG.")
    schema = dict.fromkeys(["frame", "left", "top", "width", "height", "score"], pl.Float64)
    boxes = usable(pl.DataFrame(rows, {**schema, "type": pl.String}, orient="row"))
    if video.length and expected and (lost := expected - video.frames_read) > 1:  # Lengths may be rounded.
        boxes.dropped["frames that cannot be decoded"] = lost
    return boxes


def _rows(frame: int, found: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
    rows = []
    try:
        for *numbers, kind in found:
            left, top, right, bottom, score = map(float, numbers)
            rows.append(
                (frame, left, top, right - left, bottom - top, score, None if kind is None else str(kind))
            )
    except (TypeError, ValueError) as error:
        raise WakelineError(
            f"The detector's answer for frame {frame} is not a list of "
            f"(left, top, right, bottom, score, type): {error}."
        ) from error
    return rows
