"""Prediction, leaves, out-of-bag votes and importances against slow references."""

import pickle

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_wine, make_friedman1
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeRegressor

from forestlab.core.errors import InputError
from forestlab.variants import make, names
from tests.core import reference
from tests.core.problems import NUMERIC, mixed, problem, problems, quick


def votes(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)[:, None]


@settings(quick, max_examples=150)
@given(problems(), st.sampled_from(["breiman", "extra_trees", *names(family="consistent")]))
def test_leaves_hold_their_rows_and_predictions_average_them(case, name):
    frame, y, weights, task = case
    soft = {"voting": "soft"} if task == "classification" else {}
    model = make(name, task, n_estimators=3, random_state=0, **soft).fit(frame, y, weights)
    X, found, leaves = reference.numbers(model, frame), votes(model, frame), model.apply(frame)
    targets, expected = np.eye(found.shape[1])[y] if soft else y[:, None], np.zeros_like(found)
    for t in range(3):
        w = model.tree_weights(t)
        w = np.maximum(-w, 0) if w.min() < 0 else w  # honest trees fill leaves from estimation rows alone
        reached = {visit.at: visit.rows for visit in reference.visits(model.trees_[t], X)}
        for leaf in reference.leaves(model.trees_[t], X):
            lineage = [reached[at] for at in (leaf.at, *(at for at, _ in reversed(leaf.path)))]
            rows = next(rows for rows in lineage if w[rows].any())
            expected[leaf.rows] += np.average(targets[rows], axis=0, weights=w[rows]) / 3
            assert (leaves[leaf.rows, t] == leaf.at).all()
    assert found == pytest.approx(expected)


@quick
@given(problems(kinds=NUMERIC))
def test_oblique_trees_route_rows_as_they_did_in_training(case):
    X, y, weights, task = case
    model = make("breiman_rc", task, n_estimators=1, random_state=0).fit(X, y, weights)
    tree, w, leaves = model.trees_[0], model.tree_weights(0), model.apply(X)[:, 0]
    for leaf in reference.leaves(tree, X.to_numpy()):
        assert (leaves[leaf.rows] == leaf.at).all()
        assert tree.summaries["weight"][leaf.at] == pytest.approx(w[leaf.rows].sum())


def test_hard_votes_count_majorities():
    X, y = mixed()
    model = make("breiman", n_estimators=7, max_depth=2, bootstrap=False, voting="hard", random_state=0)
    model.fit(X, y, np.random.default_rng(0).random(len(y)))
    each = [reference.tree_predictions(tree, reference.numbers(model, X), 3).argmax(axis=1) for tree in model.trees_]
    assert model.predict_proba(X) == pytest.approx(np.eye(3)[each].mean(axis=0))


def test_tied_leaves_vote_for_either_class():
    model = make("breiman", n_estimators=400, bootstrap=False, voting="hard", random_state=0)
    assert model.fit([[0], [0]], [0, 1]).predict_proba([[0]])[0] == pytest.approx([0.5, 0.5], abs=0.1)


@pytest.mark.parametrize(("task", "n_classes"), [("classification", 3), ("regression", 0)])
def test_the_first_trees_are_the_smaller_forest(task, n_classes):
    X, y = mixed(n_classes=n_classes)
    model = make("breiman", task, n_estimators=12, random_state=0).fit(X, y)
    for count, staged in zip([1, 5, 12], model.staged_predict(X, [1, 5, 12]), strict=True):
        assert np.array_equal(staged, make("breiman", task, n_estimators=count, random_state=0).fit(X, y).predict(X))
    assert len(list(model.staged_predict(X))) == 12
    with pytest.raises(InputError, match="must ascend"):
        list(model.staged_predict(X, [5, 13]))


def test_warm_start_continues_the_same_forest():
    X, y = mixed()
    model = make("breiman", n_estimators=4, warm_start=True, random_state=0).fit(X, y)
    whole = make("breiman", n_estimators=9, random_state=0).fit(X, y).predict_proba(X)
    assert np.array_equal(model.set_params(n_estimators=9).fit(X, y).predict_proba(X), whole)
    with pytest.raises(InputError, match="same features"):
        model.set_params(n_estimators=12).fit(X.iloc[:, :3], y)
    assert np.array_equal(model.predict_proba(X), whole)


@pytest.mark.parametrize(("task", "n_classes"), [("classification", 3), ("regression", 0)])
def test_out_of_bag_votes_come_from_the_trees_that_left_the_row_out(task, n_classes):
    X, y = mixed(n_classes=n_classes)
    model = make("breiman", task, n_estimators=30, oob_score=True, n_jobs=2, random_state=0).fit(X, y)
    each = [reference.tree_predictions(tree, reference.numbers(model, X), max(n_classes, 1)) for tree in model.trees_]
    out = np.array([model.tree_weights(t) == 0 for t in range(30)])[:, :, None]
    expected = (each * out).sum(axis=0) / out.sum(axis=0)
    assert out.mean() == pytest.approx(0.368, abs=0.015)
    assert (model.oob_decision_function_ if n_classes else model.oob_prediction_[:, None]) == pytest.approx(expected)
    score = np.mean(expected.argmax(axis=1) == y) if n_classes else 1 - np.mean((expected[:, 0] - y) ** 2) / y.var()
    assert model.oob_score_ == pytest.approx(score)


def test_rows_never_left_out_get_nan_and_a_warning():
    y = np.arange(60) % 2
    with pytest.warns(UserWarning, match="rows were in every tree") as caught:
        model = make("breiman", n_estimators=2, oob_score=True, random_state=0).fit(y[:, None], y)
    never = (model.tree_weights(0) > 0) & (model.tree_weights(1) > 0)
    assert np.array_equal(np.isnan(model.oob_decision_function_).all(axis=1), never)
    assert str(caught[0].message).startswith(f"{never.sum()} of 60")
    assert model.oob_score_ == 1


def test_balanced_draws_do_not_turn_the_minority_into_class_zero():
    y = np.arange(500) >= 490
    model = make("breiman", class_weight="balanced", oob_score=True, random_state=0)
    with pytest.warns(UserWarning, match="10 of 500"):
        model.fit(y[:, None], y)
    assert np.isnan(model.oob_decision_function_[y]).all()
    assert model.oob_score_ == 1


@pytest.mark.parametrize(
    "params", [{}, {"max_samples": 0.3}, {"class_weight": "balanced"}, {"class_weight": "balanced_subsample"}]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_out_of_bag_accuracy_is_chance_on_shuffled_labels(params, weighted):
    rng = np.random.default_rng(0)
    X, y = np.arange(2000)[:, None], rng.permutation(2000) % 2
    model = make("breiman", n_estimators=60, oob_score=balanced_accuracy_score, random_state=0, **params)
    model.fit(X, y, rng.choice([0, 1, 1.5], 2000) if weighted else None)
    assert model.oob_score_ == pytest.approx(0.5, abs=0.05)


def test_out_of_bag_rows_stay_true_when_a_warm_start_samples_differently():
    X, y = np.arange(2000)[:, None], np.random.default_rng(0).permutation(2000) % 2
    model = make("breiman", n_estimators=40, oob_score=True, warm_start=True, random_state=0).fit(X, y)
    before = model.tree_weights(3)
    model.set_params(n_estimators=41, max_samples=0.3).fit(X, y, 1 + np.arange(2000) % 5)
    assert model.oob_score_ == pytest.approx(0.5, abs=0.05)
    assert np.array_equal(model.tree_weights(3), before)
    with pytest.raises(InputError, match="same rows"):
        model.set_params(n_estimators=42).fit(X[:99], y[:99])


def test_sparse_rows_are_predicted_as_dense_ones_across_blocks():
    X = sparse.random_array((9000, 300), density=0.02, rng=0, format="csr")
    models = [
        make("breiman", "regression", n_estimators=9, max_depth=9, oob_score=True, n_jobs=2, random_state=0)
        for _ in "ab"
    ]
    with pytest.warns(UserWarning, match="every tree"):
        listed, dense = (model.fit(rows, X.sum(axis=1)) for model, rows in zip(models, (X, X.toarray()), strict=True))
    assert np.array_equal(listed.apply(X), dense.apply(X.toarray()))
    assert np.array_equal(listed.oob_prediction_, dense.oob_prediction_, equal_nan=True)


@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": 4},
        {"max_leaf_nodes": 13},
        {"min_samples_leaf": 0.03},
        {"min_samples_split": 60},
        {"min_impurity_decrease": 0.1},
        {"min_weight_fraction_leaf": 0.04},
        {"ccp_alpha": 0.1},
    ],
)
def test_limits_mean_what_they_do_in_scikit_learn(params):
    X, y = make_friedman1(442, noise=1, random_state=0)
    X, params = (
        X.astype(np.float32),
        {"min_samples_leaf": 8, "random_state": 0} | params,
    )  # no ties between features in tiny nodes
    ours, theirs = make("cart", "regression", **params).fit(X, y), DecisionTreeRegressor(**params).fit(X, y)
    assert ours.n_nodes_ == theirs.tree_.node_count
    assert ours.predict(X) == pytest.approx(theirs.predict(X))
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


def test_oblique_importances_go_to_the_features_in_the_sums():
    X, _ = problem(["continuous"] * 12, 600, 2, seed=0)
    importances = make("breiman_rc", random_state=0).fit(X, X.x3 + X.x7 > 0).feature_importances_
    assert set(np.argsort(importances)[-2:]) == {3, 7}
    assert importances.sum() == pytest.approx(1)


def test_models_pickle_and_memory_map(tmp_path):
    X, y = mixed()
    model = make("breiman", n_estimators=5, random_state=0).fit(X, y)
    joblib.dump(model, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    assert isinstance(mapped.trees_.forks, np.memmap)
    for copy in (mapped, pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict_proba(X), model.predict_proba(X))
        assert np.array_equal(copy.tree_weights(3), model.tree_weights(3))


def test_one_row_is_predicted_as_in_bulk():
    X, y = load_wine(return_X_y=True)
    model = make("breiman", n_estimators=600, min_samples_leaf=9, random_state=0).fit(X, y)
    assert np.array_equal(model.predict_proba(X[70:71])[0], model.predict_proba(X)[70])
