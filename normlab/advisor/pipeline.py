"""Build the recommended pipeline, as an estimator and as Python source code.

The user's text enters the code only through `repr`.
"""

from ast import literal_eval
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pprint import pformat
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from normlab.advisor.config import ScalerSpec
from normlab.advisor.frames import RawRows
from normlab.advisor.scoring import auc
from normlab.advisor.splitting import fair_folds


def make_imputer() -> SimpleImputer:
    return SimpleImputer(strategy="median", keep_empty_features=True)


def make_encoder() -> OneHotEncoder:
    """Return an encoder in which infrequent and unknown categories share one column."""
    return OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=20, sparse_output=False
    )


@dataclass(frozen=True)
class PipelineSpec:
    """The steps of a pipeline. Each feature in `indicator_names` gets a missing indicator."""

    reader: RawRows
    indicator_names: list[str]
    scaler: ScalerSpec
    model: Any

    def build(self) -> Pipeline:
        """Return the unfitted pipeline."""
        columns = ColumnTransformer(self._make_transformers())
        return clone(make_pipeline(self.reader, columns, self.model))

    def generate_code(
        self, suffix: Sequence[str], prefix: Sequence[str] = (), imports: Sequence[Any] = ()
    ) -> str:
        """Return code that builds `pipeline`, between `prefix` and `suffix` with `imports`."""
        transformers = self._make_transformers()
        steps = {"imputer": make_imputer(), "scaler": self.scaler.transformer, "model": self.model}
        calls = {name: _format_estimator(step) for name, step, _ in transformers}
        output = "" if self.scaler.feature_names is None else ".set_output(transform='pandas')"
        calls["numbers"] = f"make_pipeline(imputer{output}, scaler)"
        parameters = {name: value for name, value in vars(self.reader).items() if value}
        variables = {name: columns for name, _, columns in transformers} | parameters
        keywords = "".join(f", {name}={name}" for name in parameters if name != "numbers")
        objects = [*imports, RawRows, ColumnTransformer, make_pipeline, *steps.values()]
        objects += [step for name, step, _ in transformers if name != "numbers"]
        lines = [
            *_format_imports([item for item in objects if item is not None]),
            "",
            *prefix,
            *(_format_assignment(name, value) for name, value in variables.items()),
            "",
            *(f"{name} = {_format_estimator(step)}" for name, step in steps.items()),
            "columns = ColumnTransformer([",
            *(f"    ({name!r}, {call}, {name})," for name, call in calls.items()),
            "])",
            f"pipeline = make_pipeline(RawRows(numbers{keywords}), columns, model)",
            *suffix,
        ]
        return "\n".join([*lines, ""])

    def generate_scoring_code(
        self, y_source: str, options: Mapping[str, Any], scoring: Any, metric: str, score: str
    ) -> str:
        """Return code that scores the pipeline on the folds of `options`, and fits it on all rows.

        If an option or `scoring` has no literal form, the code prints the measured `score`.
        """
        literals = {name: value for name, value in options.items() if _is_literal(value)}
        keywords = "".join(f", {name}={value!r}" for name, value in literals.items())
        prefix = [
            "# The rows that have a target, and folds that do not leak.",
            f"X, y, folds = fair_folds(X, {y_source}{keywords})",
        ]
        imports: list[Any] = [fair_folds]
        if len(literals) == len(options) and (scoring is auc or _is_literal(scoring)):
            imports += [cross_val_score, auc] if scoring is auc else [cross_val_score]
            keyword = f", scoring={'auc' if scoring is auc else repr(scoring)}" if scoring else ""
            suffix = [
                f"scores = cross_val_score(pipeline, X, y, cv=folds{keyword})",
                f"print({metric + ' on held-out rows:'!r}, round(scores.mean(), 3))",
            ]
        else:
            suffix = [f"print({f'{metric} on held-out rows, as compare measured it: {score}'!r})"]
        suffix.append("pipeline.fit(X, y)  # pipeline.predict(X_new) takes unparsed rows, like X")
        return self.generate_code(["", *suffix], prefix, imports)

    def _make_transformers(self) -> list[tuple[str, Any, list[str]]]:
        """Return the `ColumnTransformer` entries, in the column order of cross-validation."""
        imputer = make_imputer()
        if self.scaler.feature_names is not None:
            imputer.set_output(transform="pandas")
        transformers = [
            ("numbers", make_pipeline(imputer, self.scaler.transformer), self.reader.numbers),
            ("indicators", MissingIndicator(features="all"), self.indicator_names),
            ("categories", make_encoder(), self.reader.categories),
        ]
        return [(name, step, list(columns)) for name, step, columns in transformers if columns]


def _is_literal(value: Any) -> bool:
    """Return whether `repr(value)` is a short literal that evaluates to `value`."""
    try:
        return len(repr(value)) < 1000 and literal_eval(repr(value)) == value
    except ValueError, SyntaxError:
        return False


def _format_assignment(name: str, value: Any) -> str:
    text = pformat(value, width=86 - len(name), compact=True, sort_dicts=False)
    return f"{name} = " + text.replace("\n", "\n" + " " * (len(name) + 3))


def _format_estimator(estimator: Any) -> str:
    if estimator is None:
        return "'passthrough'"
    with config_context(print_changed_only=True):
        return estimator.__repr__(N_CHAR_MAX=10**6).replace("\n", "\n" + " " * 8)


def _format_imports(objects: list[Any]) -> list[str]:
    """Return the imports for classes, functions, and estimators with their nested estimators."""
    names = defaultdict(set)
    for item in objects:
        definitions = [item]
        if not hasattr(item, "__name__"):
            nested = [value for value in item.get_params().values() if hasattr(value, "fit")]
            definitions = [type(estimator) for estimator in (item, *nested)]
        for definition in definitions:
            if module := _find_public_module(definition):
                names[module].add(definition.__name__)
    return sorted(f"from {module} import {', '.join(sorted(names[module]))}" for module in names)


def _find_public_module(definition: Any) -> str | None:
    """Return the shortest module path that exports `definition`, or None for a local one."""
    parts = definition.__module__.split(".")
    for depth in range(1, len(parts) + 1):
        module = ".".join(parts[:depth])
        if getattr(import_module(module), definition.__name__, None) is definition:
            return module
    return None
