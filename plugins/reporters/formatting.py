"""Numbers and users' text as every reporter writes them."""

import re
from collections.abc import Iterable
from math import floor, log10

from harness.results import Check, Estimate
from harness.wording import bounds, number, one_line

CAUTION = "†"
MAX_REASONS = 3
NO_ANSWER = "(no answer)"
ABSENT = "–"

# An underscore between letters or digits is never emphasis, so `macro_f1` stays readable.
_MARKUP = re.compile(r"[\\`*>|&~$#{}]|<(?! )|(?<![^\W_])_|_(?![^\W_])")
# Nor is an interval a link, unless a target follows it.
_BRACKET = re.compile(r"\[(?![-+−\d.,% ]{3,}\](?![(:\[]))")
# GitHub finds mentions and issue references after it has removed backslashes, but not in code.
_REFERENCE = re.compile(r"((?:(?<![a-z\d])(?:@[\w/-]+|GH-\d+)|#\d+)(?:[@#][\w/-]+)*)", re.I | re.A)
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=](?!\d)))")


def threshold_text(probability: float) -> str:
    """A threshold to type in: near 0 or 1 it keeps the digits that tell it from them."""
    margin = min(probability, 1 - probability)
    return number(probability, max(4, 2 - floor(log10(margin))) if margin > 0 else 4)


def optional(value: float | None, digits: int = 4) -> str:
    """A number, or a dash where it does not apply."""
    return ABSENT if value is None else number(value, digits)


def count(value: int | None) -> str:
    return ABSENT if value is None else f"{value:,}"


def significant_digits(value: float | None) -> str:
    """Three significant digits and no exponent: `12,300`, `0.0456`."""
    if not value:
        return ABSENT if value is None else "0"
    digits = 2 - floor(log10(abs(value)))
    return number(round(value, digits), max(digits, 0))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    if seconds < 0.01:
        return "< 0.01 s"
    if seconds < 120:
        return f"{seconds:.{2 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def check_summary(check: Check) -> str:
    return f"{check.classifier}, {check.name}: {check.message}"


def markdown_text(text: str) -> str:
    """`text` on one line, escaped so that Markdown shows it as it is, in a table too."""
    pieces = _REFERENCE.split(one_line(text))
    pieces[::2] = [_BRACKET.sub(r"\\[", _MARKUP.sub(r"\\\g<0>", plain)) for plain in pieces[::2]]
    pieces[1::2] = [f"`{reference}`" for reference in pieces[1::2]]
    return _BLOCK_START.sub(r"\1\\", "".join(pieces))


def markdown_code(text: str) -> str:
    """`text` as a code span for a table, where an @name pings nobody and a URL is no link."""
    line = one_line(text).replace("|", r"\|")
    fence = backticks(line, 1)
    return f"{fence} {line} {fence}" if line else ""


def backticks(text: str, min_length: int) -> str:
    """A fence that no run of backticks in `text` can close."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", text))])


def marked_bounds(score: Estimate, digits: int = 4, signed: bool = False) -> str:
    """The interval, marked if it has a caution."""
    return bounds(score, digits, signed) + (CAUTION if score.caution else "")


def caution_note(cautions: Iterable[str | None]) -> str:
    """The footnote for the marked intervals, if there are any."""
    reasons = list(dict.fromkeys(filter(None, cautions)))
    if len(reasons) > MAX_REASONS:
        reasons[MAX_REASONS:] = ["and so on"]
    return f"{CAUTION} Take this interval with care: {'; '.join(reasons)}." if reasons else ""


def predicted_label(label: str) -> str:
    return label or NO_ANSWER
