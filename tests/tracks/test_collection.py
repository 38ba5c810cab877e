import numpy as np
import polars as pl
import pytest

import wakeline as wl
from wakeline.tracks import geodesy
from wakeline.tracks.tables import from_table

ARRAYS = [np.arange(6.0).reshape(3, 2), np.ones((1, 2)), np.arange(4.0).reshape(2, 2)]


def test_arrays_become_a_table():
    table = wl.Tracks.from_arrays(ARRAYS).to_polars()
    assert table.columns == ["track_id", "time", "x", "y", "alt", "speed", "course"]
    assert table["track_id"].to_list() == ["0", "0", "0", "1", "2", "2"]
    assert table["time"].to_list() == [0, 1, 2, 0, 0, 1]
    assert table["alt"].null_count() == 6


def test_a_third_column_is_altitude_and_points_are_sorted_by_time():
    times = np.array(["2024-01-01T00:00:05", "2024-01-01T00:00:00"], "datetime64[s]")
    tracks = wl.Tracks.from_arrays([[[1, 2, 3], [4, 5, 6]]], [times], ids=[7], geographic=True)
    assert tracks.alt.tolist() == [6, 3]
    assert str(tracks.to_polars()["time"][0]) == "2024-01-01 00:00:00+00:00"


@pytest.mark.parametrize(
    ("key", "ids"),
    [(-1, "2"), (slice(1, None), "12"), ([2, 0], "20"), ([True, False, True], "02"), ("1", "1"), ([], "")],
)
def test_selection(key, ids):
    chosen = wl.Tracks.from_arrays(ARRAYS)[key]
    assert "".join(chosen.ids) == ids
    assert chosen.x.tolist() == [x for name in ids for x in ARRAYS[int(name)][:, 0]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"positions": [np.zeros(3)]}, "shape"),
        ({"positions": [np.zeros((0, 2))]}, "shape"),
        ({"positions": [np.zeros((2, 2)), np.zeros((2, 3))]}, "2-D or all 3-D"),
        ({"positions": [[[0, np.nan]]]}, "missing"),
        ({"positions": [[[0, 91]]], "geographic": True}, "impossible"),
        ({"positions": ARRAYS, "times": [[0]]}, "one time for each point"),
        ({"positions": ARRAYS, "ids": "aab"}, "must differ"),
    ],
)
def test_bad_arrays_are_refused(arguments, cause):
    with pytest.raises(wl.WakelineError, match=cause):
        wl.Tracks.from_arrays(**arguments)


def test_other_columns_follow_their_points():
    table = pl.DataFrame(
        {
            "track_id": list("babbb"),
            "time": [3, 0, 1, 2, 0],
            "x": 0,
            "y": 0,
            "Kind": ["p", None, "q", "q", None],
        }
    )
    tracks = from_table(table)
    assert tracks.ids.tolist() == ["b", "a"]
    assert tracks.attribute("kind").to_list() == ["q", None]
    joined = wl.Tracks.concat([tracks["a"], wl.Tracks.from_arrays(ARRAYS[1:2]), tracks["b"]])
    assert joined.extra["Kind"].to_list() == [None, None, None, "q", "q", "p"]
    with pytest.raises(wl.WakelineError, match="Kind"):
        tracks.attribute("label")


def test_courses_are_circular():
    assert geodesy.angle_difference(1, 359) == 2
    assert geodesy.angle_difference(geodesy.mean_course(np.array([359, 1, np.nan])), 0) == pytest.approx(0)


def test_destination_distance_and_bearing_agree():
    lon, lat = geodesy.destination(179.0, 60.0, 3e6, 4e6)
    assert geodesy.distance(179.0, 60.0, lon, lat, True) == pytest.approx(5e6)
    assert geodesy.bearing(179.0, 60.0, lon, lat, True) == pytest.approx(np.degrees(np.arctan2(3, 4)))
