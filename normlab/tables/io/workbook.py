"""Convert one sheet of a workbook to CSV, so that it is parsed like any delimited text.

calamine reads the values. It exposes neither formulas nor number formats, and it allocates the
rectangle up to a sheet's farthest cell, so the XML is first scanned for these and for the size.
"""

import csv
import io
from datetime import datetime
from string import digits
from typing import Any
from xml.etree.ElementTree import Element, XMLParser, fromstring, iterparse
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from normlab.errors import UserError, make_choice_error
from normlab.formatting import format_list, quote_name, sanitize_text
from normlab.messages import Message, Option
from normlab.tables.io.source import LONE_CARRIAGE_RETURN, check_size, translate_errors

ZIP_SIGNATURE = b"PK\x03\x04"  # .xlsx and .ods
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


class XlsxSheetScanner:
    """An XML parser target that collects references, such as "B3", without building a tree."""

    def __init__(self, style_widths: dict[str, int]) -> None:
        self.style_widths = style_widths
        self.cell: dict[str, str] = {}  # the attributes of the most recent cell
        self.references: list[str] = []  # of nonempty cells; a format alone allocates nothing
        self.formulas: list[str] = []  # whose result, if it was saved, is not empty
        self.padded_widths: dict[str, int] = {}  # 5 for the number format 00000

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("}c"):
            self.cell = attributes
        elif tag.endswith(("}v", "}f", "}is")) and (reference := self.cell.get("r")):
            self.references.append(reference)
            if tag[-1] == "f" and self.cell.get("t", "n") in ("n", "b"):
                self.formulas.append(reference)
            elif self.style_widths and (width := self.style_widths.get(self.cell.get("s", ""))):
                self.padded_widths[reference] = width
        else:
            self.cell = {}  # <f> also occurs outside cells, in data validations


def convert_to_csv(
    data: bytes, sheet_option: str | int | None, notes: list[Message]
) -> tuple[bytes, set[str]]:
    """Return a sheet as CSV, and the text of its floats, to which no decimal mark applies."""
    with translate_errors("workbook"):
        archive = ZipFile(io.BytesIO(data)) if data.startswith(ZIP_SIGNATURE) else None
        members = archive.infolist() if archive else []
        check_size(sum(member.file_size for member in members), "uncompressed bytes")
        is_ods = any(member.filename == "content.xml" for member in members)
        if archive and is_ods:
            _check_ods_size(archive)
        xlsx = archive if archive and "xl/workbook.xml" in archive.namelist() else None
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, scan = _select_sheet(workbook, sheet_option, xlsx, is_ods)
        rows = _read_rows(sheet, scan, is_ods)
    if len(workbook.sheet_names) > 1:
        text = f"Read sheet {quote_name(sheet.name)} of {format_list(workbook.sheet_names)}."
        notes.append(Message(text, Option("sheet"), "sheet"))
    output = io.StringIO()
    writer = csv.writer(output)
    native_floats: set[str] = set()
    for row in rows:
        if row.count("") == len(row):  # a fast path: one isolated cell may be a million rows down
            row = []
        cells = [*map(format_cell, row)]
        native_floats.update(c for c, value in zip(cells, row, strict=True) if type(value) is float)
        while cells and not cells[-1]:
            cells.pop()
        writer.writerow(cells)
    return LONE_CARRIAGE_RETURN.sub(b"\n", output.getvalue().encode()), native_floats


def format_cell(value: object) -> str:
    """Format a value without the .0 of an integer or the midnight of a date."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def _select_sheet(
    workbook: CalamineWorkbook, sheet_option: str | int | None, xlsx: ZipFile | None, is_ods: bool
) -> tuple[CalamineSheet, XlsxSheetScanner]:
    """Load the requested sheet, or else the first visible one that most resembles a table."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if sheet_option is not None:
        by_number = {str(number): sheet.name for number, sheet in enumerate(sheets, start=1)}
        by_key = by_number | {name.strip().lower(): name for name in by_number.values()}
        if (name := by_key.get(str(sheet_option).strip().lower())) is None:
            raise make_choice_error("sheet", sheet_option, by_number.values())
        names = [name]
    candidates = []  # cover pages and small tables
    for name in names:
        scan = _scan_xlsx_sheet(xlsx, workbook.sheet_names.index(name))
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=not is_ods)
        last_row, last_column = sheet.end or (0, 0)
        check_size((last_row + 1) * (last_column + 1), "cells")
        cell_counts = [len(row) - row.count("") for row in sheet.to_python(nrows=200)]
        if (row_count := sum(count > 1 for count in cell_counts)) >= 10:
            return sheet, scan
        candidates.append(((any(cell_counts), row_count), sheet, scan))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _read_rows(sheet: CalamineSheet, scan: XlsxSheetScanner, is_ods: bool) -> list[list[Any]]:
    """Return the values, with leading zeros restored and vertically merged cells repeated."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)

    def get_value(row: int, column: int) -> Any:
        return rows[row][column] if row < len(rows) and column < len(rows[0]) else ""

    for reference in scan.formulas:
        if get_value(*_parse_reference(reference)) == "":
            fix = "Open the workbook in a spreadsheet program and save it again."
            raise UserError(
                f"The formula in cell {sanitize_text(reference)} has no saved value. {fix}"
            )
    for reference, width in scan.padded_widths.items():
        row, column = _parse_reference(reference)
        if isinstance(value := get_value(row, column), float) and format_cell(value).isdecimal():
            rows[row][column] = format_cell(value).zfill(width)
    for (top, left), (bottom, _) in () if is_ods else sheet.merged_cell_ranges:
        for cells in rows[top + 1 : bottom + 1] if left < len(rows[0]) else ():
            cells[left] = rows[top][left]
    return rows


def _scan_xlsx_sheet(xlsx: ZipFile | None, index: int) -> XlsxSheetScanner:
    """Check the size of a sheet, and find its formulas and zero-padded cells."""
    if xlsx is None:
        return XlsxSheetScanner({})
    formats = _find_elements(xlsx, "styles.xml", "{*}numFmts/*")
    codes = {element.get("numFmtId"): element.get("formatCode", "") for element in formats}
    styles = _find_elements(xlsx, "styles.xml", "{*}cellXfs/*")
    style_codes = enumerate(codes.get(style.get("numFmtId"), "") for style in styles)
    scan = XlsxSheetScanner({str(i): len(code) for i, code in style_codes if set(code) == {"0"}})

    attributes = _find_elements(xlsx, "workbook.xml", ".//{*}sheet")[index].attrib.values()
    links = _find_elements(xlsx, "_rels/workbook.xml.rels", "*")
    target = next(link.attrib["Target"] for link in links if link.get("Id") in attributes)
    XMLParser(target=scan).feed(xlsx.read(target[1:] if target[0] == "/" else f"xl/{target}"))
    if scan.references:
        last_row, _ = _parse_reference(scan.references[-1])
        column_names = {reference.rstrip(digits) for reference in scan.references}
        last_column = max(_parse_reference(f"{name}1")[1] for name in column_names)
        check_size((last_row + 1) * (last_column + 1), "cells")
    return scan


def _check_ods_size(ods: ZipFile) -> None:
    """Check the size of every sheet, expanding repeated rows and cells."""
    row_count = width = 0
    for _, element in iterparse(io.BytesIO(ods.read("content.xml"))):  # children come first
        if element.tag == f"{ODS_TABLE}table":
            row_count = width = 0
        elif element.tag == f"{ODS_TABLE}table-row":
            row_count += int(element.get(f"{ODS_TABLE}number-rows-repeated", 1))
            column_count = 0
            for cell in element:
                column_count += int(cell.get(f"{ODS_TABLE}number-columns-repeated", 1))
                if ODS_VALUE_TYPE in cell.attrib:
                    width = max(width, column_count)
                    check_size(row_count * width, "cells")
            element.clear()


def _find_elements(xlsx: ZipFile, member: str, xpath: str) -> list[Element]:
    is_present = f"xl/{member}" in xlsx.namelist()
    return fromstring(xlsx.read(f"xl/{member}")).findall(xpath) if is_present else []


def _parse_reference(reference: str) -> tuple[int, int]:
    """Return the zero-based row and column of a reference: (2, 1) for "B3"."""
    letters = reference.rstrip(digits)
    column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return int(reference.removeprefix(letters)) - 1, column - 1
