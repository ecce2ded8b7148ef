"""The least-squares loss as a quadratic surface, defined by its Hessian and its optimum."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from normlab.learning.gradient_descent import DescentResult, make_sgd, run_descent
from normlab.learning.least_squares import (
    DEFAULT_TOL,
    compute_hessian,
    compute_hessian_eigenvalues,
    predict_n_iter,
)
from normlab.learning.regularization import fit_ridge

MAX_MEASURED_ITER = 30_000  # a longer descent is only predicted


@dataclass(frozen=True)
class LossSurface:
    """A quadratic loss. Its methods accept many weight vectors, at a cost independent of n."""

    hessian: np.ndarray
    optimum: np.ndarray  # the weights that minimize the loss
    max_curvature: float  # the largest and the smallest nonzero eigenvalue of the Hessian
    min_curvature: float

    @classmethod
    def from_data(cls, X: ArrayLike, y: ArrayLike) -> Self:
        """Return the surface of a linear model, with a weight per feature and the intercept.

        With collinear features the optimum is not unique, and descent may converge to another.
        To count iterations, first select features with `find_independent_features`.
        """
        optimum = np.append(*fit_ridge(X, y, alpha=0))
        return cls(compute_hessian(X), optimum, *compute_hessian_eigenvalues(X)[[0, -1]])

    @classmethod
    def from_centered_data(cls, X: ArrayLike, y: ArrayLike) -> Self:
        """Return the surface with the intercept at its optimum, so two features can be plotted."""
        covariance = np.cov(np.asarray(X), rowvar=False, bias=True)
        optimum, _ = fit_ridge(X, y, alpha=0)
        return cls(covariance, optimum, *compute_hessian_eigenvalues(X, center=True)[[0, -1]])

    @classmethod
    def from_condition_number(cls, condition_number: float, optimum: ArrayLike = (1, 1)) -> Self:
        """Return a surface with curvature 1 along one weight, `condition_number` along another."""
        hessian = np.diag([1.0, condition_number])
        return cls(hessian, np.asarray(optimum, dtype=float), condition_number, 1.0)

    @property
    def condition_number(self) -> float:
        return self.max_curvature / self.min_curvature

    @property
    def max_learning_rate(self) -> float:
        """The learning rate above which gradient descent diverges."""
        return 2 / self.max_curvature

    @property
    def optimal_learning_rate(self) -> float:
        """The learning rate at which the steepest and flattest directions converge equally fast."""
        return 2 / (self.max_curvature + self.min_curvature)

    def compute_gradient(self, weights: np.ndarray) -> np.ndarray:
        return (weights - self.optimum) @ self.hessian

    def compute_excess_loss(self, weights: np.ndarray) -> np.ndarray:
        """Return the loss minus its minimum."""
        return np.vecdot(weights - self.optimum, self.compute_gradient(weights)) / 2

    def compute_relative_loss(self, weights: np.ndarray) -> np.ndarray:
        """Return the excess loss over that of zero weights, which feature scaling preserves."""
        return self.compute_excess_loss(weights) / self._initial_loss

    @cached_property
    def _initial_loss(self) -> np.ndarray:
        return self.compute_excess_loss(np.zeros_like(self.optimum))

    def count_iterations(self) -> dict[str, float]:
        """Return the predicted and the measured iterations, NaN above `MAX_MEASURED_ITER`."""
        predicted = predict_n_iter(self.condition_number)
        measured = np.nan
        if predicted <= MAX_MEASURED_ITER:
            measured = float(self.descend(self.optimal_learning_rate, 2 * MAX_MEASURED_ITER).n_iter)
        return {
            "condition_number": self.condition_number,
            "predicted_steps": predicted,
            "measured_steps": measured,
        }

    def descend(self, learning_rate: ArrayLike, max_iter: int) -> DescentResult:
        """Run gradient descent from zero weights to `DEFAULT_TOL`, and record the path."""
        squared_tol = DEFAULT_TOL**2 * (self.optimum @ self.optimum)

        def has_converged(weights: np.ndarray) -> np.ndarray:
            error = weights - self.optimum
            return error @ error <= squared_tol

        zeros = np.zeros_like(self.optimum)
        sgd = make_sgd(learning_rate)
        return run_descent(
            self.compute_gradient, zeros, sgd, max_iter, has_converged=has_converged, record=np.copy
        )

    def sweep_learning_rates(self, learning_rates: ArrayLike, n_iter: int) -> np.ndarray:
        """Return the relative losses, of shape (n_iter + 1, n_learning_rates)."""
        sgd = make_sgd(np.reshape(learning_rates, (-1, 1)))
        zeros = np.zeros((np.size(learning_rates), len(self.optimum)))
        record = self.compute_relative_loss
        return run_descent(self.compute_gradient, zeros, sgd, n_iter, record=record).history
