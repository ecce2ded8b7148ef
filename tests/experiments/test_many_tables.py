import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import RobustScaler
from sklearn.svm import SVC

import normlab
from claims.many_tables import (
    NORMALITY_THRESHOLD,
    compute_meta_features,
    compute_normality,
    compute_rank_correlation,
    measure_feature_normality,
)
from normlab import datasets
from normlab.course import display
from normlab.course.build.resources import render_template
from normlab.model_selection import benchmark

EXPERIMENT = "many_tables"
CORPUS = datasets.corpus()


def test_meta_features_match_scipy():
    X = CORPUS["thyroid"].X
    [row] = compute_meta_features([CORPUS["thyroid"]]).itertuples()
    assert row.skew == pytest.approx(abs(stats.skew(X)).mean())
    assert row.outliers == pytest.approx((abs(stats.zscore(X.to_numpy())) > 4).mean())
    assert row.spread_ratio == pytest.approx(stats.tstd(X).max() / stats.tstd(X).min())


def test_rank_correlation_matches_scipy():
    a = CORPUS["thyroid"].X.iloc[:, 0]
    b = CORPUS["thyroid"].X.iloc[:, 1]
    expected = stats.spearmanr(a, b).statistic
    assert compute_rank_correlation(a, b)["correlation"] == pytest.approx(expected)


def test_normality_is_not_measured_on_too_few_samples():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)))
    assert measure_feature_normality([datasets.Dataset("small", X)], 0).empty


@pytest.mark.parametrize("n_samples", [150, 1000])
def test_normality_threshold_separates_gaussian_from_uniform(n_samples):
    rng = np.random.default_rng(0)
    shape = (n_samples, 200)
    assert np.mean(compute_normality(rng.normal(size=shape)) > NORMALITY_THRESHOLD) > 0.9
    assert np.mean(compute_normality(rng.uniform(size=shape)) > NORMALITY_THRESHOLD) < 0.02
    evenly_spaced = np.linspace(0, 1, n_samples)[:, None]
    assert compute_normality(evenly_spaced) == pytest.approx(np.sqrt(3 / np.pi), abs=2e-3)


def test_verdicts(result, get_verdicts):
    assert get_verdicts(result) == {
        "scaling-helps-on-most-tables": "holds",
        "scaling-does-not-help-trees": "holds",
        "standardizing-beats-minmax": "depends",
        "one-unit-needs-no-scaling": "depends",
        "robust-scalers-predict-better": "depends",
        "one-scaler-is-best": "fails",
        "wrong-scaler-worse-than-none": "holds",
        "columns-are-bell-shaped": "fails",
    }


def test_pairwise_comparisons_follow_from_the_scores(tables):
    scores = tables["scores"].pivot(index="table", columns=["model", "scaler"], values="score")
    for row in tables["contests"].itertuples():
        gains = 100 * (scores[row.model, row.scaler] - scores[row.model, row.over])
        assert row.wins + row.ties + row.losses == len(gains) == 30
        assert row.gain == pytest.approx(gains.mean(), abs=0.01)
        assert sum(gains > 1.02) <= row.wins <= sum(gains > 0.98)  # the scores are rounded


def test_cheat_sheet_statements_on_tuning(tables):
    gains = tables["tuning"].set_index(["model", "settings"])["gain"]
    assert gains["SVM", "tuned"] < 0.35 * gains["SVM", "default"]
    assert 0.4 < gains["SVM", "default, raw centered"] / gains["SVM", "default"] < 0.6
    assert gains["KNN", "tuned"] > 0.8 * gains["KNN", "default"]
    # The gain shrinks because the raw score rises, not because the standardized score falls.
    mean_scores = tables["scores"].pivot_table("score", "model", "scaler")
    assert mean_scores.loc["tuned SVM", "standard"] > mean_scores.loc["SVM", "standard"]
    svm_scores = tables["scores"].query("model == 'SVM'").pivot_table("score", "table", "scaler")
    centering_gains = svm_scores["center"] - svm_scores["none"]
    assert centering_gains.nlargest(3).sum() > centering_gains.sum() / 2


def test_cheat_sheet_statements_on_meta_features_and_scalers(tables):
    knn = tables["gains"].query("model == 'KNN'")
    assert knn.query("spread_ratio < 10")["gain"].max() < 5
    assert knn["gain"].max() > 15
    assert 0.4 < tables["predictors"]["correlation"].abs().max() < 0.7
    selection_gains = tables["choosing"].groupby("model")[["hindsight", "honest"]].mean()
    assert (selection_gains["honest"] < selection_gains["hindsight"]).all()
    # No scaler is significantly better than standardization.
    assert (tables["contests"].query("over == 'standard'")["low"] < 0).all()


def test_cheat_sheet_quotes_the_result(tables):
    sheet = render_template("which-scaler.md", scalers=normlab.SCALERS, tables=tables)
    row = tables["contests"].query("over == 'none' and scaler == 'standard'").iloc[0]
    assert f"| KNN | {row.wins} / {row.ties} / {row.losses} | {row.gain:+.1f} ± " in sheet
    assert "nan" not in sheet.split("```")[0]


def test_centering_affects_the_default_svm_only_through_gamma(tables):
    X = CORPUS["glass"].X.to_numpy()
    y = benchmark.compute_strata(CORPUS["glass"])
    expected = [
        cross_val_score(SVC(gamma=1 / X[train].var(axis=0).sum()), X, y, cv=[(train, test)])
        for train, test in benchmark.make_stratified_folds(y, 0)
    ]
    scores = tables["scores"].query("table == 'glass' and model == 'SVM'").set_index("scaler")
    assert scores.loc["center", "score"] == pytest.approx(np.mean(expected), abs=1e-4)
    assert scores.loc["center", "score"] > scores.loc["none", "score"] + 0.2


def test_lesson_statements_on_single_datasets(tables):
    kmeans_gains = tables["gains"].query("model == 'k-means'").set_index("table")["gain"]
    assert kmeans_gains.idxmax() == "heart"
    assert kmeans_gains.idxmin() == "iris"
    [dataset_name] = tables["failures"].query("model == 'SVM'")["table"].unique()
    assert 100 < abs(RobustScaler().fit_transform(CORPUS[dataset_name].X)).max() < 1000


@pytest.mark.slow
def test_gains_hold_without_the_training_set_limit(committed_tables, monkeypatch):
    monkeypatch.setattr(benchmark, "MAX_TRAIN_SAMPLES", None)
    models = ["KNN", "SVM", "linear", "k-means", "PCA", "tuned SVM"]
    scores = benchmark.score_datasets(CORPUS.values(), models, ["none", "standard"], 0)
    unlimited = benchmark.compute_gains_by_dataset(scores).mean()
    limited = benchmark.compute_gains_by_dataset(committed_tables["scores"]).mean()[models]
    assert 0 < abs(unlimited - limited).drop("tuned SVM").max() < 0.5
    assert unlimited["tuned SVM"] < 0.4 * unlimited["SVM"]


def test_missing_bundled_result_raises(tmp_path, monkeypatch):
    monkeypatch.setattr(display, "get_bundled_directory", lambda name: tmp_path)
    with pytest.raises(normlab.UserError, match="normlab run many_tables"):
        display.shipped_result(EXPERIMENT)


@pytest.mark.slow
def test_user_data_is_ranked_against_the_corpus():
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    data = pd.DataFrame({"$a$": rng.normal(y, 0.1), "b": rng.normal(0, 100, 120), "y": y})
    result = normlab.run(EXPERIMENT, data=data, target="y")
    knn = result.tables["yours"].set_index("model").loc["KNN"]
    assert knn["tables_below"] == 30
    assert knn["wins"] == 5
    assert "above 30 " in result.to_record()["figures"][1]["title"]
    assert "bells.png" in result.render_files()


def test_user_data_without_target_raises():
    with pytest.raises(normlab.UserError, match="--target"):
        normlab.run(EXPERIMENT, data=CORPUS["iris"].X)
