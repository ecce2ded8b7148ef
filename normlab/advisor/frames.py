"""Convert any table-like input to a DataFrame, and its cells to features."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cache
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from normlab.advisor.target import normalize_label
from normlab.errors import require
from normlab.formatting import format_list
from normlab.tables.columns import MAX_CATEGORY_COUNT, find_column
from normlab.tables.io.conversion import check_same_unit, convert_frame
from normlab.tables.io.number_parsing import MISSING_TOKENS, find_unit
from normlab.tables.io.source import MAX_COLUMNS

MAX_CELLS = 100_000_000


class RawRows(TransformerMixin, BaseEstimator):  # pickles pin its module and its attributes
    """Select columns by name, and parse their cells as `compare` did. It is stateless.

    Parameters
    ----------
    numbers : sequence of str
        The numeric features. They become floats, with NaN for a missing value.
    categories : sequence of str, default=()
        The categorical features. They become strings, with "" for a missing value.
    missing : mapping of str to sequence, default=None
        The missing-value codes of each column.
    units : mapping of str to str, default=None
        The unit of each numeric feature. A number in another unit raises `UserError`.

    Examples
    --------
    >>> X = pd.DataFrame({"id": [1, 2], "price": ["$1,200", "-999"], "floor": [3, None]})
    >>> reader = RawRows(["price"], ["floor"], {"price": [-999]}, {"price": "$"})
    >>> reader.transform(X).to_dict("list")
    {'price': [1200.0, nan], 'floor': ['3', '']}
    """

    def __init__(
        self,
        numbers: Sequence[str],
        categories: Sequence[str] = (),
        missing: Mapping[str, Sequence[Any]] | None = None,
        units: Mapping[str, str] | None = None,
    ) -> None:
        self.numbers = numbers
        self.categories = categories
        self.missing = missing
        self.units = units

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing, and return the transformer."""
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return a DataFrame of shape (n_samples, len(numbers) + len(categories))."""
        table = convert_to_frame(X)
        missing = self.missing or {}
        removed_units = table.attrs.get("units", {})  # recorded by read_table
        table.attrs = {}
        names = [*self.numbers, *self.categories]
        input_names = [find_column(table, name) for name in names]
        table = table[input_names].set_axis(names, axis=1)
        for name, input_name, dtype in zip(self.numbers, input_names, table.dtypes, strict=False):
            unit = (self.units or {}).get(name, "")
            if dtype.kind == "O":
                table[name] = _strip_unit(table[name], unit, missing.get(name, ()))
            elif input_name in removed_units:
                source = "the new rows' attrs['units']"
                check_same_unit(name, unit, removed_units[input_name], source)
        codes = {name: missing[name] for name in self.numbers if name in missing}
        numeric = _parse_numbers(table[list(self.numbers)], codes)
        labels = {key: _parse_labels(table[key], missing.get(key, ())) for key in self.categories}
        return pd.concat([numeric, pd.DataFrame(labels, dtype=object)], axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def _strip_unit(column: pd.Series, unit: str, missing_codes: Collection[Any]) -> pd.Series:
    """Remove `unit` from each cell separately, so that the result is independent of other rows."""

    @cache
    def strip_cell(cell: str) -> str | None:
        if cell.lower() in missing_codes:
            return None
        actual_unit = find_unit(cell)
        check_same_unit(column.name, unit, actual_unit, "the new rows")
        return cell.removesuffix(actual_unit)

    return column.astype(object).map(lambda x: strip_cell(x.strip()) if isinstance(x, str) else x)


def _parse_numbers(table: pd.DataFrame, codes: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """Convert to floats. As in scikit-learn, float32 stays float32."""
    float_dtype = np.float32 if (table.dtypes == np.float32).all() else np.float64
    names = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
    if names or codes:
        table = table.astype(dict.fromkeys(names, object))
        table = convert_frame(table, as_number=names, missing=codes)
        table[names] = table[names].apply(pd.to_numeric, errors="coerce")  # if no cell is a number
    values = table.to_numpy(float_dtype, na_value=np.nan)
    return pd.DataFrame(np.where(np.isinf(values), np.nan, values), columns=table.columns)


def _parse_labels(column: pd.Series, missing_codes: Collection[Any]) -> np.ndarray:
    """Convert to strings, so that 3, 3.0 and " 3" are one category regardless of other rows."""
    if column.dtype == object:
        column = column.map(lambda cell: cell if isinstance(cell, Hashable) else str(cell))
    indices, uniques = pd.factorize(column)  # the index of NaN is -1
    missing_labels = set(map(_format_label, [*MISSING_TOKENS, *missing_codes]))
    labels = [*map(_format_label, uniques.tolist()), ""]
    return np.array(["" if x.lower() in missing_labels else x for x in labels], object)[indices]


def _format_label(cell: Any) -> str:
    is_integer = isinstance(cell, float) and cell.is_integer()
    return normalize_label(str(int(cell) if is_integer else cell))


def convert_to_frame(X: Any) -> pd.DataFrame:
    """Return `X` as a DataFrame with string column names and a default index."""
    if not hasattr(X, "shape"):
        has_keys = isinstance(X, dict) or (isinstance(X, list) and X and isinstance(X[0], dict))
        X = pd.DataFrame(X) if has_keys else np.array(X, dtype=object)
    require(
        len(X.shape) == 2,
        f"X must have shape (n_samples, n_features), but has shape {X.shape}. "
        "For one feature, pass X.reshape(-1, 1) or frame[[name]].",
    )
    n_rows, n_columns = X.shape
    require(
        n_columns <= MAX_COLUMNS and n_rows * n_columns <= MAX_CELLS,
        f"The dataset has {n_rows:,} rows and {n_columns:,} columns; the maximum is "
        f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Pass a subset.",
    )
    table = pd.DataFrame(X.toarray() if sparse.issparse(X) else _convert_to_pandas(X))
    table = table.set_axis(list(map(str, table.columns)), axis=1).reset_index(drop=True)
    table.attrs = X.attrs if isinstance(X, pd.DataFrame) else {}  # recorded by read_table
    duplicates = format_list(table.columns[table.columns.duplicated()].unique())
    require(not duplicates, f"More than one column is named {duplicates}. Rename them.")
    require(all(dtype.kind != "c" for dtype in table.dtypes), "Complex numbers cannot be scaled.")
    return table


def convert_to_series(values: Any, name: str, n_rows: int) -> pd.Series:
    """Return the argument called `name` as a Series. Rows are matched by position."""
    values = _convert_to_pandas(values)
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    shape = np.shape(values)
    require(
        shape in ((n_rows,), (n_rows, 1)),
        f"{name} must have one value for each of the {n_rows:,} rows, but has shape {shape}.",
    )
    column = pd.Series(np.ravel(values) if len(shape) == 2 else values).reset_index(drop=True)
    column = column.rename(name if column.name in (None, "") else str(column.name))
    if column.dtype.kind != "O":
        return column
    parsed = convert_frame(column.to_frame()).iloc[:, 0]
    is_text = pd.api.types.infer_dtype(column) == "string"
    has_labels = is_text and parsed.nunique() <= MAX_CATEGORY_COUNT
    return column.where(parsed.notna()) if has_labels else parsed  # the label "1" must stay "1"


def _convert_to_pandas(data: Any) -> Any:
    """Convert a polars or pyarrow frame or column through numpy, so pyarrow is not required."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return data
    data = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(data, nw.DataFrame):
        return pd.DataFrame({name: _convert_to_pandas(data[name]) for name in data.columns})
    if isinstance(data, nw.Series):
        dtype = "category" if data.dtype in (nw.Categorical, nw.Enum) else None
        return pd.Series(data.to_numpy(), dtype=dtype, name=data.name)
    return data
