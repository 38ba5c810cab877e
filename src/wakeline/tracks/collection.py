"""`Tracks`: many tracks as one set of column arrays plus offsets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from wakeline.base.errors import WakelineError
from wakeline.tracks import geodesy
from wakeline.tracks.rules import Rules

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

#: The arrays that have one value a point.
COLUMNS = ("time", "x", "y", "alt", "speed", "course")


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """A collection of tracks. Track `i` is rows `offsets[i]:offsets[i + 1]` of every column, in time order.

    Columns are contiguous float64 in seconds, metres, m/s and degrees clockwise from north. Time and position
    are always known; elsewhere NaN means missing. No track is empty. Methods return new objects.
    """

    ids: np.ndarray
    """One distinct text a track."""
    offsets: np.ndarray
    time: np.ndarray
    x: np.ndarray
    """Longitude if `geographic`."""
    y: np.ndarray
    """Latitude if `geographic`."""
    alt: np.ndarray
    speed: np.ndarray
    course: np.ndarray
    geographic: bool = False
    dated: bool = False
    """Whether times are Unix times, shown as UTC dates, and not seconds from an arbitrary start."""
    extra: pl.DataFrame | None = None
    """The source's other columns, a row a point."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Rows of the source that are not here, by cause."""
    repaired: Mapping[str, int] = field(default_factory=dict)
    """Values that were set to missing while their point was kept, by cause."""
    rules: Rules | None = None
    """The thresholds that `prepare` used, if it made these tracks."""
    format: str | None = None
    """The format that `read` recognised."""

    @classmethod
    def from_arrays(
        cls,
        positions: Sequence[Any],
        times: Sequence[Any] | None = None,
        *,
        ids: Sequence[Any] | None = None,
        geographic: bool = False,
    ) -> Tracks:
        """Tracks from (n, 2) or (n, 3) arrays of x, y[, altitude]; if `geographic`, of lon, lat[, altitude].

        `times` has one array of seconds or of `datetime64` a track; without it, points are 1 s apart.
        """
        from wakeline.tracks.building import from_arrays

        return from_arrays(positions, times, ids, geographic)

    @classmethod
    def concat(cls, parts: Sequence[Tracks]) -> Tracks:
        """The tracks of all parts, one after another. Their ids must differ."""
        from wakeline.tracks.building import concat

        return concat(parts)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Tracks]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        kind = "geographic" if self.geographic else "planar"
        return f"<Tracks: {len(self):,} {kind} tracks, {self.n_points:,} points>"

    def __getitem__(self, key: Any) -> Tracks:
        """The tracks at an index, a slice, indices or a mask, or those with an id or a list of ids."""
        chosen = self._indices(key)
        lengths = self.offsets[chosen + 1] - self.offsets[chosen]
        offsets = offsets_of(lengths)
        rows = np.repeat(self.offsets[chosen] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return self.take(rows, offsets, self.ids[chosen])

    def _indices(self, key: Any) -> np.ndarray:
        if isinstance(key, slice):
            return np.arange(*key.indices(len(self)))
        chosen = np.atleast_1d(np.asarray(key))
        if chosen.size == 0:
            return np.empty(0, np.int64)
        if chosen.dtype.kind in "OU":
            place = {name: index for index, name in enumerate(self.ids)}
            return np.array([place[name] for name in chosen])
        return np.arange(len(self))[chosen]

    def take(self, rows: np.ndarray, offsets: np.ndarray, ids: np.ndarray) -> Tracks:
        """New tracks named `ids`, made of the points at `rows` and divided at `offsets`."""
        columns: dict[str, Any] = {name: getattr(self, name)[rows] for name in COLUMNS}
        extra = None if self.extra is None else self.extra[rows]
        return replace(self, ids=ids, offsets=offsets, extra=extra, **columns)

    def keep_points(self, mask: np.ndarray) -> Tracks:
        """Only the points where `mask` holds; tracks left without any are gone."""
        rows = np.flatnonzero(mask)
        lengths = np.diff(np.searchsorted(rows, self.offsets))
        return self.take(rows, offsets_of(lengths[lengths > 0]), self.ids[lengths > 0])

    def counting(self, dropped: Mapping[str, int], repaired: Mapping[str, int] | None = None) -> Tracks:
        """The same tracks with more dropped rows and repaired values on record."""
        return replace(
            self,
            dropped=dict(Counter(self.dropped) + Counter(dropped)),
            repaired=dict(Counter(self.repaired) + Counter(repaired or {})),
        )

    @property
    def n_points(self) -> int:
        return len(self.time)

    @property
    def lengths(self) -> np.ndarray:
        """The number of points of each track."""
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """The index of the track of each point."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def starts(self) -> np.ndarray:
        """The first time of each track."""
        return self.time[self.offsets[:-1]]

    @property
    def ends(self) -> np.ndarray:
        """The last time of each track."""
        return self.time[self.offsets[1:] - 1]

    @property
    def has_altitude(self) -> bool:
        return not np.isnan(self.alt).all()

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east, north. West exceeds east where the tracks straddle 180 degrees."""
        west, east = geodesy.longitude_span(self.x) if self.geographic else (self.x.min(), self.x.max())
        return float(west), float(self.y.min()), float(east), float(self.y.max())

    def space(self) -> np.ndarray:
        """Horizontal positions in a Euclidean space: Earth-centred (points, 3), or planar (points, 2)."""
        return geodesy.to_space(self.x, self.y, self.geographic)

    def steps(self) -> np.ndarray:
        """The horizontal distance of each point from the one before it; 0 where a track starts."""
        steps = np.zeros(self.n_points)
        steps[1:] = geodesy.distance(self.x[:-1], self.y[:-1], self.x[1:], self.y[1:], self.geographic)
        steps[self.offsets[:-1]] = 0.0
        return steps

    def attribute(self, column: str) -> pl.Series:
        """The commonest known value of one of the source's other columns, for each track."""
        from wakeline.tracks.tables import attribute

        return attribute(self, column)

    def to_polars(self) -> pl.DataFrame:
        """A row a point: track_id, time, lon, lat (or x, y), alt, speed, course, then the other columns."""
        from wakeline.tracks.tables import points_table

        return points_table(self)

    def to_pandas(self) -> pd.DataFrame:
        """The table of `to_polars` as a pandas frame."""
        return self.to_polars().to_pandas()


def offsets_of(lengths: Any) -> np.ndarray:
    """The offsets of tracks with these numbers of points."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def check_tracks(tracks: Any, purpose: str, geographic: bool | None = None) -> None:
    """Refuse what is not `Tracks`, or is not of the kind that `purpose` works on."""
    if not isinstance(tracks, Tracks):
        raise WakelineError(
            f"{purpose} takes Tracks, not {type(tracks).__name__}. "
            "Make them with wakeline.read or Tracks.from_arrays."
        )
    if geographic is not None and len(tracks) and tracks.geographic != geographic:
        kinds = ("planar (x, y)", "geographic (lon, lat)")
        raise WakelineError(f"{purpose} needs {kinds[geographic]} tracks; these are {kinds[not geographic]}.")
