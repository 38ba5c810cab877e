"""`Tracks` from arrays and from other `Tracks`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import COLUMNS, Tracks, check_tracks, offsets_of


def from_arrays(
    positions: Sequence[Any], times: Sequence[Any] | None, ids: Sequence[Any] | None, geographic: bool
) -> Tracks:
    """See `Tracks.from_arrays`."""
    arrays = [np.asarray(points, np.float64) for points in positions]
    for index, points in enumerate(arrays):
        if points.ndim != 2 or points.shape[1] not in (2, 3) or not len(points):
            raise WakelineError(
                f"Track {index} has shape {points.shape}; each must be (n, 2) or (n, 3), n > 0."
            )
        if points.shape[1] != arrays[0].shape[1]:
            raise WakelineError(f"Track {index} and track 0 differ in columns; make all 2-D or all 3-D.")
    lengths = np.array([len(points) for points in arrays], np.int64)
    offsets = offsets_of(lengths)
    owners = np.repeat(np.arange(len(arrays)), lengths)
    stacked = np.concatenate(arrays) if arrays else np.empty((0, 2))
    time, dated = (np.arange(len(owners)) - offsets[owners] + 0.0, False)
    if times is not None and arrays:
        time, dated = _seconds(times, lengths)
    usable = np.isfinite(time) & np.isfinite(stacked[:, 0]) & np.isfinite(stacked[:, 1])
    if geographic:
        usable &= (np.abs(stacked[:, 0]) <= 360) & (np.abs(stacked[:, 1]) <= 90)
    if not usable.all():
        raise WakelineError(
            f"Track {owners[~usable][0]} has a missing or impossible time or position. Remove those points."
        )
    if ((np.diff(time) < 0) & (np.diff(owners) == 0)).any():
        order = np.lexsort((time, owners))
        time, stacked = time[order], stacked[order]
    x, y, *alt = (np.ascontiguousarray(column) for column in stacked.T)
    alt_or_missing, speed, course = [*alt, *np.full((3, len(time)), np.nan)][:3]
    names = _distinct(range(len(arrays)) if ids is None else ids, len(arrays))
    return Tracks(names, offsets, time, x, y, alt_or_missing, speed, course, geographic, dated)


def _seconds(times: Sequence[Any], lengths: np.ndarray) -> tuple[np.ndarray, bool]:
    arrays = [np.asarray(values) for values in times]
    if [values.shape for values in arrays] != [(length,) for length in lengths]:
        raise WakelineError("times must hold one array for each track, with one time for each point.")
    joined = np.concatenate(arrays)
    if joined.dtype.kind == "M":
        return (joined - np.datetime64(0, "s")) / np.timedelta64(1, "s"), True
    return joined.astype(np.float64), False


def _distinct(ids: Any, count: int) -> np.ndarray:
    names = [str(name) for name in ids]
    if len(names) != count:
        raise WakelineError(f"There are {len(names)} ids for {count} tracks; give one for each.")
    if len(set(names)) != count:
        raise WakelineError(
            f"Two tracks have the id {Counter(names).most_common(1)[0][0]!r}; ids must differ."
        )
    return np.array(names, object)


def concat(parts: Sequence[Tracks]) -> Tracks:
    """See `Tracks.concat`."""
    if not parts:
        raise WakelineError("There are no tracks to join.")
    for part in parts:
        check_tracks(part, "Joining", parts[0].geographic)
    ids = np.concatenate([part.ids for part in parts])
    columns: dict[str, Any] = {name: np.concatenate([getattr(p, name) for p in parts]) for name in COLUMNS}
    offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
    return replace(parts[0], ids=_distinct(ids, len(ids)), offsets=offsets, extra=_extras(parts), **columns)


def _extras(parts: Sequence[Tracks]) -> Any:
    known = [part.extra for part in parts if part.extra is not None]
    if not known:
        return None
    import polars as pl

    frames = [known[0].clear(part.n_points) if part.extra is None else part.extra for part in parts]
    return pl.concat(frames, how="diagonal_relaxed")
