"""Which models care about the scale of their columns, and when does scaling hurt?

A change of units adds no information, so a model that answers differently afterwards was listening
to the units. We try every model against every change, and then the usual advice on SVMs,
probability models, cosine similarity and trees. A point is a hundredth of a test score.
"""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from claims.invariance import (
    Transform,
    convert_to_classification,
    make_unit_change,
    measure_neighbor_changes,
    measure_prediction_changes,
    round_at_tiny_scale,
    subsample_stratified,
)
from normlab import Cause, Claim, Evidence, Result, datasets, make_scaler, require, run_script
from normlab.datasets import Dataset
from normlab.formatting import format_percent
from normlab.harness.claims import Relation, Role
from normlab.harness.sources import HEIGHTS_POST, SCENARIOS_POST, THREE_METHODS_POST
from normlab.model_selection.benchmark import TIE_MARGIN, compute_repeated_gains, score_datasets
from normlab.model_selection.cross_validation import (
    MIN_SCORE_DIFFERENCE,
    compute_paired_gains,
    cross_validate_scalers,
    summarize_scores,
    validate_scaler_names,
)
from normlab.model_selection.models import make_model_catalog
from normlab.model_selection.splitters import make_random_splits

WINE = Dataset("Wine", *datasets.wine(), task="classification")
WINES, CULTIVAR = np.asarray(WINE.X), np.asarray(WINE.y)
PROLINE = 12  # the wines' column with the widest spread, in mg/L
# Raw columns need a huge C and a tiny gamma, so the grid is wide and the same for every arm.
SVM_GRID = {"C": [1, 1e4, 1e8], "gamma": [1e-1, 1e-4, 1e-7, 1e-10]}
COMMON_MODELS = ["KNN", "SVM", "k-means", "tree"]
SAID_TO_BE_SAFE = ["LDA", "naive Bayes", "cosine KNN"]
GAINED = "points gained by standardizing"
TINY, HUGE = "tiny unit: × 1e-9", "huge shift: + 1e9"

Tables = dict[str, pd.DataFrame]


def run(
    seed: int = 0,
    data: Dataset | None = None,
    scalers: tuple[str, ...] = ("minmax", "robust"),  # beside raw and standardized
    factor: float = 1000.0,  # the change of unit, as from mg to µg
    noise_columns: int = 50,
    splits: int = 5,
) -> Result:
    require(1e-6 <= factor <= 1e6, "factor must be from 1e-6 to 1e6.")
    require(0 <= noise_columns <= 1000, "noise_columns must be from 0 to 1000.")
    require(2 <= splits <= 100, "splits must be from 2 to 100.")
    arms, table = (
        validate_scaler_names("none", "standard", *scalers),
        convert_to_classification(data or WINE),
    )
    tables = {
        "who_cares": who_cares(table, factor, seed),
        "trees": push_the_trees(table, factor, seed),
    }
    if data:
        tables["gains"] = real_gains([data], [*COMMON_MODELS, "tuned SVM"], seed)
    else:
        tables["gains"] = real_gains(list(datasets.corpus().values()), COMMON_MODELS, seed)
        scores = {
            "harm": where_scaling_hurts(arms, noise_columns, splits, seed),
            "svm": tune_an_svm(arms, seed),
            "said_to_be_safe": said_to_be_safe(arms, factor, splits, seed),
            "shapes": columns_of_any_shape(arms, splits, seed),
        }
        for name, each in scores.items():
            tables |= {name: summarize_scores(each), f"{name}_splits": each}
        tables |= {
            "pixels": which_pixels_hurt(splits, seed),
            "smoothing": without_smoothing(splits, seed),
            "cosine": cosine_scores(factor, splits, seed),
            "threshold": threshold_or_rounding(seed),
        }
    claims = [
        scaling_improves_models(tables),
        svm_needs_scaling(tables),
        probability_models_ignore_scale(tables, factor),
        similarity_needs_no_scaling(tables),
        *([] if data else [standardizing_needs_a_bell(tables)]),
        trees_ignore_scale(tables, table.name),
    ]
    return Result(tables, claims)


def who_cares(table: Dataset, factor: float, seed: int) -> pd.DataFrame:
    """The share of predictions that move, for every model and every change."""
    weights = table.X.shape[1] * pd.Series(table.y).nunique()  # the time grows with its cube
    require(weights <= 1500, f"{table.name} has too many columns × classes ({weights:,} > 1,500).")
    widest = int(table.X.std().argmax())
    changes: dict[str, Transform] = {
        f"one column: × {factor:,g}": make_unit_change(factor, widest),
        f"all columns: × {factor:,g}": make_unit_change(factor),
        "shift: + 10": lambda X: X + 10,
        "rising curve: exp(x)": lambda X: np.exp(X.clip(max=50)),  # a wild test row would overflow
    }
    moved = measure_prediction_changes(
        *subsample_stratified(table, seed), make_model_catalog(seed), changes, seed
    )
    return moved.assign(column=table.X.columns[widest]).reset_index()


def real_gains(tables: list[Dataset], models: list[str], seed: int) -> pd.DataFrame:
    """The points that standardizing gains: on each table, or on each split of a lone one."""
    arms = ["none", "standard"]
    scores = pd.concat(
        [
            score_datasets(tables, models, arms, seed),
            score_datasets(map(convert_to_classification, tables), SAID_TO_BE_SAFE, arms, seed),
        ]
    )
    gains = (
        compute_repeated_gains(scores).rename_axis("repeat").T.stack().rename("gain").reset_index()
    )
    return gains.assign(data=f"{len(tables)} real tables" if len(tables) > 1 else tables[0].name)


def on_real_tables(tables: Tables, models: list[str], relation: Relation) -> list[Evidence]:
    """Each model's mean gain in `real_gains`, against the margin of a tie."""
    own = tables["gains"][tables["gains"]["model"].isin(models)]
    return [
        Evidence.sampled(f"{model} on {data}", GAINED, gain, relation, TIE_MARGIN)
        for (model, data), gain in own.groupby(["model", "data"], sort=False)["gain"]
    ]


def on_splits(
    scores: pd.DataFrame, setting: str, relation: Relation, role: Role = "setting"
) -> list[Evidence]:
    """Each model's gain on one data set, which must be a clear gap. `setting` takes its name."""
    return [
        Evidence.sampled(
            setting.format(model), GAINED, 100 * gain, relation, 100 * MIN_SCORE_DIFFERENCE, role
        )
        for model, gain in compute_paired_gains(scores).items()
    ]


def in_points(gains: dict[str, float]) -> str:
    """A finding that quotes each of these gains."""
    each = " and ".join(f"{gain:+z.1f} points {where}" for where, gain in gains.items())
    return f"Standardizing changes the score by {each}."


def mean_gains(tables: Tables, models: list[str]) -> dict[str, float]:
    """These models' mean gains in `real_gains`, named for a finding."""
    mean = tables["gains"].groupby("model")["gain"].mean()
    return {f"for {model}": mean[model] for model in models}


def where_scaling_hurts(
    arms: list[str], noise_columns: int, splits: int, seed: int
) -> pd.DataFrame:
    """Agreement with the true classes on wine, digits, and a signal in faint noise."""
    rng, side = np.random.default_rng(seed), np.arange(300) % 2
    faint = np.c_[rng.normal(3 * side), rng.normal(0, 0.05, (300, noise_columns))]
    tasks = {
        "Wine, k-means": (WINES, CULTIVAR, KMeans(3, n_init=3, random_state=seed)),
        "Digits, k-means": (*datasets.digits(), KMeans(10, n_init=10, random_state=seed)),
        "Simulated signal in faint noise, KNN": (faint, side, KNeighborsClassifier()),
    }
    return pd.concat(
        cross_validate_scalers(
            X,
            y,
            arms,
            {task: model},
            make_random_splits(y, splits, seed),
            scoring="adjusted_rand_score",
        )
        for task, (X, y, model) in tasks.items()
    )


def which_pixels_hurt(splits: int, seed: int) -> pd.DataFrame:
    """What standardizing costs k-means on the digits, with each suspect removed."""
    X, digit = map(np.asarray, datasets.digits())
    spreads = np.random.default_rng(seed).permutation(X.std(axis=0))
    reweighted = make_scaler("standard").fit_transform(X) * spreads
    copies = {
        "Spreads dealt out to the pixels at random": reweighted,
        "Without the edge pixels that are blank in 90% of digits": X[:, (X == 0).mean(0) <= 0.9],
    }
    model, folds = KMeans(10, n_init=10, random_state=seed), make_random_splits(digit, splits, seed)
    scores = pd.concat(
        cross_validate_scalers(
            Z, digit, ["none", "standard"], {arm: model}, folds, scoring="adjusted_rand_score"
        )
        for arm, Z in copies.items()
    )
    return pd.DataFrame(
        {"arm": arm, "lost": -100 * gain.mean()}
        for arm, gain in compute_paired_gains(scores).items()
    )


def scaling_improves_models(tables: Tables) -> Claim:
    evidence, cause = on_real_tables(tables, COMMON_MODELS, ">"), None
    quoted = mean_gains(tables, ["SVM", "KNN"])
    if "harm_splits" in tables:
        evidence += on_splits(tables["harm_splits"], "{}", ">")
        digits = 100 * compute_paired_gains(tables["harm_splits"])["Digits, k-means"].mean()
        quoted = {"for an SVM on real tables": quoted["for SVM"], "for k-means on digits": digits}
        lost = tables["pixels"].set_index("arm")["lost"]
        cause = Cause(
            "In the digits, the pixels with the widest spread are the ones that tell most. "
            "Standardizing takes away their lead.",
            "points that standardizing costs k-means on digits",
            -digits,
            removed=lost.iloc[:1].to_dict(),
            rivals=lost.iloc[1:].to_dict(),
        )
    return Claim(
        "scaling-improves-models",
        "Scaling the columns improves the model",
        evidence,
        correction="It often helps a model built on distances, does nothing for a tree, and can "
        "hurt when the narrow columns tell little.",
        figure="gains",
        finding=in_points(quoted),
        source=THREE_METHODS_POST.with_paraphrase(
            "Normalizing improves results in common problems."
        ),
        cause=cause,
    )


def tune_an_svm(arms: list[str], seed: int) -> pd.DataFrame:
    """An RBF SVM's accuracy on wine, at default settings and tuned."""
    # The tuned gap is a few wines, so folds test every wine equally often, and luck counts less.
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=seed)
    splits = list(folds.split(WINES, CULTIVAR))
    default = cross_validate_scalers(WINES, CULTIVAR, arms, {"default settings": SVC()}, splits)
    searcher = {"C and gamma tuned": GridSearchCV(SVC(), SVM_GRID, cv=3)}
    return pd.concat(
        [default, cross_validate_scalers(WINES, CULTIVAR, ["none", "standard"], searcher, splits)]
    )


def svm_needs_scaling(tables: Tables) -> Claim:
    evidence = on_real_tables(tables, ["SVM", "tuned SVM"], ">")
    if "svm_splits" in tables:
        evidence += on_splits(tables["svm_splits"], "SVM on wine, {}", ">")
    *_, default, tuned = evidence
    table = "on wine " if "svm" in tables else ""
    return Claim(
        "rbf-svm-needs-scaling",
        "A support vector machine (SVM) with the usual RBF kernel needs scaling",
        evidence,
        correction="At its default settings it usually does. A search over many powers of ten in "
        "its two settings wins back most of the loss, but scaling is cheaper.",
        figure="svm" if "svm" in tables else "gains",
        finding=in_points({f"{table}by default": default.measured, "when tuned": tuned.measured}),
        source=SCENARIOS_POST.with_paraphrase(
            "An SVM with a Gaussian kernel must have scaled columns."
        ),
    )


def said_to_be_safe(arms: list[str], factor: float, splits: int, seed: int) -> pd.DataFrame:
    """Three models' accuracy on wine, with proline in another unit."""
    models = {name: make_model_catalog()[name] for name in SAID_TO_BE_SAFE}
    X = make_unit_change(factor, PROLINE)(WINES)
    return cross_validate_scalers(
        X, CULTIVAR, arms, models, make_random_splits(CULTIVAR, splits, seed)
    )


def without_smoothing(splits: int, seed: int) -> pd.DataFrame:
    """What proline in µg costs naive Bayes, with each suspect removed."""
    models = {"default": GaussianNB(), "no smoothing": GaussianNB(var_smoothing=0)}
    X, folds = make_unit_change(1000, PROLINE)(WINES), make_random_splits(CULTIVAR, splits, seed)
    scores = cross_validate_scalers(X, CULTIVAR, ["none", "center", "standard"], models, folds)
    lost = compute_paired_gains(scores) | {
        "centered": compute_paired_gains(scores, baseline="center")["default"]
    }
    return 100 * pd.DataFrame(lost)


def probability_models_ignore_scale(tables: Tables, factor: float) -> Claim:
    evidence, cause = on_real_tables(tables, ["LDA", "naive Bayes"], "<"), None
    if "smoothing" in tables:
        scores, lost = tables["said_to_be_safe_splits"], tables["smoothing"]
        setting = f"{{}} on wine with one column × {factor:,g}"
        evidence += on_splits(scores[scores["model"] == "LDA"], setting, "<")
        evidence += on_splits(scores[scores["model"] == "naive Bayes"], setting, "<", "caveat")
        cause = Cause(
            "The caveat comes from scikit-learn's naive Bayes adding a billionth of the largest "
            "variance to every variance: one vastly wider column then blurs the rest.",
            "points that naive Bayes loses on wine with proline in µg",
            lost["default"].mean(),
            removed={"Nothing added (var_smoothing=0)": lost["no smoothing"].mean()},
            rivals={"Centered, spreads left apart": lost["centered"].mean()},
        )
    return Claim(
        "probability-models-ignore-scale",
        "Probability models, such as linear discriminant analysis (LDA) and naive Bayes, need no "
        "scaling",
        evidence,
        correction="These two need none. One caveat: scikit-learn's naive Bayes suffers when a "
        "column is tens of thousands of times wider than the others.",
        figure="said_to_be_safe" if cause else "gains",
        finding=in_points(mean_gains(tables, ["LDA", "naive Bayes"])),
        source=SCENARIOS_POST.with_paraphrase("Probability models need no normalizing."),
        cause=cause,
    )


def cosine_scores(factor: float, splits: int, seed: int) -> pd.DataFrame:
    """Cosine KNN's scores, and the share of rows whose most similar row changes with one unit."""
    # Among rows of length one, the nearest is the one with the largest cosine.
    directions, tables = make_scaler("unit").fit_transform, []
    for name, (X, y) in {"wine": datasets.wine(), "digits": datasets.digits()}.items():
        model, folds = (
            {name: make_model_catalog()["cosine KNN"]},
            make_random_splits(y, 4 * splits, seed),
        )
        other_unit = make_unit_change(1 / factor, X.std().argmax())(X.to_numpy())
        changed = measure_neighbor_changes(directions(X.to_numpy()), directions(other_unit))
        tables.append(
            cross_validate_scalers(X, y, ["none", "standard"], model, folds).assign(changed=changed)
        )
    return pd.concat(tables)


def similarity_needs_no_scaling(tables: Tables) -> Claim:
    evidence = on_real_tables(tables, ["cosine KNN"], "<")
    finding = in_points(mean_gains(tables, ["cosine KNN"]))
    if "cosine" in tables:
        evidence += on_splits(tables["cosine"], "cosine KNN on {}", "<")
        changed = format_percent(tables["cosine"].groupby("model")["changed"].first()["wine"])
        finding = f"A new unit for one column gives {changed} of wines another most similar wine."
    return Claim(
        "similarity-needs-no-scaling",
        "With cosine similarity in place of distance, no scaling is needed",
        evidence,
        correction="Cosine similarity ignores the length of a row, not the unit of a column. With "
        "one unit for all columns, as in pixels, it can do without scaling.",
        figure="who_cares",
        finding=finding,
        source=THREE_METHODS_POST.with_paraphrase(
            "A similarity in place of a distance needs no scaling."
        ),
    )


def columns_of_any_shape(arms: list[str], splits: int, seed: int) -> pd.DataFrame:
    """KNN's accuracy on simulated columns that are not bell-shaped."""
    rng, size = np.random.default_rng(seed), (1000, 4)
    shapes = {
        "Uniform": rng.uniform(size=size),
        "Exponential": rng.exponential(size=size),
        "Log-normal": rng.lognormal(size=size),
        "Two-humped": rng.normal(rng.choice([-2, 2], size)),
    }
    tables = []
    for shape, X in shapes.items():
        # Every column counts equally towards the class, and each has its own unit.
        y = X.sum(axis=1) > np.median(X.sum(axis=1))
        knn, folds = {shape: KNeighborsClassifier()}, make_random_splits(y, splits, seed)
        tables.append(cross_validate_scalers(X * [1, 10, 100, 1000], y, arms, knn, folds))
    return pd.concat(tables)


def standardizing_needs_a_bell(tables: Tables) -> Claim:
    evidence = on_splits(tables["shapes_splits"], "{} columns, simulated, KNN", "<")
    least = min(each.measured for each in evidence)
    return Claim(
        "standardizing-needs-gaussian-data",
        "Standardizing suits only bell-shaped (Gaussian) columns",
        evidence,
        correction="Standardizing assumes no shape. It only moves and stretches a column.",
        figure="shapes",
        finding=f"On four other shapes in mixed units, it gains KNN at least {least:.0f} points.",
        source=HEIGHTS_POST.with_paraphrase(
            "Z-scores do not work well on data that is far from Gaussian."
        ),
    )


def moved_in_trees(table: Dataset, changes: dict[str, Transform], seed: int) -> pd.DataFrame:
    """The share of a tree's and a forest's predictions that each change to raw columns moves."""
    trees = {name: make_model_catalog(seed)[name] for name in ("tree", "random forest")}
    return measure_prediction_changes(
        *subsample_stratified(table, seed), trees, changes, seed, "none"
    ).reset_index()


def push_the_trees(table: Dataset, factor: float, seed: int) -> pd.DataFrame:
    """Two ordinary changes to every column, and two extreme ones."""
    changes: dict[str, Transform] = {
        f"new unit: × {factor:,g}": make_unit_change(factor),
        "shift: + 1,000": lambda X: X + 1000,
        TINY: make_unit_change(1e-9),  # nanometres, written in metres
        HUGE: lambda X: X + 1e9,  # seconds, counted from 1970
    }
    return moved_in_trees(table, changes, seed)


def threshold_or_rounding(seed: int) -> pd.DataFrame:
    """The tiny unit's rounding without its small gaps, and its small gaps without its rounding."""
    changes: dict[str, Transform] = {
        "Rounded as at × 1e-9, then made large again": round_at_tiny_scale,
        "× 2⁻³⁰, which is as tiny and rounds nothing": make_unit_change(2.0**-30),
    }
    return moved_in_trees(WINE, changes, seed)


def trees_ignore_scale(tables: Tables, name: str) -> Claim:
    worst = tables["trees"].groupby("change", sort=False)["mean"].max()
    unit, moved, cause = worst.index[0], "share of predictions changed", None
    roles: dict[str, Role] = {unit: "setting", TINY: "caveat", HUGE: "caveat"}
    evidence = [
        Evidence(f"{name}, {change}", moved, worst[change], "<", 0.01, role=role)
        for change, role in roles.items()
    ]
    if "threshold" in tables:
        evidence += on_real_tables(tables, ["tree"], "<")
        arms = tables["threshold"].groupby("change", sort=False)["mean"].max()
        cause = Cause(
            "scikit-learn's trees never split between values that are under 1e-7 apart.",
            f"{moved} by a tiny unit",
            worst[TINY],
            removed=arms.iloc[:1].to_dict(),
            rivals=arms.iloc[1:].to_dict(),
        )
    return Claim(
        "trees-ignore-scale",
        "Trees and forests ignore the scale of their columns",
        evidence,
        correction="Trees use only the order of a column's values. One caveat: scikit-learn's "
        "trees fail in a tiny unit, such as nanometres written in metres.",
        figure="trees",
        finding=f"Every column {unit.split(': ')[1]} changes {format_percent(worst[unit])} of "
        f"predictions, and × 1e-9 changes {format_percent(worst[TINY])}.",
        source=THREE_METHODS_POST.with_paraphrase(
            "A forest never compares columns, so ranges do not matter."
        ),
        cause=cause,
    )


if __name__ == "__main__":
    run_script(__file__)
