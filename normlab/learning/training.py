"""Full-batch training of a network, learning rate search, and folding scalers into weights."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from normlab.learning.gradient_descent import DescentResult, make_sgd, run_descent
from normlab.learning.network import Network
from normlab.learning.optimizers import OPTIMIZERS, OptimizerFactory
from normlab.scalers import AffineScaler, StandardScaler

type Predictor = Callable[[np.ndarray], np.ndarray]  # X -> the predictions of each repeat


def train_network(
    network: Network,
    initial_weights: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    learning_rate: ArrayLike,
    max_iter: int,
    **descent_options: Any,
) -> DescentResult:
    """Run full-batch gradient descent. `descent_options` are passed to `run_descent`."""
    gradient = partial(network.compute_gradient, X=X, y=y)
    sgd = make_sgd(learning_rate)
    return run_descent(gradient, initial_weights, sgd, max_iter, **descent_options)


def compute_r2(prediction: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return each output's R², or 0 if it is negative or the run diverged."""
    with np.errstate(all="ignore"):
        return np.fmax(0, 1 - ((prediction - y) ** 2).mean(axis=-2) / y.var(axis=-2))


class LearningRateSearch(NamedTuple):
    """The best learning rate for each initialization, and the weights trained with it."""

    best_learning_rates: np.ndarray
    best_weights: np.ndarray


def search_learning_rates(
    network: Network,
    initial_weights: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    learning_rates: ArrayLike,
    n_iter: int,
    make_optimizer: OptimizerFactory = make_sgd,
) -> LearningRateSearch:
    """Train each row of `initial_weights` at each learning rate, and select by training loss.

    `learning_rates` has shape (n_rates,) or (n_rates, n_inits).
    """
    n_inits = len(initial_weights)
    grid = np.asarray(learning_rates, dtype=float)
    grid = grid.reshape(len(grid), -1) * np.ones(n_inits)
    gradient = partial(network.compute_gradient, X=X, y=y)
    weights = np.broadcast_to(initial_weights, (len(grid), *initial_weights.shape))
    weights = run_descent(gradient, weights, make_optimizer(grid[..., None]), n_iter).weights
    with np.errstate(all="ignore"):
        losses = network.compute_loss(weights, X, y)
    losses[np.isnan(losses)] = np.inf  # a diverged run ranks last
    best = losses.argmin(axis=0), np.arange(n_inits)
    return LearningRateSearch(grid[best], weights[best])


def tune_learning_rate(
    network: Network,
    initial_weights: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    n_iter: int,
    make_optimizer: OptimizerFactory = make_sgd,
) -> LearningRateSearch:
    """Search the powers of ten, and then a finer grid around each initialization's best.

    The best learning rate lies just below divergence, so a coarse grid can miss it by far.
    """
    search = partial(search_learning_rates, network, initial_weights, X, y)
    coarse = search(np.logspace(-9, 1, 11), n_iter, make_optimizer)
    fine_grid = np.outer(np.logspace(-0.75, 0.75, 7), coarse.best_learning_rates)
    return search(fine_grid, n_iter, make_optimizer)


class TrainingSetup(NamedTuple):
    """The inputs of `fit_small_network`."""

    initial_weights: np.ndarray  # a row for each repeat
    X: np.ndarray
    y: np.ndarray
    learning_rate_factors: np.ndarray | float = 1.0  # for each weight


def fit_small_network(
    method: str, setup: TrainingSetup, n_iter: int, network_class: type[Network] = Network
) -> Predictor:
    """Train 8 hidden neurons at a tuned learning rate, by a `method` such as "ReLU, Adam"."""
    activation, optimizer = method.split(", ")
    initial_weights, X, y, factors = setup
    network = network_class((X.shape[-1], 8, y.shape[-1]), activation)
    search = tune_learning_rate(
        network, initial_weights, X, y, n_iter, lambda rates: OPTIMIZERS[optimizer](rates * factors)
    )
    return partial(network.predict, search.best_weights)


def fold_scalers(
    network: Network,
    weights: np.ndarray,
    input_scaler: AffineScaler | None = None,
    target_scaler: AffineScaler | None = None,
) -> np.ndarray:
    """Return weights that compute on raw data what `weights` compute between the fitted scalers."""
    folded = weights.copy()
    for run_weights in folded.reshape(-1, network.n_parameters):
        parameters = network.get_linear_parameters(run_weights)
        if input_scaler is not None:
            W, b = parameters[0]
            W[...], b[...] = input_scaler.fold_inputs(W, b)
        if target_scaler is not None:
            W, b = parameters[-1]
            W[...], b[...] = target_scaler.fold_targets(W, b)
    return folded


def adapt_weights_to_raw_inputs(network: Network, weights: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return weights that predict from raw `X` what `weights` predict from standardized `X`."""
    return fold_scalers(network, weights, input_scaler=StandardScaler().fit(X))
