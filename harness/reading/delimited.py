"""CSV and its relatives: once the dialect is settled, Arrow parses all rows."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ..support.errors import UserError
from ..wording import counted
from .columns import is_familiar, is_id_name
from .dialect import (
    BLOCK_BYTES,
    SEPARATORS,
    SNIFFED_ROWS,
    Dialect,
    offset,
    settle_quote,
    without_padding,
)
from .header import SAMPLE_ROWS, filled, find_layout
from .limits import MAX_TEXT_CHARACTERS, check_cells
from .settings import Column, FileSettings
from .table import Table, name_key

# For a file of one column: a character that text does not hold.
NO_SEPARATOR = "\x1f"


def read_delimited(
    source: str, data: bytes, separator: str, settings: FileSettings, wanted: Sequence[Column]
) -> Table:
    dialect = Dialect(separator, '"' if settings.quote is None else settings.quote)
    if dialect.quote == separator:
        raise UserError(f"{source}: `quote` and `separator` cannot both be {separator!r}.")
    data = without_padding(data.rstrip(b"\n") + b"\n" if data[-2:] == b"\n\n" else data, dialect)
    dialect, notes = settle_quote(source, data, dialect, settings.quote is not None)
    rows = dialect.top(data, SAMPLE_ROWS)
    layout = find_layout(source, rows, settings.header, wanted)
    widths = Counter(len(row) for row in rows[layout.start :][:SNIFFED_ROWS] if filled(row))
    usual = widths.most_common(1)[0][0] if widths else 1
    names = layout.names or [str(at) for at in range(1, usual + 1)]
    check_cells(source, data.count(b"\n") if len(names) > 50 else 0, len(names))
    body = _Body(
        source, dialect, names, layout.start, layout.names is not None, _needed(names, wanted)
    )
    columns = body.parse(memoryview(data)[offset(data, dialect, layout.start) :])
    places = np.arange(layout.start + 1, layout.start + 1 + len(columns[0]))
    details = {"separator": SEPARATORS.get(separator, separator)} if len(names) > 1 else {}
    kind = "tsv" if separator == "\t" else "csv"
    table = Table(source, kind, names, columns, places, header=body.header, details=details)
    if body.short:
        notes.append(f"The last columns are missing from {counted(body.short, 'row')}.")
    return without_repeated_header(table.noting(*notes, *layout.notes, *_spilled(table)))


def _spilled(table: Table) -> Iterator[str]:
    """Stray cells past the last named column are often the rest of a text with a comma in it."""
    if table.header and any(table.names) and not table.names[-1]:
        first = max(at for at, name in enumerate(table.names) if name) + 1
        rows = np.flatnonzero(pc.not_equal(table.data[first], "").to_numpy())
        if 0 < len(rows) < len(table):
            yield (
                f"Cells past the last named column are not read, in {counted(len(rows), 'row')} "
                f"from row {table.places[rows[0]]:,}. If they are the rest of a text, quote it."
            )


def without_repeated_header(table: Table) -> Table:
    """Files joined end to end keep their headers, which would become a class."""
    if not table.header or filled(table.names) < 2:
        return table
    rows = table.rows_where(
        lambda name, cells: pc.or_(pc.equal(pc.utf8_trim(cells, " \ufeff"), name), not name)
    )
    if not len(rows):
        return table
    table = table.take(np.delete(np.arange(len(table)), rows))
    return table.noting(f"Skipped {counted(len(rows), 'repeat')} of the header.")


@dataclass
class _Body:
    """Parses the rows below the header, and mends those that differ only in empty last fields."""

    source: str
    dialect: Dialect
    names: list[str]
    start: int
    header: bool
    needed: int
    """A row with fewer fields is broken, and not just short of some optional last ones."""
    mended: dict[int, list[str]] = field(default_factory=dict)
    short: int = 0
    problem: str = ""

    def parse(self, data: memoryview) -> list[pa.ChunkedArray]:
        if not len(data):
            raise UserError(f"{self.source} has no rows of data.")
        # Threads do not know the numbers of their rows, so uneven rows are left to one thread.
        with suppress(pa.ArrowInvalid):
            return self._columns(data, threads=True)
        try:
            columns = self._columns(data, threads=False)
        except pa.ArrowInvalid as error:
            too_long = f"has a row far past the limit of {MAX_TEXT_CHARACTERS:,} characters a text."
            cause = too_long if "straddl" in str(error) else f"cannot be parsed: {error}"
            raise UserError(self.problem or f"{self.source} {cause}") from None
        return self._with_mended(columns) if self.mended else columns

    def _columns(self, data: memoryview, threads: bool) -> list[pa.ChunkedArray]:
        keys = [str(at) for at in range(len(self.names))]
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=keys, use_threads=threads, block_size=BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=self.dialect.separator,
                quote_char=self.dialect.quote or False,
                newlines_in_values=self.dialect.multiline,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else self._uneven,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.large_string()), check_utf8=False
            ),
        ).columns

    def _uneven(self, row: Any) -> str:
        cells: list[str] = next(self.dialect.reader(io.StringIO(row.text)), [])
        width = len(self.names)
        if not filled(cells) or (len(cells) >= self.needed and not filled(cells[width:])):
            self.mended[row.number - 1] = (cells + [""] * width)[:width]
            self.short += bool(filled(cells) and filled(self.names[len(cells) :]))
            return "skip"
        separator = SEPARATORS.get(self.dialect.separator, self.dialect.separator)
        expected = "the header has" if self.header else "most rows have"
        self.problem = (
            f"{self.source}, row {self.start + row.number:,} has {counted(len(cells), 'field')} "
            f"where {expected} {width}: {row.text[:60]!r}. Put quotes around a text that holds a "
            f"{separator} or a line break, complete or remove the row, or set `separator`."
        )
        return "error"

    def _with_mended(self, columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
        late = np.fromiter(self.mended, np.int64)
        early = np.delete(np.arange(len(columns[0]) + len(late)), late)
        order = np.argsort(np.concatenate([early, late]), kind="stable")
        return [
            pa.chunked_array([*column.chunks, pa.array(cells, column.type)]).take(order)
            for column, cells in zip(columns, zip(*self.mended.values(), strict=True), strict=True)
        ]


def _needed(names: list[str], wanted: Sequence[Column]) -> int:
    """How many columns there are up to the last that may be read."""
    asked = {name_key(str(column)) for column in wanted}
    keys = list(enumerate(map(name_key, names), 1))
    known = [at for at, key in keys if {key, str(at)} & asked or is_familiar(key)]
    # Unless the names account for a text and a label, either may be in any named column.
    sure = [at for at in known if not is_id_name(names[at - 1])]
    return max(known if len(sure) > 1 else (at for at, key in keys if key), default=1)
