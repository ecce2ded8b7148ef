"""Run a student's answer in a page, which has only numpy and the standard library."""

import ast
import linecache
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from typing import Any

from normlab.course.grading.checker import GradingTask, parse_checkers
from normlab.course.grading.dependencies import extract_dependencies
from normlab.errors import UserError, require

MAX_TEXT_LENGTH = 10_000  # characters of stdout, and of a traceback
ANSWER_FILENAME = "your answer"  # in tracebacks
DEPENDENCIES_FILENAME = "your earlier answers"
ERROR_HINTS = {  # by a substring of the traceback
    "could not be broadcast": "The two shapes are incompatible. To combine one value per row with "
    "a matrix, make the values a column, with keepdims=True or [:, None].",
    "mismatch in its core dimension": "In A @ B, each row of A must be as long as each column of "
    "B. Print their .shape: you may need the other order, or .T.",
    "bitwise_xor": "A power is written **, not ^.",
    "for ^:": "A power is written **, not ^.",
    "is not defined": "Check the spelling. The lesson's variables and functions are not "
    "available here.",
}


def check_answer(checks_json: str, label: str, previous: list[str], code: str) -> dict[str, str]:
    """Run and grade `code` after the `previous` answers. Return `status`, `message`, `stdout`."""
    checker = parse_checkers(checks_json)[label]
    task = checker.task
    result = run_answer(task.to_json(), task.function, extract_dependencies(previous, code), code)
    if "outputs" in result:
        result["status"], result["message"], _ = checker.grade_outputs(result.pop("outputs"))
    return result


def run_answer(task_json: str, function_name: str, dependencies: str, code: str) -> dict[str, str]:
    """Return `stdout`, with the function's `outputs` or, on failure, a `status` and a `message`."""
    task = GradingTask.from_json(task_json)
    namespace: dict[str, Any] = {"__name__": "__main__", "check": lambda *_: None}
    skipped_imports: dict[str, str] = {}
    with redirect_stdout(_TruncatingBuffer()) as stdout, redirect_stderr(stdout):
        try:
            exec("\n".join(task.imports), namespace)
            _execute_cell(dependencies, DEPENDENCIES_FILENAME, namespace, skipped_imports)
            _execute_cell(code, ANSWER_FILENAME, namespace, skipped_imports)
            is_defined = callable(namespace.get(function_name))
            require(is_defined, f"There is no function named {function_name}.")
            result = {"outputs": task.run(namespace[function_name])}
        except BaseException as error:  # including SystemExit
            result = _describe_error(error, skipped_imports)
    return result | {"stdout": stdout.getvalue()}


def find_unavailable_imports(node: ast.stmt) -> dict[str, str]:
    """Map each name that `node` imports from a package that pages lack to that package."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return {}
    return {
        (alias.asname or alias.name).partition(".")[0]: package
        for alias in node.names
        if (package := _get_unavailable_package(getattr(node, "module", None) or alias.name))
    }


def _get_unavailable_package(module: str) -> str | None:
    """Return the top-level package of `module`, or None if pages can import it."""
    package = module.partition(".")[0]
    return None if package == "numpy" or package in sys.stdlib_module_names else package


def _execute_cell(
    code: str, filename: str, namespace: dict[str, Any], skipped_imports: dict[str, str]
) -> None:
    """Execute `code`, and print the value of a trailing expression as a notebook does.

    Unavailable imports are recorded in `skipped_imports`, since the answer may never use them.
    """
    linecache.cache[filename] = len(code), None, code.splitlines(keepends=True), filename
    statements = []
    for statement in ast.parse(code, filename).body:
        if unavailable := find_unavailable_imports(statement):
            skipped_imports |= unavailable
        else:
            statements.append(statement)
    expressions = [statements.pop()] if statements and isinstance(statements[-1], ast.Expr) else []
    exec(compile(ast.Module(statements, []), filename, "exec"), namespace)
    exec(compile(ast.Interactive(expressions), filename, "single"), namespace)  # prints the value


def _describe_error(error: BaseException, skipped_imports: dict[str, str]) -> dict[str, str]:
    package = None
    if isinstance(error, ImportError) and error.name:  # an import inside a function
        package = _get_unavailable_package(error.name)
    elif isinstance(error, NameError):
        package = skipped_imports.get(error.name or "", skipped_imports.get("*"))
    if package:
        message = f"This answer uses {package}, but a page has only numpy. Run it in JupyterLab."
        return {"status": "needs Jupyter", "message": message}
    if isinstance(error, UserError):
        return {"status": "error", "message": f"✗ {error}"}
    trace = traceback.TracebackException.from_exception(error)
    student_filenames = ANSWER_FILENAME, DEPENDENCIES_FILENAME
    trace.stack[:] = [frame for frame in trace.stack if frame.filename in student_filenames]
    text = "".join(trace.format(chain=False)).rstrip()
    if len(text) > MAX_TEXT_LENGTH:
        text = f"{text[: MAX_TEXT_LENGTH // 2]}\n…\n{text[-MAX_TEXT_LENGTH // 2 :]}"
    hints = [hint for substring, hint in ERROR_HINTS.items() if substring in text]
    return {"status": "error", "message": "\n\n".join([text, *hints[:1]])}


class _TruncatingBuffer(StringIO):
    """Retains the first `MAX_TEXT_LENGTH` characters, so that printing cannot exhaust memory."""

    def write(self, text: str) -> int:
        remaining = MAX_TEXT_LENGTH - self.tell()
        if remaining >= 0:
            super().write(text if len(text) <= remaining else f"{text[:remaining]}\n… and more")
        return len(text)


ENTRY_POINTS = {"check_answer": check_answer, "run_answer": run_answer}
