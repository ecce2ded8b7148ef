"""Prepare a user's dataset for the experiments: complete numeric features, and a target."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from normlab.advisor.config import CompareConfig
from normlab.advisor.leakage import find_duplicate_rows
from normlab.advisor.roles import InferredRoles, infer_roles
from normlab.advisor.splitting import make_splitter
from normlab.datasets import Dataset
from normlab.errors import require
from normlab.formatting import format_count, format_list, sanitize_text
from normlab.messages import Message
from normlab.model_selection.splitters import subsample_indices
from normlab.tables.io.reader import read_table

MIN_ROWS = 20
MAX_ROWS = 3000
MAX_FEATURES = 200
RANGE_LIMITS = 1e-100, 1e100  # outside these, sums of squares can underflow or overflow
DEPENDENT_ROWS_NOTE = Message(
    "The rows seem to be grouped or in time order. The experiments split at random, so their test "
    "scores are too high; `normlab compare` splits by group or by time."
)


def prepare_dataset(
    data: Any,
    target: Any,
    seed: int,
    read_options: Mapping[str, Any] = frozendict(),
    *,
    for_cli: bool = False,
    **role_options: Any,
) -> Dataset:
    """Convert a frame or a file to a Dataset, with the column roles that `compare` would infer.

    Its description lists what was excluded. Only with `for_cli` does it name the options that
    override that, as `normlab.run` does not have them.
    """
    name = "your dataset"
    notes: list[Message] = []
    if isinstance(data, str | PathLike):
        name = sanitize_text(Path(data).name)
        data = read_table(data, target=target, **read_options)
        notes += data.attrs["notes"]
    config = CompareConfig(seed=seed, **role_options)
    roles = infer_roles(data, target, config)
    # The experiments exclude categorical features, so none is encoded.
    notes += [note for note in roles.notes if note.code != "encoded-categories"]

    X = _drop_missing_values(roles, notes)
    require(
        len(X) >= MIN_ROWS,
        f"The experiments need at least {MIN_ROWS} rows with no missing value; "
        f"{name} has {len(X)}.",
    )
    X = _subsample_rows(X, roles, seed, notes)
    X = X.loc[:, X.nunique() > 1]
    _check_features(X, name)

    y = task = None
    if roles.target:
        y = pd.Series(roles.target.y[X.index], name=sanitize_text(roles.target.name))
        task = roles.target.task
        require(y.nunique() > 1, f"The target is constant in the complete rows of {name}.")
        _, split_notes = make_splitter(roles, config)
        if any(note.code in ("group-split", "time-split") for note in split_notes):
            notes.append(DEPENDENT_ROWS_NOTE)
    summary = f"Tested on {format_count(len(X), 'row')} of {name}, with {format_list(X.columns)}."
    paragraphs = [summary, *(note.cli_text if for_cli else note.summary for note in notes)]
    return Dataset(name, X.reset_index(drop=True), y, task, description="\n\n".join(paragraphs))


def _drop_missing_values(roles: InferredRoles, notes: list[Message]) -> pd.DataFrame:
    """Drop features that are mostly missing, incomplete rows and, with a target, duplicate rows."""
    X = roles.numeric_features.astype(float)
    if names := format_list(roles.reader.categories):
        notes.append(Message(f"Excluded {names} (categorical)."))
    is_mostly_missing = X.isna().mean() > 0.5
    if names := format_list(X.columns[is_mostly_missing]):
        notes.append(Message(f"Excluded {names} (mostly missing values)."))
    X = X.loc[:, ~is_mostly_missing]
    if row_count := X.isna().any(axis=1).sum():
        notes.append(Message(f"Dropped {format_count(row_count, 'row')} with missing values."))
    X = X.dropna()
    if roles.target and len(X) and find_duplicate_rows(X) is not None:  # they would leak the target
        notes.append(Message(f"Dropped {format_count(X.duplicated().sum(), 'duplicate row')}."))
        return X.drop_duplicates()
    return X


def _subsample_rows(
    X: pd.DataFrame, roles: InferredRoles, seed: int, notes: list[Message]
) -> pd.DataFrame:
    if len(X) <= MAX_ROWS:
        return X
    notes.append(Message(f"The rows are a random sample of {len(X):,}."))
    classes = roles.target.y[X.index] if roles.target and roles.target.is_classification else None
    return X.iloc[subsample_indices(len(X), MAX_ROWS, seed, stratify=classes)]


def _check_features(X: pd.DataFrame, name: str) -> None:
    require(
        2 <= X.shape[1] <= MAX_FEATURES,
        f"The experiments need 2 to {MAX_FEATURES} non-constant numeric features; {name} has "
        f"{X.shape[1]:,}.",
    )
    extreme = X.columns[~(X.max() - X.min()).between(*RANGE_LIMITS)]
    require(
        extreme.empty,
        f"The range of {format_list(extreme)} is outside {RANGE_LIMITS[0]:g} to "
        f"{RANGE_LIMITS[1]:g}, so its variance cannot be computed. Use another unit.",
    )
