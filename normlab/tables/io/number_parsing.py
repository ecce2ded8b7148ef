"""Parse numbers with decimal marks, thousands separators and units; recognize missing values."""

import math
import re
from collections.abc import Iterable
from itertools import compress, islice

import numpy as np

MISSING_TOKENS = {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "\\n"}
# In a text column these may be valid values ("Garage: none"); in a numeric column they cannot.
NUMERIC_MISSING_TOKENS = MISSING_TOKENS | {
    *("-", "--", "---", "–", "—", ".", "..", "...", "…", "none", "nil", "missing", "unknown"),
    *("k.a.", "n.d.", "n/d", "n.v.", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}

UNIT = r"(?:[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪₫฿元%‰]|USD|EUR|GBP|CHF|JPY|CNY|INR|kr\.?|zł|Rs\.?)"
GROUPING_CHARACTERS = "'’ \u00a0\u202f\u2009"
OTHER_MARK = {".": ",", ",": "."}
MAX_NUMBER_LENGTH = 64  # the patterns are slow on long cells


def _compile_number_pattern(decimal: str) -> re.Pattern[str]:
    """Match 1234.5, 1,234.5, 12,34,567, -$1,234.50 and (12.5%), for one decimal mark."""
    separator = f"[{OTHER_MARK[decimal]}{GROUPING_CHARACTERS}]"
    integer = rf"[1-9]\d{{0,2}}(?:{separator}\d{{3}})+ | [1-9]\d?(?:,\d\d)+,\d{{3}} | \d+"
    return re.compile(
        rf"""(?P<sign>[-+−–]?) {UNIT}? \s* (?P<inner_sign>[-−]?) (?P<bracket>\()? {UNIT}?
        (?=[{decimal}]?\d) (?P<integer>{integer})? (?:[{decimal}](?P<fraction>\d*))?
        (?P<exponent>[eE][-+]?\d+)? \s* {UNIT}? (?(bracket)\)|(?P<end_sign>-?))""",
        re.VERBOSE,
    )


# Three patterns for each decimal mark, from the most general to the fastest.
ANY_NUMBER = {mark: _compile_number_pattern(mark) for mark in ".,"}
COMMON_NUMBER = {  # -1234.5, $1,234.50, 12 %
    mark: re.compile(
        rf"-?[$€£]?(?:\d{{1,20}}|[1-9]\d?\d?(?:[{OTHER_MARK[mark]}]\d{{3}}){{1,5}})"
        rf"(?:[{mark}]\d{{1,20}})?(?: ?[%€])?"
    )
    for mark in ".,"
}
FLOAT_LITERAL = {
    mark: re.compile(rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?") for mark in ".,"
}
AMBIGUOUS_NUMBER = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")  # 1,234 is either 1.234 or 1234
DIGIT = re.compile(r"\d")
FULL_WIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # １２．５ is 12.5
DELETE_GROUPING = str.maketrans("", "", ".," + GROUPING_CHARACTERS)


def is_float_literal(cell: str, decimal: str) -> bool:
    """Return whether `cell` is a number without units or grouping, which pandas can parse."""
    return len(cell) <= MAX_NUMBER_LENGTH and FLOAT_LITERAL[decimal].fullmatch(cell) is not None


def _match_number(cell: str, decimal: str) -> re.Match[str] | None:
    if len(cell) > MAX_NUMBER_LENGTH:
        return None
    text = cell if cell.isascii() else cell.translate(FULL_WIDTH_TO_ASCII)
    return ANY_NUMBER[decimal].fullmatch(text)


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number under either decimal mark."""
    return is_float_literal(cell, ".") or bool(_match_number(cell, ".") or _match_number(cell, ","))


def is_word(cell: str) -> bool:
    """Return whether `cell` is neither a number nor a missing value."""
    return cell.lower() not in NUMERIC_MISSING_TOKENS and not is_number(cell)


def parse_number(cell: str, decimal: str) -> float:
    """Return the number in `cell`, or NaN.

    >>> parse_number("$1,234.50", "."), parse_number("1.234,5 €", ","), parse_number("(12%)", ".")
    (1234.5, 1234.5, -12.0)
    """
    if is_float_literal(cell, decimal):
        return float(cell.replace(",", "."))
    match = _match_number(cell, decimal)
    if match is None:
        return math.nan
    integer = (match["integer"] or "0").translate(DELETE_GROUPING)
    magnitude = float(f"{integer}.{match['fraction'] or 0}{match['exponent'] or ''}")
    is_negative = match["sign"].strip("+") or any(match.group("inner_sign", "bracket", "end_sign"))
    return -magnitude if is_negative else magnitude


def parse_common_numbers(cells: list[str], decimal: str) -> np.ndarray:
    """Parse the common formats several times faster than `parse_number`; return NaN for others."""
    matches = map(COMMON_NUMBER[decimal].fullmatch, cells)
    is_common = np.fromiter(map(bool, matches), bool, len(cells))
    text = "\n".join(compress(cells, is_common.tolist()))
    for character in "$€£% " + OTHER_MARK[decimal]:
        text = text.replace(character, "")
    numbers = np.full(len(cells), np.nan)
    numbers[is_common] = [*map(float, text.replace(",", ".").split())]
    return numbers


def detect_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most unambiguous cells require, or None if there are none.

    >>> [detect_decimal_mark(cells) for cells in (["1,234", "2,5"], ["1,234,567"], ["1,234"])]
    [',', '.', None]
    """
    marked = (cell for cell in cells if "." in cell or "," in cell)
    votes = (bool(_match_number(cell, ".")) - bool(_match_number(cell, ",")) for cell in marked)
    nonzero_votes = list(islice(filter(None, votes), 200))
    return None if not nonzero_votes else "." if sum(nonzero_votes) >= 0 else ","


def strip_common_unit(cells: list[str]) -> list[str]:
    """Remove a unit suffix if all cells that contain a digit share it.

    >>> strip_common_unit(["70 kg", "65.5kg"]), strip_common_unit(["70 kg", "150 lb"])
    (['70', '65.5'], ['70 kg', '150 lb'])
    """
    quantities = filter(DIGIT.search, cells)
    first = next(quantities, "")
    unit = re.search(r"\d ?((°|[^\W\d])[\w/]{0,9})$", first[-MAX_NUMBER_LENGTH:])
    if unit and is_word(first) and all(cell.endswith(unit[1]) for cell in quantities):
        return [cell.removesuffix(unit[1]).rstrip() for cell in cells]
    return cells


def find_common_unit(cells: list[str]) -> str:
    """Return the unit or currency of the numbers in `cells`, or "".

    >>> [find_common_unit(cells) for cells in (["70 kg", "65.5kg"], ["5", "$1,200"], ["1,200"])]
    ['kg', '$', '']
    """
    if suffix := cells[0].removeprefix(strip_common_unit(cells)[0]).strip():
        return suffix
    return min(re.findall(UNIT, " ".join(cells).translate(FULL_WIDTH_TO_ASCII)), default="")


def find_unit(cell: str) -> str:
    """Return the unit of the number in `cell`, or "" if it has none or is not a number."""
    return find_common_unit([cell]) if is_number(strip_common_unit([cell])[0]) else ""


def is_compatible_unit(training_unit: str, unit: str) -> bool:
    """Return whether `unit` is the same, is omitted, or only adds a currency symbol.

    >>> [is_compatible_unit(*units) for units in [("kg", ""), ("", "$"), ("", "lb"), ("$", "€")]]
    [True, True, False, False]
    """
    is_currency = unit not in "%‰" and re.fullmatch(UNIT, unit) is not None
    return unit in ("", training_unit) or (is_currency and not training_unit)


def has_mixed_units(cells: list[str], decimal: str) -> bool:
    """Return whether the numbers are in different units: $5 and €5, or 5% and 0.05."""
    sample = filter(is_number, cells[:: len(cells) // 2000 + 1])
    units = set(re.findall(UNIT, " ".join(sample)))
    if units == {"%"}:
        unitless = [abs(parse_number(cell, decimal)) for cell in cells if "%" not in cell]
        return any(0 < value < 1 for value in unitless) and not any(value > 1 for value in unitless)
    return len(units) > 1


def are_digit_identifiers(cells: list[str]) -> bool:
    """Return whether parsing would lose leading zeros (01234) or digits (a card number)."""
    if not all(map(str.isdecimal, cells)):
        return False
    exceeds_float_precision = 2 * sum(len(cell) > 15 for cell in cells) > len(cells)
    return exceeds_float_precision or any(len(cell) > 2 and cell[0] == "0" for cell in cells)
