"""Convert arrays, DataFrames and sparse matrices to a 2-D matrix of floats, and back."""

import sys
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Any

import numpy as np

from normlab.errors import UserError, require

MISSING_TYPE_NAMES = {"NoneType", "NAType", "NaTType"}  # by name, as pandas is optional


class OutOfBoundsError(Exception):
    """A value is outside `ScalerInput.bounds`, so the whole input must be validated."""


@dataclass(slots=True)
class ScalerInput:
    """The input as floats, with the metadata that outputs and error messages need."""

    values: Any  # an array or sparse matrix of shape (n_samples, n_features)
    original: Any  # what the caller passed
    labels: list[Any] | None = None  # a DataFrame's column labels, unless they are 0, 1, 2, ...
    names: list[str] | None = None  # the labels as strings
    original_shape: tuple[int, ...] | None = None  # set if the input is not 2-D
    sample_weight: np.ndarray | None = None
    is_copy: bool = False  # whether `values` may be overwritten
    is_sparse: bool = False
    previous_step: str = ""  # in a chain, the step that produced `values`
    bounds: tuple[float, float] | None = None  # set while `values` are not yet validated

    def describe_column(self, j: int) -> str:
        """Return the phrase that names column `j` at the start of an error message."""
        column = f"Column {self.names[j]!r}" if self.names else f"Column {j}"
        return f"{column}, after {self.previous_step}," if self.previous_step else column

    def restore_shape(self, out: Any) -> Any:
        return out.reshape(self.original_shape) if self.original_shape else out

    def check_bounds(self, block: np.ndarray) -> None:
        """Check a block while it is in the CPU cache, which saves a pass through memory."""
        if not (self.bounds and block.size):
            return
        low, high = self.bounds
        # On long float64 rows, the norm bounds all values in one pass. BLAS threads longer rows.
        has_long_rows = block.strides[-1] == block.itemsize == 8 and 256 < block.shape[-1] < 10_000
        if has_long_rows and low == -high and np.vecdot(block, block).max() < high * high:
            return
        if float(np.fmin.reduce(block, None)) < low or float(np.fmax.reduce(block, None)) > high:
            raise OutOfBoundsError


def convert_input(X: Any, *, allow_1d: bool = False) -> ScalerInput:
    """Convert `X` to floats, with NaN for every kind of missing value. `X` is not modified.

    The last axis indexes the features. With `allow_1d`, a 1-D input is a single feature.
    """
    data = ScalerInput(None, X)
    if hasattr(X, "tocsr"):
        _convert_sparse(X, data)
    elif not hasattr(type(X), "columns"):
        _convert_array(X, data, allow_1d)
    elif _is_pandas_dataframe(X):
        _convert_pandas(X, data)
    else:
        _convert_other_dataframe(X, data)
    return data


def convert_sample_weight(sample_weight: Any, data: ScalerInput) -> np.ndarray:
    """Return a weight for each row of `data.values`. A sequence's or image's rows share one."""
    n_rows = data.values.shape[0]
    n_samples = data.original_shape[0] if data.original_shape else n_rows
    try:
        weights = np.asarray(sample_weight, np.float64)
    except TypeError, ValueError:
        raise UserError("sample_weight must contain numbers, one per sample.") from None
    require(
        weights.shape in ((), (n_samples,)),
        f"sample_weight has shape {weights.shape}; expected ({n_samples},), one weight per sample.",
    )
    require(
        np.isfinite(weights.sum()) and weights.min() >= 0,
        "sample_weight has a negative, missing or infinite value. Use 0 to exclude a sample.",
    )
    require(weights.any(), "Every sample weight is zero. At least one must be positive.")
    return np.broadcast_to(weights, n_samples).repeat(n_rows // n_samples)


def get_original_column(data: ScalerInput, j: int) -> np.ndarray:
    """Return column `j` as it was before the conversion to floats."""
    X = data.original
    if _is_pandas_dataframe(X):
        return X.iloc[:, j].dropna().to_numpy()
    if hasattr(type(X), "columns"):
        series = _to_narwhals(X)[:, j].drop_nulls()
        return series.to_numpy() if series.dtype.is_float() else np.fromiter(series.to_list(), "O")
    array = np.asarray(X, object if isinstance(X, list | tuple) else None)
    return array.reshape(data.values.shape)[:, j]


def make_dataframe(values: np.ndarray, library: str, names: list[str] | None, X: Any) -> Any:
    """Wrap `values` in the DataFrame type that `set_output` requests, with the index of `X`."""
    values = values.reshape(len(values), -1)
    labels = [f"x{j}" for j in range(values.shape[1])] if names is None else names
    if library == "polars":
        import polars

        return polars.DataFrame(values, schema=labels, orient="row")
    import pandas as pd

    index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
    return pd.DataFrame(values, index, labels, copy=False)


def _convert_array(X: Any, data: ScalerInput, allow_1d: bool) -> None:
    try:
        array = np.asarray(X)
    except ValueError:
        raise UserError("The rows of X differ in length. Use None for missing values.") from None
    is_numeric = array.dtype.kind in "fiub"
    if not is_numeric and isinstance(X, list | tuple):
        array = np.asarray(X, object)  # otherwise one string converts every column to strings
    if array.ndim != 2 or not array.size:
        data.original_shape = array.shape
        array = array[:, None] if allow_1d and array.ndim == 1 else array
        _check_shape(array.shape)
        array = array.reshape(-1, array.shape[-1])
    if array.dtype == np.float64:
        data.values = array
    elif is_numeric:
        data.values = array.astype(_get_float_dtype(array.dtype), copy=False)
    else:
        data.values = np.column_stack([_convert_objects(x, data, j) for j, x in enumerate(array.T)])
    data.is_copy = data.values is not array
    if type(X) is not np.ndarray and isinstance(X, np.ma.MaskedArray):
        data.values = np.where(np.ma.getmaskarray(X).reshape(array.shape), np.nan, data.values)


def _convert_sparse(X: Any, data: ScalerInput) -> None:
    """Convert to CSR, unless `X` is CSC, and sum duplicate entries."""
    _check_shape(X.shape)
    require(X.ndim == 2, "Sparse input must be 2-D. Pass X.toarray().")
    require(X.dtype.kind != "c", "Complex data not supported. Scale abs(X) or X.real.")
    X = (X if X.format == "csc" else X.tocsr()).astype(_get_float_dtype(X.dtype), copy=False)
    # The indices may only be unsorted. Transposing tests for duplicates faster than sorting does.
    if not X.has_canonical_format and not X.T.asformat(X.format).has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    data.values = X
    data.is_sparse = True


def _convert_pandas(X: Any, data: ScalerInput) -> None:
    """Bypass narwhals, which rejects duplicate labels and takes longer than the scaling."""
    _check_shape(X.shape)
    labels = X.columns.tolist()
    if set(map(type, labels)) == {str}:
        data.labels = data.names = labels
    elif labels != list(range(len(labels))):
        data.labels = labels
        data.names = list(map(str, labels))
    dtypes = set(X.dtypes.tolist())
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes):
        dtype = _get_float_dtype(np.result_type(*dtypes))
        data.values = X.to_numpy(dtype)
        # pandas returns a view or a copy. A large copy is worth reusing for the output.
        if data.values.size > 2**15 and data.values.flags.writeable:
            data.is_copy = not np.may_share_memory(data.values, X.iloc[:1].to_numpy(dtype))
        return
    is_float32 = all(str(dtype).lower() == "float32" for dtype in dtypes)
    data.values = np.empty(X.shape, np.float32 if is_float32 else np.float64, order="F")
    data.is_copy = True
    for j, (_, series) in enumerate(X.items()):
        if series.dtype.kind in "fiub":
            data.values[:, j] = series.to_numpy(np.float64, na_value=np.nan)
        else:
            data.values[:, j] = _convert_objects(series.to_numpy(), data, j)


def _convert_other_dataframe(X: Any, data: ScalerInput) -> None:
    """Convert a polars or pyarrow table, or any other that narwhals supports."""
    frame = _to_narwhals(X)
    _check_shape(frame.shape)
    data.original = frame.to_native()
    data.labels = data.names = frame.columns
    if all(map(_is_numpy_numeric, set(frame.schema.dtypes()))):
        array = frame.to_numpy()
        data.values = array.astype(_get_float_dtype(array.dtype), copy=False)
        owns_data = data.values.flags.owndata or frame.implementation.is_polars()
        data.is_copy = owns_data and data.values.flags.writeable  # polars' views are read-only
        return
    data.values = np.empty(frame.shape, order="F")
    data.is_copy = True
    for j, series in enumerate(frame.iter_columns()):
        if _is_numpy_numeric(series.dtype) or series.dtype.is_boolean():
            data.values[:, j] = series.to_numpy()
        else:
            data.values[:, j] = _convert_objects(np.fromiter(series.to_list(), object), data, j)


def _convert_objects(values: np.ndarray, data: ScalerInput, j: int) -> np.ndarray:
    """Convert the `values` of column `j`, which may be any Python objects, to float64."""
    types = dict.fromkeys(map(type, values))
    missing_types = {cls for cls in types if cls.__name__ in MISSING_TYPE_NAMES}
    for cls in types:
        if cls not in missing_types and (reason := _describe_invalid_type(cls)):
            example = next(value for value in values if type(value) is cls)
            raise UserError(f"{data.describe_column(j)} has {str(example)[:40]!r}, {reason}")
    if missing_types:
        values = np.where([type(value) in missing_types for value in values], np.nan, values)
    try:
        return values.astype(np.float64)
    except OverflowError:
        raise UserError(f"{data.describe_column(j)} has a number too large for float64.") from None
    except (TypeError, ValueError) as error:  # scikit-learn's checks expect the original type
        raise type(error)(f"{data.describe_column(j)} has a non-numeric value: {error}") from None


def _describe_invalid_type(cls: type) -> str:
    """Return why values of this type cannot be scaled, or "" if they may be numbers."""
    if issubclass(cls, str | bytes):
        return (
            "which is text. Convert the column with pandas.to_numeric, encode it with "
            "scikit-learn's OneHotEncoder, or drop it."
        )
    if issubclass(cls, date | time | timedelta | np.datetime64 | np.timedelta64):
        return 'which is a time. Convert it to days or seconds, then use "standard" or "minmax".'
    if issubclass(cls, complex | np.complexfloating):
        return "which is complex. Complex data not supported: scale abs(X) or X.real."
    return ""


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 and shape[0] and not shape[1]:
        raise UserError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if 0 in shape:
        raise UserError(f"X is empty (shape={shape}). At least one sample is required.")
    if len(shape) < 2:
        raise UserError(
            f"X must be 2-D, not {'1-D' if shape else 'a scalar'}. Reshape your data: use "
            "np.reshape(x, (-1, 1)) or df[['name']] for one feature, and [x] for one sample."
        )


def _get_float_dtype(dtype: np.dtype) -> np.dtype:
    """Preserve float16 and float32, and use float64 for every other dtype."""
    return np.dtype(dtype.char if dtype.char in "ef" else "d")


def _is_pandas_dataframe(X: Any) -> bool:
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def _is_numpy_numeric(dtype: Any) -> bool:
    return (dtype.is_float() or dtype.is_integer()) and "128" not in str(dtype)


def _to_narwhals(X: Any) -> Any:
    import narwhals

    frame = narwhals.from_native(X, pass_through=True)
    if frame is X and hasattr(X, "__arrow_c_stream__"):
        frame = narwhals.from_arrow(X, backend="pyarrow")
    if not isinstance(frame, narwhals.DataFrame):
        raise UserError(
            f"X must be in memory, not a {type(X).__name__}. Collect or compute it first, as an "
            "array or a pandas, polars or pyarrow table."
        )
    return frame
