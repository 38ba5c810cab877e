from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.activity.grouping.scenes import TIME, crossing, line, scene
from wakeline import Tracks, WakelineError, find_groups
from wakeline.activity.grouping.kinds import kinds_of
from wakeline.activity.groups import find_groups_over_time
from wakeline.simulate.deck import simulate_deck
from wakeline.tracks.geodesy import destination

AUTOMATIC = ["motion", "ga-lcvqe"]


@pytest.mark.parametrize("method", AUTOMATIC)
@pytest.mark.parametrize("unit", [0.001, 1, 40])
def test_crossing_groups_are_told_apart_in_any_unit(method, unit):
    paths, truth = crossing()
    assert find_groups(scene([path * unit for path in paths], noise=0.03 * unit), method).tolist() == truth


@pytest.mark.parametrize("method", AUTOMATIC)
@pytest.mark.parametrize("place", [(10, 50), (180, 0), (0, 89.9999)])
def test_geographic_tracks_give_the_same_groups_anywhere(method, place):
    paths, truth = crossing()
    degrees = [np.column_stack(destination(*place, *(path.T + 0.01))) for path in paths]
    assert find_groups(Tracks.from_arrays(degrees, [TIME] * 7, geographic=True), method).tolist() == truth


@pytest.mark.parametrize("method", AUTOMATIC)
def test_one_group_and_all_alone_are_both_possible(method):
    assert set(find_groups(scene([line((0, side), (1, 0)) for side in range(5)]), method)) == {0}
    spokes = [line((0, 0), (np.cos(angle), np.sin(angle))) for angle in np.arange(6)]
    assert find_groups(scene(spokes), method).tolist() == list(range(6))


def test_noise_of_half_a_step_hides_no_group():
    paths = [line((0, y), (2, 0)) for y in (0, 3, 6)] + [line((x, -40), (0, 2)) for x in (30, 33, 90)]
    assert find_groups(scene([path[:24] for path in paths], time=TIME[:24], noise=0.5)).tolist() == [
        0,
        0,
        0,
        1,
        1,
        2,
    ]


def test_random_strangers_are_nearly_always_alone():
    random = np.random.default_rng(1)
    scenes = [[line(random.uniform(0, 100, 2), random.normal(0, 1, 2)) for _ in range(20)] for _ in range(20)]
    assert np.mean([find_groups(scene(paths)).max() + 1 for paths in scenes]) > 19.5


def test_groups_of_uneven_spacing_in_parallel_lanes():
    sides = [0, 1, 30, 33, 60, 61.5, 63, 90]
    assert find_groups(scene([line((0, y), (1.5, 0)) for y in sides])).tolist() == [0, 0, 1, 1, 2, 2, 2, 3]


def test_courses_either_side_of_north_are_alike():
    paths = [line((0, 0), (-0.017, 1)), line((-0.5, 0), (0.017, 1)), line((1, 40), (0, -1))]
    assert find_groups(scene(paths)).tolist() == [0, 0, 1]


def test_the_same_way_at_another_time_or_height_is_no_group():
    path = line((0, 0), (1, 0))
    assert find_groups(Tracks.from_arrays([path, path + 0.5], [TIME, TIME + 100])).tolist() == [0, 1]
    flights = [
        np.column_stack([path + side, np.full(len(path), alt)]) for side, alt in [(0, 0), (1, 0), (0, 50)]
    ]
    assert find_groups(Tracks.from_arrays(flights)).tolist() == [0, 0, 1]


def test_reports_need_not_be_simultaneous_or_equally_frequent():
    random = np.random.default_rng(2)
    times = [np.sort(random.uniform(0, 40, count)) for count in (200, 30, 60)]
    paths = [line((0, 0), (1, 0), times[0]), line((0, 1), (1, 0), times[1]), line((40, 0), (-1, 0), times[2])]
    assert find_groups(Tracks.from_arrays(paths, times)).tolist() == [0, 0, 1]


def test_a_copied_track_does_not_shrink_the_scale():
    paths, truth = crossing()
    assert find_groups(scene([*paths, paths[-1], paths[-2]], noise=0)).tolist() == [*truth, 3, 2]


def test_a_given_spacing_replaces_that_of_the_data():
    tracks = scene([line((0, 0), (1, 0)), line((0, 30), (1, 0))])
    assert find_groups(tracks).tolist() == [0, 1]
    assert find_groups(tracks, spacing=20).tolist() == [0, 0]


@pytest.mark.parametrize("method", AUTOMATIC)
def test_degenerate_tracks(method):
    assert find_groups(Tracks.from_arrays([]), method).tolist() == []
    assert find_groups(Tracks.from_arrays([[[1, 2]]]), method).tolist() == [0]
    paths, truth = crossing()
    odd = [np.array([[90.0, 90]]), np.full((80, 2), -70.0), np.array([[50.0, -60], [51, -60]])]
    tracks = Tracks.from_arrays(paths + odd, [TIME] * 7 + [[3.3], TIME, [7, 7]])
    assert find_groups(tracks, method).tolist()[:8] == [*truth, 4]
    assert len(set(find_groups(Tracks.from_arrays([np.zeros((9, 2)), np.full((9, 2), 500)]), method))) == 2


def test_a_stray_time_costs_no_memory():
    paths, truth = crossing()
    times = [TIME + 1.7e9] * 6 + [np.r_[0, TIME[1:] + 1.7e9]]
    assert find_groups(Tracks.from_arrays(paths, times)).tolist() == truth


@pytest.mark.parametrize("method", AUTOMATIC)
def test_two_tows_side_by_side_keep_one_aircraft_and_tractor_each(method):
    paths = [line((lead, side), (1.5, 0)) for side in (0, 14) for lead in (0, 8)]
    assert find_groups(scene(paths, ["Aircraft", "tow tractor"] * 2), method).tolist() == [0, 0, 1, 1]


def test_constraints_bind_aircraft_and_vehicles_only():
    def groups(types, **settings):
        return find_groups(scene([line((0, 0), (1, 0)), line((0, 1), (1, 0))], types), **settings).max() + 1

    for types in (["aircraft", "helicopter"], ["tow_tractor"] * 2):
        assert groups(types) == 2
        assert groups(types, exclusive=[]) == 1
    for types in (
        None,
        ["", ""],
        ["person"] * 2,
        ["truck driver"] * 2,
        ["cargo"] * 2,
        ["tug"] * 2,
        ["car", "van"],
    ):
        assert groups(types) == 1
    assert groups(["cargo", "ladder"], exclusive=[["Cargo", "ladder"]]) == 2


def test_road_vehicles_drive_in_convoy_except_on_an_apron():
    convoy = [line((-30 * place, 0), (15, 0)) for place in range(3)] + [line((0, 900), (0, 12))]
    assert find_groups(scene(convoy, ["fuel truck"] * 4)).tolist() == [0, 0, 0, 1]
    for other in ("aircraft", "forklift"):
        assert find_groups(scene(convoy, ["fuel truck"] * 3 + [other])).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("names", [("w", "h"), ("Width", "Height")])
def test_boxes_link_cargo_at_rest_but_not_parked_cars(names):
    def groups(types):
        tracks = scene([line((0, side), (0, 0)) for side in (0, 2.5)], types)
        extra = tracks.extra.with_columns(pl.lit(4.0).alias(name) for name in names)
        return find_groups(replace(tracks, extra=extra)).tolist()

    assert groups(["cart", "cargo"]) == [0, 0]
    assert groups(["car", "car"]) == groups(["car", "van"]) == [0, 1]


@pytest.mark.parametrize("method", AUTOMATIC)
def test_scenes_are_grouped_apart(method):
    paths, truth = crossing()
    tracks = replace(scene(paths * 2), extra=pl.DataFrame({"Scene": np.repeat(["b", "a"], 7 * len(TIME))}))
    assert find_groups(tracks, method).tolist() == truth + [4 + label for label in truth]
    members = [sorted(map(int, ids)) for ids in find_groups_over_time(tracks)["track_ids"].to_list()]
    assert sorted(members) == [[0, 1, 2], [3, 4], [5], [6], [7, 8, 9], [10, 11], [12], [13]]


def test_a_given_spacing_groups_people_who_all_stand_still():
    tracks = scene([line((x, 0), (0, 0)) for x in (0, 0.8, 1.6, 20, 20.8)], ["person"] * 5)
    assert find_groups(tracks, spacing=0.8).tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("setting", [{"exclusive": 3}, {"exclusive": [None]}, {"seed": -1}])
def test_a_setting_of_the_wrong_kind_is_named(setting):
    with pytest.raises(WakelineError, match=next(iter(setting))):
        find_groups(scene(crossing()[0]), **setting)


@given(
    st.lists(st.sampled_from(["aircraft", "helicopter", "tractor", "cart", "person"]), min_size=2, max_size=9)
)
def test_no_constraint_is_ever_broken(types):
    tracks = scene([line((0, 0.3 * place), (1, 0)) for place in range(len(types))], types)
    cliques = kinds_of(tracks).clique
    groups = [np.flatnonzero(find_groups(tracks) == label) for label in range(len(types))]
    groups += [np.array(ids, int) for ids in find_groups_over_time(tracks)["track_ids"].to_list()]
    for members in groups:
        assert np.bincount(cliques[members] + 1)[1:].max(initial=0) <= 1


@pytest.mark.parametrize("boxes", [True, False])
def test_simulated_crews(boxes):
    deck = simulate_deck(["guided_towing", "cargo_loading", "ladder_moving"], bystanders=0, broken=0, seed=3)
    tracks = deck.tracks if boxes else replace(deck.tracks, extra=deck.tracks.extra.select(pl.col("type")))
    assert find_groups(tracks).tolist() == deck.groups.tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "best"}, "Choose from"),
        ({"method": "kmeans"}, "need a count"),
        ({"count": 2}, "take none"),
        ({"method": "lcvqe", "count": 8}, "from 1 .* to 7"),
        ({"spacing": float("nan")}, "above 0"),
        ({"method": "ga", "spacing": 1}, "takes no spacing"),
        ({"exclusive": ["a", ["a", "b"]]}, "two sets"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(WakelineError, match=message):
        find_groups(scene(crossing()[0]), **settings)


def test_real_people_are_grouped_better_than_by_a_threshold(data):
    from benchmarks.groups import by_threshold, labelled_scenes, pairwise_f1

    for _, tracks, truth in labelled_scenes(data / "activity" / "eth_ucy"):
        assert pairwise_f1((truth, find_groups(tracks))) > pairwise_f1((truth, by_threshold(tracks))) + 0.02
