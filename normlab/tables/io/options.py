"""The options that override format detection, in `read_table` and on the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from normlab.errors import UserError
from normlab.messages import Message, Option

WHITESPACE = " "  # as a separator: any run of spaces and tabs
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": WHITESPACE}


def _make_field(cli_type: Any, metavar: str | None, help_text: str) -> Any:
    return field(default=None, metadata={"type": cli_type, "metavar": metavar, "help": help_text})


@dataclass
class ReadOptions:
    """Validated options of `read_table`. None means that the value is detected from the file."""

    sep: str | None = _make_field(str, "SEP", "comma, semicolon, tab, bar, space, or a character.")
    decimal: str | None = _make_field(str, "MARK", "The decimal mark: '.' or ','.")
    header_row: int | None = _make_field(int, "N", "The header's row number, from 1; 0 for none.")
    encoding: str | None = _make_field(str, "NAME", "The text encoding, such as cp1251.")
    sheet: str | int | None = _make_field(str, "NAME", "The workbook's sheet, by name or number.")
    missing: Sequence[str | float] | Mapping[str, Any] | None = _make_field(
        list[str], "[COLUMN=]VALUE", "A missing-value code, such as -999. May be repeated."
    )
    as_number: Sequence[str] | None = _make_field(
        list[str], "COLUMN", "Parse it as numbers even if it has text. May be repeated."
    )
    keep_rows: bool | None = _make_field(bool, None, "Keep rows of comments, units or totals.")

    def __post_init__(self) -> None:
        if self.sep is not None:
            self.sep = {**SEPARATORS, r"\t": "\t"}.get(self.sep, self.sep)
            if len(self.sep) != 1 or not self.sep.isascii() or self.sep in '"\r\n\0':
                raise self._make_error("sep", f"one ASCII character or {', '.join(SEPARATORS)}")
        if self.decimal not in (None, ".", ","):
            raise self._make_error("decimal", "'.' or ','")
        if (self.header_row or 0) < 0:
            raise self._make_error("header_row", "a row number from 1, or 0 for no header")

    def parse_missing_codes(self) -> list[tuple[str | None, str]]:
        """Return `(column, lowercase code)` pairs. A column of None stands for all columns.

        >>> ReadOptions(missing=[-999, "bp=0", "<=5"]).parse_missing_codes()
        [(None, '-999'), ('bp', '0'), (None, '<=5')]
        """
        pairs: list[tuple[str | None, Any]] = []
        if isinstance(self.missing, Mapping):
            for name, codes in self.missing.items():
                pairs += [(name, code) for code in ensure_list(codes)]
        else:
            for argument in map(str, ensure_list(self.missing)):
                name, _, code = argument.rpartition("=")
                pairs.append((name, code) if name.strip("<>!") else (None, argument))
        return [(name, str(code).strip().lower()) for name, code in pairs]

    def _make_error(self, name: str, expected: str) -> UserError:
        option = Option(name, getattr(self, name))
        return UserError(Message(t"{option} is invalid. Use {expected}."))


def ensure_list(value: Any) -> list[Any]:
    """Convert None, a scalar or an iterable to a list."""
    is_iterable = hasattr(value, "__iter__") and not isinstance(value, str)
    return [] if value is None else list(value) if is_iterable else [value]
