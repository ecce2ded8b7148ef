"""Format numbers, names and lists for messages, figures and pages."""

import math
from collections.abc import Iterable
from textwrap import fill
from typing import SupportsInt
from unicodedata import bidirectional, category

ZERO_WIDTH_JOINERS = "\u200c\u200d"  # part of the spelling in Persian, Hindi and emoji


def format_number(value: float) -> str:
    """Format with three significant digits, or with enough to distinguish `value` from 1.

    >>> [format_number(x) for x in (0.69512, 0.9999931, 999.7, 6908, 3.4e7, 1.2e-15, -0.0)]
    ['0.695', '0.999993', '1,000', '6,908', '3.4e+07', '1.2e-15', '0']
    """
    if 100 <= abs(value) < 1e7:
        return f"{value:,.0f}"
    if 1e-9 < 1 - abs(value) < 1e-3:
        return f"{value:.{math.ceil(-math.log10(1 - abs(value)))}f}"
    return f"{value:z.3g}"


def format_large_number(value: float) -> str:
    """Format like `format_number`, with words for millions, billions and trillions.

    >>> [format_large_number(value) for value in (9, 22_167, 237_668_280, 1.8e9, 4.2e21)]
    ['9', '22,167', '238 million', '1.8 billion', '4.2e+21']
    """
    for magnitude, word in ((1e6, "million"), (1e9, "billion"), (1e12, "trillion")):
        if magnitude <= value < 1000 * magnitude:
            return f"{format_number(value / magnitude)} {word}"
    return format_number(value)


def format_percent(fraction: float) -> str:
    """Format as a percentage that is never rounded to 0% or 100%.

    >>> [format_percent(fraction) for fraction in (0.5, 0.99999, 1e-9, 0)]
    ['50.0%', '>99.9%', '<0.1%', '0.0%']
    """
    if 0 < fraction < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < fraction < 1 else f"{fraction:.1%}"


def format_signed(value: float, digits: int = 1) -> str:
    """Format with a plus sign or a Unicode minus sign.

    >>> format_signed(1.26), format_signed(-3), format_signed(-0.01)
    ('+1.3', '−3.0', '+0.0')
    """
    return f"{value:+z.{digits}f}".replace("-", "−")


def format_score(score: float) -> str:
    """Format with three decimals, so that a column of scores aligns.

    >>> format_score(0.95), format_score(-123456.7), format_score(float("nan"))
    ('0.950', '-123,457', 'failed')
    """
    if math.isnan(score):
        return "failed"
    return f"{score:z.3f}" if abs(score) < 100 else format_number(score)


def format_count(count: SupportsInt, noun: str) -> str:
    """Format `count` with `noun` in the singular or plural.

    >>> format_count(1, "row"), format_count(1200, "empty row")
    ('1 row', '1,200 empty rows')
    """
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def format_list(items: Iterable[object], max_items: int = 8) -> str:
    """Join the first `max_items` names or numbers, and count the rest.

    >>> print(format_list(["a", 2, "c"], max_items=2))
    'a', 2 and 1 more
    """
    items = list(items)
    text = ", ".join(map(quote_name, items[:max_items]))
    return text + (f" and {len(items) - max_items:,} more" if len(items) > max_items else "")


def format_bullets(sentences: Iterable[str], width: int = 84) -> str:
    """Format a bulleted list. Lines break only at spaces, so that names and options stay intact."""
    return "\n".join(
        fill(
            sentence,
            width,
            initial_indent=" - ",
            subsequent_indent="   ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        for sentence in sentences
    )


def sanitize_text(value: object) -> str:
    r"""Return user text on one line, with no control characters and isolated if right-to-left.

    >>> [sanitize_text(text) for text in ("Density\r\n(P/Km2)", "\ufeffa\u202eb\x1b")]
    ['Density (P/Km2)', 'ab�']
    >>> ascii(sanitize_text("\u05d0"))
    "'\\u2068\\u05d0\\u2069'"
    """
    text = "".join(
        "�" if category(character) in ("Cc", "Cs") else character
        for character in " ".join(str(value).split())
        if category(character) != "Cf" or character in ZERO_WIDTH_JOINERS
    )
    if any(bidirectional(character) in ("R", "AL", "AN") for character in text):
        return f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"
    return text


def quote_name(name: object) -> str:
    """Sanitize a name or label, and quote it if it is a string."""
    return f"'{sanitize_text(name)}'" if isinstance(name, str) else sanitize_text(name)


def quote_cells(*cells: str) -> str:
    """Quote a cell or a row, truncated to 40 characters."""
    text = ", ".join(cell for cell in cells if cell)
    return quote_name(text if len(text) <= 40 else text[:37] + "...")
