"""Execute a lesson to produce the student's notebook, which has no solutions or slides."""

import ast
import re
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from traitlets.config import Config

from normlab.course.build.markup import render_outputs
from normlab.course.lesson import STUDENT_ROLES, Cell, Lesson, remove_solutions, split_fields
from normlab.errors import UserError, require

type CellValues = dict[str, list[str]]  # the values of each cell's {{ expressions }}, by cell id

NOTEBOOK_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
PREDICTION_TEMPLATE = """\
**Predict first.** {question}

<details>
<summary>Show the answer</summary>

{answer}

</details>"""
COLLAPSED_OUTPUT_TEMPLATE = (
    '<details class="result"><summary>Predict first, then show the result</summary>{}</details>'
)
LEDGER_URL = "../results/CLAIMS.md"
LEDGER_NOTE = f"\n\nThe verdicts of all the lessons stand together in [the ledger]({LEDGER_URL})."
ARTIST_REPR_PATTERN = re.compile(r"<(matplotlib\.|seaborn\.|Axes\b|\w+Container )|^\[?Text\(")
MAX_PLOT_CODE_LINES = 10  # longer plotting code is collapsed
KERNEL_TIMEOUT = 600  # seconds, for the kernel to start and for each cell


def execute_lesson(lesson: Lesson, directory: Path | None = None) -> NotebookNode:
    """Run the student's version of `lesson` in `directory`, by default an empty one.

    The notebook is identical for identical library versions.
    """
    code_cells = {
        cell.id: new_code_cell(remove_solutions(cell.text), id=cell.id)
        for cell in lesson.get_cells("code", "exercise")
    }
    client = NotebookClient(
        new_notebook(cells=list(code_cells.values()), metadata=NOTEBOOK_METADATA),
        record_timing=False,
        coalesce_streams=True,
        timeout=KERNEL_TIMEOUT,
        startup_timeout=KERNEL_TIMEOUT,
        shutdown_kernel="immediate",  # a graceful shutdown may print a traceback
        config=Config(KernelManager={"transport_encryption": "auto"}),
    )
    values: CellValues = {}
    pending: list[Cell] = []  # an expression may use a name that a later cell defines
    with TemporaryDirectory() as empty, client.setup_kernel(cwd=str(directory or empty)):
        for cell in lesson.cells:
            if cell.id in code_cells:
                client.execute_cell(code_cells[cell.id], list(code_cells).index(cell.id))
            elif cell.expressions:
                pending.append(cell)
            pending = [text for text in pending if not _evaluate_expressions(client, text, values)]
    if pending:
        expression = pending[0].expressions[len(values[pending[0].id])]
        raise UserError(f"{lesson.name}: no cell defines the names in {{{{ {expression} }}}}.")

    _collapse_cells(lesson, code_cells)
    cells = [
        code_cells.get(cell.id) or new_markdown_cell(render_student_cell(cell, values), id=cell.id)
        for cell in lesson.get_cells(*STUDENT_ROLES)
    ]
    # Slides and solutions contain expressions too, and are built later without a kernel.
    return new_notebook(cells=cells, metadata=NOTEBOOK_METADATA | {"normlab": {"quoted": values}})


def _evaluate_expressions(client: NotebookClient, cell: Cell, values: CellValues) -> bool:
    """Extend `values` with the cell's remaining expressions. Return False at an undefined name."""
    assert client.kc is not None
    cell_values = values.setdefault(cell.id, [])
    for expression in cell.expressions[len(cell_values) :]:
        request = {"value": f"f'''{{{expression}}}'''"}
        reply = client.wait_for_reply(client.kc.execute("", silent=True, user_expressions=request))
        assert reply is not None
        result = reply["content"]["user_expressions"]["value"]
        if result.get("ename") == "NameError":
            return False
        require(result["status"] == "ok", f"Cannot evaluate {expression}: {result.get('evalue')}")
        cell_values.append(ast.literal_eval(result["data"]["text/plain"]))
    return True


def _collapse_cells(lesson: Lesson, code_cells: dict[str, NotebookNode]) -> None:
    """Collapse long plotting code, and any output that reveals the answer to a prediction."""
    for previous, cell in pairwise(lesson.get_cells(*STUDENT_ROLES)):
        if cell.role != "code" or not (executed := code_cells[cell.id]).outputs:
            continue
        if any("image/png" in output.get("data", {}) for output in executed.outputs):
            executed.outputs = [output for output in executed.outputs if not _is_artist(output)]
            if len(cell.text.splitlines()) > MAX_PLOT_CODE_LINES:
                executed.metadata.jupyter = {"source_hidden": True}
        elif previous.role == "predict" and not cell.name:  # a slide may show a named cell
            html = COLLAPSED_OUTPUT_TEMPLATE.format(render_outputs(executed))
            executed.outputs = [new_output("display_data", {"text/html": html})]


def _is_artist(output: NotebookNode) -> bool:
    """Return whether `output` is the repr of a last line such as `plt.title(...)`."""
    data = output.get("data", {})
    return data.keys() == {"text/plain"} and bool(ARTIST_REPR_PATTERN.search(data["text/plain"]))


def expand_output(html: str) -> str:
    """Remove `COLLAPSED_OUTPUT_TEMPLATE` from around an output, if it is there."""
    prefix, suffix = COLLAPSED_OUTPUT_TEMPLATE.split("{}")
    return html[len(prefix) : -len(suffix)] if html.startswith(prefix) else html


def render_student_cell(cell: Cell, values: CellValues) -> str:
    """Return the source of `cell` in the student's notebook."""
    if cell.is_code:
        return remove_solutions(cell.text)
    text = cell.substitute(values.get(cell.id, []))
    if cell.role == "predict":
        question, cell_fields = split_fields(text)
        require("Answer" in cell_fields, f"This prediction needs an 'Answer:' line:\n{text}")
        return PREDICTION_TEMPLATE.format(question=question, answer=cell_fields["Answer"])
    return text + LEDGER_NOTE if cell.role == "reading" else text


def parse_prediction(text: str) -> dict[str, str] | None:
    """Return the question and the answer if `text` matches `PREDICTION_TEMPLATE`."""
    prefix, separator, suffix = map(re.escape, re.split(r"\{\w+\}", PREDICTION_TEMPLATE))
    match = re.fullmatch(f"(?P<question>{prefix}.*?){separator}(?P<answer>.*){suffix}", text, re.S)
    return match.groupdict() if match else None


def interpolate_cell(cell: Cell, notebook: NotebookNode) -> str:
    """Return the text of `cell`, with the values that `notebook` recorded for its expressions."""
    return cell.substitute(notebook.metadata.normlab.quoted.get(cell.id, []))


def is_up_to_date(notebook: NotebookNode, lesson: Lesson) -> bool:
    """Return whether `notebook` was executed from the current source of `lesson`."""
    values = notebook.metadata.get("normlab", {}).get("quoted", {})
    if any(cell.expressions and cell.id not in values for cell in lesson.cells):
        return False
    cells = lesson.get_cells(*STUDENT_ROLES)
    expected = [(cell.id, render_student_cell(cell, values)) for cell in cells]
    return [(cell.id, cell.source) for cell in notebook.cells] == expected


def read_notebook(directory: Path, lesson: Lesson) -> NotebookNode:
    """Read the executed notebook of `lesson`. Raise `UserError` if it is missing or outdated."""
    path = directory / f"{lesson.name}.ipynb"
    fix = f"Run `python -m normlab.course {lesson.number}`."
    require(path.is_file(), f"{path.name} does not exist. {fix}")
    notebook = nbformat.read(path, as_version=4)
    require(is_up_to_date(notebook, lesson), f"{path.name} no longer matches its source. {fix}")
    return notebook


def strip_metadata(notebook: NotebookNode) -> NotebookNode:
    """Return a copy without the recorded values, some of which belong to solutions and slides."""
    return new_notebook(cells=notebook.cells, metadata=NOTEBOOK_METADATA)


def serialize_notebook(notebook: NotebookNode, ledger_url: str = LEDGER_URL) -> str:
    """Return the text of the .ipynb file. `ledger_url` is relative to that file."""
    return nbformat.writes(notebook).replace(LEDGER_URL, ledger_url) + "\n"
