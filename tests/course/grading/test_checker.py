"""Comparison of outputs, and their serialization."""

import json
from datetime import date
from fractions import Fraction
from itertools import count

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normlab.course.grading.checker import CORRECT, NOT_ATTEMPTED
from normlab.course.grading.exercises import Exercise
from normlab.course.grading.serialization import BASE64_DTYPES, LIST_DTYPES, from_json, to_json
from normlab.errors import UserError

CENTERING_CHECKER = Exercise(
    "1.1",
    solution=lambda X: X - X.mean(axis=0),
    cases=[(np.array([[1.0, 10], [3, 50], [8, 30]]),)],
    mistakes={"No axis.": lambda X: X - X.mean()},
    hint="Subtract the means.",
).make_checker()
JSON_TAGS = ["float", "tuple", "dict", *BASE64_DTYPES, *LIST_DTYPES]
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "nan", "AAAAAAAAAAA=", 0, 1, 2]),
    lambda items: st.lists(items, max_size=3) | st.dictionaries(st.sampled_from(JSON_TAGS), items),
    max_leaves=8,
)


def raise_not_implemented(X):
    raise NotImplementedError


def center_in_place(X):
    X -= X.mean(axis=0)
    return X


def multiply_by_two(x):
    return 2 * x


@pytest.mark.parametrize(
    ("function", "status", "message"),
    [
        (raise_not_implemented, "not attempted", NOT_ATTEMPTED),
        (lambda X: [[-3, -20], [-1, 20], [4, 0]], "correct", CORRECT),
        (lambda X: pd.DataFrame(X) - X.mean(axis=0), "correct", CORRECT),
        (center_in_place, "correct", CORRECT),
        (lambda X: X - X.sum() / X.size, "wrong", "✗ No axis."),
        (lambda X: None, "wrong", "`return`"),
        (lambda X: X[0], "wrong", "2 values instead of an array of shape (3, 2)"),
        (lambda X: 0, "wrong", "a single value"),
        (lambda X: (X, X), "wrong", "2 values"),
        (lambda X: [X, X[0]], "wrong", "2 values"),
        (lambda X: X * np.nan, "wrong", CENTERING_CHECKER.hint),
        (lambda X: X.astype(str), "wrong", CENTERING_CHECKER.hint),
        (lambda X: 1.001 * center_in_place(X), "wrong", CENTERING_CHECKER.hint),
    ],
)
def test_grade_function_returns_status_and_message(function, status, message):
    grade = CENTERING_CHECKER.grade_function(function)
    assert grade.status == status
    assert message in grade.message


def test_function_cannot_mutate_cases():
    CENTERING_CHECKER.grade_function(center_in_place)
    assert CENTERING_CHECKER.task.cases[0][0][0, 0] == 1


@pytest.mark.parametrize(
    ("expected", "equivalent", "different"),
    [
        ((1.0, np.ones(2)), [1, [1, 1]], (1.0, np.ones(3))),
        ({"a": 1.0}, {"a": 1 + 1e-9}, {"b": 1.0}),
        ("B", np.str_("B"), "C"),
        (["B", "C"], np.array(["B", "C"]), "BC"),
        (np.array([1.0, 2.0]), (1, 2), (2, 1)),
        (0.0, 1e-15, 1e-3),
        ({"a", "b"}, {"b", "a"}, {"a", "c"}),
        (date(2020, 1, 1), date(2020, 1, 1), date(2020, 1, 2)),
        (1e-17, 0, 1e-9),
        (3e-11, 3.000001e-11, 0.0),
        (np.array([1e6, 0]), [1e6, 1e-9], [1e6, 1]),
        (0.5, 0.5 + 0j, 0.5 + 0.1j),
        (0.5, Fraction(1, 2), [0.5]),
        (np.array([np.nan, np.inf]), [np.nan, np.inf], [np.nan, -np.inf]),
        ((1, 2), iter([1, 2]), pd.Series([2, 1])),
        (np.array([1, 2]), pd.Series([1, 2], dtype=object), object()),
    ],
)
def test_outputs_are_compared_by_value_across_types(expected, equivalent, different):
    checker = Exercise("1.1", lambda: expected, cases=[()]).make_checker()
    assert checker.grade_function(lambda: equivalent).status == "correct"
    assert checker.grade_function(lambda: different).status == "wrong"


def test_exception_propagates_with_failing_call():
    with pytest.raises(AttributeError, match=r"np.array\(\[\[1.0, 10.0\]"):
        CENTERING_CHECKER.grade_function(lambda X: X.average())


@pytest.mark.parametrize("function", [lambda X: np.zeros(200_000), lambda X: count()])
def test_oversized_output_is_rejected(function):
    with pytest.raises(UserError, match="100,000"):
        CENTERING_CHECKER.grade_function(function)


def test_mistake_is_diagnosed_only_if_unambiguous():
    mistakes = {"Zero.": lambda x: 0, "Same.": lambda x: x, "Abs.": abs, "Square.": lambda x: x**2}
    checker = Exercise("1.1", multiply_by_two, mistakes, cases=[(3,), (10,)]).make_checker()
    assert checker.grade_function(lambda x: x * x) == ("wrong", "✗ Square.", "Square.")
    for function in lambda x: 0, abs:
        grade = checker.grade_function(function)
        assert (grade.status, grade.mistake) == ("wrong", None)


def test_message_shows_shortest_failing_case():
    exercise = Exercise("1.1", multiply_by_two, hint="Double it.", cases=[(2,), (-300,), (-4,)])
    assert exercise.make_checker().grade_function(lambda x: abs(2 * x)).message == (
        "✗ Not right yet. Double it.\nFor example, multiply_by_two(-4)\nreturns 8\ninstead of -8"
    )


@pytest.mark.parametrize(
    "value",
    [
        (0.1, 2.0, -0.0, 5e-324, float("nan"), -float("inf"), 2**70, True, None, "é\n"),
        {1: [], "tuple": (), (2, 3): {}},
        [np.float32(0.1), np.int64(3), np.bool_(True), np.str_("a"), np.complex128(1j)],
        np.array([[0.1, np.nan], [np.inf, 1 / 3]], dtype=np.float32).T,
        [np.array([2**40, -1]), np.array(["a", "bc"]), np.zeros((0, 3), int), np.uint8([255])],
    ],
)
def test_values_round_trip_through_strict_json(value):
    text = to_json(value)
    json.loads(text, parse_constant=pytest.fail)
    with np.printoptions(floatmode="unique"):
        assert repr(from_json(text)) == repr(value)


def test_integer_width_is_not_serialized():
    assert to_json(np.int32([1, 2])) == to_json(np.int64([1, 2]))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(JSON_VALUES)
def test_arbitrary_json_is_graded_wrong(output):
    assert CENTERING_CHECKER.grade_outputs(json.dumps([output])).status == "wrong"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "true",
        "[" * 100_000,
        "[" * 500 + "]" * 500,
        " " * 6_000_000,
        '[{"object":[[1],[0]]}]',
        '[{"float64":[[1000000000000,0],""]}]',
        '[{"float64":[[1000000000000],""]}]',
        '[{"int":[[3,2],[1,2,3,4,5,1' + "0" * 400 + "]]}]",
        '[{"str":[[3,2],' + json.dumps(["x" * 1_000_000] + [""] * 500_000) + "]}]",
    ],
    ids=lambda text: text[:20],
)
def test_malformed_outputs_are_graded_wrong(text):
    grade = CENTERING_CHECKER.grade_outputs(text)
    assert grade.status == "wrong"
    assert len(grade.message) < 1000
