import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from claims.many_tables import compute_selection_gain, find_largest_deficit, rescore_dataset
from normlab import datasets
from normlab.model_selection.benchmark import compute_gains_by_split, compute_repeated_gains
from normlab.model_selection.models import make_tuned_model
from normlab.model_selection.pairwise_comparison import compare_with_baseline

CORPUS = datasets.corpus()


def make_scores(values, scalers):
    """Convert shape (n_datasets, n_scalers, n_splits) to the result of `score_datasets`."""
    rows = [(f"t{t}", "m", scalers[s], k, v) for (t, s, k), v in np.ndenumerate(values)]
    return pd.DataFrame(rows, columns=["table", "model", "scaler", "split", "score"])


def test_interval_matches_paired_t_test():
    values = np.random.default_rng(0).uniform(0.7, 0.75, (12, 2, 5))
    raw, standard = 100 * values.mean(axis=2).T
    (row,) = compare_with_baseline(make_scores(values, ["none", "standard"]), "none").itertuples()
    assert (row.low, row.high) == pytest.approx(
        stats.ttest_rel(standard, raw).confidence_interval()
    )
    assert (row.wins, row.losses) == (sum(standard > raw + 1), sum(raw > standard + 1))


def test_single_dataset_repeats_by_split_and_one_point_is_a_tie():
    scores = make_scores(np.array([[[0.57] * 3, [0.58, 0.58, 0.6]]]), ["none", "standard"])
    assert compute_repeated_gains(scores)["m"].tolist() == [1, 1, 3]
    assert compare_with_baseline(scores, "none")[["wins", "ties"]].to_numpy().tolist() == [[1, 2]]


@pytest.mark.slow
def test_selection_gain_of_equal_scalers_is_only_bias():
    values = np.random.default_rng(0).normal(0.8, 0.02, (300, 2, 5))
    gains = compute_selection_gain(make_scores(values, ["standard", "other"]))
    # The larger of two normal means exceeds their common mean by std / sqrt(pi).
    assert gains["hindsight"].mean() == pytest.approx(2 / np.sqrt(5 * np.pi), abs=0.1)
    assert gains["honest"].mean() == pytest.approx(0, abs=0.15)


def test_selection_gain_of_dominant_scaler_is_unbiased():
    scores = make_scores(np.array([[[0.5, 0.7, 0.6], [0.6, 0.72, 0.63]]]), ["standard", "other"])
    assert compute_selection_gain(scores).loc[0, ["hindsight", "honest"]].tolist() == [5, 5]


def test_largest_deficit_discounts_noisy_differences():
    consistent = np.repeat([[[0.9], [0.8], [0.7]], [[0.6], [0.2], [0.9]]], 2, axis=2)
    values = np.concatenate(
        [consistent, [[[1, 1], [0, 1], [1, 1]]]]
    )  # the last difference is noisy
    scores = make_scores(values, ["none", "a", "b"])
    assert find_largest_deficit(scores, ["m"], ["a", "b"], ["none"]) == ("m", "t1", "a", "none")


def test_rescore_dataset_returns_ten_paired_splits():
    scores = rescore_dataset(CORPUS["seeds"], ["KNN", "PCA"], ["none", "center"], 0)
    gains = compute_gains_by_split(scores, "center")
    assert gains.shape == (10, 2)
    assert (gains == 0).all(axis=None)  # both models are shift-invariant


def test_tuning_selects_one_neighbor_for_narrow_stripes():
    x = np.random.default_rng(0).permutation(300)
    X, y = x[:, None] / 300, x // 4 % 2
    assert make_tuned_model(KNeighborsClassifier(), X).fit(X, y)[-1].best_params_ == {
        "n_neighbors": 1
    }


@pytest.mark.filterwarnings("ignore:Solver terminated early")
def test_tuned_svm_is_invariant_to_common_unit_and_offset():
    X, y = CORPUS["seeds"].X.to_numpy(), CORPUS["seeds"].y.to_numpy()
    order = np.random.default_rng(0).permutation(len(X))
    X, y = X[order], y[order]
    predictions = [
        make_tuned_model(SVC(), Z[:150]).fit(Z[:150], y[:150]).predict(Z[150:])
        for Z in (X, 1024 * X + 64)
    ]
    assert np.array_equal(*predictions)
