"""Compare predictions from raw and standardized principal components, for several counts."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
import pandas as pd
from sklearn import config_context

from normlab.datasets import Dataset
from normlab.learning.pca import compute_principal_components
from normlab.model_selection.benchmark import compute_strata, make_stratified_folds
from normlab.model_selection.cross_validation import scale_split
from normlab.model_selection.models import make_unregularized_model

FIXED_COMPONENT_COUNTS = frozendict({"1 component": 1, "2 components": 2, "3 components": 3})
MIN_EXPLAINED_VARIANCE = 0.95  # a common rule keeps enough components to exceed this ratio
VARIANCE_RULE = f"{MIN_EXPLAINED_VARIANCE:.0%} of the variance"
# Under that rule, raw and standardized PCA differ in both the directions and the number of
# components. These ablations give raw PCA the standardized number, or the standardized directions.
SAME_COUNT = "same number"
SAME_DIRECTIONS = "same directions"


def count_required_components(explained_variance_ratio: np.ndarray) -> int:
    """Return the number of components needed to exceed `MIN_EXPLAINED_VARIANCE`.

    >>> count_required_components(np.array([0.7, 0.2, 0.06, 0.04]))
    3
    """
    return int((explained_variance_ratio.cumsum() <= MIN_EXPLAINED_VARIANCE).sum()) + 1


def measure_pca_gains(datasets: Iterable[Dataset], seed: int) -> pd.DataFrame:
    """Return the component counts and the gain from standardization, by dataset, fold and rule.

    The gain is in percentage points of accuracy or R².
    """
    with config_context(assume_finite=True, skip_parameter_validation=True):
        rows = [
            (dataset.name, dataset.shared_unit, fold, *comparison)
            for dataset in datasets
            for fold, (train, test) in enumerate(
                make_stratified_folds(compute_strata(dataset), seed)
            )
            for comparison in _compare_on_split(dataset, train, test)
        ]
    columns = ["table", "shared_unit", "split", "kept", "raw", "standardized", "gain"]
    return pd.DataFrame(rows, columns=columns).round(4)


def _compare_on_split(
    dataset: Dataset, train: np.ndarray, test: np.ndarray
) -> Iterator[tuple[str, int, int, float]]:
    """Yield each rule, its raw and standardized component counts, and the gain."""
    X = dataset.X.to_numpy(float)
    is_regression = dataset.task == "regression"
    y = np.asarray(dataset.y, dtype=float) if is_regression else compute_strata(dataset)
    projections = {}
    required_counts = {}
    for scaler in ("none", "standard"):
        X_train, X_test = scale_split(scaler, X[train], X[test])
        explained_variance_ratio, components = compute_principal_components(X_train)
        projections[scaler] = X_train @ components.T, X_test @ components.T
        required_counts[scaler] = count_required_components(explained_variance_ratio)

    @cache
    def compute_score(scaler: str, n_components: int) -> float:
        Z_train, Z_test = (Z[:, :n_components] for Z in projections[scaler])
        y_pred = make_unregularized_model(is_regression).fit(Z_train, y[train]).predict(Z_test)
        losses = (y_pred - y[test]) ** 2 / y.var() if is_regression else y_pred != y[test]
        return 100 * (1 - losses.mean())

    n_raw = required_counts["none"]
    n_standard = required_counts["standard"]
    max_count = X.shape[1] - 1  # with every component, both scalers would give the same model
    counts = {rule: (min(count, max_count),) * 2 for rule, count in FIXED_COMPONENT_COUNTS.items()}
    counts[VARIANCE_RULE] = n_raw, n_standard
    counts[SAME_COUNT] = n_standard, n_standard
    for rule, (raw_count, standard_count) in counts.items():
        gain = compute_score("standard", standard_count) - compute_score("none", raw_count)
        yield rule, raw_count, standard_count, gain
    gain = compute_score("standard", n_standard) - compute_score("standard", n_raw)
    yield SAME_DIRECTIONS, n_raw, n_standard, gain
