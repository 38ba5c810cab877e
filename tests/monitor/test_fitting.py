import copy
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import wakeline as wl
from wakeline.monitor.checkpoints import WALK, Points, place_checkpoints
from wakeline.monitor.following import follow
from wakeline.monitor.offsets import compare


def test_a_short_history_gets_the_smallest_risk_it_can_honour(history, mixed):
    monitor = wl.Monitor().fit(history.tracks[:60], history.labels[:60])
    assert monitor.risk_ == 0.017
    assert monitor.predict(replace(mixed.tracks, x=mixed.tracks.x + 1e6))["outlier"].all()


def test_a_risk_that_cannot_be_honoured_is_refused(history):
    with pytest.raises(wl.WakelineError, match="at least 99 tracks, and there are 98"):
        wl.Monitor(0.01).fit(history.tracks[:98])
    assert wl.Monitor(0.01).fit(history.tracks[:99], history.labels[:99]).risk_ == 0.01


@pytest.mark.parametrize("count", [0, 1, 3])
def test_next_to_no_history_is_refused(history, count):
    with pytest.raises(wl.WakelineError, match="at least 4 tracks"):
        wl.Monitor().fit(history.tracks[:count])


def test_four_tracks_are_enough_to_alarm(history, mixed):
    monitor = wl.Monitor().fit(history.tracks[:4])
    assert monitor.risk_ == 0.2
    assert monitor.predict(replace(mixed.tracks, x=mixed.tracks.x + 1e9))["outlier"].all()


def test_a_history_that_never_moves_is_refused():
    with pytest.raises(wl.WakelineError, match="No track of the history moves"):
        wl.Monitor().fit(wl.Tracks.from_arrays([[[n, 0]] * 5 for n in range(9)]), np.zeros(9))


@pytest.mark.parametrize(
    "setting",
    [{"risk": 0}, {"risk": 1.0}, {"risk": "1%"}, {"method": "x"}, {"units": "x"}, {"references": 1}],
)
def test_a_bad_setting_is_named(history, setting):
    with pytest.raises(wl.WakelineError, match=next(iter(setting))):
        wl.Monitor(**setting).fit(*history)


def test_misuse_is_explained(history, monitor, today):
    with pytest.raises(wl.WakelineError, match="Call fit first"):
        wl.Monitor().stream()
    with pytest.raises(wl.WakelineError, match="labels for 600 tracks"):
        wl.Monitor().fit(history.tracks, [1, 2])
    with pytest.raises(wl.WakelineError, match="needs planar"):
        monitor.predict(today.tracks)


def test_copies_in_the_history_do_not_vouch_for_each_other(history, monitor, mixed):
    twice = wl.Tracks.concat([history.tracks, replace(history.tracks, ids=history.tracks.ids + "b")])
    doubled = wl.Monitor().fit(twice, np.tile(history.labels, 2))
    assert doubled.predict(mixed.tracks).equals(monitor.predict(mixed.tracks))


def test_odd_tracks_in_the_history_are_taken(history, mixed):
    odd = wl.Tracks.from_arrays([[[5, 5]], [[9, 9]] * 9, [[0, 0], [9, 9]]], [[0], range(9), [3, 3]])
    monitor = wl.Monitor().fit(wl.Tracks.concat([history.tracks, odd]), [*history.labels, -1, -1, -1])
    assert (monitor.predict(mixed.tracks)["route"].fill_null(-1).to_numpy() == mixed.labels).mean() > 0.9


def test_without_any_route_it_still_alarms(history, mixed):
    verdicts = wl.Monitor().fit(history.tracks, [None] * 600).predict(mixed.tracks)
    assert set(verdicts["state"]) == {"seen before", "outlier"}
    assert verdicts["nearest_route"].null_count() == len(verdicts)


def test_routes_are_discovered_without_labels(harbor, today):
    monitor = wl.Monitor().fit(harbor.tracks)
    verdicts = monitor.predict(today.tracks)
    assert len(monitor.routes_) >= 8
    assert verdicts["outlier"].to_numpy()[today.labels == -1].mean() >= 0.9
    assert (verdicts["state"] == "on route").to_numpy()[today.labels != -1].mean() >= 0.9


def test_references_are_bounded_and_every_route_keeps_some(history, ordinary):
    monitor = wl.Monitor(references=100).fit(*history)
    assert np.diff(monitor.judge_.references.route_offsets).tolist() == [10] * 10 + [0]
    assert monitor.predict(ordinary.tracks)["outlier"].mean() <= 0.025


def test_the_tree_finds_what_a_look_at_every_reference_finds(monitor, mixed):
    judge = monitor.judge_
    references, weights = judge.references, judge.metric.weights
    marks = place_checkpoints(Points.of(mixed.tracks), judge.gait, np.zeros(len(mixed.tracks), WALK))
    matches = follow(marks, references, judge.metric, plainly=True)
    rows = np.flatnonzero(matches["weight"] > 0)[::7]
    pairs = marks.values[rows].repeat(references.size, axis=0), np.tile(np.arange(references.size), len(rows))
    costs, gaps = (
        (compare(*pairs, references, used).terms @ used).reshape(len(rows), -1).min(axis=1)
        for used in (weights, weights * np.float32([1, 0, 0, 0]))
    )
    assert matches["gap"][rows] == pytest.approx(gaps, rel=1e-3, abs=1e-3)
    assert matches["cost"][rows] == pytest.approx(costs, rel=1e-3, abs=1e-3)


def test_a_saved_or_pickled_monitor_gives_the_same_verdicts(harbor, today, tmp_path):
    monitor = wl.Monitor().fit(harbor.tracks, [f"line {label}" for label in harbor.labels])
    monitor.save(tmp_path / "m.wakeline")
    for other in wl.load(tmp_path / "m.wakeline"), pickle.loads(pickle.dumps(monitor)):
        assert other.predict(today.tracks).equals(monitor.predict(today.tracks))
        assert other.labels_.tolist() == monitor.labels_.tolist()


def test_loading_and_predicting_import_neither_sklearn_nor_scipy_proper(monitor, tmp_path):
    monitor.save(tmp_path / "m.wakeline")
    code = """
import sys, wakeline as wl
far = wl.Tracks.from_arrays([[[1e6, 1e3 * n] for n in range(30)]])
assert wl.load(sys.argv[1]).predict(far)["outlier"][0]
assert not {"sklearn", "scipy.spatial", "scipy.sparse", "scipy.stats"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "m.wakeline"], check=True)


@pytest.mark.parametrize("part", ["vertices", "offsets", "route_offsets"])
def test_a_model_whose_arrays_disagree_is_refused(monitor, tmp_path, part):
    broken = copy.deepcopy(monitor)
    references = broken.judge_.references
    broken.judge_.references = references._replace(**{part: getattr(references, part)[:-1]})
    broken.save(tmp_path / "m.wakeline")
    with pytest.raises(wl.WakelineError, match="damaged"):
        wl.load(tmp_path / "m.wakeline")


@pytest.mark.parametrize("learned", [0, 0.5, 10**6, None])
def test_a_model_with_an_impossible_number_of_learned_references_is_refused(monitor, tmp_path, learned):
    broken = copy.deepcopy(monitor)
    broken.judge_.references = broken.judge_.references._replace(learned=learned)
    broken.save(tmp_path / "m.wakeline")
    with pytest.raises(wl.WakelineError, match="damaged"):
        wl.load(tmp_path / "m.wakeline")
