"""Keeps users' text as text where it could be taken for a command."""

import re
import zlib

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
# GitHub Actions runs a line that starts with `::`. It and Azure Pipelines also run `##[` and
# `##vso[` anywhere in a line.
_CI_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?:vso)?(?=\[)", re.MULTILINE | re.IGNORECASE)
MAX_NAME_CHARACTERS = 60
MAX_FILE_NAME_BYTES = 255


def printable(text: str) -> str:
    """`text` with escape codes and other control characters spelt out; tabs and newlines stay.

    Args:
        text: Any text, such as a user's row or name.
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def log_safe(output: str) -> str:
    """`output` with a backslash in whatever a CI system would run as a command in its log.

    Args:
        output: Whole lines as they will be printed, after any wrapping.
    """
    return _CI_COMMAND.sub(r"\g<0>\\", output)


def spreadsheet_safe(text: str) -> str:
    """`text` behind an apostrophe if a spreadsheet would run it as a formula.

    Args:
        text: The content of one cell. A plain number, such as `-1`, is left as it is.
    """
    runs = _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return f"'{text}" if runs else text


def file_name(name: str, *more: str, suffix: str = "") -> str:
    """A safe file name of at most 255 bytes for any text. Different texts get different names.

    Args:
        name: The name of a suite, dataset, split or classifier.
        more: Further names, which are joined to it with dots.
        suffix: The extension, such as `.csv`. It counts towards the length.
    """
    names = [name, *more]
    # Stored runs are opened by these names, so one that fits is never cut further.
    joined = ".".join(_safe_name(part, MAX_FILE_NAME_BYTES) for part in names) + suffix
    if len(joined.encode()) <= MAX_FILE_NAME_BYTES:
        return joined
    share = (MAX_FILE_NAME_BYTES - len(suffix.encode()) - len(more)) // len(names)
    return ".".join(_safe_name(part, share) for part in names) + suffix


def _safe_name(name: str, max_bytes: int) -> str:
    safe = re.sub(r"[^\w.-]", "_", name)[:MAX_NAME_CHARACTERS].strip(".")
    if safe == name and len(safe.encode()) <= max_bytes:
        return safe
    checksum = f"-{zlib.crc32(name.encode()):08x}"
    return safe.encode()[: max_bytes - len(checksum)].decode(errors="ignore") + checksum
