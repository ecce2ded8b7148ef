"""Prices that cannot be forecast, so that any accuracy above chance indicates data leakage."""

import numpy as np

from normlab.learning.regularization import fit_l2_logistic

type DirectionSamples = tuple[np.ndarray, np.ndarray]  # X: the scaled price; y: whether it rose


def simulate_random_walks(n_days: int, n_walks: int, seed: int | np.random.Generator) -> np.ndarray:
    """Return prices of shape (n_days, n_walks), with independent normal increments."""
    return 100 + np.random.default_rng(seed).normal(size=(n_days, n_walks)).cumsum(axis=0)


def make_direction_samples(
    scaled_prices: np.ndarray, prices: np.ndarray, horizon: int
) -> DirectionSamples:
    """Return each day's scaled price, and whether the price is higher `horizon` days later."""
    return scaled_prices[:-horizon].reshape(-1, 1), (prices[horizon:] > prices[:-horizon]).ravel()


def score_direction_model(train: DirectionSamples, test: DirectionSamples) -> float:
    """Return the accuracy on `test` of a logistic regression fitted on `train`."""
    X_train, y_train = train
    X_test, y_test = test
    if y_train.min() == y_train.max():  # only one class
        return float(np.mean(y_test == y_train[0]))
    weights, intercept = fit_l2_logistic(X_train, y_train, alpha=1)
    return float(np.mean((X_test @ weights + intercept > 0) == y_test))


def score_pooled_model(
    prices: np.ndarray, scaled_prices: np.ndarray, n_train: int, horizon: int
) -> float:
    """Return the accuracy of one model for all walks, trained on the first `n_train` days."""
    train = make_direction_samples(scaled_prices[:n_train], prices[:n_train], horizon)
    test = make_direction_samples(scaled_prices[n_train:], prices[n_train:], horizon)
    return score_direction_model(train, test)


def score_per_walk_models(
    prices: np.ndarray, scaled_prices: np.ndarray, n_train: int, horizon: int
) -> float:
    """Return the mean accuracy of a separate model for each walk."""
    walks = zip(prices.T, scaled_prices.T, strict=True)
    return float(np.mean([score_pooled_model(*walk, n_train, horizon) for walk in walks]))
