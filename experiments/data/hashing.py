"""The content hash of a dataset."""

import hashlib
import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

BLOCK_CELLS = 1 << 20

# Some columns' non-zero cells: how many each column has, their rows and their values.
Cells = tuple[np.ndarray, np.ndarray, np.ndarray]


def content_hash(X: pd.DataFrame | csr_array, y: pd.Series) -> str:
    """A hash of the values, in row and column order, and of which columns are categorical.

    It ignores column names, storage types, dense or sparse form and the letter case of labels. Categories must be in
    the order that `as_categories` gives.
    """
    digest = hashlib.sha256(repr(tuple(map(int, X.shape))).encode())
    for part in (X, y.to_frame()):
        dense = isinstance(part, pd.DataFrame)
        digest.update(_hash_cells(_dense_cells(part) if dense else _sparse_cells(part)))
        digest.update(json.dumps(_labels(part) if dense else {}).encode())
    return digest.hexdigest()[:32]


def _hash_cells(blocks: Iterator[Cells]) -> bytes:
    """Each of the three arrays has a stream of its own, so that the division into blocks does not matter."""
    streams = [hashlib.sha256() for _ in range(3)]
    for counts, rows, values in blocks:
        streams[0].update(counts.astype("<u4").data)
        streams[1].update(rows.astype("<u4").data)
        streams[2].update(np.where(np.isnan(values), np.nan, values).astype("<f8").data)  # NaN has many bit patterns
    return b"".join(stream.digest() for stream in streams)


def _dense_cells(frame: pd.DataFrame) -> Iterator[Cells]:
    codes = {j: frame.iloc[:, j].cat.codes for j in _categorical(frame)}
    numbers = frame.copy(deep=False)
    for j, column in codes.items():
        numbers.isetitem(j, column)
    step = max(1, BLOCK_CELLS // len(frame))
    for start in range(0, frame.shape[1], step):
        block = numbers.iloc[:, start : start + step].to_numpy(np.float64).T
        filled = block != 0
        yield (
            filled.sum(axis=1),
            np.broadcast_to(np.arange(len(frame), dtype="<u4"), block.shape)[filled],
            block[filled],
        )


def _sparse_cells(matrix: csr_array) -> Iterator[Cells]:
    columns = matrix.tocsc(copy=True)
    columns.sum_duplicates()
    columns.eliminate_zeros()
    yield np.diff(columns.indptr), columns.indices, columns.data.astype(np.float64, copy=False)


def _categorical(frame: pd.DataFrame) -> dict[int, pd.CategoricalDtype]:
    return {j: dtype for j, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)}


def _labels(frame: pd.DataFrame) -> dict[int, list[str]]:
    return {j: [label.casefold() for label in dtype.categories.tolist()] for j, dtype in _categorical(frame).items()}
