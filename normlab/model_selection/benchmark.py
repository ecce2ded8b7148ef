"""Score models and scalers on many datasets. The unit of evidence is a dataset, not a split.

A score depends only on its dataset, model, scaler, split and seed, so experiments agree wherever
their variants overlap.
"""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone, is_clusterer
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from normlab.datasets import Dataset
from normlab.errors import require
from normlab.model_selection.models import make_model
from normlab.model_selection.parallel import map_parallel
from normlab.model_selection.splitters import Split
from normlab.model_selection.targets import get_target
from normlab.scalers import make_scaler

N_FOLDS = 5
MAX_TRAIN_SAMPLES = 300  # for speed. A test shows that the mean gains hardly depend on it.
N_TARGET_BINS = 3  # a numeric target's quantile bins, for stratification and to score clusters
TIE_MARGIN = 1.0  # in percentage points. A smaller difference counts as a tie.

type ScalerSpecs = Iterable[str] | Mapping[str, Any]  # names, or label -> name or transformer
type ScoreRow = tuple[str, str, str, int, float]


def score_datasets(
    datasets: Iterable[Dataset],
    models: Iterable[str],
    scalers: ScalerSpecs,
    seed: int,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Return the test score of each dataset, model, scaler and split.

    The score is accuracy, R² for regression, or the adjusted Rand index for clustering.
    Workers take a second or two to start, so `n_jobs > 1` helps only a long job.
    """
    specs = scalers if isinstance(scalers, Mapping) else {name: name for name in scalers}
    transformers = {
        label: make_scaler(spec) if isinstance(spec, str) else spec for label, spec in specs.items()
    }
    models = list(models)

    def score_dataset(dataset: Dataset) -> list[ScoreRow]:
        # A default model may not converge on raw features, and that counts in its score.
        with (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            config_context(assume_finite=True, skip_parameter_validation=True),
        ):
            return list(_iterate_scores(dataset, models, transformers, seed))

    rows = [*scores for scores in map_parallel(score_dataset, list(datasets), n_jobs)]
    return pd.DataFrame(rows, columns=["table", "model", "scaler", "split", "score"])


def _iterate_scores(
    dataset: Dataset, models: list[str], scalers: Mapping[str, Any], seed: int
) -> Iterator[ScoreRow]:
    X = dataset.X.to_numpy(float)
    strata = compute_strata(dataset)
    is_regression = dataset.task == "regression"
    y = np.asarray(dataset.y, dtype=float) if is_regression else strata
    has_tuning = any(name.startswith("tuned") for name in models)  # it holds out a third
    for split, (train, test) in enumerate(make_stratified_folds(strata, seed)):
        require(
            is_regression or np.ptp(y[train[: 2 * len(train) // 3] if has_tuning else train]) > 0,
            f"A class of {dataset.name} is so rare that a split's {len(train)} training samples "
            "may lack it. Use a subsample in which it is more frequent.",
        )
        # SVR's epsilon assumes a target of unit scale, whichever scaler the features get.
        target = (y - y[train].mean()) / (y[train].std() or 1) if is_regression else y
        for label, scaler in scalers.items():
            fitted_scaler = clone(scaler).fit(X[train])
            X_train = fitted_scaler.transform(X[train])
            X_test = fitted_scaler.transform(X[test])
            for name in models:
                model = make_model(name, X_train, strata.max() + 1, is_regression, seed)
                predictions = model.fit(X_train, target[train]).predict(X_test)
                if is_clusterer(model):
                    score = adjusted_rand_score(strata[test], predictions)
                elif is_regression:  # over the variance of all samples, as a small fold's is noisy
                    score = 1 - np.mean((predictions - target[test]) ** 2) / target.var()
                else:
                    score = np.mean(predictions == target[test])
                yield dataset.name, name, label, split, float(score)


def make_stratified_folds(strata: np.ndarray, seed: int) -> list[Split]:
    """Assign each stratum's shuffled samples to folds round-robin. Training sets are subsampled."""
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    tests = [order[fold::N_FOLDS] for fold in range(N_FOLDS)]
    return [
        (rng.permutation(np.setdiff1d(order, test))[:MAX_TRAIN_SAMPLES], test) for test in tests
    ]


def compute_strata(dataset: Dataset) -> np.ndarray:
    """Return each sample's class index, or its quantile bin if the target is numeric."""
    y = np.asarray(get_target(dataset))
    if dataset.task == "regression":
        y = np.digitize(y, np.quantile(y, np.arange(1, N_TARGET_BINS) / N_TARGET_BINS))
    return np.unique(y, return_inverse=True)[1]


def discretize_target(dataset: Dataset) -> Dataset:
    """Return `dataset` with its strata as classes, so that every score is an accuracy."""
    return replace(dataset, y=pd.Series(compute_strata(dataset)), task="classification")


def compute_gains_by_dataset(
    scores: pd.DataFrame, scaler: str = "standard", baseline: str = "none"
) -> pd.DataFrame:
    """Return `scaler` minus `baseline` in percentage points, by dataset (rows) and model."""
    return _compute_gains(scores, scaler, baseline, index="table")


def compute_gains_by_split(
    scores: pd.DataFrame, scaler: str = "standard", baseline: str = "none"
) -> pd.DataFrame:
    """Return the gains with a row for each split. They are evidence about these datasets only."""
    return _compute_gains(scores, scaler, baseline, index="split")


def compute_repeated_gains(
    scores: pd.DataFrame, scaler: str = "standard", baseline: str = "none"
) -> pd.DataFrame:
    """Return the gains for an interval: by dataset, or by split if there is only one dataset."""
    index = "table" if scores["table"].nunique() > 1 else "split"
    return _compute_gains(scores, scaler, baseline, index)


def _compute_gains(scores: pd.DataFrame, scaler: str, baseline: str, index: str) -> pd.DataFrame:
    scaler_scores, baseline_scores = (
        scores[scores["scaler"] == name].pivot_table("score", index, "model", sort=False)
        for name in (scaler, baseline)
    )
    gains = 100 * (scaler_scores - baseline_scores.reindex_like(scaler_scores))
    # Round, so that equal scores differ by exactly 0 and a gain of 1 does not exceed 1.
    return gains.dropna(axis="columns").round(9)
