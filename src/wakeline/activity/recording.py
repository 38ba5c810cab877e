"""From a user's tracks to typed objects on a plane: scenes kept apart, and broken tracks joined."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wakeline.activity.columns import box_sides, column, members_of, texts_of
from wakeline.activity.grouping.merging import in_order
from wakeline.activity.video.joining import join, objects_of
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, offsets_of

#: The type of a track that states none.
UNTYPED = "untyped"
#: An object that is silent for this many seconds, and for 10 of the usual periods, has left the view.
SILENCE = 30.0


@dataclass(frozen=True)
class Recording:
    """The objects of one or more scenes. Each is made of pieces, which are the user's tracks."""

    tracks: Tracks
    """A planar track an object."""
    types: np.ndarray
    scenes: np.ndarray
    """The name of each object's scene; empty if the tracks have no `scene` column."""
    boxes: np.ndarray | None
    """`width + height j` for each point, and NaN throughout an object that has no box."""
    pieces: list[list[tuple[str, float, float]]]
    """For each object, the id, start and end of its pieces."""
    period: float
    """The usual time between two points."""
    geographic: bool

    def by_scene(self) -> list[np.ndarray]:
        """The objects of each scene."""
        return members_of(self.scenes)

    def ids(self, member: int, start: float, end: float) -> list[str]:
        """The user's ids for an object during a stretch of time, or else the id nearest to it."""
        pauses = [(max(first - end, start - last, 0), name) for name, first, last in self.pieces[member]]
        return list(dict.fromkeys(name for pause, name in pauses if pause == min(pauses)[0]))


def ranges(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All numbers of the inclusive ranges, and before them the range that each belongs to."""
    lengths = last - first + 1
    owners = np.repeat(np.arange(len(first)), lengths)
    return owners, np.arange(len(owners)) + (first - offsets_of(lengths)[:-1])[owners]


def record(tracks: Tracks, type_of: Callable[[str], str], mend: bool) -> Recording:
    """Take the tracks apart by scene and at long silences, and if `mend`, join the broken ones."""
    pieces, period = _pieces(tracks)
    types = np.array([type_of(name) for name in texts_of(pieces, "type", UNTYPED)], object)
    scenes = texts_of(pieces, "scene")
    extra = pl.DataFrame({"type": pl.Series(types.tolist(), dtype=pl.String).gather(pieces.owners)})
    if (boxes := _boxes(pieces)) is not None:
        extra = extra.with_columns(w=boxes.real, h=boxes.imag)
    pieces = replace(_on_a_plane(pieces, scenes), extra=extra)
    members = members_of(objects := _objects(pieces, scenes) if mend else np.arange(len(pieces)))
    lives = list(zip(pieces.ids, pieces.starts.tolist(), pieces.ends.tolist(), strict=True))
    parts = [sorted((lives[index] for index in group), key=lambda life: life[1]) for group in members]
    joined, leaders = join(pieces, objects), [group[0] for group in members]
    return Recording(
        joined, types[leaders], scenes[leaders], _boxes(joined), parts, period, tracks.geographic
    )


def _pieces(tracks: Tracks) -> tuple[Tracks, float]:
    """Unbroken stretches of one id in one scene, and the usual time between points. Ids may repeat."""
    owners, scene = tracks.owners, column(tracks.extra, "scene")
    keys = owners
    if scene is not None:
        keys = (
            scene.cast(pl.String).fill_null("").rank("dense").to_numpy().astype(np.int64) * len(tracks)
            + owners
        )
    rows = np.argsort(keys, kind="stable")
    same, pauses = np.diff(keys[rows]) == 0, np.diff(tracks.time[rows])
    usual = pauses[same & (pauses > 0)]
    period = float(np.median(usual)) if len(usual) else 0.0
    heads = np.flatnonzero(np.r_[True, ~same | (pauses > max(SILENCE, 10 * period))])[: len(rows)]
    return tracks.take(rows, np.r_[heads, len(rows)], tracks.ids[owners[rows[heads]]]), period


def _boxes(tracks: Tracks) -> np.ndarray | None:
    """Each point's box. A missing or empty one is the track's nearest, or NaN if the track has none."""
    boxes = box_sides(tracks).view(np.complex128)[:, 0]
    usable = ~np.isnan(boxes)
    if not usable.any():
        return None
    if not usable.all():
        rows = pl.DataFrame({"owner": tracks.owners, "row": np.arange(len(boxes)), "usable": usable})
        nearest = pl.when("usable").then("row").forward_fill().backward_fill().over("owner").fill_null(-1)
        boxes = np.r_[boxes, complex(np.nan, np.nan)][rows.select(nearest).to_series().to_numpy()]
    return boxes


def _on_a_plane(tracks: Tracks, scenes: np.ndarray) -> Tracks:
    """Metres east and north of each scene's first point, for geographic tracks."""
    if not tracks.geographic:
        return tracks
    _, firsts, scene = np.unique(scenes, return_index=True, return_inverse=True)
    anchors = tracks.offsets[firsts[scene]][tracks.owners]
    ends = tracks.x[anchors], tracks.y[anchors], tracks.x, tracks.y, True
    east, north = geodesy.east_north(geodesy.distance(*ends), geodesy.bearing(*ends))
    return replace(tracks, x=east, y=north, geographic=False)


def _objects(pieces: Tracks, scenes: np.ndarray) -> np.ndarray:
    """One number a piece, equal for the pieces of one object."""
    objects = np.empty(len(pieces), np.int64)
    for index, members in enumerate(members_of(scenes)):
        objects[members] = index * len(pieces) + objects_of(pieces[members])
    return in_order(objects)
