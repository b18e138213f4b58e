"""Where a node's rows and its cell lie. Nothing here looks at a label."""

import numpy as np

from forestlab.core.jit.compiler import kernel
from forestlab.core.jit.lanes import where
from forestlab.core.jit.random import below
from forestlab.core.jit.sorting import sort
from forestlab.core.jit.structs import Floats
from forestlab.core.search.node import Node
from forestlab.core.table import gather
from forestlab.core.trees import CATEGORY_MASK


@kernel
def value_range(node: Node) -> tuple[float, float]:
    """The least and greatest number in the loaded column among the node's structure rows."""
    column, high = node.column, node.column.high
    if column.has_missing:
        high = column.low
        for j in range(column.count):
            high = max(high, where(column.keys[j] < column.n_levels, column.keys[j], high))
    return column.levels[column.low], column.levels[high]


@kernel
def sorted_values(node: Node) -> tuple[Floats, int]:
    """The numbers in the loaded column among the node's structure rows, ascending, and how many they are."""
    column, items, values, count = node.column, node.work.sorter.items, node.cuts.thresholds, 0
    keys = node.work.ranks if column.feature >= 0 else column.keys
    if column.feature >= 0:  # afresh, with a key for every row
        gather(node.table, node.table.features[column.feature], node.rows, node.size, keys)
    for i in range(node.size):
        items[count] = keys[i] << 32 | i
        count += keys[i] < column.n_levels
    sort(node.work.sorter, items, count, column.n_levels)
    for i in range(count):
        values[i] = column.levels[items[i] >> 32]
    return values, count


@kernel
def pick_rows(node: Node, count: int) -> None:
    """Draw this many of the structure rows without replacement, or all if they are fewer, for `picked_range`."""
    node.n_picked = 0
    for i in range(node.size):
        node.picked[node.n_picked] = node.rows[i]
        node.n_picked += count >= node.size or below(node, node.size - i) < count - node.n_picked


@kernel
def picked_range(node: Node) -> tuple[float, float]:
    """The least and greatest number in the loaded feature among the picked rows; (inf, -inf) if there is none."""
    column, ranks, low, high = node.column, node.work.ranks, node.column.n_levels, -1
    gather(node.table, node.table.features[column.feature], node.picked, node.n_picked, ranks)
    for i in range(node.n_picked):
        low, high = min(low, ranks[i]), max(high, where(ranks[i] < column.n_levels, ranks[i], -1))
    return (column.levels[low], column.levels[high]) if high >= 0 else (np.inf, -np.inf)


@kernel
def cell_side(node: Node, feature: int) -> tuple[float, float]:
    """The ends of the node's cell along a numeric feature. The root's cell is the training rows' bounding box."""
    described, at = node.table.features[feature], node.at
    levels = node.table.levels + described.first_level
    low, high = levels[0], levels[max(described.n_levels - 1, 0)]
    while at > 0:
        parent = node.cells[at].parent
        fork = node.forks[parent]
        if fork.feature == feature and node.kinds[parent] < CATEGORY_MASK:
            cut = min(max(fork.threshold, low), high)
            low, high = (low, cut) if at == parent + fork.child else (cut, high)
        at = parent
    return low, high
