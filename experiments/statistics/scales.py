"""Scores put on a scale that datasets share."""

import numpy as np
import pandas as pd


def settle(scores: pd.DataFrame) -> pd.DataFrame:
    """Give one value to the scores in a row that differ only by floating-point noise.

    Equal fold scores summed in another order differ in the last bit, which would otherwise count as a win.
    """
    values = scores.to_numpy(dtype=float)
    close = np.isclose(values[:, :, None], values[:, None, :], rtol=1e-12, atol=0)
    lowest = np.where(close, values[:, None, :], np.inf).min(axis=2, initial=np.inf)
    return pd.DataFrame(np.where(np.isfinite(values), lowest, values), scores.index, scores.columns)


def difference(a: np.ndarray, b: np.ndarray, relative: bool) -> np.ndarray:
    """a − b; if `relative`, as a share of their mean size, so that a dataset's units carry no weight."""
    size = (np.abs(a) + np.abs(b)) / 2 if relative else np.ones_like(a)
    # Rounding lets 0.95 − 0.94 tie with 0.85 − 0.84.
    return np.round((a - b) / np.where(size > 0, size, 1), 12)


def normalise(gains: pd.DataFrame) -> pd.DataFrame:
    """Map each row's highest value to 1 and its lowest to 0. Where all tie, all are best."""
    low, high = gains.min(axis=1), gains.max(axis=1)
    return gains.sub(low, axis=0).div(high - low, axis=0).fillna(1.0)


def bootstrap_interval(scores: pd.DataFrame, resamples: int = 10_000) -> pd.DataFrame:
    """The 95% percentile interval of each column's mean, over resampled rows. One row gives no interval."""
    n = len(scores)
    shares = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), resamples) / n
    bounds = np.quantile(shares @ scores.to_numpy(), [0.025, 0.975], axis=0).T
    return pd.DataFrame(bounds if n > 1 else np.nan, scores.columns, ["low", "high"])
