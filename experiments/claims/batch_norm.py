"""Learning-rate sweeps of the batch norm variants, and measurements of internal covariate shift.

Internal covariate shift is the change in the distribution of a hidden layer's inputs during
training. It is recorded in a network without normalization, and injected into one with batch norm.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from normlab.learning.minibatch import (
    N_ITER,
    RepeatedSplit,
    TrainingConfig,
    compute_accuracy,
    iterate_training,
    make_linear_schedule,
    train_classifier,
)

N_SELECTION_SAMPLES = 640  # training samples on which the learning rate is selected
N_PROBE_SAMPLES = 48  # the same at every step, so that only the weights cause a shift

type NamedSplits = Mapping[str, RepeatedSplit]  # by the name of the dataset


# Learning-rate sweeps


def make_powers_of_two(min_exponent: int, max_exponent: int) -> np.ndarray:
    """Return the powers of two from `2 ** min_exponent` to `2 ** max_exponent`, inclusive."""
    return 2.0 ** np.arange(min_exponent, max_exponent + 1)


def score_variant(
    splits: NamedSplits, name: str, variant: TrainingConfig, learning_rates: ArrayLike
) -> pd.DataFrame:
    """Return the training and test accuracy for each dataset, learning rate and repeat."""
    learning_rates = np.ravel(learning_rates)
    rows = []
    for dataset_name, split in splits.items():
        model = train_classifier(split, variant, learning_rates)
        X_train = split.X_train[:, :N_SELECTION_SAMPLES]
        y_train = split.y_train[:, :N_SELECTION_SAMPLES]
        train_accuracy = compute_accuracy(model.predict(X_train), y_train)
        test_accuracy = compute_accuracy(model.predict(split.X_test), split.y_test)
        for rate_index, repeat in np.ndindex(train_accuracy.shape):
            accuracies = train_accuracy[rate_index, repeat], test_accuracy[rate_index, repeat]
            rows.append((dataset_name, name, learning_rates[rate_index], repeat, *accuracies))
    scores = pd.DataFrame(rows, columns=["data", "arm", "rate", "repeat", "training", "test"])
    return scores.round({"training": 2, "test": 2})


def select_best_rates(*score_tables: pd.DataFrame) -> pd.DataFrame:
    """Keep each variant's rows at the learning rate with the highest mean training accuracy."""
    scores = pd.concat(score_tables, ignore_index=True)
    train_accuracy = scores.groupby(["data", "arm", "rate"])["training"].mean()
    best_keys = train_accuracy.groupby(["data", "arm"]).idxmax()
    is_best = scores.set_index(["data", "arm", "rate"]).index.isin(best_keys)
    return scores[is_best].reset_index(drop=True)


def get_best_rate(scores: pd.DataFrame, dataset_name: str, variant_name: str) -> float:
    """Return the learning rate that `select_best_rates` selects for one dataset and variant."""
    best_rates = select_best_rates(scores).groupby(["data", "arm"])["rate"].first()
    return best_rates[dataset_name, variant_name]


def pivot_by_variant(scores: pd.DataFrame, metric: str = "test") -> pd.DataFrame:
    """Return `metric` with a column for each variant and a row for each repeat, by dataset."""
    return scores.pivot(index=["data", "repeat"], columns="arm", values=metric).droplevel("repeat")


def stack_variants(pivoted: pd.DataFrame, *variant_names: str) -> pd.Series:
    """Concatenate columns of `pivot_by_variant`, with labels of the form "dataset, variant"."""
    return pd.concat(pivoted[name].set_axis(pivoted.index + f", {name}") for name in variant_names)


# Internal covariate shift


def measure_covariate_shift(
    split: RepeatedSplit, variant: TrainingConfig, learning_rate: float
) -> np.ndarray:
    """Return how far one step moves the mean of a layer's inputs, in standard deviations.

    The result has one value for each repeat, averaged over the steps and the hidden layers.
    """
    X = split.X_train[:, :N_PROBE_SAMPLES]
    means = []
    stds = []
    for network, weights, _ in iterate_training(split, variant, learning_rate):
        layer_inputs = np.array(network.compute_activations(weights[0], X)[1:-1])
        means.append(layer_inputs.mean(axis=-2))
        stds.append(np.sqrt(layer_inputs.var(axis=-2).sum(axis=-1)))
    displacements = np.linalg.norm(np.diff(means, axis=0), axis=-1)
    return np.mean(displacements / stds[1:], axis=(0, 1))


def record_preactivations(
    split: RepeatedSplit, learning_rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and standard deviation of each hidden pre-activation at each step.

    The network has no normalization layer.
    """
    X = split.X_train[:, :N_PROBE_SAMPLES]
    y = split.y_train[:, :N_PROBE_SAMPLES]
    means = []
    stds = []
    for network, weights, _ in iterate_training(split, TrainingConfig(norm=None), learning_rate):
        hidden_layers = network.backpropagate(weights[0], X, y).linear_layers[:-1]
        preactivations = np.array([layer.forward(layer.x) for layer in hidden_layers])
        means.append(preactivations.mean(axis=-2, keepdims=True))
        stds.append(preactivations.std(axis=-2, keepdims=True))
    return np.array(means), np.array(stds)


def make_injected_noise(mean: np.ndarray, std: np.ndarray) -> dict[str, np.ndarray]:
    """Convert `record_preactivations` into a scale and a shift for each step, layer and neuron.

    "jolts" is the change in one step, and "drift" the cumulative change since initialization. Part
    of the drift is a growth in scale that the neurons of a layer share. "wide but still" is its
    average over the steps, held constant.
    """
    previous = np.maximum(np.arange(len(mean)) - 1, 0)
    growth = std / std[0]
    relative_mean = mean / std
    shared_growth = np.exp(np.log(growth).mean(axis=-1, keepdims=True)).mean(axis=0)
    zeros = np.zeros_like(mean)
    scales_and_shifts = {
        "jolts": (std / std[previous], (mean - mean[previous]) / std[previous]),
        "drift": (growth, growth * (relative_mean - relative_mean[0])),
        "wide but still": (shared_growth + zeros, zeros),
    }
    return {name: np.stack(pair, axis=2) for name, pair in scales_and_shifts.items()}


def compute_equivalent_schedule(
    weight_decay: float, learning_rate: float, n_iter: int = N_ITER
) -> np.ndarray:
    """Return the `learning_rate_factor` that has the effect of `weight_decay` before a norm.

    Scaling such weights by a scales their gradient by 1 / a, and the equivalent step by a. So the
    learning rate is divided by the cumulative decay twice: before the step, and after it.
    """
    decay = 1 - learning_rate * weight_decay * make_linear_schedule(n_iter)
    return decay / np.cumprod(decay) ** 2
