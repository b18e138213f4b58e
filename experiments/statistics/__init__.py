"""Statistics for comparing methods. Tables of scores have a row per dataset and a column per method."""

from forestlab.experiments.statistics.bayesian import signed_rank
from forestlab.experiments.statistics.comparison import ALPHA, ROPE, Comparison
from forestlab.experiments.statistics.folds import corrected_t_test
from forestlab.experiments.statistics.pairwise import groups, holm, wilcoxon
from forestlab.experiments.statistics.ranks import Friedman, friedman, friedman_by_permutation
from forestlab.experiments.statistics.scales import settle

__all__ = [
    "ALPHA",
    "ROPE",
    "Comparison",
    "Friedman",
    "corrected_t_test",
    "friedman",
    "friedman_by_permutation",
    "groups",
    "holm",
    "settle",
    "signed_rank",
    "wilcoxon",
]
