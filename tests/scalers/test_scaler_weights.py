"""Sample weights are equivalent to repeated samples."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from normlab import SCALERS, UserError, make_scaler

ALL_NAMES = [*SCALERS, "none", "log+standard"]
X = np.random.default_rng(3).lognormal(sigma=0.5, size=(41, 3)) * [0.1, 1, 2]
X_NEW = np.r_[X[:5] * 0.7, X[:5] * 1.6]


@pytest.mark.parametrize("name", ALL_NAMES)
def test_integer_weights_equal_repeated_samples(name):
    rng = np.random.default_rng(0)
    data = np.c_[X[:, :2], X[:, 2].round() + 1, np.where(X[:, 0] > 0.16, X[:, 1], 1)]
    data[rng.random(data.shape) < 0.1] = np.nan
    for weights in rng.integers(0, 4, len(X)), rng.integers(2, 90, len(X)):
        weighted = make_scaler(name).fit_transform(data, sample_weight=weights)
        repeated = make_scaler(name).fit(data.repeat(weights, axis=0)).transform(data)
        assert_allclose(weighted, repeated, atol=1e-8)


@pytest.mark.parametrize("name", ALL_NAMES)
def test_uniform_weights_below_one_have_no_effect(name):
    for weight in 1 / len(X), 1e-200:
        weighted = make_scaler(name).fit(X, sample_weight=np.full(len(X), weight))
        assert_allclose(
            weighted.transform(X_NEW), make_scaler(name).fit(X).transform(X_NEW), atol=1e-8
        )


def test_weighted_partial_fit_on_large_input():
    rng = np.random.default_rng(0)
    data = rng.normal(1e6, 3, (30_000, 3))
    weights = rng.random(30_000)
    scaler = make_scaler("standard").partial_fit(data[:9000], sample_weight=weights[:9000])
    scaler.partial_fit(np.asfortranarray(data[9000:]), sample_weight=weights[9000:])
    mean = np.average(data, 0, weights)
    assert_allclose(scaler.mean_, mean, rtol=1e-13)
    assert_allclose(scaler.var_, np.average((data - mean) ** 2, 0, weights))
    assert_allclose(scaler.n_samples_seen_, weights.sum())


@pytest.mark.parametrize("name", ["standard", "sqrt+robust"])
def test_metadata_routing_passes_weights(name):
    weights = np.arange(len(X))
    with sklearn.config_context(enable_metadata_routing=True):
        model = LinearRegression().set_fit_request(sample_weight=True)
        pipeline = make_pipeline(make_scaler(name), model).fit(X, X[:, 0], sample_weight=weights)
    expected = make_scaler(name).fit(X.repeat(weights, axis=0)).transform(X)
    assert_allclose(pipeline[0].transform(X), expected)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1], "shape"),
        ([1, -1], "negative"),
        ([1, None], "missing"),
        ([0, 0], "zero"),
        ("ab", "numbers"),
    ],
)
def test_invalid_weights_raise(weights, message):
    with pytest.raises(UserError, match=message):
        make_scaler("standard").fit([[1], [2]], sample_weight=weights)


def test_fit_transform_validates_zero_weight_samples():
    with pytest.raises(UserError, match="infinity"):
        make_scaler("standard").fit_transform([[1], [2], [np.inf]], sample_weight=[1, 1, 0])
