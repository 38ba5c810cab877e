"""The columns that say what a track is and where it was recorded, under the names that people give them."""

import re

import numpy as np
import polars as pl

from wakeline.io.tables.names import key_of
from wakeline.io.tables.values import numbers
from wakeline.tracks.collection import Tracks

#: Other names for a column.
_SYNONYMS = {"w": "width", "h": "height", "scene": "scene_id", "label": "operation"}


def plain(name: object) -> str:
    """A type or label in one spelling: `Tow Bar` and `tow-bar` are `tow_bar`."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().lower())


def column(table: pl.DataFrame | None, name: str) -> pl.Series | None:
    """The column of this name or its synonym, in any letter case and with any punctuation."""
    found = {} if table is None else {key_of(series.name): series for series in table}
    return found.get(key_of(name), found.get(key_of(_SYNONYMS.get(name, name))))


def texts_of(tracks: Tracks, name: str, missing: str = "") -> np.ndarray:
    """The commonest value of a column for each track."""
    if (values := column(tracks.extra, name)) is None:
        return np.full(len(tracks), missing, object)
    return np.array(tracks.attribute(values.name).cast(pl.String).fill_null(missing).to_list(), object)


def types_of(tracks: Tracks) -> np.ndarray:
    """The type of each track in plain spelling; empty where it has none."""
    return np.array([plain(name) for name in texts_of(tracks, "type")], str)


def sorts_of(tracks: Tracks) -> np.ndarray:
    """A number for each track, equal for tracks of one type in one scene."""
    types, scenes = (
        np.unique(x, return_inverse=True)[1] for x in (types_of(tracks), texts_of(tracks, "scene"))
    )
    return scenes * (types.max(initial=0) + 1) + types


def box_sides(tracks: Tracks) -> np.ndarray:
    """The width and height of each point's box; NaN where there is none."""
    width, height = column(tracks.extra, "w"), column(tracks.extra, "h")
    if width is None or height is None:
        return np.full((tracks.n_points, 2), np.nan)
    sides = np.column_stack([numbers(side).to_numpy() for side in (width, height)])
    return np.where(np.isfinite(sides) & (sides > 0), sides, np.nan)


def members_of(labels: np.ndarray) -> list[np.ndarray]:
    """The indices that share each label, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(labels[order][1:] != labels[order][:-1]) + 1) if len(order) else []
