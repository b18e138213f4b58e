"""What sets each classic variant apart."""

import numpy as np
import pytest
from scipy.stats import kstest
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from forestlab.variants import BreimanForestClassifier, BreimanForestRegressor, make
from tests.core import reference

X = np.random.default_rng(0).random((400, 9))


def roots(model):
    return model.trees_.forks[model.trees_.roots]


@pytest.mark.parametrize(
    ("ours", "theirs", "data"),
    [
        (BreimanForestClassifier, RandomForestClassifier, load_digits(return_X_y=True)),
        (BreimanForestRegressor, RandomForestRegressor, make_friedman1(1000, random_state=0)),
    ],
)
def test_breiman_stands_in_for_scikit_learn(ours, theirs, data):
    X, y = data
    defaults = theirs().get_params()
    assert defaults.pop("monotonic_cst") is None
    assert defaults.items() <= ours().get_params().items()
    ours, theirs = (forest(100, random_state=0).fit(X[::2], y[::2]) for forest in (ours, theirs))
    assert ours.score(X[1::2], y[1::2]) == pytest.approx(theirs.score(X[1::2], y[1::2]), abs=0.015)
    assert ours.n_nodes_ == pytest.approx(sum(tree.tree_.node_count for tree in theirs), rel=0.03)
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_, abs=0.015)


def test_bagging_always_finds_the_best_feature_and_breiman_a_third_of_the_time():
    y = X[:, 4] > 0.5
    assert (roots(make("bagging", random_state=0).fit(X, y))["feature"] == 4).all()
    breiman = make("breiman", n_estimators=600, random_state=0).fit(X, y)
    assert np.mean(roots(breiman)["feature"] == 4) == pytest.approx(1 / 3, abs=0.06)


def test_cart_is_one_tree_on_every_row():
    y = np.random.default_rng(1).integers(3, size=400)
    model = make("cart").fit(X, y)
    assert len(model.trees_) == 1
    assert (model.tree_weights(0) == 1).all()
    assert np.array_equal(model.predict_proba(X), np.eye(3)[y])


def test_cost_complexity_trees_are_nested():
    y = X[:, 0] + X[:, 1] + np.random.default_rng(1).normal(0, 0.3, 400) > 1
    models = [make("cart", ccp_alpha=alpha, random_state=0).fit(X, y) for alpha in (0, 0.003, 0.01, 0.05, 1)]
    cells = [{tuple(visit.rows) for visit in reference.visits(model.trees_[0], X)} for model in models]
    assert cells[0] > cells[1] > cells[2] > cells[3] > cells[4] == {tuple(range(400))}


def test_extra_trees_cut_uniformly_whatever_the_labels():
    x = X[:, :1] ** 3
    model = make("extra_trees", n_estimators=500, random_state=0).fit(x, x[:, 0] > 0.1)
    assert kstest(roots(model)["threshold"], "uniform", (x.min(), np.ptp(x))).pvalue > 0.01
    assert all((model.tree_weights(t) == 1).all() for t in range(5))


@pytest.mark.parametrize("n_terms", [2, 3])
def test_forest_rc_sums_standardised_features_with_uniform_weights(n_terms):
    scaled = X * np.logspace(-4, 4, 9) + 100
    model = make("breiman_rc", n_estimators=3, n_terms=n_terms, max_features=1, random_state=0)
    model.fit(scaled, np.arange(400) % 2)
    terms = np.array([tree.terms(at) for tree in model.trees_ for at in tree.splits()])
    features = terms[:, :, 0].astype(int)
    assert {len(set(row)) for row in features} == {n_terms}
    assert kstest((terms[:, :, 1] * scaled.std(axis=0)[features]).ravel(), "uniform", (-1, 2)).pvalue > 0.01


def test_forest_rc_beats_breiman_on_a_thin_diagonal_boundary():
    rng = np.random.default_rng(0)
    y = np.arange(1100) % 2
    X = rng.normal(size=(1100, 1)) + 0.03 * rng.normal(size=(1100, 3)) + np.outer(y - 0.5, [0.2, 0, 0])
    rc, ri = (make(name, random_state=0).fit(X[:100], y[:100]) for name in ("breiman_rc", "breiman"))
    assert rc.score(X[100:], y[100:]) > ri.score(X[100:], y[100:]) + 0.1
