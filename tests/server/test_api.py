import asyncio
import json
import socket
import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import wakeline as wl
from tests.server.support import alert_ids, posted, until, web_server
from wakeline.server import api as api_module
from wakeline.server import guard, outlets
from wakeline.server.targets import MOST_TRAIL_POINTS, Target

TOKEN = "a-long-enough-token"


def test_posted_points_are_judged_and_pushed(serve, harbor):
    api = serve()
    alerts, everything = api.listen(), api.listen(verdicts=True)
    points = wl.read(harbor.recording).to_polars().sort("time")
    assert api.post("/api/points", json=posted(points)).json() == {"accepted": len(points)}
    until(lambda: sorted(alert["track_id"] for _, alert, _ in alerts) == harbor.alerts)
    assert [alert for _, alert, _ in reversed(alerts)] == api.json("/api/alerts")
    until(lambda: {record["state"] for kind, record, _ in everything if kind == "verdict"} > {"outlier"})


def test_tracks_alerts_and_metrics(replayed, harbor):
    tracks, alerts = replayed.json("/api/tracks"), replayed.json("/api/alerts")
    assert sorted(track["track_id"] for track in tracks[: len(alerts)]) == harbor.alerts
    track = replayed.json(f"/api/tracks/{alerts[0]['track_id']}")
    assert (track["alert"], track["trail"]["p_value"][-1]) == (alerts[0]["id"], track["p_value"])
    assert track["reason"] == replayed.json(f"/api/alerts/{track['alert']}")["reason"]
    assert replayed.json("/api/alerts", before=alerts[0]["id"], limit=1) == alerts[1:2]
    assert replayed.json("/api/alerts", search=alerts[1]["track_id"].upper()) == alerts[1:2]
    assert replayed.json("/api/alerts", search="%") == replayed.json("/api/alerts", status="ordinary") == []
    assert f'wakeline_targets{{state="outlier"}} {len(alerts)}\n' in replayed.get("/metrics").text
    assert {"/api/points", "/api/tracks", "/api/alerts"} < replayed.json("/openapi.json")["paths"].keys()
    assert replayed.post("/api/alerts/999/ordinary").status_code == 404


def test_bad_posts_get_a_clear_refusal(serve):
    api, good = serve(), {"track_id": "a/b#c", "lon": 0, "lat": 0}
    bodies = {
        json.dumps([{**good, "lat": 91}]): "lat",
        json.dumps([{**good, "speed": float("nan")}]): "finite",
        json.dumps([{**good, "time": "noon"}]): "time",
        json.dumps([{**good, "track_id": "x" * 201}]): "200",
        json.dumps([{**good, "name": "\ud800"}]): "name",
        json.dumps([{"track_id": "a", "x": 1, "y": 2}]): "lon and lat",
        json.dumps([good] * 20_001): "20000",
        "[" * 100_000: "",
        "{": "JSON",
    }
    for body, message in bodies.items():
        response = api.post("/api/points", content=body, headers={"Content-Type": "application/json"})
        assert response.status_code in (400, 422)
        assert message in response.json()["detail"]
    points = [{**good, "time": "2024-03-31T03:00:00+02:00"}, {**good, "time": 1e300}]
    assert api.post("/api/points", json=points).status_code == 202
    assert api.wait_for_points(1)["dropped"] == {"impossible time": 1}
    assert api.json("/api/tracks/a/b%23c")["time"] == "2024-03-31T01:00:00Z"


def test_a_planar_model_without_thresholds(serve):
    random, along = np.random.default_rng(0), np.linspace(0, 100, 30)
    history = [np.column_stack([along, random.normal(0, 1) + random.normal(0, 0.1, 30)]) for _ in range(60)]
    api = serve(monitor=wl.Monitor(risk=0.05).fit(wl.Tracks.from_arrays(history), [0] * 60))
    today = wl.Tracks.from_arrays([np.column_stack([along, along * slope]) for slope in (0, 1)])
    api.post("/api/points", json=today.to_polars().sort("time").to_dicts())
    until(lambda: alert_ids(api) == ["1"])
    track = api.json("/api/tracks/0")
    assert (track["state"], track["time"], track["x"]) == ("on route", 29, 100)


def test_other_web_pages_are_refused(replayed):
    own = replayed.url.rstrip("/")
    for headers in (
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert replayed.get("/api/alerts", headers=headers).status_code == 403
        assert replayed.post("/api/alerts/1/ordinary", headers=headers).status_code == 403
    assert replayed.json("/api/alerts/1")["status"] == "new"
    assert (
        replayed.post("/api/alerts/1/acknowledge", headers={"Origin": own}).json()["status"] == "acknowledged"
    )
    assert replayed.get("/", headers={"Host": "localhost:80"}).headers["X-Frame-Options"] == "DENY"


def test_a_token_guards_everything_but_the_empty_page(serve):
    api = serve(token=TOKEN)
    for path in ("/api/alerts", "/api/stream", "/api/map", "/health", "/metrics", "/openapi.json"):
        assert api.get(path).status_code == 401
        assert api.get(path, headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert (
        api.get("/health", headers={"Authorization": f"Bearer {TOKEN}", "Host": "pi.lan"}).status_code == 200
    )
    assert 'id="data">{}<' in api.get("/").text


@pytest.mark.parametrize(
    ("host", "token"), [("0.0.0.0", None), ("", None), ("pi.lan", None), ("::1", "short")]
)
def test_any_other_address_needs_a_real_token(host, token):
    with pytest.raises(wl.WakelineError, match="token"):
        guard.check_exposure(host, token)


def test_limits_on_bodies_and_clients(serve, monkeypatch):
    monkeypatch.setattr(guard, "MOST_BODY_BYTES", 100)
    monkeypatch.setattr(api_module, "MOST_CLIENTS", 1)
    api = serve()
    assert api.post("/api/points", content=b" " * 101).status_code == 413
    assert api.post("/api/points", content=iter([b"[]"])).status_code == 411
    with api.stream("GET", "/api/stream"):
        until(lambda: api.service.broadcast.clients)
        assert api.get("/api/stream").status_code == 503
    until(lambda: not api.service.broadcast.clients)


def test_a_slow_client_is_told_what_it_missed(monkeypatch):
    monkeypatch.setattr(outlets, "MOST_WAITING_EVENTS", 2)
    broadcast = outlets.Broadcast(overload := Counter())

    async def read_late():
        broadcast.clients.add(client := outlets.Client({"alert"}))
        broadcast.publish("alert", [{"id": number} for number in range(5)])
        chunks = client.chunks()
        return [await anext(chunks), await anext(chunks)][1]

    with ThreadPoolExecutor(1) as pool:  # Playwright may have an event loop running in this thread.
        chunk = pool.submit(asyncio.run, read_late()).result()
    assert chunk.endswith('{"id": 1}\n\nevent: overflow\ndata: {"missed": 3}\n\n')
    assert overload.total() == 3


def test_a_stuck_client_and_a_slow_webhook_do_not_stall_the_feed(serve, harbor, receiver):
    calls, free = [], threading.Event()

    def answer(body):
        calls.append(json.loads(body)["track_id"])
        return (free.wait(60) and 200, {}, b"")

    with web_server(answer) as url:
        api = serve(receiver.url, webhook=url)
        with socket.create_connection((api.base_url.host, api.base_url.port)) as stuck:
            stuck.sendall(b"GET /api/stream?verdicts=true HTTP/1.1\r\nHost: localhost\r\n\r\n")
            until(lambda: api.service.broadcast.clients)
            api.service.broadcast.publish("verdict", [{"filler": "x" * 1000}] * 20_000)
            receiver.send(b"".join(harbor.lines))
            until(lambda: alert_ids(api) == harbor.alerts)
        assert len(set(calls)) <= 1
        free.set()
        until(lambda: sorted(set(calls)) == harbor.alerts)


def test_a_webhook_is_retried_and_never_redirected(serve, harbor, monkeypatch):
    monkeypatch.setattr(outlets, "WEBHOOK_PAUSES", (0, 0, 0))
    calls, elsewhere = [], []
    with (
        web_server(lambda body: elsewhere.append(body) or (200, {}, b"")) as other,
        web_server(lambda body: calls.append(body) or (302, {"Location": other}, b"")) as url,
    ):
        api, count = serve(harbor.recording, webhook=url), len(harbor.alerts)
        until(lambda: api.json("/health")["overload"] == {"alerts that the webhook did not take": count})
    assert (len(calls), elsewhere) == (3 * count, [])


def test_alerts_wait_while_the_database_refuses_them(serve, harbor, receiver, tmp_path, monkeypatch):
    monkeypatch.setattr("wakeline.server.service.RETRY_SECONDS", 0.6)
    api = serve(receiver.url)
    events = api.listen()
    with closing(sqlite3.connect(tmp_path / "state" / "alerts.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        receiver.send(b"".join(harbor.lines))
        until(lambda: "cannot be stored" in "".join(api.json("/health")["warnings"]))
        assert events == []
    until(lambda: len(events) == len(harbor.alerts))
    until(lambda: api.json("/health")["status"] == "ok")


def test_a_trail_is_bounded_and_spans_the_voyage():
    target = Target("a", "a", (0.0,) * 6)
    for second in range(5000):
        target.advance((float(second),) * 6, ("on route", 0, 0.5))
        assert len(times := target.trail()[:, 0]) <= MOST_TRAIL_POINTS
        assert (times[0], times[-1]) == (0, second)
    assert np.diff(times).max() <= 2 * 5000 / MOST_TRAIL_POINTS
