"""Which reference a track is following: a fading root mean square of its distance to each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.monitor.checkpoints import STRETCH, WEIGHT, Checkpoints
from wakeline.monitor.naming import list_plausible, name_route
from wakeline.monitor.references import References
from wakeline.monitor.search import search
from wakeline.monitor.tree import LANES, Walk
from wakeline.monitor.vectors import HUGE, ONE, smallest, soft_minimum

#: The way travelled fades from the mean over this many typical track lengths.
MEMORY = 1.0
#: A checkpoint within this squared distance of past traffic is unremarkable.
CALM = np.float32(6.25)
#: After one within this, the next search waits for the end of the stretch, if there are that many references.
SNUG, MANY = np.float32(2.5), 200
#: A reference that is out of sight costs this multiple of that or of the least cost. None costs more.
UNSEEN = np.float32(32.0)

#: What is found at a checkpoint.
MATCH = np.dtype(
    [
        ("cost", np.float32),  # The squared distance to any past traffic.
        ("gap", np.float32),  # The same by position alone.
        ("weight", np.float32),  # The way that they stand for, or 0 if they were found earlier.
        ("distance", np.float32),  # A soft minimum of the mean distances.
        ("way", np.float32),  # The weight behind that mean.
        ("vouched", np.bool_),  # Whether the nearest reference is one that a user marked ordinary.
        ("nearest", np.int32),  # The route that fits best, or -1 if there is none.
        ("route_distance", np.float32),
        ("routed", np.bool_),  # Whether it fits about as well as any reference on no route.
        ("plausible", np.int64),
    ],
    align=True,
)
#: What is kept of a track besides its mean squared distances.
COURSE = np.dtype(
    [
        ("match", MATCH),  # The last one.
        ("passed", np.float64),  # The weight of the checkpoints since the last search.
        ("start", np.float32, (3,)),
        ("begun", np.bool_),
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
    squares: np.ndarray
    """The mean squared distance to each reference."""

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
    plainly: bool = False,
) -> np.ndarray:
    """A `MATCH` for each checkpoint. Without a `state` the tracks are new and are forgotten afterwards.

    `barred` has for each track a range of references that it is not compared with. `plainly` leaves out
    how wide the routes are.
    """
    count = len(marks.offsets) - 1
    matches = np.zeros(len(marks.values), MATCH)
    scratch = (
        np.full(references.size, HUGE),
        np.empty(2 * LANES, np.float32),
        Walk.through(references.legs),
        np.empty(len(references.route_offsets) - 1, np.float32),
        np.empty(references.size, np.float32),
    )
    _follow(
        marks.values,
        marks.offsets,
        references,
        metric,
        np.float32(plainly),
        state or Following.fresh(1, references),
        np.full(count, -1) if slots is None else slots,
        np.zeros((count, 2), np.int64) if barred is None else barred,
        *scratch,
        matches,
    )
    return matches


@kernel(_nrt=False)
def _follow(
    values: np.ndarray,
    offsets: np.ndarray,
    references: References,
    metric: Metric,
    narrowness: np.float32,
    state: Following,
    slots: np.ndarray,
    barred: np.ndarray,
    costs: np.ndarray,
    lanes: np.ndarray,
    walk: Walk,
    by_route: np.ndarray,
    votes: np.ndarray,
    matches: np.ndarray,
) -> None:
    edges, learned = references.route_offsets, references.learned
    for track in range(len(slots)):
        course, squares = state.courses[max(slots[track], 0)], state.squares[max(slots[track], 0)]
        match = course.match
        if slots[track] < 0:
            match.way, course.passed, course.begun = 0.0, 0.0, False
        for index in range(offsets[track], offsets[track + 1]):
            point = values[index]
            if not course.begun:
                course.begun = True
                for axis in range(3):
                    course.start[axis] = point[axis]
            match.weight, course.passed = 0.0, course.passed + point[WEIGHT]
            due = match.way == 0 or point[STRETCH if match.cost <= SNUG and learned > MANY else WEIGHT] > 0
            if due:
                match.cost, match.gap = search(
                    references.legs, point, metric.weights, narrowness, barred[track], costs, lanes, walk
                )
                match.weight, course.passed = course.passed, 0.0
                match.way = match.way * np.exp(-match.weight / MEMORY) + match.weight
                _fade(squares, costs, match.cost, match.weight / match.way if match.weight else ONE)
                match.distance = soft_minimum(squares)
                match.vouched = learned < len(squares) and smallest(squares[learned:]) < smallest(
                    squares[:learned]
                )
            if due or point[WEIGHT] == 0:
                for route in range(len(edges) - 1):
                    by_route[route] = np.sqrt(smallest(squares[edges[route] : edges[route + 1]]))
                name_route(
                    match, point, course.start, squares, by_route, references, metric.weights[0], votes
                )
                list_plausible(match, by_route, metric.plausible)
            matches[index] = match


@kernel(_nrt=False, fastmath=True, forceinline=True)
def _fade(squares: np.ndarray, costs: np.ndarray, least: np.float32, rate: np.float32) -> None:
    """Move the mean squares toward the new ones, and clear `costs` for the next search."""
    keep, unseen = ONE - rate, min(UNSEEN * max(least, CALM), HUGE)
    for reference in range(len(costs)):
        squares[reference] = keep * squares[reference] + rate * min(costs[reference], unseen)
        costs[reference] = HUGE
