"""Parquet, GeoParquet, and the frames of polars, pandas, GeoPandas and MovingPandas."""

import io
import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.base.output import is_url
from wakeline.io.options import ReadOptions
from wakeline.io.sources import Source
from wakeline.io.tables.conversion import Table
from wakeline.io.tables.names import has_role

BATCH_ROWS = 500_000


def read_parquet(source: Source, options: ReadOptions) -> Iterator[Table]:
    remote = source.location is not None and is_url(source.location)
    place: Any = source.location or io.BytesIO(source.whole())
    several = remote and ("*" in place or place.endswith("/"))
    geo = None if several else pl.read_parquet_metadata(place).get("geo")
    rows = pl.scan_parquet(place, glob=remote)
    planar = False
    if geo is not None:
        column, planar = _geometry_column(geo)
        rows = rows.rename({column: "geometry"}, strict=False)
    format = "Parquet" if geo is None else "GeoParquet"
    return (Table(batch, format, planar=planar) for batch in batches_of(rows))


def _geometry_column(metadata: str) -> tuple[str, bool]:
    """Its name, and whether its points are on a plane. A column that names no system is in degrees."""
    try:
        geo = json.loads(metadata)
        system = geo["columns"][geo["primary_column"]].get("crs", {"type": "GeographicCRS"})
        return str(geo["primary_column"]), system is None or "Projected" in json.dumps(system)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise WakelineError("its GeoParquet metadata is damaged. Save it again.") from error


def batches_of(table: pl.DataFrame | pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """A table in pieces of bounded size; of an empty one, a piece without rows."""
    if isinstance(table, pl.LazyFrame):
        pieces: Iterator[pl.DataFrame] = iter(table.collect_batches(chunk_size=BATCH_ROWS))
    else:
        pieces = table.iter_slices(BATCH_ROWS)
    first = next(pieces, None)
    yield table.lazy().clear().collect() if first is None else first
    yield from pieces


def is_frame(source: Any) -> bool:
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or any(
        hasattr(source, method) for method in ("reset_index", "to_point_gdf", "__arrow_c_stream__")
    )


def read_frame(frame: Any) -> Iterator[Table]:
    if hasattr(frame, "to_point_gdf"):
        frame = _moving_points(frame)
    planar = hasattr(frame, "active_geometry_name") and frame.crs is None
    if not isinstance(frame, pl.LazyFrame):
        frame = _from_pandas(frame) if hasattr(frame, "reset_index") else pl.DataFrame(frame)
    return (Table(rows, "table", planar=planar) for rows in batches_of(frame))


def _moving_points(trajectories: Any) -> Any:
    """A MovingPandas trajectory or collection as a GeoDataFrame."""
    if not hasattr(trajectories, "df") and not len(trajectories):
        raise WakelineError("it holds no trajectories.")
    points = trajectories.to_point_gdf(return_orig_tz=True)
    identity = trajectories.get_traj_id_col()
    # Under Wakeline's own names speeds count as m/s. MovingPandas has a choice, so others' are checked.
    time = "time" if identity == "track_id" else "timestamp"
    clashing = {name: f"source_{name}" for name in ("time", "timestamp", "track_id") if name != identity}
    return points.rename(columns={**clashing, identity: "track_id"}).rename_axis(time)


def _from_pandas(frame: Any) -> pl.DataFrame:
    if type(frame.index).__name__ == "DatetimeIndex" and frame.index.name is None:
        frame = frame.rename_axis("timestamp")
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    if frame.columns.has_duplicates:
        raise WakelineError(
            f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename one."
        )
    geometry = getattr(frame, "active_geometry_name", None)
    columns = [_pandas_column(str(name), frame[name]) for name in frame.columns if name != geometry]
    if geometry is not None:
        points = frame.geometry if frame.crs is None else frame.geometry.to_crs(4326)
        columns.append(pl.Series("geometry", points.to_wkb().tolist(), pl.Binary))
        has_heights = (points.geom_type == "Point").all() and points.has_z.any()
        if has_heights and not has_role(map(str, frame.columns), "alt"):
            columns.append(pl.Series("alt_m", points.z.to_numpy()))
    return pl.DataFrame(columns)


def _pandas_column(name: str, values: Any) -> pl.Series:
    try:
        return pl.Series(name, values, nan_to_null=True)
    except (ImportError, TypeError, ValueError):  # Mixed objects, or text where pyarrow is not installed.
        cells = zip(values.tolist(), values.isna(), strict=True)
        return pl.Series(name, [None if missing else str(value) for value, missing in cells], pl.String)
