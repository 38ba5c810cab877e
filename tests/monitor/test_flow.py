"""What the flow of traffic tells, in a history whose rare voyages blunt any plain distance."""

import copy
from dataclasses import replace

import numpy as np
import pytest

import wakeline as wl
from wakeline.simulate.anomalies import ANOMALIES, inject_anomaly

PLACES = np.linspace(0, 1, 60)


def lane(count, seed):
    """Eastward along one gently bent lane of 10 km, at about 5 m/s."""
    random = np.random.default_rng(seed)
    centre = np.column_stack([10_000 * PLACES, 500 * np.sin(3 * PLACES)])
    lines = [
        centre + np.array([0, random.normal(0, 40)]) + random.normal(0, 4, (60, 2)) for _ in range(count)
    ]
    return wl.Tracks.from_arrays(lines, [2000 * random.lognormal(0, 0.04) * PLACES for _ in range(count)])


def rare(count):
    """Each far from the lane and from the others, on a course and at a speed of its own."""
    random = np.random.default_rng(7)
    starts, moves = random.uniform(3e4, 3e5, (count, 2)), random.normal(0, 7000, (count, 2))
    lines = [start + PLACES[:, None] * move for start, move in zip(starts, moves, strict=True)]
    tracks = wl.Tracks.from_arrays(lines, [random.uniform(500, 5000) * PLACES for _ in range(count)])
    return replace(tracks, ids=tracks.ids + " rare")


@pytest.fixture(scope="module")
def blunted():
    return wl.Monitor(0.02).fit(wl.Tracks.concat([lane(400, 0), rare(40)]), [0] * 400 + [-1] * 40)


@pytest.mark.parametrize("kind", ANOMALIES)
def test_rare_voyages_in_the_history_hide_no_anomaly_on_a_lane(blunted, kind):
    today = lane(100, 1)
    assert blunted.predict(today)["outlier"].mean() <= 0.04
    assert (blunted.predict(inject_anomaly(today, kind))["cause"] == kind).sum() >= 90


@pytest.mark.parametrize("shift", [500, 3000, 6000, 15_000])
def test_a_track_is_caught_however_far_it_is_from_its_lane(blunted, shift):
    verdicts = blunted.predict(inject_anomaly(lane(100, 1), "position", shift=shift))
    assert verdicts["cause"].eq("position").sum() >= 90


@pytest.mark.parametrize(("factor", "words"), [(0.6, "low speed"), (4, "high speed")])
def test_a_slow_track_and_a_very_fast_one_are_caught(blunted, factor, words):
    verdicts = blunted.predict(inject_anomaly(lane(100, 1), "speed", factor=factor))
    assert verdicts["reason"].str.contains(words).sum() >= 90


def test_an_ordinary_start_hides_no_later_haste_and_is_not_blamed(blunted):
    today = lane(100, 1)
    halfway = (today.ends / 2)[today.owners]
    hurried = replace(today, time=np.minimum(today.time, halfway + (today.time - halfway) / 1.5))
    alerts = blunted.predict(hurried).filter(cause="speed")
    began = alerts["reason"].str.extract(r"at x ([\d.]+),").cast(float)
    assert len(alerts) >= 90
    assert 4500 < began.median() < 6000


@pytest.mark.parametrize("kind", ANOMALIES)
def test_marking_a_few_tracks_ordinary_passes_their_like_and_no_other_anomaly(kind):
    monitor, today = wl.Monitor(0.02).fit(lane(300, 0), np.zeros(300)), lane(100, 1)
    marked = inject_anomaly(today, kind)
    taught = copy.deepcopy(monitor).add_ordinary(marked[:3])
    assert monitor.predict(marked)["outlier"].all()
    assert taught.predict(marked[:3])["state"].to_list() == ["seen before"] * 3
    assert taught.predict(marked)["outlier"].mean() <= 0.4
    assert taught.predict(today)["outlier"].sum() <= monitor.predict(today)["outlier"].sum()
    for other in set(ANOMALIES) - {kind}:
        assert taught.predict(inject_anomaly(today, other))["outlier"].mean() >= 0.95


def flights(on_airway, scattered, seed):
    """On one airway, or far from each other. They go east on odd levels and west on even ones."""
    random, count = np.random.default_rng(seed), on_airway + scattered
    spread, east = np.repeat([0.001, 1], [on_airway, scattered]), random.integers(0, 2, count)
    middles = spread[:, None] * random.uniform(-3e5, 3e5, (count, 2))
    angles = spread * random.uniform(-0.6, 0.6, count) + np.pi * (1 - east)
    moves = 20_000 * np.column_stack([np.cos(angles), np.sin(angles)])
    heights = 9000 + 300 * (2 * random.integers(0, 4, count) + east)
    lines = [
        np.column_stack([middle + (PLACES[:, None] - 0.5) * move, random.normal(height, 3, 60)])
        for middle, move, height in zip(middles, moves, heights, strict=True)
    ]
    return wl.Tracks.from_arrays(lines, [100 * PLACES] * count)


def test_the_wrong_way_for_a_level_is_caught_where_no_traffic_is_near():
    monitor, today = wl.Monitor(0.02).fit(flights(200, 100, 0), [0] * 200 + [-1] * 100), flights(0, 100, 1)
    assert monitor.predict(today)["cause"].eq("course").sum() <= 2
    assert monitor.predict(inject_anomaly(today, "course"))["cause"].eq("course").sum() >= 90
