"""Draw a result's figures from its tables, with the functions in pictures/NAME.py."""

import inspect
import runpy
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from normlab.errors import UserError, make_choice_error
from normlab.figures import style_context
from normlab.harness.result import Result


class Picture(NamedTuple):
    """The return value of a function in pictures/NAME.py.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The figure. Its title should state the finding.
    caption : str
        How to read the figure.
    alt : str
        The alt text.
    """

    figure: Figure
    caption: str
    alt: str


def draw_pictures(result: Result, script: Path, arguments: Mapping[str, Any]) -> None:
    """Add to `result` the figures, table captions and lesson name that belong to `script`."""
    path = script.parent / "pictures" / script.name
    if not path.is_file():
        return
    namespace = runpy.run_path(str(path), run_name=f"pictures_{script.stem}")
    result.lesson = namespace.get("LESSON", "")
    result.captions |= namespace.get("CAPTIONS", {})
    values = {**arguments, **result.tables}
    with style_context():
        for function in namespace.get("PICTURES", ()):
            if picture := _call_picture_function(function, values, result.captions):
                result.add_figure(function.__name__, *picture)


def _call_picture_function(
    function: Callable[..., Picture | None], values: Mapping[str, Any], table_names: Collection[str]
) -> Picture | None:
    """Pass `values` by name. Return None if the run omitted a required one of `table_names`."""
    parameters = inspect.signature(function).parameters
    missing = [
        name
        for name, parameter in parameters.items()
        if name not in values and parameter.default is parameter.empty
    ]
    for name in missing:
        if name not in table_names:
            error = make_choice_error("table or parameter", name, sorted({*values, *table_names}))
            raise UserError(
                f"Cannot draw {function.__name__!r}. {error} "
                "List a table that only some runs return in CAPTIONS."
            )
    if missing:
        return None
    return function(**{name: values[name] for name in parameters if name in values})
