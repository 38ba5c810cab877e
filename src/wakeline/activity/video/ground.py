"""From pixels to ground coordinates, by a homography."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wakeline.base.errors import WakelineError
from wakeline.tracks.collection import Tracks

FORMS = "Give a 3 by 3 matrix, or four or more lines of image x, image y, ground x, ground y."


def homography_of(source: Any) -> np.ndarray:
    """The matrix from pixels to the ground. `source` is an array or a text file, in one of two `FORMS`."""
    named = isinstance(source, str | PathLike)
    name = f"The homography in {source}" if named else "The homography"
    try:
        numbers = _read_numbers(Path(source)) if named else np.array(source, np.float64)
    except OSError as error:
        raise WakelineError(f"Cannot read {source}: {error.strerror}.") from error
    except (TypeError, ValueError) as error:
        raise WakelineError(f"{name} is not a table of numbers. {FORMS}") from error
    points = numbers.ndim == 2 and numbers.shape[1] == 4 and len(numbers) >= 4
    if not (points or numbers.shape == (3, 3)) or not np.isfinite(numbers).all():
        raise WakelineError(f"{name} has the wrong shape or a missing value. {FORMS}")
    matrix = _fit(numbers[:, :2], numbers[:, 2:]) if points else numbers
    if matrix is None or np.linalg.det(matrix) == 0 or np.linalg.cond(matrix) > 1e18:
        raise WakelineError(f"{name} flattens the image to a line. Use four points with no three in a row.")
    return matrix


def _read_numbers(path: Path) -> np.ndarray:
    """The numbers of a file, below any heading. Between semicolons, a comma is the decimal mark."""
    text = path.read_text("utf-8-sig", "replace")
    text = text.replace(",", ".").replace(";", " ") if ";" in text else text.replace(",", " ")
    rows = [row for row in map(str.split, text.splitlines()) if row]
    while rows and rows[0][0][0] not in "+-.0123456789":
        del rows[0]
    return np.array(rows, np.float64)


def _fit(image: np.ndarray, ground: np.ndarray) -> np.ndarray | None:
    """The normalised direct linear transform; None if the points do not determine a mapping of the plane."""
    scalings = [_normalising(points) for points in (image, ground)]
    a, b = (_lifted(points) @ scaling.T for points, scaling in zip((image, ground), scalings, strict=True))
    zeros = np.zeros_like(a)
    _, strengths, solutions = np.linalg.svd(np.block([[a, zeros, -b[:, :1] * a], [zeros, a, -b[:, 1:2] * a]]))
    matrix = solutions[-1].reshape(3, 3)
    if strengths[7] < 1e-8 * strengths[0] or np.linalg.cond(matrix) > 1e8:
        return None
    return np.linalg.inv(scalings[1]) @ matrix @ scalings[0]


def _normalising(points: np.ndarray) -> np.ndarray:
    (x, y), spread = points.mean(axis=0), points.std(axis=0).mean() or 1.0
    return np.array([[1, 0, -x], [0, 1, -y], [0, 0, spread]]) / spread


def _lifted(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points, np.ones(len(points))])


def to_ground(tracks: Tracks, matrix: np.ndarray, overhead: bool = False) -> Tracks:
    """Tracks of where each box stands: the middle of its lower edge, or its centre if seen from `overhead`.

    `w` and `h` take the scale there, and the box in pixels goes to image_x, image_y, image_w and image_h.
    """
    if not len(tracks) or tracks.extra is None:
        return tracks
    w, h = (tracks.extra[name].to_numpy() for name in "wh")
    feet = _lifted(np.column_stack([tracks.x, tracks.y if overhead else tracks.y + h / 2]))
    here, beside = feet @ matrix.T, (feet + np.array([1, 0, 0])) @ matrix.T
    seen = here[:, 2] * np.sign(np.median(here[:, 2])) > 0  # The sign changes at the horizon.
    with np.errstate(divide="ignore", invalid="ignore"):
        (x, y), (next_x, next_y) = (mapped[:, :2].T / mapped[:, 2] for mapped in (here, beside))
        scale = np.hypot(next_x - x, next_y - y)
    columns = {
        "w": w * scale,
        "h": h * scale,
        "image_x": tracks.x,
        "image_y": tracks.y,
        "image_w": w,
        "image_h": h,
    }
    extra = tracks.extra.with_columns(pl.Series(name, values) for name, values in columns.items())
    grounded = replace(tracks, x=x, y=y, extra=extra).keep_points(seen)
    return grounded.counting({"beyond the horizon": int((~seen).sum())})
