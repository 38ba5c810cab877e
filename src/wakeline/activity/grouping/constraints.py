"""Cannot-link constraints: a group has at most one aircraft, and one vehicle of each type."""

import re
from collections.abc import Sequence

import numpy as np

from wakeline.tracks.collection import Tracks

#: Sets of types. A group has at most one member from each; a lone name is a set of one.
Exclusive = Sequence[str | Sequence[str]]

AIRCRAFT = frozenset(
    {"aircraft", "airplane", "aeroplane", "plane", "airliner", "jet", "fighter", "helicopter"}
)
VEHICLES = frozenset(
    {"vehicle", "tractor", "forklift", "truck", "lorry", "car", "van", "bus", "cart", "loader", "transporter"}
)


def types_of(tracks: Tracks) -> list[str]:
    """The `type` of each track in lower case; empty where it has none."""
    if tracks.extra is None or "type" not in map(str.lower, tracks.extra.columns):
        return [""] * len(tracks)
    return ["" if name is None else str(name).strip().lower() for name in tracks.attribute("type")]


def cliques_of(types: Sequence[str], exclusive: Exclusive | None) -> np.ndarray:
    """A number for each track. Tracks with the same number must stay apart, unless it is -1."""
    sets = _default_sets(sorted(set(types))) if exclusive is None else exclusive
    numbers = {
        name.strip().lower(): number
        for number, names in enumerate([sets] if isinstance(sets, str) else sets)
        for name in ([names] if isinstance(names, str) else names)
    }
    return np.array([numbers.get(name, -1) for name in types], np.int64)


def _default_sets(types: list[str]) -> Exclusive:
    """The last word of a type says what it is: a `fuel truck` is a vehicle, a `truck driver` is not."""
    nouns = {name: ["", *re.findall("[a-z]+", name)][-1] for name in types}
    aircraft = [name for name in types if nouns[name] in AIRCRAFT]
    vehicles = VEHICLES | {"tug"} if aircraft else VEHICLES  # Several tugs may well serve one ship.
    return [aircraft, *(name for name in types if nouns[name] in vehicles)]
