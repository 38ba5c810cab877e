"""How well the default tells types apart on real tracks. "unknown" always counts as wrong."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from benchmarks.harness import figure
from benchmarks.identify import data
from benchmarks.identify.baselines import plain_forest, plain_statistics
from wakeline.identify.classifier import TypeClassifier
from wakeline.identify.evaluation import Evaluation, evaluate_types
from wakeline.identify.labels import deal_folds

#: Sources weigh alike: none gives more than so many minutes.
EACH_SOURCE = 500


@cache
def minutes():
    """The minutes, and a fold for each that keeps flights and flocks whole."""
    chosen = data.flying().at_most(EACH_SOURCE)
    return chosen, deal_folds(np.unique(chosen.sources, return_inverse=True)[1], chosen.groups, 3, seed=0)


def fitted(part, **settings):
    return TypeClassifier(**settings).fit(part.tracks, part.labels, part.groups)


def scored(model, tracks, labels):
    return model.predict(tracks).with_columns(truth=pl.Series(labels, dtype=pl.String))


def balanced(said, truth):
    return np.mean([(said[truth == kind] == kind).mean() for kind in np.unique(truth)])


def first_seconds(tracks, seconds):
    return tracks.keep_points(tracks.time <= tracks.starts[tracks.owners] + seconds)


def flights():
    """Real minutes of flight, with whole flights and flocks held out (3 folds)"""
    chosen, folds = minutes()
    views = {
        "clean": lambda tracks: tracks,
        "wild": lambda tracks: data.with_wild_points(tracks, 0.05),
        "flat": lambda tracks: replace(tracks, alt=np.full(tracks.n_points, np.nan)),
        **{seconds: lambda tracks, s=seconds: first_seconds(tracks, s) for seconds in (10, 20, 40)},
    }
    answers, forest = {view: [] for view in views}, {"clean": [], "wild": []}
    for fold in range(3):
        train, test = chosen[folds != fold], chosen[folds == fold]
        model, plain = fitted(train), plain_forest(plain_statistics(train.tracks), train.labels)
        for view, change in views.items():
            answers[view].append(scored(model, change(test.tracks), test.labels))
        for view, said in forest.items():
            said.append(plain.predict(plain_statistics(views[view](test.tracks))))
    results = {view: Evaluation(pl.concat(parts)) for view, parts in answers.items()}
    clean = results["clean"]
    peer = {
        view: balanced(np.concatenate(said), clean.answers["truth"].to_numpy())
        for view, said in forest.items()
    }
    figure(
        "balanced accuracy", clean.balanced_accuracy, peer=f"plain forest {peer['clean']:.3f}", at_least=0.97
    )
    fall = 100 * (clean.balanced_accuracy - results["wild"].balanced_accuracy)
    peer_fall = f"plain forest {100 * (peer['clean'] - peer['wild']):.1f}"
    figure("fall with 5% wild points", fall, "points", peer=peer_fall, at_most=2)
    figure("balanced accuracy without altitude", results["flat"].balanced_accuracy)
    for seconds in (10, 20, 40):
        result = results[seconds]
        figure(f"balanced accuracy after {seconds} s", result.balanced_accuracy)
        figure(
            f"mean confidence less accuracy after {seconds} s",
            result.answers["confidence"].mean() - result.accuracy,
        )
    figure("calibration error (10 bins)", calibration_error(clean.answers))
    figure("true type is plausible, at risk 0.05", clean.coverage, at_least=0.95)
    figure(
        "plausible types a track", clean.answers["plausible"].str.split(", ").list.len().fill_null(0).mean()
    )
    figure("called unknown", (clean.answers["type"] == "unknown").mean())


def calibration_error(answers):
    gap = (pl.col("confidence") - (pl.col("type") == pl.col("truth"))).sum().abs()
    return answers.group_by((pl.col("confidence") * 10).floor().alias("bin")).agg(gap)[
        "confidence"
    ].sum() / len(answers)


def sources():
    """The same, with a whole source held out: the recall of its type on all its minutes"""
    chosen, every = minutes()[0], data.flying()
    statistics, results, peers = plain_statistics(chosen.tracks), [], []
    for source in np.unique(chosen.sources[chosen.labels != "airliner"]):
        held, test = chosen.sources == source, every[every.sources == source]
        results.append(Evaluation(scored(fitted(chosen[~held]), test.tracks, test.labels)))
        said = plain_forest(statistics[~held], chosen.labels[~held]).predict(statistics[held])
        peers.append((said == chosen.labels[held]).mean())
        figure(
            f"{source}, {len(test.labels):,} minutes",
            results[-1].accuracy,
            peer=f"plain forest {peers[-1]:.2f}",
        )
    mean = np.mean([result.accuracy for result in results])
    figure(
        f"mean recall of {len(peers)} sources", mean, peer=f"plain forest {np.mean(peers):.3f}", at_least=0.75
    )
    figure("mean confidence", np.mean([result.answers["confidence"].mean() for result in results]))
    figure("true type is plausible", np.mean([result.coverage for result in results]))
    swiss = data.windows_of(data.airliners("switzerland_2018_08_01"))
    recall = Evaluation(scored(fitted(chosen), swiss.tracks, swiss.labels)).accuracy
    figure("airliners over Switzerland, a report every 10 s (not in the mean)", recall)


def unknown_types():
    """A type that training never had: the share of its minutes called unknown"""
    chosen = minutes()[0].at_most(200)
    for kind in np.unique(chosen.labels):
        answers = fitted(chosen[chosen.labels != kind]).predict(chosen[chosen.labels == kind].tracks)
        figure(kind, (answers["type"] == "unknown").mean())


def movelet_sets():
    """Animals, vehicles and hurricanes on the authors' splits: from motion alone, then with places"""
    for families in (None, ("local", "global", "manoeuvre", "place")):
        ours, peers, placed = [], [], families is not None
        for name in ("animals", "vehicles", "hurricane_2vs3", "hurricane_1vs4", "hurricane_0vs45"):
            (train, labels), (test, truth) = data.movelets(name)
            model = TypeClassifier(features=families).fit(train, labels)
            ours.append(Evaluation(scored(model, test, truth)).accuracy)
            said = plain_forest(plain_statistics(train, placed), labels).predict(
                plain_statistics(test, placed)
            )
            peers.append((said == truth).mean())
            figure(name, ours[-1], peer=f"plain forest {peers[-1]:.3f}")
        name = "mean, with places" if placed else "mean, from motion alone (the default)"
        figure(name, np.mean(ours), peer=f"plain forest {np.mean(peers):.3f}", at_least=0.84)


def vessel_types():
    """Vessel types in the New York week, split by MMSI (5 folds)"""
    tracks, labels, vessels = data.vessels()
    result = evaluate_types(TypeClassifier(), tracks, labels, vessels)
    folds, statistics = (
        deal_folds(np.unique(labels, return_inverse=True)[1], vessels, 5, 0),
        plain_statistics(tracks),
    )
    said = labels.copy()
    for held in (folds == fold for fold in range(5)):
        said[held] = plain_forest(statistics[~held], labels[~held]).predict(statistics[held])
    figure("accuracy", result.accuracy, peer=f"plain forest {(said == labels).mean():.3f}")
    figure("balanced accuracy", result.balanced_accuracy, peer=f"plain forest {balanced(said, labels):.3f}")
    for kind, count, recall in result.by_type.select("type", "tracks", "accuracy").rows():
        name = f"{kind}: {count} tracks of {len(set(vessels[labels == kind]))} vessels"
        figure(name, recall, peer=f"plain forest {(said[labels == kind] == kind).mean():.2f}")
