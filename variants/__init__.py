"""One module per published method, and the registry that names them."""

from forestlab.variants import baseline
from forestlab.variants.classic.bagging import BaggingForestClassifier, BaggingForestRegressor
from forestlab.variants.classic.breiman import BreimanForestClassifier, BreimanForestRegressor
from forestlab.variants.classic.breiman_rc import BreimanRCForestClassifier, BreimanRCForestRegressor
from forestlab.variants.classic.cart import CartClassifier, CartRegressor
from forestlab.variants.classic.extra_trees import ExtraTreesClassifier, ExtraTreesRegressor
from forestlab.variants.consistent.bernoulli import BernoulliForestClassifier, BernoulliForestRegressor
from forestlab.variants.consistent.biau12 import Biau12ForestClassifier, Biau12ForestRegressor
from forestlab.variants.consistent.denil import DenilForestClassifier, DenilForestRegressor
from forestlab.variants.consistent.dmrf import DMRFClassifier, DMRFRegressor
from forestlab.variants.consistent.honest import HonestForestClassifier, HonestForestRegressor
from forestlab.variants.consistent.multinomial import MultinomialForestClassifier, MultinomialForestRegressor
from forestlab.variants.registry import describe, make, names, register

__all__ = [
    "BaggingForestClassifier",
    "BaggingForestRegressor",
    "BernoulliForestClassifier",
    "BernoulliForestRegressor",
    "Biau12ForestClassifier",
    "Biau12ForestRegressor",
    "BreimanForestClassifier",
    "BreimanForestRegressor",
    "BreimanRCForestClassifier",
    "BreimanRCForestRegressor",
    "CartClassifier",
    "CartRegressor",
    "DMRFClassifier",
    "DMRFRegressor",
    "DenilForestClassifier",
    "DenilForestRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "HonestForestClassifier",
    "HonestForestRegressor",
    "MultinomialForestClassifier",
    "MultinomialForestRegressor",
    "baseline",
    "describe",
    "make",
    "names",
    "register",
]
