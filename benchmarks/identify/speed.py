"""How fast features, training and classification are, on simulated flights."""

import tempfile
import time
from functools import cache
from pathlib import Path

from benchmarks.harness import best_seconds, figure, run_measured
from benchmarks.identify.baselines import plain_statistics
from wakeline.identify.classifier import TypeClassifier
from wakeline.identify.features import track_features
from wakeline.io.writing import write
from wakeline.simulate.airspace import simulate_airspace


@cache
def flights(count, seed=0):
    return simulate_airspace(count, 60, seed=seed)


def feature_speed():
    """Features of 20,000 geographic 3-D tracks of 60 s, cleaning included"""
    tracks = flights(20_000)[0]
    few = tracks[:300]
    peer = f"NumPy, 31 features: {few.n_points / best_seconds(lambda: plain_statistics(few), 1) / 1e6:.2f}"
    for name, families, threads, target in (
        ("the paper's 128, one thread", ("local", "global"), 1, 5),
        ("the paper's 128, two threads", ("local", "global"), 2, 5),
        ("all 228 of the default, two threads", ("local", "global", "manoeuvre"), 2, 5),
    ):
        seconds = best_seconds(lambda f=families, t=threads: track_features(tracks, f, threads=t))
        figure(name, tracks.n_points / seconds / 1e6, "million points/s", peer=peer, at_least=target)


def commands():
    """The command line on 400 tracks of 60 s, and the live classifier"""
    tracks, labels = flights(400)
    with tempfile.TemporaryDirectory() as folder:
        file, model = Path(folder, "flights.csv"), Path(folder, "types.wakeline")
        write(tracks, file)
        for command in (("train", file, "--label", "type", "-o", model), ("predict", model, file)):
            figure(f"identify {command[0]}", run_measured("-m", "wakeline", "identify", *command)[0], "s")
    stream, live = TypeClassifier().fit(tracks, labels).stream(), flights(1000)[0]
    points = live.to_polars().with_columns(second=live.time - live.starts[live.owners])
    batches = points.sort("second").partition_by("second")
    seconds = best_seconds(lambda: [stream.update(batch) for batch in batches], 1, warm_up=False)
    figure("live, 1,000 tracks, an answer at every point", live.n_points / seconds, "points/s")


def paper_size():
    """The paper's size, 80,000 tracks of 60 s, on 2 cores: the default"""
    _at_paper_size("auto")


def paper_size_vote():
    """The same with the paper's method"""
    _at_paper_size("paper")


def _at_paper_size(method):
    (tracks, labels), (new, truth) = flights(80_000), flights(80_000, seed=1)
    model = TypeClassifier(method, threads=2)
    _timed("train", lambda: model.fit(tracks, labels), at_most=300)
    answers = _timed("classify 80,000 others", lambda: model.predict(new), at_most=10)
    figure("accuracy (simulated)", (answers["type"].to_numpy() == truth).mean())


def _timed(name, work, at_most):
    wall, processor = time.perf_counter(), time.process_time()
    result = work()
    used = f"s ({time.process_time() - processor:.1f} core-seconds)"
    figure(name, time.perf_counter() - wall, used, at_most=at_most)
    return result
