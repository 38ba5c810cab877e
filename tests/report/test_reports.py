import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import wakeline as wl
from tests.report.pages import MARKUP, drawn, opened
from tests.server.support import web_server
from wakeline.io import coast
from wakeline.monitor.judging import Alert, Place
from wakeline.monitor.reasons import UNITS, sentence
from wakeline.report import drawing, maps
from wakeline.report.alerts import write_alerts_report
from wakeline.report.routes import write_routes_report
from wakeline.routes.description import describe_routes
from wakeline.simulate.harbor import simulate_harbor


@pytest.fixture(autouse=True)
def without_coast(monkeypatch):
    monkeypatch.setattr(coast, "has_coast", lambda: False)


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def write_routes(path, tracks, labels, **options):
    write_routes_report(path, tracks, labels, describe_routes(tracks, labels), **options)
    return path


@pytest.fixture(scope="module")
def checked():
    """Tracks with markup for a name, their verdicts and the routes."""
    monitor = wl.Monitor(risk=0.02).fit(*simulate_harbor(150, every=60))
    tracks = simulate_harbor(20, 5, seed=1, every=60).tracks
    tracks = replace(tracks, extra=pl.DataFrame({"VesselName": [MARKUP] * tracks.n_points}))
    return tracks, monitor.predict(tracks), monitor.routes_


def test_routes_across_the_antimeridian_are_drawn_short_and_offline(browser, tmp_path):
    tracks, labels = simulate_harbor(80, every=60, origin=(179.98, -17))
    assert tracks.x.min() < -179 and tracks.x.max() > 179  # noqa: PT018
    with opened(browser, write_routes(tmp_path / "r.html", tracks, labels).as_uri()) as page:
        assert len({route["pick"] for route in drawn(page, "routes")}) == len(set(labels))
        assert drawn(page, "route-arrows")
        longitudes = page.evaluate(
            "map.features.tracks.flatMap((f) => f.geometry.coordinates.map((p) => p[0]))"
        )
        assert np.ptp(longitudes) < 2
        counts = [int(text.split()[0]) for text in page.locator("#list .top span").all_inner_texts()]
        assert counts == sorted(np.bincount(labels), reverse=True)
        assert maps.NO_COAST in page.inner_text("#map")
        assert all(url.startswith(("file:", "blob:", "data:")) for url in page.asked)


def test_a_click_leads_from_an_alert_to_its_track_and_nearest_route(browser, checked, tmp_path):
    write_alerts_report(path := tmp_path / "a.html", *checked, title=MARKUP, risk=0.02)
    alerts = checked[1].filter("outlier").sort("p_value", -pl.col("score"))
    first = alerts.row(0, named=True)
    with opened(browser, path.as_uri(), 375, 700) as page:
        assert page.locator("#list b").all_inner_texts() == [
            f"{MARKUP} ({name})" for name in alerts["track_id"]
        ]
        page.click("#list button")
        assert first["reason"] in page.inner_text("#detail")
        assert drawn(page, "focus")
        assert drawn(page, "route-labels")[0]["text"] == f"Route {first['nearest_route']}"
        assert (page.inner_text("h1"), page.locator("img").count()) == (MARKUP, 0)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        page.keyboard.press("Escape")
        page.fill("#search", checked[1].filter(~pl.col("outlier"))["track_id"][0])
        assert page.locator("#list button").count() == 1


def test_the_list_leaves_out_only_the_time_and_place_of_a_reason(browser, checked, tmp_path):
    alert = Alert("speed", Place(1.7e9, -74.5, 40.5), 0, 90.0, 5.0, 9.0, 10.0, top_speed=7.0)
    reason = sentence(alert, 3, UNITS["si"], True, True)
    tracks, verdicts, routes = checked
    write_alerts_report(
        path := tmp_path / "a.html", tracks, verdicts.with_columns(reason=pl.lit(reason)), routes
    )
    with opened(browser, path.as_uri()) as page:
        assert (
            "Unusually high speed. The ship makes 9 m/s, and its past voyages reached 7 m/s. Compared with"
            in page.inner_text("#list")
        )


def test_planar_tracks_far_from_the_origin_keep_their_shape(browser, tmp_path):
    square = np.array([[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]) + np.array([500_000, 6_000_000])
    tracks = wl.Tracks.from_arrays([square, square + 0.01, square[:1], square[[1, 1, 1]]])
    path = write_routes(tmp_path / "r.html", tracks, [MARKUP, MARKUP, None, None])
    with opened(browser, path.as_uri()) as page:
        assert drawn(page, "route-labels")[0]["text"] == MARKUP[:40]
        corners = np.array(page.evaluate("tracks[0].points.map((p) => Object.values(map.gl.project(p)))"))
        sides = np.hypot(*np.diff(corners, axis=0).T)
        assert sides == pytest.approx([sides[0]] * 3, rel=0.01)
        assert sides[0] > 300


def test_tiles_are_fetched_only_from_the_address_given(browser, tmp_path):
    tracks, labels = simulate_harbor(20, every=60)
    with web_server(lambda body: (204, {"Access-Control-Allow-Origin": "*"}, b"")) as url:
        path = write_routes(tmp_path / "r.html", tracks, labels, tiles=url + "{z}/{x}/{y}.png")
        with opened(browser, path.as_uri()) as page:
            drawn(page, "routes")
    assert {asked.startswith(url) for asked in page.asked if asked.startswith("http")} == {True}


@pytest.mark.parametrize(
    "tiles", ["https://a.org/tiles", "file:///{z}/{x}/{y}", "https://a.org; *//{z}{x}{y}"]
)
def test_a_bad_tile_address_leaves_no_file(tmp_path, tiles):
    with pytest.raises(wl.WakelineError, match="tile address"):
        write_routes(tmp_path / "r.html", *simulate_harbor(5), tiles=tiles)
    assert list(tmp_path.iterdir()) == []


def test_a_large_input_is_sampled_and_every_alert_stays(checked, tmp_path, monkeypatch):
    monkeypatch.setattr(drawing, "MOST_TRACKS", 5)
    monkeypatch.setattr(drawing, "MOST_POINTS", 60)
    write_alerts_report(path := tmp_path / "a.html", *checked, totals={"tracks": 1_234_567})
    tracks, alerts = data_of(path)["tracks"], checked[1].filter("outlier")["track_id"]
    assert {track["id"] for track in tracks[:-5]} == set(alerts)
    assert sum(len(track["line"]) // 2 for track in tracks) <= 60
    assert f"shows {len(tracks)} of the 1,234,567 tracks" in path.read_text("utf-8")


def test_no_tracks_and_tracks_that_never_move(checked, tmp_path):
    tracks, verdicts, routes = checked
    write_alerts_report(path := tmp_path / "a.html", tracks[:0], verdicts[:0], routes)
    assert data_of(path)["tracks"] == []
    assert data_of(write_routes(path, tracks[:0], []))["routes"] == []
    still = wl.Tracks.from_arrays([np.zeros((3, 2)), np.zeros((1, 2))], geographic=True)
    west, south, east, north = data_of(write_routes(path, still, [-1, -1]))["bounds"]
    assert west < 0 < east
    assert south < 0 < north


def test_flights_get_airports_as_landmarks(tmp_path):
    flight = wl.Tracks.from_arrays([[[2.3, 48.6, 300], [2.7, 49.1, 3000]]], geographic=True)
    airports = data_of(write_routes(tmp_path / "r.html", flight, [0]))["airports"]
    assert {"LFPG", "LFPO"} <= {code for code, *_ in airports}
