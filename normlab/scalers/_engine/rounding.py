"""Compensated arithmetic: a value is a rounded float plus the remainder that rounding dropped."""

from typing import Any

import numpy as np

EPSILON = float(np.finfo(np.float64).eps)
ROUNDING_RTOL = 4 * EPSILON  # the relative difference that a few roundings can cause


def add_exactly(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a + b and its rounding error (Knuth's two-sum)."""
    total = a + b
    b_virtual = total - a
    return total, (a - (total - b_virtual)) + (b - b_virtual)


class Precise(np.ndarray):
    """A float array that carries its rounding errors. Arithmetic on it returns plain arrays.

    float64 cannot represent the mean of 1e15, 1e15 and 1e15 + 1, yet x − mean must be accurate.
    Pickles of custom scalers that store `column.mean` refer to this class by its path.
    """

    rounded: np.ndarray
    remainder: np.ndarray

    @classmethod
    def from_parts(cls, rounded: np.ndarray, remainder: np.ndarray) -> Precise:
        array = rounded.copy().view(cls)
        array.rounded, array.remainder = rounded, remainder
        return array

    def __array_wrap__(self, result: np.ndarray, context: Any = None, scalar: bool = False) -> Any:
        return result.view(np.ndarray)[()]

    def __sub__(self, other: Any) -> Any:
        return np.subtract(self, other) + (get_remainder(self) - get_remainder(other))


def get_remainder(array: Any) -> Any:
    """Return the rounding error of `array`; 0 if it was modified, copied or sliced."""
    if not hasattr(array, "remainder"):
        return 0.0
    return array.remainder * (array.view(np.ndarray) == array.rounded)


def cast_to_float32(spread: np.ndarray, *center_parts: np.ndarray) -> list[np.ndarray] | None:
    """Return the spread and the compensated center in float32, or None if out of its range."""
    magnitude = abs(spread)
    if np.fmin.reduce(magnitude) < 1e-30 or np.fmax.reduce(magnitude) > 1e30:
        return None
    if not center_parts:
        return [spread.astype(np.float32)]
    if np.fmax.reduce(abs(center_parts[0])) > 1e30:
        return None
    rounded = center_parts[0].astype(np.float32)
    remainder = sum(center_parts[1:], center_parts[0] - rounded).astype(np.float32)
    parameters = [spread.astype(np.float32), rounded]
    return [*parameters, remainder] if np.count_nonzero(remainder) else parameters
