"""An IPython extension that lets a student start in the middle of a lesson.

A lesson opens with saved outputs, although none of its cells has run. Before a cell runs, this
executes the imports and function definitions of the cells above it, which an exercise needs.
"""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

import nbformat
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell
from nbformat import NotebookNode

NAME_ERROR_HINT = (
    "`{name}` is set in a cell above, which has not run yet: it shows a saved result.\n"
    "In the Run menu, choose Run All Above Selected Cell. Then run this cell again."
)


class DefinitionPreloader:
    def __init__(self, shell: InteractiveShell, notebook_path: str) -> None:
        self.shell = shell
        self.notebook_path = notebook_path
        self.loaded_cell_ids: set[str | None] = set()  # executed or preloaded
        self.skipped_variables: set[str] = set()  # assigned in a cell that was only preloaded

    def preload_cells_above(self, info: ExecutionInfo) -> None:
        self.loaded_cell_ids.add(info.cell_id)
        for cell in takewhile(lambda cell: cell.get("id") != info.cell_id, self._read_cells()):
            if cell.cell_type == "code" and cell.get("id") not in self.loaded_cell_ids:
                self.loaded_cell_ids.add(cell.get("id"))
                self._execute_definitions(cell.source)

    def explain_name_error(self, result: ExecutionResult | None) -> None:
        error = result.error_in_exec if result else None
        if isinstance(error, NameError) and error.name in self.skipped_variables:
            print(NAME_ERROR_HINT.format(name=error.name))

    def _read_cells(self) -> list[NotebookNode]:
        """Return the saved cells if the notebook is a lesson, and otherwise none."""
        with suppress(OSError, ValueError):  # the file was renamed, or is being written
            cells = nbformat.read(self.notebook_path, as_version=4).cells
            if any("normlab.course" in cell.source for cell in cells):
                return cells
        return []

    def _execute_definitions(self, code: str) -> None:
        # An error in another cell must not prevent the requested cell from running.
        with suppress(SyntaxError):
            code = self.shell.transform_cell(code)
            filename = self.shell.compile.cache(code)  # so that tracebacks show the source
            for statement in ast.parse(code).body:
                if isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef):
                    with suppress(Exception):
                        module = ast.Module([statement], [])
                        exec(compile(module, filename, "exec"), self.shell.user_ns)
                else:
                    self.skipped_variables.update(_iter_assigned_names(statement))


def _iter_assigned_names(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def load_ipython_extension(shell: InteractiveShell) -> None:
    preloader = DefinitionPreloader(shell, os.environ.get("JPY_SESSION_NAME", ""))
    shell.events.register("pre_run_cell", preloader.preload_cells_above)
    shell.events.register("post_run_cell", preloader.explain_name_error)
