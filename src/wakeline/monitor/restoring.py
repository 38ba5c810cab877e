"""Checks on the arrays of a model file, since kernels trust what they are given."""

from typing import Any

import numpy as np


def finite(value: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Numbers of this shape, small enough for single precision."""
    array = np.array(value, np.float64)
    if array.shape != shape or not (np.abs(array) < 1e30).all():
        raise ValueError("an array has the wrong shape or holds no numbers")
    return array


def positive(value: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = finite(value, shape)
    if not (array > 0).all():
        raise ValueError("a scale is not above 0")
    return array


def dividing(value: Any, total: int, least: int) -> np.ndarray:
    """Offsets that divide `total` rows into parts of at least `least`."""
    offsets = finite(value, (len(value),)).astype(np.int64)
    if not total or offsets[0] != 0 or offsets[-1] != total or (np.diff(offsets) < least).any():
        raise ValueError("its offsets do not fit its arrays")
    return offsets
