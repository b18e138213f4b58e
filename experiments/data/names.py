"""From a dataset's name to its source."""

import pandas as pd

from forestlab.core.errors import unknown
from forestlab.experiments.data.build import build_dataset
from forestlab.experiments.data.builtin import BUILT_IN
from forestlab.experiments.data.catalogue import catalogue
from forestlab.experiments.data.settings import mirror_files
from forestlab.experiments.data.table import Table
from forestlab.experiments.dataset import Dataset


def load_dataset(name: str, *, target: str | None = None, task: str | None = None) -> Dataset:
    """Load a dataset. `target` names the column to predict; `task` is "classification" or "regression"."""
    mirror = mirror_files()
    if name in mirror:
        table = Table(pd.read_parquet(mirror[name]), mirror[name].name)
    elif name in BUILT_IN:
        table = BUILT_IN[name]()
    else:
        raise unknown("dataset", name, [*mirror, *BUILT_IN])
    return build_dataset(name, table, target, task)


def dataset_names() -> dict[str, list[str]]:
    """The names that `load_dataset` knows, by origin."""
    return {"mirror": list(mirror_files()), "built in": list(BUILT_IN)}


def suite_datasets(suite: str | int) -> list[str]:
    """The names of a suite's datasets."""
    names = [name for name, entry in catalogue().items() if entry.suite == suite]
    if not names:
        raise unknown("suite", suite, ["uci", "highdim", "regression"])
    return names
