"""Every kernel against its twin."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.distances import twins
from tests.distances.scenes import PLANAR, geographic, planar, voyages, walks
from wakeline import Tracks
from wakeline.distances.matrix import pairwise
from wakeline.distances.pair import distance
from wakeline.distances.sequences import Sequences
from wakeline.tracks.collection import offsets_of
from wakeline.tracks.geodesy import EARTH_RADIUS

seeds = st.integers(0, 2**32)
GEOGRAPHIC = [
    ("hausdorff", {}),
    ("dtw", {}),
    ("frechet", {}),
    ("sspd", {}),
    ("edr", {"radius": 3e6}),
    ("erp", {"gap": (170.0, 40.0)}),
]


@pytest.mark.parametrize(("metric", "options"), PLANAR)
@settings(max_examples=12)
@given(seed=seeds)
def test_planar(metric, options, seed):
    rows, columns = walks(seed, 2, 30), walks(seed + 1, 11, 30)
    found = pairwise(planar(rows), planar(columns), metric, **options)
    assert_allclose(found, twins.matrix(metric, rows, columns, **options), rtol=1e-6, atol=1e-12)
    assert_array_equal([[distance(p, q, metric, **options) for q in columns] for p in rows], found)


@settings(max_examples=25)
@given(seed=seeds, band=st.integers(0, 12))
def test_bands(seed, band):
    row, columns = walks(seed, 1, 45), walks(seed + 1, 6, 45)
    found = pairwise(planar(row), planar(columns), "dtw", band=band)
    assert_allclose(found, twins.matrix("dtw", row, columns, band=band), rtol=1e-6)
    assert_array_equal([[distance(row[0], q, "dtw", band=band) for q in columns]], found)


@pytest.mark.parametrize("metric", ["hausdorff", "sspd"])
@settings(max_examples=8)
@given(seed=seeds)
def test_pruning_loses_nothing_on_long_tracks(metric, seed):
    arrays = walks(seed, 3, 300)
    arrays += [arrays[0][::-1] + 0.01, arrays[0][::3]]
    assert_allclose(pairwise(planar(arrays), metric=metric), twins.matrix(metric, arrays, arrays), atol=1e-12)


@pytest.mark.parametrize(("metric", "options"), GEOGRAPHIC)
@pytest.mark.parametrize("degrees", [1e-4, 0.1, 5, 40])
def test_great_circles_from_metres_to_the_far_side_of_the_earth(metric, options, degrees):
    arrays = voyages(1, 10, degrees)
    expected = twins.matrix(metric, arrays, arrays, True, **options)
    assert_allclose(pairwise(geographic(arrays), metric=metric, **options), expected, rtol=1e-6, atol=1e-7)


def test_antipodes_and_the_antimeridian():
    places = geographic([[point] for point in [(179.5, 0), (-179.5, 0), (-0.5, 0), (0, 90), (77, -90)]])
    for metric in ("hausdorff", "dtw"):
        degrees = np.degrees(pairwise(places, metric=metric) / EARTH_RADIUS)
        assert_allclose([*degrees[0], degrees[3, 4]], [0, 1, 180, 90, 90, 180], rtol=1e-6)


@pytest.mark.parametrize("metric", ["hausdorff", "dtw"])
def test_heights(metric):
    arrays = walks(2, 6, columns=3)
    assert_allclose(pairwise(planar(arrays), metric=metric), twins.matrix(metric, arrays, arrays), rtol=1e-6)
    flights = [array * (3, 3, 1e5) for array in arrays]
    for altitude, columns in ((True, 3), (None, 2)):
        seen = [flight[:, :columns] for flight in flights]
        found = pairwise(geographic(flights), metric=metric, altitude=altitude)
        assert_allclose(found, twins.matrix(metric, seen, seen, True), rtol=1e-6)


@pytest.mark.parametrize(("metric", "options"), PLANAR)
def test_close_tracks_at_earth_sized_coordinates(metric, options):
    line = walks(3, 1, 25, shortest=25)[0] * 1e4 + 6.4e6
    arrays = [line + 1e-3 * np.random.default_rng(seed).normal(size=line.shape) for seed in range(5)]
    options = {"radius": 2e-3} if "radius" in options else options
    expected = twins.matrix(metric, arrays, arrays, **options)
    assert_allclose(pairwise(planar(arrays), metric=metric, **options), expected, rtol=1e-5)


def test_long_sums_do_not_drift():
    line = np.c_[np.arange(5000.0), np.zeros(5000)]
    arrays = [line, line + np.array([0, 0.1]), *walks(0, 3)]
    assert pairwise(planar(arrays), metric="dtw")[0, 1] == pytest.approx(500, rel=1e-6)


def test_cosine_cost():
    arrays = [walk + 0.1 for walk in walks(4, 7, columns=5)]
    sequences = Sequences(np.vstack(arrays), offsets_of([len(array) for array in arrays]))
    expected = twins.matrix("dtw", arrays, arrays, cost="cosine")
    assert_allclose(pairwise(sequences, metric="dtw", cost="cosine"), expected, atol=1e-12)
    rows = Sequences(np.vstack([np.zeros((2, 5)), np.eye(5)[:3]]), np.arange(6))
    assert_allclose(pairwise(rows, metric="dtw", cost="cosine")[0], [0, 0, 1, 1, 1])


@pytest.mark.parametrize("directed", [False, True])
def test_sthd(directed):
    arrays = [np.c_[voyage, 600.0 * np.arange(len(voyage)) ** 1.5] for voyage in voyages(5, 6, 3)]
    tracks = Tracks.from_arrays(
        [a[:, :2] for a in arrays], [a[:, 2] + 1e4 * len(a) for a in arrays], geographic=True
    )
    lifted = [array * (1, 1, 200) for array in arrays]
    expected = twins.matrix("hausdorff", lifted, lifted, True, directed=directed)
    assert_allclose(pairwise(tracks, metric="sthd", speed=200, directed=directed), expected, rtol=1e-6)


def with_random_motion(arrays, seed, is_geographic=False):
    """The arrays with a speed and a course, and the same as tracks."""
    rng = np.random.default_rng(seed)
    arrays = [np.c_[array, rng.random((len(array), 2)) * (5, 360)] for array in arrays]
    speed, course = np.vstack(arrays)[:, 2:].T.copy()
    tracks = Tracks.from_arrays([array[:, :2] for array in arrays], geographic=is_geographic)
    return arrays, replace(tracks, speed=speed, course=course)


def test_velocity_hausdorff():
    arrays, tracks = with_random_motion(walks(6, 6), 6)
    lifted = [
        np.c_[x, y, 3 * v * np.sin(np.radians(c)), 3 * v * np.cos(np.radians(c))]
        for x, y, v, c in map(np.transpose, arrays)
    ]
    expected = twins.matrix("hausdorff", lifted, lifted)
    assert_allclose(pairwise(tracks, metric="velocity_hausdorff", horizon=3), expected, atol=1e-12)


@pytest.mark.parametrize("is_geographic", [False, True])
@settings(max_examples=15)
@given(seed=seeds, points=st.integers(2, 27))
def test_tmfd(is_geographic, seed, points):
    arrays, tracks = with_random_motion(walks(seed, 5, points, shortest=points), seed, is_geographic)
    options = {"weights": (0.5, 0.3, 0.2), "scales": (1e5 if is_geographic else 1.0, 2.0, 50.0)}
    expected = twins.matrix("tmfd", arrays, arrays, is_geographic, **options)
    assert_allclose(pairwise(tracks, metric="tmfd", points=points, **options), expected, rtol=1e-6)
