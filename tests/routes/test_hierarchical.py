from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.routes.scenes import lane, planar, turned
from wakeline import RouteFinder
from wakeline.report.dendrogram import MOST_LEAVES, dendrogram_section
from wakeline.simulate.anomalies import ANOMALIES, inject_anomaly
from wakeline.simulate.harbor import simulate_harbor


@pytest.fixture(scope="module")
def channels():
    """50 and 20 voyages that share a fairway."""
    tracks, truth = simulate_harbor(700)
    return tracks[np.r_[np.flatnonzero(truth == 8)[:50], np.flatnonzero(truth == 10)[:20]]]


def fit(tracks, **settings):
    return RouteFinder("hierarchical", **settings).fit(tracks)


@pytest.mark.parametrize("kind", ANOMALIES)
@pytest.mark.parametrize("east", [0, 177])
def test_the_injected_anomalies_are_found_and_named(channels, kind, east):
    finder = fit(turned(inject_anomaly(channels, kind, np.arange(5)), east))
    assert finder.labels_.tolist() == [-1] * 5 + [0] * 45 + [1] * 20
    assert finder.table()["anomaly"].to_list() == [kind] * 5 + [None] * 65


def test_weights_decide_what_counts():
    tracks = inject_anomaly(planar(lane(30)), "speed", np.arange(15))
    assert len(fit(tracks, weights=(1, 0, 0)).routes_) == 1
    assert len(fit(tracks, weights=(0, 1, 0)).routes_) == 2


def test_courses_either_side_of_north_are_alike():
    tracks = planar(lane(20, end=(0, 1000)))
    courses = np.random.default_rng(0).choice([359.0, 1.0], tracks.n_points)
    assert fit(replace(tracks, course=courses)).labels_.tolist() == [0] * 20


def test_the_dendrogram_shows_ids_as_text(channels):
    odd = inject_anomaly(channels, "course", [0])
    odd = replace(odd, ids=np.array(["<script>&", *odd.ids[1:]], object))
    card = ElementTree.fromstring(dendrogram_section(fit(odd).dendrogram_))
    assert [cell.text for cell in card.iter("td")] == ["<script>&", "course"]
    assert len(list(card.iter("rect"))) == 70


@pytest.mark.parametrize(("count", "drawn"), [(1, 1), (400, MOST_LEAVES)])
def test_the_dendrogram_has_a_bounded_size(count, drawn):
    card = ElementTree.fromstring(dendrogram_section(fit(planar(lane(count))).dendrogram_))
    assert len(list(card.iter("rect"))) == drawn
