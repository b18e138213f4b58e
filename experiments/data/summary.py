"""What was read, in words."""

import numpy as np
import pandas as pd

from forestlab.experiments.dataset import Dataset

MAX_NAMES = 6


def summarize(dataset: Dataset) -> str:
    """One line with the rows, target, task, categorical columns and missing cells."""
    X, y = dataset.X, dataset.y
    if isinstance(X, pd.DataFrame):
        categorical, missing = list(X.select_dtypes("category").columns), X.isna().to_numpy().sum()
    else:
        categorical, missing = [], np.isnan(X.data).sum()
    task = f"classification, {y.nunique():,} classes" if dataset.task == "classification" else dataset.task
    return (
        f"{dataset.name}: {X.shape[0]:,} rows, {X.shape[1]:,} features, target {y.name!r} ({task}), "
        f"{len(categorical):,} categorical{_listed(categorical)}, {missing:,} missing cells"
    )


def _listed(names: list[str]) -> str:
    shown = names if len(names) <= MAX_NAMES else [*names[:MAX_NAMES], "..."]
    return f" ({', '.join(shown)})" if names else ""
