"""Features of motion over several steps, which depend less on the sensor than those of single steps do."""

import numpy as np

from wakeline.base.compiled import SAFE_FASTMATH, kernel
from wakeline.identify.statistics import turn

#: Velocities are averaged over so many steps.
SPANS = (2, 4, 8, 16)
AT_EACH_SPAN = (
    *("speed_mean", "speed_min", "speed_max", "speed_deviation", "straightness"),
    *("surge_mean", "surge_max", "swerve_mean", "swerve_max", "jerk_mean"),
    *("turn_mean", "turn_max", "turn_one_way", "straight_share"),
    *("climb_min", "climb_max", "climb_deviation", "climb_change_mean", "level_share", "climb_for_speed"),
    *("climb_when_straight", "climb_when_turning", "sink_share"),
)
OVERALL = (
    "duration",
    "net_speed",
    "net_climb",
    "slope",
    "airspeed",
    "wind",
    "airspeed_deviation",
    "circling",
)
MANOEUVRE_NAMES = (*(f"{name}_over_{span}" for span in SPANS for name in AT_EACH_SPAN), *OVERALL)
TINY = 1e-30


@kernel
def manoeuvre_features(velocity: np.ndarray, offsets: np.ndarray, step: float) -> np.ndarray:
    """A row of `MANOEUVRE_NAMES` a window; NaN where the window is too short for a span."""
    out = np.full((len(offsets) - 1, len(MANOEUVRE_NAMES)), np.nan, np.float32)
    means = np.empty((len(velocity), 4))
    for window in range(len(offsets) - 1):
        v, row = velocity[offsets[window] : offsets[window + 1]], out[window]
        if len(v) < 2:
            continue
        for i in range(len(v)):
            means[i, 0], means[i, 1], means[i, 2] = v[i, 0], v[i, 1], v[i, 2]
        n, path = len(v), 0.0
        for level in range(len(SPANS)):
            # Spans overlap by half, so each is the mean of two that touch at the level below.
            stride, lag = (1, 1) if level == 0 else (2, 2)
            n = (n - lag - 1) // stride + 1
            if n < 1:
                break
            _average(means, n, stride, lag)
            features = row[level * len(AT_EACH_SPAN) :]
            _speeds(means[:n], features)
            if level == 0:
                path = features[0]
                _overall(means[:n], step, row[-len(OVERALL) :])
            features[4] = (features[0] + TINY) / (path + TINY)
            if n > 2:
                _changes(means[:n], SPANS[level] * step, features[5:])
                if not np.isnan(v[0, 2]):
                    _climbs(means[:n], SPANS[level] * step, features[14:])
    return out


@kernel(inline="always")
def _average(means: np.ndarray, n: int, stride: int, lag: int) -> None:
    """Replace the first `n` rows by means of pairs. The fourth column is their speed."""
    for i in range(n):
        for column in range(3):
            means[i, column] = 0.5 * (means[i * stride, column] + means[i * stride + lag, column])
        means[i, 3] = np.sqrt(means[i, 0] ** 2 + means[i, 1] ** 2)


@kernel(fastmath=SAFE_FASTMATH)
def _speeds(v: np.ndarray, out: np.ndarray) -> None:
    total, squares, low, high = 0.0, 0.0, np.inf, 0.0
    for i in range(len(v)):
        total, squares = total + v[i, 3], squares + v[i, 3] ** 2
        low, high = min(low, v[i, 3]), max(high, v[i, 3])
    mean = total / len(v)
    out[0], out[1], out[2], out[3] = mean, low, high, np.sqrt(max(squares / len(v) - mean**2, 0.0))


@kernel(fastmath=SAFE_FASTMATH)
def _changes(v: np.ndarray, seconds: float, out: np.ndarray) -> None:
    """Acceleration along the path (surge) and across it (swerve), its change (jerk), and turning."""
    n = len(v) - 2
    surge = top_surge = swerve = top_swerve = jerk = turning = top_turn = net_turn = straight = 0.0
    for i in range(n):
        along = abs(v[i + 2, 3] - v[i, 3])
        across = np.sqrt(max((v[i + 2, 0] - v[i, 0]) ** 2 + (v[i + 2, 1] - v[i, 1]) ** 2 - along**2, 0.0))
        angle = turn(v[i, 0], v[i, 1], v[i + 2, 0], v[i + 2, 1])
        surge, top_surge = surge + along, max(top_surge, along)
        swerve, top_swerve = swerve + across, max(top_swerve, across)
        turning, top_turn, net_turn = turning + abs(angle), max(top_turn, abs(angle)), net_turn + angle
        straight += abs(angle) < 3.0
        jerk += abs(v[i, 3] - 2.0 * v[i + 1, 3] + v[i + 2, 3])
    out[0], out[1] = surge / n / seconds, top_surge / seconds
    out[2], out[3], out[4] = swerve / n / seconds, top_swerve / seconds, 4.0 * jerk / n / seconds**2
    out[5], out[6] = turning / n / seconds, top_turn / seconds
    out[7], out[8] = abs(net_turn) / (turning + 1e-3), straight / n


@kernel(fastmath=SAFE_FASTMATH)
def _climbs(v: np.ndarray, seconds: float, out: np.ndarray) -> None:
    """The range of climb, and how far height is traded for speed, as it is in gliding."""
    n = len(v)
    total, squares, level, low, high = 0.0, 0.0, 0.0, np.inf, -np.inf
    for i in range(n):
        total, squares = total + v[i, 2], squares + v[i, 2] ** 2
        low, high = min(low, v[i, 2]), max(high, v[i, 2])
        level += abs(v[i, 2]) <= 0.02 * v[i, 3]
    mean = total / n
    spread = max(squares / n - mean**2, 0.0)
    change = traded = surges = sinking = 0.0
    straight = turning = 0.1
    when_straight = when_turning = 0.1 * mean
    for i in range(n - 2):
        cosine = (v[i, 0] * v[i + 2, 0] + v[i, 1] * v[i + 2, 1]) / (v[i, 3] * v[i + 2, 3] + TINY)
        bend = min(10.0 * (1.0 - cosine), 1.0)
        straight, when_straight = straight + 1.0 - bend, when_straight + (1.0 - bend) * v[i + 1, 2]
        turning, when_turning = turning + bend, when_turning + bend * v[i + 1, 2]
        sinking += v[i + 1, 2] < -0.02 * v[i + 1, 3]
        change += abs(v[i + 2, 2] - v[i, 2])
        traded += (v[i + 1, 2] - mean) * (v[i + 2, 3] - v[i, 3])
        surges += (v[i + 2, 3] - v[i, 3]) ** 2
    out[0], out[1], out[2], out[3], out[4] = low, high, np.sqrt(spread), change / (n - 2) / seconds, level / n
    out[5] = traded / (np.sqrt(surges * spread * n) + 1e-6 * v[0, 3] ** 2 + TINY)
    out[6], out[7], out[8] = when_straight / straight, when_turning / turning, sinking / (n - 2)


@kernel(fastmath=SAFE_FASTMATH)
def _overall(v: np.ndarray, step: float, out: np.ndarray) -> None:
    """Net motion, and the circle that the velocities lie on: the wind is its centre, airspeed its radius."""
    n = len(v)
    east = north = up = speed = 0.0
    for i in range(n):
        east, north, up, speed = (
            east + v[i, 0] / n,
            north + v[i, 1] / n,
            up + v[i, 2] / n,
            speed + v[i, 3] / n,
        )
    # Straight flight fits any circle, so a small penalty pulls the wind toward calm.
    penalty = 0.01 * speed**2 + TINY
    ee, nn, en, to_east, to_north = penalty, penalty, 0.0, 0.0, 0.0
    for i in range(n):
        e, m, energy = v[i, 0] - east, v[i, 1] - north, 0.5 * v[i, 3] ** 2
        ee, nn, en = ee + e * e / n, nn + m * m / n, en + e * m / n
        to_east, to_north = to_east + e * energy / n, to_north + m * energy / n
    determinant = ee * nn - en * en
    wind_east, wind_north = (
        (to_east * nn - to_north * en) / determinant,
        (to_north * ee - to_east * en) / determinant,
    )
    airspeed = squares = 0.0
    for i in range(n):
        squared = (v[i, 0] - wind_east) ** 2 + (v[i, 1] - wind_north) ** 2
        airspeed, squares = airspeed + np.sqrt(squared) / n, squares + squared / n
    out[0], out[1], out[2], out[3] = (n + 1) * step, np.hypot(east, north), up, np.arctan2(up, speed)
    out[4], out[5] = airspeed, np.hypot(wind_east, wind_north)
    out[6], out[7] = np.sqrt(max(squares - airspeed**2, 0.0)), np.sqrt(determinant) / (speed**2 + TINY)
