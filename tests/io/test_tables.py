import re
from datetime import datetime

import numpy as np
import polars as pl
import pytest

import wakeline as wl
from tests.io.samples import FOOT, KNOT, NOON, SHIPS, first_point
from wakeline.io import assembly
from wakeline.io.formats import delimited


def respelled(spelling):
    return re.sub(r"2024\S{15}", lambda found: datetime.fromisoformat(found[0]).strftime(spelling), SHIPS)


VARIANTS = {
    "semicolons and decimal commas": SHIPS.replace(",", ";").replace(".", ","),
    "tabs": SHIPS.replace(",", "\t"),
    "BOM": "\ufeff" + SHIPS,
    "CRLF": SHIPS.replace("\n", "\r\n"),
    "CR": SHIPS.replace("\n", "\r"),
    "title": "Export of time, position and speed\nHarbour office,2024\n\n" + SHIPS,
    "empty rows": SHIPS.replace("\n", "\n\n,,,,,,,,\n"),
    "letter case": SHIPS.replace("MMSI,BaseDateTime,LAT,LON,SOG", "mmsi,BASEDATETIME,Lat,lon,sog"),
    "padding": SHIPS.replace(",", " , "),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', SHIPS),
    "no last line end": SHIPS.strip(),
    "grouped MMSI": re.sub(r"367000(00\d)", r'"367,000,\1"', SHIPS),
    "day first": respelled("%d.%m.%Y %H:%M:%S"),
    "month first": respelled("%m/%d/%y %I:%M:%S %p"),
    "month name": respelled("%d-%b-%Y %H:%M:%S"),
    "long": respelled('"%A, %B %d, %Y %H:%M:%S UTC"'),
    "digits": respelled("%Y%m%d%H%M%S"),
    "offset": respelled("%Y/%m/%d %H:%M:%S+0000"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_the_same_table_saved_otherwise(read_text, name):
    clean, variant = read_text(SHIPS), read_text(VARIANTS[name])
    assert variant.to_polars().equals(clean.to_polars())
    assert not variant.dropped


def test_spreadsheet_day_numbers(read_text):
    assert read_text("MMSI,BaseDateTime,LAT,LON\n1234,45473.5,1,2\n").time[0] == NOON


def test_day_numbers_in_a_column_of_seconds_are_refused(read_text):
    def table(times):
        return "track_id,time,lon,lat\n" + "".join(f"{n % 2},{time},1,2\n" for n, time in enumerate(times))

    days = table(45473.5 + n / 1440 for n in range(8))
    with pytest.raises(wl.WakelineError, match=r"45473.5 could be seconds or a spreadsheet's day number"):
        read_text(days)
    assert read_text(days.replace("time", "datetime")).time[0] == NOON
    assert read_text(days, units={"time": "s"}).time[0] == 45473.5
    assert read_text(table([45473, 45473.001, 45474, 45474.001])).time[0] == 45473


@pytest.mark.parametrize("days", [1 / 144, 1 / 24, 1])
def test_sparse_day_numbers_are_refused_by_the_speed_that_seconds_would_mean(read_text, days):
    def table(step, degrees):
        rows = (f"{ship},{45473.5 + n * step},{ship + n * degrees},2\n" for n in range(5) for ship in (1, 9))
        return "track_id,time,lon,lat\n" + "".join(rows)

    with pytest.raises(wl.WakelineError, match="could be seconds or a spreadsheet's day number"):
        read_text(table(days, 2 * days))  # Five knots.
    assert read_text(table(days, 0.07 * days)).time[0] == 45473.5  # A satellite, in seconds.
    assert read_text(table(days, 20_000).replace("lon,lat", "x,y")).time[0] == 45473.5


def test_dates_that_could_be_either_way_are_never_guessed(read_text):
    text = "id,time,lon,lat\na,01/02/2024 12:00,1,2\n"
    with pytest.raises(wl.WakelineError, match=r"01/02/2024.*--day-first"):
        read_text(text)
    assert read_text(text, day_first=True).to_polars()["time"][0].month == 2
    assert read_text(text, day_first=False).to_polars()["time"][0].month == 1


def test_date_and_time_in_two_columns(read_text):
    assert read_text("id,Date,Time,lon,lat\na,2024-06-30,12:00:00,1,2\n").time[0] == NOON


@pytest.mark.parametrize("offsets", [("+02:00", "+02:00", "+01:00", "+01:00"), ("",) * 4])
def test_the_end_of_summer_time_leaves_no_gap_or_reversal(read_text, offsets):
    clocks = ("02:20", "02:50", "02:20", "02:50")
    rows = [f"a,2024-10-27T{clock}:00{offsets[at]},{at},2\n" for at, clock in enumerate(clocks)]
    tracks = read_text("id,time,lon,lat\n" + "".join(rows), time_zone="Europe/Paris")
    assert np.diff(tracks.time).tolist() == [1800] * 3
    assert tracks.x.tolist() == [0, 1, 2, 3]
    assert tracks.to_polars()["time"][0].hour == 0


def test_only_unusable_rows_go_and_each_is_counted(read_text):
    rows = ["1234,9,0,0,102.3,360", "1234,9,0,1,-0.1,-49.6", "1234,5,1,0,1,1", "0,5,1,1,1,1", ",5,1,1,1,1"]
    rows += ["77,5,91,181,1,1", "77,5,,1,1,1", "77,soon,1,1,1,1", "77,5,1,1,1,1,surplus", "77,5,1,1"]
    tracks = read_text("MMSI,BaseDateTime,LAT,LON,SOG,COG\n" + "\n".join(rows))
    assert tracks.ids.tolist() == ["1234"]
    assert (tracks.time.tolist(), tracks.x.tolist()) == ([5, 9, 9], [0, 0, 1])
    assert np.isnan(tracks.speed[1:]).all()
    assert np.isnan(tracks.course[1:]).all()
    assert tracks.repaired == {"speed not available": 2, "course not available": 2}
    counts = {"no identity": 2, "no position": 2, "no time": 1, "too many fields": 1, "cut line": 1}
    assert tracks.dropped == counts


def test_codes_stay_text(read_text):
    table = read_text(
        "icao24,time,lon,lat,squawk,gate\n12e345,0,1,2,0416,07\n012345,0,1,2,416.0,8\n"
    ).to_polars()
    assert table.select("track_id", "squawk", "gate").rows() == [
        ("12e345", "0416", "07"),
        ("012345", "0416", "8"),
    ]


def test_units_in_names_and_options(read_text):
    text = "Vehicle ID,Time (ms),Longitude [deg],Lat_deg,Altitude (ft),speed_kmh,Bearing\n"
    text += "v,1500,190,2,10,36,-90\n"
    assert first_point(read_text(text)) == pytest.approx(["v", 1.5, -170, 2, 10 * FOOT, 10, 270])
    assert read_text(text, units={"speed": "kn"}).speed[0] == pytest.approx(36 * KNOT)


@pytest.mark.parametrize("reported", [10, 36, 10 / KNOT])
def test_the_positions_tell_the_unit_of_a_speed(read_text, reported):
    rows = "".join(f"a,{step * 111.2},{step / 100},0,{reported}\n" for step in range(5))
    assert read_text("id,time,lon,lat,speed\n" + rows).speed == pytest.approx(10)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,time,lon,lat\n", "no positions"),
        ("id,time,lon\na,1,2\n", "--column lat="),
        ("id,lon,lat\na,1,2\n", "--column time="),
        ("id,time,lon,lat,latitude\na,1,2,3,4\n", "both 'lat' and 'latitude'"),
        ("id,time,lon,lat,speed\na,1,2,3,4\n", "--unit speed="),
        ("hex,time,lon,lat,altitude\nabc123,1,2,3,4000\n", "--unit alt="),
        ("ship,time,lon,lat\na,1,2,3\nb,2,5,5\na,3,2,3\nb,4,5,5\n", "in ship.*--column track_id="),
        ("id,time,lon,lat\na,noon,2,3\n", "'noon'"),
        ("id,time,lon,lat\na,12:00:00,2,3\n", "no dates"),
        ("mmsi,time,lon,lat\n0,1,2,3\n", "no identity 1"),
        ("mmsi,time,lon,lat\n3.67E+08,1,2,3\n", "merges ships"),
        ("id,time,lon,lat\nLæsø,1,2,3\n".encode("cp1252"), "--encoding"),
        (SHIPS.encode("utf-16"), "--encoding"),
    ],
)
def test_a_message_names_the_file_and_the_remedy(read_text, text, message):
    with pytest.raises(wl.WakelineError, match=f"input.dat.*{message}"):
        read_text(text)


def test_options_settle_what_is_unclear(read_text):
    text = "ship,time,lon,lat\nÆ,1,2,3\nb,2,5,5\nÆ,3,2,3\nb,4,5,5\n".encode("utf-16")
    assert read_text(text, columns={"track_id": "SHIP"}, encoding="utf-16").ids.tolist() == ["Æ", "b"]
    assert read_text(text, columns={"track_id": None}, encoding="utf-16").ids.tolist() == ["input"]


def test_planar_tables_without_a_clock():
    frame = pl.DataFrame(
        {"scene": ["a", "a", "b"], "track_id": 0, "frame": [2, 1, 1], "x": [1, 2, 3], "y": 500}
    )
    tracks = wl.read(frame)
    assert (tracks.ids.tolist(), tracks.x.tolist()) == (["a/0", "b/0"], [2, 1, 3])
    assert not tracks.geographic
    assert not tracks.dated


def test_stray_quotes_cost_no_row(read_text):
    tracks = read_text(SHIPS.replace("BIRCH", '12" PIPE'))
    assert tracks.attribute("VesselName").to_list() == ["ALDER", '12" PIPE']


def test_a_large_table_whose_columns_change_on_the_way(read_text, monkeypatch):
    count = 90_000
    late = [row > 80_000 for row in range(count)]
    frame = pl.select(row=pl.int_range(count), late=pl.Series(late)).select(
        track_id=pl.col("row") % 7,
        time=-pl.col("row"),
        x="row",
        y=0,
        size=pl.when("late").then(pl.lit("2.5")).otherwise(pl.lit("2")),
        code=pl.when("late").then(pl.lit("seven")).otherwise(pl.lit("7")),
        sparse=pl.when("late").then(1),
        note=pl.format("two\nlines, {}", pl.col("row") // 1000),
    )
    whole = read_text(frame.write_csv()).to_polars()
    monkeypatch.setattr(delimited, "BLOCK", 1)
    monkeypatch.setattr(assembly, "COMPACT_ROWS", 1000)
    pieces = read_text(frame.write_csv()).to_polars()
    assert isinstance(pieces["note"].dtype, pl.Categorical)
    assert pieces.rows() == whole.rows()
    assert whole.row(0)[7:] == (2.5, "seven", 1, "two\nlines, 89")
    assert whole.height == count


def test_a_dialects_habits_yield_to_what_the_rows_show(read_text):
    danish = "# Timestamp,Type of mobile,MMSI,Latitude,Longitude\n06/30/2024 12:00:00,Class A,1234,1,2\n"
    assert read_text(danish).time[0] == NOON
    ship = "mmsi,time,lon,lat,speed\n1234,0,0,0,10\n"
    assert read_text(ship).speed[0] == 10 * KNOT
    assert read_text(ship + "1234,111,0.01,0,10\n").speed[0] == 10
