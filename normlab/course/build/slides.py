"""Render a lesson's slides as one HTML file that embeds its scripts, font and images."""

import re
from base64 import b64encode

from nbformat import NotebookNode

from normlab.course.build.markup import SceneLink, has_slider, render_markdown, render_outputs
from normlab.course.build.notebook import interpolate_cell
from normlab.course.build.resources import make_math_font, read_reveal_file, render_template
from normlab.course.lesson import Lesson, split_fields
from normlab.errors import UserError, require

IMAGE_PARAGRAPH_PATTERN = re.compile(r"<p>(<img [^>]*>)</p>")  # such an image fills its slide


def render_deck(lesson: Lesson, notebook: NotebookNode, scene: SceneLink | None = None) -> str:
    """Return the slide cells of `lesson` as HTML, with outputs from its executed `notebook`.

    The URL fragment `#/NAME` opens the slide of that name. Each slider gets the link `scene`.
    """
    _check_slide_names(lesson)
    executed = {cell.id: cell for cell in notebook.cells}
    named_cells = {cell.name: executed[cell.id] for cell in lesson.get_cells("code") if cell.name}
    summaries = [cell for cell in lesson.get_cells("prose") if cell.text.startswith("## Summary")]
    summary = interpolate_cell(summaries[-1], notebook).partition("\n")[2] if summaries else ""
    return render_template(
        "slides.html",
        lesson=lesson,
        slides=[
            _render_slide(interpolate_cell(cell, notebook), named_cells, scene)
            | {"name": cell.name}
            for cell in lesson.get_cells("slide")
        ],
        summary=render_markdown(summary),
        font=b64encode(make_math_font()).decode("ascii"),
        read_reveal_file=read_reveal_file,
    )


def _check_slide_names(lesson: Lesson) -> None:
    """Reject names that cannot be URL fragments."""
    names = [cell.name for cell in lesson.get_cells("slide") if cell.name]
    for name in names:
        require(
            re.fullmatch(r"[^\W\d][\w-]*", str(name)),
            f"{lesson.name}: a slide cannot be named {name!r}. "
            "Start with a letter, and use only letters, digits, - and _.",
        )
        require(names.count(name) == 1, f"{lesson.name}: two slides are named {name!r}.")


def _render_slide(
    source: str, named_cells: dict[str, NotebookNode], scene: SceneLink | None
) -> dict[str, str]:
    body, slide_fields = split_fields(source)
    heading, _, markdown = body.partition("\n")
    require(heading.startswith("## "), f"A slide must start with '## Heading':\n{source}")
    text = render_markdown(markdown)
    output = scene_link = ""
    if name := slide_fields.get("Show"):
        if name not in named_cells:
            raise UserError(f'To show {name!r} on a slide, start its cell with: # %% name="{name}"')
        output = render_outputs(named_cells[name])
        scene_link = scene.to_html() if scene and has_slider(named_cells[name]) else ""
    elif len(images := IMAGE_PARAGRAPH_PATTERN.findall(text)) == 1:
        output = images[0]
        text = IMAGE_PARAGRAPH_PATTERN.sub("", text).strip()
    return {
        "heading": render_markdown(heading),
        "text": text,
        "output": output,
        "scene_link": scene_link,
        "answer": render_markdown(slide_fields.get("Answer", "")),
        "notes": render_markdown(slide_fields.get("Notes", "")),
    }
