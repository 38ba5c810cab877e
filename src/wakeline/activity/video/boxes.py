"""Boxes in frames, and the MOTChallenge text files that hold them."""

import configparser
import math
import re
from pathlib import Path
from typing import NamedTuple

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.base.output import PathLike, replacing
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.tables import from_table

#: The first seven fields of a MOTChallenge line. Frames count from 1; a box in no track has the id -1.
MOT_COLUMNS = ("frame", "id", "left", "top", "width", "height", "score")
SIDES = ("left", "top", "width", "height")
#: Other names that a header may give the columns.
ALIASES = {"bb_left": "left", "bb_top": "top", "bb_width": "width", "bb_height": "height", "track_id": "id"}
ALIASES |= {"conf": "score", "confidence": "score", "label": "type", "class": "type"}
MOST_BYTES = 1_000_000_000
LAST_FRAME = 1_000_000_000


class Boxes(NamedTuple):
    table: pl.DataFrame
    """`MOT_COLUMNS` in pixels, `type`, and the `name` of a track whose id in the file is no number."""
    dropped: dict[str, int]
    """Rows that are not here, by cause."""

    def keeping(self, condition: pl.Expr, cause: str) -> "Boxes":
        """Only the rows that meet the condition; the others are counted under `cause`."""
        kept = self.table.filter(condition)
        lost = self.table.height - kept.height
        return Boxes(
            kept, {**self.dropped, cause: self.dropped.get(cause, 0) + lost} if lost else self.dropped
        )


def usable(table: pl.DataFrame) -> Boxes:
    """The rows that have a frame and a box, from a table of numbers or text with at least those columns."""
    absent = [name for name in (*MOT_COLUMNS, "type") if name not in table.columns]
    table = table.with_columns(pl.lit(None).alias(name) for name in absent)
    text = pl.col("id").cast(pl.String).replace("", None)
    table = table.select(
        pl.col(MOT_COLUMNS).cast(pl.Float64, strict=False).fill_nan(None),
        pl.col("type").cast(pl.String).replace("", None),
        name=pl.when(text.cast(pl.Float64, strict=False).is_null()).then(text),
    )
    numbered = pl.col("name").rank("dense") + pl.max("id").fill_null(0).clip(0)
    table = table.with_columns(id=pl.coalesce("id", numbered))
    framed = (pl.col("frame") % 1 == 0) & pl.col("frame").is_between(0, LAST_FRAME)
    boxed = pl.all_horizontal(pl.col(SIDES).is_finite(), pl.col("width", "height") > 0)
    boxes = Boxes(table, {}).keeping(framed & boxed, "no frame or box")
    table = boxes.table.with_columns(pl.col("frame", "id").cast(pl.Int64, strict=False).fill_null(-1))
    return Boxes(table.sort("frame", maintain_order=True), boxes.dropped)


def read_boxes(path: PathLike) -> Boxes:
    """Detections or tracks from a MOTChallenge file, or from a table whose header names such columns."""
    try:
        if Path(path).stat().st_size > MOST_BYTES:
            raise WakelineError(f"{path} is larger than {MOST_BYTES / 1e9:g} GB. Split it by frames.")
        lines = pl.Series(Path(path).read_text("utf-8-sig", "replace").splitlines(), dtype=pl.String)
    except OSError as error:
        raise WakelineError(f"Cannot read {path}: {error.strerror}.") from error
    lines = lines.str.replace_all('"', "").str.strip_chars()
    lines = lines.filter(lines.str.contains(r"[^,;\s]"))
    separator = next((mark for mark in ";\t," if 2 * lines.str.contains(mark).sum() >= len(lines)), " ")
    cells = lines.str.replace_all(" +", " ").str.split(separator).list.eval(pl.element().str.strip_chars())
    names, skipped = _header(cells, path)
    table = pl.DataFrame(
        {name: cells[skipped:].list.get(i, null_on_oob=True) for i, name in enumerate(names)}
    )
    if separator != ",":
        table = table.with_columns(pl.exclude("type").str.replace(",", ".", literal=True))
    boxes = usable(table)
    if boxes.table.is_empty():
        raise WakelineError(
            f"{path} holds no boxes. It should be UTF-8 text whose lines start: {', '.join(MOT_COLUMNS)}."
        )
    return boxes


def _header(cells: pl.Series, path: PathLike) -> tuple[list[str], int]:
    """The names of the columns, and the number of lines before the first box."""
    for line, row in enumerate(cells.head(10).to_list()):
        names = [ALIASES.get(name, name) for name in (re.sub(r"\W", "", cell.lower()) for cell in row)]
        if "frame" in names:
            if missing := [name for name in SIDES if name not in names]:
                raise WakelineError(f"{path} has no column {missing[0]!r}. A box needs: {', '.join(SIDES)}.")
            return names, line + 1
    return list(MOT_COLUMNS), 0


def stated_frame_rate(path: PathLike) -> float | None:
    """The rate in the `seqinfo.ini` that a MOTChallenge sequence keeps above its `det` and `gt` folders."""
    file = Path(path).absolute().parent.parent / "seqinfo.ini"
    if Path(path).absolute().parent.name not in ("det", "gt") or not file.is_file():
        return None
    settings = configparser.ConfigParser()
    try:
        settings.read(file, "utf-8-sig")
        rate = settings.getfloat("Sequence", "frameRate")
    except (configparser.Error, ValueError):
        rate = math.nan
    if not 0 < rate < math.inf:
        raise WakelineError(f"{file} has no usable frameRate. Correct it, or give the frame rate (--fps).")
    return rate


def tracks_of(boxes: Boxes, fps: float) -> Tracks:
    """The boxes that have an id, as tracks of their centres with the columns frame, type, w, h and score."""
    boxes = boxes.keeping(pl.col("id") >= 0, "in no track")
    boxes = boxes.keeping(pl.struct("id", "frame").is_first_distinct(), "second box of a track in a frame")
    points = boxes.table.select(
        "frame",
        "type",
        w="width",
        h="height",
        score="score",
        track_id=pl.coalesce("name", pl.col("id").cast(pl.String)),
        time=(pl.col("frame") - 1) / fps,
        x=pl.col("left") + pl.col("width") / 2,
        y=pl.col("top") + pl.col("height") / 2,
    )
    return from_table(points).counting(boxes.dropped)


def write_mot(tracks: Tracks, path: PathLike) -> None:
    """Save the tracks of `track_video` as a MOTChallenge file. Ground positions go in its x and y fields."""
    check_tracks(tracks, "write_mot")
    points = tracks.to_polars()
    if not {"frame", "w", "h"} <= set(points.columns):
        raise WakelineError(f"Cannot write {path}: MOTChallenge needs the columns frame, w and h.")
    grounded = "image_x" in points.columns
    x, y, w, h = (pl.col(f"image_{name}" if grounded else name) for name in "xywh")
    ids = points["track_id"].cast(pl.Int64, strict=False)
    lines = points.select(
        "frame",
        id=pl.Series(tracks.owners + 1) if ids.has_nulls() else ids,
        left=x - w / 2,
        top=y - h / 2,
        width=w,
        height=h,
        score=pl.col("score").fill_null(-1) if "score" in points.columns else -1,
        ground_x="x" if grounded else -1,
        ground_y="y" if grounded else -1,
        ground_z=0 if grounded else -1,
    )
    with replacing(path) as temporary:
        lines.sort("frame", "id").write_csv(temporary, include_header=False, float_precision=3)
