"""Impurity and gain.

Squared error is Gini impurity in disguise: scale the node's targets to [0, 1], and read each as the share of its row
that belongs to the second of two classes. So one search serves both tasks, whatever the target's scale or offset.
"""

import numpy as np

from forestlab.core.jit.arrays import maximum, minimum
from forestlab.core.jit.compiler import inlined, kernel
from forestlab.core.jit.lanes import Lanes
from forestlab.core.jit.structs import Floats
from forestlab.core.search.node import Criterion, Example, Node

TIE = 1e-10
_SLIVER = 1e-15  # a smaller share of a node's weight is rounding error


@inlined
def class_term(criterion: Criterion, weight: float) -> float:
    """What a class of this weight adds to the sum that `purity` takes."""
    if not criterion.entropy:
        return weight * weight
    if 0 <= weight < criterion.n_xlogx:  # a difference of real weights can round below zero
        return criterion.xlogx[int(weight)]
    return weight * np.log2(weight) if weight > 0 else 0.0


@inlined
def purity(criterion: Criterion, terms: float, weight: float) -> float:
    """Minus weight times impurity, give or take a multiple of the weight, which cancels in every gain."""
    if criterion.entropy:
        return terms - class_term(criterion, weight)
    return minimum(terms / weight, weight) if weight > 0 else 0.0


@inlined
def spread(weight: float, side: Lanes) -> Lanes:
    """The product of the two sides' weights, kept above zero."""
    return maximum(side * (weight - side), _SLIVER * weight * weight)


@inlined
def two_class_gain(node: Node, amount: Lanes, side: Lanes) -> Lanes:
    """Gini gain when one side weighs `side`, and `amount` of that belongs to the second class."""
    excess = amount - side * (node.totals[1] * node.per_weight)
    return excess * excess * (2 * node.weight) / spread(node.weight, side)


@inlined
def tie_break(node: Node, right: Lanes) -> Lanes:
    """A nudge towards a column's lower cuts, so that rounding never decides between equal gains."""
    return right * (0.5 * node.tolerance * node.per_weight)


@kernel
def gain_of(node: Node, right: Floats) -> float:
    """The gain of sending these class weights right."""
    criterion, side, left_terms, right_terms, all_terms = node.criterion, 0.0, 0.0, 0.0, 0.0
    if node.n_classes == 2 and not criterion.entropy:
        return two_class_gain(node, right[1], right[0] + right[1])
    for c in range(node.n_classes):
        side += right[c]
        right_terms += class_term(criterion, right[c])
        left_terms += class_term(criterion, node.totals[c] - right[c])
        all_terms += class_term(criterion, node.totals[c])
    children = purity(criterion, right_terms, side) + purity(criterion, left_terms, node.weight - side)
    return children - purity(criterion, all_terms, node.weight)


@kernel
def describe_classes(node: Node, examples: Example) -> None:
    """Fill in the node's weights, classes and impurity."""
    totals, label, previous = node.totals, -1, -1.0
    weight = terms = 0.0
    totals[1] = 0.0  # a pure node is scored as two classes, one of them empty
    for i in range(node.size):
        example = examples[node.rows[i]]
        label, previous = label + (example.target > previous), example.target
        node.weights[i], node.labels[i], node.amounts[i] = example.weight, label, example.weight * label
        totals[label] = weight = weight + example.weight
    for c in range(label, -1, -1):  # from running totals to each class's own
        totals[c] -= totals[c - 1] if c else 0.0
        terms += class_term(node.criterion, totals[c])
    pure = 0.0 if node.criterion.entropy else weight
    _settle(node, label + 1, weight, pure - purity(node.criterion, terms, weight))


@kernel
def describe_targets(node: Node, examples: Example) -> float:
    """The same for regression. Returns the squared error that one unit of impurity or gain stands for."""
    rows, weights, amounts, low, high = node.rows, node.weights, node.amounts, np.inf, -np.inf
    for i in range(node.size):
        target = examples[rows[i]].target
        weights[i], amounts[i] = examples[rows[i]].weight, target
        low, high = minimum(target, low), maximum(target, high)
    span = high - low if high > low else 1.0
    weight = amount = squares = 0.0
    for i in range(node.size):
        share = (amounts[i] - low) / span
        amounts[i] = share * weights[i]
        weight, amount, squares = weight + weights[i], amount + amounts[i], squares + share * amounts[i]
    node.totals[0], node.totals[1] = weight - amount, amount
    _settle(node, 1 + (high > low), weight, 2 * (squares - amount * amount / weight))
    return span * span / 2


@inlined
def _settle(node: Node, n_classes: int, weight: float, impurity: float) -> None:
    node.n_classes, node.weight, node.per_weight = n_classes, weight, 1 / weight
    node.impurity = maximum(impurity, 0.0) if n_classes > 1 else 0.0
    node.tolerance = TIE * node.impurity
