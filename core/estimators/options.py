"""Groups of parameters that many variants share, under scikit-learn's names and with its meanings."""

import math
from numbers import Integral, Real
from typing import ClassVar

from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions

from forestlab.core.estimators.base import TreeEstimator
from forestlab.core.parts import Growth, Training

COUNT = Interval(Integral, 1, None, closed="left")
FRACTION = Interval(RealNotInt, 0, 1, closed="right")
PROPER_FRACTION = Interval(Real, 0, 1, closed="neither")
PROBABILITY = Interval(Real, 0, 1, closed="both")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")


class RandomFeatures(TreeEstimator):
    """Adds `max_features`: a count, a fraction of the features, "sqrt", "log2", or None for all."""

    max_features: int | float | str | None = "sqrt"
    constraints: ClassVar = {"max_features": [COUNT, FRACTION, StrOptions({"sqrt", "log2"}), None]}

    def n_candidates(self, data: Training) -> int:
        p, wanted = data.X.shape[1], self.max_features
        if wanted is None or isinstance(wanted, Integral):
            return min(int(wanted or p), 1 << 31)
        return max(
            1, int(math.sqrt(p) if wanted == "sqrt" else math.log2(p) if wanted == "log2" else float(wanted) * p)
        )


class GreedyGrowth(TreeEstimator):
    """Adds scikit-learn's limits on growth. With `max_leaf_nodes`, the best split in the tree is made first."""

    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    constraints: ClassVar = {
        "max_depth": [COUNT, None],
        "max_leaf_nodes": [Interval(Integral, 2, None, closed="left"), None],
        "min_samples_split": [Interval(Integral, 2, None, closed="left"), FRACTION],
        "min_samples_leaf": [COUNT, Interval(RealNotInt, 0, 1, closed="neither")],
        "min_weight_fraction_leaf": [Interval(Real, 0, 0.5, closed="both")],
        "min_impurity_decrease": [NON_NEGATIVE],
        "ccp_alpha": [NON_NEGATIVE],
    }

    def growth(self, data: Training) -> Growth:
        return Growth(
            order="depth" if self.max_leaf_nodes is None else "best",
            max_depth=self.max_depth,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_split=max(2, row_count(self.min_samples_split, data)),
            min_samples_leaf=row_count(self.min_samples_leaf, data),
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            min_impurity_decrease=self.min_impurity_decrease,
            ccp_alpha=self.ccp_alpha,
        )


def row_count(size: int | float, data: Training) -> int:
    """A whole number as it is, and a fraction as that share of the training rows, rounded up."""
    return min(int(size), 1 << 31) if isinstance(size, Integral) else math.ceil(size * len(data.y))
