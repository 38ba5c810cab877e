"""`Sequences`: ragged arrays of features, for callers who choose their own."""

from __future__ import annotations

from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError

MOST_COLUMNS = 32
LARGEST_VALUE = 1e15


class Sequences:
    """Sequence `i` is rows `offsets[i]:offsets[i + 1]` of `values`, which has a column for each feature.

    If `spherical`, the first three columns are Earth-centred metres, as from `Tracks.space`, and the distance
    in them is measured along the great circle.
    """

    __slots__ = ("columns", "offsets", "spherical")

    def __init__(self, values: Any, offsets: Any, spherical: bool = False) -> None:
        try:
            values, offsets = np.asarray(values, np.float64), np.asarray(offsets)
        except (TypeError, ValueError) as error:
            raise WakelineError(
                f"The values must be a table of numbers, a row for each point ({error})."
            ) from error
        fewest = 3 if spherical else 1
        if values.ndim != 2 or not fewest <= values.shape[1] <= MOST_COLUMNS:
            raise WakelineError(
                f"The values have shape {values.shape}; give a row for each point and "
                f"{fewest} to {MOST_COLUMNS} columns."
            )
        if not (np.abs(values) <= LARGEST_VALUE).all():
            raise WakelineError(f"Some values are missing or beyond {LARGEST_VALUE:g}. Fill or remove them.")
        if not len(values) and np.size(offsets) > 1:
            raise WakelineError("There are no points to compare. Give at least one.")
        listed = offsets.ndim == 1 and offsets.dtype.kind in "iu" and len(offsets) > 0
        if not (
            listed and offsets[0] == 0 and offsets[-1] == len(values) and (offsets[1:] > offsets[:-1]).all()
        ):
            raise WakelineError(
                f"The offsets must be whole numbers that rise from 0 to {len(values)}, the number of points, "
                "with at least one point in each sequence."
            )
        self.columns: tuple[np.ndarray, ...] = tuple(np.ascontiguousarray(values.T))
        self.offsets: np.ndarray = offsets.astype(np.int64)
        self.spherical = bool(spherical)

    @classmethod
    def of_columns(cls, columns: tuple[np.ndarray, ...], offsets: np.ndarray, spherical: bool) -> Sequences:
        """Sequences that share contiguous float64 columns and int64 offsets which are known to be sound."""
        made = cls.__new__(cls)
        made.columns, made.offsets, made.spherical = columns, offsets, spherical
        return made

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<Sequences: {len(self):,} of {len(self.columns)} columns, {self.offsets[-1]:,} points>"

    @property
    def lengths(self) -> np.ndarray:
        """The number of points of each sequence."""
        return self.offsets[1:] - self.offsets[:-1]
