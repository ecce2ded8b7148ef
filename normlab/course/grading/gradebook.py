"""The grading page's back end. It holds the expected outputs, and never runs a student's code."""

import csv
from base64 import b64decode
from collections import Counter
from dataclasses import asdict
from io import StringIO
from itertools import takewhile
from typing import Any

from normlab._utils.spreadsheet import escape_cell
from normlab.course.grading import submissions
from normlab.course.grading.checker import Checker, Grade, parse_checkers
from normlab.course.grading.submissions import get_lesson_number
from normlab.errors import UserError

MAX_MESSAGE_LENGTH = 12_000
MAX_LISTED_MISTAKES = 10
NEEDS_JUPYTER = "needs Jupyter"

type JsonObject = dict[str, Any]


class Grader:
    """The methods that grading.js calls. Arguments and return values are JSON."""

    def load_exercises(self, checks: dict[str, str], starter_code: dict[str, str]) -> None:
        """Load the checks files, by lesson name, and the starter code, by exercise label."""
        self.checkers: dict[str, Checker] = {}
        for checks_json in checks.values():
            self.checkers |= parse_checkers(checks_json)
        function_names = {label: checker.task.function for label, checker in self.checkers.items()}
        self.catalog = submissions.ExerciseCatalog(list(checks), function_names, starter_code)

    def read_submission(self, path: str, content_base64: str) -> JsonObject:
        """Return a `Submission` with a `task` for each answer that pages can run, or an `error`."""
        content = b64decode(content_base64)
        try:
            submission = asdict(submissions.parse_submission(path, content, self.catalog))
        except UserError as error:
            return {"error": str(error)}
        for label, answer in list(submission["answers"].items()):
            task = self.checkers[label].task
            answer["task"] = task.to_json() if task.runs_in_page else None
            if not task.runs_in_page and submissions.is_unattempted(answer["code"]):
                del submission["answers"][label]  # there is nothing to grade manually
        return submission

    def grade_answer(self, label: str, run_result: Any) -> JsonObject:
        """Grade the result of `run_answer`, which is untrusted: a student's code can forge it."""
        checker = self.checkers[label]
        match run_result:
            case None if not checker.task.runs_in_page:
                message = "This exercise needs more than numpy. Grade it in JupyterLab."
                grade = Grade("needs Jupyter", message)
            case {"outputs": str(outputs_json)}:
                grade = checker.grade_outputs(outputs_json)
            case {"status": "error" | "timeout" | "needs Jupyter" as status, "message": str(text)}:
                grade = Grade(status, text)
            case _:
                grade = Grade("error", "The code sent back something other than its outputs.")
        return grade._asdict() | {"message": grade.message[:MAX_MESSAGE_LENGTH]}

    def build_gradebook(self, graded: list[JsonObject], labels: list[str] | None) -> JsonObject:
        """Return the students' rows, the most common mistakes and the CSV, for exercises `labels`.

        Each submission in `graded` has its `file` and `grades`. If `labels` is None, it selects
        every exercise of the lessons that any student attempted.
        """
        if labels is None:
            attempted_lessons = {
                get_lesson_number(label)
                for submission in graded
                for label, grade in submission["grades"].items()
                if grade["status"] != "not attempted"
            }
            labels = [key for key in self.checkers if get_lesson_number(key) in attempted_lessons]
        rows = _group_by_student(graded)
        name_counts = Counter(row["name"].casefold() for row in rows)
        for row in rows:
            statuses = [row["grades"].get(label, {}).get("status") for label in labels]
            row["points"] = [None if s == NEEDS_JUPYTER else int(s == "correct") for s in statuses]
            row["total"] = statuses.count("correct")
            row["ungraded_count"] = statuses.count(NEEDS_JUPYTER)
            row["has_duplicate_name"] = name_counts[row["name"].casefold()] > 1
        max_total = sum(self.checkers[label].task.runs_in_page for label in labels)
        points_by_exercise = zip(*(row["points"] for row in rows), strict=True)
        return {
            "labels": labels,
            "max_total": max_total,
            "rows": rows,
            "correct_counts": [points.count(1) for points in points_by_exercise],
            "mistakes": _count_mistakes(rows, labels),
            "csv": _format_csv(rows, labels, max_total),
        }


def _group_by_student(graded: list[JsonObject]) -> list[JsonObject]:
    """Return a row per submission, but merge a student's notebooks of different lessons."""
    rows: list[JsonObject] = []
    for submission in sorted(graded, key=lambda item: (item["name"], item["file"])):
        if (
            rows
            and rows[-1]["name"] == submission["name"]
            and rows[-1]["is_notebook"]
            and submission["is_notebook"]
            and rows[-1]["grades"].keys().isdisjoint(submission["grades"])
        ):
            rows[-1]["files"].append(submission["file"])
            rows[-1]["grades"] = rows[-1]["grades"] | submission["grades"]
        else:
            rows.append(submission | {"files": [submission["file"]]})
    # Directories that all notebooks have in common are not part of a student's name.
    notebook_rows = [row for row in rows if row["is_notebook"]]
    levels = zip(*(row["name"].split("/")[:-1] for row in notebook_rows), strict=False)
    common_depth = len(list(takewhile(lambda directories: len(set(directories)) == 1, levels)))
    for row in notebook_rows:
        row["name"] = row["name"].split("/", common_depth)[-1]
    return sorted(rows, key=lambda row: row["name"].casefold())


def _count_mistakes(rows: list[JsonObject], labels: list[str]) -> list[tuple[str, str, int]]:
    """Return the label, diagnosis and student count of the most common mistakes."""
    counts = Counter(
        (label, mistake)
        for label in labels
        for row in rows
        if (mistake := row["grades"].get(label, {}).get("mistake"))
    )
    return [(*key, count) for key, count in counts.most_common(MAX_LISTED_MISTAKES)]


def _format_csv(rows: list[JsonObject], labels: list[str], max_total: int) -> str:
    """Format 1 or 0 for each exercise, and an empty cell where it must be graded manually."""
    buffer = StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    exercise_columns = [f"Exercise {label}" for label in labels]  # Excel reads 1.2 as a date
    writer.writerow(["Student", *exercise_columns, "Total", "Out of", "Left to mark", "Files"])
    for row in rows:
        totals = row["total"], max_total, row["ungraded_count"]
        cells = [row["name"], *row["points"], *totals, " | ".join(row["files"])]
        writer.writerow(map(escape_cell, cells))
    return "\ufeff" + buffer.getvalue()  # Excel needs the byte order mark to detect UTF-8


_grader = Grader()
ENTRY_POINTS = {
    "load_exercises": _grader.load_exercises,
    "read_submission": _grader.read_submission,
    "grade_answer": _grader.grade_answer,
    "build_gradebook": _grader.build_gradebook,
}
