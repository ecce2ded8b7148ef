"""Access the bytes of a file, within the size limits."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np

from normlab.errors import UserError, require
from normlab.formatting import sanitize_text

# A file that needs no decompression or decoding stays on disk, where pandas reads it fastest.
type Source = Path | bytes

MAX_BYTES = 200_000_000  # of a file, both before and after decompression
MAX_CELLS = 20_000_000
MAX_COLUMNS = 20_000

GZIP_SIGNATURE = b"\x1f\x8b"
LONE_CARRIAGE_RETURN = re.compile(rb"\r(?=[^\n])")  # classic Mac OS newline; pandas misreads it


def check_size(size: int, unit: Literal["bytes", "uncompressed bytes", "cells", "columns"]) -> None:
    """Raise `UserError` if `size`, which may be a partial count, exceeds the limit for `unit`."""
    limit = {"cells": MAX_CELLS, "columns": MAX_COLUMNS}.get(unit, MAX_BYTES)
    require(size <= limit, f"It has {size:,} {unit} or more; the limit is {limit:,}. Use a sample.")


@contextmanager
def translate_errors(format_name: str) -> Iterator[None]:
    """Convert any failure of a third-party parser to a `UserError`."""
    try:
        yield
    except UserError, MemoryError, KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust panic is not an Exception
        cause = f" ({sanitize_text(error)[:150]})" if isinstance(error, Exception) else ""
        raise UserError(
            f"It is not a readable {format_name}{cause}. Get a new copy, or save it as CSV."
        ) from None


def load_source(path: Path) -> Source:
    """Return `path`, or its contents if it is gzipped or is a pipe, which can be read only once."""
    require(not path.is_dir(), "It is a directory. Specify a file in it.")
    check_size(path.stat().st_size, "bytes")
    source: Source = path if path.is_file() else read_bytes(path, MAX_BYTES + 1)
    if read_bytes(source, 2) == GZIP_SIGNATURE:
        with translate_errors("gzip file"), open_stream(source) as raw, gzip.open(raw) as file:
            check_size(file.seek(MAX_BYTES + 1), "uncompressed bytes")
            file.seek(0)
            source = file.read()
    if isinstance(source, bytes):
        check_size(len(source), "bytes")
    return source


def open_stream(source: Source) -> BinaryIO:
    return source.open("rb") if isinstance(source, Path) else io.BytesIO(source)


def read_bytes(source: Source, size: int = -1) -> bytes:
    with open_stream(source) as file:
        return file.read(size)


def iter_blocks(source: Source) -> Iterator[np.ndarray]:
    """Yield the bytes in blocks of about 128 kB that end at a line boundary."""
    with open_stream(source) as file:
        while block := file.read(2**17) + file.readline():
            yield np.frombuffer(block, np.uint8)


def count_character(source: Source, character: str) -> int:
    """Count the occurrences of an ASCII character."""
    return sum(int(np.count_nonzero(block == ord(character))) for block in iter_blocks(source))
