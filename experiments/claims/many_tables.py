"""Describe datasets by meta-features and normality, and correct comparisons for selection bias."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri
from scipy.stats import pearsonr

from normlab.datasets import Dataset
from normlab.model_selection.benchmark import (
    ScalerSpecs,
    score_datasets,
)

META_FEATURES = ["spread_ratio", "mixed_units", "skew", "outliers"]
OUTLIER_Z_SCORE = 4  # 1 Gaussian value in 16,000 exceeds it
NORMALITY_THRESHOLD = 0.99  # most Gaussian samples reach it, and uniform ones do not
MAX_DISCRETE_VALUES = 20  # a feature with no more distinct values is a code or a count
MIN_NORMALITY_SAMPLES = 100  # with fewer, even Gaussian samples often miss NORMALITY_THRESHOLD


def compute_meta_features(datasets: Iterable[Dataset]) -> pd.DataFrame:
    """Return the `META_FEATURES` of each dataset.

    spread_ratio is the largest standard deviation divided by the smallest, skew the mean absolute
    skewness of the features, and outliers the fraction of values beyond `OUTLIER_Z_SCORE`.
    """
    rows = []
    for dataset in datasets:
        stds = dataset.X.std()
        z_scores = _standardize(dataset.X)
        skewness = abs(np.mean(z_scores**3, axis=0)).mean()
        outlier_fraction = np.mean(abs(z_scores) > OUTLIER_Z_SCORE)
        std_ratio = stds.max() / stds.min()
        rows.append((dataset.name, std_ratio, not dataset.shared_unit, skewness, outlier_fraction))
    return pd.DataFrame(rows, columns=["table", *META_FEATURES])


def compute_rank_correlation(a: pd.Series, b: pd.Series) -> dict[str, float]:
    """Return Spearman's correlation, with Fisher's approximate 95% confidence interval."""
    result = pearsonr(a.rank(), b.rank())
    low, high = result.confidence_interval()
    return {"correlation": result.statistic, "low": low, "high": high}


def compute_normality(X: ArrayLike) -> np.ndarray:
    """Return the correlation of each feature's sorted values with the Gaussian quantiles."""
    sorted_z_scores = np.sort(_standardize(X), axis=0)
    n_samples = len(sorted_z_scores)
    gaussian_quantiles = ndtri((np.arange(n_samples) + 0.5) / n_samples)
    return _standardize(gaussian_quantiles) @ sorted_z_scores / n_samples


def measure_feature_normality(datasets: Sequence[Dataset], seed: int) -> pd.DataFrame:
    """Return the normality of each continuous feature, and of a Gaussian sample of its size."""
    rng = np.random.default_rng(seed)
    rows = []
    for dataset in datasets:
        is_continuous = dataset.X.nunique() > MAX_DISCRETE_VALUES
        X = dataset.X.loc[:, is_continuous & (len(dataset.X) >= MIN_NORMALITY_SAMPLES)]
        controls = compute_normality(rng.normal(size=X.shape))
        rows += [
            (dataset.name, feature, normality, control, normality > NORMALITY_THRESHOLD)
            for feature, normality, control in zip(X, compute_normality(X), controls, strict=True)
        ]
    return pd.DataFrame(rows, columns=["table", "column", "likeness", "if_normal", "bell"]).round(4)


def select_median_features(features: pd.DataFrame) -> pd.DataFrame:
    """Keep each dataset's row of `measure_feature_normality` that has the median normality."""
    ranked = features.sort_values("likeness", ascending=False, kind="stable")
    groups = ranked.groupby("table")
    return ranked[groups.cumcount() == (groups["table"].transform("size") - 1) // 2]


def compute_histograms(datasets: Sequence[Dataset], features: pd.DataFrame) -> pd.DataFrame:
    """Return the counts in 16 bins for these rows of `measure_feature_normality`."""
    X_by_name = {dataset.name: dataset.X for dataset in datasets}
    counts = [
        np.histogram(X_by_name[row.table][row.column], 16)[0] for row in features.itertuples()
    ]
    return features[["table", "column", "bell"]].assign(count=counts).explode("count")


def _standardize(X: ArrayLike) -> np.ndarray:
    X = np.asarray(X, dtype=float)
    return (X - X.mean(axis=0)) / X.std(axis=0)


def compute_selection_gain(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the best scaler's gain over "standard" in percentage points, by dataset and model.

    "hindsight" selects and scores on the same splits, and so is biased upward. "honest" selects on
    the other splits, and scores on the held-out one.
    """
    rows = []
    for (dataset, model), group in scores.groupby(["table", "model"], sort=False):
        by_scaler = group.pivot(index="split", columns="scaler", values="score")
        gains = 100 * by_scaler.sub(by_scaler["standard"], axis="index").to_numpy()
        selected = (gains.sum(axis=0) - gains).round(9).argmax(axis=1)
        held_out_gain = gains[np.arange(len(gains)), selected].mean()
        rows.append((dataset, model, gains.mean(axis=0).max(), held_out_gain))
    return pd.DataFrame(rows, columns=["table", "model", "hindsight", "honest"]).round(4)


class LargestDeficit(NamedTuple):
    model: str
    dataset: str
    loser: str
    winner: str


def find_largest_deficit(
    scores: pd.DataFrame, models: list[str], losers: list[str], winners: list[str]
) -> LargestDeficit:
    """Find where one of `losers` trails one of `winners` most, after subtracting 2 SE."""
    by_scaler = scores.pivot_table("score", ["model", "table", "split"], "scaler").loc[models]
    pairs = {(a, b): by_scaler[b] - by_scaler[a] for a in losers for b in winners if a != b}
    deficits = pd.concat(pairs, names=["loser", "winner"])
    groups = deficits.groupby(["model", "table", "loser", "winner"])
    return LargestDeficit(*(groups.mean() - 2 * groups.sem()).idxmax())


def rescore_dataset(
    dataset: Dataset, models: Sequence[str], scalers: ScalerSpecs, seed: int
) -> pd.DataFrame:
    """Score on two new shuffles, because the largest of many differences is biased upward."""
    new_seeds = np.random.default_rng(seed).integers(2**32, size=2).tolist()
    scores = pd.concat(score_datasets([dataset], models, scalers, new) for new in new_seeds)
    return scores.assign(split=scores.groupby(["model", "scaler"]).cumcount().to_numpy())
