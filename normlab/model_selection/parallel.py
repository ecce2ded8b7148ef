"""Run one experiment's work in parallel, on the cores that other experiments do not use."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar

lazy from joblib import Parallel, delayed, parallel_config

AVAILABLE_JOBS = ContextVar("AVAILABLE_JOBS", default=1)  # set by `normlab run`


def map_parallel[T, R](function: Callable[[T], R], items: Sequence[T], n_jobs: int) -> list[R]:
    """Apply `function` to each item. The results are bit-identical for any `n_jobs`."""
    if n_jobs == 1:
        return [function(item) for item in items]
    with parallel_config("loky", inner_max_num_threads=1):
        return Parallel(n_jobs, batch_size=1)(delayed(function)(item) for item in items)
