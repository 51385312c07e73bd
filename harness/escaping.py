"""Keeps users' text as text where it could be taken for a command."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
PLAIN_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def printable(text: str) -> str:
    """`text` with escape codes and other control characters spelt out; tabs and newlines stay."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def spreadsheet_safe(text: str) -> str:
    """`text` behind an apostrophe if a spreadsheet would run it as a formula."""
    runs = re.match(FORMULA_START, text) and not re.match(PLAIN_NUMBER, text)
    return f"'{text}" if runs else text
