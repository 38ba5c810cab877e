"""Which reference a track is following: a fading root mean square of its distance to each."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import WEIGHT, Checkpoints
from wakeline.monitor.references import LANES, References
from wakeline.monitor.search import HUGE, LOCAL, ONE, UNSEEN, ZERO, search

#: The way travelled fades from the mean over this many typical track lengths.
MEMORY = 1.0
#: References this much farther than the nearest can still name the route, if their ends fit better.
RIVAL_RATIO, RIVAL_MARGIN = np.float32(1.5), np.float32(1.0)
#: A route this much farther than the nearest is not plausible.
PLAUSIBLE_RATIO = 2.0
#: What the distances to a reference's two ends count for in naming the route, and where they stop counting.
ENDS_WEIGHT, ENDS_LIMIT = np.float32(0.15), np.float32(30.0)
#: Beyond that they still tell apart routes that are all out of sight.
FAR_WEIGHT = np.float32(0.005)
#: At most this many routes are listed as plausible, the nearest among them. Each takes 12 bits of a code.
LISTED, BITS = 5, 12

#: What is kept of a track besides its mean distances.
COURSE = np.dtype([("way", np.float64), ("start", np.float32, (3,)), ("begun", np.bool_)], align=True)
#: What is found at a checkpoint.
MATCH = np.dtype(
    [
        ("local", np.float32, (len(LOCAL),)),
        ("distance", np.float32),  # The smallest mean distance.
        ("way", np.float32),  # The weight behind that mean.
        ("followed", np.int32),  # The reference that fits best.
        ("nearest", np.int32),  # The route that fits best, or -1 if there is none.
        ("route_distance", np.float32),
        ("routed", np.bool_),  # Whether it fits about as well as any reference on no route.
        ("plausible", np.int64),
    ],
    align=True,
)


class Metric(NamedTuple):
    """How distances are measured."""

    weights: np.ndarray
    """One for each of `search.TERMS`."""
    plausible: float
    """A route at a larger mean distance is ruled out."""


class Following(NamedTuple):
    """The state of the tracks being followed, a row a slot."""

    courses: np.ndarray
    means: np.ndarray

    @classmethod
    def fresh(cls, slots: int, references: References) -> Following:
        return cls(np.zeros(slots, COURSE), np.zeros((slots, references.size), np.float32))


def follow(
    marks: Checkpoints,
    references: References,
    metric: Metric,
    state: Following | None = None,
    slots: np.ndarray | None = None,
    barred: np.ndarray | None = None,
) -> np.ndarray:
    """A `MATCH` for each checkpoint. Without a `state` the tracks are new and are forgotten afterwards.

    `barred` has for each track a range of references that it is not compared with.
    """
    count = len(marks.offsets) - 1
    matches = np.zeros(len(marks.values), MATCH)
    scratch = (
        np.full(references.size, HUGE),
        np.empty(len(LOCAL) * LANES, np.float32),
        np.empty(64, np.int64),
        np.empty(len(references.route_offsets), np.float32),
    )
    _follow(
        marks.values,
        marks.offsets,
        references,
        metric,
        state or Following.fresh(1, references),
        np.full(count, -1) if slots is None else slots,
        np.zeros((count, 2), np.int64) if barred is None else barred,
        *scratch,
        matches,
    )
    return matches


@lru_cache(maxsize=4096)
def listed_routes(code: int) -> tuple[int, ...]:
    """The routes in a `plausible` code, nearest first."""
    fields = ((code >> BITS * place) % (1 << BITS) for place in range(LISTED))
    return tuple(field - 1 for field in fields if field)


@kernel(_nrt=False)
def _follow(
    values: np.ndarray,
    offsets: np.ndarray,
    references: References,
    metric: Metric,
    state: Following,
    slots: np.ndarray,
    barred: np.ndarray,
    costs: np.ndarray,
    lanes: np.ndarray,
    stack: np.ndarray,
    by_route: np.ndarray,
    matches: np.ndarray,
) -> None:
    leaves, boxes, edges = references.leaves, references.boxes, references.route_offsets
    for track in range(len(slots)):
        course, means = state.courses[max(slots[track], 0)], state.means[max(slots[track], 0)]
        if slots[track] < 0:
            course.way, course.begun = 0.0, False
        for index in range(offsets[track], offsets[track + 1]):
            point, match = values[index], matches[index]
            if not course.begun:
                course.begun = True
                for axis in range(3):
                    course.start[axis] = point[axis]
            weight = point[WEIGHT]
            if weight > 0 or course.way == 0:
                local = match.local
                sight = search(
                    leaves, boxes, point, metric.weights, barred[track], costs, lanes, stack, local
                )
                course.way = course.way * np.exp(-weight / MEMORY) + weight
                _fade(means, costs, sight, np.float32(weight / course.way if weight else 1.0))
            nearest = HUGE
            for route in range(len(edges) - 1):
                by_route[route] = _smallest(means[edges[route] : edges[route + 1]])
                nearest = min(nearest, by_route[route])
            _name(match, point, course.start, means, nearest, by_route, references, metric)
            tightness = references.tightness[match.followed]
            match.distance, match.way = nearest * tightness, course.way
            match.route_distance *= tightness
            limit = min(metric.plausible / tightness, PLAUSIBLE_RATIO * nearest + RIVAL_MARGIN)
            _list_plausible(match, by_route[: len(edges) - 2], limit)


@kernel(_nrt=False, fastmath=True)
def _fade(means: np.ndarray, costs: np.ndarray, sight: np.float32, rate: np.float32) -> None:
    """Move the root mean squares toward the new distances, and clear `costs` for the next search."""
    keep, unseen = ONE - rate, max(sight, UNSEEN * UNSEEN)
    for reference in range(len(costs)):
        cost = costs[reference] if costs[reference] < sight else unseen
        means[reference] = np.sqrt(keep * means[reference] * means[reference] + rate * cost)
        costs[reference] = HUGE


@kernel(_nrt=False, fastmath=True)
def _smallest(values: np.ndarray) -> np.float32:
    smallest = HUGE
    for index in range(len(values)):
        smallest = min(smallest, values[index])
    return smallest


@kernel(_nrt=False, fastmath=True)
def _name(
    match: np.record,
    point: np.ndarray,
    start: np.ndarray,
    means: np.ndarray,
    nearest: np.float32,
    by_route: np.ndarray,
    references: References,
    metric: Metric,
) -> None:
    """Choose among the nearest references by where they begin and end, since one route may contain another.

    The ends have no say in alarms: a target may be first heard, or lost, anywhere.
    """
    edges, ends, unit = references.route_offsets, references.ends, metric.weights[0]
    unrouted, best, best_routed = len(edges) - 2, HUGE, HUGE
    match.nearest, match.route_distance = -1, HUGE
    nearest_routed = _smallest(means[: edges[unrouted]]) if edges[unrouted] < len(means) else nearest
    for route in range(unrouted + 1):
        limit = RIVAL_RATIO * (nearest if route == unrouted else nearest_routed) + RIVAL_MARGIN
        if by_route[route] > limit:
            continue
        for reference in range(np.uint64(edges[route]), np.uint64(edges[route + 1])):
            if means[reference] > min(limit, best_routed):
                continue
            behind, ahead = ZERO, ZERO
            for axis in range(3):
                behind += (start[axis] - ends[axis, reference]) ** 2
                ahead += (point[axis] - ends[3 + axis, reference]) ** 2
            behind, ahead = np.sqrt(unit * behind), np.sqrt(unit * ahead)
            cost = means[reference] + ENDS_WEIGHT * (min(behind, ENDS_LIMIT) + min(ahead, ENDS_LIMIT))
            cost += FAR_WEIGHT * (behind + ahead)
            if cost < best:
                best, match.followed = cost, reference
            if cost < best_routed and route < unrouted:
                best_routed, match.nearest, match.route_distance = cost, route, by_route[route]
    match.routed = match.nearest >= 0 and nearest_routed <= RIVAL_RATIO * nearest + RIVAL_MARGIN


@kernel(_nrt=False)
def _list_plausible(match: np.record, by_route: np.ndarray, limit: np.floating) -> None:
    """Pack the nearest routes within the limit into one number. This uses up `by_route`."""
    for place in range(LISTED):
        chosen, smallest = -1, limit
        for route in range(len(by_route)):
            if by_route[route] <= smallest:
                chosen, smallest = route, by_route[route]
        if chosen < 0:
            break
        match.plausible |= (chosen + 1) << BITS * place
        by_route[chosen] = HUGE
