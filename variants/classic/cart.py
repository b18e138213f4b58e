"""A single CART tree."""

from forestlab.core.estimators import Classifier, GreedyGrowth, Parts, Regressor, Training
from forestlab.variants.classic.breiman import best_cut_rule
from forestlab.variants.registry import register


class Cart(GreedyGrowth):
    """One tree on all rows, taking the best cut of all features. `random_state` only breaks ties.

    Ours: as in scikit-learn, the tree is pruned only if `ccp_alpha` is set, and by impurity rather than error.
    Missing values go to the better side, in place of the book's surrogate splits.
    """

    def parts(self, data: Training) -> Parts:
        return Parts(best_cut_rule, growth=self.growth(data))


class CartClassifier(Cart, Classifier):
    """`Cart` for classification."""


class CartRegressor(Cart, Regressor):
    """`Cart` for regression."""


register(
    "cart",
    classifier=CartClassifier,
    regressor=CartRegressor,
    family="classic",
    citation="Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees",
    fidelity="partial",
)
