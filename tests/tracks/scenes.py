"""Small raw tables for the tests of cleaning."""

import numpy as np
import polars as pl

from wakeline.tracks.geodesy import destination
from wakeline.tracks.tables import from_table

START = 1.7e9


def leg(name="a", count=60, every=30.0, speed=6.0, course=90.0, origin=(4.0, 52.0), start=0.0):
    """A straight run at constant speed."""
    elapsed = np.arange(count) * every
    east, north = speed * elapsed * np.sin(np.radians(course)), speed * elapsed * np.cos(np.radians(course))
    lon, lat = destination(*origin, east, north)
    return pl.DataFrame({"track_id": [name] * count, "time": START + start + elapsed, "lon": lon, "lat": lat})


def then(before, pause=0.0, **options):
    """`before`, followed by a leg from where it ended."""
    last = before.row(-1, named=True)
    start = last["time"] - START + pause
    following = leg(last["track_id"], origin=(last["lon"], last["lat"]), start=start, **options)
    return pl.concat([before, following[1:]])


def changed(table, column, rows, values):
    array = table[column].to_numpy().copy()
    array[rows] = values
    return table.with_columns(pl.Series(column, array))


def raw(*tables):
    return from_table(pl.concat(tables, how="diagonal"))


def messy(seed):
    """Traffic with every kind of fault, in order of time."""
    random = np.random.default_rng(seed)
    tables = []
    for ship in range(12):
        table = leg(
            str(ship % 9), int(random.integers(1, 40)), origin=(4 + ship, 52), start=random.uniform(0, 900)
        )
        for _ in range(random.integers(4)):
            speed, pause = random.choice([0, 0.1, 4, 8, 70]), random.choice([0, 0, 5000])
            table = then(
                table, pause, count=int(random.integers(2, 40)), speed=speed, course=random.uniform(0, 360)
            )
        tables.append(table)
    table = pl.concat(tables)
    table = pl.concat([table, table.sample(10, seed=seed)]).sort("time", maintain_order=True)
    wild = random.random((3, table.height)) < 0.03
    return table.with_columns(
        lat=pl.col("lat") + wild[0] * random.normal(size=table.height),
        alt=pl.Series(100.0 + 9000 * wild[1]),
        course=pl.Series(np.where(wild[2], 360.0, 45.0)),
        row=pl.int_range(pl.len()),
    )
