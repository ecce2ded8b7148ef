"""A progress bar for a terminal or a notebook."""

import sys
from collections.abc import Iterable, Iterator

lazy from rich.console import Console
lazy from rich.progress import track


def track_progress[T](items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Yield `items` while showing a progress bar, which is erased at the end."""
    if is_interactive_notebook():  # rich would need ipywidgets here
        print(line := f"{description} 0/{total}", end="", flush=True)
        try:
            for completed, item in enumerate(items, start=1):
                line = f"{description} {completed}/{total} {'━' * (30 * completed // total)}"
                print(f"\r{line}", end="", flush=True)
                yield item
        finally:
            print(f"\r{' ' * len(line)}\r", end="", flush=True)
    elif sys.stderr and sys.stderr.isatty():
        yield from track(items, description, total, console=Console(stderr=True), transient=True)
    else:
        yield from items


def is_interactive_notebook() -> bool:
    """Return whether a user is running this cell. Batch execution does not allow stdin."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return bool(getattr(shell, "parent_header", {}).get("content", {}).get("allow_stdin"))
