"""The seams that the built-in variants do not reach, through small variants made here."""

import numpy as np
import pytest

from forestlab.core.errors import InputError
from forestlab.core.estimators import Classifier, Forest, Growth, Parts, Regressor, Rows, View, subsample
from forestlab.core.rules import (
    all_cuts,
    best_gain,
    cell_side,
    choice,
    draw_feature,
    load_feature,
    restrict_cuts,
    rule,
    try_best_cut,
    try_cut,
    try_random_cut,
)
from forestlab.variants.classic.breiman import best_cut_rule
from tests.core import reference
from tests.core.problems import problem

X = np.random.default_rng(0).random((300, 6))
y = X[:, 0] + X[:, 1] > 1


def fit(parts, X=X, y=y, n_estimators=20, task=Classifier):
    class Custom(Forest, task):
        def parts(self, data):
            return parts

    return Custom(n_estimators, n_jobs=2, random_state=0).fit(X, y)


def split_features(tree):
    return tree.forks["feature"][tree.splits()]


def test_subsamples_have_their_size_and_no_repeats():
    model = fit(Parts(best_cut_rule, rows=Rows(subsample, 90)), n_estimators=200)
    weights = np.array([model.tree_weights(t) for t in range(200)])
    assert set(weights.flat) == {0, 1}
    assert set(weights.sum(axis=1)) == {90} == {tree.summaries["weight"][0] for tree in model.trees_}
    assert weights.mean(axis=0) == pytest.approx(0.3, abs=0.15)


def test_a_view_confines_each_tree_to_its_features():
    model = fit(Parts(best_cut_rule, view=lambda weights, rng: View(features=rng.choice(6, 2, replace=False))))
    used = [frozenset(split_features(tree)) for tree in model.trees_]
    assert {len(features) for features in used} == {2}
    assert len(set(used)) > 5


def test_a_projected_view_is_stored_as_projections():
    rotation = np.zeros((6, 3))
    rotation[[0, 1, 2, 3], [1, 1, 0, 2]] = 1
    model = fit(Parts(best_cut_rule, view=lambda weights, rng: View(projection=rotation, centres=X.mean(axis=0))))
    assert model.n_nodes_ == 3 * 20
    assert model.trees_[0].terms(0)[:, :2].tolist() == [[0, 1], [1, 1]]
    assert model.score(X, y) == 1


@rule
def weighted_feature(node, params):
    load_feature(node, choice(node, params, node.n_features))
    try_best_cut(node)


def test_a_rule_reads_per_tree_weights():
    parts = Parts(weighted_feature, growth=Growth(max_depth=1), view=lambda *_: View(params=[0, 3, 0, 0, 1, 0]))
    shares = np.bincount(split_features(fit(parts, n_estimators=400).trees_), minlength=6) / 400
    assert shares == pytest.approx([0, 0.75, 0, 0, 0.25, 0], abs=0.07)
    assert np.count_nonzero(shares) == 2


@rule
def best_within(node, params):
    load_feature(node, 0)
    restrict_cuts(node, params[0], params[1])
    try_best_cut(node)


def test_the_best_cut_within_a_range():
    model = fit(Parts(best_within, (0.7, 0.8), growth=Growth(max_depth=1)), y=X[:, 0] > 0.3, n_estimators=1)
    x = np.sort(X[:, 0])
    middles = (x[1:] + x[:-1]) / 2
    assert model.trees_.forks["threshold"][0] == pytest.approx(middles[middles >= 0.7].min())


@rule
def report_gains(node, params):
    load_feature(node, 0)
    thresholds, gains, count = all_cuts(node)
    for j in range(count):
        params[2 * j], params[2 * j + 1] = thresholds[j], gains[j]
    raise LookupError(count)


@pytest.mark.parametrize("kind", ["ties", "mostly zero", "gaps"])
def test_every_cut_gets_its_gain(kind):
    frame, labels = problem([kind], 200, 4, seed=5)
    x, found = frame.x0.to_numpy(), np.zeros(400)
    with pytest.raises(LookupError) as stop:
        fit(Parts(report_gains, found), frame, labels, 1)
    (count,) = stop.value.args
    assert count == len(np.unique(x)) - 1
    for threshold, gain in found[: 2 * count].reshape(-1, 2):
        sides = [x > threshold, (x > threshold) | np.isnan(x)]
        assert gain == pytest.approx(max(reference.gain(labels, np.ones(200), s, "gini") for s in sides), abs=1e-6)


@rule
def halve_until_spent(node, params):
    node.state += 1
    if node.state <= params[0]:
        low, high = cell_side(node, 0)
        load_feature(node, 0)
        try_cut(node, (low + high) / 2)


def label_free(order, **limits):
    return Growth(order, min_samples_split=0, min_samples_leaf=0, stop_at_purity=False, **limits)


def test_children_inherit_state_and_trees_outgrow_their_room():
    model = fit(Parts(halve_until_spent, [9], growth=label_free("depth")), X[:3], X[:3, 0], 2, Regressor)
    assert model.n_nodes_ == 2 * (2**10 - 1)
    assert model.predict(X[:3]) == pytest.approx(X[:3, 0])


def test_random_leaves_are_chosen_uniformly():
    model = fit(Parts(halve_until_spent, [99], growth=label_free("random", max_leaf_nodes=4)), n_estimators=900)
    depths = [max(len(leaf.path) for leaf in reference.leaves(tree, X)) for tree in model.trees_]
    assert np.mean(np.equal(depths, 2)) == pytest.approx(1 / 3, abs=0.05)  # the one shallow leaf of three


@rule
def count_draws(node, params):
    while draw_feature(node, 2):
        params[node.column.feature] += 1
    params[node.n_features] += 1


def test_constant_features_use_up_the_budget_until_one_varies():
    table, counts = np.column_stack([X[:, :2], np.zeros((300, 2))]), np.zeros(5)

    class OneThread(Forest, Classifier):
        def parts(self, data):
            return Parts(count_draws, counts)

    OneThread(3000, random_state=0).fit(table, y)
    # Both varying features are drawn only if they are the first two of four; otherwise exactly one is.
    assert counts[:4].sum() / counts[4] == pytest.approx(1 + 1 / 6, abs=0.03)
    assert counts[2:4].sum() == 0


@pytest.mark.parametrize("depth", range(6))
def test_a_batch_that_fills_its_room_exactly_goes_on_in_more(depth):
    for n_estimators in range(2, 64, 2):
        model = fit(Parts(halve_until_spent, [depth], growth=label_free("depth")), X[:2], y[:2], n_estimators)
        assert model.n_nodes_ == n_estimators * (2 ** (depth + 1) - 1)


@rule
def look_then_cut(node, params):
    while draw_feature(node, node.max_features):
        if best_gain(node) > 0:
            try_random_cut(node)
            try_best_cut(node)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_one_load_serves_any_number_of_calls(n_classes):
    frame, labels = problem(["few categories", "many categories", "gaps"], 300, n_classes, seed=1)
    twice, once = (
        fit(Parts(each, growth=Growth(max_depth=1)), frame, labels, 1) for each in (look_then_cut, best_cut_rule)
    )
    assert twice.predict_proba(frame) == pytest.approx(once.predict_proba(frame))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (lambda: Parts(look_then_cut.py_func), "@rule"),
        (lambda: Parts(best_cut_rule, rows=Rows(subsample, 0.5)), "at least 1"),
        (lambda: Parts(best_cut_rule, rows=Rows(structure_fraction=0.0)), "between 0 and 1"),
        (lambda: Parts(best_cut_rule, growth=Growth("bredth")), "Did you mean 'breadth'"),
        (lambda: Parts(best_cut_rule, view=lambda *_: View(features=(0, 6))), "below 6"),
        (lambda: Parts(best_cut_rule, view=lambda *_: View(features=[])), "one or more"),
        (lambda: Parts(best_cut_rule, view=lambda *_: View(projection=np.eye(9))), "each of the 6"),
    ],
)
def test_bad_parts_are_named(parts, message):
    with pytest.raises(InputError, match=message):
        fit(parts())


def test_a_view_may_repeat_features():
    model = fit(Parts(best_cut_rule, view=lambda *_: View(features=[1, 4] * 500)))
    assert set(split_features(model.trees_)) == {1, 4}
