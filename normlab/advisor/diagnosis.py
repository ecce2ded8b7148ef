"""Measure, without a target, how scaling affects distances, conditioning, PCA and k-means."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from normlab.advisor.config import ScalerSpec
from normlab.advisor.pipeline import make_imputer
from normlab.errors import require
from normlab.formatting import (
    format_bullets,
    format_list,
    format_number,
    format_percent,
    quote_name,
)
from normlab.learning.least_squares import compute_condition_number, predict_n_iter
from normlab.learning.neighbors import compute_distance_contributions
from normlab.learning.pca import compute_principal_components
from normlab.model_selection.splitters import subsample_indices
from normlab.scalers import make_scaler

OUTLIER_FENCE = 3  # Tukey's "far out": this many interquartile ranges beyond a quartile
MAX_SKEW = 2
MAX_SAMPLES = 5000  # for the condition number, PCA and k-means
MAX_SAMPLED_CELLS = 1_000_000
MAX_CLUSTERS = 6


@dataclass(frozen=True)
class PCAProjection:
    """The samples on two principal components. `loadings` are the first's, by magnitude."""

    explained_variance_ratio: np.ndarray
    loadings: pd.Series
    points: np.ndarray


@dataclass(frozen=True)
class Diagnosis:
    """A row for each feature in `columns`, and for each scaler in `scalers`.

    `pca` projects the imputed `subsample`, raw and standardized. `findings` are sentences.
    """

    columns: pd.DataFrame
    scalers: pd.DataFrame
    pca: dict[str, PCAProjection]
    subsample: pd.DataFrame
    findings: list[str]

    def __repr__(self) -> str:
        return format_bullets(self.findings)


def diagnose_features(features: pd.DataFrame, scalers: Mapping[str, ScalerSpec]) -> Diagnosis:
    """Describe `features`, raw and after each scaler. No model receives these statistics."""
    columns = _summarize_features(features.astype(float))
    require(not columns["constant"].all(), "Every numeric feature is constant: nothing to scale.")
    size = min(MAX_SAMPLES, max(50, MAX_SAMPLED_CELLS // features.shape[1]))
    indices = subsample_indices(len(features), size, seed=0)
    X = make_imputer().fit_transform(features.iloc[indices].to_numpy(float))
    standard = ScalerSpec(make_scaler("standard"))
    conditioning = _measure_conditioning(X, {"standard": standard, **scalers})
    subsample = pd.DataFrame(X, indices, features.columns)  # so that an error names the feature
    matrices = {"none": X, "standard": np.asarray(standard.transformer.fit_transform(subsample))}
    pca = {name: _project_samples(matrix, features.columns) for name, matrix in matrices.items()}
    findings = [
        _describe_distances(columns),
        _describe_conditioning(conditioning),
        _describe_pca(pca["none"], pca["standard"]),
        *_describe_distributions(columns),
    ]
    if len(X) < len(features):
        findings.append(f"The condition numbers and PCA use a random {len(X):,} of the rows.")
    return Diagnosis(columns, conditioning, pca, subsample, findings)


def _summarize_features(features: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each feature, in descending order of variance."""
    minimum = features.min()
    maximum = features.max()
    data_range = (maximum - minimum).where(maximum > minimum)
    scaled = (features - minimum) / data_range  # in [0, 1], so that no power overflows
    q1, q3 = scaled.quantile([0.25, 0.75]).to_numpy()
    fence = np.where(q3 > q1, OUTLIER_FENCE * (q3 - q1), np.inf)  # a rare flag has no outliers
    statistics = {
        "distance_share": compute_distance_contributions(features),
        "min": minimum,
        "max": maximum,
        "deviation": (scaled.std(ddof=0) * data_range).fillna(0),
        "skew": scaled.skew().fillna(0),
        "outliers": ((scaled < q1 - fence) | (scaled > q3 + fence)).sum(),
        "missing": features.isna().sum(),
        "constant": data_range.isna(),
    }
    summary = pd.DataFrame(statistics).sort_values("distance_share", ascending=False, kind="stable")
    return summary.reset_index(names="column")


def _measure_conditioning(X: np.ndarray, scalers: Mapping[str, ScalerSpec]) -> pd.DataFrame:
    """Return each scaler's largest distance share, condition number and predicted iterations."""
    rows = []
    for name in sorted(scalers, key=lambda name: name != "none"):
        transformer = scalers[name].transformer
        try:
            with warnings.catch_warnings(action="ignore"):
                scaled = X if transformer is None else clone(transformer).fit_transform(X.copy())
                kappa = compute_condition_number(scaled)
        except Exception:  # cross-validation reports why this scaler fails
            rows.append((name, np.nan, np.nan, np.nan))
        else:
            max_share = compute_distance_contributions(scaled).max()
            rows.append((name, max_share, kappa, predict_n_iter(kappa)))
    columns = ["scaler", "widest_share", "condition_number", "descent_steps"]
    return pd.DataFrame(rows, columns=columns)


def _project_samples(X: np.ndarray, feature_names: pd.Index) -> PCAProjection:
    X = X - X.mean(axis=0)
    with np.errstate(invalid="ignore"):
        ratios, components = compute_principal_components(X / (abs(X).max() or 1))
    loadings = pd.Series(components[0], feature_names).sort_values(key=abs, ascending=False)
    points = np.column_stack([X @ components[:2].T, np.zeros(len(X))])[:, :2]
    return PCAProjection(np.append(ratios, 0)[:2], loadings, points)


def _describe_distances(columns: pd.DataFrame) -> str:
    varying = columns[~columns["constant"]]
    largest = varying.iloc[0]
    name = quote_name(largest["column"])
    if len(varying) == 1:
        return f"{name} is the only numeric feature that varies."
    if largest["deviation"] < 3 * varying["deviation"].iloc[-1]:
        return "The features have similar scales, so none dominates distances by its unit."
    text = (
        f"{name} makes up {format_percent(largest['distance_share'])} of the squared distance "
        f"between rows, where an equal share would be {format_percent(1 / len(varying))}."
    )
    if count := (varying["distance_share"] < 0.05 / len(varying)).sum():
        text += f" Unscaled, KNN, SVMs and k-means barely use {count} of {len(varying)} features."
    return text


def _describe_conditioning(conditioning: pd.DataFrame) -> str:
    rows = conditioning.set_index("scaler").loc[["none", "standard"]]
    n_iter_raw, n_iter_scaled = map(format_number, rows["descent_steps"])
    kappas = " and ".join(map(format_number, rows["condition_number"]))
    text = (
        f"Gradient descent on a linear model would take up to {n_iter_raw} iterations raw and "
        f"{n_iter_scaled} standardized (condition number {kappas})."
    )
    if rows.loc["standard", "condition_number"] > 1000:
        text += " The remainder comes from correlated features."
    return text


def _describe_pca(raw: PCAProjection, scaled: PCAProjection) -> str:
    return (
        f"The first principal component explains {format_percent(raw.explained_variance_ratio[0])} "
        f"of the variance raw, led by {quote_name(raw.loadings.index[0])}, and "
        f"{format_percent(scaled.explained_variance_ratio[0])} standardized."
    )


def _describe_distributions(columns: pd.DataFrame) -> Iterator[str]:
    if names := format_list(columns["column"][columns["skew"].abs() > MAX_SKEW]):
        yield f"Strongly skewed: {names}. Standard keeps skew; yeojohnson and quantile reduce it."
    if names := format_list(columns["column"][columns["outliers"] > 0]):
        yield f"Far outliers: {names}. They set minmax's range, and stay extreme under robust."
    if names := format_list(columns["column"][columns["constant"]]):
        yield f"Constant: {names}. No scaler can make a constant useful."


def make_kmeans(n_clusters: int, seed: int) -> KMeans:
    return KMeans(n_clusters, n_init=4, random_state=seed)


def summarize_clustering(
    X: pd.DataFrame, scalers: Mapping[str, ScalerSpec], seed: int
) -> pd.DataFrame:
    """Run k-means and PCA after each scaler that succeeds, with the best k for standard."""
    matrices = {}
    with warnings.catch_warnings(action="ignore"):  # k-means warns about duplicate samples
        for name, (transformer, _) in scalers.items():
            try:
                scaled = X if transformer is None else clone(transformer).fit_transform(X)
            except ValueError:  # such as the logarithm of 0
                continue
            scaled = np.asarray(scaled, float)
            if scaled.shape == X.shape and np.ptp(scaled, axis=0).any():
                matrices[name] = scaled / abs(scaled).max()  # so that no square overflows
        kmeans = make_kmeans(_choose_n_clusters(matrices["standard"], seed), seed)
        labels = {name: kmeans.fit_predict(scaled) for name, scaled in matrices.items()}
    rows = []
    for name, scaled in matrices.items():
        centroids = pd.DataFrame(scaled).groupby(labels[name]).transform("mean")
        shares = compute_distance_contributions(centroids)
        ratios, components = compute_principal_components(scaled)
        row = {
            "scaler": name,
            "clusters": kmeans.n_clusters,
            "smallest_cluster": np.unique(labels[name], return_counts=True)[1].min() / len(X),
            "agreement_with_raw": adjusted_rand_score(labels["none"], labels[name]),
            "splitting_column": X.columns[shares.argmax()],
            "splitting_share": shares.max(),
            "first_component": ratios[0],
            "leading_column": X.columns[abs(components[0]).argmax()],
            "leading_share": (components[0] ** 2).max(),
            "components_for_90": int(np.sum(ratios.cumsum() < 0.9) + 1),
        }
        rows.append(row)
    return pd.DataFrame(rows)


def _choose_n_clusters(X: np.ndarray, seed: int) -> int:
    """Return the number of clusters with the best silhouette score."""
    max_clusters = min(MAX_CLUSTERS, len(np.unique(X, axis=0)), len(X) - 1)
    X = X[:: len(X) // 1000 + 1]

    def compute_silhouette(n_clusters: int) -> float:
        labels = make_kmeans(n_clusters, seed).fit_predict(X)
        return silhouette_score(X, labels) if len(set(labels)) > 1 else -1

    return max(range(2, max_clusters + 1), key=compute_silhouette)
