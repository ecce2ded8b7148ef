"""Distances, and two models that depend only on them: k-nearest neighbors (KNN) and k-means."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from normlab.datasets import Dataset
from normlab.learning.neighbors import compute_distance_contributions
from normlab.model_selection.benchmark import compute_gains_by_dataset, score_datasets

N_NEIGHBORS_CANDIDATES = (1, 3, 5, 9, 15, 25)


def compute_pair_distances(points: pd.DataFrame) -> pd.DataFrame:
    """Return the distance of each pair of rows, and each feature's fraction of its square.

    >>> points = pd.DataFrame({"x": [0, 3], "y": [0, 4]}, index=["A", "B"])
    >>> compute_pair_distances(points).loc["A and B"].round(2).to_dict()
    {'distance': 5.0, 'x': 0.36, 'y': 0.64}
    """
    rows = {
        f"{name_a} and {name_b}": [math.dist(a, b), *compute_distance_contributions([a, b])]
        for (name_a, a), (name_b, b) in combinations(points.iterrows(), 2)
    }
    distances = pd.DataFrame.from_dict(rows, "index", columns=["distance", *points.columns])
    return distances.rename_axis("pair")


def make_knn_models(n_samples: int, is_regression: bool) -> dict[str, BaseEstimator]:
    """Return KNN with 5 neighbors, and KNN with `n_neighbors` tuned on its training set."""
    knn = KNeighborsRegressor() if is_regression else KNeighborsClassifier()
    # The search fits on 2/3 of the training set, which has 70% of n_samples.
    param_grid = {"n_neighbors": [k for k in N_NEIGHBORS_CANDIDATES if k <= 0.45 * n_samples]}
    return {"k = 5": knn, "k tuned": GridSearchCV(knn, param_grid, cv=KFold(3))}


def predict_clusters(X: ArrayLike, n_clusters: int, seed: int) -> np.ndarray:
    """Return the k-means labels. `n_clusters` is limited to the number of distinct samples."""
    X = np.asarray(X, dtype=float)
    n_clusters = min(n_clusters, len(pd.DataFrame(X).drop_duplicates()))
    return KMeans(n_clusters, n_init=10, random_state=seed).fit_predict(X)


def measure_knn_gains(datasets: Sequence[Dataset], seed: int) -> pd.DataFrame:
    """Return each dataset's largest variance ratio, and KNN's gain from standardization.

    The gain is in percentage points of accuracy or R².
    """
    gains = compute_gains_by_dataset(score_datasets(datasets, ["KNN"], ["none", "standard"], seed))[
        "KNN"
    ]
    rows = [
        (
            dataset.name,
            dataset.shared_unit,
            compute_distance_contributions(dataset.X).max(),
            gains[dataset.name],
        )
        for dataset in datasets
    ]
    return pd.DataFrame(rows, columns=["table", "shared_unit", "share", "gain"])
