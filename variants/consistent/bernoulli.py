"""The Bernoulli forest."""

from typing import ClassVar

from forestlab.core.estimators import Classifier, Growth, Parts, RandomFeatures, Regressor, Rows, Training
from forestlab.core.estimators.options import PROBABILITY, SIZE, Size, row_count
from forestlab.core.rules import Floats, Node, draw_feature, rule, try_best_cut, try_random_cut, uniform
from forestlab.variants.consistent.honesty import HonestTrees
from forestlab.variants.registry import register


@rule
def bernoulli_rule(node: Node, params: Floats) -> None:
    p1, p2 = params[0], params[1]
    n_candidates = 1 if uniform(node) < p1 else node.max_features
    while draw_feature(node, n_candidates):
        if uniform(node) < p2:
            try_random_cut(node)
        else:
            try_best_cut(node)


class BernoulliForest(RandomFeatures, HonestTrees):
    """Honest trees in which two Bernoulli trials make a little of Breiman's greed random.

    With probability `p1` a node has one candidate feature instead of `max_features`, and with probability `p2` a
    candidate's cut is random instead of the best. Each leaf keeps `min_samples_leaf` estimation rows (the paper's k_n).

    Ours: the second trial is drawn for each candidate. A random cut is uniform over the range of the node's structure
    rows and is dropped if it breaks k_n; a best cut is the best of those that keep it. A node whose structure rows are
    pure is a leaf, unless `stop_at_purity` is off.
    """

    p1: float = 0.05
    p2: float = 0.05
    min_samples_leaf: Size = 5
    stop_at_purity: bool = True
    constraints: ClassVar = {
        "p1": [PROBABILITY],
        "p2": [PROBABILITY],
        "min_samples_leaf": SIZE,
        "stop_at_purity": ["boolean"],
    }

    def parts(self, data: Training) -> Parts:
        rows = Rows(structure_fraction=self.structure_fraction)
        growth = Growth(min_samples_leaf=row_count(self.min_samples_leaf, data), stop_at_purity=self.stop_at_purity)
        return Parts(bernoulli_rule, (self.p1, self.p2), self.n_candidates(data), rows, growth)


class BernoulliForestClassifier(BernoulliForest, Classifier):
    """`BernoulliForest` for classification, by majority vote."""

    voting: str = "hard"


class BernoulliForestRegressor(BernoulliForest, Regressor):
    """`BernoulliForest` for regression."""


register(
    "bernoulli",
    classifier=BernoulliForestClassifier,
    regressor=BernoulliForestRegressor,
    family="consistent",
    citation="Wang et al. (2018), Bernoulli random forests, IEEE TNNLS 29(8)",
    fidelity="partial",
)
