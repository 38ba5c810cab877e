"""What each track is: a person or equipment, how large, and whom it may not share a group with."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wakeline.activity.columns import box_sides, plain, types_of
from wakeline.activity.grouping.samples import medians
from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks

#: Sets of types. A group has at most one member from each; a lone name is a set of one.
Exclusive = Sequence[str | Sequence[str]]

AIRCRAFT = {"aircraft", "airplane", "aeroplane", "plane", "airliner", "jet", "fighter", "helicopter"}
WORK_VEHICLES = {"tractor", "forklift", "cart", "loader"}
ROAD_VEHICLES = {"vehicle", "truck", "lorry", "car", "van", "bus"}
PEOPLE = {"person", "people", "human", "pedestrian", "man", "woman", "child", "passenger", "crew", "worker"}
PEOPLE |= {"operator", "director", "officer", "marshaller", "handler", "driver", "mechanic", "walker"}


class Kinds(NamedTuple):
    """One value a track."""

    type: np.ndarray
    """A number for each distinct type."""
    person: np.ndarray
    equipment: np.ndarray
    """Whether it has a type and is no person, in a scene with people, aircraft or vehicles."""
    traffic: np.ndarray
    """Whether it is a road vehicle in a scene with no aircraft or work vehicle: it may drive in convoy."""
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
    road = np.array([noun in ROAD_VEHICLES for noun in nouns.values()], bool)
    at_work = bool(aircraft or WORK_VEHICLES.intersection(nouns.values()))
    words = WORK_VEHICLES | ROAD_VEHICLES if at_work else set()
    words |= {"tug"} if aircraft else set()  # Several tugs may well serve one ship.
    vehicles = [name for name, noun in nouns.items() if noun in words]
    cliques = _number([aircraft, *vehicles] if exclusive is None else exclusive)
    person = np.array([noun in PEOPLE for noun in nouns.values()], bool)
    equipment = (distinct != "") & ~person & bool(at_work or road.any() or person.any())
    clique = np.array([cliques.get(name, -1) for name in nouns], np.int64)
    size = medians(box_sides(tracks).max(axis=1), tracks.owners, len(tracks))
    return Kinds(
        numbers, person[numbers], equipment[numbers], road[numbers] & (not at_work), clique[numbers], size
    )


def _last_word(name: str) -> str:
    return ["", *re.findall("[a-z]+", name)][-1]


def _number(sets: Exclusive) -> dict[str, int]:
    numbers: dict[str, int] = {}
    for number, names in enumerate(_listed(sets)):
        for name in _listed(names):
            if numbers.setdefault(plain(name), number) != number:
                raise WakelineError(f"exclusive has the type {name!r} in two sets; name it in one.")
    return numbers


def _listed(names: Exclusive) -> Exclusive:
    if not isinstance(names, Iterable):
        raise WakelineError(f'exclusive takes types, as in [["aircraft", "drone"], "crane"]; not {names!r}.')
    return [names] if isinstance(names, str) else names
