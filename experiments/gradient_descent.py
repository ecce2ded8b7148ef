"""Why does gradient descent crawl on unscaled columns?

We fit house prices to age and living area by least squares, with an intercept, on the houses of
Ames, Iowa, and on simulated ones. The units of the columns stretch the loss into a valley. Its
condition number, the steepest curvature over the gentlest, predicts how many steps descent
takes. Every run starts at zero weights, at its own best rate, and has arrived when a millionth
of its distance to the best weights is left. Thirty real tables show what is usual.
"""

import numpy as np
import pandas as pd

from claims.descent_paths import (
    compute_descent_views,
    select_most_correlated_pair,
    tabulate_paths,
    tabulate_surfaces,
)
from claims.gradient_descent import (
    STABILITY_N_ITER,
    count_iterations,
    make_minmax_variants,
    measure_path_lengths,
    measure_stability_limits,
    prepare_least_squares,
    run_ablations,
    sweep_learning_rates,
    tabulate_used_features,
    trace_zigzag_paths,
)
from normlab import (
    SCALERS,
    Cause,
    Claim,
    Evidence,
    Result,
    datasets,
    make_scaler,
    require,
    run_script,
)
from normlab.datasets import Dataset
from normlab.figures import label
from normlab.formatting import format_large_number, format_number
from normlab.harness import sources
from normlab.learning.least_squares import compute_condition_number, predict_n_iter
from normlab.learning.loss_surface import LossSurface
from normlab.model_selection.cross_validation import validate_scaler_names
from normlab.model_selection.targets import get_target

OTHER_RANGES = {"min-max [0, 10]": (0, 10), "min-max [-1, 1]": (-1, 1)}
ROUND = 2  # we call a valley round if it is less than twice as long as it is wide
CIRCLES = sources.COMMON_ADVICE.with_paraphrase(
    "The usual picture: long ellipses before, circles after."
)


def run(
    seed: int = 0,
    condition_numbers: tuple[float, ...] = (1, 3, 10, 30, 100, 300, 1000, 1_000_000),
    scalers: tuple[str, ...] = ("center", "robust"),  # beside raw, min-max, standardized
    correlation: float = 0.99,  # of two simulated columns
    data: Dataset | None = None,
) -> Result:
    require(len(condition_numbers) <= 50, "Give at most 50 condition_numbers.")
    require(
        all(1 <= condition <= 1e18 for condition in condition_numbers),
        "Each of condition_numbers must be from 1 (a round bowl) to 1e18.",
    )
    require(abs(correlation) <= 0.999999, "correlation must be from -0.999999 to 0.999999.")
    rng, arms = (
        np.random.default_rng(seed),
        validate_scaler_names("none", "minmax", "standard", *scalers),
    )
    if data:
        main = whole = prepare_least_squares(data)
        chain = steps_by_scaler([main], [*arms, "whiten"])
        walks, views = compute_descent_views(main, select_most_correlated_pair(main))
        tables = {"columns": tabulate_used_features(data, main)}
    else:
        main, whole = ames("age", "living_area"), ames()
        chain = steps_by_scaler([main, simulated_houses(rng)], arms)
        walks, views = compute_descent_views(main, simulated_twins(rng, correlation))
        paths = trace_zigzag_paths(long := LossSurface.from_condition_number(100))
        walks |= {("zigzag", rate): (long, paths[rate]) for rate in ("best rate", "half that rate")}
        tables = {"real_tables": real_tables(), "steps": stretched_valleys(condition_numbers)}
        tables["zigzag"] = measure_path_lengths(paths)
    real, stretched = tables.get("real_tables"), tables.get("steps")
    valleys = {arm: valley_of(main, arm) for arm in arms}
    changes, caps, fits = (
        run_ablations(main, whole, rng),
        measure_stability_limits(valleys),
        best_fits(main),
    )
    tables |= {"scalers": chain, "changes": changes, "caps": caps, "best_fits": fits}
    tables["mends"] = count_iterations(
        make_minmax_variants(scaled(main, "minmax")), get_target(main)
    )
    tables["sweep"], tables["curves"] = sweep_learning_rates(valleys)
    tables["theory"] = theory(pd.concat([chain, stretched]))
    tables |= {"views": views, "bowls": tabulate_surfaces(walks), "paths": tabulate_paths(walks)}
    claims = [
        scaling_speeds_descent("standard", chain, real),
        scaling_speeds_descent("minmax", chain, real),
        elongation_slows_descent(chain, stretched, changes),
        minmax_rounds_contours(chain, real, changes),
        standardizing_rounds_contours(chain, real, views, changes),
        large_rate_diverges(caps, main.name),
        None if data else long_path_is_the_cost(tables["zigzag"]),
        scaling_changes_best_fit(fits, main.name),
    ]
    return Result(tables, filter(None, claims))


# The data


def ames(*columns: str) -> Dataset:
    """The prices of Ames houses, and these columns or all of them."""
    X = datasets.ames()
    y = X.pop("price")
    return Dataset("Ames houses", X[list(columns or X)], y)


def simulated_houses(rng: np.random.Generator) -> Dataset:
    """Age in years and area in square metres: unrelated, evenly spread and free of outliers."""
    X = pd.DataFrame(rng.uniform([0, 40], [50, 240], (500, 2)))
    return Dataset("Simulated houses", X, 50_000 + X @ [-1000, 1200] + rng.normal(0, 20_000, 500))


def simulated_twins(rng: np.random.Generator, correlation: float) -> Dataset:
    """Two bell-shaped columns with this correlation."""
    rows = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 2000)
    X = pd.DataFrame(rows, columns=["first column", "second column"])
    return Dataset("Two simulated columns", X, X @ [2, -1])


def scaled(data: Dataset, arm: str) -> np.ndarray:
    """The columns after a scaler, less any that it makes constant."""
    options = {"feature_range": OTHER_RANGES[arm]} if arm in OTHER_RANGES else {}
    X = make_scaler("minmax" if options else arm, **options).fit_transform(data.X.to_numpy(float))
    varying = np.ptp(X, axis=0) > 0
    require(varying.any(), f"Leave out '{arm}': it makes every column of {data.name} constant.")
    return X[:, varying]


def valley_of(data: Dataset, arm: str) -> LossSurface:
    return LossSurface.from_data(scaled(data, arm), get_target(data))


# How many steps?


def steps_by_scaler(tables: list[Dataset], arms: list[str]) -> pd.DataFrame:
    """From the columns' means and spreads to the steps, under each scaler."""
    rows = []
    for data in tables:
        for arm in dict.fromkeys([*arms, "mean", *OTHER_RANGES]):
            X, valley = scaled(data, arm), valley_of(data, arm)
            rows.append(
                {"data": data.name, "scaler": arm, "farthest_mean": abs(X.mean(0)).max().round(9)}
                | {"narrowest_spread": X.std(0).min(), "widest_spread": X.std(0).max()}
                | {
                    "condition_of_slopes": LossSurface.from_centered_data(
                        X, get_target(data)
                    ).condition_number
                }
                | {"best_rate": valley.optimal_learning_rate, **valley.count_iterations()}
            )
    return pd.DataFrame(rows).set_index(["data", "scaler"])


def real_tables() -> pd.DataFrame:
    """The condition number of thirty real tables: raw, standardized, and min-max with its mends."""
    rows = {}
    for name, table in datasets.corpus().items():
        data = prepare_least_squares(table)
        arms = {"none": scaled(data, "none"), **make_minmax_variants(scaled(data, "minmax"))}
        rows[name] = {arm: compute_condition_number(X) for arm, X in arms.items()}
    return pd.DataFrame(rows).T.rename_axis("table")


def stretched_valleys(conditions: tuple[float, ...]) -> pd.DataFrame:
    """The steps down simulated valleys of two weights."""
    steps = pd.DataFrame(
        LossSurface.from_condition_number(condition).count_iterations() for condition in conditions
    )
    return steps.astype({"predicted_steps": "Int64", "measured_steps": "Int64"})


def theory(runs: pd.DataFrame) -> pd.DataFrame:
    """The predicted steps, from a round bowl to beyond the longest valley."""
    line = np.geomspace(1, 3 * runs["condition_number"].max(), 300)
    return pd.DataFrame({"condition_number": line, "predicted_steps": map(predict_n_iter, line)})


def extremes(by_table: pd.Series) -> dict[str, float]:
    """The two real tables that lie farthest apart. They vote as all thirty would."""
    ends = {"lowest": by_table.idxmin(), "highest": by_table.idxmax()}
    return {
        f"The {end} of {len(by_table)} real tables ({name})": by_table[name]
        for end, name in ends.items()
    }


def steps_text(run: pd.Series) -> str:
    """The steps of a run or, where it was too long to run, the prediction."""
    ran = pd.notna(run["measured_steps"])
    return (
        format_large_number(run["measured_steps"])
        if ran
        else f"a predicted {format_large_number(run['predicted_steps'])}"
    )


def scaling_speeds_descent(arm: str, chain: pd.DataFrame, real: pd.DataFrame | None) -> Claim:
    raw, after = (chain.xs(each, level="scaler") for each in ("none", arm))
    gains = dict(raw["predicted_steps"] / after["predicted_steps"])
    finding = (
        f"On {raw.index[0]}, the steps go from {steps_text(raw.iloc[0])} to "
        f"{steps_text(after.iloc[0])}"
    )
    if real is not None:
        by_table = real["none"].map(predict_n_iter) / real[arm].map(predict_n_iter)
        gains |= extremes(by_table)
        finding += f"; theory predicts fewer on {(by_table > 1).sum()} of {len(real)} real tables"
    quantity = f"predicted steps, raw ÷ {label(arm)}"
    evidence = [Evidence(setting, quantity, gain, ">", 1) for setting, gain in gains.items()]
    if arm == "standard":
        return Claim(
            "standardizing-speeds-descent",
            "Standardizing makes gradient descent quicker",
            evidence,
            correction="Standardize before gradient descent, unless the columns are already "
            "centered with spreads near 1.",
            figure="scalers",
            finding=f"{finding}.",
            source=sources.HEIGHTS_POST.with_paraphrase(
                "On elongated data, z-scores speed descent up."
            ),
        )
    return Claim(
        "minmax-speeds-descent",
        "Scaling every column to [0, 1] makes gradient descent quicker",
        evidence,
        correction="On most tables min-max helps, though less than standardizing. On some it slows "
        "descent down.",
        figure="scalers",
        finding=f"{finding}.",
        source=sources.REGULARIZATION_POST.with_paraphrase(
            "With every range brought to 0 to 1, the contours get rounder and descent soon arrives."
        ),
    )


def elongation_slows_descent(
    chain: pd.DataFrame, stretched: pd.DataFrame | None, changes: pd.DataFrame
) -> Claim | None:
    evidence, finding = [], ""
    for name, runs in [("Simulated valleys", stretched), *chain.groupby("data")]:
        if runs is None or runs.dropna()["predicted_steps"].nunique() < 2:
            continue
        ran = runs.dropna().sort_values("condition_number").iloc[[0, -1]]
        (short, long), (few, many) = np.sqrt(ran["condition_number"]), ran["measured_steps"]
        setting = f"{name}, length over width {format_number(long)} against {format_number(short)}"
        quantity = "steps in the longer valley ÷ steps in the rounder"
        evidence.append(Evidence(setting, quantity, many / few, ">", 1))
        finding = finding or (
            f"As a valley's length over its width goes from {format_number(short)} to "
            f"{format_number(long)}, the steps go from {format_large_number(few)} to "
            f"{format_large_number(many)}."
        )
    if not evidence:  # no two valleys were short enough to run
        return None
    return Claim(
        "elongation-slows-descent",
        "The longer and narrower the valley of the loss, the more steps gradient descent takes",
        evidence,
        correction="In a long valley, steps grow with the square of its length over its width (the "
        "condition number): ten times as long takes a hundred times the steps.",
        figure="steps",
        finding=finding,
        source=sources.REGULARIZATION_POST.with_paraphrase(
            "The more two ranges differ, the slenderer the contours and the slower descent."
        ),
        cause=tested(
            "It is unequal spreads that stretch the valley of two slopes, and not large values.",
            changes,
            "two slopes",
        ),
    )


# What makes a valley long?


def tested(explanation: str, changes: pd.DataFrame, valley: str) -> Cause | None:
    """The test of an explanation on one valley of `changes`, unless it is round to begin with."""
    runs = changes.xs(valley).rename(str.capitalize)
    if runs["condition_number"].iloc[0] < ROUND**2:
        return None
    extra = runs["measured_steps"].fillna(runs["predicted_steps"]) - 1
    effect = f"steps beyond the first ({valley})"
    return Cause(explanation, effect, extra.iloc[0], dict(extra.iloc[1:2]), dict(extra.iloc[2:]))


def are_round(conditions: dict[str, float]) -> list[Evidence]:
    quantity = "a contour's length ÷ its width"
    return [Evidence(name, quantity, each**0.5, "<", ROUND) for name, each in conditions.items()]


def minmax_rounds_contours(
    chain: pd.DataFrame, real: pd.DataFrame | None, changes: pd.DataFrame
) -> Claim:
    runs = chain.xs("minmax", level="scaler")
    learned, solved = dict(runs["condition_number"]), dict(runs["condition_of_slopes"])
    length = learned[runs.index[0]] ** 0.5
    finding = f"On {runs.index[0]} they are {format_number(length)} times as long as they are wide"
    if real is not None:
        learned |= extremes(real["minmax"])
        solved |= extremes(real["centered and widened"])  # then only the slopes count
        finding += f", and on the median real table {np.sqrt(real['minmax']).median():.0f} times"
    return Claim(
        "minmax-rounds-contours",
        "Scaling every column to [0, 1] makes the contours of the loss round",
        are_round({f"{name}, intercept learned": each for name, each in learned.items()})
        + are_round({f"{name}, intercept solved exactly": each for name, each in solved.items()}),
        # The roundest case is one column with a third of ones and the rest zeros: 1 + √2.
        correction="If least squares must learn an intercept, they stay at least 2.4 times as long "
        "as wide. If it is solved exactly, unrelated and evenly spread columns make them round.",
        figure="two_causes",
        finding=f"{finding}.",
        source=CIRCLES,
        cause=tested(
            "Min-max leaves the columns off center, and narrow beside the intercept's column of "
            "ones.",
            changes,
            "min-max",
        ),
    )


def standardizing_rounds_contours(
    chain: pd.DataFrame, real: pd.DataFrame | None, views: pd.DataFrame, changes: pd.DataFrame
) -> Claim:
    conditions = dict(chain.xs("standard", level="scaler")["condition_number"])
    name, first = next(iter(conditions.items()))
    finding = f"On {name} they are {format_number(first**0.5)} times as long as they are wide."
    if real is not None:
        twins, lengths = views.query("view == 'twins'").iloc[0], np.sqrt(real)
        conditions |= {
            f"{name}, with all their columns": changes.loc["all columns"]["condition_number"].iloc[
                0
            ],
            f"Simulated columns correlated {twins['correlation']:.2f}": twins["condition_number"],
            **extremes(real["standard"]),
        }
        finding = (
            f"On {len(real)} real tables, standardizing cuts the median length over width from "
            f"{lengths['none'].median():,.0f} to {lengths['standard'].median():.0f}, and only "
            f"{(lengths['standard'] < ROUND).sum()} gets under {ROUND}."
        )
    return Claim(
        "standardizing-rounds-contours",
        "Standardizing makes the contours of the loss round",
        are_round(conditions),
        correction="Standardizing gives round contours only when the columns are nearly "
        "uncorrelated. Whitening rounds them in any case.",
        figure="roundness",
        finding=finding,
        source=CIRCLES,
        cause=tested(
            "The weights of correlated columns can stand in for each other, which makes a valley.",
            changes,
            "all columns",
        ),
    )


# The rate, the path and the destination


def large_rate_diverges(caps: pd.DataFrame, name: str) -> Claim:
    evidence, quantity = [], f"avoidable loss after {STABILITY_N_ITER:,} steps ÷ that at the start"
    for arm in ("none", "standard"):
        setting, (_, under, over) = f"{name}, {label(arm)}, rate 1%", caps.loc[arm]
        evidence += [
            Evidence(f"{setting} over the cap", quantity, over, ">", 1),
            Evidence(f"{setting} under the cap", quantity, under, "<", 1, role="control"),
        ]
    return Claim(
        "large-rate-diverges",
        "The steepest direction of the loss puts a cap on the learning rate",
        evidence,
        correction="The cap is 2 divided by the steepest curvature: above it descent blows up, "
        "however gentle the other directions are.",
        figure="sweep",
        finding=f"On {name} the cap is {format_number(caps['cap']['none'])} raw, and "
        f"{format_number(caps['cap']['standard'])} standardized.",
        source=sources.Source(
            "Why Momentum Really Works (Distill, 2017)",
            "Descent converges only if the rate times each curvature is under 2.",
            "Gabriel Goh",
        ),
    )


def long_path_is_the_cost(zigzag: pd.DataFrame) -> Claim:
    steps, quantity = zigzag["steps"], "steps with the zigzag ÷ steps without"
    best, near = steps["best rate"], steps["90% of the best rate"]
    halved, calm = steps["half that rate"], steps["best rate, with no zigzag"]
    wild = steps["just under the cap"] / steps["just under the cap, with no zigzag"]
    return Claim(
        "long-path-is-the-cost",
        "Unscaled descent is slow because its zigzag path is so long",
        [
            Evidence("A simulated valley, walls alone slowed down", quantity, best / calm, ">", 2),
            Evidence("A simulated valley, rate halved", quantity, best / halved, ">", 2),
            Evidence("A rate 0.1% short of blowing up", quantity, wild, ">", 2, role="caveat"),
        ],
        correction="Count steps, and not distance. Without the zigzag descent is hardly "
        "quicker, and a rate low enough to avoid it is slower still.",
        figure="zigzag",
        finding=f"The zigzag takes {best:,.0f} steps, the same walk without it {calm:,.0f}, and a "
        f"smooth walk at half the rate {halved:,.0f}.",
        source=sources.NETWORKS_POST.with_paraphrase(
            "Unscaled, the search strays from the straight line, which costs much more time."
        ),
        cause=Cause(
            "The steep walls cap the rate, and at that rate the steps along the floor are tiny.",
            "steps beyond the first, at 90% of the best rate",
            near - 1,
            removed={"The same zigzag, a larger rate for the floor": steps["90%, quick floor"] - 1},
            rivals={"No zigzag, the same rate for the floor": steps["90%, with no zigzag"] - 1},
        ),
    )


def best_fits(data: Dataset) -> pd.DataFrame:
    """The best fit's error under each scaler that shifts and rescales, and how far it moved."""
    fits, y = pd.DataFrame(index=data.X.index), get_target(data)
    for arm in ["none", *(name for name, each in SCALERS.items() if each.family == "affine")]:
        *weights, intercept = valley_of(data, arm).optimum
        fits[arm] = scaled(data, arm) @ weights + intercept
    errors = (fits.sub(y, axis=0) ** 2).mean() ** 0.5
    moved = fits.sub(fits["none"], axis=0).abs().max() / y.std()
    return pd.DataFrame({"error": errors, "largest_change": moved}).rename_axis("scaler")


def scaling_changes_best_fit(fits: pd.DataFrame, name: str) -> Claim:
    quantity = "largest change in a fitted value, in deviations of the target"
    setting, (low, high) = f"{name}, {len(fits) - 1} scalers", fits["error"].agg(["min", "max"])
    return Claim(
        "scaling-changes-best-fit",
        "Shifting and rescaling the columns changes the best least-squares fit",
        [Evidence(setting, quantity, fits["largest_change"].max(), ">", 1e-7)],
        correction="With an intercept and no penalty, scaling changes the way to the best fit, and "
        "none of its predictions.",
        figure="valleys",
        finding=f"Raw and under {len(fits) - 1} scalers, the fit's typical error is "
        f"{format_number(low)} at the lowest and {format_number(high)} at the highest.",
        source=sources.COMMON_ADVICE.with_paraphrase(
            "Scale the columns to get a more accurate regression."
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
