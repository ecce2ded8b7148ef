import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from normlab import UserError, datasets
from normlab.model_selection.cross_validation import (
    compute_paired_gains,
    cross_validate_scalers,
    scale_split,
    summarize_scores,
)
from normlab.model_selection.intervals import compute_split_interval
from normlab.model_selection.splitters import make_dataset_splits, make_random_splits


def test_scores_match_scikit_learn_pipeline():
    X, y = datasets.wine()
    splits = make_random_splits(y, 6, seed=0)
    knn = KNeighborsClassifier()
    scores = cross_validate_scalers(X, y, ["none", "minmax"], {"knn": knn}, splits)
    summary = summarize_scores(scores).set_index("scaler")
    for scaler, oracle in {"none": knn, "minmax": make_pipeline(MinMaxScaler(), knn)}.items():
        expected = cross_val_score(oracle, X.to_numpy(), y, cv=splits)
        np.testing.assert_allclose(scores[scores.scaler == scaler].score, expected)
        np.testing.assert_allclose(summary.loc[scaler, "deviation"], expected.std())
    assert not hasattr(knn, "classes_")  # each variant fitted a clone


def test_named_scoring_matches_scikit_learn_pipeline():
    X, y = map(np.asarray, datasets.wine())
    splits = make_random_splits(y, 3, seed=0)
    kmeans = KMeans(3, random_state=0)
    scores = cross_validate_scalers(
        X, y, ["minmax"], {"k": kmeans}, splits, scoring="adjusted_rand_score"
    )
    oracle = make_pipeline(MinMaxScaler(), kmeans)
    expected = cross_val_score(oracle, X, y, cv=splits, scoring="adjusted_rand_score")
    np.testing.assert_allclose(scores.score, expected)


@pytest.mark.parametrize(
    ("fit_on", "train", "test"),
    [("train", [0, 1], [2, 4]), ("all", [0, 0.25], [0.5, 1]), ("each", [0, 1], [0, 1])],
)
def test_fit_on_selects_samples_for_fitting(fit_on, train, test):
    scaled = scale_split("minmax", np.array([[0.0], [10]]), np.array([[20.0], [40]]), fit_on)
    np.testing.assert_allclose(np.squeeze(scaled), [train, test])


def test_unknown_fit_on_is_rejected():
    with pytest.raises(UserError, match="train"):
        scale_split("minmax", np.eye(2), np.eye(2), "test")


def test_paired_gains_preserve_model_order():
    scores = pd.DataFrame(
        {
            "model": list("bbbbaa"),
            "scaler": ["none", "none", "standard", "standard", "none", "standard"],
            "split": [0, 1, 0, 1, 0, 0],
            "score": [0.25, 0.75, 1, 1, 0.5, 0.25],
        }
    )
    means = [(model, gain.mean()) for model, gain in compute_paired_gains(scores).items()]
    assert means == [("b", 0.5), ("a", -0.25)]


def test_paired_gains_are_independent_of_row_order():
    rows = [("b", "none", 0, 0.25), ("b", "none", 1, 0.75), ("b", "standard", 1, 0.5)]
    rows += [("b", "standard", 0, 1), ("a", "standard", 0, 0.5), ("a", "none", 0, 0.5)]
    gain = compute_paired_gains(pd.DataFrame(rows, columns=["model", "scaler", "split", "score"]))
    assert [(model, list(values)) for model, values in gain.items()] == [
        ("b", [0.75, -0.25]),
        ("a", [0]),
    ]


def test_split_interval_matches_nadeau_bengio():
    gain = np.array([2.0, 9, 4, 13, 7])
    error = np.sqrt((1 / 5 + 30 / 70) * gain.var(ddof=1))
    assert compute_split_interval(gain) == pytest.approx(stats.t.interval(0.95, 4, 7, error))


def test_dataset_splits_allow_singleton_class():
    dataset = datasets.Dataset("", pd.DataFrame(), pd.Series([0] * 19 + [1]), "classification")
    assert [(len(train), len(test)) for train, test in make_dataset_splits(dataset, 2, 0)] == [
        (14, 6)
    ] * 2
