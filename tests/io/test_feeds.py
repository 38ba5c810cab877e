import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyais import decode

import wakeline as wl
from tests.io.samples import KNOT, NOON, checked, position, sbs, sentences, snapshot
from wakeline.io.feeds import base, nmea
from wakeline.io.feeds.decoding import FeedDecoder

T = int(NOON)


def fed(lines, now=NOON, **options):
    decoder = FeedDecoder(**options)
    return decoder.feed(("\n".join(lines) + "\n").encode(), now), decoder.dropped


@pytest.mark.parametrize(
    "text",
    [
        f"\\s:shore,c:{T}*00\\{position()}",
        f"\\c:{T}000*00\\{position()}",
        f"\\g:1-2-7,c:{T}*00\\\n\\g:2-2-7*00\\{position()}",
        f"{position()},{T}",
        f"{position()},s123,d-080,r0036,{T}000",
        f"{T}.0 {position()}",
        f"2024-06-30T14:00:00+02:00\t{position()}",
        checked("PGHP,1,2024,6,30,12,0,0,0,219,,1,1,00", "$") + "\n" + position(),
    ],
)
def test_every_way_of_carrying_time(read_text, text):
    tracks = read_text(text)
    assert (tracks.time.tolist(), tracks.dropped) == ([NOON], {})


def test_a_line_without_a_time_is_dated_only_between_close_stamps(read_text):
    stamps = ["", f",{T}", "", f",{T + 1}", "", f",{T + 600}", ""]
    tracks = read_text("\n".join(position() + stamp for stamp in stamps))
    assert ((tracks.time - T).tolist(), tracks.dropped) == ([0, 0, 1, 600], {"no time": 3})
    with pytest.raises(wl.WakelineError, match="no times"):
        read_text(position())


@given(
    kind=st.sampled_from([1, 2, 3, 9, 18, 19, 27]),
    lon=st.floats(-180, 180),
    lat=st.floats(-90, 90),
    speed=st.integers(0, 62),
    course=st.integers(0, 359),
)
def test_positions_are_those_of_pyais(kind, lon, lat, speed, course):
    lines = sentences(kind, lon=lon, lat=lat, speed=speed, course=course)
    message, row = decode(*lines), fed(lines)[0].row(0, named=True)
    expected = [message.lon, message.lat, message.speed * KNOT, message.course]
    assert [row[name] for name in ("lon", "lat", "speed", "course")] == pytest.approx(expected, abs=2e-6)


def test_values_that_are_not_available():
    lines = [position(speed=102.3, course=360, heading=511), position(kind=27, speed=63, course=511)]
    lines += [position(lon=181, lat=91), position(mmsi=0), position(kind=4), position(kind=21)]
    points, dropped = fed([*lines, position(mmsi=1234, lon=0, lat=0)])
    assert points.select("speed", "course", "heading").rows()[:2] == [(None, None, None)] * 2
    assert points.select("track_id", "lon", "lat").row(2) == ("1234", 0, 0)
    assert dropped == {"no position": 1, "no identity": 1, "base station or aid to navigation": 2}


def test_names_and_types_are_joined_across_interleaved_fragments(read_text):
    alder = sentences(5, shipname="ALDER", ship_type=71)
    birch = sentences(5, mmsi=2, channel="B", shipname="BIRCH", ship_type=52)
    cedar = sentences(24, mmsi=3, partno=0, shipname="CEDAR") + sentences(24, mmsi=3, partno=1, ship_type=36)
    lines = [position(), position(mmsi=2), alder[0], birch[0], alder[1], birch[1], *cedar, position(mmsi=3)]
    tracks = read_text("".join(f"{line},{T}\n" for line in lines))
    assert tracks.extra.select("name", "vessel_type").rows() == [("ALDER", 71), ("BIRCH", 52), ("CEDAR", 36)]


def test_bad_lines_are_counted_and_the_feed_goes_on():
    first, second = sentences(5, shipname="ALDER")
    bad = [position()[:30], position().replace(",A,", ",B,"), second, "hello", checked("GPZDA,1", "$"), first]
    short = checked("AIVDM,1,1,,A,15N,0")
    points, dropped = fed([*bad, short, *[position()] * (nmea.FRAGMENT_LINES + 2)])
    assert points.height == nmea.FRAGMENT_LINES + 2
    counts = {"cut line": 1, "bad checksum": 1, "not NMEA": 1, "other sentence": 1, "damaged message": 1}
    assert dropped == {**counts, "orphaned fragment": 2}


def test_an_endless_line_is_skipped():
    decoder = FeedDecoder()
    decoder.feed(position().encode() + b"\n", NOON)
    for _ in range(40):
        decoder.feed(b"x" * 65536, NOON)
    assert decoder.feed(f"x\n{position()}\n".encode(), NOON).height == 1
    assert decoder.dropped == {"line too long": 1}


def test_sbs_is_merged_by_address():
    lines = [sbs(1, callsign="ABC1  "), sbs(6, squawk="416"), sbs(4, speed=100, course=0)]
    lines += [
        sbs(4, address="ABCDEF", speed=5, course=5),
        sbs(3, 1, lat=0, lon=0, ground=-1) + ",",
        "MSG,3,1",
    ]
    points, dropped = fed([*lines, sbs(3, 300, lat=1, lon=1, ground=0)])
    assert points.select("track_id", "speed", "callsign", "squawk", "onground").rows() == [
        ("12e345", 100 * KNOT, "ABC1", "0416", True),
        ("12e345", None, "ABC1", "0416", False),
    ]
    assert dropped == {"damaged line": 1}


@pytest.mark.parametrize(
    ("options", "shift"), [({}, 0), ({"time_zone": "Europe/Paris"}, -7200), ({"arrival_time": True}, 5)]
)
def test_the_clock_of_sbs(options, shift):
    points, _ = fed([sbs(3, lat=1, lon=1)], NOON + 5, **options)
    assert points["time"][0].timestamp() == NOON + shift


def test_aircraft_json_gives_each_position_once():
    polls = [
        snapshot(),
        snapshot(NOON + 3, seen_pos=3.1),
        snapshot()[:50],
        snapshot(NOON + 9, alt_baro="ground"),
    ]
    points, dropped = fed(polls)
    assert points.select("callsign", "onground").rows() == [("ABC1", False), ("ABC1", True)]
    assert dropped == {"repeated position": 1, "damaged message": 1}


STREAMS = [
    "\r\n".join([*sentences(5, shipname="ALDER"), position(), position(lon=3), ""]),
    "\r\n".join([sbs(4, speed=9, course=9), sbs(3, 1, lat=1, lon=1), sbs(3, 2, lat=1, lon=2), ""]),
    snapshot() + "\n" + snapshot(NOON + 9, lon=3),
]


@given(stream=st.sampled_from(STREAMS), size=st.integers(3, 90))
def test_any_cut_of_a_stream_gives_the_same_points(stream, size):
    decoder, data = FeedDecoder(), stream.encode()
    parts = [decoder.feed(data[at : at + size], NOON) for at in range(0, len(data), size)]
    points = pl.concat(part for part in [*parts, decoder.flush(NOON)] if part.height)
    assert points.equals(fed([stream])[0])
    assert (points.height, decoder.dropped) == (2, {})


def test_filters_apply_to_a_feed():
    points, dropped = fed([position(), position(lon=3)], box=(0, 0, 10, 50))
    assert (points["lon"].to_list(), dropped) == ([3], {"outside the box": 1})


def test_memory_forgets_the_oldest():
    memory = {}
    for key in np.arange(1000):
        base.remember(memory, "busy", 0, limit=10)
        base.remember(memory, key, 0, limit=10)
    assert len(memory) <= 10
    assert {"busy", 999} <= set(memory)
