"""Sentences that say what was compared, what was left out, and what the tests can show."""

from forestlab.experiments.report.scores import Scores
from forestlab.experiments.report.wording import count
from forestlab.experiments.statistics import ALPHA, friedman_by_permutation

NO_SCORES = "No job has a complete set of scores for the ranking metric."
FEW = 10  # below this many datasets, methods that rest on large samples are too sure


def exclusions(scores: Scores) -> list[str]:
    """Each method and dataset that the ranks and tests leave out, with the reason."""
    comparison, status, notes = scores.comparison, scores.status, []
    for method in comparison.excluded_methods:
        reasons = status[method][status[method] != "ok"].value_counts()
        why = ", ".join(f"{reason} on {count(n, 'dataset')}" for reason, n in reasons.items())
        notes.append(f"Left out of ranks and tests: method {method} ({why}).")
    for dataset in comparison.excluded_datasets:
        gaps = status.loc[dataset, comparison.methods]
        gaps = gaps[gaps != "ok"]
        why = "; ".join(f"{reason}: {', '.join(methods.index)}" for reason, methods in gaps.groupby(gaps))
        notes.append(f"Left out of ranks and tests: dataset {dataset} ({why}).")
    return notes


def imbalances(scores: Scores) -> list[str]:
    """What makes the comparison less even than it looks: methods that tuning passed by, or one model ranked twice."""
    methods = scores.section.methods
    if methods["protocol"].str.contains("tuned by").any():
        untuned = ", ".join(methods.index[methods["tuned"] == "{}"])
        return [f"Not tuned, for lack of a free parameter in the search space: {untuned}."] if untuned else []
    ranked = methods[methods.index.isin(scores.comparison.methods) & (methods["resolved_params"] != "")]
    twins = [list(names) for names in ranked.groupby(["variant", "code", "resolved_params"]).groups.values()]
    return [
        f"One model counts {len(names)} times in ranks and tests: {' = '.join(names)}." for names in twins if names[1:]
    ]


def limits(scores: Scores) -> list[str]:
    """Why there is too little data for a test, if there is."""
    comparison = scores.comparison
    n, k = len(comparison.datasets), len(comparison.methods)
    if k < 2:
        return ["Ranks and tests need two methods with results on the same datasets."]
    if n < 2:
        return ["Tests across datasets need two or more; the folds of one dataset are not independent samples."]
    if n < comparison.datasets_needed:
        return [
            f"Too few datasets for pairwise tests: {count(k, 'method')} need at least {comparison.datasets_needed} "
            f"before any pair can differ significantly, and there are {n}. That none does is no sign of equality."
        ]
    return []


def bayes_limits(scores: Scores) -> list[str]:
    """The test's prior weighs half a dataset, so a handful that agree already give probabilities near 1."""
    if (n := len(scores.comparison.datasets)) >= FEW:
        return []
    return [f"These probabilities rest on only {n} datasets, and overstate how sure one can be about other data."]


def omnibus(scores: Scores) -> list[str]:
    """The Friedman test's verdict. For two methods the pairwise test says it all."""
    comparison = scores.comparison
    if len(comparison.methods) < 3 or len(comparison.datasets) < 2:
        return []
    test = comparison.friedman
    p, evidence = test.p, f"with the Iman–Davenport correction: F({test.df[0]}, {test.df[1]}) = {test.f:.2f}"
    if test.f == float("inf"):
        evidence = "with every dataset ranking the methods alike"
    elif len(comparison.datasets) < FEW:
        p, evidence = friedman_by_permutation(comparison.ranks.to_numpy()), "by permutation, as datasets are few"
    verdict = "Mean ranks differ" if p < ALPHA else "Mean ranks are not shown to differ"
    return [f"{verdict} (Friedman test {evidence}; {f'p = {p:.2g}' if p > 1e-300 else 'p < 1e-300'})."]
