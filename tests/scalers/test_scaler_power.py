"""The power transforms on features that get an extreme λ."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor

from normlab import UserError, make_scaler

X = np.random.default_rng(3).lognormal(sigma=0.5, size=(41, 3)) * [0.1, 1, 2]
NEARLY_CONSTANT = [
    [100] * 19 + [97],
    [100] * 999 + [103],
    [100] * 500 + [99, 98, 97, 90],
    [90, 97, 98, 99, 99, 99.5, 100, 100, 100, 100, 100, 100],
    [*np.linspace(90, 100, 3000), 1],
    [1e6] * 50 + [1e6 - 1],
]


@pytest.mark.parametrize("x", NEARLY_CONSTANT, ids=range(len(NEARLY_CONSTANT)))
@pytest.mark.parametrize(("name", "sign"), [("boxcox", 1), ("yeojohnson", 1), ("yeojohnson", -1)])
def test_nearly_constant_feature_gives_bounded_monotonic_invertible_output(name, sign, x):
    x = sign * np.array(x, float)[:, None]
    X_new = np.median(x) * np.array([0.001, 0.5, 0.9, 0.97, 0.98, 0.999, 1, 1.001, 1.1, 2, 50])
    X_new = np.unique(np.r_[X_new, -X_new[:3], 0] if name == "yeojohnson" else X_new)[:, None]
    scaler = make_scaler(name).fit(x)
    X_scaled = scaler.transform(X_new)
    assert (np.diff(X_scaled[:, 0]) > 0).all()
    assert (abs(X_scaled) < 10 + 30 * abs(X_new - x.mean()) / x.std() + 100 * np.sqrt(len(x))).all()
    assert_allclose(scaler.inverse_transform(X_scaled), X_new, rtol=1e-7, atol=1e-7)
    assert_allclose([(z := scaler.transform(x)).mean(), z.std()], [0, 1], atol=1e-9)


@pytest.mark.parametrize("name", ["boxcox", "yeojohnson"])
def test_constant_feature_maps_to_exactly_zero(name):
    assert not make_scaler(name).fit_transform(np.tile(X[:, 0], (3, 1))).any()


def test_imprecise_unstandardized_output_raises():
    with pytest.raises(UserError, match=r"Column 0 needs λ.*standardize=True"):
        make_scaler("boxcox", standardize=False).fit(np.c_[NEARLY_CONSTANT[1]])


def test_out_of_range_prediction_inverts_to_nan():
    x = np.linspace(0, 0.9, 50)[:, None]
    model = TransformedTargetRegressor(transformer=make_scaler("boxcox")).fit(x, 1 / (1 - x[:, 0]))
    with pytest.warns(UserWarning, match="1 of the values"):
        predicted = model.predict([[0.2], [5], [0.5]])
    assert_allclose(predicted, [1.25, np.nan, 2], rtol=0.1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "x", [[0] * 200 + [1], [-1] + [2000 + k % 20 for k in range(300)], [37, 37.1] * 99 + [370]]
)
def test_training_extremes_round_trip_where_curve_is_flat(x, dtype):
    scaler = make_scaler("yeojohnson")
    X = np.array(x, dtype)[:, None]
    assert_allclose(scaler.inverse_transform(scaler.fit_transform(X)), X, rtol=1e-5, atol=1e-6)
