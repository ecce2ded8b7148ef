"""Parse a submission, which is a notebook or an answer file, without executing its code.

answers.js writes the answer file:
{"normlab": "answers", "format": 1, "name": "Ada", "answers": {"1.1": "def standardize(X): ..."}}
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from unicodedata import normalize

from normlab.course.grading import dependencies
from normlab.errors import UserError, require

FORMAT_VERSION = 1
MAX_CODE_LENGTH = 500_000  # characters in a submission; a lesson's notebook has about 20,000
MAX_NAME_LENGTH = 200
CHECK_CALL = re.compile(r"""^[ \t]*check\(\s*["']?(\d+\.\d+)["']?\s*,\s*(?:(\w+)\s*\))?""", re.M)
# Each learning platform's pattern for a downloaded file's path, and the student's name in it.
PLATFORM_PATTERNS = {
    r"([^/_]+)_(?:LATE_|late_)?(\d{3,})_\d{5,}_[^/]*$": r"\1 (\2)",  # Canvas
    r"([^/]+)_(\d+)_assignsubmission_file.*": r"\1 (\2)",  # Moodle
    r"(?:[^/]*?_)?([^/]+)_attempt_\d{4}(?:-\d\d){5}.*": r"\1",  # Blackboard
}
UNKNOWN_FORMAT = "It is neither an answer file nor a notebook."


@dataclass(frozen=True)
class ExerciseCatalog:
    """The exercises of a class pack."""

    lesson_names: list[str]
    function_names: dict[str, str]  # by label, in teaching order
    starter_code: dict[str, str]  # by label; it may define helpers for later exercises


@dataclass(frozen=True)
class SubmittedAnswer:
    """The code to run for one exercise: `dependencies`, then `code`, then the named function."""

    function_name: str
    dependencies: str
    code: str


@dataclass(frozen=True)
class Submission:
    name: str  # the student's
    is_notebook: bool
    answers: dict[str, SubmittedAnswer]  # by label
    unknown_labels: list[str]  # answered, but not in the catalog


def parse_submission(path: str, content: bytes, catalog: ExerciseCatalog) -> Submission:
    """Parse `content`, or raise `UserError`. `path` supplies the name if the file has none."""
    require(not content.startswith(b"PK"), "It is a zip file. Extract it, and choose the folder.")
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        raise UserError(f"{UNKNOWN_FORMAT} If it was one, it is corrupt: ask again.") from None
    match document:
        case {"normlab": "answers", "format": int(version)} if version > FORMAT_VERSION:
            raise UserError("It comes from a newer normlab. Upgrade, and build the pack again.")
        case {"normlab": "answers", "name": str(name), "answers": dict(code_by_label)}:
            _validate_code(code_by_label.values())
            name = _normalize_name(name) or _infer_student_name(path, catalog.lesson_names)
            answers = _extract_file_answers(code_by_label, catalog)
            unknown_labels = sorted(code_by_label.keys() - catalog.function_names.keys())
            return Submission(name, False, answers, [label[:20] for label in unknown_labels[:20]])
        case {"cells": list(cells)}:
            code_cells = [code for cell in cells if (code := _get_cell_code(cell))]
            _validate_code(code_cells)
            answers = _extract_notebook_answers(code_cells, catalog.function_names)
            require(answers, "This notebook contains no exercise of this pack.")
            return Submission(_infer_student_name(path, catalog.lesson_names), True, answers, [])
    raise UserError(UNKNOWN_FORMAT)


def get_lesson_number(label: str) -> str:
    """Return "4" for the label "4.1"."""
    return label.partition(".")[0]


def is_unattempted(code: str) -> bool:
    """Return whether `code` still has the placeholder of the starter code, and no `return`."""
    return "raise NotImplementedError" in code and not re.search(r"^\s+return\b", code, re.M)


def _validate_code(cells: Collection[Any]) -> None:
    require(all(isinstance(cell, str) for cell in cells), "It is corrupt: ask for it again.")
    size = sum(map(len, cells))
    message = f"It has {size:,} characters of code; the maximum is {MAX_CODE_LENGTH:,}."
    require(size <= MAX_CODE_LENGTH, message)


def _extract_file_answers(
    code_by_label: dict[str, str], catalog: ExerciseCatalog
) -> dict[str, SubmittedAnswer]:
    """Prepare each answer as its page ran it: in full, after its dependencies in that lesson."""
    answers = {}
    cells_by_lesson: dict[str, list[str]] = defaultdict(list)
    for label, function_name in catalog.function_names.items():
        previous_cells = cells_by_lesson[get_lesson_number(label)]
        if code := code_by_label.get(label, "").rstrip():
            required_code = dependencies.extract_dependencies(previous_cells, code)
            answers[label] = SubmittedAnswer(function_name, required_code, code)
        previous_cells.append(code_by_label.get(label, catalog.starter_code[label]))
    return answers


def _get_cell_code(cell: Any) -> str:
    match cell:
        case {"cell_type": "code", "source": str() | list() as source}:
            return "".join(map(str, source))
    return ""


def _extract_notebook_answers(
    cells: list[str], function_names: Mapping[str, str]
) -> dict[str, SubmittedAnswer]:
    # Identify the lesson first: it may define a function named like another lesson's exercise.
    lessons = {get_lesson_number(label) for cell in cells for label, _ in CHECK_CALL.findall(cell)}
    if not lessons:
        definition_counts = Counter(
            get_lesson_number(label)
            for label, name in function_names.items()
            if any(_has_definition(cell, name) for cell in cells)
        )
        lessons = {lesson for lesson, _ in definition_counts.most_common(1)}
    return {
        label: answer
        for label, name in function_names.items()
        if get_lesson_number(label) in lessons and (answer := _find_answer(cells, label, name))
    }


def _find_answer(cells: list[str], label: str, function_name: str) -> SubmittedAnswer | None:
    """Return the last of the best-ranked attempts, from the exercise's first `check` onward."""
    checked_names = {
        index: name or function_name
        for index, cell in enumerate(cells)
        for checked_label, name in CHECK_CALL.findall(cell)
        if checked_label == label
    }
    candidates = [
        index
        for index in range(min(checked_names, default=0), len(cells))
        if index in checked_names or _has_definition(cells[index], function_name)
    ]
    if not candidates:
        return None
    best_index = max(candidates, key=lambda index: (_rank_attempt(cells[index]), index))
    name = checked_names.get(best_index, function_name)
    if dependencies.parse_statements(cells[best_index]) is None:  # report its syntax error
        return SubmittedAnswer(name, "", cells[best_index])
    return SubmittedAnswer(name, "", dependencies.extract_definition(name, cells, best_index))


def _has_definition(cell: str, function_name: str) -> bool:
    return bool(re.search(rf"^def\s+{function_name}\b", cell, re.M))


def _rank_attempt(cell: str) -> int:
    """Rank valid code above a syntax error, and that above unattempted starter code."""
    return 0 if is_unattempted(cell) else 1 if dependencies.parse_statements(cell) is None else 2


def _infer_student_name(path: str, lesson_names: Collection[str]) -> str:
    """Return `path` without its suffix, the lesson's name, or what a learning platform added.

    >>> paths = "Ada_04_pca.ipynb", "Bo Li/04_pca (1).ipynb", "week 2/Cy/04_pca.ipynb"
    >>> [_infer_student_name(path, ["04_pca"]) for path in paths]
    ['Ada', 'Bo Li', 'week 2/Cy']
    """
    for pattern, name_template in PLATFORM_PATTERNS.items():
        if match := re.search(f"(?:^|(?<=/)){pattern}", path):
            return _normalize_name(path[: match.start()] + match.expand(name_template))
    name = stem = path.removesuffix(PurePosixPath(path).suffix)
    for lesson_name in lesson_names:
        name = re.sub(rf"{re.escape(lesson_name)}( ?\(\d+\)|-Copy\d+)?", "", name)
    return _normalize_name(name.strip("/_-. ") or stem)


def _normalize_name(name: str) -> str:
    return normalize("NFC", re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", name).strip())[:MAX_NAME_LENGTH]
