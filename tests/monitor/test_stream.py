from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wakeline as wl
from wakeline.monitor.calibration import WINDOW, Calibration
from wakeline.simulate.patterns import simulate_patterns


def last_rows(verdicts):
    return verdicts.group_by("track_id").last().sort("track_id")


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), size=st.integers(20, 3000))
def test_any_interleaving_and_batching_gives_the_verdicts_of_predict(monitor, mixed, seed, size):
    tracks = mixed.tracks
    turns = np.random.default_rng(seed).random((len(tracks), 50)).cumsum(axis=1).ravel()
    points, stream = tracks.to_polars()[np.argsort(turns)], monitor.stream()
    verdicts = pl.concat(stream.update(batch) for batch in points.iter_slices(size))
    assert verdicts["track_id"].equals(points["track_id"])
    assert verdicts.equals(monitor.stream().update(points))
    assert last_rows(verdicts).equals(monitor.predict(tracks).sort("track_id"))
    assert stream.finish().sort("track_id").equals(last_rows(verdicts))


def test_one_point_at_a_time_equals_one_batch(harbor_monitor, today):
    points, stream = today.tracks[today.labels == -1][:3].to_polars(), harbor_monitor.stream()
    verdicts = pl.concat(stream.update(point) for point in points.iter_slices(1))
    assert verdicts.equals(harbor_monitor.stream().update(points))
    assert verdicts["outlier"].any()


def test_a_large_shuffled_batch_comes_back_in_its_own_order(monitor):
    tracks = simulate_patterns(1100, 30, seed=5).tracks
    points, order = tracks.to_polars(), np.random.default_rng(0).permutation(tracks.n_points)
    verdicts = monitor.stream().update(points)
    assert monitor.stream().update(points[order]).equals(verdicts[order])
    assert last_rows(verdicts).equals(monitor.predict(tracks).sort("track_id"))


def test_p_values_never_rise_and_alarms_stand(monitor, mixed):
    verdicts = monitor.stream().update(mixed.tracks)
    assert (np.diff(verdicts["p_value"].to_numpy().reshape(-1, 50)) <= 0).all()
    assert (verdicts["outlier"] == (verdicts["p_value"] <= monitor.risk_)).all()


def test_only_id_time_and_position_are_needed(harbor_monitor, today):
    points = today.tracks[:10].to_polars()
    expected = harbor_monitor.stream().update(points)
    for table in points.select("lat", "lon", "time", "track_id"), points.to_pandas():
        assert harbor_monitor.stream().update(table).equals(expected)
    assert harbor_monitor.stream().update(points.clear()).schema == expected.schema


def test_unusable_repeated_and_late_points_are_counted_and_change_nothing(monitor, mixed):
    points, stream = mixed.tracks[:1].to_polars(), monitor.stream()
    expected = monitor.stream().update(points)
    bad = pl.concat(
        [points[19], points[3], points[20].with_columns(x=None), points[20].with_columns(time=None)],
        how="vertical_relaxed",
    )
    stream.update(points[:20])
    assert stream.update(bad).equals(expected[[19] * 4])
    assert stream.update(points[19:]).equals(expected[19:])
    assert stream.skipped.total() == 5
    assert stream.update(bad[2].with_columns(track_id=7)).row(0)[:4] == ("7", None, 1.0, False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda points: points.drop("y"), "no column y"),
        (lambda points: points.with_columns(track_id=None), "no track_id"),
        (lambda points: points.with_columns(time=pl.lit("noon")), "dates or seconds"),
        (lambda points: points.rows(), "table of points"),
    ],
)
def test_a_bad_table_is_refused_and_leaves_no_trace(monitor, mixed, change, message):
    stream = monitor.stream()
    with pytest.raises(wl.WakelineError, match=message):
        stream.update(change(mixed.tracks.to_polars()))
    assert len(stream) == 0


def test_silent_tracks_are_retired_so_that_memory_levels_off(monitor, ordinary):
    stream, sizes = monitor.stream(), []
    for batch in ordinary.tracks.to_polars().sort("time").iter_slices(100):
        stream.update(batch)
        sizes.append(len(stream))
    assert 10 < max(sizes) < 80


def test_one_wild_time_retires_nobody(monitor, mixed):
    points, stream = mixed.tracks[:5].to_polars(), monitor.stream()
    stream.update(points)
    stream.update(points[0].with_columns(track_id=pl.lit("wild"), time=1e7))
    assert len(stream) == 6


def test_one_time_of_zero_leaves_unix_times_dates(harbor_monitor, today):
    points = today.tracks[:2].to_polars().with_columns(pl.col("time").dt.epoch("s"))
    verdicts = harbor_monitor.stream().update(pl.concat([points, points[0].with_columns(pl.col("time") * 0)]))
    assert verdicts["alert_time"].dtype.is_temporal()


def test_without_a_clock_the_number_of_tracks_is_bounded(monitor, ordinary):
    tracks, stream = ordinary.tracks, monitor.stream(most_tracks=50)
    for batch in (
        replace(tracks, time=tracks.time - tracks.starts[tracks.owners]).to_polars().iter_slices(500)
    ):
        stream.update(batch)
        assert len(stream) <= 50


def test_a_finished_id_starts_afresh(monitor, mixed):
    stray, stream = mixed.tracks[mixed.labels == -1][:1], monitor.stream()
    first = stream.update(stray)
    assert stream.finish([stray.ids[0], "unknown"])["outlier"].to_list() == [True]
    assert stream.update(stray).equals(first)


@pytest.mark.parametrize("finished", [False, True])
def test_a_track_marked_ordinary_stops_alarming_for_good(own_monitor, mixed, tmp_path, finished):
    strays, stream = mixed.tracks[mixed.labels == -1][:2], own_monitor.stream()
    assert stream.update(strays)["outlier"][49]
    if finished:
        stream.finish()
    stream.mark_ordinary(strays.ids[0])
    assert stream.finish()["outlier"].to_list() == ([] if finished else [False, True])
    assert last_rows(stream.update(strays))["outlier"].sum() == 1
    own_monitor.save(tmp_path / "m.wakeline")
    assert wl.load(tmp_path / "m.wakeline").predict(strays)["state"].to_list() == ["seen before", "outlier"]
    with pytest.raises(wl.WakelineError, match="not being watched"):
        stream.mark_ordinary("unknown")


def test_a_running_stream_sees_added_tracks_and_keeps_its_own(own_monitor, monitor, mixed):
    stray, stream = mixed.tracks[mixed.labels == -1][:1], own_monitor.stream()
    points = mixed.tracks[mixed.labels != -1][:1].to_polars()
    stream.update(points[:25])
    own_monitor.add_ordinary(stray)
    expected = monitor.stream().update(points)[25:]
    assert stream.update(points[25:]).drop("score").equals(expected.drop("score"))
    assert not stream.update(stray)["outlier"].any()


def test_a_stream_learns_only_when_asked(own_monitor, mixed, tmp_path):
    before = own_monitor.predict(mixed.tracks)
    for learn in (False, True):
        stream = own_monitor.stream(learn=learn)
        stream.update(mixed.tracks)
        stream.finish()
        assert own_monitor.predict(mixed.tracks).equals(before) != learn
    own_monitor.save(tmp_path / "m.wakeline")
    assert wl.load(tmp_path / "m.wakeline").predict(mixed.tracks).equals(own_monitor.predict(mixed.tracks))


def test_long_learning_among_strays_keeps_the_rate_and_the_memory():
    random = np.random.default_rng(0)
    calibration = Calibration.of(random.exponential(size=500), 0.01)
    for _ in range(100):
        calibration.learn(np.append(random.exponential(size=980), random.uniform(8, 30, 20)))
    assert 0.005 < np.exp(-calibration.threshold) < 0.015
    assert len(calibration.recent) == WINDOW
