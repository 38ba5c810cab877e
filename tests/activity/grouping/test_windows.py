from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.activity.grouping.scenes import TIME, crossing, line, scene
from wakeline import Tracks, WakelineError
from wakeline.activity.groups import find_groups_over_time, group_stays


def shift():
    """A tractor tows one aircraft for a minute, drives on alone, and tows another."""
    time = np.arange(0, 180, 0.5)
    tractor = line((0, 0), (1.5, 0), time)
    first, second = (line((-10, 0), (1.5, 0), np.clip(time, *span)) for span in [(0, 60), (120, 180)])
    return scene([tractor, first, second], ["tractor", "aircraft", "aircraft"], time)


def test_one_tractor_serves_two_aircraft_in_turn():
    tows = find_groups_over_time(shift()).filter(pl.col("track_ids").list.len() > 1)
    assert tows["track_ids"].list.sort().to_list() == [["0", "1"], ["0", "2"]]
    np.testing.assert_allclose(tows.select("start", "end"), [[0, 60], [120, 180]], atol=5)


def test_stays_cover_each_life_once():
    tracks = shift()
    stays = group_stays(tracks)
    for track in range(len(tracks)):
        start, end = (np.sort(times[stays.track == track]) for times in (stays.start, stays.end))
        np.testing.assert_allclose(np.r_[start, tracks.ends[track]], np.r_[tracks.starts[track], end])


@pytest.mark.parametrize("window", [None, 20, 1e12])
def test_passers_by_do_not_join(window):
    found = find_groups_over_time(scene(crossing()[0]), window=window)
    assert found["track_ids"].to_list() == [["0", "1", "2"], ["3", "4"], ["5"], ["6"]]


def test_the_default_window_follows_slow_reports():
    time = np.arange(0, 7200, 60.0)
    paths = [line((0, 0), (4, 0), time), line((-200, 0), (4, 0), time), line((9000, 300), (-4, 0), time)]
    found = find_groups_over_time(replace(scene(paths, time=time + 1.6e9, noise=5), dated=True))
    assert found["track_ids"].to_list() == [["0", "1"], ["2"]]
    assert found.schema["start"] == pl.Datetime("us", "UTC")


def test_no_tracks_and_single_points():
    assert find_groups_over_time(Tracks.from_arrays([])).columns == ["group", "start", "end", "track_ids"]
    assert find_groups_over_time(Tracks.from_arrays([[[0, 0]]]))["track_ids"].to_list() == [["0"]]
    tracks = Tracks.from_arrays([line((0, 0), (1, 0)), [[5, 5]], [[9, 9]]], [TIME, [3.3], [4.0]])
    assert find_groups_over_time(tracks).rows() == [
        (0, 0, 39.5, ["0"]),
        (1, 3.3, 3.3, ["1"]),
        (2, 4, 4, ["2"]),
    ]


def test_a_window_too_short_for_the_reports():
    with pytest.raises(WakelineError, match="2 s or more"):
        find_groups_over_time(shift(), window=1)
