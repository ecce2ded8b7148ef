import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore

from claims.deep_networks import (
    NetworkVariant,
    measure_blocks,
    negate_alternate_images,
    score_at_best_rate,
    zero_residual_branches,
)
from normlab import datasets
from normlab.learning.gradient_descent import make_sgd
from normlab.learning.minibatch import RepeatedSplit, make_linear_schedule
from normlab.learning.network import Classifier

EXPERIMENT = "deep_networks"
SCHEDULE = make_linear_schedule(150)


@pytest.fixture(scope="module")
def digits():
    return RepeatedSplit.from_data(*datasets.digits(), n_repeats=2).standardize()


@pytest.mark.parametrize(
    ("norm", "post_norm", "input_mean_squares", "branch_ratios"),
    [
        (None, False, [1, 3, 9, 27], [2, 2, 2, 2]),
        ("layer", True, [1, 1, 1, 1], [2, 2, 2, 2]),
        ("layer", False, [1, 3, 5, 7], [2, 2 / 3, 2 / 5, 2 / 7]),
    ],
)
def test_residual_stream_matches_infinite_width_limit(
    norm, post_norm, input_mean_squares, branch_ratios
):
    rng = np.random.default_rng(0)
    network = Classifier((50, *[200] * 9, 2), "ReLU", norm, residual=True, post_norm=post_norm)
    X = rng.normal(0, np.sqrt(1 / 2), (50, 50))
    y = np.eye(2)[[0, 1] * 25]
    rms = measure_blocks(network, network.init_normal_weights("He", rng, 6), X, y)
    assert_allclose((rms**2).mean(axis=-1).T[:2], [input_mean_squares, branch_ratios], rtol=0.12)


def test_zeroed_branches_give_a_linear_model_with_nonzero_gradient():
    rng = np.random.default_rng(0)
    network = Classifier((3, 4, 5, 4, 5, 4, 2), "ReLU", residual=True)
    weights = zero_residual_branches(network, network.init_normal_weights("He", rng))
    X = rng.normal(size=(6, 3))
    y = np.eye(2)[[0, 1] * 3]
    W, _ = network.get_linear_parameters(weights)[0]
    assert_allclose(network.compute_activations(weights, X)[-2], X @ W)
    dW, _ = network.get_linear_parameters(network.compute_gradient(weights, X, y))[2]
    assert dW.any()


def test_best_rate_neither_stalls_nor_diverges(digits):
    network = Classifier((64, 16, 10), "ReLU")
    weights = network.init_normal_weights("He", np.random.default_rng(0), 2)
    rates, accuracy = score_at_best_rate(network, weights, digits, (1e-9, 0.3, 1e9), SCHEDULE)
    assert rates.tolist() == [0.3, 0.3]
    assert accuracy.min() > 90


def test_linear_model_fails_on_negated_images(digits):
    def score_linear_model(split):
        weights = np.zeros((2, 650))
        return score_at_best_rate(Classifier((64, 10)), weights, split, (0.1, 1), SCHEDULE)[1]

    assert score_linear_model(digits).min() > 90
    assert score_linear_model(negate_alternate_images(digits)).max() < 35  # residual blocks: > 75


@pytest.mark.slow
def test_rmsnorm_does_not_need_a_learned_shift(digits):
    variant = NetworkVariant((0.3, 1), "RMS")
    network, weights = variant.build_network(digits)
    is_trainable = np.ones(network.n_parameters)
    for _, beta in network.get_norm_parameters(is_trainable):
        beta[...] = 0

    def make_optimizer(learning_rates):
        return make_sgd(learning_rates * is_trainable)

    _, without_shift = score_at_best_rate(
        network, weights, digits, variant.learning_rates, SCHEDULE, make_optimizer
    )
    _, with_shift = variant.train_and_score(digits)
    assert without_shift.mean() > with_shift.mean() - 3


@pytest.mark.slow
def test_post_norm_costs_less_in_wider_blocks(digits, committed_tables):
    network = Classifier((64, *[64] * 49, 10), "ReLU", "layer", residual=True, post_norm=True)
    weights = network.init_normal_weights("He", np.random.default_rng(0), 2)
    _, wide_accuracy = score_at_best_rate(network, weights, digits, (0.03,), SCHEDULE)
    narrow_accuracy = committed_tables["training"].query("arm == 'after'")["accuracy"]
    assert wide_accuracy.mean() > narrow_accuracy.mean() + 15


@pytest.mark.parametrize(("init", "gain"), [("He", 2), ("Glorot", 1), ("PyTorch", 1 / 3)])
def test_growth_per_relu_layer_matches_closed_form(tables, init, gain):
    """`gain` is the variance of the weights, multiplied by the number of inputs."""
    rms = tables["signals"].query(f"arm == 'ReLU, {init}'").set_index("layer")
    forward_factor = (rms["signal"][29] / rms["signal"][0]) ** (1 / 29)
    backward_factor = (rms["gradient"][0] / rms["gradient"][29]) ** (1 / 29)
    assert_allclose([forward_factor, backward_factor], np.sqrt(gain / 2), rtol=0.05)


@pytest.mark.parametrize("norm", ["batch", "layer", "RMS"])
def test_relu_halves_the_mean_square_after_a_norm(tables, norm):
    rms = tables["signals"].query("arm == @norm and layer > 0")["signal"]
    assert rms.mean() == pytest.approx(np.sqrt(1 / 2), rel=0.03)


def test_normalized_examples_match_scipy(tables):
    values = tables["grids"].set_index("norm").filter(like="neuron")
    assert_allclose(values.loc["batch"], zscore(values.loc["none"], axis=0), atol=1e-4)
    assert_allclose(values.loc["layer"], zscore(values.loc["none"], axis=1), atol=1e-4)


def test_difference_from_standardization_matches_scipy(tables):
    X = datasets.corpus()["heart"].X.to_numpy(float)
    expected = np.sqrt(np.mean((zscore(X, axis=1) - zscore(X, axis=0)) ** 2))
    actual = tables["differences"].set_index("table")["difference"]["heart"]
    assert actual == pytest.approx(expected)


def test_lesson_statements_on_accuracy(tables):
    accuracy = tables["training"].groupby("arm")["accuracy"].mean()
    fast_variants = [
        "before, RMSNorm",
        "after, silent branches",
        "after, PyTorch's start",
        "no norm, silent branches",
        "no norm, PyTorch's start",
        "6 plain, layer norm",
    ]
    slow_variants = [
        "after",
        "after, Adam and a warm-up",
        "no norm",
        "before, centering alone",
        "30 plain, layer norm",
        "30 plain, no norm",
    ]
    assert accuracy[fast_variants].min() > accuracy["before"] - 6
    assert accuracy[slow_variants].max() < 50
    assert accuracy["after, ten times the steps"] > (accuracy["after"] + accuracy["before"]) / 2
    assert accuracy["no norm, PyTorch's start, negatives"] > 75
