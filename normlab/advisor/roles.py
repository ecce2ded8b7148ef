"""Stage 1: infer each column's role: the target, a group, the time, a feature, or unused."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from normlab.advisor import leakage
from normlab.advisor.config import CompareConfig
from normlab.advisor.frames import RawRows, convert_to_frame, convert_to_series
from normlab.advisor.target import Target, parse_target
from normlab.errors import UserError, require
from normlab.formatting import format_list
from normlab.messages import Message, Option
from normlab.tables.columns import ColumnKind, ColumnRole, find_column, infer_column_roles
from normlab.tables.io.conversion import convert_frame
from normlab.tables.io.options import ensure_list

USE_OPTION = Option("use")
NUMERIC_KINDS = ColumnKind.NUMBER, ColumnKind.CONSTANT
READ_OPTION_CODES = "text-column", "thousands-separator"  # their hints are for read_table only


@dataclass(frozen=True)
class InferredRoles:
    """The usable rows. `table` has every column, and `features` those that `reader` parses."""

    table: pd.DataFrame
    reader: RawRows
    features: pd.DataFrame
    target: Target | None
    groups: list[pd.Series]
    times: pd.Series | None
    notes: list[Message]

    @property
    def numeric_features(self) -> pd.DataFrame:
        return self.features[list(self.reader.numbers)]

    @property
    def feature_names(self) -> pd.Index | None:
        """The names of the numeric features, or None if the input had no column names."""
        has_names = list(self.table) != list(map(str, range(self.table.shape[1])))
        return pd.Index(self.reader.numbers) if has_names else None

    def encode_categories(self) -> np.ndarray:
        """Return the categorical features as ordinal codes, which are faster than strings."""
        codes = [pd.factorize(self.features[name], sort=True)[0] for name in self.reader.categories]
        return np.array(codes, np.int64).reshape(len(codes), len(self.features)).T


def infer_roles(X: Any, y: Any, config: CompareConfig) -> InferredRoles:
    """Parse `X` and assign its columns to roles. Each decision adds a note."""
    table, specified, specified_names = _parse_inputs(X, y, config)
    notes, codes, units = map(table.attrs.pop, ("notes", "missing", "units"))
    notes = [Message(x.summary, code=x.code) if x.code in READ_OPTION_CODES else x for x in notes]
    use = [find_column(table, name) for name in ensure_list(config.use)]
    ignore = [find_column(table, name) for name in ensure_list(config.ignore)]
    roles = infer_column_roles(table.drop(columns=specified_names + ignore))
    target = None
    if y is not None:
        task = config.resolve_task()
        target = parse_target(
            specified["y"], task, keep_codes=config.keep_codes, clean_classes=config.cv is None
        )
        rows = target.row_indices
        table = table.iloc[rows].reset_index(drop=True)
        specified = {key: column[rows].reset_index(drop=True) for key, column in specified.items()}
    candidates = FeatureCandidates(
        table[list(roles)], roles, use, codes, units, config.keep_codes, y is not None
    )
    features = candidates.make_reader().transform(table)
    groups = [specified["groups"]] if "groups" in specified else []
    times = leakage.parse_times(specified["time"]) if "time" in specified else None

    if target is not None:
        notes += target.notes
        notes += candidates.drop_target_copies(features, target)
        if config.detects_dependence and not groups:
            ignored = table[[name for name in ignore if name not in specified_names]]
            groups = candidates.extract_groups(ignored, target)
        if config.detects_dependence and times is None:
            numeric_features = features[candidates.make_reader().numbers]
            times = leakage.find_time_column(candidates.table, numeric_features)
    reader = candidates.make_reader()
    notes += candidates.describe_selection(reader)
    notes += candidates.describe_suspicious_values(reader.numbers)
    return InferredRoles(table, reader, features, target, groups, times, notes)


def _parse_inputs(
    X: Any, y: Any, config: CompareConfig
) -> tuple[pd.DataFrame, dict[str, pd.Series], list[Any]]:
    """Return the parsed table; `y`, `groups` and `time`; and the names of those that are in it."""
    table = convert_to_frame(X)
    inputs = {"y": y, "groups": config.groups, "time": config.time}
    names = {key: find_column(table, name) for key, name in inputs.items() if isinstance(name, str)}
    require(
        "y" not in names or names["y"] != names.get("groups"),
        f"{names.get('y')!r} is the target, so it cannot be the group too. Choose another column.",
    )
    table = convert_frame(table, target=names.get("y"), missing=config.missing)
    columns = {
        key: table[names[key]] if key in names else convert_to_series(values, key, len(table))
        for key, values in inputs.items()
        if values is not None
    }
    return table, columns, list(names.values())


@dataclass
class FeatureCandidates:
    """The columns that may become features. Those in `use` do, whatever their inferred role."""

    table: pd.DataFrame
    roles: Mapping[Any, ColumnRole]
    use: list[Any]
    missing_codes: Mapping[str, list[Any]]  # specified by the user
    units: Mapping[str, str]
    keep_codes: bool
    include_categories: bool  # clustering and PCA use numeric features only

    def make_reader(self) -> RawRows:
        """Return the transformer that selects and parses the features."""
        numbers, categories, missing = [], [], {}
        for name, dtype in self.table.dtypes.items():
            kind = self.roles[name].kind
            if dtype.kind in "iuf" and (kind in NUMERIC_KINDS or name in self.use):
                numbers.append(name)
            elif self.include_categories and (kind == ColumnKind.CATEGORY or name in self.use):
                categories.append(name)
            else:
                continue
            if codes := self.missing_codes.get(name, []) + self._get_inferred_codes(name):
                missing[name] = codes
        units = {name: unit for name in numbers if (unit := self.units.get(name))}
        return RawRows(numbers, categories, missing or None, units or None)

    def drop_target_copies(self, features: pd.DataFrame, target: Target) -> list[Message]:
        """Drop the copies of the target, and return notes on them and on suspected leaks."""
        features = features.drop(columns=self.use, errors="ignore")
        copies, suspects = leakage.find_target_leaks(features, target)
        self.table = self.table.drop(columns=copies)
        notes = []
        if copies:
            text = f"Excluded {format_list(copies)}: a copy of the target."
            notes.append(Message(text, t"{USE_OPTION} keeps it", "target-copy"))
        if suspects:
            text = f"Very close to the target: {format_list(suspects)}. "
            text += "Exclude any that is unknown at prediction time."
            notes.append(Message(text, Option("ignore"), "suspected-leak"))
        return notes

    def extract_groups(self, ignored: pd.DataFrame, target: Target) -> list[pd.Series]:
        """Return the group columns, which may be `ignored` IDs, and drop the nominal ones."""
        roles = infer_column_roles(ignored)
        ids = {name: role for name, role in roles.items() if role.kind == ColumnKind.GROUP}
        table = pd.concat([self.table, ignored[list(ids)]], axis=1)
        table = table.drop(columns=self.use, errors="ignore")
        groups = leakage.find_group_columns(table, {**self.roles, **ids}, target)
        for column in groups:
            if column.name in self.roles and leakage.is_nominal(column, self.roles[column.name]):
                self.table = self.table.drop(columns=column.name)
        return groups

    def describe_selection(self, reader: RawRows) -> Iterator[Message]:
        """Yield notes on excluded and encoded columns. Raise if no numeric feature remains."""
        excluded = defaultdict(list)
        for name in self.table.columns.drop([*reader.numbers, *reader.categories]):
            excluded[self.roles[name].kind].append(name)
        reasons = "; ".join(f"{format_list(names)} ({kind})" for kind, names in excluded.items())
        noun = "column" if self.include_categories else "numeric column"
        note = Message(t"Excluded {reasons}. {USE_OPTION} keeps a {noun}.", code="excluded-columns")
        if not reader.numbers:
            text = t"The dataset has no numeric feature." + (t" {note}" if excluded else t"")
            raise UserError(Message(text, code="no-numeric-features"))
        if excluded:
            yield note
        if names := format_list(reader.categories):
            yield Message(f"One-hot encoded, and not scaled: {names}.", code="encoded-categories")

    def describe_suspicious_values(self, names: Sequence[str]) -> Iterator[Message]:
        """Yield notes on missing-value codes, infinities and outlying zeros in these columns."""
        names_by_code = defaultdict(list)
        for name in names:
            for code in self._get_inferred_codes(name):
                names_by_code[code].append(name)
        for code, coded_names in sorted(names_by_code.items()):
            text = f"Treated {code:g} as missing in {format_list(coded_names)}."
            yield Message(text, t"{Option('keep_codes', True)} keeps it", "inferred-missing-code")
        has_inf = np.isinf(self.table[names].to_numpy(float, na_value=np.nan)).any(axis=0)
        if infinite := format_list(pd.Index(names)[has_inf]):
            yield Message(f"Treated infinities as missing in {infinite}.", code="infinite-values")
        if with_zeros := [name for name in names if self.roles[name].has_suspicious_zeros]:
            yield Message(
                t"Kept the zeros in {format_list(with_zeros)}, though they are far below the other "
                t"values. If they are missing values, use {Option('missing', {with_zeros[0]: 0})}.",
                code="outlying-zeros",
            )

    def _get_inferred_codes(self, name: str) -> list[float]:
        code = self.roles[name].missing_code
        return [] if code is None or self.keep_codes or name in self.use else [code]
