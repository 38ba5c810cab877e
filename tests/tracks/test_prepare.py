import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wakeline as wl
from tests.tracks.scenes import changed, leg, messy, raw, then
from wakeline.tracks.geodesy import KNOT

KINDS = {
    "ship": {"every": 60.0, "speed": 6.0},
    "airliner": {"every": 1.0, "speed": 230.0},
    "walker": {"every": 1.0, "speed": 1.4},
}


@pytest.fixture(params=KINDS.values(), ids=KINDS)
def kind(request):
    return request.param


def test_a_clean_track_is_kept_whole_and_gets_speed_and_course(kind):
    voyages = wl.prepare(raw(leg(count=100, **kind)))
    assert voyages.ids.tolist() == ["a"]
    assert voyages.n_points == 100
    assert voyages.dropped == {}
    np.testing.assert_allclose(voyages.speed, kind["speed"], rtol=1e-4)
    np.testing.assert_allclose(voyages.course, 90, atol=0.5)


@pytest.mark.parametrize("row", [0, 1, 2, 17, 28, 29])
def test_only_the_jump_goes(kind, row):
    table = leg(count=30, **kind)
    voyages = wl.prepare(raw(changed(table, "lat", row, 53.0)))
    assert len(voyages) == 1
    assert voyages.dropped == {"position jump": 1}
    np.testing.assert_array_equal(voyages.time, np.delete(table["time"].to_numpy(), row))


def test_a_stop_and_a_gap_each_end_a_voyage(kind):
    moored = then(leg(count=100, **kind), count=400, every=kind["every"], speed=0.0)
    table = then(then(moored, count=100, course=0, **kind), pause=1000 * kind["every"], count=100, **kind)
    voyages = wl.prepare(raw(table))
    assert voyages.ids.tolist() == ["a", "a#2", "a#3"]
    assert voyages.lengths.min() >= 97
    assert voyages.attribute("identity").to_list() == ["a"] * 3
    assert list(voyages.dropped) == ["stopped"]


def test_a_short_wait_does_not_end_a_voyage():
    assert len(wl.prepare(raw(then(then(leg(), count=4, speed=0.05))))) == 1


@pytest.mark.parametrize("offset", [0.0, 7.0])
def test_two_ships_on_one_identity_become_two_tracks(offset):
    voyages = wl.prepare(raw(leg(), leg(origin=(4.0, 52.5), start=offset, course=270)))
    assert voyages.lengths.tolist() == [60, 60]
    assert sorted(round(float(voyage.y.mean()), 1) for voyage in voyages) == [52.0, 52.5]
    assert all(np.ptp(voyage.y) < 0.01 for voyage in voyages)


def test_one_fast_target_among_slow_ones_is_no_string_of_jumps():
    ships = [leg(str(ship), origin=(4, 52 + ship / 10), count=200) for ship in range(60)]
    voyages = wl.prepare(
        raw(*ships, leg("helicopter", speed=90.0), then(leg("bolter"), speed=80.0, count=20))
    )
    assert voyages.rules.jump_speed < 80
    assert voyages.dropped == {}
    assert len(voyages) == 62


def test_a_target_that_circles_is_a_voyage():
    table = leg("circler", count=3)
    for side in range(20):
        table = then(table, count=3, course=90 * side + 180)
    assert "circler" in wl.prepare(raw(leg(count=200), table)).ids


def test_the_first_of_two_points_in_one_second_stays():
    table = leg()
    twin = table[10].with_columns(pl.col("lat") + 1e-4)
    voyages = wl.prepare(raw(table.sample(fraction=1, shuffle=True, seed=0), twin))
    assert voyages.dropped == {"duplicate time": 1}
    np.testing.assert_array_equal(voyages.y, table["lat"])
    assert np.isfinite(voyages.speed).all()


def test_times_cut_to_the_minute_split_no_voyage(kind):
    table = leg(count=400, every=10.0, speed=kind["speed"]).with_columns(pl.col("time") // 60 * 60)
    voyages = wl.prepare(raw(table))
    assert (len(voyages), voyages.n_points) == (1, table["time"].n_unique())


def jittered(table, metres):
    noise = np.random.default_rng(0).normal(0, metres / 111_000, (2, table.height))
    return table.with_columns(pl.col("lon") + noise[0] * 1.6, pl.col("lat") + noise[1])


def test_jitter_is_no_motion():
    assert len(wl.prepare(raw(jittered(leg(count=400, every=10.0, speed=0.0), 8)))) == 0
    walk = KINDS["walker"] | {"count": 900}
    assert len(wl.prepare(raw(jittered(then(then(leg(**walk), **walk | {"speed": 0.0}), **walk), 8)))) == 2


def test_stale_positions_go_and_the_next_fresh_one_stays():
    table = leg(count=200, **KINDS["airliner"]).with_columns(speed=230.0)
    for column in ("lon", "lat"):
        table = changed(table, column, slice(51, 70), table[column][50])
    voyages = wl.prepare(raw(table))
    assert (len(voyages), voyages.dropped) == (1, {"stale position": 19})


@pytest.mark.parametrize("rows", [[0], [50], [50, 51, 52], [199]])
def test_an_altitude_spike_becomes_missing_and_its_position_stays(rows):
    table = leg(count=200, **KINDS["airliner"]).with_columns(alt=1000.0 + 12 * pl.int_range(pl.len()))
    voyages = wl.prepare(raw(changed(table, "alt", rows, 11_000.0)))
    assert np.flatnonzero(np.isnan(voyages.alt)).tolist() == rows
    assert voyages.repaired == {"altitude spike": len(rows)}


def test_not_available_values_are_derived_again():
    table = leg().with_columns(speed=6.0, course=90.0)
    table = changed(changed(table, "speed", [3, 4], [102.3 * KNOT, -1]), "course", [5, 6], [360, 511])
    voyages = wl.prepare(raw(table))
    assert voyages.n_points == 60
    assert voyages.repaired == {"speed not available": 2, "course not available": 2}
    np.testing.assert_allclose(voyages.speed, 6, rtol=1e-4)
    np.testing.assert_allclose(voyages.course, 90, atol=0.1)


def test_the_antimeridian_is_crossed_the_short_way():
    table = pl.DataFrame({"track_id": "a", "time": [0.0, 20_000.0], "lon": [179.5, -179.5], "lat": 0.0})
    voyages = wl.prepare(raw(table))
    assert voyages.steps().sum() == pytest.approx(111_195, rel=1e-4)
    assert voyages.course.tolist() == pytest.approx([90, 90])
    assert voyages.bounds == (179.5, 0, -179.5, 0)


@pytest.mark.parametrize("origin", [(0.0, 0.0), (179.95, -30.0), (10.0, 89.97)])
def test_no_place_on_earth_is_special(origin):
    voyages = wl.prepare(raw(leg(origin=origin, course=0 if origin[1] > 0 else 90)))
    assert voyages.n_points == 60
    np.testing.assert_allclose(voyages.speed, 6, rtol=1e-4)


def test_shifting_longitudes_changes_nothing():
    table = messy(0)
    shifted = table.with_columns(lon=(pl.col("lon") + 172 + 180) % 360 - 180)
    assert wl.prepare(raw(table)).extra.equals(wl.prepare(raw(shifted)).extra)


def test_lone_points_and_still_targets_are_counted():
    lone, still = leg("lone", count=1), leg("still", speed=0.0)
    voyages = wl.prepare(raw(leg(), lone, still))
    assert voyages.ids.tolist() == ["a"]
    assert voyages.dropped == {"stopped": 60, "too short for a voyage": 1}
    nothing = wl.prepare(raw(lone, still))
    assert (len(nothing), sum(nothing.dropped.values())) == (0, 61)
    assert wl.prepare(nothing).to_polars().is_empty()


def test_each_threshold_can_be_overridden():
    tracks = raw(then(leg(), pause=100))
    assert len(wl.prepare(tracks)) == 1
    assert len(wl.prepare(tracks, max_gap=100)) == 2
    assert len(wl.prepare(tracks, wl.prepare(tracks, max_gap=100).rules)) == 2
    assert len(wl.prepare(tracks, min_points=500)) == 0
    with pytest.raises(wl.WakelineError, match="max_gap"):
        wl.prepare(tracks, gap=1)
    with pytest.raises(wl.WakelineError, match="0 or more"):
        wl.prepare(tracks, max_gap=-1)


def test_ids_stay_distinct_when_voyages_are_prepared_again():
    voyages = wl.prepare(raw(then(then(leg(), pause=100), pause=50_000)))
    assert wl.prepare(voyages).ids.tolist() == voyages.ids.tolist() == ["a", "a#2"]
    assert wl.prepare(voyages, max_gap=100).ids.tolist() == ["a", "a~2", "a#2"]
    assert wl.prepare(raw(then(leg(), pause=50_000), leg("a#2"))).ids.tolist() == ["a", "a#2", "a#2#1"]


@given(st.integers(0, 10_000))
def test_every_point_is_kept_or_counted(seed):
    tracks = raw(messy(seed))
    before = tracks.to_polars()
    voyages = wl.prepare(tracks)
    assert voyages.n_points + sum(voyages.dropped.values()) == tracks.n_points
    assert len(set(voyages.ids)) == len(voyages)
    assert all((np.diff(voyage.time) > 0).all() for voyage in voyages)
    assert np.isfinite(voyages.speed).all()
    assert tracks.to_polars().equals(before)


def test_threads_do_not_change_the_result():
    random = np.random.default_rng(0)
    tracks = wl.Tracks.from_arrays(list(random.normal(0.3, 1, (500, 1000, 2)).cumsum(axis=1)))
    assert wl.prepare(tracks, threads=1).to_polars().equals(wl.prepare(tracks, threads=3).to_polars())


def test_real_flights_come_out_one_for_one(data):
    assert len(wl.prepare(wl.read(data / "air/switzerland_2018_08_01.parquet"))) == 1243
