"""Per-feature statistics that ignore missing values, and are accurate at any offset or scale."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from normlab.scalers._engine import sparse
from normlab.scalers._engine.blocks import (
    MAX_BLOCK_SIZE,
    SMALL_INPUT_SIZE,
    accumulate,
    choose_block_size,
    iter_blocks,
    iter_transposed,
    sum_products,
)
from normlab.scalers._engine.order_statistics import compute_max_rank, select_ranks
from normlab.scalers._engine.rounding import ROUNDING_RTOL, Precise, add_exactly, get_remainder


class Moments(NamedTuple):
    """Each feature's total weight, compensated mean and population standard deviation."""

    count: np.ndarray  # type: ignore[assignment]
    mean: np.ndarray
    mean_remainder: np.ndarray
    deviation: np.ndarray


class ColumnStatistics:
    """The statistics of each column of `X`, as arrays of shape (n_features,).

    `previous` is the `accumulated` dict of earlier batches, which the extremes and moments include.
    """

    def __init__(
        self,
        X: Any,
        weights: np.ndarray | None = None,
        previous: dict[str, np.ndarray] | None = None,
        describe_column: Callable[[int], str] = "Column {}".format,
    ) -> None:
        if weights is not None and not weights.all():
            X, weights = X[weights > 0], weights[weights > 0]
        if not isinstance(X, np.ndarray):
            X = X.tocsc()
        elif X.size <= SMALL_INPUT_SIZE:
            X = np.asfortranarray(X)  # the fastest layout for reducing columns
        self.X = X
        self.n_features = X.shape[1]
        self.weights = weights
        self.previous = previous
        self.describe_column = describe_column
        self._batch_min_max = low, high = compute_min_max(X)
        if previous:
            low, high = np.fmin(low, previous["minimum"]), np.fmax(high, previous["maximum"])
        self.minimum, self.maximum = low, high
        self.accumulated = {"minimum": low, "maximum": high}
        self.raw_range = high - low  # unlike `range`, it includes rounding error
        self.magnitude = np.maximum(abs(low), abs(high))
        # The tolerance is relative, so that a feature in small units is not constant.
        self.is_constant = self.raw_range <= ROUNDING_RTOL * self.magnitude

    @property
    def range(self) -> np.ndarray:
        return np.where(self.is_constant, 0.0, self.raw_range)

    @property
    def mean(self) -> Precise:
        return Precise.from_parts(self.moments.mean, self.moments.mean_remainder)

    @property
    def deviation(self) -> np.ndarray:
        return np.where(self.is_constant, 0.0, self.moments.deviation)

    @cached_property
    def moments(self) -> Moments:
        moments = _compute_moments(self.X, self.weights, *self._batch_min_max)
        if self.previous:
            previous = Moments(*(self.previous[key] for key in Moments._fields))
            moments = _merge_moments(previous, moments)
        self.accumulated.update(zip(Moments._fields, moments, strict=True))
        return moments

    @cached_property
    def counts(self) -> np.ndarray | None:
        """The weights as frequencies: if the smallest is below 1, it is rescaled to 1."""
        if self.weights is None:
            return None
        return self.weights / min(1, max(self.weights.min(), 1e-18 * self.weights.max()))

    def iter_features(self, dtype: Any = None, with_zeros: bool = True) -> Iterator[tuple]:
        """Yield `(columns, a copy of X[:, columns].T, counts)` for a few columns at a time."""
        if isinstance(self.X, np.ndarray):
            return ((*group, self.counts) for group in iter_transposed(self.X, dtype))
        if self.counts is None:
            return sparse.iter_stored_features(self.X, with_zeros)
        return ((*group, self.counts) for group in sparse.iter_dense_features(self.X, with_zeros))

    def percentiles(self, *percents: float) -> list[Precise]:
        """Return an array for each percentile, interpolated as in `numpy.percentile`."""
        parts = np.empty((2, self.n_features, len(percents)))
        for columns, features, counts in self.iter_features():
            ranks = compute_max_rank(features, counts) * np.array(percents) / 100
            parts[:, columns] = select_ranks(features, ranks, counts)
        return [Precise.from_parts(*pair) for pair in parts.transpose(2, 0, 1).copy()]

    def compute_mad(self, center: np.ndarray, threshold: np.ndarray | None = None) -> np.ndarray:
        """Return the median of |x − center|, over the distances above `threshold` if provided.

        A threshold of NaN means that the feature's result is not needed.
        """
        mad = np.full(self.n_features, np.nan)
        center_parts = np.array(np.broadcast_arrays(center, get_remainder(center)))
        for columns, features, counts in self.iter_features(np.float64):
            if threshold is not None and np.isnan(threshold[columns]).all():
                continue
            for part in center_parts:
                features -= part[columns, None]
            np.abs(features, out=features)
            if threshold is not None:
                features[features <= threshold[columns, None]] = np.nan
            median_rank = compute_max_rank(features, counts) / 2
            mad[columns] = select_ranks(features, median_rank, counts)[0][:, 0]
        return mad

    def replace_tied_spread(self, spread: np.ndarray, center: np.ndarray) -> np.ndarray:
        """Where ties make `spread` zero, use the MAD of the values that differ from `center`."""
        tolerance = np.minimum(ROUNDING_RTOL * abs(center), self.raw_range / 1000)
        if np.count_nonzero(is_tied := (spread <= tolerance) & ~self.is_constant):
            untied_mad = self.compute_mad(center, np.where(is_tied, tolerance, np.nan))
            spread = np.where(is_tied, untied_mad, spread)
        return np.where(self.is_constant, 0.0, spread)

    def replace_zero_spread(self, spread: np.ndarray | float) -> np.ndarray:
        """Replace 0 by 1, or by a larger magnitude if rounding error must be kept negligible."""
        result = np.empty(self.n_features)
        result[:] = spread
        if np.count_nonzero(result) < self.n_features:
            np.copyto(result, np.fmax(1, (self.raw_range > 0) * self.magnitude), where=result == 0)
        return result

    def split_center(self, center: Any, spread: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `center` and its rounding error, which is 0 where it cannot affect the output."""
        rounded, remainder = np.zeros(len(spread)), np.zeros(len(spread))
        rounded[:] = center
        if isinstance(center, Precise):
            error = get_remainder(center)
            is_significant = abs(error) > 1e-14 * np.minimum(self.raw_range, abs(spread))
            np.copyto(remainder, error, where=is_significant)
        return rounded, remainder


def compute_min_max(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's minimum and maximum, ignoring NaN."""
    if not isinstance(X, np.ndarray):
        return sparse.compute_min_max(X)
    if X.size <= SMALL_INPUT_SIZE:
        X = X.astype(np.float64, copy=False)
        return np.fmin.reduce(X), np.fmax.reduce(X)
    low, high = np.full(X.shape[1], np.nan), np.full(X.shape[1], np.nan)
    for columns, block in iter_blocks(MAX_BLOCK_SIZE, X):
        accumulate(np.fmin, low, columns, np.fmin.reduce(block))
        accumulate(np.fmax, high, columns, np.fmax.reduce(block))
    return low, high


def _compute_moments(X: Any, weights: Any, low: np.ndarray, high: np.ndarray) -> Moments:
    """Return each column's moments, given its extremes."""
    is_dense = isinstance(X, np.ndarray)
    data_range = high - low
    pivot = np.fmax(X[0], low) if is_dense else np.clip(0, low, high)
    moments = _compute_shifted_moments(X, pivot, weights)
    # Recompute a column if its pivot was an outlier, or its squares may overflow or underflow.
    is_inaccurate = abs(moments.mean - pivot) > 16 * moments.deviation
    is_inaccurate |= (data_range > 1e140) | (data_range < 1e-140)
    for j in (is_inaccurate & (data_range > 0)).nonzero()[0]:
        x = X[:, j : j + 1] if is_dense else X[:, [j]].toarray()
        scale = np.ldexp(1.0, np.frexp(data_range[j])[1])  # division by a power of 2 is exact
        refined = _compute_shifted_moments(x / scale, moments.mean[j : j + 1] / scale, weights)
        for statistic, refined_statistic in zip(moments[1:], refined[1:], strict=True):
            statistic[j] = refined_statistic[0] * scale
    return moments


def _compute_shifted_moments(X: Any, pivot: np.ndarray, weights: np.ndarray | None) -> Moments:
    """Compute moments in one pass over x − pivot. This is accurate if `pivot` is near the mean."""
    if weights is not None:  # normalize them, so that the weighted sums stay in range
        weight_scale = np.ldexp(1.0, np.frexp(weights.max())[1] - 1)
        weights = weights / weight_scale
    compute_sums = _compute_sums if isinstance(X, np.ndarray) else sparse.compute_sums
    count, total, squares = compute_sums(X, pivot, weights)
    shift = total / count
    variance = np.maximum(squares / count - shift * shift, 0)
    count = count if weights is None else count * weight_scale
    return Moments(count, *add_exactly(pivot, shift), np.sqrt(variance))


def _compute_sums(X: np.ndarray, pivot: np.ndarray, weights: np.ndarray | None) -> Any:
    """Return each column's weighted Σ1, Σ(x − pivot) and Σ(x − pivot)², ignoring NaN."""
    if X.size <= SMALL_INPUT_SIZE and weights is None:
        shifted = X - pivot
        total = np.add.reduce(shifted)
        if not np.count_nonzero(np.isnan(total)):
            return np.zeros(len(total)) + len(X), total, np.add.reduce(shifted * shifted)
    n_missing, total_weight, total, squares = np.zeros((4, X.shape[1]))
    weight_arrays = [] if weights is None else [np.broadcast_to(weights[:, None], X.shape)]
    needs_mask = weights is not None  # or once a block has NaN
    for columns, block, *weight in iter_blocks(2 * choose_block_size(X), X, *weight_arrays):
        if block.dtype == np.float64:
            shifted = block - pivot[columns]
        else:
            shifted = block.astype(np.float64)
            shifted -= pivot[columns]
        if not needs_mask:
            block_total = sum_products(shifted)
            needs_mask = bool(np.count_nonzero(np.isnan(block_total)))
        if needs_mask:
            is_missing = np.isnan(block)
            np.copyto(shifted, 0, where=is_missing)
            block_total = sum_products(shifted, *weight)
            if weight:
                accumulate(np.add, total_weight, columns, sum_products(~is_missing, *weight))
            else:
                accumulate(np.add, n_missing, columns, is_missing.sum(axis=0, dtype=np.uint32))
        accumulate(np.add, total, columns, block_total)
        accumulate(np.add, squares, columns, sum_products(shifted, shifted, *weight))
        del shifted  # free it before the next block allocates
    return len(X) - n_missing if weights is None else total_weight, total, squares


def _merge_moments(a: Moments, b: Moments) -> Moments:
    """Return the moments of two batches together (Chan, Golub and LeVeque's update)."""
    count = a.count + b.count
    fraction_a, fraction_b = a.count / count, b.count / count
    delta = (b.mean - a.mean) + (b.mean_remainder - a.mean_remainder)
    mean = add_exactly(a.mean, a.mean_remainder + fraction_b * delta)
    std_a, std_b = np.sqrt(fraction_a) * a.deviation, np.sqrt(fraction_b) * b.deviation
    within_std = np.hypot(std_a, std_b)
    between_std = np.sqrt(fraction_a * fraction_b) * delta
    std = np.hypot(within_std, between_std)
    merged = np.where(a.count == 0, b[1:], np.where(b.count == 0, a[1:], [*mean, std]))
    return Moments(count, *merged)
