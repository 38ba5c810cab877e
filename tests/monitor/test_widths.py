"""A loose route beside a tight one."""

import numpy as np
import pytest

import wakeline as wl
from wakeline.monitor.checkpoints import COLUMNS, WALK, Points, place_checkpoints
from wakeline.monitor.following import follow
from wakeline.monitor.legs import NARROWNESS
from wakeline.monitor.offsets import compare
from wakeline.monitor.widths import LANE, NEIGHBOURS, WIDEST

PLACES = np.linspace(0, 1, 50)


def arcs(count, seed, north, length, spread, bow=0.0):
    """Eastward, and spread widest half-way."""
    random = np.random.default_rng(seed)
    heights = north + random.normal(bow, spread, (count, 1)) * np.sin(np.pi * PLACES)
    return [np.column_stack([length * PLACES, y]) + random.normal(0, 3, (50, 2)) for y in heights]


def tight(count, seed, bow=0.0):
    return arcs(count, seed, 0, 10_000, 10, bow)


def loose(count, seed):
    return arcs(count, seed, 50_000, 30_000, 1500)


def tracks_of(lines):
    return wl.Tracks.from_arrays(lines, [line[-1, 0].round(-3) / 5 * PLACES for line in lines])


@pytest.fixture(scope="module")
def both():
    stray = arcs(1, 9, -30_000, 10_000, 0)
    return wl.Monitor(0.02).fit(tracks_of(tight(150, 0) + loose(40, 1) + stray), [0] * 150 + [1] * 40 + [-1])


def test_only_the_loose_route_is_wide_and_only_where_it_spreads(both):
    references = both.judge_.references
    lines = np.split(references.vertices[:, NARROWNESS], references.offsets[1:-1])
    middles, starts = np.array([(line[len(line) // 2], line[0]) for line in lines]).T
    routes = references.routes_of(np.arange(references.size))
    assert np.median(middles[routes == 0]) == 1
    assert np.median(middles[routes == 1]) < 0.1
    assert np.median(starts[routes == 1]) == 1
    assert (lines[-1] == 1).all()


def test_a_loose_route_raises_no_alarms_and_leaves_a_tight_one_tight(both):
    assert both.predict(tracks_of(tight(150, 2) + loose(40, 3)))["outlier"].mean() <= 0.04
    assert both.predict(tracks_of(tight(50, 4, bow=300)))["outlier"].mean() >= 0.9


def test_the_widths_are_those_that_a_look_at_every_reference_gives(both):
    references = both.judge_.references
    owners = np.repeat(np.arange(references.size), np.diff(references.offsets))
    rows = np.flatnonzero(references.routes_of(owners) == 1)[::11]
    values = np.zeros((len(rows), COLUMNS), np.float32)
    values[:, :3] = references.vertices[rows, :3]
    others = np.tile(np.arange(references.size), len(rows))
    terms = compare(
        values.repeat(references.size, axis=0), others, references, np.float32([1, 0, 0, 0])
    ).terms
    squares = np.sort(terms[:, 0].reshape(len(rows), -1), axis=1)[:, NEIGHBOURS]  # The nearest is its own.
    lane = LANE / both.judge_.likeness.along[0]
    assert squares.max() < (WIDEST * 30_000) ** 2
    assert references.vertices[rows, NARROWNESS] == pytest.approx(np.minimum(lane / squares, 1), rel=1e-2)


def test_the_tree_finds_wide_references_from_afar(both):
    judge, tracks = both.judge_, tracks_of(loose(5, 5) + arcs(2, 6, 42_000, 30_000, 1500))
    references, metric = (
        judge.references,
        judge.metric._replace(weights=judge.metric.weights * np.float32([1, 0, 0, 0])),
    )
    marks = place_checkpoints(Points.of(tracks), judge.gait, np.zeros(len(tracks), WALK))
    matches = follow(marks, references, metric)
    searched = matches["weight"] > 0
    starts = np.delete(np.arange(len(references.vertices)), references.offsets[1:] - 1)
    first, second = (references.vertices[starts + step].astype(float) for step in (0, 1))
    offset, leg = marks.values[searched, None, :3] - first[:, :3], (second - first)[:, :3]
    share = np.clip((offset * leg).sum(axis=2) / np.maximum(np.square(leg).sum(axis=1), 1e-30), 0, 1)
    gaps = metric.weights[0] * np.square(offset - share[..., None] * leg).sum(axis=2)
    costs = gaps * np.minimum(first, second)[:, NARROWNESS]
    assert matches["gap"][searched] == pytest.approx(gaps.min(axis=1), rel=1e-2, abs=1e-2)
    assert matches["cost"][searched] == pytest.approx(costs.min(axis=1), rel=1e-2, abs=1e-2)
