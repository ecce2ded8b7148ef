"""The affine scalers. Each is (x − center) / spread, which preserves a distribution's shape."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from normlab.errors import UserError, require
from normlab.scalers._engine import sklearn_compat as compat
from normlab.scalers._engine.base import IncrementalScaler, Scaler
from normlab.scalers._engine.blocks import map_elements
from normlab.scalers._engine.inputs import ScalerInput
from normlab.scalers._engine.rounding import EPSILON, Precise, add_exactly, cast_to_float32
from normlab.scalers._engine.statistics import ColumnStatistics
from normlab.scalers._engine.validation import check_interval

type CenterAndSpread = tuple[np.ndarray | float, np.ndarray | float]
type WeightsAndBias = tuple[np.ndarray, np.ndarray]

# Parsed, because log10 and ** can be off by one rounding, which misclassifies 1000 or 0.001.
POWERS_OF_TEN = np.array([float(f"1e{k}") for k in range(-323, 309)])


class AffineScaler(Scaler):
    """The base class of scalers of the form (x − center_) / spread_.

    Attributes
    ----------
    center_, spread_ : ndarray of shape (n_features,)
        The values from `center_and_spread`. A zero spread is replaced, normally by 1.

    Examples
    --------
    >>> class CustomScaler(AffineScaler):
    ...     def center_and_spread(self, column):
    ...         return (column.mean + column.minimum) / 2, column.range
    >>> CustomScaler().fit_transform([[50], [150]]).ravel()
    array([-0.25,  0.75])
    """

    family = "affine"

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        """Return the center and the spread, each a scalar or of shape (n_features,).

        Parameters
        ----------
        column : ColumnStatistics
            Provides `minimum`, `maximum`, `range`, `magnitude` (max |x|), `mean`, `deviation`
            (standard deviation) and `percentiles(*percents)`, each of shape (n_features,).
        """
        raise NotImplementedError

    def fold_inputs(self, weights: ArrayLike, bias: ArrayLike = 0.0) -> WeightsAndBias:
        """Convert a layer `X_scaled @ weights + bias` to the weights and bias for raw inputs.

        Parameters
        ----------
        weights : array-like of shape (n_features,) or (n_features, n_outputs)
        bias : float or array-like of shape (n_outputs,), default=0.0

        Examples
        --------
        >>> weights, bias = StandardScaler().fit([[10], [30]]).fold_inputs([5], 1)
        >>> print(weights, bias)  # 5 (x − 20) / 10 + 1
        [0.5] -9.0
        """
        self._check_is_fitted()
        require(not getattr(self, "clip", False), "clip=True is not linear, and cannot be folded.")
        weights = self._validate_weights(weights, "inputs")
        folded = (weights.T / self.spread_).T
        return folded, np.asarray(bias) - self.center_ @ folded

    def fold_targets(self, weights: ArrayLike, bias: ArrayLike = 0.0) -> WeightsAndBias:
        """Convert a layer that predicts scaled targets to the weights and bias for raw targets.

        Parameters
        ----------
        weights : array-like of shape (n_inputs,) or (n_inputs, n_targets)
        bias : float or array-like of shape (n_targets,), default=0.0
        """
        self._check_is_fitted()
        weights = self._validate_weights(weights, "outputs")
        targets = 0 if weights.ndim == 1 else slice(None)
        spread = self.spread_[targets]
        return weights * spread, np.asarray(bias) * spread + self.center_[targets]

    def _validate_weights(self, weights: ArrayLike, axis_name: str) -> np.ndarray:
        matrix = np.asarray(weights, np.float64)
        sizes = dict(zip(["inputs", "outputs"], (*matrix.shape, 1), strict=False))
        if matrix.ndim not in (1, 2) or sizes[axis_name] != self.n_features_in_:
            raise UserError(
                f"weights has shape {matrix.shape}; expected (inputs, outputs) with "
                f"{self.n_features_in_} {axis_name}. Transpose scikit-learn's coef_ or PyTorch's "
                "weight."
            )
        has_nan = np.isnan(self.center_ + self.spread_).any()
        require(not has_nan, "A feature had no training values, so it has no scale to fold.")
        return matrix

    def _estimate_parameters(self, column: ColumnStatistics) -> None:
        center, spread = self.center_and_spread(column)
        self.spread_ = column.replace_zero_spread(spread)  # a constant feature is only shifted
        self.center_, self.center_remainder_ = column.split_center(center, self.spread_)

    def _forward(self, x: np.ndarray, out: np.ndarray, spread: Any, *center_parts: Any) -> None:
        """Compute (x − center) / spread. A center that needs extra precision has two parts."""
        for part in center_parts:
            x = np.subtract(x, part, out=out)
        np.divide(x, spread, out=out)

    def _backward(self, y: np.ndarray, out: np.ndarray, spread: Any, *center_parts: Any) -> None:
        """Compute y × spread + center."""
        np.multiply(y, spread, out=out)
        for part in reversed(center_parts):
            out += part

    def _apply_formula(self, data: ScalerInput, *parameters: np.ndarray) -> Any:
        parameters = parameters or self._get_formula_parameters()
        as_float32 = cast_to_float32(*parameters) if data.values.dtype == np.float32 else None
        return map_elements(self._forward, data, *(as_float32 or parameters), in_place=True)

    def _apply_inverse_formula(self, data: ScalerInput) -> Any:
        return map_elements(self._backward, data, *self._get_formula_parameters(), in_place=True)

    def _get_formula_parameters(self) -> tuple[np.ndarray, ...]:
        """Return the spread and the nonzero parts of the center, as each part costs a pass."""
        return self.spread_, *filter(np.count_nonzero, (self.center_, self.center_remainder_))

    def _summarize_features(self) -> dict[str, np.ndarray]:
        return {"center": self.center_, "spread": self.spread_}


class _MomentsScaler(IncrementalScaler, AffineScaler):
    """An affine scaler with the fitted attributes of scikit-learn's `StandardScaler`."""

    mean_ = property(compat.get_mean, compat.set_mean)
    scale_ = property(compat.get_scale, compat.set_scale)
    var_ = compat.DerivedAttribute(compat.get_variance)
    n_samples_seen_ = compat.DerivedAttribute(compat.count_samples_seen)


class StandardScaler(_MomentsScaler):
    """Convert each value to its z-score: the number of standard deviations from the mean.

    Parameters
    ----------
    with_mean : bool, default=True
        Subtract the mean. Sparse input requires False.
    with_std : bool, default=True
        Divide by the population standard deviation.

    Attributes
    ----------
    mean_, scale_, var_ : ndarray of shape (n_features,)
        The mean, the divisor and the variance. `mean_` and `scale_` can be set.
    n_samples_seen_ : int or ndarray of shape (n_features,)
        An array if the features differ in their number of missing values.

    Examples
    --------
    >>> StandardScaler().fit_transform([[10], [30]]).ravel()
    array([-1.,  1.])
    >>> StandardScaler().fit_transform([[10], [None], [30]]).ravel()  # missing values remain
    array([-1., nan,  1.])
    >>> StandardScaler().fit([[5], [5]]).transform([[5], [9]]).ravel()  # constant: only shifted
    array([0., 4.])
    >>> StandardScaler().fit_transform([[0], [4]], sample_weight=[3, 1]).ravel().round(3)
    array([-0.577,  1.732])
    """

    formula = "(x − mean) / sd"
    output_range = "mean 0, sd 1"
    outliers = "inflate the sd, which compresses the other values"
    use_when = "the first choice for gradient descent, regularization, distances and PCA"
    sklearn_equivalent = "StandardScaler()"
    _boolean_parameters = ("with_mean", "with_std")
    _sparse_hint = 'Set with_mean=False, use "maxabs"'

    def __init__(self, *, with_mean: bool = True, with_std: bool = True) -> None:
        self.with_mean = with_mean
        self.with_std = with_std

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        center = column.mean if self.with_mean else 0
        spread = column.deviation if self.with_std else 1
        return center, spread

    @property
    def accepts_sparse(self) -> bool:  # type: ignore[override]
        return not self.with_mean


class CenterScaler(_MomentsScaler):
    """Subtract each feature's mean. The attributes are those of `StandardScaler`.

    Examples
    --------
    The result is accurate even if float64 cannot represent the mean.

    >>> CenterScaler().fit_transform([[4e15], [4e15], [4e15 + 1]]).ravel().round(3)
    array([-0.333, -0.333,  0.667])
    """

    formula = "x − mean"
    output_range = "mean 0, same units"
    outliers = "shift the mean, and remain outliers"
    use_when = "the features share a unit, and their variances are meaningful"
    sklearn_equivalent = "StandardScaler(with_std=False)"

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        return column.mean, 1


class MinMaxScaler(IncrementalScaler, AffineScaler):
    """Map each feature's training range onto `feature_range`.

    Parameters
    ----------
    feature_range : tuple (low, high), default=(0, 1)
        The outputs for the training minimum and maximum.
    clip : bool, default=False
        Clip new values to `feature_range`.

    Attributes
    ----------
    scale_, min_, data_range_ : ndarray of shape (n_features,)
        Read-only. The output is `X * scale_ + min_`; `data_range_` is `data_max_ - data_min_`.
    n_samples_seen_ : int

    Examples
    --------
    >>> MinMaxScaler(feature_range=(-1, 1)).fit_transform([[10], [15], [30]]).ravel()
    array([-1. , -0.5,  1. ])
    >>> MinMaxScaler().fit([[10], [30]]).transform([[40]])
    array([[1.5]])
    >>> MinMaxScaler(clip=True).fit([[10], [30]]).transform([[40]])
    array([[1.]])
    """

    formula = "(x − min) / (max − min)"
    output_range = "0 to 1 on the training set"
    outliers = "one compresses the other values into a narrow interval"
    use_when = "values have natural bounds, as pixels do"
    sklearn_equivalent = "MinMaxScaler()"
    _boolean_parameters = ("clip",)

    scale_ = compat.DerivedAttribute(lambda self: 1 / self.spread_)
    min_ = compat.DerivedAttribute(lambda self: -self.center_ / self.spread_)
    data_range_ = compat.DerivedAttribute(lambda self: self.data_max_ - self.data_min_)
    n_samples_seen_ = compat.DerivedAttribute(compat.count_samples_seen)

    def __init__(self, feature_range: tuple[float, float] = (0, 1), *, clip: bool = False) -> None:
        self.feature_range = feature_range
        self.clip = clip

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        low, high = map(float, self.feature_range)
        self.range_ = column.replace_zero_spread(column.range)
        spread = self.range_ / (high - low)
        if low == 0:
            return column.minimum, spread
        return Precise.from_parts(*add_exactly(column.minimum, -low * spread)), spread

    def _apply_formula(self, data: ScalerInput, *parameters: np.ndarray) -> Any:
        """Scale to [0, 1] first, so that the training extremes map exactly to `feature_range`."""
        if tuple(self.feature_range) != (0, 1):
            parameters = self.range_, self.data_min_
        return super()._apply_formula(data, *parameters)

    def _forward(self, x: np.ndarray, out: np.ndarray, spread: Any, *center_parts: Any) -> None:
        super()._forward(x, out, spread, *center_parts)
        low, high = map(float, self.feature_range)
        if (low, high) != (0, 1):
            is_maximum = out == 1 if out.dtype.type(high - low) + low != high else None
            out *= high - low
            out += low
            if is_maximum is not None:  # rounding would miss `high`
                out[is_maximum] = high
        if self.clip:
            out.clip(low, high, out=out)

    def _check_parameters(self) -> None:
        check_interval("feature_range", self.feature_range)
        super()._check_parameters()


class MeanScaler(IncrementalScaler, AffineScaler):
    """Center each feature, and divide by its range (mean normalization).

    Examples
    --------
    >>> MeanScaler().fit_transform([[0], [2], [10]]).ravel()
    array([-0.4, -0.2,  0.6])
    """

    formula = "(x − mean) / (max − min)"
    output_range = "mean 0, within −1 to 1 on the training set"
    outliers = "one compresses the other values around 0"
    use_when = "you want bounded values that are also centered"

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        return column.mean, column.range


class MaxAbsScaler(IncrementalScaler, AffineScaler):
    """Divide each feature by its maximum absolute value, which preserves sparsity.

    Parameters
    ----------
    clip : bool, default=False
        Clip new values to [−1, 1].

    Attributes
    ----------
    scale_, max_abs_ : ndarray of shape (n_features,)
        The divisor, which can be set, and the maximum absolute value.
    n_samples_seen_ : int

    Examples
    --------
    >>> MaxAbsScaler().fit_transform([[-8], [0], [2]]).ravel()
    array([-1.  ,  0.  ,  0.25])
    """

    formula = "x / max |x|"
    output_range = "−1 to 1 on the training set"
    outliers = "one compresses the other values towards 0"
    use_when = "the data is sparse, or zero and sign must keep their meaning"
    sklearn_equivalent = "MaxAbsScaler()"
    accepts_sparse = True
    _boolean_parameters = ("clip",)

    scale_ = property(compat.get_scale, compat.set_scale)
    max_abs_ = compat.DerivedAttribute(lambda self: np.abs([self.data_min_, self.data_max_]).max(0))
    n_samples_seen_ = compat.DerivedAttribute(compat.count_samples_seen)

    def __init__(self, *, clip: bool = False) -> None:
        self.clip = clip

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        return 0, column.magnitude

    def _forward(self, x: np.ndarray, out: np.ndarray, spread: Any, *center_parts: Any) -> None:
        super()._forward(x, out, spread, *center_parts)
        if self.clip:
            out.clip(-1, 1, out=out)


class RobustScaler(AffineScaler):
    """Scale by the median and the interquartile range (IQR), which are robust to outliers.

    Parameters
    ----------
    with_centering : bool, default=True
        Subtract the median. Sparse input requires False.
    with_scaling : bool, default=True
        Divide by the difference between the percentiles in `quantile_range`.
    quantile_range : tuple (low, high), default=(25.0, 75.0)
    unit_variance : bool, default=False
        Rescale so that a normally distributed feature has variance 1.

    Attributes
    ----------
    center_, scale_ : ndarray of shape (n_features,)
        The median, and the divisor, which can be set.

    Examples
    --------
    >>> RobustScaler().fit_transform([[1], [2], [3], [4], [99]]).ravel()
    array([-1. , -0.5,  0. ,  0.5, 48. ])

    If the IQR is 0, the spread is the median distance of the values that differ from the median.

    >>> RobustScaler().fit([[0], [0], [0], [0], [0], [4000]]).spread_
    array([4000.])
    """

    formula = "(x − median) / IQR"
    output_range = "median 0, IQR 1"
    outliers = "do not affect the other values, and remain outliers"
    use_when = "there are a few outliers, and the other values should keep their resolution"
    sklearn_equivalent = "RobustScaler()"
    _boolean_parameters = ("with_centering", "with_scaling", "unit_variance")
    _sparse_hint = 'Set with_centering=False, use "maxabs"'

    scale_ = property(compat.get_scale, compat.set_scale)

    def __init__(
        self,
        *,
        with_centering: bool = True,
        with_scaling: bool = True,
        quantile_range: tuple[float, float] = (25.0, 75.0),
        unit_variance: bool = False,
    ) -> None:
        self.with_centering = with_centering
        self.with_scaling = with_scaling
        self.quantile_range = quantile_range
        self.unit_variance = unit_variance

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        median, low, high = column.percentiles(50, *self.quantile_range)
        spread = column.replace_tied_spread(high - low, median)
        if self.unit_variance:
            spread /= np.ptp(compat.ndtri(np.divide(self.quantile_range, 100)))
        return median if self.with_centering else 0, spread if self.with_scaling else 1

    @property
    def accepts_sparse(self) -> bool:  # type: ignore[override]
        return not self.with_centering

    def _check_parameters(self) -> None:
        check_interval("quantile_range", self.quantile_range, 0, 100)
        super()._check_parameters()
        if self.unit_variance and {0, 100} & set(self.quantile_range):
            raise UserError(
                "With unit_variance=True, quantile_range must exclude 0 and 100, where the normal "
                f"quantiles are infinite; got {self.quantile_range!r}."
            )


class MADScaler(AffineScaler):
    """Subtract the median, and divide by the median absolute deviation (MAD).

    Examples
    --------
    >>> MADScaler().fit_transform([[1], [2], [3], [4], [99]]).ravel()
    array([-2., -1.,  0.,  1., 96.])
    """

    formula = "(x − median) / median |x − median|"
    output_range = "median 0, half the values within ±1"
    outliers = "do not affect the other values until they are half the samples"
    use_when = "there are many outliers, or you want to detect them"

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        (median,) = column.percentiles(50)
        return median, column.replace_tied_spread(column.compute_mad(median), median)


class ParetoScaler(AffineScaler):
    """Center, and divide by √sd, so that high-variance features retain more weight.

    Examples
    --------
    >>> ParetoScaler().fit_transform([[0, 0], [2, 200]])[1]
    array([ 1., 10.])
    """

    formula = "(x − mean) / √sd"
    output_range = "mean 0, sd is the square root of the original sd"
    outliers = "inflate the sd, and remain outliers"
    use_when = "features share a unit and the low-variance ones are mostly noise, as in spectra"

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        return column.mean, np.sqrt(column.deviation)


class VastScaler(AffineScaler):
    """Standardize, then weight each feature by mean / sd (variable stability scaling).

    Examples
    --------
    >>> VastScaler().fit_transform([[9, -11], [11, -9]])[1]  # a negative mean flips the sign
    array([ 10., -10.])
    """

    formula = "(x − mean) / sd × mean / sd"
    output_range = "mean 0, sd is |mean| / original sd"
    outliers = "inflate the sd, which down-weights the feature"
    use_when = "features are positive, and those with a low relative variance are the most reliable"

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        stability = column.mean / column.deviation
        stability[abs(stability) < EPSILON] = EPSILON  # negligible, but still invertible
        return column.mean, np.where(column.is_constant, 0, column.deviation / stability)


class DecimalScaler(AffineScaler):
    """Divide each feature by the smallest power of 10 that exceeds all its absolute values.

    Examples
    --------
    >>> DecimalScaler().fit_transform([[999, 1000]])
    array([[0.999, 0.1  ]])
    """

    formula = "x / 10ᵏ, with the least k that gives |x| < 10ᵏ"
    output_range = "between −1 and 1 on the training set"
    outliers = "one compresses the other values towards 0"
    use_when = "people must still recognize the digits"
    accepts_sparse = True

    def center_and_spread(self, column: ColumnStatistics) -> CenterAndSpread:
        index = np.searchsorted(POWERS_OF_TEN[:-1], column.magnitude, side="right")
        return 0, POWERS_OF_TEN[index] * np.sign(column.magnitude)
