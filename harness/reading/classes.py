"""From the values of a label column to classes: spellings merged, renamed and checked."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ..contract.labels import label_key
from ..support.errors import UserError, nearest
from .limits import MAX_CLASSES
from .names import is_id_name, is_number

# A column in which more than this share of the values differ cannot hold classes.
DISTINCT_SHARE = 0.6
MERGES_SHOWN = 10
# As JSON, Python and NumPy write a list, tuple or set of two or more.
LIST = re.compile(r"""\[.+[,;|].+\]|[\[({].*['"],? *['"].*[\])}]|[\[({] *\d+([, ]+\d+)+[\])}]""")


def class_key(value: str) -> str:
    """Normalise a label, so that all spellings of one class are equal.

    Args:
        value: A label in any case or width, with or without a full stop, or as `1.0e+00`.
    """
    plain = unicodedata.normalize("NFKC", value).strip().replace("\u2212", "-")
    if re.fullmatch(r"-?\d(\.\d+)?[eE][+-]\d\d", plain):
        plain = str(float(plain))
    return label_key(re.sub(r"(?<=\w)\.$", "", plain))


@dataclass(frozen=True)
class Classes:
    of_value: dict[str, str]
    """Each value's class; empty for one that is left out."""
    order: tuple[str, ...]
    aliases: dict[str, str]
    notes: list[str]

    @classmethod
    def of(cls, counts: Mapping[str, int], renames: Mapping[str, str]) -> "Classes":
        """`counts` has every value that is not empty; `renames` is the suite's `labels`."""
        spellings: dict[str, list[str]] = defaultdict(list)
        for value in sorted(counts, key=lambda v: (-counts[v], len(v), not v.islower(), v)):
            spellings[class_key(value)].append(value)
        named = {class_key(name): name for name in renames.values() if name}
        named |= {class_key(value): name for value, name in renames.items()}
        _check_renames(spellings, renames, named)
        of_value: dict[str, str] = {}
        merges = []
        for key, values in spellings.items():
            name = named.get(key, key if is_number(key) else values[0])
            of_value |= dict.fromkeys(values, name)
            if len(values) > 1:
                parts = ", ".join(f"{value!r} ({counts[value]:,})" for value in values)
                merges.append(f"Merged the spellings {parts} into {name!r}.")
        if len(merges) > MERGES_SHOWN:
            rest = len(merges) - MERGES_SHOWN
            merges[MERGES_SHOWN:] = [f"Merged the spellings of {rest:,} more classes."]
        found = set(of_value.values()) - {""}
        listed = [name for name in dict.fromkeys(renames.values()) if name in found or not found]
        order = (*filter(None, listed), *_sorted(found.difference(listed)))
        return cls(of_value, order, _aliases(renames), merges)


def _sorted(names: set[str]) -> list[str]:
    if all(map(is_number, names)):
        return sorted(names, key=lambda name: float(name.replace(",", ".")))
    return sorted(names)


def _aliases(renames: Mapping[str, str]) -> dict[str, str]:
    """None where classes were merged or dropped: a bare number could then mean either scheme."""
    if "" in renames.values() or len(set(renames.values())) < len(renames):
        return {}
    return {value: name for value, name in renames.items() if value != name}


def _check_renames(
    spellings: Mapping[str, list[str]], renames: Mapping[str, str], named: Mapping[str, str]
) -> None:
    """A key that matches nothing, beside a value that nothing names, is a typo."""
    unused = [value for value in renames if class_key(value) not in spellings]
    unnamed = [values[0] for key, values in spellings.items() if key not in named]
    if unused and unnamed:
        raise UserError(
            f"labels: no row has the value {unused[0]!r}. {nearest(unused[0], unnamed)}"
        )


def check_classes(counts: Counter[str], source: str, column: str) -> None:
    """Refuse a column that holds ids, texts or measurements."""
    rows, distinct = counts.total(), len(counts)
    ids = distinct == rows > 2 and is_id_name(column)
    if ids or (rows >= 20 and distinct > DISTINCT_SHARE * rows) or distinct == rows >= 10:
        raise UserError(
            f"label: {column!r} in {source} has {distinct:,} different values in {rows:,} rows, "
            "so it looks like an id, a text or a score, not a class. Name another column."
        )


def check_count(values: int, source: str, column: str) -> None:
    if values > MAX_CLASSES:
        raise UserError(
            f"label: {column!r} in {source} has {values:,} different values, past the limit of "
            f"{MAX_CLASSES:,} classes. If it is an id or a score, name another column."
        )


def first_with_several(counts: Counter[str], renames: Mapping[str, str]) -> str | None:
    """A value that is a list of labels, as against one name that holds a comma or a space."""
    values = list(counts)
    if len(values) > MAX_CLASSES:
        values = [value for value, count in counts.most_common(MAX_CLASSES) if count > 1]
    keys = set(map(class_key, values))
    declared = set(map(class_key, renames))

    def known(value: str, separator: str) -> list[bool]:
        """For each of several parts, whether it is also a label by itself."""
        parts = [class_key(part.strip(" '\"")) for part in re.split(separator, value)]
        found = [part in keys for part in parts if part]
        return found if len(found) > 1 else [False]

    # `Arts & Culture` may be a class beside `Arts` and `Culture`, so it takes several such.
    coupled = {value for value in values if all(known(value, r"[/&]| and "))}
    for value in values:
        # Names hold commas and spaces too, so there it takes every part to be a label.
        joined = all(known(value, r"[,;|#]")) or all(known(value, r"[\s,+]+"))
        joined = joined or ("," not in value and any(known(value, r"[;|]|\b#\b")))
        joined = joined or (value in coupled and len(coupled) > 1)
        if (joined or LIST.fullmatch(value)) and class_key(value) not in declared:
            return value
    return None


def multi_label_error(where: str, labels: str, advice: str = "") -> UserError:
    return UserError(
        f"{where} has several labels, {labels}, and multi-label data are not supported. Keep one "
        f"label a row, or run a binary task for each label. {advice}".strip()
    )
