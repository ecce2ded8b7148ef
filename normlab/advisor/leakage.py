"""Detect data leakage: copies of the target, duplicate rows, groups, and order in time."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from normlab.advisor.target import Target
from normlab.errors import UserError, require
from normlab.formatting import quote_name
from normlab.messages import Message, Option
from normlab.tables.columns import (
    GROUP_NAME_PATTERN,
    MIN_GROUP_COUNT,
    SUBJECT_ID_PATTERN,
    ColumnKind,
    ColumnRole,
    convert_to_words,
    find_time_order,
    parse_time_candidates,
)

SHUFFLE_OPTION = Option("shuffle", True)
MIN_OBSERVED = 10  # non-missing values, to measure a feature's similarity to the target
SUSPECT_LEVEL = 0.97  # a feature that is more similar to the target is reported
DETERMINING_RATIO = 0.9  # a column that explains this much of the target nearly determines it
MIN_REPEATED_ROWS = 20  # fewer rows that repeat a value could share their target by chance
RUN_AUTOCORRELATION = 0.5
SERIES_AUTOCORRELATION = 0.8
MIN_RUN_JUMP = 0.25  # as a fraction of the mean squared distance between two rows
CALENDAR_NAME = re.compile(r"\b(quarter|month|week|day|date|hour)\b")


def find_target_leaks(features: pd.DataFrame, target: Target) -> tuple[list[str], list[str]]:
    """Return the features that are the target in other units or labels, and those close to it.

    Each is measured on the rows where it is observed, so missing values cannot hide a copy.
    """
    if target.is_classification:
        classes = pd.factorize(target.y)[0]
        similarity = {name: _compute_lambda(column, classes) for name, column in features.items()}
        threshold = 0.99
    else:
        numeric = features.select_dtypes("number").astype(float)
        numeric = numeric.loc[:, numeric.count() >= MIN_OBSERVED]
        y = pd.Series(target.y)
        with np.errstate(all="ignore"):
            # A monotonic relation, such as a logarithm, may be a true law: it is only suspicious.
            spearman = numeric.rank().corrwith(y.rank()).abs().clip(upper=0.99)
            similarity = np.fmax(numeric.corrwith(y).abs(), spearman).to_dict()
        threshold = 1 - 1e-10
    suspects = [name for name, value in similarity.items() if SUSPECT_LEVEL < value < threshold]
    return [name for name, value in similarity.items() if value >= threshold], suspects


def _compute_lambda(column: pd.Series, classes: np.ndarray) -> float:
    """Return Goodman and Kruskal's lambda, or 0 if `column` cannot be a relabeling of `classes`.

    That is the fraction of the majority classifier's errors that `column` corrects.

    >>> _compute_lambda(pd.Series(["no"] * 8 + ["yes"] * 3 + [""]), np.repeat([0, 1], [7, 5]))
    0.75
    """
    values = column.to_numpy()
    mask = values != "" if values.dtype == object else ~np.isnan(values)
    codes = pd.factorize(values)[0]
    counts = np.bincount(codes[mask])
    # A few rows may have a value that matches no class, such as 9 for "unknown".
    mask &= np.isin(codes, np.argsort(-counts)[: classes.max() + 1])
    codes = codes[mask]
    class_sizes = np.bincount(classes[mask])
    if len(codes) < max(MIN_OBSERVED, 0.9 * counts.sum()):
        return 0.0
    if not 2 <= len(np.unique(codes)) <= np.count_nonzero(class_sizes):
        return 0.0
    n_correct = sparse.csr_array((np.ones(len(codes)), (codes, classes[mask]))).max(axis=1).sum()
    return float((n_correct - class_sizes.max()) / (len(codes) - class_sizes.max()))


def find_duplicate_rows(frame: pd.DataFrame) -> np.ndarray | None:
    """Return a group for each row that its duplicates share, or None if there are no duplicates.

    If the columns have few distinct values, rows are equal by chance. Grouping those would hide
    from the model cases that also occur in new data.
    """
    groups = _factorize(pd.util.hash_pandas_object(frame, index=False))
    if groups.max() + 1 == len(groups):
        return None
    frequencies = (column.value_counts(normalize=True, dropna=False) for _, column in frame.items())
    match_probability = np.prod([(frequency**2).sum() for frequency in frequencies])
    return groups if len(frame) * match_probability < 0.1 else None


def find_group_columns(
    table: pd.DataFrame, roles: Mapping[Any, ColumnRole], target: Target
) -> list[pd.Series]:
    """Return the columns that identify a row's group, by name or by determining the target.

    Those that leak most come first. The others are added while the groups can still be split.
    """
    codes = np.unique(target.y, return_inverse=True)[1]
    is_regression = not target.is_classification
    id_names = {name for name in table if GROUP_NAME_PATTERN.search(convert_to_words(name))}
    ratios = {}
    for name, column in table.items():
        # A target that follows a feature closely is no leak, so there only equal values count.
        ratio = _compute_explained_ratio(column, codes, name in id_names and is_regression)
        is_id = ratio >= DETERMINING_RATIO and (
            name in id_names or _acts_as_id(column, table, roles, target)
        )
        if is_id or roles[name].kind == ColumnKind.GROUP:
            ratios[name] = min(ratio, DETERMINING_RATIO)

    selected: list[pd.Series] = []
    for name in sorted(ratios, key=lambda name: (-ratios[name], name not in id_names)):
        column = table[name]
        is_subject = bool(SUBJECT_ID_PATTERN.search(convert_to_words(name)))
        groups = merge_groups([*selected, column])
        # The first true ID is held out however few values it has. Others must allow default folds.
        is_first_id = name in id_names and not selected and column.count() > len(column) / 2
        is_leak = is_first_id and (is_subject or ratios[name] >= DETERMINING_RATIO)
        # Two classes must each have one group for training and another for testing.
        can_train = is_regression or (pd.Series(groups).groupby(codes).nunique() > 1).sum() > 1
        if can_train and (is_leak or _can_split(groups)):
            if not selected or is_nominal(column, roles[name]):
                selected.append(column)
        elif is_leak and (is_subject or groups.max() > codes.max()):  # else it encodes the classes
            text = (
                t"{quote_name(name)} has {column.nunique():,} values, too few to train and test "
                t"each class on different ones. Add more, or accept the leak with {SHUFFLE_OPTION}."
            )
            raise UserError(Message(text, code="too-few-groups"))
    return selected


def is_nominal(column: pd.Series, role: ColumnRole) -> bool:
    """Return whether the values only name a group, as 1, 2, 3 do. A weight also describes it."""
    if role.kind != ColumnKind.NUMBER or GROUP_NAME_PATTERN.search(convert_to_words(column.name)):
        return True
    values = np.unique(column.dropna().to_numpy(float))
    return bool(values[0] % 100 in (0, 1) and (np.diff(values) == 1).all())


def merge_groups(groupings: list[Any]) -> np.ndarray:
    """Return groups such that rows that are together in any of `groupings` stay together."""
    groups = _factorize(groupings[0])
    n_rows = len(groups)
    for grouping in groupings[1:]:
        edges = groups, n_rows + _factorize(grouping)
        graph = sparse.coo_array((np.ones(n_rows), edges), (2 * n_rows, 2 * n_rows))
        groups = _factorize(connected_components(graph, directed=False)[1][groups])
    return groups


def _acts_as_id(
    column: pd.Series, table: pd.DataFrame, roles: Mapping[Any, ColumnRole], target: Target
) -> bool:
    """Return whether `column` determines the target as an ID would, and not as a cause."""
    sizes = np.bincount(_factorize(column))
    if len(column) - len(sizes) < MIN_REPEATED_ROWS or np.median(sizes) < 2:
        return False
    role = roles[column.name]
    is_code = is_nominal(column, role) and target.is_classification
    if role.kind == ColumnKind.NUMBER and not is_code:
        # Adjacent values of a cause have similar targets. For an ID, the mean squared difference
        # is twice the variance.
        mean_ranks = pd.Series(target.y).rank().groupby(column).mean()
        if (mean_ranks.diff() ** 2).mean() < mean_ranks.var():
            return False
    if len(sizes) >= 2 * MIN_GROUP_COUNT:
        return True
    # So few values may be a category, unless the rows of each also have similar features.
    numeric = table[[name for name in table if roles[name].kind == ColumnKind.NUMBER]]
    ranks = _rank_features(numeric.drop(columns=column.name, errors="ignore")).fillna(0).to_numpy()
    ratios = [_compute_explained_ratio(column, feature, is_numeric=True) for feature in ranks.T]
    return bool(ratios) and bool(np.median(ratios) > 0.5)


def _compute_explained_ratio(column: pd.Series, y: np.ndarray, is_numeric: bool) -> float:
    """Return 1 − (dispersion of `y` among rows with equal `column`) / (total dispersion).

    The dispersion is the variance if `is_numeric`, and otherwise the Gini impurity.

    >>> _compute_explained_ratio(pd.Series([*"aabb"]), np.array([0, 0, 1, 1]), is_numeric=False)
    1.0
    """

    def compute_dispersion(groups: np.ndarray) -> float:
        sizes = np.bincount(groups)
        if is_numeric:
            losses = (y - (np.bincount(groups, y) / sizes)[groups]) ** 2
        else:
            cells = _factorize(groups + len(sizes) * y)
            losses = 1 - np.bincount(cells)[cells] / sizes[groups]
        return float(losses.sum()) / (len(y) - len(sizes))

    is_observed = column.notna().to_numpy()
    y = y[is_observed]
    groups = _factorize(column.to_numpy()[is_observed])
    if len(groups) == groups.max(initial=-1) + 1:  # no value repeats
        return 0.0
    total = compute_dispersion(np.zeros_like(groups))
    return 1 - compute_dispersion(groups) / total if total else 0.0


def _can_split(groups: np.ndarray) -> bool:
    """Return whether the groups are numerous and balanced enough for the default folds."""
    sizes = np.unique(groups, return_counts=True)[1]
    return len(sizes) >= MIN_GROUP_COUNT and bool(sizes.max() <= len(groups) / 2)


def parse_times(column: pd.Series) -> pd.Series:
    """Convert the user's time column to values that sort chronologically."""
    if column.dtype.kind in "iufMm":
        return column
    candidates = parse_time_candidates(column, "date")
    require(
        any(times.count() for times in candidates),
        f"{quote_name(column.name)} has neither dates nor numbers, so it cannot be the time.",
    )
    return max(candidates, key=lambda times: (times.count(), _is_sorted(times.dropna())))


def find_time_column(table: pd.DataFrame, features: pd.DataFrame) -> pd.Series | None:
    """Return the dates by which the rows are sorted, or along which `features` drift."""
    if (times := find_time_order(table)) is not None and not _is_cohort_year(times, table):
        return times
    for name, column in table.items():  # a series that was shuffled, or sorted by location
        for times in parse_time_candidates(column, convert_to_words(name)):
            ordered = features.drop(columns=name, errors="ignore").iloc[times.rank().argsort()]
            autocorrelation = _compute_autocorrelation(_rank_features(ordered)).median()
            if times.notna().mean() >= 0.9 and autocorrelation > SERIES_AUTOCORRELATION:
                return times
    return None


def _is_cohort_year(times: pd.Series, table: pd.DataFrame) -> bool:
    """Return whether `times` is a year that many independent rows share, such as a model year."""
    is_year = times.dtype.kind in "iuf" and times.max() < 3000
    has_calendar = any(CALENDAR_NAME.search(convert_to_words(name)) for name in table)
    return is_year and len(times) >= 10 * times.nunique() and not has_calendar


def detect_row_order(features: pd.DataFrame, target: Target) -> tuple[np.ndarray | None, bool]:
    """Return the runs of similar consecutive rows, if any, and whether the rows are a series.

    Rows stored by group jump between groups, and a time series does not jump. Rows that are sorted
    by the target are autocorrelated for that reason alone.
    """
    y = pd.Series(target.y)
    ranks = _rank_features(features)
    is_stored_by_target = (y != y.shift()).sum() <= 2 * y.nunique() < len(y)
    if is_stored_by_target and target.is_classification:
        ranks -= ranks.groupby(y).transform("mean")
    elif _is_sorted(y):
        return None, False
    autocorrelation = _compute_autocorrelation(ranks)
    if not autocorrelation.median() > RUN_AUTOCORRELATION:
        return None, False
    if _can_split(runs := _label_runs(ranks.loc[:, autocorrelation > RUN_AUTOCORRELATION])):
        return runs, False
    return None, bool(autocorrelation.median() > SERIES_AUTOCORRELATION and not is_stored_by_target)


def _compute_autocorrelation(ranks: pd.DataFrame) -> pd.Series:
    """Return each feature's lag-1 autocorrelation, or 0 if sorting or a design explains it."""
    is_continuous = ranks.nunique() > 20  # a designed grid repeats its few values in runs
    if len(ranks) < 30 or any(_is_sorted(ranks[name]) for name in ranks.columns[is_continuous]):
        return pd.Series(0.0, ranks.columns)
    # Half the mean squared difference over the variance is one minus the correlation.
    return (1 - (ranks.diff() ** 2).mean() / (2 * ranks.var())).fillna(0) * is_continuous


def _label_runs(ranks: pd.DataFrame) -> np.ndarray:
    """Number the runs of similar rows. A single outlier does not end a run."""
    distances = [(ranks.diff(lag) ** 2 / (2 * ranks.var())).mean(axis=1) for lag in (1, 2)]
    jumps = pd.concat([*distances, distances[1].shift(-1)], axis=1).min(axis=1)
    return (jumps > MIN_RUN_JUMP).cumsum().to_numpy()


def _rank_features(features: pd.DataFrame) -> pd.DataFrame:
    """Return the first 50 features as ranks, which are robust to units and outliers."""
    return features.iloc[:, :50].rank().reset_index(drop=True)


def _factorize(values: Any) -> np.ndarray:
    """Return an integer for each distinct value, and one for all missing values."""
    array = np.asarray(values)
    if array.dtype == object:  # it may hold lists, which are unhashable
        array = np.array([*map(str, array)], object)
    return pd.factorize(array, use_na_sentinel=False)[0]


def _is_sorted(column: pd.Series) -> bool:
    return column.is_monotonic_increasing or column.is_monotonic_decreasing
