"""Is regularization just another kind of normalization?

The words sound alike. Normalization rewrites the columns; regularization changes what the model is
asked to do, by adding a penalty on its weights. We fit a wiggly polynomial to 15 simulated
temperature readings, and turn the penalty's strength, lambda, from nothing to crushing. Then we
see how much a given lambda owes to the scale of the columns, and to summing or averaging the loss.
"""

import numpy as np
import pandas as pd

from normlab import Cause, Claim, Evidence, Result, make_scaler, require, run_script
from normlab.figures import label
from normlab.harness.sources import REGULARIZATION_POST
from normlab.learning.regularization import fit_ridge
from normlab.model_selection.cross_validation import select_alpha, validate_scaler_names

READINGS = 15
# Hours from noon. The rows of a day are these three sets, one after the other.
HOURS = np.concatenate([np.linspace(-12, 12, count) for count in (READINGS, 24, 120)])
TRAIN, VALIDATION, TEST = slice(0, READINGS), slice(READINGS, READINGS + 24), slice(-120, None)
# A penalty of 1 against the mean loss is a penalty of READINGS against the summed loss.
STRENGTHS = np.unique([0, READINGS, 100 * READINGS, *np.logspace(-10, 16, 53)])
FAMOUS = (0, 1, 100)  # said to overfit, fit and underfit
IN_HOURS, IN_DAYS, STANDARD = "raw, in hours", "raw, in days", "standard"
CLEARLY = 1.25  # an error is clearly worse than another if it is this many times as large
TRUTH = 15 + 6 * np.sin(2 * np.pi * (HOURS + 3) / 24)  # °C, warmest at three in the afternoon


def run(
    seed: int = 0,
    scalers: tuple[str, ...] = ("minmax", "robust"),  # beside raw and standardized
    degree: int = 12,
    noise: float = 2.0,  # the standard deviation of a reading's error, in °C
    days: int = 400,
) -> Result:
    require(
        degree in range(1, READINGS), f"degree must be a whole number from 1 to {READINGS - 1}."
    )
    require(0.01 <= noise <= 100, "noise must be from 0.01 to 100.")
    require(10 <= days <= 20_000, "days must be from 10 to 20000.")
    readings = TRUTH[:, None] + np.random.default_rng(seed).normal(0, noise, (len(HOURS), days))
    arms = {IN_HOURS: powers(HOURS, degree, "none"), IN_DAYS: powers(HOURS / 24, degree, "none")}
    arms |= {
        name: powers(HOURS, degree, name) for name in validate_scaler_names(STANDARD, *scalers)
    }
    errors, tuning = errors_by_arm(arms, readings, noise)
    changes = one_change_each(arms[IN_DAYS], readings, noise)
    curves, dots = famous_fits(arms[STANDARD], readings)
    return Result(
        {
            "errors": errors,
            "tuning": tuning,
            "changes": changes,
            "curves": curves,
            "readings": dots,
        },
        [penalty_trades_fit(errors, changes), regularization_is_preprocessing(errors)],
    )


def powers(times: np.ndarray, degree: int, scaler: str) -> np.ndarray:
    """The time, its square, its cube and so on, with the scaler fitted on the training rows."""
    columns = times[:, None] ** np.arange(1, degree + 1)
    return make_scaler(scaler).fit(columns[TRAIN]).transform(columns)


def fit(columns: np.ndarray, readings: np.ndarray, strength: float) -> np.ndarray:
    """The curve at all hours, for each column of training readings."""
    weights, intercept = fit_ridge(columns[TRAIN], readings, strength)
    return columns @ weights + intercept


def sweep(
    arm: np.ndarray, readings: np.ndarray, noise: float
) -> tuple[pd.DataFrame, dict[str, float]]:
    """The errors at each strength, and the result of choosing a strength for each day."""
    rows, validation, test = [], [], []
    for strength in STRENGTHS:
        # A fit is linear in the readings, so one matrix turns any day's readings into its curve.
        smoother = fit(arm, np.eye(READINGS), strength)
        squared = (smoother @ readings[TRAIN] - readings) ** 2
        validation.append(squared[VALIDATION].mean(axis=0))
        test.append(squared[TEST].mean(axis=0))
        bias = smoother[TEST] @ TRUTH[TRAIN] - TRUTH[TEST]
        variance = noise**2 * (smoother[TEST] ** 2).sum(axis=1)
        formula = np.mean(bias**2 + variance + noise**2)
        rows.append(np.sqrt([squared[TRAIN].mean(), test[-1].mean(), formula]))
    columns = ["training_error", "test_error", "expected_test_error"]
    table = pd.DataFrame(rows, pd.Index(STRENGTHS, name="strength"), columns)
    chosen = np.searchsorted(STRENGTHS, select_alpha(validation, STRENGTHS))
    tuned = np.sqrt(np.array(test)[chosen, np.arange(len(chosen))].mean())
    return table, {"tuned_error": tuned, "median_tuned_strength": np.median(STRENGTHS[chosen])}


def errors_by_arm(
    arms: dict[str, np.ndarray], readings: np.ndarray, noise: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each arm's errors at every strength, and its test error at lambda 1 and when tuned."""
    sweeps = {name: sweep(columns, readings, noise) for name, columns in arms.items()}
    errors = pd.concat({name: table for name, (table, _) in sweeps.items()}, names=["columns"])
    tuning = pd.DataFrame({name: tuned for name, (_, tuned) in sweeps.items()}).T
    tuning.insert(0, "error_at_1", errors["test_error"].xs(1, level="strength"))
    return errors, tuning.rename_axis("columns")


def famous_fits(columns: np.ndarray, readings: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Ten days' curves at each of the three strengths, and the first day's readings."""
    clock, days = pd.Index(HOURS.round(3) + 12, name="hour"), [f"day_{n + 1}" for n in range(10)]
    curves = {
        strength: pd.DataFrame(fit(columns, readings[TRAIN, :10], strength), clock, days)
        .assign(truth=TRUTH)
        .iloc[TEST]
        for strength in FAMOUS
    }
    first_day = pd.DataFrame({"temperature": readings[TRAIN, 0]}, clock[TRAIN])
    return pd.concat(curves, names=["strength"]).round(4), first_day


def one_change_each(raw: np.ndarray, readings: np.ndarray, noise: float) -> pd.DataFrame:
    """The expected test error at lambda 1 and at its best, after each half of standardizing."""
    arms = {
        "As it is": raw,
        "Each column widened to a spread of 1": raw / raw[TRAIN].std(axis=0),
        "Each column centered": raw - raw[TRAIN].mean(axis=0),
    }
    errors = pd.DataFrame(
        {name: sweep(arm, readings, noise)[0]["expected_test_error"] for name, arm in arms.items()}
    )
    return pd.DataFrame({"at_1": errors.loc[1], "best": errors.min()}).rename_axis("change")


def come_true(error: pd.Series, weight: int = 1) -> int:
    """How many of the three sayings are right, if each lambda counts `weight` times."""
    none, some, much = (error[strength * weight] / error.min() for strength in FAMOUS)
    return int(none > CLEARLY) + int(some < CLEARLY) + int(much > CLEARLY)


def penalty_trades_fit(errors: pd.DataFrame, changes: pd.DataFrame) -> Claim:
    by_arm = errors["expected_test_error"].unstack("columns", sort=False)
    right = {f"Columns {label(arm)}": come_true(error) for arm, error in by_arm.items()}
    right["Columns standardized, loss averaged over the readings"] = come_true(
        by_arm[STANDARD], READINGS
    )
    quantity = "parts of the claim that come true (to fit well is to be within 25% of the best)"
    at_one, excess = by_arm.loc[1], changes["at_1"] - changes["best"]
    return Claim(
        "penalty-trades-fit",
        "For a wiggly polynomial, a penalty of strength lambda = 0 overfits, 1 fits well, and 100 "
        "underfits",
        [Evidence(setting, quantity, count, ">=", 3) for setting, count in right.items()],
        correction="Too weak a penalty overfits and too strong a one underfits, but no number is "
        "right for every scale of the columns. Tune lambda.",
        figure="scales",
        finding=f"At lambda 1 the same model misses by {at_one[STANDARD]:.1f} °C on standardized "
        f"columns, {at_one[IN_DAYS]:.1f} °C in days and {at_one[IN_HOURS]:.1f} °C in hours.",
        source=REGULARIZATION_POST.with_paraphrase(
            "Its example has lambda 0 as no penalty, 1 as a fitting one and 100 as too much."
        ),
        cause=Cause(
            "The size of a weight, and so its price, follows its column's spread.",
            "test error at lambda 1 beyond that at the best lambda, with time in days (°C)",
            excess.iloc[0],
            removed=dict(excess.iloc[1:2]),
            rivals=dict(excess.iloc[2:]),
        ),
    )


def regularization_is_preprocessing(errors: pd.DataFrame) -> Claim:
    training, quantity = errors["training_error"], "change in training error (°C)"
    free, penalized = training[STANDARD][[0, 100]]
    by_scaling = abs(training[IN_HOURS, 0] - free)
    return Claim(
        "regularization-is-preprocessing",
        "Regularization, like normalization, leaves the problem and its best fit unchanged",
        [
            Evidence(
                "Simulated temperatures, lambda from 0 to 100",
                quantity,
                penalized - free,
                "<",
                0.01,
            ),
            Evidence(
                "No penalty, from raw to standardized",
                quantity,
                by_scaling,
                "<",
                0.01,
                role="control",
            ),
        ],
        correction="Normalization rewrites the columns and leaves an unpenalized fit as it was. "
        "Regularization changes the goal, and the fit with it.",
        figure="two_jobs",
        finding=f"A penalty of strength 100 moves the training error from {free:.2f} °C to "
        f"{penalized:.2f} °C; standardizing moves it by {by_scaling:.2f} °C.",
        source=REGULARIZATION_POST.with_paraphrase(
            "Both are ways to preprocess data, and neither changes the nature of the problem."
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
