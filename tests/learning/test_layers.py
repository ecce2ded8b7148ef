from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import special
from sklearn.preprocessing import StandardScaler, normalize

from normlab.errors import UserError
from normlab.learning.activations import backpropagate_softmax, softmax
from normlab.learning.layers import (
    FEATURE_AXIS,
    NORMS,
    SAMPLE_AXIS,
    Normalization,
    NormConfig,
    backpropagate_attention_scores,
    compute_attention_scores,
    update_running_statistics,
)
from normlab.learning.network import INIT_VARIANCES, Classifier, Network

LAYER_SIZES = (3, 4, 5, 4, 2, 4, 3)
NORM_OPTIONS = [
    None,
    *NORMS,
    NormConfig(SAMPLE_AXIS, with_mean=False),
    NormConfig(FEATURE_AXIS, with_std=False),
]
ARCHITECTURES = [{}, {"residual": True}, {"residual": True, "post_norm": True}]
BATCH_NORM_NETWORK = Classifier(LAYER_SIZES, norm="batch")


def make_example(network, *batch_shape, n_samples=6):
    """Return weights, X and y. Gamma is not 1 and beta not 0, which could hide an error."""
    rng = np.random.default_rng(0)
    weights = network.init_uniform_weights(rng, *batch_shape) + rng.normal(
        0, 0.2, (*batch_shape, network.n_parameters)
    )
    return weights, rng.normal(1, 2, (n_samples, 3)), np.eye(3)[rng.integers(3, size=n_samples)]


def assert_matches_finite_differences(network):
    weights, X, y = make_example(network)
    perturbations = 1e-6 * np.eye(network.n_parameters)
    numerical = (
        network.compute_loss(weights + perturbations, X, y)
        - network.compute_loss(weights - perturbations, X, y)
    ) / 2e-6
    np.testing.assert_allclose(
        network.compute_gradient(weights, X, y), numerical, rtol=1e-5, atol=1e-7
    )


@pytest.mark.parametrize(("norm", "architecture"), list(product(NORM_OPTIONS, ARCHITECTURES)))
def test_gradient_matches_finite_differences(norm, architecture):
    assert_matches_finite_differences(Network(LAYER_SIZES, "tanh", norm, **architecture))
    assert_matches_finite_differences(Classifier(LAYER_SIZES, "ReLU", norm, **architecture))


def test_gradient_in_eval_mode_and_with_noise():
    weights, X, _ = make_example(BATCH_NORM_NETWORK, n_samples=20)
    assert_matches_finite_differences(
        BATCH_NORM_NETWORK.to_eval_mode(BATCH_NORM_NETWORK.compute_statistics(weights, X))
    )
    noisy = replace(
        BATCH_NORM_NETWORK, noise=lambda n: tuple(np.sin(n + np.eye(2, LAYER_SIZES[n + 1])))
    )
    assert_matches_finite_differences(noisy)
    assert not np.allclose(noisy.predict(weights, X), BATCH_NORM_NETWORK.predict(weights, X))


def test_norms_match_scikit_learn_scalers():
    x = np.random.default_rng(0).normal(3, 2, (7, 5))
    oracles = {
        "batch": StandardScaler().fit_transform(x),
        "layer": StandardScaler().fit_transform(x.T).T,
        "RMS": normalize(x) * np.sqrt(5),
    }
    for name, expected in oracles.items():
        np.testing.assert_allclose(Normalization(NORMS[name]._replace(eps=0)).forward(x), expected)


def test_eps_is_added_to_variance():
    z = Normalization(NORMS["layer"]).forward(np.array([[-0.003, 0.003], [5, 5]]))
    np.testing.assert_allclose(z, [[-3 / 19**0.5, 3 / 19**0.5], [0, 0]])


def test_running_statistics_use_momentum_and_unbiased_variance():
    weights, X, y = make_example(BATCH_NORM_NETWORK)
    W, b = BATCH_NORM_NETWORK.get_linear_parameters(weights)[0]
    first, *_ = update_running_statistics(
        BATCH_NORM_NETWORK.init_statistics(),
        BATCH_NORM_NETWORK.backpropagate(weights, X, y).statistics,
    )
    np.testing.assert_allclose(first.mean[0], 0.1 * (X @ W + b).mean(axis=0))
    np.testing.assert_allclose(first.variance[0], 0.9 + 0.1 * (X @ W + b).var(axis=0, ddof=1))


@pytest.mark.parametrize("norm", NORMS)
def test_samples_interact_only_in_batch_norm_training_mode(norm):
    network = Classifier(LAYER_SIZES, norm=norm)
    weights, X, _ = make_example(network)

    def are_samples_independent(mode):
        return np.allclose(mode.predict(weights, X)[:2], mode.predict(weights, X[:2]))

    assert are_samples_independent(network) == (norm != "batch")
    assert are_samples_independent(network.to_eval_mode(network.compute_statistics(weights, X)))


def test_compute_statistics_ignores_running_statistics():
    weights, X, _ = make_example(BATCH_NORM_NETWORK, n_samples=5000)
    stale = BATCH_NORM_NETWORK.to_eval_mode(BATCH_NORM_NETWORK.init_statistics())
    fresh = stale.to_eval_mode(stale.compute_statistics(weights, X))
    np.testing.assert_allclose(
        fresh.predict(weights, X), BATCH_NORM_NETWORK.predict(weights, X), atol=2e-3
    )


@pytest.mark.parametrize("post_norm", [False, True])
def test_residual_network_matches_formula(post_norm):
    network = Network((3, 4, 5, 4, 3), "tanh", "RMS", residual=True, post_norm=post_norm)
    weights, X, _ = make_example(network)
    (W0, b0), (W1, b1), (W2, b2), (W3, b3) = network.get_linear_parameters(weights)

    def apply_norm(x, n):
        gamma, beta = network.get_norm_parameters(weights)[n]
        return x / np.sqrt((x**2).mean(axis=1, keepdims=True) + 1e-5) * gamma + beta

    x = X @ W0 + b0
    x = x + np.tanh((x if post_norm else apply_norm(x, 0)) @ W1 + b1) @ W2 + b2
    np.testing.assert_allclose(network.predict(weights, X), apply_norm(x, -1) @ W3 + b3)


@pytest.mark.parametrize(("norm", "architecture"), list(product(NORMS, ARCHITECTURES)))
def test_batched_runs_match_loop_and_preserve_float32(norm, architecture):
    network = Classifier(LAYER_SIZES, "ReLU", norm, **architecture)
    weights, X, y = make_example(network, 2, 3)
    batched = network.compute_gradient(weights, X.astype(np.float32), y)
    assert batched.dtype == np.float32
    for run in np.ndindex(2, 3):
        np.testing.assert_allclose(
            batched[run], network.compute_gradient(weights[run], X, y), atol=2e-3
        )


def test_initialization_variance_is_independent_of_norm():
    baseline = Network((100, 300, 1))
    normalized = Network((100, 300, 1), norm="layer")
    for name, variance in zip(INIT_VARIANCES, [1 / 100, 1 / 200, 1 / 50, 1 / 300], strict=True):
        weights = normalized.init_normal_weights(name, np.random.default_rng(0))
        assert normalized.get_linear_parameters(weights)[0][0].var() == pytest.approx(
            variance, rel=0.03
        )
        assert (
            weights[: baseline.n_parameters]
            == baseline.init_normal_weights(name, np.random.default_rng(0))
        ).all()
        assert weights[baseline.n_parameters :].tolist() == [1] * 300 + [0] * 300


@pytest.mark.parametrize("layer_sizes", [(3, 4, 4, 2), (3, 4, 5, 6, 2), (3, 2)])
def test_residual_rejects_mismatched_layer_sizes(layer_sizes):
    with pytest.raises(UserError, match="residual block"):
        Network(layer_sizes, residual=True)


def test_unknown_norm_and_initialization_are_rejected():
    with pytest.raises(UserError, match="batch, layer, RMS"):
        Network((1, 1), norm="group")
    with pytest.raises(UserError, match="LeCun, Glorot, He"):
        Network((1, 1)).init_normal_weights("zeros", np.random.default_rng(0))


@pytest.mark.parametrize("std", [0.1, 10, 1e4])
def test_softmax_matches_scipy(std):
    scores = np.random.default_rng(0).normal(0, std, (2, 3, 5))
    np.testing.assert_allclose(softmax(scores), special.softmax(scores, axis=-1))


@pytest.mark.parametrize("seed", range(3))
def test_attention_gradient_matches_finite_differences(seed):
    rng = np.random.default_rng(seed)
    queries, keys, dweights = (rng.normal(size=shape) for shape in [(3, 4), (3, 5, 4), (3, 5)])

    def compute_losses(queries):
        return (special.softmax((keys @ queries[..., None])[..., 0], axis=1) * dweights).sum(1)

    numerical = [
        (compute_losses(queries + step) - compute_losses(queries - step)) / 2e-6
        for step in 1e-6 * np.eye(4)
    ]
    dscores = backpropagate_softmax(softmax(compute_attention_scores(queries, keys)), dweights)
    np.testing.assert_allclose(
        backpropagate_attention_scores(keys, dscores).T, numerical, atol=1e-8
    )
