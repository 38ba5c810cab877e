"""What the type benchmarks compare with: a plain forest, and grid features after Lee and others' TraClass."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from wakeline.tracks import geodesy


def plain_statistics(tracks, with_position=False):
    """Statistics of raw steps, a track at a time in NumPy, as a user would first write them."""
    rows = []
    for first, end in zip(tracks.offsets[:-1], tracks.offsets[1:], strict=True):
        time, x, y, alt = (values[first:end] for values in (tracks.time, tracks.x, tracks.y, tracks.alt))
        ends, seconds = (x[:-1], y[:-1], x[1:], y[1:], tracks.geographic), np.maximum(np.diff(time), 1e-3)
        steps, course = geodesy.distance(*ends), geodesy.bearing(*ends)
        speed, climb = steps / seconds, np.nan_to_num(np.diff(alt)) / seconds
        turn = np.abs(geodesy.angle_difference(course[1:], course[:-1])) / seconds[1:]
        row = [steps.sum(), time[-1] - time[0], geodesy.distance(x[0], y[0], x[-1], y[-1], tracks.geographic)]
        for values in (speed, np.diff(speed) / seconds[1:], climb, turn):
            row += (
                [values.mean(), values.std(), *np.quantile(values, [0, 0.25, 0.5, 0.75, 1])]
                if len(values)
                else [0] * 7
            )
        rows.append(row + [x[0], y[0], x[-1], y[-1], x.mean(), y.mean()] * with_position)
    return np.array(rows)


def plain_forest(statistics, labels):
    return RandomForestClassifier(100, random_state=0).fit(statistics, labels)


def traclass_features(train, labels, test, purity=0.9, most_regions=256):
    """The share of each track's points in each region that one type dominates, for both parts.

    The plane is quartered until a cell's training points are nearly all of one type.
    """
    types = np.unique(labels, return_inverse=True)[1][train.owners]
    queue, regions = [((train.x.min(), train.y.min(), train.x.max() + 1e-9, train.y.max() + 1e-9), None)], []
    while queue and len(regions) < most_regions:
        box, rows = queue.pop(0)
        rows = np.arange(train.n_points) if rows is None else rows[_inside(train.x[rows], train.y[rows], box)]
        if len(rows) < 60:
            continue
        if np.bincount(types[rows]).max() >= purity * len(rows) or box[2] - box[0] < 1e-5:
            regions.append(box)
            continue
        xs, ys = np.linspace(box[0], box[2], 3), np.linspace(box[1], box[3], 3)
        queue += [((xs[i], ys[j], xs[i + 1], ys[j + 1]), rows) for i in range(2) for j in range(2)]
    return [
        np.column_stack(
            [np.bincount(part.owners, _inside(part.x, part.y, box)) / part.lengths for box in regions]
        ).astype(np.float32)
        for part in (train, test)
    ]


def _inside(x, y, box):
    return (x >= box[0]) & (x < box[2]) & (y >= box[1]) & (y < box[3])
