"""Scores as a function of training size, tree count or a swept parameter."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from forestlab.experiments.report.scores import Scores
from forestlab.experiments.report.sections import describe, distinct, value_order
from forestlab.experiments.report.wording import count
from forestlab.experiments.statistics.comparison import complete_part

AXES = {"train_size": ("Learning curves", "Training rows"), "n_trees": ("Tree-count curves", "Trees")}


class Average(NamedTuple):
    points: pd.DataFrame  # line, x, mean
    x_label: str
    description: str


@dataclass(frozen=True)
class Curves:
    name: str
    title: str
    x_label: str
    scores: Scores
    points: pd.DataFrame  # dataset, line, x, mean, sd, folds
    variants: dict[str, str]  # of each line, in the order of the legend
    categories: tuple[str, ...] = ()  # for values that are not numbers; x is then a place in this list
    sizes: bool = False  # x counts rows, so each dataset may have values of its own

    @cached_property
    def average(self) -> Average | None:
        """Every point averaged over the same datasets, if several share two values of x."""
        points, x_label = self.points, self.x_label
        if self.sizes and (shares := _as_shares(points)) is not None:
            points, x_label = shares, f"{x_label}, as a share of each dataset's largest size"
        coverage = points.groupby("x")["dataset"].transform("nunique")
        points = points[2 * coverage > points["dataset"].nunique()]
        table = complete_part(points.pivot(index="dataset", columns=["line", "x"], values="mean"))
        if len(table) < 2 or len(table.columns.unique("x")) < 2:
            return None
        relative = self.scores.relative  # a geometric mean gives a dataset's units no weight
        if relative and (table <= 0).any(axis=None):
            return None
        mean = np.exp(np.log(table).mean()) if relative else table.mean()
        description = f"{self.scores.label}, {'geometric ' * relative}mean over {count(len(table), 'dataset')}"
        return Average(mean.rename("mean").reset_index(), x_label, description)


def protocol_curves(scores: Scores) -> list[Curves]:
    """The curves that the protocol recorded."""
    rows = scores.measured(scores.section.complete)
    found = []
    for kind, group in rows[rows["curve"] != ""].groupby("curve"):
        values = group.groupby(["dataset", "method", "curve_x"])[scores.metric]
        points = values.agg(mean="mean", sd="std", folds="count").rename_axis(["dataset", "line", "x"]).reset_index()
        # As in the tables, a point needs every fold on which another method has a value.
        points = points[points["folds"] == points.groupby(["dataset", "x"])["folds"].transform("max")]
        variants = scores.section.methods["variant"]
        lines = variants[variants.index.isin(points["line"])].to_dict()
        found.append(Curves(f"{scores.key}_{kind}", *AXES[kind], scores, points, lines, sizes=kind == "train_size"))
    return found


def parameter_curves(scores: Scores) -> list[Curves]:
    """For each swept parameter, a line through every set of methods that differ in it alone."""
    methods = scores.section.methods.loc[scores.mean.columns[scores.mean.notna().any()]]
    params = {method: json.loads(text or "{}") for method, text in methods["params"].items()}
    names = sorted({name for setting in params.values() for name in setting})
    candidates = [_parameter_curves(scores, name, params) for name in names]
    return [curves for curves in candidates if curves is not None]


def _as_shares(points: pd.DataFrame) -> pd.DataFrame | None:
    """Sizes as shares of each dataset's largest, if they differ between datasets but are the same shares of each."""
    sizes = points.groupby("dataset")["x"]
    step, largest = sizes.rank(method="dense"), sizes.transform("max")
    share = (points["x"] / largest)[largest == largest.max()].groupby(step).first()
    shares = step.map(share)
    agree = ((shares * largest - points["x"]).abs() <= 2).all()  # sizes are rounded to whole rows
    return points.assign(x=shares) if agree and largest.nunique() > 1 else None


def _parameter_curves(scores: Scores, name: str, params: dict[str, dict[str, Any]]) -> Curves | None:
    lines = _lines(scores.section.methods, name, params)
    if not lines:
        return None
    values = {method: params[method][name] for _, members in lines.values() for method in members}
    categories = _categories(list(values.values()))
    parts = [
        pd.DataFrame({"mean": scores.mean[m], "sd": scores.sd[m], "folds": scores.count[m]})
        .rename_axis("dataset")
        .reset_index()
        .assign(line=line, x=categories.index(str(values[m])) if categories else values[m])
        for line, (_, members) in lines.items()
        for m in members
    ]
    points = pd.concat(parts).dropna(subset="mean")[["dataset", "line", "x", "mean", "sd", "folds"]]
    points = points.sort_values(["dataset", "line", "x"])
    variants = {line: variant for line, (variant, _) in lines.items()}
    stem = "".join(char if char.isalnum() else "_" for char in name)
    return Curves(f"{scores.key}_by_{stem}", f"Effect of {name}", name, scores, points, variants, categories)


def _lines(methods: pd.DataFrame, name: str, params: dict[str, dict[str, Any]]) -> dict[str, tuple[str, list[str]]]:
    """Each line's label, with its variant and its methods."""
    members = defaultdict(list)
    for method, setting in params.items():
        if name in setting:
            others = describe({key: value for key, value in setting.items() if key != name})
            members[methods.at[method, "variant"], others, methods.at[method, "code"]].append(method)
    keys = [key for key in members if len(members[key]) > 1]
    labels = pd.Series([f"{variant} ({others})" if others else variant for variant, others, _ in keys], dtype="str")
    labels = distinct(labels, pd.Series([f"code {code[:6]}" for *_, code in keys], dtype="str"))
    return {label: (key[0], members[key]) for label, key in zip(labels, keys, strict=True)}


def _categories(values: list[Any]) -> tuple[str, ...]:
    """Nothing if the values share a numeric axis. Counts and shares do not: max_features=1 is far from 1.0."""
    kinds = {type(value) for value in values}
    ambiguous = any(type(v) is int and v >= 1 for v in values) and all(0 < v <= 1 for v in values if type(v) is float)
    if kinds <= {int, float} and not (len(kinds) == 2 and ambiguous):
        return ()
    # None comes last, because as a depth or a number of features it means no limit.
    ordered = sorted(values, key=lambda value: (value is None, type(value).__name__, value_order(value)))
    return tuple(dict.fromkeys(map(str, ordered)))
