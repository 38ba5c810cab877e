"""Combining rules: how the bindings of an MFrag, however many, make one distribution.

Each binding draws a state from the node's table, and a rule folds those states one by one into a small
tally. The network grows by a few nodes a binding, where one joint table would double.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

RULE = re.compile(r"any|all|noisy-or|mean|at least [1-9]\d?")

#: What is remembered of the states drawn so far. Empty while no binding has counted.
Tally = tuple[int, ...]


class Fold(NamedTuple):
    """A rule's two parts: the chances of the next tally given a drawn state, and a tally's final state."""

    step: Callable[[Tally, int], dict[Tally, float]]
    result: Callable[[Tally], int]


def fold_of(rule: str) -> Fold:
    """`any` and `noisy-or` take the highest state drawn, `at least N` the N-th highest, and `all` the lowest.

    `mean` takes one binding at random, which averages their distributions.
    """
    if rule == "mean":
        return Fold(_keep_one_at_random, lambda tally: tally[0])
    if rule == "all":
        return Fold(lambda tally, state: {(min((*tally, state)),): 1.0}, lambda tally: tally[0])
    count = int(rule.split()[-1]) if rule.startswith("at least") else 1
    return Fold(
        lambda tally, state: {tuple(sorted((*(tally or (0,) * count), state))[1:]): 1.0},
        lambda tally: tally[0],
    )


def _keep_one_at_random(tally: Tally, state: int) -> dict[Tally, float]:
    kept, seen = tally or (state, 0)
    if kept == state:
        return {(state, seen + 1): 1.0}
    return {(state, seen + 1): 1 / (seen + 1), (kept, seen + 1): seen / (seen + 1)}


def step_table(
    fold: Fold, tallies: list[Tally], states: int, counts: np.ndarray
) -> tuple[np.ndarray, list[Tally]]:
    """The table of the next tally, and that tally's values.

    Its axes are the last tally, the drawn state, those of `counts`, and the next tally. `counts` says for
    which states of its uncertain context nodes the binding holds.
    """
    moves = [[fold.step(tally, state) for state in range(states)] for tally in tallies]
    reached = {tally for row in moves for move in row for tally in move}
    following = sorted(reached if counts.all() else reached | set(tallies))
    place = {tally: index for index, tally in enumerate(following)}
    table = np.zeros((len(tallies), states, *counts.shape, len(following)))
    for index, row in enumerate(moves):
        if not counts.all():
            table[index, ..., place[tallies[index]]] = ~counts
        for state, move in enumerate(row):
            for tally, chance in move.items():
                table[index, state, ..., place[tally]] += chance * counts
    return table, following


def result_table(fold: Fold, tallies: list[Tally], states: int) -> np.ndarray:
    """The node's table given the last tally, a draw from its default and a draw from its leak.

    An empty tally takes the default. Any other takes the rule's result, or the leak where that is higher.
    """
    default, leak = np.indices((states, states))
    return np.eye(states)[[np.maximum(fold.result(tally), leak) if tally else default for tally in tallies]]
