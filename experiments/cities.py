"""Which places are alike, when area, crime and schooling come in different units?

A distance adds up squared gaps, so the column with the widest spread has the loudest voice. We try
a story about three cities on invented ones and on real ones. Then k-means groups cities and states,
k nearest neighbours (KNN) classifies wines, and both are tried on thirty real tables. Last, height
in centimetres meets a column of 0 and 1.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from claims.cities import (
    compute_pair_distances,
    make_knn_models,
    measure_knn_gains,
    predict_clusters,
)
from claims.dominant_feature import (
    DOMINANT_VARIANCE_RATIO,
    compute_variance_ratios,
    make_feature_ablations,
)
from normlab import Evidence, Result, datasets, make_scaler, require, run_script
from normlab.datasets import Dataset
from normlab.formatting import format_percent
from normlab.harness.claims import Cause, Claim
from normlab.harness.sources import COMMON_ADVICE, HEIGHTS_POST, SCENARIOS_POST
from normlab.model_selection.cross_validation import (
    MIN_SCORE_DIFFERENCE,
    compute_paired_gains,
    cross_validate_scalers,
    summarize_scores,
    validate_scaler_names,
)
from normlab.model_selection.intervals import compute_split_interval
from normlab.model_selection.pairwise_comparison import summarize_gains
from normlab.model_selection.splitters import make_dataset_splits

Tables = dict[str, pd.DataFrame]

CITIES = pd.DataFrame(
    {"area": [1000, 950, 400], "crime": [90, 10, 15], "education": [30, 85, 80]}, index=list("ABC")
)
BEFORE_AND_AFTER = ["none", "standard"]
FEW, MANY = "KNN, k tuned", "KNN, k = 5, with 2,000 people"  # all other models learn from 70
SAME_GROUPS = 0.9  # an agreement, where 1 is the very same groups and 0 is chance


def run(
    seed: int = 0,
    data: Dataset | None = None,
    scalers: tuple[str, ...] = ("minmax", "robust"),  # beside raw and standardized
    jitter: float = 0.2,  # how far each of the three cities' numbers may be off, as a share
    equal_units: bool = False,  # cluster in units that give each column the same spread
    clusters: int = 3,
    splits: int = 10,
) -> Result:
    require(0 <= jitter < 1, "jitter must be at least 0 and below 1.")
    require(2 <= clusters <= 6, "clusters must be from 2 to 6.")
    require(2 <= splits <= 500, "splits must be from 2 to 500.")
    arms = validate_scaler_names(*BEFORE_AND_AFTER, *scalers)
    if data:
        tables = group_rows([data], arms, equal_units, clusters, seed)
        tables |= listen_to_widest([data], equal_units, clusters, seed)
        claims = [widest_column_rules(tables["widest"], [data.name])]
        if data.y is not None:
            tables |= score_knn(data, arms, splits, seed)
            claims.append(scaling_helps_knn(tables["knn_scores"], data.name))
        return Result(tables, claims)

    corpus = list(datasets.corpus().values())
    places = [
        Dataset("US cities", datasets.us_cities()),
        Dataset("US states", datasets.us_states()),
    ]
    wine = Dataset("Wine", *datasets.wine(), task="classification")
    tables = {
        **invented_cities(arms, jitter, seed),
        **real_cities(),
        **group_rows(places, arms, equal_units, clusters, seed),
        **listen_to_widest(places + corpus, equal_units, clusters, seed),
        **map_neighbourhoods(wine),
        **score_knn(wine, arms, splits, seed),
        "knn_gains": measure_knn_gains(corpus, seed),
        **height_against_sex(arms, splits, seed),
    }
    claims = [
        scaling_regroups_cities(tables["story"], tables["real_story"], jitter),
        widest_column_rules(tables["widest"], [place.name for place in places]),
        scaling_helps_knn(tables["knn_scores"], wine.name, tables["knn_gains"]),
        height_drowns_sex(tables["height_scores"], tables["height_changed"]),
    ]
    return Result(tables, claims)


def scaled(table: pd.DataFrame, scaler: str) -> pd.DataFrame:
    return pd.DataFrame(make_scaler(scaler).fit_transform(table), table.index, table.columns)


def closest_pairs(trios: list[np.ndarray]) -> np.ndarray:
    """Which two are the closest in each trio of rows A, B and C."""
    return np.array(["A and B", "A and C", "B and C"])[[pdist(trio).argmin() for trio in trios]]


def invented_cities(arms: list[str], jitter: float, seed: int) -> Tables:
    """The distances between the invented cities, and the closest pair when their numbers vary."""
    pairs = pd.concat(
        {arm: compute_pair_distances(scaled(CITIES, arm)) for arm in arms}, names=["scaler"]
    )
    factors = np.random.default_rng(seed).uniform(1 - jitter, 1 + jitter, (200, *CITIES.shape))
    draws = factors * CITIES.to_numpy()
    story = pd.DataFrame(
        {arm: closest_pairs([make_scaler(arm).fit_transform(d) for d in draws]) for arm in arms}
    )
    pairs["closest_in_draws"] = [(story[arm] == pair).mean() for arm, pair in pairs.index]
    return {"three_cities": pairs, "story": story}


def real_cities() -> Tables:
    """The closest pair in every trio of real cities that fits the story, and the most typical."""
    cities = datasets.us_cities()[CITIES.columns]
    third = np.ceil(3 * cities.rank(pct=True)).apply(tuple, axis=1)  # 1 is the lowest third
    roles = [(3, 3, 1), (3, 1, 3), (2, 1, 3)]  # A, B and C, by area, crime and education
    trios = [list(trio) for trio in product(*(cities.index[third == role] for role in roles))]
    views = {
        "none": cities,
        "per_1000": cities.assign(crime=cities["crime"] / 100),
        "standard": scaled(cities, "standard"),
    }
    story = pd.DataFrame(trios, columns=CITIES.index)
    for view, table in views.items():
        story[view] = closest_pairs([table.loc[trio].to_numpy() for trio in trios])
    # The typical trio is the one whose standardized triangle is most like the median triangle.
    sides = np.array([pdist(views["standard"].loc[trio]) for trio in trios])
    typical = trios[np.linalg.norm(sides - np.median(sides, axis=0), axis=1).argmin()]
    pairs = {
        v: compute_pair_distances(t.loc[typical].set_axis(CITIES.index)) for v, t in views.items()
    }
    return {
        "real_story": story,
        "typical_trio": cities.loc[typical],
        "typical_pairs": pd.concat(pairs, names=["view"]),
    }


def scaling_regroups_cities(invented: pd.DataFrame, real: pd.DataFrame, jitter: float) -> Claim:
    def as_told(story: pd.DataFrame, raw: str = "none") -> pd.Series:
        return (story[raw] == "A and B") & (story["standard"] == "B and C")

    test = "share of trios that go as the story says"
    varied = f"Invented cities, with numbers varied by up to {jitter:.0%}"
    units = {"none": "100,000", "per_1000": "1,000"}
    us = f"{len(real)} such trios of US cities"
    large, safe = (real == "A and B").sum(), (real == "B and C").sum()
    return Claim(
        "scaling-regroups-cities",
        "Of three cities (large and unsafe, large and safe, mid-sized and safe), the two large "
        "ones are most alike unscaled, and the two safe ones once scaled",
        [
            Evidence.sampled(varied, test, as_told(invented), ">", 0.9),
            *(
                Evidence(f"{us}, crime per {unit}", test, as_told(real, raw).mean(), ">", 0.9)
                for raw, unit in units.items()
            ),
        ],
        correction="It can go that way. Unscaled, which two are most alike depends on the units.",
        finding=f"Among {len(real)} trios of {real[CITIES.index].stack().nunique()} real cities, "
        f"the large two are closest in {large['none']} with crime per 100,000 people, and in "
        f"{large['per_1000']} with crime per 1,000; standardized, the safe two are closest in "
        f"{safe['standard']}.",
        source=SCENARIOS_POST.with_paraphrase(
            "Unscaled, clustering puts the two large cities together."
        ),
        figure="real_cities",
    )


def group_rows(
    places: list[Dataset], arms: list[str], equal_units: bool, clusters: int, seed: int
) -> Tables:
    """The k-means groups under each scaler, and how far they are those of the widest column."""
    rows, groups, shares = (
        [],
        {},
        {place.name: compute_variance_ratios(place.X) for place in places},
    )
    for place in places:
        widest, second = shares[place.name].index[:2]
        X = place.X / place.X.std() if equal_units else place.X
        alone = predict_clusters(X[[widest]], clusters, seed)
        shown = place.X[[widest, second]].set_axis(["widest", "second"], axis=1)
        for arm in arms:
            points = scaled(X, arm)
            group = predict_clusters(points, clusters, seed)
            agreement = adjusted_rand_score(alone, group)
            rows.append(
                (place.name, arm, widest, compute_variance_ratios(points)[widest], agreement)
            )
            shown[arm] = group
        groups[place.name] = shown
    columns = ["places", "scaler", "widest_column", "share_of_distance", "agreement"]
    return {
        "shares": pd.concat(shares, names=["places"]).to_frame(),
        "clusters": pd.DataFrame(rows, columns=columns),
        "groups": pd.concat(groups, names=["places", "row"]),
    }


def listen_to_widest(tables: list[Dataset], equal_units: bool, clusters: int, seed: int) -> Tables:
    """How far raw k-means hears only each table's widest column and, where it rules, why."""
    rows = {}
    for table in tables:
        widest = compute_variance_ratios(table.X).index[0]
        X = table.X / table.X.std() if equal_units else table.X
        share, alone = (
            compute_variance_ratios(X)[widest],
            predict_clusters(X[[widest]], clusters, seed),
        )
        versions = {"raw": X}
        if share > DOMINANT_VARIANCE_RATIO or len(tables) == 1:
            versions |= {"standardized": scaled(X, "standard")}
            versions |= make_feature_ablations(X, widest, seed)
        rows[table.name] = {"shared_unit": table.shared_unit, "column": widest, "share": share} | {
            name: adjusted_rand_score(alone, predict_clusters(version, clusters, seed))
            for name, version in versions.items()
        }
    return {"widest": pd.DataFrame.from_dict(rows, "index").rename_axis("table")}


def widest_column_rules(widest: pd.DataFrame, named: list[str]) -> Claim:
    test = "agreement (0 to 1) of the k-means clusters with those of the widest column alone"
    # If all columns tell one story, any of them agrees. One that decides still does when shuffled.
    heard = widest.reindex(columns=["raw", "shuffled"]).min(axis=1)
    lower = f"{test}, as it is or shuffled against the rest, whichever is lower"
    evidence = [Evidence(name, lower, heard[name], ">", SAME_GROUPS) for name in named]
    corpus, first = widest.drop(named), widest.iloc[0]
    for far, tables in corpus.groupby(corpus["share"] > DOMINANT_VARIANCE_RATIO):
        where = f"it has {'over' if far else 'under'} {DOMINANT_VARIANCE_RATIO:.0%} of the variance"
        setting = f"{len(tables)} real tables where {where}"
        evidence.append(Evidence.sampled(setting, test, tables["raw"], ">", SAME_GROUPS))
    if len(corpus):
        count = (corpus["raw"] > SAME_GROUPS).sum()
        finding = f"The widest column alone decides them in {count} of {len(corpus)} real tables."
    else:
        finding = (
            f"'{first['column']}' has {format_percent(first['share'])} of the say in distances, "
            f"and its own clusters agree with those of all columns at {first['raw']:z.2f} out of 1 "
            f"({first['shuffled']:z.2f} if its values are shuffled)."
        )
    cause = None
    if len(ruled := widest[widest["share"] > DOMINANT_VARIANCE_RATIO]):
        lead = ruled.loc[:, "raw":].sub(ruled["standardized"], axis=0).squeeze(axis=0)
        cause = Cause(
            "A column's share of the squared distances is its share of the variance. The size of "
            "its numbers plays no part.",
            "agreement beyond that of standardized columns",
            lead["raw"],
            removed={"Narrowed, with its numbers as large as before": lead["narrowed"]},
            rivals={"Centered on 0": lead["centered"], "Unrelated to the rest": lead["shuffled"]},
        )
    return Claim(
        "widest-feature-rules-distance",
        "Unscaled, the column with the widest spread decides the clusters",
        evidence,
        correction="A column decides alone when it is far wider than all the others together.",
        finding=finding,
        source=COMMON_ADVICE.with_paraphrase("Unscaled, the widest column dominates any distance."),
        cause=cause,
        figure="widest" if len(corpus) else "clusters",
    )


def map_neighbourhoods(wine: Dataset) -> Tables:
    """On two columns: the wines, KNN's vote at each place, and one new wine's neighbourhood."""
    plane = ["proline", "flavanoids"]
    wines, known = wine.X[plane].assign(cultivar=wine.y), wine.X[plane].to_numpy()
    grid = product(range(205, 1750, 15), np.arange(3, 530, 6) / 100)
    regions, star, stars = pd.DataFrame(grid, columns=plane), (800, 1.0), []
    for arm in BEFORE_AND_AFTER:
        scaler, knn = model = make_pipeline(make_scaler(arm), KNeighborsClassifier(5))
        regions[arm] = model.fit(known, wine.y).predict(regions[plane].to_numpy())
        reach, nearest = knn.kneighbors(scaler.transform([star]))
        wines[arm] = wines.index.isin(nearest[0])
        stars.append((arm, *star, *(2 * reach.max() * scaler.spread_)))  # back in raw units
    outlines = pd.DataFrame(stars, columns=["scaler", *plane, "width", "height"])
    return {"wines": wines, "regions": regions, "stars": outlines}


def score_knn(table: Dataset, arms: list[str], splits: int, seed: int) -> Tables:
    """KNN's test scores, with 5 neighbours and with their number tuned."""
    models = make_knn_models(len(table.X), is_regression=table.task == "regression")
    scores = cross_validate_scalers(
        table.X, np.asarray(table.y), arms, models, make_dataset_splits(table, splits, seed)
    )
    return {"knn": summarize_scores(scores), "knn_scores": scores}


def scaling_helps_knn(scores: pd.DataFrame, name: str, corpus: pd.DataFrame | None = None) -> Claim:
    test = "points of accuracy or R² gained by standardizing"
    gain = (
        100 * compute_paired_gains(scores)["k tuned"]
    )  # the fair arm: raw columns may want another k
    evidence = [
        Evidence(f"{name}, k tuned", test, gain.mean(), ">", 0, compute_split_interval(gain))
    ]
    statement = "Scaling improves k nearest neighbours (KNN)"
    finding = f"Standardizing changes the test score by {gain.mean():+z.1f} points."
    if corpus is not None:
        gain = corpus.loc[~corpus["shared_unit"], "gain"]
        evidence.append(Evidence.sampled(f"{len(gain)} real tables, k = 5", test, gain, ">", 0))
        found = summarize_gains(gain)
        statement = "With mixed units, scaling improves k nearest neighbours (KNN)"
        finding = (
            f"Over {len(gain)} real tables, standardizing gains {gain.mean():.1f} points of test "
            f"score on average, and {gain.median():.1f} on the median table; {found['wins']} "
            f"gain over a point, and {found['losses']} lose as much."
        )
    return Claim(
        "scaling-helps-knn",
        statement,
        evidence,
        correction="On real tables with mixed units it helps on average: a lot on a few, and a "
        "little on most. On some it hurts.",
        finding=finding,
        source=SCENARIOS_POST.with_paraphrase(
            "Standardize before KNN if the columns differ much in size."
        ),
        figure="knn" if corpus is None else "knn_on_tables",
    )


def simulate_voices(people: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Height in cm and sex as 0 or 1, and a voice pitch in hertz that depends on both."""
    rng = np.random.default_rng(seed)
    male = np.arange(people) % 2
    height = rng.normal(165 + 13 * male, 7)
    pitch = rng.normal(205 - 70 * male - (height - 165), 15)
    return pd.DataFrame({"height": height, "sex": male}), pitch


def height_against_sex(arms: list[str], splits: int, seed: int) -> Tables:
    """How well two models predict voice pitch; then KNN with more people, or height changed."""
    X, y = simulate_voices(200 * splits, seed)
    # Each repeat has 70 new people to learn from, and 130 to be tested on.
    samples = [(rows[:70], rows[70:]) for rows in np.arange(len(X)).reshape(splits, -1)]
    knn = make_knn_models(100, is_regression=True)["k tuned"]
    few = cross_validate_scalers(
        X, y, arms, {FEW: knn, "Least squares": LinearRegression()}, samples
    )
    crowds = [(rows[:2000], rows[2000:]) for rows in np.arange(2500 * splits).reshape(splits, -1)]
    many = cross_validate_scalers(
        *simulate_voices(2500 * splits, seed), arms, {MANY: KNeighborsRegressor()}, crowds
    )
    scores, versions = pd.concat([few, many]), make_feature_ablations(X, "height", seed)
    changed = pd.concat(
        cross_validate_scalers(versions[v], y, ["none"], {v: knn}, samples)
        for v in ("narrowed", "centered")
    )
    return {
        "height": summarize_scores(scores),
        "height_scores": scores,
        "height_changed": changed.drop(columns="scaler").rename(columns={"model": "height"}),
        "height_shares": compute_variance_ratios(X).to_frame(),
    }


def height_drowns_sex(scores: pd.DataFrame, changed: pd.DataFrame) -> Claim:
    lost, test = compute_paired_gains(scores), "R² lost by not scaling"
    standardized = scores.query("model == @FEW and scaler == 'standard'")["score"]
    left = {
        how: standardized.to_numpy() - own.to_numpy()
        for how, own in changed.groupby("height")["score"]
    }
    return Claim(
        "height-drowns-sex",
        "Height in centimetres drowns a column of 0 and 1, such as sex",
        [
            Evidence.sampled(
                f"{model}, on simulated voice pitch", test, each, ">", MIN_SCORE_DIFFERENCE
            )
            for model, each in lost.items()
        ],
        correction="For KNN with few rows, it does. Least squares predicts the same in any units.",
        finding=f"Unscaled, KNN loses {lost[FEW].mean():.2f} of R² with 70 people to learn from, "
        f"and {lost[MANY].mean():z.2f} with 2,000; least squares loses "
        f"{lost['Least squares'].mean():z.2f}.",
        source=HEIGHTS_POST.with_paraphrase(
            "Unscaled, a model takes height to matter far more than sex."
        ),
        cause=Cause(
            "Heights spread over many centimetres, and to KNN the sexes are only one apart.",
            test,
            lost[FEW],
            removed={"Heights narrowed, but still near 170": left["narrowed"]},
            rivals={"Heights centered on 0": left["centered"]},
        ),
        figure="height",
    )


if __name__ == "__main__":
    run_script(__file__)
