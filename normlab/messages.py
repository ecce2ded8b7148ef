"""Notes and error messages that name each option as the caller's interface spells it."""

from collections.abc import Mapping
from string.templatelib import Interpolation, Template, convert
from typing import Any, NamedTuple, Self

from normlab.formatting import sanitize_text


class Option(NamedTuple):
    """A keyword in Python and a flag on the command line, with an optional value.

    `flag` is needed only where it is not `name` with hyphens.

    >>> option = Option("missing", {"bp": 0})
    >>> print(option.format_for_python(), option.format_for_cli())
    missing={'bp': 0} --missing "bp=0"
    """

    name: str
    value: Any = None
    flag: str = ""

    def format_for_python(self) -> str:
        """Return `name=value`, or `name=...` if there is no value."""
        return f"{self.name}={'...' if self.value is None else repr(self.value)}"

    def format_for_cli(self) -> str:
        """Return the flag, repeated for each item if the value is a list or a mapping."""
        flag = self.flag or f"--{self.name.replace('_', '-')}"
        match self.value:
            case None | True:
                return flag
            case Mapping() as values:
                arguments = [f'"{sanitize_text(key)}={value}"' for key, value in values.items()]
            case list(values):
                arguments = list(map(sanitize_text, values))
            case value:
                arguments = [sanitize_text(value)]
        return " ".join(f"{flag} {argument}" for argument in arguments)


class Message(str):
    """A sentence for Python callers, which also carries its command-line form and a code.

    Programs select messages by `code`, and never parse the text. String operations return a plain
    `str`, so combine messages by interpolating them into another t-string.

    Parameters
    ----------
    text : str or Template
        The sentence. A t-string may interpolate `Option` and `Message` objects.
    hint : Option or Template, optional
        How to override what the sentence reports. It is appended in parentheses.
    code : str, default=""
        The kind of message, such as "skipped-rows".

    Attributes
    ----------
    cli_text : str
        The sentence with command-line flags.
    summary : str
        The sentence without the hint, for an interface that has no options.

    Examples
    --------
    >>> note = Message(t"Skipped {1200:,} rows.", hint=Option("header_row"), code="skipped-rows")
    >>> print(note, note.cli_text, note.summary, sep="\\n")
    Skipped 1,200 rows (header_row=...).
    Skipped 1,200 rows (--header-row).
    Skipped 1,200 rows.
    """

    code: str
    cli_text: str
    summary: str

    def __new__(
        cls, text: str | Template, hint: Option | Template | None = None, code: str = ""
    ) -> Self:
        def render_sentence(for_cli: bool) -> str:
            sentence = _render_part(text, for_cli)
            if hint is None:
                return sentence
            return f"{sentence.removesuffix('.')} ({_render_part(hint, for_cli)})."

        message = super().__new__(cls, render_sentence(for_cli=False))
        message.code = code
        message.cli_text = render_sentence(for_cli=True)
        message.summary = _render_part(text, for_cli=False, with_hints=False)
        return message


def format_for_cli(message: str | BaseException) -> str:
    """Return a note's or an exception's text, with options spelled as command-line flags."""
    return _render_part(message, for_cli=True)


def _render_part(part: object, for_cli: bool, with_hints: bool = True) -> str:
    match part:
        case Template():
            return "".join(_render_part(item, for_cli, with_hints) for item in part)
        case Interpolation(value, _, None, ""):
            return _render_part(value, for_cli, with_hints)
        case Interpolation(value, _, conversion, format_spec):
            return format(convert(value, conversion), format_spec)
        case Option():
            return part.format_for_cli() if for_cli else part.format_for_python()
        case BaseException(args=[Message() as message]) | (Message() as message):
            return message.cli_text if for_cli else str(message) if with_hints else message.summary
    return str(part)
