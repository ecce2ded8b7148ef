"""Workbooks, gzip, Parquet and ARFF, and the size limits."""

import datetime
import gzip
import tracemalloc
import zipfile
from pathlib import Path

import arro3.io
import numpy as np
import openpyxl
import pytest
from arro3.core import Array, DataType, Table

from normlab import read_table
from normlab.errors import UserError
from normlab.tables.config import ColumnOverrides
from normlab.tables.io import source
from normlab.tables.io.options import ReadOptions
from normlab.tables.scaling import scale_file


def save_workbook(directory, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell_range in merged:
        book.active.merge_cells(cell_range)
    book.save(directory / "book.xlsx")
    return directory / "book.xlsx"


@pytest.fixture
def workbook_path(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["Sales of 2024"])
    book.active.append(["Version", 3])
    sales = book.create_sheet("Sales")
    for row in [["Sales"], [], [None, "zip", "sold", "rate", "typed"]]:
        sales.append(row)
    for day in range(1, 13):
        sales.append([None, 500 + day, datetime.date(2024, 1, day), 1.125, f"{day},5"])
        sales.cell(sales.max_row, 2).number_format = "00000"
    other = book.create_sheet("Other")
    for row in [["a", "b"], [1, 2]]:
        other.append(row)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_selects_sheet_with_table(workbook_path):
    frame = read_table(workbook_path)
    assert len(frame) == 12
    assert frame.iloc[0].to_dict() == {
        "zip": "00501",
        "sold": "2024-01-01",
        "rate": 1.125,
        "typed": 1.5,
    }
    note = frame.attrs["notes"][0]
    assert note.code == "sheet"
    assert "sheet 'Sales'" in note and "sheet=..." in note and "--sheet" in note.cli_text


@pytest.mark.parametrize("decimal", [None, ","])
def test_decimal_mark_does_not_apply_to_native_floats(tmp_path, decimal):
    rows = [["mixed", "stored"], [1.125, 2.375], ["2,5", 0], ["1.250", 1.5], [4, 3.125]]
    frame = read_table(save_workbook(tmp_path, rows), decimal=decimal)
    assert frame.to_dict("list") == {
        "mixed": [1.125, 2.5, 1250, 4],
        "stored": [2.375, 0, 1.5, 3.125],
    }


def test_selects_sheet_by_name_or_number(workbook_path):
    assert (
        list(read_table(workbook_path, sheet="other"))
        == list(read_table(workbook_path, sheet=3))
        == ["a", "b"]
    )
    with pytest.raises(UserError, match="About, Sales, Other"):
        read_table(workbook_path, sheet="Costs")


def replace_in_archive(path, *replacements):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            for old, new in replacements:
                content = content.replace(old, new)
            archive.writestr(name, content)


def test_merged_cells(tmp_path):
    header = [["site", "Sepal", None, "Petal"], [None, "length", "width", "length", "width"]]
    rows = [*header, ["N", 5.1, 3.5, 1.4, 0.2], [None, 4.9, 3, 1.3, 0.1], ["S", 7, 3.2, 4.7, 1.4]]
    frame = read_table(save_workbook(tmp_path, rows, ["A1:A2", "B1:C1", "D1:E1", "A3:A4"]))
    assert list(frame) == ["site", "Sepal length", "Sepal width", "Petal length", "Petal width"]
    assert frame["site"].tolist() == ["N", "N", "S"]


def test_rejects_formula_without_saved_value(tmp_path):
    path = save_workbook(tmp_path, [["a", "b"], [1, 2], [3, "=A3*2"]])
    with pytest.raises(UserError, match="formula in cell B3 has no saved value"):
        read_table(path)
    replace_in_archive(
        path, (b"<v />", b"<v>6</v>"), (b"<v/>", b"<v>6</v>"), (b"<v></v>", b"<v>6</v>")
    )
    assert read_table(path)["b"].tolist() == [2, 6]


def test_xml_attribute_order_does_not_matter(workbook_path):
    replace_in_archive(
        workbook_path, (b'<c r="B4" s="2"', b'<c s="2" r="B4"'), (b"<c r=", b"<c  r=")
    )
    assert read_table(workbook_path)["zip"].tolist() == [f"{500 + day:05}" for day in range(1, 13)]


def test_formula_in_data_validation_is_not_a_cell(tmp_path):
    path = save_workbook(tmp_path, [["a", "b"], [1, 2], [3, 5]])
    formatted_cell = b'<row r="9"><c r="A9" s="0"/></row></sheetData>'
    extension = b'<extLst><ext><xm:f xmlns:xm="urn:xm">A1:A3</xm:f></ext></extLst></worksheet>'
    replace_in_archive(path, (b"</sheetData>", formatted_cell), (b"</worksheet>", extension))
    assert read_table(path).shape == (2, 2)


def test_strict_open_xml_with_escaped_characters(tmp_path):
    path = save_workbook(tmp_path, [["mass_x000D_(kg)", "b"], [1, 2], [3, 5]])
    transitional = b"http://schemas.openxmlformats.org/"
    strict = b"http://purl.oclc.org/ooxml/"
    parts = [b"spreadsheetml/2006/main", b"officeDocument/2006/relationships"]
    replace_in_archive(
        path, *((transitional + part, strict + part.replace(b"2006/", b"")) for part in parts)
    )
    assert read_table(path).to_dict("list") == {"mass\n(kg)": [1, 3], "b": [2, 5]}


@pytest.mark.parametrize("name", ["flats.xls", "flats.ods"])
def test_reads_xls_and_ods(name):
    frame = read_table(Path(__file__).with_name(name))
    assert frame.to_dict("list") == {"city": ["Köln", "Bonn"], "area": [85.5, 60], "rooms": [3, 2]}


def test_gzip_limit_applies_to_uncompressed_size(tmp_path, monkeypatch):
    path = tmp_path / "t.csv.gz"
    path.write_bytes(gzip.compress(b"a;b\n" + b"1,5;2\n" * 1000))
    assert read_table(path).sum().tolist() == [1500, 2000]
    monkeypatch.setattr(source, "MAX_BYTES", 5_000)
    assert "uncompressed" in measure_size_error(path)[0]
    path.write_bytes(path.read_bytes()[:20])
    with pytest.raises(UserError, match="not a readable gzip"):
        read_table(path)


def scale_and_read_lines(path):
    output_path = path.with_suffix(".csv")
    scale_file(path, output_path, ReadOptions(), ColumnOverrides(), scaler_name="minmax")
    return output_path.read_text(encoding="utf-8").splitlines()


def test_reads_and_scales_parquet(tmp_path, monkeypatch):
    columns = {
        "id": Array([2**60 + 1, None, 7], DataType.int64()),
        "x": Array([1.5, None, 2.5], DataType.float64()),
        "n": Array([4, 6, 8], DataType.int32()),
        "kind": Array(["a", None, "b"], DataType.string()),
    }
    path = tmp_path / "t.parquet"
    arro3.io.write_parquet(Table.from_pydict(columns), path)
    np.testing.assert_equal(read_table(path, missing="n=6")["n"].tolist(), [4, np.nan, 8])
    assert scale_and_read_lines(path)[1:] == [f"{2**60 + 1},0.0,0.0,a", ",,0.5,", "7,1.0,1.0,b"]
    monkeypatch.setattr(source, "MAX_CELLS", 10)
    with pytest.raises(UserError, match=r"cells.*limit is 10"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(UserError, match="truncated"):
        read_table(path)


def test_corrupt_parquet_prints_no_rust_panic(tmp_path, capfd):
    path = tmp_path / "t.parquet"
    path.write_bytes(b"PAR1" + b"\xff" * 40 + (40).to_bytes(4, "little") + b"PAR1")
    with pytest.raises(UserError, match="not a readable Parquet file"):
        read_table(path)
    assert capfd.readouterr().err == ""


def test_arff_with_text_dates_and_sparse_rows(tmp_path):
    path = tmp_path / "t.arff"
    path.write_bytes(
        "@relation r\r\n@attribute größe real\r\n@attribute note string\r\n"
        "@attribute 'date sold' DATE 'yyyy-MM-dd'\r\n@attribute city {Köln,東京}\r\n@data\r\n"
        "1.5,'big, old',2024-01-31,東京\r\n{1 new, 2 2024-02-01}\r\n".encode()
    )
    assert read_table(path).to_dict("list") == {
        "größe": [1.5, 0],
        "note": ["big, old", "new"],
        "date sold": ["2024-01-31", "2024-02-01"],
        "city": ["東京", "Köln"],
    }


def test_arff_nominal_attribute_is_not_scaled(tmp_path):
    path = tmp_path / "t.arff"
    path.write_bytes(
        b"% Flats\r\n@RELATION flats\r\n@attribute 'floor area' numeric\r\n"
        b"@attribute sold {0,1}\r\n@data\r\n50,1\r\n?,0\r\n70,?\r\n"
    )
    assert scale_and_read_lines(path) == ["floor area,sold", "0.0,1", ",0", "1.0,"]


def measure_size_error(path):
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="the limit is") as error:
            read_table(path)
        return str(error.value), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_rejects_oversized_file_before_reading(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(source.MAX_BYTES + 1)
    message, peak = measure_size_error(tmp_path / "big.csv")
    assert "200,000,001 bytes" in message
    assert peak < 1_000_000


def test_rejects_oversized_workbook_before_decompressing(workbook_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 5_000_000)
    with zipfile.ZipFile(workbook_path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet9.xml", b" " * 6_000_000)
    message, peak = measure_size_error(workbook_path)
    assert "uncompressed" in message
    assert peak < 1_000_000


@pytest.mark.parametrize(("limit", "unit"), [("MAX_CELLS", "cells"), ("MAX_COLUMNS", "columns")])
def test_rejects_too_many_cells_or_columns(tmp_path, workbook_path, monkeypatch, limit, unit):
    monkeypatch.setattr(source, limit, 3)
    (tmp_path / "t.csv").write_bytes(b"a,b,c,d\n1,2,3,5\n")
    assert unit in measure_size_error(tmp_path / "t.csv")[0]
    assert unit in measure_size_error(workbook_path)[0]


def test_rejects_distant_cell_before_loading_sheet(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "b"], [1, 2], [3, 5]]:
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"  # a cell with only a format does not count
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").shape == (2, 2)
    book.active["XFD1048576"] = 1  # calamine itself would raise a different error
    book.save(tmp_path / "book.xlsx")
    assert "limit is 20,000,000" in measure_size_error(tmp_path / "book.xlsx")[0]


@pytest.mark.parametrize("value", [b"", b'office:value-type="float" office:value="1"'])
def test_repeated_ods_cells_count_only_if_nonempty(tmp_path, value):
    path = tmp_path / "t.ods"
    path.write_bytes(Path(__file__).with_name("flats.ods").read_bytes())
    rows = (
        b'<table:table-row table:number-rows-repeated="1000000"><table:table-cell %b '
        b'table:number-columns-repeated="1024"/></table:table-row></table:table>' % value
    )
    replace_in_archive(path, (b"</table:table>", rows))
    if value:
        assert "limit is 20,000,000" in measure_size_error(path)[0]
    else:
        assert read_table(path).shape == (2, 3)
