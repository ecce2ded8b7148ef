"""Parse the rows of delimited text with pandas.

A "grid" is the DataFrame before conversion. Its index is the row number in the file. Columns of
float literals are already numeric, and all others contain raw strings.
"""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from normlab.errors import UserError
from normlab.formatting import format_list, quote_cells
from normlab.messages import Message, Option
from normlab.tables.io import number_parsing, row_filters
from normlab.tables.io.conversion import ColumnConverter
from normlab.tables.io.layout import (
    NO_SEPARATOR,
    SAMPLE_BYTES,
    detect_layout,
    extract_numbers,
    iter_rows,
    select_cells,
)
from normlab.tables.io.number_parsing import is_float_literal
from normlab.tables.io.options import WHITESPACE, ReadOptions
from normlab.tables.io.row_filters import find_text_columns
from normlab.tables.io.source import (
    Source,
    check_size,
    count_character,
    iter_blocks,
    open_stream,
    read_bytes,
)
from normlab.tables.io.writer import CsvDialect

type NaValues = dict[int, set[str]]  # the columns that pandas converts, and their missing tokens

NO_DECIMAL_MARK = "\x1e"  # with this decimal mark, pandas converts only integers
ZERO_PADDED_INTEGER = re.compile(r"\s*0\d\d+\s*")


class DelimitedParser:
    """Parse UTF-8 text. For a workbook, `native_floats` is the text of its numeric cells."""

    def __init__(
        self,
        source: Source,
        options: ReadOptions,
        notes: list[Message],
        native_floats: set[str] | None = None,
    ) -> None:
        self.source = source
        self.options = options
        self.notes = notes
        self.from_workbook = native_floats is not None
        self.native_floats = native_floats or set()
        self.layout = detect_layout(source, options, notes, from_workbook=self.from_workbook)
        self.names = self._make_unique_names()
        self.header = dict(zip(self.names, self.layout.header, strict=False))
        self.decimal = options.decimal or self._detect_decimal_mark()

    def read_frame(self, converter: ColumnConverter) -> pd.DataFrame:
        """Return the converted data rows, indexed by their row number in the file."""
        layout = self.layout
        grid = self._read_grid()
        converter.sep = layout.sep
        converter.decimal = self.decimal
        converter.native_floats = self.native_floats
        frame = converter.convert_grid(grid)
        if not self.options.keep_rows and (rows := row_filters.find_totals(frame, grid, layout)):
            example = quote_cells(*row_filters.format_row(grid.loc[rows[0]]))
            text = f"Skipped totals or statistics in row {format_list(rows)}, such as {example}."
            self.notes.append(Message(text, row_filters.KEEP_ROWS_HINT, "summary-rows"))
            frame = converter.convert_grid(grid.drop(rows))  # their labels affected the conversion
        self.row_numbers = frame.index
        if layout.data_start_row + 1 not in frame.index and not extract_numbers(layout.sample[0]):
            units = (cell.strip("()[]") for cell in layout.sample[0])  # a skipped row of units
            converter.units = dict(zip(self.names, units, strict=False)) | converter.units
        return frame

    def read_raw_columns(self, names: list[str]) -> pd.DataFrame:
        """Return the unconverted text of some columns, for the rows that `read_frame` returned."""
        columns = pd.Index(self.names).get_indexer(names).tolist()
        others = set(range(self.layout.max_row_length)).difference(columns)
        grid = self._read_csv({column: {""} for column in others}, self.decimal or ".")
        positions = self.row_numbers - self.layout.data_start_row - 1
        return grid[columns].take(positions).set_axis(names, axis=1)

    def infer_dialect(self, converter: ColumnConverter) -> CsvDialect:
        """Return a dialect that the program which saved this file can open."""
        has_header = bool(self.header)
        if self.from_workbook:
            return CsvDialect(has_header=has_header)
        sep = self.layout.sep
        # Excel writes semicolons in locales where the decimal mark is a comma.
        decimal = self.decimal or max(converter.detected_marks, default="," if sep == ";" else ".")
        if sep in (WHITESPACE, NO_SEPARATOR):  # neither can represent an empty cell
            sep = ";" if decimal == "," else ","
        return CsvDialect(sep, decimal, has_header, self.layout.has_sep_line)

    def _make_unique_names(self) -> list[str]:
        """Name unnamed columns col0, col1 and so on, and add such a suffix to duplicates."""
        names: dict[str, None] = {}  # an ordered set
        reserved = set(self.layout.header)
        renamed = []
        for index, original in enumerate(self.layout.header or [""] * self.layout.column_count):
            name = original or f"col{index}"
            while name in names or (name != original and name in reserved):
                name += f"_col{index}"
            if original and name != original:
                renamed.append(name)
            names[name] = None
        if renamed:
            text = f"Renamed columns with duplicate names to {format_list(renamed)}."
            self.notes.append(Message(text, code="duplicate-names"))
        return list(names)

    def _detect_decimal_mark(self) -> str | None:
        rows = (select_cells(row, self.layout.numeric_columns) for row in self.layout.sample)
        cells = (cell for row in rows for cell in row if cell not in self.native_floats)
        if (mark := number_parsing.detect_decimal_mark(cells)) == ",":
            text = "Detected the decimal mark: comma."
            self.notes.append(Message(text, Option("decimal"), "decimal-mark"))
        return mark

    def _read_grid(self) -> pd.DataFrame:
        layout = self.layout
        check_size(count_character(self.source, "\n") * layout.max_row_length, "cells")
        # With semicolons, pandas must not convert an ambiguous 1.250 that follows the sample.
        decimal = self.decimal or (NO_DECIMAL_MARK if layout.sep == ";" else ".")
        grid = self._parse_cells(self._find_literal_columns(), decimal)
        grid = row_filters.drop_non_data_rows(grid, layout, self.options.keep_rows, self.notes)
        surplus_columns = grid.columns[layout.column_count :]
        valid_rows = row_filters.find_empty_rows(grid, surplus_columns)
        if len(valid_rows) < len(grid):
            raise self._make_long_row_error(grid.index.difference(valid_rows)[0])
        grid = grid.iloc[:, : layout.column_count]
        if not self.from_workbook and (rows := self._find_short_rows(grid)):
            text = f"Row {format_list(rows)} has too few cells: treated the last ones as missing."
            self.notes.append(Message(text, code="short-rows"))
        self._check_quotes(grid)
        return grid.set_axis(self.names, axis=1)

    def _find_literal_columns(self) -> NaValues:
        """Find the columns whose sample has only float literals, which pandas converts fastest."""
        na_values = {}
        may_be_ambiguous = not self.decimal and self.layout.sep == ";"
        for column in self.layout.numeric_columns:
            cells = self.layout.get_distinct_cells(column)
            missing = {c for c in cells if c.lower() in number_parsing.NUMERIC_MISSING_TOKENS}
            numbers = list(cells - missing)
            if may_be_ambiguous and any(map(number_parsing.AMBIGUOUS_NUMBER.fullmatch, numbers)):
                continue
            are_literals = all(is_float_literal(cell, self.decimal or ".") for cell in numbers)
            if are_literals and not number_parsing.are_digit_identifiers(numbers):
                na_values[column] = missing | {"", "NA"}
        return na_values

    def _parse_cells(self, na_values: NaValues, decimal: str) -> pd.DataFrame:
        """Parse the grid, and retry with strings for columns that the sample misrepresented."""
        grid = self._read_csv(na_values, decimal)
        failed = find_text_columns(grid) & na_values.keys()
        if failed := failed or self._find_zero_padded_columns(na_values, decimal):
            del grid  # halves the peak memory
            return self._parse_cells({c: na_values[c] for c in na_values.keys() - failed}, decimal)
        return grid.set_axis(pd.RangeIndex(len(grid)) + self.layout.data_start_row + 1)

    def _read_csv(self, na_values: NaValues, decimal: str) -> pd.DataFrame:
        layout = self.layout
        overflow_column = layout.max_row_length  # one extra column reveals rows that are too long
        # Given a path, pandas uses several cores, but may miscount the rows to skip.
        use_path = isinstance(self.source, Path) and layout.data_start_line <= 1
        has_padded_quotes = f'{layout.sep} "'.encode() in read_bytes(self.source, SAMPLE_BYTES)
        ignore_dtypes = warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning)
        with open_stream(self.source) as file, ignore_dtypes:
            for _ in range(layout.data_start_line):
                file.readline()
            try:
                return pd.read_csv(
                    self.source if use_path else file,
                    skiprows=layout.data_start_line if use_path else 0,
                    sep=r"\s+" if layout.sep == WHITESPACE else layout.sep,
                    names=range(overflow_column + 1),
                    dtype={c: object for c in range(overflow_column) if c not in na_values} or None,
                    decimal=decimal,
                    na_values=na_values | {overflow_column: {""}},
                    keep_default_na=False,
                    skipinitialspace=has_padded_quotes,
                    skip_blank_lines=False,
                    compression=None,
                )
            except pd.errors.ParserError:
                raise self._diagnose_parser_error() from None

    def _find_zero_padded_columns(self, na_values: NaValues, decimal: str) -> set[int]:
        """Find the integer columns in which pandas converted an identifier such as 00501."""
        samples = {c: self.layout.get_distinct_cells(c) - na_values[c] for c in na_values}
        columns = {c for c, cells in samples.items() if all(map(str.isdecimal, cells))}
        blocks = iter_blocks(self.source)
        if not (columns and any(_has_leading_zero(b, self.layout.sep) for b in blocks)):
            return set()
        grid = self._read_csv({c: na_values[c] for c in na_values.keys() - columns}, decimal)
        return {c for c in columns if any(map(ZERO_PADDED_INTEGER.fullmatch, grid[c].to_numpy()))}

    def _find_short_rows(self, grid: pd.DataFrame) -> list[int]:
        """Find the rows with too few cells, which pandas pads silently."""
        layout = self.layout
        last_column = grid.iloc[:, -1].to_numpy()
        is_empty = last_column == "" if last_column.dtype == object else pd.isna(last_column)
        if not is_empty.any():
            return []
        text_columns = (grid[column].to_numpy() for column in find_text_columns(grid))
        quoted_count = sum("".join(cells).count(layout.sep) for cells in text_columns)
        separator_count = count_character(self.source, layout.sep) - quoted_count
        expected = (len(grid) + bool(layout.header)) * (layout.column_count - 1)
        if separator_count == expected and layout.data_start_row <= 1 and layout.sep != WHITESPACE:
            return []  # avoids parsing the file again
        rows = enumerate(iter_rows(self.source, layout.sep), start=1)
        short_rows = [number for number, (row, _) in rows if len(row) < layout.column_count]
        return list(grid.index[is_empty].intersection(short_rows))

    def _check_quotes(self, grid: pd.DataFrame) -> None:
        """Reject a cell that contains entire rows, which results from an unbalanced quote."""
        per_row = self.layout.column_count - 1  # separators
        for column in find_text_columns(grid) if per_row > 1 else ():
            if "\n" in "".join(grid[column].tolist()):
                for row_number, cell in grid[column].items():
                    if "\n" in cell and cell.count(self.layout.sep) == cell.count("\n") * per_row:
                        raise _make_quote_error(row_number)

    def _diagnose_parser_error(self) -> UserError:
        """Find why pandas failed: a row is too long, or else a quote is never closed."""
        layout = self.layout
        for row_number, (row, _) in enumerate(iter_rows(self.source, layout.sep), start=1):
            if row_number > layout.data_start_row and len(row) > layout.max_row_length + 1:
                return self._make_long_row_error(row_number)
        return _make_quote_error(row_number)

    def _make_long_row_error(self, row_number: int) -> UserError:
        text = f"Row {row_number} has more cells than the {self.layout.column_count} expected."
        options = t"{Option('sep')} or {Option('header_row')}"
        return UserError(Message(t"{text} Set {options}, or quote separators in cells."))


def _make_quote_error(row_number: int) -> UserError:
    return UserError(f'Row {row_number} opens a quote (") that is not closed. Close or remove it.')


def _has_leading_zero(block: np.ndarray, sep: str) -> bool:
    """Return whether a cell starts with 0 and two more digits. A regex is slower than parsing."""
    is_digit = block - ord("0") < 10  # uint8 values below "0" wrap around
    is_start = np.append(True, (block <= ord('"')) | (block == ord(sep)))
    return bool((is_start[:-3] & (block[:-2] == ord("0")) & is_digit[1:-1] & is_digit[2:]).any())
