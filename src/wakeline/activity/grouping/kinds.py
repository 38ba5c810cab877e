"""What each track is: a person or equipment, how large, and whom it may not share a group with."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.activity.grouping.samples import medians
from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks

#: Sets of types. A group has at most one member from each; a lone name is a set of one.
Exclusive = Sequence[str | Sequence[str]]

AIRCRAFT = {"aircraft", "airplane", "aeroplane", "plane", "airliner", "jet", "fighter", "helicopter"}
VEHICLES = {"vehicle", "tractor", "forklift", "truck", "lorry", "car", "van", "bus", "cart", "loader"}
PEOPLE = {"person", "people", "human", "pedestrian", "man", "woman", "child", "passenger", "crew", "worker"}
PEOPLE |= {"operator", "director", "officer", "marshaller", "handler", "driver", "mechanic", "walker"}


class Kinds(NamedTuple):
    """One value a track."""

    type: np.ndarray
    """A number for each distinct type."""
    person: np.ndarray
    equipment: np.ndarray
    """Whether it has a type and is no person, in a scene with people, aircraft or vehicles."""
    clique: np.ndarray
    """Tracks with the same number must stay apart, unless it is -1."""
    size: np.ndarray
    """The longer side of its usual box; NaN without the columns `w` and `h`."""

    def of(self, chosen: np.ndarray) -> "Kinds":
        return Kinds(*(values[chosen] for values in self))


def kinds_of(tracks: Tracks, exclusive: Exclusive | None = None) -> Kinds:
    """The last word of a type says what it is: a `fuel truck` is a vehicle, a `truck driver` a person."""
    distinct, numbers = np.unique(types_of(tracks), return_inverse=True)
    nouns = {str(name): _last_word(name) for name in distinct}
    aircraft = [name for name, noun in nouns.items() if noun in AIRCRAFT]
    words = VEHICLES | {"tug"} if aircraft else VEHICLES  # Several tugs may well serve one ship.
    vehicles = [name for name, noun in nouns.items() if noun in words]
    cliques = _number([aircraft, *vehicles] if exclusive is None else exclusive)
    person = np.array([noun in PEOPLE for noun in nouns.values()], bool)
    equipment = (distinct != "") & ~person & bool(aircraft or vehicles or person.any())
    clique = np.array([cliques.get(name, -1) for name in nouns], np.int64)
    size = medians(box_sides(tracks).max(axis=1), tracks.owners, len(tracks))
    return Kinds(numbers, person[numbers], equipment[numbers], clique[numbers], size)


def types_of(tracks: Tracks) -> list[str]:
    """The `type` of each track in lower case; empty where it has none."""
    if tracks.extra is None or "type" not in map(str.lower, tracks.extra.columns):
        return [""] * len(tracks)
    return ["" if name is None else str(name).strip().lower() for name in tracks.attribute("type")]


def box_sides(tracks: Tracks) -> np.ndarray:
    """The columns `w` and `h`, a row a point; NaN where there is no box."""
    columns = {} if tracks.extra is None else {column.name.lower(): column for column in tracks.extra}
    if not {"w", "h"} <= set(columns):
        return np.full((tracks.n_points, 2), np.nan)
    sides = np.column_stack([columns[name].cast(pl.Float64, strict=False).to_numpy() for name in "wh"])
    return np.where(np.isfinite(sides) & (sides > 0), sides, np.nan)


def _last_word(name: str) -> str:
    return ["", *re.findall("[a-z]+", name)][-1]


def _number(sets: Exclusive) -> dict[str, int]:
    numbers: dict[str, int] = {}
    for number, names in enumerate([sets] if isinstance(sets, str) else sets):
        for name in [names] if isinstance(names, str) else names:
            if numbers.setdefault(str(name).strip().lower(), number) != number:
                raise WakelineError(f"exclusive has the type {name!r} in two sets; name it in one.")
    return numbers
