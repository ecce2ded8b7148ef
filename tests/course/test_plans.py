"""The bundled teaching plans."""

import re
from dataclasses import replace

import pytest

from normlab.course.build.course import ExecutedLesson, load_bundled_course
from normlab.course.build.plans import (
    BUNDLED_PLANS_PATH,
    read_plans,
    render_plan,
    render_plans,
    select_slides,
)
from normlab.course.lesson import split_fields
from normlab.errors import UserError

PLANS = read_plans(BUNDLED_PLANS_PATH)
# By lesson: a slide that asks or assumes something, and the slide that answers or explains it.
SLIDE_DEPENDENCIES = {
    1: {"puzzle": "z-score", "rulers": "bell"},
    2: {"puzzle": "bowl", "valley": "one-weight", "min-max": "scalers", "adam": "momentum"},
    3: {"puzzle": "deviations", "flip": "bigger-numbers"},
    5: {"puzzle": "price", "rewrite": "price"},
    7: {"puzzle": "saturate"},
    8: {"puzzle": "undo"},
    9: {"puzzle": "predict-suspect", "inflation": "refit", "pipeline": "refit"},
}


@pytest.fixture(scope="module")
def course():
    return load_bundled_course()


@pytest.mark.parametrize(
    ("name", "expected"), [("plan-90", [90]), ("plan-45", [45]), ("plan-six-weeks", [75] * 12)]
)
def test_steps_add_up_to_meeting_durations(name, expected):
    durations = []
    for step in PLANS[name]["steps"]:
        if step["meeting"] or not durations:
            durations.append(0)
        durations[-1] += step["minutes"]
    assert durations == expected


@pytest.mark.parametrize("name", PLANS)
def test_step_has_enough_time_required_slides_and_a_slider(course, name):
    for step in (step for step in PLANS[name]["steps"] if step["lesson"]):
        lesson = course.lessons_by_number[step["lesson"]].lesson
        slides = [slide for names in step["slides"] for slide in select_slides(names, lesson)]
        slides = slides or lesson.get_cells("slide")
        assert step["minutes"] >= 2 * len(slides)
        slide_names = {slide.name for slide in slides}
        dependencies = SLIDE_DEPENDENCIES.get(lesson.number, {})
        assert {dependencies[key] for key in slide_names & dependencies.keys()} <= slide_names
        cell_names = {split_fields(slide.text)[1].get("Show", "") for slide in slides}
        assert any("slider(" in cell.text for cell in lesson.cells if cell.name in cell_names)


def test_six_week_plan_covers_every_lesson(course):
    numbers = {step["lesson"] for step in PLANS["plan-six-weeks"]["steps"]} - {0}
    assert numbers == course.lessons_by_number.keys()


@pytest.mark.parametrize("name", PLANS)
def test_plan_links_to_scaler_guide_and_solutions(course, name):
    page = render_plan(PLANS[name], course.lessons_by_number)
    assert "(which-scaler.md)" in page
    for label in re.findall(r"\b\d+\.\d\b", page):
        assert f"#exercise-{label.replace('.', '-')}" in page


def test_plan_is_omitted_if_a_required_lesson_is_excluded(course):
    assert list(render_plans(course.select("1-3,9"))) == ["plan-45"]


@pytest.mark.parametrize(("name", "expected"), [("03_cities", ["plan-45"]), ("03_rivers", [])])
def test_bundled_plans_accept_edited_lesson_but_not_replacement(course, name, expected):
    lesson, notebook = course.bundled_lessons[3]
    custom = replace(course, lessons=[ExecutedLesson(replace(lesson, name=name), notebook)])
    merged = course.merge(custom).select("1-3,9")
    assert list(render_plans(merged)) == expected
    assert (3 in merged.bundled_lessons) == bool(expected)


def test_custom_plan_with_unknown_slide_is_rejected(course, tmp_path):
    plan = '[plan-a]\ntitle = "A"\n[[plan-a.steps]]\nlesson = 1\nslides = ["puzle"]'
    (tmp_path / "plans.toml").write_text(plan, "utf-8")
    with pytest.raises(UserError, match=r"'puzle'.*'puzzle'"):
        render_plans(replace(course, plans=read_plans(tmp_path / "plans.toml")))
