"""The scalers as scikit-learn estimators: checks, pipelines, output types and display."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from normlab import SCALERS, AffineScaler, Scaler, UserError, make_scaler

ALL_NAMES = [*SCALERS, "none", "log1p+standard"]
AFFINE_NAMES = [name for name, scaler in SCALERS.items() if issubclass(scaler, AffineScaler)]
X = np.random.default_rng(0).lognormal(sigma=0.5, size=(200, 3)) * [0.1, 1, 2]
FRAME = pd.DataFrame(X, columns=["a", "b", "c"], index=range(500, 700))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", [*ALL_NAMES, "standard+tanh"])
def test_check_estimator(name):
    results = estimator_checks.check_estimator(make_scaler(name), on_fail=None)
    failures = [result["exception"] for result in results if result["status"] == "failed"]
    if name in ("log", "boxcox"):  # the checks' "positive" data includes 0
        failures = [f for f in failures if "needs values above 0" not in f"{f}{f.__context__}"]
    assert len(results) > 40 and not failures


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("name", ["standard", "maxabs", "tanh", "whiten", "standard+quantile"])
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_feature_name_and_set_output_checks(name, check):
    check(name, make_scaler(name))


@pytest.mark.parametrize("name", ALL_NAMES)
def test_column_transformer_preserves_names_and_index(name):
    transformer = ColumnTransformer([("s", make_scaler(name), ["c", "a"])], remainder="passthrough")
    out = transformer.set_output(transform="pandas").fit_transform(FRAME)
    assert list(out) == ["s__c", "s__a", "remainder__b"] and out.index.equals(FRAME.index)
    assert_allclose(out.iloc[:, :2], make_scaler(name).fit_transform(X[:, [2, 0]]), atol=1e-6)


@pytest.mark.parametrize("name", ["standard", "minmax", "log+standard", "boxcox", "quantile"])
def test_transformed_target_regressor(name):
    model = TransformedTargetRegressor(Ridge(alpha=1e-9), transformer=make_scaler(name))
    inputs = make_scaler(name).fit_transform(X[:, [2]])
    assert_allclose(model.fit(inputs, X[:, 2]).predict(inputs), X[:, 2], rtol=1e-5)


def test_grid_search_sets_chain_parameters():
    model = make_pipeline(make_scaler("winsor+standard"), Ridge())
    grid = {"chain__first__quantile_range": [(40, 60), (0, 100)]}
    search = GridSearchCV(model, grid, cv=2).fit(X, X[:, 2])
    assert search.best_params_ == {"chain__first__quantile_range": (0, 100)}


def is_builtin_or_array(value):
    if isinstance(value, Scaler):
        return all(not key.startswith("_") for key in vars(value)) and is_builtin_or_array(
            vars(value)
        )
    if isinstance(value, dict):
        return all(map(is_builtin_or_array, value.values()))
    return value is None or type(value) in (np.ndarray, list, tuple, str, int, float, bool)


@pytest.mark.parametrize("name", ALL_NAMES)
def test_pickle_contains_only_public_builtin_values(name):
    scaler = make_scaler(name).fit(FRAME)
    assert is_builtin_or_array(scaler)
    assert_array_equal(pickle.loads(pickle.dumps(scaler)).transform(FRAME), scaler.transform(FRAME))
    assert not hasattr(clone(scaler), "n_features_in_")


def test_inverse_transform_exists_only_if_invertible():
    not_invertible = {
        name
        for name in [*ALL_NAMES, "winsor+mad"]
        if not hasattr(make_scaler(name), "inverse_transform")
    }
    assert not_invertible >= {"unit", "winsor", "winsor+mad"} and not not_invertible & {
        *AFFINE_NAMES,
        "whiten",
        "log",
    }


@pytest.mark.parametrize("name", ["standard", "quantile", "log+standard"])
def test_unfitted_scaler_raises(name):
    for method in make_scaler(name).transform, make_scaler(name).inverse_transform:
        with pytest.raises(NotFittedError):
            method(X)


def test_inverse_transform_follows_set_output():
    scaler = make_scaler("whiten", method="pca").set_output(transform="pandas")
    pd.testing.assert_frame_equal(scaler.inverse_transform(scaler.fit_transform(FRAME)), FRAME)
    with sklearn.config_context(transform_output="pandas"):
        scaler = make_scaler("log+standard").fit(FRAME)
        restored = scaler.select("c").inverse_transform(scaler.transform(FRAME)["c"])
        model = TransformedTargetRegressor(transformer=make_scaler("standard")).fit(X, X[:, 0])
        assert_allclose(model.predict(X), X[:, 0], strict=True)
    pd.testing.assert_frame_equal(restored, FRAME[["c"]])


@pytest.mark.parametrize("output_shape", [(), (2,)])
@pytest.mark.parametrize("name", [*AFFINE_NAMES, "none"])
def test_folding_preserves_predictions(name, output_shape):
    params = {"feature_range": (-1, 3)} if name == "minmax" else {}
    input_scaler = make_scaler(name, **params).fit(X)
    target_scaler = make_scaler(name, **params).fit(50 * X[:, : max(output_shape, default=1)])
    weights, bias = (
        np.arange(1.0, 7)[: 3 * max(output_shape, default=1)].reshape(3, *output_shape),
        0.5,
    )
    y_scaled = input_scaler.transform(X) @ weights + bias
    expected = target_scaler.inverse_transform(y_scaled.reshape(len(X), -1)).reshape(y_scaled.shape)
    weights, bias = target_scaler.fold_targets(*input_scaler.fold_inputs(weights, bias))
    assert_allclose(X @ weights + bias, expected)


def test_folding_rejects_invalid_arguments():
    with pytest.raises(UserError, match=r"shape \(1, 3\)"):
        make_scaler("standard").fit(X).fold_inputs(np.ones((1, 3)))
    with pytest.raises(UserError, match="3 outputs"):
        make_scaler("standard").fit(X).fold_targets(np.ones(3))
    with pytest.raises(UserError, match="clip=True"):
        make_scaler("minmax", clip=True).fit(X).fold_inputs(np.ones(3))
    with pytest.raises(UserError, match="no training values"):
        make_scaler("standard").fit([[1, None], [2, None]]).fold_inputs([1, 1])


@pytest.mark.parametrize("name", ALL_NAMES)
def test_html_repr_shows_formula_and_escaped_names(name):
    scaler = make_scaler(name)
    assert scaler.formula.split(",")[0].replace("<", "&lt;") in scaler._repr_html_()
    html = scaler.fit(FRAME.rename(columns={"a": "<i>&"}))._repr_mimebundle_()["text/html"]
    assert "<i>&" not in html and ("&lt;i&gt;&amp;" in html) == scaler.requires_fit


def test_html_repr_shows_fitted_parameters():
    html = make_scaler("log+standard", base=2).fit([[2], [2**11]])._repr_html_()
    assert "<td>6</td>" in html and "<td>5</td>" in html
