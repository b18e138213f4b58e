"""Finding the row of column names among the first rows of a sheet."""

import re
from statistics import median_high

import pandas as pd

from forestlab.core.errors import InputError
from forestlab.experiments.data.cells import MISSING, MISSING_NUMBER
from forestlab.experiments.data.grid import Row
from forestlab.experiments.data.options import Ambiguous

MAX_COLUMNS = 50  # enough to tell names from data
NUMERIC = re.compile(r"[\W\d]*\d[\W\d]*([eE][+-]?\d+)?")
GAPS = frozenset(MISSING + MISSING_NUMBER)


def find_header(rows: list[Row], line: int | None) -> tuple[int, bool]:
    """The position of the table's first row, below any title, and whether that row holds names.

    `line` is the header's line number if the user gave it, with 0 for no header.
    """
    if line == 0:
        return 0, False
    if line is not None:
        positions = {number: position for position, (number, _) in enumerate(rows)}
        if line not in positions:
            raise InputError(f"The header is set to line {line}, which is empty or too far down.")
        return positions[line], True
    usual = median_high(_filled(cells) for _, cells in rows[len(rows) // 2 :])
    title_cells = min(usual - 1, max(2, usual // 2))
    start = next(position for position, (_, cells) in enumerate(rows) if _filled(cells) > title_cells)
    named = _holds_names([cells for _, cells in rows[start:]])
    if named is None or (start and not named):
        number = rows[start][0]
        raise Ambiguous(f"Line {number} could be column names or data.", f"header = {number} or header = 0 (for none)")
    return start, named


def _filled(cells: list[str]) -> int:
    """The first cell always counts, since a column of row names has no name."""
    return 1 + sum(bool(cell.strip()) for cell in cells[1:])


def _holds_names(rows: list[list[str]]) -> bool | None:
    """Whether the first row is unlike the rows below it; None if that cannot be told."""
    first, *body = rows
    if first[0] in ("", "0") and [cell for cell in first if cell] == [
        str(j) for j in range(len(first) - (not first[0]))
    ]:
        return True  # pandas' default names
    above_numbers, recurs = [], []
    for j in range(max(0, len(first) - MAX_COLUMNS), len(first)):
        top = first[j].strip()
        below = [cell for row in body if row != first and j < len(row) and (cell := row[j].strip()) not in GAPS]
        if top in GAPS or not below:
            continue
        numeric = sum(bool(NUMERIC.fullmatch(cell)) for cell in below) > len(below) / 2
        if numeric and (NUMERIC.fullmatch(top) or top not in below):
            above_numbers.append(top)
        elif len(set(below)) <= len(below) / 2 or top in below:
            recurs.append(top in below)
    if not above_numbers:
        return sum(recurs) <= len(recurs) / 2
    if not all(map(NUMERIC.fullmatch, above_numbers)):
        return True
    if any(recurs) or not recurs:
        return False
    # Numbers beside a word that never recurs: names if they count up, as years and wavelengths do.
    return pd.to_numeric(pd.Index(above_numbers), errors="coerce").is_monotonic_increasing or None
