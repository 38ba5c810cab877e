import numpy as np
import pytest

from wakeline import Tracks, TypeClassifier
from wakeline.simulate.airspace import simulate_airspace


@pytest.fixture(scope="session")
def model():
    tracks, labels = simulate_airspace(400, 200)
    return TypeClassifier().fit(tracks, labels)


@pytest.fixture(scope="session")
def new():
    return simulate_airspace(200, 150, seed=1)


@pytest.fixture(scope="session")
def walks():
    """Makes planar walks that are labelled by their speed."""

    def make(speeds, each=6, points=30, step=1.0, seed=0):
        rng = np.random.default_rng(seed)
        labels = np.repeat(speeds, each)
        headings = np.cumsum(rng.normal(0, 0.2, (len(labels), points)), axis=1)
        steps = np.stack([np.sin(headings), np.cos(headings)], axis=2) * rng.uniform(
            0.9, 1.1, (len(labels), 1, 1)
        )
        positions = np.cumsum(steps, axis=1) * labels[:, None, None]
        return Tracks.from_arrays(positions, [step * np.arange(points)] * len(labels)), labels

    return make
