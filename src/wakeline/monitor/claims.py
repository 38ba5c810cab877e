"""What a target reports of its own speed and course, set against the way that its positions show.

Between two points the velocity may have been that reported at either. So the reports claim two ways over a
step, one by the earlier and one by the later velocities, and anything between the two agrees with them.
Speeds and courses that were derived from the positions agree exactly.
"""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.tracks import geodesy


@kernel(_nrt=False)
def reported_velocity(
    x: float, y: float, speed: float, course: float, geographic: bool
) -> tuple[float, float, float]:
    """On the axes of the checkpoints. It is NaN unless both a speed and a course are given."""
    if not (speed >= 0 and 0 <= course < 360):
        return np.nan, np.nan, np.nan
    east, north = geodesy.east_north(speed, course)
    return geodesy.earth_centred_vector(x, y, east, north) if geographic else (east, north, 0.0)


@kernel(_nrt=False)
def compare_claims(claims: np.ndarray, direction: np.ndarray, moved: float) -> tuple[float, float]:
    """The length of the claimed way that is closest to the true one, and the angle between them in radians.

    `claims` has the two ways, one after the other. The true one is `moved` long, in `direction`.
    """
    toward, apart = 0.0, 0.0
    for axis in range(3):
        across = claims[3 + axis] - claims[axis]
        toward += (moved * direction[axis] - claims[axis]) * across
        apart += across * across
    share = min(max(toward / max(apart, 1e-300), 0.0), 1.0)
    ahead, squared = 0.0, 0.0
    for axis in range(3):
        way = claims[axis] + share * (claims[3 + axis] - claims[axis])
        ahead += way * direction[axis]
        squared += way * way
    return np.sqrt(squared), np.arctan2(np.sqrt(max(squared - ahead * ahead, 0.0)), ahead)
