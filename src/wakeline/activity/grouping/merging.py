"""From scored pairs to groups: greedy correlation clustering that honours cannot-link constraints."""

import heapq
from collections import defaultdict

import numpy as np


def merge(pairs: np.ndarray, scores: np.ndarray, cliques: np.ndarray) -> np.ndarray:
    """Join, again and again, the two groups with the highest mean score between them, while it is above 0.

    Groups that hold members of one clique are never joined. Returns a group number for each track.
    """
    linked = np.zeros(len(cliques), bool)
    linked[pairs[scores > 0]] = True
    relevant = linked[pairs].all(axis=1)
    between: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)
    queue = []
    for (a, b), score in zip(pairs[relevant].tolist(), scores[relevant].tolist(), strict=True):
        between[a][b] = between[b][a] = (score, 1)
        if score > 0:
            queue.append((-score, a, b))
    heapq.heapify(queue)
    members = {track: [track] for track in between}
    taken = {track: {int(cliques[track])} - {-1} for track in between}
    while queue:
        priority, a, b = heapq.heappop(queue)
        total, count = between[a].get(b, (0.0, 1))
        if -total / count != priority or taken[a] & taken[b]:
            continue
        if len(between[a]) < len(between[b]):
            a, b = b, a
        members[a] += members.pop(b)
        taken[a] |= taken[b]
        del between[a][b], between[b][a]
        for other, (total, count) in between.pop(b).items():
            del between[other][b]
            own_total, own_count = between[a].get(other, (0.0, 0))
            total, count = between[a][other] = between[other][a] = (total + own_total, count + own_count)
            if total > 0:
                heapq.heappush(queue, (-total / count, a, other))
    labels = np.arange(len(cliques))
    for leader, tracks in members.items():
        labels[tracks] = leader
    return labels


def in_order(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 in order of first appearance."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]
