"""CSV and its relatives. The top of the file settles the dialect; Arrow then parses all rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ..errors import UserError
from ..wording import counted
from .columns import is_familiar, is_id_name
from .header import SAMPLE_ROWS, Grid, filled, find_layout, named_row
from .limits import MAX_TEXT_CHARACTERS, check_cells
from .settings import Column, FileSettings
from .table import Table, name_key

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "|"}
# For a file of one column: a character that text does not hold.
NO_SEPARATOR = "\x1f"
SAMPLE_BYTES = 1 << 20
SNIFFED_ROWS = 200
BLOCK_BYTES = 8 * MAX_TEXT_CHARACTERS
AGREEMENT = 0.9

# The module's own limit, for the whole process, is 131,072 characters to a field.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str

    def reader(self, lines: Iterable[str], **more: Any) -> Any:
        quoting: Any = {"quotechar": self.quote} if self.quote else {"quoting": csv.QUOTE_NONE}
        return csv.reader(lines, delimiter=self.separator, **quoting, **more)

    def top(self, data: bytes, rows: int, **more: Any) -> list[list[str]]:
        return list(islice(self.reader(_lines(data), **more), rows))


def find_separator(data: bytes, usual: str | None, wanted: Sequence[Column]) -> str | None:
    """The separator that gives a header, or else rows of one width. `usual` is the extension's."""
    scores = {}
    for separator in dict.fromkeys([usual or "\t", *SEPARATORS]):
        for quote in ('"', ""):
            rows = Dialect(separator, quote).top(data, SNIFFED_ROWS, skipinitialspace=True)
            widths = [len(row) for row in rows if filled(row)]
            at = named_row(rows, wanted)
            if at is not None and len(rows[at]) == 1 and not any(map(filled, rows[:at])):
                continue
            headed = at is not None and filled(rows[at]) > 1
            even = max(Counter(w for w in widths if w > 1).values(), default=0) / (len(widths) or 1)
            divided = sum(width > 1 for width in widths) / (len(widths) or 1)
            # Lines of prose have commas too, so without an extension that says so it takes more.
            likely = usual or separator == "\t" or len(widths) >= 10 or wanted
            plain = separator in (usual, "\t") and divided >= 0.75
            if headed or plain or (likely and even >= AGREEMENT):
                scores[separator, quote] = (headed, even)
    return max(scores, key=scores.__getitem__)[0] if scores else None


def read_delimited(
    source: str, data: bytes, separator: str, settings: FileSettings, wanted: Sequence[Column]
) -> Table:
    dialect = Dialect(separator, '"' if settings.quote is None else settings.quote)
    if dialect.quote == separator:
        raise UserError(f"{source}: `quote` and `separator` cannot both be {separator!r}.")
    data = _without_padding(data.rstrip(b"\n") + b"\n" if data[-2:] == b"\n\n" else data, dialect)
    dialect, notes = _settle_quote(source, data, dialect, settings.quote is not None)
    rows = dialect.top(data, SAMPLE_ROWS)
    layout = find_layout(source, rows, settings.header, wanted)
    widths = Counter(len(row) for row in rows[layout.start :][:SNIFFED_ROWS] if filled(row))
    usual = widths.most_common(1)[0][0] if widths else 1
    names = layout.names or [str(at) for at in range(1, usual + 1)]
    check_cells(source, data.count(b"\n") if len(names) > 50 else 0, len(names))
    body = _Body(
        source, dialect, names, layout.start, layout.names is not None, _needed(names, wanted)
    )
    columns = body.parse(memoryview(data)[_offset(data, dialect, layout.start) :])
    places = np.arange(len(columns[0])) + layout.start + 1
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
                newlines_in_values=True,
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


def _lines(data: bytes) -> Iterator[str]:
    """Lines from the start of the file, as far as a sample needs."""
    file = io.BytesIO(data)
    while file.tell() < SAMPLE_BYTES and (line := file.readline(BLOCK_BYTES)):
        yield line.decode(errors="ignore")


def _offset(data: bytes, dialect: Dialect, rows: int) -> int:
    """Where the bytes after the first `rows` rows begin."""
    reader = dialect.reader(_lines(data))
    list(islice(reader, rows))
    offset = 0
    for _ in range(reader.line_num):
        offset = data.find(b"\n", offset) + 1 or len(data)
    return offset


def _without_padding(data: bytes, dialect: Dialect) -> bytes:
    """A file with a space after every separator, without those spaces."""
    rows: Grid = replace(dialect, quote="").top(data, SNIFFED_ROWS)
    later = [cell for row in rows[:1] for cell in row[1:] if cell]
    spaced = sum(len(row) > 1 and row[1].startswith(" ") for row in rows) / (len(rows) or 1)
    if not later or spaced < 0.75 or not all(cell.startswith(" ") for cell in later):
        return data
    s, q = re.escape(dialect.separator), re.escape(dialect.quote)
    quoted = f"{q}(?:[^{q}]*+{q}{q})*+[^{q}]*+{q}" if q else "(?!)"
    return re.sub(f"(?<![^{s}\n]) *+({quoted})?".encode(), rb"\1", data)


def _settle_quote(
    source: str, data: bytes, dialect: Dialect, chosen: bool
) -> tuple[Dialect, list[str]]:
    """Whether quotes enclose fields or are part of the text. An open quote never swallows rows."""
    tabs = dialect.separator == "\t"
    if not dialect.quote or _quoted_until(data, dialect, tidy=tabs) == len(data):
        return dialect, []
    bare = replace(dialect, quote="")
    first = next(filter(filled, bare.top(data, SNIFFED_ROWS)), [""])
    enclosed = rf"{re.escape(dialect.quote)}.*{re.escape(dialect.quote)}"
    may_be_bare = not chosen and not all(re.fullmatch(enclosed, cell) for cell in first if cell)
    even = _lines_are_even(data, dialect.separator, len(first))
    end = _quoted_until(data, dialect, tidy=False)
    if may_be_bare and ((tabs and even) if end == len(data) else (tabs or even)):
        return bare, ["Quotation marks are read as part of the text; `quote` changes that."]
    if end == len(data):
        return dialect, []
    line = data.count(b"\n", 0, end) + 1
    raise UserError(
        f"{source}, line {line:,}: a field opens with {dialect.quote} but does not end with it. "
        f'Close the quote and double any {dialect.quote} inside it, or set `quote = ""` if '
        "quotes are part of the text."
    )


def _quoted_until(data: bytes, dialect: Dialect, tidy: bool) -> int:
    """How far each quoted field is well formed. `tidy`: all on one line, and no other quotes."""
    s, q = re.escape(dialect.separator), re.escape(dialect.quote)
    inside = f"[^{q}\n]*+" if tidy else f"[^{q}]*+"
    quoted = f"(?<![^{s}\n]){q}{inside}(?:{q}{q}{inside})*+{q} *+(?![^{s}\n])"
    stray = "" if tidy else f"|(?<=[^{s}\n]){q}"
    found = re.match(f"[^{q}]*+(?:(?:{quoted}{stray})[^{q}]*+)*+".encode(), data)
    return found.end() if found else 0


def _lines_are_even(data: bytes, separator: str, width: int) -> bool:
    s = re.escape(separator)
    line = f"[^{s}\n]*+(?:{s}[^{s}\n]*+){{{width - 1}}}| *+"
    return bool(re.fullmatch(rf"(?:(?:{line})(?:\n|\Z))*+".encode(), data))
