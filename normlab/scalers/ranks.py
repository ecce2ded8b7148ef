"""The scalers that use the ranks of a feature's values."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from normlab.errors import UserError
from normlab.scalers._engine.base import Scaler
from normlab.scalers._engine.blocks import ColumnIndex, map_columns, map_elements
from normlab.scalers._engine.inputs import ScalerInput
from normlab.scalers._engine.order_statistics import (
    compute_max_rank,
    compute_ranks,
    interpolate_ranks,
    select_ranks,
)
from normlab.scalers._engine.sklearn_compat import DerivedAttribute, ndtr, ndtri
from normlab.scalers._engine.statistics import ColumnStatistics
from normlab.scalers._engine.validation import check_choice, check_interval

MIN_PROBABILITY = 1e-7 - np.spacing(1)  # keeps the normal output finite, as in scikit-learn


class QuantileScaler(Scaler):
    """Replace each value by its empirical CDF: rank i of n becomes i / (n − 1).

    Parameters
    ----------
    n_quantiles : int, default=1000
        The maximum number of quantiles to store for each feature.
    output_distribution : {"uniform", "normal"}, default="uniform"
    ignore_implicit_zeros : bool, default=False
        Exclude the implicit zeros of sparse input from the quantiles.

    Attributes
    ----------
    quantiles_ : ndarray of shape (min(n_quantiles, n_samples), n_features)
    references_ : ndarray of shape (min(n_quantiles, n_samples),)
        The probabilities of `quantiles_`.
    n_quantiles_ : ndarray of shape (n_features,)
        The number of quantiles in use, which missing values can reduce.

    Examples
    --------
    >>> QuantileScaler().fit_transform([[1], [2], [3], [4], [1000]]).ravel()
    array([0.  , 0.25, 0.5 , 0.75, 1.  ])

    Ties get their mean rank, except at the extremes. New values are interpolated and clipped.

    >>> QuantileScaler().fit_transform([[1], [2], [2], [9], [9]]).ravel()
    array([0.   , 0.375, 0.375, 1.   , 1.   ])
    >>> QuantileScaler().fit([[0], [10], [100]]).transform([[-5], [55], [900]]).ravel()
    array([0.  , 0.75, 1.  ])
    """

    family = "by distribution"
    formula = "fraction of the training values below x"
    output_range = "uniform on 0 to 1, or normal within ±5.2"
    outliers = "have no effect, as only their rank is used"
    use_when = "only the order is reliable, or no formula suits the distributions"
    sklearn_equivalent = "QuantileTransformer(subsample=None)"
    _boolean_parameters = ("ignore_implicit_zeros",)
    _sparse_hint = "Set ignore_implicit_zeros=True"

    references_ = DerivedAttribute(lambda self: np.linspace(0, 1, len(self.quantiles_)))

    def __init__(
        self,
        *,
        n_quantiles: int = 1000,
        output_distribution: str = "uniform",
        ignore_implicit_zeros: bool = False,
    ) -> None:
        self.n_quantiles = n_quantiles
        self.output_distribution = output_distribution
        self.ignore_implicit_zeros = ignore_implicit_zeros

    @property
    def accepts_sparse(self) -> bool:  # type: ignore[override]
        return self.output_distribution == "uniform" or bool(self.ignore_implicit_zeros)

    def _estimate_parameters(self, column: ColumnStatistics) -> None:
        """Store every value, or `n_quantiles` evenly ranked values if a feature has more."""
        is_sparse = not isinstance(column.X, np.ndarray)
        self._check_sparsity(is_sparse, column.minimum, column.describe_column)
        n_samples = column.X.shape[0] if column.counts is None else round(column.counts.sum())
        indices = np.arange(min(self.n_quantiles, n_samples))
        self.quantiles_ = np.empty((len(indices), column.n_features), order="F")
        self.n_quantiles_ = np.empty(column.n_features, np.int64)
        with_zeros = not self.ignore_implicit_zeros
        for columns, features, counts in column.iter_features(with_zeros=with_zeros):
            max_rank = compute_max_rank(features, counts)
            n_intervals = np.minimum(max_rank.round(), indices[-1])
            ranks = indices * max_rank / np.maximum(n_intervals, 1)
            ranks = np.minimum(ranks, max_rank)
            self.quantiles_[:, columns] = select_ranks(features, ranks, counts)[0].T
            self.n_quantiles_[columns] = n_intervals[:, 0] + 1
        self.quantiles_[:, column.is_constant] = column.maximum[column.is_constant]

    def _forward(self, x: np.ndarray, columns: ColumnIndex) -> np.ndarray:
        max_rank = self.n_quantiles_[columns, None] - 1
        cdf = compute_ranks(self.quantiles_.T[columns], max_rank, x) / np.maximum(max_rank, 1)
        if self.output_distribution == "normal":
            return ndtri(cdf.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY))
        return cdf

    def _backward(self, y: np.ndarray, columns: ColumnIndex) -> np.ndarray:
        cdf = y
        if self.output_distribution == "normal":
            cdf = ndtr(y)
            cdf[cdf < 1.05 * MIN_PROBABILITY] = 0  # the margin allows for float16 rounding
            cdf[cdf > 1 - 1.05 * MIN_PROBABILITY] = 1
        ranks = cdf.clip(0, 1) * (self.n_quantiles_[columns, None] - 1)
        x, _ = interpolate_ranks(self.quantiles_.T[columns], np.fmax(ranks, 0))
        return np.where(np.isnan(cdf), np.nan, x)

    def _apply_formula(self, data: ScalerInput) -> Any:
        self._check_sparsity(data.is_sparse, self.data_min_, data.describe_column)
        return map_columns(self._forward, data)

    def _apply_inverse_formula(self, data: ScalerInput) -> Any:
        self._check_sparsity(data.is_sparse, self.data_min_, data.describe_column)
        return map_columns(self._backward, data)

    def _check_sparsity(self, is_sparse: bool, minimum: Any, describe_column: Callable) -> None:
        """Reject sparse input if implicit zeros do not have rank 0, and so would not map to 0."""
        if is_sparse and not self.ignore_implicit_zeros and (minimum < 0).any():
            raise UserError(
                f"{describe_column(int(np.argmax(minimum < 0)))} has negative training values, so "
                f"'quantile' would make sparse input dense. {self._sparse_hint}."
            )

    def _summarize_features(self) -> dict[str, np.ndarray]:
        ranks = (self.n_quantiles_[:, None] - 1) * np.array([0.25, 0.5, 0.75])
        quartiles = interpolate_ranks(self.quantiles_.T, ranks)[0].T
        return dict(zip(["25%", "50%", "75%"], quartiles, strict=True))

    def _check_parameters(self) -> None:
        check_choice("output_distribution", self.output_distribution, "uniform", "normal")
        super()._check_parameters()
        if not (isinstance(self.n_quantiles, Integral) and self.n_quantiles >= 2):
            raise UserError(f"n_quantiles must be an integer >= 2, not {self.n_quantiles!r}.")


class WinsorScaler(Scaler):
    """Clip each feature to two percentiles of the training set (winsorization).

    Parameters
    ----------
    quantile_range : tuple (low, high), default=(5.0, 95.0)
        The percentiles, from 0 to 100.

    Attributes
    ----------
    low_, high_ : ndarray of shape (n_features,)
        The clipping limits.

    Examples
    --------
    >>> WinsorScaler(quantile_range=(25, 75)).fit_transform([[-50], [2], [3], [4], [99]]).ravel()
    array([2., 2., 3., 4., 4.])
    """

    family = "by distribution"
    formula = "x, clipped to its 5th and 95th percentiles"
    output_range = "between those percentiles, same units"
    outliers = "are clipped to the nearer limit"
    use_when = "the extremes are errors; follow it with a scaler that removes the units"

    def __init__(self, *, quantile_range: tuple[float, float] = (5.0, 95.0)) -> None:
        self.quantile_range = quantile_range

    def _estimate_parameters(self, column: ColumnStatistics) -> None:
        self.low_, self.high_ = map(np.array, column.percentiles(*self.quantile_range))

    def _apply_formula(self, data: ScalerInput) -> Any:
        limits = self.low_, self.high_
        return map_elements(lambda x, out, low, high: x.clip(low, high, out=out), data, *limits)

    def _summarize_features(self) -> dict[str, np.ndarray]:
        return {"lower limit": self.low_, "upper limit": self.high_}

    def _check_parameters(self) -> None:
        check_interval("quantile_range", self.quantile_range, 0, 100)
