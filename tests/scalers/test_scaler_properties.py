"""Properties that hold for any data, in any memory layout."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from normlab import SCALERS, make_scaler

ALL_NAMES = [*SCALERS, "none", "log+standard"]
PER_FEATURE_NAMES = [name for name, scaler in SCALERS.items() if scaler.family != "across columns"]
SCALE_INVARIANT_NAMES = [
    "standard",
    "minmax",
    "mean",
    "maxabs",
    "robust",
    "mad",
    "vast",
    "boxcox",
    "quantile",
]
CENTERED_NAMES = [
    "center",
    "standard",
    "minmax",
    "mean",
    "robust",
    "mad",
    "pareto",
    "vast",
    "whiten",
]
fast_settings = settings(max_examples=25, derandomize=True, deadline=None, database=None)
shapes = st.tuples(st.integers(1, 12), st.integers(1, 3))
elements = st.integers(1, 40).map(lambda k: k / 8) | st.just(np.nan)
datasets = arrays(float, shapes, elements=elements, fill=st.nothing())
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def make_dataset(n_samples, n_features, missing_fraction=0.0):
    rng = np.random.default_rng(n_samples)
    X = rng.lognormal(sigma=0.4, size=(n_samples, n_features)) * rng.uniform(0.5, 2, n_features)
    return np.where(rng.random(X.shape) < missing_fraction, np.nan, X)


def make_layouts(X):
    multi_block_frame = pd.concat(
        [pd.DataFrame(X[:, :1]), pd.DataFrame(X[:, 1:])], axis=1, ignore_index=True
    )
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    return [
        X,
        np.asfortranarray(X),
        strided,
        X[::-1].copy()[::-1],
        pd.DataFrame(X),
        multi_block_frame,
    ]


@pytest.mark.parametrize(
    "name", [n for n in ALL_NAMES if hasattr(make_scaler(n), "inverse_transform")]
)
@fast_settings
@given(X=datasets)
def test_inverse_transform_round_trip(name, X):
    scaler = make_scaler(name)
    X_scaled = scaler.fit_transform(X)
    assert_array_equal(np.isnan(X_scaled), np.isnan(X))
    assert_allclose(scaler.inverse_transform(X_scaled), X, rtol=1e-7)


@pytest.mark.parametrize("name", SCALE_INVARIANT_NAMES)
@fast_settings
@given(X=datasets, scale=st.sampled_from([1e-180, 1.6e-19, 0.3048, 1000, 6e23, 1e180]))
def test_output_is_scale_invariant(name, X, scale):
    scaler = make_scaler(name)
    assert_allclose(scaler.fit_transform(X * scale), scaler.fit_transform(X), atol=1e-6)


@pytest.mark.parametrize("name", ["center", "standard", "minmax", "mean", "maxabs"])
@fast_settings
@given(
    X=datasets, split_indices=st.sets(st.integers(1, 11)), offset=st.sampled_from([0, -1e9, 1e13])
)
def test_partial_fit_equals_fit(name, X, split_indices, offset):
    X = X + offset
    first_batch, *other_batches = np.split(
        X, sorted(index for index in split_indices if index < len(X))
    )
    scaler = make_scaler(name).fit(first_batch)
    for batch in other_batches:
        scaler.partial_fit(batch)
    assert_allclose(scaler.transform(X), make_scaler(name).fit_transform(X), atol=1e-11)


@settings(fast_settings, max_examples=200)
@given(
    x=st.lists(st.floats(-1e9, 1e9).map(lambda v: round(v, 3)), min_size=2, unique=True),
    limits=st.lists(
        st.floats(-1e3, 1e3).map(lambda v: round(v, 2)), min_size=2, max_size=2, unique=True
    ),
)
def test_minmax_maps_extremes_exactly(x, limits):
    for low, high in (0, 1), sorted(limits):
        X_scaled = make_scaler("minmax", feature_range=(low, high)).fit_transform(np.c_[x])
        assert (X_scaled.min(), X_scaled.max()) == (low, high)
        if np.ptp(X_float32 := np.c_[x].astype("f4")):
            X_scaled = make_scaler("minmax", feature_range=(low, high)).fit_transform(X_float32)
            assert (X_scaled.min(), X_scaled.max()) == (np.float32(low), np.float32(high))


@pytest.mark.parametrize("name", PER_FEATURE_NAMES)
def test_missing_values_are_ignored(name):
    X = make_dataset(40, 3, missing_fraction=0.3)
    X[:, 1] = np.nan
    X_scaled = make_scaler(name).fit_transform(X)
    assert_array_equal(np.isnan(X_scaled), np.isnan(X))
    for j in 0, 2:
        is_present = ~np.isnan(X[:, j])
        expected = make_scaler(name).fit_transform(X[is_present][:, [j]])
        assert_allclose(X_scaled[is_present, j], expected[:, 0], atol=1e-12)


@pytest.mark.parametrize("value", [0.1, -1e-30, 7e17 / 3])
@pytest.mark.parametrize("name", [*CENTERED_NAMES[1:], "yeojohnson", "quantile"])
def test_constant_and_rounding_error_map_to_zero(name, value):
    noisy = [value, np.nextafter(value, 1), value, np.nextafter(value, -1), value, value, value]
    assert_allclose(make_scaler(name).fit_transform(np.c_[[value] * 7, noisy]), 0, atol=1e-7)


@pytest.mark.parametrize("name", ["robust", "mad"])
@pytest.mark.parametrize("tied", [[0.3] * 8, [0.3, 0.1 + 0.2] * 4])
def test_zero_spread_falls_back_to_untied_values(name, tied):
    assert_allclose(make_scaler(name).fit(np.c_[[*tied * 5, 10.3, 40.3, 9e9, np.nan]]).spread_, 40)


def test_decimal_at_powers_of_ten():
    scaler = make_scaler("decimal").fit([[999.9, -1000, 0.001, 0.00099, 0, 1e22]])
    assert_array_equal(scaler.spread_, [1000, 10000, 0.01, 0.001, 1, 1e23])


def test_log_supports_any_base():
    for base in 10, 2, 3, 0.5:
        scaler = make_scaler("log", base=base)
        assert_allclose(scaler.fit_transform([[base**3]]), 3, rtol=0 if base in (2, 10) else 1e-15)
        assert_allclose(scaler.inverse_transform([[-2]]), base**-2)


@pytest.mark.parametrize("shape", [(8300, 3), (17001, 2), (35, 1100)])
@pytest.mark.parametrize("name", ["standard", "minmax", "mad", "robust", "winsor", "unit", "log"])
def test_large_input_matches_numpy_in_any_layout(name, shape):
    X = make_dataset(*shape, missing_fraction=0.05)
    low, q1, median, q3, high = np.nanpercentile(X, [5, 25, 50, 75, 95], axis=0)
    expected = {
        "standard": lambda: (X - np.nanmean(X, 0)) / np.nanstd(X, 0),
        "minmax": lambda: (X - np.nanmin(X, 0)) / (np.nanmax(X, 0) - np.nanmin(X, 0)),
        "mad": lambda: (X - median) / np.nanmedian(abs(X - median), 0),
        "robust": lambda: (X - median) / (q3 - q1),
        "winsor": lambda: X.clip(low, high),
        "unit": lambda: X / np.sqrt(np.nansum(X**2, 1, keepdims=True)),
        "log": lambda: np.log(X),
    }[name]()
    for data in make_layouts(X):
        assert_allclose(make_scaler(name).fit_transform(data), expected, atol=1e-11)


def test_missing_count_does_not_overflow():
    X = np.r_[np.full(2_000_000, np.nan), 1, 3][:, None]
    assert_array_equal(make_scaler("standard").fit_transform(X)[-2:], [[-1], [1]])


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("shape", [(17001, 3), (700, 70)])
def test_quantile_matches_numpy_on_large_input(shape, is_sorted):
    X = np.sort(make_dataset(*shape), axis=0) if is_sorted else make_dataset(*shape)
    probabilities = np.linspace(0, 1, min(1000, len(X)))
    expected = np.transpose(
        [np.interp(x, np.quantile(x, probabilities), probabilities) for x in X.T]
    )
    for data in make_layouts(X):
        assert_allclose(make_scaler("quantile").fit_transform(data), expected, atol=1e-9)


@pytest.mark.parametrize("name", ALL_NAMES)
def test_input_is_unmodified_in_any_layout(name):
    X = make_dataset(11000, 3).astype("f4")
    expected = make_scaler(name).fit_transform(X.astype(float))
    for data in make_layouts(X):
        before = np.array(data)
        X_scaled = make_scaler(name).fit_transform(data)
        assert X_scaled.dtype == "f4" and not np.shares_memory(X_scaled, data)
        assert_allclose(X_scaled, expected, rtol=1e-6, atol=1e-6)
        assert_array_equal(data, before)


@pytest.mark.parametrize("name", ["standard", "minmax", "maxabs", "robust", "quantile", "boxcox"])
def test_peak_memory_is_close_to_output_size(name):
    X = make_dataset(50_000, 20, missing_fraction=0.05)
    for data in X, make_layouts(X)[-1]:
        tracemalloc.start()
        make_scaler(name).fit_transform(data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < X.nbytes * (2 if name in ("robust", "quantile", "boxcox") else 1.2)


@pytest.mark.parametrize("method", ["zca", "pca"])
class TestWhiten:
    X_correlated = make_dataset(12000, 3) @ [[1, 0.9, 0], [0, 0.3, 1], [0, 0, 0.2]]

    @pytest.mark.parametrize("scales", [[1, 1, 1], [1e-18, 1, 1e12], [1e-200, 1e-200, 1e-200]])
    def test_covariance_is_identity_at_any_scale(self, method, scales):
        scaler = make_scaler("whiten", method=method)
        X = (self.X_correlated + 1e4) * scales
        X_scaled = scaler.fit_transform(X)
        assert_allclose(np.cov(X_scaled.T), np.eye(3), atol=1e-9)
        assert_allclose(scaler.inverse_transform(X_scaled), X, rtol=1e-12)

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_redundant_features_have_zero_variance(self, method, dtype):
        a, b = self.X_correlated.T[:2]
        X = np.c_[a, b, a + b + 100, np.full(len(a), 0.1), np.full(len(a), np.nan)].astype(dtype)
        X_scaled = make_scaler("whiten", method=method).fit_transform(X)[:, :4]
        assert_allclose(np.linalg.eigvalsh(np.cov(X_scaled.T)), [0, 0, 1, 1], atol=1e-5)

    def test_missing_values_and_feature_names(self, method):
        X = pd.DataFrame([[1, 2], [None, 5], [4, 1], [3, 9]], columns=["a", "b"])
        scaler = make_scaler("whiten", method=method).set_output(transform="pandas")
        X_scaled = scaler.fit_transform(X)
        missing_counts = {"zca": {"a": 1, "b": 0}, "pca": {"pc1": 1, "pc2": 1}}
        assert X_scaled.isna().sum().to_dict() == missing_counts[method]
        assert_allclose(scaler.inverse_transform(X_scaled).dropna(), X.dropna())


def test_zca_equals_inverse_square_root_of_covariance():
    X = TestWhiten.X_correlated
    variances, axes = np.linalg.eigh(np.cov(X.T))
    expected = (X - X.mean(0)) @ axes / np.sqrt(variances) @ axes.T
    assert_allclose(make_scaler("whiten").fit_transform(X), expected, atol=1e-9)


@pytest.mark.parametrize("method", ["zca", "pca"])
def test_whiten_inverts_zero_variance_directions(method):
    X = make_dataset(41, 3)
    X_test = np.r_[X[:5] * 0.7, X[:5] * 1.6]
    X_new = np.c_[X_test, X_test[:, 0] + 9]
    constant = np.c_[np.full(len(X), 5), X]
    redundant = np.c_[X, X[:, 0] + 1e3 * X[:, 1]]
    for X_train in constant, redundant, redundant[:2], constant[:1]:
        scaler = make_scaler("whiten", method=method).fit(X_train)
        assert_allclose(scaler.inverse_transform(scaler.transform(X_new)), X_new, atol=1e-8)
