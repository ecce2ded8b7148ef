import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import normlab
from claims.sigmoid_zigzag import (
    LEARNING_RATES,
    MAX_ITER,
    count_full_batch_iterations,
    count_sgd_iterations,
    make_preconditioned_update,
)
from normlab.learning.network import Network
from normlab.learning.training import search_learning_rates

EXPERIMENT = "sigmoid_zigzag"


def test_preconditioner_removes_the_curvature_of_an_input_offset():
    X = np.array([[2.0], [4.0]])  # mean 3 and standard deviation 1
    hessian = np.array([[10, 3], [3, 1]])
    neuron = Network((1, 1))
    update = make_preconditioned_update(neuron, np.array([3.0]), np.ones(1))
    steps = np.eye(2) - update(np.eye(2), neuron.compute_gradient(np.eye(2), X, 0 * X))
    direction = np.array([3, 1]) / np.sqrt(10)
    assert_allclose(steps, hessian @ (np.eye(2) - 0.9 * np.outer(direction, direction)))
    assert max(np.linalg.eigvals(steps)) < 1.2  # the Hessian's is almost 11


def test_iteration_count_is_the_first_at_which_any_rate_beats_linear_regression():
    X = np.random.default_rng(0).normal(size=(30, 3))
    y = np.sin(2 * X[:, :1]) + X[:, 1:2]
    network = Network((3, 4, 1))
    initial_weights = network.init_uniform_weights(np.random.default_rng(0), 1)

    def compute_best_score(n_iter):
        search = search_learning_rates(network, initial_weights, X, y, LEARNING_RATES, n_iter)
        return r2_score(y, network.predict(search.best_weights[0], X))

    n_iter = int(count_full_batch_iterations(network, initial_weights, X[None], y[None]).item())
    linear_score = LinearRegression().fit(X, y).score(X, y)
    assert compute_best_score(n_iter - 1) < linear_score < compute_best_score(n_iter)
    n_sgd_iter = count_sgd_iterations(network, initial_weights, X[None], y[None], seed=0).item()
    assert n_iter < n_sgd_iter < MAX_ITER


def test_single_sample_gradients_share_a_sign_only_with_nonnegative_inputs(tables):
    first = tables["signs"].query("batch == 1 and layer == 1")
    assert ((first["all_one_way"] == 1) == first["scaler"].isin(["none", "minmax"])).all()
    second = tables["signs"].query("batch == 1 and layer == 2")
    assert ((second["all_one_way"] == 1) == (second["activation"] != "tanh")).all()


def test_iterations_and_condition_number_increase_with_the_shift(tables):
    runs = tables["cost"].query("scaler == 'standard'")
    assert runs["shift"].tolist() == [0, 1, 3]
    assert (runs[["condition", "steps"]].diff().dropna() > 0).all(axis=None)


def test_gradient_descent_is_invariant_to_rotation_but_adam_is_not(tables):
    runs = tables["runs"].query("shift == 3")
    n_iter = runs.pivot(index="start", columns="training", values="steps")
    assert (n_iter["inputs turned"] == n_iter["plain descent"]).mean() >= 0.9  # up to rounding
    assert n_iter["Adam, inputs turned"].median() < 0.75 * n_iter["Adam"].median()


def test_lesson_statements_on_activations(tables):
    n_iter = tables["curves"].drop(columns="start").groupby("activation").median()
    excess = n_iter - n_iter.loc["tanh"]
    # The fraction of the sigmoid's excess iterations that remains after centering its output.
    with_descent, _, with_adam = excess.loc["sigmoid − ½"] / excess.loc["sigmoid"]
    assert with_descent > 0.75
    assert with_adam < 0.5
    ratios = n_iter / n_iter.loc["tanh"]
    assert ratios.loc["tanh + 1"].iloc[[0, 2]].between(1.7, 2.6).all()
    assert ratios.loc["ReLU"].between(0.6, 1.4).all()


def test_centering_speeds_up_minmax_less_than_standardization_does(tables):
    n_iter = tables["cost"].query("shift == 0").set_index("scaler")["steps"]
    assert n_iter["minmax"] / n_iter["mean"] < 1.5 < n_iter["mean"] / n_iter["standard"]


@pytest.mark.slow
def test_tiny_shift_does_not_slow_training(get_verdicts):
    verdicts = get_verdicts(normlab.run(EXPERIMENT, shifts=0.01))
    assert verdicts["uncentered-inputs-slow-training"] == "fails"
