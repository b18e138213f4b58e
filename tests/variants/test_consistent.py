"""The properties that define the consistent forests. Breiman's has none of them."""

import numpy as np
import pytest

from forestlab.variants import make
from tests.core import reference
from tests.core.problems import mixed

HONEST = ["bernoulli", "biau12", "multinomial"]
X = np.random.default_rng(0).random((300, 9))


def root_features(model):
    return model.trees_.forks["feature"][model.trees_.roots[model.trees_.n_nodes > 1]]


@pytest.mark.parametrize("name", HONEST)
@pytest.mark.parametrize(("task", "n_classes"), [("classification", 3), ("regression", 0)])
def test_estimation_labels_change_no_split_and_fill_the_leaves(name, task, n_classes):
    X, y = mixed(600, n_classes)
    model = make(name, task, n_estimators=1, structure_fraction=0.4, random_state=0).fit(X, y)
    estimation, shuffled = model.tree_weights(0) < 0, y.copy()
    shuffled[estimation] = np.random.default_rng(0).permutation(y[estimation])
    other = make(name, task, n_estimators=1, structure_fraction=0.4, random_state=0).fit(X, shuffled)
    assert estimation.sum() == 360
    assert model.n_nodes_ > 15
    assert reference.same_splits(model.trees_, other.trees_)
    assert not np.array_equal(model.predict(X), other.predict(X))


@pytest.mark.parametrize(("name", "shared"), [("bernoulli", False), ("multinomial", False), ("biau12", True)])
def test_whether_trees_share_one_division(name, shared):
    model = make(name, n_estimators=2, random_state=0).fit(X, X[:, 0] > 0.5)
    assert np.array_equal(model.tree_weights(0), model.tree_weights(1)) == shared


def test_bernoulli_leaves_keep_k_estimation_rows():
    X, y = mixed(600)
    model = make("bernoulli", n_estimators=10, p2=0.5, min_samples_leaf=7, random_state=0).fit(X, y)
    for t, leaves in enumerate(model.apply(X).T):
        counts = np.bincount(leaves[model.tree_weights(t) < 0], minlength=model.trees_.n_nodes[t])
        assert np.delete(counts, model.trees_[t].splits()).min() >= 7


def test_bernoulli_ignores_labels_when_both_trials_succeed():
    params = {"n_estimators": 10, "p1": 1, "p2": 1, "stop_at_purity": False, "random_state": 0}
    a, b = (make("bernoulli", **params).fit(X, y) for y in (X[:, 0] > 0.5, np.arange(300) % 3))
    assert a.n_nodes_ > 50
    assert reference.same_splits(a.trees_, b.trees_)


@pytest.mark.parametrize("p1", [0, 0.6, 1])
def test_bernoulli_finds_a_perfect_feature_as_often_as_its_trial_allows(p1):
    model = make("bernoulli", n_estimators=2000, p1=p1, p2=0, random_state=0).fit(X, X[:, 4] > 0.5)
    assert np.mean(root_features(model) == 4) == pytest.approx((p1 + (1 - p1) * 3) / 9, abs=0.03)


def test_biau12_halves_cells_breadth_first_even_on_skewed_data():
    skewed = np.vstack([np.zeros(3), np.ones(3), X[2:, :3] ** 6])
    model = make("biau12", "regression", n_estimators=5, max_leaf_nodes=40, random_state=0).fit(skewed, X[:, 0])
    for tree in model.trees_:
        assert np.array_equal(tree.splits(), np.arange(39))
        for leaf in reference.leaves(tree, skewed):
            cell = np.array([np.zeros(3), np.ones(3)])
            for at, went_right in leaf.path:
                threshold, feature, _ = tree.forks[at]
                assert threshold == cell[:, feature].mean()
                cell[0 if went_right else 1, feature] = threshold
            assert len(leaf.path) in (5, 6)


def test_biau12_has_a_leaf_for_every_five_rows_and_prefers_the_informative_feature():
    model = make("biau12", "regression", n_estimators=900, random_state=0).fit(X, X[:, 4])
    assert set(model.trees_.n_nodes) == {2 * 60 - 1}
    assert np.mean(root_features(model) == 4) == pytest.approx(1 - (8 / 9) ** 3, abs=0.04)


@pytest.mark.parametrize("b1", [0, 2, 10])
def test_multinomial_draws_the_better_of_two_features_by_softmax(b1):
    model = make("multinomial", n_estimators=2000, b1=b1, random_state=0).fit(X[:, :2], X[:, 1] > 0.5)
    assert np.mean(root_features(model) == 1) == pytest.approx(1 / (1 + np.exp(-b1 / 2)), abs=0.03)


def test_multinomial_draws_cuts_by_softmax():
    x = np.arange(400.0)[:, None] % 4
    model = make("multinomial", n_estimators=2000, b2=3, random_state=0).fit(x, x[:, 0] > 1)
    thresholds = model.trees_.forks["threshold"][model.trees_.roots]
    assert np.mean(thresholds == 1.5) == pytest.approx(np.exp(1.5) / (np.exp(1.5) + 2), abs=0.04)


def test_multinomial_splits_only_above_k_estimation_rows_and_leaves_no_child_without():
    model = make("multinomial", "regression", n_estimators=1, random_state=0).fit(X, X[:, 0])
    visits = list(reference.visits(model.trees_[0], X, np.flatnonzero(model.tree_weights(0) < 0)))
    assert min(len(visit.rows) for visit in visits if visit.right is not None) > 5
    assert 1 <= min(len(visit.rows) for visit in visits) < 5
