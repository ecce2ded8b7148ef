"""Time `normlab.compare` against GridSearchCV, and on ten times the rows. Print Markdown.

Both get the same folds, models and cores. GridSearchCV gets the scikit-learn equivalent of each
scaler, and does not refit. Worker processes are started before timing begins.
"""

import os
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.pipeline import Pipeline

import normlab
from normlab.advisor.config import CompareConfig

MODELS = {name: model for name, [model] in CompareConfig().make_models("classification").items()}


def make_sklearn_scalers(folds: list) -> dict[str, Any]:
    n_train = min(len(train) for train, _ in folds)
    return {
        "none": "passthrough",
        "standard": preprocessing.StandardScaler(),
        "minmax": preprocessing.MinMaxScaler(),
        "maxabs": preprocessing.MaxAbsScaler(),
        "robust": preprocessing.RobustScaler(),
        "unit": preprocessing.Normalizer(),
        "quantile": preprocessing.QuantileTransformer(n_quantiles=min(1000, n_train)),
        "yeojohnson": preprocessing.PowerTransformer(),
    }


def simulate_dataset(n_samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Return twenty features whose scales differ by a factor of up to 10,000."""
    X, y = make_classification(n_samples, 20, n_informative=8, random_state=1)
    return X * np.logspace(-1, 3, 20), y


def run_compare(
    X: np.ndarray, y: np.ndarray, folds: list, n_jobs: int, scalers: dict | None = None
) -> np.ndarray:
    comparison = normlab.compare(X, y, scalers=scalers, models=MODELS, cv=folds, n_jobs=n_jobs)
    return comparison.summary["mean"].to_numpy()


def run_grid_search(X: np.ndarray, y: np.ndarray, folds: list, n_jobs: int) -> np.ndarray:
    grid = {"model": list(MODELS.values()), "scaler": list(make_sklearn_scalers(folds).values())}
    pipeline = Pipeline([("scaler", "passthrough"), ("model", MODELS["knn"])])
    search = GridSearchCV(pipeline, grid, cv=folds, n_jobs=n_jobs, refit=False)
    return search.fit(X, y).cv_results_["mean_test_score"]


def time_call(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """Return the elapsed seconds and the result."""
    start = perf_counter()
    result = function(*arguments)
    return perf_counter() - start, result


def print_speedup(
    name: str, X: np.ndarray, y: np.ndarray, n_repeats: int, n_jobs: int, n_runs: int
) -> None:
    """Print a row with the best times of `n_runs` interleaved runs."""
    folds = list(RepeatedStratifiedKFold(n_repeats=n_repeats, random_state=0).split(X, y))
    # With scikit-learn's scalers, the speed-up comes only from sharing work between pairs.
    run_with_sklearn_scalers = partial(run_compare, scalers=make_sklearn_scalers(folds))
    functions = run_compare, run_grid_search, run_with_sklearn_scalers
    runs = [[time_call(run, X, y, folds, n_jobs) for run in functions] for _ in range(n_runs)]
    seconds = np.array([[elapsed for elapsed, _ in run] for run in runs])
    compare_time, search_time, sklearn_scalers_time = seconds.min(axis=0)
    (_, compare_scores), (_, search_scores), _ = runs[0]
    print(
        f"| {name} | {len(folds)} | {n_jobs} | {compare_time:.2f} s | {search_time:.2f} s "
        f"| {search_time / compare_time:.1f}x | {search_time / sklearn_scalers_time:.1f}x "
        f"| {abs(compare_scores - search_scores).max():.4f} |",
        flush=True,
    )


def print_growth(label: str, sizes: tuple[int, int], **options: Any) -> None:
    """Print a row with the time and the peak memory at two sample sizes."""
    seconds, peaks = [], []
    for n_samples in sizes:
        run = partial(normlab.compare, *simulate_dataset(n_samples), **options)
        seconds.append(time_call(run)[0])
        tracemalloc.start()  # a second run, since tracing slows Python down
        run()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    print(
        f"| {label} | {sizes[0]:,} to {sizes[1]:,} | {seconds[0]:.1f} to {seconds[1]:.1f} s "
        f"({seconds[1] / seconds[0]:.1f}x) | {peaks[0]:.0f} to {peaks[1]:.0f} MB "
        f"({peaks[1] / peaks[0]:.1f}x) |",
        flush=True,
    )


def main() -> None:
    warnings.simplefilter("ignore")  # GridSearchCV warns each time unscaled logistic hits max_iter
    n_cores = min(2, os.cpu_count() or 1)
    wine = load_wine(return_X_y=True)
    cancer = load_breast_cancer(return_X_y=True)
    print(f"Eight scalers and {', '.join(MODELS)}.\n")
    print(
        "| dataset | folds | cores | compare | GridSearchCV | speed-up "
        "| speed-up with scikit-learn's scalers | largest difference in a mean score |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for n_jobs in sorted({1, n_cores}):
        for run in run_compare, run_grid_search:  # warm-up
            run(*wine, list(RepeatedStratifiedKFold(n_repeats=1).split(*wine)), n_jobs)
        print_speedup("wine", *wine, n_repeats=2, n_jobs=n_jobs, n_runs=2)
        print_speedup("breast cancer", *cancer, n_repeats=2, n_jobs=n_jobs, n_runs=1)
    simulated = simulate_dataset(5000)
    print_speedup("5,000 simulated rows", *simulated, n_repeats=1, n_jobs=n_cores, n_runs=1)

    print("\n| compare, on one core | rows | time | peak memory |\n|---|--:|--:|--:|")
    options = {"models": ["logistic", "bayes"], "cv": 3}
    print_growth("logistic and bayes on every row, 3 folds", (5000, 50_000), **options)
    print_growth("default models, which sample; 2 scalers", (10_000, 100_000), scalers=["standard"])


if __name__ == "__main__":
    main()
