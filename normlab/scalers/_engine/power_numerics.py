"""Numerical support for the power transforms: logarithms relative to a pivot, and a minimizer.

The textbook (x^λ − 1) / λ fails on a low-variance feature far from zero: body temperatures get
λ ≈ −50, and 37^−50 is negligible beside 1. So x / pivot is transformed, where the pivot is the
feature's median. The result differs by a scale and a shift, which standardization removes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

NEAR_PIVOT_RTOL = 0.01  # this close to the pivot, log x − log pivot suffers from cancellation


class LogRatios(NamedTuple):
    """The logarithmic distance from the pivot to each value, split where it crosses x = 0."""

    positive: np.ndarray  # log((max(x, 0) + shift) / (pivot + shift))
    negative: np.ndarray | None  # log(1 + max(−x, 0)); None if no value is negative

    @property
    def total(self) -> np.ndarray:
        return self.positive if self.negative is None else self.positive - self.negative


class Pivot:
    """Each feature's pivot. `shift` is 0 for Box-Cox, and 1 for Yeo-Johnson, which uses 1 + x.

    A feature with a negative pivot is reflected: Yeo-Johnson(x, λ) = −Yeo-Johnson(−x, 2 − λ).
    """

    def __init__(self, pivot: np.ndarray, shift: int) -> None:
        self.sign = np.where(pivot < 0, -1.0, 1.0)
        self.magnitude = abs(pivot)
        self.shift = shift
        self.log = np.log1p(self.magnitude) if shift else np.log(self.magnitude)

    def reflect_power(self, power: np.ndarray) -> np.ndarray:
        """Convert λ to the exponent of the reflected feature, or back."""
        return np.where(self.sign > 0, power, 2 - power)

    def reflect_values(self, x: np.ndarray) -> np.ndarray:
        return self.sign * x if self.sign.min() < 0 else x

    def to_logs(self, x: np.ndarray, refine: np.ndarray | bool = True) -> LogRatios:
        """Take logarithms. For the features in `refine`, avoid cancellation near the pivot."""
        x = self.reflect_values(x)
        negative = None
        if np.fmin.reduce(x, None) < 0:
            negative = np.log1p(np.maximum(-x, 0))
            x = np.maximum(x, 0)
        logs = x + self.shift
        np.log(logs, out=logs)
        logs -= self.log
        if np.any(refine):
            x = x - self.magnitude
            x /= self.magnitude + self.shift
            near = np.flatnonzero((abs(x) < NEAR_PIVOT_RTOL * refine).ravel("K"))
            logs.ravel("K")[near] = np.log1p(x.ravel("K")[near])  # views, in the same order
        return LogRatios(logs, negative)

    def from_logs(self, logs: LogRatios) -> np.ndarray:
        """Invert `to_logs`."""
        far = np.exp(logs.positive + self.log) - self.shift
        near = self.magnitude + (self.magnitude + self.shift) * np.expm1(logs.positive)
        x = np.where(abs(logs.positive) < NEAR_PIVOT_RTOL, near, far)
        if logs.negative is not None:
            x = np.where(logs.negative > 0, -np.expm1(logs.negative), x)
        return self.reflect_values(x)

    def split_logs(self, total: np.ndarray) -> LogRatios:
        """Invert `LogRatios.total`."""
        if not self.shift:
            return LogRatios(total, None)
        return LogRatios(np.maximum(total, -self.log), np.maximum(-self.log - total, 0))


def minimize_convex(objective: Callable, x0: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Minimize one convex function per element, from `x0`, in steps of about `scale`.

    This is Newton's method with central differences. A step at most doubles the distance from `x0`,
    and one that leaves the bracket is replaced by bisection. A `scale` of NaN returns `x0`.

    >>> minimize_convex(lambda x: np.cosh(x - [3, -40]), np.zeros(2), np.ones(2)).round(6)
    array([  3., -40.])
    """
    t = np.zeros(len(x0))  # x = x0 + t × scale
    h = np.full(len(x0), 1e-3)
    low, high = t - np.inf, t + np.inf
    is_active = np.isfinite(scale)
    for _ in range(200):
        if not is_active.any():
            break
        left, middle, right = (objective(x0 + point * scale) for point in (t - h, t, t + h))
        gradient = (right - left) / (2 * h)
        curvature = np.maximum((right - 2 * middle + left) / h**2, 1e-300)
        gradient = np.where(np.isfinite(gradient), gradient, t)  # after overflow, return to x0
        low, high = np.where(gradient < 0, t, low), np.where(gradient > 0, t, high)
        max_step = np.maximum(abs(t), 4)
        step = np.fmax(-gradient / curvature, -max_step)
        step = np.fmin(step, max_step)
        step = np.where(np.isfinite(curvature), step, -np.sign(gradient) * max_step)
        converged = (step**2 * curvature < 1e-10) & (abs(step) < max_step)
        is_accepted = converged | ((low < t + step) & (t + step < high))
        t = np.where(is_active, np.where(is_accepted, t + step, (low + high) / 2), t)
        is_active &= ~converged & (high - low > 1e-9 * max_step)
        distance = np.maximum(abs(t), 1)
        h = 1e-3 * np.fmin(distance, curvature**-0.5).clip(1)
    return np.where(np.isfinite(scale), x0 + t * scale, x0)
