import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

import normlab
from normlab import datasets
from normlab.learning.pca import compute_principal_components
from normlab.model_selection import benchmark
from normlab.model_selection.cross_validation import compute_paired_gains, cross_validate_scalers
from normlab.model_selection.intervals import compute_mean_interval
from normlab.model_selection.models import make_pca_model

EXPERIMENT = "pca"
HOUSES = datasets.ames()[["living_area", "rooms", "bedrooms", "bathrooms"]]


@pytest.mark.parametrize("seed", range(5))
def test_components_match_sklearn(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 4)) @ rng.normal(size=(4, 4)) + 100
    explained_variance_ratio, components = compute_principal_components(X)
    expected = PCA(svd_solver="full").fit(X)
    assert_allclose(explained_variance_ratio, expected.explained_variance_ratio_)
    assert_allclose(components, expected.components_, atol=1e-9)


def test_verdicts_and_causes(result, get_verdicts):
    assert get_verdicts(result) == {
        "area-takes-first-component": "holds",
        "widest-column-takes-first-component": "depends",
        "standardizing-frees-pca-from-units": "holds",
        "standardized-pca-predicts-better": "depends",
    }
    assert [claim.cause.confirmed for claim in result.claims if claim.cause] == [True, True]


@pytest.mark.parametrize(
    ("scaler", "matrix"), [("none", HOUSES.cov()), ("standard", HOUSES.corr())]
)
def test_explained_variance_matches_eigenvalues(tables, scaler, matrix):
    eigenvalues = np.linalg.eigvalsh(matrix)[::-1]
    actual = tables["components"].query("scaler == @scaler")["share"]
    assert_allclose(actual, eigenvalues / eigenvalues.sum())


def test_rooms_dominate_when_area_is_in_thousands_of_square_feet(tables):
    loadings = tables["units"].set_index(["scaler", "area_unit"])[HOUSES.columns]
    assert loadings.loc["none", "1,000 sq ft"].idxmax() == "rooms"


def test_standardized_loadings_are_invariant_to_the_unit(tables):
    loadings = tables["units"].query("scaler == 'standard'")[HOUSES.columns]
    expected = np.abs(np.linalg.eigh(HOUSES.corr()).eigenvectors[:, -1])
    assert_allclose(loadings, [expected] * 4)


def test_angles_match_closed_form_for_two_features(tables):
    for row in tables["turns"].itertuples():
        (a, b), (_, c) = np.cov(HOUSES.living_area / row.area_unit, HOUSES.rooms / row.rooms_unit)
        assert row.degrees == pytest.approx(np.degrees(np.arctan2(2 * b, a - c)) / 2)


def test_dominant_feature_scores_as_it_would_alone(tables):
    scores = tables["widened"].groupby("version")["score"].mean()
    for feature, correlation in HOUSES.corrwith(datasets.ames()["price"]).items():
        assert scores[f"{feature} widest"] == pytest.approx(correlation**2, abs=0.02)


def test_raw_pca_predicts_prices_better_only_if_area_dominates(tables):
    raw_scores = tables["widened"].groupby("version")["score"].mean()
    query = "model.str.startswith('Ames') and scaler == 'standard'"
    standardized_score = tables["prediction"].query(query)["mean"].item()
    assert list(raw_scores.index[raw_scores > standardized_score]) == ["living_area widest"]


def test_two_component_gains_match_the_benchmark(tables):
    corpus = datasets.corpus()
    subset = [corpus[name] for name in ("heart", "fuel", "survival")]
    scores = benchmark.score_datasets(subset, ["PCA"], ["none", "standard"], 0)
    expected = benchmark.compute_gains_by_dataset(scores)["PCA"]
    gains = tables["gains"].pivot_table("gain", "table", "kept")
    assert_allclose(gains.loc[expected.index, "2 components"], expected, atol=1e-3)


def test_variance_rule_gains_match_sklearn(tables):
    heart = datasets.corpus()["heart"]
    models = {"PCA": make_pca_model(0.95, is_regression=False)}
    folds = benchmark.make_stratified_folds(benchmark.compute_strata(heart), 0)
    scores = cross_validate_scalers(heart.X, heart.y, ["none", "standard"], models, folds)
    actual = tables["gains"].query("table == 'heart' and kept.str.match('95%')")["gain"]
    assert_allclose(actual, 100 * compute_paired_gains(scores)["PCA"], atol=1e-3)


def test_component_count_is_the_cause_across_datasets(tables):
    gains = tables["gains"].pivot_table("gain", "table", "kept")
    effect = gains["95% of the variance"]
    assert compute_mean_interval(gains["same number"] - effect / 4)[1] < 0
    assert compute_mean_interval(gains["same directions"] - effect / 2)[0] > 0


def test_gain_is_largest_with_mixed_units_and_the_variance_rule(tables):
    mean_gains = tables["gains"].groupby(["shared_unit", "kept"])["gain"].mean()
    assert mean_gains.idxmax() == (False, "95% of the variance")


def test_raw_wine_components_are_proline_and_magnesium():
    X, _ = datasets.wine()
    loadings = pd.DataFrame(PCA(2).fit(X).components_, columns=X.columns)
    assert loadings.loc[0, "proline"] > 0.99
    assert loadings.loc[1, "magnesium"] > 0.99


def test_user_data_where_correlated_features_outweigh_the_largest_variance():
    rng = np.random.default_rng(0)
    common_factor = rng.normal(size=(200, 1))
    names = ["share", "scaler", "component", "US$ in $"]  # names of result columns, and mathtext
    data = pd.DataFrame(common_factor + rng.normal(0, 0.1, (200, 4)), columns=names)
    data["independent"] = rng.normal(0, 1.4, 200)
    result = normlab.run(EXPERIMENT, data=data, scalers=["maxabs+standard"])
    assert [claim.verdict for claim in result.claims] == ["fails", "holds"]
    assert list(result.figures) == ["loadings", "variance", "plane"]
    ratios = result.tables["components"].set_index("scaler")["share"]
    assert set(ratios.index) == {"none", "standard", "maxabs+standard"}
    assert_allclose(ratios["none"], PCA(4).fit(data).explained_variance_ratio_)


def test_user_data_with_low_variance_signal_needs_standardization():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(100, 1))
    data = pd.DataFrame(np.c_[signal + rng.normal(0, 0.1, (100, 3)), rng.normal(0, 50, (100, 2))])
    result = normlab.run(EXPERIMENT, data=data.assign(y=signal > 0), target="y", splits=5)
    assert result.claims[-1].verdict == "holds"
    assert result.claims[-1].figure == "prediction"
