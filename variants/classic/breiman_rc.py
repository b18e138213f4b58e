"""Breiman's forest of random linear combinations."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from forestlab.core.estimators import BaggedForest, Classifier, GreedyGrowth, Parts, RandomFeatures, Regressor, Training
from forestlab.core.estimators.options import COUNT
from forestlab.core.rules import (
    Floats,
    Node,
    below,
    draw_feature,
    has_split,
    inlined,
    is_categorical,
    load_projection,
    rule,
    set_term,
    try_best_cut,
    uniform,
)
from forestlab.variants.registry import register


@rule
def combination_rule(node: Node, params: Floats) -> None:
    n_terms, means, deviations = int(params[0]), params + 1, params + 1 + node.n_features
    for _ in range(node.max_features):
        for term in range(n_terms):
            feature, weight = _another_feature(node, term), 2 * uniform(node) - 1
            if is_categorical(node, feature):
                set_term(node, term, feature, weight, below(node, 1 << 31))
            else:
                set_term(node, term, feature, weight / deviations[feature], means[feature])
        if load_projection(node, n_terms):
            try_best_cut(node)
    if not has_split(node) and draw_feature(node, 1):
        try_best_cut(node)


@inlined
def _another_feature(node: Node, n_drawn: int) -> int:
    drawn = node.scratch
    while True:
        feature, repeated = below(node, node.n_features), False
        for i in range(n_drawn):
            repeated |= drawn[i] == feature
        if not repeated:
            drawn[n_drawn] = feature
            return feature


class BreimanRCForest(RandomFeatures, GreedyGrowth, BaggedForest):
    """Forest-RC: each tree grows on a bootstrap sample, taking the best cut of `max_features` random sums.

    A sum has `n_terms` standardised features, with weights uniform on [-1, 1]. The paper tries 2 or 8 sums.

    Ours: a missing value counts as the training mean, and a category as 1 or -1 by a fair coin. If no sum can be cut,
    as is common in sparse data, the node takes the best cut of one feature that varies.
    """

    max_features: int | float | str | None = 8
    n_terms: int = 3
    constraints: ClassVar = {"n_terms": [COUNT]}

    def parts(self, data: Training) -> Parts:
        from sklearn.preprocessing import StandardScaler  # slow to import

        # Always sparse, so that sums round alike for any storage. A column may hold no number at all.
        with np.errstate(all="ignore"):
            scaler = StandardScaler(with_mean=False).fit(sparse.csr_array(data.X.astype(np.float64)))
        params = np.concatenate([[min(self.n_terms, data.X.shape[1])], scaler.mean_, scaler.scale_])
        return Parts(combination_rule, params, self.n_candidates(data), self.rows(data), self.growth(data))


class BreimanRCForestClassifier(BreimanRCForest, Classifier):
    """`BreimanRCForest` for classification."""


class BreimanRCForestRegressor(BreimanRCForest, Regressor):
    """`BreimanRCForest` for regression."""


register(
    "breiman_rc",
    classifier=BreimanRCForestClassifier,
    regressor=BreimanRCForestRegressor,
    family="classic",
    citation="Breiman (2001), Random forests, Machine Learning 45",
    fidelity="partial",
)
