import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize_scalar
from sklearn.linear_model import LinearRegression

from normlab.learning.gradient_descent import make_sgd, run_descent
from normlab.learning.least_squares import predict_n_iter
from normlab.learning.loss_surface import LossSurface

rng = np.random.default_rng(0)
X = rng.normal([1, -2], [1, 3], (40, 2))
y = X @ [2, -1] + 5 + rng.normal(size=40)
surface = LossSurface.from_data(X, y)


def compute_mse_loss(weights):
    return np.mean((X @ weights[:2] + weights[2] - y) ** 2) / 2


def test_surface_matches_mean_squared_error():
    weights = np.array([0.3, 4.0, -1.0])
    oracle = LinearRegression().fit(X, y)
    assert surface.optimum == pytest.approx([*oracle.coef_, oracle.intercept_])
    assert surface.compute_excess_loss(weights) == pytest.approx(
        compute_mse_loss(weights) - compute_mse_loss(surface.optimum)
    )
    assert surface.compute_gradient(weights) == pytest.approx(
        approx_fprime(weights, compute_mse_loss), rel=1e-5
    )


def test_centered_surface_uses_optimal_intercept():
    slopes = np.array([0.3, 4.0])
    min_loss = compute_mse_loss(np.append(slopes, np.mean(y - X @ slopes)))
    assert LossSurface.from_centered_data(X, y).compute_excess_loss(slopes) == pytest.approx(
        min_loss - compute_mse_loss(surface.optimum)
    )


def test_optimum_is_accurate_in_extreme_units():
    units = np.array([1e-12, 1e12])
    assert LossSurface.from_data(X * units, y).optimum * [*units, 1] == pytest.approx(
        surface.optimum
    )


def test_path_matches_closed_form():
    contraction = np.eye(3) - 0.05 * surface.hessian
    errors = [np.linalg.matrix_power(contraction, step) @ surface.optimum for step in range(21)]
    np.testing.assert_allclose(
        surface.descend(0.05, 20).history, surface.optimum - errors, atol=1e-12
    )


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(1.01, 300), st.floats(0.1, 3))
def test_n_iter_matches_prediction_for_two_weights(condition_number, angle):
    elongated = LossSurface.from_condition_number(condition_number, [np.cos(angle), np.sin(angle)])
    assert elongated.descend(elongated.optimal_learning_rate, 5000).n_iter == predict_n_iter(
        condition_number
    )


def test_optimal_learning_rate_minimizes_contraction_factor():
    def compute_contraction_factor(learning_rate):
        return np.linalg.norm(np.eye(3) - learning_rate * surface.hessian, 2)

    best = minimize_scalar(compute_contraction_factor, bounds=(0, 1), options={"xatol": 1e-9})
    assert surface.optimal_learning_rate == pytest.approx(best.x)
    assert compute_contraction_factor(surface.max_learning_rate) == pytest.approx(1)


def test_sweep_matches_separate_runs():
    learning_rates = surface.max_learning_rate * np.array([0.01, 0.5, 1.05])
    separate = [
        surface.compute_relative_loss(surface.descend(learning_rate, 30).history)
        for learning_rate in learning_rates
    ]
    np.testing.assert_allclose(surface.sweep_learning_rates(learning_rates, 30).T, separate)


def test_converged_runs_stop_updating():
    learning_rates = np.array([[0.5, 0.75], [1.0, 0.0]])[..., None]
    runs = run_descent(
        lambda w: w,
        np.ones((2, 2, 1)),
        make_sgd(learning_rates),
        9,
        has_converged=lambda w: w[..., 0] < 0.1,
    )
    assert runs.n_iter.tolist() == [[4, 2], [1, np.inf]]
    assert runs.weights[..., 0].tolist() == [[1 / 16, 1 / 16], [0, 1]]


def test_divergence_stops_without_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run = surface.descend(10 * surface.max_learning_rate, 100_000)
    assert run.n_iter == np.inf
    assert not np.isfinite(run.weights).all()
    assert len(run.history) < 1000


def test_gradient_is_called_once_per_iteration_and_input_is_unchanged():
    batches = iter(range(1, 7))
    initial_weights = np.zeros(1)
    run = run_descent(
        lambda _: next(batches), initial_weights, make_sgd(1), 6, record=np.sum, record_every=3
    )
    assert run.history.tolist() == [0, -6, -21]
    assert initial_weights == 0
