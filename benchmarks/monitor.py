"""Route verdicts. `speed` and `growth` measure time; the other sections measure accuracy."""

import itertools
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.interpolate import make_interp_spline
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import wakeline as wl
from benchmarks.harness import DATA, best_seconds, figure, run_measured, run_sections
from wakeline.monitor.calibration import p_values
from wakeline.monitor.evaluation import STRAY, evaluate, judge_and_learn, random_split
from wakeline.monitor.paper import PAPER_METHODS, fit_paper
from wakeline.routes.description import members_of
from wakeline.simulate.anomalies import ANOMALIES, inject_anomaly
from wakeline.simulate.patterns import simulate_patterns
from wakeline.tracks.tables import from_table

SPLITS = 20
ROUTE_SETS = ("cross", "labomni", "traffic", "pedes3", "us_flights", "europe_flights")
TRAFFIC = {"New York": "sea/nyharbor_2020_12_week", "Switzerland": "air/switzerland_2018_08_01"}


def _experiment(methods, scenes, repeats, risk=0.01, train=0.25):
    """Means over several draws of the paths, and several splits of each."""
    tables = [
        evaluate(*simulate_patterns(scene=scene), methods, risk=risk, train=train, repeats=repeats)
        for scene in range(scenes)
    ]
    return {row["method"]: row for row in pl.concat(tables).group_by("method").mean().to_dicts()}


def paper():
    """The paper's experiment at risk 0.01: 20 splits, and 3 for each of the paper's methods as printed."""
    ours, theirs = _experiment("auto", 5, 4)["auto"], _experiment(PAPER_METHODS, 3, 1)
    targets = {
        "accuracy": {"at_least": 0.98},
        "strays_caught": {"at_least": 0.95},
        "false_alarms": {"at_most": 0.015},
    }
    for name in ("accuracy", "strays_caught", "false_alarms", "precision", "recall", "f1"):
        peers = ", ".join(f"{method} {theirs[method][name]:.3f}" for method in PAPER_METHODS)
        figure(name.replace("_", " "), ours[name], peer=peers, **targets.get(name, {}))
    figure("share of alarms that are false", ours["false_share"])
    figure("mean delay to an alarm", ours["delay"], "s")
    figure("the same as a share of the track", ours["delay_share"])
    loose = _experiment("sshnn-icmp", 3, 1, risk=1 / 6)["sshnn-icmp"]
    for name in ("accuracy", "strays_caught", "false_alarms"):
        figure(f"sshnn-icmp at risk 1/6, the least it can honour: {name.replace('_', ' ')}", loose[name])


def references():
    """Accuracy against the share of each pattern kept as references, with 5% more for calibration."""
    for share in (0.05, 0.1, 0.2, 0.4, 0.6):
        accuracies = []
        for scene in range(3):
            tracks, labels = simulate_patterns(scene=scene)
            split = _split(labels, share + 0.05, 0, scene)
            history, new = tracks[split.train], tracks[split.test]
            routes, truth = split.truth[split.train], split.truth[split.test]
            verdicts = wl.Monitor(0.01).fit(history, routes).predict(new)
            ours = np.where(verdicts["outlier"], STRAY, verdicts["nearest_route"])
            judge = fit_paper("icmp", history, routes, 10, 3, len(history) * 10, 0.05 / (share + 0.05))
            theirs = [judge_and_learn(judge, track)[0] for track in new]
            accuracies.append([np.mean(ours == truth), np.mean(theirs == truth)])
        ours, theirs = np.mean(accuracies, axis=0)
        figure(f"accuracy with {share:.0%}", ours, peer=f"ICMP as printed {theirs:.3f}")


def _split(labels, train, hidden, seed):
    routes = list(members_of(labels, len(labels)).values())
    return random_split(routes, len(labels), train, hidden, np.random.default_rng(seed))


def hidden():
    """A fifth of the routes hidden, 70% of the others learned, risk 0.02; means of 20 splits."""
    for name in ROUTE_SETS:
        table = pl.read_parquet(DATA / "routes" / f"{name}.parquet").rename({"step": "time"}, strict=False)
        tracks = from_table(table)
        labels, tracks = tracks.attribute("label"), replace(tracks, extra=None)
        place = np.arange(tracks.n_points) - tracks.offsets[tracks.owners]
        late = tracks.keep_points(place >= tracks.lengths[tracks.owners] // 3)
        resampled = [wl.resample(each, points=32, by="distance") for each in (tracks, late)]
        whole, cut = (each.space().reshape(len(tracks), -1) for each in resampled)
        peers = [
            (cdist(whole, whole), cdist(cut, whole)),
            [_to_any_part(each, whole) for each in (whole, cut)],
        ]
        dtw = wl.pairwise(resampled[0], metric="dtw")
        runs = [
            _hidden_run(tracks, late, _split(labels, 0.7, 0.2, seed), peers, dtw) for seed in range(SPLITS)
        ]
        (false, false_late, right, missed), peer, endless = np.mean(runs, axis=0)
        figure(f"{name}: false alarms", false, peer=f"conformal NN {peer[0]:.3f}", at_most=0.03)
        figure(f"{name}: the same, first heard a third in", false_late, peer=f"conformal NN {peer[1]:.3f}")
        figure(f"{name}: route named rightly", right, peer="NN-DTW", at_least=round(peer[2], 4))
        figure(f"{name}: hidden tracks missed", missed, peer="conformal NN", at_most=round(peer[3], 4))
        figure(f"{name}: the same", missed, peer=f"conformal NN that ignores the ends {endless[3]:.3f}")


def _to_any_part(tracks, others):
    """The root mean square of the distances from each track's 32 points to each other track's line."""
    points, lines = (each.reshape(len(each), 32, -1) for each in (tracks, others))
    finely = make_interp_spline(np.arange(32), lines, k=1, axis=1)(np.linspace(0, 31, 256))
    return np.column_stack([np.sqrt(np.mean(KDTree(line).query(points)[0] ** 2, axis=1)) for line in finely])


def _hidden_run(tracks, late, split, peers, dtw):
    """The four figures for Wakeline, then for each of `peers`: distances from whole and late tracks."""
    train, test = split.train, split.test
    truth, known = split.truth[test], split.truth[test] != STRAY
    monitor = wl.Monitor(0.02).fit(tracks[train], split.truth[train])
    verdicts = monitor.predict(tracks[test])
    ours = verdicts["outlier"], monitor.predict(late[test])["outlier"], verdicts["nearest_route"]
    answers = [[column.to_numpy() for column in ours]]
    for distances in peers:
        calibration = np.partition(distances[0][train][:, train], 1, axis=1)[:, 1]  # The nearest is itself.
        scores = (each[test][:, train].min(axis=1)[:, None] for each in distances)
        alarms = ((1 + (calibration >= score).sum(axis=1)) / (len(train) + 1) <= 0.02 for score in scores)
        answers.append([*alarms, split.truth[train][dtw[test][:, train].argmin(axis=1)]])
    return [
        (
            alarm[known].mean(),
            late_alarm[known].mean(),
            (named == truth)[known].mean(),
            1 - alarm[~known].mean(),
        )
        for alarm, late_alarm, named in answers
    ]


def traffic():
    """Real traffic without labels at risk 0.01, learning on the first 60%, 70% and 80% of the voyages."""
    for name, file in TRAFFIC.items():
        tracks = replace(wl.prepare(wl.read(DATA / f"{file}.parquet")), extra=None)
        tracks = tracks[np.argsort(tracks.starts)]
        cuts = [int(share * len(tracks)) for share in (0.6, 0.7, 0.8)]
        altered = {kind: inject_anomaly(tracks, kind) for kind in ANOMALIES}
        misreported = {
            "speed": replace(tracks, speed=1.5 * tracks.speed),
            "course": replace(tracks, course=(tracks.course + 180) % 360),
        }
        strict, loose = ([(wl.Monitor(risk).fit(tracks[:cut]), cut) for cut in cuts] for risk in (0.01, 0.05))
        versions = [tracks, *altered.values(), *misreported.values()]
        peers = (f"conformal TMFD {share:.3f}" for share in _tmfd_alarms(versions, cuts))
        figure(f"{name}: voyages that alarm", _alarms(strict, tracks), peer=next(peers), at_most=0.02)
        halfway = wl.Monitor(0.01).fit(tracks[: len(tracks) // 2]), len(tracks) // 2
        most = max(_alarms([one], tracks) for one in (halfway, *strict))
        figure(f"{name}: the most for any one of these, or for the first 50%", most, at_most=0.02)
        for kind, odd in altered.items():
            figure(f"{name}: {kind} anomalies caught", _alarms(strict, odd), peer=next(peers))
            figure(f"{name}: the same with that reason", _alarms(strict, odd, kind), at_least=0.9)
        for kind, odd in misreported.items():
            label = f"{name}: only the reported {kind} altered, caught with that reason"
            figure(label, _alarms(strict, odd, kind), peer=next(peers), at_least=0.9)
        third = np.median(np.bincount(tracks.owners, tracks.steps())) / 3
        for label, kind, size in (
            ("three times the speed", "speed", {"factor": 3}),
            (f"shifted by {third / 1000:.2g} km", "position", {"shift": third}),
        ):
            odd = inject_anomaly(tracks, kind, **size)
            figure(f"{name}: {label}, caught with that reason", _alarms(strict, odd, kind))
        figure(f"{name}, risk 0.05: voyages that alarm", _alarms(loose, tracks), at_most=0.1)
        for kind, odd in altered.items():
            figure(f"{name}, risk 0.05: {kind} anomalies caught with that reason", _alarms(loose, odd, kind))


def _alarms(monitors, tracks, cause=None):
    """The mean share of the tracks after each monitor's cut that alarm, for this cause or for any."""
    causes = [monitor.predict(tracks[cut:])["cause"] for monitor, cut in monitors]
    return np.mean([(each.eq_missing(cause) if cause else each.is_not_null()).mean() for each in causes])


def _tmfd_alarms(versions, cuts):
    """The same for each version of the tracks, by a conformal nearest neighbour at risk 0.01."""
    named = [replace(each, ids=each.ids + f" {number}") for number, each in enumerate(versions)]
    distances = wl.pairwise(wl.Tracks.concat(named), versions[0], metric="tmfd")
    distances = distances.reshape(len(versions), -1, len(versions[0]))
    np.fill_diagonal(distances[0], np.inf)
    shares = []
    for cut in cuts:
        nearest = distances[:, :, :cut].min(axis=2)
        shares.append(np.mean(p_values(np.sort(nearest[0, :cut]), nearest[:, cut:]) <= 0.01, axis=1))
    return np.mean(shares, axis=0)


def learning():
    """After 100,000 tracks of online learning with 2% strays among them, at risk 0.01; means of 3 scenes."""
    runs = []
    for scene in range(3):
        monitor = wl.Monitor(0.01).fit(*simulate_patterns(375, 0, points=30, scene=scene))
        new, labels = simulate_patterns(10_000, 1000, points=30, seed=1, scene=scene)
        before, stream = monitor.predict(new)["outlier"].to_numpy(), monitor.stream(learn=True)
        for day in range(50):
            stream.update(simulate_patterns(1960, 40, points=30, seed=2 + day, scene=scene).tracks)
            stream.finish()
        after = monitor.predict(new)["outlier"].to_numpy()
        runs.append(
            [alarm[kind].mean() for kind in (labels != STRAY, labels == STRAY) for alarm in (after, before)]
        )
    false, false_before, caught, caught_before = np.mean(runs, axis=0)
    figure("false alarms", false, peer=f"before learning {false_before:.4f}", at_most=0.015)
    figure("strays caught", caught, peer=f"before learning {caught_before:.3f}", at_least=0.95)


def speed():
    """Through `update`: 2,000 tracks of 100 points, interleaved in time, 2% of them strays."""
    tracks = simulate_patterns(1960, 40, points=100, seed=1).tracks
    points = (
        tracks.to_polars().with_columns(time=tracks.time - (tracks.starts * 0.99)[tracks.owners]).sort("time")
    )
    history = simulate_patterns(320, 0, points=100)
    monitor = wl.Monitor().fit(*history)
    tenfold = simulate_patterns(3200, 0, points=100)
    larger, largest = wl.Monitor().fit(*tenfold), wl.Monitor(references=3200).fit(*tenfold)
    seconds = [best_seconds(lambda m=m: m.stream().update(points), 10) for m in (monitor, larger, largest)]
    rate, peer = len(points) / seconds[0], 1 / _cdist_seconds(history.tracks)
    figure("320 references", rate, "points/s", peer=f"one cdist a point {peer:,.0f}")
    figure("against cdist", rate / peer, "x", at_least=40)
    kept = larger.judge_.references.size
    figure(
        f"cost of 3,200 tracks of history, {kept:,} kept by default", seconds[1] / seconds[0], "x", at_most=3
    )
    figure("cost with all 3,200 kept as references", seconds[2] / seconds[0], "x", at_most=3)
    figure("in batches of 1,000", 1000 / np.mean(_latencies(monitor, points, 1000, 200)), "points/s")
    few = points.filter(pl.col("track_id").is_in(tracks.ids[:50].tolist()))
    single = 1000 * _latencies(monitor, few, 1, len(few))
    figure("one point, median", np.median(single), "ms")
    figure("one point, 99th percentile", np.quantile(single, 0.99), "ms", at_most=1)
    figure("predict", len(points) / best_seconds(lambda: monitor.predict(tracks)), "points/s")
    many = simulate_patterns(20_000, 0, points=100)
    figure("fit on 20,000 labelled tracks", best_seconds(lambda: wl.Monitor().fit(*many), 1, False), "s")
    with tempfile.TemporaryDirectory() as folder:
        largest.save(Path(folder) / "m.wakeline")
        figure("load 3,200 references", best_seconds(lambda: wl.load(Path(folder) / "m.wakeline")), "s")
    figure(
        "`wakeline evaluate --simulated`", run_measured("-m", "wakeline", "evaluate", "--simulated")[0], "s"
    )


def _cdist_seconds(history):
    """One call for one point against every reference point, in (x, y, clock), in its fastest form."""
    references = np.column_stack([history.x, history.y, history.time])

    def calls():
        for point in references[:200]:
            cdist(point[None], references, "sqeuclidean")

    return best_seconds(calls, 10) / 200


def _latencies(monitor, points, size, count):
    stream, seconds = monitor.stream(), []
    for batch in itertools.islice(points.iter_slices(size), count):
        start = time.perf_counter()
        stream.update(batch)
        seconds.append(time.perf_counter() - start)
    return np.array(seconds)


def growth():
    """Time a track against tracks seen, when each one is judged and then learned from."""
    tracks, labels = simulate_patterns()
    split = _split(labels, 0.25, 0, 0)
    history, routes, new = tracks[split.train], split.truth[split.train], list(tracks[split.test[:1200]])
    stream = wl.Monitor().fit(history, routes).stream(learn=True)
    steps = {"auto": lambda track: (stream.update(track), stream.finish())}
    for method in ("sshnn-icmp", "cmc-sthd"):
        judge = fit_paper(method, history, routes, 10, 3, 10_000)
        steps[method] = lambda track, judge=judge: judge_and_learn(judge, track)
    times = {}
    for method, step in steps.items():
        seconds = [best_seconds(lambda: step(track), 1, False) for track in new]  # noqa: B023
        times[method] = 1000 * np.median(np.reshape(seconds, (4, 300)), axis=1)
    for part, ours in enumerate(times.pop("auto")):
        peers = ", ".join(f"{method} {own[part]:.2f}" for method, own in times.items())
        figure(f"tracks {300 * part + 1} to {300 * part + 300}", ours, "ms", peer=peers)


if __name__ == "__main__":
    run_sections(paper, references, hidden, traffic, learning, speed, growth)
