"""Console output."""

import os
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console

from normlab._utils.files import describe_retained_file


class PipeSafeConsole(Console):
    """A console that discards its output after the reader closes the pipe, as `| head` does."""

    def on_broken_pipe(self) -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


# Markup is off so that a name such as "[bold]" or ":smile:" stays text.
console = PipeSafeConsole(markup=False, emoji=False, highlight=False)
error_console = PipeSafeConsole(
    markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True
)


def print_retained_files(paths: Iterable[Path]) -> None:
    for path in paths:
        console.print(describe_retained_file(path), soft_wrap=True)
