"""Result rows as `load_results` gives them, with scores chosen by the test."""

import json
from hashlib import sha256

import numpy as np
import pandas as pd


def job(variant, dataset, scores, params=None, task="classification", **columns):
    """The rows of one job, a fold for each score."""
    params, scores = params or {}, np.asarray(scores, dtype=float)
    metrics = {"accuracy": scores} if task == "classification" else {"rmse": scores}
    row = {
        "variant": variant,
        "setting": ", ".join(f"{name}={value}" for name, value in params.items()),
        "params": json.dumps(params),
        "family": "classic",
        "fidelity": "checked",
        "citation": "A citation",
        "dataset": dataset,
        "task": task,
        "data_hash": sha256(dataset.encode()).hexdigest(),
        "source": "generated",
        "openml_id": np.nan,
        "n_rows": 100,
        "n_features": 4,
        "protocol": "cv",
        "seed": 0,
        "repeat": 0,
        "fold": np.arange(len(scores)),
        "n_train": 90,
        "n_test": 10,
        "curve": "",
        "curve_x": np.nan,
        "code": "c0de00",
        "status": "ok",
        "error": "",
        "traceback": "",
        "fit_seconds": 0.5,
        "versions": json.dumps({"numpy": "2"}),
        "hardware": "cpu",
        "threads": 1,
        "command": "forestlab run",
        "created": pd.Timestamp("2020-01-01", tz="UTC"),
    }
    return pd.DataFrame(row | metrics | columns)


def sweep(variants, datasets, folds=5, task="classification", step=0.01, **columns):
    """Every variant on every dataset; each variant's mean is `step` above that of the one before."""
    rng = np.random.default_rng(0)
    jobs = []
    for dataset in datasets:
        level = rng.uniform(0.5, 0.65) + rng.normal(0, 0.02, folds)
        for i, variant in enumerate(variants):
            name, params = (variant, None) if isinstance(variant, str) else variant
            scores = level + step * i + rng.normal(0, 0.005) + rng.normal(0, 0.01, folds)
            seconds = rng.lognormal(i / 5 - 3, 0.3) * rng.lognormal(0, 0.05, folds)
            jobs.append(job(name, dataset, scores, params, task, **{"fit_seconds": seconds} | columns))
    return pd.concat(jobs, ignore_index=True)
