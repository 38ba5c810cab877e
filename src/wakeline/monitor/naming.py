"""The route that a track is on, and the others that are still plausible.

`squares` has its mean squared distance to each reference, and `by_route` the root of the smallest on each
route and, last, on none. The answers go into a `following.MATCH`.
"""

from functools import lru_cache

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.references import References
from wakeline.monitor.vectors import CHANCE, HUGE, ZERO, smallest

#: A reference must be this much nearer than a route's to be preferred to it.
RIVAL_RATIO, RIVAL_MARGIN = np.float32(1.5), np.float32(1.0)
#: A route this much farther than the nearest is not plausible.
PLAUSIBLE_RATIO, PLAUSIBLE_MARGIN = np.float32(2.0), np.float32(2.0)
#: With this ratio it is not named either, however well its ends fit.
NAMED_RATIO = np.float32(3.0)
#: What the distances to a reference's two ends count for in naming the route, and where they stop counting.
ENDS_WEIGHT, ENDS_LIMIT = np.float32(0.3), np.float32(15.0)
#: Beyond that they still tell apart routes that are all out of sight.
FAR_WEIGHT = np.float32(0.02)
#: The fourth power of a smaller ratio would be lost in single precision.
FAINTEST = np.float32(1e-9)
#: At most this many routes are listed as plausible, the nearest among them. Each takes 12 bits of a code.
LISTED, BITS = 5, 12


@lru_cache(maxsize=4096)
def listed_routes(code: int) -> tuple[int, ...]:
    """The routes in a `plausible` code, nearest first."""
    fields = ((code >> BITS * place) % (1 << BITS) for place in range(LISTED))
    return tuple(field - 1 for field in fields if field)


@kernel(_nrt=False, fastmath=True, forceinline=True)
def name_route(
    match: np.record,
    point: np.ndarray,
    start: np.ndarray,
    squares: np.ndarray,
    by_route: np.ndarray,
    references: References,
    unit: np.float32,
    votes: np.ndarray,
) -> None:
    """Choose among the nearest references by where they begin and end, since one route may contain another.

    The ends have no say in alarms: a target may be first heard, or lost, anywhere. `votes` is scratch space.
    """
    edges, routes, nearest_routed = references.route_offsets, len(by_route) - 1, smallest(by_route[:-1])
    limit, best, cast = NAMED_RATIO * nearest_routed + PLAUSIBLE_MARGIN, ZERO, 0
    match.nearest, match.route_distance = -1, HUGE
    for route in range(routes):
        if by_route[route] > limit:
            continue
        if route >= cast:  # Neighbouring routes vote in one loop, since many have only a few references.
            cast = route + 1
            while cast < routes and by_route[cast] <= limit:
                cast += 1
            first, end = np.uint64(edges[route]), np.uint64(edges[cast])
            _vote(point, start, squares, references.ends, first, end, unit, limit, votes)
        total = ZERO
        for at in range(np.uint64(edges[route]), np.uint64(edges[route + 1])):
            total += votes[at]
        if total > best:
            best, match.nearest, match.route_distance = total, route, by_route[route]
    match.routed = match.nearest >= 0 and nearest_routed <= RIVAL_RATIO * by_route[-1] + RIVAL_MARGIN


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _vote(
    point: np.ndarray,
    start: np.ndarray,
    squares: np.ndarray,
    ends: np.ndarray,
    first: np.uint64,
    end: np.uint64,
    unit: np.float32,
    limit: np.float32,
    votes: np.ndarray,
) -> None:
    """The references `first:end` within the limit vote by the inverse eighth power of their distances."""
    a, b, c, x, y, z = start[0], start[1], start[2], point[0], point[1], point[2]
    for at in range(first, end):
        behind = np.sqrt(unit * ((a - ends[0, at]) ** 2 + (b - ends[1, at]) ** 2 + (c - ends[2, at]) ** 2))
        ahead = np.sqrt(unit * ((x - ends[3, at]) ** 2 + (y - ends[4, at]) ** 2 + (z - ends[5, at]) ** 2))
        mean, near = np.sqrt(squares[at]), min(behind, ENDS_LIMIT) + min(ahead, ENDS_LIMIT)
        fit = mean + ENDS_WEIGHT * near + FAR_WEIGHT * (behind + ahead)
        ratio = max(limit * limit / (fit * fit + CHANCE), FAINTEST)
        votes[at] = (ratio * ratio) * (ratio * ratio) if mean <= limit else ZERO


@kernel(_nrt=False)
def list_plausible(match: np.record, by_route: np.ndarray, farthest: float) -> None:
    """Pack the nearest routes into one number. This uses up `by_route`."""
    limit = min(farthest, float(PLAUSIBLE_RATIO * smallest(by_route) + PLAUSIBLE_MARGIN))
    match.plausible = 0
    for place in range(LISTED):
        chosen, least = len(by_route) - 2, smallest(by_route[:-1])
        if chosen < 0 or least > limit:
            break
        while chosen > 0 and by_route[chosen] != least:
            chosen -= 1
        match.plausible |= (chosen + 1) << BITS * place
        by_route[chosen] = HUGE
