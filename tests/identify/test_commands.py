import io

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wakeline as wl
from wakeline.identify.evaluation import Evaluation
from wakeline.identify.jobs import identify_raw
from wakeline.report.types import write_types_report
from wakeline.simulate.airspace import TYPES, simulate_airspace


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "types.wakeline")
    return tmp_path / "types.wakeline"


def test_train_report_and_predict_keep_moored_vessels(cli, walks, tmp_path):
    tracks, speeds = walks([0, 5], each=4, points=100, step=30)
    kinds = pl.Series(np.where(speeds, "under way", "moored")[tracks.owners])
    tracks.to_polars().with_columns(Kind=kinds).write_csv(file := tmp_path / "boats.csv")
    model, report = tmp_path / "m", tmp_path / "r.html"
    trained = cli("identify", "train", file, "--label", "kind", "-o", model, "--report", report, "--folds", 2)
    assert trained.code == 0, trained.err
    assert "Learned from 8 tracks: moored 4, under way 4." in trained.err
    assert "Confusion matrix" in report.read_text()
    answers = pl.read_csv(io.StringIO(cli("identify", "predict", model, file).out))
    assert answers["type"].to_list() == ["moored"] * 4 + ["under way"] * 4


def test_each_flight_gets_one_row_however_the_file_is_divided(model):
    raw = simulate_airspace(60, seed=3, wild=0.05)[0]
    answers = identify_raw(model, raw).answers
    assert answers["track_id"].to_list() == list(raw.ids)
    parts = pl.concat([identify_raw(model, part).answers for part in (raw[:7], raw[7:])])
    assert_frame_equal(parts, answers, abs_tol=1e-4)


def test_features_are_exported(cli, new, tmp_path):
    wl.write(new[0][:3], tmp_path / "new.csv")
    assert cli("identify", "features", tmp_path / "new.csv", "-o", tmp_path / "f.parquet").code == 0
    assert pl.read_parquet(tmp_path / "f.parquet").shape == (3, 129)


def test_mistakes_get_one_message(cli, saved, new, tmp_path):
    wl.write(new[0][:8], file := tmp_path / "new.csv")
    (tmp_path / "point.csv").write_text("track_id,time,lon,lat\na,0,1,1\n")
    for arguments, message in [
        (("train", file, "-o", tmp_path / "m"), "new.csv: There is no column 'label'"),
        (("train", file, "-o", file, "--label", "type"), "is an input"),
        (("train", file, "-o", tmp_path / "m", "--method", "magic"), "method must be"),
        (("predict", saved, file, "-o", saved), "is an input"),
        (("predict", file, file), "not a Wakeline model"),
        (("predict", saved, tmp_path / "point.csv"), "No track of point.csv"),
    ]:
        result = cli("identify", *arguments)
        assert (result.code, message in result.err) == (1, True), result.err
    assert not (tmp_path / "m").exists()


def test_labels_stay_text_in_the_report(model, new, tmp_path):
    answers = model.predict(new[0][:8]).with_columns(truth=pl.lit("<img src=x>"))
    write_types_report(tmp_path / "r.html", model, new[0], Evaluation(answers))
    page = (tmp_path / "r.html").read_text()
    assert "<img" not in page
    assert "&lt;img src=x&gt;" in page
    assert page.count("<circle") == 8


def test_the_simulator_is_seeded_and_has_the_faults_asked_for():
    (tracks, labels), (again, _) = simulate_airspace(40), simulate_airspace(40)
    assert np.array_equal(tracks.x, again.x)
    assert tracks.attribute("type").to_list() == list(labels) == list(TYPES) * 10
    clean, wild = (simulate_airspace(40, wild=share, missed=0)[0] for share in (0, 0.05))
    assert (clean.lengths == 120).all()
    assert (clean.x != wild.x).mean() == pytest.approx(0.05, abs=0.01)
    with pytest.raises(wl.WakelineError, match="at most"):
        simulate_airspace(10**9)


def test_two_objects_on_one_identity_get_a_row_each(model):
    raw, labels = simulate_airspace(4, seed=4)
    shared = raw[[0, 2]].to_polars().with_columns(track_id=pl.lit("twice"))
    first = pl.int_range(pl.len()) < raw.lengths[0]
    shared = shared.with_columns(pl.col("time") - pl.col("time").min().over(first), lon=pl.col("lon") + first)
    answers = identify_raw(model, wl.read(shared.with_columns(pl.col("time").dt.total_seconds()))).answers
    assert sorted(answers["type"]) == list(labels[[0, 2]])
