"""Reads a dataset's files together, so that they agree on columns and classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..contract.dataset import Dataset, Split
from ..support.errors import UserError
from .columnar import INDEX, is_shuffled, with_index
from .columns import Columns, choose
from .formats import read_table
from .inferred import column_notes, inferred_from
from .labelling import RawSplit, with_labels
from .rows import rows_of
from .settings import FileSettings, RowSettings, split_name
from .table import Table

MAX_SPLITS = 50


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    """The splits as given: none is made here."""
    tables: dict[str, Table]
    columns: dict[str, Columns]
    """Like `tables`, by the name of the source."""


def read_rows(source: Any, settings: RowSettings | None = None) -> Split:
    """Read all rows of one file.

    Args:
        source: A path, `PairedFiles`, or a pandas, Polars or Arrow table.
        settings: The columns and label names. Those left out are inferred.
    """
    reading = read_splits({"rows": source}, settings or RowSettings(), by_column=False)
    return reading.dataset.splits["rows"]


def read_splits(
    sources: Mapping[str, Any],
    settings: RowSettings,
    files: FileSettings | None = None,
    by_column: bool = False,
) -> Reading:
    """Read a split from each source.

    Args:
        sources: By split name, each as for `read_rows`. Columns are inferred from the first.
        settings: The columns and label names. Those left out are inferred.
        files: The format, dialect and encoding, where they are not to be detected.
        by_column: Whether a split column, if there is one, divides the first source.
    """
    tables: dict[str, Table] = {}
    columns: dict[str, Columns] = {}
    raw_splits: dict[str, RawSplit] = {}
    notes: list[str] = []
    files = files or FileSettings()
    for name, source in sources.items():
        first = next(iter(columns.values()), None)
        earlier = first.text if first and not first.text[0].isdecimal() else ()
        wanted = [*settings.named(), *earlier]
        source = with_index(source) if settings.id == INDEX else source
        labelled = not first or any(table.format == "class files" for table in tables.values())
        form = _like_the_first(source, files, next(iter(tables.values()))) if first else files
        table = tables[name] = read_table(source, form, wanted, f"the table {name!r}", labelled)
        own = settings.model_copy(update={"split": None}) if first else settings
        chosen = columns[name] = choose(table, own, first)
        title = Path(table.source).name if table.format != "table" else name
        notes += [f"{title}: {note}" for note in (*table.notes, *column_notes(table, chosen, own))]
        whole = RawSplit(table, chosen, rows_of(table, chosen), table.places, title)
        divided = by_column and not first and chosen.split is not None
        new = _by_split_column(whole, notes) if divided else {name: whole}
        if twice := [split for split in new if split in raw_splits]:
            raise UserError(f"The split {twice[0]!r} is both in the split column and a file.")
        raw_splits |= new
    _refuse_unused(files, list(tables.values()))
    conflicts = (_conflicting_ids(tables[name], source) for name, source in sources.items())
    if conflict := None if settings.id else next(filter(None, conflicts), None):
        notes.append(
            f'Ids are row numbers, which differ from {conflict!r}; `id = "{conflict}"` uses those.'
        )
    named = next((columns[name].text for name in tables if tables[name].header), ())
    dataset = with_labels(raw_splits, settings, notes)
    inferred = inferred_from(zip(tables.values(), columns.values(), strict=True), settings, files)
    given = sum(len(table) + table.skipped for table in tables.values())
    if skipped := given - sum(map(len, dataset.splits.values())):
        inferred["skipped rows"] = f"{skipped:,}"
    dataset = replace(
        dataset, rival_ids=conflict, text_columns=named, encoding=files.encoding, inferred=inferred
    )
    return Reading(dataset, tables, columns)


def _like_the_first(source: Any, files: FileSettings, first: Table) -> FileSettings:
    """A small file of `label text` lines is recognised only by the first file's labels."""
    if first.format != "prefixed" or not isinstance(source, Path) or not source.is_file():
        return files
    if source.suffix != Path(first.source).suffix:
        return files
    lines = read_table(source, files.model_copy(update={"format": "lines", "header": False}))
    labels, sample = set(first.values("label")), lines.sample(lines.names[0], 1_000)
    prefixed = sum(line.partition(" ")[0] in labels for line in sample) > len(sample) / 2
    return files.model_copy(update={"format": "prefixed"}) if prefixed else files


def _refuse_unused(files: FileSettings, tables: list[Table]) -> None:
    """An option that no file has a use for shows that a file is not what the suite expects."""
    for option, detail in {
        "sheet": "sheet",
        "separator": "separator",
        "quote": "separator",
    }.items():
        used = any(detail in table.details or len(table.names) == 1 for table in tables)
        if getattr(files, option) is not None and not used:
            raise UserError(
                f"{option}: {tables[0].source} is read as {tables[0].format}, which has none. "
                f"Remove `{option}`."
            )


def _conflicting_ids(table: Table, source: Any) -> str | None:
    """An `id` column, or a frame's index, that holds the rows' numbers in another order."""
    if is_shuffled(source) and not table.find(INDEX):
        return INDEX
    own = table.find("id")
    ids = table.keys(own) if own and table.sample(own, 1)[0].isdecimal() else []
    return own if "0" in ids and ids != list(map(str, range(len(ids)))) else None


def _by_split_column(whole: RawSplit, notes: list[str]) -> dict[str, RawSplit]:
    table, column = whole.table, str(whole.columns.split)
    values = table.values(column)
    spelling: dict[str, str] = {}
    names = {v: spelling.setdefault(v.casefold(), split_name(v)) for v in dict.fromkeys(values)}
    if "" in names:
        raise UserError(
            f"{table.where(values.index(''))}: the split is empty. Fill in {column!r} on every row."
        )
    if len(names) > MAX_SPLITS:
        raise UserError(
            f"split: {column!r} in {table.source} has {len(names):,} different values, past the "
            f"limit of {MAX_SPLITS} splits. To keep rows together, name it as `group`."
        )
    sides = np.array([names[value] for value in values], dtype=object)
    notes.append(f"{whole.title}: The column {column!r} gives each row's split.")
    raw_splits = {}
    for name in dict.fromkeys(names.values()):
        rows = np.flatnonzero(sides == name)
        raw_splits[name] = RawSplit(
            table, whole.columns, whole.rows.take(rows), whole.places[rows], name
        )
    return raw_splits
