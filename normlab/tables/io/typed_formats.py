"""Read Parquet and ARFF, whose columns have names and types."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
lazy import arro3.io  # a fifth of the size of pyarrow, which pandas would need
lazy from arro3.core import DataType, Table

# scipy.io.arff rejects strings, sparse rows and non-ASCII values; liac-arff has no wheel.
lazy from sklearn.externals._arff import DENSE_GEN
lazy from sklearn.externals._arff import load as load_arff

from normlab.errors import require
from normlab.tables.io.conversion import ColumnConverter
from normlab.tables.io.source import (
    Source,
    check_size,
    count_character,
    read_bytes,
    translate_errors,
)
from normlab.tables.io.workbook import format_cell
from normlab.tables.io.writer import CsvDialect

PARQUET_SIGNATURE = b"PAR1"  # at both ends of the file
ARFF_SIGNATURE = re.compile(rb"(?i)(\xef\xbb\xbf|\s|%.*)*+@relation\s")
ARFF_DATE_ATTRIBUTE = re.compile(r"""(?im)^(@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""")


class TypedParser:
    """Adapt a DataFrame to the interface of `DelimitedParser`."""

    def __init__(self, frame: pd.DataFrame) -> None:
        require(frame.size, "It has no data rows.")
        check_size(frame.shape[1], "columns")
        self.frame = frame.set_axis(frame.index + 1)
        self.names = list(frame)
        self.header = {name: name for name in frame}

    def read_frame(self, converter: ColumnConverter) -> pd.DataFrame:
        nullable = [name for name, dtype in self.frame.dtypes.items() if dtype == "Int64"]
        return converter.convert_typed_frame(self.frame.astype(dict.fromkeys(nullable, float)))

    def read_raw_columns(self, names: list[str]) -> pd.DataFrame:
        return self.frame[names].astype(object).fillna("").map(format_cell)

    def infer_dialect(self, converter: ColumnConverter) -> CsvDialect:
        return CsvDialect()


def read_parquet(data: bytes) -> pd.DataFrame:
    require(data.endswith(PARQUET_SIGNATURE), "The Parquet file is truncated. Get a new copy.")
    with translate_errors("Parquet file"), _suppress_native_stderr():
        reader = arro3.io.read_parquet(io.BytesIO(data))
        schema = reader.schema
        batches = []
        cell_count = byte_count = 0
        for batch in reader:  # a small file can decompress to any size
            cell_count += batch.num_rows * batch.num_columns
            byte_count += batch.nbytes
            check_size(cell_count, "cells")
            check_size(byte_count, "uncompressed bytes")
            batches.append(batch)
        table = Table.from_batches(batches, schema=schema)
        columns = {}
        for name, column in zip(table.column_names, table.columns, strict=True):
            is_integer = DataType.is_integer(column.type)
            is_numeric = is_integer or DataType.is_floating(column.type)
            if is_numeric and cell_count and not column.null_count:
                columns[name] = column.to_numpy()
            else:  # Int64, since a float would round an ID of 19 digits
                columns[name] = pd.Series(column.to_pylist(), dtype="Int64" if is_integer else None)
    columns.pop("__index_level_0__", None)  # the index that pandas saves
    return pd.DataFrame(columns)


def is_arff(source: Source) -> bool:
    return ARFF_SIGNATURE.match(read_bytes(source, 100_000)) is not None


def read_arff(source: Source) -> pd.DataFrame:
    """Read ARFF, with dates as strings and nominal attributes as categoricals."""
    check_size(count_character(source, ","), "cells")
    text = ARFF_DATE_ATTRIBUTE.sub(r"\1string", read_bytes(source).decode("utf-8-sig"))
    lines = io.StringIO(text, newline=None)
    with translate_errors("ARFF file"):
        dataset = load_arff(lines, return_type=DENSE_GEN)
        types = dict(dataset["attributes"])
        sparse_row_count = lines.getvalue().count("\n{")  # a row such as {3 1.5} expands to all
        check_size(sparse_row_count * len(types), "cells")
        frame = pd.DataFrame(dataset["data"], columns=list(types))
    return frame.astype({name: "category" for name in types if isinstance(types[name], list)})


@contextmanager
def _suppress_native_stderr() -> Iterator[None]:
    """Hide the Rust panic that arro3 prints for a corrupt file, bypassing `sys.stderr`."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as devnull:
            os.dup2(devnull.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
