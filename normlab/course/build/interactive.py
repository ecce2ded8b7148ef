"""Build the parts of the pack that run Python: exercise editors, grading and the playground."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path
from uuid import UUID, uuid4

from normlab._utils.files import Files, write_file
from normlab._utils.templates import make_renderer
from normlab.course.build.markup import SceneLink
from normlab.course.build.runtime import (
    SCRIPT_DIRECTORY,
    BrowserRuntime,
    get_cache_path,
    make_bundle,
)
from normlab.course.grading import gradebook, runner
from normlab.course.grading.checker import GradingTask, parse_checkers
from normlab.course.grading.exercises import build_checks_json
from normlab.course.lesson import Lesson, remove_solutions
from normlab.course.playground import frames, page_data
from normlab.course.playground.scenes import SCENES

GRADING_ASSET_DIRECTORY = Path(runner.__file__).with_name("assets")
PLAYGROUND_PAGE = page_data.PAGE_NAME

_render_grading = make_renderer(
    GRADING_ASSET_DIRECTORY, script_url=f"{SCRIPT_DIRECTORY}/{{}}".format
)
_get_distributions = cache(packages_distributions)  # maps sklearn to scikit-learn


def render_editors(lesson: Lesson) -> dict[str, str]:
    """Return each exercise's HTML by cell id, with its test cases but not its solution."""
    checks = build_checks_json(lesson)
    tasks = _parse_tasks(checks)
    editors = {
        cell.id: _render_grading(
            "exercise.html",
            task=task,
            packages=[_get_distributions().get(module, [module])[0] for module in task.needs],
            starter_code=_make_starter_code(cell.text),
        )
        for cell, task in zip(lesson.get_cells("exercise"), tasks, strict=True)
    }
    if any(task.runs_in_page for task in tasks):
        scripts = _render_grading("editors.html", checks=checks)
        editors[list(editors)[-1]] += render_submission_form() + scripts
    return editors


def render_submission_form() -> str:
    """Return the form that saves and loads the answers to all lessons."""
    return _render_grading("answers-form.html")


def get_editor_files(runtime: BrowserRuntime) -> Files:
    """Return the files that the editors and the submission form load."""
    editor = runtime.get_directory("editor")
    files = {f"{SCRIPT_DIRECTORY}/{name}": content for name, content in editor.items()}
    return {**_get_common_files(runtime, "answers.js", "exercises.js", "store.html"), **files}


def render_grading_page(lessons: Sequence[Lesson]) -> str:
    """Return the grading page as Markdown, with random cases that students cannot reproduce."""
    course_data = make_grading_data(lessons, get_grading_seed())
    tasks = _parse_tasks(*course_data["checks"].values())
    public = {task.to_json() for task in _parse_tasks(*map(build_checks_json, lessons))}
    return _render_grading(
        "grading.md",
        course_data=course_data,
        labels_by_lesson={lesson.number: lesson.labels for lesson in lessons if lesson.labels},
        manual_labels=[task.label for task in tasks if not task.runs_in_page],
        fixed_case_labels=[
            task.label for task in tasks if task.runs_in_page and task.to_json() in public
        ],
    )


def make_grading_data(lessons: Sequence[Lesson], seed: int) -> dict[str, dict[str, str]]:
    """Return the arguments of `Grader.load_exercises`."""
    return {
        "checks": {lesson.name: build_checks_json(lesson, seed) for lesson in lessons},
        "starter_code": {
            label: _make_starter_code(cell.text)
            for lesson in lessons
            for label, cell in zip(lesson.labels, lesson.get_cells("exercise"), strict=True)
        },
    }


def get_grading_seed() -> int:
    """Return this user's secret seed. It is stored, so that a rebuild gives the same grades."""
    path = get_cache_path().with_name("marking-seed.txt")
    with suppress(OSError, ValueError):
        return UUID(path.read_text(encoding="ascii")).int
    seed = uuid4()
    with suppress(OSError):  # a copied cache may be read-only
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, str(seed))
    return seed.int


def get_grading_files(runtime: BrowserRuntime) -> Files:
    """Return the files that the grading page loads."""
    files = _get_common_files(runtime, "grading.js", "gradebook.js")
    return {**files, **make_bundle("grader", gradebook)}


def _get_common_files(runtime: BrowserRuntime, *names: str) -> Files:
    assets = {
        f"{SCRIPT_DIRECTORY}/{name}": (GRADING_ASSET_DIRECTORY / name).read_bytes()
        for name in (*names, "grading-utils.js", "grading.css")
    }
    return {**runtime.get_scripts(), **make_bundle("runner", runner), **assets}


def _parse_tasks(*checks: str) -> list[GradingTask]:
    return [checker.task for text in checks for checker in parse_checkers(text).values()]


def _make_starter_code(code: str) -> str:
    """Remove an exercise's solution, and the call to `check`, which a button replaces."""
    return re.sub(r"^check\(.*\)$", "", remove_solutions(code), flags=re.M).rstrip() + "\n"


def get_playground_files(lessons: Mapping[int, tuple[str, str]]) -> Files:
    """Return the playground without the runtime. `lessons` maps numbers to (name, title)."""
    context = page_data.make_template_context(lessons)
    page = make_renderer(page_data.ASSET_DIRECTORY)(PLAYGROUND_PAGE, **context)
    assets = {
        f"_static/{name}": (page_data.ASSET_DIRECTORY / name).read_bytes()
        for name in page_data.STATIC_NAMES
    }
    return {PLAYGROUND_PAGE: page, **assets, **make_bundle("playground", frames)}


def find_scene_link(lesson_number: int, prefix: str = "") -> SceneLink | None:
    """Return the link to the lesson's scene, if any. `prefix` leads to the student directory.

    >>> find_scene_link(2).url, find_scene_link(10)
    ('playground.html#scene=valley', None)
    """
    for name, scene in SCENES.items():
        if lesson_number in scene.lessons:
            return SceneLink(f"{prefix}{PLAYGROUND_PAGE}#scene={name}", scene.title)
    return None
