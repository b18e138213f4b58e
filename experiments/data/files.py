"""Users' files: the format by extension, compressed or not."""

import io
import lzma
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.io.common import get_handle
from scipy.sparse import csr_array

from forestlab.core.errors import InputError, unknown
from forestlab.experiments.data.arff import Arff
from forestlab.experiments.data.delimited import read_delimited
from forestlab.experiments.data.options import Ambiguous, Options, options_path, read_options
from forestlab.experiments.data.table import Table, find_columns, split_target

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")
FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "delimited"),
    **dict.fromkeys((".txt", ".data", ".dat", ""), "text"),  # delimited or svmlight
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".arff", ".sparse_arff"), "arff"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".svm", ".svmlight", ".libsvm"), "svmlight"),
}
SVMLIGHT_START = re.compile(r"(\s*#.*\n|\s*[-+.\d]+ *\n)*\s*[-+.\deE]+\s+(qid:\d+\s+)?\d+:[-+.\d]")
IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|index|row([\W_]?(id|no|number|names?))?|unnamed: 0)|.*[a-z](Id|ID)")
MIN_COUNTED_ROWS = 20  # a shorter run of 1, 2, 3 may be chance


def read_file(path: Path, target: str | None) -> Table:
    options = read_options(path)
    own_target = target is None or target == options.target
    options = replace(options, target=target or options.target, task=options.task if own_target else None)
    try:
        table = _read(path, options)
    except Ambiguous as error:
        raise InputError(f"{error} Correct the file, or write {error.setting} in {options_path(path).name}.") from error
    table = _without_identifiers(table, options.keep)
    return replace(table, task=options.task or table.task, source=options.source or f"file {path.name}")


def read_parquet(file: Path | io.BytesIO, options: Options) -> Table:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file, page_checksum_verification=True) as parquet:
            frame = parquet.read().to_pandas(date_as_object=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"This is not a readable Parquet file: {error}") from error
    notes = [f"left out the index {name!r}" for name in frame.index.names if name is not None]
    frame.columns = pd.Index([str(name) for name in frame.columns.tolist()])
    return split_target(frame.reset_index(drop=True), options, notes)


def _read(path: Path, options: Options) -> Table:
    extension = (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()
    if extension not in FORMATS:
        raise unknown("file extension", extension, filter(None, FORMATS))
    kind = FORMATS[extension]
    if kind == "parquet":
        return read_parquet(io.BytesIO(_bytes(path)), options)
    if kind == "excel":
        from forestlab.experiments.data.excel import read_excel

        return read_excel(io.BytesIO(_bytes(path)), options)
    text = _text(_bytes(path), options.encoding)
    if kind == "arff":
        return Arff(text).read(options)
    if kind == "svmlight" or (kind == "text" and SVMLIGHT_START.match(text.read(4096))):
        return _read_svmlight(text, options)
    return read_delimited(text, options)


def _bytes(path: Path) -> bytes:
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as file:
            content = file.handle.read()
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"The file cannot be read or unpacked: {error}.") from error
    if not content:
        raise InputError("The file is empty.")
    return content


def _text(content: bytes, encoding: str | None) -> TextIO:
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(content, [encoding or "utf-8"], user_encodings=["windows-1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise Ambiguous("The file is not text in a known encoding.", 'encoding = "NAME"')
    return io.TextIOWrapper(io.BytesIO(decoded.unicode_markup.encode()), "utf-8")  # a quarter of StringIO's size


def _read_svmlight(text: TextIO, options: Options) -> Table:
    from sklearn.datasets import load_svmlight_file

    text.seek(0)
    try:
        X, y = load_svmlight_file(io.BytesIO(text.read().encode()))
    except (ValueError, OverflowError) as error:
        raise InputError(f"This is not valid svmlight, with lines such as '1 3:0.5 7:2': {error}.") from error
    return replace(split_target(pd.DataFrame({"label": y}), options), X=csr_array(X))


def _without_identifiers(table: Table, keep: list[str] | None) -> Table:
    """A row number gives away the label of a file that is sorted by class."""
    X = table.X
    if not isinstance(X, pd.DataFrame):
        return table
    columns = X.columns.tolist()
    found = {name for name in columns if IDENTIFIER.fullmatch(name) and _identifies_rows(X[name])}
    if len(columns) > 1 and _counts_rows(X[columns[0]]):
        found.add(columns[0])
    found -= find_columns(keep, [*columns, str(table.y.name)], "column to keep")
    names = [name for name in columns if name in found]
    notes = tuple(f"left out {name!r}, taken for a row identifier" for name in names)
    return replace(table, X=X.drop(columns=names), notes=table.notes + notes)


def _identifies_rows(column: pd.Series) -> bool:
    return column.is_unique and not (column.dtype.kind == "f" and (column % 1).any())


def _counts_rows(column: pd.Series) -> bool:
    """Whether it holds each row number once, from 0 or 1, in any order: shuffling the rows does not mend the leak."""
    if len(column) < MIN_COUNTED_ROWS or column.dtype.kind not in "iuf":
        return False
    numbers = np.sort(column.to_numpy(np.float64, na_value=np.nan))
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
