"""From scored pairs to groups, under cannot-link constraints."""

import numpy as np


def merge(pairs: np.ndarray, scores: np.ndarray, cliques: np.ndarray) -> np.ndarray:
    """Link the pairs that score above 0, best first, and return a group number for each track.

    A link that would bring two members of one clique into a group is passed over.
    """
    from scipy.cluster.hierarchy import DisjointSet

    links = pairs[scores > 0][np.argsort(-scores[scores > 0], kind="stable")]
    linked = np.unique(links).tolist()
    groups = DisjointSet(linked)
    taken = {track: {int(cliques[track])} - {-1} for track in linked}
    for a, b in links.tolist():
        ours, theirs = taken[groups[a]], taken[groups[b]]
        if not ours & theirs and groups.merge(a, b):
            taken[groups[a]] = ours | theirs
    labels = np.arange(len(cliques))
    labels[linked] = [groups[track] for track in linked]
    return labels


def in_order(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 in order of first appearance."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]
