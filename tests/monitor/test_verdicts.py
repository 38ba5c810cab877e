import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import wakeline as wl
from wakeline.simulate.anomalies import ANOMALIES, inject_anomaly
from wakeline.simulate.patterns import simulate_patterns


def place_in_track(tracks):
    return np.arange(tracks.n_points) - tracks.offsets[tracks.owners]


def alarm_rate(monitor, tracks):
    return monitor.predict(tracks)["outlier"].mean()


def test_routes_are_named_and_strays_caught(monitor):
    tracks, labels = simulate_patterns(1000, 100, seed=3)
    verdicts = monitor.predict(tracks)
    assert verdicts.columns[:4] == ["track_id", "route", "p_value", "outlier"]
    assert verdicts["track_id"].to_list() == tracks.ids.tolist()
    assert (verdicts["route"].fill_null(-1).to_numpy() == labels).mean() >= 0.98
    assert verdicts["outlier"].to_numpy()[labels == -1].mean() >= 0.95
    assert (verdicts["outlier"] == (verdicts["p_value"] <= 0.01)).all()
    assert (verdicts["outlier"] == verdicts["reason"].is_not_null()).all()


@pytest.mark.parametrize(("count", "risk"), [(39, 0.05), (199, 0.02)])
def test_the_risk_holds_on_average_over_histories(ordinary, count, risk):
    monitors = (wl.Monitor(risk).fit(*simulate_patterns(count, 0, seed=seed)) for seed in range(10, 22))
    assert 0.1 * risk < np.mean([alarm_rate(each, ordinary.tracks) for each in monitors]) < 1.5 * risk


def test_p_values_of_ordinary_tracks_are_uniform(monitor, ordinary):
    p_values = monitor.predict(ordinary.tracks)["p_value"].to_numpy()
    assert np.quantile(p_values, [0.1, 0.5, 0.8]) == pytest.approx([0.1, 0.5, 0.8], abs=0.07)


def test_a_target_first_heard_mid_route_is_ordinary(monitor, ordinary):
    verdicts = monitor.predict(ordinary.tracks.keep_points(place_in_track(ordinary.tracks) >= 22))
    assert verdicts["outlier"].mean() <= 0.025
    assert (verdicts["nearest_route"].to_numpy() == ordinary.labels).mean() >= 0.98


def test_a_gap_is_ordinary(monitor, ordinary):
    assert (
        alarm_rate(monitor, ordinary.tracks.keep_points(abs(place_in_track(ordinary.tracks) - 25) > 8))
        <= 0.025
    )


@pytest.mark.parametrize("reports", [0, 3, 40])
def test_a_wait_is_ordinary(monitor, ordinary, reports):
    tracks = ordinary.tracks
    rows = np.repeat(np.arange(tracks.n_points), np.where(place_in_track(tracks) == 25, 1 + reports, 1))
    waiting = tracks.take(rows, np.arange(len(tracks) + 1) * (50 + reports), tracks.ids)
    delay = 600 * np.clip((place_in_track(waiting) - 25) / max(reports, 1), 0, 1)
    assert alarm_rate(monitor, replace(waiting, time=waiting.time + delay)) <= 0.025


@pytest.mark.parametrize("points", [12, 25, 400])
def test_another_reporting_rate_changes_little(monitor, points):
    tracks, labels = simulate_patterns(400, 50, points=points, seed=4)
    verdicts = monitor.predict(tracks)
    assert verdicts["outlier"].to_numpy()[labels != -1].mean() <= 0.025
    assert (verdicts["route"].fill_null(-1).to_numpy() == labels).mean() >= 0.96


@pytest.mark.parametrize("place", [0, 1, 2, 25, 48, 49])
@pytest.mark.parametrize("offset", [4e3, 3e4, 1e7])
def test_one_wild_point_does_not_condemn_a_track(monitor, ordinary, place, offset):
    tracks = ordinary.tracks
    assert (
        alarm_rate(monitor, replace(tracks, x=tracks.x + offset * (place_in_track(tracks) == place))) <= 0.025
    )


def test_a_track_that_stays_off_after_a_jump_is_caught(monitor, ordinary):
    tracks = ordinary.tracks[:50]
    assert alarm_rate(monitor, replace(tracks, x=tracks.x + 2e5 * (place_in_track(tracks) >= 45))) == 1


@pytest.mark.parametrize("kind", ANOMALIES)
def test_an_anomaly_gets_its_own_reason(kind):
    def one_way(seed):
        tracks, labels = simulate_patterns(1500, 0, seed=seed)
        return tracks[labels == 4]

    monitor = wl.Monitor().fit(one_way(0), np.zeros(200))
    verdicts = monitor.predict(inject_anomaly(one_way(1), kind))
    assert (verdicts["cause"] == kind).sum() >= 0.9 * len(verdicts)
    assert kind in verdicts.filter(cause=kind)["reason"][0]


def test_altitude_counts_but_one_spike_or_a_missing_one_does_not():
    def flights(seed, height):
        tracks, _ = simulate_patterns(150, 0, seed=seed)
        levels = np.random.default_rng(seed).normal(height, 50, len(tracks))
        return replace(tracks, alt=levels[tracks.owners] + 20 * place_in_track(tracks))

    monitor, level = wl.Monitor(units="nautical").fit(flights(0, 3000), np.zeros(150)), flights(1, 3000)
    high = monitor.predict(flights(1, 6000))
    assert (high["cause"] == "altitude").sum() >= 140
    feet = high["reason"].str.extract(r"([\d,]+) ft higher").str.replace(",", "").cast(pl.Float64)
    assert feet.median() == pytest.approx(3000 / 0.3048, rel=0.1)
    assert alarm_rate(monitor, replace(level, alt=level.alt + 9000 * (place_in_track(level) == 20))) <= 0.04
    assert alarm_rate(monitor, replace(level, alt=level.alt * np.nan)) <= 0.04


@pytest.mark.parametrize(
    ("units", "unit", "size"), [("auto", "kn", 1852 / 3600), ("metric", "km/h", 1 / 3.6)]
)
def test_a_reason_gives_the_place_and_the_speeds_in_the_users_units(harbor, today, units, unit, size):
    fast = inject_anomaly(today.tracks[today.labels == 0][:1], "speed", factor=3)
    verdict = wl.Monitor(units=units).fit(harbor.tracks, harbor.labels).predict(fast).row(0, named=True)
    assert re.match(r"Unusually high speed from \d{4}-.* UTC at [\d.]+°N [\d.]+°E", verdict["reason"])
    speed, usual = map(float, re.search(rf"([\d.]+) {unit} against ([\d.]+)", verdict["reason"]).groups())
    assert fast.speed.min() * 0.8 < speed * size < fast.speed.max() * 1.2
    assert speed > 2 * usual
    assert fast.starts[0] < verdict["alert_time"].timestamp() <= fast.ends[0]
    assert verdict["alert_lon"] in fast.x


def test_a_reason_names_no_route_but_the_nearest(harbor_monitor, today):
    verdicts = harbor_monitor.stream().update(today.tracks[today.labels == -1])
    named = verdicts["reason"].str.extract(r"with route (\d+)").cast(pl.Int64)
    assert named.is_not_null().any()
    assert (named == verdicts["nearest_route"]).all()


def test_a_rare_voyage_of_the_history_is_seen_before(history):
    rare = simulate_patterns(0, 3, seed=9)
    monitor = wl.Monitor().fit(
        wl.Tracks.concat([history.tracks, rare.tracks]), [*history.labels, None, -1, None]
    )
    verdicts = monitor.predict(replace(rare.tracks, x=rare.tracks.x + 100))
    assert verdicts["state"].to_list() == ["seen before"] * 3
    assert verdicts["route"].null_count() == 3


def test_routes_stay_plausible_until_they_part():
    random, along = np.random.default_rng(0), np.linspace(0, 100, 41)

    def fork(side):
        return np.column_stack([along, side * np.maximum(along - 50, 0) + random.normal(0, 1)])

    monitor = wl.Monitor().fit(wl.Tracks.from_arrays([fork(s) for s in [1, -1] * 30]), ["left", "right"] * 30)
    verdicts = monitor.stream().update(wl.Tracks.from_arrays([fork(1)]))
    assert {verdicts["route"][15], verdicts["plausible"][15]} == {"left", "right"}
    assert verdicts.select("route", "plausible").row(-1) == ("left", None)


def test_the_antimeridian_changes_no_verdict(harbor, harbor_monitor, today):
    def moved(tracks):
        return replace(tracks, x=(tracks.x + 180 - np.median(harbor.tracks.x) + 180) % 360 - 180)

    there = wl.Monitor().fit(moved(harbor.tracks), harbor.labels).predict(moved(today.tracks))
    here = harbor_monitor.predict(today.tracks)
    assert there["route"].equals(here["route"])
    assert there["p_value"].to_numpy() == pytest.approx(here["p_value"].to_numpy(), abs=0.02)


def test_courses_either_side_of_north_are_alike():
    def northward(courses):
        along = np.linspace(0, 1000, 30)[:, None]
        return wl.Tracks.from_arrays([along * [np.sin(c), np.cos(c)] for c in np.radians(courses)])

    monitor = wl.Monitor().fit(northward(np.linspace(-3, 3, 30) % 360), np.zeros(30))
    assert monitor.predict(northward([359, 1, 180]))["outlier"].to_list() == [False, False, True]


def test_a_first_point_far_from_everything_is_on_no_route(monitor):
    assert monitor.predict(wl.Tracks.from_arrays([[[1e6, 1e6]]]))["route"][0] is None


def test_short_still_and_no_tracks_get_verdicts(monitor, ordinary):
    home = [ordinary.tracks.x[20], ordinary.tracks.y[20]]
    times = [[0], np.arange(40) * 60, np.arange(40) * 60, [5, 5, 5]]
    odd = wl.Tracks.from_arrays([[home], [home] * 40, [[1e6, 1e6]] * 40, [home] * 3], times)
    assert monitor.predict(odd)["outlier"].to_list() == [False, False, True, False]
    assert monitor.predict(odd[:0]).schema == monitor.predict(odd).schema


@pytest.mark.parametrize("name", ["sea/virginia_beach_2020_06", "air/paris_2021_10_07"])
def test_real_traffic_needs_no_option(data, name):
    tracks = wl.prepare(wl.read(data / f"{name}.parquet"))
    monitor = wl.Monitor().fit(tracks[::2])
    assert alarm_rate(monitor, tracks[1::2]) <= 0.05
    assert monitor.rules_ == tracks.rules
