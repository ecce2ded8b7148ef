"""Whitening, in which each output depends on all features of a sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from normlab.scalers._engine.base import Scaler
from normlab.scalers._engine.blocks import BLOCK_SIZE, fill_missing, make_slices, map_rows
from normlab.scalers._engine.inputs import ScalerInput
from normlab.scalers._engine.rounding import EPSILON
from normlab.scalers._engine.sklearn_compat import DerivedAttribute
from normlab.scalers._engine.statistics import ColumnStatistics
from normlab.scalers._engine.validation import check_choice


class WhitenScaler(Scaler):
    """Decorrelate and standardize the features, so that their sample covariance is the identity.

    Parameters
    ----------
    method : {"zca", "pca"}, default="zca"
        "pca" outputs the principal components. "zca" rotates them back, so that each output is as
        close as possible to its input feature.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
    whitening_, coloring_ : ndarray of shape (n_features, n_features)
        The output is `(X - mean_) @ whitening_`. `coloring_` is the inverse matrix.

    Examples
    --------
    >>> X = [[1, 10], [2, 30], [3, 20], [4, 50]]
    >>> np.cov(WhitenScaler().fit_transform(X).T).round(9) + 0
    array([[1., 0.],
           [0., 1.]])

    A direction with zero training variance is preserved: a constant feature is only shifted.

    >>> scaler = WhitenScaler().fit([[1, 5], [2, 5], [3, 5]])
    >>> scaler.transform([[3, 9]]), scaler.inverse_transform([[1, 4]])
    (array([[1., 4.]]), array([[3., 9.]]))
    """

    family = "across columns"
    formula = "(row − mean) · covariance^(−½)"
    output_range = "mean 0, sd 1, uncorrelated"
    outliers = "distort the covariance, and so every feature"
    use_when = "correlated features slow gradient descent or count twice in a distance"
    sklearn_equivalent = "PCA(whiten=True)"
    accepts_sparse = True  # the output is dense

    mean_ = DerivedAttribute(lambda self: self.center_)

    def __init__(self, method: str = "zca") -> None:
        self.method = method

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the input names for "zca", and pc1, pc2, ... for "pca"."""
        names = super().get_feature_names_out(input_features)
        if self.method == "zca":
            return names
        return np.array([f"pc{k + 1}" for k in range(len(names))], object)

    def _estimate_parameters(self, column: ColumnStatistics) -> None:
        if not isinstance(column.X, np.ndarray):
            column = ColumnStatistics(column.X.toarray(), column.weights)
        _, self.center_, self.center_remainder_, _ = column.moments
        # The varying features are whitened together. The others are only shifted.
        varying = column.deviation > 0
        outputs = varying if self.method == "zca" else np.sort(varying)[::-1]
        std = column.replace_zero_spread(np.nan_to_num(column.deviation))
        self.whitening_, self.coloring_ = np.zeros((2, len(std), len(std)))
        self.whitening_[~varying, ~outputs] = 1 / std[~varying]
        self.coloring_[~outputs, ~varying] = std[~varying]
        if varying.any():
            component_std, components = self._compute_components(column, varying)
            whitening, coloring = self._compute_matrices(component_std, components, std[varying])
            self.whitening_[np.ix_(varying, outputs)] = whitening
            self.coloring_[np.ix_(outputs, varying)] = coloring

    def _compute_components(self, column: ColumnStatistics, varying: np.ndarray) -> tuple:
        """Return the std and direction of each principal component of the z-scores."""
        std = column.deviation[varying]
        counts: Any = np.ones(len(column.X)) if column.counts is None else column.counts
        R = np.empty((0, len(std)))
        n_samples = 0.0
        for rows in make_slices(len(column.X), len(std), max(BLOCK_SIZE, 4 * len(std) ** 2)):
            centered = column.X[rows] - self.center_ - self.center_remainder_
            is_empty = np.isnan(centered).all(axis=1)
            n_samples += counts[rows][~is_empty].sum()
            Z = fill_missing(centered[:, varying] / std)
            Z = Z * np.sqrt(counts[rows, None])
            # QR avoids forming the covariance, which would square the condition number.
            stacked = np.vstack([R, Z])
            R = np.linalg.qr(stacked, mode="r")
        _, component_std, components = np.linalg.svd(R / np.sqrt(max(n_samples - 1, 1)), False)
        # Discard the components that are only rounding error.
        rounding_error = np.finfo(column.X.dtype).eps * column.magnitude[varying] / std
        tol = np.minimum(abs(components) @ rounding_error, 1e-3) + 1e3 * EPSILON * component_std[0]
        return component_std[component_std > tol], components[component_std > tol]

    def _compute_matrices(self, component_std: Any, components: Any, std: np.ndarray) -> tuple:
        """Return the whitening matrix of the varying features, and its inverse."""
        # Whiten the z-scores, in which no feature's units dominate the others.
        whitening = (components / std).T / component_std
        coloring = component_std[:, None] * components * std
        # Rotate to the axes of the raw features. A rotation preserves the identity covariance.
        rotation, _, axes = np.linalg.svd(coloring, full_matrices=False)
        if self.method == "zca":
            rotation = rotation @ axes
        else:  # each axis has a positive largest entry, as in scikit-learn
            rotation *= np.sign(axes[np.arange(len(axes)), abs(axes).argmax(axis=1)])
            axes = np.eye(*axes.shape)
            rotation = rotation @ axes
        # The zero-variance directions fill the remaining outputs, as z-scores.
        null_map = _compute_null_space(components).T @ _compute_null_space(axes)
        whitening = whitening @ rotation + null_map / std[:, None]
        return whitening, rotation.T @ coloring + null_map.T * std

    def _apply_formula(self, data: ScalerInput) -> Any:
        def forward(x: np.ndarray, out: np.ndarray) -> None:
            data.check_bounds(x)
            centered = x - self.center_
            centered -= self.center_remainder_
            is_missing = np.isnan(centered)
            if not is_missing.any():
                np.matmul(centered, self.whitening_, out=out)
                return
            out[:] = fill_missing(centered) @ self.whitening_
            if self.method == "pca":  # every component depends on every feature
                is_missing = (is_missing & ~np.isnan(self.center_)).any(axis=1)
            out[is_missing] = np.nan

        return map_rows(forward, _to_dense(data), np.float64, min_rows=256)

    def _apply_inverse_formula(self, data: ScalerInput) -> Any:
        def backward(y: np.ndarray, out: np.ndarray) -> None:
            is_missing = np.isnan(y)
            out[:] = y
            if self.method == "zca":
                self._impute_outputs(out, is_missing)
            out[:] = out @ self.coloring_ + self.center_remainder_ + self.center_
            out[is_missing] = np.nan

        return map_rows(backward, _to_dense(data), np.float64, min_rows=256)

    def _impute_outputs(self, Y: np.ndarray, is_missing: np.ndarray) -> None:
        """Replace each NaN in `Y` by the output whose inverse is that feature's mean."""
        Y[is_missing] = 0
        is_unknown = is_missing & self.coloring_.any(axis=0)
        for i in np.flatnonzero(is_unknown.any(axis=1)):
            coloring = self.coloring_[:, is_unknown[i]]
            coloring = coloring / abs(coloring).max(axis=0)
            Y[i, is_unknown[i]] = np.linalg.lstsq(coloring[is_unknown[i]].T, -Y[i] @ coloring)[0]

    def _summarize_features(self) -> dict[str, np.ndarray]:
        return {"center": self.center_, "spread": np.hypot.reduce(self.coloring_, axis=0)}

    def _check_parameters(self) -> None:
        check_choice("method", self.method, "zca", "pca")


def _compute_null_space(axes: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis, as rows, of the complement of the rows of `axes`."""
    return np.linalg.qr(axes.T, mode="complete").Q.T[len(axes) :]


def _to_dense(data: ScalerInput) -> ScalerInput:
    if not data.is_sparse:
        return data
    return replace(data, values=data.values.toarray(), is_copy=True, is_sparse=False)
