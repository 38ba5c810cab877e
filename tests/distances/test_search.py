"""`nearest` gives exactly what the full matrix gives."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.distances.scenes import PLANAR, geographic, planar, voyages, walks
from wakeline import WakelineError
from wakeline.distances.matrix import pairwise
from wakeline.distances.search import nearest


def check(queries, references, k, metric, **options):
    matrix = pairwise(queries, references, metric, **options)
    if references is None:
        np.fill_diagonal(matrix, np.inf)
    found = nearest(queries, references, k, metric, **options)
    assert_array_equal(found.distances, np.sort(matrix)[:, :k])
    assert_array_equal(found.indices, np.argsort(matrix, kind="stable")[:, :k])


@pytest.mark.parametrize(("metric", "options"), PLANAR)
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32), k=st.integers(1, 9), spread=st.sampled_from([0, 3, 30]), far=st.booleans())
def test_planar(metric, options, seed, k, spread, far):
    rng = np.random.default_rng(seed)
    arrays = [walk + spread * rng.normal(size=2) + 6e6 * far for walk in walks(seed, 50, 30)]
    arrays += [array + rng.normal(0, 0.2, array.shape) for array in arrays[:6] * 12] + arrays[:3] * 4
    tracks = planar(arrays)
    check(tracks, None, k, metric, **options)
    check(tracks[::7], tracks[3:], k, metric, **options)


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("hausdorff", {}),
        ("sthd", {}),
        ("tmfd", {}),
        ("dtw", {}),
        ("dtw", {"cost": "cosine"}),
        ("sspd", {}),
        ("erp", {}),
    ],
)
@pytest.mark.parametrize("degrees", [1e-3, 30])
def test_geographic(metric, options, degrees):
    check(geographic(voyages(0, 150, degrees)), None, 3, metric, **options)


def test_every_reference_can_be_asked_for():
    tracks = planar(walks(0, 20))
    check(tracks, None, 19, "dtw")
    check(tracks, tracks[:1], 1, "hausdorff")


def test_no_matrix_is_built():
    tracks = planar(list(np.random.default_rng(0).random((20_000, 1, 2))))
    nearest(tracks[:9])
    tracemalloc.start()
    nearest(tracks, k=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_no_queries():
    assert nearest(planar([]), planar(walks(0, 3)), k=2).indices.shape == (0, 2)


@pytest.mark.parametrize(
    ("k", "message"), [(0, "1 or more"), (1.5, "whole number"), (3, "2 tracks to choose from")]
)
def test_bad_k(k, message):
    with pytest.raises(WakelineError, match=message):
        nearest(planar(walks(0, 3)), k=k)
