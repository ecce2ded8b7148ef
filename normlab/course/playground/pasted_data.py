"""Parse cells pasted from a spreadsheet: two features, and optionally a target."""

import re
from collections import Counter
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from normlab.course.playground.dataset import SceneDataset, SceneFeature
from normlab.course.playground.plot import MARKERS
from normlab.errors import require
from normlab.formatting import format_list, quote_cells, quote_name, sanitize_text
from normlab.learning.least_squares import find_independent_features
from normlab.messages import Message
from normlab.tables.io import number_parsing
from normlab.tables.io.layout import detect_layout, iter_rows
from normlab.tables.io.options import ReadOptions

MIN_ROWS = 5
MAX_ROWS = 500
MAX_CHARACTERS = 100_000
MAX_CLASSES = len(MARKERS)
MAX_NAME_LENGTH = 30
MAX_MAGNITUDE = 1e15
LAYOUT_NOTE_CODES = "title-rows", "numeric-header"  # the notes that are relevant on the page


class PastedData(NamedTuple):
    dataset: SceneDataset
    target_notes: dict[str | None, str]  # by `Scene.target_kind`: how that target was derived


class PastedColumn(NamedTuple):
    feature: SceneFeature
    cells: list[str]
    values: np.ndarray  # numbers, or the cells of a text column
    is_present: np.ndarray  # False for a missing value
    is_numeric: bool


def parse_pasted_text(text: str, decimal: str | None = None) -> PastedData:
    """Use the first two numeric columns as features, and the next usable column as the target."""
    require(text.strip(), "The pasted text is empty. Paste two numeric columns.")
    _require_at_most(len(text), MAX_CHARACTERS, "characters")
    notes: list[str] = []
    columns, row_numbers = _parse_columns(text.encode(errors="replace"), decimal, notes)
    numeric = [column for column in columns if column.is_numeric]
    require(
        len(numeric) >= 2,
        f"Expected 2 numeric columns; got {len(numeric)}. Paste them with one row per sample.",
    )
    selected = [*numeric, *filter(_is_categorical, columns)][:3]
    if ignored := [c.feature.name for c in columns if not any(c is other for other in selected)]:
        notes.append(f"Ignored {format_list(ignored)}.")
    rows = _select_rows(selected, row_numbers, notes)
    features = [column.feature for column in selected[:2]]
    X = np.column_stack([column.values[rows] for column in selected[:2]])
    _check_full_rank(X, [quote_name(feature.name) for feature in features])
    target = selected[2].feature if len(selected) == 3 else SceneFeature("target")
    y, classes, target_notes = _make_targets(X, selected[2] if len(selected) == 3 else None, rows)
    class_names, labels = np.unique(classes, return_inverse=True)
    description = " ".join([f"Your {len(rows)} rows.", *notes])
    dataset = SceneDataset(description, features, X, target, y, class_names.tolist(), labels)
    return PastedData(dataset, target_notes)


def _require_at_most(count: int, limit: int, noun: str) -> None:
    require(count <= limit, f"Got {count:,} {noun}; the maximum is {limit:,}. Paste fewer rows.")


def _parse_columns(
    text: bytes, decimal: str | None, notes: list[str]
) -> tuple[list[PastedColumn], np.ndarray]:
    """Return the non-empty columns, and the 1-based number of each data row in `text`."""
    layout_notes: list[Message] = []
    layout = detect_layout(text, ReadOptions(), layout_notes)
    notes += [note.summary for note in layout_notes if note.code in LAYOUT_NOTE_CODES]
    stripped = ([cell.strip() for cell in row] for row, _ in iter_rows(text, layout.sep))
    rows = {n: row for n, row in enumerate(stripped, 1) if n > layout.data_start_row and any(row)}
    _require_at_most(len(rows), MAX_ROWS, "rows")
    width = layout.column_count
    for number, row in rows.items():
        require(not any(row[width:]), f"Row {number} has more than the expected {width} cells.")
    grid = [(row + [""] * width)[:width] for row in rows.values()]
    grid_mark = number_parsing.detect_decimal_mark(cell for row in grid for cell in row)
    columns: list[PastedColumn] = []
    for header, *cells in zip(layout.header or [""] * width, *grid, strict=True):
        if any(cells):
            name = _truncate_name(header) or f"column {len(columns) + 1}"
            columns.append(_parse_column(name, cells, layout.sep, decimal, grid_mark))
    return columns, np.array(list(rows))


def _parse_column(
    name: str, cells: list[str], sep: str, decimal: str | None, grid_mark: str | None
) -> PastedColumn:
    """Parse a column. `grid_mark` is the decimal mark that all columns together suggest."""
    unitless = number_parsing.strip_common_unit(cells)
    numeric_cells = [cells[i] for i, cell in enumerate(unitless) if number_parsing.is_number(cell)]
    if len(numeric_cells) <= sum(map(number_parsing.is_word, unitless)):
        cells = _unify_spelling(cells)
        is_present = np.array([cell.lower() not in number_parsing.MISSING_TOKENS for cell in cells])
        values = np.array([*map(_truncate_name, cells)])
        return PastedColumn(SceneFeature(name), cells, values, is_present, is_numeric=False)
    mark = decimal or number_parsing.detect_decimal_mark(unitless) or grid_mark
    mark = mark or _get_default_decimal_mark(unitless, sep)
    has_mixed_units = number_parsing.has_mixed_units(unitless, mark)
    require(not has_mixed_units, f"{quote_name(name)} has mixed units. Convert it to one unit.")
    values = np.array([number_parsing.parse_number(cell, mark) for cell in unitless])
    is_too_large = (abs(values) > MAX_MAGNITUDE).any()
    require(not is_too_large, f"{quote_name(name)} exceeds {MAX_MAGNITUDE:g}. Use a larger unit.")
    unit = number_parsing.find_common_unit(numeric_cells)
    if match := re.fullmatch(r"(.+?) ?[(\[](.+)[)\]]", name):  # such as "mass (kg)"
        name, unit = match.groups()
    return PastedColumn(SceneFeature(name, unit), cells, values, np.isfinite(values), True)


def _unify_spelling(cells: list[str]) -> list[str]:
    """Replace each cell with its first spelling, ignoring case and trailing periods.

    >>> _unify_spelling(["flat", "House", "Flat.", "house"])
    ['flat', 'House', 'flat', 'House']
    """
    spellings: dict[str, str] = {}
    return [spellings.setdefault(normalize("NFKC", c).casefold().rstrip("."), c) for c in cells]


def _get_default_decimal_mark(cells: list[str], sep: str) -> str:
    """Return ".", unless a cell such as 1,234 is ambiguous with the separator `sep`."""
    numbers = filter(number_parsing.is_number, cells)
    for cell in filter(number_parsing.AMBIGUOUS_NUMBER.fullmatch, numbers):
        require(
            sep == "," or cell.startswith(("$", "£")) or (sep != ";" and "." in cell),
            f"{quote_cells(cell)} could be {number_parsing.parse_number(cell, '.'):g} or "
            f"{number_parsing.parse_number(cell, ','):g}. Choose the decimal mark.",
        )
    return "."


def _is_categorical(column: PastedColumn) -> bool:
    """Return whether `column` is text that repeats like class labels, and unlike identifiers."""
    class_count = len(set(np.compress(column.is_present, column.cells)))
    return not column.is_numeric and 2 <= class_count <= min(MAX_CLASSES, len(column.cells) / 2)


def _select_rows(columns: list[PastedColumn], numbers: np.ndarray, notes: list[str]) -> np.ndarray:
    """Return the indices of the complete rows, without a final row of totals."""
    is_complete = np.all([column.is_present for column in columns], axis=0)
    if not is_complete.all():
        notes.append(f"Skipped row {format_list(numbers[~is_complete].tolist())}: missing value.")
    rows = np.flatnonzero(is_complete)
    X = np.column_stack([column.values[rows] for column in columns[:2]])
    if len(rows) > MIN_ROWS and np.allclose(X[-1], X[:-1].sum(axis=0), rtol=1e-3, atol=0):
        notes.append(f"Skipped row {numbers[rows[-1]]}: it is the sum of the rows above.")
        rows = rows[:-1]
    require(len(rows) >= MIN_ROWS, f"Expected at least {MIN_ROWS} complete rows; got {len(rows)}.")
    return rows


def _check_full_rank(X: np.ndarray, names: list[str]) -> None:
    for name, values in zip(names, X.T, strict=True):
        varies = np.ptp(values) > max(1e-9 * abs(values).max(), 1 / MAX_MAGNITUDE)
        require(varies, f"{name} is constant or nearly constant. Use another column.")
    is_full_rank = len(find_independent_features(X)) == 2
    require(is_full_rank, f"{names[1]} is a linear function of {names[0]}. Use another column.")


def _make_targets(
    X: np.ndarray, column: PastedColumn | None, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, dict[str | None, str]]:
    """Return the regression target, each sample's class name, and `PastedData.target_notes`."""
    if column is None:
        y = ((X - X.mean(axis=0)) / X.std(axis=0)).sum(axis=1)
        note = "With no third column, the target is the sum of the two z-scores"
        class_note = f"{note}, split at its median."
        return (
            y,
            _split_at_median(y, "sum"),
            {"regression": f"{note}.", "classification": class_note},
        )
    name = column.feature.name
    values = column.values[rows]
    require(len(set(values)) > 1, f"The target {quote_name(name)} is constant. Omit that column.")
    if not column.is_numeric:
        [(mode, _)] = Counter(values.tolist()).most_common(1)
        note = f"The target is 1 where {quote_name(name)} is {quote_name(mode)}, and 0 otherwise."
        return (values == mode).astype(float), values, {"regression": note}
    if len(set(values)) <= min(MAX_CLASSES, len(rows) / 2):
        return values, np.array([f"{name} {value:.15g}" for value in values]), {}
    note = f"The classes are {quote_name(name)}, split at its median."
    return values, _split_at_median(values, name), {"classification": note}


def _split_at_median(y: np.ndarray, name: str) -> np.ndarray:
    is_high = y > np.median(y) if y.max() > np.median(y) else y == y.max()
    return np.where(is_high, f"high {name}", f"low {name}")


def _truncate_name(name: str) -> str:
    return sanitize_text(
        name if len(name) <= MAX_NAME_LENGTH else name[: MAX_NAME_LENGTH - 1] + "…"
    )
