"""Can a cleverer optimizer take the place of scaling?

Six optimizers fit the prices of Ames houses to age and living area by least squares, with an
intercept: raw, with area in a far smaller unit, and scaled. Each is tuned afresh for each
scaling. A run starts at zero weights, and has arrived once a millionth of the avoidable loss is
left, and it stays there to the end. That means the same in any units. This loss is an exact bowl,
the best case for Newton's method: on other losses it takes more steps, but the same in any units.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from claims.descent_paths import tabulate_paths, tabulate_surfaces
from normlab import Cause, Claim, Evidence, Result, datasets, make_scaler, require, run_script
from normlab.harness.sources import COMMON_ADVICE, NETWORKS_POST
from normlab.learning.gradient_descent import UpdateRule, make_sgd, run_descent
from normlab.learning.least_squares import add_intercept
from normlab.learning.loss_surface import LossSurface
from normlab.learning.optimizers import (
    make_adam,
    make_bold_driver,
    make_levenberg_marquardt,
    make_momentum,
    make_newton,
)
from normlab.model_selection.cross_validation import validate_scaler_names

OPTIMIZERS = ["descent", "momentum", "adaptive rate", "Adam", "Newton", "Levenberg-Marquardt"]
SQUARE_FEET = 10.7639  # in a square metre
TINY, TINY_CENTERED, FEET = "raw, tiny unit", "centered, tiny unit", "centered, square feet"
DECAYING, BY_SIZE = "Adam, with a decaying rate", "Adam, with rates in proportion to the weights"
EVEN = "Levenberg-Marquardt, with one brake for all weights"
NUDGES = 4
NEVER_UPHILL = ["adaptive rate", "Newton", "Levenberg-Marquardt", EVEN]


class Goal(NamedTuple):
    tolerance: float  # the share of the avoidable loss that may be left
    max_steps: int


class Tuned(NamedTuple):
    setting: pd.DataFrame  # one row
    steps: float  # infinite if it never arrived
    losses: np.ndarray  # the share that is left, after each step up to those


def run(
    seed: int = 0,  # nothing here is random
    scalers: tuple[str, ...] = ("minmax", "robust"),  # beside raw, centered and standardized
    unit_ratio: float = 1e6,  # square metres over the tiny unit of area: square millimetres
    tolerance: float = 1e-6,
    max_steps: int = 5000,
) -> Result:
    require(1 <= unit_ratio <= 1e9, "unit_ratio must be from 1 to 1e9.")
    require(1e-15 <= tolerance < 1, "tolerance must be at least 1e-15, and below 1.")
    require(100 <= max_steps <= 100_000, "max_steps must be from 100 to 100,000.")
    ames = datasets.ames()
    houses = pd.DataFrame({"age": ames["age"], "area": ames["living_area"] / SQUARE_FEET})
    columns = {TINY: houses * [1, unit_ratio]}
    for arm in validate_scaler_names("none", "center", *scalers, "standard"):
        columns[arm] = make_scaler(arm).fit_transform(houses)
        require(
            np.linalg.matrix_rank(add_intercept(columns[arm]), rtol=1e-7) == 3,
            f"Leave out '{arm}': it makes a column nearly constant, which stops Newton's method.",
        )
    goal = Goal(tolerance, max_steps)
    valleys = {arm: LossSurface.from_data(X, ames["price"]) for arm, X in columns.items()}
    runs = {(name, arm): tune(name, valleys[arm], goal) for name in OPTIMIZERS for arm in valleys}
    for arm, unit in ((FEET, SQUARE_FEET), (TINY_CENTERED, unit_ratio)):
        valleys[arm] = LossSurface.from_data(columns["center"] * [1, unit], ames["price"])
    others = [
        *product([DECAYING, BY_SIZE, EVEN], [TINY, "none", "standard"]),
        *product(["Adam"], [FEET, TINY_CENTERED]),
        *product([DECAYING], ["center", FEET]),
    ]
    variants = fewest_steps({(name, arm): tune(name, valleys[arm], goal) for name, arm in others})
    steps, curves = fewest_steps(runs), loss_curves(runs, goal)
    bowls, walks = six_walks(
        LossSurface.from_centered_data(ames[["age", "living_area"]], ames["price"]), goal
    )
    counts = pd.concat([steps, variants])["steps"].astype(float)
    return Result(
        {"steps": steps, "variants": variants, "curves": curves, "bowls": bowls, "walks": walks},
        [
            second_order_cares_less(counts, goal),
            adaptive_rates_replace_scaling(counts, goal, unit_ratio),
        ],
    )


def settings_to_try(optimizer: str, valley: LossSurface) -> pd.DataFrame:
    """A row for each setting. Newton has none, and Levenberg-Marquardt tunes its own brake."""
    # Dense just under the rate that theory calls best, and going on past the cap.
    rates = valley.optimal_learning_rate * np.r_[1 - np.geomspace(0.9, 1e-4, 13), 1, 1.1, 1.5]
    # Adam's rate is a step's length, so the size of the weights sets the range.
    smallest, largest = np.sort(np.log10(abs(valley.optimum)))[[0, -1]]
    lengths, memories = 10 ** np.arange(smallest - 2, largest + 3, 0.25), [0, 0.5, 0.9, 0.99, 0.999]
    if optimizer == "descent":
        return pd.DataFrame({"rate": rates})
    if optimizer == "momentum":  # memory raises the cap, so the rates rise with it
        pairs = product(rates, 1 - np.geomspace(1, 1e-4, 17))
        return pd.DataFrame({"rate": rate * (1 + kept), "memory": kept} for rate, kept in pairs)
    if optimizer == "adaptive rate":
        # A start far under the cap wipes the steep direction down to rounding errors, and the
        # count then varies with the computer.
        return pd.DataFrame({"rate": valley.optimal_learning_rate * np.geomspace(0.75, 96, 15)})
    if optimizer == DECAYING:
        triples = product(
            10 ** np.arange(largest - 3, largest + 2), memories[:4], [0.8, 0.95, 0.99, 0.999]
        )
        return pd.DataFrame(triples, columns=["rate", "memory", "decay"])
    if optimizer in ("Adam", BY_SIZE):
        return pd.DataFrame(product(lengths, memories), columns=["rate", "memory"])
    return pd.DataFrame(index=[0])


def rule_for(optimizer: str, valley: LossSurface, settings: pd.DataFrame) -> UpdateRule:
    """The optimizer with all its settings at once."""
    sizes = abs(valley.optimum) / abs(valley.optimum).max()  # known only once the fit is done
    braked = partial(make_levenberg_marquardt, lambda _: valley.hessian, valley.compute_excess_loss)
    rules: dict[str, Callable[..., UpdateRule]] = {
        "descent": make_sgd,
        "momentum": make_momentum,
        "adaptive rate": partial(make_bold_driver, loss=valley.compute_excess_loss),
        "Adam": make_adam,
        DECAYING: make_adam,
        BY_SIZE: lambda rate, memory: make_adam(rate.to_numpy() * sizes, memory),
        "Newton": partial(make_newton, lambda _: valley.hessian),
        "Levenberg-Marquardt": braked,
        EVEN: partial(braked, isotropic=True),
    }
    return rules[optimizer](*(settings[[name]] for name in settings))


def tune(optimizer: str, valley: LossSurface, goal: Goal) -> Tuned:
    """The setting that arrives first or, if none does, that ends lowest."""

    def one_is_there(weights: np.ndarray) -> np.bool:
        return (valley.compute_relative_loss(weights) < goal.tolerance).any()

    settings, downhill = settings_to_try(optimizer, valley), optimizer in NEVER_UPHILL
    # Whether Adam swings out again can hang on rounding. So it must stay in each of several runs,
    # whose starts differ in the last digits.
    nudges = 1e-13 * np.arange(NUDGES if optimizer in ("Adam", BY_SIZE) else 1)
    losses = run_descent(
        valley.compute_gradient,
        nudges[:, None, None] * np.tile(valley.optimum, (len(settings), 1)),
        rule_for(optimizer, valley, settings),
        goal.max_steps,
        has_converged=one_is_there if downhill else None,  # the others may swing out again
        record=lambda weights: abs(valley.compute_relative_loss(weights)).max(axis=0),
    ).history
    steps = steps_to_stay(losses, goal.tolerance)
    best = np.lexsort([losses[-1], steps])[0]
    shown = int(min(steps[best], goal.max_steps)) + 1
    return Tuned(settings.iloc[[best]], steps[best], losses[:shown, best])


def steps_to_stay(losses: np.ndarray, tolerance: float) -> np.ndarray:
    """For each column, the step from which on it is under `tolerance`. Touching does not count."""
    stays = np.logical_and.accumulate(losses[::-1] < tolerance).sum(axis=0)
    return np.where(stays > 0, len(losses) - stays, np.inf)


def six_walks(valley: LossSurface, goal: Goal) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each optimizer's tuned way down one valley of two weights."""
    runs, walks = {name: tune(name, valley, goal) for name in OPTIMIZERS}, {}
    for name, run in runs.items():
        rule, start = rule_for(name, valley, run.setting), np.zeros((1, 2))
        walk = run_descent(
            valley.compute_gradient, start, rule, len(run.losses) - 1, record=np.copy
        )
        walks["raw", name] = valley, walk.history[:, 0]
    return tabulate_surfaces(walks).assign(
        steps=[run.steps for run in runs.values()]
    ), tabulate_paths(walks)


def fewest_steps(runs: dict[tuple[str, str], Tuned]) -> pd.DataFrame:
    """The steps of each optimizer on each scaling when it is tuned, and the setting."""
    rows = []
    for (optimizer, arm), run in runs.items():
        arrived = bool(np.isfinite(run.steps))
        # Runs that stall are too alike for one setting to be best.
        best = {"steps": run.steps, **run.setting.iloc[0]} if arrived else {"steps": None}
        rows.append({"optimizer": optimizer, "scaler": arm, "arrived": arrived, **best})
    return pd.DataFrame(rows).astype({"steps": "Int64"}).set_index(["optimizer", "scaler"])


def loss_curves(runs: dict[tuple[str, str], Tuned], goal: Goal) -> pd.DataFrame:
    """The loss along the tuned runs, raw and standardized."""
    curves = {}
    for optimizer, arm in product(OPTIMIZERS, ["none", "standard"]):
        losses = pd.Series(runs[optimizer, arm].losses)
        shown = np.geomspace(1, len(losses), 200).round().astype(int) - 1  # evenly on a log scale
        curves[optimizer, arm] = losses[np.unique(shown)].clip(goal.tolerance / 10)
    return pd.concat(curves, names=["optimizer", "scaler", "step"]).to_frame("loss_left")


def slowdown(steps: pd.Series, arm: str, goal: Goal) -> tuple[str, float]:
    """One optimizer's steps over its standardized steps. For a stopped run, that is a bound."""
    unscaled, scaled = steps[[arm, "standard"]].fillna(goal.max_steps)
    bound = " (at least)" if np.isnan(steps[arm]) else ""
    return f"steps unscaled ÷ steps standardized{bound}", unscaled / scaled


def steps_in_words(steps: pd.Series, arms: dict[str, str], goal: Goal) -> str:
    """One optimizer's steps in these arms, each followed by its words."""
    counts = steps.map("{:,.0f}".format).where(steps.notna(), f"over {goal.max_steps:,}")
    *first, last = (f"{counts[arm]} {words}" for arm, words in arms.items())
    return f"{', '.join(first)} and {last}"


def second_order_cares_less(steps: pd.Series, goal: Goal) -> Claim:
    _, of_descent = slowdown(steps["descent"], "none", goal)
    arms = {"none": "raw", "standard": "standardized"}
    return Claim(
        "second-order-cares-less",
        "Newton's method and Levenberg-Marquardt need scaling less than gradient descent does",
        [
            Evidence(f"Ames houses, {name}", *slowdown(steps[name], "none", goal), "<", of_descent)
            for name in ("Newton", "Levenberg-Marquardt", EVEN)
        ],
        correction="Methods that divide by the curvature hardly notice the units, but must solve a "
        "system of equations in every step.",
        figure="steps",
        finding="Levenberg-Marquardt's steps are "
        f"{steps_in_words(steps['Levenberg-Marquardt'], arms, goal)}; gradient descent's are "
        f"{steps_in_words(steps['descent'], arms, goal)}.",
        source=NETWORKS_POST.with_paraphrase(
            "Levenberg-Marquardt (MATLAB's trainlm) leans on normalization less than gradient "
            "descent does."
        ),
    )


def adaptive_rates_replace_scaling(steps: pd.Series, goal: Goal, unit_ratio: float) -> Claim:
    tiny = f"house area in a unit {unit_ratio:,.0f} times smaller"
    settings = {
        "Adam, house area in square metres": ("Adam", "none"),
        f"Adam, {tiny}": ("Adam", TINY),
        "Adam, centered, house area in square metres": ("Adam", "center"),
        "Adam, centered, house area in square feet": ("Adam", FEET),
        f"Adam, centered, {tiny}": ("Adam", TINY_CENTERED),
        f"{DECAYING}, house area in square metres": (DECAYING, "none"),
        f"{DECAYING}, centered, house area in square metres": (DECAYING, "center"),
        f"{DECAYING}, centered, house area in square feet": (DECAYING, FEET),
        "A rate that grows on success, house area in square metres": ("adaptive rate", "none"),
    }
    arms = {"standard": "standardized", "center": "centered", "none": "raw", TINY: "in a tiny unit"}
    extra = steps.fillna(goal.max_steps) - steps.fillna(goal.max_steps)["Adam", "standard"]
    return Claim(
        "adaptive-rates-replace-scaling",
        "Adaptive learning rates make scaling unnecessary",
        [
            Evidence(setting, *slowdown(steps[name], arm, goal), "<", 2)
            for setting, (name, arm) in settings.items()
        ],
        correction="Adam settles sooner than plain descent on raw columns, but far later than on "
        "scaled ones. It can keep up if its rate decays, the columns are centered, and their "
        "units happen to suit.",
        figure="steps",
        finding=f"Tuned, Adam's steps are {steps_in_words(steps['Adam'], arms, goal)}.",
        source=COMMON_ADVICE.with_paraphrase(
            "Adam gives each weight its own rate, so units do not matter."
        ),
        cause=Cause(
            "Adam moves every weight by about the same distance in a step, so it stalls when a "
            "tiny unit makes one weight millions of times smaller than another.",
            f"Adam's extra steps, {tiny} (stopped at {goal.max_steps:,})",
            extra["Adam", TINY],
            removed={"Each weight's rate in proportion to its size": extra[BY_SIZE, TINY]},
            rivals={
                "Columns centered": extra["Adam", TINY_CENTERED],
                "A rate that decays": extra[DECAYING, TINY],
            },
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
