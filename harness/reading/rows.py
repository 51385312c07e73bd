"""From one table to rows. Only the columns that were chosen or named are taken."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..contract.dataset import Split
from ..support.errors import UserError, listing
from .columns import Columns, choose_text
from .formats import read_table
from .indicators import one_hot_labels, plain_labels
from .limits import MAX_TEXT_CHARACTERS
from .settings import FileSettings
from .table import Table

UNGROUPED = "no group, row "


def read_texts(
    source: Any,
    columns: tuple[str, ...] = (),
    note: Callable[[str], object] | None = None,
    encoding: str | None = None,
) -> list[str]:
    """Read the texts of a file or DataFrame, or its lines.

    Args:
        source: A path, `PairedFiles`, or a pandas, Polars or Arrow table.
        columns: The dataset's text columns, which are taken if the source has them.
        note: Called with a sentence for each thing that is skipped or inferred.
        encoding: The file's encoding. Default: detected.
    """
    table = read_table(source, FileSettings(encoding=encoding), columns)
    notes = list(table.notes)
    if (texts := named_texts(table, columns)) is None:
        try:
            chosen = choose_text(table, (), set(table.metadata))
        except UserError:
            raise UserError(
                f"{table.source} has the columns {listing(table.names)}, and which is the text is "
                f"ambiguous. Give it {listing(columns or ['text'])}, or no other column."
            ) from None
        texts = _texts(table, chosen)
        if len(table.names) > 1:
            notes.append(f"The text is taken from the column {chosen[0]!r}.")
    if note is not None:
        for sentence in notes:
            note(f"{Path(table.source).name}: {sentence}")
    return texts


def named_texts(table: Table, columns: tuple[str, ...]) -> list[str] | None:
    """The table's texts, or None if no column is named as the text.

    Args:
        table: As `read_table` returns it.
        columns: The dataset's text columns. If any is missing, a column named `text` is taken.
    """
    for names in (columns, ("text",)):
        if names and all(map(table.find, names)):
            return _texts(table, choose_text(table, names, set()))
    return None


def named_groups(split: Split) -> set[str]:
    """Its groups, less the rows that name none."""
    return {group for group in set(split.groups or ()) if not group.startswith(UNGROUPED)}


def rows_of(table: Table, columns: Columns) -> Split:
    """Every row, with its label as the file spells it."""
    ids = _ids(table, columns.id)
    groups = None
    if columns.group is not None:
        # Rows that name no group have nothing in common, so each stands alone.
        groups = [key or f"{UNGROUPED}{at}" for at, key in enumerate(table.keys(columns.group))]
    labels = None
    if columns.one_hot:
        labels = one_hot_labels(table, list(columns.one_hot))
    elif columns.label is not None:
        labels = plain_labels(table, columns.label)
    return Split(
        _texts(table, columns.text),
        labels,
        ids,
        groups,
        {name: table.values(column) for name, column in columns.kept.items()},
    )


def check_unique(ids: list[str], source: str) -> None:
    if len(set(ids)) < len(ids):
        repeated, count = Counter(ids).most_common(1)[0]
        raise UserError(
            f"id: {source} has the id {repeated!r} on {count:,} rows. Name a column of unique "
            "values, or leave `id` out to number the rows. Rows that belong together are a `group`."
        )


def _texts(table: Table, names: tuple[str, ...]) -> list[str]:
    parts = [table.texts(name) for name in names]
    texts = parts[0]
    if len(parts) > 1:
        texts = [" ".join(filter(None, row)) for row in zip(*parts, strict=True)]
    if max(map(len, texts)) > MAX_TEXT_CHARACTERS:
        row = int(np.argmax([len(text) for text in texts]))
        raise UserError(
            f"{table.where(row)}: the text has {len(texts[row]):,} characters, past the limit of "
            f"{MAX_TEXT_CHARACTERS:,}. Shorten or remove it."
        )
    return texts


def _ids(table: Table, column: str | None) -> list[str]:
    if column is None:
        numbers = np.arange(len(table)) if table.numbers is None else table.numbers
        return pa.array(numbers).cast(pa.string()).to_pylist()
    ids = table.keys(column)
    if "" in ids:
        raise UserError(
            f"{table.where(ids.index(''))}: the id is empty. Fill it in, or leave `id` out to "
            "number the rows."
        )
    return ids
