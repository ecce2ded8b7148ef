"""The Hessian of least squares, and what its condition number implies for gradient descent.

The loss is half the mean squared error of a linear model, whose last weight is the intercept.
The Hessian depends only on the features, so their scales determine the number of iterations.
"""

import numpy as np
from numpy.typing import ArrayLike

DEFAULT_TOL = 1e-6  # convergence: the remaining fraction of the initial distance to the optimum
COLLINEARITY_TOL = 1e-5  # a feature is collinear if other features leave this relative residual


def add_intercept(X: ArrayLike) -> np.ndarray:
    """Return the design matrix: `X` and a last column of ones, whose weight is the intercept."""
    X = np.asarray(X, dtype=float)
    return np.column_stack([X, np.ones(len(X))])


def compute_hessian(X: ArrayLike) -> np.ndarray:
    """Return the second derivatives of the loss: the mean product of each pair of features."""
    design = add_intercept(X)
    return design.T @ design / len(design)


def compute_hessian_eigenvalues(X: ArrayLike, *, center: bool = False) -> np.ndarray:
    """Return the Hessian's nonzero eigenvalues in descending order, for finite `X`.

    A constant or collinear feature adds a zero eigenvalue, along whose direction gradient descent
    never moves. `center` centers the features, which holds the intercept at its optimum.
    """
    X = np.asarray(X, dtype=float)
    design = X - X.mean(axis=0) if center else add_intercept(X)
    # Forming the Hessian would lose the small eigenvalues to rounding. With the columns sorted by
    # magnitude, the singular values stay accurate in any units.
    triangular = np.linalg.qr(design[:, np.argsort(-abs(design).max(axis=0))], mode="r")
    singular_values = np.linalg.svdvals(triangular.T)[: _compute_rank(X) - center]
    with np.errstate(over="ignore"):
        return singular_values**2 / len(design)


def _compute_rank(X: np.ndarray) -> int:
    """Return the rank of the design matrix, independently of the features' units."""
    nonconstant = X[:, np.ptp(X, axis=0) > 0]
    scaled = (nonconstant - nonconstant[0]) / np.ptp(nonconstant, axis=0)
    return int(np.linalg.matrix_rank(add_intercept(scaled)))


def find_independent_features(X: ArrayLike) -> list[int]:
    """Return the indices of the features that are not affine functions of earlier features.

    >>> find_independent_features([[1, 2, 3, 7], [2, 0, 2, 7], [4, 1, 5, 7], [0, 0, 0, 7]])
    [0, 1]
    """
    X = np.asarray(X, dtype=float)
    residuals = X - X.mean(axis=0)
    norms = np.where(np.ptp(X, axis=0) > 0, np.linalg.norm(residuals, axis=0), np.inf)
    indices = []
    for index, threshold in enumerate(COLLINEARITY_TOL * norms):
        if (norm := np.linalg.norm(residuals[:, index])) > threshold:
            indices.append(index)
            direction = residuals[:, index] / norm
            residuals = residuals - np.outer(direction, direction @ residuals)  # Gram-Schmidt
    return indices


def compute_condition_number(X: ArrayLike) -> float:
    """Return κ, the largest eigenvalue over the smallest. The contours' axis ratio is √κ.

    >>> round(compute_condition_number([[-10], [10]]))
    100
    """
    largest, smallest = compute_hessian_eigenvalues(X)[[0, -1]]
    with np.errstate(over="ignore", divide="ignore"):
        return float(largest / smallest)


def predict_n_iter(condition_number: float, tol: float = DEFAULT_TOL) -> float:
    """Return the iterations to converge if each multiplies the error by (κ − 1)/(κ + 1).

    At the optimal learning rate, this is exact for two weights and an upper bound for more.

    >>> [predict_n_iter(condition_number) for condition_number in (1, 10, 100, np.inf)]
    [1.0, 69.0, 691.0, inf]
    """
    if condition_number <= 1:
        return 1.0
    with np.errstate(over="ignore", divide="ignore"):
        return float(np.ceil(-np.log(tol) / np.log1p(2 / (condition_number - 1))))
