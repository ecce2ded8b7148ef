"""Update rules for `run_descent`. Most are stateful, so make a new one for each descent.

A hyperparameter may be a column with a value for each run, as in `make_sgd`.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from normlab.learning.gradient_descent import UpdateRule, WeightFunction, make_sgd

type OptimizerFactory = Callable[[np.ndarray], UpdateRule]  # takes a learning rate for each run


def make_momentum(learning_rate: ArrayLike, momentum: ArrayLike = 0.9) -> UpdateRule:
    """Return Polyak's momentum: add a fraction of the previous step, which damps oscillation."""
    learning_rate = np.asarray(learning_rate)
    momentum = np.asarray(momentum)
    velocity = np.zeros(1)

    def update_weights(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        nonlocal velocity
        velocity = momentum * velocity - learning_rate * gradient
        return weights + velocity

    return update_weights


def make_bold_driver(learning_rate: ArrayLike, loss: WeightFunction) -> UpdateRule:
    """Return the bold driver, which adapts the learning rate.

    A step that lowers the loss raises it by 10%. Any other step is rejected, and halves it.
    """
    current_rate = np.asarray(learning_rate)

    def update_weights(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        nonlocal current_rate
        candidate = weights - current_rate * gradient
        improved = (loss(candidate) < loss(weights))[..., None]
        current_rate = current_rate * np.where(improved, 1.1, 0.5)
        return np.where(improved, candidate, weights)

    return update_weights


def make_adam(
    learning_rate: ArrayLike, beta1: ArrayLike = 0.9, learning_rate_decay: ArrayLike = 1
) -> UpdateRule:
    """Return Kingma and Ba's Adam: momentum, divided by each gradient's root mean square.

    Every weight's step is therefore about as large as the learning rate, which is multiplied by
    `learning_rate_decay` after each iteration.
    """
    learning_rate = np.asarray(learning_rate)
    beta1 = np.asarray(beta1)
    decay = np.asarray(learning_rate_decay)
    first_moment = second_moment = np.zeros(1)
    iteration = 0

    def update_weights(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        nonlocal first_moment, second_moment, iteration
        iteration += 1
        first_moment = beta1 * first_moment + (1 - beta1) * gradient
        second_moment = 0.999 * second_moment + 0.001 * gradient**2
        # Both moments start at 0. Dividing by 1 − βᵗ corrects that bias.
        rms = np.sqrt(second_moment / (1 - 0.999**iteration))
        step_size = learning_rate * decay ** (iteration - 1) / (1 - beta1**iteration)
        return weights - step_size * first_moment / (rms + 1e-8)

    return update_weights


def make_newton(hessian: WeightFunction) -> UpdateRule:
    """Return Newton's method, which steps to the minimum of the local quadratic approximation."""
    return lambda weights, gradient: weights - _solve_batched(hessian(weights), gradient)


def make_levenberg_marquardt(
    hessian: WeightFunction,
    loss: WeightFunction,
    damping: ArrayLike = 0.01,
    *,
    isotropic: bool = False,
) -> UpdateRule:
    """Return damped Newton: `damping` falls tenfold if a step lowers the loss, and else rises.

    For a nonlinear model, `hessian` is JᵀJ, where J is the Jacobian of the residuals. Marquardt
    damps each weight in proportion to its diagonal entry. `isotropic` damping, as in MATLAB's
    trainlm, is the same for all weights.
    """
    current_damping = np.asarray(damping)

    def update_weights(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        nonlocal current_damping
        curvature = hessian(weights)
        diagonal = current_damping[..., None] * np.eye(weights.shape[-1])
        damped = curvature + (diagonal if isotropic else diagonal * curvature)
        candidate = weights - _solve_batched(damped, gradient)
        improved = (loss(candidate) < loss(weights))[..., None]
        current_damping = current_damping * np.where(improved, 0.1, 10)
        return np.where(improved, candidate, weights)

    return update_weights


def _solve_batched(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


OPTIMIZERS: dict[str, OptimizerFactory] = {"plain descent": make_sgd, "Adam": make_adam}
