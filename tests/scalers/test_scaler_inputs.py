"""Input containers and shapes, and feature selection."""

from datetime import date, time, timedelta
from decimal import Decimal
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from normlab import SCALERS, UserError, make_scaler

ALL_NAMES = [*SCALERS, "none", "log+standard"]
PER_FEATURE_NAMES = [name for name in ALL_NAMES if name not in ("unit", "whiten")]
X = np.random.default_rng(3).lognormal(sigma=0.5, size=(41, 3)) * [0.1, 1, 2]
FRAME = pd.DataFrame(X, columns=["rooms", "age", "price"], index=range(100, 141))
ROWS = [[1, 0], [None, 1], [4, 1]]


@pytest.mark.parametrize(
    "data",
    [
        ROWS,
        [(Decimal(1), False), (pd.NA, True), (4.0, True)],
        np.array(ROWS, np.longdouble),
        np.array(ROWS, ">f8"),
        np.ma.masked_equal([[1, 0], [-999, 1], [4, 1]], -999),
        pd.DataFrame(ROWS, dtype=object),
        pd.DataFrame(ROWS).astype({0: "Int8", 1: "boolean"}),
        pd.DataFrame(ROWS).astype({0: "Float64", 1: bool}),
        pd.DataFrame(ROWS).astype("category"),
        pd.DataFrame(ROWS).astype("Sparse[float]"),
        pd.DataFrame(ROWS, columns=["a", 7]),
    ],
)
def test_containers_give_same_output(data):
    X_scaled = make_scaler("minmax").fit_transform(data)
    assert type(X_scaled) is np.ndarray and X_scaled.dtype == np.float64
    assert_array_equal(X_scaled, [[0, 0], [np.nan, 1], [1, 1]])


def test_nullable_float32_is_preserved():
    assert make_scaler("standard").fit_transform(FRAME.astype("Float32")).dtype == np.float32


@pytest.mark.parametrize("name", ALL_NAMES)
def test_last_axis_indexes_features(name):
    for shape in (10, 4, 3), (10, 2, 2, 3):
        X_nd = X[:40].reshape(shape)
        weights = np.arange(10) % 3
        scaler = make_scaler(name)
        X_scaled = scaler.fit_transform(X_nd, sample_weight=weights)
        expected = make_scaler(name).fit_transform(X[:40], sample_weight=weights.repeat(4))
        assert_array_equal(X_scaled, expected.reshape(shape))
        assert_array_equal(scaler.transform(X_nd.tolist()), X_scaled)
        if name not in ("winsor", "unit", "quantile"):
            assert_allclose(scaler.inverse_transform(X_scaled), X_nd)


@pytest.mark.parametrize("name", PER_FEATURE_NAMES)
def test_select_returns_scaler_for_subset(name):
    scaler = make_scaler(name).fit(FRAME)
    X_scaled = scaler.transform(FRAME)
    subset = scaler.select("price", 0)
    assert list(subset.get_feature_names_out()) == ["price", "rooms"]
    assert_array_equal(subset.transform(FRAME[["price", "rooms"]]), X_scaled[:, [2, 0]])
    with pytest.raises(UserError, match="same order"):
        subset.transform(FRAME[["rooms", "price"]])
    if name != "winsor":
        assert_allclose(
            scaler.select("price").inverse_transform(X_scaled[:, 2]), X[:, 2], strict=True
        )
        assert_allclose(scaler.select(-1).inverse_transform(X_scaled[:, 2:]), X[:, 2:], strict=True)
    if hasattr(scaler, "partial_fit"):
        subset.partial_fit(FRAME[["price", "rooms"]] * 9)
        assert_array_equal(scaler.transform(FRAME), X_scaled)


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("standard", ["prize"], "Did you mean 'price'"),
        ("standard", [3], "0 to 2"),
        ("standard", [], "at least one"),
        ("whiten", [0], "'whiten' mixes"),
        ("log+unit", [0], "'unit' mixes"),
    ],
)
def test_select_rejects_invalid_columns(name, columns, message):
    with pytest.raises(UserError, match=message):
        make_scaler(name).fit(FRAME).select(*columns)


@pytest.fixture(params=["polars.DataFrame", "pyarrow.table", "pyarrow.record_batch"])
def make_frame(request):
    library, constructor = request.param.split(".")
    return getattr(import_module(library), constructor)


@pytest.mark.slow
class TestOtherDataFrames:
    def test_values_and_names(self, make_frame):
        columns = {"a": [1, None, 4], "b": [False, True, None], "c": [Decimal(2), None, Decimal(4)]}
        for names in "a", "ab", "abc":
            scaler = make_scaler("minmax")
            X_scaled = scaler.fit_transform(make_frame({key: columns[key] for key in names}))
            expected = np.array([[0, 0, 0], [np.nan, 1, np.nan], [1, np.nan, 1]])
            assert_array_equal(X_scaled, expected[:, : len(names)])
            assert list(scaler.feature_names_in_) == list(names)

    def test_input_is_unmodified_and_float32_is_preserved(self, make_frame):
        for n_features in 1, 2:
            data = make_frame({str(j): np.arange(3, dtype="f4") for j in range(n_features)})
            assert make_scaler("center").fit_transform(data).dtype == "f4"
            assert np.asarray(data["0"]).tolist() == [0, 1, 2]

    def test_reordered_columns_raise(self, make_frame):
        columns = {"a": [1.0, 2], "b": [30.0, 40]}
        for X_train in make_frame(columns), pd.DataFrame(columns):
            scaler = make_scaler("standard").fit(X_train)
            for method in scaler.transform, scaler.inverse_transform, scaler.partial_fit:
                with pytest.raises(UserError, match="same order"):
                    method(make_frame(dict(reversed(columns.items()))))

    @pytest.mark.parametrize(
        ("values", "message"),
        [
            ([date(2020, 1, day) for day in (1, 2, 3)], "a time"),
            ([timedelta(day) for day in (1, 2, 3)], "a time"),
            ([time(hour) for hour in (1, 2, 3)], "a time"),
            (["1", "2", None], "text"),
            ([2**60, 2**60 + 1, 2**60 + 2], "integers too large"),
            ([2**60, None, 2**60 + 2], "integers too large"),
            ([1.0, np.inf, 2.0], "infinity"),
        ],
    )
    def test_invalid_values_raise(self, make_frame, values, message):
        with pytest.raises(UserError, match=f"'b' has .*{message}"):
            make_scaler("standard").fit(make_frame({"a": [0.5, 1.5, 2.5], "b": values}))


@pytest.mark.slow
def test_polars_output_and_lazy_frames():
    polars = import_module("polars")
    data = polars.DataFrame({"a": [1.0, 3], "b": [10.0, 50]})
    scaler = make_scaler("standard").set_output(transform="polars")
    assert scaler.inverse_transform(scaler.fit_transform(data)).equals(data)
    with pytest.raises(UserError, match="LazyFrame"):
        scaler.transform(data.lazy())
