import numpy as np
import pytest

from tests.routes.scenes import turned
from wakeline import WakelineError, prepare
from wakeline.simulate.anomalies import inject_anomaly
from wakeline.simulate.harbor import ROUTE_NAMES, simulate_harbor
from wakeline.tracks.geodesy import angle_difference, distance


@pytest.fixture(scope="module")
def tracks():
    return turned(simulate_harbor(6).tracks, 177)


def test_the_harbour_is_seeded_and_has_every_route():
    tracks, labels = simulate_harbor(100, 8, seed=3)
    assert set(labels) == set(range(-1, len(ROUTE_NAMES)))
    assert (len(tracks), (labels < 0).sum()) == (108, 8)
    assert tracks.to_polars().equals(simulate_harbor(100, 8, seed=3).tracks.to_polars())


def test_prepare_leaves_the_voyages_whole():
    tracks = simulate_harbor(100, 8).tracks
    assert sorted(prepare(tracks).ids) == sorted(tracks.ids)


def test_speed(tracks):
    altered = inject_anomaly(tracks, "speed", [1])
    np.testing.assert_allclose(
        (tracks.ends - tracks.starts) / (altered.ends - altered.starts), [1, 1.5, 1, 1, 1, 1]
    )
    np.testing.assert_allclose(altered[1].speed, 1.5 * tracks[1].speed)


def test_course(tracks):
    altered = inject_anomaly(tracks, "course", [1])
    np.testing.assert_array_equal(altered[1].x, tracks[1].x[::-1])
    np.testing.assert_allclose(abs(angle_difference(altered[1].course, tracks[1].course[::-1])), 180)
    np.testing.assert_allclose(altered.time, tracks.time, rtol=0, atol=1e-5)


def test_position(tracks):
    altered = inject_anomaly(tracks, "position", [1], shift=500)
    moved = distance(tracks.x, tracks.y, altered.x, altered.y, True)
    np.testing.assert_allclose(moved, 500 * (tracks.owners == 1), atol=0.01)


def test_an_unknown_anomaly(tracks):
    with pytest.raises(WakelineError, match="speed, course, position"):
        inject_anomaly(tracks, "height")
