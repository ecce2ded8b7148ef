"""Fit, save and load everything that `normlab scale` learns from a training set."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from normlab.errors import UserError, require
from normlab.formatting import format_list, quote_name, sanitize_text
from normlab.messages import Message, Option
from normlab.scalers import make_scaler, saving
from normlab.tables.columns import ColumnKind, find_column, infer_column_roles, normalize_name
from normlab.tables.io.options import ReadOptions, ensure_list
from normlab.tables.io.reader import ParsedFile

TARGET_REASON = "it is the target"  # saved files identify their targets by this text
EMPTY_REASON = "there are no values to fit on"


@dataclass(frozen=True)
class ColumnOverrides:
    """The command-line options that override the inferred column roles."""

    targets: Sequence[str] = ()
    use: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep_codes: bool = False

    def restrict_to(self, names: Sequence[str]) -> Self:
        """Drop the targets and ignored columns that are not in `names`."""
        keys = set(map(normalize_name, names))
        targets = [name for name in self.targets if normalize_name(name) in keys]
        ignore = [name for name in self.ignore if normalize_name(name) in keys]
        return replace(self, targets=targets, ignore=ignore)

    def find_excluded(self, names: Sequence[str]) -> dict[Any, str]:
        """Map each of `names` that is excluded from scaling to the reason."""
        columns = pd.DataFrame(columns=names)
        ignored = {find_column(columns, name): "as --ignore asks" for name in self.ignore}
        return ignored | {find_column(columns, name): TARGET_REASON for name in self.targets}


@dataclass(frozen=True)
class FeatureRange:
    """A feature's unit and range in the training set. The range is None if it is unknown."""

    unit: str = ""
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class ScalingConfig:
    """A fitted scaler, its columns and their read options. The fields are the saved JSON keys."""

    scaler: Any
    title: str  # such as "standard, fitted on train.csv"
    scaled: dict[str, FeatureRange]
    copied: dict[str, str] = field(default_factory=dict)  # the reason, by column
    missing: list[str] = field(default_factory=list)
    as_number: list[str] = field(default_factory=list)


def save_config(config: ScalingConfig, path: Path, overwrite: bool) -> None:
    table = vars(config).copy()
    scaler = saving.serialize_scaler(table.pop("scaler"))
    table["scaled"] = [[name, asdict(feature)] for name, feature in config.scaled.items()]
    saving.write_scaler_file(path, {"scaler": scaler, "table": table}, overwrite=overwrite)


def load_config(path: Path) -> ScalingConfig:
    """Load a file from --save, or from `save_scaler` if the scaler has column names."""
    sections = saving.read_scaler_file(path)
    scaler = saving.deserialize_scaler(sections["scaler"])
    if table := sections.get("table"):
        scaled = {name: FeatureRange(**fields) for name, fields in table["scaled"]}
        return ScalingConfig(scaler, **table | {"scaled": scaled})
    names = scaler.column_names_ or []
    message = f"The scaler in {sanitize_text(path)} has no column names. Fit it on a DataFrame."
    require(names and all(isinstance(name, str) for name in names), message)
    title = f"the scaler in {sanitize_text(path.name)}"
    return ScalingConfig(scaler, title, dict.fromkeys(names, FeatureRange()))


def fit_config(
    scaler_name: str,
    train: ParsedFile,
    options: ReadOptions,
    overrides: ColumnOverrides,
    notes: list[Message],
) -> ScalingConfig:
    """Infer the column roles of `train`, and fit a scaler on its numeric features."""
    frame = train.frame
    roles = infer_column_roles(frame)
    numeric = frame.select_dtypes("number").columns
    copied = {name: EMPTY_REASON for name in train.names if name not in frame}
    for name, role in roles.items():
        if name not in numeric:
            copied[str(name)] = "it is not a column of numbers"
        elif role.kind not in (ColumnKind.NUMBER, ColumnKind.CONSTANT):
            copied[str(name)] = f"{role.reason} (--use scales it)"
    forced = [str(find_column(frame, name)) for name in overrides.use]
    for name in forced:
        require(name in numeric, f"{quote_name(name)} is text. To scale it, add --as-number.")
        copied.pop(name, None)
    copied |= overrides.find_excluded(train.all_names)
    features = [name for name in frame if name not in copied]
    fix = "Select one with --use, or with --as-number if it also contains text."
    require(features, f"{sanitize_text(train.path)} has no numeric features to scale. {fix}")

    if not overrides.keep_codes:
        codes = {name: roles[name].missing_code for name in features if name not in forced}
        reject_missing_codes({n: code for n, code in codes.items() if code is not None}, train.path)
    if names := [name for name in features if roles[name].has_suspicious_zeros]:
        text = f"Scaled 0 as a value, but it is far below the other values of {format_list(names)}."
        hint = t"{Option('missing', dict.fromkeys(names[:8], 0))} treats it as missing"
        notes.append(Message(text, hint, "suspicious-zeros"))
    X_train = frame[features].astype(float)
    ranges = zip(features, X_train.min(), X_train.max(), strict=True)
    scaled = {n: FeatureRange(train.units.get(n, ""), low, high) for n, low, high in ranges}
    scaler = make_scaler(scaler_name).fit(X_train)
    title = f"{scaler_name}, fitted on {sanitize_text(train.path.name)}"
    missing = ensure_list(options.missing)
    return ScalingConfig(scaler, title, scaled, copied, missing, ensure_list(options.as_number))


def reject_missing_codes(codes: Mapping[str, float], path: Path) -> None:
    """Raise `UserError` for suspected codes such as -999, which would distort the scaling."""
    if not codes:
        return
    texts = {name: f"{code:.10g}" for name, code in codes.items()}
    columns = {text: [name for name in texts if texts[name] == text] for text in texts.values()}
    locations = ", and ".join(f"{text} in {format_list(names)}" for text, names in columns.items())
    option = Option("missing", list(columns) if len(codes) > 3 else texts)
    raise UserError(
        f"{sanitize_text(path)} has {locations}, far from the other values.\n"
        f"If that means missing, add {option.format_for_cli()}. "
        "If it is a real value, add --keep-codes."
    )
