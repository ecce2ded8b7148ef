"""The batch norm experiment, against exact equivalences and the statements in its lesson."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import StandardScaler

from claims.batch_norm import (
    compute_equivalent_schedule,
    get_best_rate,
    make_injected_noise,
    measure_covariate_shift,
    select_best_rates,
)
from normlab import datasets
from normlab.learning.layers import NORMS
from normlab.learning.minibatch import (
    HIDDEN_LAYER_SIZES,
    RepeatedSplit,
    TrainingConfig,
    compute_accuracy,
    detach_statistics,
    train_classifier,
)

EXPERIMENT = "batch_norm"
EXACT_NORM = TrainingConfig(NORMS["batch"]._replace(eps=0), n_iter=6)


@pytest.fixture(scope="module")
def digits():
    return RepeatedSplit.from_data(*datasets.digits(), n_repeats=3)


@pytest.fixture(scope="module")
def split(digits):
    """Standardized digits in float64, so that theoretical equalities hold to many digits."""
    return RepeatedSplit(*(array.astype(float) for array in digits[:4]), seed=0).standardize()


def predict_probabilities(split, config):
    model = train_classifier(split, config, 0.1)
    return model.network.predict(model.weights, split.X_test)


def test_split_separates_training_and_test_samples():
    split = RepeatedSplit.from_data(np.arange(400)[:, None], np.arange(400) % 3, n_repeats=2)
    for train, test in zip(split.X_train[..., 0], split.X_test[..., 0], strict=True):
        assert sorted([*train, *test]) == list(range(400))
    assert (split.y_test.argmax(axis=-1) == split.X_test[..., 0] % 3).all()
    assert (split.X_test[0] != split.X_test[1]).any()


@pytest.mark.parametrize(("with_mean", "with_std"), [(True, True), (True, False), (False, True)])
def test_standardize_uses_training_statistics(digits, with_mean, with_std):
    scaler = StandardScaler(with_mean=with_mean, with_std=with_std)
    expected = scaler.fit(digits.X_train[1].astype(float)).transform(digits.X_test[1])
    actual = digits.standardize(with_mean, with_std).X_test[1]
    assert_allclose(actual, expected, rtol=1e-3, atol=1e-3)


def test_learning_rates_train_independently(split):
    batched = train_classifier(split, EXACT_NORM, [0.1, 0.3])
    single = train_classifier(split, EXACT_NORM, 0.3)
    assert_allclose(batched.weights[1], single.weights[0], atol=1e-12)


def test_weight_decay_is_equivalent_to_a_learning_rate_schedule(split):
    decay_config = replace(EXACT_NORM, weight_decay=2)
    schedule = compute_equivalent_schedule(2, 0.1, EXACT_NORM.n_iter)
    with_decay = predict_probabilities(split, decay_config)
    without_decay = predict_probabilities(split, EXACT_NORM)
    assert abs(with_decay - without_decay).max() > 0.05
    emulated = predict_probabilities(split, replace(EXACT_NORM, learning_rate_factor=schedule))
    assert_allclose(emulated, with_decay, atol=1e-9)
    canceled = predict_probabilities(
        split, replace(decay_config, learning_rate_factor=1 / schedule)
    )
    assert_allclose(canceled, without_decay, atol=1e-9)


def test_default_weight_decay_shrinks_weights_45_times():
    assert compute_equivalent_schedule(0.1, learning_rate=0.5)[-1] == pytest.approx(45**2, rel=0.1)


def test_weight_decay_is_an_l2_penalty_on_hidden_weights(split):
    config = TrainingConfig(None, n_iter=1)
    initial = train_classifier(split, config, 0)
    baseline = train_classifier(split, config, 0.1)
    decayed = train_classifier(split, replace(config, weight_decay=3), 0.1)
    network = initial.network
    *hidden_steps, output_step = network.get_linear_parameters(baseline.weights - decayed.weights)
    hidden_layers = network.get_linear_parameters(initial.weights)[:-1]
    for (W_step, b_step), (W, _) in zip(hidden_steps, hidden_layers, strict=True):
        assert_allclose(W_step, 0.1 * 3 * W, atol=1e-12)
        assert not b_step.any()
    assert not output_step[0].any()


def test_detached_statistics_change_the_gradient_but_not_the_output(split):
    network, (weights,), _ = train_classifier(split, EXACT_NORM, 0.1)
    X = split.X_train[:, :32]
    y = split.y_train[:, :32]
    detached = detach_statistics(network, weights, X)
    assert_allclose(detached.predict(weights, X), network.predict(weights, X))
    # A bias only shifts the batch mean, so its exact gradient is 0.
    _, exact_db = network.get_linear_parameters(network.compute_gradient(weights, X, y))[0]
    _, detached_db = network.get_linear_parameters(detached.compute_gradient(weights, X, y))[0]
    assert abs(exact_db).max() < 1e-12
    assert abs(detached_db).max() > 0.01


def test_tripled_initial_weights_need_nine_times_the_learning_rate(split):
    config = replace(EXACT_NORM, init_scale=3, learning_rate_factor=9)
    expected = predict_probabilities(split, EXACT_NORM)
    assert_allclose(predict_probabilities(split, config), expected, atol=1e-9)


def test_batch_norm_is_invariant_to_offsets_and_a_common_scale_only(split):
    baseline = predict_probabilities(split, EXACT_NORM)

    def measure_change(scale):
        offsets = np.arange(64)
        transformed = split._replace(
            X_train=split.X_train * scale + offsets, X_test=split.X_test * scale + offsets
        )
        return abs(predict_probabilities(transformed, EXACT_NORM) - baseline).max()

    assert measure_change(50) < 1e-9
    assert measure_change(np.arange(1, 65)) > 0.05


@pytest.mark.parametrize("config", [EXACT_NORM, TrainingConfig(None, n_iter=6)])
def test_micro_batches_matter_only_with_batch_norm(split, config):
    accumulated = predict_probabilities(split, replace(config, micro_batch_size=4))
    difference = abs(accumulated - predict_probabilities(split, config)).max()
    assert difference > 0.05 if config.norm else difference < 1e-9


@pytest.mark.parametrize("micro_batch_size", [32, 4])
def test_running_statistics_are_a_moving_average(split, micro_batch_size):
    # With one sample and a learning rate of 0, every batch has the same mean and no variance.
    one_sample = split._replace(X_train=split.X_train[:, :1], y_train=split.y_train[:, :1])
    config = TrainingConfig(n_iter=5, micro_batch_size=micro_batch_size)
    model = train_classifier(one_sample, config, 0)
    W, _ = model.network.get_linear_parameters(model.weights)[0]
    assert_allclose(model.running_statistics[0].mean, (1 - 0.9**5) * (one_sample.X_train @ W))
    assert_allclose(model.running_statistics[0].variance, 0.9**5, rtol=1e-6)


def test_predictions_depend_on_the_batch_only_in_training_mode(split):
    model = train_classifier(split, TrainingConfig(n_iter=30), 0.5)
    X = split.X_test
    assert (model.predict(X)[..., :8] == model.predict(X[:, :8])).all()
    batched = model.predict_in_batches(X, 8)
    assert (batched[..., 8:16] == model.network.predict(model.weights, X[:, 8:16]).argmax(-1)).all()
    assert (batched != model.predict_in_batches(X, 320)).mean() > 0.1


def test_frozen_scale_and_shift_are_not_updated(split):
    model = train_classifier(split, replace(EXACT_NORM, learn_affine=False), 0.5)
    for gamma, beta in model.network.get_norm_parameters(model.weights):
        assert (gamma == 1).all()
        assert (beta == 0).all()


def test_frozen_statistics_are_wrong_after_one_large_step(split):
    model = train_classifier(split, TrainingConfig(use_batch_statistics=False, n_iter=1), [0, 2])
    trace = model.network.backpropagate(model.weights, split.X_train, split.y_train)
    std_before, std_after = np.median(trace.norm_layers[-1].z.std(axis=-2), axis=(1, 2))
    assert std_before == pytest.approx(1, abs=0.01)
    assert std_after > 30


def test_bias_before_batch_norm_is_not_updated(split):
    model = train_classifier(split, EXACT_NORM, 0.5)
    hidden_layers = model.network.get_linear_parameters(model.weights)[:-1]
    assert max(abs(b).max() for _, b in hidden_layers) < 1e-12


def test_accuracy_is_a_percentage():
    assert compute_accuracy(np.array([0, 1, 1, 2]), np.eye(3)[[0, 1, 2, 2]]) == 75


def test_best_rate_is_selected_by_mean_training_accuracy():
    scores = pd.DataFrame(
        {"rate": [1, 1, 2, 2], "training": [99, 60, 80, 82], "test": [90, 90, 50, 50]}
    ).assign(data="digits", arm="batch norm")
    assert select_best_rates(scores)["training"].tolist() == [80, 82]
    assert get_best_rate(scores, "digits", "batch norm") == 2


def test_injected_noise_reproduces_the_recorded_statistics():
    rng = np.random.default_rng(0)
    shape = (5, len(HIDDEN_LAYER_SIZES), 2, 1, 24)
    mean = rng.normal(size=shape)
    std = rng.uniform(0.5, 2, shape)
    noise = make_injected_noise(mean, std)
    scale, shift = np.unstack(noise["jolts"], axis=2)
    assert_allclose(scale.cumprod(axis=0) * std[0], std)
    assert_allclose(shift[1:] * std[:-1], np.diff(mean, axis=0))
    scale, shift = np.unstack(noise["drift"], axis=2)
    assert_allclose(scale * std[0], std)
    assert_allclose(scale * mean[0] + shift * std[0], mean)
    scale, shift = np.unstack(noise["wide but still"], axis=2)
    assert np.ptp(scale, axis=0).max() == np.ptp(scale, axis=-1).max() == abs(shift).max() == 0


def test_covariate_shift_equals_the_injected_shift(split):
    assert measure_covariate_shift(split, EXACT_NORM, 0).max() == 0
    # Far above 0, ReLU is the identity, so the next layer's inputs move by the change in shift.
    noise = np.ones((EXACT_NORM.n_iter, len(HIDDEN_LAYER_SIZES), 2, 1))
    noise[:, :, 1] = 20 + 0.3 * np.arange(EXACT_NORM.n_iter)[:, None, None]
    config = replace(EXACT_NORM, injected_noise=noise)
    assert_allclose(measure_covariate_shift(split, config, 0), 0.3)


def test_sweep_includes_a_diverging_learning_rate(tables):
    scores = tables["rates"].query("arm != 'no gains or shifts'")
    is_highest = scores["rate"] == scores.groupby("arm")["rate"].transform("max")
    assert scores[is_highest]["test"].max() < 50


def test_lesson_statements_on_covariate_shift(tables):
    means = tables["shift"].query("data == 'Digits'").groupby("arm")[["shift", "test"]].mean()
    shift = means["shift"]
    assert shift.idxmax() == "jolts"
    assert max(shift[["wide but still", "batch norm", "blind gradient"]]) < shift["no norm"] / 2
    accuracy_lost = means["test"]["batch norm"] - means["test"]
    fraction_lost = accuracy_lost / accuracy_lost["no norm"]
    assert fraction_lost["jolts"] < min(1 / 3, fraction_lost["drift"])
    assert fraction_lost["drift"] < fraction_lost["wide but still"]
    assert min(fraction_lost[["fitted once", "wide but still", "blind gradient"]]) > 1 / 2


def test_lesson_statements_on_weight_decay(tables):
    accuracy = tables["decay"].pivot_table("training", "rate", "arm")
    assert (accuracy["decay"] - accuracy["no decay, rising rate"]).abs().max() < 5
    curves = accuracy[["decay × 10", "decay", "no decay"]]
    assert np.ptp(curves.max()) < 3
    assert 3 < curves.max().min() - accuracy["decay × 100"].max() < 15
    assert (np.diff(curves.idxmax()) > 0).all()
    assert (accuracy["decay × 10"] - accuracy["no decay"]).max() > 20
    assert accuracy["decay × 10, no norm"].max() < 25


@pytest.mark.slow
def test_lesson_statements_on_longer_training(digits):
    def compute_best_score(split, learning_rates, **options):
        model = train_classifier(split, TrainingConfig(n_iter=1500, **options), learning_rates)
        return compute_accuracy(model.predict(split.X_test), split.y_test).mean(axis=-1).max()

    split = digits.standardize()
    with_norm = compute_best_score(split, 0.5)
    without_norm = compute_best_score(split, 1 / 8, norm=None)
    assert 0 < with_norm - without_norm < 4
    assert compute_best_score(split, 1 / 8, norm=None, init_scale=0.5) > without_norm - 3
    assert compute_best_score(split, 2.0 ** np.arange(-12, -7), norm=None, init_scale=2) < 60
    assert compute_best_score(split, 1 / 4, micro_batch_size=8) > with_norm - 3
    assert compute_best_score(split, [1 / 16, 1 / 4, 1], micro_batch_size=4) < with_norm - 10
    dataset = datasets.corpus()["spam"]
    spam = RepeatedSplit.from_data(dataset.X, dataset.y, n_repeats=3)
    gain = compute_best_score(spam.standardize(), 0.5) - compute_best_score(spam, [1 / 4, 1])
    assert 3 < gain < 10
