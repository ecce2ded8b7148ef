"""Render formulas, Markdown and cell outputs as HTML that makes no network requests."""

import re
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from markdown_it import MarkdownIt
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from normlab.errors import UserError

# A link or an image, in Markdown or in HTML.
LINK_PATTERN = re.compile(
    r"""(?P<prefix>\]\(<?|\b(?:src|href)=["'])(?:\./)?(?P<path>[^)>"'#\n]+?)(?=[)>"'#]| ")"""
)

_converter = LatexToMathML()
_markdown = (
    MarkdownIt("commonmark", {"typographer": True})
    .enable(["table", "smartquotes"])
    .use(dollarmath_plugin, renderer=lambda latex, mode: render_math(latex, mode["display_mode"]))
)


class SceneLink(NamedTuple):
    """A link to a scene of the playground."""

    url: str
    title: str

    def to_html(self) -> str:
        link = f'<a href="{escape(self.url)}" target="playground">{escape(self.title)}</a>'
        return f'<p class="scene-link">A related scene in the playground: {link}</p>'


def render_math(latex: str, is_block: bool) -> str:
    """Convert a formula to MathML."""
    try:
        mathml = _converter.convert_with_local_state(latex, displaystyle=is_block)
    except LatexError as error:
        raise UserError(f"Cannot typeset ${latex}$: {error}") from None
    return mathml.replace("<mi>κ</mi>", '<mi mathvariant="normal">κ</mi>')  # italic resembles x


def render_markdown(text: str) -> str:
    return _markdown.render(text)


def split_at_heading(text: str) -> tuple[str, str]:
    """Return the Markdown before its first top-level heading, and the rest."""
    lines = text.split("\n")
    headings = (token for token in _markdown.parse(text) if token.type == "heading_open")
    index = next((token.map[0] for token in headings if token.map and not token.level), len(lines))
    return "\n".join(lines[:index]), "\n".join(lines[index:])


def iter_outputs(*cells: NotebookNode) -> Iterator[NotebookNode]:
    return (output for cell in cells for output in cell.get("outputs", []))


def get_output_data(output: NotebookNode, mime_type: str) -> str:
    """Return the representation of `output` in `mime_type`, or "" if it has none."""
    return output.get("data", {}).get(mime_type, "")


def get_alt_text(output: NotebookNode) -> str:
    return output.get("metadata", {}).get("image/png", {}).get("alt", "")


def has_slider(cell: NotebookNode) -> bool:
    fragments = (get_output_data(output, "text/html") for output in iter_outputs(cell))
    return any('class="normlab-slider' in html for html in fragments)


def render_outputs(cell: NotebookNode) -> str:
    return "\n".join(map(_render_output, cell.outputs))


def _render_output(output: NotebookNode) -> str:
    data = output.get("data") or {"text/plain": output.text}
    if "text/html" in data:
        return data["text/html"]
    if "image/png" in data:
        url = f"data:image/png;base64,{data['image/png'].strip()}"
        ratio = output.metadata.get("image/png", {}).get("text_share", "")  # font size / width
        return f'<img src="{url}" alt="{escape(get_alt_text(output))}" data-text-share="{ratio}">'
    text = data["text/plain"].rstrip()
    is_tabular = re.search(r"\S  +\S", text)  # aligned columns scroll; sentences wrap
    return f"<pre{'' if is_tabular else ' class=sentences'}>{escape(text)}</pre>"
