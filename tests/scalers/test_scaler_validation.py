"""Invalid input raises an error that names the offending column, value or parameter."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from normlab import SCALERS, UserError, make_scaler

ALL_NAMES = [*SCALERS, "none", "log+standard"]
VALID_FRAME = pd.DataFrame({"age": [0.1, 0.2, 0.6], "pay": [0.9, 0.3, 0.5]})


def get_methods(name):
    fitted = make_scaler(name).fit(VALID_FRAME)
    bound_methods = [make_scaler(name).fit, make_scaler(name).fit_transform, fitted.transform]
    return bound_methods + [
        getattr(fitted, method)
        for method in ("inverse_transform", "partial_fit")
        if hasattr(fitted, method)
    ]


@pytest.mark.parametrize("name", ALL_NAMES)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (VALID_FRAME.assign(pay=[0.5, np.inf, np.nan]), "'pay' has infinity.*robust"),
        (VALID_FRAME.assign(pay=[0.5, -np.inf, 0.1]).astype("f4"), "'pay' has infinity"),
        (VALID_FRAME.assign(pay=[1, "n/a", 2]), "'pay' has 'n/a', which is text.*OneHotEncoder"),
        (VALID_FRAME.assign(pay=pd.date_range("2020", periods=3)), "'pay' has '2020.*a time"),
        (VALID_FRAME.assign(pay=1j), "'pay'.*complex"),
        (VALID_FRAME.iloc[:0], "empty"),
        ([[1, 2], [3, "x"]], "Column 1 has 'x'"),
        ([[1, 10**400]], "Column 1.*too large"),
        ([[1, 2], [3]], "differ in length"),
        ([], "empty"),
        ([1, 2, 3], r"np.reshape\(x, \(-1, 1\)\)"),
        (VALID_FRAME["age"], r"df\[\['name'\]\]"),
        (3.5, "scalar"),
        (np.ones((2, 0, 2)), "empty"),
    ],
)
def test_invalid_input_raises(name, data, message):
    for method in get_methods(name):
        with pytest.raises(UserError, match=message):
            method(data)


@pytest.mark.parametrize(
    ("name", "value", "suggestion"),
    [
        ("log", 0, "log1p"),
        ("log", -2, "arcsinh"),
        ("log1p", -1, "arcsinh"),
        ("sqrt", -1e-9, "yeojohnson"),
        ("exp", 710, "standard+exp"),
        ("boxcox", 0, "yeojohnson"),
        ("standard", 1e300, "arcsinh"),
    ],
)
def test_domain_error_suggests_valid_scaler(name, value, suggestion):
    X_invalid = VALID_FRAME.assign(pay=[0.5, np.nan, value])
    for method in get_methods(name)[:3]:
        with pytest.raises(UserError, match=f"'pay' has .* but '{name}' needs") as error:
            method(X_invalid)
        assert f'"{suggestion}"' in str(error.value)
    assert np.isfinite(make_scaler(suggestion).fit_transform(X_invalid)[2]).all()


def test_chain_error_names_previous_step():
    with pytest.raises(UserError, match=r"'age', after 'center', has -0\.2, but 'log'"):
        make_scaler("center+log").fit(VALID_FRAME)


@pytest.mark.parametrize(
    ("name", "value"),
    [("sigmoid", 1), ("tanh", -1.5), ("arctan", 2), ("exp", 0), ("sqrt", -1), ("log", 800)],
)
def test_inverse_rejects_values_outside_output_range(name, value):
    with pytest.raises(UserError, match=f"'pay' has .*the inverse of '{name}'"):
        make_scaler(name).fit(VALID_FRAME).inverse_transform(VALID_FRAME.assign(pay=value))


@pytest.mark.parametrize("name", ["exp", "exp+none", "minmax"])
def test_output_overflow_raises(name):
    scaler = make_scaler(name).fit([[0, 0], [1, 1e-38]])
    with pytest.raises(UserError, match=r"Column 1.*float32.*float64"):
        scaler.transform(np.array([[0, 100]], "f4"))


@pytest.mark.parametrize(
    "name", ["standard", "robust", "quantile", "whiten", "winsor+mean", "arcsinh+mad"]
)
@pytest.mark.parametrize(
    "x",
    [
        [2**60 + k for k in (1, 2, 4, 7)],
        [-(2**62) - 3000 * k for k in (1, 2, 4, 7)],
        [0, *(2**60 + 700 * k for k in range(1, 8))],
        [2**64 - k for k in (1, 2, 4)],
        [10**30 + k for k in (1, 2, 4)],
    ],
)
def test_imprecise_large_integers_raise(name, x):
    for data in np.array(x)[:, None], [[0.5, v] for v in x], pd.DataFrame({"a": 0.5, "id": x}):
        with pytest.raises(UserError, match=r"integers too large.*Subtract"):
            make_scaler(name).fit(data)


def test_large_integers_are_checked_after_fit():
    scaler = make_scaler("minmax").fit([[2**60], [2**60 + 2**20]])
    assert scaler.transform([[2**60 + 2**19]]) == 0.5
    for method in scaler.transform, scaler.partial_fit:
        with pytest.raises(UserError, match="integers too large"):
            method([[2**60 + 100]])


def test_nullable_large_integers_are_checked():
    ids = pd.DataFrame({"id": pd.array([2**60 + 1, None, 2**60 + 2], "Int64")})
    with pytest.raises(UserError, match="'id' has integers too large"):
        make_scaler("standard").fit(ids)


def test_large_integers_are_checked_across_batches():
    scaler = make_scaler("standard").partial_fit([[2**60 + 1]])
    with pytest.raises(UserError, match="integers too large"):
        scaler.partial_fit([[2**60 + 2]])


def test_exactly_representable_integers_are_not_constant():
    X = 2**53 - np.array([[4], [3], [0]])
    assert_array_equal(make_scaler("minmax").fit_transform(X), [[0], [0.25], [1]])


def test_non_numeric_object_raises_type_error():
    with pytest.raises(TypeError, match="'pay' has a non-numeric"):
        make_scaler("standard").fit(VALID_FRAME.assign(pay=pd.period_range("2020", periods=3)))


def test_numpy_settings_are_restored():
    before = np.getbufsize(), np.geterr()
    make_scaler("standard").fit_transform(VALID_FRAME)
    assert (np.getbufsize(), np.geterr()) == before


def test_rejected_batch_preserves_fitted_state():
    scaler = make_scaler("standard").partial_fit(VALID_FRAME)
    for method in scaler.partial_fit, scaler.fit:
        with pytest.raises(UserError):
            method(VALID_FRAME.assign(pay=np.inf))
    assert_allclose(scaler.partial_fit(VALID_FRAME).center_, VALID_FRAME.mean())


@pytest.mark.parametrize("labels", [["age", "pay"], [2019, 2020], [0, 1], [("a", 1), ("a", 2)]])
@pytest.mark.parametrize("name", ALL_NAMES)
def test_reordered_columns_raise(name, labels):
    X = VALID_FRAME.set_axis(labels, axis=1)
    scaler = make_scaler(name).set_output(transform="pandas")
    X_scaled = scaler.fit_transform(X)
    with pytest.raises(UserError, match="same order"):
        scaler.transform(X.iloc[:, ::-1])
    if hasattr(scaler, "inverse_transform"):
        for X_labeled in X_scaled, X_scaled.set_axis(labels, axis=1):
            assert_allclose(scaler.inverse_transform(X_labeled), X)
            with pytest.raises(UserError, match="same order"):
                scaler.inverse_transform(X_labeled.iloc[:, ::-1])


def test_feature_count_mismatch_raises():
    scaler = make_scaler("standard").fit(VALID_FRAME.to_numpy())
    for method in scaler.transform, scaler.inverse_transform, scaler.partial_fit:
        with pytest.raises(UserError, match=r"X has 1 features.*expecting 2"):
            method([[1]])


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("minmx", {}, "Did you mean 'minmax'"),
        ("log+", {}, "Unknown scaler ''"),
        ("minmax", {"range": (0, 1)}, "Choose from: feature_range, clip"),
        ("log+unit", {"nrom": "l1"}, "Choose from: base, norm"),
        ("tanh", {"base": 2}, "none to choose from"),
        ("minmax", {"feature_range": (1, 1)}, r"feature_range.*\(1, 1\)"),
        ("minmax", {"feature_range": 5}, "feature_range.*5"),
        ("minmax", {"clip": "no"}, "clip.*'no'"),
        ("robust", {"quantile_range": (25, 175)}, "from 0 to 100"),
        ("winsor", {"quantile_range": (95, 5)}, r"quantile_range.*\(95, 5\)"),
        ("log", {"base": 1}, "base.*not 1"),
        ("unit", {"norm": "l3"}, "l1, l2, max"),
        ("sqrt+whiten", {"method": "ica"}, "zca, pca"),
        ("quantile", {"output_distribution": "gaussian"}, "uniform, normal"),
        ("quantile", {"n_quantiles": 1}, "n_quantiles.*not 1"),
        ("robust", {"quantile_range": (0, 75), "unit_variance": True}, r"\(0, 75\)"),
    ],
)
def test_invalid_name_or_parameter_raises(name, params, message):
    with pytest.raises(UserError, match=message):
        make_scaler(name, **params).fit(VALID_FRAME)


@pytest.mark.parametrize("name", ["standard", "tanh", "log", "quantile", "whiten", "unit"])
def test_single_infinity_is_detected_in_large_input(name):
    X = np.random.default_rng(0).random((3000, 20)) + 1
    scaler = make_scaler(name).fit(X)
    for adjacent_value in 1, np.nan:
        X[2000, 16:18] = adjacent_value, -np.inf
        for data in X, np.asfortranarray(X), X.astype("f4"):
            with pytest.raises(UserError, match="Column 17 has infinity"):
                scaler.transform(data)
