"""Read a file: detect its format and encoding, parse it, and convert its columns."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import chardet

from normlab._utils.files import expand_user
from normlab.errors import UserError, require
from normlab.formatting import format_count, format_list, quote_name, sanitize_text
from normlab.messages import Message, Option
from normlab.tables.columns import normalize_name
from normlab.tables.io import typed_formats, workbook
from normlab.tables.io.conversion import ColumnConverter
from normlab.tables.io.delimited import DelimitedParser
from normlab.tables.io.options import ReadOptions, ensure_list
from normlab.tables.io.source import LONE_CARRIAGE_RETURN, Source, load_source, read_bytes

INFINITY_TOKENS = {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity")}
ENCODING_SAMPLE_BYTES = 4_000_000  # also the sample in which newlines are detected
NON_LETTERS_TO_SPACES = bytes.maketrans(bytes(range(64)), b" " * 64)
NON_ASCII_LETTER = re.compile(rb"[\x81-\x8f\xc0-\xff]|[\x80-\xff]{2}")  # not a lone £, € or °


def read_table(
    path: str | PathLike[str],
    *,
    target: str | Sequence[str] | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    missing: Sequence[str | float] | Mapping[str, Any] | None = None,
    as_number: Sequence[str] | None = None,
    keep_rows: bool = False,
) -> pd.DataFrame:
    """Read a table, detecting its format, header, number formats and missing values.

    Parameters
    ----------
    path : str or path-like
        Delimited text, a workbook (.xlsx, .xls, .ods), Parquet or ARFF; optionally gzipped.
    target : str or list of str, default=None
        The columns to be predicted. A `missing` code without a column name applies to them only
        if it cannot be a valid label: -999 does, and 0 does not.
    sep : str, default=None
        "comma", "semicolon", "tab", "bar", "space", or one ASCII character. Detected if None.
    decimal : {".", ","}, default=None
        The decimal mark. Detected for each column if None.
    header_row : int, default=None
        The number of the header row, counted from 1, or 0 for no header. Detected if None.
    encoding : str, default=None
        The text encoding, such as "cp1251". Detected if None.
    sheet : str or int, default=None
        A sheet's name, or its number from 1. If None, the first visible sheet with a table.
    missing : list or dict, default=None
        Additional missing-value codes: `[-999]` for all columns; `["bp=0"]` or `{"bp": 0}` for one.
    as_number : list of str, default=None
        Columns to parse as numbers even if they contain text, which becomes NaN.
    keep_rows : bool, default=False
        Whether to keep rows of units, comments, repeated headers and totals.

    Returns
    -------
    frame : DataFrame of shape (n_rows, n_columns)
        The data, without empty rows and columns. `frame.attrs["notes"]` is a list of strings
        that report what was assumed or skipped.

    Raises
    ------
    UserError
        If the file is unreadable, ambiguous or too large, or an option is invalid.
    """
    options = ReadOptions(sep, decimal, header_row, encoding, sheet, missing, as_number, keep_rows)
    return ParsedFile(expand_user(path), options, ensure_list(target)).frame


class ParsedFile:
    """A file's converted `frame`, with the `notes` and the details needed to write a copy.

    `options` may also refer to `extra_names`, the columns of another file.
    """

    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        targets: Sequence[str] = (),
        extra_names: Sequence[str] = (),
    ) -> None:
        self.path = path
        self.encoding = options.encoding
        self.notes: list[Message] = []
        try:
            self._parser = parser = self._create_parser(options)
            present = set(map(normalize_name, parser.names if extra_names else ()))
            absent = [name for name in extra_names if normalize_name(name) not in present]
            self.all_names = parser.names + absent
            converter = ColumnConverter(options, self.all_names, targets)
            frame = converter.mask_missing_codes(parser.read_frame(converter))
            self.notes += converter.notes
            self.units = converter.units
            self.non_numeric_cells = converter.non_numeric_cells
            self.frame = self._drop_empty_columns(self._mask_infinite_values(frame))
        except (UserError, UnicodeError, OSError) as error:
            cause = self._describe_error(error)
            raise UserError(Message(t"Cannot read {sanitize_text(path)}. {cause}")) from None
        self.frame.attrs = {"notes": self.notes, **converter.get_metadata()}
        self.header = parser.header  # the original text of each name; empty if there is no header
        self.names = [name for name in parser.names if self.header.get(name) or name in self.frame]
        self.dialect = replace(parser.infer_dialect(converter), encoding=self.encoding)

    def read_raw_columns(self, names: list[str]) -> pd.DataFrame:
        """Return the unconverted text of some columns, for the same rows as `frame`."""
        if not names:
            return self.frame[[]]
        return self._parser.read_raw_columns(names).reset_index(drop=True)

    def _create_parser(self, options: ReadOptions) -> DelimitedParser | typed_formats.TypedParser:
        source = load_source(self.path)
        signature = read_bytes(source, 4)
        if signature == typed_formats.PARQUET_SIGNATURE:
            return typed_formats.TypedParser(typed_formats.read_parquet(read_bytes(source)))
        if signature in (workbook.ZIP_SIGNATURE, workbook.XLS_SIGNATURE):
            text, floats = workbook.convert_to_csv(read_bytes(source), options.sheet, self.notes)
            return DelimitedParser(text, options, self.notes, floats)
        self.encoding = self.encoding or detect_encoding(source)
        source = convert_to_utf8(source, self.encoding, self.notes)
        if typed_formats.is_arff(source):
            return typed_formats.TypedParser(typed_formats.read_arff(source))
        return DelimitedParser(source, options, self.notes)

    def _mask_infinite_values(self, frame: pd.DataFrame) -> pd.DataFrame:
        floats = frame.select_dtypes("floating")
        for name in floats.columns[np.isinf(floats.to_numpy(float)).any(axis=0)]:
            is_infinite = np.isinf(frame[name])
            frame[name] = frame[name].mask(is_infinite)
            self.non_numeric_cells.setdefault(name, set()).update(INFINITY_TOKENS)
            count = format_count(is_infinite.sum(), "infinite value")
            text = f"Treated {count} of {quote_name(name)} as missing."
            self.notes.append(Message(text, code="infinite-values"))
        return frame

    def _drop_empty_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        empty = [name for name in frame.columns[frame.iloc[0].isna()] if not frame[name].count()]
        require(len(empty) < frame.shape[1], "Every cell below the header is empty or missing.")
        if empty:
            text = f"Skipped {format_count(len(empty), 'empty column')}: {format_list(empty)}."
            self.notes.append(Message(text, code="empty-columns"))
        return frame.drop(columns=empty).reset_index(drop=True)

    def _describe_error(self, error: Exception) -> str | Exception:
        if isinstance(error, UnicodeError):
            example = ", such as cp1252" if getattr(error, "encoding", "") == "utf-8" else ""
            text = f"It is not valid {self.encoding} text. Specify its encoding{example}."
            return Message(text, Option("encoding"))
        if isinstance(error, FileNotFoundError):
            return "There is no such file."
        if isinstance(error, OSError):
            return f"{error.strerror}. Check the path and its permissions."
        return error


def detect_encoding(source: Source) -> str:
    """Run chardet on the non-ASCII words only, since digits would dilute its language models."""
    sample = read_bytes(source, ENCODING_SAMPLE_BYTES)
    if b"\0" not in sample:  # UTF-16 cannot be split into words bytewise
        if sample.isascii():
            return "utf-8"
        start = max(int(np.argmax(np.frombuffer(sample, np.uint8) > 127)) - 30, 0)
        words = sample[start : start + 200_000].translate(NON_LETTERS_TO_SPACES).split()
        sample = b" ".join(filter(NON_ASCII_LETTER.search, dict.fromkeys(words)))
    detection = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        empty_input_encoding="cp1252",
    )
    if detection["encoding"] is None:
        raise UserError("It is a binary file, not a table. Save the table as CSV or .xlsx.")
    return detection["encoding"]


def convert_to_utf8(source: Source, encoding: str, notes: list[Message]) -> Source:
    """Return `source` as UTF-8, with newlines that pandas can parse."""
    try:
        if codecs.lookup(encoding).name not in ("ascii", "utf-8", "utf-8-sig"):
            source = read_bytes(source).decode(encoding).encode()
            notes.append(Message(f"Read the text as {encoding}.", Option("encoding"), "encoding"))
    except LookupError:
        option = Option("encoding", encoding)
        raise UserError(Message(t"{option} is not a text encoding. Try utf-8 or cp1252.")) from None
    sample = read_bytes(source, ENCODING_SAMPLE_BYTES)
    if b"\r" in sample and LONE_CARRIAGE_RETURN.search(sample):
        return LONE_CARRIAGE_RETURN.sub(b"\n", read_bytes(source))
    return source
