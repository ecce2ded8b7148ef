"""Zigzagging: if a neuron's inputs are all positive, its weights' gradients all have one sign."""

import numpy as np

from normlab.learning.gradient_descent import make_sgd, run_descent
from normlab.learning.network import Network

NEURON = Network((2, 1))
INITIAL_WEIGHTS = np.array([-1.0, 0.8])
TARGET_WEIGHTS = np.array([1.0, -0.8])  # one weight must increase, and the other decrease
LEARNING_RATES = np.geomspace(1e-4, 4, 60)
N_ITER = 30
N_REPEATS = 41


def compute_same_sign_fraction(dW: np.ndarray) -> float:
    """Return the fraction of updated neurons whose weights all change in one direction.

    `dW` is a layer's gradient or step, of shape (..., fan_in, fan_out).

    >>> compute_same_sign_fraction(np.array([[1, -1, 0], [2, 3, 0]]))
    0.5
    """
    has_positive = (dW > 0).any(axis=-2)
    has_negative = (dW < 0).any(axis=-2)
    return float((has_positive != has_negative).sum() / (has_positive | has_negative).sum())


def compute_remaining_distance(paths: np.ndarray) -> np.ndarray:
    """Return each path's final distance to `TARGET_WEIGHTS`, relative to the initial distance."""
    final_distances = np.linalg.norm(paths[..., -1, :] - TARGET_WEIGHTS, axis=-1)
    return final_distances / np.linalg.norm(INITIAL_WEIGHTS - TARGET_WEIGHTS)


def simulate_median_path(input_mean: float, batch_size: int = 1, seed: int = 0) -> np.ndarray:
    """Return a neuron's two weights at each iteration of SGD on inputs in `input_mean` ± 1.

    Every `input_mean` gets the same samples and initial predictions, and its best learning rate.
    Of the repeats at that learning rate, the one with the median final distance is returned.
    """
    batches = iter(np.random.default_rng(seed).uniform(-1, 1, (N_ITER, N_REPEATS, batch_size, 2)))

    def compute_gradient(weights: np.ndarray) -> np.ndarray:
        X = next(batches)
        return NEURON.compute_gradient(weights, X + input_mean, X @ TARGET_WEIGHTS[:, None])

    bias = -input_mean * INITIAL_WEIGHTS.sum()
    weights = np.tile([*INITIAL_WEIGHTS, bias], (len(LEARNING_RATES), N_REPEATS, 1))
    sgd = make_sgd(LEARNING_RATES[:, None, None])
    history = run_descent(compute_gradient, weights, sgd, N_ITER, record=np.copy).history
    paths = np.moveaxis(history[..., :2], 0, -2)  # (n_rates, N_REPEATS, N_ITER + 1, 2)
    best_paths = paths[np.median(compute_remaining_distance(paths), axis=1).argmin()]
    return best_paths[compute_remaining_distance(best_paths).argsort()[N_REPEATS // 2]]
