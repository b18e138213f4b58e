"""Trees and forests. Nothing here knows a paper: a variant subclasses an estimator and returns its `Parts`."""

from forestlab.core.estimator import TreeEstimator
from forestlab.core.forest import BaggedForest, Forest
from forestlab.core.options import GreedyGrowth, RandomFeatures
from forestlab.core.parts import Growth, Parts, Training, View
from forestlab.core.sampling import Rows, all_rows, bootstrap, subsample
from forestlab.core.tasks import Classifier, Regressor

__all__ = [
    "BaggedForest",
    "Classifier",
    "Forest",
    "GreedyGrowth",
    "Growth",
    "Parts",
    "RandomFeatures",
    "Regressor",
    "Rows",
    "Training",
    "TreeEstimator",
    "View",
    "all_rows",
    "bootstrap",
    "subsample",
]
