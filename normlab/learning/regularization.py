"""L2 and L1 regularization of linear models, solved to the minimum in any units.

Each model minimizes a loss summed over the samples plus `alpha` times a penalty on the weights.
The intercept is not penalized. scikit-learn's solvers lose accuracy or stop early when feature
scales are extreme, and that error would be mistaken for an effect of the penalty.

Under L1, the loss gradient for the weight of feature x is xᵀ(p − y), where p holds the predicted
probabilities, and the penalty's slope is ±alpha. A weight therefore stays exactly zero until the
gradient's magnitude exceeds `alpha`, and that gradient has the unit of x.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from normlab.errors import require
from normlab.learning.activations import sigmoid
from normlab.learning.least_squares import add_intercept

L1_TOL = 1e-11  # on the subgradient of each standardized weight, per sample
L1_MAX_ITER = 10_000
OBJECTIVE_RTOL = 1e-13  # the last iterations lower the objective by less than its rounding error


def fit_ridge(X: ArrayLike, y: ArrayLike, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights and intercept that minimize squared error + alpha · Σ weight².

    Each column of a 2-D `y` is fitted separately. Unlike scikit-learn's `Ridge`, this is accurate
    when feature scales differ by 1e12, as the powers of a raw feature do.

    >>> weights, intercept = fit_ridge([[-1], [1]], [0, 4], alpha=2)  # half the true slope
    >>> print(weights.round(6), intercept.round(6))
    [1.] 2.0
    """
    _validate_alpha(alpha)
    X = np.asarray(X, dtype=float)
    y = np.asarray(y, dtype=float)
    # The penalty equals one more sample for each weight, with a target of zero.
    design = np.vstack([X - X.mean(axis=0), np.sqrt(alpha) * np.eye(X.shape[1])])
    targets = np.concatenate([y - y.mean(axis=0), np.zeros((X.shape[1], *y.shape[1:]))])
    # lstsq treats a column of small norm as rounding noise, so normalize the columns.
    norms = np.where(np.ptp(X, axis=0) > 0, np.linalg.norm(design, axis=0), np.inf)
    weights = (np.linalg.lstsq(design / norms, targets)[0].T / norms).T
    return weights, y.mean(axis=0) - X.mean(axis=0) @ weights


def compute_log_loss(logits: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the negative log-likelihood of labels `y` in {0, 1}, summed over the samples."""
    return np.logaddexp(0, (1 - 2 * y) * logits).sum(axis=-1)


def fit_l2_logistic(X: ArrayLike, y: ArrayLike, alpha: float) -> tuple[np.ndarray, float]:
    """Return the weights and intercept that minimize log loss + alpha · Σ weight² / 2.

    Newton's method stops on the Newton decrement, which unlike the gradient has no unit.
    With `alpha=0`, the classes 0 and 1 of `y` must overlap, or there is no minimum.
    """
    X = np.asarray(X, dtype=float)
    y = np.asarray(y, dtype=float)
    design = add_intercept(X - X.mean(axis=0))
    penalties = np.append(np.full(X.shape[1], alpha), 0)

    def compute_objective(w: np.ndarray) -> float:
        return float(compute_log_loss(design @ w, y) + penalties @ w**2 / 2)

    w = np.zeros(design.shape[1])
    decrement = np.inf
    while decrement > 1e-12:
        p = sigmoid(design @ w)
        gradient = design.T @ (p - y) + penalties * w
        hessian = (design.T * (p * (1 - p))) @ design + np.diag(penalties)
        # The larger diagonal keeps the Hessian invertible with duplicate features.
        step = np.linalg.solve(hessian * (1 + 1e-12 * np.eye(len(w))), -gradient)
        max_objective = compute_objective(w) * (1 + OBJECTIVE_RTOL)
        while compute_objective(w + step) > max_objective:
            step /= 2
        w = w + step
        decrement = -step @ gradient
    return w[:-1], w[-1] - w[:-1] @ X.mean(axis=0)


def compute_alpha_max(X: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Return each feature's |gradient| at zero weights. An L1 alpha above all of them keeps none.

    >>> compute_alpha_max([[60, 0.06], [90, 0.09]], [0, 1])  # one feature in kilograms and tonnes
    array([15.   ,  0.015])
    """
    X = np.asarray(X, dtype=float)
    y = np.asarray(y, dtype=float)
    return np.abs((X - X.mean(axis=0)).T @ (y - y.mean()))


def make_alpha_grid(X: ArrayLike, y: ArrayLike, n_per_decade: int) -> np.ndarray:
    """Return descending L1 alphas, from one that keeps no feature to one negligible for all.

    >>> make_alpha_grid([[0, 0], [4, 0.4]], [0, 1], n_per_decade=1)[[0, 1, -1]].tolist()
    [10.0, 1.0, 1e-06]
    """
    X = np.asarray(X, dtype=float)
    y = np.asarray(y, dtype=float)
    bounds = len(y) * y.std() * X.std(axis=0)[np.ptp(X, axis=0) > 0]  # alpha_max at correlation 1
    start, stop = n_per_decade * np.log10([bounds.max(), 1e-5 * bounds.min()])
    return 10 ** (np.arange(np.ceil(start), np.floor(stop) - 1, -1) / n_per_decade)


def compute_entry_alphas(X: ArrayLike, y: ArrayLike, n_per_decade: int = 8) -> np.ndarray:
    """Return the largest L1 alpha at which each feature has a nonzero weight, or 0 if none."""
    alphas = make_alpha_grid(X, y, n_per_decade)
    weights, _ = compute_l1_path(X, y, alphas)
    return ((weights != 0) * alphas[:, None]).max(axis=0)


def compute_l1_path(
    X: ArrayLike, y: ArrayLike, alphas: Iterable[float]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights (a row per alpha) and intercepts minimizing log loss + alpha · Σ|weight|.

    Each fit is warm-started from the previous one, so descending `alphas` are fastest.
    """
    X = np.asarray(X, dtype=float)
    y = np.asarray(y, dtype=float)
    require(np.isfinite(X).all(), "X has missing or infinite values. Impute or drop them first.")
    require(set(np.unique(y)) == {0, 1}, "y must contain both 0 and 1, and no other label.")
    # Solve in standardized units, where rounding is harmless. The problem is equivalent, because
    # each weight's penalty is divided by the standard deviation of its feature.
    mean = X.mean(axis=0)
    std = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    Z = np.column_stack([np.ones(len(X)), (X - mean) / std])
    penalty_factors = np.append(0, 1 / std)  # the intercept comes first
    w = np.append(np.log(y.mean() / (1 - y.mean())), np.zeros(X.shape[1]))
    path = []
    for alpha in alphas:
        _validate_alpha(alpha)
        w = _minimize_l1_objective(Z, y, alpha * penalty_factors, w)
        path.append(w)
    solutions = np.reshape(path, (-1, len(w)))
    weights = solutions[:, 1:] / std
    return weights, solutions[:, 0] - weights @ mean


def _minimize_l1_objective(
    Z: np.ndarray, y: np.ndarray, penalties: np.ndarray, w: np.ndarray
) -> np.ndarray:
    """Run Newton's method from `w` until the smallest subgradient of the objective vanishes."""
    for _ in range(L1_MAX_ITER):
        p = sigmoid(Z @ w)
        gradient = Z.T @ (p - y)
        # At zero, the penalty's slope is any value within ±penalty, and cancels such a gradient.
        slopes = np.where(w == 0, np.clip(-gradient, -penalties, penalties), penalties * np.sign(w))
        subgradient = gradient + slopes
        if np.abs(subgradient).max() < L1_TOL * len(y):
            return w
        w = _search_line(Z, y, penalties, w, _compute_newton_step(Z, p, subgradient, w))
    raise ArithmeticError(f"The L1 solver did not converge in {L1_MAX_ITER} iterations.")


def _compute_newton_step(
    Z: np.ndarray, p: np.ndarray, subgradient: np.ndarray, w: np.ndarray
) -> np.ndarray:
    """Return the step that minimizes the quadratic approximation over the active weights."""
    active = np.flatnonzero((w != 0) | (subgradient != 0))
    hessian = (Z[:, active].T * (p * (1 - p))) @ Z[:, active]
    hessian += 1e-12 * len(Z) * np.eye(len(active))  # invertible with duplicate features
    while True:
        active_step = np.linalg.solve(hessian, -subgradient[active])
        # A weight may leave zero only against its subgradient.
        feasible = (w[active] != 0) | (active_step * subgradient[active] < 0)
        if feasible.all():
            step = np.zeros_like(w)
            step[active] = active_step
            return step
        active = active[feasible]
        hessian = hessian[feasible][:, feasible]


def _search_line(
    Z: np.ndarray, y: np.ndarray, penalties: np.ndarray, w: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """Backtrack along `step` until the objective falls. A weight that reaches zero stops there."""

    def compute_objective(w: np.ndarray) -> float:
        return float(compute_log_loss(Z @ w, y) + penalties @ np.abs(w))

    shrinking = (w * step < 0) & (penalties > 0)
    zero_crossings = np.divide(-w, step, out=np.full_like(w, np.inf), where=shrinking)
    first_crossing = zero_crossings.min()
    max_objective = compute_objective(w) * (1 + OBJECTIVE_RTOL)
    step_size = 1.0
    while True:
        candidate = np.where(step_size >= zero_crossings, 0, w + step_size * step)
        if not compute_objective(candidate) > max_objective:
            return candidate
        step_size = first_crossing if first_crossing < step_size else step_size / 2


def _validate_alpha(alpha: float) -> None:
    require(0 <= alpha < np.inf, f"alpha must be finite and at least 0, got {alpha}.")
