import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import normlab
from normlab import datasets
from normlab.harness.discovery import find_experiment
from normlab.harness.runner import run_experiment
from normlab.learning.least_squares import compute_condition_number

EXPERIMENT = "gradient_descent"
AMES = datasets.ames()
X_AMES = AMES[["age", "living_area"]]
A, B, C, NOISE = np.random.default_rng(0).normal(size=(4, 200))
TARGET = A + B + NOISE


def make_dataset(features, y=TARGET, task="regression"):
    y = None if y is None else pd.Series(y, name="y")
    return datasets.Dataset("user.csv", pd.DataFrame(features), y, task)


def test_verdicts(result, get_verdicts):
    assert get_verdicts(result) == {
        "elongation-slows-descent": "holds",
        "large-rate-diverges": "holds",
        "standardizing-speeds-descent": "holds",
        "minmax-speeds-descent": "depends",
        "minmax-rounds-contours": "depends",
        "standardizing-rounds-contours": "depends",
        "long-path-is-the-cost": "fails",
        "scaling-changes-best-fit": "fails",
    }


def test_iteration_counts_are_measured_unless_too_large(load_script, result):
    counts = load_script(EXPERIMENT).stretched_valleys((100, 2.5, 1e9, 10))
    assert counts.to_csv(index=False).split() == [
        "condition_number,predicted_steps,measured_steps",
        "100.0,691,691",
        "2.5,17,17",
        "1000000000.0,6907755279,",
        "10.0,69,69",
    ]
    condition_numbers = result.record["parameters"]["condition_numbers"]
    assert result.tables["steps"]["condition_number"].tolist() == condition_numbers
    captions = {table["name"]: table["caption"] for table in result.record["tables"]}
    assert "not run" in captions["steps"]


def test_condition_numbers_match_closed_forms_and_predict_iterations(tables):
    runs = tables["scalers"].set_index(["data", "scaler"])
    ames = runs.loc["Ames houses"]
    rho = abs(AMES["age"].corr(AMES["living_area"]))
    design = X_AMES.assign(intercept=1)
    assert ames.loc["none", "condition_number"] == pytest.approx(np.linalg.cond(design) ** 2)
    assert ames.loc["standard", "condition_number"] == pytest.approx((1 + rho) / (1 - rho))
    assert pd.isna(ames.loc["none", "measured_steps"])
    measured = runs.dropna()
    assert (measured["measured_steps"] / measured["predicted_steps"]).between(0.75, 1).all()


def test_sweep_brackets_the_optimal_learning_rate(tables):
    for _, losses in tables["sweep"].groupby("scaler")["loss_left"]:
        assert len(losses) == 200
        assert losses.iloc[0] > losses.min()
        assert losses.iloc[-1] > 1


def test_title_quotes_the_iteration_count_of_a_reference_loop(result):
    X = (X_AMES - X_AMES.mean()).to_numpy()
    y = (AMES["price"] - AMES["price"].mean()).to_numpy()
    optimum = np.linalg.lstsq(X, y)[0]
    learning_rate = 2 / X.var(axis=0).sum()
    weights = np.zeros(2)
    n_iter = 0
    while np.linalg.norm(weights - optimum) > 1e-6 * np.linalg.norm(optimum):
        weights -= learning_rate * (X @ weights - y) @ X / len(X)
        n_iter += 1
    assert f" {n_iter:,} " in result.get_figure_text("valleys")["title"]


def test_minmax_on_ames_needs_both_centering_and_rescaling(tables):
    variants = tables["mends"].set_index("change")
    n_iter = variants["measured_steps"]
    assert n_iter["only centered"] > n_iter["only widened"] > n_iter["minmax"] / 4
    assert n_iter["centered and widened"] < n_iter["minmax"] / 10
    X = (X_AMES - X_AMES.min()) / (X_AMES.max() - X_AMES.min())
    assert X["living_area"].std() < X["age"].std() / 2  # only standardization removes this ratio
    condition_numbers = variants["condition_number"]
    assert condition_numbers["centered and widened"] == pytest.approx(np.linalg.cond(X.cov()))
    designs = [np.c_[X.to_numpy() * factor, np.ones(len(X))] for factor in np.linspace(1, 10, 91)]
    expected = np.linalg.cond(designs).min() ** 2
    assert condition_numbers["only widened"] == pytest.approx(expected, rel=0.01)


def test_centering_usually_improves_minmax_more_than_rescaling(tables):
    conditions = tables["real_tables"]
    assert (conditions["only centered"] < conditions["only widened"]).mean() > 0.7
    assert (conditions["only widened"] <= conditions["minmax"] * (1 + 1e-9)).all()
    assert (conditions["centered and widened"] < conditions["minmax"] / 4).all()
    assert (conditions["standard"] < conditions["minmax"]).all()


def test_standardized_condition_number_is_that_of_the_correlation_matrix(tables):
    actual = tables["real_tables"].set_index("table")["standard"]
    corpus = datasets.corpus()
    expected = pd.Series({name: np.linalg.cond(corpus[name].X.corr()) for name in corpus})
    full_rank = expected.index[expected < 1e9]
    assert len(full_rank) >= 28
    assert_allclose(actual[full_rank], expected[full_rank], rtol=1e-6)


def test_condition_number_lower_bound_for_features_in_unit_interval():
    """With an intercept, one feature of mean m and variance v has (κ + 1)² / κ = (1 + m² + v)² / v.

    That decreases with v, and v ≤ m(1 − m), so the minimum is 8, at m = 1/3. Hence √κ ≥ 1 + √2.
    More features can only increase κ (Cauchy's interlacing theorem).
    """
    assert compute_condition_number([[0], [0], [1]]) ** 0.5 == pytest.approx(1 + 2**0.5)
    rng = np.random.default_rng(0)
    for n_features in rng.integers(1, 4, 300):
        X = rng.beta(*10 ** rng.uniform(-2, 1, 2), (30, n_features))
        assert np.linalg.cond(np.c_[X, np.ones(30)]) > 2.4


def test_gaussian_ablation_preserves_the_correlations(tables):
    conditions = tables["changes"].query("valley == 'all columns'")["condition_number"]
    expected = np.linalg.cond(AMES.drop(columns="price").corr())
    assert_allclose(conditions.iloc[[0, 2]], expected, rtol=1e-6)


def test_smallest_curvature_sets_the_iteration_count_below_the_optimal_rate(tables):
    n_iter = tables["zigzag"].set_index("rate")["steps"]
    expected = np.ceil(np.log(2**0.5 * 1e-6) / np.log(1 - 0.9 * 2 / 101))
    assert n_iter["90% of the best rate"] == n_iter["90%, with no zigzag"] == expected


def test_caption_does_not_quote_simulated_feature_names(result):
    assert "of two simulated columns," in result.get_figure_text("roundness")["caption"]


@pytest.mark.filterwarnings("error")
def test_user_data_with_collinear_features_extreme_scales_and_mathtext_names():
    features = {r"$\frac{$": A / 1e9, "copy": A, "stamp": 1.7e9 + 1e4 * B, "GDP": 1e12 * C}
    result = run_experiment(find_experiment(EXPERIMENT), data=make_dataset(features))
    conditions = result.tables["scalers"].set_index("scaler")["condition_number"]
    assert conditions["none"] > 1e40
    assert conditions["standard"] == pytest.approx(np.linalg.cond(np.corrcoef([A, B, C])))
    [squared_error] = np.linalg.lstsq(np.c_[A, B, C, np.ones(200)], TARGET)[1]
    assert_allclose(result.tables["best_fits"]["error"], np.sqrt(squared_error / 200))
    assert "predicted" in result.figures["valleys"].get_suptitle()
    page = result.render_files()["README.md"]
    assert "repeat other columns" in page
    assert "Ames" not in page
    assert "simulated columns" not in page


def test_scaling_claims_fail_on_standardized_user_data(run_without_figures, get_verdicts):
    dataset = make_dataset({"a": (A - A.mean()) / A.std(), "b": (B - B.mean()) / B.std()})
    verdicts = get_verdicts(run_without_figures(EXPERIMENT, data=dataset))
    assert verdicts["standardizing-speeds-descent"] == "fails"
    assert verdicts["minmax-speeds-descent"] == "fails"
    assert verdicts["standardizing-rounds-contours"] == "holds"


def test_multiclass_target_becomes_most_frequent_class_against_rest(run_without_figures):
    labels = np.array(["ash", "oak", "elm"])[np.digitize(A, [-1, 1])]
    dataset = make_dataset({"a": A, "b": 5 * B}, labels, "classification")
    [target] = run_without_figures(EXPERIMENT, data=dataset).tables["columns"]["target"].unique()
    assert "'oak'" in target


def test_scaler_that_makes_all_features_constant_raises(run_without_figures):
    dataset = make_dataset({"a": A + 1000, "b": B + 1000})
    with pytest.raises(normlab.UserError, match=r"'sigmoid'.*constant"):
        run_without_figures(EXPERIMENT, data=dataset, scalers=["sigmoid"])


@pytest.mark.parametrize(
    ("features", "y", "pattern"),
    [
        ({"a": A, "b": B}, None, "--target"),
        ({"a": A, "b": B}, np.ones(200), "constant"),
        ({"kg": A, "pounds": 2.2 * A}, TARGET, "collinear"),
    ],
)
def test_unsuitable_user_data_raises(run_without_figures, features, y, pattern):
    with pytest.raises(normlab.UserError, match=pattern):
        run_without_figures(EXPERIMENT, data=make_dataset(features, y))
