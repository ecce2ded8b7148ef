"""What students and teachers saved with earlier releases is still graded."""

import json

import numpy as np
import pytest

from normlab.course import check
from normlab.course.grading.checker import CORRECT, parse_checkers
from normlab.course.grading.exercises import build_checks_json
from normlab.course.lesson import read_lesson

N_LESSONS = {"0.1": 10, "0.2": 15}


def get_expected_statuses(labels):
    return {label: "needs Jupyter" if label == "8.2" else "correct" for label in labels}


@pytest.mark.parametrize(
    ("version", "index"),
    [(version, index) for version, count in N_LESSONS.items() for index in range(count)],
)
def test_solved_notebook_is_correct(get_statuses, released_directory, lessons, version, index):
    """Its other cells import names that normlab no longer has, and must not run."""
    [path] = released_directory.glob(f"{version}/notebooks/{index + 1:02}_*.ipynb")
    assert get_statuses(path.read_bytes()) == get_expected_statuses(lessons[index].labels)


@pytest.mark.parametrize("version", N_LESSONS)
def test_answer_that_needs_scikit_learn_passes_check(
    grade_file, released_directory, version, capsys
):
    [path] = released_directory.glob(f"{version}/notebooks/08_*.ipynb")
    answer = grade_file(path.read_bytes())["answers"]["8.2"]
    namespace = {}
    exec(answer["code"], namespace)
    check("8.2", namespace[answer["function_name"]])
    assert capsys.readouterr().out.splitlines() == [CORRECT]


def test_solved_answer_file_is_correct(get_statuses, released_directory):
    content = (released_directory / "0.2/answers-Student-1.json").read_bytes()
    labels = json.loads(content)["answers"]
    assert len(labels) == 37
    assert get_statuses(content) == get_expected_statuses(labels)


def test_check_reads_released_checks_file(released_directory, monkeypatch, capsys):
    monkeypatch.chdir(released_directory / "0.2")
    check("21.1", np.ptp)
    check("21.1", np.max)
    assert capsys.readouterr().out.splitlines() == [CORRECT, "✗ That is the maximum."]


def test_released_lesson_builds_compatible_checks_file(released_directory):
    lesson = read_lesson(released_directory / "0.2/teacher/21_ranges.txt")
    released = parse_checkers((released_directory / "0.2/checks/21.json").read_text("utf-8"))
    rebuilt = parse_checkers(build_checks_json(lesson))
    assert rebuilt.keys() == released.keys()
    assert released["21.1"].grade_outputs(rebuilt["21.1"].task.run(np.ptp)).status == "correct"
