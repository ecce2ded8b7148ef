from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normlab.learning.least_squares import (
    add_intercept,
    compute_condition_number,
    compute_hessian,
    compute_hessian_eigenvalues,
    find_independent_features,
    predict_n_iter,
)


def count_eigenvalues_below(X, bound):
    """Count them in exact arithmetic: the negative pivots of H - bound (Sylvester's law)."""
    design = np.vectorize(Fraction)(add_intercept(X))
    matrix = design.T @ design / len(design) - np.diag([Fraction(bound)] * design.shape[1])
    for i in range(len(matrix)):
        matrix[i + 1 :] -= np.outer(matrix[i + 1 :, i] / matrix[i, i], matrix[i])
    return sum(pivot < 0 for pivot in matrix.diagonal())


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(st.integers(-30, 30), st.integers(0, 7)), min_size=1, max_size=5),
    st.integers(0, 1000),
)
def test_eigenvalues_are_accurate_in_extreme_units(exponents, seed):
    units, offsets = 10.0 ** np.array(exponents).T
    X = (np.random.default_rng(seed).normal(size=(12, len(exponents))) + offsets) * units
    eigenvalues = compute_hessian_eigenvalues(X)[::-1]
    assert len(eigenvalues) == len(exponents) + 1
    for index, eigenvalue in enumerate(eigenvalues):
        assert count_eigenvalues_below(X, eigenvalue * (1 - 1e-6)) <= index
        assert count_eigenvalues_below(X, eigenvalue * (1 + 1e-6)) > index


def test_condition_number_of_standardized_features_follows_correlation():
    X = np.random.default_rng(0).normal(size=(50, 2)) @ [[1, 1], [0, 0.2]]
    rho = np.corrcoef(X.T)[0, 1]
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    assert compute_condition_number(Z) == pytest.approx((1 + rho) / (1 - rho))


@pytest.mark.parametrize(
    "make_redundant_feature",
    [
        lambda X: X[:, 0],
        lambda X: 3.7 * X[:, 0] - 0.1 * X[:, 1] + 2,
        lambda X: np.full(len(X), 0.1),
        lambda X: np.zeros(len(X)),
        lambda X: np.eye(3)[np.arange(len(X)) % 3],
    ],
    ids=["copy", "combination", "constant", "zeros", "one-hot"],
)
def test_zero_eigenvalues_are_omitted(make_redundant_feature):
    X = np.random.default_rng(0).normal(size=(30, 2))
    X = np.column_stack([X, make_redundant_feature(X)])
    assert compute_hessian_eigenvalues(X) == pytest.approx(
        np.linalg.eigvalsh(compute_hessian(X))[:0:-1]
    )


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.integers(0, 9), min_size=2, max_size=2), min_size=4, max_size=12))
def test_minmax_features_with_intercept_have_condition_number_at_least_4(samples):
    X = np.vstack([samples, [[0, 0], [9, 0], [0, 9]]]) / 9
    assert compute_condition_number(X) >= 4


def test_centered_eigenvalues_match_covariance():
    X = np.random.default_rng(0).normal(5, [1, 3, 9], (30, 3))
    expected = np.linalg.eigvalsh(np.cov(X.T, bias=True))[::-1]
    assert compute_hessian_eigenvalues(X, center=True) == pytest.approx(expected)


def test_find_independent_features_is_scale_invariant():
    a, b, c = np.random.default_rng(0).normal(size=(3, 30))
    X = np.column_stack([a, np.round(a / 3, 12), b, 2 * a - b + 5, a + 1e-4 * c, np.full(30, 0.1)])
    for units in (1, 10.0 ** np.array([-20, 9, 0, 30, -3, 1])):
        assert find_independent_features(X * units) == [0, 2, 4]


def test_degenerate_inputs():
    assert len(compute_hessian_eigenvalues(np.random.default_rng(0).normal(size=(4, 9)))) == 4
    assert compute_condition_number(np.full((7, 2), 0.1)) == 1
    assert compute_condition_number([[1.0, 2.0]]) == 1
    assert compute_condition_number([[1e200], [-1e200]]) == np.inf


def test_predict_n_iter_is_asymptotically_linear():
    assert predict_n_iter(1e30) == pytest.approx(1e30 * np.log(1e6) / 2)
