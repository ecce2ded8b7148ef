"""Write a DataFrame as delimited text, with spreadsheet formulas escaped."""

import csv
import io
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pandas as pd

from normlab._utils.spreadsheet import escape_formulas

BLOCK_CELLS = 200_000  # formatted at a time, since numbers need far more memory as text


@dataclass(frozen=True)
class CsvDialect:
    """The format of a delimited text file."""

    sep: str = ","
    decimal: str = "."
    has_header: bool = True
    has_sep_line: bool = False  # Excel's first line "sep=;"
    encoding: str | None = None  # None is UTF-8, with a byte-order mark only if Excel needs one


def encode_csv(frame: pd.DataFrame) -> bytes:
    """Return `frame` without its index as CSV in the default dialect."""
    write_csv(file := io.BytesIO(), frame, CsvDialect())
    return file.getvalue()


def write_csv(file: BinaryIO, frame: pd.DataFrame, dialect: CsvDialect) -> None:
    """Write `frame` without its index."""
    frame = escape_formulas(frame)
    columns = [
        column.to_numpy() if column.dtype == float else column.to_numpy(object, na_value="")
        for _, column in frame.items()
    ]
    encoding = dialect.encoding
    if encoding is None:
        # Excel misreads é without a byte-order mark; other programs fail on an unnecessary one.
        texts = [frame.columns, *(cells for cells in columns if cells.dtype == object)]
        is_ascii = all("".join(map(str, cells)).isascii() for cells in texts)
        encoding = "utf-8" if is_ascii else "utf-8-sig"
    stream = io.TextIOWrapper(file, encoding, newline="")
    writer = csv.writer(stream, delimiter=dialect.sep)
    if dialect.has_sep_line:
        stream.write(f"sep={dialect.sep}\r\n")
    if dialect.has_header:
        writer.writerow(frame.columns)
    block_rows = BLOCK_CELLS // len(columns) + 1
    for start in range(0, len(frame), block_rows):
        block = (cells[start : start + block_rows] for cells in columns)
        formatted = (format_floats(c, dialect.decimal) if c.dtype == float else c for c in block)
        writer.writerows(zip(*(cells.tolist() for cells in formatted), strict=True))
    stream.detach()


def format_floats(numbers: np.ndarray, decimal: str) -> np.ndarray:
    """Format each number at full precision, and NaN as an empty string."""
    indices, distinct = pd.factorize(numbers)  # repr is slow, and values often repeat
    texts = " ".join(map(repr, distinct.tolist())).replace(".", decimal).split()
    return np.array([*texts, ""], object)[indices]
