"""Forests and boosted trees: trained by scikit-learn or XGBoost, kept and run as plain arrays."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.base.errors import require
from wakeline.identify.network import softmax
from wakeline.identify.stored import check_array


@dataclass(frozen=True)
class Trees:
    """The nodes of many trees. A node sends an input left if its feature is at most the threshold."""

    roots: np.ndarray
    nodes: np.ndarray
    """Rows of feature, left child and right child. A leaf has -1, then its row of `leaves`."""
    thresholds: np.ndarray
    leaves: np.ndarray
    boosted: bool
    """Whether the leaves add up to scores, as against averaging to probabilities."""

    def __post_init__(self) -> None:
        count = len(self.nodes)
        check_array(self.roots, np.int32, len(self.roots))
        check_array(self.nodes, np.int32, count, 3)
        check_array(self.thresholds, np.float64, count)
        check_array(self.leaves, np.float32, len(self.leaves), self.leaves.shape[1])
        inner = self.nodes[:, 0] >= 0
        children, leaves = self.nodes[inner, 1:], self.nodes[~inner, 1]
        if not (
            ((children > np.flatnonzero(inner)[:, None]) & (children < count)).all()
            and ((leaves >= 0) & (leaves < len(self.leaves))).all()
            and ((self.roots >= 0) & (self.roots < count)).all()
        ):
            raise ValueError("a tree points outside itself")

    @cached_property
    def _last_feature(self) -> int:
        return int(self.nodes[:, 0].max())

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        if inputs.shape[1] <= self._last_feature:
            raise ValueError("a tree asks for a feature that does not exist")
        inputs = np.ascontiguousarray(inputs, np.float32)
        sums = _sum_leaves(inputs, self.roots, self.nodes, self.thresholds, self.leaves)
        return softmax(sums) if self.boosted else sums / len(self.roots)


@kernel
def _sum_leaves(
    inputs: np.ndarray, roots: np.ndarray, nodes: np.ndarray, thresholds: np.ndarray, leaves: np.ndarray
) -> np.ndarray:
    sums = np.zeros((len(inputs), leaves.shape[1]), np.float32)
    for root in roots:
        for row in range(len(inputs)):
            node = root
            while nodes[node, 0] >= 0:
                node = nodes[node, 1 + (inputs[row, nodes[node, 0]] > thresholds[node])]
            for column in range(leaves.shape[1]):
                sums[row, column] += leaves[nodes[node, 1], column]
    return sums


def fit_forest(
    inputs: np.ndarray, types: np.ndarray, count: int, extra_random: bool, leaf: int, seed: int
) -> Trees:
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    kind = ExtraTreesClassifier if extra_random else RandomForestClassifier
    forest = kind(
        count, min_samples_leaf=max(leaf, len(types) // 5000), class_weight="balanced", random_state=seed
    )
    return from_forest(forest.fit(inputs, types))


def from_forest(forest: Any) -> Trees:
    trees = [member.tree_ for member in forest.estimators_]
    return _join(
        [(t.feature, t.children_left, t.children_right, t.threshold, t.value[:, 0]) for t in trees], False
    )


def fit_boosted(inputs: np.ndarray, types: np.ndarray, seed: int) -> Trees:
    xgboost = require("xgboost", "identify", "The paper's vote")
    counts = np.bincount(types)
    settings = {"objective": "multi:softprob", "num_class": len(counts), "base_score": 0.5, "max_depth": 5}
    examples = xgboost.DMatrix(inputs, types, weight=counts.mean() / counts[types], nthread=1)
    return from_booster(xgboost.train({**settings, "seed": seed, "nthread": 1}, examples, 50), len(counts))


def from_booster(booster: Any, type_count: int) -> Trees:
    """Each tree scores one type. It goes left below its threshold, and keeps a leaf's value in that place."""
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    parts = []
    for tree, scored in zip(model["trees"], model["tree_info"], strict=True):
        conditions = np.array(tree["split_conditions"], np.float32)
        values = conditions[:, None] * (np.arange(type_count) == scored)
        links = (np.array(tree[name]) for name in ("split_indices", "left_children", "right_children"))
        parts.append((*links, np.nextafter(conditions, np.float32(-np.inf)), values))
    return _join(parts, True)


def _join(trees: list[tuple[np.ndarray, ...]], boosted: bool) -> Trees:
    """Each tree has, for every node: feature, left child (-1 in a leaf), right child, threshold, values."""
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    feature, left, right, thresholds, values = (np.concatenate(column) for column in zip(*trees, strict=True))
    shift, leaf = np.repeat(roots, sizes), left < 0
    nodes = np.column_stack([feature, left + shift, right + shift]).astype(np.int32)
    nodes[leaf, 0], nodes[leaf, 1] = -1, np.arange(leaf.sum())
    return Trees(
        roots.astype(np.int32), nodes, thresholds.astype(float), values[leaf].astype(np.float32), boosted
    )
