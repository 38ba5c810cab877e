"""The line down the middle of a bundle of shapes, and how far from it they run."""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.routes.shapes import sizes_of, spread_over

#: The line starts as one of so many shapes, and is drawn toward so many.
CANDIDATES, VOTERS = 16, 48
#: Running on where others end costs this much, against 1 for ending where others run on.
OVERRUN_COST = 0.3


def centre_line(shapes: np.ndarray) -> np.ndarray:
    """The shape that best covers the others, moved sideways to their middle.

    A plain average would cut corners, and would shrink where tracks start at different places.
    """
    shapes = shapes[spread_over(np.arange(len(shapes)), VOTERS)]
    winding = np.linalg.norm(np.diff(shapes, axis=1), axis=2).sum(axis=1) / (sizes_of(shapes) + 1e-12)
    direct = np.flatnonzero(winding <= 1.05 * np.median(winding))  # Going to and fro covers a lot, too.
    line = _most_typical(shapes[spread_over(direct, CANDIDATES)])
    for _ in range(2):
        line = _toward_middle(line, shapes)
    return line


def distances_aside(shapes: np.ndarray, line: np.ndarray) -> np.ndarray:
    """The distance of every point of every shape from the line."""
    points = shapes.reshape(-1, shapes.shape[2])
    return np.linalg.norm(points - _closest(points, line[None])[0], axis=1).reshape(shapes.shape[:2])


def sideways_offsets(shapes: np.ndarray, line: np.ndarray) -> np.ndarray:
    """How far each shape passes to the left of each point of the line; negative on the right."""
    ahead = np.gradient(line, axis=0)
    left = np.cross(line, ahead) if line.shape[1] == 3 else ahead[:, ::-1] * (-1, 1)
    left /= np.linalg.norm(left, axis=1, keepdims=True) + 1e-30
    return ((_closest(line, shapes) - line) * left).sum(axis=2)


def _most_typical(shapes: np.ndarray) -> np.ndarray:
    points = np.ascontiguousarray(shapes[:, 1::3]).reshape(-1, shapes.shape[2])
    aside = np.linalg.norm(points - _closest(points, shapes), axis=2)
    uncovered = aside.reshape(len(shapes), len(shapes), -1).mean(axis=2)
    return shapes[np.argmin((uncovered + OVERRUN_COST * uncovered.T).mean(axis=1))]


def _toward_middle(line: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Each point of the line moved to the mean of the shapes that pass near it."""
    shifts = _closest(line, shapes) - line
    away = np.linalg.norm(shifts, axis=2, keepdims=True)
    weights = (1 + np.square(away / (4 * np.median(away) + 1e-12))) ** -2
    shift = np.pad((weights * shifts).sum(axis=0) / weights.sum(axis=0), ((1, 1), (0, 0)), "edge")
    return line + (shift[:-2] + shift[1:-1] + shift[2:]) / 3


@kernel
def _closest(points: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """For each line and each point, the place on the line that is closest to the point."""
    axes = points.shape[1]
    places = np.empty((len(lines), len(points), axes))
    for line in range(len(lines)):
        for point in range(len(points)):
            least = np.inf
            for leg in range(lines.shape[1] - 1):
                dot, leg_squared, squared = 0.0, 0.0, 0.0
                for axis in range(axes):
                    step = lines[line, leg + 1, axis] - lines[line, leg, axis]
                    away = points[point, axis] - lines[line, leg, axis]
                    dot += step * away
                    leg_squared += step * step
                    squared += away * away
                share = 0.0 if dot <= 0 else 1.0 if dot >= leg_squared else dot / leg_squared
                squared -= share * (2 * dot - share * leg_squared)
                if squared < least:
                    least = squared
                    for axis in range(axes):
                        start = lines[line, leg, axis]
                        places[line, point, axis] = start + share * (lines[line, leg + 1, axis] - start)
    return places
