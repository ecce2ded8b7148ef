"""Count the iterations until a network reaches the loss of linear regression, at its best rate.

`initial_weights`, `X` and `y` have a leading axis of repeats, each with its own samples.
"""

from itertools import pairwise

import numpy as np

from normlab.learning.gradient_descent import UpdateRule, make_sgd, run_descent
from normlab.learning.least_squares import add_intercept
from normlab.learning.network import Network
from normlab.learning.optimizers import OptimizerFactory

LEARNING_RATES = 10 ** np.arange(-2.5, 1.1, 0.25)
SGD_LEARNING_RATES = LEARNING_RATES[2:-4]  # with noisy gradients, the highest are never the best
SGD_CHECK_INTERVAL = 20  # iterations between evaluations of the loss
MAX_ITER = 1000  # also the count for a run that does not reach the target loss


def compute_linear_loss(X: np.ndarray, y: np.ndarray) -> float:
    """Return the loss of linear regression: half its mean squared error."""
    design = add_intercept(X)
    return float(np.mean((design @ np.linalg.lstsq(design, y)[0] - y) ** 2) / 2)


def count_full_batch_iterations(
    network: Network,
    initial_weights: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    make_optimizer: OptimizerFactory = make_sgd,
) -> np.ndarray:
    """Return each repeat's iteration count with full-batch gradients."""

    def count_iterations(initial_weights: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
        target_loss = compute_linear_loss(X, y)
        result = run_descent(
            lambda weights: network.compute_gradient(weights, X, y),
            np.tile(initial_weights, (len(LEARNING_RATES), 1)),
            make_optimizer(LEARNING_RATES[:, None]),
            MAX_ITER,
            has_converged=lambda weights: (network.compute_loss(weights, X, y) < target_loss).any(),
        )
        return np.clip(result.n_iter.min(), 1, MAX_ITER)

    repeats = zip(initial_weights, X, y, strict=True)
    return np.array([count_iterations(*repeat) for repeat in repeats])


def count_sgd_iterations(
    network: Network, initial_weights: np.ndarray, X: np.ndarray, y: np.ndarray, seed: int
) -> np.ndarray:
    """Return each repeat's iteration count with batch size 1, in steps of `SGD_CHECK_INTERVAL`."""
    rng = np.random.default_rng(seed)
    n_repeats, n_samples = X.shape[:2]

    def compute_gradient(weights: np.ndarray) -> np.ndarray:
        batch = np.arange(n_repeats)[:, None], rng.integers(n_samples, size=(n_repeats, 1))
        return network.compute_gradient(weights, X[batch], y[batch])

    losses = run_descent(
        compute_gradient,
        np.tile(initial_weights, (len(SGD_LEARNING_RATES), 1, 1)),
        make_sgd(SGD_LEARNING_RATES[:, None, None]),
        MAX_ITER,
        record=lambda weights: network.compute_loss(weights, X, y),
        record_every=SGD_CHECK_INTERVAL,
    ).history[1:]
    target_losses = [compute_linear_loss(*repeat) for repeat in zip(X, y, strict=True)]
    converged = (losses < target_losses).any(axis=1)  # at any learning rate
    counts = SGD_CHECK_INTERVAL * (1 + converged.argmax(axis=0))
    return np.where(converged.any(axis=0), counts, MAX_ITER)


def make_preconditioned_update(
    network: Network,
    input_mean: np.ndarray,
    learning_rate: np.ndarray,
    layer: int = 0,
    input_std: float = 1.0,
) -> UpdateRule:
    """Return gradient descent with shorter steps along the direction that an input offset steepens.

    For a neuron's weights and bias in `layer`, that direction is (input_mean, 1). Its curvature is
    (|input_mean|² + 1) / input_std² times as high, so that part of a step is divided by this ratio.
    """
    squared_norm = input_mean @ input_mean + 1

    def update(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        step = gradient.copy()
        dW, db = network.get_linear_parameters(step)[layer]
        excess = (1 - input_std**2 / squared_norm) * (input_mean[None] @ dW + db) / squared_norm
        dW -= excess * input_mean[:, None]
        db -= excess
        return weights - learning_rate * step

    return update


# Ablations that preserve the predictions


def rotate_inputs(
    network: Network, weights: np.ndarray, X: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rotate `weights` and `X` together, so that only the first input has a nonzero mean.

    The predictions and the curvature of the loss are unchanged, but other inputs take both signs.
    """
    rotation = np.linalg.qr(X.mean(axis=0)[:, None], mode="complete").Q
    weights = weights.copy()
    W, _ = network.get_linear_parameters(weights)[0]
    W[...] = rotation.T @ W
    return weights, X @ rotation


def convert_tanh_to_sigmoid(network: Network, weights: np.ndarray) -> np.ndarray:
    """Return a sigmoid network's weights with equal predictions: tanh z = 2 sigmoid(2z) − 1."""
    weights = weights.copy()
    for (W, b), (W_next, b_next) in pairwise(network.get_linear_parameters(weights)):
        W *= 2
        b *= 2
        b_next -= W_next.sum(axis=-2, keepdims=True)
        W_next *= 2
    return weights
