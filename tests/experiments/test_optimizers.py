import numpy as np
import pandas as pd
import pytest

import normlab
from normlab import datasets, make_scaler
from normlab.learning.least_squares import compute_condition_number, predict_n_iter
from normlab.learning.loss_surface import LossSurface

EXPERIMENT = "optimizers"
X_AMES = datasets.ames()[["age", "living_area"]]
Y_AMES = datasets.ames()["price"]


@pytest.fixture
def n_iter(tables):
    return tables["steps"].set_index(["optimizer", "scaler"])["steps"]


@pytest.fixture(scope="module")
def script(load_script):
    return load_script(EXPERIMENT)


def count_iterations_with_perturbations(script, optimizer, X, max_iter, n_perturbations):
    """Return the tuned iteration counts for targets that differ only in their last digits."""
    targets = [Y_AMES * (1 + index * 1e-14) for index in range(n_perturbations)]
    goal = script.Goal(1e-6, max_iter)
    return [script.tune(optimizer, LossSurface.from_data(X, y), goal).steps for y in targets]


def test_verdicts(result, get_verdicts):
    assert get_verdicts(result) == {
        "second-order-cares-less": "holds",
        "adaptive-rates-replace-scaling": "depends",
    }


def test_second_order_methods_are_invariant_to_scale(n_iter):
    assert set(n_iter["Newton"]) == {1}
    assert n_iter["Levenberg-Marquardt"].nunique() == 1


@pytest.mark.parametrize("scaler", ["minmax", "robust", "standard"])
def test_tuned_iteration_counts_meet_the_theoretical_bound(n_iter, scaler):
    condition_number = compute_condition_number(make_scaler(scaler).fit_transform(X_AMES))
    # The loss is quadratic, so a relative loss of 1e-6 is a relative error of 1e-3.
    assert n_iter["descent", scaler] <= predict_n_iter(condition_number, 1e-3)
    assert n_iter["momentum", scaler] <= n_iter["descent", scaler]


def test_unconverged_run_is_reported_as_a_lower_bound(result, n_iter):
    assert pd.isna(n_iter["adaptive rate", "none"])
    assert "at least" in result.get_claim("adaptive-rates-replace-scaling").evidence[-1].quantity


def test_adam_with_proportional_rates_is_invariant_to_scale(tables):
    runs = tables["variants"].query("optimizer.str.contains('proportion')")
    n_iter = runs.set_index("scaler")["steps"]
    assert n_iter["raw, tiny unit"] == pytest.approx(n_iter["none"], rel=0.1)


def test_bold_driver_count_is_robust_to_rounding(script):
    X = make_scaler("minmax").fit_transform(X_AMES)
    counts = count_iterations_with_perturbations(script, "adaptive rate", X, 1000, 4)
    assert len(set(counts)) == 1


@pytest.mark.slow
def test_adam_count_on_centered_features_is_robust_to_rounding(script):
    X = make_scaler("center").fit_transform(X_AMES / [1, script.SQUARE_FEET])
    counts = count_iterations_with_perturbations(script, "Adam", X, 5000, 3)
    assert min(counts) > 200  # by chance, a single run can converge at iteration 163


def test_run_converges_only_if_it_stays_below_the_tolerance(script):
    losses = np.array([[9, 0, 0, 0], [9, 0, 9, 0], [9, 0, 0, 9], [9, 0, 0, np.nan]]).T
    assert script.steps_to_stay(losses, 1).tolist() == [1, 3, np.inf, np.inf]


def test_loose_tolerance_needs_no_second_order_method(get_verdicts):
    verdicts = get_verdicts(normlab.run(EXPERIMENT, tolerance=0.2, max_steps=100))
    assert verdicts["second-order-cares-less"] == "fails"
    assert verdicts["adaptive-rates-replace-scaling"] != "fails"


def test_scaler_that_makes_a_feature_constant_raises():
    with pytest.raises(normlab.UserError, match=r"'sigmoid'.*constant"):
        normlab.run(EXPERIMENT, scalers=["sigmoid"])
