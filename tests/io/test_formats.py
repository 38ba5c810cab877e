import json
from datetime import datetime

import pytest

import wakeline as wl
from tests.io.samples import FILES, FOOT, KNOT, NOON, first_point


@pytest.mark.parametrize("format", FILES)
def test_each_format_is_recognised_and_converted(read_text, format):
    text, expected = FILES[format]
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        tracks = read_text(saved)
        assert tracks.format == format
        assert first_point(tracks) == pytest.approx(expected, abs=1e-4)


#: The first point of each specimen as it stands in the file: time, lon, lat, altitude and speed.
SPECIMENS = {
    "ais_satellite_wide.csv": ("2021-07-01T18:51:51", -103.63687, 8.877477, None, 13.6 * KNOT),
    "basestation.sbs": ("2016-12-09T09:13:34.625", 2.70741, 48.16546, 23800 * FOOT, None),
    "dma_2022_ferry.csv": ("2022-10-15T11:16:01", 10.922245, 57.296787, None, 0),
    "dma_2025_one_vessel.csv": ("2025-01-25T00:03:14", 8.513613, 53.970377, None, 8.6 * KNOT),
    "eurocontrol.so6": ("2018-01-01T18:10:10", 234.419023 / 60, 2303.901672 / 60, 33900 * FOOT, None),
    "flightaware_gxtrack.kml": ("2021-08-17T12:43:24", 8.53411, 47.4592, 587, None),
    "fr24_JL516.csv": ("2024-01-02T07:22:55", 141.685074, 42.787994, 0, 0),
    "fr24_KL1300.csv": ("2017-12-14T05:43:43", 1.332577, 43.659523, 2905 * FOOT, 158 * KNOT),
    "fr24_placemarks.kml": ("2016-03-18T18:20:47", 55.362, 25.2619, 0, 10 * KNOT),
    "fr24_playback.json": ("2024-01-02T07:22:55", 141.685074, 42.787994, 0, 0),
    "glider_olsztyn.igc": ("2011-09-02T10:16:43", 20 + 25.184 / 60, 53 + 46.296 / 60, 122, None),
    "marinecadastre_2023.csv": ("2023-01-11T00:00:00", -70.75733, 43.07917, None, 0),
    "marinecadastre_2025_names.csv": ("2026-01-01T00:00:03", -76.31518, 36.84956, None, 0),
    "movebank_leroy.csv.gz": ("2009-02-11T12:16:45", -73.8988, 42.7437, 79.3, 2.1),
    "opensky_states.csv": ("2021-07-12T13:59:58.996", -0.44075, 51.468946, 10668, 254.653937),
    "opensky_trino.parquet": ("2017-02-05T15:44:59.665", 1.82, 44.9188, 10972.8, 221.9425),
    "readsb_trace_full_ac671b.json": ("2025-02-04T21:13:42.619", -88.036868, 16.777359, 9753.6, 478.6 * KNOT),
    "strava_bus.gpx": ("2019-02-18T07:45:50", -8.661746, 52.629151, 19.5, None),
    "tracktable.traj": ("2020-12-08T02:21:44", -74.0649, 40.61758, None, None),
    "traffic_belevingsvlucht.json.gz": ("2018-05-30T15:21:38", 4.739423, 52.32397, 224 * FOOT, 155 * KNOT),
    "traffic_style_samu31.csv": ("2022-01-12T13:19:13", 1.029713, 43.766739, 550 * FOOT, 31 * KNOT),
}


@pytest.mark.parametrize("name", SPECIMENS)
def test_specimens(data, name):
    time, *values = SPECIMENS[name]
    expected = [datetime.fromisoformat(time + "Z").timestamp(), *values]
    assert first_point(wl.read(data / "formats" / name))[1:6] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "sentence", "time"),
    [
        ("nmea_tagblock.nm4", "!AIVDM,1,1,,,15Di=4002i<chWiba2`rPpD:04;`,0*37", 1635731889),
        ("nmea_tagblock_groups.txt", "!AIVDM,1,1,,B,19NWuLhuRb5QHfCpPcwj`26B0<02,0*5F", 1334337317),
        ("nmea_gatehouse_pghp.txt", "!AIVDM,1,1,,A,33nr7t001f13KNTOahh2@QpF00vh,0*58", 1276256772.451),
        ("nmea_trailing_epoch_ms.txt", "!AIVDM,1,1,,B,15?t00002Sctd0aial1<Wb@>0@4W,0*18", 1328182324.635),
    ],
)
def test_nmea_specimens(data, name, sentence, time):
    from pyais import decode

    message = decode(sentence)
    expected = [str(message.mmsi), time, message.lon, message.lat, None, message.speed * KNOT, message.course]
    tracks = wl.read(data / "formats" / name, ids=[message.mmsi])
    assert first_point(tracks) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["nmea_plain.txt", "ais_linestrings.geojson"])
def test_specimens_without_times_say_so(data, name):
    with pytest.raises(wl.WakelineError, match="no times"):
        wl.read(data / "formats" / name)


def test_a_damaged_feed_reads_to_its_end(data):
    tracks = wl.read(data / "sea" / "amsa_australia.nmea.gz")
    assert tracks.n_points > 24_000
    assert tracks.time.max() > 1327665200
    assert {"bad checksum", "cut line", "orphaned fragment", "no identity"} <= set(tracks.dropped)


def test_the_harbour_hour_has_its_negative_courses_restored(data):
    tracks = wl.read(data / "sea" / "nyharbor_2020_06_30_hour.csv")
    assert (len(tracks), tracks.n_points, tracks.course[0]) == (295, 8689, 349.0)


def test_igc_goes_on_past_midnight(read_text):
    fixes = "".join(f"B{clock}4830000S00215000WA0002000000\n" for clock in ("235959", "000001", "0000"))
    tracks = read_text("AXXX001\nHFDTEDATE:300624,01\n" + fixes)
    assert (tracks.time - NOON).tolist() == [43199, 43201]
    assert (tracks.x[0], tracks.y[0], tracks.alt[0]) == (-2.25, -48.5, 20)
    assert tracks.dropped == {"damaged line": 1}


def test_a_trace_marks_legs_and_the_ground(read_text):
    rows = [
        [0, 48, 2, "ground", 5, 0, 0, 0, {"flight": "A1 "}],
        [9, 48, 2, 900, 99, 0, 2, 0, {"flight": "B2"}],
    ]
    table = read_text(json.dumps({"icao": "12e345", "timestamp": NOON, "trace": rows})).to_polars()
    assert table.select("onground", "leg", "callsign").rows() == [(True, 0, "A1"), (False, 1, "B2")]
    assert table["alt"][0] is None


def test_recordings_with_one_title_stay_apart(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.gpx").write_text(FILES["GPX"][0])
    assert wl.read(tmp_path).ids.tolist() == ["walk", "walk (2)"]


def test_geojson_points_and_json_lines(read_text):
    records = [{"mmsi": 367000001, "timestamp": NOON + step, "sog": 10} for step in (0, 60)]
    point = {"type": "Point", "coordinates": [1, 2]}
    features = [{"type": "Feature", "properties": record, "geometry": point} for record in records]
    collection = read_text(json.dumps({"type": "FeatureCollection", "features": features}))
    lines = read_text(
        "".join(json.dumps({**record, "lon": 1, "lat": 2}) + "\n" for record in records) + '{"mm'
    )
    assert collection.to_polars().equals(lines.to_polars())
    assert (lines.speed[1], lines.dropped) == (10 * KNOT, {"damaged line": 1})
