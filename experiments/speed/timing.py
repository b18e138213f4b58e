"""The measurements. Libraries take turns within each round, so a change in the machine's load hits them alike."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import product
from multiprocessing import get_context
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import train_test_split

from forestlab.experiments.dataset import Dataset
from forestlab.experiments.speed.libraries import LIBRARIES, Setting, count_nodes

_MANY_ROWS = 40_000  # from here on, 20 trees instead of 100
_LEAST_SECONDS, _MOST_ROUNDS = 10, 30  # small datasets get more rounds, since their times and scores vary most


@contextmanager
def own_processes(libraries: list[str]) -> Iterator[dict[str, Executor]]:
    """On a shared heap, the next library to allocate would pay for tidying the millions of blocks that YDF frees."""
    with ExitStack() as stack:
        yield {library: stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"))) for library in libraries}


def time_dataset(
    dataset: Dataset, libraries: dict[str, Executor], threads: list[int], rounds: int
) -> list[dict[str, Any]]:
    """A row for each round, library and thread count. A round trains on a new random 75% of the rows."""
    X, y = _as_arrays(dataset)
    classifying, p = dataset.task == "classification", X.shape[1]
    base = Setting(dataset.task, 100 if len(y) < _MANY_ROWS else 20, math.isqrt(p) if classifying else p, 1, 0)
    for library, process in libraries.items():  # load and compile outside the clock
        process.submit(
            _measure, library, replace(base, n_estimators=2), *train_test_split(X, y, random_state=0)
        ).result()
    rows, start = [], perf_counter()
    for seed in range(max(rounds, _MOST_ROUNDS)):
        if seed >= rounds and perf_counter() - start > _LEAST_SECONDS:
            break
        split = train_test_split(X, y, test_size=0.25, random_state=seed)
        for n_jobs, library in product(threads, libraries):
            setting = replace(base, n_jobs=n_jobs, random_state=seed)
            found = libraries[library].submit(_measure, library, setting, *split).result()
            rows.append({"dataset": dataset.name, "task": dataset.task, "round": seed, "threads": n_jobs, **found})
    return rows


def _as_arrays(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """What every peer accepts: a dense float64 array, with categories as codes and gaps as column medians."""
    if sparse.issparse(dataset.X):
        X = pd.DataFrame(dataset.X.toarray())
    else:
        codes = {name: column.cat.codes for name, column in dataset.X.select_dtypes("category").items()}
        X = pd.DataFrame(dataset.X.assign(**codes).to_numpy(np.float64))
    X = X.fillna(X.median()).fillna(0) if X.isna().any(axis=None) else X
    y = pd.factorize(dataset.y, sort=True)[0] if dataset.task == "classification" else dataset.y.to_numpy(np.float64)
    return np.ascontiguousarray(X, np.float64), y


def _measure(library: str, setting: Setting, *split: np.ndarray) -> dict[str, Any]:
    X_train, X_test, y_train, y_test = split
    model = LIBRARIES[library][1](setting)
    fit_seconds = _seconds(lambda: model.fit(X_train, y_train))
    score = (accuracy_score if setting.task == "classification" else r2_score)(y_test, model.predict(X_test))
    predict_seconds = min(_seconds(lambda: model.predict(X_test)) for _ in range(2))  # YDF prepares on its first call
    nodes = count_nodes(library, model)
    return {"library": library, "fit": fit_seconds, "predict": predict_seconds, "score": score, "nodes": nodes}


def _seconds(action: Callable[[], object]) -> float:
    start = perf_counter()
    action()
    return perf_counter() - start
