"""Time the scalers against scikit-learn's, and print Markdown tables.

    python benchmarks/scalers.py                  all dense and sparse cases: 4 minutes
    python benchmarks/scalers.py --scaler robust --shape 230x7 --shape sparse --cases
    python benchmarks/scalers.py --growth         every scaler at n and 10n samples

Each shape is timed as an array and a DataFrame, in float64 and float32, with and without missing
values. From a million values up, `quantile` gets two of those forms and `yeojohnson` one, because
scikit-learn takes up to a minute on each; --every-form runs them all. Times are wall-clock minima
over interleaved repeats. Memory is the peak in `fit_transform`, divided by the output size.
"""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from itertools import product
from statistics import geometric_mean
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn
import typer
from scipy import sparse
from sklearn import preprocessing

from normlab import SCALERS, make_scaler

SKLEARN_SCALERS: dict[str, Callable[[int], Any]] = {  # defaults, given n_samples
    "standard": lambda n_samples: preprocessing.StandardScaler(),
    "minmax": lambda n_samples: preprocessing.MinMaxScaler(),
    "maxabs": lambda n_samples: preprocessing.MaxAbsScaler(),
    "robust": lambda n_samples: preprocessing.RobustScaler(),
    "unit": lambda n_samples: preprocessing.Normalizer(),
    "quantile": lambda n_samples: preprocessing.QuantileTransformer(
        n_quantiles=min(n_samples, 1000)
    ),
    "yeojohnson": lambda n_samples: preprocessing.PowerTransformer(),
}
SHAPES = ["150x4", "230x7", "10000x20", "25000x14", "700x1500", "2000x5000", "1000000x20"]
SPARSE_SHAPES = {(300, 40): 0.2, (20_000, 2_000): 0.01, (100_000, 50): 0.1}  # the density
SPARSE_PARAMETERS: dict[str, dict[str, bool]] = {
    "standard": {"with_mean": False},
    "maxabs": {},
    "robust": {"with_centering": False},
    "unit": {},
    "quantile": {},
}
METHODS = ["fit_transform", "transform"]
LARGE_SIZE = 10**6  # from this many values, memory is reported and slow cases are omitted


class InputForm(NamedTuple):
    is_dataframe: bool
    dtype: str
    has_missing: bool

    def __str__(self) -> str:
        container = "DataFrame" if self.is_dataframe else "array"
        return f"{container}, {self.dtype}{', missing values' * self.has_missing}"


FORMS = [InputForm(*form) for form in product([False, True], ["float64", "float32"], [False, True])]
LARGE_INPUT_FORMS = {"quantile": [FORMS[0], FORMS[7]], "yeojohnson": [FORMS[0]]}


class Timing(NamedTuple):
    """The seconds that one method takes in each library."""

    normlab: float
    sklearn: float


class BenchmarkCase(NamedTuple):
    scaler: str
    shape: str
    form: str
    copy_time: float  # seconds
    times: dict[str, Timing]  # by method
    memory: float | None = None

    def __str__(self) -> str:
        return f"{self.scaler}, {self.shape}, {self.form}"

    def compute_speedup(self, method: str) -> float:
        return self.times[method].sklearn / self.times[method].normlab


def make_dataset(n_samples: int, n_features: int) -> np.ndarray:
    """Return positive, skewed features with different scales."""
    rng = np.random.default_rng(0)
    return rng.lognormal(sigma=0.5, size=(n_samples, n_features)) * rng.uniform(0.1, 10, n_features)


def convert_to_form(X: np.ndarray, form: InputForm) -> Any:
    X = X.astype(form.dtype)
    if form.has_missing:
        X[np.random.default_rng(1).random(X.shape, "f") < 0.05] = np.nan
    if form.is_dataframe:
        return pd.DataFrame(np.asfortranarray(X), columns=[f"c{j}" for j in range(X.shape[1])])
    return X


def measure_times(X: Any, *calls: Callable[[Any], Any]) -> list[float]:
    """Return each call's minimum time. Interleave for 60 ms, and three repeats if within 1 s."""
    min_times = [np.inf] * len(calls)
    n_repeats = 0
    start_time = time.perf_counter()
    while time.perf_counter() - start_time < (1 if n_repeats < 3 else 0.06):
        n_repeats += 1
        for k, call in enumerate(calls):
            call_start_time = time.perf_counter()
            call(X)
            min_times[k] = min(min_times[k], time.perf_counter() - call_start_time)
    return min_times


def compare_times(name: str, X: Any, **params: bool) -> tuple[float, dict[str, Timing]]:
    """Return the time of `X.copy()`, and both libraries' times for each of the METHODS."""
    scaler = make_scaler(name, **params)
    reference = SKLEARN_SCALERS[name](X.shape[0]).set_params(**params)
    (copy_time,) = measure_times(X, lambda X: X.copy())
    return copy_time, {
        method: Timing(*measure_times(X, getattr(scaler, method), getattr(reference, method)))
        for method in METHODS
    }


def measure_peak_bytes(name: str, X: Any) -> int:
    tracemalloc.start()
    make_scaler(name).fit_transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure_dense(names: list[str], shape: str, every_form: bool) -> Iterator[BenchmarkCase]:
    n_samples, n_features = map(int, shape.split("x"))
    X_base = make_dataset(n_samples, n_features)
    is_large = n_samples * n_features >= LARGE_SIZE
    for form in FORMS:
        X = convert_to_form(X_base, form)
        for name in names:
            if name == "unit" and form.has_missing:  # scikit-learn rejects NaN here
                continue
            if is_large and not every_form and form not in LARGE_INPUT_FORMS.get(name, FORMS):
                continue
            memory = measure_peak_bytes(name, X) / np.asarray(X).nbytes if is_large else None
            yield BenchmarkCase(name, shape, str(form), *compare_times(name, X), memory)


def measure_sparse(names: list[str]) -> Iterator[BenchmarkCase]:
    for (shape, density), sparse_format, dtype in product(
        SPARSE_SHAPES.items(), ["csr", "csc"], ["float64", "float32"]
    ):
        X = sparse.random_array(shape, density=density, format=sparse_format, dtype=dtype, rng=0)
        for name in (name for name in names if name in SPARSE_PARAMETERS):
            times = compare_times(name, X, **SPARSE_PARAMETERS[name])
            yield BenchmarkCase(name, "{}x{}".format(*shape), f"{sparse_format}, {dtype}", *times)


def print_table(title: str, rows: list[dict[str, Any]]) -> None:
    print(f"\n### {title}\n")
    for cells in [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]:
        print("| " + " | ".join(map(str, cells)) + " |")


def format_milliseconds(duration: float) -> str:
    return f"{float(f'{duration * 1000:.3g}'):,g}"


def format_case(case: BenchmarkCase) -> dict[str, str]:
    row = {"scaler": case.scaler, "input": f"{case.shape}, {case.form}"}
    row["copy"] = format_milliseconds(case.copy_time)
    for method, (normlab_time, sklearn_time) in case.times.items():
        row |= {
            method: format_milliseconds(normlab_time),
            f"scikit-learn's {method}": format_milliseconds(sklearn_time),
        }
        row[f"{method} speed-up"] = f"{case.compute_speedup(method):.2f}×"
    return row


def summarize_cases(label: str, cases: list[BenchmarkCase]) -> dict[str, Any]:
    row: dict[str, Any] = {"": label, "cases": len(cases)}
    for method in METHODS:
        ratios = [case.compute_speedup(method) for case in cases]
        worst = cases[int(np.argmin(ratios))]
        row[f"{method}, geometric mean"] = f"{geometric_mean(ratios):.1f}×"
        row[f"worst {method}"] = f"{min(ratios):.2f}× ({worst})"
    memory = [case.memory for case in cases if case.memory]
    return row | {"peak memory / output, large inputs": f"{max(memory):.2f}" if memory else "–"}


def print_comparison(names: list[str], shapes: list[str], every_form: bool, list_all: bool) -> None:
    dense_cases = [
        case
        for shape in shapes
        if shape != "sparse"
        for case in measure_dense(names, shape, every_form)
    ]
    sparse_cases = list(measure_sparse(names)) if "sparse" in shapes else []
    groups = {name: [case for case in dense_cases if case.scaler == name] for name in names}
    groups |= {shape: [case for case in dense_cases if case.shape == shape] for shape in shapes}
    groups |= {"**all dense**": dense_cases, "**all sparse**": sparse_cases}
    rows = [summarize_cases(label, group) for label, group in groups.items() if group]
    print_table(f"Speed-up over scikit-learn {sklearn.__version__}", rows)
    default_cases = [
        case for case in dense_cases if case.shape == SHAPES[-1] and case.form == str(FORMS[0])
    ]
    if listed_cases := dense_cases + sparse_cases if list_all else default_cases:
        print_table("Milliseconds", [format_case(case) for case in listed_cases])


def measure_growth(name: str, datasets: list[np.ndarray]) -> dict[str, str]:
    small_time, large_time = (
        measure_times(X, make_scaler(name).fit_transform)[0] for X in datasets
    )
    small_peak, large_peak = (measure_peak_bytes(name, X) for X in datasets)
    return {
        "scaler": name,
        f"{len(datasets[0]):,} samples, ms": format_milliseconds(small_time),
        f"{len(datasets[1]):,} samples, ms": format_milliseconds(large_time),
        "time ratio": f"{large_time / small_time:.1f}×",
        "memory ratio": f"{large_peak / small_peak:.1f}×",
        "peak memory / output": f"{large_peak / datasets[1].nbytes:.2f}",
    }


def main(
    scaler: Annotated[list[str] | None, typer.Option(help="Only these scalers.")] = None,
    shape: Annotated[
        list[str] | None, typer.Option(help="Only these, as ROWSxCOLUMNS or sparse.")
    ] = None,
    growth: Annotated[bool, typer.Option("--growth", help="Time n and 10n samples.")] = False,
    cases: Annotated[bool, typer.Option("--cases", help="List every case.")] = False,
    every_form: Annotated[bool, typer.Option("--every-form", help="Omit no slow case.")] = False,
) -> None:
    if not growth:
        print_comparison(
            scaler or list(SKLEARN_SCALERS), shape or [*SHAPES, "sparse"], every_form, cases
        )
        return
    for size in shape or ["100000x20"]:
        n_samples, n_features = map(int, size.split("x"))
        datasets = [make_dataset(n_samples, n_features), make_dataset(10 * n_samples, n_features)]
        rows = [measure_growth(name, datasets) for name in scaler or SCALERS]
        print_table(f"fit_transform of {n_features} features, at ten times the samples", rows)


if __name__ == "__main__":
    typer.run(main)
