"""One form for each kind of column, so that equal values give equal models whatever stored them."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

from forestlab.core.errors import InputError

DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")
DAY_ZERO = pd.Timestamp("1899-12-30", tz="UTC").as_unit("s")  # a spreadsheet's, so dates equal their serial numbers


def as_column(column: pd.Series) -> pd.Series:
    """Float64 numbers, with dates and durations counted in days, or else categories."""
    kind = types.infer_dtype(column)
    if column.isna().all():
        return pd.Series(np.nan, index=column.index, name=column.name)
    if kind.startswith("date"):
        column = pd.to_datetime(column, utc=True).dt.as_unit("us") - DAY_ZERO
    if types.is_timedelta64_dtype(column):
        return column / pd.Timedelta(days=1)
    if kind in ("integer", "floating", "decimal"):
        return column.astype(np.float64)
    if kind in ("categorical", "string", "boolean", "bytes", "time"):
        return as_categories(column)
    raise InputError(f"Column {column.name!r} holds neither numbers, text nor dates, but {column.dropna().iloc[0]!r}.")


def as_categories(column: pd.Series) -> pd.Series:
    """The values that occur, as text in sorted order.

    A declared order would make scores depend on the file format, and the order of appearance would leak the label
    of a file that is sorted by class.
    """
    codes, values = pd.factorize(column)
    labels = [_label(value) for value in values.tolist()]
    rank = {label: code for code, label in enumerate(sorted(set(labels), key=_sort_key))}
    codes = np.array([*map(rank.get, labels), -1])[codes]
    categories = pd.Categorical.from_codes(codes, pd.Index(list(rank), dtype="str"))
    return pd.Series(categories, index=column.index, name=column.name)


def place(index: pd.Index, mask: np.ndarray | pd.Series) -> str:
    """Where the first marked row is, as "line 7" if the index knows and else by counting rows from 1."""
    position = int(np.argmax(mask))
    return f"{index.name} {index[position]}" if index.name else f"row {position + 1}"


def _label(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value + 0.0).removesuffix(".0") if isinstance(value, float) else str(value)


def _sort_key(label: str) -> tuple[float, str, str]:
    return float(label) if DECIMAL.fullmatch(label) else np.inf, label.casefold(), label
