import numpy as np
import pytest

from tests.routes.scenes import lane, planar, same_groups, turned
from wakeline import RouteFinder, Tracks
from wakeline.routes import discovery
from wakeline.simulate.harbor import simulate_harbor


def labels(tracks, **settings):
    return RouteFinder(**settings).fit(tracks).labels_.tolist()


def test_the_harbour_routes_are_found_and_most_strays_left_out():
    tracks, truth = simulate_harbor(400, 12)
    found = np.array(labels(tracks))
    assert same_groups(found[truth >= 0], truth[truth >= 0])
    assert (found[truth < 0] == -1).mean() >= 0.5


def test_opposite_directions_are_kept_apart():
    assert labels(planar(lane(12), lane(8, (1000, 0), (0, 0))), detail=0.1) == [0] * 12 + [1] * 8


def test_the_two_ways_round_a_loop_are_kept_apart():
    circle = 500 * np.column_stack([f(np.linspace(0, 2 * np.pi, 40)) for f in (np.cos, np.sin)])
    shifts = np.random.default_rng(0).normal(0, 8, (9, 2))
    assert (
        labels(planar([circle + s for s in shifts], [circle[::-1] + s for s in shifts[:6]]))
        == [0] * 9 + [1] * 6
    )


def test_dense_short_and_sparse_long_routes_are_found_together():
    near = lane(150, end=(200, 0), spread=1), lane(100, (0, 20), (200, 20), spread=1)
    far = lane(4, (0, 500), (50_000, 9000), spread=600)
    assert labels(planar(*near, far)) == [0] * 150 + [1] * 100 + [2] * 4


@pytest.mark.parametrize("count", [3, 5, 40, 300])
@pytest.mark.parametrize("spread", [0.5, 10, 30])
def test_a_single_route_stays_whole(count, spread):
    assert labels(planar(lane(count, spread=spread))) == [0] * count


def test_stretches_of_a_route_belong_to_it():
    cut = [points * (share, 1) for points, share in zip(lane(40), np.linspace(0.55, 0.8, 40), strict=True)]
    assert labels(planar(lane(30), cut)) == [0] * 70


def test_unrelated_tracks_make_no_route():
    ends = np.random.default_rng(0).uniform(0, 1000, (60, 2, 2))
    assert labels(planar([np.linspace(*pair, 10) for pair in ends])) == [-1] * 60


def test_detail_gives_coarser_or_finer_routes():
    tracks = planar(
        lane(20, spread=0.3), lane(20, (0, 1.8), (1000, 1.8), 0.3), lane(20, (0, 50), (1000, 50), 0.3)
    )
    assert [max(labels(tracks, detail=detail)) + 1 for detail in (0.2, 1, 2)] == [1, 2, 3]


def test_copying_every_track_changes_no_route():
    lanes = lane(10, spread=15), lane(6, (0, 400), (900, 700), spread=15)
    assert labels(planar(*lanes * 4)) == labels(planar(*lanes)) * 4 == ([0] * 10 + [1] * 6) * 4


def test_one_point_and_still_tracks_are_on_no_route():
    still = [np.full((count, 2), 7.0) for count in (1, 1, 1, 9, 9, 9)]
    assert labels(planar(lane(5), still)) == [0] * 5 + [-1] * 6


def test_equal_times_do_no_harm():
    [route] = RouteFinder().fit(Tracks.from_arrays(lane(4), [np.zeros(25)] * 4)).routes_
    assert (route.count, route.speed, route.duration) == (4, 0, 0)


def test_neither_longitude_nor_order_nor_threads_matter():
    tracks = simulate_harbor(150, 6).tracks
    found, order = labels(tracks, threads=1), np.random.default_rng(0).permutation(len(tracks))
    assert labels(turned(tracks, 177.0), threads=2) == found
    assert same_groups(labels(tracks[order]), np.array(found)[order])


def test_batches_find_busy_and_quiet_routes_without_the_full_matrix(monkeypatch):
    for name, value in {"MOST_AT_ONCE": 120, "BATCH": 100, "INNER": 70}.items():
        monkeypatch.setattr(discovery, name, value)
    sizes, find = [], discovery.find_bundles
    monkeypatch.setattr(discovery, "find_bundles", lambda s, *rest: sizes.append(len(s)) or find(s, *rest))
    ends = np.random.default_rng(0).uniform(0, 5000, (52, 2, 2))
    counts = [400, 300] + [6] * 50
    tracks = planar(*(lane(count, *pair, seed=count) for count, pair in zip(counts, ends, strict=True)))
    assert same_groups(labels(tracks), np.repeat(np.arange(52), counts))
    assert max(sizes) <= 120


def test_close_lanes_are_told_apart_though_their_ends_vary_more():
    random, along = np.random.default_rng(0), np.linspace(0, 1, 25)
    sides = np.repeat([0, 15], [40, 30]) + random.normal(0, 1.5, 70)
    ends = random.normal((0, 1000), 60, (70, 2))
    lanes = [
        np.column_stack((a + along * (b - a), 0 * along + y)) for (a, b), y in zip(ends, sides, strict=True)
    ]
    assert labels(planar(lanes)) == [0] * 40 + [1] * 30
