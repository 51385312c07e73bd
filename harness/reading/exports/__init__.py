"""The exports of annotation tools and text classifiers, a module for each."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ...support.errors import UserError
from ...wording import counted
from ..flattening import Record, columns_of
from ..table import Table, table_of
from . import doccano, label_studio, openai_chat, prodigy, spacy
from .annotations import Export

# Each has `recognises(record)` and `read(records)`.
TOOLS = (label_studio, doccano, prodigy, spacy, openai_chat)
FLAT_FORMATS = ("csv", "tsv", "xlsx", "parquet", "feather", "table")


def read_export(source: str, records: list[Record]) -> Table | None:
    """The records as the tool that wrote them defines them, or None if none of the tools did."""
    for tool in TOOLS:
        if any(map(tool.recognises, records)):
            try:
                return _table(source, tool.read(records))
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise UserError(
                    f"{source} looks like an export of {tool.NAME}, but not all its records have "
                    f"that form ({error!r}). Export it again."
                ) from error
    return None


def from_flat(table: Table) -> Table:
    """An export that was saved as a table, as its tool defines it. Any other table stays."""
    names = set(table.names)
    if table.format not in FLAT_FORMATS:
        return table
    if names >= label_studio.FLAT_KEYS:
        read = label_studio.read
    elif names >= prodigy.FLAT_KEYS and "accept" not in names:
        read = prodigy.read
    else:
        return table
    columns = {name: table.cells(name).to_pylist() for name in filter(None, table.names)}
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    tasks = _table(table.source, read(records))
    return replace(
        tasks,
        places=table.places[tasks.places - 1],
        unit=table.unit,
        details=table.details,
        notes=(*table.notes, *tasks.notes),
        skipped=table.skipped + tasks.skipped,
        class_names=table.class_names,
    )


def _table(source: str, export: Export) -> Table:
    reasons = Counter(row for row in export.rows if isinstance(row, str))
    notes = [f"Skipped {counted(count, f'{why} {export.unit}')}." for why, count in reasons.items()]
    rows = [row for row in export.rows if not isinstance(row, str)]
    if not rows:
        raise UserError(f"{source} has no {export.unit} with one agreed label. {' '.join(notes)}")
    kept = np.flatnonzero([not isinstance(row, str) for row in export.rows])
    return table_of(
        source,
        export.format,
        columns_of(source, rows),
        places=kept + 1,
        unit=export.unit,
        numbers=kept,
        notes=(*export.notes, *notes),
        skipped=reasons.total(),
        metadata=export.metadata,
    )
