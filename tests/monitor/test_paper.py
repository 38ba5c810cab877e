import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import directed_hausdorff

import wakeline as wl
from wakeline.monitor.evaluation import evaluate
from wakeline.monitor.paper import PAPER_METHODS
from wakeline.simulate.patterns import simulate_patterns


@pytest.fixture(scope="module")
def small():
    return simulate_patterns(150, 0, points=15)


@pytest.fixture(scope="module")
def new():
    return simulate_patterns(30, 5, points=15, seed=1)


def test_the_experiment_has_the_papers_patterns():
    tracks, labels = simulate_patterns()
    assert np.unique(labels, return_counts=True)[1].tolist() == [
        100,
        150,
        150,
        150,
        200,
        100,
        200,
        100,
        150,
        150,
        150,
    ]
    durations, firsts, lasts = tracks.ends - tracks.starts, tracks.x[::50], tracks.x[49::50]
    assert durations[labels == 1].mean() / durations[labels == 2].mean() == pytest.approx(2, rel=0.03)
    assert firsts[labels == 1].mean() == pytest.approx(lasts[labels == 3].mean(), abs=1000)


def test_icmp_is_the_third_smallest_directed_distance_ranked_in_its_route(small, new):
    monitor = wl.Monitor(method="icmp").fit(*small)
    judge, expected = monitor.judge_, []
    for track in new.tracks[:8]:
        line = np.column_stack([track.x, track.y, judge.space.speed * (track.time - track.time[0])])
        scores = [sorted(directed_hausdorff(line, other)[0] for other in own)[2] for own in judge.members]
        ranks = zip(judge.scores, scores, strict=True)
        expected.append(max((1 + (own >= score).sum()) / (len(own) + 1) for own, score in ranks))
    assert monitor.predict(new.tracks[:8])["p_value"].to_list() == pytest.approx(expected)


def test_cmc_rescores_a_route_with_the_new_track_in_it(small, new):
    monitor = wl.Monitor(method="cmc-sthd").fit(*small).add_ordinary(new.tracks[1:4])
    line, expected = monitor.judge_.space.lines(new.tracks[0])[0], []
    for own in monitor.judge_.members:
        directed = np.array([[directed_hausdorff(a, b)[0] for a in [*own, line]] for b in [*own, line]])
        scores = np.sort(np.maximum(directed, directed.T), axis=1)[:, 1:4].sum(axis=1)
        expected.append((scores >= scores[-1]).mean())
    assert monitor.judge_.assess([line])[1][0] == pytest.approx(expected)


def test_the_sequential_method_ends_where_icmp_does(small, new):
    whole = wl.Monitor(method="icmp").fit(*small).predict(new.tracks)
    stream = wl.Monitor(method="sshnn-icmp").fit(*small).stream(learn=True)
    for batch in new.tracks.to_polars().sort("time").iter_slices(40):
        stream.update(batch)
        if batch["time"][-1] > 1500:
            break
    stream.update(new.tracks)
    columns = ["route", "p_value", "outlier"]
    assert stream.finish(new.tracks.ids).select(columns).equals(whole.select(columns))
    assert whole["outlier"].to_numpy()[new.labels == -1].all()


@pytest.mark.parametrize("method", PAPER_METHODS)
def test_each_method_saves_and_refuses_a_risk_it_cannot_honour(small, new, tmp_path, method):
    monitor = wl.Monitor(method=method).fit(*small)
    monitor.save(tmp_path / "m.wakeline")
    assert wl.load(tmp_path / "m.wakeline").predict(new.tracks).equals(monitor.predict(new.tracks))
    assert monitor.predict(new.tracks[:0]).is_empty()
    with pytest.raises(wl.WakelineError, match="99 calibration tracks on every route"):
        wl.Monitor(0.01, method).fit(*small)


def test_whole_track_methods_have_no_stream(small):
    with pytest.raises(wl.WakelineError, match="whole tracks only"):
        wl.Monitor(method="cmc-hd").fit(*small).stream()


def test_as_printed_the_paper_catches_no_stray_and_needs_its_clock():
    tracks, labels = simulate_patterns(300, 5, points=15)
    table = evaluate(tracks, labels, ["auto", "sshnn-icmp", "cmc-sthd", "cmc-hd"], risk=0.01, repeats=1)
    assert table["can_alarm"].to_list() == [True, False, False, False]
    assert table["strays_caught"].to_list() == [1, 0, 0, 0]
    assert table["accuracy"][0] > 0.95
    assert table["accuracy"][2] > table["accuracy"][3] + 0.2


def test_the_command_evaluates_a_labelled_file(cli, small, tmp_path):
    points = small.tracks.to_polars().with_columns(line=small.labels[small.tracks.owners])
    points.write_csv(tmp_path / "in.csv")
    options = "--label", "line", "--hide", 0.2, "--repeats", 2, "-o", tmp_path / "out.csv"
    result = cli("evaluate", tmp_path / "in.csv", *options)
    assert result.code == 0
    assert "strays caught" in result.out
    assert pl.read_csv(tmp_path / "out.csv")["strays_caught"][0] > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "either a labelled file"),
        (("--simulated", "--method", "best"), "method must be one of"),
        (("--simulated", "--train", 1), "train must lie"),
        (("--simulated", "--risk", 0.001), "999 tracks"),
    ],
)
def test_the_command_explains_mistakes(cli, arguments, message):
    result = cli("evaluate", *arguments)
    assert result.code != 0
    assert message in result.err
