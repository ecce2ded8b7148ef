"""Clean the target, and infer whether the task is classification or regression."""

from collections import defaultdict
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd

from normlab.errors import make_choice_error, require
from normlab.formatting import format_count, format_list, format_number, quote_name
from normlab.messages import Message, Option
from normlab.tables.columns import detect_missing_code

CLASSIFICATION = "classification"
REGRESSION = "regression"
MAX_CLASS_CODE = 30
MIN_CLASS_SIZE = 5  # one sample for each fold
CASELESS_SHORT_LABELS = {"no", "ja", "si", "sí", "ok", "y", "n", "m", "f"}


@dataclass(frozen=True)
class Target:
    """The target values `y` of the usable rows, which are `row_indices` of `n_input_rows`."""

    name: str
    task: str
    y: np.ndarray
    row_indices: np.ndarray
    n_input_rows: int
    notes: list[Message]

    @property
    def is_classification(self) -> bool:
        return self.task == CLASSIFICATION


def parse_target(
    column: pd.Series, task: str | None, *, keep_codes: bool, clean_classes: bool
) -> Target:
    """Drop the rows with no target. `clean_classes` merges spellings and drops rare classes."""
    name = quote_name(column.name)
    is_numeric = column.dtype.kind in "iuf"
    notes = []

    def add_drop_note(count: int, reason: str, code: str, hint: Option | None = None) -> None:
        notes.append(Message(f"Dropped {format_count(count, 'row')} {reason}.", hint, code))

    if clean_classes and not is_numeric and (spellings := _find_spelling_variants(column)):
        column = column.astype(object).replace(spellings)
        pairs = [f"{quote_name(old)} as {quote_name(new)}" for old, new in spellings.items()]
        notes.append(Message(f"In {name}, read {', '.join(pairs[:8])}.", code="merged-labels"))
    is_usable = column.notna().to_numpy(copy=True)
    if is_numeric:
        values = column.to_numpy(float, na_value=np.nan)
        is_usable &= np.isfinite(values)
    if not is_usable.all():
        add_drop_note(np.sum(~is_usable), f"with no value of {name}", "missing-target")
    if is_numeric and not keep_codes and (code := detect_missing_code(values)) is not None:
        reason = f"where {name} is {code:g}, which seems to be a missing-value code"
        add_drop_note(np.sum(values == code), reason, "coded-target", Option("keep_codes", True))
        is_usable &= values != code
    usable = column[is_usable]
    require(len(usable), f"The target {name} is empty, so there is nothing to predict.")
    require(usable.nunique() > 1, f"The target {name} is constant: there is nothing to predict.")

    if task is None:
        task, reason = infer_task(usable)
        text = f"Predicting {name} is {task}, since {reason}."
        notes.insert(0, Message(text, t"{Option('task')} overrides this", "task"))
    elif task in (CLASSIFICATION, REGRESSION):
        notes.insert(0, Message(f"Predicting {name} is {task}, as specified.", code="task"))
    else:
        raise make_choice_error("task", task, [CLASSIFICATION, REGRESSION])
    if task == CLASSIFICATION and clean_classes and (rare := _find_rare_classes(usable)):
        is_usable &= ~column.isin(rare).to_numpy()
        reason = f"in classes too small to split (under {MIN_CLASS_SIZE} rows): {format_list(rare)}"
        add_drop_note(len(usable) - is_usable.sum(), reason, "rare-classes")
    y = _convert_labels(column[is_usable]) if task == CLASSIFICATION else _convert_numbers(usable)
    return Target(str(column.name), task, y, np.flatnonzero(is_usable), len(column), notes)


def infer_task(y: pd.Series) -> tuple[str, str]:
    """Return the task and the reason.

    Class codes start at 0 or 1. Grades from 3 to 8 do not, and counts have a thin upper tail.
    """
    counts = y.value_counts()
    if y.dtype.kind not in "iuf" or len(counts) == 2:
        return CLASSIFICATION, f"it has {(counts > 0).sum():,} different labels"
    is_integer = (y == y.round()).all()
    has_code_range = len(counts) == 3 or (abs(y.min()) <= 1 and y.max() <= MAX_CLASS_CODE)
    has_thin_tail = len(counts) > 4 and counts.sort_index().iloc[-2:].max() < counts.mean() / 4
    has_large_classes = (counts >= MIN_CLASS_SIZE).mean() > 0.6
    if is_integer and has_code_range and has_large_classes and not has_thin_tail:
        return CLASSIFICATION, f"it has {len(counts)} integers that look like class codes"
    value_range = f"{format_number(y.min())} to {format_number(y.max())}"
    return REGRESSION, f"it has {len(counts):,} values from {value_range}"


def normalize_label(label: str) -> str:
    """Normalize the Unicode form and the case, and remove a trailing period.

    In labels of one or two letters the case may be significant, as in the genotypes AA and aa.

    >>> [normalize_label(label) for label in ("YES ", "Ｙｅｓ.", "No", "Aa")]
    ['yes', 'yes', 'no', 'Aa']
    """
    text = normalize("NFKC", label).strip()
    folded = text.casefold().removesuffix(".")
    return folded if len(set(folded)) > 2 or folded in CASELESS_SHORT_LABELS else text


def _find_spelling_variants(column: pd.Series) -> dict[str, str]:
    """Map each less frequent spelling of a label to its most frequent one."""
    spellings = defaultdict(list)
    for label, count in column.value_counts().items():  # in descending order of count
        if isinstance(label, str) and count:
            spellings[normalize_label(label)].append(label)
    return {variant: mode for mode, *variants in spellings.values() for variant in variants}


def _find_rare_classes(y: pd.Series) -> list[object]:
    """Return the classes that are too small to appear in every fold."""
    counts = y.value_counts()
    rare = counts[(counts > 0) & (counts < MIN_CLASS_SIZE)]
    require(
        (counts >= MIN_CLASS_SIZE).sum() >= 2 and rare.sum() <= len(y) / 2,
        f"The classes of {quote_name(y.name)} are too small to split: {len(rare):,} of "
        f"{(counts > 0).sum():,} have under {MIN_CLASS_SIZE} rows, such as "
        f"{format_list(rare.index[:3].tolist())}. Add rows, merge classes or change the target.",
    )
    return rare.index.tolist()


def _convert_numbers(y: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(y.astype(object), errors="coerce")
    invalid = format_list(map(str, y[numbers.isna()].unique()[:3]))
    require(not invalid, f"Regression requires numbers, but {quote_name(y.name)} has {invalid}.")
    return numbers.to_numpy(float)


def _convert_labels(y: pd.Series) -> np.ndarray:
    """Return integers, booleans or strings, which are the labels that scikit-learn accepts."""
    labels = np.array(y.tolist())
    if labels.dtype.kind == "f" and (labels == labels.round()).all():
        return labels.astype(np.int64)
    return labels if labels.dtype.kind in "iub" else labels.astype(str)
