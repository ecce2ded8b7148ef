"""Confidence intervals for the mean of repeated measurements."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


def compute_mean_interval(
    values: ArrayLike, test_train_ratio: float = 0.0, confidence: float = 0.95
) -> tuple[float, float]:
    """Return Student's t interval for the mean of `values`.

    Splits of one dataset share training samples, so their scores are correlated. Nadeau and Bengio
    (2003) correct the variance by adding `test_train_ratio`, n_test / n_train, to 1 / len(values).

    >>> np.round(compute_mean_interval([2, 9, 4, 13]), 1).tolist()
    [-0.9, 14.9]
    """
    values = np.asarray(values, dtype=float)
    standard_error = values.std(ddof=1) * np.sqrt(1 / len(values) + test_train_ratio)
    margin = stdtrit(len(values) - 1, (1 + confidence) / 2) * standard_error
    return float(values.mean() - margin), float(values.mean() + margin)


def compute_split_interval(gains: np.ndarray, test_size: float = 0.3) -> tuple[float, float]:
    """Return the corrected 95% interval for the mean gain over random splits of one dataset."""
    return compute_mean_interval(gains, test_train_ratio=test_size / (1 - test_size))


def compute_geometric_mean(ratios: ArrayLike) -> tuple[float, tuple[float, float]]:
    """Return the geometric mean of `ratios` and its 95% interval.

    >>> mean, interval = compute_geometric_mean([2, 0.5, 2, 0.5])
    >>> mean, np.round(interval, 1).tolist()
    (1.0, [0.3, 3.6])
    """
    log_ratios = np.log(np.asarray(ratios, dtype=float))
    low, high = np.exp(compute_mean_interval(log_ratios))
    return float(np.exp(log_ratios.mean())), (low, high)
