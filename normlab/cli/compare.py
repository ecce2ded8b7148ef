"""`normlab compare`: cross-validate scalers and models on a file, and write a report."""

import sys
from pathlib import Path
from textwrap import fill
from typing import Annotated, Any

lazy from rich.text import Text

from normlab._utils.files import describe_retained_file
from normlab.cli import table_options
from normlab.cli.table_options import make_option, make_path_option
from normlab.errors import require
from normlab.formatting import format_bullets, sanitize_text
from normlab.messages import format_for_cli
lazy from normlab.advisor.comparison import BaseComparison, compare
lazy from normlab.advisor.report import REPORT_FILES, check_output_directory, write_report
lazy from normlab.cli.console import console
lazy from normlab.tables.io.reader import read_table

MIN_PARALLEL_CELLS = 25_000  # a smaller dataset finishes before worker processes have started


@table_options.add_read_options
def compare_scalers(
    file: table_options.FileArgument,
    target: Annotated[
        list[str] | None,
        make_option("COLUMN", "The column to predict. Without it, advice for clustering and PCA."),
    ] = None,
    out: Annotated[
        Path | None,
        make_path_option("DIR", "Where to write the report. Default: FILE's name + -report."),
    ] = None,
    models: Annotated[
        list[str] | None,
        make_option(
            "NAMES", "Of knn,svm,logistic,ridge,tree,forest,mlp,bayes.", "--models", "--model"
        ),
    ] = None,
    scalers: Annotated[
        list[str] | None,
        make_option("NAMES", "Such as standard,robust,log+standard.", "--scalers", "--scaler"),
    ] = None,
    task: table_options.TaskOption = None,
    scoring: Annotated[
        str | None, make_option("NAME", "A scikit-learn score, such as f1_macro.")
    ] = None,
    tune: Annotated[bool, make_option(None, "Tune each model inside the folds.", "--tune")] = False,
    group: Annotated[
        str | None, make_option("COLUMN", "Keep rows that share it in one fold.")
    ] = None,
    time: Annotated[
        str | None, make_option("COLUMN", "Train on the past, test on the future.")
    ] = None,
    shuffle: Annotated[
        bool,
        make_option(None, "Split at random, even if rows look ordered or grouped.", "--shuffle"),
    ] = False,
    use: table_options.UseOption = None,
    ignore: table_options.IgnoreOption = None,
    keep_codes: table_options.KeepCodesOption = False,
    max_rows: Annotated[
        int | None, make_option("N", "Subsample a larger dataset to N rows.")
    ] = None,
    seed: Annotated[int, make_option("N", "For the folds and the models. Default: 0.")] = 0,
    jobs: Annotated[
        int | None, make_option("N", "Processes. Default: all cores for a large job.")
    ] = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """Find out which scaler helps which model on your dataset, and why."""
    require(len(target or ()) < 2, "Give one --target at a time, and --ignore the others.")
    y = target[0] if target else None
    if y and "missing" in read_options:  # excludes the target from codes for all columns
        read_options["target"] = y
    frame = read_table(file, **read_options)
    out = out or Path(f"{file.stem}-report")
    check_output_directory(out, file)
    notes = [f"Read {len(frame):,} rows and {frame.shape[1]:,} columns.", *frame.attrs["notes"]]

    model_names = _split_names(models)
    has_slow_model = tune or {"mlp", "forest"} & set(model_names or ())
    if jobs is None and (has_slow_model or frame.size >= MIN_PARALLEL_CELLS):
        jobs = -1
    comparison = compare(
        frame, y, scalers=_split_names(scalers), models=model_names, task=task, scoring=scoring,
        tune=tune, groups=group, time=time, shuffle=shuffle, use=use, ignore=ignore,
        keep_codes=keep_codes, max_rows=max_rows, seed=seed, n_jobs=jobs,
    )  # fmt: skip
    comparison.advice.require_choice()  # without a recommendation, there is no report

    notes = [format_for_cli(note) for note in [*notes, *comparison.notes]]
    keywords = "".join(f", {name}={value!r}" for name, value in read_options.items())
    imports, body = comparison.code.split("\n\n", 1)
    code = f"import normlab\n{imports}\n\nX = normlab.read_table({str(file)!r}{keywords})\n{body}"
    file_name = sanitize_text(file.name)
    retained = write_report(out, comparison, file_name, notes, code)
    _print_comparison(comparison, file_name, notes)
    written = " and ".join(str(out / name) for name in REPORT_FILES if out / name not in retained)
    lines = [f"Wrote {written}."] if written else []
    console.print("", *lines, *map(describe_retained_file, retained), sep="\n", soft_wrap=True)


def _split_names(values: list[str] | None) -> list[str] | None:
    """Return the names in a repeated, comma-separated option."""
    return ",".join(values).lower().replace(",", " ").split() if values else None


def _print_comparison(comparison: BaseComparison, file_name: str, notes: list[str]) -> None:
    _print_section(file_name, notes)
    _print_section("Feature diagnosis", comparison.diagnosis.findings)
    grid = Text(comparison.format_grid())
    grid.highlight_regex(r"\S+ \+", "green")
    grid.highlight_regex(r"\S+ -(?!\d)", "red")
    _print_section("Each scaler", [])
    console.print(grid, soft_wrap=True)
    console.print(comparison.legend, soft_wrap=True)
    _print_section(comparison.advice.headline, comparison.advice.details)


def _print_section(heading: str, bullets: list[str]) -> None:
    width = min(console.width, 100) if console.is_terminal else sys.maxsize
    console.print("\n" + fill(heading, width), style="bold", soft_wrap=True)
    if bullets:
        console.print(format_bullets(bullets, width), soft_wrap=True)
