"""Selects the rows of the suite's slices and of the built-in ones."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from ..contract.dataset import Split
from ..contract.labels import label_key
from ..contract.predicted import Codes, encode
from .diagnostics_schema import DiagnosticSettings, SliceSettings

if TYPE_CHECKING:
    import pyarrow as pa

WORD_SLICES = {
    "negation": (
        "texts with a negation",
        r"\b(?:not|no|never|none|nothing|nobody|nowhere|neither|nor|without|cannot|hardly|barely|"
        r"(?:ca|wo|do|does|did|is|was|are|were|could|would|should|has|have)nt)\b|n['’]t\b",
    ),
    "contrast": (
        "texts with a contrast",
        r"\b(?:but|however|although|though|yet|despite|whereas|nevertheless|nonetheless)\b",
    ),
}
BUILT_IN = ("short", "long", *WORD_SLICES)
BLANK = "(empty)"


@dataclass(frozen=True)
class Selection:
    name: str
    description: str
    origin: Literal["declared", "built-in", "found"]
    rows: Codes


def is_under(name: str, parent: str) -> bool:
    """Whether `name` is `parent` or one of its parts, such as `parent/part`."""
    return name == parent or name.startswith(f"{parent}/")


def named_slices(settings: DiagnosticSettings, dataset: str, split: Split) -> list[Selection]:
    """A declared slice replaces the built-in one of its name."""
    declared = {k: v for k, v in settings.slices.items() if v.applies_to(dataset)}
    chosen = [part for name, rule in declared.items() for part in _declared(name, rule, split)]
    return chosen + [part for part in _built_in(split.texts) if part.name not in declared]


def part_names(name: str, rule: SliceSettings, splits: Iterable[Split]) -> list[str]:
    """The slices that a table with a column and no value stands for."""
    if rule.column is None or rule.value is not None:
        return []
    values = {value for split in splits for value in split.columns.get(rule.column, ())}
    return [f"{name}/{value or BLANK}" for value in sorted(values)]


def length_tails(texts: Sequence[str], share: float) -> Iterator[tuple[str, str, Codes]]:
    """The name, description and rows of about the shortest and the longest `share` of texts.

    Lengths are in characters, since not every script puts spaces between words.
    """
    lengths = np.fromiter(map(len, texts), np.int64)
    low, high = np.quantile(lengths, [share, 1 - share], method="nearest")
    yield "short", f"texts of at most {low:,} characters", np.flatnonzero(lengths <= low)
    yield "long", f"texts of at least {high:,} characters", np.flatnonzero(lengths >= high)


def rows_matching(texts: "pa.Array", pattern: str, ignore_case: bool = False) -> Codes:
    """The rows in which an RE2 pattern is found."""
    import pyarrow.compute as pc

    found = pc.match_substring_regex(texts, pattern, ignore_case=ignore_case)
    return np.flatnonzero(found.to_numpy(zero_copy_only=False))


def _built_in(texts: list[str]) -> Iterator[Selection]:
    import pyarrow as pa

    for name, description, rows in length_tails(texts, 0.25):
        yield Selection(name, description, "built-in", rows)
    column = pa.array(texts, pa.large_string())
    for name, (description, pattern) in WORD_SLICES.items():
        rows = rows_matching(column, pattern, ignore_case=True)
        yield Selection(name, description, "built-in", rows)


def _declared(name: str, rule: SliceSettings, split: Split) -> Iterator[Selection]:
    conditions = dict(_conditions(rule, split))
    matches = np.logical_and.reduce([np.ones(len(split), bool), *conditions.values()])
    if rule.column is None or rule.value is not None:
        description = rule.description or "texts " + " and ".join(conditions)
        yield Selection(name, description, "declared", np.flatnonzero(matches))
        return
    for value, rows in column_values(split, rule.column):
        words = "texts " + " and ".join([*conditions, where(rule.column, [value])])
        description = f"{rule.description}: {value or BLANK}" if rule.description else words
        yield Selection(f"{name}/{value or BLANK}", description, "declared", rows[matches[rows]])


def column_values(split: Split, column: str) -> Iterator[tuple[str, Codes]]:
    """Each value of a column, with its rows."""
    cells = split.columns.get(column, [])
    values = sorted(set(cells))
    codes = encode(cells, values)
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
    return zip(values, parts, strict=False)


def where(column: str, values: Sequence[str]) -> str:
    return f"where {column} is " + " or ".join(f"“{v}”" if v else "empty" for v in values)


def _conditions(rule: SliceSettings, split: Split) -> Iterator[tuple[str, NDArray[np.bool]]]:
    """Each condition in words, with the rows that meet it."""
    if rule.pattern:
        found = map(re.compile(rule.pattern, re.IGNORECASE).search, split.texts)
        yield f"matching “{rule.pattern}”", np.fromiter(map(bool, found), bool)
    ranges = (
        ("words", rule.min_words, rule.max_words, (len(text.split()) for text in split.texts)),
        ("characters", rule.min_characters, rule.max_characters, map(len, split.texts)),
    )
    for unit, low, high, counts in ranges:
        if low is not None and high is not None:
            lengths = np.fromiter(counts, np.int64)
            yield f"of {low:,} to {high:,} {unit}", (low <= lengths) & (lengths <= high)
        elif low is not None:
            yield f"of at least {low:,} {unit}", np.fromiter(counts, np.int64) >= low
        elif high is not None:
            yield f"of at most {high:,} {unit}", np.fromiter(counts, np.int64) <= high
    if rule.column and rule.value:
        keys = set(map(label_key, rule.value))
        matches = np.zeros(len(split), bool)
        for value, rows in column_values(split, rule.column):
            matches[rows] = label_key(value) in keys
        yield where(rule.column, rule.value), matches
