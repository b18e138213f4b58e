"""The one predictor. Many (row, tree) walks advance in turn, so that their cache misses overlap and none branches."""

import numpy as np
from scipy import sparse

from forestlab.core.jit.compiler import inlined, kernel
from forestlab.core.jit.structs import Bytes, Floats, Ints, Longs, Struct
from forestlab.core.table import Matrix
from forestlab.core.threads import run_all
from forestlab.core.trees import CATEGORY_MASK, PROJECTION, Fork, Trees, goes_right, projected

_WALKS = 512  # under way at once
_CHUNK_CELLS = 1 << 16  # of X; a chunk of rows stays in cache while every tree passes over it
_LEAST_CHUNK, _MOST_CELLS = 256, 1 << 20
_SLOT_BITS = 10


class Walk(Struct):
    """A chunk of rows on its way through some trees."""

    forks: Fork
    kinds: Bytes
    extras: Floats
    roots: Longs  # by tree, like the next
    first_extras: Longs
    categorical: Bytes
    plain: bool  # whether every test is just `value > threshold`
    X: Floats
    n_rows: int
    n_features: int
    active: Longs  # the walks not yet at a leaf: a node, and in the low bits the walk's slot in the next four
    reached: Longs
    starts: Longs  # of the row in X
    rows: Ints
    trees: Ints
    skip: Bytes  # a bit for each tree and row, eight trees to a byte: pairs to leave out
    skip_stride: int  # 0 to leave none out
    hard: bool
    sums: Floats  # the votes, by row and class
    n_outputs: int
    leaves: Longs  # instead of votes, if n_outputs is 0: the leaf by row and tree
    n_trees: int


@kernel
def _walk_trees(walk: Walk, first: int, stop: int) -> None:
    """Trees come in order for each row, so that its sums round alike however the rows are shared out."""
    count = 0
    for tree in range(first, stop):
        for row in range(walk.n_rows):
            walk.rows[count], walk.trees[count], walk.starts[count] = row, tree, row * walk.n_features
            count += walk.skip_stride == 0 or not walk.skip[row * walk.skip_stride + (tree >> 3)] >> (tree & 7) & 1
            if count == _WALKS:
                _finish(walk, count)
                count = 0
    _finish(walk, count)


@kernel
def _finish(walk: Walk, count: int) -> None:
    forks, active, reached, n_active = walk.forks, walk.active, walk.reached, 0
    for slot in range(count):
        at = reached[slot] = walk.roots[walk.trees[slot]]
        active[n_active] = at << _SLOT_BITS | slot
        n_active += forks[at].child > 0
    while n_active:
        n_active = _step(walk, n_active, True) if walk.plain else _step(walk, n_active, False)
    if walk.n_outputs:
        _vote(walk, count)
    else:
        for slot in range(count):
            tree = walk.trees[slot]
            walk.leaves[walk.rows[slot] * walk.n_trees + tree] = reached[slot] - walk.roots[tree]


@inlined
def _step(walk: Walk, n_active: int, plain: bool) -> int:
    """Move every active walk down one level, and drop those that arrive."""
    forks, active, reached, starts, X, kept = walk.forks, walk.active, walk.reached, walk.starts, walk.X, 0
    for i in range(n_active):
        at, slot = active[i] >> _SLOT_BITS, active[i] & ((1 << _SLOT_BITS) - 1)
        fork, row = forks[at], X + starts[slot]
        at += fork.child + (row[fork.feature] > fork.threshold if plain else _test(walk, at, row, slot))
        reached[slot], active[kept] = at, at << _SLOT_BITS | slot
        kept += forks[at].child > 0
    return kept


@inlined
def _test(walk: Walk, at: int, row: Floats, slot: int) -> bool:
    fork, kind, extras = walk.forks[at], walk.kinds[at], walk.extras
    if kind > CATEGORY_MASK:
        extras = extras + walk.first_extras[walk.trees[slot]]
        if kind == PROJECTION:
            return projected(extras + fork.feature, row, walk.categorical) > fork.threshold
    return goes_right(kind, fork.threshold, row[fork.feature], extras)


@inlined
def _vote(walk: Walk, count: int) -> None:
    for slot in range(count):
        leaf, sums = walk.forks[walk.reached[slot]], walk.sums + walk.rows[slot] * walk.n_outputs
        if leaf.child == 0:
            sums[leaf.feature] += leaf.threshold
            continue
        pairs = walk.extras + (walk.first_extras[walk.trees[slot]] + leaf.feature)
        if walk.hard:
            sums[int(pairs[0])] += 1.0
        else:
            for j in range(0, -2 * leaf.child, 2):
                sums[int(pairs[j])] += pairs[j + 1]


class Predictor:
    """Sends rows through trees. X holds numbers and category codes, dense or as CSR."""

    def __init__(self, trees: Trees, categorical: np.ndarray, n_threads: int = 1) -> None:
        self.trees, self.categorical, self.n_threads = trees, categorical, n_threads

    def add_votes(self, X: Matrix, sums: np.ndarray, trees: range, hard: bool, skip: np.ndarray | None = None) -> None:
        """Add the trees' leaf values to `sums`, leaving out the (row, tree) pairs whose bits are set in `skip`."""
        by_row = {"sums": sums} if skip is None else {"sums": sums, "skip": skip}
        skip_stride = 0 if skip is None else skip.shape[1]
        self._run(X, trees, by_row, n_outputs=sums.shape[1], hard=hard, skip_stride=skip_stride)

    def leaves(self, X: Matrix) -> np.ndarray:
        """The index of each row's leaf within each tree."""
        leaves = np.empty((X.shape[0], len(self.trees)), np.int64)
        self._run(X, range(len(self.trees)), {"leaves": leaves}, n_trees=len(self.trees))
        return leaves

    def _run(self, X: Matrix, trees: range, by_row: dict[str, np.ndarray], **settings: int) -> None:
        n, p = X.shape
        n_threads = self.n_threads if n * len(trees) > 16 * _WALKS else 1
        size = max(1, min(max(_CHUNK_CELLS // p, _LEAST_CHUNK), _MOST_CELLS // p, -(-n // n_threads)))

        def walk_chunk(start: int) -> None:
            rows = slice(start, start + size)
            walk = self._new_walk(**{name: array[rows] for name, array in by_row.items()}, **settings)
            chunk = np.ascontiguousarray(X[rows].toarray() if sparse.issparse(X) else X[rows], np.float64)
            walk.X, walk.n_rows, walk.n_features = chunk, len(chunk), p
            walk.plain = self.trees.only_thresholds and not np.isnan(chunk.min())
            _walk_trees(walk, trees.start, trees.stop)

        run_all(walk_chunk, range(0, n, size), n_threads)

    def _new_walk(self, **fields: object) -> Walk:
        trees = self.trees
        (active, reached, starts), (rows, numbers) = np.empty((3, _WALKS), np.int64), np.empty((2, _WALKS), np.int32)
        return Walk(
            forks=trees.forks,
            kinds=trees.kinds,
            extras=trees.extras,
            roots=trees.roots,
            first_extras=trees.first_extras,
            categorical=self.categorical.view(np.uint8),
            active=active,
            reached=reached,
            starts=starts,
            rows=rows,
            trees=numbers,
            **fields,
        )
