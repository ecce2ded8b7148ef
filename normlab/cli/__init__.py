"""The `normlab` command: arguments and messages only.

The commands import numerical libraries lazily, so that `--help` is fast.
"""

import io
import sys
from collections.abc import Sequence

import typer

from normlab.cli import compare, course, experiments, scale
from normlab.errors import OUT_OF_MEMORY, UserError
from normlab.messages import format_for_cli

app = typer.Typer(
    help="See what feature scaling does to machine learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("list")(experiments.list_experiments)
app.command("run")(experiments.run)
app.command("compare")(compare.compare_scalers)
app.command("scale")(scale.scale_table)
app.command("lab")(course.open_lab)
app.command("course")(course.build_course)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. Invalid input gets a short message and exit status 2."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # not every terminal can encode every character
            stream.reconfigure(errors="replace")
    try:
        # On Windows, click would expand a * in a column name as a glob.
        app(arguments, prog_name="normlab", windows_expand_args=False)
    except (UserError, OSError, MemoryError) as error:
        print(f"Error: {_describe_error(error)}", file=sys.stderr)
        sys.exit(2)


def run_script(path: str) -> None:
    """Run `normlab run PATH` with the process's command-line arguments, and exit.

    Parameters
    ----------
    path : str
        The experiment's script, usually `__file__`.
    """
    main(["run", path, *sys.argv[1:]])


def _describe_error(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path, and its permissions."
    return format_for_cli(error)
