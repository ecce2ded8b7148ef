"""Random input gives a table or a UserError, and random tables survive a round trip."""

import io
import random
import re

import numpy as np
import pandas as pd
import pytest

from normlab.errors import UserError
from normlab.tables.columns import find_time_order, infer_column_roles
from normlab.tables.io.number_parsing import parse_common_numbers, parse_number
from normlab.tables.io.options import ReadOptions
from normlab.tables.io.reader import ParsedFile, read_table

TABLES = [
    b'id,name,x,when\n1,"a, b",1.5,2024-01-01\n2,c,?,2024-01-02\n3,d,$4,2024-01-03\nTotal,,5,\n',
    b"Title;;\r\n\r\na;b;c\r\n1,5;1.234;x\r\n2,5;-200;y\r\n;;\r\n",
    b'1.5  2\t"x y"\n2.5  3\t"z"\n',
    b"a\tb\n1\t2\n3\t4\n",
    b"a,b,c\n" + b"1.5,2,x\n3,4,\n" * 200,  # longer than the layout sample
]
FRAGMENTS = [
    *(bytes([byte]) for byte in b'",;\t| \n\r\0.-%$#e09\xff\xe9\x1f\x0c'),
    *(b"\r\n", b"\n\n", b"sep=;\n", b"NA", b"inf", b"1e999", b"9" * 400, b"\xef\xbb\xbf", b"True"),
    *(text.encode() for text in ["١٢", "²", "\u2028", "\u00a0", "Total", "a,b\n"]),
]
OPTIONS = [{}] * 8 + [
    *({"header_row": row} for row in (0, 1, 3)),
    *({"sep": "space"}, {"decimal": ","}, {"keep_rows": True}, {"encoding": "latin-1"}),
]


def corrupt_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 8)):
        start = rng.randrange(len(data) + 1)
        replacement = rng.choice(FRAGMENTS) * rng.choice([0, 1, 1, 3])
        data[start : start + rng.choice([0, 0, 1, 3, 30])] = replacement
    return bytes(data)


def is_readable(path, options):
    try:
        table = ParsedFile(path, ReadOptions(**options))
    except UserError as error:
        assert not re.search(r"[ (]--[a-z]", str(error))
        return False
    assert all(note.code and not re.search(r"[ (]--[a-z]", note) for note in table.notes)
    frame = table.frame
    assert frame.size and frame.columns.is_unique
    assert len(table.read_raw_columns(table.names)) == len(frame)
    assert list(infer_column_roles(frame)) == list(frame)
    find_time_order(frame)
    return True


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case_count", [60, pytest.param(400, marks=pytest.mark.slow)])
def test_corrupt_text_gives_table_or_user_error(tmp_path, case_count):
    rng = random.Random(0)
    path = tmp_path / "t.csv"
    readable_count = 0
    for _ in range(case_count):
        path.write_bytes(corrupt_bytes(rng.choice(TABLES), rng))
        readable_count += is_readable(path, rng.choice(OPTIONS))
    assert case_count / 4 < readable_count < case_count


@pytest.mark.parametrize("mark", ".,")
def test_parse_common_numbers_matches_parse_number(mark):
    rng = random.Random(0)
    fragments = [*"-$€%., 017", "000", "250"]
    cells = ["".join(rng.choices(fragments, k=rng.randint(1, 6))) for _ in range(5000)]
    numbers = parse_common_numbers(cells, mark)
    is_parsed = ~np.isnan(numbers)
    assert is_parsed.sum() > 500
    assert numbers[is_parsed].tolist() == [
        parse_number(cell, mark) for cell in np.array(cells)[is_parsed]
    ]


def test_corrupt_workbook_gives_table_or_user_error(tmp_path):
    rng = random.Random(0)
    path = tmp_path / "t.xlsx"
    book = io.BytesIO()
    results = set()
    pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}).to_excel(book, index=False)
    for _ in range(40):
        data = bytearray(book.getvalue())
        data[rng.randrange(len(data))] ^= 0xFF
        path.write_bytes(data)
        results.add(is_readable(path, {}))
    assert results == {True, False}


@pytest.mark.parametrize(
    "seed", [*range(15), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(15, 40))]
)
def test_random_table_round_trip(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(8, 300), rng.integers(2, 9)
    numbers = (rng.normal(size=shape) * 10.0 ** rng.integers(0, 7, shape[1])).round(2)
    numbers[1:, 1:][rng.random(numbers[1:, 1:].shape) < 0.1] = np.nan
    pd.DataFrame(numbers).add_prefix("x").to_csv(
        tmp_path / "t.csv",
        sep=str(rng.choice(list(",;\t| "))),
        decimal=str(rng.choice(list(".,"))),
        na_rep=str(rng.choice(["?", "NA", "n/a"])),
        header=bool(rng.integers(2)),
        lineterminator=str(rng.choice(["\n", "\r\n", "\r"])),
        encoding=str(rng.choice(["utf-8", "utf-8-sig", "utf-16"])),
        index=False,
    )
    np.testing.assert_allclose(read_table(tmp_path / "t.csv"), numbers, rtol=1e-14)
