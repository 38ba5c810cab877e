import numpy as np
import pytest

import wakeline as wl
from tests.activity.scenes import scene, summary
from wakeline.activity.columns import plain
from wakeline.activity.measures import Cases
from wakeline.activity.recording import record
from wakeline.activity.scene import sample_scene

FUELLING = """extends = "deck"

[types]
bowser = { is = "vehicle" }

[events.beside]
roles = ["a", "b"]
when = ["distance(a, b) < 10", "not moving(a)", "not moving(b)"]

[operations.fuelling]
roles = { bowser = "bowser", plane = "aircraft" }
when = ["beside(bowser, plane)"]

[rules.keep_away]
during = "fuelling"
other = "tractor"
when = ["distance(other, bowser) < 5"]
"""


@pytest.fixture
def apron():
    return scene(
        fuel=("Bowser", (0, -40, 6), (20, 0, 6), (60, 0, 6)),
        jet=("aircraft", (0, 0, 0), (60, 0, 0)),
        tug=("tractor", (30, -20, 9), (50, 20, 9)),
    )


def detector(tmp_path, text):
    (tmp_path / "apron.toml").write_text(text)
    return wl.ActivityDetector(tmp_path / "apron.toml")


def test_a_file_adds_a_type_an_operation_and_a_rule(tmp_path, apron):
    analysis = detector(tmp_path, FUELLING).analyse(apron)
    assert summary(analysis.operations) == [("fuelling", ["fuel", "jet"]), ("tractor_moving", ["tug"])]
    assert analysis.breaches.select("rule", "other_ids").rows() == [("keep_away", ["tug"])]
    assert analysis.breaches.select("start", "end").row(0) == pytest.approx((38, 42), abs=0.5)


def test_a_later_definition_replaces_an_earlier_one(tmp_path, apron):
    text = 'extends = "deck"\n[events.moving]\nroles = ["a"]\nwhen = ["speed(a) > 5"]'
    assert detector(tmp_path, text).predict(apron).is_empty()


def test_an_mfrag_with_memory_can_be_a_condition(tmp_path):
    """An engine stays warm after a stop, so the operation outlasts the motion."""
    text = """extends = "deck"
    [mfrags.warmth]
    variables = { a = "entity", t = "time" }
    [mfrags.warmth.residents."warm(a, t)"]
    parents = ["moving(a, t)", "warm(a, t-1)"]
    table = [[0, 0.99], [1, 1]]
    first = [0, 1]
    [operations.tractor_moving]
    roles = { tractor = "tractor" }
    when = ["warm(tractor)"]
    """
    tracks = scene(tug=("tractor", (0, 0, 0), (20, 40, 0), (60, 40, 0)))
    assert 23 < detector(tmp_path, text).predict(tracks)["end"][0] < 40


def test_training_moves_a_threshold_that_is_wrong_for_the_site():
    """Here people amble, and only a brisk walk is labelled."""
    speeds = {f"p{i}": 0.62 if i % 2 else 1.5 for i in range(16)}
    tracks = scene(
        **{
            name: ("person", (0, 0, 50 * i), (30, 30 * v, 50 * i))
            for i, (name, v) in enumerate(speeds.items())
        }
    )
    brisk = [name for name, speed in speeds.items() if speed > 1]
    events = {"label": ["OM"] * 8, "start": [0] * 8, "end": [30] * 8, "track_ids": brisk}
    assert len(wl.ActivityDetector().predict(tracks)) == 16
    assert (
        wl.ActivityDetector().fit(tracks, events).predict(tracks)["track_ids"].list.first().to_list() == brisk
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("beside(bowser", "besides(bowser", "apron.toml, line 12, operations.fuelling.when: .*mean 'beside'"),
        ("beside(bowser", "beside(truck", "line 12.*no role 'truck'"),
        ("bowser, plane)", "bowser)", "beside takes 2 roles, not 1"),
        ('plane = "aircraft"', 'plane = "aircarft"', "line 11, operations.fuelling.roles.plane.*'aircraft'"),
        ("distance(a, b) < 10", "distnce(a, b) < 10", "line 8.*mean 'distance'"),
        ("distance(a, b) < 10", "distance(a, b)", "Compare it with a number"),
        ("distance(a, b) < 10", "distance(a) < 10", "two different roles"),
        ("distance(a, b) < 10", "distance(a, b) < 0", "how soft"),
        ("distance(a, b) < 10", "distance(a, b) is small", "Cannot read"),
        ("not moving(b)", "beside(b, a)", "cycle: beside"),
        ('when = ["beside(bowser, plane)"]', 'when = "beside"', "line 12.*Expected a list"),
        ('when = ["beside(bowser, plane)"]', "", "line 10.*at least one condition"),
        ('during = "fuelling"', 'during = "fueling"', "line 15, rules.keep_away.during"),
        ('is = "vehicle"', 'is = "bowser"', "a kind of itself"),
        ('is = "vehicle"', "length = -1", "line 4.*above 0"),
        ('"deck"', '"apron.toml"', "line 1.*extending itself"),
    ],
)
def test_errors_name_the_place(tmp_path, apron, old, new, message):
    with pytest.raises(wl.WakelineError, match=message):
        detector(tmp_path, FUELLING.replace(old, new)).predict(apron)


def test_measures_of_known_motion():
    """One object speeds up northwards, and another keeps pace 3 to its right and 4 ahead."""
    times = np.arange(0, 20, 0.1)
    tracks = scene(10, a=("x", *((t, 0, t * t) for t in times)), b=("x", *((t, 3, t * t + 4) for t in times)))
    sampled = sample_scene(record(tracks, plain, False), 0.25, 1.0).scaled(np.ones(2), np.array([2.0, 4.0]))
    cases = Cases(sampled, np.array([[0, 1]]), *np.array([[20], [0], [79]]))
    single = {"speed": 10, "pace": 5, "acceleration": 2, "swerve": 0, "age": 5}
    pairs = {"distance": 5, "gap": 2, "ahead": 4, "aside": 3, "slip": 0, "drift": 0, "angle": 0, "overlap": 0}
    assert {name: cases.measure(name, (0,))[0] for name in single} == pytest.approx(single, abs=0.02)
    assert {name: cases.measure(name, (1, 0))[0] for name in pairs} == pytest.approx(pairs, abs=0.02)
