"""`python -m normlab.course`: the command for authors of lessons."""

import time
from pathlib import Path
from typing import Annotated

import typer
from nbformat import NotebookNode

from normlab._utils.files import Files, describe_retained_file, expand_user, write_directory
from normlab._utils.resources import get_bundled_directory
from normlab.course.build import custom, screenshots
from normlab.course.build.interactive import get_editor_files, render_editors
from normlab.course.build.lesson_page import render_lesson_page
from normlab.course.build.lint import find_warnings
from normlab.course.build.notebook import serialize_notebook
from normlab.course.build.runtime import get_runtime
from normlab.course.build.site import build_site
from normlab.course.build.slides import render_deck
from normlab.course.lesson import Lesson, find_lesson, list_lesson_sources, read_lesson
from normlab.errors import UserError, require
from normlab.messages import format_for_cli

NOTEBOOK_DIRECTORY = get_bundled_directory("notebooks")


def main(
    lessons: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NUMBER or PATH]...", help="By default, all bundled lessons."),
    ] = None,
    preview: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the notebook, page and slides here instead."),
    ] = None,
    pictures: Annotated[bool, typer.Option(help="Add PNG screenshots to the preview.")] = False,
) -> None:
    """Run lessons, and report their errors and style warnings.

    Bundled lessons are written to notebooks/. A custom lesson, given by path, goes to preview/.
    """
    has_failed = False
    try:
        arguments = lessons or map(str, list_lesson_sources(NOTEBOOK_DIRECTORY))
        for lesson in list(map(_load_lesson, arguments)):
            is_bundled = lesson.directory == (NOTEBOOK_DIRECTORY / "src").resolve()
            preview_directory = preview or (None if is_bundled else Path("preview"))
            errors, warnings = _build_lesson(lesson, preview_directory, pictures)
            for message in errors + [text if is_bundled else f"Hint: {text}" for text in warnings]:
                typer.echo(f"{lesson.name}: {message}", err=True)
            has_failed |= bool(errors or (is_bundled and warnings))
    except (UserError, OSError) as error:
        typer.echo(f"Error: {format_for_cli(error)}", err=True)
        raise typer.Exit(2) from None
    raise typer.Exit(int(has_failed))


def _load_lesson(argument: str) -> Lesson:
    if argument.isdecimal():
        return find_lesson(NOTEBOOK_DIRECTORY, int(argument))
    path = expand_user(argument)
    require(path.is_file(), f"There is no file {argument}. Pass a lesson's path or number.")
    return read_lesson(path)


def _build_lesson(
    lesson: Lesson, preview_directory: Path | None, with_screenshots: bool
) -> tuple[list[str], list[str]]:
    """Run and write `lesson`. Return messages for the files not written, and the style warnings."""
    start = time.perf_counter()
    experiments = custom.find_experiments(lesson.directory)
    handouts = custom.collect_handouts(lesson.directory, [lesson], experiments)
    with custom.stage_handouts(handouts | custom.make_check_files([lesson])) as workspace:
        notebook = custom.run_lesson(lesson, workspace)
    seconds = time.perf_counter() - start
    name = f"{lesson.name}.ipynb"
    text = serialize_notebook(notebook)
    warnings = list(dict.fromkeys(find_warnings(lesson, notebook)))
    if preview_directory:
        directory = expand_user(preview_directory) / lesson.name
        files = {name: text, **_build_preview(lesson, notebook)}
        retained = write_directory(directory, "preview", files)
        warnings += _write_screenshots(directory) if with_screenshots else []
    else:
        directory = NOTEBOOK_DIRECTORY
        retained = write_directory(directory, "lessons", {name: text}, prune=False)
    typer.echo(f"{directory / name}: {len(text) / 1e6:.2f} MB, ran in {seconds:.0f} s")
    return list(map(describe_retained_file, retained)), warnings


def _build_preview(lesson: Lesson, notebook: NotebookNode) -> Files:
    scripts: Files = {}
    editors = {}
    try:
        scripts = get_editor_files(get_runtime())
        editors = render_editors(lesson)
    except UserError as error:
        typer.echo(error, err=True)
    site = build_site("Preview", {"index": render_lesson_page(lesson.name, notebook, editors)})
    files = {f"page/{name}": content for name, content in {**site, **scripts}.items()}
    return files | {"slides.html": render_deck(lesson, notebook)}


def _write_screenshots(directory: Path) -> list[str]:
    """Add screenshots to the preview in `directory`, and return the warnings."""
    page_path = directory / "page" / "index.html"
    with screenshots.launch_chromium() as browser:
        slides, problems = screenshots.capture_slides(browser, directory / "slides.html")
        views = {
            "slide": slides,
            "page": screenshots.capture_page(browser, page_path, screenshots.PROJECTOR_VIEWPORT),
            "phone": screenshots.capture_page(browser, page_path, screenshots.PHONE_VIEWPORT),
        }
    files = {
        f"{view}-{number:02}.png": image
        for view, images in views.items()
        for number, image in enumerate(images, start=1)
    }
    return [*map(describe_retained_file, write_directory(directory, "pictures", files)), *problems]


if __name__ == "__main__":
    typer.run(main)
