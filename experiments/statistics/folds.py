"""Comparison of methods within one dataset."""

import numpy as np
from scipy import special


def corrected_t_test(differences: np.ndarray, test_to_train: float) -> np.ndarray:
    """Two-sided p-values of Nadeau and Bengio's corrected resampled t-test, with folds along the first axis.

    Training sets overlap, so the variance of the mean is taken as (1/folds + test rows / training rows) times that
    of a fold. One fold allows no test and gives NaN.
    """
    n = len(differences)
    if n < 2:
        return np.full(differences.shape[1:], np.nan)
    mean = differences.mean(axis=0)
    error = np.sqrt(differences.var(axis=0, ddof=1) * (1 / n + test_to_train))
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(mean == 0, 0, np.abs(mean) / error)
    return 2 * special.stdtr(n - 1, -t)
