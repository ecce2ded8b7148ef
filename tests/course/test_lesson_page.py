"""Rendering a lesson's page and deck. test_bundled_pack.py opens the real ones in a browser."""

import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from sklearn.utils import all_estimators

from normlab.course import Control, slider
from normlab.course.build.lesson_page import render_lesson_page
from normlab.course.build.lint import find_nondeterministic_outputs
from normlab.course.build.markup import SceneLink
from normlab.course.build.notebook import (
    COLLAPSED_OUTPUT_TEMPLATE,
    PREDICTION_TEMPLATE,
    execute_lesson,
)
from normlab.course.build.screenshots import find_slide_problems
from normlab.course.build.site import SEARCH_SYNONYMS, build_site
from normlab.course.build.slides import render_deck
from normlab.course.lesson import Cell, Lesson, read_lesson
from normlab.errors import UserError
from normlab.figures import panels, style_context

SLIDER_OUTPUT = {"text/html": '<div class="normlab-slider">control</div>'}
SCENE_LINK = SceneLink("playground.html#a=1&b=2", "The <scene>")
PREDICTION = PREDICTION_TEMPLATE.format(question="Which?", answer="This.")
SECRET_OUTPUT = {"text/plain": "secret"}


def make_cell(data, **fields):
    return new_code_cell("code", outputs=[new_output("display_data", data)], **fields)


def make_page(*cells, **options):
    """Return the Markdown page of a notebook. A string is a Markdown cell."""
    cells = [new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    notebook = new_notebook(cells=[new_markdown_cell("# Title"), *cells])
    return render_lesson_page("21_custom", notebook, **options)


def build_article(*cells, **options):
    files = build_site("Site", {"index": make_page(*cells, **options)})
    return BeautifulSoup(files["index.html"], "html.parser").article


def build_deck(*slide_names, scene=None, output=SLIDER_OUTPUT):
    cells = [Cell("title", "prose", "# Title", None), Cell("code", "code", "code", "demo")]
    for index, name in enumerate(slide_names):
        cells.append(Cell(f"slide-{index}", "slide", "## Point\nShow: demo", name))
    metadata = {"normlab": {"quoted": {}}}
    notebook = new_notebook(cells=[make_cell(output, id="code")], metadata=metadata)
    return BeautifulSoup(render_deck(Lesson("21_custom", cells), notebook, scene), "html.parser")


CELLS_AFTER_PREDICTION = {
    "output": [make_cell(SECRET_OUTPUT)],
    "heading-in-code": ["```python\n## secret\n```", make_cell(SECRET_OUTPUT)],
    "collapsed-output": [make_cell({"text/html": COLLAPSED_OUTPUT_TEMPLATE.format("secret")})],
    "until-heading": [
        "A secret.",
        new_code_cell("secret"),
        make_cell(SECRET_OUTPUT),
        "So, secret.\n\n## Next\n\nVisible.",
    ],
    "until-slider": [make_cell(SECRET_OUTPUT), make_cell(SLIDER_OUTPUT), "Visible."],
    "until-prediction": [
        make_cell(SECRET_OUTPUT),
        PREDICTION.replace("Which", "Visible"),
        make_cell(SECRET_OUTPUT),
    ],
    "until-exercise": [make_cell(SECRET_OUTPUT), make_cell(SECRET_OUTPUT, id="task"), "Visible."],
}


@pytest.fixture(scope="module")
def prediction_site():
    pages = {
        name: make_page(PREDICTION, *cells, editors={"task": "<p>Visible.</p>"})
        for name, cells in CELLS_AFTER_PREDICTION.items()
    }
    return build_site("Site", pages | {"index": "# Index\n```{toctree}\n:glob:\n*\n```"})


@pytest.mark.parametrize("name", CELLS_AFTER_PREDICTION)
def test_cells_after_prediction_are_collapsed_with_its_answer(prediction_site, name):
    article = BeautifulSoup(prediction_site[f"{name}.html"], "html.parser").article
    collapsed = " ".join(answer.extract().text for answer in article.select("details.answer"))
    assert "This." in collapsed and "secret" in collapsed and "Predict first" not in collapsed
    assert "Visible" not in collapsed and "control" not in collapsed
    assert "Which?" in article.text and "secret" not in article.text


@pytest.mark.slow
def test_search_synonyms_are_scikit_learn_classes():
    assert set(SEARCH_SYNONYMS) <= dict(all_estimators()).keys()


@pytest.mark.slow
@pytest.mark.parametrize(("width_inches", "problem_count"), [(7, 0), (20, 2)])
def test_small_chart_font_is_reported(open_page, tmp_path, width_inches, problem_count):
    with style_context():
        figure, _ = panels("Wide", width=width_inches, height=3)
    html = slider(figure, str, Control("x", "ab"), alt="Empty axes").html
    assert f'data-text-share="{12 / 72 / width_inches:.4f}"' in html
    path = tmp_path / "slides.html"
    path.write_text(str(build_deck("wide", output={"text/html": html})), "utf-8")
    problems = list(find_slide_problems(open_page(path)))
    assert ["slide 2 has chart text" in problem for problem in problems] == [True] * problem_count


def test_caption_is_looked_up_by_alt_text():
    cells = [make_cell({"image/png": "AAAA"}) for _ in range(2)]
    for cell, alt_text in zip(cells, ["Dots.", "Lines."], strict=True):
        cell.outputs[0].metadata = {"image/png": {"alt": alt_text}}
    article = build_article(*cells, captions={"Dots.": "A dot for each <row>.", "Bars.": "Other."})
    [caption] = article.select(".figure-caption p")
    assert caption.text == "A dot for each <row>."
    assert caption.find_previous("img")["alt"] == "Dots."


def test_only_sliders_link_to_scene():
    cells = make_cell({"text/plain": "a number"}), make_cell(SLIDER_OUTPUT)
    for document in build_article(*cells, scene=SCENE_LINK), build_deck("a", scene=SCENE_LINK):
        links = document.select(".scene-link a")
        assert [(link["href"], link.text) for link in links] == [SCENE_LINK]


def test_slide_names_become_ids_and_summary_is_optional():
    assert [slide.get("id") for slide in build_deck("demo", None)("section")] == [
        None,
        "demo",
        None,
    ]


@pytest.mark.parametrize("names", [["3"], ["a/b"], ["two words"], ["same", "same"]])
def test_invalid_slide_name_is_rejected(names):
    with pytest.raises(UserError, match=names[0]):
        build_deck(*names)


def test_page_accepts_skipped_heading_levels_and_external_files():
    article = build_article("#### Deep\n\n[data](my/data.csv) [home](index.md) ![A cat](cat.png)")
    assert [link["href"] for link in article.select("p a")] == ["my/data.csv", "index.html"]
    assert article.img["src"] == "cat.png"


@pytest.mark.slow
def test_lesson_runs_in_given_directory_and_warnings_are_reported(tmp_path):
    (tmp_path / "message.txt").write_bytes(b"careful")
    code = "import pathlib, warnings\nwarnings.warn(pathlib.Path('message.txt').read_text())"
    source = tmp_path / "21_custom.py"
    source.write_bytes(f"# %% [markdown]\n# # Custom\n\n# %%\n{code}".encode())
    [message] = find_nondeterministic_outputs(execute_lesson(read_lesson(source), tmp_path))
    assert "UserWarning: careful" in message
