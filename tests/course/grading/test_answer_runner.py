"""What the Check button of a page reports."""

from functools import partial

import pytest

from normlab.course.grading.exercises import build_checks_json, load_exercises
from normlab.course.grading.runner import MAX_TEXT_LENGTH, check_answer


@pytest.fixture(scope="module")
def check_code(lessons):
    """Check an answer to exercise 1.1, `standardize`."""
    return partial(check_answer, build_checks_json(lessons[0]), "1.1", [])


def test_trailing_expression_is_printed(check_code, solutions):
    result = check_code(solutions["1.1"] + "\nstandardize(np.array([1, 3]))")
    assert (result["status"], result["stdout"]) == ("correct", "array([-1.,  1.])\n")


@pytest.mark.parametrize(
    ("expression", "expected_hint"),
    [
        ("np.ones((2, 3)) - np.ones(2)", "keepdims=True"),
        ("np.ones(2) @ np.ones((3, 2))", ".shape"),
        ("X ^ 2", "**"),
        ("0.5 ^ 2", "**"),
        ("cosine(X, X)", "spelling"),
    ],
)
def test_common_error_gets_hint_after_traceback(check_code, expression, expected_hint):
    result = check_code(f"def standardize(X):\n    return {expression}")
    traceback, hint = result["message"].rsplit("\n\n", 1)
    assert "line 2" in traceback
    assert expected_hint in hint


def test_stdout_and_traceback_are_truncated(check_code):
    result = check_code("for _ in range(10**5): print('again')\nraise ValueError('x' * 10**6)")
    assert max(len(result["stdout"]), len(result["message"])) < MAX_TEXT_LENGTH + 20
    assert result["stdout"].startswith("again\n")
    assert "line 2" in result["message"]


@pytest.mark.parametrize(("name", "status"), [("pd", "needs Jupyter"), ("typo", "error")])
def test_name_error_is_attributed_to_skipped_import_by_name(check_code, name, status):
    code = f"import pandas as pd\ndef standardize(X):\n    return {name}"
    assert check_code(code)["status"] == status


def test_hard_coded_outputs_pass_check_but_fail_grading(
    check_code, get_statuses, lessons, make_answer_file
):
    checker = load_exercises(lessons[0])["1.1"].make_checker()
    pairs = zip(checker.task.cases, checker.expected, strict=True)
    lookup_table = {X.tobytes(): output.tolist() for (X,), output in pairs}
    code = f"def standardize(X):\n    return {lookup_table}.get(X.tobytes(), X)"
    assert check_code(code)["status"] == "correct"
    assert get_statuses(make_answer_file("Ada", {"1.1": code})) == {"1.1": "wrong"}
