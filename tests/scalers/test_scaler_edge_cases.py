"""Edge cases whose expected outputs were computed with fractions or 120-digit arithmetic."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from normlab import (
    UserError,
    make_scaler,
)

CASES = json.loads(Path(__file__).with_name("scaler_cases.json").read_text(encoding="utf-8"))


def make_input(case):
    X = np.array(case["fit"], case["dtype"])
    if case.get("container") == "Int64":
        return pd.DataFrame(X).astype("Int64")
    return sparse.csr_matrix(X) if case.get("container") == "csr" else X


def scale_case(case):
    scaler = make_scaler(case["scaler"], **case.get("params", {}))
    X = make_input(case)
    if "batches" not in case:
        return scaler.fit_transform(X)
    for batch in np.split(X, np.cumsum(case["batches"])[:-1]):
        scaler.partial_fit(batch)
    return scaler.transform(X)


def parametrize_cases(*checks):
    selected = [case for case in CASES if case.get("check") in checks]
    return pytest.mark.parametrize("case", selected, ids=[case["id"] for case in selected])


@parametrize_cases(None)
def test_output_matches_exact_value(case):
    try:
        X_scaled = scale_case(case)
    except UserError as error:
        assert case.get("may_raise") and str(error).startswith("Column 0")
    else:
        X_scaled = X_scaled.toarray() if sparse.issparse(X_scaled) else X_scaled
        assert_allclose(X_scaled, np.array(case["expected"], float), rtol=0, atol=case["atol"])


@parametrize_cases("exact_bounds")
def test_output_bounds_are_exact(case):
    assert (scale_case(case).min(), scale_case(case).max()) == (0, 1)


@parametrize_cases("scale_invariant")
def test_output_is_scale_invariant(case):
    assert_allclose(
        make_scaler(case["scaler"]).fit_transform(1000 * make_input(case)), scale_case(case)
    )


@parametrize_cases("round_trip")
def test_round_trip(case):
    scaler = make_scaler(case["scaler"])
    assert_allclose(
        scaler.inverse_transform(scaler.fit_transform(make_input(case))), make_input(case)
    )


@parametrize_cases("swapped_columns_transform", "swapped_columns_inverse")
def test_reordered_columns_raise(case):
    X = pd.DataFrame(make_input(case), columns=["a", "b"])
    scaler = make_scaler(case["scaler"]).fit(X)
    method = scaler.inverse_transform if "inverse" in case["check"] else scaler.transform
    with pytest.raises(UserError, match="same order"):
        method(X[["b", "a"]])
