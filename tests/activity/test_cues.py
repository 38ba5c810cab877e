import numpy as np
import pytest
from polars.testing import assert_frame_equal

import wakeline as wl
from tests.activity.scenes import scene
from wakeline.activity import contexts


def test_trees_as_arrays_agree_with_scikit_learn():
    from sklearn.ensemble import ExtraTreesClassifier

    random = np.random.default_rng(0)
    values, new = random.normal(size=(2, 4, 400))
    truth, weights = values[0] * values[1] > 0, random.random(400)
    settings = {"max_depth": contexts.DEPTH, "min_samples_leaf": contexts.LEAST_STEPS, "random_state": 0}
    forest = ExtraTreesClassifier(contexts.TREES, **settings).fit(values.T, truth, weights)
    trees = contexts.fit_contexts(values, truth, weights).checked(4)
    assert trees.chances(new) == pytest.approx(forest.predict_proba(new.T)[:, 1])
    with pytest.raises(ValueError, match="nowhere"):
        trees.checked(2)


def test_cues_learn_what_the_conditions_cannot_say_and_are_saved(tmp_path):
    """Only those who walk north are labelled, and no condition of the theory knows of north."""

    def walkers(speeds):
        paths = {f"p{i}": ("person", (0, 50 * i, 0), (20, 50 * i, 20 * v)) for i, v in enumerate(speeds)}
        return scene(**paths)

    speeds = np.random.default_rng(0).uniform(1, 1.6, 12) * np.tile([1, -1], 6)
    events = {
        "label": ["OM"] * 6,
        "start": [0] * 6,
        "end": [20] * 6,
        "track_ids": [f"p{2 * i}" for i in range(6)],
    }
    detector = wl.ActivityDetector().fit(walkers(speeds), events)
    new = walkers([-1.3, 1.3])
    assert detector.predict(new)["track_ids"].to_list() == [["p1"]]
    detector.save(tmp_path / "model")
    assert_frame_equal(wl.load(tmp_path / "model").predict(new), detector.predict(new))
