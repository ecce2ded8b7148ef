"""The scale command: scale a file's numeric features, and copy every other cell verbatim."""

import os
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from normlab._utils.files import check_writable, stage_file
from normlab._utils.spreadsheet import find_formulas
from normlab.errors import UserError, require
from normlab.formatting import format_count, format_list, quote_cells, quote_name, sanitize_text
from normlab.messages import Message, Option
from normlab.scalers import make_scaler
from normlab.tables.columns import is_far_from_range, is_typical_missing_code, normalize_name
from normlab.tables.config import (
    EMPTY_REASON,
    TARGET_REASON,
    ColumnOverrides,
    ScalingConfig,
    fit_config,
    load_config,
    reject_missing_codes,
    save_config,
)
from normlab.tables.io.conversion import check_same_unit
from normlab.tables.io.number_parsing import find_unit, is_word
from normlab.tables.io.options import ReadOptions, ensure_list
from normlab.tables.io.reader import ParsedFile
from normlab.tables.io.writer import format_floats, write_csv

NON_CSV_SUFFIXES = (".xlsx", ".xls", ".ods", ".parquet", ".arff", ".json", ".gz", ".zip")


def scale_file(
    path: Path,
    out: Path | None,
    options: ReadOptions,
    overrides: ColumnOverrides,
    *,
    scaler_name: str = "",
    fit_on: Path | None = None,
    load: Path | None = None,
    save: Path | None = None,
    inverse: bool = False,
    overwrite: bool = False,
) -> list[Message]:
    """Write a scaled copy of `path` to `out`, and return notes on what was done."""
    _check_outputs(out, save, [file for file in (path, fit_on, load) if file], overwrite)
    notes: list[Message] = []
    if load:
        config = load_config(load)
    else:
        make_scaler(scaler_name)  # reject an unknown name before reading any file
        table = ParsedFile(fit_on or path, options, overrides.targets)
        notes += _prefix_notes(table)
        # With --fit-on, an override may name a column that only the other file has.
        training_overrides = overrides.restrict_to(table.names) if fit_on else overrides
        config = fit_config(scaler_name, table, options, training_overrides, notes)
    if load or fit_on:
        # In a scaled file, the training set's missing-value codes, such as 0, are valid values.
        missing = [*ensure_list(options.missing), *([] if inverse else config.missing)]
        as_number = [*ensure_list(options.as_number), *config.as_number]
        options = replace(options, missing=list(dict.fromkeys(missing)), as_number=as_number)
        table = ParsedFile(path, options, overrides.targets, [*config.scaled, *config.copied])
        notes += _prefix_notes(table)
    excluded = overrides.find_excluded(table.all_names)
    if out:
        file_names = _match_names(config, table.names)
        features = _select_features(config, table, file_names, excluded, inverse)
        X = _extract_features(table, list(features)).rename(columns=features)
        if inverse:
            values = _inverse_transform(config, X, features, notes)
        else:
            _check_matches_training(config, table, X, features, overrides)
            values = np.asarray(_select_scaler(config, X).transform(X))
            text = f"Scaled with {config.title}: {format_list(features)}."
            notes.append(Message(text, code="scaled"))
            if not (overrides.targets or TARGET_REASON in config.copied.values()):
                text = "If one of these is to be predicted, specify it with --target."
                notes.append(Message(text, code="no-target"))
        reasons = {file_names[n]: reason for n, reason in config.copied.items() if n in file_names}
        scaled = pd.DataFrame(values, columns=list(features))
        _write_output(table, scaled, reasons | excluded, out, notes)
    if save:
        save_config(config, save, overwrite)
        text = f"Saved {config.title}, for {format_list(config.scaled)}, in {sanitize_text(save)}."
        notes.append(Message(text, code="saved"))
    return notes


def _prefix_notes(table: ParsedFile) -> list[Message]:
    file_name = sanitize_text(table.path.name)
    return [Message(t"{file_name}: {note}", code=note.code) for note in table.notes]


def _check_outputs(
    out: Path | None, save: Path | None, inputs: list[Path], overwrite: bool
) -> None:
    """Reject an output path that is unwritable or would destroy a file."""
    if out and out.suffix.lower() in NON_CSV_SUFFIXES:
        raise UserError(f"The output is CSV text, so name it {sanitize_text(out.stem)}.csv.")
    if out and save:
        are_distinct = os.path.realpath(out).lower() != os.path.realpath(save).lower()
        require(are_distinct, "Give -o and --save different names.")
    for flag, path in ("-o", out), ("--save", save):
        if path is None:
            continue
        name = sanitize_text(path)
        directory = Path(os.path.realpath(path)).parent
        require(directory.is_dir(), f"{flag}: there is no directory {sanitize_text(path.parent)}.")
        if os.path.lexists(path):
            require(path.is_file(), f"{name} is not a file. Give {flag} another name.")
            for source in inputs:
                if source.exists() and path.samefile(source):  # also through a link
                    raise UserError(f"{name} is the input file. Give {flag} another name.")
            require(overwrite, f"{name} exists. Give {flag} another name, or add --overwrite.")
        check_writable(directory)


def _match_names(config: ScalingConfig, names: list[str]) -> dict[str, str]:
    """Map training column names to their matches in `names`, ignoring case and spacing."""
    training_names = config.scaled | config.copied
    exact = training_names.keys() & names
    by_key = {normalize_name(name.removeprefix("'")): name for name in names if name not in exact}
    matches = {n: n if n in exact else by_key.pop(normalize_name(n), "") for n in training_names}
    return {name: match for name, match in matches.items() if match}


def _select_features(
    config: ScalingConfig,
    table: ParsedFile,
    file_names: dict[str, str],
    excluded: dict[str, str],
    inverse: bool,
) -> dict[str, str]:
    """Map each column to be scaled to its name in the training set."""
    expected = [name for name in config.scaled if file_names.get(name, name) not in excluded]
    features = {file_names[name]: name for name in expected if name in file_names}
    absent = [name for name in expected if name not in file_names]
    require(
        features and (inverse or not absent),  # a file of predictions has no other columns
        f"{sanitize_text(table.path)} lacks {format_list(absent) or 'a column to scale'}, which "
        "the training set has. Exclude a target with --target, and any other column with --ignore.",
    )
    return features


def _extract_features(table: ParsedFile, names: list[str]) -> pd.DataFrame:
    """Return the columns `names` as floats, or raise `UserError` if one is text."""
    X = table.frame.reindex(columns=names)  # restores an empty column, as NaN
    for name, column in X.select_dtypes(exclude="number").items():
        texts = column.dropna().astype(str)
        units = sorted(set(map(find_unit, texts.unique()[:2000])) - {""})
        require(len(units) < 2, f"{quote_name(name)} mixes {format_list(units)}. Use one unit.")
        example = quote_cells(next(filter(is_word, texts), texts.iloc[0]))
        raise UserError(
            f"{quote_name(name)} is numeric in the training set, but has text such as {example} "
            f"in {sanitize_text(table.path)}. Fix those cells, or use --missing or --as-number."
        )
    return X.astype(float)


def _select_scaler(config: ScalingConfig, X: pd.DataFrame) -> Any:
    return config.scaler if X.shape[1] == len(config.scaled) else config.scaler.select(*X)


def _check_matches_training(
    config: ScalingConfig,
    table: ParsedFile,
    X: pd.DataFrame,
    features: dict[str, str],
    overrides: ColumnOverrides,
) -> None:
    """Reject units and missing-value codes that the training set does not have."""
    codes = {}
    forced = set(map(normalize_name, overrides.use))
    location = sanitize_text(table.path)
    for (name, training_name), *extremes in zip(features.items(), X.min(), X.max(), strict=True):
        training = config.scaled[training_name]
        if training.low is None or training.high is None or np.isnan(extremes[0]):
            continue
        unit = table.units.get(name, "")
        if training.unit == "%" and not unit and max(map(abs, extremes)) <= 1:
            unit = "fractions"  # 0.05 may mean 5%
        check_same_unit(name, training.unit, unit, location)
        if not overrides.keep_codes and normalize_name(name) not in forced:
            for code in filter(is_typical_missing_code, extremes):
                if is_far_from_range(code, training.low, training.high):
                    codes[name] = code
    reject_missing_codes(codes, table.path)


def _inverse_transform(
    config: ScalingConfig, X: pd.DataFrame, features: dict[str, str], notes: list[Message]
) -> np.ndarray:
    scaler = _select_scaler(config, X)
    if not hasattr(scaler, "inverse_transform"):
        raise UserError(f"Cannot invert {config.title}: it loses information.")
    with warnings.catch_warnings(record=True, action="always") as caught_warnings:
        values = _remove_rounding_error(np.asarray(scaler.inverse_transform(X)))
    notes += [Message(str(w.message), code="scaler-warning") for w in caught_warnings or ()]
    notes.append(Message(f"Inverted {config.title}: {format_list(features)}.", code="inverted"))
    for name, training_name in features.items():
        if unit := config.scaled[training_name].unit:
            notes.append(Message(f"{quote_name(name)} is in {sanitize_text(unit)}.", code="unit"))
    return values


def _remove_rounding_error(X: np.ndarray) -> np.ndarray:
    """Round each column to the fewest decimals that preserve it: 49.99999999999999 becomes 50."""
    X = X.copy()
    for column in X.T:
        magnitudes = abs(column[np.isfinite(column) & (column != 0)])
        tolerance = 1e-13 * (abs(column) + (np.median(magnitudes) if len(magnitudes) else 0))
        for decimals in range(10):
            if not (abs((rounded := column.round(decimals)) - column) > tolerance).any():
                column[:] = rounded + 0.0  # converts -0.0 to 0.0
                break
    return X


def _write_output(
    table: ParsedFile,
    scaled: pd.DataFrame,
    reasons: dict[str, str],
    out: Path,
    notes: list[Message],
) -> None:
    """Write `table` with the `scaled` columns replaced, and report why the others were copied."""
    output = _merge_raw_cells(table, scaled, notes)
    formulas = find_formulas(output)
    names_by_reason = defaultdict(list)
    for name in table.names:
        if name not in scaled:
            qualifier = "" if name in formulas else " unchanged"
            names_by_reason[f"{qualifier}: {reasons.get(name, EMPTY_REASON)}"].append(name)
    for reason, names in names_by_reason.items():
        notes.append(Message(f"Copied {format_list(names)}{reason}.", code="copied"))
    if formulas:
        example = quote_cells(next(iter(formulas.values())))
        text = f"Prefixed ' to spreadsheet formulas, such as {example}, in {format_list(formulas)}."
        notes.append(Message(text, code="escaped-formulas"))
    dialect = replace(table.dialect, sep="\t") if out.suffix.lower() == ".tsv" else table.dialect
    with stage_file(out) as temporary_path, temporary_path.open("wb") as file:
        write_csv(file, output.rename(columns=table.header), dialect)
    text = f"Wrote {format_count(len(output), 'row')} to {sanitize_text(out)}"
    if dialect.decimal == ",":
        notes.append(Message(f"{text}, with decimal commas.", Option("decimal"), "written"))
    else:
        notes.append(Message(f"{text}.", code="written"))


def _merge_raw_cells(table: ParsedFile, scaled: pd.DataFrame, notes: list[Message]) -> pd.DataFrame:
    """Combine `scaled` with the original text of its non-numeric cells and of other columns."""
    mixed = [name for name in scaled if name in table.non_numeric_cells]
    raw = table.read_raw_columns([name for name in table.names if name not in scaled] + mixed)
    for name in mixed:
        is_text = raw[name].str.strip().str.lower().isin(table.non_numeric_cells[name])
        numbers = format_floats(scaled[name].to_numpy(), table.dialect.decimal)
        raw[name] = raw[name].where(is_text, numbers)
    if mixed:
        text = f"Copied the non-numeric cells of {format_list(mixed)} unchanged."
        notes.append(Message(text, code="copied-cells"))
    return pd.concat([raw, scaled.drop(columns=mixed)], axis=1)[table.names]
