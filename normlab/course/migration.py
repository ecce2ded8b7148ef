"""Migrate a student's notebook to the current version of its lesson.

A cell is *original* if a lesson supplied exactly its text. Every other cell is the student's work,
and is carried over. Nothing here depends on how the lesson changed, only on its exercise labels.
"""

import json
import re
from collections import defaultdict
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell

from normlab.course.lesson import make_cell_id

RELEASED_CELLS_FILE = Path(__file__).with_name("released_cells.json")
LESSON_CELL_ID = re.compile(r"[0-9a-f]{10}")  # Jupyter gives a new cell a UUID or 8 digits
CHECK_CALL = re.compile(r"""^check\(\s*["'](\d+\.\d+)["']""", re.M)
LINK_TARGET = re.compile(r"\]\([^)]*\)")  # it depends on where the notebook was written
PASSIVE_MIME_TYPES = ("text/plain", "image/png", "image/jpeg")  # safe in a signed notebook
CONFLICT_NOTE = "*You edited this cell, and the lesson has since changed it. Your version:*"


class CellMatch(NamedTuple):
    """A cell of the student's notebook, and the index of its counterpart in the current lesson."""

    cell: NotebookNode
    current_index: int | None
    is_original: bool


def hash_cell(cell: NotebookNode) -> str:
    """Return the digest by which `RELEASED_CELLS_FILE` lists a cell."""
    return make_cell_id(LINK_TARGET.sub("]", cell.source))


def is_unmodified_release(name: str, notebook: NotebookNode) -> bool:
    """Return whether `notebook` has exactly the cells of a released version of lesson `name`."""
    return set(map(hash_cell, notebook.cells)) in _read_releases(name)


def migrate_notebook(name: str, old: NotebookNode, current: NotebookNode) -> NotebookNode | None:
    """Return `current` with the student's work from `old`, or None if `old` is up to date.

    An answer or an edit replaces its counterpart. An added cell stays after the cell that it
    followed or, if that cell has changed, before the next one that has not.
    """
    current_digests = set(map(hash_cell, current.cells))
    matches = _match_cells(name, old, current)
    if all(hash_cell(match.cell) in current_digests for match in matches if match.is_original):
        return None
    cells = deepcopy(current.cells)
    insertions: dict[int, list[NotebookNode]] = defaultdict(list)  # by the index to insert before
    position = 0
    for old_index, (cell, index, is_original) in enumerate(matches):
        if index is not None:
            position = index + 1
            if not is_original:
                cells[index] = _copy_cell(cell, cells[index].id)
        elif is_original or LESSON_CELL_ID.fullmatch(cell.get("id", "")):
            later = (match.current_index for match in matches[old_index:])
            position = next((index for index in later if index is not None), len(cells))
            if not is_original:
                insertions[position].append(_quote_cell(cell))
        else:
            insertions[position].append(_copy_cell(cell))
    for index in sorted(insertions, reverse=True):
        cells[index:index] = insertions[index]
    return NotebookNode(current | {"cells": cells})


def _match_cells(name: str, old: NotebookNode, current: NotebookNode) -> list[CellMatch]:
    """Match by cell ID, then by text, then by exercise label. No counterpart is used twice."""
    counterparts: dict[int, int] = {}  # indices in `current`, by index in `old`
    for get_key in lambda cell: cell.get("id"), hash_cell, _get_exercise_label:
        available = {
            get_key(cell): index
            for index, cell in enumerate(current.cells)
            if index not in counterparts.values()
        }
        # The lesson's own cells come first, so that scratch work does not displace an answer.
        for index, cell in sorted(
            enumerate(old.cells),
            key=lambda item: not LESSON_CELL_ID.fullmatch(item[1].get("id", "")),
        ):
            if index not in counterparts and (key := get_key(cell)) and key in available:
                counterparts[index] = available.pop(key)
    known_digests = set(map(hash_cell, current.cells)).union(*_read_releases(name))
    return [
        CellMatch(
            cell,
            counterparts.get(index),
            hash_cell(cell) in known_digests or cell.get("id") == make_cell_id(cell.source),
        )
        for index, cell in enumerate(old.cells)
    ]


def _get_exercise_label(cell: NotebookNode) -> str | None:
    match = CHECK_CALL.search(cell.source) if cell.cell_type == "code" else None
    return match[1] if match else None


@cache
def _read_releases(name: str) -> list[set[str]]:
    """Return the cell digests of each released version of the lesson `name`."""
    releases = json.loads(RELEASED_CELLS_FILE.read_bytes()).values()
    return [set(lessons[name].split()) for lessons in releases if name in lessons]


def _copy_cell(cell: NotebookNode, cell_id: str | None = None) -> NotebookNode:
    """Copy a student's cell without the outputs that could run a script."""
    make_cell = {"code": new_code_cell, "raw": new_raw_cell}.get(cell.cell_type, new_markdown_cell)
    copy = make_cell()
    copy.update(deepcopy(cell), id=cell_id or copy.id)
    for output in copy.get("outputs", []):
        if "data" in output:
            output.data = {
                key: output.data[key] for key in PASSIVE_MIME_TYPES if key in output.data
            }
    return copy


def _quote_cell(cell: NotebookNode) -> NotebookNode:
    """Quote an edited cell in Markdown. As code, it might use names that no longer exist."""
    if cell.cell_type == "code":
        return new_markdown_cell(f"{CONFLICT_NOTE}\n\n````python\n{cell.source}\n````")
    quote = _copy_cell(cell)
    quote.source = f"{CONFLICT_NOTE}\n\n{cell.source}"
    return quote
