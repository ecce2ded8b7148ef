import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from claims.leakage import compute_leakage_gains
from normlab.learning.random_walks import (
    make_direction_samples,
    score_pooled_model,
    simulate_random_walks,
)


def test_direction_samples_pair_each_price_with_its_future():
    prices = np.array([[1, 9], [2, 8], [3, 7], [0, 9]])
    scaled_prices, rises = make_direction_samples(10 * prices, prices, horizon=2)
    assert scaled_prices.ravel().tolist() == [10, 90, 20, 80]
    assert rises.tolist() == [True, False, False, True]


def test_pooled_model_matches_scikit_learn():
    prices = simulate_random_walks(40, 50, seed=0)
    scaled_prices = prices - prices.mean(axis=0)
    train, test = (
        make_direction_samples(scaled_prices[days], prices[days], 5)
        for days in (slice(20), slice(20, 40))
    )
    expected = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(*train).score(*test)
    assert score_pooled_model(prices, scaled_prices, n_train=20, horizon=5) == pytest.approx(
        expected
    )


def test_constant_offset_does_not_leak():
    for price in simulate_random_walks(40, 10, seed=0).T:
        train_accuracy, full_accuracy = (
            score_pooled_model(price, price - price[:n].mean(), 20, 5) for n in (20, 40)
        )
        assert train_accuracy == full_accuracy


def test_training_mean_gives_chance_accuracy():
    prices = simulate_random_walks(40, 20_000, seed=0)
    scaled_prices = prices - prices[:20].mean(axis=0)
    assert score_pooled_model(prices, scaled_prices, n_train=20, horizon=19) == pytest.approx(
        0.5, abs=0.01
    )


def compute_leaky_accuracy(days, n_train, horizon):
    # Level and change are jointly normal, so their signs differ with probability acos(r) / pi.
    increments = np.tril(np.ones((days, days)))
    level = increments[n_train] - increments.mean(axis=0)
    change = increments[n_train + horizon] - increments[n_train]
    r = level @ change / np.linalg.norm(level) / np.linalg.norm(change)
    return np.arccos(r) / np.pi


def test_leaky_accuracy_matches_closed_form():
    days, n_train, horizon = 40, 20, 19
    prices = simulate_random_walks(days, 20_000, seed=0)
    accuracy = score_pooled_model(prices, prices - prices.mean(axis=0), n_train, horizon)
    assert accuracy == pytest.approx(compute_leaky_accuracy(days, n_train, horizon), abs=0.01)


def test_closed_form_accuracy_in_lesson_is_two_thirds():
    expected = np.mean([compute_leaky_accuracy(200, day, 70) for day in range(100, 130)])
    assert expected == pytest.approx(2 / 3, abs=0.005)


@pytest.mark.slow
def test_leakage_gains_match_closed_form():
    gains = compute_leakage_gains(simulate_random_walks(40, 5000, seed=0), n_train=20, horizon=15)
    long_horizon_gain, short_horizon_gain = (
        np.mean([compute_leaky_accuracy(40, day, horizon) for day in range(20, 40 - horizon)]) - 0.5
        for horizon in (15, 1)
    )
    assert list(gains.values()) == pytest.approx(
        [long_horizon_gain, 0, 0, short_horizon_gain, 0, long_horizon_gain, long_horizon_gain],
        abs=0.02,
    )
