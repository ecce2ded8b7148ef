"""Time `read_table` and `normlab scale` beside pandas, on simulated tables. Prints Markdown.

Each time is the minimum of up to five runs. pandas reads on several cores, so ratios are given for
both wall-clock and CPU time. pandas receives the options that each file needs.
"""

import contextlib
import io
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from normlab import read_table
from normlab.cli import app

type Job = Callable[[], object]

UNTIDY_FORMAT = {"sep": ";", "decimal": ",", "na_rep": "?", "encoding": "cp1252", "index": False}

# Under this memory limit pandas loads, but the oversized file would not fit.
OVERSIZED_FILE_SCRIPT = """
import resource, sys, time
from normlab import read_table
resource.setrlimit(resource.RLIMIT_DATA, (500_000_000,) * 2)
start = time.process_time()
try:
    read_table(sys.argv[1])
except ValueError as error:
    print(f"rejected in {1000 * (time.process_time() - start):.1f} ms:", str(error).split(". ")[1])
"""


def simulate_table(n_rows: int, n_features: int) -> pd.DataFrame:
    """Return an ID, a category, and features whose scales span six orders of magnitude."""
    rng = np.random.default_rng(1)
    numbers = rng.normal(size=(n_rows, n_features)) * np.logspace(-1, 5, n_features)
    frame = pd.DataFrame(numbers.round(4)).add_prefix("x")
    frame.insert(0, "city", rng.choice(["Oslo", "Köln", "Lima", "São Paulo"], n_rows))
    frame.insert(0, "id", np.arange(n_rows))
    return frame


# Each write_* function saves `frame`, and returns the pandas call that reads the file.
def write_clean(path: Path, frame: pd.DataFrame) -> Job:
    frame.to_csv(path, index=False)
    return partial(pd.read_csv, path)


def write_with_text(path: Path, frame: pd.DataFrame) -> Job:
    """Add a unique name and time to each row, and a last column with missing values."""
    times = pd.date_range("2020-01-01", periods=len(frame), freq="min")
    names = "Smith, no. " + frame["id"].astype(str)
    return write_clean(
        path, frame.assign(name=names, time=times, last=frame["x1"].where(frame.x1 > 0))
    )


def write_untidy(path: Path, frame: pd.DataFrame) -> Job:
    """Use a title, semicolons, decimal commas, ? for missing, Windows-1252 and a footnote."""
    path.write_bytes(b"Survey\n\n")
    frame.assign(x0=frame["x0"].where(frame.x1 > 0)).to_csv(path, mode="a", **UNTIDY_FORMAT)
    with path.open("ab") as file:
        file.write(b"\nSource: simulated\n")
    options = {"sep": ";", "decimal": ",", "na_values": "?", "encoding": "cp1252", "skiprows": 2}
    return partial(pd.read_csv, path, low_memory=False, **options)


def write_money(path: Path, frame: pd.DataFrame) -> Job:
    """Format two columns as $1,234.50, which pandas reads as text and then must convert."""
    write_clean(
        path, frame.assign(**{x: frame[x].abs().map("${:,.2f}".format) for x in ["x8", "x9"]})
    )
    return lambda: pd.read_csv(path)[["x8", "x9"]].replace("[$,]", "", regex=True).astype(float)


def write_workbook(path: Path, frame: pd.DataFrame) -> Job:
    frame.to_excel(path, index=False)
    return partial(pd.read_excel, path, engine="calamine")


def scale_with_normlab(path: Path) -> None:
    arguments = ["scale", str(path), "--scaler=standard", "--overwrite", "-o", f"{path}.out.csv"]
    with contextlib.redirect_stdout(io.StringIO()):
        app(arguments, standalone_mode=False)


def scale_with_pandas(path: Path) -> None:
    frame = pd.read_csv(path)
    frame[frame.columns[2:]] = StandardScaler().fit_transform(frame.iloc[:, 2:])
    frame.to_csv(f"{path}.out.csv", index=False)


def measure_seconds(job: Job) -> np.ndarray:
    """Return the minimum wall-clock time and CPU time."""
    timings: list[tuple[float, float]] = []
    while len(timings) < 5 and sum(cpu for _, cpu in timings) < 1.5:
        wall_start = perf_counter()
        cpu_start = process_time()
        job()
        timings.append((perf_counter() - wall_start, process_time() - cpu_start))
    return np.min(timings, axis=0)


def measure_peak_megabytes(job: Job) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def print_comparison(label: str, normlab_job: Job, pandas_job: Job) -> None:
    normlab_seconds = measure_seconds(normlab_job)
    pandas_seconds = measure_seconds(pandas_job)
    wall_ratio, cpu_ratio = normlab_seconds / pandas_seconds
    times = f"{normlab_seconds[0]:.3f} | {pandas_seconds[0]:.3f}"
    print(f"| {label} | {times} | {wall_ratio:.2f} | {cpu_ratio:.2f} |", flush=True)


def run_benchmarks(directory: Path) -> None:
    print("| job | normlab (s) | pandas (s) | ratio | ratio of CPU |\n|---|---|---|---|---|")
    for write_file, n_rows, n_features in [
        *((write_clean, n_rows, 10) for n_rows in (200, 5_000, 50_000, 200_000)),
        (write_clean, 200_000, 1),
        (write_with_text, 200_000, 10),
        (write_clean, 500, 2_000),
        *((write_untidy, n_rows, 10) for n_rows in (200, 200_000)),
        (write_money, 200_000, 10),
        *((write_workbook, n_rows, 10) for n_rows in (200, 10_000)),
    ]:
        name = write_file.__name__.removeprefix("write_")
        suffix = "xlsx" if write_file is write_workbook else "csv"
        path = directory / f"{name}{n_rows}x{n_features}.{suffix}"
        pandas_job = write_file(path, simulate_table(n_rows, n_features))
        label = f"read {name.replace('_', ' ')}, {n_rows:,} rows, {n_features:,} feature(s)"
        print_comparison(label, partial(read_table, path), pandas_job)
    for n_rows in 200, 50_000:
        path = directory / f"clean{n_rows}x10.csv"
        jobs = partial(scale_with_normlab, path), partial(scale_with_pandas, path)
        print_comparison(f"scale, {n_rows:,} rows", *jobs)

    print("\n| 5,000 to 50,000 rows | time | peak memory | at (MB) |\n|---|---|---|---|")
    for name, function in ("read_table", read_table), ("scale", scale_with_normlab):
        small_job = partial(function, directory / "clean5000x10.csv")
        large_job = partial(function, directory / "clean50000x10.csv")
        time_ratio = measure_seconds(large_job)[1] / measure_seconds(small_job)[1]
        megabytes = measure_peak_megabytes(large_job)
        memory_ratio = megabytes / measure_peak_megabytes(small_job)
        print(f"| {name} | {time_ratio:.1f}x | {memory_ratio:.1f}x | {megabytes:.0f} |")

    if sys.platform == "linux":
        path = directory / "oversized.csv"
        with path.open("wb") as file:
            file.truncate(2_000_000_000)
        print("\nA 2 GB file, with memory limited to 500 MB, is ", end="", flush=True)
        subprocess.run([sys.executable, "-c", OVERSIZED_FILE_SCRIPT, path], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmarks(Path(temporary_directory))
