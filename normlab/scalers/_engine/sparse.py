"""Operations on the stored values of CSR and CSC matrices."""

from collections.abc import Callable, Iterator
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np

from normlab.scalers._engine.order_statistics import RepeatCounts


def allocate_like(X: Any) -> Any:
    """Return an uninitialized matrix with the sparsity pattern of `X`, sharing no memory."""
    out = copy(X)
    out.data = np.empty_like(X.data)
    out.indices, out.indptr = X.indices.copy(), X.indptr.copy()
    return out


def broadcast_to_stored(X: Any, per_column: np.ndarray, stored: slice = slice(None)) -> np.ndarray:
    """Return the element of `per_column` that belongs to each value of `X.data[stored]`."""
    if X.format == "csr":
        return per_column.take(X.indices[stored], mode="wrap")  # the fastest mode; none wraps
    start, stop, _ = stored.indices(len(X.data))
    first, last = X.indptr.searchsorted(np.array([start, stop], X.indptr.dtype), "right") - 1
    lengths = np.diff(X.indptr[first : last + 2].clip(start, stop))
    return per_column[first : last + 1].repeat(lengths)


def compute_min_max(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's minimum and maximum, including implicit zeros."""
    X = X.tocsc()
    implicit_zero = np.where(np.diff(X.indptr) < X.shape[0], 0, np.nan)
    low, high = _reduce_columns(np.fmin, X, X.data), _reduce_columns(np.fmax, X, X.data)
    return np.fmin(low, implicit_zero), np.fmax(high, implicit_zero)


def compute_sums(X: Any, pivot: np.ndarray, weights: np.ndarray | None) -> Any:
    """Return each column's Σ1, Σ(x − pivot) and Σ(x − pivot)². Implicit zeros need pivot 0."""
    stored_weights = None if weights is None else weights[X.indices]

    def sum_columns(values: np.ndarray) -> np.ndarray:
        return _reduce_columns(np.add, X, values if weights is None else values * stored_weights)

    if pivot.any():
        shifted = X.data - broadcast_to_stored(X, pivot)
    else:
        shifted = X.data.astype(np.float64, copy=False)
    count = np.where(np.isnan(pivot), 0.0, X.shape[0] if weights is None else weights.sum())
    if np.isnan(total := sum_columns(shifted)).any():
        is_missing = np.isnan(shifted)
        shifted = np.where(is_missing, 0, shifted)
        count = np.maximum(count - sum_columns(1.0 * is_missing), 0)
        total = sum_columns(shifted)
    return count, total, sum_columns(shifted * shifted)


def iter_stored_features(X: Any, with_zeros: bool) -> Iterator[tuple]:
    """Yield `(columns, stored values, counts)`. One trailing 0 represents all implicit zeros."""
    for columns, indices, is_stored in _iter_column_groups(X):
        features = _pad_with_nan(X.data[indices], is_stored)
        n_zeros = X.shape[0] - is_stored.sum(1, keepdims=True)
        n_zeros *= with_zeros | (n_zeros == X.shape[0])  # an all-zero column retains them
        features[:, -1:][n_zeros > 0] = 0
        yield columns, features, RepeatCounts(np.maximum(n_zeros - 1, 0))


def iter_dense_features(X: Any, with_zeros: bool) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield each column with shape (1, n_samples), so that it aligns with sample weights."""
    for j, (start, stop) in enumerate(pairwise(X.indptr)):
        feature = np.full((1, X.shape[0]), 0.0 if with_zeros or start == stop else np.nan)
        feature[0, X.indices[start:stop]] = X.data[start:stop]
        yield slice(j, j + 1), feature


def map_columns(formula: Callable[..., np.ndarray], X: Any) -> Any:
    """Store `formula(features, columns)` for a few columns at a time."""
    out = allocate_like(X := X.tocsc())
    for columns, indices, is_stored in _iter_column_groups(X):
        out.data[indices] = formula(_pad_with_nan(X.data[indices], is_stored), columns)[is_stored]
    return out


def normalize_rows(X: Any, norm: str, max_magnitude: float) -> Any:
    """Normalize CSR rows with scikit-learn's loop; None if a value is NaN or unsafe to square."""
    from sklearn.utils import sparsefuncs_fast

    out = allocate_like(X)
    magnitudes = np.abs(X.data, out=out.data)
    low, high = magnitudes.min(initial=1), magnitudes.max(initial=1)
    if not (1 / max_magnitude <= low and high <= max_magnitude):
        return None
    out.data[:] = X.data
    getattr(sparsefuncs_fast, f"inplace_csr_row_normalize_{norm}")(out)
    return out


def _reduce_columns(ufunc: np.ufunc, X: Any, values: np.ndarray) -> np.ndarray:
    """Reduce `values`, aligned with the CSC `X.data`, by column. An empty column gives 0."""
    result = np.zeros(X.shape[1])
    non_empty = np.flatnonzero(np.diff(X.indptr))
    result[non_empty] = ufunc.reduceat(values, X.indptr[non_empty])
    return result


def _iter_column_groups(X: Any) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield `(columns, indices into X.data, is_stored)` for CSC columns of similar length.

    Each row of `is_stored` has a True per stored value, followed by at least one False.
    """
    lengths = np.diff(X.indptr)
    remaining = np.argsort(-lengths)
    while len(remaining):
        offsets = np.arange(lengths[remaining[0]] + 1)
        n_columns = min(max(2**14 // len(offsets), 1), 64)
        columns, remaining = remaining[:n_columns], remaining[n_columns:]
        is_stored = offsets < lengths[columns, None]
        yield columns, (X.indptr[columns, None] + offsets)[is_stored], is_stored


def _pad_with_nan(values: np.ndarray, is_stored: np.ndarray) -> np.ndarray:
    features = np.full(is_stored.shape, np.nan)
    features[is_stored] = values
    return features
