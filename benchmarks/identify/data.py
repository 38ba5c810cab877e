"""The labelled tracks that the type benchmarks use."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from benchmarks.harness import DATA
from wakeline.identify.windows import cut
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks, offsets_of
from wakeline.tracks.tables import from_table

WINDOW = 60.0


@dataclass(frozen=True)
class Labelled:
    tracks: Tracks
    labels: np.ndarray
    groups: np.ndarray
    sources: np.ndarray

    def __getitem__(self, key):
        return Labelled(self.tracks[key], self.labels[key], self.groups[key], self.sources[key])

    def at_most(self, count, seed=0):
        """A random choice of at most `count` tracks from each source."""
        rng = np.random.default_rng(seed)
        chosen = [rng.permutation(np.flatnonzero(self.sources == s))[:count] for s in np.unique(self.sources)]
        return self[np.sort(np.concatenate(chosen))]


def airliners(name):
    """The airborne points of an ADS-B file, with their faults left in."""
    table = pl.read_parquet(DATA / "air" / f"{name}.parquet")
    if "onground" in table.columns:
        table = table.filter(~pl.col("onground"), pl.col("groundspeed") > 60)
    frozen = (
        pl.len().over("icao24", "latitude", "longitude") > 20
    )  # The last position, repeated after landing.
    table = table.filter(~frozen)
    return table.drop_nulls(["latitude", "longitude"]).select(
        track_id=pl.col("icao24") + pl.col("callsign").fill_null(""),
        time=pl.col("timestamp").dt.epoch("ms") / 1000,
        lat="latitude",
        lon="longitude",
        alt=pl.col("altitude") * geodesy.FOOT,
        label=pl.lit("airliner"),
        source=pl.lit(name.split("_")[0]),
        group="icao24",
    )


def windows_of(table):
    """Each whole minute of each flight as a track of its own; minutes with a long silence are left out."""
    named = (pl.format("{}/{}", "source", name).alias(name) for name in ("track_id", "group"))
    flights = from_table(table.with_columns(named))
    windows, _, closed = cut(flights, WINDOW)
    windows = windows[closed & (flights.time[windows.end - 1] - flights.time[windows.first] < WINDOW + 10)]
    offsets = offsets_of(windows.lengths)
    rows = np.repeat(windows.first - offsets[:-1], windows.lengths) + np.arange(offsets[-1])
    tracks = replace(flights, extra=None).take(
        rows, offsets, np.arange(len(windows)).astype(str).astype(object)
    )
    return Labelled(
        tracks, *(flights.extra[c][windows.first].to_numpy() for c in ("label", "group", "source"))
    )


@cache
def flying():
    """The minutes of data/flying and of the Paris airliners."""
    paris = airliners("paris_2021_10_07")
    tables = [
        pl.read_parquet(path).select(paris.columns) for path in sorted((DATA / "flying").glob("*.parquet"))
    ]
    return windows_of(pl.concat([*tables, paris], how="vertical_relaxed"))


def with_wild_points(tracks, share, seed=0):
    """That share of the points thrown 30 m to 3 km sideways and 10 m to 1 km up or down."""
    rng = np.random.default_rng(seed)
    wild = rng.random(tracks.n_points) < share
    size, angle = wild * 30 * 100 ** rng.random(len(wild)), rng.uniform(0, 2 * np.pi, len(wild))
    lon, lat = geodesy.destination(tracks.x, tracks.y, size * np.sin(angle), size * np.cos(angle))
    lift = wild * rng.choice([-10, 10], len(wild)) * 100 ** rng.random(len(wild))
    return replace(
        tracks, x=np.where(wild, lon, tracks.x), y=np.where(wild, lat, tracks.y), alt=tracks.alt + lift
    )


def movelets(name):
    """The training and test parts of one of Ferrero and others' sets, each as tracks and labels."""
    table = pl.read_parquet(DATA / "types" / f"{name}.parquet")
    parts = (from_table(table.filter(pl.col("split") == split)) for split in ("train", "test"))
    return [(tracks, tracks.attribute("label").to_numpy()) for tracks in parts]


VESSEL_TYPES = {
    "tug": [31, 32, 52],
    "pleasure": [36, 37],
    "passenger": list(range(60, 70)),
    "cargo or tanker": list(range(70, 90)),
}


def vessels():
    """The tracks of the New York week whose vessel has one of four common types; the group is the MMSI."""
    kinds = {code: name for name, codes in VESSEL_TYPES.items() for code in codes}
    types = pl.read_csv(DATA / "sea" / "us_vessel_types.csv").select(
        object_id=pl.col("MMSI").cast(pl.String),
        label=pl.col("VesselType").replace_strict(kinds, default=None),
    )
    table = pl.read_parquet(DATA / "sea" / "nyharbor_2020_12_week.parquet").join(
        types.drop_nulls(), "object_id"
    )
    names = {"trajectory_index": "track_id", "timestamp": "time", "longitude": "lon", "latitude": "lat"}
    tracks = from_table(table.rename(names))
    return tracks, tracks.attribute("label").to_numpy(), tracks.attribute("object_id").to_numpy()
