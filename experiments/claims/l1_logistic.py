"""Measure which features L1 logistic regression selects after a scaler, and how well it tunes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from normlab.learning.regularization import compute_l1_path, compute_log_loss, make_alpha_grid
from normlab.model_selection.cross_validation import select_alpha
from normlab.model_selection.splitters import make_random_splits
from normlab.scalers import make_scaler

type LabeledData = tuple[pd.DataFrame, pd.Series]  # X, and y with values 0 and 1


def compute_standardized_weights(
    X: pd.DataFrame, y: pd.Series, scaler: str, alphas: np.ndarray
) -> pd.DataFrame:
    """Return the weights at each regularization strength, in units that no scaler changes.

    Each weight is multiplied by the standard deviation of its scaled feature.
    """
    X_scaled = np.asarray(make_scaler(scaler).fit_transform(X))
    weights = compute_l1_path(X_scaled, y, alphas)[0] * X_scaled.std(axis=0)
    return pd.DataFrame(weights, pd.Index(alphas, name="strength"), X.columns)


def compute_drop_concordance(stds: ArrayLike, drop_order: ArrayLike, min_ratio: float = 1) -> float:
    """Return the fraction of feature pairs in which the one of smaller scale is dropped first.

    Only pairs whose `stds` differ by a factor above `min_ratio` count; with none, return NaN.
    A lower value of `drop_order` is dropped earlier, and a tie counts as one half.

    >>> compute_drop_concordance([1, 2, 50], [7, 3, 7])
    0.5
    >>> compute_drop_concordance([1, 2, 50], [7, 3, 7], min_ratio=10)
    0.75
    """
    stds = np.asarray(stds)
    drop_order = np.asarray(drop_order)
    smaller, larger = np.nonzero(min_ratio * stds[:, None] < stds)
    return float(pd.Series(1 + np.sign(drop_order[larger] - drop_order[smaller])).mean() / 2)


def split_labeled_data(
    data: LabeledData, n_splits: int, seed: int
) -> list[tuple[LabeledData, LabeledData]]:
    """Return `n_splits` random pairs of a training set and a test set."""
    X, y = data
    return [
        ((X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test]))
        for train, test in make_random_splits(y, n_splits, seed)
    ]


def score_default_and_tuned(
    train_set: LabeledData, test_set: LabeledData, scaler: str, seed: int
) -> pd.DataFrame:
    """Return the nonzero weight count and test accuracy at alpha = 1 and at a tuned alpha.

    The regularization strength is tuned on a validation set that is split from `train_set`.
    """
    [(inner_train_set, (X_validation, y_validation))] = split_labeled_data(train_set, 1, seed)
    candidates, _, logits = _fit_path(inner_train_set, X_validation, scaler)
    tuned_alpha = select_alpha(compute_log_loss(logits, y_validation.to_numpy()), candidates).item()
    X_test, y_test = test_set
    alphas, weights, logits = _fit_path(train_set, X_test, scaler, np.array([1, tuned_alpha]))
    is_correct = (logits > 0) == y_test.to_numpy()
    return pd.DataFrame(
        {
            "scaler": scaler,
            "model": ["default", "tuned"],
            "strength": alphas,
            "kept": (weights != 0).sum(axis=1),
            "score": is_correct.mean(axis=1),
        }
    )


def _fit_path(
    train_set: LabeledData,
    X_test: pd.DataFrame,
    scaler_name: str,
    alphas: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the alphas (by default a grid for the scaled data), weights and test logits."""
    X_train, y_train = train_set
    scaler = make_scaler(scaler_name)
    X_scaled = scaler.fit_transform(X_train.to_numpy())
    if alphas is None:
        alphas = make_alpha_grid(X_scaled, y_train, 2)
    weights, intercepts = compute_l1_path(X_scaled, y_train, alphas)
    logits = weights @ scaler.transform(X_test.to_numpy()).T + intercepts[:, None]
    return alphas, weights, logits
