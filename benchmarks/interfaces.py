"""Time each command, experiment and lesson by the wall clock. Prints Markdown.

python benchmarks/interfaces.py [commands] [experiments] [lessons]
"""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import normlab
from normlab._utils.resources import get_bundled_directory
from normlab.course.build.notebook import execute_lesson
from normlab.course.lesson import list_lesson_sources, read_lesson
from normlab.harness.discovery import list_bundled_experiments

FAST_COMMANDS = ["--help", "list"]
SLOW_COMMANDS = [
    "run gradient_descent",
    "run many_tables",
    "run",
    "run cities pca gradient_descent l1_logistic --data rows-300.csv --target price",
    "run cities pca gradient_descent l1_logistic --data rows-100000.csv --target price",
    "compare rows-300.csv --target price",
    "compare rows-100000.csv --target price",
    "compare rows-100000.csv --out diagnosis",
    "scale rows-300.csv --scaler standard --target price -o small.csv",
    "scale rows-100000.csv --scaler standard --target price -o large.csv",
    "scale rows-300.csv --scaler standard --target price --save scaler.json",
    "scale rows-100000.csv --load scaler.json -o loaded.csv",
    "course",
]


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def make_flats(row_count: int) -> pd.DataFrame:
    """Simulate a dataset in mixed units, with a categorical feature and missing values."""
    rng = np.random.default_rng(row_count)
    area = rng.lognormal(4.3, 0.4, row_count)
    age = rng.uniform(0, 90, row_count)
    table = pd.DataFrame(rng.normal(size=(row_count, 6)) * 10.0 ** np.arange(-2, 4)).add_prefix("x")
    return table.assign(
        area=area,
        age=np.where(rng.random(row_count) < 0.05, np.nan, age),
        town=rng.choice(["north", "south", "east"], row_count),
        price=3000 * area - 800 * age + rng.normal(0, 30_000, row_count),
    ).round(4)


def time_commands() -> None:
    print("| command | seconds |\n|---|---|")
    with TemporaryDirectory() as directory:
        for row_count in 300, 100_000:
            make_flats(row_count).to_csv(Path(directory, f"rows-{row_count}.csv"), index=False)

        def time_command(name: str, arguments: list[str], repeats: int) -> None:
            options = {"cwd": directory, "check": True, "capture_output": True}
            function = partial(subprocess.run, [sys.executable, *arguments], **options)
            print(
                f"| `{name}` | {min(measure_seconds(function) for _ in range(repeats)):.2f} |",
                flush=True,
            )

        for line in "import sklearn.base", "import normlab", "from normlab import make_scaler":
            time_command(line, ["-c", line], 5)
        for line in FAST_COMMANDS + SLOW_COMMANDS:
            time_command(
                f"normlab {line}",
                ["-m", "normlab", *line.split()],
                5 if line in FAST_COMMANDS else 1,
            )


def time_experiments() -> None:
    normlab.run("precision")  # warms up the imports
    print("| experiment | computing | drawing the figures |\n|---|---|---|")
    for name in list_bundled_experiments():
        start = time.perf_counter()
        result = normlab.run(name)
        computing = time.perf_counter() - start
        print(
            f"| `{name}` | {computing:.1f} | {measure_seconds(result.render_files):.1f} |",
            flush=True,
        )


def time_lessons() -> None:
    print("| lesson | seconds |\n|---|---|")
    for lesson in map(read_lesson, list_lesson_sources(get_bundled_directory("notebooks"))):
        print(
            f"| `{lesson.name}` | {measure_seconds(partial(execute_lesson, lesson)):.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    for benchmark in time_commands, time_experiments, time_lessons:
        if benchmark.__name__.removeprefix("time_") in sys.argv[1:] or not sys.argv[1:]:
            benchmark()
            print()
