"""The plain arrays answer as the libraries that trained them do."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from wakeline.identify.members import vote
from wakeline.identify.network import Shape, fit_linear, fit_network
from wakeline.identify.support_vectors import from_machine
from wakeline.identify.trees import from_booster, from_forest


@pytest.fixture(params=[2, 4])
def examples(request):
    rng = np.random.default_rng(0)
    types = np.arange(400) % request.param
    inputs = (rng.normal(size=(400, 5)) + 2 * np.eye(5)[types]).round(1).astype(np.float32)
    return inputs[:300], types[:300], inputs[300:], types[300:]


def test_forest(examples):
    inputs, types, new, _ = examples
    forest = RandomForestClassifier(5, min_samples_leaf=3, random_state=0).fit(inputs, types)
    np.testing.assert_allclose(from_forest(forest).probabilities(new), forest.predict_proba(new), atol=1e-6)


def test_boosted_trees(examples):
    xgboost = pytest.importorskip("xgboost")
    inputs, types, new, _ = examples
    settings = {"objective": "multi:softprob", "num_class": types.max() + 1, "base_score": 0.5, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(inputs, types), 5)
    found = from_booster(booster, types.max() + 1).probabilities(new)
    np.testing.assert_allclose(found, booster.predict(xgboost.DMatrix(new)), atol=1e-5)


def test_support_vectors(examples):
    inputs, types, new, _ = examples
    machine = SVC(gamma=0.2).fit(inputs, types)
    assert (from_machine(machine).probabilities(new).argmax(axis=1) == machine.predict(new)).all()


def test_linear_model(examples):
    inputs, types, new, _ = examples
    expected = LogisticRegression(C=0.1).fit(inputs, types).predict_proba(new)
    np.testing.assert_allclose(fit_linear(inputs, types, 0.1).probabilities(new), expected, atol=1e-3)


def test_the_network_learns_and_has_its_bottleneck_in_place(examples):
    inputs, types, new, truth = examples
    network = fit_network(inputs, types, Shape(2, 32, 6, 1), epochs=40, dropout=0, seed=0)
    assert [network.layer(new, index).shape[1] for index in range(3)] == [32, 6, 32]
    assert (network.probabilities(new).argmax(axis=1) == truth).mean() > 0.7


def test_a_majority_wins_and_probabilities_break_a_three_way_tie():
    opinions = [
        [[0.4, 0.3, 0.3], [0.4, 0.3, 0.3]],
        [[0.4, 0.3, 0.3], [0, 1, 0]],
        [[0, 1, 0], [0.3, 0.3, 0.4]],
    ]
    assert vote(list(np.array(opinions))).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize("child", [0, 10**6, -5])
def test_a_tree_that_loops_or_points_outside_is_refused(examples, child):
    trees = from_forest(RandomForestClassifier(1, random_state=0).fit(*examples[:2]))
    nodes = trees.nodes.copy()
    nodes[0, 1] = child
    with pytest.raises(ValueError, match="outside"):
        replace(trees, nodes=nodes)
