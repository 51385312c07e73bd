"""CSV and its relatives. CleverCSV detects the delimiter; `csv` parses, and checks the quoting."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from ..support.errors import UserError
from .grid import grid_table
from .header import filled, named_row
from .settings import Column, FileSettings
from .table import Table

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "|"}
# For a file of one column: a character that text does not hold.
NO_SEPARATOR = "\x1f"
SNIFFED_ROWS = 200
SNIFFED_BYTES = 1 << 16

# The module's own limit, for the whole process, is 131,072 characters to a field.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    padded: bool = False
    """A space follows each separator."""

    def rows(self, data: bytes, strict: bool = False) -> Any:
        return csv.reader(
            map(bytes.decode, io.BytesIO(data)),
            delimiter=self.separator,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )

    def top(self, data: bytes) -> list[list[str]]:
        return list(islice(filter(filled, self.rows(data)), SNIFFED_ROWS))

    def misquoted_line(self, data: bytes) -> int | None:
        """The first line of the first row whose quoting is malformed."""
        quote, separator = re.escape(self.quote), re.escape(self.separator)
        # Strict mode refuses spaces after a closing quote, which are harmless.
        rows = self.rows(re.sub(f"({quote}) +(?![^{separator}\n])".encode(), rb"\1", data), True)
        line = 0
        try:
            for _ in rows:
                line = rows.line_num
        except csv.Error:
            return line + 1
        return None


def find_separator(data: bytes, usual: str | None, wanted: Sequence[Column]) -> str | None:
    """The delimiter, or None for a single column. `usual` is that of the file's extension."""
    sample = data[:SNIFFED_BYTES]
    for separator in dict.fromkeys([usual or "\t", *SEPARATORS]):
        rows = Dialect(separator, padded=True).top(sample)
        if (at := named_row(rows, wanted)) is not None and filled(rows[at]) > 1:
            return separator
    from clevercsv import Detector

    text = sample.decode(errors="ignore").replace("\0", "")  # CleverCSV refuses NUL.
    sniffed = Detector().detect(text, delimiters=list(SEPARATORS))
    candidates = ["\t", sniffed.delimiter if sniffed else None, usual, *SEPARATORS]
    ragged = None
    for separator, quote in product(dict.fromkeys(filter(None, candidates)), ('"', "")):
        rows = Dialect(separator, quote, padded=True).top(data)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths or (len(rows[0]) == 1 and named_row(rows, wanted) == 0):
            continue
        if separator in (usual, "\t") and widths.total() >= 0.75 * len(rows):
            ragged = ragged or separator
        # Lines of prose have commas too, so it takes many rows of one width to make a table.
        enough = usual or separator == "\t" or len(rows) >= 10 or wanted
        if enough and max(widths.values()) >= 0.9 * len(rows):
            return separator
    return ragged


def read_delimited(
    source: str, data: bytes, separator: str, settings: FileSettings, wanted: Sequence[Column]
) -> Table:
    quote = '"' if settings.quote is None else settings.quote
    if quote == separator:
        raise UserError(f"{source}: `quote` and `separator` cannot both be {separator!r}.")
    data = data.rstrip(b"\n")
    top = Dialect(separator, "").top(data)
    spaced = sum(len(row) > 1 and row[1].startswith(" ") for row in top)
    dialect = Dialect(separator, quote, padded=spaced >= 0.75 * len(top))
    notes = []
    if quote and quote.encode() in data:
        line = dialect.misquoted_line(data)
        if line and (doubled := _with_quotes_doubled(data, dialect)):
            data = doubled
            notes.append("A backslash is read as escaping the quote or backslash after it.")
        elif settings.quote is None and _quotes_are_text(data, dialect, bool(line)):
            dialect = replace(dialect, quote="")
            notes.append("Quotation marks are read as part of the text; `quote` changes that.")
        elif line:
            raise UserError(
                f"{source}, line {line:,}: a field opens with {quote} but does not end with it. "
                f"Close the quote, and double any {quote} inside the field."
            )
    kind = "tsv" if separator == "\t" else "csv"
    table = grid_table(source, kind, dialect.rows(data), settings.header, wanted).noting(*notes)
    if len(table.names) == 1:
        return table
    return replace(table, details={"separator": SEPARATORS.get(separator, separator)})


def _with_quotes_doubled(data: bytes, dialect: Dialect) -> bytes | None:
    """The file in standard form, if it escapes quotes with a backslash as MySQL and Spark do."""
    quote = dialect.quote.encode()
    escapes = {b"\\" + quote: quote + quote, b"\\\\": b"\\"}
    doubled = re.sub(b"|".join(map(re.escape, escapes)), lambda found: escapes[found[0]], data)
    if dialect.misquoted_line(doubled) or _quotes_are_text(doubled, dialect, False):
        return None
    return doubled


def _quotes_are_text(data: bytes, dialect: Dialect, misquoted: bool) -> bool:
    """Many tab files have no quoting, and a quote that opens a text there must not swallow rows."""
    tabs, bare = dialect.separator == "\t", replace(dialect, quote="")
    quoted = re.compile(r'"(?:[^"]|"")*+" *').fullmatch
    first = [cell for row in bare.top(data)[:1] for cell in row if cell]
    if not (tabs or misquoted) or all(map(quoted, first)):
        return False
    if tabs and misquoted:
        return True
    even = len({len(row) for row in bare.rows(data) if filled(row)}) == 1
    return even and any('"' in c and not quoted(c) for row in bare.rows(data) for c in row)
