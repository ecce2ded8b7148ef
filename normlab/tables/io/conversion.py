"""Convert columns of text cells to numbers, or to stripped text with NaN for missing values."""

import math
from collections.abc import Hashable, Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from normlab.errors import UserError, require
from normlab.formatting import format_list, quote_cells, quote_name, sanitize_text
from normlab.messages import Message, Option
from normlab.tables.columns import find_column, is_typical_missing_code, normalize_name
from normlab.tables.io import number_parsing
from normlab.tables.io.number_parsing import OTHER_MARK, is_float_literal, is_number, parse_number
from normlab.tables.io.options import ReadOptions, ensure_list

MAX_NON_NUMERIC_FRACTION = 0.05  # of a numeric column; one such cell is tolerated too


def convert_frame(frame: pd.DataFrame, *, target: Any = None, **options: Any) -> pd.DataFrame:
    """Convert the text columns of `frame` by the rules and with the options of `read_table`.

    >>> convert_frame(pd.DataFrame({"charge": [29.85, " ", "1,889.5"]}))["charge"].tolist()
    [29.85, nan, 1889.5]
    """
    converter = ColumnConverter(ReadOptions(**options), frame.columns, ensure_list(target))
    result = converter.mask_missing_codes(converter.convert_typed_frame(frame))
    previous_notes = frame.attrs.get("notes", ())
    result.attrs = {"notes": [note for note in converter.notes if note not in previous_notes]}
    for key, metadata in converter.get_metadata().items():
        result.attrs[key] = frame.attrs.get(key, {}) | metadata
    return result


class ColumnConverter:
    """Convert the columns of one table, and record each assumption in `notes`."""

    def __init__(
        self, options: ReadOptions, names: Sequence[Hashable], targets: Sequence[str]
    ) -> None:
        self.options = options
        self.targets = set(map(normalize_name, targets))
        columns = pd.DataFrame(columns=names)
        self.as_number = {find_column(columns, name) for name in ensure_list(options.as_number)}
        self.missing_codes = [
            (None if name is None else find_column(columns, name), code)
            for name, code in options.parse_missing_codes()
        ]
        # Properties of the file, which its parser sets.
        self.sep = ","
        self.decimal: str | None = None
        self.native_floats: set[str] = set()  # cells stored as numbers, so their mark is "."
        # Results of the conversion.
        self.notes: list[Message] = []
        self.units: dict[Hashable, str] = {}  # of formatted columns; "" for 1,200
        self.non_numeric_cells: dict[Hashable, set[str]] = {}  # of numeric columns, in lowercase
        self.detected_marks: set[str] = set()  # the decimal marks of individual columns
        self.applied_codes: dict[Hashable, list[float]] = {}  # of numeric columns

    def convert_grid(self, grid: pd.DataFrame) -> pd.DataFrame:
        """Convert the columns that pandas left as strings, discarding any earlier results."""
        self.notes = []
        self.units = {}
        self.non_numeric_cells = {}
        columns = {}
        for name, column in grid.items():
            values = self._convert_strings(column) if column.dtype == object else column.to_numpy()
            columns[name] = _downcast_to_integers(values)
        self._report_units()
        return pd.DataFrame(columns, grid.index, copy=False)

    def convert_typed_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Convert the object and string columns of a frame that already has dtypes."""
        result = frame.copy(deep=False)
        for index, dtype in enumerate(frame.dtypes):
            if dtype == np.dtype(object) or isinstance(dtype, pd.StringDtype):
                result.isetitem(index, self._convert_objects(frame.iloc[:, index]))
        self._report_units()
        return result

    def mask_missing_codes(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Replace the user's missing-value codes with NaN."""
        result = frame.copy(deep=False)
        for index in range(frame.shape[1] if self.missing_codes else 0):
            result.isetitem(index, self._mask_column(frame.iloc[:, index]))
        return result

    def get_metadata(self) -> dict[str, dict[Hashable, Any]]:
        """Return each column's missing-value codes and unit, to convert new rows consistently."""
        missing: dict[Hashable, list[Any]] = dict(self.applied_codes)
        for name, cells in self.non_numeric_cells.items():
            # In new rows, "12 approx" must stay missing and not be parsed as a number with a unit.
            if quantities := sorted(filter(number_parsing.find_unit, cells)):
                missing[name] = missing.get(name, []) + quantities
        return {"missing": missing, "units": self.units}

    def _convert_objects(self, column: pd.Series) -> pd.Series:
        """Convert like `_convert_strings`, but preserve non-strings in a non-numeric column."""
        objects = column.to_numpy(object, na_value="")
        is_string = np.array([isinstance(cell, str) for cell in objects], bool)
        self.native_floats = {str(x) for x in objects if isinstance(x, float | np.floating)}
        cells = pd.Series([*map(str, objects)], column.index, object, column.name)
        values = self._convert_strings(cells) if len(cells) else objects
        if values.dtype == object:
            values = np.where(is_string, values, objects)
        return pd.Series(values, column.index, name=column.name)

    def _convert_strings(self, column: pd.Series) -> np.ndarray:
        """Return numbers if the column is numeric, and otherwise stripped text."""
        cells = column.to_numpy()
        sample = [*dict.fromkeys(map(str.strip, cells[:: len(cells) // 200 + 1]))]
        if len(sample) > 150 and not self._may_be_numeric(sample, column.name):
            return _mask_missing_text(_strip_cells(cells))  # mostly distinct: skip factorizing
        indices, distinct = pd.factorize(cells)  # so that each distinct cell is parsed once
        distinct = _strip_cells(distinct)
        numbers = self._parse_column(distinct, pd.Series(indices, column.index, name=column.name))
        values = _mask_missing_text(distinct) if numbers is None else _downcast_to_integers(numbers)
        return values[indices]

    def _may_be_numeric(self, cells: Iterable[str], name: Hashable) -> bool:
        missing_tokens = self._get_missing_tokens(name)
        present = [cell for cell in cells if cell.lower() not in missing_tokens]
        unitless = number_parsing.strip_common_unit(present)
        return name in self.as_number or any(map(is_number, unitless))

    def _get_missing_tokens(self, name: Hashable) -> set[str]:
        """Return the lowercase cells that are missing values if the column is numeric."""
        codes = self._get_missing_codes(name)
        tokens = {code for code, applies in codes.items() if applies or not is_number(code)}
        return number_parsing.NUMERIC_MISSING_TOKENS | tokens

    def _get_missing_codes(self, name: Hashable) -> dict[str, bool]:
        """Map each of the user's codes for a column to whether it applies.

        In the target, 0 or "refused" is probably a label, unless the code names that column.
        """
        codes = {
            code: normalize_name(name) not in self.targets
            or (code != "-1" and is_typical_missing_code(_parse_code(code)))
            for column, code in self.missing_codes
            if column is None
        }
        return codes | {code: True for column, code in self.missing_codes if column == name}

    def _parse_column(self, distinct: np.ndarray, indices: pd.Series) -> np.ndarray | None:
        """Parse the `distinct` cells, or return None if the column `distinct[indices]` is text."""
        name = indices.name
        if not self._may_be_numeric(distinct[:: len(distinct) // 200 + 1], name):
            return None
        missing_tokens = self._get_missing_tokens(name)
        is_present = np.array([cell.lower() not in missing_tokens for cell in distinct])
        cells = number_parsing.strip_common_unit(list(compress(distinct, is_present)))
        decimal = self._choose_decimal_mark([c for c in cells if c not in self.native_floats], name)
        numbers = np.full(len(distinct), np.nan)
        numbers[is_present] = self._parse_cells(cells, decimal)

        failures = indices[(is_present & np.isnan(numbers))[indices]]
        number_count = np.isfinite(numbers)[indices].sum()
        example = distinct[failures.iloc[0]] if len(failures) else ""
        quoted = quote_cells(example)
        # Among many distinct numbers, one repeated phrase such as "not asked" is a missing value.
        is_one_phrase = failures.nunique() == 1 and not any(map(str.isdigit, example))
        max_fraction = 1 if is_one_phrase and len(cells) > 10 else MAX_NON_NUMERIC_FRACTION
        if cells and number_parsing.are_digit_identifiers(cells):
            reason = f"its digits are identifiers, such as {quote_cells(min(cells))}"
        elif len(failures) > max(max_fraction * number_count, 1 if number_count > 2 else 0):
            reason = f"{len(failures):,} of its cells are not numbers, such as {quoted}"
        else:
            reason = "it mixes units" if number_parsing.has_mixed_units(cells, decimal) else ""
        if reason and name not in self.as_number:
            if number_count >= len(failures):
                text = f"Kept {quote_name(name)} as text: {reason}."
                self.notes.append(Message(text, Option("as_number"), "text-column"))
            return None
        if len(failures):
            self.non_numeric_cells[name] = {cell.lower() for cell in distinct[failures.unique()]}
            rows = format_list(failures.index)
            text = f"{quote_name(name)} has no number in row {rows}, but text such as {quoted}."
            self.notes.append(Message(text, code="non-numeric-cells"))
        parsed = distinct[np.isfinite(numbers)][:2000]
        if not all(is_float_literal(c, decimal) or c in self.native_floats for c in parsed):
            self.units[name] = number_parsing.find_common_unit(parsed.tolist())
        return numbers

    def _parse_cells(self, cells: list[str], decimal: str) -> np.ndarray:
        """Parse each cell, falling back to the other decimal mark for 2,5 among 1.5 and 3.5."""
        numbers = number_parsing.parse_common_numbers(cells, decimal)
        for index in np.flatnonzero(np.isnan(numbers)).tolist():
            numbers[index] = parse_number(cells[index], decimal)
            if math.isnan(numbers[index]) and not self.options.decimal:
                numbers[index] = parse_number(cells[index], OTHER_MARK[decimal])
        for index, cell in enumerate(cells if self.native_floats else ()):
            if cell in self.native_floats:
                numbers[index] = float(cell)
        return numbers

    def _choose_decimal_mark(self, cells: list[str], name: Hashable) -> str:
        """Return the mark given by the options, by the column's cells, or by the other columns."""
        if self.options.decimal:
            return self.options.decimal
        column_mark = number_parsing.detect_decimal_mark(cells)
        self.detected_marks.update(column_mark or "")
        if len(marks := {mark for mark in (column_mark, self.decimal) if mark}) == 1:
            return marks.pop()
        candidates = filter(number_parsing.AMBIGUOUS_NUMBER.fullmatch, cells)
        ambiguous = next(filter(is_number, candidates), "")
        if column_mark:  # it differs from the file's: next to 1.125, a 2,5 may be a typing error
            if not is_float_literal(ambiguous, OTHER_MARK[column_mark]):
                return column_mark
        elif not ambiguous or (self.sep != ";" and "." in ambiguous):
            return "."
        elif "," in ambiguous and (self.sep == "," or ambiguous.startswith(("$", "£"))):
            text = f"Treated the comma in {quote_name(ambiguous)} as a thousands separator."
            self.notes.append(Message(text, Option("decimal"), "thousands-separator"))
            return "."
        values = " or ".join(f"{parse_number(ambiguous, mark):g}" for mark in ".,")
        text = f"{quote_name(ambiguous)} in column {quote_name(name)} could be {values}."
        fix = t"Specify the decimal mark: {Option('decimal', '.')} or {Option('decimal', ',')}"
        raise UserError(Message(t"{text} {fix}"))

    def _mask_column(self, column: pd.Series) -> pd.Series:
        name = column.name
        is_numeric = column.dtype.kind in "iuf"
        for code, applies in self._get_missing_codes(name).items():
            number = _parse_code(code)
            mask = column.isin([number]) if is_numeric else column.astype(str).str.lower() == code
            if applies:
                column = column.mask(mask) if mask.any() else column
                if is_numeric and math.isfinite(number):
                    self.applied_codes.setdefault(name, []).append(number)
            elif mask.any() and not (is_numeric and math.isnan(number)):
                text = f"Kept {sanitize_text(code)} as a value of the target."
                hint = t"{Option('missing', {name: sanitize_text(code)})} treats it as missing"
                self.notes.append(Message(text, hint, "target-value-retained"))
        return column

    def _report_units(self) -> None:
        if self.units:
            names = format_list(self.units)
            text = f"Removed units or thousands separators ($1,200 is 1200, 5% is 5) in {names}."
            self.notes.append(Message(text, code="units-removed"))


def check_same_unit(name: Hashable, training_unit: str, unit: str, location: str) -> None:
    """Raise `UserError` if a column's `unit` in `location` differs from its unit in training."""
    expected = f"is in {sanitize_text(training_unit)}" if training_unit else "has no unit"
    require(
        number_parsing.is_compatible_unit(training_unit, unit),
        f"{quote_name(name)} {expected} in the training set, but is in {sanitize_text(unit)} in "
        f"{location}. Convert it to the unit and format of the training set.",
    )


def _parse_code(code: str) -> float:
    return parse_number(code, "," if "," in code else ".")


def _mask_missing_text(cells: np.ndarray) -> np.ndarray:
    """Replace missing-value tokens with NaN, in place."""
    tokens = number_parsing.MISSING_TOKENS
    if len(cells) > 10 and all(len(cell) == 2 and cell.isupper() for cell in cells if cell):
        tokens = tokens - {"na"}  # among country codes, NA is Namibia
    lengths = np.fromiter(map(len, cells), int, len(cells))
    candidates = np.flatnonzero(lengths <= max(map(len, tokens))).tolist()
    cells[[index for index in candidates if cells[index].lower() in tokens]] = np.nan
    return cells


def _downcast_to_integers(values: np.ndarray) -> np.ndarray:
    """Convert floats to int64 if that is lossless."""
    if values.dtype.kind == "f" and values[0].is_integer() and (values == values.round()).all():
        return values.astype("int64") if abs(values).max() < 2**53 else values
    return values


def _strip_cells(cells: np.ndarray) -> np.ndarray:
    return np.fromiter(map(str.strip, cells.tolist()), object, len(cells))
