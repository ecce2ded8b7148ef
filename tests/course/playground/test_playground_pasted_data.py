"""Parsing of pasted spreadsheet cells, and the messages that the page shows for them."""

import json
import re

import numpy as np
import pytest

from normlab.course.playground.frames import compute_final_frame, compute_frame
from normlab.course.playground.pasted_data import parse_pasted_text
from normlab.course.playground.scenes import SCENES
from normlab.errors import UserError

X = [[1200.5, 3], [950, 1.25], [2210, 4], [1500, 2], [780.25, 2.5], [3100, 1]]
HEADER = "area\trooms\n"
FLAG_OR_KEYWORD = re.compile(r"--[a-z]|\w=|header_row")


def format_rows(pattern, rows=X):
    lines = (pattern.format(*row, index=i, label="ab"[i % 2]) for i, row in enumerate(rows))
    return "\n".join(lines) + "\n"


def paste_text(text, scene_name="valley"):
    return compute_frame(f"scene={scene_name}", {"paste": {"text": text, "decimal": ""}})


ROWS = format_rows("{}\t{}")
FORMATS = {
    "no header": ROWS,
    "header": HEADER + ROWS,
    "crlf": (HEADER + ROWS).replace("\n", "\r\n"),
    "commas": (HEADER + ROWS).replace("\t", ","),
    "spaces": (HEADER + ROWS).replace("\t", "   "),
    "decimal comma": (HEADER + ROWS).replace(".", ","),
    "semicolons": (HEADER + ROWS).replace(".", ",").replace("\t", ";"),
    "thousands comma": HEADER + format_rows("{:,}\t{}"),
    "thousands point": HEADER + format_rows("{:,}\t{}").translate(str.maketrans(",.", ".,")),
    "units": HEADER + format_rows("${:,.2f}\t{} kg"),
    "title": "Houses in 2020\t\n\t\n" + HEADER + ROWS + "\t\n\n",
    "missing values": HEADER + "\t7\nn/a\t3\n" + ROWS + "Source: a survey\n",
    "totals": HEADER + ROWS + "9740.75\t13.75\n",
    "identifiers": "house\t" + HEADER + format_rows("No {index}x\t{}\t{}"),
    "empty columns": "\tarea\t\trooms\t\n" + format_rows("\t{}\t\t{}\t"),
    "numeric header": "2019\t2020\n" + ROWS,
}
INVALID_INPUTS = {
    "empty": (" \n", "empty"),
    "leading blank rows": ("\n" * 300 + ROWS, "blank rows"),
    "only a header": (HEADER, "no .*rows"),
    "one column": (format_rows("{}"), "2 numeric columns; got 1"),
    "too few rows": (format_rows("{}\t{}", X[:3]), "5 complete rows; got 3"),
    "too many rows": (ROWS * 84, "504 rows; the maximum is 500"),
    "too many characters": (ROWS * 9999, "characters; the maximum is 100,000"),
    "too many columns": ("1\t" * 30_000, "columns"),
    "constant feature": (HEADER + format_rows("{}\t7"), "'rooms' is constant"),
    "constant target": (format_rows("{}\t{}\t7"), "'column 3' is constant"),
    "collinear": (HEADER + format_rows("{0}\t{0}e3"), "'rooms' is a linear function of 'area'"),
    "huge values": (HEADER + format_rows("{}e300\t{}"), r"'area' exceeds 1e\+15"),
    "mixed units": (HEADER + format_rows("${}\t{}") + "€5\t2\n", "'area' has mixed units"),
    "long row": (HEADER + ROWS + "1\t2\t3\n", "Row 8 "),
}


@pytest.mark.parametrize("text", FORMATS.values(), ids=FORMATS)
def test_spreadsheet_formats_are_parsed(text):
    dataset, target_notes = parse_pasted_text(text)
    assert dataset.X.tolist() == X
    assert not FLAG_OR_KEYWORD.search(" ".join([dataset.description, *target_notes.values()]))


@pytest.mark.parametrize(("text", "pattern"), INVALID_INPUTS.values(), ids=INVALID_INPUTS)
def test_invalid_input_is_reported_without_reader_options(text, pattern):
    message = paste_text(text)["error"]
    assert re.search(pattern, message)
    assert not FLAG_OR_KEYWORD.search(message)


def test_description_reports_skipped_rows_and_numeric_header():
    dataset, _ = parse_pasted_text("Prices\t\nmass (kg)\trooms\n\t7\n" + ROWS)
    assert dataset.features[0][:2] == ("mass", "kg")
    assert "'Prices'" in dataset.description
    assert "row 3" in dataset.description
    assert "row 1" in parse_pasted_text(FORMATS["numeric header"]).dataset.description
    assert parse_pasted_text(FORMATS["semicolons"]).dataset.description == "Your 6 rows."


def test_targets_are_derived_without_a_third_column():
    dataset, target_notes = parse_pasted_text(ROWS)
    z_scores = (X - np.mean(X, axis=0)) / np.std(X, axis=0)
    assert dataset.y == pytest.approx(z_scores.sum(axis=1))
    assert np.bincount(dataset.labels).tolist() == [3, 3]
    assert target_notes.keys() == {"regression", "classification"}


def test_categorical_third_column_gives_labels_and_indicator_target():
    dataset, target_notes = parse_pasted_text("kind\t" + HEADER + format_rows("{label}\t{}\t{}"))
    assert dataset.class_names == ["a", "b"]
    assert dataset.labels.tolist() == [0, 1] * 3
    assert dataset.y.tolist() == [1, 0] * 3
    assert "'kind' is 'a'" in target_notes["regression"]


def test_numeric_third_column_gives_target_and_median_split():
    text = "area\trooms\tprice\n" + format_rows("{}\t{}\t{index}")
    dataset, target_notes = parse_pasted_text(text)
    assert dataset.y.tolist() == [*range(6)]
    assert dataset.labels.tolist() == [1, 1, 1, 0, 0, 0]
    assert target_notes.keys() == {"classification"}


def test_ambiguous_comma_requires_a_decimal_mark():
    text = HEADER + format_rows("1,{index}50\t{}", [[3], [1], [4], [1], [5]])
    with pytest.raises(UserError, match=r"'1,050' could be 1050 or 1\.05"):
        parse_pasted_text(text)
    assert [parse_pasted_text(text, mark).dataset.X[0, 0] for mark in ".,"] == [1050, 1.05]


@pytest.mark.parametrize("scene_name", SCENES)
@pytest.mark.parametrize("pattern", ["{}\t{}", "{}e9\t{}e-9\t{label}", "{}\t{}\t{index}"])
def test_every_scene_accepts_pasted_data_and_stores_it_in_the_url(scene_name, pattern):
    fragment = paste_text(format_rows(pattern), scene_name)["fragment"]
    frame = compute_final_frame(fragment + "&step=30" * (scene_name == "network"))
    assert frame["scene"] == scene_name
    assert frame["description"].startswith("Your 6 rows.")
    assert "nan" not in json.dumps(frame, allow_nan=False)
    assert compute_frame(fragment, {"paste": None})["fragment"] == f"scene={scene_name}"
