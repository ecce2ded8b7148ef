"""The return value of an experiment: tables, figures and claims."""

import json
import platform
import re
import warnings
from base64 import b64encode
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from threadpoolctl import threadpool_info

from normlab._utils.files import Files, describe_retained_file, expand_user
from normlab._utils.spreadsheet import escape_formulas
from normlab.errors import require
from normlab.figures import render_png, render_png_and_svg
from normlab.figures.chart import SCREEN_DPI
from normlab.harness import pages, storage
from normlab.harness.claims import Claim

LIBRARIES = ("normlab", "numpy", "scipy", "scikit-learn", "pandas", "matplotlib")


class Result:
    """The tables, figures and claims of an experiment.

    Parameters
    ----------
    tables : mapping from str to DataFrame, default=None
        The measurements, by name. `add_table` adds more.
    claims : iterable of Claim, default=()
        The claims. `add_claim` adds more.

    Attributes
    ----------
    tables : dict from str to DataFrame
    figures : dict from str to matplotlib.figure.Figure
    claims : list of Claim
    seed : int
    parameters : dict
        The value of each parameter. `normlab.run` sets this and `seed`.
    """

    def __init__(
        self, tables: Mapping[str, pd.DataFrame] | None = None, claims: Iterable[Claim] = ()
    ) -> None:
        self.tables: dict[str, pd.DataFrame] = {}
        self.captions: dict[str, str] = {}  # of the tables
        self.figures: dict[str, Figure] = {}
        self.claims: list[Claim] = list(claims)
        self.experiment = "experiment"
        self.question = self.introduction = self.lesson = ""
        self.seed = 0
        self.parameters: dict[str, Any] = {}
        self.changed: list[str] = []  # the parameters that differ from their defaults
        self.data = ""  # the name of the user's dataset, if any
        self._figure_records: list[dict[str, str]] = []
        for name, table in (tables or {}).items():
            self.add_table(name, table)

    def add_table(self, name: str, table: pd.DataFrame, caption: str = "") -> None:
        """Add a table, to be saved as `name`.csv. A named or non-integer index becomes columns."""
        _check_name(name, "table", self.tables)
        index = table.index
        has_default_index = index.names == [None] and pd.api.types.is_integer_dtype(index)
        self.tables[name] = table.reset_index(drop=has_default_index)
        self.captions[name] = caption

    def add_figure(self, name: str, figure: Figure, caption: str, alt: str) -> None:
        """Add a figure. `caption` says how to read it, and `alt` is its alt text."""
        _check_name(name, "figure", self.figures)
        figure.alt = alt  # type: ignore[attr-defined]
        self.figures[name] = figure
        title = figure.get_suptitle().replace("\n", " ").replace(r"\$", "$")
        self._figure_records.append({"name": name, "title": title, "caption": caption, "alt": alt})

    def add_claim(self, *args: Any, **kwargs: Any) -> None:
        """Add a claim. The arguments are those of `Claim`."""
        self.claims.append(Claim(*args, **kwargs))

    def to_record(self) -> dict[str, Any]:
        """Return the contents of result.json."""
        ids = [claim.id for claim in self.claims]
        for claim in self.claims:
            require(ids.count(claim.id) == 1, f"Two claims have the id '{claim.id}'.")
            require(
                claim.figure in ("", *self.figures),
                f"The claim '{claim.id}' names the figure '{claim.figure}', which was not added.",
            )
        return {
            "format": storage.FORMAT_VERSION,
            "experiment": self.experiment,
            "question": self.question,
            "introduction": self.introduction,
            "lesson": self.lesson,
            "data": self.data,
            "seed": self.seed,
            "parameters": {key: _to_json(value) for key, value in self.parameters.items()},
            "changed": self.changed,
            "versions": get_versions(),
            "claims": [claim.to_record() for claim in self.claims],
            "figures": self._figure_records,
            "tables": [{"name": name, "caption": self.captions[name]} for name in self.tables],
        }

    def render_files(self) -> Files:
        """Return the content of each file in the result's directory, by name."""
        record = self.to_record()
        files: dict[str, str | bytes] = {
            storage.RECORD_FILE: json.dumps(record, indent=1, ensure_ascii=False) + "\n",
            "README.md": pages.render_result_page(record, self.tables),
        }
        for name, table in self.tables.items():
            files[f"{name}.csv"] = escape_formulas(table).to_csv(index=False, lineterminator="\n")
        for name, figure in self.figures.items():
            files[f"{name}.png"], files[f"{name}.svg"] = render_png_and_svg(figure)
        return files

    def save(self, dir: str | PathLike[str]) -> Path:
        """Write the result, the gallery and the ledger, as `normlab run --out dir` does.

        Parameters
        ----------
        dir : str or path-like
            The results directory. A file that you edited in it is retained, with a warning.

        Returns
        -------
        Path
            The result's own directory, `dir`/NAME.
        """
        directory = expand_user(dir)
        retained = storage.save_result(directory, self.experiment, self.render_files())
        for path in [*retained, *storage.write_overview(directory)]:
            warnings.warn(describe_retained_file(path), stacklevel=2)
        return directory / self.experiment

    def __repr__(self) -> str:
        verdicts = [f"  {claim.verdict:8}{claim.statement}" for claim in self.claims]
        contents = [f"tables: {', '.join(self.tables)}", f"figures: {', '.join(self.figures)}"]
        return "\n".join([f"Result of {self.experiment}", *verdicts, *contents])

    def _repr_html_(self) -> str:
        images = {
            name: b64encode(render_png(figure, SCREEN_DPI)).decode("ascii")
            for name, figure in self.figures.items()
        }
        return pages.render_result_html(self.to_record(), self.tables, images)


def get_versions() -> dict[str, str]:
    """Return what determines the last digits: library versions, SIMD level and BLAS kernel."""
    simd = np.show_config("dicts")["SIMD Extensions"].get("found", [])  # type: ignore[index]
    kernels = sorted({pool.get("architecture") or "" for pool in threadpool_info()} - {""})
    instructions = " ".join([platform.machine(), *simd[-1:], *kernels])
    return {library: version(library) for library in LIBRARIES} | {"instructions": instructions}


def _check_name(name: str, kind: str, existing: dict[str, Any]) -> None:
    require(
        re.fullmatch(r"\w[\w-]*", name),
        f"The {kind} name {name!r} becomes a file name: use letters, digits, _ and - only.",
    )
    # Windows and macOS have case-insensitive file names.
    require(name.lower() not in map(str.lower, existing), f"Two {kind}s are named {name!r}.")


def _to_json(value: Any) -> Any:
    """Convert a parameter to JSON types. A value that JSON cannot represent becomes its repr."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return json.loads(json.dumps(value, default=repr), parse_constant=str)
