"""A slow, obvious twin of every kernel, on (points, coordinates) arrays."""

import numpy as np

from wakeline.tracks import geodesy


def apart(p, q, geographic=False):
    """All distances between points; geographic ones are lon, lat and any further coordinates in metres."""
    p, q = p[:, None], q[None]
    if not geographic:
        return np.linalg.norm(p - q, axis=2)
    ground = geodesy.distance(p[..., 0], p[..., 1], q[..., 0], q[..., 1], True)
    return np.hypot(ground, np.linalg.norm(p[..., 2:] - q[..., 2:], axis=2))


def hausdorff(p, q, geographic=False, directed=False):
    costs = apart(p, q, geographic)
    return max(costs.min(axis=1).max(), 0 if directed else costs.min(axis=0).max())


def warp(costs, join, band):
    n, m = costs.shape
    table = np.full((n + 1, m + 1), np.inf).tolist()
    table[0][0] = 0.0
    for i in range(n):
        for j in range(m):
            if band is None or -band - max(n - m, 0) <= j - i <= band + max(m - n, 0):
                table[i + 1][j + 1] = join((costs[i, j], min(table[i][j], table[i][j + 1], table[i + 1][j])))
    return table[n][m]


def dtw(p, q, geographic=False, cost="sum", band=None):
    if cost == "cosine":
        return warp(1 - p @ q.T / np.outer(np.linalg.norm(p, axis=1), np.linalg.norm(q, axis=1)), sum, band)
    costs = apart(p, q, geographic)
    return warp(costs, sum, band) if cost == "sum" else np.sqrt(warp(costs**2, sum, band))


def frechet(p, q, geographic=False, band=None):
    return warp(apart(p, q, geographic), max, band)


def edit(costs, skip_p, skip_q):
    row = [0.0, *np.cumsum(skip_q)]
    for i, skip in enumerate(skip_p):
        above, row = row, [row[0] + skip]
        for j in range(len(skip_q)):
            row.append(min(above[j] + costs[i, j], above[j + 1] + skip, row[j] + skip_q[j]))
    return row[-1]


def edr(p, q, geographic=False, *, radius):
    return edit(apart(p, q, geographic) >= radius, np.ones(len(p)), np.ones(len(q))) / max(len(p), len(q))


def erp(p, q, geographic=False, *, gap):
    return edit(apart(p, q, geographic), *(apart(each, np.array([gap]), geographic)[:, 0] for each in (p, q)))


def lcss(p, q, geographic=False, *, radius):
    close = apart(p, q, geographic) < radius
    table = np.zeros((len(p) + 1, len(q) + 1))
    for i, j in np.ndindex(close.shape):
        table[i + 1, j + 1] = table[i, j] + 1 if close[i, j] else max(table[i, j + 1], table[i + 1, j])
    return 1 - table[-1, -1] / min(len(p), len(q))


def to_segment(points, start, end):
    along = end - start
    shares = np.clip((points - start) @ along / (along @ along or 1), 0, 1)
    return np.linalg.norm(start + shares[:, None] * along - points, axis=1)


def to_arc(points, start, end):
    """The cross-track distance where the foot lies on the arc, else the distance to the nearer end."""
    to_ends = apart(points, np.array([start, end]), True).min(axis=1)
    if (start == end).all():
        return to_ends
    units, a, b = (
        np.array(geodesy.earth_centred(*x.T)).T / geodesy.EARTH_RADIUS for x in (points, start, end)
    )
    normal = np.cross(a, b - a) / np.linalg.norm(np.cross(a, b - a))
    beside = (np.cross(a, units) @ normal > 0) & (np.cross(units, b) @ normal > 0)
    return np.where(
        beside, np.minimum(geodesy.EARTH_RADIUS * np.arcsin(abs(units @ normal)), to_ends), to_ends
    )


def sspd(p, q, geographic=False):
    def one_way(points, line):
        segments = zip(line, [*line[1:], line[-1]], strict=True)
        return np.min(
            [(to_arc if geographic else to_segment)(points, *ends) for ends in segments], axis=0
        ).mean()

    return (one_way(p, q) + one_way(q, p)) / 2


def tmfd(p, q, geographic=False, *, weights, scales):
    """For equally long arrays of x, y, speed and course."""
    flows = [x[:, 2:3] * np.c_[np.sin(np.radians(x[:, 3])), np.cos(np.radians(x[:, 3]))] for x in (p, q)]
    turns = abs(geodesy.angle_difference(p[:, None, 3], q[None, :, 3]))
    terms = (apart(p[:, :2], q[:, :2], geographic), apart(*flows), turns)
    costs = sum(weight * term / scale for weight, term, scale in zip(weights, terms, scales, strict=True))
    steps = np.arange(len(p))
    costs[abs(steps[:, None] - steps) > 1] = np.inf
    return max(costs.min(axis=0).max(), costs.min(axis=1).max())


def matrix(metric, rows, columns, geographic=False, **options):
    return np.array([[globals()[metric](p, q, geographic, **options) for q in columns] for p in rows])
