import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.metrics import log_loss, r2_score

from normlab import make_scaler
from normlab.learning.least_squares import add_intercept
from normlab.learning.loss_surface import LossSurface
from normlab.learning.network import Classifier, Network
from normlab.learning.training import (
    adapt_weights_to_raw_inputs,
    compute_r2,
    fold_scalers,
    search_learning_rates,
    train_network,
    tune_learning_rate,
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 3))
Y = RNG.normal(size=(30, 2))
X_RAW = X * [1, 100, 0.01] + [5, 200, -1]
NETWORK = Network((3, 4, 2))
LINEAR_MODEL = Network((3, 2))
INITIAL_WEIGHTS = NETWORK.init_uniform_weights(RNG, 2)


def test_linear_model_converges_to_least_squares():
    learning_rate = LossSurface.from_data(X, Y[:, 0]).optimal_learning_rate
    weights = np.zeros(LINEAR_MODEL.n_parameters)
    weights = train_network(LINEAR_MODEL, weights, X, Y, learning_rate, 200).weights
    assert_allclose(weights, np.linalg.lstsq(add_intercept(X), Y)[0].ravel())


def test_classifier_loss_and_gradient_match_sklearn_log_loss():
    classifier = Classifier(NETWORK.layer_sizes)
    weights = INITIAL_WEIGHTS[0]
    labels = np.arange(len(X)) % 2
    y = np.eye(2)[labels]

    def compute_loss(weights):
        return log_loss(labels, softmax(NETWORK.predict(weights, X), axis=1))

    assert classifier.compute_loss(weights, X, y) == pytest.approx(compute_loss(weights))
    expected = approx_fprime(weights, compute_loss)
    assert_allclose(classifier.compute_gradient(weights, X, y), expected, atol=1e-6)


def test_r2_matches_sklearn_but_is_clipped_at_zero():
    y_pred = Y + X[:, :2] * [0.5, 5]
    positive_score, negative_score = r2_score(Y, y_pred, multioutput="raw_values")
    assert negative_score < 0 < positive_score
    assert_allclose(compute_r2(y_pred, Y), [positive_score, 0])
    assert compute_r2(np.nan * Y, Y).tolist() == [0, 0]


@pytest.mark.filterwarnings("error")
def test_search_matches_separate_runs_and_skips_diverged_ones():
    search = search_learning_rates(NETWORK, INITIAL_WEIGHTS, X, Y, [1e6, 0.1, 0.001], 100)
    assert search.best_learning_rates.tolist() == [0.1, 0.1]
    for initial_weights, actual in zip(INITIAL_WEIGHTS, search.best_weights, strict=True):
        assert_allclose(actual, train_network(NETWORK, initial_weights, X, Y, 0.1, 100).weights)


@pytest.mark.parametrize("scale", [1, 3e3])
def test_tuned_learning_rate_is_within_a_quarter_decade_of_the_best(scale):
    weights = np.zeros((1, LINEAR_MODEL.n_parameters))
    tuned = tune_learning_rate(LINEAR_MODEL, weights, X * scale, Y, 5)
    fine_grid = np.geomspace(1e-9, 10, 500)
    best = search_learning_rates(LINEAR_MODEL, weights, X * scale, Y, fine_grid, 5)
    assert abs(np.log10(tuned.best_learning_rates / best.best_learning_rates)) < 0.25


@pytest.mark.parametrize("scaler_name", ["standard", "minmax", "maxabs", "robust"])
@pytest.mark.parametrize("network", [NETWORK, LINEAR_MODEL])
def test_folded_weights_are_equivalent_to_the_scalers(scaler_name, network):
    all_weights = network.init_uniform_weights(np.random.default_rng(1), 2)
    input_scaler = make_scaler(scaler_name).fit(X_RAW)
    target_scaler = make_scaler(scaler_name).fit(1000 * Y + 50)
    all_folded = fold_scalers(network, all_weights, input_scaler, target_scaler)
    for weights, folded in zip(all_weights, all_folded, strict=True):
        y_scaled = network.predict(weights, input_scaler.transform(X_RAW))
        expected = target_scaler.inverse_transform(y_scaled)
        assert_allclose(network.predict(folded, X_RAW), expected, rtol=1e-9)


def test_adapted_weights_are_invariant_to_the_input_scale():
    def predict(X):
        return NETWORK.predict(adapt_weights_to_raw_inputs(NETWORK, INITIAL_WEIGHTS, X), X)

    assert_allclose(predict(X_RAW), predict(X), atol=1e-12)
