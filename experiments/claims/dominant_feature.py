"""Find the feature with the highest variance, and ablate the reasons why it might dominate."""

import pandas as pd

from normlab.learning.neighbors import compute_distance_contributions

# At this fraction of the total variance, a feature has 3 times the standard deviation of all the
# other features together.
DOMINANT_VARIANCE_RATIO = 0.9


def compute_variance_ratios(X: pd.DataFrame) -> pd.Series:
    """Return each feature's fraction of the total variance, in descending order.

    >>> X = pd.DataFrame({"year": [2020, 2021], "age": [4, 7]})
    >>> compute_variance_ratios(X).round(2).to_dict()
    {'age': 0.9, 'year': 0.1}
    """
    ratios = pd.Series(compute_distance_contributions(X), X.columns.rename("column"), name="share")
    return ratios.sort_values(ascending=False, kind="stable")


def make_feature_ablations(X: pd.DataFrame, feature: str, seed: int) -> dict[str, pd.DataFrame]:
    """Return three copies of `X`, each without one possible reason why `feature` dominates.

    "narrowed" gives it the median standard deviation of the other features, and keeps its mean.
    "centered" removes its mean. "shuffled" removes its correlations with the other features.
    """
    mean = X[feature].mean()
    median_std = X.drop(columns=feature).std().median()
    narrowed = X.copy()
    narrowed[feature] = mean + (X[feature] - mean) / X[feature].std() * median_std
    centered = X.copy()
    centered[feature] = X[feature] - mean
    shuffled = X.sample(frac=1, random_state=seed).set_axis(X.index)
    shuffled[feature] = X[feature]
    return {"narrowed": narrowed, "centered": centered, "shuffled": shuffled}
