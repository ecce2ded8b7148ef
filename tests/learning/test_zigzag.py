import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from claims.sigmoid_zigzag import convert_tanh_to_sigmoid, rotate_inputs
from normlab.learning.network import Network
from normlab.learning.training import train_network
from normlab.learning.zigzag import (
    INITIAL_WEIGHTS,
    TARGET_WEIGHTS,
    compute_remaining_distance,
    compute_same_sign_fraction,
    simulate_median_path,
)


def test_same_sign_fraction_ignores_zero_gradients():
    gradients = np.array([[0, -1, 1, 0], [2, -3, -1, 0]])
    assert compute_same_sign_fraction(gradients) == pytest.approx(2 / 3)


@pytest.mark.parametrize("input_mean", [1, 2, 10])
def test_positive_inputs_restrict_steps_to_two_quadrants(input_mean):
    path = simulate_median_path(input_mean)
    assert_array_equal(path[0], INITIAL_WEIGHTS)
    assert (np.diff(path, axis=0).prod(axis=1) > 0).all()


def test_convergence_slows_with_the_input_mean():
    assert_allclose(simulate_median_path(0)[-1], TARGET_WEIGHTS, atol=0.02)
    distances = [compute_remaining_distance(simulate_median_path(mean)) for mean in (1, 2, 4)]
    assert distances[0] < distances[1] < distances[2] < 1


def test_rotation_removes_the_shared_sign_but_does_not_change_training():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 3)) + 5
    y = rng.normal(size=(30, 2))
    network = Network((3, 4, 2))
    weights = network.init_uniform_weights(rng, 2)[0]

    def train_and_predict(weights, X):
        return network.predict(train_network(network, weights, X, y, 0.01, 50).weights, X)

    def measure_same_sign_fraction(weights, X):
        per_sample_gradients = network.compute_gradient(weights, X[:, None], y[:, None])
        dW, _ = network.get_linear_parameters(per_sample_gradients)[0]
        return compute_same_sign_fraction(dW)

    rotated = rotate_inputs(network, weights, X)
    assert_allclose(train_and_predict(*rotated), train_and_predict(weights, X), atol=1e-10)
    assert measure_same_sign_fraction(weights, X) == 1
    assert measure_same_sign_fraction(*rotated) < 0.4  # 3 independent signs agree in 25% of cases


def test_converted_sigmoid_network_is_equivalent_to_tanh():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 3))
    tanh = Network((3, 4, 5, 2), "tanh")
    sigmoid = Network((3, 4, 5, 2), "sigmoid")
    weights = tanh.init_uniform_weights(rng, 2)
    actual = sigmoid.predict(convert_tanh_to_sigmoid(sigmoid, weights), X)
    assert_allclose(actual, tanh.predict(weights, X), atol=1e-12)
