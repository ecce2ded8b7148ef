"""Does an L1 penalty keep the useful features, or the ones with the widest spread?

An L1 penalty charges a model for the size of its weights, and sets those not worth their price to
zero. But a weight has a unit: a narrow column needs a large one. We simulate patients whose
illness depends on body mass alone, write that mass in tonnes, and add five wide and useless
columns. Then we see which measurements of real tumours survive the penalty, whether tuning it
repairs the harm, and whether standardized weights can be read as a ranking.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from claims.l1_logistic import (
    LabeledData,
    compute_drop_concordance,
    compute_standardized_weights,
    score_default_and_tuned,
    split_labeled_data,
)
from normlab import Cause, Claim, Evidence, Result, datasets, make_scaler, require, run_script
from normlab.datasets import Dataset
from normlab.formatting import format_large_number, format_number, quote_name
from normlab.harness.sources import SCENARIOS_POST
from normlab.learning.regularization import compute_entry_alphas, compute_l1_path, fit_l2_logistic
from normlab.model_selection.cross_validation import validate_scaler_names
from normlab.model_selection.targets import binarize_target, get_target

PATIENTS = 150
# The mean and the standard deviation of columns that have nothing to do with the illness.
NOISE = {
    "steps a day": (7000, 2000),
    "rent (dollars)": (1500, 400),
    "screen time (minutes)": (240, 60),
    "height (mm)": (1700, 90),
    "way to the clinic (m)": (3000, 800),
}
FEWEST = 5  # rows in the smaller class, so that it is in every training and validation set
FAR = 10  # two columns are far apart if one's spread is over this many times the other's
SIMULATED, EVEN = "Simulated patients", "equal spreads, means kept"
MOVED = "largest change in a predicted probability"


def run(
    seed: int = 0,
    scalers: tuple[str, ...] = ("minmax", "robust"),  # beside raw and standardized
    unit_kg: float = 1000.0,  # the unit of body mass: 1000 is tonnes, 0.001 grams
    twin_correlation: float = 0.99,
    repeats: int = 12,
    data: Dataset | None = None,
) -> Result:
    require(1e-3 <= unit_kg <= 1e4, "unit_kg must be from 0.001 to 10000.")
    require(0 <= twin_correlation <= 1, "twin_correlation must be from 0 to 1.")
    require(2 <= repeats <= 200, "repeats must be from 2 to 200.")
    arms, rng = validate_scaler_names("none", "standard", *scalers), np.random.default_rng(seed)
    name, real = (data.name, two_classes(data)) if data else ("Breast tumours", tumours())
    tables = {"columns": kept_by_default(real, arms), "order": order_of_dropping(real)}
    tables["pairs"] = pairs_of_columns(tables["order"])
    scores = {name: tune_the_penalty(split_labeled_data(real, repeats, seed), arms, seed)}
    if data:
        tables |= best_clue_in_two_units(real)
    else:
        samples = [patients(PATIENTS, unit_kg, rng) for _ in range(repeats)]
        unseen, (X, ill) = patients(10_000, unit_kg, rng), samples[0]
        tables |= {"paths": weight_paths(X, ill, arms), "survival": survival(samples)}
        scores[SIMULATED] = tune_the_penalty([(each, unseen) for each in samples], arms, seed)
        tables |= change_the_unit(X["body mass"] * unit_kg, ill, unit_kg, "kg", unit_name(unit_kg))
        tables |= rank_by_weight(twin_correlation, 16 * repeats, rng)
    tables["scores"] = pd.concat(scores, names=["data"])
    tables["accuracy"] = mean_scores(tables["scores"])
    claims = [l1_drops_small_range_features(name, tables["pairs"], tables.get("survival"))]
    if "units" in tables:
        claims += [
            unpenalized_ignores_units(tables["units"]),
            penalty_depends_on_units(tables["units"]),
        ]
    if "sizes" in tables:
        claims += [standardized_weights_rank_features(tables["sizes"])]
    return Result(tables, filter(None, claims))


# The data


def patients(count: int, unit_kg: float, rng: np.random.Generator) -> LabeledData:
    """Simulated patients, whose odds of being ill rise with body mass and with nothing else."""
    kg = rng.normal(75, 12, count)
    # A gamma distribution is nearly a bell here, but never gives a negative rent.
    noise = {name: rng.gamma((m / s) ** 2, s**2 / m, count) for name, (m, s) in NOISE.items()}
    ill = pd.Series(rng.random(count) < expit((kg - 75) / 8), name="illness")
    return pd.DataFrame({"body mass": kg / unit_kg, **noise}), ill.astype(int)


def unit_name(unit_kg: float) -> str:
    return {0.001: "grams", 1: "kg", 1000: "tonnes"}.get(unit_kg, f"units of {unit_kg:g} kg")


def tumours() -> LabeledData:
    """Thirty measurements of real tumours."""
    X, benign = datasets.breast_cancer()
    return X, benign.rename("whether a breast tumour is benign")


def two_classes(data: Dataset) -> LabeledData:
    """A user's table, with a yes or a no to predict."""
    y = binarize_target(get_target(data), data.task)
    require(
        y.value_counts().min() >= FEWEST,
        f"To predict {y.name}, each answer needs {FEWEST} complete rows. Choose another --target.",
    )
    return data.X, y


# Which columns survive?


def weight_paths(X: pd.DataFrame, y: pd.Series, arms: list[str]) -> pd.DataFrame:
    """The effect of each column as the penalty tightens, under each scaler."""
    strengths = np.logspace(5, -2, 57)
    return pd.concat(
        {arm: compute_standardized_weights(X, y, arm, strengths) for arm in arms}, names=["scaler"]
    )


def survival(samples: list[LabeledData]) -> pd.DataFrame:
    """In each sample, the share of far pairs whose narrower column is dropped first."""
    shares = pd.DataFrame(index=pd.RangeIndex(len(samples), name="sample"))
    for arm in ("none", "standard"):
        shares[arm] = [
            compute_drop_concordance(
                X.std(), compute_entry_alphas(make_scaler(arm).fit_transform(X), y, 2), FAR
            )
            for X, y in samples
        ]
    return shares


def kept_by_default(sample: LabeledData, arms: list[str]) -> pd.DataFrame:
    """The effect of each column at strength 1, narrowest first."""
    X, y = sample
    kept = pd.DataFrame(
        {arm: compute_standardized_weights(X, y, arm, np.ones(1)).iloc[0] for arm in arms}
    )
    table = kept.assign(deviation=X.std(ddof=0), target=y.name).rename_axis("feature")
    return table.sort_values("deviation")


def order_of_dropping(sample: LabeledData) -> pd.DataFrame:
    """Each column's place in the order in which a growing penalty drops them. 1 goes first."""
    X, y = sample
    spread, centered = X.std(ddof=0), X - X.mean()
    arms = {"none": X, "standard": centered / spread, EVEN: X / spread, "center": centered}
    places = pd.DataFrame(
        {arm: compute_entry_alphas(each, y) for arm, each in arms.items()}, X.columns
    ).rank()
    return places.assign(deviation=spread).rename_axis("feature")


def pairs_of_columns(order: pd.DataFrame) -> pd.DataFrame:
    """The share of all pairs, and of those far apart, whose narrower column is dropped first."""
    spreads, shares = order["deviation"], {}
    for arm, places in order.drop(columns="deviation").items():
        shares[arm] = [compute_drop_concordance(spreads, places, apart) for apart in (1, FAR)]
    return pd.DataFrame(shares, ["all_pairs", "far_pairs"]).T.rename_axis("arm")


def l1_drops_small_range_features(
    name: str, pairs: pd.DataFrame, survival: pd.DataFrame | None
) -> Claim | None:
    share, quantity = pairs["far_pairs"], "share of such pairs whose narrower column goes first"
    if share.isna().all():  # the claim says nothing about columns that are alike
        return None
    apart, often = f"spreads over {FAR} times apart", 0.75  # halfway from chance to always
    evidence = [Evidence(f"{name}, {apart}", quantity, share["none"], ">", often)]
    if survival is not None:
        setting = f"{SIMULATED}, {apart}"
        evidence += [Evidence.sampled(setting, quantity, survival["none"], ">", often)]
    extra = share - share["standard"]
    cause = Cause(
        "A narrow column needs a large weight, and the penalty charges for a weight's size. It is "
        "the spread that counts, and not how large the values are.",
        f"{quantity}, beyond that when standardized",
        extra["none"],
        removed={"Equal spreads, means kept": extra[EVEN]},
        rivals={"Means removed, spreads kept": extra["center"]},
    )
    return Claim(
        "l1-drops-small-range-features",
        "When the columns' ranges differ widely, L1 drops those with a small range first",
        evidence,
        correction="The more the spreads differ, the more they decide what L1 keeps. Scale the "
        "columns before you let it choose among them.",
        figure="order",
        finding=f"{name}: of two columns with {apart}, the narrower is dropped first in "
        f"{share['none']:.0%} of pairs raw, and in {share['standard']:.0%} standardized.",
        source=SCENARIOS_POST.with_paraphrase(
            "With one range up to 0.1 and another up to 10,000, L1 acts only on the large weights."
        ),
        cause=cause if extra["none"] > 0 else None,
    )


# One column in two units


def best_clue_in_two_units(sample: LabeledData) -> dict[str, pd.DataFrame]:
    """A user's most telling column, in its own unit and in one that makes it narrow, or wide."""
    X, y = sample
    yes, no = X[y == 1], X[y == 0]
    # If a column splits the classes cleanly, no unpenalized weight is large enough to be best.
    mixed = X.loc[:, (yes.min() < no.max()) & (no.min() < yes.max())]
    if mixed.empty:
        return {}
    x = X[mixed.corrwith(y).abs().idxmax()]
    # A penalty of 1 hardly touches a spread of 1, and crushes one of 1 / rows. Cross that gap.
    if x.std() > len(x) ** -0.5:
        unit, words = 1000 ** np.ceil(np.log10(x.std() * len(x)) / 3), "larger"
    else:
        unit, words = 1000 ** np.floor(np.log10(x.std()) / 3), "smaller"
    new = f"a unit {format_large_number(max(unit, 1 / unit))} times {words}"
    return change_the_unit(x, y, unit, "its own unit", new)


def change_the_unit(
    x: pd.Series, y: pd.Series, unit: float, old: str, new: str
) -> dict[str, pd.DataFrame]:
    """How the weight of one column and the predicted probabilities change with its unit."""
    rows, curves = [], []
    grid = np.linspace(x.min(), x.max(), 100)
    for arm in ("none", "standard"):
        for penalty in ("no penalty", "L2 penalty", "L1 penalty"):
            weight, risk = fit_risk(x, y, arm, penalty, grid)
            new_weight, new_risk = fit_risk(x / unit, y, arm, penalty, grid / unit)
            key = {"scaler": arm, "penalty": penalty}
            change = np.abs(new_risk - risk).max()
            rows.append(
                key | {"old_weight": weight, "new_weight": new_weight, "probability_change": change}
            )
            curves.append(pd.DataFrame(key | {"value": grid, "old": risk, "new": new_risk}))
    units = pd.DataFrame(rows).assign(column=x.name, target=y.name, old_unit=old, new_unit=new)
    ticks = pd.DataFrame({"value": x, "answer": y}).drop_duplicates()
    return {
        "units": units.set_index(["scaler", "penalty"]),
        "risks": pd.concat(curves),
        "rows": ticks,
    }


def fit_risk(
    x: pd.Series, y: pd.Series, arm: str, penalty: str, at: np.ndarray
) -> tuple[float, np.ndarray]:
    """The weight of the one column, and the probability of a yes `at` some of its values."""
    scaler = make_scaler(arm)
    X = scaler.fit_transform(x.to_numpy()[:, None])
    weight, intercept = (
        compute_l1_path(X, y, [1])
        if penalty == "L1 penalty"
        else fit_l2_logistic(X, y, penalty == "L2 penalty")
    )
    return weight.item(), expit(scaler.transform(at[:, None])[:, 0] * weight.item() + intercept)


def unit_change(fit: pd.Series) -> str:
    return f"{quote_name(fit['column'])} from {fit['old_unit']} to {fit['new_unit']}"


def unpenalized_ignores_units(units: pd.DataFrame) -> Claim:
    free = units.loc["none", "no penalty"]
    return Claim(
        "unpenalized-ignores-units",
        "With no penalty, a change of units changes no prediction",
        [Evidence(f"Changing {unit_change(free)}", MOVED, free["probability_change"], "<", 1e-6)],
        correction="If the solver is run to the end, the weight absorbs the new unit.",
        figure="units",
        finding=f"Changing {unit_change(free)} takes its weight from "
        f"{format_number(free['old_weight'])} to {format_number(free['new_weight'])}, and moves a "
        f"probability by up to {free['probability_change']:.2f}.",
        source=SCENARIOS_POST.with_paraphrase(
            "Without a penalty, logistic regression needs no standardizing. From kg to tonnes, a "
            "weight just grows 1,000 times."
        ),
    )


def penalty_depends_on_units(units: pd.DataFrame) -> Claim:
    changes = units["probability_change"]["none"][["L1 penalty", "L2 penalty"]]
    words = f"Changing {unit_change(units.iloc[0])}"
    return Claim(
        "penalty-depends-on-units",
        "With a penalty, a change of units can change predictions",
        [Evidence(f"{words}, {name}", MOVED, each, ">", 0.1) for name, each in changes.items()],
        correction="A penalized fit depends on the units, most of all for narrow columns. After "
        "standardizing it does not.",
        figure="units",
        finding=f"{words} moves a predicted probability by up to {changes.max():.2f} raw, and by "
        f"{units['probability_change']['standard'].max():.2f} standardized.",
        source=SCENARIOS_POST.with_paraphrase(
            "With a penalty you must standardize: the size of a weight follows its column's range."
        ),
    )


# Does tuning repair it?


def tune_the_penalty(
    pairs: list[tuple[LabeledData, LabeledData]], arms: list[str], seed: int
) -> pd.DataFrame:
    """The strength, the features kept and the test accuracy, before and after tuning."""
    fits = [
        score_default_and_tuned(train, test, arm, seed) for train, test in pairs for arm in arms
    ]
    return pd.concat(fits).set_index("scaler")


def mean_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """The same over all repeats."""
    return scores.groupby(["data", "model", "scaler"], sort=False).agg(
        accuracy=("score", "mean"),
        deviation=("score", "std"),
        median_strength=("strength", "median"),
        features_kept=("kept", "mean"),
    )


# Are standardized weights a ranking?


def rank_by_weight(twin: float, fits: int, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """The sizes of a strong, a weak and a useless column's weights, in many simulated samples."""
    arms = {  # the useless column's correlation with the strong one, rows, L2 strength, fits
        "unrelated": (0, 500, 0, fits),
        "twin": (twin, 500, 0, fits),
        "twin, 30 times the rows": (twin, 15_000, 0, fits // 8),
        "twin, L2 penalty": (twin, 500, 1, fits),
    }
    rows = []
    for arm, (correlation, count, strength, times) in arms.items():
        for _ in range(times):
            strong, weak, own = rng.normal(size=(3, count))
            X = np.column_stack(
                [strong, weak, correlation * strong + np.sqrt(1 - correlation**2) * own]
            )
            y = rng.random(count) < expit(2 * strong + 0.5 * weak)
            rows.append(
                (arm, correlation, *abs(fit_l2_logistic(X / X.std(axis=0), y, strength)[0]))
            )
    sizes = pd.DataFrame(rows, columns=["arm", "correlation", "strong", "weak", "twin"])
    sizes["in_order"] = (sizes["strong"] > sizes["weak"]) & (sizes["weak"] > sizes["twin"])
    return {"sizes": sizes, "ranking": sizes.groupby("arm", sort=False).mean()}


def standardized_weights_rank_features(sizes: pd.DataFrame) -> Claim:
    right = {arm: fits["in_order"] for arm, fits in sizes.groupby("arm")}
    twin, quantity = sizes["correlation"].max(), "share of fits that rank all three correctly"
    settings = {
        "unrelated to the others": "unrelated",
        f"correlated {twin:g} with the strongest": "twin",
    }
    return Claim(
        "standardized-weights-rank-features",
        "The weights of standardized features rank them by importance",
        [
            Evidence.sampled(
                f"Simulated, a useless feature {words}", quantity, right[arm], ">", 0.9
            )
            for words, arm in settings.items()
        ],
        correction="Standardizing makes weights comparable, but a useless near twin of a strong "
        "feature can outrank one that matters.",
        figure="ranking",
        finding=f"The order is right in {right['unrelated'].mean():.0%} of fits with unrelated "
        f"features, and in {right['twin'].mean():.0%} when two are correlated {twin:g}.",
        source=SCENARIOS_POST.with_paraphrase(
            "After standardizing, the weights of an unpenalized logistic regression show what each "
            "feature contributes, and can be used to screen features."
        ),
        cause=Cause(
            "A small sample can hardly tell near twins apart, so noise decides how they share the "
            "weight.",
            "share of fits in the wrong order",
            ~right["twin"],
            removed={"The same twins, 30 times the rows": ~right["twin, 30 times the rows"]},
            rivals={"With an L2 penalty of the default strength": ~right["twin, L2 penalty"]},
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
