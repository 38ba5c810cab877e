"""The top speed of each ship of the history. A tug at a ferry's speed is strange only for a tug.

Only an MMSI counts as the name of a ship, since another id may stand for something else in the next file.
Speeds are those of checkpoints, and so logarithms.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wakeline.monitor.restoring import finite, positive

#: A ship's MMSI, alone or in the id of one of its voyages.
VOYAGE = re.compile(r"([2-7][0-9]{8})(?:[#~][0-9]+)*")
#: With fewer voyages a ship has not shown what it can do.
FEWEST = 3
#: What the history says of one ship. All zeros is a stranger.
SHIP = np.dtype([("top", np.float64), ("voyages", np.float64)])


def ships_of(ids: Iterable[str]) -> list[int]:
    """The MMSI in each track id, or 0."""
    return [int(found[1]) if found else 0 for found in map(VOYAGE.fullmatch, ids)]


@dataclass
class Fleet:
    ships: dict[int, tuple[float, float]]
    """The fields of a `SHIP` by MMSI."""

    def find(self, ids: list[str]) -> np.ndarray:
        """A `SHIP` for each track id."""
        if not self.ships:
            return np.zeros(len(ids), SHIP)
        return np.array([self.ships.get(ship, (0.0, 0.0)) for ship in ships_of(ids)], SHIP)

    def allow(self, ids: list[str], tops: list[float]) -> None:
        """Take the top speeds of these voyages as ordinary for their ships."""
        for ship, top in zip(ships_of(ids), tops, strict=True):
            if ship in self.ships:
                self.ships[ship] = max(self.ships[ship][0], top), self.ships[ship][1]

    def state(self) -> dict[str, Any]:
        tops, voyages = np.reshape(list(self.ships.values()), (-1, 2)).T
        return {"ships": np.array(list(self.ships), np.int64), "tops": tops, "voyages": voyages}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Fleet:
        shape = (len(state["ships"]),)
        known = zip(
            finite(state["tops"], shape).tolist(), positive(state["voyages"], shape).tolist(), strict=True
        )
        return cls(dict(zip(positive(state["ships"], shape).astype(np.int64).tolist(), known, strict=True)))


def learn_fleet(ships: np.ndarray, tops: np.ndarray) -> tuple[Fleet, np.ndarray]:
    """The fleet of voyages with these MMSIs and top speeds, and for each the `SHIP` that the others give."""
    order = np.lexsort((-tops, ships))
    names, first, inverse, counts = np.unique(ships[order], True, True, True)
    fastest = tops[order[first]]
    others = np.zeros(len(ships), SHIP)
    others["top"][order] = fastest[inverse]
    others["top"][order[first]] = tops[order[first + (counts > 1)]]
    others["voyages"][order] = ((counts - 1) * (names > 0) * (counts > FEWEST))[inverse]
    known = zip(names.tolist(), fastest.tolist(), counts.astype(float).tolist(), strict=True)
    return Fleet({ship: (top, count) for ship, top, count in known if ship and count >= FEWEST}), others
