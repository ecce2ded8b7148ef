from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import normlab
from claims.invariance import (
    make_unit_change,
    measure_cluster_changes,
    measure_prediction_changes,
    round_at_tiny_scale,
)
from normlab import datasets
from normlab.model_selection.splitters import make_random_splits

EXPERIMENT = "invariance"
X_WINE, Y_WINE = map(np.asarray, datasets.wine())


def score_on_raw_wine(model):
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    return cross_val_score(model, X_WINE, Y_WINE, cv=cv).mean()


@pytest.fixture
def tuned_svm_score(committed_tables):
    scores = committed_tables["svm"].set_index(["model", "scaler"])["mean"]
    return scores["C and gamma tuned", "none"]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_cluster_changes_are_minimal_over_label_permutations(label_pairs):
    before, after = np.transpose(label_pairs)
    expected = min(np.mean(before != np.take(labels, after)) for labels in permutations(range(3)))
    assert measure_cluster_changes(before, after) == pytest.approx(expected)


def test_unit_change_does_not_modify_its_input():
    X = np.ones((2, 2))
    assert make_unit_change(3)(X).tolist() == [[3, 3], [3, 3]]
    assert X.tolist() == [[1, 1], [1, 1]]


def test_huge_scale_makes_knn_use_only_that_feature():
    X = np.random.default_rng(0).normal(size=(178, 3))  # unlike X_WINE, it has no ties
    knn = KNeighborsClassifier(1)
    expected = []
    for train, test in make_random_splits(Y_WINE, 3, seed=0, test_size=0.5):
        Z = StandardScaler().fit(X[train]).transform(X)
        all_features = knn.fit(Z[train], Y_WINE[train]).predict(Z[test])
        first_feature = knn.fit(Z[train, :1], Y_WINE[train]).predict(Z[test, :1])
        expected.append(np.mean(all_features != first_feature))
    transforms = {"unit": make_unit_change(1e9, column=0)}
    changes = measure_prediction_changes(X, Y_WINE, {"knn": knn}, transforms, seed=0)
    assert changes.loc["knn", "unit"].tolist() == pytest.approx(
        [np.mean(expected), min(expected), max(expected)]
    )


def test_rounding_at_tiny_scale_keeps_wine_values_distinct():
    X_tiny = (X_WINE * 1e-9).astype(np.float32)
    assert pd.DataFrame(X_tiny).nunique().equals(pd.DataFrame(X_WINE).nunique())
    assert np.array_equal(round_at_tiny_scale(X_WINE) * 2.0**-30, X_tiny)


def test_verdicts(result, get_verdicts):
    assert get_verdicts(result) == {
        "scaling-improves-models": "depends",
        "rbf-svm-needs-scaling": "depends",
        "probability-models-ignore-scale": "holds",
        "similarity-needs-no-scaling": "depends",
        "standardizing-needs-gaussian-data": "fails",
        "trees-ignore-scale": "holds",
    }


def test_invariances_match_theory(tables):
    changed = tables["who_cares"].pivot(index="model", columns="change", values="mean")
    scale_one = "one column: × 1,000"
    scale_all = "all columns: × 1,000"
    shift = "shift: + 10"
    distance_models = ["KNN", "k-means", "RBF SVM"]
    assert changed.shape == (12, 4)
    assert (changed.loc[distance_models, [scale_all, shift]] == 0).all(axis=None)
    assert (changed.loc[distance_models, scale_one] > 0.2).all()
    assert (changed.loc[["least squares", "LDA"], [scale_one, scale_all, shift]] == 0).all(
        axis=None
    )
    assert (changed.loc[["tree", "random forest", "boosted trees"]] < 0.01).all(axis=None)
    assert changed.loc["cosine KNN", scale_all] == 0 < changed.loc["cosine KNN", shift]
    logistic = changed.loc["penalized logistic"]
    assert logistic[shift] == 0 < logistic[scale_one]


@pytest.mark.slow
def test_larger_grid_does_not_improve_the_raw_svm(tuned_svm_score, load_script):
    grid = load_script(EXPERIMENT).SVM_GRID
    larger_grid = {"C": [*grid["C"], 1e12], "gamma": [*grid["gamma"], 1e-13]}
    assert score_on_raw_wine(GridSearchCV(SVC(), larger_grid, cv=3)) <= tuned_svm_score + 0.005


def test_raw_linear_svm_matches_the_tuned_rbf_svm(tuned_svm_score):
    assert score_on_raw_wine(SVC(kernel="linear")) == pytest.approx(tuned_svm_score, abs=0.02)


def test_split_threshold_and_not_rounding_breaks_trees(result):
    cause = result.get_claim("trees-ignore-scale").cause
    effect, rounding_only, threshold_only = (item.measured for item in cause.evidence)
    assert cause.confirmed
    assert not normlab.Cause(
        "Rounding.", "change", effect, {"removed": threshold_only}, {"rival": rounding_only}
    ).confirmed


def test_blank_pixels_explain_under_half_of_the_loss_on_digits(tables):
    scores = tables["harm"].set_index(["model", "scaler"])["mean"]["Digits, k-means"]
    total_loss = 100 * (scores["none"] - scores["standard"])
    with_permuted_scales, without_blank_pixels = tables["pixels"]["lost"]
    assert with_permuted_scales < 0 < total_loss / 2 < without_blank_pixels


@pytest.mark.slow
def test_claims_and_figures_describe_user_data(get_verdicts):
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    noise = {f"noise {index}": rng.normal(0, 0.01, 120) for index in range(20)}
    data = pd.DataFrame({"$signal$": rng.normal(3 * y), **noise, "y": y})
    result = normlab.run(EXPERIMENT, data=data, target="y")
    assert get_verdicts(result)["scaling-improves-models"] == "fails"
    assert list(result.figures) == ["who_cares", "gains", "trees"]
    figures = result.to_record()["figures"]
    assert "'$signal$'" in figures[0]["caption"]
    assert "wine" not in str(figures + [claim.finding for claim in result.claims]).lower()


@pytest.mark.parametrize(
    ("y", "n_features", "pattern"),
    [
        (None, 2, "--target"),
        (np.r_[np.zeros(80), np.arange(20) + 0.5], 2, "2 classes"),
        (list("abcdefghij") * 10, 160, "1,600 > 1,500"),
    ],
)
def test_unsuitable_user_data_raises(y, n_features, pattern):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, n_features))).add_prefix("x")
    arguments = {"data": X} if y is None else {"data": X.assign(y=y), "target": "y"}
    with pytest.raises(normlab.UserError, match=pattern):
        normlab.run(EXPERIMENT, **arguments)
