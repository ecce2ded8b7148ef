"""The Jinja configuration. HTML templates autoescape; Markdown templates use the filter `text`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from normlab.formatting import format_number, format_percent, format_score


def make_renderer(directory: Path, **filters: Callable[..., Any]) -> Callable[..., str]:
    """Return a function `render_template(name, **context)` for the templates in `directory`."""
    environment = Environment(
        loader=FileSystemLoader(directory),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        filters,
        text=escape_markdown,
        link=quote_url,
        number=format_number,
        percent=format_percent,
        score=format_score,
    )

    def render_template(name: str, /, **context: Any) -> str:
        return environment.get_template(name).render(context)

    return render_template


def escape_markdown(text: object) -> str:
    r"""Return `text` on one line, with Markdown's special characters escaped.

    >>> print(escape_markdown("a|b <i>costs $5</i>, if l1_ratio < 1"))
    a\|b \<i>costs \$5\</i>, if l1_ratio < 1
    """
    line = " ".join(str(text).split())
    return re.sub(r"[\\`*\[\]|$~]|<(?=\S)(?!= )|&(?=#?\w+;)|(?<!\w)_|_(?!\w)", r"\\\g<0>", line)


def quote_url(path: str) -> str:
    """Percent-encode a relative path, including bytes that are not valid UTF-8."""
    return quote(path, errors="surrogateescape")
