"""Train a small network on a simulated surface, with an unscaled input or target.

The ablations change the initialization, the learning rates or the update rule.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from normlab.learning.activations import TANH_SATURATION
from normlab.learning.gradient_descent import (
    UpdateRule,
    WeightFunction,
    make_sgd,
    run_descent,
)
from normlab.learning.network import Network
from normlab.learning.optimizers import (
    OptimizerFactory,
    make_adam,
    make_bold_driver,
    make_levenberg_marquardt,
)
from normlab.learning.training import (
    TrainingSetup,
    compute_r2,
    fit_small_network,
    fold_scalers,
    train_network,
)
from normlab.scalers import AffineScaler, MinMaxScaler, StandardScaler, make_scaler

NETWORK = Network((2, 8, 1))

# The labels of the variants in the result tables.
RAW = "raw"
SCALED = "scaled"
MATCHED_INIT = "raw, fitted start"  # initially computes the same function as SCALED, in raw units
PER_WEIGHT_RATES = "raw, own rates"
MORE_ITERATIONS = "raw, more steps"
LARGE_GRADIENT = "huge"
SMALL_GRADIENT = "gentle"
RAW_TARGET = "raw target; a bad step is taken back"


# The dataset and its variants


def compute_surface(X: np.ndarray) -> np.ndarray:
    """Return the target, of shape (n_samples, 1), for two features in [-1, 1]."""
    return np.sin(2 * X[:, :1]) + np.cos(2.5 * X[:, 1:])


def sample_surface(rng: np.random.Generator, n_samples: int, n_inits: int) -> TrainingSetup:
    """Return random samples of the surface, and `n_inits` default initializations."""
    X = MinMaxScaler((-1, 1)).fit_transform(rng.random((n_samples, 2)))
    return TrainingSetup(NETWORK.init_uniform_weights(rng, n_inits), X, compute_surface(X))


def make_input_variants(setup: TrainingSetup, input_scale: float) -> dict[str, TrainingSetup]:
    """Return the variants in which the second feature is multiplied by `input_scale`."""
    X = setup.X * [1, input_scale]
    scaler = StandardScaler().fit(X)
    matched_init = fold_scalers(NETWORK, setup.initial_weights, input_scaler=scaler)
    matched = TrainingSetup(matched_init, X, setup.y)
    rate_factors = make_first_layer_factors(NETWORK, scaler.spread_**-2)
    return {
        RAW: setup._replace(X=X),
        MATCHED_INIT: matched,
        SCALED: setup._replace(X=scaler.transform(X)),
        PER_WEIGHT_RATES: matched._replace(learning_rate_factors=rate_factors),
    }


def make_target_variants(setup: TrainingSetup, *target_scales: float) -> dict[str, TrainingSetup]:
    """Return the variants in which each target is multiplied by its entry in `target_scales`."""
    network = Network((2, 8, len(target_scales)))
    raw = setup._replace(y=setup.y * target_scales)
    target_scaler = make_scaler("maxabs").fit([target_scales])
    matched_init = fold_scalers(network, setup.initial_weights, target_scaler=target_scaler)
    factor = max(target_scales) ** -2
    rate_factors = make_first_layer_factors(network, factor, bias_factor=factor)
    return {
        RAW: raw,
        MATCHED_INIT: raw._replace(initial_weights=matched_init),
        SCALED: setup,
        PER_WEIGHT_RATES: raw._replace(learning_rate_factors=rate_factors),
    }


def make_first_layer_factors(
    network: Network, input_factors: ArrayLike, bias_factor: float = 1.0
) -> np.ndarray:
    """Return a factor for each weight: these for the first layer, and 1 for the other layers.

    >>> make_first_layer_factors(Network((2, 1, 1)), [1, 0.01]).tolist()
    [1.0, 0.01, 1.0, 1.0, 1.0]
    """
    factors = np.ones(network.n_parameters)
    W, b = network.get_linear_parameters(factors)[0]
    W[...] = np.reshape(input_factors, (-1, 1))
    b[...] = bias_factor
    return factors


# Update rules


def make_rescaled_update(
    network: Network, scaler: AffineScaler, learning_rate: float
) -> UpdateRule:
    """Return an update on raw inputs that is equivalent to gradient descent on scaled inputs."""

    def update(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        scaled_gradient = gradient.copy()
        dW, db = network.get_linear_parameters(scaled_gradient)[0]
        dW[...] = (dW - scaler.center_[:, None] * db) / scaler.spread_[:, None]
        # Folding converts the step for scaled inputs into a step for raw inputs.
        return weights - learning_rate * fold_scalers(network, scaled_gradient, input_scaler=scaler)

    return update


def make_non_rejecting_update(learning_rate: float, loss: WeightFunction) -> UpdateRule:
    """Return the bold driver without rejection: a step that increases the loss is accepted."""
    learning_rates = np.asarray(learning_rate)

    def update(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        nonlocal learning_rates
        new_weights = weights - learning_rates * gradient
        factors = np.where(loss(new_weights) < loss(weights), 1.1, 0.5)
        learning_rates = learning_rates * factors[..., None]
        return new_weights

    return update


def make_gauss_newton_update(
    network: Network,
    X: np.ndarray,
    y: np.ndarray,
    damping: float = 0.01,
    *,
    isotropic: bool = False,
) -> UpdateRule:
    """Return damped Gauss-Newton (Levenberg-Marquardt) for a network with one output.

    The damping is proportional to each weight's curvature, or equal for all if `isotropic`.
    """

    def approximate_hessian(weights: np.ndarray) -> np.ndarray:
        J = network.compute_jacobian(weights, X)
        identity = np.eye(network.n_parameters)
        # Saturated neurons give duplicate or zero columns, which would make JᵀJ singular.
        return J.mT @ J / len(X) * (1 + 1e-9 * identity) + 1e-30 * identity

    loss = partial(network.compute_loss, X=X, y=y)
    return make_levenberg_marquardt(approximate_hessian, loss, damping, isotropic=isotropic)


# Measurements


def measure_saturation(weights: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return, for each row of `weights`, the fraction of pre-activations that saturate tanh."""
    W, b = NETWORK.get_linear_parameters(weights)[0]
    return (abs(X @ W + b) > TANH_SATURATION).mean(axis=(-2, -1))


def measure_gradient_ratios(
    setup: TrainingSetup, input_scale: float, target_scale: float
) -> dict[str, np.ndarray]:
    """Return how much `input_scale` multiplies the initial gradient norm of its input's weights."""

    def compute_gradient_norm(
        network: Network, weights: np.ndarray, X: np.ndarray, y: np.ndarray
    ) -> np.ndarray:
        dW, _ = network.get_linear_parameters(network.compute_gradient(weights, X, y))[0]
        return np.linalg.norm(dW[:, 1], axis=-1)

    default_init, X_scaled, y, _ = setup
    X_raw = X_scaled * [1, input_scale]
    matched_init = default_init * make_first_layer_factors(NETWORK, [1, 1 / input_scale])
    target_scaler = make_scaler("maxabs").fit([[target_scale]])
    target_matched_init = fold_scalers(NETWORK, matched_init, target_scaler=target_scaler)
    variants = {
        "tanh, usual start": (NETWORK, default_init, y),
        "ReLU, usual start": (Network(NETWORK.layer_sizes, "ReLU"), default_init, y),
        "tanh, fitted start": (NETWORK, matched_init, y),
        f"the same, target × {target_scale:g}": (NETWORK, target_matched_init, y * target_scale),
    }
    return {
        name: compute_gradient_norm(network, weights, X_raw, target)
        / compute_gradient_norm(network, default_init, X_scaled, y)
        for name, (network, weights, target) in variants.items()
    }


def measure_update_errors(
    setup: TrainingSetup, input_scale: float, n_iter: int
) -> dict[str, float]:
    """Return the largest prediction difference between each corrected raw run and a scaled run."""
    learning_rate = 0.01
    factors = make_first_layer_factors(NETWORK, [1, 1 / input_scale])

    def trace_predictions(
        initial_weights: np.ndarray, X: np.ndarray, update: UpdateRule
    ) -> np.ndarray:
        gradient = partial(NETWORK.compute_gradient, X=X, y=setup.y)
        run = run_descent(
            gradient, initial_weights, update, n_iter, record=np.copy, record_every=n_iter // 10
        )
        return NETWORK.predict(run.history, X)

    def make_divided_update(make_optimizer: OptimizerFactory) -> UpdateRule:
        """Divide both the learning rate and the gradient by `input_scale`."""
        update = make_optimizer(learning_rate * factors)
        return lambda weights, gradient: update(weights, gradient * factors)

    X_raw = setup.X * [1, input_scale]
    X_shifted = np.add(setup.X, [0, 2]) * [1, input_scale]
    scaler = MinMaxScaler((-1, 1)).fit(X_shifted)
    default_init = setup.initial_weights[0]
    divided_init = default_init * factors
    shifted_init = fold_scalers(NETWORK, default_init, scaler)
    squared_rates = learning_rate * factors**2
    rescaled_update = make_rescaled_update(NETWORK, scaler, learning_rate)
    variants = {
        "Gradient and rate divided": (default_init, X_raw, make_divided_update(make_sgd)),
        "Starting weight divided too": (divided_init, X_raw, make_divided_update(make_sgd)),
        "Off-center input, all three divided": (shifted_init, X_shifted, make_sgd(squared_rates)),
        "Its shift corrected too": (shifted_init, X_shifted, rescaled_update),
        "Adam, all three divided": (divided_init, X_raw, make_divided_update(make_adam)),
        "Adam, rate divided by the square": (divided_init, X_raw, make_adam(squared_rates)),
    }
    descent_baseline = trace_predictions(default_init, setup.X, make_sgd(learning_rate))
    adam_baseline = trace_predictions(default_init, setup.X, make_adam(learning_rate))
    errors = {}
    for name, variant in variants.items():
        baseline = adam_baseline if "Adam" in name else descent_baseline
        errors[name] = abs(trace_predictions(*variant) - baseline).max()
    return errors


def predict_with_folding(setup: TrainingSetup, scaler: str, n_iter: int) -> dict[str, np.ndarray]:
    """Train, and predict with the scalers, with them folded in, and without the input scaler."""
    initial_weights, X, y, _ = setup
    input_scaler = make_scaler(scaler).fit(X)
    target_scaler = make_scaler("standard").fit(y)
    X_scaled = input_scaler.transform(X)
    y_scaled = target_scaler.transform(y)
    weights = train_network(NETWORK, initial_weights[0], X_scaled, y_scaled, 0.2, n_iter).weights
    folded_weights = fold_scalers(NETWORK, weights, input_scaler, target_scaler)
    predictions = {
        "truth": y,
        "with scalers": target_scaler.inverse_transform(NETWORK.predict(weights, X_scaled)),
        "scalers folded in": NETWORK.predict(folded_weights, X),
        "input scaler forgotten": target_scaler.inverse_transform(NETWORK.predict(weights, X)),
    }
    return {name: values.ravel() for name, values in predictions.items()}


def score_levenberg_marquardt(
    setup: TrainingSetup, n_iter: int, isotropic: bool, error_scale: float = 1.0
) -> np.ndarray:
    """Return the R² from each initialization, with the errors multiplied by `error_scale`."""
    initial_weights, X, y, _ = setup
    # 0.001 is MATLAB's initial damping, for a sum of squared errors. Multiplying the errors is
    # equivalent to dividing the damping by the square of the factor.
    damping = 0.001 / len(X) / error_scale**2 if isotropic else 0.01
    update = make_gauss_newton_update(NETWORK, X, y, damping, isotropic=isotropic)
    weights = run_descent(
        partial(NETWORK.compute_gradient, X=X, y=y), initial_weights, update, n_iter
    ).weights
    return compute_r2(NETWORK.predict(weights, X), y)[:, 0]


def score_adaptive_optimizers(
    setup: TrainingSetup, target_scale: float, iterations: np.ndarray
) -> dict[tuple[str, str], np.ndarray]:
    """Return the R² at `iterations`, with and without a gradient `target_scale`² times too large.

    Except in `RAW_TARGET`, the network predicts the scaled target and only the loss is unscaled.
    """
    initial_weights, X, y, _ = setup
    y_raw = y * target_scale
    loss = partial(NETWORK.compute_loss, X=X, y=y)
    raw_loss = partial(NETWORK.compute_loss, X=X, y=y_raw)
    # The optimizer, the target, and the factor on the gradient.
    variants: dict[str, tuple[Callable[[float], UpdateRule], np.ndarray, float]] = {
        "a bad step is kept": (partial(make_non_rejecting_update, loss=loss), y, target_scale**2),
        "a bad step is taken back": (partial(make_bold_driver, loss=loss), y, target_scale**2),
        "Adam": (make_adam, y, target_scale**2),
        RAW_TARGET: (partial(make_bold_driver, loss=raw_loss), y_raw, 1.0),
    }

    def trace_scores(update: UpdateRule, target: np.ndarray, gradient_factor: float) -> np.ndarray:
        def compute_gradient(weights: np.ndarray) -> np.ndarray:
            return gradient_factor * NETWORK.compute_gradient(weights, X, target)

        run = run_descent(compute_gradient, initial_weights, update, iterations[-1], record=np.copy)
        with np.errstate(all="ignore"):  # a run may diverge
            return compute_r2(NETWORK.predict(run.history[iterations], X), target)[..., 0]

    return {
        (name, gradient_label): trace_scores(optimizer(0.01), target, gradient_factor / divisor)
        for name, (optimizer, target, gradient_factor) in variants.items()
        for gradient_label, divisor in ((LARGE_GRADIENT, 1), (SMALL_GRADIENT, target_scale**2))
    }


def compute_training_score(method: str, setup: TrainingSetup, n_iter: int) -> np.ndarray:
    """Return each repeat's R² on the training set, for the last target."""
    return compute_r2(fit_small_network(method, setup, n_iter)(setup.X), setup.y)[:, -1]
