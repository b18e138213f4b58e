"""Columns that a rule computes: sparse linear combinations of features."""

from forestlab.core.jit.compiler import inlined, kernel
from forestlab.core.jit.sorting import rank
from forestlab.core.jit.structs import Floats, Ints
from forestlab.core.search.columns import measure_column, start_column
from forestlab.core.search.node import Node
from forestlab.core.table import gather
from forestlab.core.trees import TERM, term_value


@inlined
def set_term(node: Node, i: int, feature: int, weight: float, centre: float) -> None:
    """Make weight * (x - centre) the i-th term of the next projection, which has at most one term per feature.

    A missing value counts as the centre. For a categorical feature, the centre seeds a random half of the categories.
    """
    term = node.projection.terms + (1 + TERM * i)
    term[0], term[1], term[2] = feature, weight, centre


@kernel
def load_projection(node: Node, n_terms: int) -> bool:
    """Load the sum of the terms as the column to cut, and tell whether it varies among the structure rows."""
    column, projection, size = node.column, node.projection, node.size
    projection.terms[0] = n_terms
    project(node, projection.terms, node.rows, size, projection.values)
    project(node, projection.terms, node.estimation_rows, node.n_estimation, projection.values + size)
    n_levels = rank(node.work.sorter, projection.values, size + node.n_estimation, column.keys, projection.levels)
    start_column(node, -1, projection.levels, n_levels)
    column.n_estimation = node.n_estimation
    for i in range(node.n_estimation):
        column.estimation_keys[i] = column.keys[size + i]
    return measure_column(node)


@kernel
def project(node: Node, terms: Floats, rows: Ints, count: int, sums: Floats) -> None:
    """Sum the terms for some rows, in the order that prediction will."""
    ranks = node.work.ranks
    for i in range(count):
        sums[i] = 0.0
    for t in range(int(terms[0]) if count else 0):
        term = terms + (1 + TERM * t)
        feature = node.table.features[int(term[0])]
        levels, categorical = node.table.levels + feature.first_level, feature.categorical
        gather(node.table, feature, rows, count, ranks)
        for i in range(count):
            sums[i] += term_value(term, levels[ranks[i]], categorical)
