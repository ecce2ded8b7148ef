"""Normalization of each sample to unit norm."""

from dataclasses import replace
from typing import Any

import numpy as np

from normlab.scalers._engine import sparse
from normlab.scalers._engine.base import Scaler
from normlab.scalers._engine.blocks import fill_missing, map_rows_with_reductions
from normlab.scalers._engine.inputs import OutOfBoundsError, ScalerInput
from normlab.scalers._engine.validation import FINITE, check_choice

NORMS = {  # `rows` is the DenseRows or SparseRows of x
    "l1": lambda x, rows: rows.sum(abs(x)),
    "l2": lambda x, rows: np.sqrt(rows.sum_squares(x)),
    "max": lambda x, rows: rows.max(abs(x)),
}
MAX_SAFE_NORM = {"f": 1e12, "d": 1e140}  # by dtype.char; squares are safe from 1 / this to this


class UnitScaler(Scaler):
    """Scale each sample to unit norm, which preserves only its direction. It is stateless.

    Parameters
    ----------
    norm : {"l1", "l2", "max"}, default="l2"

    Examples
    --------
    >>> UnitScaler().transform([[3, 4], [3e200, 4e200]])  # the squares do not overflow
    array([[0.6, 0.8],
           [0.6, 0.8]])
    >>> UnitScaler().transform([[0, 0], [None, 5]])  # the norm ignores missing values
    array([[ 0.,  0.],
           [nan,  1.]])
    """

    family = "across columns"
    formula = "row / norm of the row"
    output_range = "−1 to 1"
    outliers = "shrink the other features of their own sample only"
    use_when = "proportions matter and totals do not, as with word counts"
    sklearn_equivalent = "Normalizer()"
    domain = FINITE
    requires_fit = False
    accepts_sparse = True

    def __init__(self, norm: str = "l2") -> None:
        self.norm = norm

    def _forward(self, x: np.ndarray, out: np.ndarray, rows: Any) -> None:
        norms = NORMS[self.norm](x, rows)
        limit = MAX_SAFE_NORM[x.dtype.char]
        if not 1 / limit <= norms.min() <= norms.max() <= limit:
            x, norms = self._recompute_norms(x, rows, norms, limit)
        np.divide(x, rows.broadcast(norms), out=out)

    def _recompute_norms(self, x: np.ndarray, rows: Any, norms: np.ndarray, limit: float) -> tuple:
        """Return `x` with its extreme rows rescaled, and norms that are neither NaN nor 0."""
        compute_norms = NORMS[self.norm]
        if np.isnan(norms).any():
            norms = compute_norms(fill_missing(x), rows)
        is_extreme = (norms < 1 / limit) | (norms > limit)
        if fill_missing(rows.select(x, is_extreme)).any():
            max_abs = NORMS["max"](fill_missing(x), rows)
            if np.isinf(max_abs).any():  # detected here, so no separate bounds check is needed
                raise OutOfBoundsError
            x = x / rows.broadcast(np.where(is_extreme & (max_abs > 0), max_abs, 1))
            norms = compute_norms(fill_missing(x), rows)
        return x, np.where(norms == 0, 1, norms)

    def _apply_formula(self, data: ScalerInput) -> Any:
        dtype = data.values.dtype
        if data.is_sparse and self.norm != "max" and dtype.char in MAX_SAFE_NORM:
            data = replace(data, values=data.values.tocsr())
            out = sparse.normalize_rows(data.values, self.norm, MAX_SAFE_NORM[dtype.char])
            if out is not None:
                return out
        dtype = np.float32 if dtype == np.float32 else np.float64
        return map_rows_with_reductions(self._forward, data, dtype)

    def _check_parameters(self) -> None:
        check_choice("norm", self.norm, *NORMS)
