"""`normlab list` and `normlab run`."""

import ast
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from rich.table import Table
lazy from rich.text import Text

from normlab.cli.table_options import (
    IgnoreOption,
    KeepCodesOption,
    TaskOption,
    UseOption,
    add_read_options,
    make_option,
    make_path_option,
)
from normlab.errors import UserError, require
lazy from normlab._utils.files import check_writable
lazy from normlab._utils.progress import track_progress
lazy from normlab.cli.console import console, error_console, print_retained_files
lazy from normlab.harness import discovery, storage
lazy from normlab.harness.pages import format_evidence
lazy from normlab.harness.parameters import check_parameters
lazy from normlab.harness.runner import RunOutcome, run_experiments
lazy from normlab.harness.user_data import prepare_dataset

VERDICT_STYLES = frozendict(holds="bold green", fails="bold red", depends="bold yellow")
NAME_WIDTH = 16


def list_experiments() -> None:
    """List the experiments, each with its question."""
    scripts = discovery.list_bundled_experiments()
    width = max(map(len, scripts))
    for name, path in scripts.items():  # importing rich would take longer than the whole command
        print(f"{name:{width}}  {discovery.Experiment.from_script(path).question}")


@add_read_options
def run(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME or SCRIPT.py]...", help="Default: all experiments."),
    ] = None,
    out: Annotated[
        Path | None,
        make_path_option("DIR", "Each result goes in DIR/NAME. Default: results, or FILE-results."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The random seed.")] = 0,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Set a parameter to a Python literal."),
    ] = None,
    jobs: Annotated[
        int, typer.Option(metavar="N", help="Experiments to run in parallel; -1 uses every core.")
    ] = -1,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Print every claim, with its evidence.")
    ] = False,
    data: Annotated[
        Path | None,
        make_path_option("FILE", "Test the claims on your dataset. The options below apply to it."),
    ] = None,
    target: Annotated[str | None, make_option("COLUMN", "The column to predict.")] = None,
    task: TaskOption = None,
    use: UseOption = None,
    ignore: IgnoreOption = None,
    keep_codes: KeepCodesOption = False,
    *,
    read_options: dict[str, Any],
) -> None:
    """Run experiments, and write their figures, tables and verdicts."""
    parameters = dict(map(_parse_assignment, assignments or []))
    experiments = _select_experiments(names, with_data=bool(data))
    out = out or Path(f"{data.stem}-results" if data else "results")
    role_options = {"task": task, "use": use, "ignore": ignore, "keep_codes": keep_codes}
    require(jobs > 0 or jobs == -1, f"--jobs must be at least 1, or -1 for every core, not {jobs}.")
    provided = [name for name, value in {"target": target, **role_options}.items() if value]
    if not data and (data_options := [*provided, *read_options]):
        raise UserError(f"--{data_options[0].replace('_', '-')} requires --data.")
    check_parameters(experiments, seed, parameters)
    check_writable(out)
    storage.read_records(out)  # rejects a newer format before any work is done

    dataset = None
    if data:
        dataset = prepare_dataset(data, target, seed, read_options, for_cli=True, **role_options)
        console.print(dataset.description.replace("\n\n", "\n - "), end="\n\n", soft_wrap=True)
    outcomes = run_experiments(experiments, out, seed, parameters, dataset, jobs)
    completed = []
    try:
        for outcome in track_progress(outcomes, len(experiments), "Running experiments"):
            completed.append(outcome)
            _print_outcome(outcome, verbose or len(experiments) == 1, with_evidence=verbose)
    finally:  # also after Ctrl-C, so that the overview matches the saved results
        if saved := [outcome.name for outcome in completed if not outcome.error]:
            print_retained_files(storage.write_overview(out))
    if saved:
        page = (out / saved[0] if len(experiments) == 1 else out) / "README.md"
        console.print(f"\nFor the figures and verdicts, open {page}", soft_wrap=True)
    if failures := [outcome for outcome in completed if outcome.error]:
        raise typer.Exit(2 if all(failure.is_user_error for failure in failures) else 1)


def _select_experiments(names: list[str] | None, with_data: bool) -> list[discovery.Experiment]:
    if not names and with_data:
        names = discovery.list_data_experiments()
    matches = map(discovery.find_experiment, names or discovery.list_bundled_experiments())
    experiments = list({experiment.path: experiment for experiment in matches}.values())
    ((name, count),) = Counter(experiment.name.lower() for experiment in experiments).most_common(1)
    require(
        count == 1, f"{count} scripts are named {name!r}, and would share a result. Rename one."
    )
    discovery.check_accepts_data(experiments if with_data else [])
    return experiments


def _parse_assignment(assignment: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    require(equals and key, f"--set takes KEY=VALUE, such as --set splits=10, not {assignment!r}.")
    try:
        return key, ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError:
        # A shell strips quotes, so scalers=['none','robust'] arrives as [none,robust].
        is_list = text.startswith(("[", "(")) and text.endswith(("]", ")"))
        return key, [item.strip() for item in text[1:-1].split(",")] if is_list else text


def _print_outcome(outcome: RunOutcome, with_claims: bool, with_evidence: bool) -> None:
    """Print the error, or the finding: the first figure's title, or else the verdict counts."""
    if outcome.error:
        error_console.print(f"{outcome.name}: {outcome.error}", style="red")
        return
    claims = outcome.record["claims"]
    titles = [figure["title"] for figure in outcome.record["figures"] if figure["title"]]
    counts = Counter(claim["verdict"] for claim in claims)
    finding = titles[0] if titles else ", ".join(f"{key}: {count}" for key, count in counts.items())
    name = outcome.name.ljust(0 if with_claims else NAME_WIDTH)
    console.print(Text.assemble((name, "bold"), "  ", finding), soft_wrap=True)
    if with_claims:
        console.print("", _make_verdict_table(claims, with_evidence))
    print_retained_files(outcome.retained_files)


def _make_verdict_table(claims: list[dict[str, Any]], with_evidence: bool) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True, min_width=len("depends"))
    table.add_column(overflow="fold")
    for claim in claims:
        table.add_row(Text(claim["verdict"], VERDICT_STYLES[claim["verdict"]]), claim["statement"])
        lines = [claim["finding"]]
        if with_evidence:
            lines += map(format_evidence, claim["evidence"])
        if with_evidence and (cause := claim["cause"]):
            lines += [f"Tested cause: {cause['explanation']}"]
            lines += map(format_evidence, cause["evidence"])
        for line in filter(None, lines):
            table.add_row("", Text(line, "dim"))
    return table
