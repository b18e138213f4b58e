"""Numbers as people and spreadsheets write them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SPACES = " \u00a0\u202f"
SYMBOL = rf"^[$€£¥][{SPACES}]?|[{SPACES}]?[%$€£¥]$"
GROUP_MARKS = {".": f",'’{SPACES}", ",": f".'’{SPACES}"}  # between thousands, by decimal mark
NUMBER = {
    mark: rf"^[+\-−]?(((\d+|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
    r"|(?i:inf|infinity))$"
    for mark, groups in GROUP_MARKS.items()
}
# Wider than NUMBER: also "(1.5)", "1.5-", "$3" and "12 kg", which would make poor categories.
NUMBER_LIKE = rf"^[(+\-−$€£¥ ]*[.,]?\d[\d.,'’{SPACES}]*([eE][+-]?\d+)?([%$€£¥)\-]| \pL{{1,4}})?$"


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)


def decimal_marks(cells: pa.Array) -> set[str]:
    """The decimal marks that these cells prove: "1,5" proves the comma, "1,500" proves nothing."""
    cells = pc.replace_substring_regex(cells, SYMBOL, "")
    point, comma = matches(cells, NUMBER["."]), matches(cells, NUMBER[","])
    return {mark for mark, proof in ((".", point & ~comma), (",", comma & ~point)) if proof.any()}


def without_symbol(values: pa.Array) -> pa.Array:
    """Drop a currency or percent sign that all the values share."""
    symbol = re.search(SYMBOL, values[0].as_py()) if len(values) else None
    shared = symbol and matches(values, f"[{symbol[0].strip()}]").all()
    return pc.replace_substring_regex(values, SYMBOL, "") if shared else values


def to_floats(values: pa.Array, mark: str) -> np.ndarray:
    """The values of text that matches `NUMBER[mark]`."""
    plain = pc.replace_substring_regex(values, f"[{GROUP_MARKS[mark]}]", "")
    plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "−", "-")
    return plain.cast(pa.float64()).to_numpy()
