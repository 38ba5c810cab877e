"""Agreement with other libraries, where the definition is the same."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import directed_hausdorff

from tests.distances.scenes import planar, walks
from wakeline.distances.matrix import pairwise

ARRAYS = walks(0, 12, 60, shortest=3)


def test_scipy():
    expected = [[directed_hausdorff(p, q)[0] for q in ARRAYS] for p in ARRAYS]
    assert_allclose(pairwise(planar(ARRAYS), directed=True), expected)
    assert_allclose(pairwise(planar(ARRAYS)), np.maximum(expected, np.transpose(expected)))


@pytest.mark.parametrize(
    ("metric", "name", "options"),
    [
        ("dtw", "dtw", {}),
        ("frechet", "discret_frechet", {}),
        ("sspd", "sspd", {}),
        ("lcss", "lcss", {"radius": 1.5}),
    ],
)
def test_traj_dist_rs(metric, name, options):
    peer = pytest.importorskip("traj_dist_rs")
    expected = peer.pdist(ARRAYS, metric=getattr(peer.Metric, name)(*options.values()), parallel=False)
    assert_allclose(pairwise(planar(ARRAYS), metric=metric, condensed=True, **options), expected, rtol=1e-6)


@pytest.mark.parametrize("band", [None, 0, 4])
def test_dtaidistance(band):
    peer = pytest.importorskip("dtaidistance.dtw_ndim")
    expected = [peer.distance(ARRAYS[0], q, window=None if band is None else band + 1) for q in ARRAYS]
    assert_allclose(pairwise(planar(ARRAYS), metric="dtw", cost="squared", band=band)[0], expected)
