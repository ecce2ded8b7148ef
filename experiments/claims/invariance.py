"""Test whether a model is invariant to a transform: transform all samples, refit, and compare."""

import warnings
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.base import BaseEstimator, clone, is_clusterer
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import NearestNeighbors

from normlab.datasets import Dataset
from normlab.errors import require
from normlab.model_selection.benchmark import discretize_target
from normlab.model_selection.cross_validation import scale_split
from normlab.model_selection.splitters import make_random_splits

type Transform = Callable[[np.ndarray], np.ndarray]

MAX_SAMPLES = 600  # testing every model against every transform takes hundreds of fits


def convert_to_classification(dataset: Dataset) -> Dataset:
    """Return `dataset` with class labels. Raise `UserError` unless every class can be split."""
    dataset = discretize_target(dataset)
    class_counts = np.bincount(np.asarray(dataset.y))
    require(
        len(class_counts) > 1,
        f"The target of {dataset.name} varies too little to form 2 classes. "
        "Choose another --target.",
    )
    require(
        class_counts.min() > 1,
        f"A class of {dataset.name} has 1 row; the minimum is 2. Merge or remove that class.",
    )
    return dataset


def subsample_stratified(dataset: Dataset, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return X and y of about `MAX_SAMPLES` samples at most, with at least 2 of each class."""
    X = dataset.X.to_numpy(float)
    y = np.asarray(dataset.y)
    rng = np.random.default_rng(seed)
    selected = []
    for label in np.unique(y):
        class_indices = rng.permutation(np.flatnonzero(y == label))
        selected.append(class_indices[: max(2, len(class_indices) * MAX_SAMPLES // len(y))])
    indices = np.sort(np.concatenate(selected))
    return X[indices], y[indices]


def make_unit_change(factor: float, column: int | slice = slice(None)) -> Transform:
    """Return a transform that multiplies `column`, by default every column, by `factor`.

    >>> make_unit_change(1000, column=0)(np.array([[1, 2]])).tolist()
    [[1000.0, 2.0]]
    """

    def change_unit(X: np.ndarray) -> np.ndarray:
        X = np.array(X, dtype=float)
        X[:, column] *= factor
        return X

    return change_unit


def round_at_tiny_scale(X: np.ndarray) -> np.ndarray:
    """Apply the float32 rounding of `X * 1e-9`, and restore about the original magnitude.

    Multiplication by a power of two is exact, so it neither adds nor removes rounding error.
    """
    return (X * 1e-9).astype(np.float32) * 2.0**30


def measure_cluster_changes(labels_before: np.ndarray, labels_after: np.ndarray) -> float:
    """Return the fraction of samples that changed cluster, under the best matching of labels.

    >>> measure_cluster_changes([0, 0, 1, 1], [1, 1, 0, 0])
    0.0
    >>> measure_cluster_changes([0, 0, 1, 1], [1, 0, 0, 0])
    0.25
    """
    counts = contingency_matrix(labels_before, labels_after)
    return float(1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())


def measure_neighbor_changes(X_before: np.ndarray, X_after: np.ndarray) -> float:
    """Return the fraction of samples whose nearest neighbor changed.

    >>> X = np.array([[0, 0], [1, 0], [0, 2], [1, 2]])
    >>> measure_neighbor_changes(X, X * 10), measure_neighbor_changes(X, X * [10, 1])
    (0.0, 1.0)
    """
    search = NearestNeighbors(n_neighbors=1, algorithm="kd_tree")  # exact for very close samples
    neighbors_before = search.fit(X_before).kneighbors(return_distance=False)
    neighbors_after = search.fit(X_after).kneighbors(return_distance=False)
    return float(np.mean(neighbors_before != neighbors_after))


def measure_prediction_changes(
    X: np.ndarray,
    y: np.ndarray,
    models: Mapping[str, BaseEstimator],
    transforms: Mapping[str, Transform],
    seed: int,
    scaler: str = "standard",
) -> pd.DataFrame:
    """Return the fraction of test predictions that each transform changes, applied after `scaler`.

    There is a row for each model and transform, with the mean, min and max of three 50/50 splits.
    """
    rows = []
    for train, test in make_random_splits(y, 3, seed, test_size=0.5):
        X_train, X_test = scale_split(scaler, X[train], X[test])
        for model_name, model in models.items():
            before = _fit_predict(model, X_train, y[train], X_test)
            for transform_name, transform in transforms.items():
                after = _fit_predict(model, transform(X_train), y[train], transform(X_test))
                if is_clusterer(model):
                    fraction = measure_cluster_changes(before, after)
                else:
                    fraction = np.mean(before != after)
                rows.append((model_name, transform_name, fraction))
    changes = pd.DataFrame(rows, columns=["model", "change", "fraction"])
    return changes.groupby(["model", "change"], sort=False)["fraction"].agg(["mean", "min", "max"])


def _fit_predict(
    model: BaseEstimator, X_train: np.ndarray, y_train: np.ndarray, X_test: np.ndarray
) -> np.ndarray:
    # Failure to converge on transformed features is one of the effects that are being measured.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return clone(model).fit(X_train, y_train).predict(X_test)
