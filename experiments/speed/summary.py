"""The benchmark's tables: median seconds with ratios to the fastest peer, then scores and tree sizes."""

import numpy as np
import pandas as pd
from rich.box import MARKDOWN
from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_summary(measurements: pd.DataFrame, console: Console) -> None:
    for threads, rows in measurements.groupby("threads"):
        for step in ("fit", "predict"):
            table = _times_and_ratios(rows, step)
            _print(console, f"{step.capitalize()}, {threads} thread(s): median milliseconds", table, "{:.2f}")
            if "ratio" in table:
                mean, least = np.exp(np.log(table["ratio"]).mean()), table["ratio"].min()
                console.print(f"Fastest peer ÷ forestlab: geometric mean {mean:.2f}, least {least:.2f}\n")
    for task, rows in measurements.groupby("task"):
        scores = _by_library(rows, "score", "mean")
        if "scikit-learn" in scores:
            nodes = _by_library(rows, "nodes", "mean")
            scores["nodes ÷ scikit-learn's"] = nodes["forestlab"] / nodes["scikit-learn"]
        scores.loc["mean"] = scores.mean()
        _print(console, "Accuracy" if task == "classification" else "R²", scores, "{:.4f}")


def _times_and_ratios(rows: pd.DataFrame, step: str) -> pd.DataFrame:
    table = 1000 * _by_library(rows, step, "median")
    if table.shape[1] > 1:
        table["ratio"] = table.drop(columns="forestlab").min(axis=1) / table["forestlab"]
    return table


def _by_library(rows: pd.DataFrame, value: str, average: str) -> pd.DataFrame:
    return rows.pivot_table(value, "dataset", "library", average, sort=False)


def _print(console: Console, title: str, frame: pd.DataFrame, number: str) -> None:
    table = Table("dataset", title=title, box=MARKDOWN)
    for name in frame:
        table.add_column(name, justify="right")
    for name, row in frame.iterrows():
        table.add_row(Text(name), *map(number.format, row))
    console.print(table)
