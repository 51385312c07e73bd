"""The small phrases that errors, verdicts, findings and reporters all use."""

from collections.abc import Sequence

from .support.escaping import printable


def counted(amount: int, noun: str, nouns: str = "") -> str:
    """`1 row`, `1,821 rows`."""
    return f"{amount:,} {noun if amount == 1 else nouns or noun + 's'}"


def series(items: Sequence[str], word: str = "and") -> str:
    """`a, b and c`."""
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str) -> str:
    """`text` with no line breaks and with control characters spelt out."""
    return " ".join(printable(text).split())


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
