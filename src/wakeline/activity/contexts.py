"""Tree-shaped tables: the chance of an operation in contexts that several measures define together."""

from typing import NamedTuple, Self

import numpy as np

TREES, DEPTH, LEAST_STEPS = 60, 10, 5


class Contexts(NamedTuple):
    """Randomised trees as arrays of nodes. The first `TREES` are the roots, and a leaf leads to itself."""

    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    """(nodes, 2): where to go up to the threshold, and above it."""
    chance: np.ndarray

    def chances(self, values: np.ndarray) -> np.ndarray:
        """The mean chance over the trees, for values of (features, cases)."""
        cases = np.arange(values.shape[1])
        nodes = np.repeat(np.arange(TREES)[:, None], len(cases), axis=1)
        for _ in range(DEPTH):
            above = values[self.feature[nodes], cases] > self.threshold[nodes]
            nodes = self.children[nodes, above.astype(np.intp)]
        return self.chance[nodes].mean(axis=0)

    def checked(self, features: int) -> Self:
        """These trees, if they lead only to nodes and features that exist."""
        count = len(self.chance)
        shapes = [array.shape for array in self] == [(count,), (count,), (count, 2), (count,)]
        if not shapes or count < TREES or self.feature.dtype.kind + self.children.dtype.kind != "ii":
            raise ValueError("the trees have the wrong shape")
        if np.abs(self.feature).max() >= features or np.abs(self.children).max() >= count:
            raise ValueError("a tree leads nowhere")
        return self


def fit_contexts(values: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Contexts:
    """Grow extremely randomised trees on values of (features, cases)."""
    from sklearn.ensemble import ExtraTreesClassifier

    forest = ExtraTreesClassifier(TREES, max_depth=DEPTH, min_samples_leaf=LEAST_STEPS, random_state=0)
    trees = [estimator.tree_ for estimator in forest.fit(values.T, truth, weights).estimators_]
    count = sum(tree.node_count for tree in trees)
    contexts = Contexts(np.zeros(count, int), np.zeros(count), np.zeros((count, 2), int), np.zeros(count))
    free = TREES
    for root, tree in enumerate(trees):
        places = np.r_[root, free : free + tree.node_count - 1]
        free += tree.node_count - 1
        children = np.column_stack([tree.children_left, tree.children_right])
        contexts.children[places] = np.where(children < 0, places[:, None], places[children])
        contexts.feature[places] = np.maximum(tree.feature, 0)
        contexts.threshold[places], contexts.chance[places] = tree.threshold, tree.value[:, 0, 1]
    return contexts
