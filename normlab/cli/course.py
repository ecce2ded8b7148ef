"""`normlab lab` and `normlab course`."""

from pathlib import Path
from typing import Annotated

import typer

from normlab.errors import UserError, require
lazy from normlab._utils.files import check_writable, expand_user
lazy from normlab.cli.console import console, print_retained_files
lazy from normlab.course.build.course import Course, load_bundled_course
lazy from normlab.course.build.custom import build_custom_course, describe_custom_course
lazy from normlab.course.build.pack import build_pack, find_extra_files
lazy from normlab.course.build.runtime import get_runtime
lazy from normlab.course.jupyter import launch_jupyterlab
lazy from normlab.course.lab import copy_lessons, read_pack_notebooks, upgrade_pack_notebooks
lazy from normlab.formatting import format_list

LESSONS_HELP = "Add the lessons (21_name.py) and experiments in this directory."
OnlyOption = Annotated[
    str | None, typer.Option(metavar="NUMBERS", help="Only these lessons, such as 1-5,9,21.")
]


def open_lab(
    directory: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Your directory for the lessons.")
    ] = Path("normlab-lessons"),
    lessons: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"{LESSONS_HELP} Or name a class pack.")
    ] = None,
    only: OnlyOption = None,
    launch: Annotated[bool, typer.Option(help="Whether to start JupyterLab.")] = True,
) -> None:
    """Copy the lessons to your directory, update older ones, and open JupyterLab there."""
    directory = expand_user(directory)
    if files := read_pack_notebooks(expand_user(lessons)) if lessons else {}:
        require(not only, f"--only does not apply to the class pack {lessons}. Omit it.")
        files = upgrade_pack_notebooks(files, load_bundled_course().get_notebook_files())
    else:
        files = _load_course(lessons, only).get_notebook_files()
    summary = copy_lessons(files, directory)
    console.print(f"The lessons are in {directory}", soft_wrap=True)
    for path, backup in summary.migrated.items():
        note = f"Updated {path.name}, with your work in it. The original is {backup.name}."
        console.print(note, soft_wrap=True)
    print_retained_files(summary.retained)
    if launch:
        launch_jupyterlab(directory, summary.created[0] if summary.created else None)


def build_course(
    output_directory: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Writes DIR/student and DIR/teacher.")
    ] = Path("class-pack"),
    lessons: Annotated[Path | None, typer.Option(metavar="DIR", help=LESSONS_HELP)] = None,
    only: OnlyOption = None,
) -> None:
    """Build the class pack: a site, slides, solutions and grading that need no network."""
    output_directory = expand_user(output_directory)
    student_directory = output_directory / "student"
    teacher_directory = output_directory / "teacher"
    check_writable(output_directory)
    if lessons:
        generated = student_directory.resolve(), teacher_directory.resolve()
        require(  # the manifest would record the lessons, and a later build would replace them
            not any(map(expand_user(lessons).resolve().is_relative_to, generated)),
            f"{lessons} is inside the pack, whose files a build replaces. Move your lessons out.",
        )
    course = _load_course(lessons, only)
    try:
        with console.status("Getting the browser runtime"):
            runtime = get_runtime()
    except UserError as error:
        runtime = None
        console.print(str(error), soft_wrap=True)
    with console.status("Building the class pack"):
        retained = build_pack(course, output_directory, runtime)
    print_retained_files(retained)
    if extra_files := format_list(find_extra_files(student_directory)):
        note = f"{student_directory} also holds {extra_files}. Delete what students must not get."
        console.print(note, soft_wrap=True)
    console.print(f"For students: {student_directory / 'index.html'}", soft_wrap=True)
    console.print(f"For you:      {teacher_directory / 'index.html'}", soft_wrap=True)


def _load_course(custom_directory: Path | None, selection: str | None) -> Course:
    """Load the bundled lessons and those in `custom_directory`, and apply `selection`."""
    bundled = load_bundled_course()
    if custom_directory is None:
        return bundled.select(selection)
    with console.status("Running your lessons"):
        custom = build_custom_course(expand_user(custom_directory).resolve(), bundled, selection)
    for note in describe_custom_course(custom, bundled):
        console.print(note, soft_wrap=True)
    return bundled.merge(custom).select(selection)
