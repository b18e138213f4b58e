"""The Friedman test, with Iman and Davenport's F statistic."""

from math import factorial, prod
from typing import NamedTuple

import numpy as np
from scipy import stats


class Friedman(NamedTuple):
    chi_square: float
    f: float
    df: tuple[int, int]
    p: float


def friedman(ranks: np.ndarray) -> Friedman:
    """Test whether the methods (columns) rank alike over the datasets (rows). Tied scores share their mean rank."""
    n, k = ranks.shape
    df = (k - 1, (k - 1) * (n - 1))
    centred = ranks - (k + 1) / 2
    total, between = float((centred**2).sum()), float((centred.sum(axis=0) ** 2).sum() / n)
    if total == 0:
        return Friedman(0.0, 0.0, df, 1.0)
    chi_square = n * (k - 1) * between / total
    if (ranks == ranks[0]).all():
        # F is infinite and would give p = 0; the exact chance that all datasets agree is known.
        ties = np.unique(ranks[0], return_counts=True)[1]
        return Friedman(chi_square, np.inf, df, (prod(map(factorial, ties)) / factorial(k)) ** (n - 1))
    f = (n - 1) * between / (total - between)
    return Friedman(chi_square, f, df, float(stats.f.sf(f, *df)))


def friedman_by_permutation(ranks: np.ndarray, shuffles: int = 9_999) -> float:
    """The p-value from seeded shuffles of each dataset's ranks. On few datasets the F test's is too small."""
    shuffled = np.random.default_rng(0).permuted(np.tile(ranks, (shuffles, 1, 1)), axis=2)
    as_extreme = (shuffled.sum(axis=1) ** 2).sum(axis=1) >= (ranks.sum(axis=0) ** 2).sum()
    return float((1 + as_extreme.sum()) / (1 + shuffles))
