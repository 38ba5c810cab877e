import io
import json

import polars as pl
import pytest

import wakeline as wl
from tests.activity.scenes import mean_precision, scene
from wakeline.activity.event_tables import ids_of, read_event_file, seconds
from wakeline.io.writing import write_table
from wakeline.report.activity import write_activity_report
from wakeline.simulate.deck import simulate_deck


@pytest.fixture
def deck(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    deck = simulate_deck(["towing", "aircraft_takeoff", "cargo_loading"], rounds=2, seed=5)
    wl.write(deck.tracks, "tracks.csv")
    write_table(deck.events, "events.csv")
    return deck


def test_train_then_detect(cli, deck, tmp_path):
    trained = cli("activity", "train", "tracks.csv", "--events", "events.csv", "-o", "model")
    assert trained.code == 0
    assert "Learned from 6 events" in trained.err
    result = cli("activity", "detect", "model", "tracks.csv", "--breaches", "b.csv", "--report", "r.html")
    found = pl.read_csv(io.StringIO(result.out))
    assert mean_precision(found, deck.events) == 1
    assert cli("activity", "detect", "tracks.csv", "model").out == result.out
    assert json.loads(found["track_ids"][0])
    assert (tmp_path / "b.csv").read_text().startswith("rule,operation,start")
    assert "towing" in (tmp_path / "r.html").read_text()


def test_events_are_read_with_the_time_zone_and_day_order_of_the_tracks(cli, deck):
    def local(*names):
        times = ((pl.col(names) + 1_714_550_400) * 1e6).cast(pl.Int64).cast(pl.Datetime("us"))
        return times.dt.strftime("%d/%m/%Y %H:%M:%S%.3f")

    write_table(deck.tracks.to_polars().with_columns(local("time")), "tracks.csv")
    write_table(deck.events.with_columns(local("start", "end")), "events.csv")
    arguments = "train tracks.csv --events events.csv -o model --time-zone Asia/Tokyo --day-first"
    assert "Learned from 6 events" in cli("activity", *arguments.split()).err


def test_an_empty_learned_theory_replaces_nothing(cli, deck, tmp_path):
    (tmp_path / "mine.toml").write_text("kept")
    arguments = "train tracks.csv --events events.csv -o model --learned-theory mine.toml"
    assert "not written" in cli("activity", *arguments.split()).err
    assert (tmp_path / "mine.toml").read_text() == "kept"


def test_detect_needs_no_model(cli, deck):
    assert cli("activity", "detect", "tracks.csv", "--groups", "events.csv", "-o", "found.parquet").code == 0
    assert sorted(pl.read_parquet("found.parquet")["operation"]) == sorted(deck.events["label"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train tracks.csv --events events.csv -o events.csv", "is an input"),
        ("train tracks.csv --events tracks.csv -o model", "tracks.csv: The events have no column 'label'"),
        ("train tracks.csv --events absent.csv -o model", "absent.csv"),
        ("detect absent.wakeline tracks.csv", "absent.wakeline"),
        ("detect tracks.csv --theory dek", "Give deck, vehicles or"),
        ("detect absent.wakeline", "Give a file of tracks"),
        ("detect tracks.csv -o tracks.csv", "is an input"),
        ("detect tracks.csv --theory events.csv", "not valid TOML"),
    ],
)
def test_mistakes_get_one_message(cli, deck, arguments, message):
    result = cli("activity", *arguments.split())
    assert result.code == 1
    assert message in result.err


@pytest.mark.parametrize(
    "text",
    [
        'label,start,end,track_ids\ntow,1.5,9,"07, b"\n',
        "\ufeffShift log\n\nLabel;Start;End;Track IDs\r\n\r\ntow;1,5;9;07,b\r\n;;;\r\n",
        "track_ids\tlabel\tstart\tend\n07 b\ttow\t1970-01-01T01:00:01.5+01:00\t1 Jan 1970 00:00:09\n",
    ],
)
def test_event_files_as_people_save_them(tmp_path, text):
    (tmp_path / "events.csv").write_bytes(text.encode())
    events = read_event_file(tmp_path / "events.csv", "label", "start", "end", "track_ids")
    assert (ids_of(events), seconds(events, "start").tolist()) == ([["07", "b"]], [1.5])


def test_the_report_plays_and_keeps_names_as_text(browser, tmp_path):
    name = "<img src=x onerror=alert(1)></script>"
    tracks = scene(
        **{name: ("person", (0, 0, 0), (30, 0, 0), (60, 40, 0))}, tug=("tractor", (0, 0, 9), (20, 40, 9))
    )
    write_activity_report(tmp_path / "r.html", wl.ActivityDetector().analyse(tracks), source=name)
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.goto((tmp_path / "r.html").as_uri())
    assert "tractor_moving" in page.inner_text("#now")
    page.locator(".bar").last.click()
    assert name in page.inner_text("#now")
    assert page.locator("img").count() == 0
    page.select_option("#speed", "64")
    page.click("#play")
    page.locator("#clock", has_text="60.0 s").wait_for()
    page.close()
    assert not errors


def test_a_report_of_nothing(tmp_path):
    write_activity_report(tmp_path / "r.html", wl.ActivityDetector().analyse(wl.Tracks.from_arrays([])))
    assert "None was found" in (tmp_path / "r.html").read_text()
