"""An example of a new variant: cut each candidate feature at the middle of its values, and keep the best."""

from forestlab.core.estimators import BaggedForest, Classifier, Parts, RandomFeatures, Regressor, Training
from forestlab.core.rules import Floats, Node, all_cuts, draw_feature, rule, try_cut
from forestlab.variants import register


@rule
def median_rule(node: Node, params: Floats) -> None:
    while draw_feature(node, node.max_features):
        thresholds, _gains, count = all_cuts(node)
        try_cut(node, thresholds[int(params[0] * (count - 1))])


class MedianForest(RandomFeatures, BaggedForest):
    position: float = 0.5  # of the cut: 0 is the highest, 1 the lowest

    def parts(self, data: Training) -> Parts:
        return Parts(median_rule, [min(max(self.position, 0), 1)], self.n_candidates(data), self.rows(data))


class MedianForestClassifier(MedianForest, Classifier): ...


class MedianForestRegressor(MedianForest, Regressor): ...


register("median", classifier=MedianForestClassifier, regressor=MedianForestRegressor)
