"""The gradient descent loop: compute the gradient, update the weights, test for convergence.

The last axis of `weights` holds one model's weights. Leading axes hold independent runs, so a
sweep of learning rates or of initializations is updated as one array.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

type WeightFunction = Callable[[np.ndarray], np.ndarray]
type UpdateRule = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (weights, gradient) -> weights


@dataclass(frozen=True)
class DescentResult:
    """The final state of each run."""

    weights: np.ndarray  # not finite if the run diverged
    n_iter: np.ndarray  # iterations until convergence; infinite if the run did not converge
    history: np.ndarray  # the values of `record`, with iterations along the first axis


def make_sgd(learning_rate: ArrayLike) -> UpdateRule:
    """Return the basic update. `learning_rate` may be a row (per weight) or a column (per run)."""
    learning_rate = np.asarray(learning_rate)
    return lambda weights, gradient: weights - learning_rate * gradient


def run_descent(
    gradient: WeightFunction,
    initial_weights: ArrayLike,
    update: UpdateRule,
    max_iter: int,
    *,
    has_converged: Callable[[np.ndarray], np.ndarray | np.bool] | None = None,
    record: WeightFunction | None = None,
    record_every: int = 1,
) -> DescentResult:
    """Apply `update` up to `max_iter` times to `initial_weights`, which has a row for each run.

    `gradient` is called once per iteration, so it may sample a new batch each time. A run stops
    when `has_converged` is true for it or it diverges. `record` is called on the initial weights
    and after every `record_every` iterations; `np.copy` records the path.

    >>> update = make_sgd([[0.5], [0.9], [3.0]])
    >>> is_near_zero = lambda w: abs(w[..., 0]) < 0.002
    >>> run_descent(lambda w: w, np.ones((3, 1)), update, 2000, has_converged=is_near_zero).n_iter
    array([ 9.,  3., inf])
    """
    weights = np.array(initial_weights, dtype=float)
    n_iter = np.full(weights.shape[:-1], np.inf)
    active = np.ones(weights.shape[:-1], dtype=bool)
    history = []
    with np.errstate(all="ignore"):  # divergence is a valid result
        for iteration in range(max_iter + 1):
            if iteration > 0:
                new = update(weights, gradient(weights))
                weights = np.where(active[..., None], new, weights) if has_converged else new
            if record and iteration % record_every == 0:
                history.append(record(weights))
            if has_converged:
                converged = active & has_converged(weights)
                n_iter[converged] = iteration
                active &= ~converged & np.isfinite(weights).all(axis=-1)
                if not active.any():
                    break
    return DescentResult(weights, n_iter, np.array(history))
