import numpy as np
import pytest
from scipy.optimize import least_squares, minimize, rosen, rosen_der, rosen_hess
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer

from normlab.learning.gradient_descent import run_descent
from normlab.learning.loss_surface import LossSurface
from normlab.learning.optimizers import (
    make_adam,
    make_bold_driver,
    make_levenberg_marquardt,
    make_momentum,
    make_newton,
)

surface = LossSurface.from_condition_number(25, [3, -2])


def record_path(update, n_iter, initial_weights=(0, 0)):
    return run_descent(
        surface.compute_gradient, initial_weights, update, n_iter, record=np.copy
    ).history


def test_momentum_matches_polyak_closed_form():
    # These parameters damp each direction critically: error = (1 + c t) r^t, with r = ±2/3.
    t = np.arange(41)[:, None]
    r = np.array([2 / 3, -2 / 3])
    expected = surface.optimum * (1 - (1 + (1 - r) * t) * r**t)
    np.testing.assert_allclose(record_path(make_momentum(4 / 36, 4 / 9), 40), expected, atol=1e-12)


def test_adam_matches_scikit_learn():
    weights = np.zeros(2)
    oracle = AdamOptimizer([weights], learning_rate_init=0.1)
    for actual in record_path(make_adam(0.1), 50)[1:]:
        oracle.update_params([weights], [surface.compute_gradient(weights)])
        assert actual == pytest.approx(weights, abs=1e-6)


def test_adam_step_equals_decayed_learning_rate_for_constant_gradient():
    run = run_descent(
        lambda _: np.array([-1e6, -3]), [0, 0], make_adam(2, learning_rate_decay=0.5), 3
    )
    assert run.weights == pytest.approx([2 + 1 + 0.5] * 2)


def test_isotropic_damping_is_equal_for_all_weights():
    update = make_levenberg_marquardt(
        lambda _: surface.hessian, surface.compute_excess_loss, 5, isotropic=True
    )
    assert record_path(update, 1)[1] == pytest.approx(surface.optimum * [1 / 6, 25 / 30])


def test_bold_driver_halves_then_grows_learning_rate():
    isotropic_surface = LossSurface.from_condition_number(1)
    run = run_descent(
        isotropic_surface.compute_gradient,
        [0, 0],
        make_bold_driver(6, isotropic_surface.compute_excess_loss),
        4,
        record=np.copy,
    )
    assert run.history[:, 0] == pytest.approx([0, 0, 0, 1.5, 1.5 - 1.65 * 0.5])


def test_bold_driver_converges_monotonically():
    history = record_path(make_bold_driver(100, surface.compute_excess_loss), 600)
    assert (np.diff(surface.compute_excess_loss(history)) <= 0).all()
    assert history[-1] == pytest.approx(surface.optimum)


def test_newton_is_scale_invariant():
    def run_newton(units):
        update = make_newton(lambda w: rosen_hess(w * units) * np.outer(units, units))
        initial_weights = np.array([-1.2, 1]) / units
        run = run_descent(
            lambda w: rosen_der(w * units) * units, initial_weights, update, 8, record=np.copy
        )
        return run.history * units

    baseline = run_newton(np.ones(2))
    np.testing.assert_allclose(run_newton(np.array([1e6, 1e-3])), baseline, rtol=1e-6)
    assert baseline[-1] == pytest.approx(minimize(rosen, [-1.2, 1], jac=rosen_der).x, abs=1e-4)


def test_levenberg_marquardt_matches_scipy():
    t = np.linspace(0, 4, 30)
    y = 3 * np.exp(-0.7 * t) + np.random.default_rng(0).normal(0, 0.05, 30)

    def compute_residuals(w):
        return w[0] * np.exp(w[1] * t) - y

    def compute_jacobian(w):
        return np.exp(w[1] * t)[:, None] * np.column_stack([np.ones(30), w[0] * t])

    def compute_loss(w):
        return np.sum(compute_residuals(w) ** 2)

    update = make_levenberg_marquardt(
        lambda w: compute_jacobian(w).T @ compute_jacobian(w), compute_loss
    )
    run = run_descent(
        lambda w: compute_jacobian(w).T @ compute_residuals(w),
        [0.1, -4],
        update,
        60,
        record=compute_loss,
    )
    assert run.weights == pytest.approx(
        least_squares(compute_residuals, [1, -1], method="lm").x, rel=1e-5
    )
    assert run.history[1] == run.history[0]  # the first step overshoots, and is rejected


@pytest.mark.parametrize(
    "make_optimizer",
    [
        make_momentum,
        make_adam,
        lambda rate: make_bold_driver(rate, surface.compute_excess_loss),
        lambda damping: make_levenberg_marquardt(
            lambda _: surface.hessian, surface.compute_excess_loss, damping
        ),
    ],
)
def test_hyperparameter_column_matches_separate_runs(make_optimizer):
    batched = record_path(make_optimizer([[0.01], [0.1]]), 12, np.zeros((2, 2)))
    for run, value in enumerate([0.01, 0.1]):
        np.testing.assert_allclose(
            batched[:, run], record_path(make_optimizer(value), 12), atol=1e-12
        )
