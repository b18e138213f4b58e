"""Rows of text cells, gathered into columns."""

from array import array
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from forestlab.core.errors import InputError

BATCH_CELLS = 200_000
MIN_BATCH_ROWS = 64

Row = tuple[int, list[str]]  # a line number and that line's cells


def gather_columns(rows: Iterable[Row], width: int) -> tuple[np.ndarray, list[pa.ChunkedArray]]:
    """The line numbers and the columns. Batches keep all but a few cells out of Python strings, which are large."""
    lines, batch = array("q"), []
    pieces: list[list[pa.Array]] = [[] for _ in range(width)]
    for line, cells in rows:
        if len(cells) != width:
            raise InputError(f"Line {line} has {len(cells)} fields where the header has {width}.")
        lines.append(line)
        batch.extend(cells)
        if len(batch) >= BATCH_CELLS and len(batch) >= MIN_BATCH_ROWS * width:
            _move(batch, pieces)
    _move(batch, pieces)
    return np.asarray(lines), [pa.chunked_array(column) for column in pieces]


def _move(batch: list[str], pieces: list[list[pa.Array]]) -> None:
    height = len(batch) // len(pieces)
    by_column = pa.array(batch, pa.string()).take(np.arange(len(batch)).reshape(height, len(pieces)).T.ravel())
    for j, column in enumerate(pieces):
        column.append(by_column.slice(j * height, height))
    batch.clear()
