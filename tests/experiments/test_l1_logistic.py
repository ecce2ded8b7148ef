import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import normlab
from normlab.datasets import Dataset, breast_cancer
from normlab.harness.discovery import find_experiment
from normlab.harness.runner import run_experiment
from normlab.learning.regularization import compute_l1_path

EXPERIMENT = "l1_logistic"
RANGE_CLAIM = "l1-drops-small-range-features"
FEATURE_NAMES = [r"$\frac{$", "scaler", "c", "deviation"]  # mathtext, and names of result columns
Z = np.random.default_rng(0).normal(size=(300, 5))
TARGET = Z[:, :4] @ [3, 1.5, 0.7, 0] + Z[:, 4]  # the features are in descending order of importance


def run_on_features(stds, y=TARGET, task="regression", draw=False):
    X = pd.DataFrame(Z[:, :4] / Z[:, :4].std(axis=0) * stds, columns=FEATURE_NAMES)
    dataset = Dataset("user.csv", X, pd.Series(y, name="y"), task)
    return run_experiment(find_experiment(EXPERIMENT), 0, {"repeats": 2}, dataset, draw=draw)


def test_informative_feature_is_dropped_first_raw_and_last_standardized(tables):
    is_nonzero = tables["paths"].set_index(["scaler", "strength"]) != 0
    assert is_nonzero.loc["none"].sum().idxmin() == "body mass"
    assert is_nonzero.loc["standard"].sum().idxmax() == "body mass"


def test_unregularized_weight_absorbs_the_unit(tables):
    fit = tables["units"].set_index(["scaler", "penalty"]).loc["none", "no penalty"]
    assert fit["new_weight"] == pytest.approx(1000 * fit["old_weight"])


def test_standardized_fits_are_invariant_to_the_unit(tables):
    assert tables["units"].query("scaler != 'none'")["probability_change"].max() < 1e-9


def test_tuning_recovers_raw_accuracy_on_simulated_data_only(tables):
    accuracy = tables["accuracy"].set_index(["data", "model", "scaler"])["accuracy"]
    simulated = accuracy["Simulated patients"]
    assert simulated["default", "none"] == pytest.approx(0.5, abs=0.03)
    assert simulated["tuned", "none"] == pytest.approx(simulated["tuned", "standard"], abs=0.02)
    real = accuracy["Breast tumours"]
    assert real["tuned", "none"] < real["tuned", "standard"] - 0.01


def test_tuned_alphas_are_inside_the_grid(tables):
    assert np.abs(np.log10(tables["accuracy"]["median_strength"])).max() < 2.5


def test_drop_concordance_matches_kendall_tau(tables):
    order = tables["order"]
    for variant, concordance in tables["pairs"][["arm", "all_pairs"]].to_numpy():
        expected = kendalltau(order["deviation"], order[variant]).statistic
        assert 2 * concordance - 1 == pytest.approx(expected, abs=0.02)


def test_concave_points_is_displaced_by_large_scale_and_correlated_features():
    X, y = breast_cancer()
    X = X.filter(like="worst").rename(columns=lambda name: name.removeprefix("worst "))

    def is_selected(excluded):
        X_subset = X.drop(columns=excluded)
        weights, _ = compute_l1_path(X_subset, y, [1])
        return weights[0, X_subset.columns.get_loc("concave points")] != 0

    assert not is_selected([])
    assert is_selected(X.std().nlargest(4).index)
    assert is_selected(["concavity", "compactness"])


@pytest.mark.filterwarnings("error")
def test_extreme_scales_reverse_the_drop_order(get_verdicts):
    result = run_on_features([1e-9, 1e-3, 1e3, 1e12], draw=True)
    assert result.tables["order"]["none"].tolist() == [1, 2, 3, 4]
    assert result.tables["order"]["standard"].tolist() == [4, 3, 2, 1]
    assert set(get_verdicts(result).values()) == {"holds"}
    tuned = result.tables["accuracy"].query("model == 'tuned'").set_index("scaler")["accuracy"]
    assert tuned["none"] == pytest.approx(tuned["standard"], abs=0.05)  # the grid adapts to scale
    page = result.render_files()["README.md"]
    assert "tumour" not in page
    assert "patient" not in page


def test_range_claim_is_omitted_for_similar_scales(get_verdicts):
    labels = np.digitize(TARGET, [-4, -2])
    result = run_on_features([1, 1.01, 1.02, 1.03], labels, "classification", draw=True)
    assert RANGE_CLAIM not in get_verdicts(result)
    assert result.figures["order"].get_suptitle().startswith("No two spreads differ tenfold")


def test_range_claim_fails_if_only_the_small_scale_feature_is_informative(run_without_figures):
    y = pd.Series(Z[:, 0] + 0.1 * Z[:, 4] > 0, name="y")
    noise = pd.Series(Z[:, 1])
    noise -= noise.groupby(y).transform("mean")  # exactly uncorrelated with y
    X = pd.DataFrame({"signal": Z[:, 0], "noise": 11 * noise})
    dataset = Dataset("user.csv", X, y, "classification")
    claim = run_without_figures(EXPERIMENT, data=dataset, repeats=2).claims[0]
    assert (claim.id, claim.verdict, claim.cause) == (RANGE_CLAIM, "fails", None)


def test_unit_change_skips_a_feature_that_separates_the_classes():
    result = run_on_features([1, 1, 1, 1], Z[:, 0] > 0, "classification")
    assert result.tables["units"]["column"][0] in FEATURE_NAMES[1:]


def test_class_with_too_few_samples_raises():
    with pytest.raises(normlab.UserError, match="5 complete rows"):
        run_on_features([1, 1, 1, 1], np.arange(300) < 4, "classification")


@pytest.mark.slow
def test_verdicts_in_grams_and_without_correlation(run_without_figures, get_verdicts):
    result = run_without_figures(EXPERIMENT, unit_kg=0.001, twin_correlation=0, repeats=6)
    verdicts = get_verdicts(result)
    assert verdicts[RANGE_CLAIM] == "holds"  # body mass now has the largest scale
    assert verdicts["penalty-depends-on-units"] == "fails"
    assert verdicts["standardized-weights-rank-features"] == "holds"
