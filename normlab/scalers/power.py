"""The power transforms: make each feature more nearly normal, then standardize it.

With an extreme λ the curve is very steep on one side and flat on the other, so new values would
overflow or coincide. Beyond a knot on each side, the curve therefore continues linearly in log x.
"""

from typing import Any
from warnings import warn

import numpy as np

from normlab.errors import UserError
from normlab.scalers._engine.base import Scaler
from normlab.scalers._engine.blocks import make_slices, map_elements, sum_products
from normlab.scalers._engine.inputs import ScalerInput
from normlab.scalers._engine.order_statistics import compute_max_rank, select_ranks
from normlab.scalers._engine.power_numerics import LogRatios, Pivot, minimize_convex
from normlab.scalers._engine.statistics import ColumnStatistics, compute_min_max
from normlab.scalers._engine.validation import POSITIVE

# The slopes at the two knots, relative to the mean slope over the training range.
MAX_SLOPE = 100
MIN_SLOPE = 1e-6


def _apply_box_cox(log_x: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Return (x^power − 1) / power, whose limit at power 0 is log x.

    >>> _apply_box_cox(np.log([9, 9, 9]), np.array([1, 0.5, 0])).round(3)
    array([8.   , 4.   , 2.197])
    """
    y = log_x * power
    np.expm1(y, out=y)
    if power.all():
        return np.divide(y, power, out=y)
    return np.where(power == 0, log_x, y / np.where(power == 0, 1, power))


def _invert_box_cox(y: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Return log x, which is infinite if `y` is outside the transform's range."""
    clipped = np.maximum(power * y, -1)
    log_x = np.log1p(clipped) / power
    return np.where(power == 0, y, log_x)


def _apply_curve(logs: LogRatios, power: np.ndarray, pivot: Pivot) -> np.ndarray:
    """Apply Box-Cox with `power` above x = 0, and with 2 − `power` below it."""
    y = _apply_box_cox(logs.positive, power)
    if logs.negative is not None:
        log_slope = np.minimum(-power * pivot.log, 709)  # keep exp finite, as 0 × inf is NaN
        y -= _apply_box_cox(logs.negative, 2 - power) * np.exp(log_slope)
    return y


def _invert_curve(y: np.ndarray, power: np.ndarray, pivot: Pivot) -> LogRatios:
    if not pivot.shift:
        return LogRatios(_invert_box_cox(y, power), None)
    excess = _apply_box_cox(-pivot.log, power) - y  # the distance below the output for x = 0
    negative = _invert_box_cox(excess * np.exp(power * pivot.log), 2 - power)
    positive = np.maximum(_invert_box_cox(y, power), -pivot.log)
    return LogRatios(positive, np.where(excess > 0, negative, 0))


def _apply_with_tails(logs: LogRatios, power: Any, pivot: Pivot, knots: Any, slopes: Any) -> Any:
    """Apply the curve between the two knots, and linear tails beyond them."""
    y = _apply_curve(logs, power, pivot)
    log_x = logs.total
    for knot, slope, compare in zip(knots, slopes, (np.less, np.greater), strict=True):
        if (in_tail := compare(log_x, knot)).any():
            y_knot = _apply_curve(pivot.split_logs(knot), power, pivot)
            y = np.where(in_tail, y_knot + slope * (log_x - knot), y)
    return y


def _invert_with_tails(y: np.ndarray, power: Any, pivot: Pivot, knots: Any, slopes: Any) -> Any:
    """Return the values x that `_apply_with_tails` maps to `y`."""
    x = pivot.from_logs(_invert_curve(y, power, pivot))
    for knot, slope, compare in zip(knots, slopes, (np.less, np.greater), strict=True):
        y_knot = _apply_curve(pivot.split_logs(knot), power, pivot)
        if (in_tail := compare(y, y_knot) & np.isfinite(knot)).any():
            x = np.where(in_tail, pivot.from_logs(pivot.split_logs(knot + (y - y_knot) / slope)), x)
    return x


def _compute_tails(log_extremes: np.ndarray, power: np.ndarray, pivot: Pivot) -> tuple[Any, Any]:
    """Return the lower and upper knots and the slopes beyond them, given the training extremes."""
    y_extremes = _apply_curve(pivot.split_logs(log_extremes), power, pivot)
    mean_slope = np.ptp(y_extremes, axis=0) / np.ptp(log_extremes, axis=0)
    is_steep = np.array([power < 0, power > 0])
    log_slope = np.log(mean_slope * np.where(is_steep, MAX_SLOPE, MIN_SLOPE))
    knots = log_slope / power
    if pivot.shift:
        negative_knots = (log_slope + power * pivot.log) / (power - 2) - pivot.log
        knots = np.where(knots < -pivot.log, negative_knots, knots)
    limits = np.where(is_steep, log_extremes, 0)  # the steep tail starts outside the training range
    knots[0] = np.minimum(knots[0], limits[0])
    knots[1] = np.maximum(knots[1], limits[1])
    needs_tails = (power < 0) | (power > 2)
    slopes = mean_slope * np.where(is_steep, 1, MIN_SLOPE)
    return np.where(needs_tails, knots, [[-np.inf], [np.inf]]), np.where(needs_tails, slopes, 1)


class PowerScaler(Scaler):
    """The base class of the power transforms, which estimate λ by maximum likelihood."""

    family = "by distribution"
    output_range = "mean 0, sd 1"
    outliers = "a long tail is compressed; a single outlier influences λ"
    _boolean_parameters = ("standardize",)
    shift: int

    def __init__(self, *, standardize: bool = True) -> None:
        self.standardize = standardize

    def _estimate_parameters(self, column: ColumnStatistics) -> None:
        parameters = np.empty((8, column.n_features))  # in the order of _get_formula_parameters
        for columns, features, counts in column.iter_features(np.float64):
            for group in make_slices(*features.shape):  # to limit the temporary arrays
                is_constant = column.is_constant[columns][group]
                fitted = self._fit_curves(features[group], counts, is_constant)
                parameters[:, columns][:, group] = fitted
        if not self.standardize:
            parameters[2:4] = self._compute_unstandardized_scale(parameters, column)
        # bent_* are the mean and std of the curve's output. Saved scalers pin these names.
        self.pivot_, self.lambdas_, self.bent_mean_, self.bent_deviation_ = parameters[:4]
        self.knots_, self.slopes_ = parameters[4:6], parameters[6:]

    def _fit_curves(self, features: np.ndarray, counts: Any, is_constant: np.ndarray) -> list:
        """Return the formula's parameters for each row of `features`."""
        median_rank = np.ceil(compute_max_rank(features, counts) / 2)
        median = select_ranks(features, median_rank, counts)[0][:, 0]
        pivot = Pivot(median, self.shift)
        X = features.T
        is_present = ~np.isnan(X)
        logs = pivot.to_logs(X if is_present.all() else np.where(is_present, X, median))  # NaN to 0
        weights = [] if counts is None else [np.broadcast_to(counts[:, None], X.shape)]
        count = sum_products(1.0 * is_present, *weights)
        mean_log = sum_products(logs.total, *weights) / count
        log_extremes = np.array(compute_min_max(logs.total))
        has_variance = ~is_constant & (count > 0)
        log_range = np.where(has_variance, log_extremes[1] - log_extremes[0], np.nan)

        def compute_mean_and_std(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            scale = np.maximum(y.max(axis=0), -y.min(axis=0))
            y *= 1 / scale  # so that the squares neither underflow nor overflow
            mean = sum_products(y, *weights) / count
            return scale * mean, scale * np.sqrt(sum_products(y, y, *weights) / count - mean**2)

        def compute_loss(power: np.ndarray) -> np.ndarray:
            """Return the mean negative log-likelihood, up to a constant."""
            _, std = compute_mean_and_std(_apply_curve(logs, power, pivot))
            return np.log(std / log_range) - power * mean_log

        # Start where nothing overflows: at λ = 0, or at λ = 1 if the values have both signs.
        has_both_signs = self.shift & (log_extremes[0] < -pivot.log)
        initial_power = np.where(has_both_signs | ~has_variance, 1.0, 0.0)
        power = minimize_convex(compute_loss, initial_power, scale=1 / log_range)
        knots, slopes = _compute_tails(log_extremes, power, pivot)
        mean, std = compute_mean_and_std(_apply_with_tails(logs, power, pivot, knots, slopes))
        mean = np.where(has_variance, pivot.sign * mean, 0)
        std = np.where(has_variance, std, 1)
        return [median, pivot.reflect_power(power), mean, std, *knots, *slopes]

    def _compute_unstandardized_scale(self, parameters: Any, column: ColumnStatistics) -> Any:
        """Return the offset and divisor that convert the pivoted curve to the textbook formula."""
        median, lambdas, _, std = parameters[:4]
        pivot = Pivot(median, self.shift)
        power = pivot.reflect_power(lambdas)
        offset = pivot.sign * _apply_box_cox(-pivot.log, power)
        divisor = np.exp(-power * pivot.log)
        is_imprecise = (abs(offset) > 1e10 * std) | (divisor < 1e-250) | (divisor > 1e250)
        is_imprecise &= ~column.is_constant
        if is_imprecise.any():
            j = int(is_imprecise.argmax())
            raise UserError(
                f"{column.describe_column(j)} needs λ = {lambdas[j]:.3g}, at which float64 cannot "
                "distinguish the unstandardized outputs. Use standardize=True."
            )
        return offset, divisor

    def _forward(self, x: np.ndarray, out: np.ndarray, *parameters: np.ndarray) -> None:
        median, lambdas, mean, std, *tails = parameters
        pivot = Pivot(median, self.shift)
        # Dividing by a small std amplifies cancellation. A constant feature has std 1.
        logs = pivot.to_logs(x, refine=(std < 0.1) | (std == 1) | (not self.standardize))
        y = _apply_with_tails(logs, pivot.reflect_power(lambdas), pivot, tails[:2], tails[2:])
        del logs  # free it before the reflection allocates
        y = pivot.reflect_values(y)
        y -= mean
        np.divide(y, std, out=out)

    def _backward(self, z: np.ndarray, *parameters: np.ndarray) -> np.ndarray:
        median, lambdas, mean, std, *tails = parameters
        pivot = Pivot(median, self.shift)
        y = pivot.reflect_values(z * std + mean)
        return _invert_with_tails(y, pivot.reflect_power(lambdas), pivot, tails[:2], tails[2:])

    def _get_formula_parameters(self) -> list[np.ndarray]:
        moments = self.bent_mean_, self.bent_deviation_
        return [self.pivot_, self.lambdas_, *moments, *self.knots_, *self.slopes_]

    def _apply_formula(self, data: ScalerInput) -> Any:
        return map_elements(self._forward, data, *self._get_formula_parameters())

    def _apply_inverse_formula(self, data: ScalerInput) -> Any:
        finfo = np.finfo(data.values.dtype)
        parameters = self._get_formula_parameters()
        extremes = np.array([self.data_min_, self.data_max_])
        self._forward(extremes, scaled_extremes := np.empty_like(extremes), *parameters)
        n_out_of_range = 0

        def invert_block(z: np.ndarray, out: np.ndarray, *arguments: np.ndarray) -> None:
            nonlocal n_out_of_range
            x = self._backward(z, *arguments[4:])
            # Where the curve is flat, the rounding error of z would displace a training extreme.
            for extreme, scaled in zip(arguments[:2], arguments[2:4], strict=True):
                x = np.where(abs(z - scaled) <= finfo.eps * abs(scaled), extreme, x)
            is_out_of_range = abs(x) > finfo.max
            n_out_of_range += int(np.count_nonzero(is_out_of_range))
            out[...] = np.where(is_out_of_range, np.nan, x)

        out = map_elements(invert_block, data, *extremes, *scaled_extremes, *parameters)
        if n_out_of_range:
            warn(
                f"{n_out_of_range} of the values are outside the range of {self._quoted_name}, so "
                'their inverse is NaN. "log+standard" has no such limit.',
                stacklevel=5,
            )
        return out

    def _summarize_features(self) -> dict[str, np.ndarray]:
        return {"λ": self.lambdas_}


class BoxCoxScaler(PowerScaler):
    """Raise each positive feature to the power λ that makes it most nearly normal.

    Parameters
    ----------
    standardize : bool, default=True
        Scale the output to mean 0 and variance 1.

    Attributes
    ----------
    lambdas_ : ndarray of shape (n_features,)
        The maximum likelihood estimates of λ.

    Examples
    --------
    >>> BoxCoxScaler().fit_transform([[1], [10], [100]]).ravel().round(3) + 0  # λ = 0: log x
    array([-1.225,  0.   ,  1.225])

    A nearly constant feature gets an extreme λ. New values stay moderate and invertible.

    >>> scaler = BoxCoxScaler().fit([[100]] * 19 + [[97]])
    >>> scaler.lambdas_.round(), scaler.transform([[110]]).round()
    (array([657.]), array([[33.]]))
    >>> scaler.inverse_transform(scaler.transform([[50], [90], [110]])).ravel().round(6)
    array([ 50.,  90., 110.])
    """

    formula = "(x^λ − 1) / λ, standardized"
    use_when = "positive features are skewed, and a logarithm is too strong or too weak"
    sklearn_equivalent = 'PowerTransformer("box-cox")'
    domain = POSITIVE._replace(hint='Try "yeojohnson", which takes any value.')
    shift = 0


class YeoJohnsonScaler(PowerScaler):
    """Apply Box-Cox to 1 + x, reflected below zero, so that any real value is valid.

    The parameter `standardize` and the attribute `lambdas_` are those of `BoxCoxScaler`.

    Examples
    --------
    >>> YeoJohnsonScaler().fit([[-3], [-1], [0], [1], [3]]).lambdas_.round(3)  # symmetric: λ = 1
    array([1.])
    """

    formula = "((1 + x)^λ − 1) / λ, mirrored with 2 − λ below 0, standardized"
    use_when = "skewed features include zeros or negative values"
    sklearn_equivalent = "PowerTransformer()"
    shift = 1
