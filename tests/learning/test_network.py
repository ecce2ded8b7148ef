import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.neural_network import MLPRegressor

from normlab.errors import UserError
from normlab.learning.activations import ALL_ACTIVATIONS, TANH_SATURATION, sigmoid
from normlab.learning.network import Network


def make_example(network, seed=0, n_samples=7):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, network.layer_sizes[0]))
    y = rng.normal(size=(n_samples, network.layer_sizes[-1]))
    return network.init_uniform_weights(rng), X, y


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(1, 4), min_size=2, max_size=5),
    st.sampled_from(list(ALL_ACTIVATIONS)),
    st.integers(1, 6),
    st.integers(0, 1000),
)
def test_gradient_matches_finite_differences(layer_sizes, activation, n_samples, seed):
    network = Network(tuple(layer_sizes), activation)
    weights, X, y = make_example(network, seed, n_samples)
    perturbations = 1e-6 * np.eye(network.n_parameters)
    numerical = (
        network.compute_loss(weights + perturbations, X, y)
        - network.compute_loss(weights - perturbations, X, y)
    ) / 2e-6
    np.testing.assert_allclose(
        network.compute_gradient(weights, X, y), numerical, rtol=1e-6, atol=1e-8
    )


@pytest.mark.parametrize(
    ("activation", "sklearn_activation"),
    [("sigmoid", "logistic"), ("tanh", "tanh"), ("ReLU", "relu")],
)
def test_predictions_match_scikit_learn(activation, sklearn_activation):
    network = Network((3, 5, 4, 2), activation)
    weights, X, y = make_example(network)
    oracle = MLPRegressor(hidden_layer_sizes=(5, 4), activation=sklearn_activation).partial_fit(
        X, y
    )
    oracle.coefs_ = [W for W, _ in network.get_linear_parameters(weights)]
    oracle.intercepts_ = [b[0] for _, b in network.get_linear_parameters(weights)]
    np.testing.assert_allclose(network.predict(weights, X), oracle.predict(X), atol=1e-14)


@pytest.mark.filterwarnings("error")
def test_sigmoid_is_accurate_without_overflow_warning():
    z = np.array([-np.inf, -1e300, -800, -30, -1, 0, 1e-9, 2, 800, 1e300, np.inf])
    np.testing.assert_allclose(sigmoid(z), expit(z), rtol=1e-14)
    np.testing.assert_allclose(
        ALL_ACTIVATIONS["sigmoid − ½"].function(z), np.tanh(z / 2) / 2, atol=1e-15
    )


def test_jacobian_matches_finite_differences():
    network = Network((3, 4, 1))
    weights, X, _ = make_example(network)
    perturbations = 1e-6 * np.eye(network.n_parameters)
    numerical = (
        network.predict(weights + perturbations, X) - network.predict(weights - perturbations, X)
    ) / 2e-6
    np.testing.assert_allclose(network.compute_jacobian(weights, X), numerical[..., 0].T, atol=1e-8)


def test_tanh_saturation_is_an_eighth_of_the_slope():
    assert 1 / np.cosh(TANH_SATURATION) ** 2 == pytest.approx(1 / 8, abs=0.001)


def test_batched_networks_match_loop():
    network = Network((2, 4, 3))
    rng = np.random.default_rng(0)
    weights = network.init_uniform_weights(rng, 3, 5)
    X = rng.normal(size=(5, 6, 2))
    y = rng.normal(size=(5, 6, 3))
    batched = network.compute_gradient(weights, X, y)
    for rate, start in np.ndindex(3, 5):
        separate = network.compute_gradient(weights[rate, start], X[start], y[start])
        np.testing.assert_allclose(batched[rate, start], separate, atol=1e-15)


def test_uniform_initialization_shrinks_with_fan_in():
    network = Network((2, 8, 1))
    layers = network.get_linear_parameters(
        network.init_uniform_weights(np.random.default_rng(0), 2000)
    )
    assert [abs(W).max() for W, _ in layers] == pytest.approx([1, 0.5], abs=0.01)


def test_unknown_activation_is_rejected():
    with pytest.raises(UserError, match="sigmoid, tanh, ReLU"):
        Network((1, 1), "swish")
