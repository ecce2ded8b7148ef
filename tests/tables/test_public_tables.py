"""Real files with known contents. They cannot be redistributed, so they are optional."""

import json
from pathlib import Path

import pytest

from normlab import read_table
from normlab.tables.columns import ColumnKind, infer_column_roles

MANIFEST = Path(__file__).parents[3] / "shared" / "tables" / "manifest.json"
TABLES = json.loads(MANIFEST.read_text(encoding="utf-8")) if MANIFEST.exists() else []


@pytest.mark.parametrize("expected", TABLES, ids=[expected["file"] for expected in TABLES])
def test_reads_public_table_without_options(expected):
    frame = read_table(MANIFEST.with_name(expected["file"]))
    column = frame[expected["mean"]["column"]]
    roles = infer_column_roles(frame)
    assert (len(frame), column.count()) == (expected["rows"], expected["mean"]["non_missing"])
    assert column.mean() == pytest.approx(expected["mean"]["value"], rel=1e-12)
    numbers = {n for n in frame.select_dtypes("number") if roles[n].kind != ColumnKind.ID}
    assert numbers - {expected["target"]} == set(expected["numeric_features"])
    assert all(
        roles[name or "col0"].kind == ColumnKind.ID for name in expected.get("id_columns", [])
    )
