"""The data-driven multinomial forest."""

import math
from typing import ClassVar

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
from forestlab.core.estimators.options import NON_NEGATIVE, PROBABILITY, SHARE, SIZE, WEIGHT_FRACTION, Size, row_count
from forestlab.core.rules import Floats, Node, rule, uniform
from forestlab.variants.classic.breiman import best_cut_rule
from forestlab.variants.consistent.multinomial import draw_split
from forestlab.variants.registry import register


@rule
def greedy_or_drawn_rule(node: Node, params: Floats) -> None:
    p, b1, b2 = params[0], params[1], params[2]
    if uniform(node) < p:
        best_cut_rule(node, params)
    else:
        draw_split(node, node.max_features, b1, b2)


class DMRF(RandomFeatures, OutOfBagForest):
    """Each tree keeps each row with probability `q`. A node splits like Breiman's with probability `p`, and otherwise
    like the multinomial forest, among the same `max_features` candidates.

    Ours: as in the multinomial forest, a node with at most `min_samples_leaf` rows (the paper's k_n) is a leaf. So is
    a pure node, unless `stop_at_purity` is off.
    """

    q: float = 1 - 1 / math.e
    p: float = 0.5
    b1: float = 5.0
    b2: float = 5.0
    min_samples_leaf: Size = 5
    min_weight_fraction_leaf: float = 0.0
    stop_at_purity: bool = True
    constraints: ClassVar = {
        "q": [SHARE],
        "p": [PROBABILITY],
        "b1": [NON_NEGATIVE],
        "b2": [NON_NEGATIVE],
        "min_samples_leaf": SIZE,
        "min_weight_fraction_leaf": [WEIGHT_FRACTION],
        "stop_at_purity": ["boolean"],
    }

    def parts(self, data: Training) -> Parts:
        rows = Rows(subsample, max(1, self.q * len(data.y)), by_coin=True)
        growth = Growth(
            min_samples_split=row_count(self.min_samples_leaf, data) + 1,
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            stop_at_purity=self.stop_at_purity,
        )
        return Parts(greedy_or_drawn_rule, (self.p, self.b1, self.b2), self.n_candidates(data), rows, growth)


class DMRFClassifier(DMRF, Classifier):
    """`DMRF` for classification, by majority vote."""

    voting: str = "hard"


class DMRFRegressor(DMRF, Regressor):
    """`DMRF` for regression."""


register(
    "dmrf",
    classifier=DMRFClassifier,
    regressor=DMRFRegressor,
    family="consistent",
    citation="Chen, Wang and Lei (2024), Data-driven multinomial random forest, Journal of Big Data 11",
    fidelity="partial",
)
