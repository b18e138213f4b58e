"""The honest forest of Wager and Athey."""

import math
from numbers import Real
from typing import ClassVar

from sklearn.utils._param_validation import Interval

from forestlab.core.estimators import (
    Classifier,
    Growth,
    OutOfBagForest,
    Parts,
    RandomFeatures,
    Regressor,
    Rows,
    Training,
    subsample,
)
from forestlab.core.estimators.options import SIZE, Size, row_count
from forestlab.core.rules import Floats, Node, draw_feature, poisson, require_rows, rule, try_best_cut
from forestlab.variants.consistent.honesty import HonestTrees
from forestlab.variants.registry import register


@rule
def balanced_cut_rule(node: Node, params: Floats) -> None:
    require_rows(node, math.ceil(params[0] * node.size))
    n_candidates = max(1, poisson(node, node.max_features))
    while draw_feature(node, n_candidates):
        try_best_cut(node)


class HonestForest(RandomFeatures, HonestTrees, OutOfBagForest):
    """Honest trees on subsamples of `max_samples` rows, with a Poisson number of candidates and balanced cuts.

    Each child keeps the share `alpha` of its parent's structure rows, and at least `min_samples_leaf` of them. The
    mean number of candidates is `max_features`, by default grf's: the square root of the features plus 20, at most all.

    Ours: 100 trees, where grf has 2,000. An empty leaf predicts as its nearest ancestor that has rows, where grf prunes
    it. Classification uses Gini gain.
    """

    max_features: int | float | str | None = None
    max_samples: Size = 0.5
    min_samples_leaf: Size = 5
    alpha: float = 0.05
    constraints: ClassVar = {
        "max_samples": SIZE,
        "min_samples_leaf": SIZE,
        "alpha": [Interval(Real, 0, 0.5, closed="left")],
    }

    def parts(self, data: Training) -> Parts:
        n, p = data.X.shape
        mean = min(math.ceil(math.sqrt(p) + 20) if self.max_features is None else self.n_candidates(data), p)
        rows = Rows(subsample, min(row_count(self.max_samples, data), n), self.structure_fraction)
        growth = Growth(min_samples_leaf=row_count(self.min_samples_leaf, data), count_estimation=False)
        return Parts(balanced_cut_rule, [self.alpha], mean, rows, growth)


class HonestForestClassifier(HonestForest, Classifier):
    """`HonestForest` for classification, by majority vote."""

    voting: str = "hard"


class HonestForestRegressor(HonestForest, Regressor):
    """`HonestForest` for regression."""


register(
    "honest",
    classifier=HonestForestClassifier,
    regressor=HonestForestRegressor,
    family="consistent",
    citation="Wager and Athey (2018), Journal of the American Statistical Association 113",
    fidelity="partial",
)
