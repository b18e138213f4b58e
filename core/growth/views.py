"""Trees that grow on projected columns. They are stored as projection splits, with only the columns that they use."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from forestlab.core.errors import InputError
from forestlab.core.jit.compiler import kernel
from forestlab.core.jit.structs import Bytes, Floats, Longs, Struct
from forestlab.core.parts import Training, View
from forestlab.core.trees import PROJECTION, Trees, projected


class _Job(Struct):
    X: Floats
    n_rows: int
    n_features: int
    categorical: Bytes
    terms: Floats
    starts: Longs
    n_columns: int
    columns: Floats


def view_terms(view: View, n_features: int) -> list[np.ndarray]:
    """Each projected column as it is stored in a tree."""
    matrix = sparse.csc_array(view.projection)
    centres = np.zeros(n_features) if view.centres is None else np.asarray(view.centres)
    if matrix.shape[0] != n_features or centres.shape != (n_features,):
        raise InputError(f"A view's projection and centres need a row for each of the {n_features} features.")
    terms = np.column_stack([matrix.indices, matrix.data, centres[matrix.indices]])
    return [np.append(len(column), column).astype(np.float64) for column in np.split(terms, matrix.indptr[1:-1])]


def project_rows(data: Training, terms: list[np.ndarray]) -> np.ndarray:
    """The projected columns, rounded exactly as prediction will round them."""
    X = np.ascontiguousarray(data.X.toarray() if sparse.issparse(data.X) else data.X, np.float64)
    columns, starts = np.empty((len(X), len(terms))), np.cumsum([0, *map(len, terms)])
    job = _Job(X=X, n_rows=len(X), n_features=X.shape[1], categorical=data.categorical.view(np.uint8))
    job.terms, job.starts, job.n_columns, job.columns = np.concatenate(terms), starts, len(terms), columns
    _project(job)
    return columns


@kernel
def _project(job: _Job) -> None:
    for row in range(job.n_rows):
        for j in range(job.n_columns):
            value = projected(job.terms + job.starts[j], job.X + row * job.n_features, job.categorical)
            job.columns[row * job.n_columns + j] = value


def as_projections(tree: Trees, terms: list[np.ndarray]) -> Trees:
    """Rewrite one tree's splits on projected columns as splits on the original features."""
    splits, forks, kinds = tree.splits(), tree.forks.copy(), tree.kinds.copy()
    used, which = np.unique(forks["feature"][splits], return_inverse=True)
    pools = [tree.extras, *(terms[column] for column in used)]
    forks["feature"][splits], kinds[splits] = np.cumsum([len(pool) for pool in pools])[which], PROJECTION
    extras = np.concatenate(pools)
    return replace(tree, forks=forks, kinds=kinds, extras=extras, n_extras=np.array([len(extras)]))
