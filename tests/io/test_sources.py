import bz2
import gzip
import io
import json
import lzma
import zipfile
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wakeline as wl
from tests.io.samples import FILES, NOON, SHIPS
from wakeline.io import limits
from wakeline.io.feeds.decoding import FeedDecoder
from wakeline.io.reading import read_batches
from wakeline.io.sources import zstd


def zipped(data, **others):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {"day/ships.csv": data, "README.txt": "Hello", **others}.items():
            archive.writestr(name, content)
    return packed.getvalue()


PACKERS = [gzip.compress, zstd.compress, bz2.compress, lzma.compress, zipped]


@pytest.mark.parametrize("pack", PACKERS)
def test_packed_files(read_text, pack):
    assert read_text(pack(SHIPS.encode())).to_polars().equals(read_text(SHIPS).to_polars())
    with pytest.raises(wl.WakelineError, match="cut short"):
        read_text(pack(SHIPS.encode())[:-12])


def test_folders_globs_lists_and_urls(tmp_path):
    header, *rows = SHIPS.splitlines(keepends=True)
    paths = [tmp_path / "a[1].csv", tmp_path / "b.csv"]
    for path, part in zip(paths, (rows[:2], rows[2:]), strict=True):
        path.write_text(header + "".join(part))
    (tmp_path / ".hidden").write_text("x")
    expected = wl.read(paths).to_polars()
    assert expected["track_id"].to_list() == ["367000001", "367000001", "367000002"]
    for source in (tmp_path, f"{tmp_path}/*.csv", [*paths, paths[0]], f"file://{tmp_path}/*.csv"):
        assert wl.read(source).to_polars().equals(expected)
    expected.write_parquet(tmp_path / "c.parquet")
    assert wl.read(f"file://{tmp_path}/c.parquet").to_polars().equals(expected)
    assert sum(batch.points.height for batch in read_batches(paths)) == 3
    for missing in ("nothing.csv", "*.gpx"):
        with pytest.raises(wl.WakelineError, match=r"no such file|no files"):
            wl.read(tmp_path / missing)


def test_info_on_standard_input(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(SHIPS.encode()))))
    facts = json.loads(cli("info", "-", "--json", "--id", "367000001").out)
    assert (facts["format"], facts["points"], facts["tracks"]) == ("MarineCadastre CSV", 2, 1)
    assert (facts["start"], facts["end"]) == ("2024-06-30T12:00:00Z", "2024-06-30T13:01:00Z")
    assert (facts["bounds"], facts["dropped"]) == ([-74.25, 40.5, -74.125, 40.5], {"other identity": 1})


@pytest.mark.parametrize(
    "option",
    [
        "--box=1,2",
        "--unit=speed=parsec",
        "--column=colour=a",
        "--column=a",
        "--time-zone=Mars",
        "--start=soon",
    ],
)
def test_a_bad_option_gets_one_line(cli, tmp_path, option):
    (tmp_path / "a.csv").write_text(SHIPS)
    result = cli("info", tmp_path / "a.csv", option)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)


def test_filters_and_the_antimeridian():
    frame = pl.DataFrame(
        {"track_id": "a", "time": [NOON, NOON + 60, NOON + 120], "lon": [179.5, -179.5, 0], "lat": 0}
    )
    across = wl.read(frame, box=(179, -1, -179, 1))
    assert across.steps()[1] == pytest.approx(111_200, rel=0.01)
    assert (across.bounds, across.dropped) == ((179.5, 0, -179.5, 0), {"outside the box": 1})
    assert wl.read(frame, start="2024-06-30T14:01+02:00", end=NOON + 60).x.tolist() == [-179.5]


@pytest.mark.parametrize(
    "make",
    [
        lambda: SHIPS + "x" * (limits.MAX_LINE + 1),
        lambda: SHIPS.replace("Draft", "," * limits.MAX_COLUMNS),
        lambda: "[" * 100_000,
        lambda: "<gpx>" + "<a>" * 100 + "</a>" * 100 + "</gpx>",
        lambda: '<?xml version="1.0"?><!DOCTYPE gpx [<!ENTITY a "aa">]><gpx>&a;</gpx>',
        lambda: gzip.compress(b'{"a":' + b" " * (8 << 20)),
    ],
)
def test_input_past_a_limit_is_refused(read_text, monkeypatch, make):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 2 << 20)
    with pytest.raises(wl.WakelineError, match="limit"):
        read_text(make())


_PIECES = [
    b"",
    b",",
    b'"',
    b"\n",
    b"\0",
    b"\xff",
    b"-",
    b"9" * 30,
    b"1e999",
    b"[]",
    b"null",
    b"{",
    b"<",
    b"\\ud800",
]
_EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 9), st.sampled_from(_PIECES)), min_size=1, max_size=3
)


def damaged(data, edits):
    for share, length, piece in edits:
        at = int(share * len(data))
        data = data[:at] + piece + data[at + length :]
    return data


@pytest.mark.parametrize("format", FILES)
@settings(max_examples=20)
@given(edits=_EDITS)
def test_damaged_files_raise_only_wakelines_error(read_text, format, edits):
    with suppress(wl.WakelineError):
        assert read_text(damaged(FILES[format][0].encode(), edits)).n_points > 0


@given(pack=st.sampled_from(PACKERS), edits=_EDITS)
def test_damaged_archives_raise_only_wakelines_error(read_text, pack, edits):
    with suppress(wl.WakelineError):
        assert read_text(damaged(pack(SHIPS.encode()), edits)).n_points > 0


@pytest.mark.parametrize("format", ["NMEA", "SBS", "aircraft.json"])
@given(edits=_EDITS)
def test_a_feed_survives_any_damage(format, edits):
    good, decoder = FILES[format][0].encode(), FeedDecoder()
    count = sum(decoder.feed(data + b"\n", NOON).height for data in (damaged(good, edits), good))
    assert count + decoder.flush(NOON).height >= 1
