"""The two pictures of a segment: its line, and the land and water of its cell. Row 0 is the southernmost."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wakeline.base.errors import WakelineError, require
from wakeline.base.output import PathLike
from wakeline.io import coast
from wakeline.routes.mhc.segments import GRID, Segments
from wakeline.tracks import geodesy
from wakeline.tracks.collection import Tracks
from wakeline.tracks.resampling import resample

SIDE, MARGIN = 64, 8
STROKE_POINTS = 192


def strokes_of(segments: Tracks) -> np.ndarray:
    """Even points along each segment as (row, column) pixels, scaled to fill an image without distortion."""
    even = resample(segments, points=STROKE_POINTS, by="distance")
    x, y = even.x.reshape(-1, STROKE_POINTS), even.y.reshape(-1, STROKE_POINTS)
    if segments.geographic:
        x = geodesy.angle_difference(x, x[:, :1]) * np.cos(np.radians(y[:, :1]))
    points = np.stack((y - y[:, :1], x - x[:, :1]), axis=2)
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    span = np.maximum((high - low).max(axis=2, keepdims=True), 1e-9)
    return (SIDE - 1) / 2 + (points - (low + high) / 2) * (SIDE - 2 * MARGIN) / span


def line_images(strokes: np.ndarray) -> np.ndarray:
    """The strokes in white on black, with smooth edges."""
    pixels = np.arange(SIDE, dtype=np.float32)
    rows, columns = (
        np.maximum(1 - np.abs(strokes[..., axis, None].astype(np.float32) - pixels), 0) for axis in (0, 1)
    )
    ink = rows.transpose(0, 2, 1) @ columns
    legs = np.linalg.norm(np.diff(strokes, axis=1), axis=2).mean(axis=1).astype(np.float32)
    return np.minimum(ink * legs[:, None, None], 1)


def water_images(
    segments: Segments, water: PathLike | None, water_bounds: Sequence[float] | None
) -> np.ndarray:
    """An image for each cell of the grid: from `water` if given, else from the world's coastline."""
    west, south, east, north = segments.bounds
    shares = (np.arange(GRID * SIDE) + 0.5) / (GRID * SIDE)
    x, y, geographic = (
        west + shares * (east - west),
        south + shares * (north - south),
        segments.tracks.geographic,
    )
    if water is None:
        whole = coast.is_land(x, y[:, None]) if geographic else np.zeros((len(y), len(x)))
    elif Path(water).suffix.lower() in (".geojson", ".json"):
        whole = _inside_polygons(water, geodesy.angle_difference(x, 0.0) if geographic else x, y)
    else:
        whole = _from_picture(water, water_bounds, x, y, geographic)
    return whole.astype(np.float32).reshape(GRID, SIDE, GRID, SIDE).swapaxes(1, 2).reshape(-1, SIDE, SIDE)


def _read(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise WakelineError(f"Cannot open the map {path}: {error.strerror}. Check the path.") from error


def _inside_polygons(path: PathLike, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    content, inside = _read(path), np.zeros((len(y), len(x)), bool)
    try:
        polygons = [_edges(rings) for rings in _polygons(json.loads(content))]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise WakelineError(
            f"{path} is not valid GeoJSON ({error}). Export the land polygons again."
        ) from error
    if not polygons:
        raise WakelineError(f"{path} holds no polygon. Give the land as Polygon or MultiPolygon features.")
    for x1, y1, x2, y2 in polygons:
        for row in np.flatnonzero((y >= y1.min()) & (y <= y1.max())):
            cut = (y1 <= y[row]) != (y2 <= y[row])
            crossings = x1[cut] + (y[row] - y1[cut]) * (x2[cut] - x1[cut]) / (y2[cut] - y1[cut])
            inside[row] |= np.searchsorted(np.sort(crossings), x) % 2 == 1
    return inside


def _polygons(node: dict[str, Any]) -> Iterator[list[Any]]:
    if node["type"] == "Polygon":
        yield node["coordinates"]
    elif node["type"] == "MultiPolygon":
        yield from node["coordinates"]
    for child in (*node.get("features", ()), *node.get("geometries", ()), node.get("geometry")):
        if child:
            yield from _polygons(child)


def _edges(rings: list[Any]) -> np.ndarray:
    corners = [np.array(ring, np.float64)[:, :2] for ring in rings]
    return np.vstack([np.hstack((ring, np.roll(ring, -1, axis=0))) for ring in corners]).T


def _from_picture(
    path: PathLike, bounds: Sequence[float] | None, x: np.ndarray, y: np.ndarray, geographic: bool
) -> np.ndarray:
    if bounds is None or len(bounds) != 4 or not (bounds[1] < bounds[3] and abs(bounds[0] - bounds[2]) > 0):
        raise WakelineError(f"Say where the image {path} lies: give its bounds as west, south, east, north.")
    cv2, content = require("cv2", "vision", "Reading a map image"), _read(path)
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE) if content else None
    if picture is None:
        raise WakelineError(
            f"{path} is not an image. Give a PNG, JPEG or TIFF file, or polygons as .geojson."
        )
    west, south, east, north = bounds
    middle = (west + east + 360.0 * (geographic and east < west)) / 2
    across = geodesy.angle_difference(x, middle) if geographic else x - middle
    rows, columns = (north - y) / (north - south), 0.5 + across / (2 * (middle - west))
    if not all(((shares >= 0) & (shares <= 1)).any() for shares in (rows, columns)):
        raise WakelineError(
            f"The image {path} does not overlap the tracks. Check its bounds, {tuple(bounds)}."
        )
    pixels = (
        np.clip(shares * size, 0, size - 1).astype(int)
        for shares, size in zip((rows, columns), picture.shape, strict=True)
    )
    return picture[np.ix_(*pixels)] / 255
