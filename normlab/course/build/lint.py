"""Find errors in a lesson's exercises, and violations of the style rules for bundled lessons."""

import re
from collections.abc import Iterator

import nbformat
from nbformat import NotebookNode

from normlab.course.build.markup import get_alt_text, get_output_data, iter_outputs
from normlab.course.grading.checker import CORRECT, NOT_ATTEMPTED
from normlab.course.grading.exercises import (
    Exercise,
    find_bundled_exercise,
    is_serializable,
    load_exercises,
)
from normlab.course.lesson import Lesson, split_fields
from normlab.errors import UserError

MAX_NOTEBOOK_BYTES = 2_000_000
MAX_SLIDE_WORDS = 45


def find_errors(lesson: Lesson) -> list[str]:
    """Return the errors in the lesson's exercises that would fail or mislead a student."""
    try:
        lesson_exercises = load_exercises(lesson)
    except UserError as error:
        return [str(error)]
    except Exception as error:
        return [f"A key fails with {error!r}. Keys see the lesson's imports, not its variables."]
    cells = lesson.get_cells("exercise")
    if len(lesson_exercises) != len(cells):
        return [
            "Each exercise needs a cell tagged key after it, with test cases. For example:\n"
            '# %% tags=["key"]\ncases = [(1, 2), (5, -3)]'
        ]
    return [
        message
        for exercise, cell in zip(lesson_exercises.values(), cells, strict=True)
        for message in _find_exercise_errors(exercise, cell.text)
    ]


def find_warnings(lesson: Lesson, notebook: NotebookNode) -> list[str]:
    """Return the violations of the style rules, which are only hints for a custom lesson."""
    return [
        *_find_missing_parts(lesson),
        *_find_unescaped_dollars(lesson),
        *_find_output_warnings(lesson, notebook),
        *find_nondeterministic_outputs(notebook),
        *([] if find_errors(lesson) else _find_exercise_warnings(lesson)),
        *_find_slide_warnings(lesson),
    ]


def find_nondeterministic_outputs(notebook: NotebookNode) -> Iterator[str]:
    """Yield a message for each warning or memory address, which differ between machines."""
    for cell in notebook.cells:
        for output in iter_outputs(cell):
            text = output.get("text") or get_output_data(output, "text/plain")
            if output.get("name") == "stderr" or re.search(r" at 0x[0-9a-fA-F]+", text):
                yield f"This cell\n\n{cell.source}\n\nshows a warning or a memory address:\n{text}"


def _find_exercise_errors(exercise: Exercise, code: str) -> Iterator[str]:
    label = exercise.label
    function_name = exercise.solution.__name__
    if not re.search(rf"""check\(\s*["']{re.escape(label)}["'],\s*{function_name}\s*\)""", code):
        yield f'The cell of exercise {label} must end in check("{label}", {function_name}).'
    try:
        checker = exercise.make_checker()
        if not is_serializable(checker.task.cases) and not find_bundled_exercise(checker.task):
            yield (
                f"Exercise {label} needs cases of numbers, text and arrays, to go in the pack. "
                "Convert a DataFrame with .to_numpy()."
            )
        if checker.grade_function(exercise.solution).message != CORRECT:
            yield f"Exercise {label}: the solution fails its own check."
        for diagnosis, mistake in exercise.mistakes.items():
            if checker.grade_function(mistake).message == CORRECT:
                yield f"Exercise {label}: no case distinguishes {diagnosis!r} from the solution."
    except Exception as error:
        yield f"Exercise {label}: its solution, `random_case` or a mistake fails with {error!r}."


def _find_exercise_warnings(lesson: Lesson) -> Iterator[str]:
    for label, exercise in load_exercises(lesson).items():
        if not exercise.random_case:
            yield f"Exercise {label} needs `random_case`, to be graded on unseen cases."
        if len(exercise.mistakes) < 2:
            yield f"Exercise {label} needs at least two mistakes."
        checker = exercise.make_checker()
        for diagnosis, mistake in exercise.mistakes.items():
            if checker.grade_function(mistake).message != f"✗ {diagnosis}":
                yield (
                    f"Exercise {label}: no case distinguishes {diagnosis!r} "
                    "from a constant or another mistake."
                )


def _find_missing_parts(lesson: Lesson) -> Iterator[str]:
    prose = [cell.text for cell in lesson.get_cells("prose")]
    code = [cell.text for cell in lesson.get_cells("code")]
    slider_names = {cell.name for cell in lesson.get_cells("code") if "slider(" in cell.text}
    slide_outputs = {
        split_fields(slide.text)[1].get("Show", "") for slide in lesson.get_cells("slide")
    }
    is_present = {
        "a cell tagged predict": lesson.get_cells("predict"),
        "a formula between $$": any("$$" in text for text in prose),
        "a slider": slider_names,
        "verdicts from an experiment": any("verdicts(" in text for text in code),
        "two or three exercises": len(lesson.get_cells("exercise")) in (2, 3),
        "a closing '## Summary' of three points": prose[-1].startswith("## Summary")
        and len(re.findall(r"^(?:-|\d\.) ", prose[-1], re.M)) == 3,
        "a cell tagged reading, with what to read next": lesson.get_cells("reading"),
        "a cell tagged misconceptions": lesson.get_cells("misconceptions"),
        "a slide that shows a slider": slider_names & slide_outputs,
    }
    return (f"The lesson needs {part}." for part in is_present if not is_present[part])


def _find_unescaped_dollars(lesson: Lesson) -> Iterator[str]:
    for cell in lesson.cells:
        if not cell.is_code and (match := re.search(r"(?<![\\$])\$\d[^$]*\s\$\d", cell.text)):
            yield f"{match[0]!r} is read as a formula. Write a dollar sign as \\$."


def _find_output_warnings(lesson: Lesson, notebook: NotebookNode) -> Iterator[str]:
    if (size := len(nbformat.writes(notebook).encode())) >= MAX_NOTEBOOK_BYTES:
        yield f"The notebook has {size / 1e6:.2f} MB. Use fewer slider frames or images."
    outputs = list(iter_outputs(*notebook.cells))
    unattempted_count = sum(NOT_ATTEMPTED in output.get("text", "") for output in outputs)
    if unattempted_count != len(lesson.get_cells("exercise")):
        yield f"Each unsolved exercise must print {NOT_ATTEMPTED!r}"
    for output in outputs:
        data = output.get("data", {})
        if "image/png" in data and "text/html" not in data and not get_alt_text(output):
            yield "An image has no alt text. Use show(figure, alt=...)."


def _find_slide_warnings(lesson: Lesson) -> Iterator[str]:
    for slide in lesson.get_cells("slide"):
        body, slide_fields = split_fields(slide.substitute(["0"] * len(slide.expressions)))
        heading = body.partition("\n")[0]
        if not slide_fields.get("Notes"):
            yield f"The slide {heading!r} needs speaker notes."
        text = f"{body} {slide_fields.get('Answer', '')}"
        text = re.sub(r"(?<!\\)(\$\$?).+?\1", "", text, flags=re.S)  # formulas
        text = re.sub(r"!\[.*?]\(.*?\)", "", text)  # embedded images
        if (word_count := len(re.findall(r"[^\W\d]{2,}", text))) > MAX_SLIDE_WORDS:
            yield f"The slide {heading!r} has {word_count} words; the maximum is {MAX_SLIDE_WORDS}."
