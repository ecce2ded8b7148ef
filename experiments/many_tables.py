"""Which scaler, for which model, how often, and by how much?

One table can show almost anything, so we try thirty. Each is one piece of evidence, and an interval
says how far a mean may move on other tables like them. A point is a hundredth of accuracy, of R²,
or of the agreement of clusters with the classes, and a lead of over one point is a win. Models have
scikit-learn's default settings unless they are called tuned, and train on at most 300 rows.
PCA keeps two components.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from claims.many_tables import (
    MAX_DISCRETE_VALUES,
    META_FEATURES,
    NORMALITY_THRESHOLD,
    compute_histograms,
    compute_meta_features,
    compute_rank_correlation,
    compute_selection_gain,
    find_largest_deficit,
    measure_feature_normality,
    rescore_dataset,
    select_median_features,
)
from normlab import Cause, Claim, Evidence, Result, datasets, make_scaler, run_script
from normlab.datasets import Dataset
from normlab.figures import label
from normlab.formatting import format_count
from normlab.harness.claims import Relation, Role
from normlab.harness.sources import COMMON_ADVICE, HEIGHTS_POST, SCENARIOS_POST, Source
from normlab.model_selection.benchmark import (
    TIE_MARGIN,
    compute_gains_by_split,
    compute_repeated_gains,
    score_datasets,
)
from normlab.model_selection.cross_validation import validate_scaler_names
from normlab.model_selection.intervals import compute_mean_interval
from normlab.model_selection.pairwise_comparison import compare_with_baseline, summarize_gains
from normlab.model_selection.parallel import AVAILABLE_JOBS

SUPERVISED = ["KNN", "SVM", "linear"]  # linear is logistic or ridge regression
MODELS = [*SUPERVISED, "tree", "k-means", "PCA"]
COLUMN_SCALERS = ["standard", "minmax", "robust", "quantile", "yeojohnson"]
DISTANCES = ["KNN", "SVM", "k-means", "PCA"]
SKEWED, UNEVEN = "skewed tables", "tables with huge typos in half the columns"
TYPOS = {  # how many deviations too high, and in every how many columns
    UNEVEN: (100, 2),
    "tables with huge typos in every column": (100, 1),
    "tables with small typos in half the columns": (10, 2),
}


def run(
    seed: int = 0,
    data: Dataset | None = None,
    scalers: tuple[str, ...] = (),  # more to try, such as "unit" or "maxabs"
) -> Result:
    arms, tables = (
        validate_scaler_names("none", *COLUMN_SCALERS, *scalers),
        list(datasets.corpus().values()),
    )
    if data:
        return among_the_thirty(data, tables, arms, seed)
    scores = score_datasets(tables, MODELS, arms, seed, AVAILABLE_JOBS.get())
    tuned = score_datasets(tables, ["tuned KNN", "tuned SVM"], arms[:2], seed, AVAILABLE_JOBS.get())
    halves = halves_of_standardizing(tables, seed)
    every_score = pd.concat([scores, tuned, halves])
    gains = gains_and_traits(tables, scores)
    one_unit, outliers = with_one_unit(gains, seed), with_outliers(tables, scores, gains, seed)
    upsets, failures = counterexamples(tables, scores, seed), two_failures(tables, scores, seed)
    choosing = compute_selection_gain(scores[scores["scaler"].isin(["none", *COLUMN_SCALERS])])
    columns = measure_feature_normality(tables, seed)
    return Result(
        tables={
            "contests": pd.concat(
                [compare_with_baseline(scores, "none"), compare_with_baseline(scores, "standard")]
            ),
            "gains": gains,
            "tuning": what_tuning_leaves(every_score),
            "predictors": predictors(gains),
            "one_unit": one_unit,
            "outliers": outliers,
            "choosing": choosing,
            "counterexamples": upsets,
            "failures": failures,
            "columns": columns,
            "histograms": compute_histograms(tables, select_median_features(columns)),
            "scores": mean_scores(every_score),
        },
        claims=[
            scaling_helps_distances(every_score),
            scaling_does_not_help_trees(scores),
            standardizing_beats_minmax(scores, where_one_may_win(outliers, upsets)),
            leave_one_unit_unscaled(one_unit),
            robust_scalers_predict_better(outliers, failures),
            one_scaler_is_best(upsets),
            wrong_scaler_is_worse_than_none(upsets, failures),
            columns_are_bell_shaped(columns),
        ],
    )


def among_the_thirty(data: Dataset, tables: list[Dataset], arms: list[str], seed: int) -> Result:
    """The same contests on a user's table, and its gains beside those of the thirty."""
    scores, columns = (
        score_datasets([data], MODELS, arms, seed),
        measure_feature_normality([data], seed),
    )
    gains = gains_and_traits(tables, score_datasets(tables, MODELS, arms[:2], seed))
    yours = compare_with_baseline(scores[scores["scaler"].isin(arms[:2])], "none")
    yours["tables_below"] = [
        (gains.loc[gains["model"] == row.model, "gain"] < row.gain).sum()
        for row in yours.itertuples()
    ]
    return Result(
        tables={
            "yours": yours,
            "contests": pd.concat(
                [compare_with_baseline(scores, "none"), compare_with_baseline(scores, "standard")]
            ),
            "gains": gains,
            "columns": columns,
            "histograms": compute_histograms([data], columns.head(30)),
            "scores": mean_scores(scores),
        },
        claims=[
            scaling_does_not_help_trees(scores),
            standardizing_beats_minmax(scores, {}),
            *([columns_are_bell_shaped(columns)] if len(columns) else []),
        ],
    )


def mean_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Each arm's score, as the mean of its splits."""
    return scores.groupby(["table", "model", "scaler"], sort=False)[["score"]].mean().round(4)


# Does scaling help, and on which tables?


def gains_and_traits(tables: list[Dataset], scores: pd.DataFrame) -> pd.DataFrame:
    """The points that standardizing gains on each table, beside what can be seen in the table."""
    gains = compute_repeated_gains(scores).stack().rename("gain").reset_index()
    return gains.merge(compute_meta_features(tables)).round(4)


def predictors(gains: pd.DataFrame) -> pd.DataFrame:
    """How well each trait ranks the tables by their gain."""
    return pd.DataFrame(
        {"model": model, "trait": trait} | compute_rank_correlation(own[trait], own["gain"])
        for model, own in gains[gains["model"] != "tree"].groupby("model", sort=False)
        for trait in META_FEATURES
    )


def halves_of_standardizing(tables: list[Dataset], seed: int) -> pd.DataFrame:
    """Scores with the mean subtracted and no more, and with the division and no more."""
    centered = score_datasets(tables, ["KNN", "SVM"], ["center"], seed)
    divided = score_datasets(tables, ["KNN"], {"divided": StandardScaler(with_mean=False)}, seed)
    return pd.concat([centered, divided])


def what_tuning_leaves(scores: pd.DataFrame) -> pd.DataFrame:
    """Standardizing's lead at default settings, over centered columns, and with both arms tuned."""
    over_raw, over_centered = (
        compute_repeated_gains(scores),
        compute_repeated_gains(scores, baseline="center"),
    )
    leads = {
        ("KNN", "default"): over_raw["KNN"],
        ("KNN", "tuned"): over_raw["tuned KNN"],
        ("SVM", "default"): over_raw["SVM"],
        ("SVM", "default, raw centered"): over_centered["SVM"],
        ("SVM", "tuned"): over_raw["tuned SVM"],
    }
    return pd.DataFrame(
        {"model": model, "settings": settings} | summarize_gains(lead)
        for (model, settings), lead in leads.items()
    )


def scaling_helps_distances(scores: pd.DataFrame) -> Claim:
    gains = compute_repeated_gains(scores)[["KNN", "SVM", "tuned KNN", "tuned SVM"]]
    higher, wins = (gains > 0).sum(), (gains > TIE_MARGIN).sum()
    lead = {
        arm: compute_gains_by_split(scores, baseline=arm)["KNN"]
        for arm in ("none", "center", "divided")
    }
    return Claim(
        "scaling-helps-on-most-tables",
        "Scaling helps KNN and support vector machines (SVMs) on most tables",
        [
            Evidence.sampled(model, "share of tables that score higher", gain > 0, ">", 0.5)
            for model, gain in gains.items()
        ],
        correction="At default settings it does, but often by little. Tuning wins back most of "
        "what raw columns cost an SVM, and little of what they cost KNN.",
        figure="tuning",
        finding=f"Of {len(gains)} tables, standardizing raises KNN's score on {higher['KNN']} and "
        f"an SVM's on {higher['SVM']}; by over a point on {wins['KNN']} and {wins['SVM']}.",
        source=SCENARIOS_POST.with_paraphrase(
            "SVMs and models that measure distance must be scaled."
        ),
        cause=Cause(
            "Raw columns differ in spread, and the widest decide the distances.",
            "points that KNN still gains by standardizing",
            lead["none"],
            removed={"Spreads made equal, means left apart": lead["divided"]},
            rivals={"Means made equal, spreads left apart": lead["center"]},
        ),
    )


def scaling_does_not_help_trees(scores: pd.DataFrame) -> Claim:
    gains = {
        scaler: compute_repeated_gains(scores, scaler)["tree"]
        for scaler in ("standard", "quantile")
    }
    return Claim(
        "scaling-does-not-help-trees",
        "Scaling does not help a decision tree",
        [
            Evidence.sampled(f"Tree, {label(scaler)}", "points gained", gain, "<", TIE_MARGIN)
            for scaler, gain in gains.items()
        ],
        correction="Leave the columns of a tree as they are.",
        figure="gains",
        finding=f"Standardizing moves a tree's score by {gains['standard'].mean():+z.1f} points "
        "on average.",
        source=SCENARIOS_POST.with_paraphrase("A decision tree usually needs no standardizing."),
    )


def with_one_unit(gains: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Raw's lead on the tables whose columns share a unit, and on the pixels of digits."""
    shared = gains[~gains["mixed_units"] & (gains["model"] != "tree")]
    digits = Dataset("digits", *datasets.digits(), "classification")
    scores = rescore_dataset(digits, ["KNN", "k-means", "PCA"], ["none", "standard"], seed)
    leads = compute_gains_by_split(scores, "none", "standard").melt(value_name="lead")
    setting = f"{shared['table'].nunique()} tables with one unit"
    return pd.concat(
        [shared.assign(data=setting, lead=-shared["gain"]), leads.assign(data="digits")]
    )[["data", "model", "lead"]]


def leave_one_unit_unscaled(one_unit: pd.DataFrame) -> Claim:
    leads = one_unit.groupby(["data", "model"], sort=False)["lead"]
    shared, digits = one_unit["data"].unique()
    knn = leads.mean().xs("KNN", level="model")
    return Claim(
        "one-unit-needs-no-scaling",
        "Columns that share a unit should be left unscaled",
        [
            Evidence.sampled(f"{model} on {data}", "raw's lead in points", lead, ">", TIE_MARGIN)
            for (data, model), lead in leads
        ],
        correction="With one unit, scaling is a choice to test. Raw wins on the pixels of digits, "
        "but was no better on average over the other such tables.",
        figure="one_unit",
        finding=f"For KNN, raw's lead is {knn[shared]:+z.1f} points on {shared}, and "
        f"{knn[digits]:+z.1f} on digits.",
        source=COMMON_ADVICE.with_paraphrase("Scale before PCA, unless the columns share a unit."),
    )


# Which scaler?


def where_one_may_win(outliers: pd.DataFrame, upsets: pd.DataFrame) -> dict[str, pd.Series]:
    """Standardizing's leads over min-max with typos, and on the best table for each of the two."""
    typos, duels = outliers[outliers["scaler"] == "minmax"], upsets[upsets["kind"] == "duel"]
    lead = duels["lead"].where(duels["winner"] == "standard", -duels["lead"])
    return {
        **{f"KNN, {data}": -own for data, own in typos.groupby("data", sort=False)["lead"]},
        **dict(list(lead.groupby(duels["model"] + " on " + duels["table"], sort=False))),
    }


def standardizing_beats_minmax(scores: pd.DataFrame, more: dict[str, pd.Series]) -> Claim:
    gains = compute_repeated_gains(scores, baseline="minmax")[DISTANCES]
    means = [f"{lead:+z.1f} for {model}" for model, lead in gains.mean().items()]
    leads = dict(gains.items()) | more
    return Claim(
        "standardizing-beats-minmax",
        "Standardizing beats min-max for distances, clustering and PCA",
        [
            Evidence.sampled(model, "standardizing's lead in points", lead, ">", TIE_MARGIN)
            for model, lead in leads.items()
        ],
        correction="Either can win on a given table. Averaged over many, the two are within about "
        "a point for these models.",
        figure="against_standard",
        finding=f"Standardizing's mean lead in points is {', '.join(means)}.",
        source=SCENARIOS_POST.with_paraphrase(
            "For distances, clusters and PCA, standardizing does better."
        ),
    )


def with_typos(table: Dataset, size: int, every: int, rng: np.random.Generator) -> Dataset:
    """One row in fifty is `size` deviations too high, in one column of `every`."""
    rows, columns = table.X.shape
    wrong = np.outer(rng.permutation(rows) < rows / 50, np.arange(columns) % every == 0)
    return replace(table, X=table.X + wrong * size * table.X.std().to_numpy())


def with_outliers(
    tables: list[Dataset], scores: pd.DataFrame, gains: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """Leads over standardizing on the skewed tables, and on all the tables with typos added."""
    rng, skewed = np.random.default_rng(seed), gains.loc[gains["skew"] > 1, "table"]
    natural = scores[scores["table"].isin(skewed) & scores["model"].isin(SUPERVISED)]
    leads = {
        (SKEWED, scaler): compute_repeated_gains(natural, scaler, "standard").stack()
        for scaler in ["robust", "quantile", "yeojohnson"]
    }
    for data, typos in TYPOS.items():
        spoiled = [with_typos(table, *typos, rng) for table in tables]
        again = score_datasets(spoiled, ["KNN"], COLUMN_SCALERS[:4], seed, AVAILABLE_JOBS.get())
        for scaler in ["robust", "quantile", "minmax"]:
            leads[data, scaler] = compute_repeated_gains(again, scaler, "standard").stack()
    return pd.concat(leads, names=["data", "scaler"]).rename("lead").round(4).reset_index()


def robust_scalers_predict_better(outliers: pd.DataFrame, failures: pd.DataFrame) -> Claim:
    tamers = outliers[outliers["scaler"] != "minmax"]
    leads = tamers.groupby(["data", "scaler", "model"], sort=False)["lead"]
    knn, (table, lost) = leads.mean().xs("KNN", level="model"), losses_of(failures, "SVM")
    return Claim(
        "robust-scalers-predict-better",
        "With outliers or skew, robust and quantile scalers predict better than standardizing",
        [
            Evidence.sampled(
                f"{model}, {label(scaler)}, {data}", "lead in points", lead, ">", TIE_MARGIN
            )
            for (data, scaler, model), lead in leads
        ],
        correction="They do when some of the columns hold a few huge values. Otherwise they gain "
        "little, and robust scaling can fail badly.",
        figure="outliers",
        finding=f"For KNN, quantile scaling leads by {knn[UNEVEN, 'quantile']:+z.1f} points on "
        f"{UNEVEN}, and by {knn[SKEWED, 'quantile']:+z.1f} on {SKEWED}.",
        source=Source(
            "Preprocessing data (scikit-learn's user guide)",
            "With outliers, robust scalers or other transformers can suit better.",
        ),
        cause=Cause(
            "Where robust scaling fails an SVM, it has left outliers in the hundreds. They inflate "
            "the variance from which scikit-learn sets the SVM's gamma.",
            f"points that an SVM loses to raw on {table}",
            lost["robust"],
            removed={
                "Robust, then cut off at ±3": lost["robust, cut off"],
                "Robust, with gamma as for standardized columns": lost["robust, gamma fixed"],
            },
            rivals={"Robust, centered at the mean": lost["robust, centered"]},
        ),
    )


def counterexamples(tables: list[Dataset], scores: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The widest gaps of three kinds between two scalers on one table, measured anew."""
    best = scores.pivot_table("score", "model", "scaler")[COLUMN_SCALERS].idxmax(axis=1)
    searches = [
        *(("best loses", [m], [best[m]], COLUMN_SCALERS) for m in MODELS if m != "tree"),
        *(("raw wins", [m], COLUMN_SCALERS, ["none"]) for m in SUPERVISED),
        *(("duel", [m], ["minmax"], ["standard"]) for m in DISTANCES),
        *(("duel", [m], ["standard"], ["minmax"]) for m in DISTANCES),
    ]
    rows, by_name = [], {table.name: table for table in tables}
    for kind, *search in searches:
        model, table, loser, winner = defeat = find_largest_deficit(scores, *search)
        again = rescore_dataset(by_name[table], [model], [loser, winner], seed)
        rows += [
            (kind, *defeat, lead) for lead in compute_gains_by_split(again, winner, loser)[model]
        ]
    return pd.DataFrame(rows, columns=["kind", "model", "table", "loser", "winner", "lead"])


def upset_evidence(upsets: pd.DataFrame, kind: str, relation: Relation) -> list[Evidence]:
    """Each counterexample of one kind against the margin of a tie."""
    each = upsets[upsets["kind"] == kind].groupby(["model", "table", "winner", "loser"], sort=False)
    return [
        Evidence.sampled(
            f"{model} on {table}",
            f"points by which {label(a)} beats {label(b)}",
            lead,
            relation,
            TIE_MARGIN,
        )
        for (model, table, a, b), lead in each["lead"]
    ]


def one_scaler_is_best(upsets: pd.DataFrame) -> Claim:
    evidence = upset_evidence(upsets, "best loses", "<")
    worst = max(evidence, key=lambda each: each.measured)
    return Claim(
        "one-scaler-is-best",
        "One scaler is best for every table",
        evidence,
        correction="Standardizing is a sound start, but the best scaler changes with the table. "
        "Compare a few, and score the winner on other rows.",
        figure="choosing",
        finding=f"The scaler with the best average loses by {worst.measured:.0f} points for "
        f"{worst.setting}.",
        source=COMMON_ADVICE.with_paraphrase("Pick one scaler, and use it on everything."),
    )


def two_failures(tables: list[Dataset], scores: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Points lost to raw where min-max and robust do worst, with each suspect removed in turn."""
    cut_off = make_pipeline(make_scaler("robust"), FunctionTransformer(lambda X: X.clip(-3, 3)))
    wider = make_scaler("minmax", feature_range=(0, 10))
    suspects: dict[str, list[tuple[str, str, object]]] = {  # an arm's name, model and scaler
        "linear": [
            ("minmax", "linear", "minmax"),
            ("minmax, times 10", "linear", wider),
            ("minmax, centered", "linear", "mean"),
        ],
        "SVM": [
            ("robust", "SVM", "robust"),
            ("robust, cut off", "SVM", cut_off),
            ("robust, gamma fixed", "SVM, fixed gamma", "robust"),
            ("robust, centered", "SVM", "robust+center"),
        ],
    }
    rows, by_name = [], {table.name: table for table in tables}
    for model, arms in suspects.items():
        table = by_name[find_largest_deficit(scores, [model], [arms[0][0]], ["none"]).dataset]
        raw = rescore_dataset(table, [model], ["none"], seed)["score"].to_numpy()
        for arm, its_model, scaler in arms:
            score = rescore_dataset(table, [its_model], {arm: scaler}, seed)["score"].to_numpy()
            rows += [(model, table.name, arm, lost) for lost in (100 * (raw - score)).round(4)]
    return pd.DataFrame(rows, columns=["model", "table", "arm", "lost"])


def losses_of(failures: pd.DataFrame, model: str) -> tuple[str, dict[str, pd.Series]]:
    """The table on which this model failed, and the points lost in each arm."""
    own = failures[failures["model"] == model]
    return own["table"].iloc[0], dict(list(own.groupby("arm")["lost"]))


def wrong_scaler_is_worse_than_none(upsets: pd.DataFrame, failures: pd.DataFrame) -> Claim:
    table, lost = losses_of(failures, "linear")
    return Claim(
        "wrong-scaler-worse-than-none",
        "A wrong scaler can be worse than none",
        upset_evidence(upsets, "raw wins", ">"),
        correction="At default settings it can, by far. Keep raw columns among the choices that "
        "you compare.",
        figure="failures",
        finding=f"On the table {table}, min-max costs a linear model {lost['minmax'].mean():.0f} "
        "points at its default penalty.",
        source=Source(
            "The choice of scaling technique matters for classification performance (2023)",
            "On 82 tables, a badly chosen scaler could harm a classifier more than no scaling.",
            "de Amorim, Cavalcanti and Cruz",
        ),
        cause=Cause(
            "Min-max leaves the columns narrow, so the weights must be large, and the default "
            "penalty holds them back.",
            f"points lost to raw on {table}",
            lost["minmax"],
            removed={"Min-max, times 10": lost["minmax, times 10"]},
            rivals={"Min-max, centered": lost["minmax, centered"]},
        ),
    )


# What are real columns like?


def columns_are_bell_shaped(columns: pd.DataFrame) -> Claim:
    def share(setting: str, passes: pd.Series, role: Role = "setting") -> Evidence:
        shares = passes.groupby(columns["table"]).mean()
        interval = compute_mean_interval(shares) if len(shares) > 1 else None
        return Evidence(
            setting, "share that are bell-shaped", shares.mean(), ">", 0.5, interval, role
        )

    return Claim(
        "columns-are-bell-shaped",
        "Most real columns are bell-shaped (normal)",
        [
            share(f"Columns with over {MAX_DISCRETE_VALUES} distinct values", columns["bell"]),
            share(
                "Normal samples of the same sizes",
                columns["if_normal"] > NORMALITY_THRESHOLD,
                "control",
            ),
            share(
                "A test so loose that a flat column passes", columns["likeness"] > 0.975, "caveat"
            ),
        ],
        correction="Most real columns are not. Look at a histogram before you assume a shape.",
        figure="bells",
        finding=f"Of {format_count(len(columns), 'column')} with many distinct values, a bell "
        f"curve fits {columns['bell'].sum()}.",
        source=HEIGHTS_POST.with_paraphrase(
            "Most data is normally distributed, so we may assume it."
        ),
    )


if __name__ == "__main__":
    run_script(__file__)
