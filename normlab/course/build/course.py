"""The lessons, results and handouts from which the class pack and `normlab lab` are built."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from nbformat import NotebookNode

from normlab._utils.files import Files
from normlab._utils.resources import get_bundled_directory
from normlab.course.build.notebook import read_notebook, serialize_notebook, strip_metadata
from normlab.course.lesson import Lesson, list_lesson_sources, read_lesson
from normlab.errors import UserError, make_choice_error, require
from normlab.harness.pages import make_lesson_link, render_linked_ledger
from normlab.harness.storage import read_records

LEDGER_FILE = "CLAIMS.md"


class ExecutedLesson(NamedTuple):
    lesson: Lesson
    notebook: NotebookNode


class CourseResult(NamedTuple):
    record: dict[str, Any]  # an experiment's result.json
    files: Mapping[str, bytes]  # its PNG and CSV files, by name


@dataclass(frozen=True)
class Course:
    lessons: list[ExecutedLesson]  # in teaching order
    results: dict[str, CourseResult]
    handouts: Files = field(default_factory=dict)  # the files that custom notebooks read
    plans: dict[str, Any] = field(default_factory=dict)  # custom teaching plans
    replaced_numbers: frozenset[int] = frozenset()  # reused by custom lessons with other names

    @property
    def records(self) -> dict[str, dict[str, Any]]:
        return {name: result.record for name, result in self.results.items()}

    @property
    def lessons_by_number(self) -> dict[int, ExecutedLesson]:
        return {executed.lesson.number: executed for executed in self.lessons}

    @property
    def bundled_lessons(self) -> dict[int, ExecutedLesson]:
        """The bundled lessons and edited copies, to which bundled plans and scenes may refer."""
        lessons = self.lessons_by_number.items()
        return {number: lesson for number, lesson in lessons if number not in self.replaced_numbers}

    def merge(self, custom: Self) -> Self:
        """Return the union with `custom`, whose lessons replace those with the same number."""
        merged = self.lessons_by_number | custom.lessons_by_number
        return replace(
            custom,
            lessons=[merged[number] for number in sorted(merged)],
            results=self.results | custom.results,
            replaced_numbers=frozenset(
                lesson.number
                for lesson, _ in self.lessons
                if merged[lesson.number].lesson.name != lesson.name
            ),
        )

    def select(self, selection: str | None) -> Self:
        """Return a copy with only the lessons in `selection`, such as "1-5,9"."""
        lessons = self.lessons_by_number
        numbers = parse_selection(selection, list(lessons))
        return replace(self, lessons=[lessons[number] for number in numbers])

    def get_notebook_files(self) -> Files:
        """Return a student's Jupyter directory: the notebooks, the handouts and the ledger."""
        records = self.records
        names = [lesson.name for lesson, _ in self.lessons]
        ledger = render_linked_ledger(
            records, lambda name, _: make_lesson_link(records[name], names, "{}.ipynb")
        )
        notebooks = {
            f"{lesson.name}.ipynb": serialize_notebook(strip_metadata(notebook), LEDGER_FILE)
            for lesson, notebook in self.lessons
        }
        return {**self.handouts, **notebooks, LEDGER_FILE: ledger}


def load_bundled_course(
    notebook_directory: Path | None = None, result_directory: Path | None = None
) -> Course:
    """Load the committed notebooks and results, without running anything."""
    notebook_directory = notebook_directory or get_bundled_directory("notebooks")
    result_directory = result_directory or get_bundled_directory("results")
    results = read_results(result_directory)
    require(results, f"No results found. Run `normlab run --out {result_directory}`.")
    lessons = [
        ExecutedLesson(lesson, read_notebook(notebook_directory, lesson))
        for lesson in map(read_lesson, list_lesson_sources(notebook_directory))
    ]
    return Course(lessons, results)


def read_results(directory: Path) -> dict[str, CourseResult]:
    """Return the results in `directory` by experiment name."""
    results = {}
    for name, record in read_records(directory).items():
        paths = (path for path in (directory / name).iterdir() if path.suffix in (".png", ".csv"))
        results[name] = CourseResult(record, {path.name: path.read_bytes() for path in paths})
    return results


def parse_selection(selection: str | None, numbers: list[int]) -> list[int]:
    """Return the lesson `numbers` that the value of --only selects, or all of them for None.

    >>> parse_selection("1-3, 21", [1, 3, 4, 21])
    [1, 3, 21]
    """
    if selection is None:
        return numbers
    selected: set[int] = set()
    for item in selection.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", item)
        if not match:
            raise UserError(f"--only takes lesson numbers such as 1-5,9, not {selection!r}.")
        first, last = sorted([int(match[1]), int(match[2] or match[1])])
        in_range = {number for number in numbers if first <= number <= last}
        if not in_range:
            raise make_choice_error("lesson", item.strip(), map(str, numbers))
        selected |= in_range
    return [number for number in numbers if number in selected]
