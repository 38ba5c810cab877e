"""The report of `check`: the alerts ranked, and each one's track beside the nearest route."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from wakeline.base.output import PathLike
from wakeline.report import drawing
from wakeline.report.maps import Bounds, bulk_of, map_data, map_parts, map_stage
from wakeline.report.page import asset, element, note, shown, write_page
from wakeline.routes.description import Route
from wakeline.tracks.collection import Tracks, check_tracks
from wakeline.tracks.tables import ids_of, position_names, seconds_of

MOST_ALERTS = 1000


def write_alerts_report(
    path: PathLike,
    tracks: Tracks,
    verdicts: pl.DataFrame,
    routes: Sequence[Route],
    *,
    title: str = "Alerts",
    risk: float | None = None,
    totals: Mapping[str, int] | None = None,
    tiles: str | None = None,
) -> None:
    """Write one offline HTML file. `verdicts` is what `Monitor.predict` gave, and `risk` is the monitor's.

    `tracks` may be a sample that includes the outliers; `totals` then holds the true numbers of "tracks" and
    "points". `tiles` is the address of a raster tile server to use in place of the coastline.
    """
    check_tracks(tracks, "The alerts report")
    known = ids_of(tracks).to_frame().with_row_index("row").join(verdicts, "track_id", maintain_order="left")
    ranked = _ranked(known.filter("outlier")).head(MOST_ALERTS)
    ordinary = known.filter(~pl.col("outlier"))
    listed = pl.concat([ranked, ordinary[drawing.sample(np.arange(len(ordinary)))]])
    drawn = tracks[listed["row"].to_numpy()]
    bounds = _opening_view(drawn, ranked)
    data = map_data(bounds, routes, tracks.geographic, flying=drawn.has_altitude, tiles=tiles)
    lines = drawing.track_data(drawn, data["step"])
    rows = _verdict_data(listed, tracks.geographic)
    data["tracks"] = [line | row for line, row in zip(lines, rows, strict=True)]
    size = drawing.size_facts(tracks, totals or {})
    alerts = int(verdicts["outlier"].sum())
    expected = {} if risk is None else {f"expected by chance, at risk {risk:.2g}": risk * size["tracks"]}
    write_page(
        path,
        title,
        map_stage(
            element("h2", "Alerts, strangest first"),
            element("input", id="search", type="search", placeholder="Find any track by name or identity"),
            element("ol", id="list", class_="list"),
            note(f"The list has the first {shown(len(ranked))} alerts.") if len(ranked) < alerts else None,
            drawing.sample_note(len(drawn), size["tracks"]),
        ),
        subtitle=drawing.period(tracks),
        facts={"alerts": alerts, **expected, **size},
        data={**data, "dated": tracks.dated},
        **map_parts(asset("alerts.js"), tiles),
    )


def _ranked(alerts: pl.DataFrame) -> pl.DataFrame:
    """The smallest p-value first. Many alerts share the smallest one possible; the score orders those."""
    return alerts.sort("p_value", -pl.col("score"), maintain_order=True)


def _opening_view(tracks: Tracks, alerts: pl.DataFrame) -> Bounds:
    """The bulk of the traffic, and every place where an alert was raised."""
    places = alerts.select(f"alert_{name}" for name in position_names(tracks.geographic)).drop_nulls()
    points = drawing.positions(tracks)
    west, south, east, north = bulk_of(points, tracks.geographic)
    across = (points[:, 0] - west) % (360 if tracks.geographic else np.inf)
    inside = (across <= east - west) & (points[:, 1] >= south) & (points[:, 1] <= north)
    return bulk_of(np.concatenate([points[inside], places.to_numpy()]), tracks.geographic, 0.0)


def _verdict_data(verdicts: pl.DataFrame, geographic: bool) -> list[dict[str, Any]]:
    x, y = position_names(geographic)
    return verdicts.select(
        "state",
        "p_value",
        "reason",
        pl.col("nearest_route").cast(pl.String),
        alert_time=seconds_of(verdicts["alert_time"]),
        alert_x=f"alert_{x}",
        alert_y=f"alert_{y}",
    ).to_dicts()
