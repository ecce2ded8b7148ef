"""Run a teacher's directory of custom lessons and experiments, and make a `Course` of it.

The directory holds solutions and perhaps an exam, so students get only the files that they need.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from normlab._utils.files import Files, write_directory
from normlab.course.build.course import (
    Course,
    CourseResult,
    ExecutedLesson,
    parse_selection,
    read_results,
)
from normlab.course.build.lint import find_errors, find_warnings
from normlab.course.build.markup import LINK_PATTERN, get_output_data, iter_outputs
from normlab.course.build.notebook import execute_lesson
from normlab.course.build.plans import read_plans
from normlab.course.grading.exercises import build_checks_json, get_checks_path
from normlab.course.lesson import (
    STUDENT_ROLES,
    Lesson,
    is_lesson_source,
    parse_code,
    read_lesson,
    remove_solutions,
)
from normlab.errors import UserError, require
from normlab.formatting import format_list
from normlab.harness.discovery import Experiment, is_experiment_script
from normlab.harness.runner import run_experiments

MAX_HANDOUT_BYTES = 500_000_000
SCRIPT_GLOB = "[!_.]*.py"
IGNORED_FILE_PATTERN = re.compile(r"(^|/)(\.|~\$)|~$")  # hidden files, editors' locks and backups
HINTS_BY_EXCEPTION = frozendict(
    FileNotFoundError=(
        "This ran with only the files that students get. To give them another, put it in data/, "
        "or link to it in the lesson: [people.csv](people.csv)."
    ),
    NotImplementedError="Students get each exercise unsolved, so no other cell may call it.",
)


def build_custom_course(directory: Path, bundled: Course, selection: str | None = None) -> Course:
    """Run the experiments and selected lessons in `directory`, with only the students' files."""
    lessons = find_lessons(directory)
    experiments = find_experiments(directory)
    plans = read_plans(directory / "plans.toml") if (directory / "plans.toml").is_file() else {}
    require(
        lessons or experiments or plans,
        f"{directory} contains no lesson or experiment. A lesson is a file named like 21_name.py.",
    )
    numbers = {lesson.number for lesson in lessons} | bundled.lessons_by_number.keys()
    selected = parse_selection(selection, sorted(numbers))
    lessons = [lesson for lesson in lessons if lesson.number in selected]
    handouts = collect_handouts(directory, lessons, experiments) | make_check_files(lessons)
    with stage_handouts(handouts) as workspace:
        scripts = [workspace / experiment.path.relative_to(directory) for experiment in experiments]
        results = _run_experiments(scripts, workspace)
        executed = [ExecutedLesson(lesson, run_lesson(lesson, workspace)) for lesson in lessons]
    _check_unique_names(results, bundled)
    for result in results.values():
        result.record["lesson"] = _find_lesson_with_claims(result, executed)
    return Course(executed, results, handouts, plans)


def describe_custom_course(custom: Course, bundled: Course) -> Iterator[str]:
    """Yield lines that tell the teacher what was added, replaced and handed out."""
    for lesson, notebook in custom.lessons:
        replaced = bundled.lessons_by_number.get(lesson.number)
        suffix = f", in place of {replaced.lesson.name}" if replaced else ""
        yield f"Added the lesson {lesson.name}{suffix}."
        if warnings := set(find_warnings(lesson, notebook)):
            yield f'  For hints ({len(warnings)}): python -m normlab.course "{lesson.source}"'
    yield from (f"Added the experiment {name}." for name in custom.results)
    if names := {"data/" if name.startswith("data/") else name for name in custom.handouts}:
        yield f"Students also get {format_list(sorted(names), max_items=len(names))}."


def find_lessons(directory: Path) -> list[Lesson]:
    require(directory.is_dir(), f"{directory} is not a directory. Pass the one with your lessons.")
    lessons: dict[int, Lesson] = {}
    for path in sorted(directory.glob(SCRIPT_GLOB)):
        if is_lesson_source(path) or b"# %% [markdown]" in path.read_bytes():
            lesson = read_lesson(path)
            first = lessons.setdefault(lesson.number, lesson)
            require(first is lesson, f"{first.name} and {lesson.name} share a number. Rename one.")
    return list(lessons.values())


def find_experiments(directory: Path) -> list[Experiment]:
    """Return the scripts in `directory` and in its experiments/ that define a function `run`."""
    paths = sorted(directory.glob(SCRIPT_GLOB)) + sorted(
        directory.glob(f"experiments/{SCRIPT_GLOB}")
    )
    return [
        Experiment.from_script(path)
        for path in paths
        if not is_lesson_source(path) and is_experiment_script(path)
    ]


def make_check_files(lessons: list[Lesson]) -> dict[str, bytes]:
    """Return the files that `check` reads: test cases and expected outputs, without code."""
    for lesson in lessons:
        if errors := find_errors(lesson):
            raise UserError(f"{lesson.name}.py: {' '.join(errors)}")
    lessons = [lesson for lesson in lessons if lesson.labels]
    return {
        get_checks_path(lesson.number): build_checks_json(lesson).encode() for lesson in lessons
    }


@contextmanager
def stage_handouts(handouts: Files) -> Iterator[Path]:
    """Yield a temporary directory with only `handouts`, as a student will have it."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as workspace:
        write_directory(Path(workspace), "lessons", handouts)
        yield Path(workspace)


def run_lesson(lesson: Lesson, workspace: Path) -> NotebookNode:
    """Execute `lesson` in `workspace`, and report a failing cell as a `UserError`."""
    try:
        return execute_lesson(lesson, workspace)
    except CellExecutionError as error:
        code = error.traceback.split("-" * 18)[1].strip()
        cause = _append_hints(f"{error.ename}: {error.evalue}")
        raise UserError(f"{lesson.name}.py: this cell fails.\n\n{code}\n\n{cause}") from None


def _run_experiments(scripts: list[Path], workspace: Path) -> dict[str, CourseResult]:
    names = [script.stem.lower() for script in scripts]
    for name in names:
        require(names.count(name) == 1, f"Two of your experiments are named {name}. Rename one.")
    with TemporaryDirectory() as output, chdir(workspace):
        for outcome in run_experiments(
            [*map(Experiment.from_script, scripts)], Path(output), 0, {}, None, n_jobs=1
        ):
            if outcome.error:
                raise UserError(f"{outcome.name}.py: {_append_hints(outcome.error)}")
        return read_results(Path(output))


def _append_hints(message: str) -> str:
    hints = (hint for exception, hint in HINTS_BY_EXCEPTION.items() if exception in message)
    return "\n".join([message, *hints])


def _check_unique_names(results: dict[str, CourseResult], bundled: Course) -> None:
    """Reject duplicate experiment names and claim ids, which are the ledger's keys."""
    owners: dict[str, str] = {}
    for name in results:
        require(name.lower() not in bundled.results, f"normlab has a {name}.py too. Rename yours.")
    for name, result in (bundled.results | results).items():
        for claim in result.record["claims"]:
            owner = owners.setdefault(claim["id"], name)
            message = f"{name} and {owner} both have a claim {claim['id']!r}. Rename yours."
            require(owner == name, message)


def _find_lesson_with_claims(result: CourseResult, lessons: list[ExecutedLesson]) -> str:
    """Return the name of the first lesson that displays a claim of `result`, or ""."""
    for lesson, notebook in lessons:
        html = "".join(get_output_data(out, "text/html") for out in iter_outputs(*notebook.cells))
        if any(f'id="{claim["id"]}"' in html for claim in result.record["claims"]):
            return lesson.name
    return ""


def collect_handouts(
    directory: Path, lessons: list[Lesson], experiments: list[Experiment]
) -> dict[str, bytes]:
    """Return the experiments, data/, and the files that they or students' cells use or link to.

    A name in a comment or a sentence does not count. Nor does one in an imported module, which the
    exercises' keys may import too.
    """
    scripts = [experiment.path for experiment in experiments]
    scripts += [path.parent / "pictures" / path.name for path in scripts]
    pending = [*scripts, *(directory / "data").rglob("*")]
    for lesson in lessons:
        pending += _find_referenced_paths(lesson, directory)
    paths: dict[str, Path] = {}
    while pending:
        path = pending.pop()
        name = path.relative_to(directory).as_posix()
        if (
            name in paths
            or IGNORED_FILE_PATTERN.search(name)
            or is_lesson_source(path)
            or not path.is_file()
        ):
            continue
        paths[name] = path
        if path.suffix == ".py":
            with suppress(SyntaxError):  # reported when the file is run
                tree = ast.parse(path.read_bytes())
                pending += _find_imported_paths(tree, path.parent)
                pending += _find_imported_paths(tree, directory)
                if path in scripts:
                    pending += _resolve_subpaths(_find_strings(tree), directory)
    size = sum(path.stat().st_size for path in paths.values())
    require(
        size <= MAX_HANDOUT_BYTES,
        f"The handouts in {directory} have {size / 1e6:,.0f} MB; the maximum is "
        f"{MAX_HANDOUT_BYTES / 1e6:.0f} MB. Distribute the large files separately.",
    )
    return {name: paths[name].read_bytes() for name in sorted(paths)}


def _find_referenced_paths(lesson: Lesson, directory: Path) -> Iterator[Path]:
    for cell in lesson.get_cells(*STUDENT_ROLES):
        if cell.is_code:
            tree = parse_code(remove_solutions(cell.text))
            yield from _resolve_subpaths(_find_strings(tree), directory)
            yield from _find_imported_paths(tree, directory)
        else:
            links = LINK_PATTERN.finditer(re.sub(r"<!--.*?-->", "", cell.text, flags=re.S))
            yield from _resolve_subpaths((unquote(link["path"]) for link in links), directory)


def _find_strings(tree: ast.AST) -> Iterator[str]:
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return (value for value in constants if isinstance(value, str))


def _resolve_subpaths(names: Iterable[str], directory: Path) -> list[Path]:
    """Join `names` to `directory`, without those that would leave it."""
    paths = map(Path, names)
    return [directory / path for path in paths if not path.anchor and ".." not in path.parts]


def _find_imported_paths(tree: ast.AST, directory: Path) -> Iterator[Path]:
    """Yield the candidate paths in `directory` of each imported module and its parent packages."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            for alias in node.names:
                parent = directory
                for part in (f"{module}.{alias.name}" if module else alias.name).split("."):
                    yield from (parent / f"{part}.py", parent / part / "__init__.py")
                    parent /= part
