from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from wakeline import Tracks, WakelineError
from wakeline.identify.features import FAMILIES, Extractor, track_features
from wakeline.identify.statistics import SEGMENT_TYPES
from wakeline.identify.windows import FEWEST_POINTS, cut, whole
from wakeline.tracks import geodesy

MOTION = ("local", "global", "manoeuvre")


def one(points, times=None, **options):
    tracks = Tracks.from_arrays([points], None if times is None else [times], **options)
    return track_features(tracks, MOTION, step=1).row(0, named=True)


def line(count=60):
    return np.arange(count)[:, None] * [6.0, 8.0, 1.0]


def wander(seed, count=80):
    rng = np.random.default_rng(seed)
    heading, speed = np.cumsum(rng.normal(0, 0.2, count)), rng.uniform(9, 12, count)
    steps = np.column_stack([speed * np.sin(heading), speed * np.cos(heading), rng.uniform(0.5, 1, count)])
    return np.cumsum(steps, axis=0)


def slow_measures(points):
    v = np.diff(points, axis=0)
    speed, course = np.hypot(v[:, 0], v[:, 1]), geodesy.course_of(v[:, 0], v[:, 1])
    return {
        "speed": speed[1:],
        "acceleration": np.diff(speed),
        "climb": v[1:, 2],
        "turn": np.abs(geodesy.angle_difference(course[1:], course[:-1])),
        "sinuosity": (speed[1:] + speed[:-1]) / np.hypot(*(v[1:, :2] + v[:-1, :2]).T),
    }


@given(st.integers(0, 1000), st.integers(20, 200))
def test_global_features_match_their_slow_twin(seed, count):
    found = one(wander(seed, count))
    for name, values in slow_measures(wander(seed, count)).items():
        off, (low, high) = values - values.mean(), np.quantile(values, [0.25, 0.75])
        counts, edges = np.histogram(values, 10)
        expected = {
            "mean": values.mean(),
            "deviation": values.std(),
            "min": values.min(),
            "max": values.max(),
            "lower_quartile": low,
            "upper_quartile": high,
            "quartile_range": high - low,
            "mode": edges[counts.argmax() :][:2].mean(),
            "skewness": stats.skew(values),
            "kurtosis": stats.kurtosis(values),
            "variation": values.std() / max(abs(values.mean()), values.std() / 100),
            "autocorrelation": off[1:] @ off[:-1] / (off @ off),
        }
        assert {key: found[f"{name}_{key}"] for key in expected} == pytest.approx(
            expected, rel=2e-3, abs=1e-3
        )


@given(st.integers(0, 1000))
def test_local_features_match_their_slow_twin(seed):
    tracks, limits = Tracks.from_arrays([wander(seed)]), np.array([10.5, 1.0, 0.75, 8.0])
    found = Extractor(("local",), 1.0, limits).of_windows(tracks, whole(tracks)).reshape(16, 4)
    high = np.abs(np.array(list(slow_measures(wander(seed)).values())[:4]).T) > limits
    runs = [(kind, len(list(run))) for kind, run in groupby(high @ [8, 4, 2, 1])]
    for kind in range(len(SEGMENT_TYPES)):
        lengths = [length for which, length in runs if which == kind]
        expected = (
            [np.mean(lengths), np.std(lengths), len(lengths), sum(lengths) / len(high)] if lengths else 0
        )
        np.testing.assert_allclose(found[kind], expected, atol=1e-5)


def test_the_table_names_64_local_and_64_global_features():
    table = track_features(Tracks.from_arrays([line()], ids=["a"]))
    assert len(FAMILIES["local"]) == len(FAMILIES["global"]) == 64
    assert table.columns == ["track_id", *FAMILIES["local"], *FAMILIES["global"]]
    assert table.select("track_id", "speed_mean", "climb_mean", "turn_max").row(0) == ("a", 10, 1, 0)


def test_circling_in_a_wind_gives_the_airspeed_and_the_wind():
    time = np.arange(81.0)
    angle = np.radians(9) * time
    radius = 12 / np.radians(9)
    found = one(np.column_stack([radius * np.cos(angle) + 4 * time, radius * np.sin(angle), 2 * time]))
    assert (found["airspeed"], found["wind"], found["net_climb"]) == pytest.approx((12, 4, 2), rel=0.04)
    assert found["turn_one_way_over_4"] == pytest.approx(1, abs=1e-3)
    assert found["turn_mean_over_4"] == pytest.approx(9, rel=0.05)


@pytest.mark.parametrize("rows", [[0], [1], [30], [59], [20, 21], [20, 22], [5, 17, 40]])
def test_wild_points_leave_no_trace(rows):
    points = line()
    points[rows] += np.array([[300, -200, 150], [-500, 900, -80], [80, 0, 400]])[: len(rows)]
    found = one(points)
    assert (found["speed_max"], found["climb_max"], found["turn_max"]) == pytest.approx((10, 1, 0), abs=1e-4)


def test_a_position_at_null_island_is_wild_even_in_the_middle():
    points = np.column_stack([*geodesy.destination(150, -30, *line()[:, :2].T), line()[:, 2]])
    points[30, :2] = 0
    assert one(points, geographic=True)["speed_max"] == pytest.approx(10, rel=1e-4)


def test_stale_positions_go_but_a_halt_stays():
    stale = line()
    stale[20:26] = stale[19]
    assert one(stale)["speed_min"] == pytest.approx(10)
    halting = np.vstack([line(20), np.repeat(line(20)[-1:], 20, axis=0), line(40)[20:]])
    assert one(halting)["stop_rate"] == pytest.approx(1 / 3, abs=0.02)


def test_equal_times_give_no_infinite_speed():
    assert one(line()[[0, 1, 2, 9, 3, 4, 5]], [0, 1, 2, 2, 3, 4, 5])["speed_max"] == pytest.approx(10)


def test_courses_359_and_1_differ_by_2():
    courses = np.radians([359, 1] * 10)
    points = np.cumsum(np.column_stack([np.sin(courses), np.cos(courses)]), axis=0)
    assert one(points)["turn_max"] == pytest.approx(2, rel=1e-4)


@pytest.mark.parametrize("origin", [(0, 0), (179.999, 10), (-180, -60), (25, 89.999)])
def test_features_are_the_same_anywhere_on_earth(origin):
    points = wander(3)
    there = np.column_stack([*geodesy.destination(*origin, *points[:, :2].T), points[:, 2] + 500])
    found, expected = one(there, 1e9 + np.arange(80), geographic=True), one(points)
    for name in (*FAMILIES["global"], *FAMILIES["manoeuvre"]):
        assert found[name] == pytest.approx(expected[name], rel=1e-3, abs=1e-3), name


def test_short_still_and_flat_tracks():
    tracks = Tracks.from_arrays([line(1)[:, :2], np.ones((30, 2)), line()[:, :2]])
    table = track_features(tracks, MOTION)
    assert table["speed_mean"].to_list() == [None, 0, 10]
    assert table["climb_mean"].null_count() == 3
    assert not np.isinf(table.drop("track_id").to_numpy()).any()
    assert track_features(tracks[:0]).shape == (0, 129)


def test_missing_altitudes_are_bridged():
    tracks = Tracks.from_arrays([line()])
    patchy = replace(tracks, alt=np.where(np.arange(60) % 5 == 2, np.nan, tracks.alt))
    assert track_features(patchy).select("climb_min", "climb_max").row(0) == pytest.approx((1, 1))


def test_a_silence_of_years_costs_no_memory():
    assert one(line(6), [0, 1, 2, 1e9, 1e9 + 1, 1e9 + 2])["duration"] == 12


@given(st.lists(st.floats(0, 50), min_size=FEWEST_POINTS, max_size=200))
def test_windows_cover_a_track(gaps):
    time = np.cumsum(gaps)
    windows, shares, closed = cut(Tracks.from_arrays([line(len(time))], [time]), 60.0)
    assert (windows.lengths >= FEWEST_POINTS).all()
    assert ((shares > 0) & (shares <= 1)).all()
    assert all(
        end - 1 == first
        for (_, end), (first, _) in pairwise(zip(windows.first[closed], windows.end[closed], strict=True))
    )
    if time[-1] > time[0]:
        assert (windows.first[0], time[windows.end[-1] - 1]) == (0, time[-1])


@pytest.mark.parametrize("options", [{"families": ["colour"]}, {"families": []}, {"step": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(WakelineError, match=r"must"):
        track_features(Tracks.from_arrays([line()]), **options)
