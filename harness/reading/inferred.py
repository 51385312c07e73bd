"""What was inferred from a dataset's files, as against what the suite said."""

from collections.abc import Iterable, Iterator

from ..support.errors import listing
from .columns import Columns
from .settings import FileSettings, RowSettings
from .table import Table

# Formats in which the header has to be found.
GRIDS = ("csv", "tsv", "xlsx", "lines")
# Formats whose columns the reader names, so that a suite need not.
FIXED_COLUMNS = ("pipes", "prefixed", "fasttext", "paired", "folder", "class files")


def inferred_from(
    read: Iterable[tuple[Table, Columns]], rows: RowSettings, files: FileSettings
) -> dict[str, str]:
    """As in `Dataset.inferred`. Where the files differ, each value is given."""
    found: dict[str, list[str]] = {}
    for table, columns in read:
        for what, value in _choices(table, columns, rows, files):
            found.setdefault(what, []).append(value)
    return {what: " and ".join(dict.fromkeys(values)) for what, values in found.items()}


def _choices(
    table: Table, columns: Columns, rows: RowSettings, files: FileSettings
) -> Iterator[tuple[str, str]]:
    if files.format is None and table.format not in (*GRIDS, "json", "jsonl", "parquet", "table"):
        yield "format", table.format
    if table.format not in FIXED_COLUMNS:
        if not rows.text:
            yield "text column", listing(columns.text)
        if rows.label is None and columns.label_names:
            yield "label column", listing(columns.label_names)
        if rows.split is None and columns.split:
            yield "split column", repr(columns.split)
    if files.header is None and table.format in GRIDS:
        yield "header", f"in row {table.header_row}" if table.header else "none"
    if files.encoding is None and table.details.get("encoding"):
        yield "encoding", table.details["encoding"]


def column_notes(table: Table, chosen: Columns, settings: RowSettings) -> Iterator[str]:
    if not settings.text and chosen.text[0].casefold() != "text" and len(table.names) > 1:
        yield f"The text is taken from the column {chosen.text[0]!r}."
    if settings.label is None and chosen.label and chosen.label.casefold() != "label":
        yield f"The label is taken from the column {chosen.label!r}."
    if chosen.one_hot:
        yield f"The label is taken from the one-hot columns {listing(chosen.one_hot)}."
