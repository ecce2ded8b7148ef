"""`normlab scale`: write a scaled copy of the user's table."""

from pathlib import Path
from typing import Annotated, Any

from normlab.cli.table_options import (
    FileArgument,
    KeepCodesOption,
    UseOption,
    add_read_options,
    make_option,
    make_path_option,
)
from normlab.errors import require
from normlab.messages import format_for_cli
from normlab.tables.io.options import ReadOptions
lazy from normlab.cli.console import console
lazy from normlab.tables.config import ColumnOverrides
lazy from normlab.tables.scaling import scale_file


@add_read_options
def scale_table(
    file: FileArgument,
    scaler: Annotated[
        str | None, make_option("NAME", "Such as standard, minmax, robust or log+standard.")
    ] = None,
    out: Annotated[
        Path | None, make_path_option("OUT", "The CSV file to write.", "--out", "-o")
    ] = None,
    fit_on: Annotated[
        Path | None, make_path_option("TRAIN", "Fit on this file, not on FILE.")
    ] = None,
    save: Annotated[Path | None, make_path_option("S.json", "Save the fitted scaler.")] = None,
    load: Annotated[Path | None, make_path_option("S.json", "Apply a saved scaler.")] = None,
    inverse: Annotated[
        bool, make_option(None, "Invert the scaling (with --load or --fit-on).", "--inverse")
    ] = False,
    target: Annotated[
        list[str] | None, make_option("COLUMN", "To be predicted, so not scaled. May be repeated.")
    ] = None,
    use: UseOption = None,
    ignore: Annotated[
        list[str] | None, make_option("COLUMN", "Do not scale it. May be repeated.")
    ] = None,
    keep_codes: KeepCodesOption = False,
    overwrite: Annotated[
        bool, make_option(None, "Replace OUT and S.json, but never an input.", "--overwrite")
    ] = False,
    *,
    read_options: dict[str, Any],
) -> None:
    """Write a scaled copy of a table. The target, text, dates and IDs are copied unchanged."""
    require(scaler or load, "Specify a scaler, as in --scaler standard, or --load a saved one.")
    require(out or save, "Specify the output file, as in -o scaled.csv.")
    require(
        not (load and (scaler or fit_on or save or use)),
        "--load cannot be combined with --scaler, --fit-on, --save or --use.",
    )
    require(load or fit_on or not inverse, "--inverse requires --load or --fit-on.")
    notes = scale_file(
        file,
        out,
        ReadOptions(**read_options),
        ColumnOverrides(target or (), use or (), ignore or (), keep_codes),
        scaler_name=(scaler or "").strip().lower(),
        fit_on=fit_on,
        load=load,
        save=save,
        inverse=inverse,
        overwrite=overwrite,
    )
    console.print("\n".join(map(format_for_cli, notes)), soft_wrap=True)
