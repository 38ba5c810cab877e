"""Tables and logs as other tools and other countries save them."""

import json

import numpy as np
import pytest

import wakeline as wl
from tests.io.samples import FOOT, KNOT, NOON, position


def table(header, row):
    """Tracks `a` and `b`, which go east at 10 m/s."""
    rows = [
        row.format(id=name, row=4 * at + step + 1, time=60 * step, lon=0.0054 * step)
        for at, name in enumerate("ab")
        for step in range(4)
    ]
    return "\n".join([header, *rows, ""])


@pytest.mark.parametrize("names", ["id,vessel_name", "OBJECTID,vessel_id"])
def test_a_row_number_is_no_identity(read_text, names):
    assert read_text(table(f"{names},time,lon,lat", "{row},{id},{time},{lon},0")).ids.tolist() == ["a", "b"]


def test_a_row_number_beside_no_known_identity(read_text):
    text = table("id,ship,time,lon,lat", "{row},{id},{time},{lon},0")
    with pytest.raises(wl.WakelineError, match=r"numbers the rows.*--column track_id"):
        read_text(text)
    assert len(read_text(text, columns={"track_id": "id"})) == 8
    assert len(read_text(table("id,time,lon,lat", "{row},0,{lon},0"))) == 8


def test_an_aircrafts_alt_goes_with_its_speed(read_text):
    text = table("icao24,time,lon,lat,alt,speed", "{id},{time},{lon},0,1000,19.4")
    assert read_text(text).alt[0] == pytest.approx(1000 * FOOT)
    assert read_text(text.replace("19.4", "10")).alt[0] == 1000
    assert read_text(text.replace("icao24", "track_id")).alt[0] == 1000


def test_ais_values_under_other_headers(read_text):
    tracks = read_text("track_id,time,lon,lat,sog,cog\na,0,1,2,102.3,360\n")
    assert np.isnan([tracks.speed[0], tracks.course[0]]).all()
    tenths = read_text(table("MMSI,TSTAMP,LON,LAT,SPEED", "{id},{time},{lon},0,194"))
    assert tenths.speed == pytest.approx(19.4 * KNOT)


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("Date,Time", "20240630,120000"),
        ("Date,Hour", "2024-06-30,12:00"),
        ("time", "202406301200"),
        ("time", "30/06/2024 12:00:00 p.m."),
        ("time", "2024:06:30 12:00:00"),
        ("time", "30JUN2024:12:00:00"),
        ("time", "12:00:00 30/06/2024"),
        ("time", "2024-06-30 14:00:00 +0200 CEST"),
    ],
)
def test_more_ways_to_write_noon(read_text, names, cells):
    assert read_text(f"id,{names},lon,lat\na,{cells},1,2\n").time[0] == NOON


def test_a_short_year_could_come_first(read_text):
    text = "id,time,lon,lat\na,30-06-24 12:00,1,2\n"
    with pytest.raises(wl.WakelineError, match=r"year first.*--day-first"):
        read_text(text)
    assert read_text(text, day_first=True).time[0] == NOON


@pytest.mark.parametrize("order", ["by track", "newest first", "by time"])
def test_every_track_passes_the_repeated_hour(read_text, order):
    clocks = ("01:50", "02:20", "02:50", "02:20", "02:50", "03:20")
    rows = [(step, f"{name},2024-10-27 {at},{step},2\n") for name in "ab" for step, at in enumerate(clocks)]
    rows = {"by track": rows, "newest first": rows[::-1], "by time": sorted(rows)}[order]
    tracks = read_text("id,time,lon,lat\n" + "".join(row for _, row in rows), time_zone="Europe/Paris")
    assert (tracks.time - tracks.time[0]).tolist() == [1800 * step for step in range(6)] * 2
    assert tracks.x.tolist() == [*range(6)] * 2


@pytest.mark.parametrize(
    ("names", "cells"), [("lat,N/S,lon,E/W", "33.5,S,70.25,W"), ("lat,lon", "33 30.0 S,070 15 00 W")]
)
def test_south_and_west_in_letters(read_text, names, cells):
    tracks = read_text(f"id,time,{names}\na,0,{cells}\n")
    assert (tracks.x[0], tracks.y[0]) == (-70.25, -33.5)


def test_swapped_coordinates_are_named(read_text):
    with pytest.raises(wl.WakelineError, match=r"latitude '-122.5'.*swapped"):
        read_text("id,time,lat,lon\na,0,-122.5,37.5\n")


def test_three_digits_after_a_mark(read_text):
    assert read_text("track_id;time;x;y\na;1,040;3;4\n").time[0] == 1.04
    assert read_text("track_id;time;lon;lat;alt\na;0;1,5;2,5;1.500\n").alt[0] == 1500
    assert read_text("track_id;time;x;y\na;1.040;3;4\n").time[0] == 1.04
    dotted = read_text("track_id;time;x;y;alt\na;1.040;1.125;2.000;1.500\n")
    assert (dotted.time[0], dotted.x[0], dotted.y[0], dotted.alt[0]) == (1.04, 1.125, 2, 1.5)


def test_geojson_points_with_coordinates_and_ids_outside_their_geometry(read_text):
    features = [
        {
            "type": "Feature",
            "id": "ab"[step % 2],
            "properties": {"time": step, "LON": 1, "LAT": 2},
            "geometry": {"type": "Point", "coordinates": [1.25, 2.25]},
        }
        for step in range(4)
    ]
    tracks = read_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert (tracks.ids.tolist(), tracks.x[0]) == (["a", "b"], 1.25)


def test_a_position_object_in_json(read_text):
    tracks = read_text(json.dumps([{"id": "a", "time": 0, "position": {"lat": 1, "lng": 2}}]))
    assert (tracks.x[0], tracks.y[0]) == (2, 1)


def test_a_dictionary_is_no_list_of_paths():
    with pytest.raises(wl.WakelineError, match="data frame"):
        wl.read({"track_id": [1]})


@pytest.mark.parametrize("line", ["{},1719748800,rx1", "2024/06/30 12:00:00 {}", "{},20240630120000"])
def test_more_loggers_stamps(read_text, line):
    assert read_text(line.format(position()) + "\n").time[0] == NOON


def test_an_nmea_log_in_local_time(read_text):
    log = "".join(f"2024-10-27 {at}:00 {position()}\n" for at in ("02:20", "02:50", "02:20", "02:50"))
    tracks = read_text(log, time_zone="Europe/Paris")
    assert np.diff(tracks.time).tolist() == [1800] * 3
    assert tracks.to_polars()["time"][0].hour == 0


def test_x_and_y_of_ais_are_degrees_if_they_can_be(read_text):
    text = "MMSI,BaseDateTime,X,Y\n1234,0,-74.1,40.6\n"
    assert read_text(text).geographic
    assert not read_text(text, columns={"x": "X", "y": "Y"}).geographic
    assert not read_text(text.replace("-74.1", "580000")).geographic


def test_a_row_of_units_and_a_word_among_numbers(read_text):
    tracks = read_text("id,time,lon,lat,altitude\n,UTC,deg,deg,ft\na,0,1,2,1000\na,1,1,2,err\na,2,1,2,NA\n")
    assert tracks.alt[0] == pytest.approx(1000 * FOOT)
    assert tracks.repaired == {"alt not a number": 1}


def test_a_small_table_above_the_header(read_text):
    text = "Name,Date,Time,Lat,Lon\nSite,2024-06-30,12:00,1,2\n\ntrack_id,time,lon,lat\na,5,3,4\n"
    tracks = read_text(text)
    assert (tracks.time.tolist(), tracks.x.tolist(), tracks.dropped) == ([5], [3], {})


def test_addresses_that_a_spreadsheet_took_for_numbers(read_text):
    with pytest.raises(wl.WakelineError, match="column as text"):
        read_text("icao24,time,lon,lat\n1.20E+46,0,1,2\n")
