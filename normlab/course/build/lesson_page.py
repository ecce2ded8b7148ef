"""Render an executed notebook as a Markdown page of the site."""

import re
from collections.abc import Iterator, Mapping
from html import escape

from nbformat import NotebookNode

from normlab.course.build.markup import (
    SceneLink,
    get_alt_text,
    has_slider,
    render_outputs,
    split_at_heading,
)
from normlab.course.build.notebook import LEDGER_URL, expand_output, parse_prediction
from normlab.course.build.site import format_code_block, format_html_block

CLAIM_PATTERN = re.compile(r'<div class="claim [^>]*\bid="([^"]+)".*?(?=<details)', re.S)
COLLAPSED_CODE = '<details class="code"><summary>Show the {label}</summary>\n\n{code}\n\n</details>'
CAPTION = '<details class="figure-caption"><summary>How to read it</summary><p>{}</p></details>'
ANSWER_START = """\
{question}

<details class="answer"><summary>Show the answer</summary><div class="answer-text">

{answer}

</div>"""


def render_lesson_page(
    name: str,
    notebook: NotebookNode,
    editors: Mapping[str, str] | None = None,
    scene: SceneLink | None = None,
    captions: Mapping[str, str] | None = None,
) -> str:
    """Return the page, with the number from the lesson's `name` in its title.

    `editors` maps cell ids to the HTML that replaces those cells, and `captions` maps alt texts to
    captions. Each slider is followed by the link `scene`.
    """
    blocks: list[tuple[str, bool]] = []  # Markdown, and whether it ends the preceding answer
    for cell in notebook.cells:
        if editors and cell.id in editors:
            blocks.append((format_html_block(editors[cell.id]), True))
        elif cell.cell_type == "code":
            blocks.append((_render_code_cell(cell, scene, captions or {}), has_slider(cell)))
        elif parse_prediction(cell.source):
            blocks.append((cell.source, True))
        else:
            continuation, sections = split_at_heading(cell.source)
            blocks += [block for block in [(continuation, False), (sections, True)] if block[0]]
    page = "\n\n".join(_collapse_answers(blocks))
    page = page.replace("# ", f"# {int(name[:2])}. ", 1)
    page = CLAIM_PATTERN.sub(r'\g<0><p><a href="claims.html#\1">In the ledger</a></p>', page)
    return page.replace(f"]({LEDGER_URL})", "](claims.html)")


def _collapse_answers(blocks: list[tuple[str, bool]]) -> Iterator[str]:
    """Wrap each prediction's answer, with the outputs and text that follow it, in <details>."""
    is_in_answer = False
    for text, ends_answer in blocks:
        if is_in_answer and ends_answer:
            is_in_answer = False
            yield "</details>"
        if prediction := parse_prediction(text):
            is_in_answer = True
            text = ANSWER_START.format(**prediction)
        yield text
    if is_in_answer:
        yield "</details>"


def _render_code_cell(
    cell: NotebookNode, scene: SceneLink | None, captions: Mapping[str, str]
) -> str:
    code = format_code_block(cell.source)
    if cell.metadata.get("jupyter", {}).get("source_hidden"):
        code = COLLAPSED_CODE.format(label="code", code=code)
    elif cell.execution_count == 1 and not cell.outputs:
        code = COLLAPSED_CODE.format(label="set-up", code=code)
    if not cell.outputs:
        return code
    html = f'<div class="output">{expand_output(render_outputs(cell))}</div>'
    for output in cell.outputs:
        if (alt_text := get_alt_text(output)) and (caption := captions.get(alt_text)):
            html += CAPTION.format(escape(caption))
    if scene and has_slider(cell):
        html += scene.to_html()
    return f"{code}\n\n{format_html_block(html)}"
