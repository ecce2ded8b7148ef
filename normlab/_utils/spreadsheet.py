"""Escape CSV cells that a spreadsheet would evaluate as formulas.

The grading page bundles this module, so it must not import pandas at run time.
"""

import re
from collections.abc import Hashable
from typing import TYPE_CHECKING
from unicodedata import normalize

if TYPE_CHECKING:
    import pandas as pd

FORMULA_PREFIX = re.compile(r"\s*[-+=@＝＋－＠]")
LETTER = re.compile(r"[^\W\d]")
CALL_OR_LINK = re.compile(r"[(|!\[]")  # SUM(A1), cmd|' /C calc'!A0, [book]sheet
ARITHMETIC = re.compile(r"\d[+*^]\d")


def find_formulas(frame: pd.DataFrame) -> dict[Hashable, str]:
    """Return the first formula of each column that has one in its cells or its name."""
    formulas = {name: name for name in frame if is_formula(name)}
    for name, column in frame.select_dtypes(exclude="number").items():
        if formula := next(filter(is_formula, column.unique()), None):
            formulas[name] = formula
    return formulas


def escape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Apply `escape_cell` to each column name and cell of `frame`."""
    escaped = frame.set_axis(range(frame.shape[1]), axis=1)  # by position: names may repeat
    for position, column in escaped.select_dtypes(exclude="number").items():
        if any(map(is_formula, column.unique())):
            escaped[position] = column.astype(object).map(escape_cell)
    return escaped.set_axis([escape_cell(name) for name in frame.columns], axis=1)


def escape_cell(cell: Hashable) -> Hashable:
    """Prefix `cell` with an apostrophe if it is a formula.

    >>> escape_cell("=1+1"), escape_cell("-3.5"), escape_cell("-")
    ("'=1+1", '-3.5', '-')
    """
    return f"'{cell}" if is_formula(cell) else cell


def is_formula(cell: object) -> bool:
    """Return whether a spreadsheet could evaluate `cell`.

    >>> [is_formula(cell) for cell in ("=A1", "+SUM(A1)", "-2+3", "+ve", "@ann", "+1 (555) 0100")]
    [True, True, True, False, False, False]
    """
    if not (isinstance(cell, str) and FORMULA_PREFIX.match(cell)):
        return False
    text = normalize("NFKC", cell).strip()
    if text.startswith("="):
        return len(text) > 1
    return bool((LETTER.search(text) and CALL_OR_LINK.search(text)) or ARITHMETIC.search(text))
