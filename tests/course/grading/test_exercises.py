"""Loading exercises from a lesson, and `check`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from normlab.course import check
from normlab.course.build.lint import find_errors, find_warnings
from normlab.course.grading.checker import CORRECT, NOT_ATTEMPTED, parse_checkers
from normlab.course.grading.exercises import (
    Exercise,
    build_checks_json,
    get_checks_path,
    load_exercises,
)
from normlab.course.lesson import read_lesson
from normlab.errors import UserError

LESSON_SOURCE = """# %% [markdown]
# # Doubling

# %%
import math, pandas as pd
from scipy import stats

# %%
def double(x):
    ### BEGIN SOLUTION
    return 2 * x  # SECRET
    ### END SOLUTION

check('NN.1', double)

# %% tags=["key"]
cases = [(3,), (4,)]
hint = "Add it to itself."
mistakes = {"You squared it.": lambda x: x * x}
"""
UNATTEMPTED_NOTEBOOK = new_notebook(
    cells=[new_code_cell(outputs=[new_output("stream", text=NOT_ATTEMPTED)])]
)


@pytest.fixture
def make_lesson(tmp_path, monkeypatch):
    """Write `LESSON_SOURCE` to a new working directory, with `old` replaced by `new`."""
    monkeypatch.chdir(tmp_path)

    def make_lesson(old="", new="", number=21):
        path = tmp_path / f"{number:02}_doubling.py"
        path.write_text(LESSON_SOURCE.replace(old, new).replace("NN", str(number)), "utf-8")
        return read_lesson(path)

    return make_lesson


def write_checks_file(lesson):
    path = Path(get_checks_path(lesson.number))
    path.parent.mkdir(exist_ok=True)
    path.write_text(build_checks_json(lesson), encoding="utf-8")
    return path


def test_check_uses_bundled_lesson_without_checks_file(lessons, capsys):
    def compute_variance_ratio(X):
        variances = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
        return variances[0] / variances.sum()

    check("4.1", compute_variance_ratio)
    check("4.2", lambda X_test, X_train, w: (X_test - X_test.mean(0)) / X_test.std(0) @ w)
    correct_message, wrong_message = capsys.readouterr().out.splitlines()
    assert correct_message == CORRECT
    assert wrong_message.removeprefix("✗ ") in load_exercises(lessons[3])["4.2"].mistakes


@pytest.mark.parametrize(
    ("label", "attempt", "message"),
    [
        ("4.9", len, "Choose from: 4.1"),
        ("99.1", len, "lesson 99"),
        ("4.1", 0.5, "without calling"),
        ("four", len, "'four'"),
    ],
)
def test_check_rejects_invalid_arguments(label, attempt, message):
    with pytest.raises(UserError, match=message):
        check(label, attempt)


@pytest.mark.parametrize("number", [21, 4])
def test_check_prefers_checks_file_to_bundled_lesson(make_lesson, number, capsys):
    path = write_checks_file(make_lesson(number=number))
    assert "SECRET" not in path.read_text(encoding="utf-8")
    check(f"{number}.1", lambda x: x + x)
    check(f"{number}.1", lambda x: x**2)
    assert capsys.readouterr().out.splitlines() == [CORRECT, "✗ You squared it."]
    with pytest.raises(UserError, match=f"'{number}.2'"):
        check(f"{number}.2", abs)


def test_check_rejects_missing_corrupt_or_newer_checks_file(make_lesson):
    with pytest.raises(UserError, match=r"21\.json is missing"):
        check("21.1", abs)
    path = write_checks_file(make_lesson())
    valid = path.read_bytes()
    newer = valid.replace(b'["format",1]', b'["format",2]')
    for content, message in (valid[:-9], "corrupt"), (b"\xff", "corrupt"), (newer, "newer"):
        path.write_bytes(content)
        with pytest.raises(UserError, match=message):
            check("21.1", abs)


def test_unserializable_cases_require_bundled_exercise(make_lesson, lessons, capsys):
    lesson = make_lesson("(4,)", "(pd.Series([4]),)")
    write_checks_file(lesson)
    with pytest.raises(UserError, match=r"21\.1 cannot be checked"):
        check("21.1", abs)
    assert ".to_numpy()" in "\n".join(find_errors(lesson))

    write_checks_file(lessons[7])
    check("8.2", load_exercises(lessons[7])["8.2"].solution)
    assert capsys.readouterr().out.splitlines() == [CORRECT]


@pytest.mark.parametrize(
    ("old", "new", "imports", "packages"),
    [
        ("", "", ["import math"], []),
        ("import math", "lazy import math", ["import math"], []),  # pages run Python 3.14
        ("2 * x", "2 * stats.tmean([x])", ["import math", "from scipy import stats"], ["scipy"]),
    ],
)
def test_task_has_only_available_or_required_imports(make_lesson, old, new, imports, packages):
    task = parse_checkers(build_checks_json(make_lesson(old, new)))["21.1"].task
    assert (task.imports, task.needs) == (imports, packages)
    assert task.runs_in_page == (not packages)


def test_bundled_tasks_do_not_depend_on_normlab_names(grader):
    tasks = [checker.task for checker in grader.checkers.values()]
    assert {task.label: task.needs for task in tasks if task.needs} == {"8.2": ["sklearn"]}
    assert [line for task in tasks for line in task.imports if "normlab" in line] == []


def test_random_cases_depend_on_seed_and_label():
    exercise = Exercise("1.1", abs, random_case=lambda rng: (rng.random(),))
    checker = exercise.make_checker(5)
    assert checker == exercise.make_checker(5) != exercise.make_checker(6)
    assert replace(exercise, label="1.2").make_checker(5).expected != checker.expected


def test_style_violations_are_warnings_not_errors(make_lesson):
    assert find_errors(make_lesson()) == []
    warnings = "\n".join(find_warnings(make_lesson(), UNATTEMPTED_NOTEBOOK))
    for rule in "slider", "predict", "two or three exercises", "two mistakes", "random_case":
        assert rule in warnings


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2 * x", "2 * y", "NameError"),
        ("2 * x", "__import__('random').random()", "fails its own check"),
        ("(3,), (4,)", "(2,), (0,)", "from the solution"),
        ("(3,), (4,)", "rows", "'rows'"),
        ("(3,), (4,)", "", "must set `cases`"),
        ("(3,), (4,)", "3, 4", "write (x,)"),
        ("2 * x", "2 *", "not valid Python"),
        ("x * x", "x.square()", "AttributeError"),
        ("NN.1", "1.1", 'check("21.1", double)'),
        (' tags=["key"]', "", "tagged key"),
    ],
)
def test_invalid_exercise_is_reported_as_error(make_lesson, old, new, message):
    lesson = make_lesson(old, new)
    assert message in "\n".join(find_errors(lesson))
    assert "slider" in "\n".join(find_warnings(lesson, UNATTEMPTED_NOTEBOOK))
