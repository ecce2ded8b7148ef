import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from normlab.learning.neighbors import (
    assign_clusters,
    compute_cosine_similarity,
    compute_distance_contributions,
    compute_euclidean_similarity,
    compute_r_precision,
    fit_kmeans,
    predict_knn,
    predict_knn_leave_one_out,
    rank_neighbors,
    shrink_features,
)


@pytest.mark.parametrize("n_neighbors", [1, 4, 15])
def test_knn_matches_scikit_learn(n_neighbors):
    rng = np.random.default_rng(n_neighbors)
    X_train, X_test = rng.normal(size=(2, 40, 3)) * [1, 30, 0.1]
    y_train = rng.integers(0, 4, 40)
    oracle = KNeighborsClassifier(n_neighbors)
    expected = oracle.fit(X_train, y_train).predict(X_test)
    assert (predict_knn(X_test, X_train, y_train, n_neighbors) == expected).all()
    expected = cross_val_predict(oracle, X_train, y_train, cv=LeaveOneOut())
    assert (predict_knn_leave_one_out(X_train, y_train, n_neighbors) == expected).all()


@pytest.mark.parametrize("seed", range(6))
def test_kmeans_matches_scikit_learn_fixed_point_and_inertia(seed):
    n_clusters = 2 + seed % 4
    X_train = make_blobs(150, centers=n_clusters, cluster_std=2, random_state=seed)[0]
    centers = fit_kmeans(X_train, n_clusters)
    refitted = KMeans(n_clusters, init=centers, n_init=1).fit(X_train)
    assert refitted.cluster_centers_ == pytest.approx(centers)
    assert (refitted.labels_ == assign_clusters(X_train, centers)).all()
    oracle = KMeans(n_clusters, n_init=10, random_state=0).fit(X_train)
    assert refitted.inertia_ <= 1.01 * oracle.inertia_


def test_kmeans_with_fewer_distinct_samples_than_clusters():
    assert set(fit_kmeans(np.array([[0.0], [1.0]] * 5), 3).ravel()) == {0, 1}


integer_matrices = arrays(
    int, array_shapes(min_dims=2, max_dims=2), elements=st.integers(-1000, 1000)
)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(integer_matrices)
def test_contributions_match_pairwise_distances(X):
    squares = np.array([pdist(column[:, None], "sqeuclidean").sum() for column in X.T])
    assert compute_distance_contributions(X) == pytest.approx(squares / max(squares.sum(), 1))


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e15)])
def test_contributions_are_invariant_to_common_unit_and_offset(unit, offset):
    X = np.array([[0, 0], [3, 4]]) * unit + offset
    assert compute_distance_contributions(X) == pytest.approx([0.36, 0.64])


def test_constant_features_contribute_nothing():
    assert compute_distance_contributions(np.full((7, 2), 0.1)).tolist() == [0, 0]


@pytest.mark.filterwarnings("error")
def test_contributions_ignore_missing_values():
    X = [[0, 0, np.nan], [3, np.nan, np.nan], [np.nan, 4, np.nan]]
    assert compute_distance_contributions(X) == pytest.approx([0.36, 0.64, 0])


@pytest.fixture(params=range(3))
def X(request):
    rng = np.random.default_rng(request.param)
    return rng.normal(rng.normal(0, 3, 7), rng.lognormal(size=7), (20, 7))


def test_similarities_match_scikit_learn(X):
    X[3] = 0
    np.testing.assert_allclose(compute_cosine_similarity(X), cosine_similarity(X), atol=1e-12)
    np.testing.assert_allclose(
        -compute_euclidean_similarity(X), euclidean_distances(X, squared=True), atol=1e-9
    )


def test_r_precision_matches_scikit_learn_neighbors(X):
    labels = np.repeat(["a", "b", "c"], [2, 7, 11])
    indices = NearestNeighbors(metric="cosine").fit(X).kneighbors(n_neighbors=19)[1]
    expected = [
        np.mean(labels[nearest[: sum(labels == label) - 1]] == label)
        for nearest, label in zip(indices, labels, strict=True)
    ]
    np.testing.assert_array_equal(rank_neighbors(compute_cosine_similarity(X)), indices)
    np.testing.assert_allclose(compute_r_precision(compute_cosine_similarity(X), labels), expected)


def test_rank_neighbors_excludes_self_among_duplicates():
    assert rank_neighbors(np.ones((3, 3))).tolist() == [[1, 2], [0, 2], [0, 1]]


def test_shrink_features_changes_only_selected_high_variance_features(X):
    X[:, 0] = 5
    std = X.std(axis=0)
    shrunk = shrink_features(X, np.array([0, std.argmax()]))
    expected = np.where(std == std.max(), np.median(std), std)
    np.testing.assert_allclose(shrunk.std(axis=0), expected)
    np.testing.assert_allclose(shrunk.mean(axis=0), X.mean(axis=0))
