"""Does PCA find the structure in the data, or the units that it was measured in?

PCA looks for the direction of greatest variance, and variance has units. We take four measures
of the size of a house in Ames, Iowa, and find their components raw, scaled, and with area in
other units. Then we ask whether the components of scaled data predict better: on wines, on house
prices, and on thirty real tables. The answer turns on how many components are kept.
"""

import numpy as np
import pandas as pd

from claims.dominant_feature import (
    DOMINANT_VARIANCE_RATIO,
    compute_variance_ratios,
    make_feature_ablations,
)
from claims.pca import (
    FIXED_COMPONENT_COUNTS,
    MIN_EXPLAINED_VARIANCE,
    SAME_COUNT,
    SAME_DIRECTIONS,
    VARIANCE_RULE,
    measure_pca_gains,
)
from normlab import Evidence, Result, datasets, make_scaler, require, run_script
from normlab.datasets import Dataset
from normlab.formatting import format_percent
from normlab.harness.claims import Cause, Claim
from normlab.harness.sources import COMMON_ADVICE, SCENARIOS_POST, Source
from normlab.learning.pca import compute_principal_components
from normlab.model_selection.cross_validation import (
    compute_paired_gains,
    cross_validate_scalers,
    summarize_scores,
    validate_scaler_names,
)
from normlab.model_selection.intervals import compute_split_interval
from normlab.model_selection.models import make_pca_model
from normlab.model_selection.pairwise_comparison import summarize_gains
from normlab.model_selection.splitters import make_dataset_splits

Tables = dict[str, pd.DataFrame]

COLUMNS = ["living_area", "rooms", "bedrooms", "bathrooms"]
SQUARE_FEET = {"sq ft": 1, "m²": 10.7639, "100 sq ft": 100, "1,000 sq ft": 1000}  # in each unit
WINE, PRICE = "Wine cultivar from 2 components", "Ames price from 1 component"
SKLEARN_EXAMPLE = Source("Importance of Feature Scaling", author="The scikit-learn developers")


def run(
    seed: int = 0,
    data: Dataset | None = None,
    scalers: tuple[str, ...] = ("minmax", "maxabs", "robust"),  # beside raw and standardized
    splits: int = 30,
) -> Result:
    require(2 <= splits <= 1000, "splits must be from 2 to 1000.")
    arms = validate_scaler_names("none", "standard", *scalers)
    if data:
        tables = {**find_components(data.X, arms), **project(data), **examine([data], seed)}
        claims = [widest_takes_first(tables["widest"]), same_in_any_unit(tables["widest"])]
        if data.y is not None:
            few = {"2 components": 2} if data.X.shape[1] > 2 else {"1 component": 1}
            tables |= predict(
                [(data, few | {VARIANCE_RULE: MIN_EXPLAINED_VARIANCE})], arms, splits, seed
            )
            claims.append(standardized_predicts_better(tables["scores"]))
        return Result(tables, claims)

    ames, corpus = datasets.ames(), list(datasets.corpus().values())
    houses = Dataset("Ames", ames[COLUMNS], ames["price"], "regression")
    wine = Dataset("Wine", *datasets.wine(), task="classification")
    tables = {
        **find_components(houses.X, arms),
        **suspect_area(houses.X, seed),
        **change_the_unit(houses.X, arms),
        **examine(corpus, seed),
        **project(wine),
        **predict([(wine, {WINE: 2}), (houses, {PRICE: 1})], arms, splits, seed),
        **widen_each_column(houses, splits, seed),
        "gains": measure_pca_gains(corpus, seed),
    }
    claims = [
        area_takes_first(tables["components"], tables["suspects"]),
        widest_takes_first(tables["widest"]),
        same_in_any_unit(tables["widest"]),
        standardized_predicts_better(tables["scores"], tables["gains"]),
    ]
    return Result(tables, claims)


def components(X: pd.DataFrame, scaler: str = "none") -> pd.DataFrame:
    """A row for each of the first four components: its share of the variance, and its loadings."""
    shares, loadings = compute_principal_components(make_scaler(scaler).fit_transform(X))
    numbers = pd.RangeIndex(1, len(shares) + 1, name="component")
    names = [f"{c} (column)" if c in ("scaler", "component", "share") else c for c in X.columns]
    return pd.DataFrame(np.column_stack([shares, loadings]), numbers, ["share", *names]).head(4)


def part_of_first(X: pd.DataFrame, column: str) -> float:
    """A column's squared loading in the first component. Those of all columns add up to 1."""
    return compute_principal_components(X)[1][0, X.columns.get_loc(column)] ** 2


def find_components(X: pd.DataFrame, arms: list[str]) -> Tables:
    """The components under each scaler."""
    return {"components": pd.concat({arm: components(X, arm) for arm in arms}, names=["scaler"])}


def suspect_area(houses: pd.DataFrame, seed: int) -> Tables:
    """Area's part of the first component, with each possible reason for it removed."""
    versions = {"raw": houses, **make_feature_ablations(houses, "living_area", seed)}
    parts = [(name, part_of_first(X, "living_area")) for name, X in versions.items()]
    return {"suspects": pd.DataFrame(parts, columns=["area", "part"])}


def area_takes_first(found: pd.DataFrame, suspects: pd.DataFrame) -> Claim:
    raw, standardized = found.loc["none", 1], found.loc["standard", 1]
    test = "the lower of that component's share of the variance, and area's part in it"
    excess = suspects.set_index("area")["part"] - 1 / len(COLUMNS)
    return Claim(
        "area-takes-first-component",
        "Unscaled, a house's living area alone is the first principal component, which seems to "
        "explain over 99% of the variance",
        [Evidence("Ames houses", test, min(raw["share"], raw["living_area"] ** 2), ">", 0.99)],
        correction="With area in square feet, yes. That share describes the unit, not the houses.",
        finding=f"The first component keeps {raw['share']:.3%} of the raw variance, and "
        f"{standardized['share']:.0%} of the standardized.",
        source=SCENARIOS_POST.with_paraphrase(
            "On houses, one component explains 99% before standardizing and 75% after, since "
            "living area had too much weight."
        ),
        cause=Cause(
            "In square feet, area has a far wider spread than any count of rooms.",
            "area's part of the first component, beyond an equal quarter",
            excess["raw"],
            removed={"Areas narrowed, but still near 1,500": excess["narrowed"]},
            rivals={"Centered on 0": excess["centered"], "Unrelated to rooms": excess["shuffled"]},
        ),
        figure="loadings",
    )


def change_the_unit(houses: pd.DataFrame, arms: list[str]) -> Tables:
    """The first component with area in four units, and its angle when only rooms are beside it."""
    first = {
        (arm, unit): components(houses / [size, 1, 1, 1], arm).loc[1]
        for arm in arms
        for unit, size in SQUARE_FEET.items()
    }
    pair, turns = houses[["living_area", "rooms"]], []
    views = {unit: [size, 1] for unit, size in SQUARE_FEET.items() if size > 1}
    for view, units in (views | {"deviations": list(pair.std(ddof=0))}).items():
        across, up = compute_principal_components(pair / units)[1][0]
        turns.append((view, *units, np.degrees(np.arctan2(up, across))))
    return {
        "units": pd.DataFrame(first).T.rename_axis(["scaler", "area_unit"]),
        "houses": pair,
        "turns": pd.DataFrame(turns, columns=["view", "area_unit", "rooms_unit", "degrees"]),
    }


def share_moved(X: pd.DataFrame, converted: pd.DataFrame, scaler: str) -> float:
    """The most that a component's share of the variance differs between two forms of a table."""
    return (components(converted, scaler)["share"] - components(X, scaler)["share"]).abs().max()


def examine(tables: list[Dataset], seed: int) -> Tables:
    """Each table's widest column in its first component, and what random new units change."""
    rng, rows = np.random.default_rng(seed), []
    for table in tables:
        X, shares = table.X, compute_variance_ratios(table.X)
        column, count = shares.index[0], len(shares)
        # A unit has a size and a zero, as Celsius and Fahrenheit do. Try sizes near and far apart.
        shifted = X / X.std() + rng.normal(size=count)
        converted = [shifted * 10 ** rng.uniform(-reach, reach, count) for reach in (0.2, 3)]
        moved = [max(share_moved(X, new, arm) for new in converted) for arm in ("none", "standard")]
        part = part_of_first(X, column)
        rows.append((table.name, table.shared_unit, column, shares.iloc[0], part, *moved))
    columns = ["table", "shared_unit", "column", "share", "part", "raw_moves", "standardized_moves"]
    return {"widest": pd.DataFrame(rows, columns=columns)}


def widest_takes_first(widest: pd.DataFrame) -> Claim:
    test, first = "the widest column's part (0 to 1) of the first component", widest.iloc[0]
    if len(widest) == 1:
        evidence = [Evidence(first["table"], test, first["part"], ">", 0.9)]
        finding = (
            f"'{first['column']}' makes up {format_percent(first['part'])} of the first component."
        )
    else:
        evidence = []
        for far, tables in widest.groupby(widest["share"] > DOMINANT_VARIANCE_RATIO):
            share = f"{'over' if far else 'under'} {DOMINANT_VARIANCE_RATIO:.0%} of the variance"
            setting = f"{len(tables)} real tables whose widest column has {share}"
            evidence.append(Evidence.sampled(setting, test, tables["part"], ">", 0.9))
        count = (widest["part"] > 0.9).sum()
        finding = f"The widest column is over 90% of it in {count} of {len(widest)} real tables."
    return Claim(
        "widest-column-takes-first-component",
        "Unscaled, the first component is little more than the widest column",
        evidence,
        correction="A far wider column takes over. Short of that, the correlations count too.",
        finding=finding,
        source=COMMON_ADVICE.with_paraphrase(
            "Unscaled, the column with the most variance dominates PCA."
        ),
        figure="loadings" if len(widest) == 1 else "widest",
    )


def same_in_any_unit(widest: pd.DataFrame) -> Claim:
    setting = widest["table"][0] if len(widest) == 1 else f"The worst of {len(widest)} real tables"
    test = "change in a component's share of the variance, with each column in a random unit"
    raw, standardized = widest[["raw_moves", "standardized_moves"]].max()
    return Claim(
        "standardizing-frees-pca-from-units",
        "After standardizing, PCA is the same in any units",
        [
            Evidence(setting, test, standardized, "<", 1e-9),
            Evidence("Raw columns", test, raw, ">", 1e-9, role="control"),
        ],
        correction="Standardized, PCA depends on the correlations alone, and they have no unit.",
        finding=f"Random new units moved a component's share by {100 * raw:.1f} points raw, "
        f"and by {100 * standardized:.1f} standardized.",
        source=SCENARIOS_POST.with_paraphrase(
            "Standardizing removes the effect of the columns' units."
        ),
        figure="variance" if len(widest) == 1 else "turning_axes",
    )


def project(table: Dataset) -> Tables:
    """Up to 1,000 rows on the first two components, raw and standardized."""
    shadows = {}
    for arm in ("none", "standard"):
        points = np.asarray(make_scaler(arm).fit_transform(table.X))
        plane = (points - points.mean(axis=0)) @ compute_principal_components(points)[1][:2].T
        shadows[arm] = pd.DataFrame(plane, columns=["first", "second"])
        if table.task == "classification":
            shadows[arm]["class"] = table.y
    step = -(-len(table.X) // 1000)
    return {
        "shadows": pd.concat({a: s[::step] for a, s in shadows.items()}, names=["scaler", "row"])
    }


def predict(
    tasks: list[tuple[Dataset, dict[str, float]]], arms: list[str], splits: int, seed: int
) -> Tables:
    """Test scores under each scaler, from each named number of components or share of variance."""
    parts = []
    for table, choices in tasks:
        numeric = table.task == "regression"
        models = {name: make_pca_model(kept, numeric) for name, kept in choices.items()}
        shuffles = make_dataset_splits(table, splits, seed)
        parts.append(cross_validate_scalers(table.X, np.asarray(table.y), arms, models, shuffles))
    scores = pd.concat(parts)
    return {"prediction": summarize_scores(scores), "scores": scores}


def widen_each_column(houses: Dataset, splits: int, seed: int) -> Tables:
    """Raw PCA's R² on prices from one component, with each column in turn the widest."""
    even = houses.X / houses.X.std()
    versions = {f"{column} widest": even.assign(**{column: 500 * even[column]}) for column in even}
    model, shuffles = (
        make_pca_model(1, is_regression=True),
        make_dataset_splits(houses, splits, seed),
    )
    price = np.asarray(houses.y)
    scores = [
        cross_validate_scalers(X, price, ["none"], {v: model}, shuffles)
        for v, X in versions.items()
    ]
    return {
        "widened": pd.concat(scores).drop(columns="scaler").rename(columns={"model": "version"})
    }


def too_few_components(corpus: pd.DataFrame) -> Cause:
    gain = corpus.pivot_table("gain", "split", "kept")  # folds are the repeats: why on THESE tables
    return Cause(
        "A few wide columns hold most of the raw variance, so the 95% rule keeps too few raw "
        "components. Given as many, they serve a linear model about as well.",
        "points gained under the 95% rule, on these tables",
        gain[VARIANCE_RULE],
        removed={"As many raw components as standardized ones": gain[SAME_COUNT]},
        rivals={"Standardized directions, but as few as the raw ones": gain[SAME_DIRECTIONS]},
    )


def standardized_predicts_better(scores: pd.DataFrame, corpus: pd.DataFrame | None = None) -> Claim:
    test = "points of accuracy or R² that a linear model gains by standardizing"
    gains = {task: 100 * gain for task, gain in compute_paired_gains(scores).items()}
    evidence = [
        Evidence(t, test, g.mean(), ">", 0, compute_split_interval(g)) for t, g in gains.items()
    ]
    if corpus is None:
        changes = [f"{gain.mean():+z.1f} points with {kept}" for kept, gain in gains.items()]
        finding = f"Standardizing changes the test score by {', and by '.join(changes)}."
    else:
        gain = corpus.pivot_table("gain", "table", "kept")
        for kept in [*FIXED_COMPONENT_COUNTS, VARIANCE_RULE]:
            setting = f"{len(gain)} real tables, keeping {kept}"
            evidence.append(Evidence.sampled(setting, test, gain[kept], ">", 0))
        tallies = {kept: summarize_gains(gain[kept]) for kept in ("2 components", VARIANCE_RULE)}
        results = [
            f"{found['gain']:z.1f} points with {kept} ({found['wins']} tables gain "
            f"over a point, and {found['losses']} lose as much)"
            for kept, found in tallies.items()
        ]
        finding = f"On {len(gain)} real tables, the mean gain is {', and '.join(results)}."
    return Claim(
        "standardized-pca-predicts-better",
        "Principal components of standardized data predict better than those of unscaled data",
        evidence,
        correction="On real tables with mixed units they usually do, if you keep 95% of the "
        "variance. With a fixed number of components, the gain is less sure.",
        finding=finding,
        source=SKLEARN_EXAMPLE.with_paraphrase(
            "On wine, standardizing before PCA raises accuracy greatly."
        ),
        cause=None if corpus is None else too_few_components(corpus),
        figure="prediction" if corpus is None else "prediction_on_tables",
    )


if __name__ == "__main__":
    run_script(__file__)
