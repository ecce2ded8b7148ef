import json
import re
from base64 import b64encode
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from normlab._utils.files import write_directory
from normlab.course.build.interactive import (
    get_editor_files,
    get_grading_files,
    make_grading_data,
    render_editors,
    render_grading_page,
)
from normlab.course.build.lesson_page import render_lesson_page
from normlab.course.build.site import build_site
from normlab.course.grading.gradebook import Grader
from normlab.course.grading.runner import run_answer
from normlab.course.lesson import read_lesson, remove_solution_markers


@pytest.fixture(scope="session")
def released_directory():
    return Path(__file__).parents[2] / "released"


@pytest.fixture(scope="session")
def solutions(lessons):
    """Each exercise's solved cell, by label."""
    cells = (
        remove_solution_markers(cell.text)
        for lesson in lessons
        for cell in lesson.get_cells("exercise")
    )
    return {re.search(r'check\("(.+?)"', cell)[1]: cell for cell in cells}


@pytest.fixture(scope="session")
def make_answer_file():
    def make_answer_file(name, answers, **overrides):
        document = {"normlab": "answers", "format": 1, "name": name, "answers": answers}
        return json.dumps(document | overrides).encode()

    return make_answer_file


@pytest.fixture(scope="session")
def make_notebook():
    return lambda *cells: json.dumps(new_notebook(cells=list(map(new_code_cell, cells)))).encode()


@pytest.fixture(scope="session")
def grader(lessons):
    """A grader for the bundled lessons, and for a custom one whose starter code has a helper."""
    custom_lesson = read_lesson(Path(__file__).with_name("21_fractions.txt"))
    grader = Grader()
    grader.load_exercises(**make_grading_data([*lessons, custom_lesson], 2**100))
    return grader


@pytest.fixture(scope="session")
def grade_file(grader):
    """Grade a file as grading.js does, but in this process."""

    def grade_file(content, path="Ada.ipynb"):
        submission = grader.read_submission(path, b64encode(content).decode())
        grades = {}
        for label, answer in submission.get("answers", {}).items():
            task_json = answer.pop("task")
            grades[label] = grader.grade_answer(
                label, task_json and run_answer(task_json, **answer)
            )
        return submission | {"file": path, "grades": grades}

    return grade_file


@pytest.fixture(scope="session")
def get_statuses(grade_file):
    """Grade a file, and return each exercise's status by label."""
    return lambda content: {
        label: grade["status"] for label, grade in grade_file(content)["grades"].items()
    }


@pytest.fixture(scope="session")
def site_directory(lessons, runtime, tmp_path_factory):
    """The grading page, and for each lesson a page with only its exercises."""
    sources = {
        "index": "# Start\n```{toctree}\n:glob:\n*\n```",
        "marking": render_grading_page(lessons),
    }
    for lesson in lessons:
        cells = [new_code_cell(id=cell.id) for cell in lesson.get_cells("exercise")]
        notebook = new_notebook(cells=[new_markdown_cell(f"# {lesson.title}"), *cells])
        sources[lesson.name] = render_lesson_page(lesson.name, notebook, render_editors(lesson))
    directory = tmp_path_factory.mktemp("site")
    files = build_site("Test", sources) | get_editor_files(runtime) | get_grading_files(runtime)
    write_directory(directory, "test", files)
    return directory
