"""From the rows of a text file or spreadsheet to a table."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forestlab.core.errors import InputError
from forestlab.experiments.data.cells import CellReader
from forestlab.experiments.data.grid import Row, gather_columns
from forestlab.experiments.data.header import find_header
from forestlab.experiments.data.numbers import decimal_marks
from forestlab.experiments.data.options import Ambiguous, Options
from forestlab.experiments.data.table import Table, column_roles, find_columns, split_target

SAMPLE_ROWS = 200


def read_sheet(rows: Iterable[Row], options: Options, *, unit: str, marks: set[str], assume_point: bool) -> Table:
    """`unit` is what the file calls a row. `marks` and `assume_point` are as in `CellReader`."""
    rows = (row for row in rows if "".join(row[1]).strip())
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError("The file is empty.")
    start, named = find_header(sample, options.header)
    (line, first), body = sample[start], sample[start + named :]
    notes = [f"skipped the title above {unit} {line}"] if start else []
    lines, cells = gather_columns(_below(first if named else None, chain(body, rows)), len(first))
    if not len(lines):
        raise InputError("There are no rows of data.")
    if not named:
        notes.append(f"{unit} {line} is data, not a header")
    columns = _named_columns(first if named else None, cells, line, notes)
    marks = marks | decimal_marks(pa.array([cell.strip() for _, row in body for cell in row]))
    reader = CellReader(pd.Index(lines, name=unit), options, set(options.decimal or marks), assume_point, notes)
    return split_target(_read_columns(columns, reader), options, notes)


def _below(header: list[str] | None, rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        if row[1] == header:
            raise InputError(f"Line {row[0]} repeats the header.")
        yield row


def _named_columns(
    header: list[str] | None, columns: list[pa.ChunkedArray], line: int, notes: list[str]
) -> list[tuple[str, pa.ChunkedArray]]:
    """Drops columns with neither a name nor values, and the row names that pandas and R write first."""
    named = []
    for j, cells in enumerate(columns):
        name = unicodedata.normalize("NFC", header[j].strip()) if header else ""
        if not name and pc.all(pc.equal(pc.utf8_trim_whitespace(cells), "")).as_py():
            continue
        if name or not header:
            named.append((name or f"column{j + 1}", cells))
        elif j == 0:
            notes.append("left out the unnamed first column, taken for row names")
        else:
            raise Ambiguous(f"Column {j + 1} has values but no name in line {line}.", "header = LINE")
    return named


def _read_columns(columns: list[tuple[str, pa.ChunkedArray]], reader: CellReader) -> pd.DataFrame:
    names = [name for name, _ in columns]
    _, ignored = column_roles(names, reader.options)
    verbatim = ignored | find_columns(reader.options.categorical, names, "categorical column")
    values = {name: reader.read(name, cells, verbatim=name in verbatim) for name, cells in columns}
    return pd.DataFrame(values, index=reader.index)
