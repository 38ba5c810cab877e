import numpy as np
import pytest

from wakeline.monitor.tree import LANES, Walk, build_tree, find_leaves
from wakeline.monitor.vectors import CHANCE, smallest, soft_minimum


@pytest.mark.parametrize("count", [2, LANES, LANES + 1, LANES**2 + 1, LANES**3 + 5])
@pytest.mark.parametrize("least", np.float32([0, 1]))
def test_the_leaves_found_hold_every_leg_within_reach_once(count, least):
    random = np.random.default_rng(count)
    starts = random.uniform(0, 100, (count, 3)).astype(np.float32)
    ends = starts + random.normal(0, 2, (count, 3)).astype(np.float32)
    factors = np.where(random.random(count) < 0.1, 0.05, 1)
    tree = build_tree(np.column_stack([starts, np.arange(count)]), ends, factors)
    walk = Walk.through(tree)
    for point, reach in zip(starts[:5] + 3, np.float32([50, 1e30, 1, 400, 9]), strict=False):
        leaves = walk.found[: find_leaves(tree, point, reach, least, walk)]
        near = [
            np.square(side - point).sum(axis=1) * np.maximum(factors, least) <= reach
            for side in (starts, ends)
        ]
        assert len(set(leaves)) == len(leaves)
        assert set(np.flatnonzero(near[0] | near[1])) <= set(tree.leaves[leaves, 3 * LANES :].ravel())
    assert find_leaves(tree, np.float32([500, 0, 0]), np.float32(100), least, walk) == 0


@pytest.mark.parametrize("count", [1, 7, 100])
def test_the_minima_match_their_formulas(count):
    squares = np.random.default_rng(count).lognormal(0, 3, count).astype(np.float32)
    assert smallest(squares) == squares.min()
    expected = np.sum((squares.astype(float) + CHANCE) ** -4) ** (-1 / 8)
    assert soft_minimum(squares) == pytest.approx(expected, rel=1e-4)
