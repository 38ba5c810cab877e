"""Small scenes written by hand, and changes to a simulated deck."""

from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.activity.scoring import detection_precision
from wakeline.tracks.tables import from_table


def scene(rate=5, **objects):
    """Tracks from `id=(type, (time, x, y), (time, x, y), ...)`, moving straight between those points."""
    frames = []
    for name, (kind, *points) in objects.items():
        times, xs, ys = np.array(points, float).T
        time = np.arange(times[0], times[-1] + 1e-9, 1 / rate)
        columns = {"time": time, "x": np.interp(time, times, xs), "y": np.interp(time, times, ys)}
        frames.append(pl.DataFrame({"track_id": name, **columns, "type": kind}))
    return from_table(pl.concat(frames))


def summary(found):
    return [(row["operation"], sorted(row["track_ids"])) for row in found.iter_rows(named=True)]


def mean_precision(found, events):
    return np.mean(list(detection_precision(found, events).values()))


def in_units(tracks, factor, boxes=True):
    extra = tracks.extra.with_columns(pl.col("w", "h") * factor) if boxes else tracks.extra.drop("w", "h")
    return replace(tracks, x=tracks.x * factor, y=tracks.y * factor, extra=extra)
