import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR

from normlab import UserError, datasets
from normlab.model_selection.benchmark import (
    compute_gains_by_dataset,
    compute_strata,
    make_stratified_folds,
    score_datasets,
)

CORPUS = datasets.corpus()


@pytest.mark.parametrize("name", ["glass", "letters", "fuel"])
def test_folds_partition_samples_and_balance_strata(name):
    strata = compute_strata(CORPUS[name])
    splits = make_stratified_folds(strata, seed=3)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(strata)))
    assert all(len(train) <= 300 and not set(train) & set(test) for train, test in splits)
    counts = [np.bincount(strata[test], minlength=strata.max() + 1) for _, test in splits]
    assert np.ptp(counts, axis=0).max() <= 1


def test_accuracy_matches_scikit_learn_pipeline():
    dataset = CORPUS["vehicles"]
    pipeline = make_pipeline(MinMaxScaler(), KNeighborsClassifier())
    expected = cross_val_score(
        pipeline,
        dataset.X,
        compute_strata(dataset),
        cv=make_stratified_folds(compute_strata(dataset), 1),
    )
    assert list(score_datasets([dataset], ["KNN"], ["minmax"], 1).score) == pytest.approx(expected)


def test_mean_fold_score_equals_pooled_r2():
    dataset = CORPUS["car_prices"]  # 160 samples, so the folds have equal sizes
    svm = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
    cv = make_stratified_folds(compute_strata(dataset), 0)
    predicted = cross_val_predict(make_pipeline(StandardScaler(), svm), dataset.X, dataset.y, cv=cv)
    r2 = 1 - np.mean((predicted - dataset.y) ** 2) / dataset.y.var(ddof=0)
    assert score_datasets([dataset], ["SVM"], ["standard"], 0).score.mean() == pytest.approx(
        r2, 1e-3
    )


def test_kmeans_and_pca_find_low_variance_signal_only_after_scaling():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    signal = y[:, None] + rng.normal(0, 0.02, (200, 3))
    X = pd.DataFrame(np.c_[signal, rng.normal(0, 100, (200, 2))])
    dataset = datasets.Dataset("synthetic", X, pd.Series(y), "classification")
    scores = score_datasets([dataset], ["k-means", "PCA"], ["none", "standard"], 0)
    mean = scores.pivot_table("score", "model", "scaler")
    assert mean["standard"].tolist() == [1, 1]
    assert mean["none"].tolist() == pytest.approx([0.5, 0], abs=0.1)  # chance for PCA, k-means
    assert compute_gains_by_dataset(scores).loc["synthetic", "PCA"] == pytest.approx(50, abs=10)


def test_score_is_independent_of_other_variants():
    subset = [CORPUS["iris"], CORPUS["seeds"]]
    all_scores = score_datasets(subset, ["tree", "k-means"], ["none", "robust"], 2)
    single_scores = score_datasets(subset[1:], ["k-means"], ["robust"], 2)
    assert len(single_scores.merge(all_scores)) == len(single_scores) == 5


def test_unknown_model_is_rejected():
    with pytest.raises(UserError, match="KNN"):
        score_datasets([CORPUS["iris"]], ["knn"], ["none"], 0)


@pytest.mark.parametrize(("n_samples", "n_rare", "model"), [(3000, 6, "SVM"), (20, 2, "tuned SVM")])
def test_rare_class_is_rejected(n_samples, n_rare, model):
    X = np.random.default_rng(0).normal(size=(n_samples, 3))
    y = np.arange(n_samples) < n_rare
    dataset = datasets.Dataset("claims", pd.DataFrame(X), pd.Series(y), "classification")
    with pytest.raises(UserError, match="claims"):
        score_datasets([dataset], [model], ["none"], 0)


@pytest.mark.slow
def test_parallel_scores_are_bit_identical():
    arguments = [CORPUS["glass"], CORPUS["fuel"]], ["linear", "k-means"], ["none", "standard"], 0
    assert score_datasets(*arguments, n_jobs=2).equals(score_datasets(*arguments))
