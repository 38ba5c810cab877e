"""Shapes, blocks, options, awkward tracks and refusals."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

import wakeline as wl
from tests.distances.scenes import geographic, planar, voyages, walks
from wakeline import Tracks, WakelineError
from wakeline.distances.matrix import pairwise
from wakeline.distances.options import METRICS, resolve_options
from wakeline.distances.pair import distance
from wakeline.distances.sequences import Sequences

EVERY = [*((metric, {}) for metric in METRICS), ("dtw", {"cost": "cosine"})]


@pytest.mark.parametrize("metric", ["hausdorff", "dtw"])
@pytest.mark.parametrize("count", [1, 2, 4, 5, 17, 400])
def test_layouts_and_threads_agree(metric, count):
    tracks = planar(walks(0, count, 60))
    square = pairwise(tracks, metric=metric, threads=1)
    assert_array_equal(pairwise(tracks, metric=metric, condensed=True, threads=3), squareform(square))
    assert_array_equal(pairwise(tracks, tracks, metric), square)
    for part in (slice(3), slice(1, 250)):
        assert_array_equal(pairwise(tracks, tracks[part], metric), square[:, part])
        assert_array_equal(pairwise(tracks[part], tracks, metric), square[part])


@pytest.mark.parametrize(("metric", "options"), EVERY)
def test_blocks_with_resolved_options_equal_the_whole(metric, options):
    tracks = geographic(voyages(0, 20, 2))
    settled = json.loads(json.dumps(resolve_options(tracks, metric=metric, **options)))
    whole = pairwise(tracks, metric=metric, **options)
    assert_array_equal(pairwise(tracks[:7], tracks[7:], metric, **settled), whole[:7, 7:])
    assert_array_equal(pairwise(tracks[:3], tracks[7:9], metric, **settled), whole[:3, 7:9])


@pytest.mark.parametrize(("metric", "options"), EVERY)
def test_shifting_longitudes_changes_nothing(metric, options):
    tracks = geographic(voyages(1, 8, 0.5))
    shifted = replace(tracks, x=(tracks.x + 100) % 360 - 180)
    here, there = (pairwise(each, metric=metric, **options) for each in (tracks, shifted))
    assert_allclose(here, there, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(("metric", "options"), EVERY)
def test_single_points_standstills_and_equal_times(metric, options):
    arrays = [[(0, 0)], [(0, 0)] * 5, [(0, 0), (0, 1), (1, 1)], [(0, 0), (0, 1), (1, 1)], [(3, 3)]]
    tracks = Tracks.from_arrays(arrays, [[0], range(5), [0, 0, 0], [7, 7, 7], [9]], geographic=True)
    found = pairwise(tracks, metric=metric, **options)
    assert np.isfinite(found).all()
    assert found[2, 3] == 0 < found[0, 4]
    assert not pairwise(geographic([[(0, 0)] * 3] * 5), metric=metric, **options).any()


@pytest.mark.parametrize(("metric", "options"), EVERY)
def test_no_tracks(metric, options):
    tracks = geographic(voyages(0, 5, 1))
    assert pairwise(tracks[:0], metric=metric, **options).shape == (0, 0)
    assert pairwise(tracks, planar([]), metric, **options).shape == (5, 0)
    assert pairwise(planar([]), tracks, metric, **options).shape == (0, 5)


def test_courses_359_and_1_differ_by_2():
    tracks = geographic([[(0, 0), (0, 1), (0, 2)]] * 5)
    tracks = replace(tracks, course=np.repeat([359.0, 1, 3, 180, 360], 3))
    found = pairwise(tracks, metric="tmfd", weights=(0, 0, 1), scales=(1, 1, 1))
    assert_allclose(found[0], [0, 2, 4, 179, 1])
    cosine = pairwise(tracks, metric="dtw", cost="cosine")
    assert cosine[0, 1] == pytest.approx(cosine[1, 2])


@pytest.mark.parametrize(
    ("metric", "options"), [("sthd", {}), ("velocity_hausdorff", {}), ("tmfd", {}), EVERY[-1]]
)
def test_motion_sets_apart_tracks_on_one_path(metric, options):
    path, times = np.c_[np.linspace(0, 1, 30), np.zeros(30)], 300.0 * np.arange(30)
    arrays = [path, path + np.array([0, 1e-3]), path[::-1], path, path]
    tracks = Tracks.from_arrays(arrays, [times, times + 1e6, times, times / 2, times], geographic=True)
    _, beside, backwards, faster, _ = pairwise(tracks, metric=metric, **options)[0]
    assert min(backwards, faster) > 10 * beside


def test_gaps_in_altitude_are_bridged_and_its_absence_is_refused():
    arrays = [
        [(0, 0, np.nan), (0, 1, 500), (0, 2, np.nan)],
        [(0, 0, 0), (0, 1, 0), (0, 2, 0)],
        [(0, 0, np.nan)],
    ]
    assert pairwise(geographic(arrays[:2]), altitude=True)[0, 1] == 500
    assert pairwise(planar(arrays[:2]))[0, 1] == 0
    with pytest.raises(WakelineError, match="'2' has no altitude"):
        pairwise(geographic(arrays), altitude=True)


def test_a_small_directed_matrix_is_not_mirrored():
    tracks = planar([[(0, 0)], [(0, 0), (3, 4)]])
    assert pairwise(tracks, directed=True).tolist() == [[0, 0], [5, 0]]


def test_a_gap_point_with_latitude_first_is_refused():
    with pytest.raises(WakelineError, match="longitude first"):
        pairwise(geographic(voyages(0, 2, 1)), metric="erp", gap=(50, 170))


def test_read_only_columns():
    tracks = planar(walks(0, 6))
    expected = pairwise(tracks)
    tracks.x.flags.writeable = False
    assert_array_equal(pairwise(tracks), expected)


def test_distance_takes_lists_views_and_tracks():
    assert distance([(0, 0)], [(3, 4)]) == distance(np.array([(0, 0)]), np.array([(3, 4)])) == 5
    p, q = walks(0, 2, shortest=9)
    assert distance(p[::2], np.asfortranarray(q), "dtw") == distance(planar([p[::2]]), planar([q]), "dtw")
    assert distance(p, q, "lcss") == pairwise(planar([p, q]), metric="lcss")[0, 1]


@pytest.mark.parametrize(
    "q",
    [np.empty((0, 2)), np.zeros((3, 3)), np.zeros(3), np.full((2, 2), np.nan), "text", [[1], [1, 2]], None],
)
def test_distance_refuses_bad_arrays(q):
    with pytest.raises(WakelineError):
        distance(np.zeros((3, 2)), q)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "euclid"}, "Choose from hausdorff"),
        ({"metric": "dtw", "window": 3}, "no option 'window'.*band"),
        ({"metric": "dtw", "band": -1}, "band must be"),
        ({"metric": "dtw", "band": 0.1}, "band must be"),
        ({"metric": "dtw", "cost": "abs"}, "cost must be"),
        ({"metric": "lcss", "radius": 0}, "radius must be"),
        ({"metric": "sthd", "speed": np.nan}, "speed must be"),
        ({"metric": "erp", "gap": (1, 2, 3)}, "needs 2 coordinates"),
        ({"metric": "tmfd", "weights": (1, 1, 1)}, "add up to 1"),
        ({"directed": True, "condensed": True}, "symmetric"),
        ({"threads": 0}, "threads"),
        ({"b": geographic([[(0, 0)]])}, "planar"),
        ({"b": [np.zeros((2, 2))]}, "takes Tracks"),
        ({"b": "dtw"}, "Write metric=.dtw."),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(WakelineError, match=message):
        pairwise(planar(walks(0, 3)), **options)


@pytest.mark.parametrize(
    ("values", "offsets"),
    [(np.zeros((4, 2)), offsets) for offsets in ([0, 5], [0, 2, 2, 4], [1, 4], [0, 3, 2, 4], [0.0, 4.0], [])]
    + [(values, [0, 4]) for values in (np.zeros(4), np.zeros((4, 33)), np.full((4, 2), np.inf))],
)
def test_bad_sequences(values, offsets):
    with pytest.raises(WakelineError):
        Sequences(values, offsets)


def test_a_million_tracks_are_refused_with_the_size_and_the_way():
    million = Sequences(np.zeros((10**6, 2)), np.arange(10**6 + 1))
    with pytest.raises(WakelineError, match=r"8,000\.0 GB.*nearest"):
        pairwise(million)


def test_common_slips_get_their_own_message():
    tracks = wl.Tracks.from_arrays([np.zeros((2, 2))] * 5)
    with pytest.raises(wl.WakelineError, match="Write k=3"):
        wl.nearest(tracks, 3)
    with pytest.raises(wl.WakelineError, match="no points"):
        wl.distance(np.zeros((0, 2)), np.zeros((2, 2)))
