"""Detect the separator, header and numeric columns of delimited text from its first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest
from statistics import median_high

from normlab.errors import UserError, require
from normlab.formatting import format_count, quote_cells, quote_name
from normlab.messages import Message, Option
from normlab.tables.io.number_parsing import (
    NUMERIC_MISSING_TOKENS,
    is_number,
    is_word,
    parse_number,
)
from normlab.tables.io.options import SEPARATORS, WHITESPACE, ReadOptions
from normlab.tables.io.source import Source, check_size, open_stream, read_bytes

type Row = list[str]

SAMPLE_BYTES = 130_000  # below csv.field_size_limit(), since a wrong separator splits nothing
SAMPLE_ROWS = 200
SAMPLE_CELLS = 20_000  # a wide table is sampled in fewer rows
NO_SEPARATOR = "\x1f"  # for a single column: a character that occurs in no table
EXCEL_SEP_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*[\r\n]', re.IGNORECASE)
HEADER_HINT = Option("header_row")


@dataclass
class FileLayout:
    """The arrangement of the cells in delimited text."""

    sep: str
    header: Row  # empty if the file has none
    data_start_row: int  # the number of rows above the data
    data_start_line: int  # the number of lines above the data; a quoted cell may span several
    column_count: int
    sample: list[Row]  # the first nonempty data rows
    numeric_columns: list[int]
    has_sep_line: bool

    @property
    def max_row_length(self) -> int:
        return max(self.column_count, *map(len, self.sample))

    def get_distinct_cells(self, column: int) -> set[str]:
        """Return the distinct cells of a column in the sample."""
        return {row[column] for row in self.sample if column < len(row)}


def detect_layout(
    source: Source, options: ReadOptions, notes: list[Message], *, from_workbook: bool = False
) -> FileLayout:
    """Return the layout of UTF-8 text, and append each assumption to `notes`."""
    prefix = read_bytes(source, SAMPLE_BYTES).decode("utf-8-sig", "ignore").encode()
    sep_line = EXCEL_SEP_LINE.match(prefix)
    sep = "," if from_workbook else options.sep
    sep = sep or (sep_line[1].decode() if sep_line else _detect_separator(prefix))
    if not options.sep and sep not in (",", NO_SEPARATOR):
        name = next((name for name in SEPARATORS if SEPARATORS[name] == sep), quote_name(sep))
        notes.append(Message(f"Detected the separator: {name}.", Option("sep"), "separator"))

    skip_count = max((options.header_row or 0) - 1, 1 if sep_line else 0)
    rows, line_offsets = _read_first_rows(source, sep, skip_count)
    if not any(map(any, rows)):
        scope = f" from row {options.header_row} on" if options.header_row else ""
        text = f"It is empty{scope}, or starts with many blank rows."
        raise UserError(Message(text, HEADER_HINT))
    check_size(max(map(len, rows)), "columns")

    header, start = _extract_header(rows, sep, options.header_row, notes)
    sample = [row for row in rows[start:] if any(row)]
    require(sample, "It has no data rows below the header.")
    if header and sep != "," and _has_row_names(header, sample):
        header = ["", *header]
    if sep == WHITESPACE and header[:1] == ["#"] and len(header) > _find_modal_length(sample):
        header = header[1:]  # numpy.savetxt writes the header as a comment
    column_count = len(header) or _find_modal_length(sample)
    numeric = _find_numeric_columns(sample)
    return FileLayout(
        sep, header, start, line_offsets[start], column_count, sample, numeric, bool(sep_line)
    )


def iter_rows(source: Source, sep: str) -> Iterator[tuple[Row, int]]:
    """Yield each row and the number of its last line. Unlike pandas, do not pad short rows."""
    with io.TextIOWrapper(open_stream(source), "utf-8-sig", newline="") as file:
        lines = (line.replace("\t", " ").strip() for line in file) if sep == WHITESPACE else file
        reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
        row_number = 1
        try:
            for row in reader:
                yield row, reader.line_num
                row_number += 1
        except csv.Error:
            text = f'Row {row_number} has an oversized cell, or a quote (") that is not closed.'
            raise UserError(text) from None


def count_nonempty(row: Row) -> int:
    return len(row) - row.count("")


def select_cells(row: Row, columns: list[int]) -> Row:
    return [row[column] for column in columns if column < len(row)]


def extract_numbers(cells: Row) -> list[float]:
    return [parse_number(cell, ".") for cell in cells if is_number(cell)]


def _read_first_rows(source: Source, sep: str, skip_count: int = 0) -> tuple[list[Row], list[int]]:
    """Return the first rows, stripped, and the line offset of each. Skipped rows are empty."""
    rows: list[Row] = []
    line_offsets = [0]
    cell_count = 0
    for row, line_number in islice(iter_rows(source, sep), min(skip_count, 100_000) + SAMPLE_ROWS):
        rows.append([cell.strip() for cell in row] if len(rows) >= skip_count else [])
        line_offsets.append(line_number)
        cell_count += len(rows[-1])
        if cell_count > SAMPLE_CELLS and len(rows) > skip_count + 10:
            break
    return rows, line_offsets


def _detect_separator(prefix: bytes) -> str:
    scores = {sep: _score_separator(prefix, sep) for sep in SEPARATORS.values()}
    best = max(scores, key=scores.__getitem__)
    lines = [row[0] for row in _read_first_rows(prefix, NO_SEPARATOR)[0] if any(row)]
    is_one_column = len(lines) > 1 and best not in lines[0] and not any(map(is_word, lines[1:]))
    return best if scores[best] and not is_one_column else NO_SEPARATOR


def _score_separator(prefix: bytes, sep: str) -> float:
    """Score highly if `sep` gives rows of equal length, numeric cells and a header."""
    rows, _ = _read_first_rows(prefix, sep)
    rows = [row for row in rows if any(row) and not row[0].startswith("#")][:60]
    split_rows = [row for row in rows if len(row) > 1]
    if 3 * len(split_rows) <= len(rows) or (len(rows) > 2 and len(split_rows) == 1):
        return 0
    modal_length = _find_modal_length(split_rows)
    regular_rows = [row[:50] for row in split_rows if len(row) == modal_length]
    cells = [cell for row in regular_rows for cell in row if cell]
    numeric_fraction = sum(map(is_number, cells)) / max(len(cells), 1)
    if sep == WHITESPACE and not numeric_fraction:
        return 0  # prose
    has_text_row = any(not any(map(is_number, row)) for row in regular_rows[:3])
    has_header = numeric_fraction > 0 and has_text_row
    return len(regular_rows) / len(rows) * (0.1 + numeric_fraction + has_header)


def _find_modal_length(rows: list[Row]) -> int:
    """Return the most common row length; in a tie, the largest."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: (counts[length], length))


def _find_numeric_columns(rows: list[Row]) -> list[int]:
    """Return the columns in which at least half of the non-missing cells are numbers."""
    rows = [row for row in rows if any(row)]
    rows = [row for row in rows[-40:] if count_nonempty(row) > 1] or rows
    cells = [(column, cell) for row in rows for column, cell in enumerate(row)]
    numeric = Counter(i for i, cell in cells if is_number(cell))
    present = Counter(i for i, cell in cells if cell.lower() not in NUMERIC_MISSING_TOKENS)
    return sorted(column for column in numeric if 2 * numeric[column] >= present[column])


def _extract_header(
    rows: list[Row], sep: str, header_row: int | None, notes: list[Message]
) -> tuple[Row, int]:
    """Return the header, which is empty if there is none, and the index at which the data start."""
    numeric = _find_numeric_columns(rows)
    index = _find_header_index(rows, numeric, sep) if header_row is None else header_row - 1
    if index < 0:
        header = []
        has_numbers = (bool(extract_numbers(select_cells(row, numeric))) for row in rows)
        index = start = next((i for i, is_data in enumerate(has_numbers) if is_data), 0)
    elif not any(header := rows[index]):
        raise UserError(Message(f"Row {index + 1} is empty, so it is not the header.", HEADER_HINT))
    elif header_row is None and sep != WHITESPACE:
        header, index, start = _merge_header_rows(rows, index, numeric)
    else:
        start = index + 1

    if titles := [row for row in rows[:index] if any(row)]:
        count = format_count(len(titles), "title row")
        text = f"Skipped {count}, starting with {quote_cells(*titles[0])}."
        notes.append(Message(text, HEADER_HINT, "title-rows"))
    if header_row is None and not header:
        text = "Found no header, so the columns are named col0, col1 and so on."
        notes.append(Message(text, HEADER_HINT, "no-header"))
    elif header_row is None and any(map(is_number, header)):
        text = f"Used row {start} as the header, although it contains numbers."
        notes.append(Message(text, HEADER_HINT, "numeric-header"))
    if start - index == 2:
        text = f"Merged rows {index + 1} and {start} into one header."
        notes.append(Message(text, HEADER_HINT, "two-row-header"))
    return header, start


def _find_header_index(rows: list[Row], numeric: list[int], sep: str) -> int:
    """Return the index of the best header candidate above the data, or -1."""
    data_rows = [row for row in rows if any(row)][-40:]
    median_count = median_high(map(count_nonempty, data_rows))
    modal_length = _find_modal_length(data_rows)
    candidates: list[int] = []
    for index, row in enumerate(rows):
        if 2 * count_nonempty(row) <= median_count and not (median_count == 2 and any(row[1:])):
            continue  # a title
        below = rows[index + 1 : index + 41]
        is_header = _is_header(row, below, numeric)
        if is_header or (not candidates and _is_mixed_header(row, below, numeric)):
            candidates.append(index)
            if numeric:
                continue
        if median_count <= count_nonempty(row) <= modal_length and not row[0].startswith("#"):
            break  # the first data row

    def rank_candidate(index: int) -> tuple[int, bool, bool, int]:
        length_error = abs(count_nonempty(rows[index]) - modal_length)
        follows_empty_row = index > 0 and not any(rows[index - 1])
        # A header is above its units, but below a title that whitespace splits into as many cells.
        order = index if sep == WHITESPACE else -index
        return -length_error, not rows[index][0].startswith("#"), follows_empty_row, order

    return max(candidates, key=rank_candidate, default=-1)


def _is_header(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Return whether `row` differs from the rows `below` it as a header does."""
    below = [other for other in below if any(other) and other != row]
    if not numeric:  # in a table of text, a column's name is not among its values
        return not any(a and a == b for other in below for a, b in zip(row, other, strict=False))
    cells = select_cells(row, numeric)
    word_count = sum(map(is_word, cells))
    numbers = extract_numbers(cells)
    if word_count >= max(len(numbers), 1):
        return True
    if word_count and all(a < b for a, b in pairwise(numbers)):
        return True  # id, 400, 410, 425
    return _are_numeric_labels(numbers) and not any(
        _are_numeric_labels(extract_numbers(select_cells(other, numeric))) for other in below[:3]
    )


def _is_mixed_header(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Return whether `row` has numbers and as many words unseen below it: Gene,1,call,2,call."""
    unseen_words = []
    probability = 1.0
    for column in set(range(len(row))).difference(numeric):
        counts = Counter(other[column] for other in below if column < len(other) and other[column])
        may_repeat = len(counts) < counts.total() or 0 < counts.total() < 4
        if may_repeat and is_word(row[column]) and row[column] not in counts:
            unseen_words.append(row[column])
            # Good-Turing estimate: an unseen word is as probable as those that occur once.
            probability *= ([*counts.values()].count(1) + 1) / (counts.total() + 1)
    numbers = extract_numbers(select_cells(row, numeric))
    is_improbable = probability < 0.001 or len(set(unseen_words)) < len(unseen_words)
    return is_improbable and len(unseen_words) >= len(numbers) == len(set(numbers)) > 1


def _merge_header_rows(rows: list[Row], index: int, numeric: list[int]) -> tuple[Row, int, int]:
    """Merge `rows[index]` with an adjacent row if that gives more distinct names.

    Return the header, and the start and stop index of its rows.
    """
    header = rows[index]
    duplicates = {name for name, count in Counter(header).items() if name and count > 1}
    for other_index in index - 1, index + 1:
        other = rows[other_index] if 0 <= other_index < len(rows) else []
        if count_nonempty(other) < 2 or other[0].startswith("#"):
            continue
        pairs = [*zip_longest(header, other, fillvalue="")]
        start = min(index, other_index)
        below = rows[start + 2 : start + 42]
        fits_data = numeric and below and len(pairs) <= _find_modal_length(below)
        may_be_data = all(header[1:]) and extract_numbers(other)
        if may_be_data or not (fits_data and _is_header(other, below, numeric)):
            continue
        names = []
        group = ""
        for name, other_name in pairs:
            upper, lower = (name, other_name) if other_index > index else (other_name, name)
            group = upper or group  # a merged cell is stored in the first column that it spans
            is_unique = other_index < index and name not in duplicates
            names.append(upper if not lower else lower if is_unique else f"{group} {lower}".strip())
        if len(set(names) - {""}) > len(set(header) - {""}):
            return names, start, start + 2
    return header, index, index + 1


def _are_numeric_labels(numbers: list[float]) -> bool:
    """Return whether the numbers could be column names: years, or evenly spaced as in 0, 1, 2."""
    are_years = all(number.is_integer() and 1900 <= number <= 2100 for number in numbers)
    steps = {round(b - a, 9) for a, b in pairwise(numbers)}
    are_evenly_spaced = len(numbers) > 2 and len(steps) == 1 and min(steps) > 0
    return 0 < len(numbers) == len(set(numbers)) and (are_years or are_evenly_spaced)


def _has_row_names(header: Row, sample: list[Row]) -> bool:
    """Return whether each row starts with a unique name that has no header cell, as R writes."""
    has_extra_cell = all(len(row) == len(header) + 1 for row in sample)
    is_unique = len({row[0] for row in sample}) == len(sample)
    return has_extra_cell and is_unique and any(row[-1] for row in sample)
