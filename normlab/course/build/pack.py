"""Assemble the class pack: a student directory, and a teacher directory with the solutions."""

import json
import re
from dataclasses import replace
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from normlab._utils.files import Files, check_writable, get_manifest_path, write_directory
from normlab._utils.templates import quote_url
from normlab.course.build import interactive
from normlab.course.build.course import Course, ExecutedLesson
from normlab.course.build.lesson_page import render_lesson_page
from normlab.course.build.markup import LINK_PATTERN, iter_outputs
from normlab.course.build.notebook import NOTEBOOK_METADATA, interpolate_cell
from normlab.course.build.plans import BUNDLED_PLANS_PATH, render_plans
from normlab.course.build.resources import read_data_credits, render_notices, render_template
from normlab.course.build.runtime import BrowserRuntime
from normlab.course.build.site import build_site, format_code_block, format_html_block
from normlab.course.build.slides import render_deck
from normlab.course.grading.exercises import Exercise, load_exercises
from normlab.course.lesson import Lesson, remove_solution_markers
from normlab.figures.slider import quantize_image
from normlab.harness.pages import assemble_ledger, make_lesson_link, render_card_html
from normlab.scalers import SCALERS


def build_pack(
    course: Course, output_directory: Path, runtime: BrowserRuntime | None = None
) -> list[Path]:
    """Write student/ and teacher/, and return the user's conflicting files, which are retained.

    Without a `runtime`, no page runs Python.
    """
    builders = {"student": _build_student_files, "teacher": _build_teacher_files}
    for name in builders:
        check_writable(output_directory / name)
    notices = {"NOTICES.txt": render_notices(runtime.get_directory("licenses") if runtime else {})}
    # Build both before writing either, so that a failure leaves the previous pack intact.
    contents = {name: build(course, runtime) for name, build in builders.items()}
    retained = []
    for name, files in contents.items():
        retained += write_directory(output_directory / name, "pack", {**files, **notices})
    return retained


def find_extra_files(student_directory: Path) -> list[str]:
    """Return the files that are not in the manifest, such as an edited lesson that was removed."""
    manifest = json.loads(get_manifest_path(student_directory, "pack").read_bytes())
    paths = (path for path in student_directory.rglob("[!.]*") if path.is_file())
    return sorted({path.relative_to(student_directory).as_posix() for path in paths} - {*manifest})


def _build_student_files(course: Course, runtime: BrowserRuntime | None) -> Files:
    """Return the site and the notebooks, without solutions or slides."""
    records = course.records
    figures = [(name, figure) for name, record in records.items() for figure in record["figures"]]
    captions = {figure["alt"]: figure["caption"] for _, figure in figures}
    pages = {}
    cards = []
    for lesson, notebook in course.lessons:
        editors = interactive.render_editors(lesson) if runtime else {}
        has_scene = runtime and lesson.number in course.bundled_lessons
        scene = interactive.find_scene_link(lesson.number) if has_scene else None
        page = render_lesson_page(lesson.name, notebook, editors, scene, captions)
        pages[lesson.name] = _rewrite_handout_links(page, course.handouts)
        title = page.partition("\n")[0].removeprefix("# ")
        cards.append((lesson.name, title, _find_thumbnail(notebook)))
    pages["claims"] = _render_ledger(course)
    pages["which-scaler"] = _render_scaler_guide(course)
    for name, record in records.items():
        pages[f"figures-{name}"] = render_template("figures.md", name=name, record=record)
    pages["credits"] = render_template("credits.md", data_credits=read_data_credits())
    form = interactive.render_submission_form() if runtime else ""
    pages["index"] = render_template("student.md", cards=cards, submission_form=form)

    files = build_site("Feature scaling", pages)
    if runtime:
        bundled = course.bundled_lessons.values()
        titles = {lesson.number: (lesson.name, lesson.title) for lesson, _ in bundled}
        files |= interactive.get_editor_files(runtime)
        files |= interactive.get_playground_files(titles)
    files |= {f"notebooks/{name}": content for name, content in course.get_notebook_files().items()}
    for name, figure in figures:
        file_name = f"{figure['name']}.png"
        files[f"figures/{name}/{file_name}"] = _compress_png(course.results[name].files[file_name])
    return files


def _rewrite_handout_links(page: str, handouts: Files) -> str:
    """Prefix links to `handouts` with notebooks/, the directory to which they are relative."""

    def rewrite_link(link: re.Match[str]) -> str:
        is_handout = unquote(link["path"]) in handouts
        return f"{link['prefix']}notebooks/{link['path']}" if is_handout else link[0]

    return LINK_PATTERN.sub(rewrite_link, page)


def _find_thumbnail(notebook: NotebookNode) -> str | None:
    """Return the still image of the first slider, in base64."""
    for output in iter_outputs(*notebook.cells):
        if {"image/png", "text/html"} <= output.get("data", {}).keys():
            return output.data["image/png"]
    return None


def _render_ledger(course: Course) -> str:
    lesson_names = [lesson.name for lesson, _ in course.lessons]
    sections = {}
    for name, record in course.records.items():
        cards = []
        for claim in record["claims"]:
            links = make_lesson_link(record, lesson_names, f"{{}}.html#{claim['id']}")
            if claim["figure"]:
                links = {"Figure": f"figures-{quote_url(name)}.html#{claim['figure']}"} | links
            cards.append(format_html_block(render_card_html(claim, links)))
        sections[name] = "\n".join(cards)
    return assemble_ledger(course.records, sections)


def _render_scaler_guide(course: Course) -> str:
    """Return the page "Which scaler?", which cites the tables of the experiment many_tables."""
    result = course.results.get("many_tables")
    tables = {
        name.removesuffix(".csv"): pd.read_csv(BytesIO(content))
        for name, content in (result.files if result else {}).items()
        if name.endswith(".csv")
    }
    return render_template("which-scaler.md", scalers=SCALERS, tables=tables)


def _compress_png(content: bytes) -> bytes:
    buffer = BytesIO()
    with Image.open(BytesIO(content)) as image:
        quantize_image(image, 256).save(buffer, "png")
    return buffer.getvalue()


def _build_teacher_files(course: Course, runtime: BrowserRuntime | None) -> Files:
    """Return the plans, misconceptions, slides, solutions, sources and grading page."""
    lessons = [lesson for lesson, _ in course.lessons]
    plans = render_plans(course)
    misconceptions = [
        (lesson, [interpolate_cell(cell, notebook) for cell in lesson.get_cells("misconceptions")])
        for lesson, notebook in course.lessons
    ]
    pages = plans | {
        "misconceptions": render_template("misconceptions.md", misconceptions=misconceptions),
        "which-scaler": _render_scaler_guide(course),
        "index": render_template("teacher.md", lessons=lessons, plans=plans, runtime=runtime),
    }
    files: dict[str, str | bytes] = {"sources/plans.toml": BUNDLED_PLANS_PATH.read_bytes()}
    if runtime:
        pages["marking"] = interactive.render_grading_page(lessons)
        files |= interactive.get_grading_files(runtime)
    for lesson, notebook in course.lessons:
        has_scene = runtime and lesson.number in course.bundled_lessons
        scene = interactive.find_scene_link(lesson.number, "../../student/") if has_scene else None
        pages[lesson.name] = _render_solutions_page(lesson, notebook)
        files[f"slides/{lesson.name}.html"] = render_deck(lesson, notebook, scene)
        files[f"sources/{lesson.source.name}"] = lesson.source.read_bytes()
    solutions = replace(course, lessons=[_insert_solutions(*pair) for pair in course.lessons])
    files |= {f"solutions/{name}": file for name, file in solutions.get_notebook_files().items()}
    return build_site("Teaching feature scaling", pages) | files


def _insert_solutions(lesson: Lesson, notebook: NotebookNode) -> ExecutedLesson:
    """Return a copy of the student's notebook with its exercises and questions answered."""
    cells = {cell.id: cell for cell in notebook.cells}
    for cell in lesson.get_cells("exercise"):
        cells[cell.id] = new_code_cell(remove_solution_markers(cell.text), id=cell.id)
    for cell in lesson.get_cells("solution"):
        text = f"**Solution.** {interpolate_cell(cell, notebook)}"
        cells[cell.id] = new_markdown_cell(text, id=cell.id)
    ordered = [cells[cell.id] for cell in lesson.cells if cell.id in cells]
    return ExecutedLesson(lesson, new_notebook(cells=ordered, metadata=NOTEBOOK_METADATA))


def _render_solutions_page(lesson: Lesson, notebook: NotebookNode) -> str:
    remaining = iter(load_exercises(lesson).values())
    solutions: list[tuple[str, str, Exercise | None]] = []
    for previous, cell in pairwise(lesson.get_cells("prose", "exercise", "solution")):
        question = interpolate_cell(previous, notebook) if previous.role == "prose" else ""
        if cell.role == "exercise":
            code = format_code_block(remove_solution_markers(cell.text))
            solutions.append((question, code, next(remaining)))
        elif cell.role == "solution":
            solutions.append((question, f"**Solution.** {interpolate_cell(cell, notebook)}", None))
    return render_template("solutions.md", lesson=lesson, solutions=solutions)
