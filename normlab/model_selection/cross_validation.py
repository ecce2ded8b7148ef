"""Cross-validate scalers on one dataset, with the same splits and a new model for each."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import check_scoring

from normlab.errors import make_choice_error
from normlab.model_selection.splitters import Split
from normlab.scalers import make_scaler

type FitOn = Literal["train", "all", "each"]

# All claims about a test score use this threshold, so that none has one selected to suit it.
MIN_SCORE_DIFFERENCE = 0.05


def validate_scaler_names(*names: str) -> list[str]:
    """Return `names` without duplicates, or raise `UserError` for an unknown scaler.

    >>> validate_scaler_names("none", "standard", "minmax", "standard")
    ['none', 'standard', 'minmax']
    """
    for name in names:
        make_scaler(name)
    return list(dict.fromkeys(names))


def scale_split(
    name: str, X_train: np.ndarray, X_test: np.ndarray, fit_on: FitOn = "train"
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scaled training and test set. Only `fit_on="train"` is correct.

    The others are errors to study: "all" fits before the split, and "each" refits on the test set.
    """
    scaler = make_scaler(name)
    match fit_on:
        case "train":
            return scaler.fit_transform(X_train), scaler.transform(X_test)
        case "all":
            scaled = scaler.fit_transform(np.vstack([X_train, X_test]))
            return scaled[: len(X_train)], scaled[len(X_train) :]
        case "each":
            return scaler.fit_transform(X_train), scaler.fit_transform(X_test)
    raise make_choice_error("fit_on", fit_on, ["train", "all", "each"])


def cross_validate_scalers(
    X: ArrayLike,
    y: ArrayLike,
    scalers: Iterable[str],
    models: Mapping[str, BaseEstimator],
    splits: Iterable[Split],
    *,
    scoring: str | None = None,
    fit_on: FitOn = "train",
) -> pd.DataFrame:
    """Return the test score of each model, scaler and split.

    The score is accuracy, or R² for a regressor, unless `scoring` names a scikit-learn scorer.
    """
    X = np.asarray(X, dtype=float)
    y = np.asarray(y)
    scalers = list(scalers)
    rows = []
    for split, (train, test) in enumerate(splits):
        for scaler in scalers:
            X_train, X_test = scale_split(scaler, X[train], X[test], fit_on)
            for name, model in models.items():
                fitted = clone(model).fit(X_train, y[train])
                score = check_scoring(fitted, scoring)(fitted, X_test, y[test])
                rows.append((name, scaler, split, score))
    return pd.DataFrame(rows, columns=["model", "scaler", "split", "score"])


def summarize_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the mean and standard deviation over the splits, for each model and scaler."""
    groups = scores.groupby(["model", "scaler"], sort=False)["score"]
    return groups.agg(mean="mean", deviation=lambda score: score.std(ddof=0)).reset_index()


def compute_paired_gains(
    scores: pd.DataFrame, scaler: str = "standard", baseline: str = "none"
) -> dict[str, np.ndarray]:
    """Return each model's score with `scaler` minus that with `baseline`, for each split.

    Pairing cancels the difficulty of a split. An uncorrected interval on these gains covers only
    the randomness of splitting; `compute_split_interval` also covers the sampling of the dataset.
    """
    by_scaler = scores.pivot(index=["model", "split"], columns="scaler", values="score")
    gains = by_scaler[scaler] - by_scaler[baseline]
    return {model: gains[model].dropna().to_numpy() for model in scores["model"].unique()}


def select_alpha(losses: ArrayLike, alphas: np.ndarray) -> np.ndarray:
    """Return the largest alpha within 1% of the least validation loss, for each column of `losses`.

    >>> print(select_alpha([5.0, 3.0, 3.02, 4.0], np.array([0.1, 1, 10, 100])))
    10.0
    """
    losses = np.asarray(losses)
    is_near_best = losses <= 1.01 * losses.min(axis=0)
    return np.where(is_near_best.T, alphas, 0).max(axis=-1)
