"""Grade a function by comparing its outputs with those of the solution and of known mistakes.

Pages and Jupyter share this module, so their feedback is identical. `GradingTask` is separate from
`Checker`, so that the process that runs a student's code never holds the expected outputs.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from normlab.course.grading.serialization import Case, from_json, to_json, to_serializable
from normlab.errors import UserError, require
from normlab.formatting import format_count

FORMAT_VERSION = 1
CORRECT = "✓ Correct."
NOT_ATTEMPTED = "Not attempted yet."
MAX_OUTPUTS_LENGTH = 5_000_000  # characters of JSON
MAX_EXAMPLE_LENGTH = 600
ZERO_TOLERANCE = 1e-12  # absolute; applies if no expected value is larger


class Grade(NamedTuple):
    status: Literal["correct", "wrong", "not attempted", "error", "timeout", "needs Jupyter"]
    message: str
    mistake: str | None = None  # the diagnosis, if the outputs match a known mistake


@dataclass(frozen=True)
class GradingTask:
    """What is needed to run an answer. The field names are keys in the checks file."""

    label: str
    function: str
    imports: list[str]
    needs: list[str]  # required packages other than numpy
    cases: list[Case]  # empty in a checks file if they are not serializable

    @property
    def runs_in_page(self) -> bool:
        return bool(self.cases) and not self.needs

    def run(self, function: Callable[..., Any]) -> str:
        """Return the outputs as JSON for `Checker.grade_outputs`. Exceptions propagate."""
        try:
            return to_json(self.compute_outputs(function))
        except NotImplementedError:
            return to_json(None)

    def compute_outputs(self, function: Callable[..., Any]) -> list[Any]:
        """Call `function` on a copy of each case."""
        outputs = []
        for case in self.cases:
            try:
                with np.errstate(all="ignore"):  # division by zero is often the mistake to diagnose
                    outputs.append(to_serializable(function(*deepcopy(case))))
            except Exception as error:
                if len(call := self.format_call(case)) <= MAX_EXAMPLE_LENGTH:
                    error.add_note(f"The check called {call}")
                raise
        return outputs

    def format_call(self, case: Case) -> str:
        """Format `case` as a call that a student can paste."""
        return f"{self.function}({', '.join(map(_format_literal, case))})"

    def to_json(self) -> str:
        return to_json(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**from_json(text))


@dataclass(frozen=True)
class Checker:
    """A task and its reference outputs. The field names are keys in the checks file."""

    task: GradingTask
    expected: list[Any]  # the solution's output for each case
    mistakes: dict[str, list[Any]]  # each known mistake's outputs, by diagnosis
    hint: str
    tolerance: float  # relative
    same_dtype: bool

    def grade_function(self, function: Callable[..., Any]) -> Grade:
        """Run `function` in this process, and grade its outputs."""
        return self.grade_outputs(self.task.run(function))

    def grade_outputs(self, outputs_json: str) -> Grade:
        """Grade the return value of `GradingTask.run`. Any other text is graded as wrong."""
        require(self.expected, f"Exercise {self.task.label} can be checked only in Jupyter.")
        try:
            require(len(outputs_json) <= MAX_OUTPUTS_LENGTH, "The outputs are too long.")
            outputs = from_json(outputs_json)
            if outputs is None:
                return Grade("not attempted", NOT_ATTEMPTED)
            is_complete = type(outputs) is list and len(outputs) == len(self.expected)
            require(is_complete, "Expected one output for each case.")
            return self._compare_outputs(outputs)
        except ValueError, RecursionError, MemoryError:
            return Grade("wrong", f"✗ Your function's outputs could not be read. {self.hint}")

    def _compare_outputs(self, outputs: list[Any]) -> Grade:
        if self._is_close(outputs, self.expected):
            for actual, expected in zip(outputs, self.expected, strict=True):
                if self.same_dtype and _describe_dtype(actual) != _describe_dtype(expected):
                    dtypes = f"{_describe_dtype(actual)} instead of {_describe_dtype(expected)}"
                    return Grade("wrong", f"✗ The values are right, but they are {dtypes}.")
            return Grade("correct", CORRECT)
        diagnoses = [name for name in self.mistakes if self._is_close(outputs, self.mistakes[name])]
        is_constant = len(outputs) > 1 and self._is_close(outputs[1:], outputs[:-1])
        if len(diagnoses) == 1 and not is_constant:  # otherwise the evidence is ambiguous
            return Grade("wrong", f"✗ {diagnoses[0]}", diagnoses[0])
        return Grade("wrong", f"✗ {self._describe_shortest_failure(outputs)}")

    def _describe_shortest_failure(self, outputs: list[Any]) -> str:
        failures = [
            (self.task.format_call(case), actual, expected)
            for case, actual, expected in zip(self.task.cases, outputs, self.expected, strict=True)
            if not self._is_close(actual, expected)
        ]
        call, actual, expected = min(failures, key=lambda failure: len(failure[0]))
        if actual is None:
            return "Your function returns None. Is `return` missing?"
        summary = "Not right yet."
        if _describe_shape(actual) != _describe_shape(expected):
            shapes = f"{_describe_shape(actual)} instead of {_describe_shape(expected)}"
            summary = f"Your function returns {shapes}."
        values = f"returns {_format_output(actual)}\ninstead of {_format_output(expected)}"
        example = f"\nFor example, {call}\n{values}"
        return f"{summary} {self.hint}{example if len(example) <= MAX_EXAMPLE_LENGTH else ''}"

    def _is_close(self, actual: Any, expected: Any) -> bool:
        if isinstance(expected, dict):
            return (
                isinstance(actual, dict)
                and actual.keys() == expected.keys()
                and all(self._is_close(actual[key], expected[key]) for key in expected)
            )
        if isinstance(expected, list | tuple):
            return (
                isinstance(actual, list | tuple | np.ndarray)
                and len(actual) == len(expected)
                and all(map(self._is_close, actual, expected, strict=True))
            )
        if _get_shape(actual) != np.shape(expected):
            return False
        actual, expected = np.asarray(actual), np.asarray(expected)
        if not {actual.dtype.kind, expected.dtype.kind} <= set("biufc"):
            return np.array_equal(actual, expected)
        # A relative tolerance cannot match an expected zero, so atol scales with the largest value.
        scale = np.abs(expected[np.isfinite(expected)].astype(complex)).max(initial=0)
        atol = self.tolerance * scale / 100 if scale > ZERO_TOLERANCE else ZERO_TOLERANCE
        with np.errstate(all="ignore"):
            return np.allclose(actual, expected, float(self.tolerance), atol, equal_nan=True)


def serialize_checkers(checkers: Iterable[Checker]) -> str:
    """Return the text of a checks file."""
    return to_json({"format": FORMAT_VERSION, "exercises": list(map(asdict, checkers))})


def parse_checkers(checks_json: str) -> dict[str, Checker]:
    """Return the checkers in a checks file, by exercise label."""
    try:
        document = from_json(checks_json)
        if document["format"] == FORMAT_VERSION:
            return {
                fields["task"]["label"]: Checker(**fields | {"task": GradingTask(**fields["task"])})
                for fields in document["exercises"]
            }
    except (ValueError, TypeError, LookupError) as error:
        raise UserError("The checks file is corrupt. Copy it from the class pack again.") from error
    raise UserError("The checks file comes from a newer normlab. Upgrade normlab to use it.")


def _get_shape(value: Any) -> tuple[int, ...] | None:
    """Return the shape without allocating an array, or None if `value` is ragged."""
    if not isinstance(value, list | tuple):
        return np.shape(value)
    item_shapes = set(map(_get_shape, value)) or {()}
    item_shape = item_shapes.pop()
    return None if item_shapes or item_shape is None else (len(value), *item_shape)


def _describe_dtype(value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return " and ".join(sorted(set(map(_describe_dtype, items))))
    return "integers" if (dtype := np.asarray(value).dtype).kind in "iu" else dtype.name


def _describe_shape(value: Any) -> str:
    shape = _get_shape(value)
    if shape is None or len(shape) == 1 or isinstance(value, tuple | dict):
        return format_count(len(value), "value")
    if len(shape) > 5:
        return f"an array with {len(shape)} axes"
    return f"an array of shape {shape}" if shape else "a single value"


def _format_literal(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()})"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _format_output(value: Any) -> str:
    """Format with seven significant digits, enough to show an error above the default tolerance."""
    if isinstance(value, list | tuple | np.ndarray):
        if len(value) > 30 or (isinstance(value, np.ndarray) and not value.size):
            return _describe_shape(value)
        items = ", ".join(map(_format_output, value))
        return f"({items})" if isinstance(value, tuple) else f"[{items}]"
    return f"{value:.7g}" if isinstance(value, float | np.inexact) else _format_literal(value)
