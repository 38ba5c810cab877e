"""Traffic whose lanes come and go."""

from dataclasses import replace

import numpy as np
import pytest

import wakeline as wl
from wakeline.monitor.drift import MOST_RISE, Timeline

PLACES = np.linspace(0, 1, 30)


def traffic(count, seed, passing=0.03):
    """One track a minute on a lasting lane. The share `passing` takes a lane that moves every 100 tracks."""
    random = np.random.default_rng(seed)
    lanes = random.uniform(300, 1500, count // 100 + 1)[np.arange(count) // 100]
    norths = lanes * (random.random(count) < passing) + random.normal(0, 15, count)
    speeds = 5 + 0.3 * np.sin(np.arange(count) / 70) + random.normal(0, 0.05, count)
    lines = [np.column_stack([10_000 * PLACES, north + random.normal(0, 2, 30)]) for north in norths]
    times = [60 * number + 10_000 / speed * PLACES for number, speed in enumerate(speeds)]
    return wl.Tracks.from_arrays(lines, times)


def threshold(tracks, drift, labels=None):
    return wl.Monitor(0.02, drift=drift).fit(tracks, labels).judge_.calibration.threshold


def test_later_traffic_alarms_less_often_for_allowing_for_drift():
    days = [traffic(900, seed) for seed in range(6)]
    allowed, ignored = (
        np.mean(
            [
                wl.Monitor(0.02, drift=drift).fit(day[:500]).predict(day[500:])["outlier"].mean()
                for day in days
            ]
        )
        for drift in (None, False)
    )
    assert allowed <= 0.025 < ignored


def test_labels_say_what_the_routes_are_unless_drift_is_asked_for():
    tracks, labels = traffic(500, 0), np.zeros(500)
    plain = threshold(tracks, False, labels)
    assert threshold(tracks, None, labels) == plain
    assert plain < threshold(tracks, True, labels) <= plain + MOST_RISE


@pytest.mark.parametrize("clocked", [True, False])
def test_a_history_in_no_order_of_time_or_with_no_clock_is_calibrated_as_usual(clocked):
    tracks = traffic(500, 0)
    starts = np.random.default_rng(0).permutation(tracks.starts) * clocked
    tracks = replace(tracks, time=tracks.time + (starts - tracks.starts)[tracks.owners])
    assert threshold(tracks, True) == threshold(tracks, False)


@pytest.mark.parametrize("starts", [[0, 0, 50, 50, 100, 100], [0, 1, 2, 3, 4, 1e9], range(100)])
def test_a_track_is_in_its_own_company_and_some_reference_is_not(starts):
    starts = np.array(starts, float)
    first, end = Timeline.of(starts).company(starts).T
    assert ((first <= np.arange(len(starts))) & (np.arange(len(starts)) < end)).all()
    assert (end - first).max() < len(starts)


def test_a_drift_that_is_no_choice_is_refused():
    with pytest.raises(wl.WakelineError, match="drift must be"):
        wl.Monitor(drift="yes").check_settings()
