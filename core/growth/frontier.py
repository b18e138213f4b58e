"""The order in which nodes are split."""

from forestlab.core.growth.grove import DEPTH_FIRST, Frontier, Grove
from forestlab.core.jit.compiler import inlined, kernel


@inlined
def push(grove: Grove, at: int, priority: float) -> None:
    frontier = grove.frontier
    if grove.recipe.order == DEPTH_FIRST:
        frontier.nodes[frontier.size] = at
    else:
        _sift_up(frontier, frontier.size, at, priority)
    frontier.size += 1


@inlined
def pop(grove: Grove) -> tuple[int, float]:
    """The next node and its priority."""
    frontier = grove.frontier
    frontier.size -= 1
    if grove.recipe.order == DEPTH_FIRST:
        return frontier.nodes[frontier.size], 0.0
    top = frontier.nodes[0], frontier.priorities[0]
    _refill_top(frontier)
    return top


@kernel
def _sift_up(heap: Frontier, hole: int, at: int, priority: float) -> None:
    while hole > 0 and heap.priorities[(hole - 1) // 2] < priority:
        parent = (hole - 1) // 2
        heap.nodes[hole], heap.priorities[hole], hole = heap.nodes[parent], heap.priorities[parent], parent
    heap.nodes[hole], heap.priorities[hole] = at, priority


@kernel
def _refill_top(heap: Frontier) -> None:
    """Sink the hole to the bottom, and fill it with the item that has dropped off the end."""
    hole, child = 0, 1
    while child < heap.size:
        child += (child + 1 < heap.size) & (heap.priorities[child + 1] > heap.priorities[child])
        heap.nodes[hole], heap.priorities[hole] = heap.nodes[child], heap.priorities[child]
        hole, child = child, 2 * child + 1
    _sift_up(heap, hole, heap.nodes[heap.size], heap.priorities[heap.size])
