import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import normlab
from claims.shapes import N_TRAIN_SAMPLES, make_classification, measure_knn_gain
from normlab import datasets
from normlab.model_selection.benchmark import score_datasets

EXPERIMENT = "shapes"


def test_minmax_is_standardization_weighted_by_std_over_range():
    rng = np.random.default_rng(0)
    n_samples = 2 * N_TRAIN_SAMPLES
    X, y = make_classification(rng.uniform(size=(n_samples, 2)), rng.lognormal(size=(n_samples, 6)))
    X_train = X[:N_TRAIN_SAMPLES]
    weights = X_train.std(axis=0) / np.ptp(X_train, axis=0)
    assert measure_knn_gain(X, y, "minmax") == measure_knn_gain(X, y, "standard", weights) > 0


def test_verdicts_and_causes(result, get_verdicts):
    assert {key: value for key, value in get_verdicts(result).items() if value != "depends"} == {
        "standardizing-makes-normal": "fails",
        "standardizing-is-nonlinear": "fails",
        "standardizing-resists-outliers": "fails",
        "unit-length-fixes-units": "fails",
    }
    assert [claim.cause.confirmed for claim in result.claims if claim.cause] == [True] * 3


def test_scaled_heights(tables):
    assert_allclose(tables["heights"]["minmax"], np.array([1, 0, 9, 13, 31, 27, 19]) / 31)
    z_scores = [-1.1893789, -1.2789021, -0.4731938, -0.1151012, 1.4963154, 1.1382228, 0.4220377]
    assert_allclose(tables["heights"]["standard"], z_scores, atol=1e-7)


def test_affine_scalers_preserve_skewness_and_log_removes_it(tables):
    skewness = tables["gallery"].query("column == 'skewed'").set_index("scaler")["skew"]
    affine = [name for name, scaler in normlab.SCALERS.items() if scaler.family == "affine"]
    assert_allclose(skewness[affine], skewness["none"], atol=1e-3)
    assert skewness["none"] > 2
    assert abs(skewness["log"]) < 0.2


def test_measurements_match_closed_forms(tables):
    shrinkage = tables["outlier"]
    assert_allclose(shrinkage["standard"], np.sqrt(1 + 1000**2 / shrinkage["rows"]), rtol=0.15)
    out_of_range = tables["new_rows"]
    assert_allclose(out_of_range["new"], out_of_range["new_by_formula"], rtol=0.1)


@pytest.mark.parametrize("claim_id", ["minmax-stays-in-range", "mean-normalization-is-bounded"])
def test_output_range_holds_only_on_the_training_set(result, claim_id):
    train_evidence, test_evidence = result.get_claim(claim_id).evidence
    assert train_evidence.measured == 0
    assert test_evidence.measured > 0.01


def test_minmax_gain_depends_on_which_features_have_long_tails(tables):
    gains = tables["leads"].groupby("setting")["lead"].mean()
    assert gains["Simulated, long tails on the useless columns"] > 3
    assert gains["Simulated, long tails on the useful columns"] < -3
    assert gains.filter(like="real tables").abs().max() < 1


def test_minmax_gains_on_digits_by_downweighting_uninformative_pixels():
    X, y = datasets.digits()
    X = X.loc[:, X.std() > 0]
    weights = (X.std() / (X.max() - X.min())).to_numpy()
    between_class_variance_ratio = X.groupby(np.asarray(y)).transform("mean").var() / X.var()
    assert np.corrcoef(weights, between_class_variance_ratio)[0, 1] > 0.8

    def make_weighted_scaler(weights):
        return make_pipeline(StandardScaler(), FunctionTransformer(lambda Z: Z * weights))

    scalers = {
        "standard": make_weighted_scaler(1),
        "minmax": make_weighted_scaler(weights),
        "permuted": make_weighted_scaler(np.random.default_rng(0).permutation(weights)),
    }
    scores = score_datasets([datasets.Dataset("digits", X, y)], ["k-means"], scalers, seed=0)
    mean_scores = scores.groupby("scaler")["score"].mean()
    assert mean_scores["permuted"] < mean_scores["standard"] < mean_scores["minmax"] - 0.1


def test_real_outliers_usually_affect_standardization_less_than_minmax(tables):
    shrinkage = tables["real_outliers"]
    assert (shrinkage["standard"] < shrinkage["minmax"]).mean() > 0.8


def test_shrinkage_is_the_ratio_of_scales_with_and_without_outliers(tables):
    row = tables["real_outliers"].set_index("table").loc["thyroid"]
    values = datasets.corpus()["thyroid"].X[row["column"]].to_numpy()
    low, high = np.percentile(values, [25, 75])
    inliers = values[abs(values - (low + high) / 2) <= 3.5 * (high - low)]
    assert row["standard"] == pytest.approx(values.std() / inliers.std())
    assert row["minmax"] == pytest.approx(np.ptp(values) / np.ptp(inliers))


@pytest.mark.slow
def test_gallery_includes_a_registered_scaler_and_marks_its_domain(monkeypatch):
    class CustomScaler(normlab.LogScaler):
        family = "custom"

    monkeypatch.setitem(normlab.SCALERS, "custom", CustomScaler)
    figures = normlab.run(EXPERIMENT).figures
    galleries = [figure for name, figure in figures.items() if name.startswith("gallery")]
    labels = {tick.get_text() for figure in galleries for tick in figure.axes[0].get_yticklabels()}
    assert len(labels - {"raw"}) == len(normlab.SCALERS)
    is_marked = [
        "outside its domain" in [text.get_text() for text in axes.texts]
        for axes in figures["gallery_other"].axes
    ]
    assert is_marked == [True, False, False]  # only the first feature has negative values


@pytest.mark.slow
def test_verdicts_with_a_small_outlier_and_skewness(run_without_figures, get_verdicts):
    verdicts = get_verdicts(run_without_figures(EXPERIMENT, outlier=3, skewness=0.05))
    assert verdicts["standardizing-resists-outliers"] == "depends"
    assert verdicts["standardizing-makes-normal"] == "fails"


def test_user_data_gets_only_applicable_claims(get_verdicts):
    data = pd.DataFrame(np.random.default_rng(0).uniform(size=(40, 2)), columns=["$a$", "b"])
    result = normlab.run(EXPERIMENT, data=data)
    assert get_verdicts(result) == {
        "standardizing-makes-normal": "fails",
        "global-minmax-handles-tables": "holds",
    }
    assert "simulated" not in str(result.to_record()["figures"])
