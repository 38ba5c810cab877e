"""The comparisons of "Trajectory Embedding Based on Bottleneck Neural Network", section 5."""

from dataclasses import replace

import numpy as np
import polars as pl
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import figure
from benchmarks.identify import data
from benchmarks.identify.accuracy import balanced, first_seconds, fitted, minutes
from benchmarks.identify.baselines import traclass_features
from wakeline.identify.evaluation import Evaluation
from wakeline.identify.features import Extractor
from wakeline.identify.members import fit_voters, vote
from wakeline.identify.network import Shape, fit_network
from wakeline.identify.scaling import Scaler, bounded
from wakeline.identify.windows import whole


def comparisons():
    """The paper's comparisons on real minutes, a third of the flights held out: balanced accuracy"""
    chosen, folds = minutes()
    train, test = chosen[folds != 0], chosen[folds == 0]
    names, types = np.unique(train.labels, return_inverse=True)

    def show(name, probabilities):
        result = Evaluation(
            pl.DataFrame({"truth": list(test.labels), "type": list(names[probabilities.argmax(1)])})
        )
        costs = ", ".join(f"{cost:.3f}" for cost in result.by_type["dcf"])
        figure(name, result.balanced_accuracy, f"(DCF {costs})")
        return result.balanced_accuracy

    def voted(known, new):
        return vote([voter.probabilities(new) for voter in fit_voters(known, types, 0)])

    def t_vectors(depth, place):
        network = fit_network(both[0], types, Shape(depth, 128, 16, place), 25, 0, 0)
        return network, [network.layer(part, place) for part in both]

    show(
        "vote on TraClass regions (absolute position)",
        voted(*traclass_features(train.tracks, types, test.tracks)),
    )
    show("vote on local features", voted(*_inputs(train, test, "local")))
    alone = show("vote on global features", voted(*_inputs(train, test, "global")))
    both = _inputs(train, test, "local", "global")
    show("vote on local and global features", voted(*both))
    network, (known, new) = t_vectors(7, 7)
    gain = show("vote on t-vectors", voted(known, new)) - alone
    figure("gain of t-vectors over global features", 100 * gain, "points", peer="the paper: 5")
    for name, voter in zip(("SVM", "random forest", "XGBoost"), fit_voters(known, types, 0), strict=True):
        show(f"{name} on t-vectors", voter.probabilities(new))
    for name, other in (("tree", DecisionTreeClassifier(random_state=0)), ("naive Bayes", GaussianNB())):
        show(f"{name} on t-vectors", other.fit(known, types).predict_proba(new))
    show("the network's own output (MLP)", network.probabilities(both[1]))
    for depth in (1, 3, 5, 9):
        show(f"vote, depth {depth}", voted(*t_vectors(depth, depth)[1]))
    for place in (0, 2, 4, 6):
        show(f"vote, depth 7, bottleneck after layer {place}", voted(*t_vectors(7, place)[1]))
    for method in ("paper", "auto"):
        model = fitted(train, method=method)
        show(f'method="{method}"', model.predict_proba(test.tracks))
        show(
            f'method="{method}", 5% wild points',
            model.predict_proba(data.with_wild_points(test.tracks, 0.05)),
        )


def sources_vote():
    """The vote on global features, the best above, with a whole source held out"""
    chosen, recalls = minutes()[0], []
    for source in np.unique(chosen.sources[chosen.labels != "airliner"]):
        train, test = chosen[chosen.sources != source], chosen[chosen.sources == source]
        names, types = np.unique(train.labels, return_inverse=True)
        known, new = _inputs(train, test, "global")
        said = vote([voter.probabilities(new) for voter in fit_voters(known, types, 0)]).argmax(axis=1)
        recalls.append((names[said] == test.labels).mean())
    figure(f"mean recall of {len(recalls)} sources", np.mean(recalls))


def faults_vote():
    """The vote on global features and the default, on faulty tracks of held-out flights: balanced accuracy"""
    chosen, folds = minutes()
    train, test = chosen[folds != 0], chosen[folds == 0]
    names, types = np.unique(train.labels, return_inverse=True)
    voters, default = fit_voters(_inputs(train, test, "global")[0], types, 0), fitted(train)
    for name, tracks in (
        ("5% wild points", data.with_wild_points(test.tracks, 0.05)),
        ("the first 20 s", first_seconds(test.tracks, 20)),
        ("no altitude", replace(test.tracks, alt=np.full(test.tracks.n_points, np.nan))),
    ):
        new = _inputs(train, replace(test, tracks=tracks), "global")[1]
        voted = names[vote([voter.probabilities(new) for voter in voters]).argmax(axis=1)]
        ours = balanced(default.predict(tracks)["type"].to_numpy(), test.labels)
        figure(f"the default, {name}", ours, peer=f"vote {balanced(voted, test.labels):.3f}")


def _inputs(train, test, *families):
    extractor = Extractor.fit(train.tracks, families, 1.0)
    known, new = (extractor.of_windows(part.tracks, whole(part.tracks)) for part in (train, test))
    scaler = Scaler.fit(known)
    return bounded(scaler.scale(known)), bounded(scaler.scale(new))
