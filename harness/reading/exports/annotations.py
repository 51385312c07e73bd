"""What the readers of exports share."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..flattening import Record
from ..table import as_text


@dataclass(frozen=True)
class Export:
    format: str
    rows: list[Record | str]
    """For each record, its row or the reason to skip it, such as `disputed`."""
    unit: str = "record"
    notes: tuple[str, ...] = ()
    metadata: frozenset[str] = frozenset()
    """Columns about the annotation, which are neither the text nor the label."""


def label_cell(labels: Iterable[object]) -> str:
    """A set of labels as a cell: empty, the one label, or a list, which is multi-label."""
    return as_text(sorted(set(map(as_text, labels))))


def binary_label(label: str, applies: bool) -> str:
    """The class in a task that only asks whether one label applies."""
    return label if applies else f"not {label}"


def agreed_row(record: Record, by_annotator: Iterable[Iterable[object]]) -> Record | str:
    """The record with the label that all its annotators gave, or the reason to skip it."""
    cells = set(map(label_cell, by_annotator)) - {""}
    if len(cells) == 1:
        return {**record, "label": cells.pop()}
    return "disputed" if cells else "unlabelled"
