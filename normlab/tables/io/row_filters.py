"""Find the rows that are not data: empty rows, repeated headers, annotations and totals."""

import re
import warnings
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from normlab.errors import UserError, require
from normlab.formatting import format_count, format_list, quote_cells
from normlab.messages import Message, Option
from normlab.tables.io.layout import FileLayout, Row, count_nonempty, select_cells
from normlab.tables.io.number_parsing import is_number, is_word

MAX_FOOTER_ROWS = 30
MAX_SUMMARY_ROWS = 10
TOTAL_LABEL = re.compile(
    r"(?i)((grand |sub)?totals?|totale|sum|summe|gesamt|average|mean|mittelwert|合计|总计|平均)\b:?"
)
STATISTIC_LABEL = re.compile(r"(?i)(min(imum)?|max(imum)?|median|avg|sd|std(ev)?|count)\b")
SUBTOTAL_LABEL = re.compile(r"(?i)sub-?total.*|zwischensumme.*|.+ (total|ergebnis)|total .+|小计")
KEEP_ROWS_HINT = Option("keep_rows", True)


def drop_non_data_rows(
    grid: pd.DataFrame, layout: FileLayout, keep_rows: bool | None, notes: list[Message]
) -> pd.DataFrame:
    """Drop empty rows and, unless `keep_rows` is true, repeated headers and annotations."""
    if len(empty := find_empty_rows(grid, grid.columns)):
        text = f"Skipped {format_count(len(empty), 'empty row')}: {format_list(empty)}."
        notes.append(Message(text, code="empty-rows"))
        grid = grid.drop(empty)
    if not keep_rows:
        if len(headers := _find_repeated_headers(grid, layout)):
            text = f"Skipped the repeated header in row {format_list(headers)}."
            notes.append(Message(text, KEEP_ROWS_HINT, "repeated-header"))
            grid = grid.drop(headers)
        if rows := _find_annotations(grid, layout, headers):
            example = quote_cells(*format_row(grid.loc[rows[0]]))
            text = f"Skipped comments or units in row {format_list(rows)}, such as {example}."
            notes.append(Message(text, KEEP_ROWS_HINT, "annotation-rows"))
            grid = grid.drop(rows)
    require(len(grid), "It has no data rows below the header.")
    return grid


def find_totals(frame: pd.DataFrame, grid: pd.DataFrame, layout: FileLayout) -> list[int]:
    """Return the row numbers of subtotals and trailing statistics. A label alone is not enough."""
    with warnings.catch_warnings(action="ignore"):  # numpy warns of empty columns and overflow
        subtotals = frame.index[_find_subtotals(frame, layout.sample)]
        data = frame.drop(subtotals) if len(subtotals) else frame
        labels = _get_trailing_labels(grid.select_dtypes(exclude="number"), data.index)
        has_text = data.select_dtypes(exclude="number").notna()
        numbers = data.select_dtypes("number").to_numpy(float)
        for start in range(max(len(data) - MAX_SUMMARY_ROWS, 1), len(data)):
            previous, *rows = data.index[start - 1 :]
            is_separated = rows[0] - 1 not in frame.index and previous - 1 in frame.index
            is_incomplete = len(rows) == 1 and data.iloc[-1].isna().any()
            # Rows below an empty row are not records if they lack the text that all records have.
            lacks_text = (
                is_separated
                and has_text.iloc[:start].all().any()
                and not has_text.iloc[start:].any(axis=None)
            )
            if lacks_text or _are_statistics(
                numbers[start:], numbers[:start], labels[-len(rows) :], is_separated, is_incomplete
            ):
                return sorted([*subtotals, *rows])
    return [*subtotals]


def find_empty_rows(grid: pd.DataFrame, columns: Iterable[int]) -> pd.Index:
    """Return the rows that are empty in all of `columns`."""
    return _filter_rows(grid, columns, lambda cell: not cell)


def find_text_columns(grid: pd.DataFrame) -> set[int]:
    """Return the columns that pandas did not convert to numbers."""
    return {column for column, dtype in grid.dtypes.items() if dtype.kind not in "iuf"}


def format_row(values: Iterable[object]) -> Row:
    return ["" if pd.isna(value) else str(value).strip() for value in values]


def _filter_rows(
    grid: pd.DataFrame, columns: Iterable[int], predicate: Callable[[str], bool]
) -> pd.Index:
    """Return the rows that satisfy `predicate` in all of `columns`. Converted numbers never do."""
    mask = np.ones(len(grid), bool)
    text_columns = find_text_columns(grid)
    for column in sorted(columns, key=text_columns.__contains__):
        cells = grid[column].to_numpy()
        if column in text_columns:
            indices, distinct = pd.factorize(cells[mask])  # NaN gets index -1, which selects ""
            results = np.array([predicate(str(cell).strip()) for cell in [*distinct, ""]])
            mask[mask] = results[indices]
        else:
            mask &= pd.isna(cells) & predicate("")
        if not mask.any():
            break
    return grid.index[mask]


def _find_repeated_headers(grid: pd.DataFrame, layout: FileLayout) -> pd.Index:
    """Find copies of the header, which result from concatenating files."""
    columns = [column for column, name in enumerate(layout.header) if name and not is_number(name)]
    rows = grid.index if columns and layout.column_count > 1 else grid.index[:0]
    # Numeric columns come first, since they exclude rows fastest.
    for column in sorted(columns, key=find_text_columns(grid).__contains__):
        if len(rows):
            names = {layout.header[column], "\ufeff" + layout.header[column]}
            rows = rows.intersection(_filter_rows(grid, [column], names.__contains__))
    return rows


def _find_annotations(grid: pd.DataFrame, layout: FileLayout, headers: pd.Index) -> list[int]:
    """Find rows of units, section titles, comments and footnotes."""
    if layout.column_count == 1 or grid.empty:
        return []
    annotations = _find_footer(grid, layout)
    if numeric := layout.numeric_columns:
        candidates = _filter_rows(grid, numeric, lambda cell: not is_number(cell))
    else:  # in a table of text, an annotation has only its first cell
        candidates = find_empty_rows(grid, grid.columns[1:])
    rows = map(format_row, grid.loc[candidates].to_numpy() if len(candidates) else [])
    for number, row in zip(candidates, rows, strict=True):
        word_count = sum(map(is_word, select_cells(row, numeric)))
        cell_count = count_nonempty(row)
        is_textual = 2 * word_count >= len(numeric) and (word_count > 1 or word_count == cell_count)
        is_title = cell_count == 1 and (word_count or number + 1 in headers)
        is_unit_row = is_textual and number == layout.data_start_row + 1 and layout.header
        if is_title or is_unit_row or row[0].startswith("# "):
            annotations.add(number)
        elif is_textual and number - 1 not in grid.index and number not in annotations:
            text = f"A second table seems to start in row {number}: {quote_cells(*row)}."
            fix = t"Save each table in a separate file, or use {KEEP_ROWS_HINT}."
            raise UserError(Message(t"{text} {fix}"))
    return sorted(annotations)


def _find_footer(grid: pd.DataFrame, layout: FileLayout) -> set[int]:
    last_rows = grid.index[1:][-MAX_FOOTER_ROWS:]
    start = None
    for number in reversed(last_rows):
        row = format_row(grid.loc[number])
        if count_nonempty(row) > 2 or 2 * count_nonempty(row) > layout.column_count:
            break
        text = next(filter(None, row))
        if is_word(text) and (number - 1 not in grid.index or _is_footnote(text, layout)):
            start = number
    return set(last_rows[last_rows >= start]) if start else set()


def _is_footnote(text: str, layout: FileLayout) -> bool:
    """Return whether `text` is a footnote, and not the name of a record without values."""
    max_length = max((len(row[0]) for row in layout.sample if count_nonempty(row) > 1), default=0)
    return ": " in text or text[0] in "*#(`" or text[-1] == ":" or len(text) > 1.5 * max_length


def _get_trailing_labels(texts: pd.DataFrame, rows: pd.Index) -> list[str]:
    """Return the first text of each trailing row. A repeated "Total" is a category, not a label."""
    last_rows = texts.loc[rows[-MAX_SUMMARY_ROWS:]].to_numpy()
    labels = [next(filter(None, format_row(row)), "") for row in last_rows]
    return [
        "" if TOTAL_LABEL.match(label) and texts.loc[rows].eq(label).sum().max() > 1 else label
        for label in labels
    ]


def _find_subtotals(frame: pd.DataFrame, sample: list[Row]) -> list[int]:
    """Return the positions of rows such as "North Total" that sum the rows since the last one."""
    if not any(SUBTOTAL_LABEL.fullmatch(cell) for row in sample for cell in row[:3]):
        return []
    texts = frame.iloc[:, :3].select_dtypes(exclude="number").fillna("")
    labeled = np.flatnonzero(texts.map(SUBTOTAL_LABEL.fullmatch).notna().any(axis=1)).tolist()
    numbers = frame.select_dtypes("number").to_numpy(float)
    subtotals = [
        row
        for previous, row in pairwise([-1, *labeled])
        if row > previous + 1 and _match_sums(numbers[row], numbers[previous + 1 : row]).any()
    ]
    return subtotals if 2 * len(subtotals) > len(labeled) else []  # else "Total fat" is a name


def _are_statistics(
    rows: np.ndarray, above: np.ndarray, labels: list[str], is_separated: bool, is_incomplete: bool
) -> bool:
    """Return whether each of `rows` is a statistic of the rows `above`, beyond coincidence."""
    has_total_label = bool(TOTAL_LABEL.match(labels[0]))
    is_sum = _is_sum_row(rows[0], above, has_total_label or is_separated or is_incomplete)
    if not (is_sum or is_separated or has_total_label or STATISTIC_LABEL.match(labels[0])):
        return False
    maximum = np.nanmax(above, 0)
    std = np.nanstd(above, 0)
    variance = np.nanvar(above, 0, ddof=1)
    moments = [np.nansum(above, 0), np.nanmean(above, 0), std, variance, np.sqrt(variance)]
    # A data row often equals one of these, so they are weaker evidence.
    ordinals = [np.nanmin(above, 0), np.nanmedian(above, 0), maximum, np.isfinite(above).sum(0)]
    probabilities = []  # for each piece of evidence, the probability that a data row shows it
    for index, (row, label) in enumerate(zip(rows, labels, strict=True)):
        precision = _estimate_precision(row)
        is_present = np.isfinite(row)
        is_moment = (abs(moments - row) <= precision / 2).any(axis=0)
        is_ordinal = (abs(ordinals - row) <= precision / 2).any(axis=0)
        is_match = is_moment | is_ordinal
        is_larger = row > maximum
        # A sum may be outdated. But if the values neither match nor are large, "Total" is a name.
        is_mostly_explained = 2 * (is_match | is_larger).sum() >= is_present.sum()
        is_plausible = (is_moment & is_larger).any() or is_mostly_explained
        is_unlabeled = is_separated and not label  # it belongs with a sum above it
        is_part_of_sum = is_sum and (index == 0 or is_unlabeled)
        if is_part_of_sum or (TOTAL_LABEL.fullmatch(label) and is_plausible):
            probabilities += [0.0, 0.0]
        elif is_match[is_present].all() and len(above) > 2:
            is_evidence = is_present if is_unlabeled else is_moment & ~is_ordinal
            probabilities += np.minimum(3 * precision / std, 1)[is_evidence].tolist()
            probabilities += [0.2] if STATISTIC_LABEL.match(label) else []
        else:
            return False
    return len(probabilities) > 1 and bool(np.prod(probabilities) < 0.05)


def _is_sum_row(row: np.ndarray, above: np.ndarray, has_hint: bool) -> bool:
    """Return whether at least a third of the numbers in `row` are column sums."""
    min_count = max(np.isfinite(row).sum() / 3, 1)
    is_larger = abs(row) > np.nan_to_num(abs(above[-30:])).max(axis=0)  # a fast first filter
    if is_larger.sum() < min_count:
        return False
    terms = np.nan_to_num(above[:, is_larger])
    is_sum = _match_sums(row[is_larger], terms) & (np.count_nonzero(terms, axis=0) > 2 - has_hint)
    # A single sum may be a coincidence (1, 2, 3, 6), unless it is much larger than its terms.
    is_much_larger = is_sum & (abs(row[is_larger]) / 3 > abs(terms).max(axis=0))
    sum_count = is_sum.sum()
    return bool(sum_count >= min_count and (has_hint or sum_count > 1 or is_much_larger.any()))


def _match_sums(row: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Return, for each column, whether `row` is the sum of the rows `above`, within rounding."""
    terms = np.nan_to_num(above)
    tolerance = np.where((terms == terms.round()).all(axis=0), 0, 1e-3 * abs(row))
    return (abs(terms.sum(axis=0) - row) <= tolerance) & (row != 0)


def _estimate_precision(row: np.ndarray) -> np.ndarray:
    """Return the value of each number's last digit, up to the ninth: 0.01 for 3.25."""
    precision = np.full(len(row), 1e-9)
    for decimals in range(8, -1, -1):
        precision[row.round(decimals) == row] = 10.0**-decimals
    return np.maximum(precision, 1e-9 * abs(row))
