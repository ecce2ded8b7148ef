"""Load exercises from a lesson's source, and define `check`, which students call in a notebook.

Students never receive the solutions or the keys: a checks file holds only their outputs.
"""

import ast
import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from normlab._utils.resources import get_bundled_directory
from normlab.course.grading.checker import Checker, GradingTask, parse_checkers, serialize_checkers
from normlab.course.grading.runner import find_unavailable_imports
from normlab.course.grading.serialization import Case, to_json
from normlab.course.grading.submissions import get_lesson_number
from normlab.course.lesson import Cell, Lesson, list_lesson_sources, parse_code, read_lesson
from normlab.errors import UserError, make_choice_error, require
from normlab.harness.runner import allow_imports_from

N_RANDOM_CASES = 10
STUDENT_SEED = 0
KEY_VARIABLES = {"cases", "random_case", "mistakes", "hint", "tolerance", "same_dtype"}


@dataclass(frozen=True)
class Exercise:
    """A reference solution, with the variables that its key cell sets."""

    label: str
    solution: Callable[..., Any]
    mistakes: Mapping[str, Callable[..., Any]] = field(default_factory=dict)  # by diagnosis
    hint: str = "Read the question once more."
    cases: Sequence[Case] = ()
    random_case: Callable[[np.random.Generator], Case] | None = None
    tolerance: float = 1e-6
    same_dtype: bool = False
    imports: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)

    def make_checker(self, seed: int = STUDENT_SEED) -> Checker:
        """Return a checker with the fixed cases, and random cases that depend on `seed`."""
        cases = [tuple(case) for case in self.cases]
        if self.random_case:
            rng = np.random.default_rng([seed, *self.label.encode()])
            cases += [tuple(self.random_case(rng)) for _ in range(N_RANDOM_CASES)]
        task = GradingTask(self.label, self.solution.__name__, self.imports, self.needs, cases)
        mistake_outputs = {}
        for diagnosis, mistake in self.mistakes.items():
            with suppress(Exception):  # a student would get the traceback, not the diagnosis
                mistake_outputs[diagnosis] = task.compute_outputs(mistake)
        expected = task.compute_outputs(self.solution)
        return Checker(task, expected, mistake_outputs, self.hint, self.tolerance, self.same_dtype)


def check(label: str, attempt: Callable[..., Any]) -> None:
    """Print whether a function solves an exercise and, if it does not, the likely mistake.

    The test cases come from `checks/NN.json` in the working directory, where NN is the lesson's
    number, or else from normlab's bundled lesson. Exceptions raised by `attempt` propagate.

    Parameters
    ----------
    label : str
        The exercise, such as "4.1" for the first exercise of lesson 4.
    attempt : callable
        The function to check. Raising `NotImplementedError` counts as not attempted.

    Raises
    ------
    UserError
        If `label` is unknown, `attempt` is not callable, or the checks file is unusable.

    Examples
    --------
    >>> check("1.1", lambda X: (X - X.mean(axis=0)) / X.std(axis=0))
    ✓ Correct.
    """
    checker = _find_checker(str(label))
    require(callable(attempt), "Pass your function itself to `check`, without calling it.")
    print(checker.grade_function(attempt).message)


def load_exercises(lesson: Lesson) -> dict[str, Exercise]:
    """Return the exercises of `lesson`, by label.

    Solutions and keys can use the lesson's imports but not its variables, so that editing the
    notebook cannot change the expected outputs.
    """
    exercises: dict[str, Exercise] = {}
    namespace: dict[str, Any] = {}
    imports: list[ast.Import | ast.ImportFrom] = []
    solution = None
    with chdir(lesson.directory), allow_imports_from(lesson.directory):
        for cell in lesson.get_cells("code", "exercise", "key"):
            if cell.role == "key":
                label = f"{lesson.number}.{len(exercises) + 1}"
                if solution is None:
                    raise UserError(f"The key of exercise {label} must follow a function to write.")
                variables = _execute_key(cell, namespace, label)
                exercise = Exercise(label, namespace[solution.name], **variables)
                # Cases that are not serializable, such as models, require the key's imports.
                code = solution if is_serializable(exercise.cases) else ast.parse(cell.text)
                exercises[label] = _attach_imports(exercise, imports, code)
                solution = None
                continue
            for statement in parse_code(cell.text).body:
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    imports.append(statement)
                elif cell.role == "exercise" and isinstance(statement, ast.FunctionDef):
                    solution = statement
                else:
                    continue
                exec(compile(ast.Module([statement], []), lesson.name, "exec"), namespace)
    return exercises


def is_serializable(cases: Sequence[Case]) -> bool:
    """Return whether `cases` can be stored in a checks file."""
    try:
        to_json([tuple(case) for case in cases])
    except TypeError:
        return False
    return True


def get_checks_path(lesson_number: int) -> str:
    """Return the path of a lesson's checks file, relative to its notebook."""
    return f"checks/{lesson_number:02}.json"


def build_checks_json(lesson: Lesson, seed: int = STUDENT_SEED) -> str:
    """Return the checks file of `lesson`. An exercise's cases are omitted unless serializable."""
    checkers = [exercise.make_checker(seed) for exercise in load_exercises(lesson).values()]
    return serialize_checkers(
        checker
        if is_serializable(checker.task.cases)
        else replace(checker, task=replace(checker.task, cases=[]), expected=[], mistakes={})
        for checker in checkers
    )


def find_bundled_exercise(task: GradingTask) -> Exercise | None:
    """Return the bundled exercise with the label and function name of `task`, if there is one."""
    exercise = _load_bundled_exercises(int(get_lesson_number(task.label))).get(task.label)
    return exercise if exercise and exercise.solution.__name__ == task.function else None


def _execute_key(key: Cell, namespace: dict[str, Any], label: str) -> dict[str, Any]:
    """Execute a key cell in a copy of `namespace`, and return the `KEY_VARIABLES` that it sets."""
    namespace = dict(namespace)
    exec(key.text, namespace)
    cases = namespace.get("cases", ())
    has_cases = len(cases) or "random_case" in namespace
    require(has_cases, f"The key of exercise {label} must set `cases`.")
    require(
        all(isinstance(case, tuple) for case in cases),
        f"Each case of exercise {label} must be a tuple of arguments. For one, write (x,).",
    )
    return {name: namespace[name] for name in KEY_VARIABLES & namespace.keys()}


def _attach_imports(
    exercise: Exercise, imports: list[ast.Import | ast.ImportFrom], code: ast.AST
) -> Exercise:
    """Return `exercise` with the `imports` that are available in a page, or that `code` uses."""
    used_names = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
    lines = []
    packages: set[str] = set()
    for statement in imports:
        for alias in statement.names:
            single_import = copy.replace(statement, names=[alias], is_lazy=0)  # pages run 3.14
            unavailable = find_unavailable_imports(single_import)
            if unavailable.keys() <= used_names:
                packages.update(unavailable.values())
                lines.append(ast.unparse(single_import))
    return replace(exercise, imports=list(dict.fromkeys(lines)), needs=sorted(packages))


def _find_checker(label: str) -> Checker:
    number = get_lesson_number(label)
    require(number.isdecimal(), f'Unknown exercise {label!r}. A label looks like "4.1".')
    path = Path(get_checks_path(int(number)))
    if not path.is_file():
        exercises = _load_bundled_exercises(int(number))
        require(
            exercises,
            f"Unknown lesson {number}: it does not come with normlab, and {path.absolute()} is "
            "missing. Copy the directory 'checks' from your teacher's pack next to this notebook.",
        )
        if label not in exercises:
            raise make_choice_error("exercise", label, exercises)
        return exercises[label].make_checker()
    checkers = parse_checkers(path.read_text(encoding="utf-8", errors="replace"))
    if label not in checkers:
        raise make_choice_error("exercise", label, checkers)
    if checkers[label].task.cases:
        return checkers[label]
    if exercise := find_bundled_exercise(checkers[label].task):  # copied into a teacher's lesson
        return exercise.make_checker()
    raise UserError(
        f"Exercise {label} cannot be checked here: its cases contain more than numbers, text and "
        "arrays. Ask your teacher to look at your answer."
    )


def _load_bundled_exercises(lesson_number: int) -> dict[str, Exercise]:
    for source in list_lesson_sources(get_bundled_directory("notebooks")):
        if int(source.name[:2]) == lesson_number:
            return load_exercises(read_lesson(source))
    return {}
