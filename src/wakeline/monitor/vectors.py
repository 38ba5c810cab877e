"""Constants and minima that keep loops over single-precision numbers vectorised.

Every kernel of the monitor with fast arithmetic is inlined. Otherwise numba calls one copy of it after
compiling and another from its cache, and the two round differently.
"""

import numpy as np

from wakeline.base.compiled import kernel

ZERO, ONE = np.float32(0.0), np.float32(1.0)
#: Stands for infinity, which fast arithmetic must not meet.
HUGE = np.float32(1e30)
#: Added to squared distances in their soft minimum, so that one chance match does not decide it.
CHANCE = np.float32(0.3)
#: The fourth power of a smaller ratio is negligible, and could be a subnormal number, which is slow.
SLIGHT = np.float32(1e-4)


@kernel(_nrt=False, forceinline=True)
def smallest(values: np.ndarray) -> np.float32:
    """Of numbers that are not negative. Their bits sort as integers, whose minimum gets vectorised."""
    least = np.float32(HUGE).view(np.int32)
    for index in range(len(values)):
        least = min(least, np.float32(values[index]).view(np.int32))
    return np.int32(least).view(np.float32)


@kernel(_nrt=False, fastmath=True, forceinline=True)
def soft_minimum(squares: np.ndarray) -> np.float32:
    """Distances, given as squares, combined by their inverse eighth powers. Many near ones lower it."""
    least, total = smallest(squares) + CHANCE, ZERO
    for index in range(len(squares)):
        ratio = max(least / (squares[index] + CHANCE), SLIGHT)
        total += (ratio * ratio) * (ratio * ratio)
    return np.sqrt(least / np.sqrt(np.sqrt(total)))
