"""Read and render teaching plans: timed steps that refer to slides and exercises."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from normlab.course.build.course import Course, ExecutedLesson
from normlab.course.build.notebook import interpolate_cell
from normlab.course.build.resources import ASSET_DIRECTORY, render_template
from normlab.course.lesson import Cell, Lesson
from normlab.errors import UserError, make_choice_error, require

type TeachingPlan = dict[str, Any]

BUNDLED_PLANS_PATH = ASSET_DIRECTORY / "plans.toml"
STEP_DEFAULTS = frozendict(
    minutes=0, title="", do="", meeting="", lesson=0, slides=[], exercises=[]
)


def read_plans(path: Path) -> dict[str, TeachingPlan]:
    """Return the plans in a TOML file by name, with defaults for the missing keys."""
    try:
        plans = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None
    for name, plan in plans.items():
        require(
            re.fullmatch(r"plan-[\w-]+", name)
            and isinstance(plan, dict)
            and "title" in plan
            and isinstance(plan.get("steps"), list)
            and all(isinstance(step, dict) for step in plan["steps"]),
            f"{path}: {name} must be a table named like [plan-mine], with a title and steps.",
        )
        plan.setdefault("introduction", "")
        plan["steps"] = [_validate_step(step, path) for step in plan["steps"]]
    return plans


def _validate_step(step: dict[str, Any], path: Path) -> dict[str, Any]:
    for key, value in step.items():
        if key not in STEP_DEFAULTS:
            raise make_choice_error("step key", key, STEP_DEFAULTS)
        expected = type(STEP_DEFAULTS[key])
        message = f"{path}: {key} must be of type {expected.__name__}, not {value!r}."
        require(isinstance(value, expected), message)
    return {**STEP_DEFAULTS, **step}


def render_plans(course: Course) -> dict[str, str]:
    """Return a page for each custom plan, and for each bundled plan that `course` can follow."""
    lessons = course.lessons_by_number
    pages = {name: render_plan(plan, lessons) for name, plan in course.plans.items()}
    for name, plan in read_plans(BUNDLED_PLANS_PATH).items():
        with suppress(UserError):  # the plan needs a lesson that was excluded or replaced
            pages.setdefault(name, render_plan(plan, course.bundled_lessons))
    return pages


def render_plan(plan: TeachingPlan, lessons: Mapping[int, ExecutedLesson]) -> str:
    """Return the plan as Markdown. Raise `UserError` if it refers to anything not in `lessons`."""
    steps = []
    end = 0
    for step in plan["steps"]:
        start = 0 if step["meeting"] else end
        end = start + step["minutes"]
        steps.append(step | _resolve_references(step, lessons) | {"start": start, "end": end})
    return render_template("plan.md", **plan | {"steps": steps})


def _resolve_references(
    step: dict[str, Any], lessons: Mapping[int, ExecutedLesson]
) -> dict[str, Any]:
    """Return the lesson, slides and exercises that `step` names."""
    lessons_by_label = {label: lesson for lesson, _ in lessons.values() for label in lesson.labels}
    exercises = []
    for label in map(str, step["exercises"]):
        if label not in lessons_by_label:
            raise make_choice_error("exercise in a plan", label, lessons_by_label)
        exercises.append((label, lessons_by_label[label]))
    if not (step["lesson"] or step["slides"]):
        return {"exercises": exercises}
    if step["lesson"] not in lessons:
        raise make_choice_error("lesson in a plan", step["lesson"], map(str, lessons))
    lesson, notebook = lessons[step["lesson"]]
    slides = [
        {
            "name": cell.name or "",
            "number": lesson.get_cells("slide").index(cell) + 2,  # the title slide is number 1
            "heading": interpolate_cell(cell, notebook).partition("\n")[0].removeprefix("## "),
        }
        for selection in step["slides"]
        for cell in select_slides(str(selection), lesson)
    ]
    return {"lesson": lesson, "slides": slides, "exercises": exercises}


def select_slides(selection: str, lesson: Lesson) -> list[Cell]:
    """Return the slide named `selection`, or the inclusive range "first..last"."""
    slides = lesson.get_cells("slide")
    indices = {cell.name: index for index, cell in enumerate(slides) if cell.name}
    first, _, last = selection.partition("..")
    for name in first, last or first:
        if name not in indices:
            raise make_choice_error(f"slide of lesson {lesson.number}", name, indices)
    return slides[indices[first] : indices[last or first] + 1]
