"""Wilcoxon tests between pairs of methods, Holm's correction, and the groups that they cannot tell apart."""

from itertools import combinations

import numpy as np
from scipy import stats

ENUMERATED = 13  # up to here SciPy enumerates tied samples too, but takes about a second a pair


def wilcoxon(differences: np.ndarray) -> float:
    """The two-sided signed-rank p-value. Zero differences are dropped; if none remains, p is 1."""
    differences = differences[differences != 0]
    n = len(differences)
    if n == 0:
        return 1.0
    if n > ENUMERATED:
        return float(stats.wilcoxon(differences).pvalue)
    ranks = stats.rankdata(np.abs(differences))
    sums = np.zeros(1)
    for rank in ranks:
        sums = np.concatenate([sums + rank, sums - rank])
    return float(np.mean(np.abs(sums) >= abs(ranks @ np.sign(differences))))


def holm(p: np.ndarray) -> np.ndarray:
    """Step-down Holm adjustment of a family of p-values."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)


def groups(differs: np.ndarray) -> list[list[int]]:
    """The bars of a critical-difference diagram, for methods in rank order.

    Two methods share a group exactly when they do not differ. Pairwise tests need not follow the rank order, so
    after the runs of neighbours come groups that skip a method.
    """
    k = len(differs)
    found: list[list[int]] = []
    for first in range(k):
        last = first
        while last + 1 < k and not differs[last + 1, first : last + 1].any():
            last += 1
        if last > first and not (found and last <= found[-1][-1]):
            found.append(list(range(first, last + 1)))
    for a, b in combinations(range(k), 2):
        if not differs[a, b] and not any(a in group and b in group for group in found):
            found.append(_grow([a, b], differs))
    found.sort()
    return [group for group in found if not any(set(group) < set(other) for other in found)]


def _grow(group: list[int], differs: np.ndarray) -> list[int]:
    for method in range(len(differs)):
        if method not in group and not differs[method, group].any():
            group.append(method)
    return sorted(group)
