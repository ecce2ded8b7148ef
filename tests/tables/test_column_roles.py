"""Column roles, name matching, missing-value codes and time order."""

import numpy as np
import pandas as pd
import pytest

from normlab.errors import UserError
from normlab.formatting import format_list, sanitize_text
from normlab.tables.columns import ColumnKind, find_column, find_time_order, infer_column_roles

rng = np.random.default_rng(0)
COUNTER = np.arange(1, 101)
DISTINCT = rng.choice(np.arange(100_000, 900_000), 100, replace=False)
DAYS = pd.date_range("2024-01-01", periods=100)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("col0", COUNTER, ColumnKind.ID),
        ("student", rng.permutation(COUNTER), ColumnKind.ID),
        ("Unnamed: 0", rng.choice(400, 100, replace=False), ColumnKind.ID),
        ("PassengerId", DISTINCT, ColumnKind.ID),
        ("customer_id", COUNTER // 2, ColumnKind.GROUP),
        ("mouse_id", COUNTER % 16, ColumnKind.GROUP),
        ("MouseID", [f"M{i % 16}" for i in COUNTER], ColumnKind.GROUP),
        ("Rat No.", COUNTER % 16, ColumnKind.GROUP),
        ("subject", pd.Categorical(COUNTER % 16), ColumnKind.GROUP),
        ("sex_id", COUNTER % 2, ColumnKind.CATEGORY),
        ("student", COUNTER % 2, ColumnKind.NUMBER),
        ("Member No.", DISTINCT, ColumnKind.ID),
        ("card", DISTINCT + 4 * 10**11, ColumnKind.ID),
        ("name", [f"Ann {i}" for i in COUNTER], ColumnKind.ID),
        ("price", np.sort(DISTINCT), ColumnKind.NUMBER),
        ("col0", DISTINCT, ColumnKind.NUMBER),
        ("inhabitants", DISTINCT**2, ColumnKind.NUMBER),
        ("col0", COUNTER + 1920, ColumnKind.NUMBER),
        ("age", COUNTER, ColumnKind.NUMBER),
        ("pressure", COUNTER + 17, ColumnKind.NUMBER),
        ("col0", COUNTER * 5, ColumnKind.NUMBER),
        ("mass", np.sort(rng.normal(size=100)), ColumnKind.NUMBER),
        ("NO", rng.integers(0, 60, 100), ColumnKind.NUMBER),
        ("lines of code", DISTINCT, ColumnKind.NUMBER),
        ("acid", DISTINCT, ColumnKind.NUMBER),
        (0, pd.array([1, None, 5, 5], "Int64"), ColumnKind.NUMBER),
        ("region_code", COUNTER % 4, ColumnKind.CATEGORY),
        ("colour", ["red", "blue", None] * 9, ColumnKind.CATEGORY),
        ("sold", COUNTER > 50, ColumnKind.CATEGORY),
        ("review", [f"it was rather good, {i} times" for i in COUNTER], ColumnKind.TEXT),
        ("when", DAYS, ColumnKind.DATE),
        ("when", DAYS.strftime("%d %b %Y"), ColumnKind.DATE),
        ("when", DAYS.strftime("%m/%d/%Y %H:%M"), ColumnKind.DATE),
        ("date", DAYS.strftime("%Y%m%d").astype(int), ColumnKind.DATE),
        ("year", [2012, 2012, np.nan], ColumnKind.CONSTANT),
        ("notes", [None, None], ColumnKind.EMPTY),
    ],
)
def test_infers_column_kind(name, values, kind):
    assert infer_column_roles(pd.DataFrame({name: values}))[name].kind == kind


def test_find_column_ignores_case_and_spacing():
    frame = pd.DataFrame(columns=["Sale Price", "Density\r\n(km2)", "t", "T ", 3])
    assert find_column(frame, " saleprice") == "Sale Price"
    assert find_column(frame, "density (km2)") == "Density\r\n(km2)"
    assert (find_column(frame, "t"), find_column(frame, "3")) == ("t", 3)
    with pytest.raises(UserError, match="Did you mean 'Sale Price'"):
        find_column(frame, "sale prise")
    with pytest.raises(UserError, match="exactly"):
        find_column(frame, "T")


def test_find_column_accepts_sanitized_name():
    names = ["Density\r\n(km2)", "\u0645\u06cc\u200c\u0631\u0648\u062f", "a\u202eb\u200b"]
    frame = pd.DataFrame(columns=names)
    assert [find_column(frame, sanitize_text(name)) for name in names] == names
    assert "\\" not in format_list(names) and "\u202e" not in format_list(names)


def test_detects_missing_codes():
    values = rng.uniform(10, 1000, 100)
    is_missing = COUNTER % 10 == 0
    frame = pd.DataFrame(
        {
            "gas": np.where(is_missing, -200, values),
            "age": np.where(is_missing, 999, COUNTER),
            "price": np.where(is_missing, 999, values * 0.99),
            "balance": np.where(is_missing, -200, values - 205),
            "sign": COUNTER % 3 - 1,
            "score": np.minimum(COUNTER, 99),
        }
    )
    codes = {name: role.missing_code for name, role in infer_column_roles(frame).items()}
    assert {name: code for name, code in codes.items() if code} == {"gas": -200, "age": 999}


@pytest.mark.parametrize(
    "date_format", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y"]
)
def test_detects_time_order(date_format):
    frame = pd.DataFrame({"x": COUNTER, "day": DAYS.strftime(date_format)})
    assert find_time_order(frame).dt.date.tolist() == list(DAYS.date)
    assert find_time_order(frame[::-1]).name == "day"
    assert find_time_order(frame.sample(frac=1, random_state=0)) is None
