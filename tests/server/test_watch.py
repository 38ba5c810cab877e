import json
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest

import wakeline as wl
from tests.server.support import nmea_lines
from wakeline.simulate.airspace import simulate_airspace


def lines_of(result):
    assert result.code == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def outliers(lines):
    return sorted({line["track_id"] for line in lines if line["outlier"]})


def test_a_line_comes_only_when_a_verdict_changes(cli, harbor):
    lines = lines_of(cli("watch", harbor.model, harbor.recording))
    every = lines_of(cli("watch", harbor.model, harbor.recording, "--every-point"))
    assert outliers(lines) == harbor.alerts
    assert len(every) == wl.prepare(wl.read(harbor.recording), wl.load(harbor.model).rules_).n_points
    standing, changes = {}, []
    for line in every:
        if standing.get(line["track_id"]) != (verdict := (line["state"], line["route"])):
            standing[line["track_id"]] = verdict
            changes.append(line)
    assert lines == changes


def test_a_real_file_gives_the_verdicts_of_check(cli, data, tmp_path):
    file, model = data / "sea" / "virginia_beach_2020_06.parquet", tmp_path / "beach.wakeline"
    assert cli("learn", file, "--end", "2020-06-05T12:00", "--risk", "0.05", "-o", model).code == 0
    assert cli("check", model, file, "--start", "2020-06-05T12:00", "-o", tmp_path / "v.csv").code == 0
    lines = lines_of(cli("watch", model, file, "--start", "2020-06-05T12:00"))
    checked = pl.read_csv(tmp_path / "v.csv", infer_schema=False)
    alerts = checked.filter(pl.col("state") == "outlier").select("track_id", "alert_time").rows()
    assert alerts
    assert sorted((line["track_id"], line["time"]) for line in lines if line["outlier"]) == sorted(alerts)
    assert {line["track_id"]: line["state"] for line in lines} == dict(
        checked.select("track_id", "state").rows()
    )


@pytest.mark.parametrize("kind", ["feed", "table"])
def test_standard_input(harbor, kind):
    table = wl.read(harbor.recording).to_polars().write_csv().encode()
    content = {"feed": b"a banner\n" + b"".join(harbor.lines).rstrip(), "table": table}[kind]
    command = [sys.executable, "-m", "wakeline", "watch", harbor.model, "-"]
    done = subprocess.run(command, input=content, capture_output=True, timeout=120, check=True)
    assert outliers(map(json.loads, done.stdout.splitlines())) == harbor.alerts
    assert f"Received {len(harbor.lines):,} points".encode() in done.stderr


def test_a_piped_recording_that_dates_only_some_lines_is_not_dated_by_arrival(harbor):
    lines = nmea_lines(harbor.points.head(100))
    content = b"".join(line if n % 3 == 0 else line[line.index(b"!") :] for n, line in enumerate(lines))
    command = [sys.executable, "-m", "wakeline", "watch", harbor.model, "-", "--every-point"]
    done = subprocess.run(command, input=content, capture_output=True, timeout=120, check=True)
    days = {json.loads(line)["time"][:10] for line in done.stdout.splitlines()}
    assert days == {f"{harbor.points['time'][0]:%Y-%m-%d}"}


def test_several_files_are_replayed_together(cli, harbor, tmp_path):
    for part in (0, 1):
        (tmp_path / f"{part}.sbs").write_bytes(b"".join(harbor.lines[part::2]))
    assert outliers(lines_of(cli("watch", harbor.model, *tmp_path.iterdir()))) == harbor.alerts


def test_a_paced_replay_waits_and_gives_the_same_alerts(cli, harbor):
    span, start = np.ptp(wl.read(harbor.recording).time), time.monotonic()
    assert (
        outliers(lines_of(cli("watch", harbor.model, harbor.recording, "--speed", 2 * span))) == harbor.alerts
    )
    assert time.monotonic() - start >= 0.5


def test_across_the_antimeridian(cli, harbor, tmp_path):
    shift = (pl.col("lon") - harbor.points["lon"].mean()) % 360 - 180
    moved = harbor.points.with_columns(shift).select("track_id", "time", "lon", "lat")
    history = pl.concat(
        [moved.with_columns(pl.col("track_id") + f"/{n}", pl.col("lat") + n * 1e-4) for n in range(9)]
    )
    wl.Monitor(risk=0.05).fit(wl.prepare(wl.read(history))).save(model := tmp_path / "m.wakeline")
    moved.write_csv(file := tmp_path / "moved.csv")
    lines = lines_of(cli("watch", model, file, "--every-point"))
    assert {np.sign(line["lon"]) for line in lines} == {-1, 1}
    assert {line["track_id"] for line in lines} == set(moved["track_id"])


def test_types_are_shown(cli, harbor, tmp_path):
    tracks, labels = simulate_airspace(40)
    wl.TypeClassifier().fit(tracks, labels).save(types := tmp_path / "types.wakeline")
    wl.write(simulate_airspace(6, seed=1)[0], file := tmp_path / "flights.parquet")
    arguments = ("--types", types, "--stop-radius", 5, "--min-length", 10)
    told = {line["type"] for line in lines_of(cli("watch", harbor.model, file, *arguments))}
    assert told & set(labels)


def test_tracks_that_make_no_voyage_are_counted(cli, harbor, tmp_path):
    rows = ["once,0,3,54", *(f"moored,{60 * n},3.1,54" for n in range(30))]
    (file := tmp_path / "idle.csv").write_text("\n".join(["track_id,time,lon,lat", *rows]))
    result = cli("watch", harbor.model, file)
    assert lines_of(result) == []
    assert "Received 31 points and judged 0." in result.err
    assert "Left out: 31" in result.err


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.csv", "missing.csv"),
        ("tcp://localhost", "has no port"),
        ("tcp://localhost:port", "no usable address"),
        ("http://user:secret@localhost/", "cannot hold a user name"),
        ("planar.csv", "geographic"),
    ],
)
def test_a_bad_source_gets_one_message(cli, harbor, tmp_path, monkeypatch, source, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "planar.csv").write_text("track_id,time,x,y\na,0,1000,2000\na,1,1001,2002\n")
    result = cli("watch", harbor.model, source)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err
    assert "secret" not in result.err
