"""What does each scaler do to a column of numbers?

Most scalers only move a column and stretch it, which changes the numbers and not the shape. Others
bend it. We put seven heights and three simulated columns through the scalers, and then try what
tutorials promise of them, on thirty real tables too: for outliers, odd shapes and new rows.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import skew
from sklearn.neighbors import KNeighborsClassifier

from claims.invariance import measure_neighbor_changes
from claims.shapes import (
    ALL_TAILS,
    NO_TAILS,
    PERMUTED_WEIGHTS,
    TAIL_ABLATIONS,
    TAILED_NOISE,
    TAILED_SIGNAL,
    WEIGHTED_GAUSSIANS,
    WIDER_RANGE,
    ablate_shrinkage,
    compute_global_minmax_ranges,
    describe_under_all_scalers,
    measure_nonlinearity,
    measure_out_of_range,
    measure_saturation,
    measure_shrinkage,
    measure_worst_shrinkage,
    scale_feature,
    scale_inliers,
    simulate_minmax_gains,
)
from normlab import Cause, Claim, Evidence, Result, datasets, make_scaler, require, run_script
from normlab.datasets import Dataset
from normlab.formatting import format_number, format_percent, quote_name
from normlab.harness.claims import Role, make_evidence_by_setting
from normlab.harness.sources import HEIGHTS_POST, SCENARIOS_POST, THREE_METHODS_POST
from normlab.model_selection.benchmark import TIE_MARGIN, compute_repeated_gains, score_datasets
from normlab.model_selection.cross_validation import cross_validate_scalers, summarize_scores
from normlab.model_selection.splitters import make_random_splits

HEIGHTS = np.array([160, 159, 168, 172, 190, 186, 178.0])  # cm
WEIGHTS = np.array([55, 52, 70, 61, 95, 82, 74.0])  # kg
SEXES = [0, 0, 1, 0, 1, 1, 1]  # invented, like the weights
AFFINE = ["standard", "minmax", "robust"]


def run(
    seed: int = 0,
    outlier: float = 1000.0,  # among values with mean 0 and standard deviation 1
    skewness: float = 1.0,  # the standard deviation of the logarithm of the skewed column
    training_rows: int = 20,  # what min-max is fitted on, before it meets new rows
    data: Dataset | None = None,
) -> Result:
    require(abs(outlier) <= 1e9, "outlier must be from -1e9 to 1e9.")
    require(0.01 <= skewness <= 5, "skewness must be from 0.01 to 5.")
    require(2 <= training_rows <= 2000, "training_rows must be from 2 to 2000.")
    if data:
        return on_your_table(data, seed)
    rng, real = np.random.default_rng(seed), list(datasets.corpus().values())
    simulated, heights = simulated_columns(skewness, rng), seven_heights()
    towns = simulated["skewed"]
    one_outlier, outlier_dots = add_an_outlier(outlier, rng)
    leads, lead_causes = minmax_against_standardizing(real, rng, seed)
    unit_scores, unit_length = rows_of_length_one(seed)
    cloud, tilts = cloud_of_houses()
    tables = {
        "gallery": describe_under_all_scalers(simulated),
        "skews": skews(some_skewed_columns(towns, real)),
        "heights": heights,
        "bends": bends(towns),
        "proportions": proportions(heights),
        "outlier": one_outlier,
        "outlier_dots": outlier_dots,
        "real_outliers": real_outliers(real),
        "leads": leads,
        "lead_causes": lead_causes,
        "squashing": squash(towns),
        "new_rows": meet_new_rows(training_rows, rng),
        "mean_normalized": mean_normalize(skewness, training_rows, rng),
        "global_minmax": one_minmax_for_all(tables_in_any_units(real)),
        "unit_scores": unit_scores,
        "unit_length": unit_length,
        "cloud": cloud,
        "tilts": tilts,
    }
    claims = [
        makes_normal(tables["skews"]),
        nonlinear(tables["bends"]),
        keeps_proportions(tables["proportions"]),
        safe_from_one_far_outlier_too(tables["real_outliers"], one_outlier),
        minmax_suits_long_tails(leads, lead_causes),
        tames_wide_ranges(tables["squashing"]),
        stays_in_range(tables["new_rows"], training_rows),
        is_bounded(tables["mean_normalized"], training_rows),
        handles_tables(tables["global_minmax"]),
        fixes_units(unit_length),
    ]
    return Result(tables, claims)


def on_your_table(data: Dataset, seed: int) -> Result:
    """The claims that can be tried on any table, and a gallery of its most skewed columns."""
    lopsided = data.X[data.X.skew().abs().nlargest(3).index]
    tables = {
        "gallery": describe_under_all_scalers(lopsided),
        "skews": skews([(data.name, lopsided.iloc[:, 0])]),
        "global_minmax": one_minmax_for_all([(data.name, data)]),
    }
    claims = [
        makes_normal(tables["skews"]),
        replace(handles_tables(tables["global_minmax"]), figure=""),
    ]
    if len(squeezed := real_outliers([data])):
        tables["real_outliers"] = squeezed
        claims.append(safe_from_outliers(squeezed))
    if data.y is not None:
        tables["leads"] = leads_on(data.name, [data], "KNN", seed)
        claims.append(minmax_suits_other_shapes(tables["leads"]))
    return Result(tables, claims)


# The shape of a column


def simulated_columns(skewness: float, rng: np.random.Generator) -> pd.DataFrame:
    """Temperatures, the people in each town, and weights of which a few are wrong."""
    return pd.DataFrame(
        {
            "symmetric": rng.normal(8, 6, 2000),
            "skewed": 3000 * rng.lognormal(0, skewness, 2000),
            "with outliers": np.append(rng.normal(5, 0.8, 1990), rng.uniform(15, 30, 10)),
        }
    )


def some_skewed_columns(towns: pd.Series, real: list[Dataset]) -> list[tuple[str, pd.Series]]:
    """Lopsided columns, each with the name of its setting."""
    worst = [table.X[table.X.skew().abs().idxmax()].rename(table.name) for table in real]
    return [
        ("Ames houses", datasets.ames()["price"]),
        ("Simulated town sizes", towns),
        *((f"The most skewed column of each of {len(real)} real tables", each) for each in worst),
    ]


def skews(samples: list[tuple[str, pd.Series]]) -> pd.DataFrame:
    """The skew of each column, raw and standardized. A bell has 0."""
    rows = [(name, x.name, skew(x), skew(scale_feature(x, "standard"))) for name, x in samples]
    table = pd.DataFrame(rows, columns=["setting", "column", "raw", "standardized"])
    return table.set_index("setting")


def makes_normal(skews: pd.DataFrame) -> Claim:
    removed = (skews["raw"].abs() - skews["standardized"].abs()).round(6)
    column, before, after = skews.iloc[0]
    return Claim(
        "standardizing-makes-normal",
        "Standardizing makes data normal (bell-shaped)",
        make_evidence_by_setting(removed, "skew removed by standardizing", ">", 0.01),
        correction="Standardizing sets the mean to 0 and the standard deviation to 1, and leaves "
        "the shape exactly as it was.",
        finding=f"The skew (lopsidedness) of {quote_name(column)} in {skews.index[0]} is "
        f"{before:z.2f} before standardizing and {after:z.2f} after; a bell has 0.",
        figure="gallery_affine",
        source=SCENARIOS_POST.with_paraphrase(
            "Z-scores convert data to the standard normal distribution."
        ),
    )


def seven_heights() -> pd.DataFrame:
    """The same heights on five rulers."""
    arms = ["none", "minmax", "standard", "mean", "maxabs"]
    return pd.DataFrame({arm: scale_feature(HEIGHTS, arm) for arm in arms})


def bends(towns: pd.Series) -> pd.DataFrame:
    """How far standardizing and min-max are from a straight line, beside a scaler that bends."""
    samples = {"Seven heights": HEIGHTS, "Simulated town sizes": towns}
    arms = ["standard", "minmax", "log"]
    gaps = {arm: [measure_nonlinearity(x, arm) for x in samples.values()] for arm in arms}
    return pd.DataFrame(gaps, pd.Index(samples, name="setting")).round(12)


def nonlinear(bends: pd.DataFrame) -> Claim:
    quantity, logarithm = "largest gap from a straight line", bends["log"].iloc[:1]
    return Claim(
        "standardizing-is-nonlinear",
        "Standardizing is non-linear, unlike min-max",
        make_evidence_by_setting(bends["standard"], quantity, ">", 1e-9)
        + make_evidence_by_setting(
            logarithm.add_suffix(", logarithm"), quantity, ">", 1e-9, role="control"
        ),
        correction="Both subtract one number and divide by another. Each is a shifted and "
        "stretched copy of the other.",
        finding="Plotted against the raw values, the standardized ones lie on a straight line: the "
        f"largest gap from it is {format_number(bends['standard'].max())}.",
        figure="heights",
        source=HEIGHTS_POST.with_paraphrase("Min-max is a linear scaling, and the z-score is not."),
    )


def proportions(heights: pd.DataFrame) -> pd.DataFrame:
    """A ratio of differences and a ratio of values, on each ruler."""
    short, middle, tall = heights.loc[0], heights.loc[3], heights.loc[4]
    of_differences = (tall - short) / (middle - short)
    ratios = {
        "Ratio of differences in height, (190 - 160) / (172 - 160)": of_differences,
        "Ratio of heights, 190 / 160": tall / short,
    }
    return pd.DataFrame(ratios).T.rename_axis("ratio")


def keeps_proportions(ratios: pd.DataFrame) -> Claim:
    change, heights = (ratios["minmax"] / ratios["none"] - 1).abs().round(12), ratios.iloc[1]
    return Claim(
        "minmax-keeps-proportions",
        "Min-max keeps the proportions between values",
        make_evidence_by_setting(change, "relative change under min-max", "<", 0.01),
        correction="Min-max keeps the ratios of differences, but not the ratios of the values. "
        "Max-abs keeps both.",
        finding=f"190 cm is {heights['none']:.2f} times 160 cm, but after min-max it is "
        f"{heights['minmax']:.0f} times as much.",
        figure="heights",
        source=HEIGHTS_POST.with_paraphrase("After min-max, the data keeps its original ratios."),
    )


# Outliers and long tails


def add_an_outlier(outlier: float, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """How many times one outlier shrinks the other values, and where 99 of them land."""
    samples = [rng.normal(size=rows - 1) for rows in (100, 10_000)]
    table = pd.DataFrame(
        {"rows": len(rest) + 1, "outlier": outlier}
        | {arm: measure_shrinkage(rest, outlier, arm) for arm in [*AFFINE, "maxabs", "quantile"]}
        | ablate_shrinkage(rest, outlier)
        for rest in samples
    )
    return table.set_index("rows"), scale_inliers(samples[0], outlier, AFFINE).round(4)


def real_outliers(tables: list[Dataset]) -> pd.DataFrame:
    """The same for the worst-hit column of each table that has outliers of its own."""
    found = {table.name: measure_worst_shrinkage(table.X, AFFINE) for table in tables}
    return pd.DataFrame({"table": name} | row for name, row in found.items() if row)


def keeps_half(shrinkage: pd.Series, role: Role = "setting") -> list[Evidence]:
    """The one test of being safe from outliers."""
    return make_evidence_by_setting(
        100 / shrinkage, "percent of their width left to the rest", ">", 50, role
    )


def safe_from_outliers(real: pd.DataFrame) -> Claim:
    # A promise of safety is judged by its worst case.
    table, column, shrinkage = real.loc[real["standard"].idxmax(), ["table", "column", "standard"]]
    return Claim(
        "standardizing-resists-outliers",
        "Standardizing is safe from outliers",
        keeps_half(pd.Series({f"The worst-hit real column ({column} in {table})": shrinkage})),
        correction="A far outlier squeezes all the other standardized values together, though "
        "usually less than under min-max. The robust scaler resists it.",
        finding=f"Outliers leave the other values of {quote_name(column)} "
        f"{format_percent(1 / shrinkage)} of their width.",
        figure="real_outliers",
        source=SCENARIOS_POST.with_paraphrase(
            "With outliers, standardize: centering the data avoids their influence."
        ),
    )


def safe_from_one_far_outlier_too(real: pd.DataFrame, simulated: pd.DataFrame) -> Claim:
    """The same claim with all the real tables, and a simulated outlier to test its cause."""
    claim, each = safe_from_outliers(real), real["standard"]
    one = f"One outlier of {simulated['outlier'].iloc[0]:g} among {{:,}} values"
    average = f"The worst-hit columns of {len(real)} real tables, on average"
    lost = (100 - 100 / simulated.drop(columns="outlier").iloc[0]).round(6)
    return replace(
        claim,
        evidence=[
            *keeps_half(simulated["standard"].rename(one.format)),
            *claim.evidence,
            *keeps_half(each.set_axis([average] * len(real)), "caveat"),
        ],
        finding=f"In {(each >= 2).sum()} of {len(real)} real tables with outliers, they squeeze "
        "the rest of a standardized column into less than half its width.",
        figure="outlier",
        cause=Cause(
            "The outlier inflates the standard deviation, which every value is divided by. "
            "Centering only slides the values.",
            "percent of their width that 99 values lose",
            lost["standard"],
            removed={"Deviation taken without the outlier": lost["outlier_in_mean_only"]},
            rivals={"Mean taken without the outlier": lost["outlier_in_deviation_only"]},
        ),
    )


def leads_on(name: str, tables: list[Dataset], model: str, seed: int) -> pd.DataFrame:
    """Min-max's lead over standardizing in points: on each table, or each fold of a lone one."""
    scores = score_datasets(tables, [model], ["minmax", "standard"], seed)
    lead = compute_repeated_gains(scores, scaler="minmax", baseline="standard")[model]
    return pd.DataFrame({"setting": f"{name}, {model}", "repeat": lead.index, "lead": lead.array})


def minmax_against_standardizing(
    real: list[Dataset], rng: np.random.Generator, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The lead on real and simulated tables, and in the arms that look for its cause."""
    arms = 100 * pd.DataFrame(simulate_minmax_gains(rng) for _ in range(30)).rename_axis("repeat")
    simulated = arms.drop(columns=list(TAIL_ABLATIONS)).reset_index()
    leads = [
        leads_on(f"{len(real)} real tables", real, "KNN", seed),
        leads_on(f"{len(real)} real tables", real, "k-means", seed),
        leads_on("Handwritten digits", [Dataset("digits", *datasets.digits())], "k-means", seed),
        simulated.melt("repeat", var_name="setting", value_name="lead"),
    ]
    return pd.concat(leads), arms.drop(columns=TAILED_SIGNAL)


def minmax_suits_other_shapes(leads: pd.DataFrame) -> Claim:
    lead = leads.set_index("setting")["lead"]
    return Claim(
        "minmax-suits-other-shapes",
        "On columns that are not bell-shaped, min-max is better than standardizing",
        make_evidence_by_setting(
            lead, "min-max's lead over standardizing, in points", ">", TIE_MARGIN
        ),
        correction="Either can win, and on average over many real tables min-max is no better. "
        "The shape alone does not tell you which to use: try both.",
        finding=f"Min-max in place of standardizing changes the score by {lead.mean():+z.1f} "
        "points out of 100.",
        figure="leads",
        source=HEIGHTS_POST.with_paraphrase(
            "If the data is far from Gaussian, use min-max, not z-scores."
        ),
    )


def minmax_suits_long_tails(leads: pd.DataFrame, arms: pd.DataFrame) -> Claim:
    """The same claim with simulated tables, on which its cause can be tested."""
    mean = leads.groupby("setting", sort=False)["lead"].mean()
    return replace(
        minmax_suits_other_shapes(leads),
        finding=f"With KNN, min-max gains {mean[TAILED_NOISE]:.0f} points where useless "
        f"columns have long tails, loses {-mean[TAILED_SIGNAL]:.0f} where useful ones do, "
        f"and averages {mean.iloc[0]:+z.1f} on real tables.",
        cause=Cause(
            "Min-max gives less say in a distance to a column whose range is large beside its "
            "deviation, as with a long tail. That helps if the column deserves less.",
            "points of lead, with long tails on the useless columns",
            arms[TAILED_NOISE],
            removed=dict(arms[[NO_TAILS, ALL_TAILS, PERMUTED_WEIGHTS]]),
            rivals=dict(arms[[WEIGHTED_GAUSSIANS, WIDER_RANGE]]),
        ),
    )


def squash(towns: pd.Series) -> pd.DataFrame:
    """The towns and the heights under fixed curves, alone and after a change of ruler."""
    return pd.DataFrame(
        {"column": name, "scaler": arm} | measure_saturation(values, arm)
        for name, values in {"towns": towns, "heights": HEIGHTS}.items()
        for arm in ["none", "log", "arctan", "sigmoid", "standard+arctan", "standard+sigmoid"]
    ).set_index(["column", "scaler"])


def tames_wide_ranges(squashing: pd.DataFrame) -> Claim:
    # Anything can make a range small. Taming it also leaves ordinary values apart.
    widths = squashing["middle_half"]["towns"][["log", "arctan"]].add_prefix("Town sizes, ")
    crushed = squashing["near_one"]
    return Claim(
        "squashing-tames-wide-ranges",
        "A logarithm or an arctangent tames a column whose values differ hugely",
        make_evidence_by_setting(
            widths, "range left to the middle half of the simulated towns", ">", 0.1
        ),
        correction="A logarithm tames positive values in any unit. Arctan and sigmoid can crush "
        "them into one spot: center and scale first.",
        finding=f"Arctan puts {format_percent(crushed['towns', 'arctan'])} of the simulated "
        "town sizes between 0.99 and 1.",
        figure="gallery_value_by_value",
        source=SCENARIOS_POST.with_paraphrase(
            "Use log or arctan where some values are huge and others tiny."
        ),
        cause=Cause(
            "These curves are nearly flat far from zero, which is where the raw values lie.",
            "share of values that arctan puts within 0.01 of 1",
            crushed["towns", "arctan"],
            removed={"Standardized first": crushed["towns", "standard+arctan"]},
            rivals={"Heights, which have no long tail": crushed["heights", "arctan"]},
        ),
    )


# New rows


def meet_new_rows(training_rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """The share of values that min-max puts outside 0 to 1, over 1,000 simulated columns."""
    rows = {}
    for n in sorted({2, 5, 10, 20, 50, 100, 200, training_rows}):
        train, new = rng.normal(size=(n, 1000)), rng.normal(size=(100, 1000))
        # Of n + 1 values, each is as likely as any other to be the lowest, or the highest.
        rows[n] = measure_out_of_range("minmax", 0, train, new) | {"new_by_formula": 2 / (n + 1)}
    return pd.DataFrame(rows).T.rename_axis("training_rows")


def stays_in_range(new_rows: pd.DataFrame, training_rows: int) -> Claim:
    # A bound needs no interval: a single value outside it is a counterexample.
    training, new = new_rows.loc[training_rows, ["training", "new"]]
    shares = {"The simulated rows that it was fitted on": training, "New rows like them": new}
    return Claim(
        "minmax-stays-in-range",
        "Min-max keeps values between 0 and 1",
        make_evidence_by_setting(pd.Series(shares), "share outside", "<=", 0),
        correction="Only the rows that it was fitted on are sure to be inside.",
        finding=f"Fitted on {training_rows} rows, it puts {format_percent(new)} of new values "
        "from the same source outside.",
        figure="new_rows",
        source=HEIGHTS_POST.with_paraphrase("Min-max compresses any data to between 0 and 1."),
    )


def mean_normalize(skewness: float, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """The same test as for min-max: the rows that the scaler was fitted on, and then new ones."""
    train, new = (rng.lognormal(0, skewness, (count, 1000)) for count in (rows, 100))
    outside = measure_out_of_range("mean", -1, train, new)
    settings = [f"{rows} simulated skewed values that it was fitted on", "New values like them"]
    return pd.DataFrame({"outside": outside.values()}, pd.Index(settings, name="setting"))


def is_bounded(mean_normalized: pd.DataFrame, training_rows: int) -> Claim:
    shares = mean_normalized["outside"]
    return Claim(
        "mean-normalization-is-bounded",
        "Mean normalization, (x - mean) / range, keeps values between -1 and 1",
        make_evidence_by_setting(shares, "share outside", "<=", 0),
        correction="That is sure for the values that it was fitted on, but not for new ones.",
        finding=f"Fitted on {training_rows} skewed values, it puts "
        f"{format_percent(shares.iloc[-1])} of new ones outside.",
        figure="heights",
        source=SCENARIOS_POST.with_paraphrase(
            "Mean normalization compresses the data to between -1 and 1."
        ),
    )


# Whole tables


def tables_in_any_units(real: list[Dataset]) -> list[tuple[str, Dataset]]:
    """Tables, each with the name of its setting."""
    people = pd.DataFrame({"height": HEIGHTS, "weight": WEIGHTS, "sex (0/1)": SEXES})
    ours = [Dataset("Wine", *datasets.wine()), Dataset("Height, weight and sex", people)]
    return [(table.name, table) for table in ours] + [
        (f"Real tables in {'one unit' if table.shared_unit else 'mixed units'}", table)
        for table in real
    ]


def one_minmax_for_all(tables: list[tuple[str, Dataset]]) -> pd.DataFrame:
    """Where one minimum and maximum for a whole table put each column."""
    ranges = {
        (setting, table.name): compute_global_minmax_ranges(table.X) for setting, table in tables
    }
    return pd.concat(ranges, names=["setting", "table", "column"])


def handles_tables(ranges: pd.DataFrame) -> Claim:
    widths = (ranges["highest"] - ranges["lowest"]).groupby(["setting", "table"], sort=False)
    ratios = widths.min() / widths.max()
    return Claim(
        "global-minmax-handles-tables",
        "One minimum and maximum over a whole table put its columns on one scale",
        make_evidence_by_setting(
            ratios, "narrowest column's range ÷ widest column's, after scaling", ">", 0.1
        ),
        correction="The columns stay exactly as unequal as they were. Scale each by itself, "
        "unless they share a unit, as pixels do.",
        finding=f"The widest column is {format_number(1 / ratios.iloc[0])} times as wide as the "
        f"narrowest, both before and after ({ratios.index[0][0]}).",
        figure="shortcuts",
        source=HEIGHTS_POST.with_paraphrase(
            "Its min-max function, which takes one minimum and maximum, handles whole tables too."
        ),
    )


def rows_of_length_one(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """KNN's accuracy on wine, and the nearest neighbours changed by new units."""
    wines, cultivar = datasets.wine()
    arms, knn = ["none", "unit", "minmax", "standard"], {"5 neighbours": KNeighborsClassifier()}
    scores = cross_validate_scalers(
        wines, cultivar, arms, knn, make_random_splits(cultivar, 20, seed)
    )
    table = summarize_scores(scores).set_index("scaler")
    changes = {
        "changed": wines.assign(proline=wines["proline"] / 1000),
        "changed_all": wines / 1000,
    }
    for name, new in changes.items():
        table[name] = [
            measure_neighbor_changes(*map(make_scaler(a).fit_transform, (wines, new))) for a in arms
        ]
    return scores, table


def fixes_units(unit_length: pd.DataFrame) -> Claim:
    quantity = "share of wines whose nearest neighbour changes"
    one, every = unit_length.loc["unit", ["changed", "changed_all"]]
    return Claim(
        "unit-length-fixes-units",
        "Scaling each row to length one evens out the units of the columns",
        [
            Evidence("Wine with one column ÷ 1,000", quantity, one, "<", 0.01),
            Evidence("Wine with every column ÷ 1,000", quantity, every, "<", 0.01, role="control"),
        ],
        correction="It removes a row's overall size, not a column's unit. Scale the columns first.",
        finding=f"Write one column in grams instead of milligrams, and {one:.0%} of the wines get "
        "another nearest neighbour.",
        figure="shortcuts",
        source=THREE_METHODS_POST.with_paraphrase(
            "Unit length is one way to normalize, so that no wide feature rules a distance."
        ),
    )


def cloud_of_houses() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Area and price, centered, standardized and whitened, and their correlation each time."""
    houses = datasets.ames()[["living_area", "price"]] / [100, 10_000]
    points, tilts = {}, []
    for arm in ["none", "center", "standard", "whiten"]:
        area, price = make_scaler(arm).fit_transform(houses).T
        points[f"{arm}_area"], points[f"{arm}_price"] = area, price
        tilts.append((arm, np.corrcoef(area, price)[0, 1]))
    return pd.DataFrame(points).round(2), pd.DataFrame(tilts, columns=["scaler", "correlation"])


if __name__ == "__main__":
    run_script(__file__)
