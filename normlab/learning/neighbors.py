"""Distances and similarities between samples, and the methods built on them: KNN and k-means."""

import numpy as np
from numpy.typing import ArrayLike

KMEANS_MAX_ITER = 100


def compute_squared_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Return an array of shape (..., len(X), len(Y)). Leading axes of `Y` hold more sample sets.

    >>> compute_squared_distances(np.array([[0, 0]]), np.array([[3, 4], [0, 1]])).tolist()
    [[25.0, 1.0]]
    """
    distances = np.zeros((*Y.shape[:-2], len(X), Y.shape[-2]))
    for feature in range(X.shape[1]):  # each feature adds its squared difference, in its own unit
        distances += (X[:, feature, None] - Y[..., None, :, feature]) ** 2
    return distances


def compute_distance_contributions(X: ArrayLike) -> np.ndarray:
    """Return each feature's fraction of the squared distances, summed over all pairs of samples.

    A feature's squared differences sum to n² times its variance, so no pair is computed.
    Missing values are ignored. If all samples are equal, every fraction is 0.

    >>> compute_distance_contributions([[0, 0], [3, 4]]).round(2).tolist()  # 9 and 16 of 25
    [0.36, 0.64]
    """
    X = np.asarray(X, dtype=float)
    observed = ~np.isnan(X)
    # The offsets of a constant feature are exactly 0.
    offsets = np.where(observed, X - X.min(axis=0, where=observed, initial=np.inf), 0)
    max_offset = offsets.max(initial=0)
    if not max_offset > 0:
        return np.zeros(X.shape[1])
    # Dividing prevents overflow. A feature with only missing values counts as zeros.
    variances = (offsets / max_offset).var(axis=0, where=observed | ~observed.any(axis=0))
    return variances / variances.sum()


# K-nearest neighbors


def find_nearest(distances: np.ndarray, n_neighbors: int) -> np.ndarray:
    """Return the indices of the `n_neighbors` smallest distances in each row, unsorted."""
    return np.argpartition(distances, n_neighbors - 1, axis=1)[:, :n_neighbors]


def find_majority_class(labels: np.ndarray) -> np.ndarray:
    """Return the most frequent label in each row. The lower label wins a tie.

    >>> find_majority_class(np.array([[2, 0, 2], [2, 1, 0]])).tolist()
    [2, 0]
    """
    return (labels[..., None] == np.arange(labels.max() + 1)).sum(axis=1).argmax(axis=1)


def predict_knn(
    X: np.ndarray, X_train: np.ndarray, y_train: np.ndarray, n_neighbors: int
) -> np.ndarray:
    """Return the majority class of each sample's nearest training samples."""
    distances = compute_squared_distances(X, X_train)
    return find_majority_class(y_train[find_nearest(distances, n_neighbors)])


def predict_knn_leave_one_out(X: np.ndarray, y: np.ndarray, n_neighbors: int) -> np.ndarray:
    """Predict each sample's class from all the other samples."""
    distances = compute_squared_distances(X, X)
    np.fill_diagonal(distances, np.inf)
    return find_majority_class(y[find_nearest(distances, n_neighbors)])


# K-means


def assign_clusters(X: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Return the index of each sample's nearest center."""
    return compute_squared_distances(X, centers).argmin(axis=-1)


def fit_kmeans(X: np.ndarray, n_clusters: int, seed: int = 0, n_init: int = 10) -> np.ndarray:
    """Run Lloyd's algorithm `n_init` times as one array, and return the centers of least inertia.

    >>> sorted(fit_kmeans(np.array([[0.0], [2.0], [10.0], [12.0]]), 2).ravel().tolist())
    [1.0, 11.0]
    """
    centers = _init_centers(X, n_clusters, np.random.default_rng(seed), n_init)
    for _ in range(KMEANS_MAX_ITER):
        membership = assign_clusters(X, centers)[:, None] == np.arange(n_clusters)[:, None]
        sizes = membership.sum(axis=-1, keepdims=True)
        means = np.where(sizes > 0, membership @ X / np.maximum(sizes, 1), centers)
        if (means == centers).all():
            break
        centers = means
    inertias = compute_squared_distances(X, centers).min(axis=-1).sum(axis=-1)
    return centers[inertias.argmin()]


def _init_centers(
    X: np.ndarray, n_clusters: int, rng: np.random.Generator, n_init: int
) -> np.ndarray:
    """Run k-means++: sample each center in proportion to the squared distance to earlier ones."""
    centers = X[(rng.random((n_init, 1)) * len(X)).astype(int)]
    for _ in range(n_clusters - 1):
        cumulative = compute_squared_distances(X, centers).min(axis=-1).cumsum(axis=-1)
        indices = (cumulative < rng.random((n_init, 1)) * cumulative[:, -1:]).sum(axis=-1)
        centers = np.concatenate([centers, X[indices, None]], axis=1)
    return centers


# Similarity search among embeddings


def compute_dot_products(X: np.ndarray) -> np.ndarray:
    """Return the dot product of each pair of samples."""
    return X @ X.T


def compute_cosine_similarity(X: np.ndarray) -> np.ndarray:
    """Return the dot products of the samples scaled to unit norm, or 0 for a zero vector.

    >>> compute_cosine_similarity(np.array([[3.0, 4.0], [10.0, 0.0]])).round(2).tolist()
    [[1.0, 0.6], [0.6, 1.0]]
    """
    norms = np.linalg.norm(X, axis=1, keepdims=True)
    return compute_dot_products(X / np.where(norms > 0, norms, 1))


def compute_euclidean_similarity(X: np.ndarray) -> np.ndarray:
    """Return the negated squared distances, so that a larger value means more similar."""
    return -np.array([((X - sample) ** 2).sum(axis=1) for sample in X])


def rank_neighbors(similarity: np.ndarray) -> np.ndarray:
    """Return, for each sample, the indices of all other samples by descending similarity."""
    off_diagonal = np.where(np.eye(len(similarity), dtype=bool), -np.inf, similarity)
    return np.argsort(-off_diagonal, axis=1, kind="stable")[:, :-1]


def compute_r_precision(similarity: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each sample's precision in its R nearest neighbors, where R others share its label.

    >>> similarity = compute_euclidean_similarity(np.array([[0.0], [1.0], [3.0], [9.0]]))
    >>> compute_r_precision(similarity, np.array(["low", "low", "high", "high"])).tolist()
    [1.0, 1.0, 0.0, 1.0]
    """
    relevant = labels[rank_neighbors(similarity)] == labels[:, None]
    n_relevant = relevant.sum(axis=1)
    retrieved = np.arange(relevant.shape[1]) < n_relevant[:, None]
    return (relevant & retrieved).sum(axis=1) / n_relevant


def shrink_features(X: np.ndarray, feature_indices: np.ndarray) -> np.ndarray:
    """Cap these features' standard deviations at the median feature's, preserving their means."""
    mean = X.mean(axis=0)
    std = X.std(axis=0)
    median_std = np.median(std)
    above_median = feature_indices[std[feature_indices] > median_std]
    factors = np.ones_like(std)
    factors[above_median] = median_std / std[above_median]
    return mean + (X - mean) * factors
