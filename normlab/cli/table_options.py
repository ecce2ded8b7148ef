"""The arguments and options shared by the commands that read a table."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from normlab._utils.files import expand_user
from normlab.messages import Option
from normlab.tables.io.options import ReadOptions


def make_option(metavar: str | None, help_text: str, *flags: str) -> Any:
    """Return an option whose default is hidden, since None means "detect it"."""
    return typer.Option(*flags, metavar=metavar, help=help_text, show_default=False)


def make_path_option(metavar: str, help_text: str, *flags: str) -> Any:
    """Return an option for a path, in which a leading ~ is expanded."""
    return typer.Option(
        *flags, metavar=metavar, help=help_text, show_default=False, callback=_expand_path
    )


def _expand_path(path: Path | None) -> Path | None:
    return path and expand_user(path)


def add_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add an option for each field of `ReadOptions`, and pass those provided as `read_options`."""
    parameters = [p for p in signature(command).parameters.values() if p.name != "read_options"]
    for field in fields(ReadOptions):
        flag = Option(field.name).format_for_cli()
        option = make_option(field.metadata["metavar"], field.metadata["help"], flag)
        annotation: Any = Annotated[field.metadata["type"] | None, option]
        parameters.append(
            Parameter(field.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )

    @wraps(command)
    def run_command(**arguments: Any) -> None:
        values = {field.name: arguments.pop(field.name, None) for field in fields(ReadOptions)}
        provided = {name: value for name, value in values.items() if value is not None}
        command(**arguments, read_options=provided)

    run_command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command


# These are not `type` statements, since typer must see the Annotated metadata directly.
FileArgument = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="Delimited text, a workbook, Parquet or ARFF.", callback=_expand_path
    ),
]
UseOption = Annotated[
    list[str] | None, make_option("COLUMN", "Use it even if it looks like an ID. May be repeated.")
]
TaskOption = Annotated[str | None, make_option("TASK", "classification or regression.", "--task")]
IgnoreOption = Annotated[list[str] | None, make_option("COLUMN", "Exclude it. May be repeated.")]
KeepCodesOption = Annotated[
    bool, make_option(None, "Treat numbers such as -999 as valid values.", "--keep-codes")
]
