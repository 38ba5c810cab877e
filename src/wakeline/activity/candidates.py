"""The groups within which operations are looked for: those that the user gives, or those of `find_groups`."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from wakeline.activity.bindings import Stay
from wakeline.activity.columns import members_of
from wakeline.activity.event_tables import frame_of
from wakeline.activity.events import stays_of
from wakeline.activity.groups import find_groups, group_stays
from wakeline.activity.scene import Scene
from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks

GROUPINGS = ("roles", "windows", "motion", "ga-lcvqe", "ga-cvqe", "ga")
#: A stay in a group is widened by this many seconds, to take in what comes before and after a change.
MARGIN = 4.0


def found_groups(scene: Scene, grouping: str) -> list[list[Stay]] | None:
    """The groups of one of the `GROUPINGS`; None for "roles", which needs none."""
    if grouping == "roles":
        return None
    objects, first, last = np.arange(len(scene.first)), scene.first, scene.last
    if grouping == "windows":
        labels, objects, start, end = group_stays(scene.to_tracks())
        first = np.maximum(np.rint((start - MARGIN) / scene.interval).astype(np.int64), first[objects])
        last = np.minimum(np.rint((end + MARGIN) / scene.interval).astype(np.int64), last[objects])
    else:
        labels = find_groups(scene.to_tracks(), grouping)
    stays = list(zip(objects.tolist(), first.tolist(), last.tolist(), strict=True))
    return [[stays[index] for index in members] for members in members_of(labels)]


def given_groups(groups: Any, tracks: Tracks, scene: Scene) -> list[list[Stay]]:
    """The groups in a table with track_ids, or in one label a track."""
    if not (hasattr(groups, "columns") or isinstance(groups, Mapping | str | PathLike)):
        if np.shape(groups) != (len(tracks),):
            raise WakelineError(
                f"Give groups as a table with track_ids, or as {len(tracks)} labels, one a track."
            )
        groups = {"track_ids": [tracks.ids[members].tolist() for members in members_of(np.asarray(groups))]}
    stays, faults = stays_of(frame_of(groups, "track_ids"), scene)
    for row, fault in enumerate(faults):
        if fault:
            raise WakelineError(
                f"Group {row} cannot be used: {fault}. Its ids and times must be the tracks'."
            )
    return stays
