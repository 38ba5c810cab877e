import json
import socket
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.server.support import alert_ids, nmea_lines, posted, sbs_lines, until, web_server
from wakeline.server import feed, inbox, network
from wakeline.server.beast import BeastDecoder
from wakeline.server.silence import FeedClock
from wakeline.tracks.geodesy import FOOT, KNOT

# Worked examples from Junzi Sun, "The 1090 Megahertz Riddle": two positions, a velocity and a callsign.
ODD, EVEN = "8D40621D58C386435CC412692AD6", "8D40621D58C382D690C8AC2863A7"
VELOCITY, CALLSIGN = "8D485020994409940838175B284F", "8D4840D6202CC371C32CE0576098"


def beast(message):
    body = b"\x00\x1a\x1a\x00\x00\x01\x1a" + bytes.fromhex(message)
    return b"\x1a" + (b"3" if len(message) == 28 else b"2") + body.replace(b"\x1a", b"\x1a\x1a")


def readdressed(message, address):
    from pyModeS.util import crc

    unchecked = message[:2] + address + message[8:22]
    return f"{unchecked}{crc(unchecked + '000000'):06X}"


def test_garbage_and_a_dropped_connection_are_survived(serve, harbor, receiver):
    api, half = serve(receiver.url), len(harbor.lines) // 2
    garbage = np.random.default_rng(0).bytes(20_000) + b"\nMSG,3,1,1,ABCDEF,1,never\n"
    receiver.send(garbage + b"".join(harbor.lines[:half]) + garbage + harbor.lines[half][:60])
    receiver.hang_up()
    receiver.send(b"".join(harbor.lines[half:]))
    health = api.wait_for_points(len(harbor.lines))
    assert health["points"] == len(harbor.lines)
    assert health["dropped"]["damaged line"] > 2
    assert (health["status"], health["sources"][0]["failures"]) == ("ok", 1)
    until(lambda: alert_ids(api) == harbor.alerts)


def test_reconnecting_backs_off(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        source, box, pauses = network.Tcp(f"tcp://127.0.0.1:{deaf.getsockname()[1]}", {}), inbox.Inbox(), []
        monkeypatch.setattr(box.closed, "wait", lambda s: pauses.append(s) or len(pauses) < 9 or box.close())
        source.run(box)
    assert pauses == [0.25, 0.5, 1, 2, 4, 8, 16, 30, 30]
    assert "refused" in source.problem


@pytest.mark.parametrize("days", [4000, -4000])
def test_one_wrong_clock_ends_no_other_voyage(serve, harbor, receiver, days):
    api, half = serve(receiver.url), len(harbor.lines) // 2
    wrong = harbor.points.head(20).with_columns(pl.col("time") + timedelta(days), number=0xABCDEF)
    for sent, lines in ((half, harbor.lines[:half]), (half + 20, sbs_lines(wrong))):
        receiver.send(b"".join(lines))
        api.wait_for_points(sent)
    with api.service.feed.lock:
        assert api.service.feed._sweep(behind=False).ended == []
    receiver.send(b"".join(harbor.lines[half:]))
    until(lambda: [name for name in alert_ids(api) if "abcdef" not in name] == harbor.alerts)


@pytest.mark.parametrize("hours", [5, -5])
def test_after_the_feeds_clock_jumps_judging_goes_on(serve, harbor, receiver, hours):
    api = serve(receiver.url)
    again = harbor.points.with_columns(pl.col("time") + timedelta(hours=hours * 10))
    receiver.send(b"".join(harbor.lines))
    api.wait_for_points(len(harbor.lines))
    receiver.send(b"".join(sbs_lines(again)))
    until(lambda: alert_ids(api) == sorted([*harbor.alerts, *(f"{name}#2" for name in harbor.alerts)]))


def test_silence_goes_by_the_feed_and_by_real_time(monkeypatch):
    clock = FeedClock(max_gap=100, is_live=True)
    clock.note(["early", "steady"], [0.0])
    for second in range(40, 200, 40):
        assert clock.take_silent(behind=False) == []
        clock.note(["steady"], [float(second)])
    assert clock.take_silent(behind=False) == ["early"]
    monkeypatch.setattr("time.monotonic", lambda: 1e12)
    assert clock.take_silent(behind=True) == []
    assert clock.take_silent(behind=False) == ["steady"]


def test_udp_and_tcp_at_once(serve, harbor, receiver):
    api = serve("udp://:0", receiver.url)
    address = api.service.feed.sources[0].address
    assert address[0] == "127.0.0.1"
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for line in nmea_lines(harbor.points.head(60)):
            sender.sendto(line.rstrip(), address)
    receiver.send(b"".join(harbor.lines[:40]))
    assert [source["points"] for source in api.wait_for_points(100)["sources"]] == [60, 40]
    first = harbor.points.head(60).filter(pl.col("number") == harbor.points["number"][0])
    track = api.json(f"/api/tracks/{first['number'][0]}")
    assert np.isclose(first["lon"].to_numpy(), track["lon"], atol=1e-5, rtol=0).any()


def test_aircraft_json_is_polled(serve, monkeypatch):
    monkeypatch.setattr(network, "POLL_SECONDS", 0.02)
    answers = [
        (200, {}, b"<html>starting</html>"),
        (500, {}, b""),
        (200, {}, b'{"now": 1, "aircraft": [{"he'),
    ]
    for second in range(3):
        plane = {"hex": "12e345", "flight": "KLM1 ", "lat": 54.0, "lon": 3 + second / 1e4, "seen_pos": 0.5}
        answers.append((200, {}, json.dumps({"now": 1.7e9 + second, "aircraft": [plane]}).encode()))
    with web_server(lambda body: answers.pop(0) if len(answers) > 1 else answers[0]) as url:
        api = serve(f"{url}aircraft.json?key=secret")
        health = api.wait_for_points(3)
    assert "secret" not in json.dumps(health)
    assert [(track["track_id"], track["name"]) for track in api.json("/api/tracks")] == [("12e345", "KLM1")]


@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_beast_in_pieces_of_any_size(piece):
    described = [readdressed(message, "40621D") for message in (VELOCITY, CALLSIGN)]
    messages = [*described, "5D484FDEA248F5", EVEN[:-1] + "0", *[ODD, EVEN] * 6]
    decoder, frames = BeastDecoder(), []
    for second, frame in enumerate([b"\x1a3cut", *map(beast, messages)]):
        frames += [decoder.feed(frame[at : at + piece], 1.7e9 + second) for at in range(0, len(frame), piece)]
    last = pl.concat(frames).row(-1, named=True)
    assert (last["track_id"], last["callsign"]) == ("40621d", "KLM1023")
    expected = [52.2572, 3.91937, 38000 * FOOT, 159 * KNOT, 182.88]
    assert [last[name] for name in ("lat", "lon", "alt", "speed", "course")] == pytest.approx(
        expected, rel=2e-3
    )
    assert (decoder.dropped["bad checksum"], decoder.dropped["damaged frame"]) == (1, 1)


def test_beast_is_recognised_on_a_socket(serve, receiver):
    api = serve(receiver.url)
    receiver.send(b"\x00half a frame" + b"".join(map(beast, [ODD, EVEN] * 6)))
    api.wait_for_points(1)
    assert until(lambda: api.json("/api/tracks"))[0]["track_id"] == "40621d"


def test_overload_is_counted_and_shown(serve, harbor, receiver, monkeypatch):
    monkeypatch.setattr(inbox, "CAPACITY", 500)
    api = serve("udp://127.0.0.1:0", receiver.url)
    receiver.send(harbor.lines[0])
    api.wait_for_points(1)
    with api.service.feed.lock, socket.socket(type=socket.SOCK_DGRAM) as sender:
        until(lambda: api.post("/api/points", json=posted(harbor.points.head(9))).status_code == 503)
        sender.sendto(harbor.lines[1], api.service.feed.sources[0].address)
        receiver.send(harbor.lines[2])
        until(lambda: len(api.json("/health")["overload"]) == 3)
    until(lambda: api.json("/health")["sources"][1]["points"] == 2)
    health = api.json("/health")
    assert health["status"] == "degraded"
    assert "Overload: 1 datagrams dropped for lack of time." in health["warnings"]
    assert 'wakeline_overload_total{kind="posts dropped for lack of time"} 1' in api.get("/metrics").text


def test_past_the_limit_the_longest_silent_targets_go(serve, monkeypatch):
    monkeypatch.setattr(feed, "MOST_TARGETS", 50)
    api = serve()
    api.post("/api/points", json=[{"track_id": n, "lon": 3, "lat": 54} for n in range(100)])
    until(lambda: api.json("/health")["overload"] == {"targets dropped to stay under 50": 55})
    until(lambda: api.json("/health")["targets"] == 45)
    assert api.get("/api/tracks/0").status_code == 404
    assert api.json("/api/tracks/99")["state"] == "waiting"


def test_a_feed_that_gives_no_position_says_so(serve, receiver):
    api = serve(receiver.url)
    receiver.send(b"this is no receiver\n")
    receiver.hang_up()
    until(lambda: any("no position yet" in text for text in api.json("/health")["warnings"]))
    assert api.json("/health")["dropped"] == {"unknown message": 1}
