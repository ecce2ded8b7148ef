"""Measure what a scaler does to a feature: to its distribution, with outliers, and in distances."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import iqr, skew
from sklearn.neighbors import KNeighborsClassifier

from normlab.errors import UserError
from normlab.model_selection.cross_validation import scale_split
from normlab.scalers import SCALERS, make_scaler

N_BINS = 44

# The simulated datasets on which min-max and standardization are compared.
N_TRAIN_SAMPLES = 400  # the test set is equally large
N_INFORMATIVE_FEATURES = 2
N_NOISE_FEATURES = 6
TAILED_NOISE = "Simulated, long tails on the useless columns"
TAILED_SIGNAL = "Simulated, long tails on the useful columns"
NO_TAILS = "Simulated, all columns flat"
ALL_TAILS = "Simulated, long tails on all columns"
# Each of these changes one property of TAILED_NOISE.
PERMUTED_WEIGHTS = "Min-max's weights, dealt to the columns at random"
WEIGHTED_GAUSSIANS = "Bell curves, given min-max's weights"
WIDER_RANGE = "Min-max, stretched far past 0 to 1"
TAIL_ABLATIONS = (PERMUTED_WEIGHTS, WEIGHTED_GAUSSIANS, WIDER_RANGE)


# Distributions


def scale_feature(values: ArrayLike, scaler: str) -> np.ndarray:
    """Fit `scaler` on one feature, and return the transformed values."""
    return make_scaler(scaler).fit_transform(np.reshape(values, (-1, 1))).ravel()


def describe_under_all_scalers(X: pd.DataFrame) -> pd.DataFrame:
    """Return `describe_distribution` of each feature, unscaled and under every scaler."""
    families = {"none": "raw"} | {name: scaler.family for name, scaler in SCALERS.items()}
    rows = []
    for scaler, family in families.items():
        X_scaled = _scale_supported_features(X, scaler)
        rows += [
            {"scaler": scaler, "family": family, "column": feature}
            | describe_distribution(X_scaled.get(feature))
            for feature in X
        ]
    return pd.DataFrame(rows)


def _scale_supported_features(X: pd.DataFrame, scaler: str) -> pd.DataFrame:
    """Scale `X`, and omit the features that are outside the scaler's domain."""
    features = [feature for feature in X if _is_in_domain(X[[feature]], scaler)]
    X_scaled = make_scaler(scaler).fit_transform(X[features]) if features else None
    return pd.DataFrame(X_scaled, X.index, features)


def _is_in_domain(X: pd.DataFrame, scaler: str) -> bool:
    transformer = make_scaler(scaler)  # outside the try block, so that an unknown name raises
    try:
        transformer.fit_transform(X)
    except UserError:
        return False
    return True


def describe_distribution(values: pd.Series | None) -> dict[str, float]:
    """Return the range, median, skewness and histogram. None means outside the scaler's domain.

    >>> float(describe_distribution(pd.Series([0, 0, 1e300]))["skew"])  # 1 / √2
    0.707
    """
    if values is None:
        return {"in_domain": False}
    low = values.min()
    high = values.max()
    is_constant = high - low <= 1e-9 * values.abs().max()  # up to rounding error
    # Values from 0 to 1 have the same skewness, and cannot overflow.
    normalized = np.full(len(values), 0.5) if is_constant else (values - low) / (high - low)
    counts, _ = np.histogram(normalized, N_BINS, (0, 1))
    return {
        "in_domain": True,
        "lowest": low,
        "median": round(values.median(), 4),
        "highest": high,
        "skew": np.nan if is_constant else round(skew(normalized), 3),
    } | {f"bin_{index}": count for index, count in enumerate(counts.tolist())}


def measure_nonlinearity(values: ArrayLike, scaler: str) -> float:
    """Return the largest residual of a linear fit of the scaled values to the raw values.

    >>> measure_nonlinearity([1, 10, 100], "minmax") < 1e-12
    True
    >>> round(measure_nonlinearity([1, 10, 100], "log"), 1)
    1.0
    """
    x = scale_feature(values, "minmax")
    scaled = scale_feature(values, scaler)
    return float(np.abs(np.polyval(np.polyfit(x, scaled, 1), x) - scaled).max())


def compute_global_minmax_ranges(X: pd.DataFrame) -> pd.DataFrame:
    """Return each feature's range after min-max scaling with one minimum and maximum for `X`."""
    X_scaled = scale_feature(X.to_numpy(), "minmax").reshape(X.shape)
    ranges = {"lowest": X_scaled.min(axis=0), "highest": X_scaled.max(axis=0)}
    return pd.DataFrame(ranges, X.columns)


def measure_out_of_range(
    scaler: str, lower_bound: float, X_train: np.ndarray, X_test: np.ndarray
) -> dict[str, float]:
    """Return the fractions of scaled training and test values outside [`lower_bound`, 1].

    >>> measure_out_of_range("minmax", 0, np.array([[0], [10]]), np.array([[5], [11]]))
    {'training': 0.0, 'new': 0.5}
    """
    fitted = make_scaler(scaler).fit(X_train)
    scaled = {"training": fitted.transform(X_train), "new": fitted.transform(X_test)}
    return {name: float(np.mean((lower_bound > X) | (X > 1))) for name, X in scaled.items()}


def measure_saturation(values: ArrayLike, scaler: str) -> dict[str, float]:
    """Return the scaled values' range, interquartile range, and fraction within 0.01 of 1.

    >>> measure_saturation([100, 200, 300], "sigmoid")
    {'range': 0.0, 'middle_half': 0.0, 'near_one': 1.0}
    """
    scaled = scale_feature(values, scaler)
    return {
        "range": float(np.ptp(scaled)),
        "middle_half": float(iqr(scaled)),
        "near_one": float(np.mean(abs(scaled - 1) < 0.01)),
    }


# Outliers


def measure_shrinkage(inliers: np.ndarray, outliers: ArrayLike, scaler: str) -> float:
    """Return the factor by which `outliers` shrink the standard deviation of the scaled inliers.

    >>> measure_shrinkage(np.array([0, 1, 2]), [8], "minmax")
    4.0
    """
    with_outliers = scale_feature(np.append(inliers, outliers), scaler)[: len(inliers)]
    return float(scale_feature(inliers, scaler).std() / with_outliers.std())


def ablate_shrinkage(inliers: np.ndarray, outlier: float) -> dict[str, float]:
    """Return the shrinkage under standardization if `outlier` affects only one statistic."""
    values = np.append(inliers, outlier)
    return {
        "outlier_in_mean_only": 1 / np.std((inliers - values.mean()) / inliers.std()),
        "outlier_in_deviation_only": 1 / np.std((inliers - inliers.mean()) / values.std()),
    }


def scale_inliers(inliers: np.ndarray, outlier: float, scalers: list[str]) -> pd.DataFrame:
    """Return `inliers` under each scaler, fitted without `outlier` and with it."""
    values = np.append(inliers, outlier)
    return pd.concat(
        pd.DataFrame(
            {
                "scaler": scaler,
                "alone": scale_feature(inliers, scaler),
                "beside": scale_feature(values, scaler)[:-1],
            }
        )
        for scaler in scalers
    )


def find_inliers(X: pd.DataFrame) -> pd.DataFrame:
    """Return a mask of the values within 3 interquartile ranges of their feature's quartiles.

    A feature whose quartiles are equal, such as a rare flag, has no outliers.

    >>> find_inliers(pd.DataFrame({"size": [1, 2, 3, 4, 11], "flag": [0, 0, 0, 0, 1]})).tail(1)
        size  flag
    4  False  True
    """
    lower_quartile = X.quantile(0.25)
    upper_quartile = X.quantile(0.75)
    margin = (3 * (upper_quartile - lower_quartile)).replace(0, np.inf)
    return X.ge(lower_quartile - margin) & X.le(upper_quartile + margin)


def measure_worst_shrinkage(X: pd.DataFrame, scalers: list[str]) -> dict[str, str | float]:
    """Return the feature whose standard deviation outliers inflate most, and its shrinkages.

    The result is empty if `X` has no outliers.
    """
    is_inlier = find_inliers(X)
    if is_inlier.all(axis=None):
        return {}
    inflation = X.std() / X.where(is_inlier).std()
    feature = inflation[~is_inlier.all()].idxmax()
    values = X[feature].to_numpy(float)
    mask = is_inlier[feature].to_numpy()
    shrinkages = {name: measure_shrinkage(values[mask], values[~mask], name) for name in scalers}
    return {"column": feature} | shrinkages


# Min-max against standardization on long-tailed features


def make_classification(
    X_informative: np.ndarray, X_noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return all features, and whether the sum of the informative ones exceeds its median."""
    total = X_informative.sum(axis=1)
    return np.hstack([X_informative, X_noise]), total > np.median(total)


def measure_knn_gain(
    X: np.ndarray, y: np.ndarray, scaler: str = "minmax", feature_weights: ArrayLike = 1
) -> float:
    """Return KNN's accuracy with `scaler` and `feature_weights`, minus that when standardized."""

    def compute_accuracy(scaler: str, weights: np.ndarray | float) -> float:
        X_train, X_test = scale_split(scaler, X[:N_TRAIN_SAMPLES], X[N_TRAIN_SAMPLES:])
        knn = KNeighborsClassifier(algorithm="brute").fit(X_train * weights, y[:N_TRAIN_SAMPLES])
        return knn.score(X_test * weights, y[N_TRAIN_SAMPLES:])

    return compute_accuracy(scaler, np.asarray(feature_weights)) - compute_accuracy("standard", 1)


def simulate_minmax_gains(rng: np.random.Generator) -> dict[str, float]:
    """Return min-max's gain on four non-Gaussian datasets, and in the `TAIL_ABLATIONS`.

    Min-max divides a feature by its range, and standardization by its standard deviation. In a
    distance, min-max therefore equals standardization with the feature weights std / range. That
    weight is 0.29 for a uniform feature, and much lower for one with a long tail.
    """
    informative_shape = (2 * N_TRAIN_SAMPLES, N_INFORMATIVE_FEATURES)
    noise_shape = (2 * N_TRAIN_SAMPLES, N_NOISE_FEATURES)
    uniform = rng.uniform(size=informative_shape)
    lognormal = rng.lognormal(size=noise_shape)
    X, y = make_classification(uniform, lognormal)
    weights = X[:N_TRAIN_SAMPLES].std(axis=0) / np.ptp(X[:N_TRAIN_SAMPLES], axis=0)
    gaussian = make_classification(rng.normal(size=informative_shape), rng.normal(size=noise_shape))
    features = {
        TAILED_NOISE: (uniform, lognormal),
        TAILED_SIGNAL: (lognormal[:, :N_INFORMATIVE_FEATURES], rng.uniform(size=noise_shape)),
        NO_TAILS: (uniform, rng.uniform(size=noise_shape)),
        ALL_TAILS: (rng.lognormal(size=informative_shape), lognormal),
    }
    gains = {name: measure_knn_gain(*make_classification(*pair)) for name, pair in features.items()}
    return gains | {
        PERMUTED_WEIGHTS: measure_knn_gain(X, y, "standard", rng.permutation(weights)),
        WEIGHTED_GAUSSIANS: measure_knn_gain(*gaussian, "standard", weights),
        WIDER_RANGE: measure_knn_gain(X, y, "minmax", 100),
    }
