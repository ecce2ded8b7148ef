"""Build a site that works from file:// out of Markdown pages, with Sphinx and the Furo theme.

Sphinx's search has no snippets on file://, and splits terms such as "z-score". So this module
indexes the passages of each page for assets/site-search.js.
"""

import json
import re
from collections.abc import Mapping
from copy import copy
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unicodedata import normalize

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.util.docutils import docutils_namespace, patch_docutils
from sphinx.writers.html5 import HTML5Translator

from normlab.course.build.markup import render_math
from normlab.course.build.resources import ASSET_DIRECTORY, make_math_font, render_template
from normlab.errors import require

SPHINX_SEARCH_FILES = "searchtools.js", "sphinx_highlight.js", "language_data.js", "*-stemmer.js"
UNUSED_FILES = ".buildinfo", "objects.inv", "*.map", *SPHINX_SEARCH_FILES
SITE_SCRIPTS = ["site.js", "site-search.js"]
SPHINX_CONFIG = {
    "extensions": ["myst_parser", __name__],
    "myst_enable_extensions": ["dollarmath"],
    "myst_all_links_external": True,  # a link's target need not be a page
    # A custom lesson may skip a heading level, include its own images or use %magics.
    "suppress_warnings": ["myst.header", "image.not_readable", "misc.highlighting_failure"],
    "html_math_renderer": "mathml",
    "html_theme": "furo",
    "html_static_path": [str(ASSET_DIRECTORY / name) for name in ["site.css", *SITE_SCRIPTS]],
    "html_css_files": ["site.css"],
    "html_js_files": SITE_SCRIPTS,
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_use_index": False,
}

HEADING_TAGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
PASSAGE_TAGS = [*HEADING_TAGS, "p", "li", "tr", "pre"]
UNINDEXED_SELECTOR = "nav, .toctree-wrapper, .code, .figure-caption, .normlab-slider, .scene-link"
STACKED_MATH_SELECTOR = "math:has(msub, msup, msubsup, mfrac, msqrt, mover, munder, mtable)"
MATH_LETTER_PATTERN = re.compile("[\U0001d400-\U0001d7ff]")
SEARCH_SYNONYMS = frozendict(  # the lessons' terms for scikit-learn's classes
    StandardScaler=["standardize"],
    MinMaxScaler=["min-max"],
    MaxAbsScaler=["max-abs"],
    RobustScaler=["robust"],
    Normalizer=["unit length", "length one"],
    QuantileTransformer=["quantile"],
    PowerTransformer=["Yeo-Johnson", "Box-Cox"],
    KNeighborsClassifier=["KNN"],
    KNeighborsRegressor=["KNN"],
    SVC=["SVM"],
    SVR=["SVM"],
    LinearRegression=["least squares"],
    SGDClassifier=["gradient descent"],
    SGDRegressor=["gradient descent"],
    DecisionTreeClassifier=["decision tree"],
    DecisionTreeRegressor=["decision tree"],
    RandomForestClassifier=["forest"],
    RandomForestRegressor=["forest"],
    MLPClassifier=["network"],
    MLPRegressor=["network"],
)


class Passage(NamedTuple):
    id: str
    heading: str
    text: str
    is_answer: bool  # if so, a snippet would reveal the answer to a prediction


def build_site(title: str, pages: Mapping[str, str]) -> dict[str, str | bytes]:
    """Return the site's files, with NAME.html for each page. "index" holds the toctree."""
    warnings = StringIO()
    with TemporaryDirectory() as temporary, patch_docutils(), docutils_namespace():
        source_directory = Path(temporary, "pages")
        output_directory = Path(temporary, "site")
        source_directory.mkdir()
        for name, page in {**pages, "search": render_template("site-search.md")}.items():
            (source_directory / f"{name}.md").write_text(page, encoding="utf-8")
        app = Sphinx(
            srcdir=source_directory,
            confdir=None,
            outdir=output_directory,
            doctreedir=Path(temporary, "doctrees"),
            buildername="html",
            confoverrides=SPHINX_CONFIG | {"project": title, "html_title": title},
            status=None,
            warning=warnings,
        )
        passages = _replace_search(app)
        app.build()
        require(not warnings.getvalue(), f"A page is malformed:\n{warnings.getvalue()}")
        files: dict[str, str | bytes] = {
            path.relative_to(output_directory).as_posix(): path.read_bytes()
            for path in sorted(output_directory.rglob("*"))
            if path.is_file() and not any(map(path.match, UNUSED_FILES))
        }
    # The index is a script, because a page on file:// cannot fetch JSON.
    index = f"showResults({json.dumps(passages)}, {json.dumps(SEARCH_SYNONYMS)});\n"
    return files | {"_static/maths.woff": make_math_font(), "_static/passages.js": index}


def format_code_block(code: str) -> str:
    return f"````python\n{code}\n````"


def format_html_block(html: str) -> str:
    return f"````{{raw}} html\n{html}\n````"


def setup(app: Sphinx) -> None:
    """Register this module as a Sphinx extension."""
    # Sphinx's default renderer loads MathJax from the network.
    app.add_html_math_renderer("mathml", (_visit_inline_math, None), (_visit_block_math, None))
    app.connect("doctree-read", _resolve_page_links)


def _resolve_page_links(app: Sphinx, document: nodes.document) -> None:
    """Rewrite each link to NAME.md as NAME.html, if NAME is a page of the site."""
    for link in document.findall(nodes.reference):
        name, suffix, fragment = link.get("refuri", "").partition(".md")
        if suffix and name in app.env.found_docs:
            link["refuri"] = f"{name}.html{fragment}"


def _visit_inline_math(translator: HTML5Translator, node: nodes.math) -> None:
    translator.body.append(render_math(node.astext(), is_block=False))
    raise nodes.SkipNode


def _visit_block_math(translator: HTML5Translator, node: nodes.math_block) -> None:
    translator.body.append(f'<div class="formula">{render_math(node.astext(), True)}</div>')
    raise nodes.SkipNode


def _replace_search(app: Sphinx) -> dict[str, list[Passage]]:
    """Disable Sphinx's search. Return a dict that the build fills with each page's passages."""
    passages: dict[str, list[Passage]] = {}

    def index_page(_: Sphinx, name: str, template: str, context: dict[str, Any], *__: Any) -> None:
        scripts = context["script_files"]
        scripts[:] = [script for script in scripts if "sphinx_highlight" not in script.filename]
        if name != "search":
            context["body"], passages[name] = _index_passages(context["body"])

    assert isinstance(app.builder, StandaloneHTMLBuilder)
    app.builder.search = False
    app.connect("html-page-context", index_page)
    return passages


def _index_passages(html: str) -> tuple[str, list[Passage]]:
    """Return `html` with an id on each passage, and the passages."""
    page = BeautifulSoup(html, "html.parser")
    passages: list[Passage] = []
    heading = ""
    for element in page.find_all(PASSAGE_TAGS):
        if element.find_parent(PASSAGE_TAGS) or element.css.closest(UNINDEXED_SELECTOR):
            continue
        text = _extract_text(element)
        heading = text if element.name in HEADING_TAGS else heading
        element_id = str(element.attrs.setdefault("id", f"passage-{len(passages)}"))
        is_answer = bool(element.find_parent(class_="answer"))
        passages.append(Passage(element_id, heading, text, is_answer))
    return page.decode(), passages


def _extract_text(element: Tag) -> str:
    element = copy(element)
    for formula in element.select(STACKED_MATH_SELECTOR):  # unreadable as one line of text
        formula.replace_with("[formula]")
    cells = element.find_all(["th", "td"]) or [element]
    text = " · ".join(cell.get_text() for cell in cells).removesuffix("¶")
    return " ".join(
        MATH_LETTER_PATTERN.sub(lambda match: normalize("NFKC", match[0]), text).split()
    )
