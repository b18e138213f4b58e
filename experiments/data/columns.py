"""One form for each kind of column, so that equal values give equal models whatever stored them."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")


def as_feature(column: pd.Series) -> pd.Series:
    """Numbers, with dates and durations counted in days, or else categories."""
    if types.is_datetime64_any_dtype(column):
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if types.is_timedelta64_dtype(column):
        return column / pd.Timedelta(days=1)
    if types.is_any_real_numeric_dtype(column):
        return column.astype(np.float64)
    return as_categories(column)


def as_categories(column: pd.Series) -> pd.Series:
    """The values that occur, as text in sorted order.

    A declared order would make scores depend on the file format, and the order of appearance would leak the label
    of a file that is sorted by class.
    """
    codes, values = pd.factorize(column)
    labels = [_label(value) for value in values.tolist()]
    categories = pd.Index(sorted(set(labels), key=_sort_key), dtype="str")
    codes = np.append(categories.get_indexer(labels), -1)[codes]
    return pd.Series(pd.Categorical.from_codes(codes, categories), index=column.index, name=column.name)


def _label(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _sort_key(label: str) -> tuple[float, str, str]:
    return float(label) if DECIMAL.fullmatch(label) else np.inf, label.casefold(), label
