"""The top speed of each ship of the history. A tug at a ferry's speed is strange only for a tug.

Only an MMSI counts as the name of a ship, since another id may stand for something else in the next file.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wakeline.monitor.checkpoints import SPEED, STEP_TRUST, WEIGHT, Checkpoints
from wakeline.monitor.restoring import finite, positive

#: A ship's MMSI, alone or in the id of one of its voyages.
VOYAGE = re.compile(r"([2-7][0-9]{8})(?:[#~][0-9]+)*")
#: A ship has shown what it can do with this many voyages, of at least that many full steps each.
FEWEST, SHORTEST = 3, 4
#: What the history says of one ship. All zeros is a stranger.
SHIP = np.dtype(
    [
        ("top", np.float64),  # As the speed of a checkpoint.
        ("stride", np.float64),  # The mean weight of its voyages' fastest steps.
        ("voyages", np.float64),
    ]
)


@dataclass
class Fleet:
    ships: dict[int, tuple[float, float, float]]
    """The fields of a `SHIP` by MMSI."""

    def find(self, ids: list[str]) -> np.ndarray:
        """A `SHIP` for each track id."""
        if not self.ships:
            return np.zeros(len(ids), SHIP)
        return np.array([self.ships.get(ship, (0.0, 0.0, 0.0)) for ship in ships_of(ids)], SHIP)

    def allow(self, ids: list[str], tops: list[float]) -> None:
        """Take the top speeds of these voyages as ordinary for their ships."""
        for ship, top in zip(ships_of(ids), tops, strict=True):
            if ship in self.ships:
                self.ships[ship] = max(self.ships[ship][0], top), *self.ships[ship][1:]

    def state(self) -> dict[str, Any]:
        known = np.reshape(list(self.ships.values()), (-1, 3))
        return {"ships": np.array(list(self.ships), np.int64), "known": known}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Fleet:
        count = len(state["ships"])
        ships, known = positive(state["ships"], (count,)), finite(state["known"], (count, 3))
        return cls(dict(zip(ships.astype(np.int64).tolist(), map(tuple, known.tolist()), strict=True)))


def ships_of(ids: Iterable[str]) -> list[int]:
    """The MMSI in each track id, or 0."""
    return [int(found[1]) if found else 0 for found in map(VOYAGE.fullmatch, ids)]


def fastest_steps(marks: Checkpoints) -> np.ndarray:
    """The speed and the weight of each track's fastest step, and whether it has enough steps to count."""
    speeds, starts = marks.values[:, SPEED], marks.offsets[:-1]
    tops = np.maximum.reduceat(speeds, starts)
    weights = marks.values[:, WEIGHT] * (speeds == tops.repeat(np.diff(marks.offsets)))
    steps = np.add.reduceat(marks.values[:, STEP_TRUST] == 1, starts)
    return np.column_stack([tops, np.maximum.reduceat(weights, starts), steps >= SHORTEST])


def learn_fleet(ships: np.ndarray, steps: np.ndarray) -> tuple[Fleet, np.ndarray]:
    """The fleet of voyages with these MMSIs and `fastest_steps`, and for each the `SHIP` without it."""
    order = np.lexsort((-steps[:, 0], ships))
    tops, strides, counted = steps[order].T
    names, first, inverse, counts = np.unique(ships[order], True, True, True)
    known = np.zeros(len(names), SHIP)
    known["top"], known["stride"] = tops[first], np.bincount(inverse, strides) / counts
    known["voyages"] = np.bincount(inverse, counted) * (names > 0)
    others = known[inverse]
    others["top"][first] = tops[first + (counts > 1)]
    others["voyages"] = np.where(others["voyages"] - counted >= FEWEST, others["voyages"] - counted, 0)
    kept = known["voyages"] >= FEWEST
    return Fleet(dict(zip(names[kept].tolist(), known[kept].tolist(), strict=True))), others[
        np.argsort(order)
    ]
