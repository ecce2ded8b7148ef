"""Match column names, and infer each column's role: a measurement, category, ID, date or text."""

import re
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum
from unicodedata import category, normalize

import numpy as np
import pandas as pd

from normlab.errors import UserError, require
from normlab.formatting import format_list, quote_name

MAX_CATEGORY_COUNT = 20  # this many distinct values can be categories even in a small table
MIN_GROUP_COUNT = 5  # an ID with fewer values is probably a category, such as sex_id
MAX_SMALL_SAMPLE = 20  # so few values show no reliable pattern

# These patterns match the result of convert_to_words.
SUBJECT = "patient|subject|subj|participant|person|user|customer|student|mouse|rat|donor|speaker"
SUBJECT_ID_PATTERN = re.compile(rf"^({SUBJECT}|animal) ?(id|no|nr|number|code)$")
GROUP_NAME_PATTERN = re.compile(
    rf"^id\b|\b(id|uuid|guid|编号|学号)$|^({SUBJECT})$|{SUBJECT_ID_PATTERN.pattern}"
)
ID_NAME_PATTERN = re.compile(
    r"^id\b|\b(id|uuid|guid|zip|zipcode|postcode|(?<!of )code|phone|isbn|ssn|编号|序号|学号)$"
    rf"|^({SUBJECT}|row)id$|\b(account|phone|serial|id|code) (no|number)$"
)
COUNTER_NAME_PATTERN = re.compile(r"\b(no|nr|num|number|index|idx|row|key|serial|rownames)$")
UNNAMED_PATTERN = re.compile(r"(col ?|unnamed )?\d*")
MEASUREMENT_NAME_PATTERN = re.compile(
    r"\b(x\d*|t|year|age|month|week|day|hour|minute|second|time"
    r"|dose|level|depth|price|size|population|experience)s?\b"
)
DATE_NAME_PATTERN = re.compile(r"\b(date|datetime|timestamp)\b")

# These patterns match cells.
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE_PATTERN = re.compile(
    rf"(?i)(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}[-/](\d\d|q\d)|\d{{4}}年\d\d?月(\d\d?日)?"
    rf"|(\d\d?[- ])?{MONTH}[- ](\d\d?,? )?\d{{2,4}})([ t,]+\d\d?[:.]\d\d.*)?"
)
TIME_PATTERN = re.compile(r"(?i)\d\d?(:\d\d(:\d\d(\.\d+)?)?|\.\d\d\.\d\d)( ?[ap]m)?")
MISSING_CODE_PATTERN = re.compile(r"-1|-?9{2,}(\.9+)?|-[1-9]00+|-(777+|888+)")


class ColumnKind(StrEnum):
    """What a column contains."""

    NUMBER = "number"
    CATEGORY = "category"
    ID = "ID"
    GROUP = "repeated ID"
    TEXT = "free text"
    DATE = "date or time"
    CONSTANT = "constant"
    EMPTY = "empty"


@dataclass(frozen=True)
class ColumnRole:
    """A column's kind, and the reason for it as a clause: "it counts the rows"."""

    kind: ColumnKind
    reason: str
    missing_code: float | None = None  # an outlier such as -999 that probably means "missing"
    has_suspicious_zeros: bool = False  # zeros far below the other values, as in blood pressure


def find_column(frame: pd.DataFrame, name: Hashable) -> Hashable:
    """Return the column that matches `name`, ignoring case and spacing.

    >>> find_column(pd.DataFrame(columns=["Sale Price", "Area"]), "sale_price")
    'Sale Price'
    >>> find_column(pd.DataFrame(columns=["Area (m²)"]), "area (m2)")
    'Area (m²)'
    """
    if name in frame.columns:
        return name
    key = normalize_name(name)
    if matches := [column for column in frame.columns if normalize_name(column) == key]:
        message = f"{quote_name(name)} matches {format_list(matches)}. Spell it exactly."
        require(len(matches) == 1, message)
        return matches[0]
    by_key = {normalize_name(column): column for column in frame.columns}
    similar_keys = get_close_matches(key, by_key) or [other for other in by_key if key in other][:3]
    suggestions = " or ".join(quote_name(by_key[other]) for other in similar_keys)
    hint = f" Did you mean {suggestions}?" if suggestions else ""
    columns = format_list(frame.columns, max_items=30)
    raise UserError(f"There is no column {quote_name(name)}.{hint} The columns are {columns}.")


def normalize_name(name: Hashable) -> str:
    """Casefold a name, and remove whitespace, underscores and invisible characters."""
    text = re.sub(r"[\s_]+", "", normalize("NFKC", str(name)))  # macOS may decompose é
    return "".join(character for character in text if category(character) != "Cf").casefold()


def convert_to_words(name: Hashable) -> str:
    """Return a name as lowercase words: "PassengerId" becomes "passenger id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name).replace("#", " no"))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def infer_column_roles(frame: pd.DataFrame) -> dict[Hashable, ColumnRole]:
    """Map each column's name to its role."""
    columns = enumerate(frame.items())
    return {name: _infer_role(column, is_first=index == 0) for index, (name, column) in columns}


def _infer_role(column: pd.Series, is_first: bool) -> ColumnRole:
    name = convert_to_words(column.name)
    is_numeric = column.dtype.kind in "iuf"
    values = column.to_numpy(float, na_value=np.nan) if is_numeric else column.to_numpy()
    values = values[~pd.isna(values)]
    if not len(values):
        return ColumnRole(ColumnKind.EMPTY, "it holds no values")
    if values.dtype == object:
        values = np.array([*map(str, values)], object)  # cells such as lists are not hashable
    if len(values) > 1 and (values == values[0]).all():
        kind = ColumnKind.ID if ID_NAME_PATTERN.search(name) else ColumnKind.CONSTANT
        return ColumnRole(kind, "it holds one value only")
    if column.dtype.kind in "Mm":
        return ColumnRole(ColumnKind.DATE, "it holds dates or times")
    is_subject = SUBJECT_ID_PATTERN.search(name)
    is_group_name = GROUP_NAME_PATTERN.search(name)
    if is_subject or (is_group_name and not (is_numeric and _has_fractions(values))):
        group_count = len(pd.unique(values))
        if (is_subject or group_count >= MIN_GROUP_COUNT) and group_count < len(values):
            reason = f"its name says that it is an ID, and it has {group_count:,} values"
            return ColumnRole(ColumnKind.GROUP, reason)
    if is_numeric:
        if role := _infer_label_role(values, name, is_first):
            return role
        code = detect_missing_code(values)
        return ColumnRole(ColumnKind.NUMBER, "it holds numbers", code, _has_outlying_zeros(values))
    if column.dtype.kind == "b" or isinstance(column.dtype, pd.CategoricalDtype):
        return ColumnRole(ColumnKind.CATEGORY, "its type says so")
    return _infer_text_role(values, name)


def _infer_label_role(values: np.ndarray, name: str, is_first: bool) -> ColumnRole | None:
    """Return the role of numbers that are dates, codes or IDs, and None for measurements."""
    # Such as 20240131, seconds since 1970, or a spreadsheet's days since 1900.
    if DATE_NAME_PATTERN.search(name) and values.min() > 20_000:
        return ColumnRole(ColumnKind.DATE, "its name and size say that it holds dates")
    if _has_fractions(values):
        return None
    row_count = len(values)
    distinct_count = len(pd.unique(values))
    if ID_NAME_PATTERN.search(name):
        if distinct_count <= min(MAX_CATEGORY_COUNT, row_count / 2):
            reason = f"its name says it is a code, and it has {distinct_count} values"
            return ColumnRole(ColumnKind.CATEGORY, reason)
        return ColumnRole(ColumnKind.ID, "its name says that it is an ID or a code")
    are_years = values.min() >= 1800 and values.max() <= 2100
    if distinct_count < row_count or row_count < 3 or are_years:
        return None
    return None if MEASUREMENT_NAME_PATTERN.search(name) else _infer_id_role(values, name, is_first)


def _infer_id_role(values: np.ndarray, name: str, is_first: bool) -> ColumnRole | None:
    """Return the role of distinct integers that are row or serial numbers, and otherwise None."""
    steps = np.diff(values)
    span = np.ptp(values) + 1
    is_large = len(values) > MAX_SMALL_SAMPLE
    is_counter_name = COUNTER_NAME_PATTERN.search(name)
    has_hint = is_counter_name or (is_first and UNNAMED_PATTERN.fullmatch(name))
    if (steps == 1).all() and (has_hint or (values[0] in (0, 1) and (is_first or is_large))):
        return ColumnRole(ColumnKind.ID, "it counts the rows")
    # Measurements this dense would collide; row numbers never do, even when shuffled.
    if has_hint:
        is_dense = span <= len(values) ** 2 / 10
    else:  # they must also start as a counter does, at 1 or 1001
        is_dense = is_first and span <= 1.25 * len(values) and values.min() % 100 <= 2
    # Serial numbers all have the same length; quantities this large seldom do.
    lengths = {len(f"{value:.0f}") for value in (values.min(), values.max())}
    is_serial = len(lengths) == 1 and min(lengths) >= (5 if is_counter_name else 9)
    is_grid = (steps == steps[0]).all() and steps[0] != 1
    if ((is_dense and is_large) or (is_serial and (has_hint or is_large))) and not is_grid:
        return ColumnRole(ColumnKind.ID, "it gives each row a number of its own")
    return None


def _infer_text_role(values: np.ndarray, name: str) -> ColumnRole:
    distinct = pd.unique(values)
    sample = distinct[:100]
    matches = (DATE_PATTERN.fullmatch(cell) or TIME_PATTERN.fullmatch(cell) for cell in sample)
    if np.mean([match is not None for match in matches]) >= 0.9:
        return ColumnRole(ColumnKind.DATE, "it holds dates or times")
    row_count = len(values)
    reason = f"it has {len(distinct):,} different values"
    if len(distinct) <= max(min(MAX_CATEGORY_COUNT, 0.8 * row_count), min(50, row_count / 3)):
        return ColumnRole(ColumnKind.CATEGORY, reason)
    if ID_NAME_PATTERN.search(name):
        return ColumnRole(ColumnKind.ID, "its name says that it is an ID or a code")
    is_prose = np.mean([len(cell.split()) for cell in sample]) > 4
    if len(distinct) <= row_count / 20 and not is_prose:
        return ColumnRole(ColumnKind.CATEGORY, reason)
    if len(distinct) == row_count and not is_prose:
        return ColumnRole(ColumnKind.ID, "it gives each row a name of its own")
    return ColumnRole(ColumnKind.TEXT, f"{reason} in {row_count:,} rows")


def _has_fractions(values: np.ndarray) -> bool:
    return bool((values != values.round()).any())


def _has_outlying_zeros(values: np.ndarray) -> bool:
    if values.min() != 0 or len(pd.unique(positive := values[values > 0])) < 5:
        return False
    minimum, q1, q3 = np.quantile(positive, [0, 0.25, 0.75], method="nearest")
    return bool(q1 > 2 * (q3 - q1) and minimum > q1 / 4)


def detect_missing_code(values: np.ndarray) -> float | None:
    """Return the minimum or maximum if it is a typical missing-value code and an outlier."""
    values = values[np.isfinite(values)]
    extremes = (values.min(), values.max()) if len(values) else ()
    for code in filter(is_typical_missing_code, extremes):
        others = np.unique(values[values != code])
        is_nines = f"{abs(code):.10g}".startswith("999")  # suspicious even if it occurs once
        min_count = MAX_SMALL_SAMPLE if code == -1 else 2 if is_nines and code < 0 else 5
        if len(others) < min_count or not (is_nines or np.sum(values == code) > 1):
            continue
        if code == -1 and others[0] >= 0 and others[0] + 1 > 5 * np.median(np.diff(others)):
            return -1.0  # its distance from the others is several times their spacing
        if is_far_from_range(code, others[0], others[-1]):
            return float(code)
    return None


def is_typical_missing_code(number: float) -> bool:
    """Return whether `number` is commonly used for missing values, as -999 is."""
    return MISSING_CODE_PATTERN.fullmatch(f"{number:.10g}") is not None


def is_far_from_range(code: float, low: float, high: float) -> bool:
    """Return whether `code` is implausible for values in [low, high]. -1 is too close to judge."""
    return code != -1 and (code < 0 <= low or max(low - code, code - high) > high - low)


def find_time_order(frame: pd.DataFrame) -> pd.Series | None:
    """Return the parsed column of dates or years by which the rows are sorted, or None."""
    for name, column in frame.items():
        for times in parse_time_candidates(column, convert_to_words(name)):
            valid = times.dropna()
            is_sorted = valid.is_monotonic_increasing or valid.is_monotonic_decreasing
            if is_sorted and len(valid) >= 0.9 * len(times) and valid.nunique() >= 5:
                return times
    return None


def parse_time_candidates(column: pd.Series, name: str) -> list[pd.Series]:
    """Return each interpretation of `column` as times: two for 01/02/2024, and usually none."""
    if column.dtype.kind == "M":
        return [column]
    if column.dtype.kind in "iuf":
        return [column] if name.split()[-1:] == ["year"] or DATE_NAME_PATTERN.search(name) else []
    present = column.dropna()
    if present.empty or not DATE_PATTERN.fullmatch(str(present.iloc[0])):
        return []
    with warnings.catch_warnings(action="ignore"):  # pandas warns about each format that it infers
        return [
            pd.to_datetime(column.astype(object), dayfirst=day_first, errors="coerce", utc=True)
            for day_first in (False, True)
        ]
