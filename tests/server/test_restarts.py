import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import wakeline as wl
from tests.server.support import alert_ids, sbs_lines, serve_command, until
from wakeline.server.store import SCHEMA_VERSION, AlertStore, learned_path
from wakeline.simulate.anomalies import inject_anomaly
from wakeline.simulate.harbor import simulate_harbor

STORED = Path(__file__).parents[1] / "stored"


def test_alerts_feedback_and_learning_survive_kill_9(harbor, receiver, tmp_path):
    model = shutil.copy(harbor.model, tmp_path)
    with serve_command(model, receiver.url) as (process, api):
        shown = api.listen()
        receiver.send(b"".join(harbor.lines))
        until(lambda: len(shown) == len(harbor.alerts))
        first = api.post("/api/alerts/1/ordinary").json()
        api.post("/api/alerts/2/acknowledge")
        process.kill()
    receiver.hang_up()
    with serve_command(model, receiver.url) as (process, api):
        kept = api.json("/api/alerts")[::-1]
        assert [(a["id"], a["track_id"], a["time"]) for a in kept] == [
            (a["id"], a["track_id"], a["time"]) for _, a, _ in shown
        ]
        assert [alert["status"] for alert in kept[:3]] == ["ordinary", "acknowledged", "new"]
        receiver.send(b"".join(sbs_lines(harbor.points.with_columns(pl.col("time") + timedelta(1)))))
        again = [name for name in harbor.alerts if name != first["track_id"]]
        until(lambda: alert_ids(api) == sorted(harbor.alerts + again))
        assert api.json(f"/api/tracks/{first['track_id']}")["state"] == "seen before"
        process.terminate()
        process.wait(30)
        assert "Traceback" not in process.stderr.read()
    assert (tmp_path / "harbor.wakeline").read_bytes() == harbor.model.read_bytes()


@pytest.mark.parametrize("earlier_run", [False, True])
def test_an_alert_that_has_ended_can_be_marked_ordinary(replayed, harbor, tmp_path, earlier_run):
    if earlier_run:
        replayed.service.traffic.voyages.clear()
        replayed.service._first_alert = float("inf")
    name = replayed.post("/api/alerts/1/ordinary").raise_for_status().json()["track_id"]
    learned = wl.load(tmp_path / "state" / "learned.wakeline")
    verdicts = learned.predict(wl.prepare(wl.read(harbor.recording), learned.rules_))
    assert sorted([name, *verdicts.filter("outlier")["track_id"]]) == harbor.alerts


def test_marking_an_alert_of_an_earlier_run_raises_the_top_speed_of_its_ship(serve, tmp_path):
    history = wl.prepare(simulate_harbor(150, every=60).tracks)
    history = replace(history, ids=np.array([f"366000001#{n}" for n in range(len(history))], object))
    hurried = inject_anomaly(replace(history[:1], extra=None), "speed", factor=4)
    hurried.to_polars().with_columns(track_id=366000001).write_csv(recording := tmp_path / "today.csv")
    api = serve(recording, monitor=wl.Monitor(risk=0.02).fit(history))
    until(lambda: api.json("/health")["sources"][0]["state"] == "ended")
    api.service.traffic.voyages.clear()
    api.service._first_alert = float("inf")
    assert "past voyages reached" in api.post("/api/alerts/1/ordinary").raise_for_status().json()["reason"]
    assert not wl.load(tmp_path / "state" / "learned.wakeline").predict(hurried)["outlier"][0]


def test_online_learning_is_saved(serve, harbor, tmp_path, monkeypatch):
    monkeypatch.setattr("wakeline.server.service.SAVE_SECONDS", 0)
    serve(harbor.recording, learn=True)
    until((learned := tmp_path / "state" / "learned.wakeline").exists)
    tracks = wl.prepare(wl.read(harbor.recording))
    assert (
        not wl.load(learned)
        .predict(tracks)["p_value"]
        .equals(wl.load(harbor.model).predict(tracks)["p_value"])
    )


def test_a_model_learned_anew_does_not_inherit_the_old_ones_learning(tmp_path):
    (model := tmp_path / "m").write_bytes(b"old")
    before = learned_path(tmp_path, model)
    model.write_bytes(b"new")
    assert learned_path(tmp_path, model) != before


def test_replaying_again_adds_no_alert(tmp_path):
    with closing(AlertStore(tmp_path)) as store:
        first, is_new = store.add({"track_id": "a", "name": None}, 5.0, {})
        assert is_new
        assert store.add({"track_id": "a", "name": None}, 5.0, {}) == (first, False)


def test_a_folder_that_cannot_be_used_is_refused(tmp_path):
    with closing(AlertStore(tmp_path / "busy")), pytest.raises(wl.WakelineError, match="Another server"):
        AlertStore(tmp_path / "busy")
    with closing(sqlite3.connect(tmp_path / "busy" / "alerts.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (SCHEMA_VERSION,)
        database.execute(f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    with pytest.raises(wl.WakelineError, match="newer"):
        AlertStore(tmp_path / "busy")
    (tmp_path / "alerts.sqlite").write_bytes(damaged := b"not a database" * 100)
    with pytest.raises(wl.WakelineError, match=r"alerts\.sqlite"):
        AlertStore(tmp_path)
    assert (tmp_path / "alerts.sqlite").read_bytes() == damaged


def test_the_alert_log_of_each_schema_still_opens_whole(serve, tmp_path):
    logs = sorted(STORED.glob("alerts-*.sql"))
    assert logs[-1].name == f"alerts-{SCHEMA_VERSION}.sql"
    for log in logs:
        (folder := tmp_path / log.stem).mkdir()
        with closing(sqlite3.connect(folder / "alerts.sqlite")) as database:
            database.executescript(log.read_text("utf-8"))
        api = serve(folder=folder)
        alerts = [api.json(f"/api/alerts/{alert['id']}") for alert in api.json("/api/alerts")]
        assert [alert["status"] for alert in alerts] == ["new", "acknowledged", "ordinary"]
        assert all(alert["reason"] and len(alert["trail"]["lon"]) > 1 for alert in alerts)
        assert api.post(f"/api/alerts/{alerts[0]['id']}/ordinary").json()["status"] == "ordinary"


def test_a_port_in_use_gets_one_message(cli, harbor, receiver):
    result = cli("serve", harbor.model, "--port", receiver.listener.getsockname()[1])
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "--port" in result.err
