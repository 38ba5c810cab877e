import json
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wakeline as wl
from wakeline import Tracks, TypeClassifier, WakelineError
from wakeline.identify.evaluation import Evaluation, evaluate_types
from wakeline.identify.labels import deal_folds
from wakeline.simulate.airspace import simulate_airspace


def scored(model, tracks, labels):
    return Evaluation(
        model.predict(tracks)
        .cast({"type": pl.String})
        .with_columns(truth=pl.Series([str(label) for label in labels]))
    )


def test_it_tells_the_four_types_with_honest_confidence(model, new):
    result = scored(model, *new)
    assert result.answers.columns[:3] == ["track_id", "type", "confidence"]
    assert result.answers["track_id"].to_list() == list(new[0].ids)
    assert result.accuracy > 0.92
    assert result.coverage >= 0.95
    assert result.answers["confidence"].mean() == pytest.approx(result.accuracy, abs=0.04)
    np.testing.assert_allclose(model.predict_proba(new[0]).sum(axis=1), 1)


def test_it_firms_up_as_tracks_grow(model, new):
    tracks, labels = new
    age = tracks.time - tracks.starts[tracks.owners]
    early, middle, late = (scored(model, tracks.keep_points(age <= s), labels) for s in (10, 45, 150))
    assert 0.6 < early.accuracy < middle.accuracy <= late.accuracy
    assert (
        early.answers["confidence"].mean()
        < middle.answers["confidence"].mean()
        < late.answers["confidence"].mean()
    )
    moments = 5 * 30 ** np.random.default_rng(0).random(len(tracks))
    assert scored(model, tracks.keep_points(age <= moments[tracks.owners] + 1), labels).coverage >= 0.95


def test_wild_points_cost_at_most_two_points(model):
    calm, wild = (scored(model, *simulate_airspace(400, seed=2, wild=share)).accuracy for share in (0, 0.05))
    assert wild >= calm - 0.02


def test_place_altitude_and_time_do_not_matter(model, new):
    tracks = new[0]
    moved = replace(tracks, x=(tracks.x + 355) % 360 - 180, alt=tracks.alt + 3000, time=tracks.time - 1e9)
    assert moved.x.min() < -179 < 179 < moved.x.max()
    np.testing.assert_allclose(model.predict_proba(moved), model.predict_proba(tracks), atol=0.01)


def test_a_model_with_altitude_takes_tracks_without(model, new):
    flat = replace(new[0], alt=np.full(new[0].n_points, np.nan))
    assert scored(model, flat, new[1]).accuracy > 0.8


def test_strange_and_short_tracks_are_unknown(model):
    time = np.arange(90.0)
    rocket = np.column_stack([900 * time, 3000 * np.sin(time / 5), 300 * time])
    answers = model.predict(Tracks.from_arrays([rocket, rocket[:1], rocket[:4]]))
    assert answers.select("type", "confidence").rows() == [("unknown", 0)] * 3
    assert answers["plausible"].to_list() == [None, *["airliner, bird, drone, other"] * 2]
    assert answers["likeliest"].is_null().to_list() == [False, True, True]


def test_no_tracks_and_still_tracks(model, new):
    assert model.predict(new[0][:0]).schema == model.predict(new[0][:1]).schema
    assert model.transform(new[0][:0]).shape == (0, 16)
    assert np.isfinite(model.predict_proba(Tracks.from_arrays([np.ones((90, 3))]))).all()


def test_t_vectors_gather_by_type(model, new):
    vectors, labels = model.transform(new[0]), new[1]
    apart = np.linalg.norm(vectors[:, None] - vectors, axis=2) + np.diag(np.full(len(labels), np.inf))
    assert vectors.shape == (200, 16)
    assert (labels[apart.argmin(axis=1)] == labels).mean() > 0.85


def test_few_planar_tracks_with_number_labels_at_six_hours(walks):
    tracks, labels = walks([0.0, 1.0, 3.0], each=4, step=21600)
    given = [None, np.nan, *labels[2:-1], "Unknown"]
    model = TypeClassifier().fit(tracks, given)
    assert (model.types_, model.skipped_, model.step_) == (["0", "1", "3"], {"no label": 3}, 21600)
    assert scored(model, *walks([0, 1, 3], step=21600, seed=1)).accuracy == 1
    assert set(model.predict(walks([40], step=21600)[0])["type"]) == {"unknown"}


def test_one_track_a_type_leaves_every_type_plausible(walks):
    model = TypeClassifier().fit(*walks([1, 5], each=1))
    assert model.predict(walks([1], each=1, seed=1)[0]).select("type", "plausible").row(0) == (1, "1, 5")


def test_place_is_used_only_on_request(walks, new):
    tracks, _ = walks([1], each=40)
    east = np.arange(40) % 2
    tracks = replace(tracks, x=tracks.x + 1000 * east[tracks.owners])
    model = TypeClassifier(features=["manoeuvre", "place"]).fit(tracks[:20], east[:20])
    assert scored(model, tracks[20:], east[20:]).accuracy > 0.9
    with pytest.raises(WakelineError, match="planar"):
        model.predict(new[0])


def test_the_papers_method_saves_and_loads(new, tmp_path):
    pytest.importorskip("xgboost")
    model = TypeClassifier("paper", depth=3, width=32, bottleneck=8, bottleneck_after=2)
    model.fit(*simulate_airspace(400, 150)).save(tmp_path / "m")
    assert scored(model, *new).accuracy > 0.8
    assert model.transform(new[0]).shape == (200, 8)
    assert_frame_equal(wl.load(tmp_path / "m").predict(new[0]), model.predict(new[0]))


def test_a_saved_model_predicts_without_the_libraries_that_trained_it(model, tmp_path):
    model.save(tmp_path / "m")
    program = (
        "import sys; sys.modules.update(sklearn=None, xgboost=None); import wakeline as wl;"
        "from wakeline.simulate.airspace import simulate_airspace as s;"
        "print(wl.load(sys.argv[1]).predict(s(8)[0])['confidence'].to_list())"
    )
    printed = subprocess.run([sys.executable, "-c", program, tmp_path / "m"], capture_output=True, check=True)
    assert json.loads(printed.stdout) == pytest.approx(
        model.predict(simulate_airspace(8)[0])["confidence"].to_list()
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state["types"].pop(),
        lambda state: state["scorer"].update(part="Popen"),
        lambda state: state["scorer"].update(window=-1),
        lambda state: state["scorer"].update(columns=state["counts"]),
        lambda state: state["scorer"]["extractor"].update(step=0),
        lambda state: state["scorer"]["members"][0]["forest"].update(nodes=state["counts"]),
    ],
)
def test_a_damaged_model_is_refused(model, tmp_path, damage):
    model.save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        manifest = json.loads(good.read("manifest.json"))
        damage(manifest["state"])
        for name in good.namelist():
            bad.writestr(name, json.dumps(manifest) if name == "manifest.json" else good.read(name))
    with pytest.raises(WakelineError, match="damaged"):
        wl.load(tmp_path / "bad")


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({"method": "magic"}, None, "method must be"),
        ({"risk": 0}, None, "risk"),
        ({"prior": "flat"}, None, "prior"),
        ({"features": "local"}, None, "features must"),
        ({"depth": 2, "bottleneck_after": 3}, None, "bottleneck_after"),
        ({"window": 1}, None, "window must"),
        ({"step": 100}, None, "shorter step"),
        ({}, [1, 2], "2 labels for 12 tracks"),
        ({}, ["a"] * 12, "2 to 100 types"),
        ({}, "kind", "no column 'kind'"),
    ],
)
def test_bad_settings_and_labels_are_refused(walks, settings, labels, message):
    tracks, right = walks([1, 2])
    with pytest.raises(WakelineError, match=message):
        TypeClassifier(**settings).fit(tracks, right if labels is None else labels)


def test_nothing_learned_and_nothing_to_learn(new):
    with pytest.raises(WakelineError, match="Call fit first"):
        TypeClassifier().predict(new[0])
    with pytest.raises(WakelineError, match="0 tracks"):
        TypeClassifier().fit(new[0][:0], [])


def test_folds_keep_groups_whole_and_a_lone_group_in_training():
    groups = np.arange(210) // 10
    types = np.minimum(groups // 10, 2)
    folds = deal_folds(types, groups, 5, seed=0)
    assert all(len(set(folds[groups == group])) == 1 for group in range(21))
    assert [sorted(set(folds[types == kind])) for kind in range(3)] == [[0, 1, 2, 3, 4]] * 2 + [[-1]]


def test_evaluation_does_not_reward_remembering_individuals(walks):
    speeds = 1.5 ** np.arange(8)
    tracks, individuals = walks(speeds, each=4)
    labels = np.repeat(["a", "b"] * 4, 4)
    result = evaluate_types(TypeClassifier(), tracks, labels, individuals, folds=2)
    assert result.answers["track_id"].to_list() == list(tracks.ids)
    assert result.accuracy < 0.7


def test_rates_and_detection_cost():
    answers = {"truth": ["a"] * 4 + ["b"] * 2, "type": ["a", "a", "b", "unknown", "b", "b"]}
    result = Evaluation(pl.DataFrame(answers))
    assert result.confusion.tolist() == [[2, 1, 1], [0, 2, 0]]
    assert result.by_type["dcf"].to_list() == [0.25, 0.125]
    assert (result.accuracy, result.balanced_accuracy) == (4 / 6, 0.75)


def test_real_animals_from_motion_alone(data):
    table = pl.read_parquet(data / "types" / "animals.parquet")
    train, test = (wl.read(table.filter(pl.col("split") == part)) for part in ("train", "test"))
    assert scored(TypeClassifier().fit(train, "label"), test, test.attribute("label")).accuracy > 0.8


def test_integer_labels_come_back_as_integers(tmp_path):
    tracks, labels = simulate_airspace(40, seconds=60)
    codes = np.unique(np.asarray(labels, str), return_inverse=True)[1] * 5
    wl.TypeClassifier().fit(tracks, codes).save(tmp_path / "types.wakeline")
    assert (wl.load(tmp_path / "types.wakeline").predict(tracks)["type"].to_numpy() == codes).mean() > 0.9
