import numpy as np
from numpy.testing import assert_allclose

import normlab

EXPERIMENT = "regularization"


def test_errors_match_closed_form(tables):
    errors = tables["errors"]
    assert_allclose(errors["test_error"], errors["expected_test_error"], rtol=0.08)


def test_unregularized_fit_is_invariant_to_scaling(tables):
    errors = tables["errors"].query("strength == 0")
    assert np.ptp(errors["test_error"]) < 1e-6
    # 13 parameters and 15 samples leave 2 degrees of freedom for noise of standard deviation 2.
    assert_allclose(errors["training_error"], 2 * np.sqrt(2 / 15), rtol=0.08)


def test_training_error_is_monotonic_and_the_best_alpha_is_inside_the_grid(tables):
    for _, errors in tables["errors"].groupby("columns"):
        assert np.diff(errors["training_error"]).min() > -1e-9
        assert 3 < errors["test_error"].argmin() < len(errors) - 3


def test_tuning_improves_every_variant(tables):
    assert (tables["tuning"]["tuned_error"] < tables["tuning"]["error_at_1"]).all()


def test_lesson_statement_on_tuned_errors(tables):
    errors = tables["tuning"].set_index("columns")["tuned_error"]
    assert errors["raw, in days"] < 1.02 * errors["standard"] < errors["raw, in hours"]


def test_default_alpha_is_too_large_with_little_noise():
    assert normlab.run(EXPERIMENT, noise=0.1, days=50).claims[0].verdict == "fails"
