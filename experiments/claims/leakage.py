"""Measure the effect of refitting a scaler on test batches, and of fitting it on the future."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from normlab.learning.random_walks import (
    make_direction_samples,
    score_direction_model,
    score_per_walk_models,
    score_pooled_model,
)

BATCHING_SCHEMES = ["All at once", "Ten at a time", "One class at a time", "One row at a time"]


def compute_batch_statistics(X: np.ndarray, batch_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each sample, the mean and standard deviation of its batch.

    As in a scaler, a standard deviation of 0 is replaced by 1.

    >>> mean, std = compute_batch_statistics(np.array([[0], [4], [9]]), np.array([0, 0, 1]))
    >>> mean.ravel().tolist(), std.ravel().tolist()
    ([2.0, 2.0, 9.0], [2.0, 2.0, 1.0])
    """
    batches = pd.DataFrame(X).groupby(batch_ids)
    std = batches.transform("std", ddof=0).to_numpy()
    return batches.transform("mean").to_numpy(), np.where(std > 0, std, 1)


def measure_refit_losses(
    X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, rng: np.random.Generator
) -> dict[str, float]:
    """Return the test accuracy that KNN loses under each of `BATCHING_SCHEMES`, and ablations."""
    means, stds = compute_batch_statistics(X[train], np.zeros(len(train)))
    train_mean = means[0]
    train_std = stds[0]
    model = KNeighborsClassifier(algorithm="brute")
    model.fit((X[train] - train_mean) / train_std, y[train])
    X_test = X[test]
    y_test = y[test]

    def compute_accuracy(mean: np.ndarray, std: np.ndarray) -> float:
        return np.mean(model.predict((X_test - mean) / std) == y_test)

    order = rng.permutation(len(test))
    n_batches = max(1, len(test) // 10)  # the remainder is distributed, to avoid a tiny batch
    class_mean, class_std = compute_batch_statistics(X_test, y_test)
    statistics = {
        "All at once": compute_batch_statistics(X_test, np.zeros(len(test))),
        "Ten at a time": compute_batch_statistics(X_test, order % n_batches),
        "One class at a time": (class_mean, class_std),
        "One row at a time": compute_batch_statistics(X_test, order),
        # Ablations of "One class at a time".
        "Batches of the same sizes, drawn at random": compute_batch_statistics(
            X_test, y_test[order]
        ),
        "Only the deviation is refitted": (train_mean, class_std),
        "Only the mean is refitted": (class_mean, train_std),
    }
    baseline = compute_accuracy(train_mean, train_std)
    return {name: baseline - compute_accuracy(*pair) for name, pair in statistics.items()}


def score_shuffled_split(
    prices: np.ndarray, scaled_prices: np.ndarray, n_train: int, horizon: int
) -> float:
    """Return the accuracy if the days after the first `n_train` are split at random."""
    X, y = make_direction_samples(scaled_prices[n_train:], prices[n_train:], horizon)
    is_train = np.random.default_rng(0).random(len(X)) < 0.5
    return score_direction_model((X[is_train], y[is_train]), (X[~is_train], y[~is_train]))


def compute_leakage_gains(prices: np.ndarray, n_train: int, horizon: int) -> dict[str, float]:
    """Return the accuracy gained by fitting the scaler on all days, under each ablation."""
    train = prices[:n_train]
    baseline = (prices - train.mean(axis=0)) / train.std(axis=0)
    leaky = (prices - prices.mean(axis=0)) / prices.std(axis=0)

    def compute_gain(
        leaky: np.ndarray,
        baseline: np.ndarray = baseline,
        horizon: int = horizon,
        score: Callable[..., float] = score_pooled_model,
    ) -> float:
        return score(prices, leaky, n_train, horizon) - score(prices, baseline, n_train, horizon)

    leaky_std = (prices - train.mean(axis=0)) / prices.std(axis=0)
    leaky_mean = (prices - prices.mean(axis=0)) / train.std(axis=0)
    return {
        "As it is": compute_gain(leaky),
        "One scaler for all stocks": compute_gain(
            (prices - prices.mean()) / prices.std(), (prices - train.mean()) / train.std()
        ),
        "A model for each stock": compute_gain(leaky, score=score_per_walk_models),
        "Forecast one day ahead": compute_gain(leaky, horizon=1),
        "Only the deviation sees the future": compute_gain(leaky_std),
        "Only the mean sees the future": compute_gain(leaky_mean),
        "Trained and tested on the same days": compute_gain(leaky, score=score_shuffled_split),
    }
