"""Floating-point formats: the exponent sets the range, and the significand the precision."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class FloatFormat(NamedTuple):
    """A binary format, simulated in float64 because numpy has no bfloat16.

    >>> BFLOAT16.round_values([1984, 1985, 421**2]).tolist()
    [1984.0, 1984.0, 177152.0]
    >>> FLOAT16.round_values([1985, 421**2]).tolist()
    [1985.0, inf]
    """

    exponent_bits: int
    significand_bits: int  # including the implicit leading 1

    @property
    def max_exponent(self) -> int:
        return int(2 ** (self.exponent_bits - 1))

    @property
    def max_value(self) -> float:
        return (1 - 2.0**-self.significand_bits) * 2.0**self.max_exponent

    def round_values(self, values: ArrayLike) -> np.ndarray:
        """Round to the nearest representable numbers, or to infinity on overflow."""
        values = np.asarray(values, dtype=float)
        exponent = np.maximum(np.frexp(values)[1], 3 - self.max_exponent)
        spacing = 2.0 ** (exponent - self.significand_bits)
        rounded = np.round(values / spacing) * spacing
        return np.where(abs(rounded) > self.max_value, np.copysign(np.inf, values), rounded)


FLOAT16 = FloatFormat(exponent_bits=5, significand_bits=11)
BFLOAT16 = FloatFormat(exponent_bits=8, significand_bits=8)
FLOAT32 = FloatFormat(exponent_bits=8, significand_bits=24)
