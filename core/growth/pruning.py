"""Minimal cost-complexity pruning (Breiman et al., 1984), with impurity as the cost, as in scikit-learn."""

from forestlab.core.growth.grove import Grove
from forestlab.core.jit.compiler import inlined, kernel

_GONE = -1


@kernel
def prune(grove: Grove) -> None:
    """Keep the smallest subtree that minimises its leaves' impurity plus `ccp_alpha` for each leaf."""
    forks, summaries = grove.node.forks, grove.summaries
    costs = grove.frontier.priorities  # the frontier is empty by now, so its arrays are free
    for at in range(grove.n_nodes - 1, -1, -1):  # children come after their parents
        costs[at] = summaries[at].impurity * summaries[at].weight / summaries[0].weight + grove.recipe.ccp_alpha
        left = at + forks[at].child
        if left > at and costs[left] + costs[left + 1] < costs[at]:
            costs[at] = costs[left] + costs[left + 1]
        else:
            forks[at].child = 0
    _drop_unreachable(grove)


@inlined
def _drop_unreachable(grove: Grove) -> None:
    node, places, kept = grove.node, grove.frontier.nodes, 0
    for at in range(grove.n_nodes):
        parent = node.cells[at].parent
        stays = at == 0 or (places[parent] != _GONE and node.forks[parent].child > 0)
        places[at], kept = kept if stays else _GONE, kept + stays
    for at in range(grove.n_nodes):
        to = places[at]
        if to != _GONE:
            child, source = node.forks[at].child, places[node.cells[at].source]
            node.forks[to], node.cells[to], node.kinds[to] = node.forks[at], node.cells[at], node.kinds[at]
            grove.summaries[to] = grove.summaries[at]
            node.forks[to].child, node.cells[to].source = places[at + child] - to if child else 0, source
    grove.n_nodes = kept
