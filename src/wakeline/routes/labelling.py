"""Labels: one integer an item, and -1 for an item that is in no group."""

import numpy as np

#: Fewer tracks than this are no route.
FEWEST_TRACKS = 3


def groups_of(labels: np.ndarray) -> list[np.ndarray]:
    """The indices that carry each label but -1, in the order of the labels."""
    order = np.flatnonzero(labels >= 0)
    order = order[np.argsort(labels[order], kind="stable")]
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def labels_of(groups: list[np.ndarray], count: int) -> np.ndarray:
    """Labels for `count` items: 0 for the largest group, 1 for the next, and so on."""
    labels = np.full(count, -1)
    for label, members in enumerate(sorted(groups, key=lambda members: (-len(members), members.min()))):
        labels[members] = label
    return labels
