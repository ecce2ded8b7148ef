"""Parse a lesson's source into cells, each with a role. See docs/writing-lessons.md."""

import ast
import mimetypes
import re
from base64 import b64encode
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import unquote

lazy import jupytext
lazy from IPython.core.inputtransformer2 import TransformerManager
lazy from nbformat import ValidationError

from normlab.errors import UserError, make_choice_error, require

SOURCE_NAME = re.compile(r"(?!00)\d\d_[\w-]+\.py")
IMAGE_LINK = re.compile(r"(!\[[^]]*]\()([^():]+\.(?:png|jpe?g|gif|webp))(?=[ )])", re.I)
TAGS = ("predict", "slide", "solution", "misconceptions", "key", "reading")
TAG_SYNTAX = 'A cell takes one tag, written as tags=["solution"].'
STUDENT_ROLES = ("prose", "predict", "code", "exercise", "reading")
SOLUTION_BLOCK = re.compile(
    r"^([ \t]*)### BEGIN SOLUTION *\n(.*?)^[ \t]*### END SOLUTION *$", re.M | re.S
)
# This also matches a mistyped marker, which would leave the solution visible.
SOLUTION_MARKER = re.compile(r"(?:BEGIN|END) SOLUTION|(?i:#+ *(?:begin|end)[ _]+solution)")
PLACEHOLDER = re.compile(r"\{\{\s(.+?)\s\}\}", re.S)  # the spaces distinguish it from LaTeX
FIELD = re.compile(r"^(Answer|Show|Notes):", re.M)


@dataclass(frozen=True)
class Cell:
    """A cell of the source. Its role is its tag, or else "prose", "code" or "exercise"."""

    id: str
    role: str
    text: str
    name: str | None

    @property
    def is_code(self) -> bool:
        return self.role in ("code", "exercise", "key")

    @property
    def expressions(self) -> list[str]:
        """The content of each `{{ ... }}` placeholder: an expression and an optional format."""
        matches = [] if self.is_code else PLACEHOLDER.findall(self.text)
        return [" ".join(match.split()) for match in matches]

    def substitute(self, values: list[str]) -> str:
        """Return the text with its placeholders replaced by `values`, in order."""
        remaining = iter(values)
        return PLACEHOLDER.sub(lambda _: next(remaining), self.text)


@dataclass(frozen=True)
class Lesson:
    """One file in notebooks/src, or in a teacher's directory."""

    name: str
    cells: list[Cell]
    directory: Path = Path()  # the working directory and import path of its keys

    @property
    def number(self) -> int:
        return int(self.name.partition("_")[0])

    @property
    def source(self) -> Path:
        return self.directory / f"{self.name}.py"

    @property
    def title(self) -> str:
        return self.cells[0].text.partition("\n")[0].removeprefix("# ")

    @property
    def labels(self) -> list[str]:
        """The labels of the exercises: "4.1", "4.2" and so on."""
        return [f"{self.number}.{index + 1}" for index in range(len(self.get_cells("exercise")))]

    def get_cells(self, *roles: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.role in roles]


def is_lesson_source(path: Path) -> bool:
    return bool(SOURCE_NAME.fullmatch(path.name))


def list_lesson_sources(notebooks_directory: Path) -> list[Path]:
    """Return the lesson sources in `notebooks_directory`/src, in teaching order."""
    return sorted(filter(is_lesson_source, (notebooks_directory / "src").glob("*.py")))


def find_lesson(notebooks_directory: Path, number: int | str) -> Lesson:
    sources = {path.name[:2].lstrip("0"): path for path in list_lesson_sources(notebooks_directory)}
    if str(number) not in sources:
        raise make_choice_error("lesson", number, sources)
    return read_lesson(sources[str(number)])


def read_lesson(source: Path) -> Lesson:
    require(
        SOURCE_NAME.fullmatch(f"{source.stem}.py"),
        f"Rename {source.name} like 21_my_lesson.py: two digits, _, and a name with no spaces.",
    )
    try:
        return Lesson(source.stem, _read_cells(source), source.parent.resolve())
    except UnicodeDecodeError:
        raise UserError(f"{source.name} is not in UTF-8. Save it with that encoding.") from None
    except ValidationError as error:
        raise UserError(f"{source.name}: {TAG_SYNTAX} Fix {error.instance!r}.") from None
    except UserError as error:
        raise UserError(f"{source.name}: {error}") from None


def make_cell_id(text: str, occurrence: int = 1) -> str:
    """Derive an ID from a cell's source text, so that it is stable when other cells change."""
    return sha256(f"{occurrence} {text}".encode(errors="replace")).hexdigest()[:10]


def parse_code(code: str) -> ast.Module:
    """Parse a code cell, which may contain IPython's % and ! lines."""
    try:
        return ast.parse(TransformerManager().transform_cell(code))
    except SyntaxError as error:
        raise UserError(f"This cell is not valid Python: {error.msg}.\n{code}") from None


def split_fields(text: str) -> tuple[str, dict[str, str]]:
    r"""Split a cell into its body and its `Answer:`, `Show:` and `Notes:` fields.

    >>> split_fields("Which wins?\n\nAnswer: Area.\nNotes: Take a vote.")
    ('Which wins?', {'Answer': 'Area.', 'Notes': 'Take a vote.'})
    """
    body, *parts = (part.strip() for part in FIELD.split(text))
    return body, dict(zip(parts[::2], parts[1::2], strict=True))


def remove_solutions(code: str) -> str:
    """Return an exercise as the student gets it."""
    stub = r"\1raise NotImplementedError  # replace this line with your code"
    return SOLUTION_BLOCK.sub(stub, code)


def remove_solution_markers(code: str) -> str:
    """Return an exercise with its solution, and without the marker lines."""
    return SOLUTION_BLOCK.sub(lambda match: match[2].rstrip("\n"), code)


def _read_cells(source: Path) -> list[Cell]:
    cells = []
    occurrences: Counter[str] = Counter()
    for cell in jupytext.reads(source.read_text(encoding="utf-8-sig"), fmt="py:percent").cells:
        occurrences[cell.source] += 1
        cell_id = make_cell_id(cell.source, occurrences[cell.source])
        role = _infer_role(cell.cell_type, cell.metadata, cell.source)
        is_code = cell.cell_type == "code"
        text = cell.source if is_code else _embed_images(cell.source, source.parent)
        cells.append(Cell(cell_id, role, text, cell.metadata.get("name")))
    require(
        cells and cells[0].role == "prose" and cells[0].text.startswith("# "),
        "A lesson must start with a Markdown cell whose first line is '# Title'.",
    )
    return cells


def _embed_images(markdown: str, directory: Path) -> str:
    """Replace links to local images with data URLs, so that the notebook is self-contained."""

    def make_data_url(link: re.Match[str]) -> str:
        path = directory / unquote(link[2])
        require(path.is_file(), f"There is no image {link[2]} beside the lesson.")
        mime_type, _ = mimetypes.guess_file_type(path)
        return f"{link[1]}data:{mime_type};base64,{b64encode(path.read_bytes()).decode()}"

    return IMAGE_LINK.sub(make_data_url, markdown)


def _infer_role(cell_type: str, metadata: dict[str, Any], text: str) -> str:
    """Return the cell's role. Reject a malformed tag or marker, which could expose a solution."""
    tags = metadata.get("tags", [])
    other_items = [item for item in metadata.items() if item[0] not in ("tags", "name")]
    other_words = {str(part).strip("[]'\"").lower() for item in other_items for part in item}
    require(
        isinstance(tags, list)
        and len(tags) <= 1
        and other_words.isdisjoint([*TAGS, "incorrectly_encoded_metadata"]),
        f"{TAG_SYNTAX} Fix the # %% line above:\n{text}",
    )
    if tags:
        if tags[0] not in TAGS:
            raise make_choice_error("cell tag", tags[0], TAGS)
        if tags[0] not in STUDENT_ROLES:
            return tags[0]
    solutions = SOLUTION_BLOCK.findall(text) if cell_type == "code" and not tags else []
    require(
        len(SOLUTION_MARKER.findall(text)) == 2 * len(solutions),
        "A solution must be in a code cell, between '### BEGIN SOLUTION' and '### END SOLUTION' "
        f'lines, or in a cell with tags=["solution"]:\n{text}',
    )
    if tags:
        return tags[0]
    return "prose" if cell_type == "markdown" else "exercise" if solutions else "code"
