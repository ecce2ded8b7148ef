"""Convert between values and ranks. Ranks start at 0, and NaN sorts last.

`features` has shape (n_features, n_samples). `counts` is the frequency of each sample, or None.
"""

from typing import NamedTuple

import numpy as np

from normlab.scalers._engine.rounding import add_exactly

MIN_PARTITION_SIZE = 2**13  # the n_samples from which partitioning each feature beats sorting


class RepeatCounts(NamedTuple):
    """Counts that are all 1, except that each feature's last value occurs `extra` more times."""

    extra: np.ndarray


type Counts = np.ndarray | RepeatCounts | None
type RoundedAndRemainder = tuple[np.ndarray, np.ndarray]


def compute_max_rank(features: np.ndarray, counts: Counts = None) -> np.ndarray:
    """Return the rank of each feature's largest value, with shape (n_features, 1)."""
    is_missing = np.isnan(features)
    if isinstance(counts, RepeatCounts):
        return compute_max_rank(features) + counts.extra * ~is_missing[:, -1:]
    if counts is not None:
        return np.maximum(np.einsum("ij,j->i", ~is_missing, counts) - 1, 0)[:, None]
    if not is_missing.any():
        return np.full((len(features), 1), features.shape[1] - 1)
    n_missing = is_missing.sum(axis=1, dtype=np.uint32, keepdims=True).astype(np.intp)
    return np.maximum(features.shape[1] - 1 - n_missing, 0)


def select_ranks(features: np.ndarray, ranks: np.ndarray, counts: Counts) -> RoundedAndRemainder:
    """Return the values at each feature's `ranks`. May reorder `features` in place."""
    if isinstance(counts, RepeatCounts):
        repeated = features[:, -1:]
        start = np.where(np.isnan(repeated), np.inf, (features < repeated).sum(1, keepdims=True))
        shifted_ranks = np.maximum(ranks - counts.extra, start)
        ranks = np.minimum(ranks, shifted_ranks)
    elif counts is not None:
        parts = [_select_weighted(*pair, counts) for pair in zip(features, ranks, strict=True)]
        return tuple(np.array(parts).transpose(1, 0, 2))
    is_long = features.shape[1] >= MIN_PARTITION_SIZE
    if is_long and ranks.shape[1] <= 3 and not _has_many_ties(features):
        for values, rank in zip(features, ranks, strict=True):
            _partition(values, np.concatenate([rank, np.ceil(rank)]).astype(np.intp))
    else:
        features.sort()
    return interpolate_ranks(features, ranks)


def interpolate_ranks(features: np.ndarray, ranks: np.ndarray) -> RoundedAndRemainder:
    """Return the values at `ranks` of sorted `features`, interpolating fractional ranks."""
    floor, ceiling = ranks.astype(np.intp), np.ceil(ranks).astype(np.intp)
    offsets = np.arange(len(features))[:, None] * features.shape[1]
    lower = features.take(offsets + floor).astype(np.float64)
    upper = features.take(offsets + ceiling)
    return add_exactly(lower, (ranks - floor) * (upper - lower))


def compute_ranks(quantiles: np.ndarray, max_rank: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Return each value's rank among its feature's sorted `quantiles[: max_rank + 1]`.

    A value that equals several quantiles gets their mean rank, or the extreme rank at either end.
    """
    rank = np.arange(quantiles.shape[1])
    is_run_end = (rank == max_rank) | ((rank < max_rank) & (quantiles != np.roll(quantiles, -1, 1)))
    n_unique = is_run_end.sum(axis=1, keepdims=True)
    # Each feature's unique quantiles, padded for the binary search, and the last rank of each.
    is_used = np.arange(2 ** int(n_unique.max()).bit_length()) < n_unique
    edges = np.full(is_used.shape, np.inf)
    run_ends = np.zeros(is_used.shape)
    edges[is_used] = quantiles[is_run_end]
    run_ends[is_used] = np.nonzero(is_run_end)[1]

    features = np.maximum(features, edges[:, :1])
    index = _find_bins(edges, features)
    lower = edges.take(index)
    ranks = (features - lower) / (edges.ravel()[1:].take(index) - lower) + run_ends.take(index)
    if (n_unique <= max_rank).any():
        tie_offsets = (run_ends - np.roll(run_ends, 1, axis=1) - 1) / 2 * (run_ends < max_rank)
        tie_offsets[:, 0] = run_ends[:, 0]
        ranks -= (features == lower) * tie_offsets.take(index)
    return ranks


def _partition(values: np.ndarray, ranks: np.ndarray) -> None:
    """Reorder `values` in place, so that the integer `ranks` are at their sorted indices."""
    start = 0
    for rank in np.unique(ranks):
        remaining = values[start:]
        if rank == start:
            argmin = (remaining == np.fmin.reduce(remaining)).argmax()
            remaining[[0, argmin]] = remaining[[argmin, 0]]
        else:
            remaining.partition(rank - start)  # numpy is much faster with one rank than a list
        start = rank + 1


def _has_many_ties(features: np.ndarray) -> bool:
    """Estimate from a subsample. Ties make sorting faster and partitioning slower."""
    subsample = np.sort(features[:, :: features.shape[1] // 64])
    return bool((subsample[:, 1:] == subsample[:, :-1]).mean() > 0.25)


def _select_weighted(x: np.ndarray, ranks: np.ndarray, counts: np.ndarray) -> RoundedAndRemainder:
    """Return the values at `ranks` of `x.repeat(counts)`, without building that array."""
    order = x.argsort()[: max(np.count_nonzero(~np.isnan(x)), 1)]
    values = x[order].astype(np.float64)
    cumulative = counts[order].cumsum()
    index = np.minimum(cumulative.searchsorted(ranks, "right"), len(order) - 1)
    lower, upper = values[index], values.take(index + 1, mode="clip")
    return add_exactly(lower, np.maximum(ranks - cumulative[index] + 1, 0) * (upper - lower))


def _find_bins(edges: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Return, for each value, the flat index of its feature's last edge that is ≤ the value.

    This vectorized binary search has no branches to mispredict, unlike `searchsorted`. The rows of
    `edges` are sorted, and their length is a power of 2.
    """
    n_features, step = edges.shape
    n_samples = features.shape[1]
    if n_samples > step and _is_sorted(features[:, :16]) and _is_sorted(features):  # timestamps
        starts = [values.searchsorted(row) for values, row in zip(features, edges, strict=True)]
        bin_sizes = np.diff(starts, append=n_samples)
        return np.arange(edges.size).repeat(bin_sizes.ravel()).reshape(features.shape)
    index = np.repeat(np.arange(n_features)[:, None] * step, n_samples, axis=1)
    while step := step // 2:
        index += step * (edges.ravel()[step:].take(index, mode="clip") <= features)
    return index


def _is_sorted(features: np.ndarray) -> bool:
    return bool((features[:, :-1] <= features[:, 1:]).all())
