from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge

from normlab import UserError, datasets
from normlab.learning.regularization import (
    compute_alpha_max,
    compute_entry_alphas,
    compute_l1_path,
    compute_log_loss,
    fit_l2_logistic,
    fit_ridge,
)

X, Y = datasets.breast_cancer()  # standard deviations from 0.003 to 570
Z = (X - X.mean()) / X.std(ddof=0)


def assert_optimal(X, y, alpha, weights, intercept):
    """Check the KKT conditions, which hold only at the minimum of this convex problem."""
    X, y = np.asarray(X), np.asarray(y)
    residual = y - expit(X @ weights + intercept)
    assert abs(residual.mean()) < 1e-8  # no penalty on the intercept
    negative_gradient = (X - X.mean(axis=0)).T @ residual
    tol = 1e-8 * len(y) * X.std(axis=0)
    assert (np.abs(negative_gradient) <= alpha + tol).all()
    assert (np.abs(negative_gradient - alpha * np.sign(weights)) <= tol)[weights != 0].all()


@pytest.mark.parametrize("alpha", [0.1, 10])
def test_l2_objective_is_summed_loss_plus_half_squared_weights(alpha):
    weights, intercept = fit_l2_logistic(Z, Y, alpha)
    negative_gradient = Z.T @ (Y - expit(Z @ weights + intercept))
    np.testing.assert_allclose(negative_gradient, alpha * weights, atol=1e-7)


@pytest.mark.parametrize("fit, alpha", [(fit_l2_logistic, 0), (compute_l1_path, [0])])
def test_zero_alpha_gives_log_odds_ratio(fit, alpha):
    solution = fit([[0]] * 4 + [[1]] * 5, [1, 0, 0, 0, 1, 1, 1, 1, 0], alpha)
    assert np.append(*solution) == pytest.approx(np.log([12, 1 / 3]))


@pytest.mark.parametrize("alpha", [1e4, 100, 1, 1e-2, 1e-4])
def test_l1_is_optimal_on_raw_features(alpha):
    [weights], [intercept] = compute_l1_path(X, Y, [alpha])
    assert_optimal(X, Y, alpha, weights, intercept)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    seed=st.integers(0, 1000),
    n_samples=st.sampled_from([4, 30, 200]),
    n_features=st.sampled_from([1, 3, 12, 40]),
    common_factor=st.sampled_from([0, 1, 30]),
    signal=st.sampled_from([0, 1, 100]),
    decades=st.sampled_from([0, 6]),
)
def test_l1_path_is_optimal_on_wide_correlated_and_separable_data(
    seed, n_samples, n_features, common_factor, signal, decades
):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_samples, n_features)) + common_factor * rng.normal(size=(n_samples, 1))
    y = np.append([0, 1], rng.random(n_samples - 2) < expit(signal * x[2:, 0]))
    x[:, -1] = x[:, 0]
    x = (x + 100) * 10 ** rng.uniform(-decades, decades, n_features)
    alphas = 10 ** rng.uniform(-3, 3, 3)
    for solution in zip(alphas, *compute_l1_path(x, y, alphas), strict=True):
        assert_optimal(x, y, *solution)


def test_l1_matches_scikit_learn():
    subset = Z.iloc[:, [1, 4, 8, 9, 10, 11]]
    oracle = LogisticRegression(alpha=20, l1_ratio=1, solver="newton-cd-gram", tol=1e-10).fit(
        subset, Y
    )
    weights, intercepts = compute_l1_path(subset, Y, [20])
    np.testing.assert_allclose(weights, oracle.coef_, rtol=1e-6)
    np.testing.assert_allclose(intercepts, oracle.intercept_, rtol=1e-6)


# The features with nonzero weights at alpha=30.
SELECTED = [
    (X, ["mean area", "area error", "worst texture", "worst perimeter", "worst area"]),
    (Z, ["mean concave points", "worst radius", "worst texture", "worst concave points"]),
]


@pytest.mark.parametrize(("features", "names"), SELECTED, ids=["raw", "standardized"])
def test_l1_selects_expected_features(features, names):
    oracle = LogisticRegression(alpha=30, l1_ratio=1, tol=1e-10).fit(features, Y)
    [weights], _ = compute_l1_path(features, Y, [30])
    assert list(X.columns[weights != 0]) == list(X.columns[oracle.coef_[0] != 0]) == names


def test_first_weight_enters_at_alpha_max():
    alpha_max = compute_alpha_max(X, Y)
    weights, intercepts = compute_l1_path(X, Y, alpha_max.max() * np.array([1.0001, 0.9999]))
    assert not weights[0].any()
    assert intercepts[0] == pytest.approx(logit(Y.mean()))
    assert list(np.flatnonzero(weights[1])) == [alpha_max.argmax()]


def test_l1_constant_feature_has_zero_weight():
    x = np.column_stack([np.full(7, 0.1), np.arange(7)])
    weights, _ = compute_l1_path(x, [0, 1, 0, 0, 1, 1, 1], [1, 0])
    assert not weights[:, 0].any()
    assert weights[:, 1].all()


def test_log_loss_matches_scikit_learn():
    logits = np.array([-2, 0.5, 3])
    y = np.array([0, 0, 1])
    assert compute_log_loss(logits, y) == pytest.approx(3 * metrics.log_loss(y, expit(logits)))


@pytest.mark.parametrize(
    ("X", "y", "alpha", "pattern"),
    [
        ([[1], [np.nan]], [0, 1], 1, "^X "),
        ([[1], [2]], [1, 2], 1, "^y "),
        ([[1], [2]], [0, 1], -1, "^alpha .*-1"),
        ([[1], [2]], [0, 1], np.nan, "^alpha .*nan"),
    ],
)
def test_l1_path_rejects_invalid_input(X, y, alpha, pattern):
    with pytest.raises(UserError, match=pattern):
        compute_l1_path(X, y, [alpha])


def make_heavy_tailed_data(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_t(2, (80, 3)) + np.array([0, 5, -20])
    return X, (X[:, 0] + rng.logistic(size=80) > 0).astype(int)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("alpha", [0, 1, 100])
def test_l2_matches_scikit_learn(alpha, seed):
    X, y = make_heavy_tailed_data(seed)
    oracle = LogisticRegression(alpha=alpha, solver="newton-cholesky", tol=1e-12).fit(X, y)
    expected = [*oracle.coef_[0], *oracle.intercept_]
    assert np.append(*fit_l2_logistic(X, y, alpha)) == pytest.approx(expected, rel=1e-6)


def test_unregularized_logistic_is_scale_invariant():
    X, y = make_heavy_tailed_data(0)
    units = np.array([1e-12, 1, 1e12])
    assert fit_l2_logistic(X * units, y, 0)[0] * units == pytest.approx(fit_l2_logistic(X, y, 0)[0])


def test_entry_alpha_of_single_feature_is_just_below_alpha_max():
    X, y = make_heavy_tailed_data(0)
    for column in (X[:, :1] / 1e9, X[:, 1:2] * 1e9):
        assert 10**-0.125 < compute_entry_alphas(column, y)[0] / compute_alpha_max(column, y)[0] < 1


def solve_ridge_exactly(X, y, alpha):
    """Solve the normal equations in fractions. The intercept comes first."""
    A = np.array([[Fraction(1), *map(Fraction, row)] for row in X])
    system = np.column_stack([A.T @ A, A.T @ [Fraction(value) for value in y]])
    for i in range(1, len(system)):
        system[i, i] += Fraction(alpha)
    for i in range(len(system)):
        pivot = system[i] / system[i, i]
        system -= np.outer(system[:, i], pivot)
        system[i] = pivot
    return system[:, -1].astype(float)


@pytest.mark.parametrize("alpha", [0, 1e-10, 1, 1e16])
@pytest.mark.parametrize("unit", [1, 24])
def test_ridge_matches_exact_arithmetic_on_raw_powers(alpha, unit):
    X = (np.linspace(-12, 12, 15)[:, None] / unit) ** np.arange(1, 13)
    y = np.random.default_rng(0).normal(size=15)
    weights, intercept = fit_ridge(X, y, alpha)
    exact = solve_ridge_exactly(X, y, alpha)
    np.testing.assert_allclose(X @ weights + intercept, X @ exact[1:] + exact[0], atol=1e-8)


def test_ridge_matches_scikit_learn_for_multiple_targets():
    rng = np.random.default_rng(1)
    X = rng.normal(5, 2, (20, 4))
    Y = rng.normal(3, 1, (20, 6))
    weights, intercepts = fit_ridge(X, Y, 7)
    oracle = Ridge(alpha=7).fit(X, Y)
    np.testing.assert_allclose(weights.T, oracle.coef_)
    np.testing.assert_allclose(intercepts, oracle.intercept_)


def test_ridge_constant_feature_has_zero_weight():
    weights, intercept = fit_ridge([[0.1, x] for x in range(7)], 2 * np.arange(7) + 1, 0)
    assert (*weights, intercept) == pytest.approx((0, 2, 1))


def test_ridge_rejects_negative_alpha():
    with pytest.raises(UserError, match=r"^alpha .*-1"):
        fit_ridge([[1], [2]], [1, 2], -1)
