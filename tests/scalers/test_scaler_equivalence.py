"""The scalers agree with their scikit-learn equivalents in outputs, parameters and attributes."""

from inspect import signature

import numpy as np
import pytest
import scipy
import sklearn
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import decomposition, preprocessing

from normlab import SCALERS, UserError, make_scaler

X = np.random.default_rng(3).lognormal(sigma=0.5, size=(41, 3)) * [0.1, 1, 2]
X_NEW = np.r_[X[:5] * 0.7, X[:5] * 1.6]
X_LARGE = np.random.default_rng(0).lognormal(sigma=0.5, size=(200, 3)) * [0.1, 1, 2]
SKLEARN_SCALERS = {
    "standard": preprocessing.StandardScaler(),
    "minmax": preprocessing.MinMaxScaler(),
    "maxabs": preprocessing.MaxAbsScaler(),
    "robust": preprocessing.RobustScaler(),
    "boxcox": preprocessing.PowerTransformer("box-cox"),
    "yeojohnson": preprocessing.PowerTransformer(),
    "quantile": preprocessing.QuantileTransformer(n_quantiles=len(X)),
    "unit": preprocessing.Normalizer(),
}
NON_DEFAULT_VALUES = {
    "feature_range": (-3, 0.1),
    "quantile_range": (10, 80),
    "norm": "l1",
    "n_quantiles": 11,
    "output_distribution": "normal",
}
# The input is never modified, no samples are dropped, and the class determines the method.
OMITTED_PARAMETERS = {"copy", "subsample", "random_state", "method"}


def fit_reference(name, data, **params):
    reference = sklearn.clone(SKLEARN_SCALERS[name]).set_params(**params).fit(data)
    if name == "quantile":  # 1.10 interpolates quantiles differently from 1.9
        dense = data.toarray() if sparse.issparse(data) else data
        is_excluded = reference.ignore_implicit_zeros & (dense == 0)
        reference.quantiles_ = np.nanquantile(
            np.where(is_excluded, np.nan, dense), reference.references_, axis=0
        )
    return reference


@pytest.mark.parametrize(
    "name", [n for n in SCALERS if SCALERS[n].sklearn_equivalent and n != "quantile"]
)
def test_matches_sklearn_equivalent(name):
    namespace = vars(preprocessing) | vars(decomposition) | {"np": np, "scipy": scipy}
    reference = eval(SCALERS[name].sklearn_equivalent, namespace).fit(X_LARGE[:150])
    scaler = make_scaler(name, **({"method": "pca"} if name == "whiten" else {})).fit(X_LARGE[:150])
    assert_allclose(
        scaler.transform(X_LARGE),
        reference.transform(X_LARGE),
        atol=1e-5 if "Power" in scaler.sklearn_equivalent else 1e-10,
    )


@pytest.mark.parametrize("distribution", ["uniform", "normal"])
@pytest.mark.parametrize("n_quantiles", [17, 129])
def test_quantile_matches_sklearn_1_9(distribution, n_quantiles):
    X_tied = np.c_[X_LARGE, X_LARGE.round()[:, 1:], np.ones(len(X_LARGE))]
    params = {"n_quantiles": n_quantiles, "output_distribution": distribution}
    reference = preprocessing.QuantileTransformer(**params).fit(X_tied[:129])
    reference.quantiles_ = np.quantile(
        X_tied[:129], reference.references_, axis=0
    )  # 1.10 interpolates differently
    scaler = make_scaler("quantile", **params).fit(X_tied[:129])
    X_new = np.vstack([X_tied, X_tied[:50] + 0.25, X_tied[:50] - 0.25])
    assert_allclose(X_scaled := scaler.transform(X_new), reference.transform(X_new), atol=1e-8)
    assert_allclose(
        scaler.inverse_transform(X_scaled), reference.inverse_transform(X_scaled), atol=1e-8
    )


@pytest.mark.filterwarnings("ignore:'ignore_implicit_zeros'")
@pytest.mark.parametrize(
    ("name", "parameter"),
    [
        (n, p)
        for n in SKLEARN_SCALERS
        for p in signature(type(SKLEARN_SCALERS[n])).parameters
        if p not in OMITTED_PARAMETERS
    ],
)
def test_parameter_matches_sklearn(name, parameter):
    default = signature(type(SKLEARN_SCALERS[name])).parameters[parameter].default
    assert signature(SCALERS[name]).parameters[parameter].default == default
    params = {parameter: NON_DEFAULT_VALUES.get(parameter, not default)}
    shift = 1.3 * (name != "boxcox")
    scaler = make_scaler(name, **params).fit(X - shift)
    reference = fit_reference(name, X - shift, **params)
    assert_allclose(
        X_scaled := scaler.transform(X_NEW - shift), reference.transform(X_NEW - shift), 1e-5, 1e-5
    )
    if name != "unit":
        assert_allclose(
            scaler.inverse_transform(X_scaled), reference.inverse_transform(X_scaled), 1e-5, 1e-5
        )


@pytest.mark.parametrize("name", SKLEARN_SCALERS)
def test_fitted_attributes_match_sklearn(name):
    params = {"feature_range": (-1, 3)} if name == "minmax" else {}
    data = np.c_[X, np.full(len(X), 2)] if hasattr(SKLEARN_SCALERS[name], "partial_fit") else X
    scaler = make_scaler(name, **params).fit(data)
    reference = fit_reference(name, data, **params)
    for attribute in (key for key in vars(reference) if key.endswith("_")):
        assert_allclose(getattr(scaler, attribute), getattr(reference, attribute), 1e-5, 1e-6)
        assert not hasattr(make_scaler(name), attribute)


def test_setting_mean_and_scale_changes_output():
    scaler = make_scaler("standard").fit([[4e15, 0], [4e15, 1], [4e15 + 1, 2]])
    scaler.mean_ = [10, 20]
    scaler.scale_ = np.array([2, 4])
    assert scaler.transform([[12, 12]]).tolist() == [[1, -2]]
    scaler.mean_[0] = 8
    scaler.scale_[1] = 8
    assert scaler.inverse_transform([[2, -1]]).tolist() == [[12, 12]]
    for attribute, value in ("scale_", [0, 1]), ("mean_", [1, 2, 3]), ("mean_", [1, None]):
        with pytest.raises(UserError, match=attribute):
            setattr(scaler, attribute, value)
    with pytest.raises(UserError, match="Fit the scaler"):
        make_scaler("standard").mean_ = [1]


@pytest.mark.parametrize(
    ("name", "attribute"),
    [("standard", "var_"), ("minmax", "scale_"), ("minmax", "min_"), ("maxabs", "max_abs_")],
)
def test_derived_attributes_are_read_only(name, attribute):
    scaler = make_scaler(name).fit(X)
    with pytest.raises(AttributeError, match=attribute):
        setattr(scaler, attribute, np.ones(3))
    with pytest.raises(ValueError, match="read-only"):
        getattr(scaler, attribute)[0] = 1


def test_quantile_ignore_implicit_zeros():
    data = sparse.csr_array((X - 1) * (X > [0.1, 0.5, 1.5]))
    params = {"ignore_implicit_zeros": True, "output_distribution": "normal", "n_quantiles": 7}
    expected = fit_reference("quantile", data, **params).transform(data).toarray()
    assert_allclose(
        make_scaler("quantile", **params).fit_transform(data).toarray(), expected, 0, 1e-8
    )
    for scaler in make_scaler("quantile"), make_scaler("quantile", output_distribution="normal"):
        with pytest.raises(UserError, match="ignore_implicit_zeros=True"):
            scaler.fit(data)
