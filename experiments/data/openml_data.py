"""OpenML's datasets, tasks and suites, from the cache where it has them."""

import io
import re
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from forestlab.core.errors import InputError
from forestlab.experiments.data.arff import Arff
from forestlab.experiments.data.cache import cached
from forestlab.experiments.data.options import Options
from forestlab.experiments.data.table import Table
from forestlab.experiments.dataset import Split

EXHAUSTIVE = ("crossvalidation", "holdout", "leaveoneout")  # procedures whose every split uses every row


def dataset_id(name: str) -> int:
    if name.isdecimal():
        return int(name)
    if not re.fullmatch(r"\w[\w.(),-]*", name):
        raise InputError("Give an OpenML dataset's id or name, as in openml:31 or openml:credit-g.")
    return cached(f"name-{name}", lambda: (_client().download_dataset_id(name), b""))[0]


def suite_tasks(suite_id: int) -> list[int]:
    return cached(f"suite-{suite_id}", lambda: (_client().download_suite(suite_id), b""))[0]


def read_dataset(dataset_id: int, target: str | None, *, last_is_target: bool = False) -> Table:
    """`last_is_target` takes the last column where OpenML names no target."""
    facts, content = cached(f"dataset-{dataset_id}", lambda: _client().download_dataset(dataset_id))
    arff = Arff(io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig"))
    targets = _listed_columns([facts["target"] or ""], arff.names)
    if target is None and len(targets) != 1 and not last_is_target:
        found = f"several targets ({', '.join(targets)})" if targets else "no target"
        raise InputError(f"OpenML names {found} for this dataset. Choose one with target=.")
    # One of several targets could give another away.
    flagged = _listed_columns(facts["flagged"], arff.names) + (targets if len(targets) > 1 else [])
    table = arff.read(Options(target=target or next(iter(targets), None), ignore=flagged))
    notes = tuple(f"left out {name!r}, as OpenML asks" for name in flagged if name != table.y.name)
    source = f"OpenML dataset {dataset_id} ({facts['name']}, version {facts['version']})"
    return replace(table, source=source, openml_id=dataset_id, notes=notes)


def read_task(task_id: int, target: str | None) -> Table:
    facts, content = cached(f"task-{task_id}", lambda: _download_task(task_id))
    if target is not None and target.casefold() != facts["target"].casefold():
        raise InputError(f"This task predicts {facts['target']!r}. For {target!r}, use openml:{facts['dataset']}.")
    table = read_dataset(facts["dataset"], facts["target"])
    rows = np.load(io.BytesIO(content))
    splits = tuple(Split(r, f, rows[f"train-{r}-{f}"], rows[f"test-{r}-{f}"]) for r, f in facts["folds"])
    return replace(table, task=facts["task"], source=f"{table.source}, task {task_id}", official_splits=splits)


def _download_task(task_id: int) -> tuple[dict[str, Any], bytes]:
    facts, splits = _client().download_task(task_id)
    _check_splits(splits, facts, n_rows=len(read_dataset(facts["dataset"], facts["target"]).y))
    content = io.BytesIO()
    np.savez(content, **{f"{part}-{s.repeat}-{s.fold}": getattr(s, part) for s in splits for part in ("train", "test")})
    return facts | {"folds": [(split.repeat, split.fold) for split in splits]}, content.getvalue()


def _check_splits(splits: list[Split], facts: dict[str, Any], n_rows: int) -> None:
    """Splits have no checksum, and a file cut at the end of a line still parses."""
    if len(splits) < facts["splits"]:
        raise InputError(f"The download of the splits is incomplete: it has {len(splits)} of {facts['splits']}.")
    for split in splits:
        name = f"Repeat {split.repeat}, fold {split.fold} of the official splits"
        rows = np.union1d(split.train, split.test)
        if np.isin(split.test, split.train).any():
            raise InputError(f"{name} tests on training rows.")
        whole = len(rows) == n_rows or facts["procedure"] not in EXHAUSTIVE
        if not (whole and len(split.train) and len(split.test) and rows[0] >= 0 and rows[-1] < n_rows):
            raise InputError(f"{name} is incomplete, or is not for these {n_rows:,} rows.")


def _listed_columns(entries: list[str], names: list[str]) -> list[str]:
    """An entry of OpenML's metadata is a column's name, or several joined by commas and perhaps quoted."""
    pieces = {piece.strip(" '\"").casefold() for entry in entries if entry not in names for piece in entry.split(",")}
    return [name for name in names if name in entries or name.casefold() in pieces]


def _client() -> ModuleType:
    return import_module("forestlab.experiments.data.openml_client")
