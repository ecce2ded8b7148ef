"""Validate parameters, feature names, value ranges and the precision of large integers."""

import sys
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from normlab.errors import UserError, make_choice_error, require
from normlab.scalers._engine.inputs import ScalerInput, get_original_column
from normlab.scalers._engine.statistics import ColumnStatistics, compute_min_max

# Within these limits, sums, differences and ratios of the values stay within float64.
MIN_RANGE = 1e-250
MAX_MAGNITUDE = 1e250
LARGE_INTEGER = 2.0**50  # a difference of 1 now resembles rounding error; above 2**53 it is lost
INTEGER_RTOL = 1e-6  # the rounding error allowed in large integers, relative to their spread


class Domain(NamedTuple):
    """The closed interval that a formula accepts, and the texts for its error message."""

    low: float
    high: float
    description: str
    hint: str = "The transform cannot produce that value, so clip the input first."


def make_open_domain(low: float, high: float, *texts: str) -> Domain:
    """Return the domain that excludes both `low` and `high`."""
    return Domain(float(np.nextafter(low, high)), float(np.nextafter(high, low)), *texts)


FINITE = Domain(-sys.float_info.max, sys.float_info.max, "finite values")
BOUNDED = Domain(
    -MAX_MAGNITUDE, MAX_MAGNITUDE, f"magnitudes up to {MAX_MAGNITUDE:g}", 'Apply "arcsinh" first.'
)
POSITIVE = make_open_domain(
    0, np.inf, "values above 0", 'Try "log1p" for zeros; "arcsinh" and "yeojohnson" take any value.'
)


def check_interval(
    name: str, value: Any, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> None:
    """Reject a parameter that is not two increasing numbers between `low` and `high`."""
    ends = list(value) if isinstance(value, tuple | list | np.ndarray) else []
    is_numeric = len(ends) == 2 and all(isinstance(end, int | float | Real) for end in ends)
    if not (is_numeric and low <= float(ends[0]) < float(ends[1]) <= high):
        limits = f" from {low} to {high}" if high < MAX_MAGNITUDE else ""
        raise UserError(f"{name} must be two increasing numbers{limits}, not {value!r}.")


def check_choice(name: str, value: Any, *choices: str) -> None:
    if not (isinstance(value, str) and value in choices):
        raise make_choice_error(name, value, choices)


def check_input_features(scaler: Any, data: ScalerInput) -> None:
    """Reject features that differ from those of `fit` in number, name or order."""
    if data.names != scaler.column_names_:
        from sklearn.utils.validation import validate_data

        try:  # scikit-learn's own warnings and messages, if all labels are strings
            validate_data(
                scaler, data.original, reset=False, skip_check_array=True, ensure_2d=False
            )
        except ValueError as error:
            raise UserError(str(error)) from None
    _check_features(scaler, data, [])


def check_output_features(scaler: Any, data: ScalerInput) -> None:
    """Check like `check_input_features`, but also accept the names that `transform` outputs."""
    _check_features(scaler, data, list(scaler.get_feature_names_out()) if data.names else [])


def _check_features(scaler: Any, data: ScalerInput, output_names: list[str]) -> None:
    n_features = scaler.n_features_in_
    if data.values.shape[1] != n_features:
        raise UserError(
            f"X has {data.values.shape[1]} features, but {type(scaler).__name__} is expecting "
            f"{n_features} features as input."
        )
    if not data.names or data.names in (scaler.column_names_, output_names):
        return
    # A scaler that was fitted without names still detects a permutation of 0, 1, 2, ...
    for expected in output_names, scaler.column_names_ or [str(j) for j in range(n_features)]:
        if expected is scaler.column_names_ or set(expected) == set(data.names):
            for j in range(n_features):
                if data.names[j] != expected[j]:
                    raise UserError(
                        f"{data.describe_column(j)} is at the index of {expected[j]!r}. The "
                        "feature names must be those that were passed to fit, in the same order."
                    )


def get_column_index(scaler: Any, column: Any) -> int:
    """Return the index of a fitted feature. An integer in range is an index, not a label."""
    names = scaler.column_names_ or []
    n_features = scaler.n_features_in_
    if isinstance(column, Integral) and -n_features <= int(column) < n_features:
        return int(column) % n_features
    if str(column) in names:
        is_unique = names.count(str(column)) == 1
        require(is_unique, f"Several columns are named {column!r}. Select one by its index.")
        return names.index(str(column))
    if names and not isinstance(column, Integral):
        raise make_choice_error("column", column, names)
    hint = "" if names else "It was fitted without column names. "
    raise UserError(f"The scaler has no column {column!r}. {hint}Use 0 to {n_features - 1}.")


def check_domain(
    data: ScalerInput, domain: Domain, formula_name: str, low: float, high: float
) -> None:
    """Reject input whose overall extremes, `low` and `high`, are outside `domain`."""
    if not (low < domain.low or high > domain.high):
        return
    minimum, maximum = compute_min_max(data.values)
    j = int(np.argmax((minimum < domain.low) | (maximum > domain.high)))
    value = maximum[j] if maximum[j] > domain.high else minimum[j]
    require(
        np.isfinite(value),
        f"{data.describe_column(j)} has infinity ({value}). Replace it with NaN to ignore it; if "
        'large values remain, use "robust" or "quantile".',
    )
    # scikit-learn's estimator checks match this phrase.
    prefix = "Negative values in data. " if value < 0 and value < domain.low else ""
    raise UserError(
        f"{prefix}{data.describe_column(j)} has {value:g}, but {formula_name} needs "
        f"{domain.description}. {domain.hint}"
    )


def check_resolution(data: ScalerInput, data_range: np.ndarray) -> None:
    """Reject a feature whose nonzero range is close to float64's underflow."""
    if (is_too_small := (data_range < MIN_RANGE) & (data_range > 0)).any():
        raise UserError(
            f"{data.describe_column(int(is_too_small.argmax()))} has a range below {MIN_RANGE:g}, "
            'too small for float64. Multiply it by a large constant first, or try "log".'
        )


def check_finite_output(data: ScalerInput, out: Any, formula_name: str) -> None:
    """Reject an output that overflowed."""
    minimum, maximum = compute_min_max(out)
    if (is_infinite := np.isinf(minimum) | np.isinf(maximum)).any():
        hint = "" if out.dtype == np.float64 else "convert to float64, "
        raise UserError(
            f"{data.describe_column(int(is_infinite.argmax()))} has a value for which "
            f'{formula_name} overflows {out.dtype}. Clip extreme values, {hint}or try "quantile".'
        )


def check_training_integers(data: ScalerInput, column: ColumnStatistics) -> None:
    """Reject large integers, such as IDs, that float64 would merge or round noticeably.

    Also correct `column.is_constant`, as differences between integers are never rounding error.
    """
    for j in np.flatnonzero(column.magnitude >= LARGE_INTEGER).tolist():
        if not (integers := _get_unique_integers(data, j)).size:
            continue
        column.is_constant[j] = column.raw_range[j] == 0
        if column.previous:  # earlier batches are unavailable, so assume the largest error
            spread = column.raw_range[j]
            error = np.spacing(column.magnitude[j]) // 2
        else:
            floats = integers.astype(np.float64)
            has_collisions = (floats[1:] == floats[:-1]).any()
            spread = 0 if has_collisions else np.ptp(np.percentile(floats, [25, 75]))
            error = _compute_rounding_error(integers) if len(integers) > 1 else 0
        if error > INTEGER_RTOL * spread:
            raise _make_precision_error(data, j, integers)


def check_new_integers(data: ScalerInput, data_min: np.ndarray, data_max: np.ndarray) -> None:
    """Reject large integers whose rounding is noticeable, given the training set's extremes."""
    column = ColumnStatistics(data.values, previous={"minimum": data_min, "maximum": data_max})
    for j in np.flatnonzero(column.magnitude >= LARGE_INTEGER).tolist():
        integers = _get_unique_integers(data, j)
        if _compute_rounding_error(integers) > INTEGER_RTOL * column.raw_range[j] > 0:
            raise _make_precision_error(data, j, integers)


def _get_unique_integers(data: ScalerInput, j: int) -> np.ndarray:
    """Return the sorted unique integers of column `j`, before their conversion to floats."""
    if data.is_sparse:  # never centered, so cancellation cannot amplify the rounding error
        return np.empty(0, int)
    values = get_original_column(data, j)
    if values.dtype == object:
        values = np.array([int(x) for x in values if isinstance(x, int | np.integer)], object)
    elif values.dtype.kind not in "iu" or values.itemsize < 8:
        return np.empty(0, int)
    values = np.sort(values)
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]


def _compute_rounding_error(integers: np.ndarray) -> float:
    """Return the largest absolute error of converting `integers` to float64."""
    if integers.dtype == object:
        return max((abs(value - int(float(value))) for value in integers), default=0)
    low_bits = integers % 2048  # the other 53 bits convert exactly
    errors = (integers - low_bits).astype(np.float64) - integers.astype(np.float64) + low_bits
    return abs(errors).max(initial=0)


def _make_precision_error(data: ScalerInput, j: int, integers: np.ndarray) -> UserError:
    return UserError(
        f"{data.describe_column(j)} has integers too large for float64 to represent precisely. "
        f"Subtract an offset such as {integers[0]} before scaling."
    )
