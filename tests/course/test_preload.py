"""Starting in the middle of a lesson. test_lab.py tests this in JupyterLab."""

import sys

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from traitlets.config import Config

from normlab.course.preload import load_ipython_extension

LESSON = {
    "imports": "%precision 2\nimport numpy as np\nimport absent\nfrom normlab.course import check",
    "slow": "print('a long experiment')\nhouses = [1, 2]",
    "broken": "def half_written(",
    "first": "def double(x):\n    return np.multiply(2, x)\n\nprint('checked')",
    "second": "int(double(2)), callable(check)",
    "uses": "houses",
    "below": "import json",
}


@pytest.fixture
def start_shell(tmp_path, monkeypatch):
    """A function that starts IPython for a notebook, and returns a function to run a cell."""

    def start_shell(sources):
        cells = [new_code_cell(code, id=id) for id, code in sources.items()]
        nbformat.write(new_notebook(cells=[new_markdown_cell("# Hi"), *cells]), tmp_path / "saved")
        monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "saved"))
        config = Config(HistoryManager={"enabled": False})
        shell = InteractiveShell.instance(config=config, ipython_dir=str(tmp_path))
        load_ipython_extension(shell)
        return lambda id, code=None: shell.run_cell(code or sources[id], cell_id=id)

    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    yield start_shell
    InteractiveShell.clear_instance()


def test_only_imports_and_functions_above_are_preloaded(start_shell, capsys):
    run_cell = start_shell(LESSON)
    assert run_cell("second").result == (4, True)
    assert run_cell("second", "'json' in dir()").result is False
    printed = capsys.readouterr().out
    assert "experiment" not in printed and "checked" not in printed


def test_executed_cell_is_not_replaced_by_saved_source(start_shell):
    run_cell = start_shell(LESSON)
    run_cell("first", "def double(x):\n    return 7")
    assert run_cell("second").result == (7, True)


def test_hint_is_printed_only_for_skipped_variable(start_shell, capsys):
    run_cell = start_shell(LESSON)
    run_cell("uses", "hoses")
    assert "Run All Above" not in capsys.readouterr().out
    run_cell("uses")
    assert "`houses` is set in a cell above" in capsys.readouterr().out


def test_other_notebooks_are_not_preloaded(start_shell):
    assert isinstance(start_shell({"a": "import json", "b": "json"})("b").error_in_exec, NameError)
