"""Keeps users' text as text where it could be taken for a command."""

import re
import zlib

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def printable(text: str) -> str:
    """`text` with escape codes and other control characters spelt out; tabs and newlines stay.

    Args:
        text: Any text, such as a user's row or name.
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def spreadsheet_safe(text: str) -> str:
    """`text` behind an apostrophe if a spreadsheet would run it as a formula.

    Args:
        text: The content of one cell. A plain number, such as `-1`, is left as it is.
    """
    runs = _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return f"'{text}" if runs else text


def file_name(name: str) -> str:
    """A safe file name for any text. Different texts get different names.

    Args:
        name: The name of a suite, dataset, split or classifier.
    """
    safe = re.sub(r"[^\w.-]", "_", name)[:60].strip(".")
    return safe if safe == name else f"{safe}-{zlib.crc32(name.encode()):08x}"
