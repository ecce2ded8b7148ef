"""Prepare a user's dataset for a linear model, which needs a numeric or binary target."""

import pandas as pd

from normlab.datasets import Dataset
from normlab.errors import UserError, require
from normlab.formatting import quote_name


def get_target(dataset: Dataset) -> pd.Series:
    """Return the target, or raise `UserError` if it is absent or constant."""
    y = dataset.y
    if y is None:
        raise UserError("This experiment fits a model: name the column to predict with --target.")
    require(y.nunique() > 1, f"In the complete rows of {dataset.name}, the target is constant.")
    return y


def binarize_target(y: pd.Series, task: str | None) -> pd.Series:
    """Return 1 for the most frequent class, or for values above the median, named accordingly.

    >>> y = binarize_target(pd.Series(["ash", "oak", "elm", "oak"], name="tree"), "classification")
    >>> y.name, y.tolist()
    ("whether 'tree' is 'oak'", [0, 1, 0, 1])
    >>> y = binarize_target(pd.Series([1, 5, 5], name="stars"), "regression")  # none is above 5
    >>> y.name, y.tolist()
    ("whether 'stars' is above 1", [0, 1, 1])
    """
    if task == "classification":
        mode = y.mode().iloc[0]
        is_positive = y == mode
        condition = f"is {quote_name(mode)}"
    else:
        threshold = min(y.median(), y[y < y.max()].max())
        is_positive = y > threshold
        condition = f"is above {threshold:g}"
    return is_positive.astype(int).rename(f"whether {quote_name(y.name)} {condition}")
