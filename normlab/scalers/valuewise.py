"""The stateless scalers, which apply a fixed function to each value."""

from math import e
from numbers import Real
from typing import Any

import numpy as np

from normlab.errors import UserError
from normlab.scalers._engine.base import Scaler
from normlab.scalers._engine.blocks import map_elements
from normlab.scalers._engine.inputs import ScalerInput
from normlab.scalers._engine.validation import FINITE, POSITIVE, Domain, make_open_domain


class ValueScaler(Scaler):
    """The base class of stateless elementwise scalers. Implement `forward` and `backward`."""

    family = "value by value"
    domain = FINITE
    requires_fit = False

    def forward(self, x: np.ndarray) -> np.ndarray:
        """Return the elementwise transform of `x`, a float64 block of any shape."""
        raise NotImplementedError

    def backward(self, y: np.ndarray) -> np.ndarray:
        """Return the elementwise inverse of `forward`."""
        raise NotImplementedError

    def _apply_formula(self, data: ScalerInput) -> Any:
        return map_elements(lambda x, out: np.copyto(out, self.forward(x)), data)

    def _apply_inverse_formula(self, data: ScalerInput) -> Any:
        return map_elements(lambda y, out: np.copyto(out, self.backward(y)), data)


class LogScaler(ValueScaler):
    """Take the logarithm, which converts ratios to differences.

    Parameters
    ----------
    base : float, default=math.e
        A positive number other than 1.

    Examples
    --------
    >>> LogScaler(base=10).transform([[1, 10, 1000]]).tolist()  # log(1000) / log(10) is not 3
    [[0.0, 1.0, 3.0]]
    >>> LogScaler().transform([[0]])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    normlab.errors.UserError: Column 0 has 0, but 'log' needs values above 0. Try "log1p"...
    """

    formula = "log x"
    output_range = "any number"
    outliers = "large values are compressed; values near 0 become large and negative"
    use_when = "positive amounts span orders of magnitude, as prices do"
    sklearn_equivalent = "FunctionTransformer(np.log)"
    domain = POSITIVE

    def __init__(self, base: float = e) -> None:
        self.base = base

    def forward(self, x: np.ndarray) -> np.ndarray:
        exact_log = {e: np.log, 2: np.log2, 10: np.log10}.get(self.base)
        return exact_log(x) if exact_log else np.log(x) / np.log(float(self.base))

    def backward(self, y: np.ndarray) -> np.ndarray:
        return np.exp(y) if self.base == e else float(self.base) ** y

    def _check_parameters(self) -> None:
        if not (isinstance(self.base, Real) and 0 < self.base < np.inf and self.base != 1):
            raise UserError(f"base must be a positive number other than 1, not {self.base!r}.")


class Log1pScaler(ValueScaler):
    """Compute log(1 + x), which accepts 0 and maps it to 0.

    Examples
    --------
    >>> Log1pScaler().transform([[0, 1e-20]]).tolist()  # 1 + 1e-20 would round to 1
    [[0.0, 1e-20]]
    """

    formula = "log(1 + x)"
    output_range = "0 and up, for counts"
    outliers = "large values are compressed"
    use_when = "skewed counts include zeros"
    sklearn_equivalent = "FunctionTransformer(np.log1p)"
    accepts_sparse = True
    domain = make_open_domain(-1, np.inf, "values above −1", 'Try "arcsinh" or "yeojohnson".')

    def forward(self, x: np.ndarray) -> np.ndarray:
        return np.log1p(x)

    def backward(self, y: np.ndarray) -> np.ndarray:
        return np.expm1(y)


class SqrtScaler(ValueScaler):
    """Take the square root, which compresses large values less than a logarithm does.

    Examples
    --------
    >>> SqrtScaler().transform([[0, 4, 100]])
    array([[ 0.,  2., 10.]])
    """

    formula = "√x"
    output_range = "0 and up"
    outliers = "large values are compressed moderately"
    use_when = "counts of rare events, whose variance grows with their mean"
    sklearn_equivalent = "FunctionTransformer(np.sqrt)"
    accepts_sparse = True
    domain = Domain(0, FINITE.high, "values of 0 or more", 'Try "arcsinh" or "yeojohnson".')
    inverse_domain = Domain(0, FINITE.high, "values of 0 or more")

    def forward(self, x: np.ndarray) -> np.ndarray:
        return np.sqrt(x)

    def backward(self, y: np.ndarray) -> np.ndarray:
        return y**2


class ExpScaler(ValueScaler):
    """Exponentiate, which converts differences to ratios.

    Examples
    --------
    >>> ExpScaler().transform([[-1, 0, 1]]).round(3)
    array([[0.368, 1.   , 2.718]])
    """

    formula = "eˣ"
    output_range = "above 0"
    outliers = "large values grow exponentially"
    use_when = "small values have a long left tail, or are logarithms to invert"
    sklearn_equivalent = "FunctionTransformer(np.exp)"
    domain = make_open_domain(-np.inf, 709.78, "values below 709.78", 'Try "standard+exp".')
    inverse_domain = make_open_domain(0, np.inf, "values above 0")

    def forward(self, x: np.ndarray) -> np.ndarray:
        return np.exp(x)

    def backward(self, y: np.ndarray) -> np.ndarray:
        return np.log(y)


class ArcsinhScaler(ValueScaler):
    """Apply arcsinh, which is linear near 0 and logarithmic far from it, for both signs.

    Examples
    --------
    >>> ArcsinhScaler().transform([[-1000, 0.01, 1000]]).round(2)
    array([[-7.6 ,  0.01,  7.6 ]])
    """

    formula = "log(x + √(x² + 1))"
    output_range = "any number"
    outliers = "are compressed in both tails"
    use_when = "heavy-tailed amounts can be zero or negative, as profits can"
    sklearn_equivalent = "FunctionTransformer(np.arcsinh)"
    accepts_sparse = True

    def forward(self, x: np.ndarray) -> np.ndarray:
        return np.arcsinh(x)

    def backward(self, y: np.ndarray) -> np.ndarray:
        return np.sinh(y)


class ArctanScaler(ValueScaler):
    """Map the real line to (−1, 1). It saturates slowly, so large values remain distinct.

    Examples
    --------
    >>> ArctanScaler().transform([[1, 50, 100]]).round(3)
    array([[0.5  , 0.987, 0.994]])
    """

    formula = "2/π · atan x"
    output_range = "−1 to 1"
    outliers = "approach ±1 slowly"
    use_when = "you need strict bounds and distinct tail values; center and scale first"
    accepts_sparse = True
    inverse_domain = make_open_domain(-1, 1, "values strictly between −1 and 1")

    def forward(self, x: np.ndarray) -> np.ndarray:
        return np.arctan(x) / (np.pi / 2)

    def backward(self, y: np.ndarray) -> np.ndarray:
        return np.tan(y * (np.pi / 2))


class SigmoidScaler(ValueScaler):
    """Map the real line to (0, 1) with the logistic function, which saturates far from 0.

    Examples
    --------
    >>> SigmoidScaler().transform([[-1000, 0, 50, 100]])
    array([[0. , 0.5, 1. , 1. ]])
    """

    formula = "1 / (1 + e⁻ˣ)"
    output_range = "0 to 1"
    outliers = "saturate at 0 and 1, as does anything beyond about ±5"
    use_when = "new values must stay within 0 to 1; center and scale first"
    sklearn_equivalent = "FunctionTransformer(scipy.special.expit)"
    inverse_domain = make_open_domain(0, 1, "values strictly between 0 and 1")

    def forward(self, x: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-x))

    def backward(self, y: np.ndarray) -> np.ndarray:
        return np.log(y / (1 - y))


class TanhScaler(ValueScaler):
    """Map the real line to (−1, 1) with tanh, the zero-centered sigmoid.

    Examples
    --------
    >>> TanhScaler().transform([[-20, 0, 1]]).round(3)
    array([[-1.   ,  0.   ,  0.762]])
    """

    formula = "tanh x"
    output_range = "−1 to 1"
    outliers = "saturate at ±1, as does anything beyond about ±3"
    use_when = "a network needs bounded, centered inputs; center and scale first"
    sklearn_equivalent = "FunctionTransformer(np.tanh)"
    accepts_sparse = True
    inverse_domain = make_open_domain(-1, 1, "values strictly between −1 and 1")

    def forward(self, x: np.ndarray) -> np.ndarray:
        return np.tanh(x)

    def backward(self, y: np.ndarray) -> np.ndarray:
        return np.arctanh(y)
