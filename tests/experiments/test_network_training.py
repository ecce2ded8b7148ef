import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

import normlab
from claims.network_training import (
    make_gauss_newton_update,
    make_non_rejecting_update,
    make_rescaled_update,
)
from normlab import datasets, make_scaler
from normlab.learning.gradient_descent import run_descent
from normlab.learning.least_squares import add_intercept
from normlab.learning.network import Network
from normlab.learning.training import fold_scalers, train_network

EXPERIMENT = "network_training"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 3)) * [1, 100, 0.01] + [5, 200, -1]
Y = RNG.normal(size=(30, 2))


def train_with_update(network, initial_weights, X, y, update, n_iter):
    def compute_gradient(weights):
        return network.compute_gradient(weights, X, y)

    return run_descent(compute_gradient, initial_weights, update, n_iter).weights


def compute_mean_scores(table):
    return table.groupby(["setting", "arm"])["score"].mean()


@pytest.mark.parametrize("scaler_name", ["standard", "minmax", "maxabs", "robust"])
def test_rescaled_update_is_equivalent_to_scaled_inputs(scaler_name):
    network = Network((3, 4, 2))
    weights = network.init_uniform_weights(np.random.default_rng(0), 1)[0]
    scaler = make_scaler(scaler_name).fit(X)
    expected = train_network(network, weights, scaler.transform(X), Y, 0.05, 50).weights
    update = make_rescaled_update(network, scaler, 0.05)
    actual = train_with_update(network, fold_scalers(network, weights, scaler), X, Y, update, 50)
    assert_allclose(actual, fold_scalers(network, expected, scaler), rtol=1e-8)


def test_non_rejecting_update_accepts_an_uphill_step_and_halves_the_next():
    update = make_non_rejecting_update(3.0, lambda weights: weights[..., 0] ** 2 / 2)
    path = run_descent(lambda weights: weights, [1.0], update, 3, record=np.copy).history
    assert_allclose(path.ravel(), [1, -2, 1, 1 - 1.65])


def test_gauss_newton_finds_the_least_squares_solution_on_raw_inputs():
    network = Network((3, 1))
    y = Y[:, :1]
    update = make_gauss_newton_update(network, X, y)
    weights = train_with_update(network, np.zeros(4), X, y, update, 12)
    assert_allclose(weights, np.linalg.lstsq(add_intercept(X), y)[0].ravel(), rtol=1e-5)


def test_gauss_newton_fits_the_mean_when_all_neurons_saturate():
    network = Network((3, 4, 1))
    X_shifted = X + 1e6
    y = Y[:, :1]
    weights = network.init_uniform_weights(np.random.default_rng(0), 3)
    update = make_gauss_newton_update(network, X_shifted, y)
    weights = train_with_update(network, weights, X_shifted, y, update, 750)
    assert_allclose(network.predict(weights, X_shifted), y.mean(), atol=1e-6)


def test_gradient_growth_matches_closed_form_with_matched_init(tables):
    assert tables["gradients"]["growth"][-2:].tolist() == pytest.approx([100, 100 * 1000**2])


def test_matched_init_saturates_like_standardization(tables):
    saturation = tables["saturation"].mean()
    assert saturation["raw, fitted start"] == saturation["standard"] < 0.2
    assert saturation["none"] > 0.8


def test_only_complete_corrections_are_equivalent_to_scaling(tables):
    errors = tables["updates"].set_index("arm")["gap"]
    assert errors[errors < 1e-12].index.tolist() == [
        "Starting weight divided too",
        "Its shift corrected too",
        "Adam, all three divided",
    ]
    assert (errors > 0.05).sum() == 3


@pytest.mark.parametrize(
    ("variant", "expected", "tolerance"),
    # The raw runs are chaotic. Their R² varied by up to 0.05 between BLAS kernels.
    [("scaled", 1, 0.01), ("raw, fitted start", 0.6, 0.15), ("raw", 0.09, 0.15)],
)
def test_r2_of_the_plotted_predictions(tables, variant, expected, tolerance):
    actual = r2_score(tables["maps"]["truth"], tables["maps"][variant])
    assert actual == pytest.approx(expected, abs=tolerance)


def test_on_raw_areas_relu_fits_a_line_and_tanh_the_mean(tables):
    houses = datasets.ames()[::30]
    linear_r2 = houses["living_area"].corr(houses["price"]) ** 2
    scores = compute_mean_scores(tables["houses"]).xs("raw", level="arm")
    assert scores.filter(like="ReLU").tolist() == pytest.approx([linear_r2] * 2, abs=0.04)
    assert scores.filter(like="tanh").tolist() == pytest.approx([0, 0], abs=1e-3)


def test_second_target_suffers_from_its_relative_scale(tables):
    scores = compute_mean_scores(tables["pairs"])["ReLU, Adam"]
    assert scores["raw"] < 0.5
    assert scores["both large"] > 0.75


def test_adam_fails_at_a_larger_input_scale(tables):
    scores = compute_mean_scores(tables["inputs"])["tanh, Adam"]
    assert scores["raw"] > 0.98
    assert scores["raw, ten times wider still"] < 0.9


def test_lesson_statements_on_levenberg_marquardt(tables):
    scores = compute_mean_scores(tables["levenberg"]).unstack()
    r2_lost = scores.rsub(scores["scaled"], axis=0)
    assert (r2_lost["raw"] > 0.02).all()
    assert (r2_lost["raw, fitted start"].filter(like="own brakes") < 0.02).all()
    assert (r2_lost["raw, fitted start"].filter(like="one brake") > 0.02).all()
    assert r2_lost["only the error raw"].max() < 0.02


def test_adam_is_invariant_to_the_gradient_scale(tables):
    runs = tables["shocks"].query("setting == 'Adam'")
    scores = runs.pivot(index=["step", "start"], columns="arm", values="score")
    assert_allclose(scores["huge"], scores["gentle"], atol=0.005)


@pytest.mark.slow
def test_claims_fail_with_unit_scales(get_verdicts):
    result = normlab.run(EXPERIMENT, stretch=1, target_scale=1, steps=150)
    failed = {claim_id for claim_id, verdict in get_verdicts(result).items() if verdict == "fails"}
    assert failed >= {
        "one-rate-cannot-serve-all",
        "raw-inputs-saturate",
        "large-values-inflate-gradients",
        "targets-need-scaling",
        "first-gradient-ruins-the-start",
    }
