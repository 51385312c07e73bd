"""The phrases and number formats that errors, verdicts, findings and reporters share."""

from collections.abc import Sequence
from math import floor, log10
from typing import TYPE_CHECKING

from .support.escaping import printable

if TYPE_CHECKING:
    from .results import Estimate


def counted(amount: int, noun: str, nouns: str = "") -> str:
    """`1 row`, `1,821 rows`.

    Args:
        amount: How many there are.
        noun: The singular.
        nouns: The plural, if it is not the singular with an `s`.
    """
    return f"{amount:,} {noun if amount == 1 else nouns or noun + 's'}"


def series(items: Sequence[str], word: str = "and") -> str:
    """`a, b and c`.

    Args:
        items: The words to list, in order.
        word: The conjunction before the last item.
    """
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {word} {items[-1]}"


def shorten(text: str, limit: int) -> str:
    """`text`, truncated with an ellipsis if it is too long.

    Args:
        text: Any text.
        limit: The maximum number of characters, the ellipsis included.
    """
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str) -> str:
    """`text` with no line breaks and with control characters spelt out.

    Args:
        text: Any text, such as a user's row or name.
    """
    return " ".join(printable(text).split())


def number(value: float | None, digits: int = 4, signed: bool = False) -> str:
    """`0.8361` or `−0.0120`, for a table: the minus sign is as wide as a digit.

    Args:
        value: The number. None gives `undefined`.
        digits: Decimal places.
        signed: Whether a positive number gets a `+`. What rounds to zero never has a sign.
    """
    return _decimal(value, digits, signed).replace("-", "−")


def _decimal(value: float | None, digits: int, signed: bool) -> str:
    if value is None:
        return "undefined"
    sign = "+" if signed and round(value, digits) != 0 else ""
    return f"{value:{sign}z,.{digits}f}"


def percent(share: float | None, digits: int | None = None) -> str:
    """`34%`, and `4.2%` where a whole number would hide too much.

    Args:
        share: A proportion from 0 to 1. None gives `undefined`.
        digits: A fixed number of decimal places, as a column of a table needs. By default, a
            share under 10% has two significant digits.
    """
    if share is None:
        return "undefined"
    if digits is None and 0 < share < 0.0995:
        return f"{100 * share:.2g}%"
    return f"{share:.{digits or 0}%}"


def interval(estimate: "Estimate", digits: int = 4, signed: bool = False) -> str:
    """`95% interval 0.8161 to 0.8542` or `no interval`, for a sentence.

    Args:
        estimate: The value whose confidence interval is shown.
        digits: Decimal places.
        signed: Whether a positive bound gets a `+`, as for a difference.
    """
    if estimate.low is None or estimate.high is None:
        return "no interval"
    low, high = _decimal(estimate.low, digits, signed), _decimal(estimate.high, digits, signed)
    return f"95% interval {low} to {high}"


def with_interval(estimate: "Estimate", digits: int = 4, signed: bool = False) -> str:
    """`0.8361 (95% interval 0.8161 to 0.8542)`, or the value alone if it has no interval.

    Args:
        estimate: The value and its confidence interval.
        digits: Decimal places.
        signed: Whether a positive number gets a `+`, as for a difference.
    """
    value = _decimal(estimate.value, digits, signed)
    return value if estimate.low is None else f"{value} ({interval(estimate, digits, signed)})"


def bounds(estimate: "Estimate", digits: int = 4, signed: bool = False) -> str:
    """`[0.8161, 0.8542]`, for a table. Empty if there is no interval.

    Args:
        estimate: The value whose confidence interval is shown.
        digits: Decimal places.
        signed: Whether a positive bound gets a `+`, as for a difference.
    """
    if estimate.low is None or estimate.high is None:
        return ""
    return f"[{number(estimate.low, digits, signed)}, {number(estimate.high, digits, signed)}]"


def p_value(p: float) -> str:
    """`0.030` or `< 0.001`, for a table.

    Args:
        p: A p-value.
    """
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_phrase(p: float) -> str:
    """`p = 0.030` or `p < 0.001`, for a sentence.

    Args:
        p: A p-value.
    """
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def dollars(amount: float) -> str:
    """`$12.30`, and `$0.0042` where whole cents would hide too much.

    Args:
        amount: US dollars.
    """
    if amount == 0:
        return "$0"
    return f"${amount:,.{max(2, 1 - floor(log10(amount)))}f}"
