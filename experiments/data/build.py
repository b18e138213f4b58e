"""From a table as read to a checked dataset."""

import numpy as np
import pandas as pd

from forestlab.core.errors import InputError, unknown
from forestlab.experiments.data.columns import as_categories, as_feature
from forestlab.experiments.data.hashing import content_hash
from forestlab.experiments.data.table import Table
from forestlab.experiments.dataset import Dataset

TASKS = ("classification", "regression")


def build_dataset(name: str, table: Table, target: str | None, task: str | None) -> Dataset:
    target = target or table.frame.columns[-1]
    if target not in table.frame:
        raise unknown("target column", target, table.frame.columns)
    y = table.frame[target]
    task = task or table.task or ("classification" if y.dtype == "category" else "regression")
    if task not in TASKS:
        raise InputError(f"Unknown task {task!r}.")
    y = as_categories(y) if task == "classification" else y.astype(np.float64)
    X = table.frame.drop(columns=target)
    for j, dtype in enumerate(X.dtypes):
        if isinstance(dtype, pd.CategoricalDtype):
            X.isetitem(j, as_feature(X.iloc[:, j]))
    return Dataset(name, X, y, task, table.source, content_hash(X, y), table.openml_id, table.official_splits)
