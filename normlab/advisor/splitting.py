"""Stage 2: split the samples into folds, so that no test sample leaks into training."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit, check_cv

from normlab.advisor import leakage
from normlab.advisor.config import CompareConfig, get_model_spec
from normlab.advisor.leakage import SHUFFLE_OPTION
from normlab.advisor.roles import InferredRoles, infer_roles
from normlab.advisor.target import MIN_CLASS_SIZE, Target
from normlab.errors import UserError, require
from normlab.formatting import format_count, quote_name
from normlab.messages import Message, Option
from normlab.model_selection.splitters import FoldSplitter, Split, subsample_indices
from normlab.tables.columns import find_time_order

MIN_SAMPLES = 15  # five folds of three
MAX_SAMPLES_SLOW = 1500  # an SVM's fit time is quadratic in the number of samples
MAX_SAMPLES_FAST = 20_000
MAX_TIME_SPLITS = 10  # a time series cannot be reshuffled, so it gets more folds
TARGET_OPTION = Option("y", flag="--target")
GROUPS_OPTION = Option("groups", flag="--group")
TIME_OPTION = Option("time")


@dataclass(frozen=True)
class CrossValidationPlan:
    """The folds that all pairs share. They cover `sample_indices` of the rows of `roles`."""

    roles: InferredRoles
    target: Target
    sample_indices: np.ndarray
    splitter: FoldSplitter
    folds: list[Split]
    notes: list[Message]

    @property
    def test_train_ratio(self) -> float:
        return sum(len(test) for _, test in self.folds) / sum(len(train) for train, _ in self.folds)


def fair_folds(X: Any, y: Any, **options: Any) -> tuple[pd.DataFrame, np.ndarray, list[Split]]:
    """Return the samples and the folds that `compare` would use.

    Parameters
    ----------
    X, y, **options
        As in `compare`.

    Returns
    -------
    X : DataFrame of shape (n_usable_samples, n_columns)
        The rows that have a usable target, with all of their columns.
    y : ndarray of shape (n_usable_samples,)
        The cleaned target.
    folds : list of (ndarray, ndarray)
        The training indices and the test indices of each fold, to pass as `cv`.
    """
    config = CompareConfig(**options)
    plan = split_samples(infer_roles(X, y, config), config)
    return plan.roles.table, plan.target.y, plan.folds


def split_samples(roles: InferredRoles, config: CompareConfig) -> CrossValidationPlan:
    """Subsample the rows and split them. Without `cv`, the folds respect groups and time."""
    target = _get_target(roles)
    cv = config.cv
    n_samples = len(target.y)
    require(
        n_samples >= MIN_SAMPLES or cv is not None,
        f"The dataset has {format_count(n_samples, 'usable row')}; the minimum is {MIN_SAMPLES}.",
    )
    splitter, constraint_notes = make_splitter(roles, config)
    indices = np.arange(n_samples)
    notes = []
    if n_samples > (limit := _choose_max_samples(target, config)):
        indices = subsample_indices(n_samples, int(limit), config.seed, stratify=splitter.classes)
        text = f"Used a random {len(indices):,} of the {n_samples:,} rows, to limit the run time."
        notes.append(Message(text, t"{Option('max_rows')} overrides this", "subsampled"))
    other_columns = roles.table.drop(columns=target.name, errors="ignore")
    if splitter.times is None and (times := find_time_order(other_columns)) is not None:
        text = f"The rows are sorted by {quote_name(times.name)}."
        notes.append(Message(t"{text} To forecast, use {TIME_OPTION}.", code="sorted-by-time"))

    if cv is None or (isinstance(cv, Integral) and constraint_notes):
        folds = _make_default_folds(splitter, indices, None if cv is None else int(cv))
        text = f"Scored on {len(folds)} folds, the same for every scaler."
        notes += [Message(text, code="folds"), *constraint_notes]
    else:
        require(roles.times is None, "With time, cv must be a number of folds or None.")
        if isinstance(cv, Iterable) and not hasattr(cv, "split"):
            folds = _reindex_folds(cv, target, indices)
        else:
            folds = _apply_cv(cv, roles, indices)
        require(folds, "cv yields no folds. If it is a generator, it may be exhausted.")
        if isinstance(cv, TimeSeriesSplit):  # so that tuning also trains on the past only
            splitter = replace(splitter, times=np.arange(n_samples))
        text = f"Scored on the {len(folds)} folds of cv, the same for every scaler."
        notes.append(Message(text, code="folds"))
    return CrossValidationPlan(roles, target, indices, splitter, folds, notes)


def make_splitter(
    roles: InferredRoles, config: CompareConfig
) -> tuple[FoldSplitter, list[Message]]:
    """Return a splitter for the classes, groups and time, and a note on each constraint."""
    target = _get_target(roles)
    groupings: list[Any] = [*roles.groups]
    times = roles.times
    hint = t"{SHUFFLE_OPTION} splits at random"
    forward = "Each fold trains on the past and tests on what follows"
    notes = []
    if groupings:
        names = " or ".join(quote_name(column.name) for column in groupings)
        text = f"Rows with the same {names} are never in both the training and the test set."
        notes.append(Message(text, hint if config.groups is None else None, "group-split"))
    if times is not None:
        text = f"{forward}, by {quote_name(times.name)}."
        notes.append(Message(text, hint if config.time is None else None, "time-split"))
        if n_missing := times.isna().sum():
            text = f"Dropped {format_count(n_missing, 'row')} with no time."
            notes.append(Message(text, code="missing-times"))
    elif config.detects_dependence and not groupings:
        runs, is_series = leakage.detect_row_order(roles.numeric_features, target)
        if runs is not None:
            groupings.append(runs)
            text = f"The rows form {len(set(runs)):,} runs of similar rows, as if stored by group."
            notes.append(Message(f"{text} Each run stays in one fold.", hint, "group-split"))
        elif is_series:
            times = pd.Series(np.arange(len(target.y)))
            text = f"Consecutive rows are correlated, as in a time series. {forward}."
            notes.append(Message(text, hint, "time-split"))
    if times is None and config.cv is None:
        X = np.hstack([roles.numeric_features.to_numpy(), roles.encode_categories()])
        if (duplicates := leakage.find_duplicate_rows(pd.DataFrame(X))) is not None:
            groupings.append(duplicates)
            count = len(duplicates) - len(set(duplicates))
            text = f"Duplicates of a row ({count:,} found) stay in the same fold as that row."
            notes.append(Message(text, code="duplicate-rows"))
    splitter = FoldSplitter(
        target.y if target.is_classification else None,
        leakage.merge_groups(groupings) if groupings else None,
        None if times is None else times.rank(method="dense").to_numpy(float, na_value=np.nan),
        config.seed,
    )
    return splitter, notes


def _get_target(roles: InferredRoles) -> Target:
    if roles.target is None:
        raise UserError(Message(t"Models require a target. Add {TARGET_OPTION}.", code="no-target"))
    return roles.target


def _choose_max_samples(target: Target, config: CompareConfig) -> float:
    """Return the subsample size. With `cv` it is larger, so that scores match scikit-learn's."""
    n_classes = len(pd.unique(target.y)) if target.is_classification else 1
    minimum = min(MIN_CLASS_SIZE * n_classes, len(target.y))
    if config.max_rows is not None:
        text = (
            t"{config.max_rows:,} rows are too few to put each of {n_classes:,} classes in every "
            t"fold. Use {Option('max_rows', minimum)} or more, or merge some classes."
        )
        require(config.max_rows >= minimum, Message(text, code="too-few-rows"))
        return config.max_rows
    names = [model for model in config.models.values() if isinstance(model, str)]
    specs = [get_model_spec(name, target.task) for name in names]
    has_slow = not config.models or any(spec.is_slow for spec in specs)
    if config.cv is not None:
        return max(minimum, MAX_SAMPLES_FAST) if has_slow else np.inf
    has_custom = len(names) < len(config.models)
    return max(minimum, MAX_SAMPLES_SLOW if has_slow or has_custom else MAX_SAMPLES_FAST)


def _make_default_folds(splitter: FoldSplitter, indices: np.ndarray, cv: int | None) -> list[Split]:
    """Split `indices` into `cv` folds, or else into a number that suits the sample size."""
    if cv is not None:
        require(cv >= 2, f"cv must be at least 2, not {cv}.")
        folds = splitter.split(indices, cv)
    elif splitter.times is not None:
        folds = splitter.split(indices, min(MAX_TIME_SPLITS, max(3, len(indices) // 15)))
    else:
        n_repeats = 3 if len(indices) < 1000 else 2  # small folds are noisy and cheap
        folds = splitter.split(indices, splitter.choose_n_splits(indices), n_repeats)
    text = (
        t"There are too few distinct groups or times to train on some and test on others. "
        t"Add more, change {GROUPS_OPTION} or {TIME_OPTION}, or use {SHUFFLE_OPTION}."
    )
    require(len(folds) > 1, Message(text, code="too-few-groups"))
    return folds


def _apply_cv(cv: Any, roles: InferredRoles, indices: np.ndarray) -> list[Split]:
    """Split `indices` as scikit-learn does for a number of folds or a splitter."""
    target = _get_target(roles)
    y = target.y[indices]
    groups = roles.groups[0].to_numpy()[indices] if roles.groups else None
    try:
        splitter = check_cv(cv, y, classifier=target.is_classification)
        splits = splitter.split(roles.numeric_features.iloc[indices], y, groups)
        return [(indices[train], indices[test]) for train, test in splits]
    except ValueError as error:
        raise UserError(f"cv cannot split the rows: {error}") from error


def _reindex_folds(cv: Iterable[Any], target: Target, indices: np.ndarray) -> list[Split]:
    """Map the user's indices of input rows to those of usable rows, restricted to `indices`."""
    lookup = np.full(target.n_input_rows, -1)
    lookup[target.row_indices[indices]] = indices
    try:
        folds = [(lookup[np.asarray(train)], lookup[np.asarray(test)]) for train, test in cv]
    except (IndexError, TypeError, ValueError) as error:
        raise UserError(f"cv must yield (train, test) pairs of row indices: {error}.") from error
    folds = [(train[train >= 0], test[test >= 0]) for train, test in folds]
    for index, (train, test) in enumerate(folds):
        require(len(train), f"cv[{index}] has no usable row in its training set.")
        require(len(test), f"cv[{index}] has no usable row in its test set.")
    return folds
