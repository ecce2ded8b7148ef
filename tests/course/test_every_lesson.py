"""Checks on every lesson in notebooks/src, including its exercises and their known mistakes."""

import json
import re
import sys
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import nbformat
import pytest

from normlab._utils.resources import get_bundled_directory
from normlab.course.build.lint import find_errors, find_warnings
from normlab.course.build.notebook import execute_lesson, read_notebook
from normlab.course.grading.checker import CORRECT, GradingTask, parse_checkers
from normlab.course.grading.exercises import build_checks_json, load_exercises
from normlab.course.lesson import (
    SOLUTION_BLOCK,
    Cell,
    list_lesson_sources,
    read_lesson,
    remove_solution_markers,
)

NOTEBOOKS = get_bundled_directory("notebooks")
NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?")


@pytest.fixture(params=list_lesson_sources(NOTEBOOKS), ids=lambda source: source.stem)
def lesson(request):
    return read_lesson(request.param)


def test_lessons_are_numbered_consecutively_and_have_notebooks():
    names = [source.stem for source in list_lesson_sources(NOTEBOOKS)]
    assert len(names) >= 10
    assert [int(name[:2]) for name in names] == list(range(1, len(names) + 1))
    assert sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb")) == names


def test_manifest_matches_committed_notebooks():
    """Otherwise `python -m normlab.course` treats a notebook as edited, and does not replace it."""
    expected = {
        path.name: sha256(path.read_bytes()).hexdigest() for path in NOTEBOOKS.glob("*.ipynb")
    }
    assert json.loads((NOTEBOOKS / ".normlab-lessons.json").read_bytes()) == expected


@pytest.mark.parametrize("seed", [0, 1, 2**64 - 1])
def test_stored_checks_accept_solution_and_diagnose_mistakes(lesson, seed):
    text = build_checks_json(lesson, seed)
    assert len(text) < 100_000
    stored = parse_checkers(text)
    for label, exercise in load_exercises(lesson).items():
        assert stored[label].task.runs_in_page == (label != "8.2")
        checker = exercise.make_checker(seed) if label == "8.2" else stored[label]
        task = checker.task if label == "8.2" else GradingTask.from_json(checker.task.to_json())
        assert checker.grade_outputs(task.run(exercise.solution)).message == CORRECT
        for diagnosis, mistake in exercise.mistakes.items():
            assert checker.grade_outputs(task.run(mistake)) == (
                "wrong",
                f"✗ {diagnosis}",
                diagnosis,
            )
        for constant in 0, "something else":
            grade = checker.grade_outputs(task.run(lambda *_, constant=constant: constant))
            assert (grade.status, grade.mistake) == ("wrong", None)


def test_memorized_answers_fail_with_another_seed(lesson):
    for exercise in load_exercises(lesson).values():
        student_outputs = exercise.make_checker().task.run(exercise.solution)
        assert exercise.make_checker(seed=1).grade_outputs(student_outputs).status == "wrong"


def test_committed_notebook_is_up_to_date_and_passes_lint(lesson):
    notebook = read_notebook(NOTEBOOKS, lesson)
    assert find_errors(lesson) + find_warnings(lesson, notebook) == []


def test_committed_notebook_has_no_solution_or_path(lesson):
    notebook = read_notebook(NOTEBOOKS, lesson)
    blank = {cell.id: cell.source for cell in notebook.cells}
    for exercise in lesson.get_cells("exercise"):
        assert all(
            body not in blank[exercise.id] for _, body in SOLUTION_BLOCK.findall(exercise.text)
        )
    assert not blank.keys() & {cell.id for cell in lesson.get_cells("key", "solution", "slide")}
    text = nbformat.writes(notebook)
    for path in Path(sys.prefix, "lib"), NOTEBOOKS, "site-packages", "ipykernel_":
        assert str(path) not in text


@pytest.mark.slow
def test_lesson_runs_blank_and_solved_and_reproduces_its_numbers(lesson):
    cells = []
    for cell in lesson.cells:
        cells.append(cell)
        if cell.role == "exercise":  # as a student would: run it blank, fill it in, run it again
            cells.append(
                Cell(f"solved-{cell.id}", "code", remove_solution_markers(cell.text), None)
            )
    notebook = execute_lesson(replace(lesson, cells=cells))

    assert find_errors(lesson) + find_warnings(lesson, notebook) == []
    checks = [cell.outputs[-1].text for cell in notebook.cells if cell.id.startswith("solved-")]
    assert [CORRECT in text for text in checks] == [True] * len(lesson.get_cells("exercise"))
    expected = extract_numbers(read_notebook(NOTEBOOKS, lesson))
    assert extract_numbers(notebook) == pytest.approx(expected, rel=0.05, abs=1e-6)


def extract_numbers(notebook):
    """Return each number that the prose quotes, by cell ID and position."""
    return {
        (cell_id, position): float(number.replace(",", ""))
        for cell_id, values in notebook.metadata.normlab.quoted.items()
        for position, number in enumerate(NUMBER.findall(" ".join(values)))
    }
