"""Random tracks for the tests."""

import numpy as np

from wakeline import Tracks

#: One request for each way a distance can be computed, on coordinates that move by about 1 a step.
PLANAR = [
    ("hausdorff", {}),
    ("hausdorff", {"directed": True}),
    ("dtw", {}),
    ("dtw", {"cost": "squared"}),
    ("dtw", {"band": 2}),
    ("frechet", {}),
    ("sspd", {}),
    ("lcss", {"radius": 1.5}),
    ("edr", {"radius": 1.5}),
    ("erp", {"gap": (0.5, -2.0)}),
]


def walks(seed, count, longest=20, columns=2, shortest=1):
    """Random walks of ragged lengths, with pauses."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(shortest, longest + 1, count)
    return [(rng.normal(size=(n, columns)) * (rng.random((n, 1)) > 0.2)).cumsum(axis=0) for n in lengths]


def voyages(seed, count, degrees, longest=12):
    """Walks of lon, lat around the antimeridian, with steps of about so many degrees."""
    arrays = [walk * degrees + (180, 50) for walk in walks(seed, count, longest)]
    return [np.c_[(array[:, 0] + 180) % 360 - 180, np.clip(array[:, 1], -90, 90)] for array in arrays]


def planar(arrays):
    return Tracks.from_arrays(arrays)


def geographic(arrays):
    return Tracks.from_arrays(arrays, geographic=True)
