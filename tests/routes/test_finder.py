import numpy as np
import pytest

import wakeline as wl
from tests.routes.scenes import lane, planar
from wakeline.routes.finder import METHODS


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    @pytest.mark.parametrize("count", [1, 2])
    def test_one_or_two_tracks_make_no_route(self, method, count):
        finder = wl.RouteFinder(method).fit(planar(lane(count)))
        assert (finder.labels_.tolist(), finder.routes_) == ([-1] * count, [])
        assert finder.table()["route"].null_count() == count

    def test_identical_copies_make_one_route(self, method):
        [route] = wl.RouteFinder(method).fit(planar([np.linspace((0, 0), (900, 300), 40)] * 12)).routes_
        assert (route.count, route.width) == (12, pytest.approx(0, abs=1e-6))

    def test_one_point_and_still_tracks_do_not_stop_the_batch(self, method):
        tracks = planar(lane(12, end=(1000, 1000)), [np.zeros((1, 2)), np.ones((6, 2))])
        labels = wl.RouteFinder(method).fit(tracks).labels_
        assert labels[-2:].tolist() == [-1, -1]
        assert (labels[:-2] >= 0).sum() >= 10

    def test_no_tracks(self, method):
        with pytest.raises(wl.WakelineError, match="no tracks"):
            wl.RouteFinder(method).fit(planar())

    def test_saving_and_loading(self, method, tmp_path):
        finder = wl.RouteFinder(method).fit(planar(lane(12, end=(900, 900)), lane(9, (900, 0), (0, 900))))
        finder.save(tmp_path / "routes.wakeline")
        loaded = wl.load(tmp_path / "routes.wakeline")
        assert loaded.table().equals(finder.table())
        np.testing.assert_array_equal(loaded.routes_[0].centre, finder.routes_[0].centre)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "kmeans"}, "Choose from auto"),
        ({"detail": 0}, "detail must be"),
        ({"detail": float("nan")}, "detail must be"),
        ({"weights": (1, 0, 0)}, "only to the method 'hierarchical'"),
        ({"method": "hierarchical", "weights": (1, 1, 1)}, "add up to 1"),
        ({"water": "land.geojson"}, "only to the method 'mhc'"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(wl.WakelineError, match=message):
        wl.RouteFinder(**settings).fit(planar(lane(4)))


@pytest.mark.parametrize("method", ["hierarchical", "mhc"])
def test_the_papers_methods_refuse_more_than_they_can_hold(method):
    with pytest.raises(wl.WakelineError, match="Use the default method"):
        wl.RouteFinder(method).fit(planar([np.zeros((3, 2))] * 12_001))
