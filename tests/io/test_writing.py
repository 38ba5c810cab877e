import csv
import json
from xml.etree import ElementTree

import polars as pl
import pytest

import wakeline as wl
from tests.io.samples import NOON
from wakeline.io.geoframes import to_geopandas, to_movingpandas
from wakeline.io.writing import write_table

SUFFIXES = ["parquet", "geoparquet", "csv", "tsv.gz", "csv.zst", "json", "jsonl", "geojson", "mfjson", "kml"]


@pytest.fixture
def tracks():
    """Across the antimeridian, with gaps in its columns; in the air; and a single point."""
    columns = {
        "track_id": ["=1+1", "=1+1", "=1+1", "007", "007", "0"],
        "time": [NOON + step for step in (0, 0.25, 60, 0, 1, 0)],
        "lon": [179.5, -179.5, -179.0, 0.0, 1e-7, 3.0],
        "lat": [0.0, 1.0, 1.0, 0.0, -5.0, 4.0],
        "alt": [None, 5.0, None, 10.0, 20.0, None],
        "speed": [1.5, None, 2.5, 100.0, 101.0, None],
        "course": [359.0, 1.0, None, 0.0, 0.0, None],
        "name": ["<b>", "<b>", "<b>", "'@home", 'Læsø, "the ferry"', None],
        "crew": [3, 4, 5, 6, 6, None],
    }
    return wl.read(pl.DataFrame(columns))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back_the_same(tracks, tmp_path, suffix):
    wl.write(tracks, path := tmp_path / f"tracks.{suffix}")
    back = wl.read(path)
    assert back.to_polars().to_dicts() == tracks.to_polars().to_dicts()
    assert not back.dropped


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_planar_tracks_read_back_or_are_refused(tmp_path, suffix):
    planar, path = wl.Tracks.from_arrays([[[0, 500], [1, 501.5]]]), tmp_path / f"tracks.{suffix}"
    if suffix in ("geojson", "mfjson", "kml"):
        with pytest.raises(wl.WakelineError, match="longitudes"):
            wl.write(planar, path)
        assert not list(tmp_path.iterdir())
    else:
        wl.write(planar, path)
        assert wl.read(path).to_polars().equals(planar.to_polars())


def test_names_stay_text(tracks, tmp_path):
    wl.write(tracks, tmp_path / "a.csv")
    wl.write(tracks, tmp_path / "a.kml")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert (rows[0]["track_id"], rows[1]["lon"]) == ("'=1+1", "-179.5")
    assert "<b>" in ElementTree.parse(tmp_path / "a.kml").getroot().itertext()


def test_geojson_is_cut_at_the_antimeridian(tracks, tmp_path):
    wl.write(tracks, tmp_path / "a.geojson")
    lines = json.loads((tmp_path / "a.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert lines == [[[179.5, 0], [180, 0.5]], [[-180, 0.5], [-179.5, 1], [-179, 1]]]


def test_tables_go_to_standard_output_or_stream_to_a_file(tmp_path, capsys):
    table = pl.DataFrame({"=name": ["+SUM(A1)", "-1"], "ids": [["a", "b"], None]})
    write_table(table)
    assert capsys.readouterr().out == '\'=name,ids\n\'+SUM(A1),"[""a"", ""b""]"\n-1,\n'
    write_table(table.lazy().clear(), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "'=name,ids\n"
    with pytest.raises(wl.WakelineError, match="must end in"):
        write_table(table, tmp_path / "a.kml")


def test_pandas_and_geopandas_both_ways(tracks, tmp_path):
    geopandas = pytest.importorskip("geopandas")
    wl.write(tracks, tmp_path / "ours.geoparquet")
    to_geopandas(tracks).to_parquet(tmp_path / "theirs.parquet")
    to_geopandas(tracks).to_parquet(tmp_path / "arrow.parquet", geometry_encoding="geoarrow")
    sources = [tracks.to_pandas().set_index("time"), geopandas.read_parquet(tmp_path / "ours.geoparquet")]
    for source in [*sources, tmp_path / "theirs.parquet", tmp_path / "arrow.parquet"]:
        assert wl.read(source).to_polars().to_dicts() == tracks.to_polars().to_dicts()
    assert wl.read(to_geopandas(tracks).to_crs(3857)).x == pytest.approx(tracks.x)


@pytest.mark.filterwarnings("ignore")
def test_movingpandas_both_ways(tracks):
    pytest.importorskip("movingpandas")
    collection = to_movingpandas(tracks[:2])
    assert wl.read(collection)[["=1+1", "007"]].to_polars().to_dicts() == tracks[:2].to_polars().to_dicts()
    assert wl.read(collection.get_trajectory("007")).speed.tolist() == [100, 101]
