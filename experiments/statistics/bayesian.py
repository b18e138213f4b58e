"""The Bayesian signed-rank test (Benavoli et al., ICML 2014)."""

import numpy as np
from threadpoolctl import threadpool_limits

PRIOR = 0.5  # weight of the pseudo-dataset on which the two methods are equal


def signed_rank(differences: np.ndarray, rope: float, samples: int = 10_000) -> np.ndarray:
    """For each row of differences a − b over datasets: P(a better), P(practically equal), P(b better).

    Differences within ±`rope` are practically equal. Each probability is the share of posterior samples in which
    that outcome is the likeliest of the three. The samples are seeded, and shared by the rows.
    """
    concentration = np.r_[PRIOR, np.ones(differences.shape[1])]
    weights = np.random.default_rng(0).dirichlet(concentration, samples).astype(np.float32)
    with threadpool_limits(1, "blas"):  # threads cost more than they save on such small products
        return np.array([_probabilities(np.r_[0.0, row], rope, weights) for row in differences]).reshape(-1, 3)


def _probabilities(differences: np.ndarray, rope: float, weights: np.ndarray) -> np.ndarray:
    means = np.round(np.add.outer(differences, differences) / 2, 12)
    above, below = (_mass(np.heaviside(side - rope, 0.5), weights) for side in (means, -means))
    likeliest = np.argmax([above, 1 - above - below, below], axis=0)
    return np.bincount(likeliest, minlength=3) / len(weights)


def _mass(region: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each sample's weight on the pairs of datasets in `region`."""
    return np.einsum("ij,ij->i", weights @ region.astype(np.float32), weights)
