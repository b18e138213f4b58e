"""Datasets that need no download: scikit-learn's bundled sets and seeded generators."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from forestlab.experiments.data.table import Table


def _bundled(loader: str, credit: str, openml_id: int | None = None, **options: Any) -> Table:
    from sklearn import datasets

    bunch = getattr(datasets, loader)(as_frame=True, **options)
    task = "classification" if "target_names" in bunch else "regression"
    return Table(bunch.frame, f"{credit}; scikit-learn's copy", task=task, openml_id=openml_id)


def _friedman1() -> Table:
    from sklearn.datasets import make_friedman1

    X, y = make_friedman1(n_samples=1000, n_features=10, noise=1.0, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(target=y)
    return Table(frame, "Friedman 1991; generated with seed 0", task="regression")


BUILT_IN: dict[str, Callable[[], Table]] = {
    "diabetes": partial(_bundled, "load_diabetes", "Efron, Hastie, Johnstone and Tibshirani 2004", scaled=False),
    "digits": partial(_bundled, "load_digits", "Alpaydin and Kaynak; UCI repository"),
    "friedman1": _friedman1,
    # No OpenML id: scikit-learn corrects two rows that OpenML's iris keeps.
    "iris": partial(_bundled, "load_iris", "Fisher 1936"),
    "wdbc": partial(_bundled, "load_breast_cancer", "Wolberg, Street and Mangasarian; UCI repository", 1510),
    "wine": partial(_bundled, "load_wine", "Aeberhard and Forina; UCI repository", 187),
}
