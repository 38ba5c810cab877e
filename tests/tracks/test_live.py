import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wakeline as wl
from tests.tracks.scenes import START, leg, messy, raw


def replay(live, table, size):
    steps = []
    for batch in table.iter_slices(size):
        steps += [live.push(batch), live.expire(batch["time"][-1])]
    steps.append(live.flush())
    return pl.concat(step.points for step in steps), [name for step in steps for name in step.finished]


@pytest.mark.parametrize(("seed", "size"), [(0, 3), (1, 17), (2, 50), (3, 200), (4, 10_000)])
def test_a_feed_gives_the_voyages_of_the_file(seed, size):
    table = messy(seed)
    voyages = wl.prepare(raw(table))
    live = wl.LivePreparer(voyages.rules)
    points, finished = replay(live, table, size)
    assert_frame_equal(points.sort("row"), voyages.to_polars().sort("row"))
    assert sorted(finished) == sorted(voyages.ids)
    assert (live.dropped, live.repaired, len(live)) == (voyages.dropped, voyages.repaired, 0)


def test_memory_levels_off_and_nothing_is_lost_meanwhile():
    ships = (
        leg(str(ship % 150), count=200, start=ship * 100.0, origin=(4, ship / 20)) for ship in range(400)
    )
    table = pl.concat(ships).sort("time")
    voyages = wl.prepare(raw(table))
    live = wl.LivePreparer(voyages.rules)
    points, _ = replay(live, table, 2000)
    assert_frame_equal(points.sort("track_id", "time"), voyages.to_polars().sort("track_id", "time"))
    assert len(live._points) < table.height / 5


def test_late_points_and_too_many_targets_are_counted():
    table = leg()
    live = wl.LivePreparer(wl.prepare(raw(table)).rules, most_targets=1)
    live.push(table[10:20])
    live.push(table[8:9])
    live.push(leg("b", count=4))
    assert live.dropped == {"arrived late": 1, "too many targets": 4}


def test_an_identity_can_be_finished_and_come_back():
    live = wl.LivePreparer(wl.prepare(raw(leg())).rules)
    live.push(pl.concat([leg(), leg("b")]))
    assert (live.finish(["a", "nobody"]).finished, len(live)) == (["a"], 1)
    assert set(live.push(leg(start=2000)).points["track_id"]) == {"a#2"}


def test_points_of_the_wrong_shape_are_refused():
    live = wl.LivePreparer(wl.prepare(raw(leg())).rules)
    with pytest.raises(wl.WakelineError, match="lat is missing"):
        live.push(leg().drop("lat"))
    with pytest.raises(wl.WakelineError, match="time is String"):
        live.push(leg().cast({"time": pl.String}))
    with pytest.raises(wl.WakelineError, match="rules"):
        wl.LivePreparer(None)


def test_a_clock_that_jumps_back_starts_a_new_voyage():
    live = wl.LivePreparer(wl.prepare(raw(leg())).rules)
    assert live.expire(START).finished == []
    live.push(leg())
    released = live.push(leg(start=-1e6))
    assert released.finished == ["a"]
    assert np.unique(released.points.filter(pl.col("time").dt.epoch("s") < START)["track_id"]) == ["a#2"]
