"""Sizes at which other forests hit a ceiling."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from forestlab.variants import make


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_thousand_classes(criterion):
    y = np.arange(20_000) % 1000
    X = np.column_stack([y % 10, y // 10, np.random.default_rng(0).normal(size=len(y))])
    model = make("bagging", n_estimators=3, criterion=criterion, random_state=0).fit(X[:15_000], y[:15_000])
    assert model.score(X[15_000:], y[15_000:]) > 0.95


@pytest.mark.parametrize(("task", "n_values"), [("classification", 2), ("classification", 5), ("regression", 30)])
def test_ten_thousand_categories(task, n_values):
    codes = np.arange(40_000) % 10_000
    X, y = pd.DataFrame({"id": pd.Categorical(codes)}), np.random.default_rng(0).integers(n_values, size=10_000)[codes]
    model = make("cart", task).fit(X, y)
    assert np.array_equal(model.predict(X), y)
    assert model.n_nodes_ == 2 * n_values - 1


def test_ten_million_rows():
    x = np.random.default_rng(0).permutation(10_000_000)
    model = make("breiman", n_estimators=1, bootstrap=False).fit(x[:, None], (x > 3_000_001) & (x < 9_999_990))
    assert list(model.predict([[3_000_001], [3_000_002], [9_999_989], [9_999_990]])) == [False, True, True, False]


def test_a_tree_thousands_of_levels_deep():
    x = np.arange(4000)[:, None]
    assert make("cart").fit(x, x[:, 0] % 2).score(x, x[:, 0] % 2) == 1


def test_sparse_input_is_never_made_dense():
    X = sparse.random_array((20_000, 200_000), density=2e-5, rng=0, format="csr")  # 32 GB if it were
    y = X[:, :100_000].sum(axis=1) > 1
    model = make("breiman", n_estimators=1, max_depth=30, random_state=0).fit(X[:50], y[:50])
    model.predict(X[:5])  # compiled by now
    tracemalloc.start()
    assert model.fit(X, y).score(X, y) > max(y.mean(), 1 - y.mean())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
