"""Render results: the page of each result, the gallery, the ledger and the view in Jupyter."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from normlab._utils.templates import make_renderer, quote_url
from normlab.formatting import format_number

MAX_DISPLAYED_ROWS = 25
VERDICT_COLORS = frozendict(holds="#009E73", fails="#D55E00", depends="#E69F00")
RELATION_WORDS = frozendict({">": "over", ">=": "at least", "<": "under", "<=": "at most"})

type Record = Mapping[str, Any]
type Links = dict[str, str]  # URLs by link text


def format_cell(value: object) -> str:
    """Format a table cell. Floats are rounded, and missing values are empty."""
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real):
        return "" if math.isnan(value) else format_number(float(value))
    return "" if str(value) in ("None", "<NA>") else str(value)


def format_evidence(evidence: Record) -> str:
    """Format an evidence record as one line: outcome, setting, measured value and requirement."""
    outcome = "Passed" if evidence["supports"] else "Failed"
    outcome = outcome if evidence["clear"] else "Unclear"
    if evidence["role"] != "setting":
        outcome = f"{evidence['role'].capitalize()}, {outcome.lower()}"
    measured = format_number(evidence["measured"])
    bounds = [format_number(bound) for bound in evidence["interval"] or ()]
    if len(set(bounds)) > 1:
        measured += f" (95% interval {' to '.join(bounds)})"
    target = f"{RELATION_WORDS[evidence['relation']]} {format_number(evidence['threshold'])}"
    return f"{outcome}. {evidence['setting']}: {evidence['quantity']}: {measured}; needs {target}."


render_template = make_renderer(
    Path(__file__).parent / "templates", cell=format_cell, evidence=format_evidence
)


def render_card(claim: Record, links: Links | None = None) -> str:
    """Render a claim and its verdict as Markdown. Pages, lessons and slides all use this."""
    return render_template("claim.md", claim=claim, links=links or {})


def render_card_html(claim: Record, links: Links | None = None) -> str:
    """Render a claim and its verdict as HTML."""
    body = MarkdownIt().render(render_card(claim, links))
    color = VERDICT_COLORS[claim["verdict"]]
    return render_template("claim.html", claim=claim, body=body, color=color)


def make_figure_link(claim: Record, prefix: str = "") -> Links:
    """Return the link to the claim's figure, if it has one."""
    return {"Figure": quote_url(f"{prefix}{claim['figure']}.png")} if claim["figure"] else {}


def make_lesson_link(record: Record, lessons: Collection[str], url_format: str) -> Links:
    """Return the link to the result's lesson, if it is in `lessons`."""
    lesson = record["lesson"]
    return {f"Lesson {int(lesson[:2])}": url_format.format(lesson)} if lesson in lessons else {}


def render_result_page(record: Record, tables: Mapping[str, Any]) -> str:
    """Render the README.md of one result."""
    cards = {claim["id"]: render_card(claim, make_figure_link(claim)) for claim in record["claims"]}
    context = {"cards": cards, "frames": tables, "max_rows": MAX_DISPLAYED_ROWS}
    return render_template("experiment.md", **record, **context)


def render_result_html(record: Record, tables: Mapping[str, Any], images: Mapping[str, str]) -> str:
    """Render one result as HTML. `images` holds its figures as base64-encoded PNG."""
    cards = map(render_card_html, record["claims"])
    context = {"cards": cards, "frames": tables, "images": images, "max_rows": MAX_DISPLAYED_ROWS}
    return render_template("result.html", **record, **context)


def render_gallery(records: Mapping[str, Record]) -> str:
    """Render each result's question, first figure and verdicts as Markdown."""
    return render_template("gallery.md", records=records)


def render_ledger(records: Mapping[str, Record], lessons: Collection[str] = ()) -> str:
    """Render CLAIMS.md, with links to those `lessons` that are in ../notebooks."""

    def make_links(name: str, claim: Record) -> Links:
        return {
            **make_figure_link(claim, f"{name}/"),
            **make_lesson_link(records[name], lessons, "../notebooks/{}.ipynb"),
            "Experiment": quote_url(f"{name}/README.md"),
        }

    return render_linked_ledger(records, make_links)


def render_linked_ledger(
    records: Mapping[str, Record], make_links: Callable[[str, Record], Links]
) -> str:
    """Render the ledger as Markdown, with the links from `make_links(result_name, claim)`."""
    sections = {}
    for name, record in records.items():
        claims = record["claims"]
        cards = {claim["id"]: render_card(claim, make_links(name, claim)) for claim in claims}
        sections[name] = render_template("cards.md", cards=cards)
    return assemble_ledger(records, sections)


def assemble_ledger(records: Mapping[str, Record], sections: Mapping[str, str]) -> str:
    """Render the ledger's introduction, then each result's question and its entry in `sections`."""
    counts = Counter(claim["verdict"] for record in records.values() for claim in record["claims"])
    return render_template("ledger.md", records=records, sections=sections, counts=counts)
