import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import silhouette_samples

from tests.routes.scenes import same_groups
from wakeline import WakelineError
from wakeline.routes.firefly import Scanner, cfa_dbscan, core_firefly


@pytest.fixture(scope="module")
def blobs():
    points = np.repeat([[0, 0], [12, 0], [5, 11]], 50, axis=0) + np.random.default_rng(0).normal(
        size=(150, 2)
    )
    return cdist(points, points).astype(np.float32)


@pytest.mark.parametrize("count", [3, 5, 10])
@pytest.mark.parametrize("radius", [0.5, 0.8, 2.0])
def test_the_scanner_agrees_with_scikit_learn(blobs, radius, count):
    scanner, theirs = Scanner(blobs), DBSCAN(radius, min_samples=count, metric="precomputed").fit(blobs)
    ours, cores = scanner.labels(radius, count), theirs.core_sample_indices_
    assert same_groups(ours[cores], theirs.labels_[cores])
    np.testing.assert_array_equal(ours < 0, theirs.labels_ < 0)
    if ours.max() > 0:
        widths = silhouette_samples(
            blobs[np.ix_(ours >= 0, ours >= 0)], ours[ours >= 0], metric="precomputed"
        )
        balance = np.sqrt(1 - np.square(np.bincount(ours[ours >= 0]) / len(widths)).sum())
        assert scanner.score(ours) == pytest.approx(
            (balance * widths.sum() - (ours < 0).sum()) / 150, abs=1e-5
        )


def test_clusters_are_found_with_no_settings(blobs):
    assert same_groups(cfa_dbscan(blobs).labels, np.arange(150) // 50)


def test_one_blob_is_one_cluster():
    points = np.random.default_rng(0).normal(size=(80, 8))
    assert cfa_dbscan(cdist(points, points)).labels.tolist() == [0] * 80


def test_fireflies_find_the_higher_narrower_peak():
    def brightness(places):
        return np.maximum(1 - 20 * np.abs(places - 0.9).sum(axis=1), 0.5 - np.abs(places - 0.2).sum(axis=1))

    np.testing.assert_allclose(core_firefly(brightness, 100, 200, 0.8, 1.0, 0), 0.9, atol=0.002)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.zeros((2, 3)), "square"),
        (np.full((3, 3), np.nan), "missing"),
        (np.eye(3), "similarities"),
        (np.tri(3, k=-1), "symmetric"),
    ],
)
def test_what_is_no_distance_matrix_is_refused(matrix, message):
    with pytest.raises(WakelineError, match=message):
        cfa_dbscan(matrix)


@pytest.mark.parametrize(("count", "labels"), [(0, []), (2, [-1, -1]), (4, [0] * 4)])
def test_a_handful_of_equal_items(count, labels):
    assert cfa_dbscan(np.zeros((count, count))).labels.tolist() == labels
