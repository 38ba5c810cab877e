import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from tests.activity.grouping.scenes import TIME, crossing, line, scene
from wakeline import Tracks, WakelineError, find_groups
from wakeline.activity.grouping import lcvqe
from wakeline.activity.grouping.paper import project, track_distances


def on_a_line(*places):
    return np.column_stack([places, np.zeros((len(places), 2))])


def one_round(points, centres, cliques, rule):
    labels, errors = np.empty((1, len(points)), np.int64), np.empty(1)
    forbidden = lcvqe.forbidden_pairs(np.array(cliques))
    lcvqe.refine(points, forbidden, rule, 1, centres[None].copy(), np.array([len(centres)]), labels, errors)
    return labels[0].tolist(), errors[0]


def test_unconstrained_rounds_are_those_of_k_means():
    points = np.random.default_rng(0).random((30, 3))
    labels, error = one_round(points, points[:4], [-1] * 30, lcvqe.FREE)
    nearest = np.linalg.norm(points[:, None] - points[:4], axis=2).argmin(axis=1)
    assert labels == nearest.tolist()
    assert error == pytest.approx(
        sum(points[nearest == k].var(axis=0).sum() * labels.count(k) for k in range(4))
    )


def test_lcvqe_moves_the_farther_point_and_cvqe_the_cheaper_one():
    points, centres = on_a_line(-2, 1, 10), on_a_line(0, 10)
    assert one_round(points, centres, [0, 0, -1], lcvqe.LCVQE)[0] == [1, 0, 1]
    assert one_round(points, centres, [0, 0, -1], lcvqe.CVQE)[0] == [0, 1, 1]


def test_the_final_assignment_removes_the_violations_that_lcvqe_leaves():
    points, centres, cliques = on_a_line(0, 1, 2, 10, 20), on_a_line(0, 10, 20), np.array([0, 0, 0, -1, -1])
    assert len(set(one_round(points, centres, cliques, lcvqe.LCVQE)[0][:3])) < 3
    assert lcvqe.assign_exactly(points, centres, cliques).tolist() == [0, 1, 2, 1, 2]


def test_projection_keeps_distances_that_fit_in_three_dimensions():
    distances = pdist(np.random.default_rng(0).random((9, 3)))
    np.testing.assert_allclose(pdist(project(squareform(distances))), distances)


def test_time_together_lowers_the_distance():
    path = line((0, 0), (1, 0))
    distances = track_distances(Tracks.from_arrays([path] * 4, [TIME, TIME, TIME + 20, TIME + 90]))
    assert distances[0, 1] < distances[0, 2] < distances[0, 3]


@pytest.mark.parametrize("method", ["ga-cvqe", "ga", "lcvqe", "cvqe", "kmeans"])
def test_the_comparison_methods(method):
    paths, truth = crossing()
    assert find_groups(scene(paths), method, count=None if "ga" in method else 4).tolist() == truth


def test_only_the_constrained_methods_part_two_aircraft_on_one_path():
    paths = [line((0, 0), (1, 0)), line((-1, 0), (1, 0)), line((40, 9), (-1, 0))]
    tracks = scene(paths, ["aircraft", "aircraft", "person"])
    assert find_groups(tracks, "ga").tolist() == [0, 0, 1]
    assert find_groups(tracks, "ga-lcvqe").tolist() == [0, 1, 2]


def test_too_many_tracks_are_refused_at_once():
    with pytest.raises(WakelineError, match="up to 500 tracks"):
        find_groups(Tracks.from_arrays([[[i, 0]] for i in range(501)]), "ga-lcvqe")
