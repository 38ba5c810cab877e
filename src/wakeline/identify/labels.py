"""Labels and groups as users give them, and splits that keep a group together."""

from typing import Any

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks

UNKNOWN = "unknown"
MOST_TYPES = 100


def texts_of(tracks: Tracks, values: Any, what: str) -> pl.Series:
    """A text for each track, from a column's name or from one value a track. Blanks and NaN become null."""
    if isinstance(values, str):
        series = tracks.attribute(values)
    elif isinstance(values, pl.Series):
        series = values
    elif np.ndim(values) != 1:
        raise WakelineError(f"{what} must be the name of a column, or a list with one value a track.")
    else:
        series = pl.Series([_text(value) for value in np.asarray(values, object)], dtype=pl.String)
    if len(series) != len(tracks):
        raise WakelineError(
            f"There are {len(series):,} {what} for {len(tracks):,} tracks; give one for each."
        )
    if series.dtype != pl.String:
        series = pl.Series([_text(value) for value in series], dtype=pl.String)
    return series.str.strip_chars().replace("", None)


def _text(value: Any) -> str | None:
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else str(int(value) if value.is_integer() else value)
    return None if value is None or str(value) == "<NA>" else str(value)


def types_of(tracks: Tracks, labels: Any) -> pl.Series:
    """Each track's type. The label "unknown" is no label."""
    texts = texts_of(tracks, labels, "labels")
    return texts.set(texts.str.to_lowercase().eq_missing(UNKNOWN), None)


def groups_of(tracks: Tracks, groups: Any) -> np.ndarray:
    """A number for each track's group. A track without one is grouped by its identity."""
    identities = pl.Series(tracks.ids.tolist(), dtype=pl.String)
    if tracks.extra is not None and "identity" in tracks.extra.columns:
        identities = (
            tracks.extra["identity"].gather(tracks.offsets[:-1]).cast(pl.String).fill_null(identities)
        )
    keys = "identity " + identities
    if groups is not None:
        keys = ("group " + texts_of(tracks, groups, "groups")).fill_null(keys)
    return keys.rank("dense").to_numpy().astype(np.int64) - 1


def deal_folds(types: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold for each track, such that groups stay whole and each type is spread evenly.

    The groups of a type that would lie in one fold alone get -1: they can only be trained on.
    """
    _, first, group, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.lexsort((-sizes[order], types[first][order]))]
    dealt = np.empty(len(sizes), np.int64)
    dealt[order] = np.arange(len(sizes)) % count
    folds = dealt[group]
    for kind in np.unique(types):
        if np.ptp(folds[types == kind]) == 0:
            folds[np.isin(group, group[types == kind])] = -1
    return folds
