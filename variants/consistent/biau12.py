"""Biau's centred forest."""

from typing import ClassVar

from forestlab.core.estimators import Classifier, Growth, Parts, RandomFeatures, Regressor, Rows, Training
from forestlab.core.estimators.options import COUNT, FRACTION, row_count
from forestlab.core.rules import Floats, Node, below, cell_side, load_feature, rule, try_cut
from forestlab.variants.consistent.honesty import HonestForest
from forestlab.variants.registry import register


@rule
def midpoint_rule(node: Node, params: Floats) -> None:
    for _ in range(node.max_features):
        feature = below(node, node.n_features)
        low, high = cell_side(node, feature)
        if low < high:
            load_feature(node, feature)
            try_cut(node, low / 2 + high / 2)


class Biau12Forest(RandomFeatures, HonestForest):
    """Cells are halved breadth-first, along the best of `max_features` features drawn with replacement.

    This is the form that Denil et al. (2014) benchmark: all trees share one division into structure and estimation
    rows, and stop at `max_leaf_nodes` leaves, a count or a fraction of the rows (the paper's k_n).

    Ours: the number of candidates, and Gini gain for classification. The unit cube is the bounding box of the training
    rows. An empty leaf predicts as its nearest populated ancestor, not 0. Categories are shuffled and cut at random.
    """

    max_leaf_nodes: int | float = 0.2
    constraints: ClassVar = {"max_leaf_nodes": [COUNT, FRACTION]}

    def parts(self, data: Training) -> Parts:
        rows = Rows(structure_fraction=self.structure_fraction, shared_division=True)
        n_leaves = row_count(self.max_leaf_nodes, data)
        growth = Growth(
            "breadth", max_leaf_nodes=n_leaves, min_samples_split=0, min_samples_leaf=0, stop_at_purity=False
        )
        return Parts(midpoint_rule, max_features=self.n_candidates(data), rows=rows, growth=growth)


class Biau12ForestClassifier(Biau12Forest, Classifier):
    """`Biau12Forest` for classification, by majority vote."""

    voting: str = "hard"


class Biau12ForestRegressor(Biau12Forest, Regressor):
    """`Biau12Forest` for regression, which tries a third of the features by default."""

    max_features: int | float | str | None = 1 / 3


register(
    "biau12",
    classifier=Biau12ForestClassifier,
    regressor=Biau12ForestRegressor,
    family="consistent",
    citation="Biau (2012), Analysis of a random forests model, JMLR 13",
    fidelity="partial",
)
