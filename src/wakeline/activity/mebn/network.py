"""Exact inference by variable elimination, planned once and run on any number of cases at a time."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from wakeline.activity.mebn.theory import TableName, Tables
from wakeline.base.errors import WakelineError

#: The most numbers that one factor may hold for one case.
MOST_FACTOR_SIZE = 2**24

#: For each observed node, the likelihood of each state: an array of (states, cases).
Evidence = Mapping[Any, np.ndarray]


class Node(NamedTuple):
    """A node of a plain Bayesian network. Its table is one of the theory's, or an array of its own."""

    size: int
    parents: tuple[Hashable, ...]
    table: TableName | np.ndarray


class _Product(NamedTuple):
    """One step of a plan: two earlier factors make a new one. The lists name axes for `np.einsum`."""

    left: int
    right: int
    left_axes: list[Any]
    right_axes: list[Any]
    axes: list[Any]


class Network:
    """A situation-specific network with its plan of elimination.

    `known` gives the state of nodes that are the same in all cases. The nodes in `observed` get their
    evidence with each call. Every factor has the cases along its last axis, or no such axis.
    """

    def __init__(
        self,
        nodes: Mapping[Hashable, Node],
        query: Hashable | None,
        known: Mapping[Any, int],
        observed: Collection[Hashable] = (),
    ) -> None:
        self.nodes = nodes
        self._observed = [name for name in observed if name in nodes]
        families = [(*node.parents, name) for name, node in nodes.items()]
        self._slices = [tuple(known.get(name, slice(None)) for name in family) for family in families]
        self._scopes = [tuple(name for name in family if name not in known) for family in families]
        self._scopes += [(name,) for name in self._observed]
        self._scopes += [(name,) for name in nodes]  # Ones, to sum over a variable that one factor has alone.
        self._plan: list[_Product] = []
        self._eliminate(query)

    def posterior(self, tables: Tables, evidence: Evidence | None = None) -> np.ndarray:
        """The distribution of the query: (states,), or (states, cases)."""
        return self._forward(tables, evidence or {}, keep=False)[0][-1]

    def expected_counts(
        self, tables: Tables, evidence: Evidence | None = None, weights: np.ndarray | float = 1.0
    ) -> dict[TableName, np.ndarray]:
        """How often each entry of the theory's tables is expected to have been used, over the weighted cases.

        That is the entry times the slope of the log-likelihood, which one pass back through the plan gives.
        """
        factors, totals = self._forward(tables, evidence or {}, keep=True)
        slopes = {len(factors) - 1: np.ones_like(factors[-1]) * weights}
        for made, product, total in reversed(
            list(zip(count(len(factors) - len(totals)), self._plan, totals))
        ):
            slope = slopes.pop(made) / total
            sides = (product.left, product.left_axes), (product.right, product.right_axes)
            for (own, own_axes), (other, other_axes) in (sides, sides[::-1]):
                whole = np.einsum(slope, product.axes, factors[other], other_axes, own_axes)
                slopes[own] = whole.sum(axis=-1) if whole.ndim > factors[own].ndim else whole
        counts: dict[TableName, np.ndarray] = {}
        for index, node in enumerate(self.nodes.values()):
            if isinstance(node.table, tuple):
                used = counts.setdefault(node.table, np.zeros_like(tables[node.table]))
                used[self._slices[index]] += factors[index] * slopes[index]
        return counts

    def _forward(self, tables: Tables, evidence: Evidence, keep: bool) -> tuple[list[Any], list[np.ndarray]]:
        """Run the plan. Each product is scaled to sum to 1, so that long chains do not underflow."""
        factors: list[Any] = [
            (tables[node.table] if isinstance(node.table, tuple) else node.table)[where]
            for node, where in zip(self.nodes.values(), self._slices, strict=True)
        ]
        factors += [evidence[name] for name in self._observed]
        factors += [np.ones(node.size) for node in self.nodes.values()]
        factors.append(np.ones(()))
        totals = []
        for left, right, left_axes, right_axes, axes in self._plan:
            product = np.einsum(factors[left], left_axes, factors[right], right_axes, axes)
            total = product.sum(axis=tuple(range(len(axes) - 1)))
            if not (total > 0).all():
                raise WakelineError("The findings are impossible under this theory. Check its zeros.")
            factors.append(product / total)
            if keep:
                totals.append(total)
            else:
                factors[left] = factors[right] = None
        return factors, totals

    def _eliminate(self, query: Hashable | None) -> None:
        """Plan greedily: always sum out the variable that makes the smallest factor."""
        given = len(self.nodes) + len(self._observed)
        ones = dict(zip(self.nodes, count(given)))
        unit = len(self._scopes)
        self._scopes.append(())
        waiting = set(range(given))
        holders: dict[Hashable, set[int]] = defaultdict(set)
        for factor in range(given):
            for name in self._scopes[factor]:
                holders[name].add(factor)

        def cost(name: Hashable) -> int:
            return self._size({other for factor in holders[name] for other in self._scopes[factor]})

        queue = [(cost(name), ones[name], name) for name in holders if name != query]
        heapq.heapify(queue)
        while queue:
            size, _, name = heapq.heappop(queue)
            if name not in holders or size != cost(name):
                continue
            bucket = sorted(holders.pop(name), key=lambda factor: (len(self._scopes[factor]), factor))
            made = self._multiply(bucket if len(bucket) > 1 else [*bucket, ones[name]], name)
            waiting.difference_update(bucket)
            waiting.add(made)
            for other in self._scopes[made]:
                holders[other].difference_update(bucket)
                holders[other].add(made)
            for other in self._scopes[made]:
                if other != query:
                    heapq.heappush(queue, (cost(other), ones[other], other))
        self._multiply([unit, *sorted(waiting)], None)

    def _multiply(self, factors: list[int], summed: Hashable | None) -> int:
        """Plan the product of the factors, with one variable summed out, and return its number."""
        left = factors[0]
        for right in factors[1:]:
            axis = dict(zip(dict.fromkeys(self._scopes[left] + self._scopes[right]), count()))
            if self._size(axis) > MOST_FACTOR_SIZE:
                raise WakelineError(
                    f"Exact inference on this situation needs a table of over {MOST_FACTOR_SIZE:,} numbers. "
                    "Use fewer entities, or give more findings."
                )
            scope = tuple(name for name in axis if name != summed or right != factors[-1])
            scopes = self._scopes[left], self._scopes[right], scope
            self._plan.append(_Product(left, right, *([*map(axis.get, names), ...] for names in scopes)))
            left = len(self._scopes)
            self._scopes.append(scope)
        return left

    def _size(self, names: Collection[Hashable]) -> int:
        return math.prod(self.nodes[name].size for name in names)
