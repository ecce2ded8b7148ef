"""Confidence intervals against their formula, and verdicts where the true effect is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.datasets import load_digits, load_wine

from normlab import compare
from normlab.advisor.significance import FoldScores, compute_paired_gain


def test_interval_has_nadeau_bengio_and_bonferroni_corrections():
    X, y = load_wine(return_X_y=True)
    comparison = compare(X, y, scalers=["standard", "unit"], models=["knn", "svm"], cv=5)
    scores = comparison.scores.set_index(["model", "scaler", "fold"])["score"].sort_index()
    gains = scores["knn", "unit"] - scores["knn", "none"]
    standard_error = np.sqrt((1 / 5 + 1 / 4) * gains.var())
    expected = stats.t.interval(1 - 0.05 / 4, 4, gains.mean(), standard_error)
    row = comparison.summary.set_index(["model", "scaler"]).loc["knn", "unit"]
    assert list(row.index) == ["mean", "gain", "gain_low", "gain_high", "verdict"]
    assert (row["gain_low"], row["gain_high"]) == pytest.approx(expected)
    assert row["gain"] == pytest.approx(gains.mean())


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=2, max_size=20))
def test_corrections_widen_the_paired_t_interval(score_pairs):
    a, b = np.round(score_pairs, 3).T
    uncorrected = compute_paired_gain(a, b, 0, 1)
    corrected = compute_paired_gain(a, b, 0.25, 28)
    margin = stats.t.ppf(0.975, len(a) - 1) * stats.sem(a - b)
    assert uncorrected.high - uncorrected.mean == pytest.approx(margin, abs=1e-12)
    assert corrected.low <= uncorrected.low <= uncorrected.high <= corrected.high
    assert compute_paired_gain(b, a, 0.25, 28).low == pytest.approx(-corrected.high)


def test_rounding_error_is_no_gain():
    assert compute_paired_gain(np.full(5, 0.9 + 1e-15), np.full(5, 0.9), 0.25, 1) == (0, 0, 0)


def test_scaling_helps_knn_but_not_tree_on_wine():
    comparison = compare(*load_wine(return_X_y=True))
    verdicts = comparison.summary.set_index(["model", "scaler"])["verdict"]
    assert verdicts["knn", "standard"] == verdicts["svm", "minmax"] == "better"
    assert (verdicts["tree"] == "unclear").all()
    assert comparison.advice.scaler_by_model["knn"] != "none"
    assert "a clear gain" in comparison.advice.details[0]


def test_scaling_is_worse_if_low_variance_features_are_noise():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    X = np.column_stack([rng.normal(3 * y), rng.normal(0, 0.01, (200, 50))])
    comparison = compare(X, y, scalers=["standard"], models=["knn"])
    assert comparison.summary["verdict"].tolist() == ["unclear", "worse"]
    assert comparison.advice.choice == ("knn", "none")


@pytest.mark.slow
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_false_positives_are_rare_on_noise(task):
    n_false_positives = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(80, 5)) * np.logspace(-2, 3, 5)
        y = rng.integers(2, size=80) if task == "classification" else rng.normal(size=80)
        summary = compare(X, y, scalers=["standard", "unit"], models=["knn"]).summary
        n_false_positives += (summary["verdict"] == "better").any()
    assert n_false_positives <= 1


def test_gain_below_baseline_is_not_better():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 45))
    comparison = compare(X, rng.normal(size=80), scalers=["unit"], models=["ridge"])
    row = comparison.summary.iloc[1]
    assert row["gain"] > 1 and row["verdict"] == "unclear"
    assert comparison.advice.headline.startswith("No model")
    noise = np.resize([0.002, -0.002, 0.001], 15)
    scores = {("ridge", "none"): noise - 3, ("ridge", "unit"): -noise - 0.1}
    assert FoldScores(scores, np.zeros(15), 0.25).compute_verdict("ridge", "unit") == "unclear"


def test_constant_features_cause_no_failure():
    X, y = (array[:100] for array in load_digits(return_X_y=True))
    comparison = compare(X, y, models=["knn"], cv=2)
    assert comparison.problems.empty
    assert comparison.diagnosis.columns["constant"].sum() == np.sum(np.ptp(X, axis=0) == 0) > 0
