"""Tugs and ferries that share a lane, so that only a ship's own past tells what is fast for it."""

import copy
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import wakeline as wl
from wakeline.monitor.fleet import FEWEST, learn_fleet, ships_of
from wakeline.simulate.anomalies import inject_anomaly

PLACES = np.linspace(0, 1, 40)
#: Those of the ships, in m/s. Half again as fast, each of the first ten is like another.
SPEEDS = np.geomspace(3, 12, 16)


def voyages(each, seed, first_id=366_000_000):
    random = np.random.default_rng(seed)
    ships = np.repeat(np.arange(len(SPEEDS)), each)
    lines = [np.column_stack([10_000 * PLACES, np.full(40, random.normal(0, 40))]) for _ in ships]
    times = [10_000 / SPEEDS[ship] * random.lognormal(0, 0.03) * PLACES for ship in ships]
    ids = [f"{first_id + ship}#{index % each + 1}" for index, ship in enumerate(ships)]
    return wl.Tracks.from_arrays(lines, times, ids=ids)


def fit(tracks):
    return wl.Monitor(0.02).fit(tracks, np.zeros(len(tracks)))


@pytest.fixture(scope="module")
def known():
    return fit(voyages(20, 0))


@pytest.fixture(scope="module")
def hurried():
    return inject_anomaly(voyages(5, 1)[:50], "speed")


def test_a_ship_that_outruns_its_own_past_alarms_and_the_reason_gives_its_top_speed(known, hurried):
    verdicts = known.predict(hurried)
    tops = verdicts["reason"].str.extract(r"^Unusually high speed .* voyages reached ([\d.]+) ").cast(float)
    assert verdicts["cause"].to_list() == ["speed"] * 50
    assert tops.to_numpy() == pytest.approx(1.06 * SPEEDS[:10].repeat(5), rel=0.08)
    assert known.predict(voyages(20, 2))["outlier"].mean() <= 0.04


def test_a_ship_that_the_history_does_not_know_is_compared_with_the_traffic_only(known):
    strangers = inject_anomaly(voyages(5, 1, first_id=367_000_000)[:50], "speed")
    assert known.predict(strangers)["outlier"].mean() <= 0.1


def test_ids_that_are_no_mmsi_may_stand_for_other_ships_tomorrow():
    monitor, today = fit(voyages(20, 0, first_id=1)), voyages(20, 2, first_id=1)
    assert monitor.predict(replace(today, ids=today.ids[::-1]))["outlier"].mean() <= 0.04


def test_one_fast_step_does_not_count_as_outrunning(known):
    today = voyages(5, 3)
    late = np.arange(today.n_points) % 40 >= 20
    step = ((today.ends - today.starts) / 39)[today.owners]
    reasons = known.predict(replace(today, time=today.time - 0.5 * step * late))["reason"]
    assert reasons.str.contains("past voyages").sum() <= 1


def test_a_burst_too_short_for_a_sparse_history_to_show_does_not_count():
    def bursting(seed):
        tracks = voyages(20, seed)
        gained = np.clip(np.arange(tracks.n_points) % 40 - 14, 0, 4) / 3 / 39
        return replace(tracks, time=tracks.time - gained * tracks.ends[tracks.owners])

    history = bursting(0)
    monitor = fit(history.keep_points(np.arange(history.n_points) % 40 % 8 == 0))
    assert monitor.predict(bursting(1))["reason"].str.contains("past voyages").sum() <= 3


def test_a_stream_and_a_loaded_monitor_know_the_ships_too(known, hurried, tmp_path):
    known.save(tmp_path / "m.wakeline")
    stream = wl.load(tmp_path / "m.wakeline").stream(silence=1e9)
    for batch in hurried.to_polars().sort("time").iter_slices(37):
        stream.update(batch)
    assert stream.finish(hurried.ids).equals(known.predict(hurried))


def test_a_slot_forgets_its_ship(known, hurried):
    stream = known.stream()
    stream.update(hurried[:16])
    stream.finish()
    strangers = replace(hurried, ids=hurried.ids + " x")[:16]
    stream.update(strangers)
    assert stream.finish(strangers.ids).equals(known.predict(strangers))


@pytest.mark.parametrize("live", [False, True])
def test_a_fast_voyage_marked_ordinary_raises_the_top_speed_of_its_ship_alone(known, hurried, live):
    monitor = copy.deepcopy(known)
    stream, points = monitor.stream(silence=1e9), hurried[[1, 5]].to_polars()
    stream.update(points.filter(pl.col("time") == 0))
    if live:
        stream.update(hurried[:1])
        stream.mark_ordinary(hurried.ids[0])
    else:
        monitor.add_ordinary(hurried[:1])
    stream.update(points)
    assert stream.finish(hurried.ids[[1, 5]])["outlier"].to_list() == [False, True]


def test_only_the_mmsi_of_a_ship_names_one():
    ids = ["366952790", "366952790#2", "366952790#2~3", "992351000", "36695279", "3669527901", "4067f2", ""]
    assert ships_of(ids) == [366952790] * 3 + [0] * 5


def test_each_voyage_of_the_history_is_judged_by_the_other_ones_of_its_ship():
    random = np.random.default_rng(0)
    ships, tops = random.integers(0, 30, 100), random.normal(0, 1, 100)
    fleet, others = learn_fleet(ships, np.column_stack([tops, ships / 100, tops > -1]))
    for index, ship in enumerate(ships):
        rest = np.delete(tops, index)[np.delete(ships, index) == ship]
        long = np.sum(rest > -1)
        counts = ship > 0 and long >= FEWEST
        assert others["voyages"][index] == long * counts
        assert not counts or others["top"][index] == rest.max()
        assert others["stride"][index] == pytest.approx(ship / 100)
        assert (ship in fleet.ships) == (ship > 0 and long + (tops[index] > -1) >= FEWEST)


def test_a_model_with_an_impossible_ship_is_refused(known, tmp_path):
    broken = copy.deepcopy(known)
    broken.judge_.fleet.ships[366_000_000] = np.nan, 0.1, 5.0
    broken.save(tmp_path / "m.wakeline")
    with pytest.raises(wl.WakelineError, match="damaged"):
        wl.load(tmp_path / "m.wakeline")
