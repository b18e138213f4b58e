"""The forest of Denil, Matheson and de Freitas."""

from typing import ClassVar

from forestlab.core.estimators import Classifier, Growth, Parts, RandomFeatures, Regressor, Rows, Training
from forestlab.core.estimators.options import COUNT, SIZE, Size, row_count
from forestlab.core.rules import (
    Floats,
    Node,
    draw_feature,
    pick_rows,
    picked_range,
    poisson,
    restrict_cuts,
    rule,
    try_best_cut,
)
from forestlab.variants.consistent.honesty import HonestTrees
from forestlab.variants.registry import register


@rule
def sampled_range_rule(node: Node, params: Floats) -> None:
    mean, m = params[0], int(params[1])
    n_candidates = 1 + poisson(node, mean)
    if m < node.size:
        pick_rows(node, m)
    while draw_feature(node, n_candidates):
        if m < node.size and not node.column.categorical:
            low, high = picked_range(node)
            restrict_cuts(node, low, high)
        try_best_cut(node)


class DenilForest(RandomFeatures, HonestTrees):
    """Honest trees that search 1 + Poisson features, each within the range of `n_range_rows` random structure rows.

    A coin gives each row its role. A node takes the best cut that leaves each child `min_samples_leaf` estimation rows
    (the paper's k_n), and is a leaf only if there is none. `n_range_rows` is the paper's m.

    Ours: the Poisson mean is `max_features` - 1. Classification uses Gini gain. Categories have no range.
    """

    max_features: int | float | str | None = 1 / 3
    n_range_rows: int = 1000
    min_samples_leaf: Size = 5
    constraints: ClassVar = {"n_range_rows": [COUNT], "min_samples_leaf": SIZE}

    def parts(self, data: Training) -> Parts:
        rows = Rows(structure_fraction=self.structure_fraction, by_coin=True)
        growth = Growth(min_samples_leaf=row_count(self.min_samples_leaf, data), stop_at_purity=False)
        mean = min(self.n_candidates(data), 2 * data.X.shape[1]) - 1
        return Parts(sampled_range_rule, (mean, min(self.n_range_rows, len(data.y))), rows=rows, growth=growth)


class DenilForestClassifier(DenilForest, Classifier):
    """`DenilForest` for classification, by majority vote."""

    voting: str = "hard"


class DenilForestRegressor(DenilForest, Regressor):
    """`DenilForest` for regression."""


register(
    "denil",
    classifier=DenilForestClassifier,
    regressor=DenilForestRegressor,
    family="consistent",
    citation="Denil, Matheson and de Freitas (2014), Narrowing the gap: random forests in theory and in practice, ICML",
    fidelity="partial",
)
