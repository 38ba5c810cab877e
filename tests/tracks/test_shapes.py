"""Stops, resampling and simplification."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wakeline as wl
from tests.tracks.scenes import changed, leg, messy, raw, then


def two_calls():
    table = then(leg(), count=11, speed=0.01)
    return then(then(then(table), count=41, speed=0.01))


def test_stops_are_found_with_their_place_and_length():
    table = two_calls()
    stops = wl.find_stops(raw(leg("runner"), table), duration=240, radius=50)
    assert stops["track_id"].to_list() == ["a", "a"]
    assert stops["duration"].to_list() == [300, 1200]
    assert stops["lon"][0] == pytest.approx(table["lon"][64], abs=1e-5)
    assert wl.find_stops(raw(table), duration=600, radius=50)["duration"].to_list() == [1200]
    assert wl.find_stops(raw(leg())).is_empty()


def test_a_jump_does_not_end_a_stop():
    stops = wl.find_stops(raw(changed(two_calls(), "lat", 150, 54.0)), duration=600, radius=50)
    assert stops.select("duration", "points").rows() == [(1200, 40)]


@given(st.integers(0, 1000), st.floats(0, 2000))
def test_no_stop_is_shorter_than_asked(seed, duration):
    assert (wl.find_stops(raw(messy(seed)), duration=duration)["duration"] >= duration).all()


def test_resampling_by_time_and_by_distance():
    tracks = wl.Tracks.from_arrays([[[0, 0], [1, 0], [1, 3]], [[5, 5]]], [[0, 10, 20], [7]])
    by_time = wl.resample(tracks, 5)
    assert by_time.time.tolist() == [0, 5, 10, 15, 20, 7]
    assert by_time.y.tolist() == [0, 0, 0, 1.5, 3, 5]
    by_distance = wl.resample(tracks, points=5, by="distance")
    assert by_distance.y.tolist() == pytest.approx([0, 0, 1, 2, 3, 5, 5, 5, 5, 5])


def test_resampling_goes_the_short_way_round():
    table = pl.DataFrame(
        {"track_id": "a", "time": [0, 2], "lon": [179.5, -179.5], "lat": 0, "course": [359, 1]}
    )
    middle = wl.resample(raw(table), points=3).to_polars().row(1, named=True)
    assert (abs(middle["lon"]), middle["course"]) == pytest.approx((180, 0))


@pytest.mark.parametrize(
    "options",
    [{}, {"every": 1, "points": 2}, {"every": 0}, {"every": "1min"}, {"points": 2.5}, {"every": 1e-12}],
)
def test_resampling_refuses_what_it_cannot_do(options):
    with pytest.raises(wl.WakelineError):
        wl.resample(raw(leg()), **options)


def plain_simplify(points, times, tolerance, time_aware):
    line = points[-1] - points[0]
    shares = (
        (times - times[0]) / (times[-1] - times[0])
        if time_aware
        else (points - points[0]) @ line / (line @ line)
    )
    errors = np.linalg.norm(points - points[0] - np.clip(shares, 0, 1)[:, None] * line, axis=1)
    if len(points) < 3 or errors.max() <= tolerance:
        return [times[0], times[-1]]
    at = errors.argmax()
    first = plain_simplify(points[: at + 1], times[: at + 1], tolerance, time_aware)
    return first[:-1] + plain_simplify(points[at:], times[at:], tolerance, time_aware)


@given(st.integers(0, 1000), st.floats(0.01, 5), st.booleans(), st.sampled_from([2, 3]))
def test_simplify_equals_the_recursive_definition(seed, tolerance, time_aware, axes):
    random = np.random.default_rng(seed)
    points, times = random.normal(size=(60, axes)).cumsum(axis=0), random.uniform(1, 3, 60).cumsum()
    simple = wl.simplify(wl.Tracks.from_arrays([points], [times]), tolerance, time_aware=time_aware)
    assert simple.time.tolist() == plain_simplify(points, times, tolerance, time_aware)


def test_only_the_time_aware_form_keeps_a_change_of_speed():
    tracks = raw(then(leg(origin=(179.95, 0.0)), speed=2.0), leg("lone", count=1))
    assert wl.simplify(tracks, 20).lengths.tolist() == [2, 1]
    assert wl.simplify(tracks, 20, time_aware=True).lengths.tolist() == [3, 1]
