"""From splits whose labels are the files' values to a `Dataset` with validated classes."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..contract.dataset import Dataset, Split
from ..support.errors import UserError, listing, nearest
from ..wording import counted
from . import classes
from .classes import Classes, class_key
from .columns import Columns
from .limits import MAX_CLASSES
from .rows import check_unique, named_groups
from .settings import RowSettings
from .table import Table

# What Hugging Face writes where labels are withheld.
WITHHELD = "-1"
NO_TEXT = re.compile(r"|((grand |sub)?total|sum):?", re.IGNORECASE)


@dataclass
class RawSplit:
    """The rows of one split, while their labels are still the file's values."""

    table: Table
    columns: Columns
    rows: Split
    places: NDArray[np.int64]
    title: str
    counts: Counter[str] = field(init=False)
    """Of the values that are labels."""

    def __post_init__(self) -> None:
        self.counts = Counter(self.rows.labels or ())
        del self.counts[""]
        if self.columns.label in self.table.class_names:
            del self.counts[WITHHELD]

    def place(self, row: int) -> str:
        return f"{self.table.unit} {self.places[row]:,}"


def with_labels(
    raw_splits: dict[str, RawSplit], settings: RowSettings, notes: list[str]
) -> Dataset:
    for raw in raw_splits.values():
        if raw.columns.id is not None:
            check_unique(raw.rows.ids, raw.table.source)
    _drop_captions(raw_splits, notes)
    _forget_withheld(list(raw_splits.values()), settings)
    counts = _all_counts(raw_splits)
    renames = _renames(list(raw_splits.values()), settings.labels)
    _check(list(raw_splits.values()), counts, renames)
    found = Classes.of(counts, renames)
    notes += found.notes
    splits = {name: _with_classes(raw, found, notes) for name, raw in raw_splits.items()}
    notes += _across_splits(splits)
    positive = _positive(settings.positive, found)
    return Dataset(splits, found.order, positive, notes=tuple(notes), aliases=found.aliases)


def _all_counts(raw_splits: Mapping[str, RawSplit]) -> Counter[str]:
    return sum((raw.counts for raw in raw_splits.values()), Counter[str]())


def _drop_captions(raw_splits: dict[str, RawSplit], notes: list[str]) -> None:
    """A row with no text or `Total`, and a label that no other row has, is not data."""
    counts = _all_counts(raw_splits)
    if len(counts) > MAX_CLASSES or 1 not in counts.values():
        return
    keys = Counter(map(class_key, counts))
    lone = {value for value, count in counts.items() if count == keys[class_key(value)] == 1}
    for name, raw in raw_splits.items():
        rows = raw.rows
        found = [
            at
            for at, v in enumerate(rows.labels or ())
            if v in lone and NO_TEXT.fullmatch(rows.texts[at])
        ]
        if found and len(found) < len(rows):
            notes.append(
                f"{raw.title}: Skipped {counted(len(found), 'row')} with no text and a label of "
                f"its own, such as a title or a total, from {raw.place(found[0])}."
            )
            kept = np.delete(np.arange(len(rows)), found)
            raw_splits[name] = replace(raw, rows=rows.take(kept), places=raw.places[kept])


def _forget_withheld(raw_splits: list[RawSplit], settings: RowSettings) -> None:
    """A split that is all -1 has no labels, unless -1 is a class beside others elsewhere."""

    def keys(raw: RawSplit) -> set[str]:
        return set(map(class_key, raw.counts)) if len(raw.counts) < 100 else set()

    if WITHHELD not in settings.labels and not any(keys(raw) > {WITHHELD} for raw in raw_splits):
        for raw in raw_splits:
            if keys(raw) == {WITHHELD}:
                raw.counts.clear()


def _renames(raw_splits: list[RawSplit], chosen: Mapping[str, str]) -> dict[str, str]:
    """The class names that the files store, under the suite's own `labels`."""
    stored = {tuple(raw.table.class_names.get(raw.columns.label or "", ())) for raw in raw_splits}
    if len(stored := stored - {()}) > 1:
        lists = " and ".join(map(listing, sorted(stored)))
        raise UserError(f"The files number their classes differently: {lists}. Save the names.")
    names = next(iter(stored), ())
    own = {str(at): chosen.get(name, name) for at, name in enumerate(names)}
    return own | {value: name for value, name in chosen.items() if value not in names}


def _check(raw_splits: list[RawSplit], counts: Counter[str], renames: Mapping[str, str]) -> None:
    largest = max(raw_splits, key=lambda raw: raw.counts.total())
    where = (largest.table.source, str(largest.columns.label))
    if (several := classes.first_with_several(counts, renames)) is not None:
        raw = next(raw for raw in raw_splits if several in raw.counts)
        place = raw.place((raw.rows.labels or []).index(several))
        key = json.dumps(several, ensure_ascii=False)
        advice = f"If this is the name of one class, say so: labels = {{ {key} = {key} }}."
        raise classes.multi_label_error(
            f"{raw.table.source}, {place}", key, "" if classes.LIST.fullmatch(several) else advice
        )
    if len(counts) > MAX_CLASSES:
        classes.check_classes(largest.counts, *where)
        classes.check_count(len(counts), *where)
    if not renames:
        classes.check_classes(largest.counts, *where)


def _with_classes(raw: RawSplit, found: Classes, notes: list[str]) -> Split:
    """The rows with their classes, less those that have none."""
    rows, title = raw.rows, raw.title
    if not raw.counts or rows.labels is None:
        notes.append(f"{title}: There are no labels, so it gets predictions but no scores.")
        rows = replace(rows, labels=None)
    else:
        if missing := len(rows) - raw.counts.total():
            row = next(at for at, value in enumerate(rows.labels) if value not in raw.counts)
            first = raw.place(row)
            notes.append(f"{title}: Skipped {counted(missing, 'row')} with no label, from {first}.")
        if unwanted := sum(n for value, n in raw.counts.items() if not found.of_value[value]):
            notes.append(f"{title}: Left out {counted(unwanted, 'row')}, as `labels` says.")
        if missing or any(found.of_value[value] != value for value in raw.counts):
            labels = [found.of_value.get(value, "") for value in rows.labels]
            rows = replace(rows, labels=labels)
            if missing or unwanted:
                rows = rows.take([at for at, label in enumerate(labels) if label])
    if empty := len(rows) - sum(map(bool, rows.texts)):
        if empty == len(rows):
            raise UserError(f"text: {listing(raw.columns.text)} is empty in all of {title}.")
        notes.append(f"{title}: Kept {counted(empty, 'row')} with an empty text.")
    return rows


def _across_splits(splits: Mapping[str, Split]) -> Iterator[str]:
    train = splits.get("train")
    if train is None or train.labels is None or len(splits) == 1:
        return
    trained, groups = set(train.labels), named_groups(train)
    for name, split in splits.items():
        own = set(split.labels or ())
        # A further split of one new class is out-of-scope data, not another naming of the labels.
        if own and not own & trained and (len(own) > 1 or name in ("dev", "test")):
            raise UserError(
                f"The labels of {name} are {listing(sorted(own))}, but those of train are "
                f"{listing(sorted(trained))}. Say which is which with `labels`."
            )
        if unseen := sorted(own - trained):
            yield f"{name} has labels that train lacks: {listing(unseen)}."
        if name != "train" and (shared := groups.intersection(split.groups or ())):
            yield f"{name} shares {counted(len(shared), 'group')} with train, as given."


def _positive(chosen: str | None, found: Classes) -> str | None:
    if chosen is None:
        return None
    known = {class_key(value): name for value, name in found.of_value.items() if name}
    known |= {class_key(name): name for name in found.order}
    if class_key(chosen) not in known:
        raise UserError(f"positive: there is no label {chosen!r}. {nearest(chosen, found.order)}")
    return known[class_key(chosen)]
