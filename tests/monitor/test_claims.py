"""Targets whose reported speed or course is not what their positions show."""

import copy
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wakeline as wl
from wakeline.tracks.motion import with_motion

SPEED, POINTS = 8.0, 120


def voyages(count, seed, geographic=False, noise=1.0):
    """Quarter circles, both ways, with the true speed and course of each point."""
    random = np.random.default_rng(seed)
    angles = np.array([np.linspace(0, np.pi / 2, POINTS)[:: (-1) ** index] for index in range(count)])
    radii, speeds = random.normal(6000, 40, (count, 1)), SPEED * random.lognormal(0, 0.03, (count, 1))
    lines = np.stack([radii * np.sin(angles), radii * np.cos(angles)], axis=2)
    lines += random.normal(0, noise, lines.shape)
    if geographic:
        lines = lines / [111_195 * np.cos(np.radians(60)), 111_195] + [-30, 60]
    times = np.abs(angles - angles[:, :1]) * radii / speeds
    tracks = wl.Tracks.from_arrays(list(lines), list(times), geographic=geographic)
    courses = np.degrees(angles) + 90 + 180 * (np.arange(count)[:, None] % 2)
    return replace(tracks, speed=speeds.ravel().repeat(POINTS), course=courses.ravel() % 360)


def fit(tracks):
    return wl.Monitor(0.02, units="si").fit(tracks, np.arange(len(tracks)) % 2)


def contradicted(monitor, tracks):
    return monitor.predict(tracks)["reason"].str.starts_with("Unusual reported").fill_null(False).to_numpy()


def derived(tracks):
    unknown = np.full(tracks.n_points, np.nan)
    return with_motion(replace(tracks, speed=unknown, course=unknown))


def places(tracks):
    return np.arange(tracks.n_points) % POINTS


@pytest.fixture(scope="module")
def monitor():
    return fit(voyages(200, 0))


@pytest.fixture(scope="module")
def today():
    return voyages(20, 1)


@pytest.mark.parametrize("factor", [1.5, 0.6])
def test_a_false_speed_alarms_and_the_reason_gives_both_speeds(monitor, today, factor):
    verdicts = monitor.predict(replace(today, speed=factor * today.speed))
    pattern = r"^Unusual reported speed .* It reports ([\d.]+) m/s, and its positions show ([\d.]+) m/s"
    reported, shown = (verdicts["reason"].str.extract(pattern, group).cast(float) for group in (1, 2))
    assert verdicts["cause"].to_list() == ["speed"] * 20
    assert shown.to_numpy() == pytest.approx(today.speed[::POINTS], rel=0.03)
    assert reported.to_numpy() == pytest.approx(factor * today.speed[::POINTS], rel=0.01)


@pytest.mark.parametrize("geographic", [False, True])
@pytest.mark.parametrize("turn", [180, 120])
def test_a_false_course_alarms_on_a_lane_that_is_used_both_ways(geographic, turn):
    monitor, today = fit(voyages(200, 0, geographic)), voyages(20, 1, geographic)
    verdicts = monitor.predict(replace(today, course=(today.course + turn) % 360))
    angles = verdicts["reason"].str.extract(r"^Unusual reported course .* a course (\d+)° off").cast(float)
    assert verdicts["cause"].to_list() == ["course"] * 20
    assert angles.to_numpy() == pytest.approx(turn, abs=4)
    assert not contradicted(monitor, today).any()


def test_the_reason_says_when_the_reports_went_wrong(monitor, today):
    late = places(today) >= POINTS // 2
    verdicts = monitor.predict(replace(today, speed=np.where(late, 2, 1) * today.speed))
    began = verdicts["reason"].str.extract(r" from ([\d,.]+) s ").str.replace(",", "").cast(float)
    assert began.to_numpy() / today.ends == pytest.approx(0.53, abs=0.07)


def test_one_wrong_report_raises_no_alarm_even_at_a_high_risk(today):
    loose = wl.Monitor(0.2).fit(voyages(1000, 0), np.arange(1000) % 2)
    wrong = places(today) == 50 + today.owners  # At a checkpoint in some tracks, between two in others.
    for column, value in (("speed", 50.0), ("speed", 0.0), ("course", 315.0)):
        spoiled = replace(today, **{column: np.where(wrong, value, getattr(today, column))})
        assert not contradicted(loose, spoiled).any()


@pytest.mark.parametrize("every", [4, 15, 40])
def test_true_reports_agree_at_any_rate(monitor, today, every):
    assert not contradicted(monitor, today.keep_points(places(today) % every == 0)).any()


def test_speeds_derived_from_noisy_or_wild_positions_agree_with_them(monitor, today):
    wild = replace(today, x=today.x + 900.0 * (places(today) % 4 == 3))
    for tracks in (voyages(20, 1, noise=60.0), wild):
        assert not contradicted(monitor, derived(tracks)).any()


def test_a_sparse_track_that_slows_down_agrees_with_the_report_at_either_end_of_a_step(monitor, today):
    sparse = today.keep_points((places(today) % 5 == 0) & (places(today) < 45))
    slowing = derived(replace(sparse, time=np.tile(20 * 1.5 ** np.arange(9), 20)))
    ahead = replace(slowing, speed=slowing.speed / 1.5)
    assert not (contradicted(monitor, slowing) | contradicted(monitor, ahead)).any()


def test_a_speed_is_not_judged_by_a_report_with_another_course(monitor, today):
    astray = replace(today, speed=1.5 * today.speed, course=(today.course + 45) % 360)
    assert not contradicted(monitor, astray).any()


@pytest.mark.parametrize(("column", "value"), [("speed", np.nan), ("speed", -1.0), ("course", 511.0)])
def test_reports_that_are_not_available_are_no_contradiction(monitor, today, column, value):
    assert not contradicted(monitor, replace(today, **{column: np.full(today.n_points, value)})).any()


def test_a_history_with_speeds_in_another_unit_keeps_the_risk():
    def in_knots(tracks):
        return replace(tracks, speed=1.944 * tracks.speed)

    assert fit(in_knots(voyages(400, 0))).predict(in_knots(voyages(400, 1)))["outlier"].mean() <= 0.04


def test_ships_that_report_too_little_do_not_excuse_one_that_reports_too_much(today):
    history = voyages(400, 0)
    monitor = fit(replace(history, speed=np.where(history.owners < 4, 0.3, 1) * history.speed))
    assert contradicted(monitor, replace(today, speed=1.5 * today.speed)).all()


def test_a_stream_agrees_with_predict_and_needs_no_reports(monitor, today):
    false = replace(today, speed=1.5 * today.speed)
    points, stream = false.to_polars().sort("time"), monitor.stream()
    for batch in points.iter_slices(37):
        stream.update(batch)
    assert_frame_equal(stream.finish().sort("track_id"), monitor.predict(false).sort("track_id"))
    bare = monitor.stream().update(points.drop("speed", "course"))
    assert not bare["reason"].str.contains("reported").any()
    with pytest.raises(wl.WakelineError, match="speeds and courses numbers"):
        monitor.stream().update(points.with_columns(course=pl.lit("NNE")))


def test_a_track_that_was_marked_ordinary_stops_alarming(monitor, today):
    false, monitor = replace(today, speed=1.5 * today.speed)[:1], copy.deepcopy(monitor)
    assert monitor.predict(false)["outlier"].all()
    assert not monitor.add_ordinary(false).predict(false)["outlier"].any()
