"""k-means under cannot-link constraints, on many sets of centres at once.

CVQE is Davidson and Ravi's constrained vector quantisation error; LCVQE is Pelleg and Baras's linear form.
"""

import numpy as np

from wakeline.base.compiled import kernel

#: How a pair that must stay apart is treated when both are nearest to one centre.
FREE, CVQE, LCVQE = 0, 1, 2


def forbidden_pairs(cliques: np.ndarray) -> np.ndarray:
    return np.argwhere(np.triu((cliques[:, None] == cliques) & (cliques >= 0), 1)).copy()


def assign_exactly(points: np.ndarray, centres: np.ndarray, cliques: np.ndarray) -> np.ndarray:
    """The cheapest centre for each point such that no two of a clique share one.

    LCVQE alone can leave violations, as it moves one point of a pair without regard to the other pairs.
    """
    from scipy.optimize import linear_sum_assignment

    costs = ((points[:, None] - centres) ** 2).sum(axis=2)
    labels = costs.argmin(axis=1)
    for clique in np.unique(cliques[cliques >= 0]):
        labels[cliques == clique] = linear_sum_assignment(costs[cliques == clique])[1]
    return labels


@kernel
def refine(
    points: np.ndarray,
    forbidden: np.ndarray,
    rule: int,
    rounds: int,
    centres: np.ndarray,
    counts: np.ndarray,
    labels: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Improve each set `centres[s, :counts[s]]` in place, and fill in its `labels` and its squared error."""
    costs = np.empty((len(points), centres.shape[1]))
    for s in range(len(counts)):
        for _ in range(rounds):
            for point in range(len(points)):
                for centre in range(counts[s]):
                    costs[point, centre] = _squared(points[point], centres[s, centre])
                labels[s, point] = _cheapest(costs[point], counts[s], -1)
            if rule != FREE and counts[s] > 1:
                _separate(costs, centres[s], counts[s], forbidden, rule, labels[s])
            errors[s] = _recentre(points, centres[s], counts[s], forbidden, rule, costs, labels[s])


@kernel
def _separate(
    costs: np.ndarray, centres: np.ndarray, count: int, forbidden: np.ndarray, rule: int, labels: np.ndarray
) -> None:
    for pair in range(len(forbidden)):
        a, b = forbidden[pair, 0], forbidden[pair, 1]
        shared = labels[a]
        if shared != labels[b]:
            continue
        other_a, other_b = _cheapest(costs[a], count, shared), _cheapest(costs[b], count, shared)
        if rule == LCVQE:  # The farther point goes to its next-nearest centre.
            loss_a, loss_b, penalty = -costs[a, shared], -costs[b, shared], np.inf
        else:  # The cheaper move is made, unless it costs more than the violation.
            loss_a, loss_b = costs[a, other_a] - costs[a, shared], costs[b, other_b] - costs[b, shared]
            penalty = _squared(centres[shared], centres[_next_centre(centres, count, shared)])
        if min(loss_a, loss_b) <= penalty:
            labels[a if loss_a <= loss_b else b] = other_a if loss_a <= loss_b else other_b


@kernel
def _recentre(
    points: np.ndarray,
    centres: np.ndarray,
    count: int,
    forbidden: np.ndarray,
    rule: int,
    costs: np.ndarray,
    labels: np.ndarray,
) -> float:
    """Move the centres to their points' means and return the error, with the violations' penalties."""
    sums, weights, error = np.zeros((count, points.shape[1])), np.zeros(count), 0.0
    for point in range(len(points)):
        _pull(sums, weights, labels[point], points[point])
    for pair in range(len(forbidden) if rule != FREE and count > 1 else 0):
        a, b = forbidden[pair, 0], forbidden[pair, 1]
        shared = labels[a]
        if shared == labels[b] and rule == LCVQE:
            farther = a if costs[a, shared] >= costs[b, shared] else b
            other = _cheapest(costs[farther], count, shared)
            _pull(sums, weights, other, points[farther])
            error += costs[farther, other]
        elif shared == labels[b]:
            other = _next_centre(centres, count, shared)
            _pull(sums, weights, shared, centres[other])
            error += _squared(centres[shared], centres[other])
    for centre in range(count):
        for axis in range(points.shape[1] if weights[centre] else 0):
            centres[centre, axis] = sums[centre, axis] / weights[centre]
    for point in range(len(points)):
        error += _squared(points[point], centres[labels[point]])
    return error


@kernel(inline="always")
def _pull(sums: np.ndarray, weights: np.ndarray, centre: int, place: np.ndarray) -> None:
    weights[centre] += 1
    for axis in range(len(place)):
        sums[centre, axis] += place[axis]


@kernel(inline="always")
def _squared(a: np.ndarray, b: np.ndarray) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2


@kernel
def _cheapest(costs: np.ndarray, count: int, but: int) -> int:
    best = 1 if but == 0 else 0
    for centre in range(count):
        if centre != but and costs[centre] < costs[best]:
            best = centre
    return best


@kernel
def _next_centre(centres: np.ndarray, count: int, centre: int) -> int:
    best = 1 if centre == 0 else 0
    for other in range(count):
        nearer = _squared(centres[centre], centres[other]) < _squared(centres[centre], centres[best])
        if other != centre and nearer:
            best = other
    return best
