"""`read_table` on delimited text: format detection, conversion, notes and errors."""

import copy
import csv
import io
import json
import pickle
import re
from dataclasses import fields
from inspect import signature

import numpy as np
import pandas as pd
import pytest

from normlab import read_table
from normlab.errors import UserError
from normlab.messages import format_for_cli
from normlab.tables.io.conversion import convert_frame
from normlab.tables.io.options import ReadOptions

HEADER = ["city", "area", "price", "change"]
ROWS = [
    ["Zürich", 120.5, 1250000, -2.5],
    ["São Paulo", 85.25, 340000, 4.75],
    ["Paris, 5e", 64.0, 780000, -0.5],
    ["Köln", 1432.75, 9900000, 12.0],
    ["Oslo", 55.5, 390000, 3.0],
]
EXPECTED = pd.DataFrame(ROWS, columns=HEADER)


def make_csv(sep=",", format_number=str, header=HEADER, **dialect):
    text = io.StringIO()
    rows = [[city, *map(format_number, numbers)] for city, *numbers in ROWS]
    csv.writer(text, delimiter=sep, lineterminator="\n", **dialect).writerows([header, *rows])
    return text.getvalue()


def format_european(number, thousands="."):
    return f"{number:_}".replace(".", ",").replace("_", thousands)


@pytest.fixture
def read(tmp_path):
    def read_content(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read_content


def get_note(frame, code):
    [note] = [note for note in frame.attrs["notes"] if note.code == code]
    return note


CLEAN = make_csv()
LINES = CLEAN.splitlines(keepends=True)
VARIANTS = {
    "semicolons": make_csv(";"),
    "tabs": make_csv("\t"),
    "bars": make_csv("|"),
    "spaces": make_csv(" ", lambda n: f"{n}").replace(".5 ", ".5 \t  "),
    "all quoted": make_csv(quoting=csv.QUOTE_ALL),
    "space after commas": make_csv("|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "decimal commas": make_csv(";", lambda n: format_european(n, "")),
    "quoted decimal commas": make_csv(",", lambda n: format_european(n, "")),
    "thousands points": make_csv(";", format_european),
    "thousands spaces": make_csv("\t", lambda n: format_european(n, "\u202f")),
    "thousands apostrophes": make_csv(";", lambda n: f"{n:,}".replace(",", "'")),
    "dollars": make_csv(format_number=lambda n: f"${n:,.2f} "),
    "euros": make_csv(";", lambda n: format_european(n) + " €"),
    "percent": make_csv(format_number=lambda n: f"{n}%"),
    "units": make_csv(format_number=lambda n: f"{n} m²"),
    "accounting": make_csv(format_number=lambda n: f"(${-n:,})" if n < 0 else f"${n:,}"),
    "Unicode minus": CLEAN.replace("-", "−"),
    "full width": CLEAN.replace("120.5", "１２０．５"),
    "exponents": make_csv(format_number=lambda n: f"{n:.8E}"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no final newline": CLEAN.rstrip(),
    "sep line": "sep=;\n" + make_csv(";"),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "export metadata": "Source,Land registry\nRows,5\n\n" + CLEAN,
    "comments": "# sales, prices, areas, changes, and more\n# second line\n" + CLEAN,
    "group names": ",size,money,\n" + CLEAN,
    "units row": LINES[0] + ",m²,EUR,%\n" + "".join(LINES[1:]),
    "padded names": make_csv(header=[" city", "area ", " price ", "change\u00a0"]),
    "empty rows": "\n" + "".join([*LINES[:3], "\n", "  \n", ",,,\n", *LINES[3:]]) + ",,,\n\n",
    "empty columns": "".join(f",{line.rstrip()},,\n" for line in LINES),
    "trailing separator": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "concatenated files": "".join([*LINES[:3], "Part two\n", LINES[0], *LINES[3:]]),
    "total": CLEAN + "Total,1758,12660000,\n",
    "footnotes": CLEAN + "\nLand registry, 2024\nProvisional\n",
    "source line": CLEAN + "Source: registry,,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    **{name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"]},
}


def test_clean_file_has_no_notes(read):
    frame = read(CLEAN)
    pd.testing.assert_frame_equal(frame, EXPECTED)
    assert frame.attrs["notes"] == []


@pytest.mark.parametrize("variant", VARIANTS)
def test_format_variants_give_same_frame(read, variant):
    pd.testing.assert_frame_equal(read(VARIANTS[variant]), EXPECTED)


# For each note code: a file that produces it, the note's variable part, and the options.
NOTE_CASES = {
    "separator": (VARIANTS["semicolons"], "semicolon", {}),
    "decimal-mark": (VARIANTS["decimal commas"], "comma", {}),
    "encoding": (VARIANTS["cp1252"], "1252", {}),
    "title-rows": (VARIANTS["title"], "'Sales, by city'", {}),
    "no-header": ("1,2.5\n3,4.5\n5,1.5\n", "col0", {}),
    "numeric-header": ("country,2019,2020\nPeru,3.5,3.1\nChad,1.5,1.2\n", "row 1", {}),
    "two-row-header": (",A,,B,\nid,x,y,x,y\n1,2,3,7,1\n2,5,4,1,1\n", "1 and 2", {}),
    "duplicate-names": ("x,x\n1,2\n4,5\n", "'x_col1'", {}),
    "empty-rows": ("a,b\n1,2\n\n4,5\n7,1\n", ": 3", {}),
    "empty-columns": (VARIANTS["empty columns"], "'col0', 'col5', 'col6'", {}),
    "repeated-header": (VARIANTS["concatenated files"], "row 5", {}),
    "annotation-rows": (VARIANTS["units row"], "row 2", {}),
    "summary-rows": (VARIANTS["total"], "row 7, such as 'Total", {}),
    "short-rows": ("a,b,c\n" + "1,2,\n4,5,7\n" * 250 + "1,2\n", "Row 502", {}),
    "infinite-values": ("a,b\n1,2\n1e999,3\n5,4\n7,1\n", "'a'", {}),
    "text-column": ("a,b\n01234,2\n90210,3\n", "'01234'", {}),
    "non-numeric-cells": ("a,b\n0,1\n1,14.6 9\n2,3\n3,4\n", "row 3, but text such as '14.6 9'", {}),
    "thousands-separator": ('a,b\n"1,250",2\n"2,500",3\n', "'1,250'", {}),
    "units-removed": (VARIANTS["percent"], "'area'", {}),
    "target-value-retained": ("a,y\n1,0\n2,1\n", "{'y': '0'}", {"missing": 0, "target": "y"}),
}


def assert_option_spelling(message):
    """Python callers must see no flag, and command-line users no keyword."""
    python_text = re.sub(r"(?<=Cannot read )\S+", "", str(message))  # without the temporary path
    assert not re.search(r"--[a-z]", python_text)
    assert not re.search(r"\w=[^\w\s]|=True|=\d+(?!\d*\")", format_for_cli(message))


@pytest.mark.parametrize("code", NOTE_CASES)
def test_notes_report_assumptions(read, code):
    content, detail, options = NOTE_CASES[code]
    note = get_note(read(content, **options), code)
    assert detail in note
    assert_option_spelling(note)


def test_note_names_its_option_for_each_interface(read):
    note = get_note(read(VARIANTS["title"]), "title-rows")
    assert note == f"{note.summary[:-1]} (header_row=...)."
    assert format_for_cli(note) == f"{note.summary[:-1]} (--header-row)."


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, pd.DataFrame.head, lambda frame: pickle.loads(pickle.dumps(frame))]
)
def test_notes_survive_copying(read, duplicate):
    frame = read(VARIANTS["euros"])
    notes = duplicate(frame).attrs["notes"]
    assert notes == frame.attrs["notes"] == json.loads(json.dumps(notes))
    assert [vars(note) for note in notes] == [vars(note) for note in frame.attrs["notes"]]


@pytest.mark.slow  # needs pyarrow
def test_notes_survive_to_parquet(read, tmp_path):
    frame = read(VARIANTS["euros"], missing=-999)
    frame.to_parquet(tmp_path / "table.parquet")
    assert pd.read_parquet(tmp_path / "table.parquet").attrs == frame.attrs


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("gbk", "城市,面积"),
        ("big5", "身高,體重"),
        ("shift_jis", "身長,体重"),
        ("shift_jis", "データ,n"),
        ("cp949", "이름,나이"),
        ("cp1251", "Город,Цена"),
        ("cp1250", "płeć,wysokość"),
        ("cp1253", "ύψος,βάρος"),
        ("cp1252", "Größe,Gewicht"),
        ("cp1252", "Price (£),CO (µg/m³)"),
        ("cp1252", "T (°C),année"),
        ("cp1256", "المدينة,السكان"),
        ("utf-16-le", "姓名,年龄"),
    ],
)
@pytest.mark.parametrize("row_count", [2, 500])
def test_detects_encoding_from_header_alone(read, encoding, header, row_count):
    text = header + "\n" + "".join(f"setosa,{i * 1.37:.2f}\n" for i in range(row_count))
    assert list(read(text.encode(encoding))) == header.split(",")


@pytest.mark.parametrize("encoding", ["utf-8", "shift_jis"])
@pytest.mark.parametrize("name", ["a", "ab", "abc"])
def test_encoding_sample_may_split_multibyte_character(read, encoding, name):
    text = f"都市,{name}\n" + ("東京都の名前" * 20 + ",1\n") * 900
    assert list(read(text.encode(encoding))) == ["都市", name]


def test_decode_error_does_not_suggest_failed_encoding(read):
    with pytest.raises(UserError, match="cp1252") as error:
        read("データ、値\n1\n".encode("shift_jis"), encoding="cp1252")
    assert str(error.value).count("cp1252") == 1
    assert "--encoding" in format_for_cli(error.value)
    assert_option_spelling(error.value)


@pytest.mark.parametrize(
    ("label", "summary_rows"),
    [("f{},", ",111.1,64.8\n,19.3,11.2\n"), ("f{},", ",7,7\n"), ("", "88,49\n143,81\n")],
)
def test_skips_unlabeled_statistics_below_empty_row(read, label, summary_rows):
    pairs = zip([120, 98, 134, 101, 88, 143, 110], [70, 55, 81, 62, 49, 77, 58], strict=True)
    table = label.format("") + "minutes,score\n"
    table += "".join(f"{label.format(i)}{a},{b}\n" for i, (a, b) in enumerate(pairs))
    assert len(read(f"{table}\n{summary_rows}")) == 7
    assert len(read(f"{table}\n{label.format(8)}100,60\n{label.format(9)}101,61\n")) == 9


def test_lines_longer_than_separator_sample(read):
    rows = [[f"gene{i}" for i in range(1000)], *[[" " * 150 + "1.5"] * 1000] * 3]
    assert read("\n".join(map(",".join, rows))).shape == (3, 1000)


def test_detects_encoding_from_last_row(read):
    frame = read(("name,x\n" + "plain,1.5\n" * 30_000 + "café,2\n").encode("cp1252"))
    assert frame["name"].iloc[-1] == "café"


@pytest.mark.parametrize(
    ("text", "columns", "row_count"),
    [
        ("1,2.5\n3,4.5\n5,1.5\n", ["col0", "col1"], 3),
        ("1,5;2,5\n3,5;4,5\n", ["col0", "col1"], 2),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", ["col0", "col1", "col2"], 2),
        ("?,3.5,a\n4.9,3.0,b\n4.7,3.1,b\n", ["col0", "col1", "col2"], 3),
        ("1990,4.5\n1991,4.7\n1992,4.1\n", ["col0", "col1"], 3),
        ("p,x,s\ne,x,y\ne,b,s\n", ["col0", "col1", "col2"], 3),
        ("  1.5   2\n 13.5  14\n  2.5   7\n", ["col0", "col1"], 3),
        ("My data\n\n1,2.5\n3,4.5\n5,1\n", ["col0", "col1"], 3),
        ("colour,shape\nred,round\nblue,flat\n", ["colour", "shape"], 2),
        ("country,2019,2020\nPeru,3.5,3.1\nChad,1.5,1.2\n", ["country", "2019", "2020"], 2),
        (",0,1,2\n0,.5,.7,.1\n1,.2,.9,.4\n", ["col0", "0", "1", "2"], 2),
        ("id,400,410,425\n1,.5,.7,.1\n2,.2,.9,.4\n", ["id", "400", "410", "425"], 2),
        ('"a" "b"\n"Fiat 1" 1.5 2\n"Ford" 2.5 3\n', ["col0", "a", "b"], 2),
        ("# a b\n1.5 2\n2.5 3\n", ["a", "b"], 2),
        ("Lab results\nmass length\n1.5 2\n2.5 3\n", ["mass", "length"], 2),
        ("#,name,hp\n1,Ann,45\n2,Bo,60\n", ["#", "name", "hp"], 2),
        ("body mass\n1,5\n2,5\n", ["body mass"], 2),
        ("room\tseats\nRoom 12\t5\nRoom 13\t8\n", ["room", "seats"], 2),
        ("tags,n\na;b,1\nc;d,2\n", ["tags", "n"], 2),
        ("x,x,x_col1\n1,2,3\n4,5,7\n", ["x", "x_col1_col1", "x_col1"], 2),
        ("a,b\n1,2\n", ["a", "b"], 1),
        (
            "Gene,1,call,2,call\ng1,-9,A,7,A\ng2,5,P,3,A\ng3,8,A,4,M\n",
            ["Gene", "1", "call", "2", "call_col4"],
            3,
        ),
        ("g,1,call,2,call\na,-9,A,7,P\nb,5,P,3,A\n", ["g", "1", "call", "2", "call_col4"], 2),
        (",a,b,n\n0,yes,yes,1\n1,no,no,5\n", ["col0", "a", "b", "n"], 2),
        ("1,red,S\n2,blue,M\n4,blue,M\n3,green,L\n", ["col0", "col1", "col2"], 4),
        ("id,size,,y\n,long,wide,\n1,7,3,a\n2,5,4,b\n", ["id", "size long", "size wide", "y"], 2),
        (",A,,B,\nid,x,y,x,y\n1,2,3,7,1\n2,5,4,1,1\n", ["id", "A x", "A y", "B x", "B y"], 2),
        ("name,a,b\nAnn,1,2\nBo,3,4\nCy,,\n", ["name", "a", "b"], 3),
        ("sex,n\nMale,1\nTotal,3\nMale,2\nTotal,5\n", ["sex", "n"], 4),
        ("name,mark\nAnn,absent\nBo,3\nCy,4\nDi,5\n", ["name", "mark"], 4),
    ],
)
def test_detects_header_and_keeps_all_rows(read, text, columns, row_count):
    frame = read(text)
    assert (list(frame), len(frame)) == (columns, row_count)


def read_column(read, cells, sep="\t", **options):
    return read(f"n{sep}x\n" + "".join(f"{i}{sep}{c}\n" for i, c in enumerate(cells)), **options)


@pytest.mark.parametrize(
    "token", ["", "?", "n/a", "NA", "-", "..", "#DIV/0!", "None", "inf", "ask"]
)
def test_missing_tokens_in_numeric_column(read, token):
    np.testing.assert_equal(
        read_column(read, [1.5, token, 3, 4])["x"].tolist(), [1.5, np.nan, 3, 4]
    )


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "90210", "00501"],
        ["1234567890123456789", "123456789012345678", "1234567890123456781"],
        ["None", "Attached", "-"],
        ["1", "2", "3+", "3+", "1"],
        ["$5", "€5", "$7"],
        ["5%", "0.05", "7%"],
        ["70 kg", "150 lb", "65 kg"],
        ["10.03.2004", "11.03.2004"],
        ["AF", "AL", "DZ", "AD", "AO", "AG", "AR", "AM", "AU", "AT", "NA"],
    ],
)
def test_keeps_text_if_conversion_loses_information(read, cells):
    assert read_column(read, cells)["x"].tolist() == cells


@pytest.mark.parametrize(
    ("last_cell", "value"), [("1,5", 1.5), ("$2,000.50", 2000.5), ("n/a", np.nan), ("oops", np.nan)]
)
def test_new_number_format_after_sample(read, last_cell, value):
    frame = read_column(read, [0.25] * 500 + [last_cell])
    np.testing.assert_equal(frame["x"].tolist(), [0.25] * 500 + [value])


def test_repeated_phrase_in_numeric_column_is_missing(read):
    frame = read_column(read, [*range(20), *["keine Angabe"] * 6])
    assert (frame["x"].sum(), frame["x"].count()) == (190, 20)
    assert "22, 23, 24, 25, 26, 27, but text such as 'keine Angabe'" in get_note(
        frame, "non-numeric-cells"
    )


@pytest.mark.parametrize("last_cell", ["00501", '"00501"', " 00501"])
def test_leading_zeros_after_sample(read, last_cell):
    frame = read_column(read, [*range(10_000, 40_000), last_cell])
    assert frame["x"].iloc[[0, -1]].tolist() == ["10000", "00501"]
    assert frame["n"].dtype == int


SALES = "no;shop;sold;takings\n1;A;12;10,5 €\n2;B;30;20,25 €\n3;C;7;8 €\n4;D;21;11 €\n"


@pytest.mark.parametrize("total", [";;70;49,75 €", "\n;Alle;70;49,8 €\n\nSource: us", ";;;49,75"])
def test_skips_total_without_known_label(read, total):
    frame = read(SALES + total)
    pd.testing.assert_frame_equal(frame, read(SALES))
    assert "keep_rows=True" in get_note(frame, "summary-rows")
    assert read(SALES + total, keep_rows=True)["takings"].max() > 49


FILMS = "title,minutes,score\nUp,96,83\nHeat,170,82\nJaws,124,81\nBig,104,73\nAlien,117,85\n"


@pytest.mark.parametrize(
    "last_rows",
    [
        "\n,611,404\n,122.2,80.8\n",
        ",,\n,122.2,80.8\n,28.87,4.60\n",
        ",611,404\n,122.2,80.8\n",
        "\n,611,\n,0.37,\n",
        "Total of all films,611,404\n",
        "Total,700,480\n",
        "Average,122,81\nMin,96,73\nMax,170,85\n",
        "Min,96,73\nMax,170,85\n",
    ],
)
def test_skips_trailing_statistics(read, last_rows):
    pd.testing.assert_frame_equal(read(FILMS + last_rows), read(FILMS))


@pytest.mark.parametrize(
    "row",
    ["Total Recall,113,65", "Total Recall,213,95", "Total,113,65", "Max,170,85", "\nIt,122,81"],
)
def test_keeps_record_that_resembles_total(read, row):
    assert len(read(FILMS + row)) == 6


@pytest.mark.parametrize("case_count", [15, pytest.param(60, marks=pytest.mark.slow)])
def test_keeps_records_below_empty_row(read, case_count):
    rng = np.random.default_rng(0)
    for _ in range(case_count):
        shape = rng.integers(6, 40), rng.integers(2, 6)
        lines = [",".join(map(str, row)) for row in rng.integers(0, rng.choice([2, 6, 99]), shape)]
        lines.insert(-rng.integers(1, 4), "")
        assert len(read("\n".join([",".join("abcde"[: shape[1]]), *lines]))) == shape[0]


def test_skips_subtotals(read):
    rows = "area,n\nN,1\nN,4\nN Total,5\nS,7\nS Total,7\nW,2\nW,9\nW Total,11\nGrand Total,23\n"
    assert read(rows)["n"].tolist() == [1, 4, 7, 2, 9]
    assert len(read("part,g\nsalt,1\nTotal fat,1\nfibre,2\nTotal sugar,9\nwater,5\n")) == 5


@pytest.mark.parametrize("cells", [[1, 2, 3, 6], [1, 1, 2, 4, 8, 16, 32], [0, 0, 5, 0, 5]])
def test_keeps_coincidental_sum(read, cells):
    assert read("name,x\n" + "".join(f"a,{x}\n" for x in cells))["x"].tolist() == cells


def test_other_columns_resolve_ambiguous_decimal_mark(read):
    assert read("a;b\n1.250;0,5\n2.500;1,5\n")["a"].tolist() == [1250, 2500]
    assert read("a;b\n1.250;0.5\n2.500;1.5\n")["a"].tolist() == [1.25, 2.5]


def test_comma_in_dollars_is_thousands_separator(read):
    assert read("a;b\n$44,000;1\n$215,000;2\n")["a"].tolist() == [44_000, 215_000]


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        ("", "empty"),
        ("a,b\n", "no data rows"),
        (bytes(range(256)) * 4, "binary"),
        (b"PK\x03\x04 and no more", "not a readable workbook"),
        ("a;b\n1,250;3\n2,500;4\n", r"'1,250' in column 'a' could be 1250 or 1.25.*decimal=','"),
        ("a;b\n1.250;3\n2.500;4\n", "decimal='.'"),
        ("a;b\n" + "990;3\n" * 300 + "1.250;4\n", "'1.250' in column 'a' could be"),
        ('a,b\n1.125,0.5\n"2,5",1.5\n3.375,2.5\n', "'1.125' in column 'a' could be"),
        ("a,b\nx,1\ny,1,200\nz,3\n", "Row 3 has more cells"),
        ("a,b\n" + "x,1\n" * 500 + "y,1,2,3\n", "Row 502 has more cells"),
        ("a,b\n" + "x,1\n" * 500 + "y,1,2\n", "Row 502 has more cells"),
        ("name,height\nAnn,1,75\nBo,1,82\n", "Row 2 has more cells"),
        ('a,b\nx,1\nw,2\n"y,2\nz,3\n', "Row 4 opens a quote"),
        ('a,b,c\nx,1,2\n"y,2,3\nz,3,4\nw",4,5\nv,1,1\n', "Row 3 opens a quote"),
        ("a,b\n1,2\n3,4\n\nb,a\n5,6\n7,8\n", "second table seems to start in row 5"),
    ],
)
def test_invalid_file_error_names_cause(read, content, pattern):
    with pytest.raises(UserError, match=pattern) as error:
        read(content)
    assert_option_spelling(error.value)


VISITS = "bp,pulse,ill\n0,0,0\n70,60,1\n80,0,-999\n"


@pytest.mark.parametrize("missing", [["BP=0"], "bp = 0.0", {"bp": 0}, {"bp": [0, 5]}])
def test_missing_code_for_one_column(read, missing):
    assert read(VISITS, missing=missing).count().tolist() == [2, 3, 3]
    with pytest.raises(UserError, match="no column 'pb'"):
        read(VISITS, missing="pb=0")


def test_global_missing_code_keeps_target_labels(read):
    frame = read(VISITS, missing=[0, -999], target="ill")
    np.testing.assert_equal(frame["ill"].tolist(), [0, 1, np.nan])
    assert frame.attrs["missing"] == {"bp": [0, -999], "pulse": [0, -999], "ill": [-999]}
    assert '--missing "ill=0"' in format_for_cli(get_note(frame, "target-value-retained"))
    assert read(VISITS, missing="ill=0", target="ill")["ill"].count() == 2


@pytest.mark.parametrize("dtype", [object, "string"])
@pytest.mark.parametrize(
    "cells",
    [
        [29.85, " ", 1889.5, "108.15"],
        ["$1,200", None, "$5", "n/a"],
        ["70 kg", "trace", "65 kg", "80 kg"],
        ["01234", "90210", "?", "00501"],
        [" yes", "no ", "", "NA"],
    ],
)
def test_convert_frame_matches_read_table(read, cells, dtype):
    frame = pd.DataFrame({"n": [4, 0, 9, 7], "x": pd.Series(cells, dtype=dtype)})
    original = frame.copy()
    from_file = read(frame.to_csv(index=False), missing=0)
    pd.testing.assert_frame_equal(convert_frame(frame, missing=0), from_file)
    pd.testing.assert_frame_equal(frame, original)
    assert (
        convert_frame(from_file).equals(from_file) and not convert_frame(from_file).attrs["notes"]
    )


def test_missing_code_in_column_with_units(read):
    frame = read_column(read, ["70 kg", -999, "80 kg"], missing=-999)
    np.testing.assert_equal(frame["x"].tolist(), [70, np.nan, 80])


def test_as_number_always_gives_numbers():
    frame = pd.DataFrame({"a": ["trace"], "b": [None], "c": ["007"]})
    np.testing.assert_equal(
        convert_frame(frame, as_number=list("abc")).to_numpy(), [[np.nan, np.nan, 7]]
    )


def test_options_override_detection(read):
    assert list(read("a:b\n1:2\n", sep=":")) == ["a", "b"]
    assert read("a;b\n1,250;3\n", decimal=",")["a"][0] == 1.25
    assert read("a;b\n1,250;3\n", decimal=".")["a"][0] == 1250
    assert list(read("7,3\n1,2\n", header_row=1)) == ["7", "3"]
    assert list(read("a,b\nc,d\n1,2\n", header_row=2)) == ["c", "d"]
    assert len(read("Ann,1950\nBo,70\n", header_row=0)) == 2
    assert list(read("цена,n\n1,2\n".encode("cp1251"), encoding="cp1251")) == ["цена", "n"]
    assert len(read(VARIANTS["total"], keep_rows=True)) == 6
    assert read_column(read, ["005", "270"], as_number=["X"])["x"].tolist() == [5, 270]
    assert read_column(read, ["-200,0", "no", "no", "1,5"], missing=[-200, "No"])["x"].count() == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [("sep", "::"), ("decimal", ";"), ("header_row", -1), ("header_row", 99), ("encoding", "x")],
)
def test_invalid_option_is_named_for_each_interface(read, name, value):
    with pytest.raises(UserError, match=f"{name}=") as error:
        read(CLEAN, **{name: value})
    assert f"--{name.replace('_', '-')}" in format_for_cli(error.value)
    assert_option_spelling(error.value)


def test_signature_and_docstring_have_every_read_option():
    for field in fields(ReadOptions):
        assert field.name in signature(read_table).parameters
        assert f"\n{field.name} : " in read_table.__doc__


def test_rejects_absent_file_and_directory(tmp_path):
    with pytest.raises(UserError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(UserError, match="directory"):
        read_table(tmp_path)
