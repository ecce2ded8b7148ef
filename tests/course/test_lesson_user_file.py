"""Lesson 10 tells a student which line to change for a file of their own."""

import re
from dataclasses import replace

import pytest

from normlab import datasets
from normlab._utils.resources import get_bundled_directory
from normlab.course.build.lint import find_nondeterministic_outputs
from normlab.course.build.notebook import execute_lesson
from normlab.course.lesson import find_lesson


def substitute_user_file(lesson):
    """Return the lesson with the edit that its prose describes."""
    prose = " ".join(cell.text for cell in lesson.get_cells("prose"))
    (line,) = re.findall(r"`(table, target = [^`]+)`", prose)
    return replace(
        lesson,
        cells=[
            replace(cell, text=re.sub(r"\Atable, target = .*", line, cell.text))
            for cell in lesson.cells
        ],
    )


@pytest.mark.slow
def test_lesson_runs_on_user_file_without_id_or_price(tmp_path):
    wines, grape = datasets.wine()
    wines = wines.rename(columns={"proline": "proline\r\n(mg/l)"})  # a spreadsheet's two-line name
    wines["my column"] = [f"grape {number}" for number in grape]
    wines.to_csv(tmp_path / "my_file.csv", index=False)

    notebook = execute_lesson(
        substitute_user_file(find_lesson(get_bundled_directory("notebooks"), 10)), tmp_path
    )

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "proline" in printed
    assert "Predicted for the first three rows: ['grape" in printed
    assert list(find_nondeterministic_outputs(notebook)) == []
