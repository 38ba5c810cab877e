"""From a table of live points to arrays grouped by track."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wakeline.base.compiled import kernel
from wakeline.base.errors import WakelineError
from wakeline.monitor.checkpoints import LARGEST, Points
from wakeline.tracks.collection import Tracks, offsets_of
from wakeline.tracks.tables import MEASURES, are_dates, floats_of, position_names, seconds_of

#: Up to this many ids are told apart faster by a dictionary than by polars.
FEW = 5000


class Batch(NamedTuple):
    """The rows of a table, in its order."""

    ids: pl.Series
    names: list[str]
    owners: np.ndarray
    """Each row's index in `names`."""
    time: np.ndarray
    x: np.ndarray
    y: np.ndarray
    alt: np.ndarray
    speed: np.ndarray
    course: np.ndarray
    dated: bool


def read_batch(points: Any, geographic: bool) -> Batch:
    """The columns that a monitor uses, from a polars or pandas frame or from `Tracks`."""
    table = _as_table(points)
    needed = ("track_id", "time", *position_names(geographic))
    columns = {column.name: column for column in table.get_columns()}
    if missing := [name for name in needed if name not in columns]:
        raise WakelineError(
            f"The points have no column {', '.join(missing)}. This monitor needs {', '.join(needed)}, "
            "as Tracks.to_polars gives them."
        )
    ids, times, x, y = (columns[name] for name in needed)
    if ids.null_count():
        raise WakelineError(
            f"{ids.null_count():,} points have no track_id. Give them one, or leave them out."
        )
    try:
        ids = ids if ids.dtype == pl.String else ids.cast(pl.String)
        unknown = np.full(len(ids), np.nan)
        alt, speed, course = (floats_of(columns[name]) if name in columns else unknown for name in MEASURES)
        time, position = seconds_of(times), (floats_of(x), floats_of(y))
    except pl.exceptions.PolarsError as error:
        raise WakelineError(
            "The points' times must be dates or seconds, and their positions, speeds and courses numbers. "
            f"Read the file with wakeline.read. ({str(error).splitlines()[0]})"
        ) from error
    return Batch(ids, *_numbered(ids), time, *position, alt, speed, course, are_dates(times, time))


def _as_table(points: Any) -> pl.DataFrame:
    if isinstance(points, pl.DataFrame):
        return points
    if isinstance(points, Tracks):
        return points.to_polars()
    if type(points).__module__.startswith("pandas"):
        return pl.from_pandas(points)
    raise WakelineError(f"update takes a table of points, not {type(points).__name__}. See Tracks.to_polars.")


def _numbered(ids: pl.Series) -> tuple[list[str], np.ndarray]:
    if len(ids) <= FEW:
        numbers: dict[str, int] = {}
        owners = [numbers.setdefault(name, len(numbers)) for name in ids.to_list()]
        return list(numbers), np.array(owners, np.int64)
    names = ids.unique(maintain_order=True)
    return names.to_list(), ids.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)


def grouped(batch: Batch, slots: np.ndarray) -> tuple[Points, np.ndarray]:
    """The points by track and time, and the row that each came from."""
    offsets = offsets_of(np.bincount(batch.owners, minlength=len(slots)))
    order = np.empty(len(batch.owners), np.int64)
    if not _group(batch.owners, batch.time, offsets, offsets[:-1].copy(), order):
        order = np.lexsort((batch.time, batch.owners))
    return Points(slots, offsets, *(column[order] for column in batch[3:-1])), order


def usable(points: Points, geographic: bool, latest: np.ndarray) -> tuple[Points, np.ndarray | None]:
    """The points with a position that are later than their slot's `latest` time, which they move on.

    If any others were there, the mask of the kept ones comes too.
    """
    keep = np.empty(len(points.time), bool)
    limits = (360.0, 90.0) if geographic else (LARGEST, LARGEST)
    if _sift(points.slots, points.offsets, points.time, points.x, points.y, *limits, latest, keep) == len(
        keep
    ):
        return points, None
    offsets = offsets_of(keep)[points.offsets]
    return Points(points.slots, offsets, *(column[keep] for column in points[2:])), keep


@kernel(_nrt=False)
def _group(
    owners: np.ndarray, time: np.ndarray, offsets: np.ndarray, free: np.ndarray, order: np.ndarray
) -> bool:
    """A counting sort by owner. Returns whether that leaves every track in time order."""
    for row in range(len(owners)):
        place = free[owners[row]]
        if place > offsets[owners[row]] and not time[row] >= time[order[place - 1]]:
            return False
        order[place] = row
        free[owners[row]] += 1
    return True


@kernel(_nrt=False)
def _sift(
    slots: np.ndarray,
    offsets: np.ndarray,
    time: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    x_limit: float,
    y_limit: float,
    latest: np.ndarray,
    keep: np.ndarray,
) -> int:
    kept = 0
    for track in range(len(slots)):
        for row in range(offsets[track], offsets[track + 1]):
            keep[row] = (
                latest[slots[track]] < time[row] < np.inf
                and abs(x[row]) <= x_limit
                and abs(y[row]) <= y_limit
            )
            if keep[row]:
                latest[slots[track]] = time[row]
                kept += 1
    return kept
