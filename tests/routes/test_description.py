import json

import numpy as np
import polars as pl
import pytest

from tests.routes.scenes import lane, planar
from wakeline import Tracks, WakelineError
from wakeline.routes.description import Route, describe_routes, routes_geojson


def test_a_route_has_the_measures_of_its_tracks():
    tracks = planar([np.linspace((0, aside), (1000, aside), 21) for aside in np.linspace(-50, 50, 41)])
    [route] = describe_routes(tracks, [7] * 41)
    assert (route.label, route.count, route.duration) == (7, 41, 20)
    assert (route.speed, route.length) == pytest.approx((50, 1000))
    assert route.width == pytest.approx(90, abs=5)
    np.testing.assert_allclose(route.centre[[0, -1]], [[0, 0], [1000, 0]], atol=4)


def test_the_centre_line_runs_the_whole_way_when_many_tracks_do_not():
    [route] = describe_routes(planar(lane(8), [points[:12] for points in lane(8)]), [0] * 16)
    assert route.length == pytest.approx(1000, rel=0.03)


def test_a_label_that_covers_both_directions_keeps_its_length():
    [route] = describe_routes(planar(lane(6), lane(6, (1000, 0), (0, 0))), ["ferry"] * 12)
    assert route.length == pytest.approx(1000, rel=0.03)


@pytest.mark.parametrize(
    ("labels", "counts"),
    [
        (np.array([3, -1, 1, 3]), {1: 1, 3: 2}),
        (pl.Series(["b", None, "a", "b"]), {"a": 1, "b": 2}),
        ([2.0, np.nan, 2.0, -1.0], {2: 2}),
    ],
)
def test_labels_of_any_kind(labels, counts):
    assert {route.label: route.count for route in describe_routes(planar(lane(4)), labels)} == counts


def test_too_few_labels():
    with pytest.raises(WakelineError, match="2 labels for 4 tracks"):
        describe_routes(planar(lane(4)), [0, 0])


def test_a_route_over_the_antimeridian_is_short_and_cut_there():
    tracks = Tracks.from_arrays([[[179.5, lat], [-179.5, lat]] for lat in (-0.01, 0, 0.01)], geographic=True)
    routes = describe_routes(tracks, [0, 0, 0])
    [feature] = json.loads(json.dumps(routes_geojson(routes, True), allow_nan=False))["features"]
    east, west = feature["geometry"]["coordinates"]
    assert (east[-1][0], west[0][0]) == (180, -180)
    assert feature["properties"]["length"] == pytest.approx(111_195, rel=1e-3)


def test_a_damaged_state_is_refused():
    [route] = describe_routes(planar(lane(3)), [0] * 3)
    with pytest.raises(ValueError, match="centre line"):
        Route.from_state({**route.state(), "centre": np.zeros(3)})
