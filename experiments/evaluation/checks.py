"""Checks on the numbers in a configuration."""

import math
from typing import Any

from forestlab.core.errors import InputError


def require_integer(option: str, value: Any, least: int = 1, most: float = math.inf) -> None:
    if type(value) is not int or value < least:
        raise InputError(f"{option} must be a whole number of at least {least}, not {value!r}.")
    if value > most:
        raise InputError(f"{option} must be at most {most}, not {value}.")


def row_count(option: str, size: Any, total: int, most: int) -> int:
    """The number of rows meant by `size`: a share of `total` if it is a float, else a count."""
    count = math.ceil(round(size * total, 6)) if type(size) is float and 0 < size <= 1 else size
    if type(count) is not int or not 1 <= count <= most:
        raise InputError(f"{option} must be a share or a number of rows that gives 1 to {most} rows, not {size!r}.")
    return count
