"""Measure how long a page takes to start Python, and to grade a class.

    uv run --group slow python benchmarks/grading.py [N_STUDENTS]

Each student answers every exercise that runs in a page. One answer in five is wrong, and one
student in six has an infinite loop. The totals are compared with their expected values.
"""

import csv
import json
import os
import random
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from normlab._utils.files import write_directory
from normlab._utils.resources import get_bundled_directory
from normlab.course.build.interactive import get_grading_files, render_grading_page
from normlab.course.build.runtime import get_runtime
from normlab.course.build.screenshots import launch_chromium
from normlab.course.build.site import build_site
from normlab.course.grading.exercises import load_exercises
from normlab.course.lesson import Lesson, list_lesson_sources, read_lesson, remove_solution_markers

MEASURE_STARTUP_SCRIPT = """async () => {
  const startTime = performance.now();
  const python = new Python("runner");
  await python.ready;
  python.terminate();
  return (performance.now() - startTime) / 1000;
}"""


def make_submissions(
    lessons: list[Lesson], n_students: int
) -> tuple[dict[str, str], dict[str, int]]:
    """Return the answer files by file name, and the expected total by student name."""
    solutions = {}
    function_names = {}
    for lesson in lessons:
        exercises = load_exercises(lesson).values()
        for cell, exercise in zip(lesson.get_cells("exercise"), exercises, strict=True):
            if not exercise.needs:
                solutions[exercise.label] = remove_solution_markers(cell.text)
                function_names[exercise.label] = exercise.solution.__name__
    labels = list(solutions)
    rng = random.Random(0)
    files = {}
    expected_totals = {}
    for index in range(n_students):
        wrong_bodies = dict.fromkeys(rng.sample(labels, len(labels) // 5), "return 0.25")
        if index % 6 == 0:
            wrong_bodies[rng.choice(labels)] = "while True: pass"
        answers = solutions | {
            label: f"def {function_names[label]}(*_):\n    {body}"
            for label, body in wrong_bodies.items()
        }
        name = f"Student {index:02}"
        document = {"normlab": "answers", "format": 1, "name": name, "answers": answers}
        files[f"{name}.json"] = json.dumps(document)
        expected_totals[name] = len(labels) - len(wrong_bodies)
    print(f"{n_students} submissions of {len(labels)} answers, on {os.cpu_count()} cores")
    return files, expected_totals


def main(n_students: int = 60) -> None:
    lessons = [
        read_lesson(source) for source in list_lesson_sources(get_bundled_directory("notebooks"))
    ]
    submissions, expected_totals = make_submissions(lessons, n_students)
    pages = build_site("Grading", {"index": render_grading_page(lessons)})
    with TemporaryDirectory() as temporary_directory, launch_chromium() as browser:
        directory = Path(temporary_directory)
        files = {**pages, **get_grading_files(get_runtime()), **submissions}
        write_directory(directory, "benchmark", files)
        page = browser.new_page(offline=True)
        startup_times = []
        for _ in range(5):
            page.goto((directory / "index.html").as_uri())
            startup_times.append(page.evaluate(MEASURE_STARTUP_SCRIPT))
        print(f"Python is ready in {statistics.median(startup_times):.1f} s (median of 5 loads)")

        start_time = time.perf_counter()
        paths = [directory / name for name in submissions]
        page.get_by_label("Choose submissions").set_input_files(paths)
        page.get_by_role("status").filter(has_text="Graded").wait_for(timeout=0)
        print(f"Graded in {time.perf_counter() - start_time:.0f} s")
        with page.expect_download() as download:
            page.get_by_role("button", name="Save as CSV").click()
        rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
        n_matches = sum(int(row["Total"]) == expected_totals[row["Student"]] for row in rows)
        print(f"{n_matches} of {n_students} totals are as expected")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
