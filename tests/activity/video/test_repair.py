from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wakeline as wl
from wakeline import Tracks
from wakeline.activity.video import repair_tracks
from wakeline.activity.video.joining import join, objects_of
from wakeline.simulate.deck import simulate_deck


def boxes(*pieces, types=None):
    """Tracks of 20 by 50 boxes at 25 frames a second, each from (frames, x at frame 0, x a frame)."""
    frames = [np.array(own) for own, _, _ in pieces]
    paths = [np.column_stack([x + pace * np.array(own), np.zeros(len(own))]) for own, x, pace in pieces]
    tracks = Tracks.from_arrays(paths, [own / 25 for own in frames])
    kinds = np.repeat(types or ["person"] * len(pieces), tracks.lengths)
    return replace(tracks, extra=pl.DataFrame({"type": kinds}).with_columns(w=20.0, h=50.0))


def test_only_pieces_of_one_type_whose_extensions_meet_are_joined():
    first, later = (range(30), 0, 3), range(50, 80)
    assert objects_of(boxes(first, (later, 0, 3))).tolist() == [0, 0]
    assert objects_of(boxes(first, (later, 0, 3), types=["person", "cart"])).tolist() == [0, 1]
    assert objects_of(boxes(first, (later, 300, -3))).tolist() == [0, 1]
    assert objects_of(boxes(first, (range(500, 530), 0, 3))).tolist() == [0, 1]
    assert objects_of(boxes(first, (range(20, 50), 0, 3))).tolist() == [0, 1]
    assert objects_of(boxes(first, (later, 9, 3), (later, 0, 3))).tolist() == [0, 1, 0]


def test_broken_tracks_of_a_deck_are_joined_parked_or_moving():
    deck = simulate_deck(4, broken=0.6, seed=5)
    assert objects_of(deck.tracks).tolist() == deck.objects.tolist()
    assert join(deck.tracks, deck.objects).n_points == deck.tracks.n_points


def test_ids_swapped_at_a_crossing_are_put_right():
    bounced = boxes((range(100), 0, 3), (range(100), 300, -3))
    bounced = replace(
        bounced, x=np.r_[np.minimum(*bounced.x.reshape(2, -1)), np.maximum(*bounced.x.reshape(2, -1))]
    )
    repaired = repair_tracks(bounced)
    np.testing.assert_allclose(repaired.x, np.r_[3 * np.arange(100), 300 - 3 * np.arange(100)], atol=1e-9)
    assert repaired.dropped["in a tangle of two tracks"] > 0


def test_good_tracks_are_left_as_they_are():
    tracks = boxes((range(100), 0, 3), (range(100), 300, -3), (range(100), 5, 3), (range(100), 900, 0))
    repaired = repair_tracks(tracks)
    assert (repaired.ids.tolist(), repaired.dropped) == (tracks.ids.tolist(), {})
    np.testing.assert_allclose(repaired.x, tracks.x, atol=1e-9)


def test_short_tracks_go_and_parked_ones_stay():
    repaired = repair_tracks(boxes((range(3), 0, 3), ([9], 400, 0), (range(50), 900, 0)))
    assert (repaired.ids.tolist(), repaired.dropped) == (["2"], {"in a short track": 4})


def test_the_papers_repair_thins_drops_and_joins():
    repaired = repair_tracks(boxes((range(30), 0, 3), (range(36, 66), 0, 3), (range(30), 900, 0)), "paper")
    assert repaired.lengths.tolist() == [20]
    assert repaired.dropped == {"thinned out": 60, "in a short track": 10}


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_tracks_without_boxes_motion_or_distinct_times(method):
    assert len(repair_tracks(Tracks.from_arrays([]), method)) == 0
    assert len(repair_tracks(Tracks.from_arrays([[[0, 0]], [[1, 1]]]), method)) == 0
    path = np.column_stack([np.arange(12) * 5.0, np.zeros(12)])
    repaired = repair_tracks(
        Tracks.from_arrays([path, path + 99], [np.arange(12) // 2, np.zeros(12)]), method
    )
    assert len(repaired) == 2
    assert np.isfinite(repaired.space()).all()


frames = st.lists(st.integers(0, 60), min_size=1, max_size=40, unique=True).map(sorted)


@given(st.lists(st.tuples(frames, st.integers(0, 80), st.integers(-3, 3)), min_size=1, max_size=6))
def test_any_tracks_come_out_ordered_with_distinct_ids(pieces):
    repaired = repair_tracks(boxes(*pieces))
    assert len(set(repaired.ids)) == len(repaired)
    assert (np.diff(repaired.time)[np.diff(repaired.owners) == 0] > 0).all()
    assert np.isfinite(repaired.space()).all()


def test_tracks_of_different_scenes_are_not_joined():
    points = pl.DataFrame(
        {"time": np.arange(40) / 10, "x": np.arange(40.0), "y": 0.0, "track_id": np.arange(40) // 20}
    )
    assert len(repair_tracks(wl.read(points))) == 1
    assert len(repair_tracks(wl.read(points.with_columns(scene="track_id")))) == 2
