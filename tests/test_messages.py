import copy
import json
import pickle

import pytest

from normlab import UserError
from normlab.messages import Message, Option, format_for_cli


@pytest.mark.parametrize(
    ("option", "python", "cli"),
    [
        (Option("header_row"), "header_row=...", "--header-row"),
        (Option("header_row", 1), "header_row=1", "--header-row 1"),
        (Option("shuffle", True), "shuffle=True", "--shuffle"),
        (Option("groups", flag="--group"), "groups=...", "--group"),
        (Option("missing", [-1, 99]), "missing=[-1, 99]", "--missing -1 --missing 99"),
    ],
)
def test_option_spelling(option, python, cli):
    message = Message(t"Pass {option}.")
    assert (message, format_for_cli(message)) == (f"Pass {python}.", f"Pass {cli}.")


def test_nested_message_keeps_every_form():
    error = UserError(Message("It is empty.", hint=Option("sheet")))
    message = Message(t"{'--a.csv'!r}: {error}")
    assert message == "'--a.csv': It is empty (sheet=...)."
    assert format_for_cli(UserError(message)) == "'--a.csv': It is empty (--sheet)."
    assert message.summary == "'--a.csv': It is empty."


def test_message_survives_serialization():
    message = Message("Skipped 1 row.", hint=Option("keep_rows", True), code="skipped-rows")
    for restored in pickle.loads(pickle.dumps(message)), copy.deepcopy(message):
        assert (restored, vars(restored)) == (message, vars(message))
    assert json.loads(json.dumps(message)) == "Skipped 1 row (keep_rows=True)."
