import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from wakeline import WakelineError
from wakeline.simulate.airspace import simulate_airspace
from wakeline.tracks.tables import from_table


@pytest.mark.parametrize("batch", [3, 97, 5000])
def test_live_answers_equal_those_of_predict(model, new, batch):
    points = new[0][:4].to_polars().sort("time", maintain_order=True)
    stream = model.stream()
    for number, start in enumerate(range(0, len(points), batch)):
        answers = stream.update(points[start : start + batch])
        if number % 7 == 0:
            expected = model.predict(from_table(points[: start + batch])[answers["track_id"].to_numpy()])
            assert_frame_equal(answers, expected, abs_tol=1e-4)


def test_memory_levels_off(model):
    stream, sizes = model.stream(), []
    for part in simulate_airspace(1, 3000)[0].to_polars().iter_slices(50):
        stream.update(part)
        sizes.append(len(pickle.dumps(stream._live)))
    assert max(sizes[30:]) <= 1.1 * max(sizes[:30])


def test_a_stuck_clock_fills_no_memory(model):
    stream = model.stream()
    for _ in range(5):
        stream.update(pl.DataFrame({"track_id": "a", "time": 5.0, "x": np.arange(5000.0), "y": 0.0}))
    assert len(pickle.dumps(stream._live)) < 300_000


def test_tracks_are_forgotten_when_finished_or_crowded_out(model, new):
    stream = model.stream(most_tracks=5)
    assert len(stream.update(new[0][:8].to_polars())) == 8
    assert len(stream) == 5
    stream.finish([new[0].ids[7], "never seen"])
    assert len(stream) == 4
    stream.finish()
    assert len(stream) == 0


def test_late_and_blank_points_are_counted(model, new):
    points, stream = new[0][:1].to_polars(), model.stream()
    before = stream.update(points)
    assert_frame_equal(stream.update(points[:3]), before, abs_tol=1e-5)
    assert stream.update(points[:2].with_columns(lon=np.nan)).schema == before.schema
    assert len(stream.update(points.clear())) == 0
    assert stream.skipped == {"late": 3, "no time or position": 2}
    with pytest.raises(WakelineError, match="no column 'time'"):
        stream.update(points.drop("time"))
