"""Every reader and writer, on small and large inputs.

The large inputs are made on the first run and kept in the system's temporary folder.
"""

import gzip
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import wakeline as wl
from benchmarks.harness import DATA, best_seconds, figure, run_measured, run_sections
from wakeline.io.feeds.decoding import FeedDecoder

FOLDER = Path(tempfile.gettempdir(), "wakeline-benchmarks")
SPECIMENS = DATA / "formats"
WITHOUT_TIMES = ("nmea_plain.txt", "ais_linestrings.geojson")


def kept(name, make):
    """The file of this name, which `make` writes if it is not there yet."""
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        make(partial := path.with_name(f"partial.{name}"))
        partial.rename(path)
    return path


def marinecadastre_day(rows, ships=15_000):
    """Rows with MarineCadastre's 17 columns, in order of time, from ships that steam in straight lines."""
    random = np.random.default_rng(0)
    ship = random.integers(0, ships, rows)
    second = np.sort(random.integers(0, 86_400, rows))
    knots, course = random.uniform(0, 20, ships), random.uniform(0, 360, ships)
    lon, lat = random.uniform(-120, -70, ships), random.uniform(25, 45, ships)
    run = knots[ship] / 60 * second / 3600
    number = pl.col("MMSI") - 366_000_000
    return pl.LazyFrame(
        {
            "MMSI": ship + 366_000_000,
            "BaseDateTime": (second + 1_672_531_200) * 1000,
            "LAT": (lat[ship] + run * np.cos(np.radians(course))[ship]).round(5),
            "LON": (lon[ship] + run * (np.sin(np.radians(course)) / np.cos(np.radians(lat)))[ship]).round(5),
            "SOG": knots.round(1)[ship],
            "COG": course.round(1)[ship],
            "Heading": np.floor(course)[ship],
        }
    ).with_columns(
        pl.col("BaseDateTime").cast(pl.Datetime("ms")),
        VesselName=pl.format("NORTHERN STAR {}", number),
        IMO=pl.format("IMO{}", number + 9_000_000),
        CallSign=pl.format("WD{}", number),
        VesselType=number % 60 + 30,
        Status=number % 16,
        Length=number % 350 + 10,
        Width=number % 50 + 4,
        Draft=(number % 150 / 10).round(1),
        Cargo=number % 60 + 30,
        TransceiverClass=pl.lit("A"),
    )


def day_file(rows):
    def make(path):
        marinecadastre_day(rows).sink_csv(path, datetime_format="%Y-%m-%dT%H:%M:%S")

    return kept(f"day_{rows}.csv", make)


def repeated(specimen, times):
    lines = specimen.read_bytes()
    lines = gzip.decompress(lines) if specimen.suffix == ".gz" else lines
    return kept(f"{times}_{specimen.stem}", lambda path: path.write_bytes(lines * times))


def _in_new_process(script):
    """Seconds on the clock, seconds of processor time, and peak memory."""
    before = sum(os.times()[2:4])
    seconds, memory = run_measured("-c", script)
    return seconds, sum(os.times()[2:4]) - before, memory


def large_csv():
    """A day of 10 million MarineCadastre rows (1.1 GB), each reader in a new process."""
    path = day_file(10_000_000)
    bare, bare_cpu, bare_memory = _in_new_process(f"import polars; polars.read_csv({str(path)!r})")
    ours, cpu, memory = _in_new_process(f"import wakeline; wakeline.read({str(path)!r})")
    figure("read, over bare read_csv", ours / bare, "x", peer=f"{ours:.1f} s against {bare:.1f} s", at_most=2)
    figure("the same in processor time", cpu / bare_cpu, "x", peer=f"{cpu:.1f} s against {bare_cpu:.1f} s")
    figure("peak memory of read", memory, "GB", peer=f"read_csv {bare_memory:.2f} GB")
    script = f"import wakeline\nfor _ in wakeline.read_batches({str(path)!r}): pass"
    seconds, memory = run_measured("-c", script)
    figure("read_batches", seconds, "s", peer=f"{memory:.2f} GB at the peak")


def messages():
    """Message logs, and live feeds in pieces of 16 kB."""
    from pyais.exceptions import AISBaseException
    from pyais.stream import FileReaderStream

    def plain_loop(path):
        with FileReaderStream(str(path)) as stream:
            for message in stream:
                try:
                    message.decode()
                except AISBaseException:
                    continue

    logs = {
        "tag blocks": repeated(SPECIMENS / "nmea_tagblock.nm4", 100),
        "Gatehouse": repeated(SPECIMENS / "nmea_gatehouse_pghp.txt", 20),
        "damaged AMSA feed": repeated(DATA / "sea" / "amsa_australia.nmea.gz", 2),
    }
    for name, path in logs.items():
        lines = path.read_bytes().count(b"\n")
        ours = best_seconds(lambda path=path: wl.read(path), 2)
        peer = best_seconds(lambda path=path: plain_loop(path), 2, warm_up=False)
        rates = f"{lines / ours:,.0f} against {lines / peer:,.0f} lines/s"
        figure(f"NMEA, {name}: speed over a pyais loop", peer / ours, "x", peer=rates, at_least=1)
    for name, path in {
        "NMEA": logs["tag blocks"],
        "SBS": repeated(SPECIMENS / "basestation.sbs", 30),
    }.items():
        data, decoder, start = path.read_bytes(), FeedDecoder(), time.perf_counter()
        for at in range(0, len(data), 1 << 14):
            decoder.feed(data[at : at + (1 << 14)])
        figure(f"live {name}", data.count(b"\n") / (time.perf_counter() - start), "lines/s")


def small():
    """Each specimen through `read`, and one through the command line."""
    for path in sorted(SPECIMENS.iterdir()):
        if path.name not in WITHOUT_TIMES:
            seconds = best_seconds(lambda path=path: wl.read(path), 2)
            figure(f"{path.name} ({wl.read(path).n_points:,} points)", seconds * 1000, "ms")
    seconds, _ = run_measured("-m", "wakeline", "info", SPECIMENS / "marinecadastre_2023.csv")
    figure("wakeline info marinecadastre_2023.csv", seconds, "s")


def large():
    """Each format with 100,000 points or more."""
    tracks = wl.read(DATA / "air" / "switzerland_2018_08_01.parquet")
    for suffix in ("parquet", "geoparquet", "csv", "csv.zst", "json", "jsonl", "geojson", "mfjson", "kml"):
        FOLDER.mkdir(exist_ok=True)
        path = FOLDER / f"written.{suffix}"
        seconds = best_seconds(lambda path=path: wl.write(tracks, path), 1, warm_up=False)
        figure(f"write {suffix}", tracks.n_points / seconds, "points/s")
        _read_rate(suffix, path)
    _read_rate("SBS", repeated(SPECIMENS / "basestation.sbs", 180))
    _read_rate("Tracktable", repeated(SPECIMENS / "tracktable.traj", 100))
    _read_rate("SO6", repeated(SPECIMENS / "eurocontrol.so6", 250))
    _read_rate("IGC", repeated(SPECIMENS / "glider_olsztyn.igc", 41))
    _read_rate("GPX", kept("long.gpx", _long_gpx))
    _read_rate("readsb trace", kept("long_trace.json", _long_trace))
    _read_rate("aircraft.json", kept("snapshots.json", _snapshots))


def _read_rate(name, path):
    start = time.perf_counter()
    points = wl.read(path).n_points
    figure(f"read {name}", points / (time.perf_counter() - start), "points/s")


def _long_gpx(path):
    before, rest = (SPECIMENS / "strava_bus.gpx").read_text().split("<trkseg>")
    points, after = rest.split("</trkseg>")
    path.write_text(f"{before}<trkseg>{points * 47}</trkseg>{after}")


def _long_trace(path):
    trace = json.loads((SPECIMENS / "readsb_trace_full_ac671b.json").read_text())
    path.write_text(json.dumps({**trace, "trace": trace["trace"] * 61}))


def _snapshots(path):
    with path.open("w") as file:
        for second in range(500):
            position = {"lat": 48.0, "lon": second / 1000, "seen_pos": 0.2, "alt_baro": 30000, "gs": 400}
            aircraft = [{"hex": f"{0x390000 + number:x}", **position} for number in range(200)]
            print(json.dumps({"now": 1.7e9 + second, "aircraft": aircraft}), file=file)


if __name__ == "__main__":
    run_sections(large_csv, messages, small, large)
