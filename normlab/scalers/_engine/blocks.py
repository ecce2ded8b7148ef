"""Apply a formula in blocks that fit the CPU cache.

numpy makes one pass through memory per operation. Applying all operations to one block before the
next makes one pass in total, and needs no input-sized temporary arrays. A formula is called as
`formula(x, out, ...)` and writes to `out`, which may be the same array as `x`.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from normlab.scalers._engine import sparse
from normlab.scalers._engine.inputs import ScalerInput

# All sizes are numbers of elements.
BLOCK_SIZE = 2**15  # 256 kB of float64
MAX_BLOCK_SIZE = 8 * BLOCK_SIZE
SMALL_INPUT_SIZE = 2**12  # an input up to this size is a single block
LONG_ROW_SIZE = 2**11  # numpy's overhead per row is negligible from this length
UFUNC_BUFFER_SIZE = 2**9  # numpy copies rows shorter than its buffer, which is slower here
ALL_COLUMNS = slice(None)

type ColumnIndex = slice | np.ndarray


def map_elements(
    formula: Callable, data: ScalerInput, *parameters: np.ndarray, in_place: bool = False
) -> Any:
    """Apply `formula(x, out, *parameters)`, with the per-feature parameters sliced to match `x`.

    The arithmetic is in the parameters' dtype. Of a sparse matrix, only stored values are mapped.
    A formula that works `in_place` allocates no temporary arrays, so it gets the largest blocks.
    """
    X = data.values
    dtype = parameters[0].dtype if parameters else np.float64
    out = sparse.allocate_like(X) if data.is_sparse else X if data.is_copy else np.empty_like(X)
    blocks: Any = [(X, out, parameters)]
    if data.is_sparse or X.size > SMALL_INPUT_SIZE:
        blocks = _iter_formula_arguments(X, out, parameters, in_place and X.dtype == dtype)
    for block, out_block, block_parameters in blocks:
        if data.bounds:
            data.check_bounds(block)
        if block.dtype == dtype:
            formula(block, out_block, *block_parameters)
        else:
            formula(upcast := block.astype(dtype), upcast, *block_parameters)
            out_block[...] = upcast
    return out


def _iter_formula_arguments(X: Any, out: Any, parameters: tuple, in_place: bool) -> Iterator[tuple]:
    """Yield `(block of X, block of out, parameters of the block's columns)`."""
    if not isinstance(X, np.ndarray):
        for stored in make_slices(len(X.data), 1, 4 * BLOCK_SIZE):
            sliced = [sparse.broadcast_to_stored(X, values, stored) for values in parameters]
            yield X.data[stored], out.data[stored], sliced
        return
    block_size = MAX_BLOCK_SIZE if in_place else choose_block_size(X)
    sliced_columns = ALL_COLUMNS
    block_parameters = parameters
    for columns, block, out_block in iter_blocks(block_size, X, out):
        if columns is not sliced_columns:
            sliced_columns = columns
            block_parameters = tuple(values[columns] for values in parameters)
        yield block, out_block, block_parameters


def map_rows(formula: Callable, data: ScalerInput, dtype: Any, min_rows: int = 1) -> Any:
    """Apply `formula(x, out)` to blocks of complete rows. The formula must check the bounds."""
    X = data.values
    out = X if data.is_copy else np.empty_like(X)
    min_rows = max(min_rows, 128 if _is_column_major(X) else 1)
    for rows in make_slices(len(X), X.shape[1], max(choose_block_size(X), min_rows * X.shape[1])):
        if X.dtype == dtype:
            formula(X[rows], out[rows])
        else:
            formula(upcast := X[rows].astype(dtype), upcast)
            out[rows] = upcast
    return out


def map_columns(formula: Callable, data: ScalerInput) -> Any:
    """Store `formula(features, columns)`, where `features` is a float64 `X[rows, columns].T`."""
    X = data.values
    if data.is_sparse:
        data.check_bounds(X.data)
        return sparse.map_columns(formula, X)
    out = X if data.is_copy else np.empty_like(X)
    for rows in make_slices(len(X), 1, BLOCK_SIZE // 2):
        for columns, features in iter_transposed(X[rows], np.float64):
            data.check_bounds(features)
            for group in make_slices(len(features), features.shape[1], BLOCK_SIZE // 2):
                start = columns.start + group.start
                stop = start + len(features[group])
                features[group] = formula(features[group], slice(start, stop))
            out[rows, columns] = features.T
    return out


def map_rows_with_reductions(formula: Callable, data: ScalerInput, dtype: Any) -> Any:
    """Apply `formula(x, out, rows)`, where `rows` is the `DenseRows` or `SparseRows` of `x`."""
    if not data.is_sparse:
        return map_rows(lambda x, out: formula(x, out, DenseRows(x)), data, dtype)
    X = data.values.tocsr()
    out = sparse.allocate_like(X)
    for rows in make_slices(X.shape[0], X.nnz // X.shape[0] + 1, 4 * BLOCK_SIZE):
        indptr = X.indptr[rows.start : rows.stop + 1]
        stored = slice(indptr[0], indptr[-1])
        if stored.start < stored.stop:
            formula(X.data[stored].astype(dtype, copy=False), out.data[stored], SparseRows(indptr))
    return out


class DenseRows:
    """Row-wise reductions of a dense block, each in the fastest way for its memory layout."""

    def __init__(self, block: np.ndarray) -> None:
        self.n_features = block.shape[1]
        self.is_column_major = _is_column_major(block)
        # For short rows, numpy's overhead per row exceeds the arithmetic.
        self.is_short = self.n_features <= 32 and not self.is_column_major

    def sum(self, x: np.ndarray) -> np.ndarray:
        return x @ np.ones(self.n_features, x.dtype) if self.is_short else np.einsum("ij->i", x)

    def sum_squares(self, x: np.ndarray) -> np.ndarray:
        if self.is_short:
            return self.sum(np.square(x))
        # BLAS threads longer rows, which makes the last digit depend on the thread count.
        use_blas = not self.is_column_major and self.n_features <= 10_000
        return np.vecdot(x, x) if use_blas else np.einsum("ij,ij->i", x, x)

    def max(self, x: np.ndarray) -> np.ndarray:
        return (np.asfortranarray(x) if self.is_short else x).max(axis=1)

    def broadcast(self, per_row: np.ndarray) -> np.ndarray:
        """Reshape one value per row, so that it broadcasts against the block."""
        if self.is_short:
            return per_row.repeat(self.n_features).reshape(-1, self.n_features)
        return per_row[:, None]

    def select(self, x: np.ndarray, row_mask: np.ndarray) -> np.ndarray:
        return x[row_mask]


class SparseRows:
    """The operations of `DenseRows`, on the stored values of the non-empty rows of a CSR matrix."""

    def __init__(self, indptr: np.ndarray) -> None:
        lengths = np.diff(indptr)
        non_empty = np.flatnonzero(lengths)
        self.starts = indptr[non_empty] - indptr[0]
        self.lengths = lengths[non_empty]

    def sum(self, x: np.ndarray) -> np.ndarray:
        return np.add.reduceat(x, self.starts)

    def sum_squares(self, x: np.ndarray) -> np.ndarray:
        return self.sum(np.square(x))

    def max(self, x: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(x, self.starts)

    def broadcast(self, per_row: np.ndarray) -> np.ndarray:
        return per_row.repeat(self.lengths)

    def select(self, x: np.ndarray, row_mask: np.ndarray) -> np.ndarray:
        return x[self.broadcast(row_mask)]


def iter_blocks(block_size: int, X: np.ndarray, *others: np.ndarray) -> Iterator[tuple]:
    """Yield `(columns, block of X, same block of each other array)`, covering each value once.

    `columns` maps the block's columns to those of `X`. It has repeats if short rows were
    concatenated into long ones.
    """
    arrays = (X, *others)
    n_samples, n_features = X.shape
    if _is_column_major(X):
        for columns in make_slices(n_features, n_samples, block_size):
            for rows in make_slices(n_samples, 1, block_size):
                yield columns, *(array[rows, columns] for array in arrays)
        return
    n_joined = max(1, min(LONG_ROW_SIZE, X.size // 64) // n_features)  # rows per long row
    n_joined = n_joined if all(array.flags.c_contiguous for array in arrays) else 1
    stop = n_samples - n_samples % n_joined
    tiled = np.arange(n_features)[None].repeat(n_joined, 0).ravel() if n_joined > 1 else ALL_COLUMNS
    reshaped = [array[:stop].reshape(-1, n_joined * n_features) for array in arrays]
    for rows in make_slices(stop // n_joined, n_joined * n_features, block_size):
        yield tiled, *(array[rows] for array in reshaped)
    if stop < n_samples:
        yield ALL_COLUMNS, *(array[stop:] for array in arrays)


def accumulate(ufunc: np.ufunc, totals: np.ndarray, columns: ColumnIndex, values: Any) -> None:
    """Combine the per-column `values` of one block from `iter_blocks` into `totals`."""
    if isinstance(columns, slice):
        ufunc(totals[columns], values, out=totals[columns])
    else:
        ufunc(totals, ufunc.reduce(values.reshape(-1, len(totals))), out=totals)


def iter_transposed(X: np.ndarray, dtype: Any = None) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield `(columns, a contiguous copy of X[:, columns].T)`. The copies share one buffer."""
    n_samples, n_features = X.shape
    # A row-major array is read by cache lines, so adjacent columns are copied together.
    min_columns = 1 if _is_column_major(X) else min(16, -(-n_features // 2))
    groups = make_slices(n_features, n_samples, max(BLOCK_SIZE, min_columns * n_samples))
    buffer = np.empty(X[:, groups[0]].shape[::-1], dtype or np.promote_types(X.dtype, np.float32))
    for columns in groups:
        block = X[:, columns]
        features = buffer[: block.shape[1]]
        for rows in make_slices(n_samples, min_columns * 2):
            features[:, rows] = block[rows].T
        yield columns, features


def choose_block_size(X: np.ndarray) -> int:
    """Use larger blocks for larger inputs: less Python overhead, and still little memory."""
    return min(max(2 * BLOCK_SIZE, X.size // 16), MAX_BLOCK_SIZE)


def make_slices(n_rows: int, row_size: int, block_size: int = BLOCK_SIZE) -> list[slice]:
    """Split `n_rows` rows of `row_size` elements into slices of about `block_size` elements."""
    step = max(1, block_size // row_size)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def fill_missing(block: np.ndarray) -> np.ndarray:
    """Return a copy with 0 for NaN."""
    filled = block.copy(order="K")
    np.copyto(filled, 0, where=np.isnan(block))
    return filled


def sum_products(*factors: np.ndarray) -> np.ndarray:
    """Sum the elementwise product over axis 0, without BLAS, whose rounding depends on threads."""
    return np.einsum(",".join(["ij"] * len(factors)) + "->j", *factors)


def _is_column_major(X: np.ndarray) -> bool:
    return X.shape[1] == 1 or abs(X.strides[0]) < abs(X.strides[1])
