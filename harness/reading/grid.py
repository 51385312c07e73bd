"""From rows of cells, as in a CSV file or a sheet, to a `Table`."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..support.errors import UserError
from ..wording import counted
from .header import SAMPLE_ROWS, filled, find_layout, sample_of
from .limits import check_cells
from .names import is_common_name, is_id_name
from .settings import Column
from .table import Table, as_strings, name_key

# Rows are freed before the garbage collector promotes them, which would triple the time.
BATCH_ROWS = 512


def grid_table(
    source: str, kind: str, rows: Iterable[list[Any]], header: bool | None, wanted: Sequence[Column]
) -> Table:
    """The rows below the header. Only empty or unused last fields may be missing or extra."""
    rows = iter(rows)
    top = list(islice(rows, SAMPLE_ROWS))
    layout = find_layout(source, sample_of(top), header, wanted)
    headed, names = layout.header, layout.names
    width, needed = len(names), _needed_width(names, wanted)
    chunks: list[list[pa.Array]] = [[] for _ in names]
    rows, end, short = chain(top[layout.start :], rows), layout.start, 0
    while batch := list(islice(rows, BATCH_ROWS)):
        for number, row in enumerate(batch, end + 1):
            if len(row) == width:
                continue
            if filled(row[width:]) or (filled(row) and len(row) < needed):
                raise UserError(
                    f"{source}, row {number:,} has {counted(len(row), 'field')} where "
                    f"{'the header has' if headed else 'most rows have'} {width}, starting "
                    f"{row[0][:60]!r}. Put quotes around a text that holds the separator or a "
                    "line break, or complete or remove the row."
                )
            short += bool(filled(row) and filled(names[len(row) :]))
            row[:] = (row + [""] * width)[:width]
        end += len(batch)
        check_cells(source, end, width)
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column += as_strings(list(cells)).chunks
    data = [pa.chunked_array(column, pa.large_string()) for column in chunks]
    places = np.arange(layout.start, end) + 1
    table = Table(source, kind, names, data, places, header=headed, header_row=layout.start)
    table = table.noting(*layout.notes)
    if short:
        table = table.noting(f"The last columns are missing from {counted(short, 'row')}.")
    return _without_repeated_header(_noting_spill(table)) if headed else table


def _needed_width(names: list[str], wanted: Sequence[Column]) -> int:
    """How many columns there are up to the last that may be read."""
    asked = {name_key(str(column)) for column in wanted}
    keys = list(enumerate(map(name_key, names), 1))
    known = [at for at, key in keys if {key, str(at)} & asked or is_common_name(key)]
    # Unless the names account for a text and a label, either may be in any named column.
    sure = [at for at in known if not is_id_name(names[at - 1])]
    return max(known if len(sure) > 1 else (at for at, key in keys if key), default=1)


def _noting_spill(table: Table) -> Table:
    """Stray cells past the last named column are often the rest of a text with a comma in it."""
    if not any(table.names) or table.names[-1]:
        return table
    first = max(at for at, name in enumerate(table.names) if name) + 1
    rows = np.flatnonzero(pc.not_equal(table.data[first], "").to_numpy())
    if len(rows) in (0, len(table)):
        return table
    return table.noting(
        f"Cells past the last named column are not read, in {counted(len(rows), 'row')} "
        f"from row {table.places[rows[0]]:,}. If they are the rest of a text, quote it."
    )


def _without_repeated_header(table: Table) -> Table:
    """Concatenated files keep their headers, which would become a class."""
    if filled(table.names) < 2:
        return table
    rows = table.rows_where(
        lambda name, cells: pc.or_(pc.equal(pc.utf8_trim(cells, " \ufeff"), name), not name)
    )
    return table.without(rows, f"Skipped {counted(len(rows), 'repeat')} of the header.")
