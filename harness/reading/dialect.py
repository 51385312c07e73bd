"""How a delimited file divides and quotes its fields, as found from the file itself."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.errors import UserError
from .header import Grid, filled, named_row
from .limits import MAX_TEXT_CHARACTERS
from .settings import Column

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "|"}
SAMPLE_BYTES = 1 << 20
SNIFFED_ROWS = 200
BLOCK_BYTES = 8 * MAX_TEXT_CHARACTERS
# Small enough to stay in the processor's cache.
SCANNED_BYTES = 1 << 19
MOST_PADDING = 200
AGREEMENT = 0.9

# The module's own limit, for the whole process, is 131,072 characters to a field.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str
    multiline: bool = True
    """A field may hold a line break. Where none does, Arrow's threads share the file out faster."""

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


def _lines(data: bytes) -> Iterator[str]:
    """Lines from the start of the file, as far as a sample needs."""
    file = io.BytesIO(data)
    while file.tell() < SAMPLE_BYTES and (line := file.readline(BLOCK_BYTES)):
        yield line.decode(errors="ignore")


def offset(data: bytes, dialect: Dialect, rows: int) -> int:
    """Where the bytes after the first `rows` rows begin."""
    reader = dialect.reader(_lines(data))
    list(islice(reader, rows))
    offset = 0
    for _ in range(reader.line_num):
        offset = data.find(b"\n", offset) + 1 or len(data)
    return offset


def without_padding(data: bytes, dialect: Dialect) -> bytes:
    """A file with a space after every separator, without those spaces."""
    rows: Grid = replace(dialect, quote="").top(data, SNIFFED_ROWS)
    later = [cell for row in rows[:1] for cell in row[1:] if cell]
    spaced = sum(len(row) > 1 and row[1].startswith(" ") for row in rows) / (len(rows) or 1)
    if not later or spaced < 0.75 or not all(cell.startswith(" ") for cell in later):
        return data
    s, q = re.escape(dialect.separator), re.escape(dialect.quote)
    quoted = f"{q}(?:[^{q}]*+{q}{q})*+[^{q}]*+{q}" if q else "(?!)"
    return re.sub(f"(?<![^{s}\n]) *+({quoted})?".encode(), rb"\1", data)


def settle_quote(
    source: str, data: bytes, dialect: Dialect, chosen: bool
) -> tuple[Dialect, list[str]]:
    """Whether quotes enclose fields or are part of the text. An open quote never swallows rows."""
    tabs = dialect.separator == "\t"
    if not dialect.quote or is_tidy(data, dialect):
        return replace(dialect, multiline=False), []
    end = _quoted_until(data, dialect)
    if end == len(data) and not tabs:
        return dialect, []
    bare = replace(dialect, quote="", multiline=False)
    first = next(filter(filled, bare.top(data, SNIFFED_ROWS)), [""])
    enclosed = rf"{re.escape(dialect.quote)}.*{re.escape(dialect.quote)}"
    may_be_bare = not chosen and not all(re.fullmatch(enclosed, cell) for cell in first if cell)
    even = _lines_are_even(data, dialect.separator, len(first))
    if may_be_bare and (even or (tabs and end < len(data))):
        return bare, ["Quotation marks are read as part of the text; `quote` changes that."]
    if end == len(data):
        return dialect, []
    line = data.count(b"\n", 0, end) + 1
    raise UserError(
        f"{source}, line {line:,}: a field opens with {dialect.quote} but does not end with it. "
        f'Close the quote and double any {dialect.quote} inside it, or set `quote = ""` if '
        "quotes are part of the text."
    )


def is_tidy(data: bytes, dialect: Dialect) -> bool:
    """Whether every quote is part of a well-formed quoted field that stays on its line."""
    start = 0
    while (first := data.find(dialect.quote.encode(), start)) >= 0:
        start = data.rfind(b"\n", 0, first) + 1
        end = data.find(b"\n", first + SCANNED_BYTES) + 1 or len(data)
        if not _lines_are_tidy(np.frombuffer(data, np.uint8, end - start, start), dialect):
            return False
        start = end
    return True


def _lines_are_tidy(lines: NDArray[np.uint8], dialect: Dialect) -> bool:
    """Quotes open and close in turn. A doubled one closes, and opens again at once."""
    quote = ord(dialect.quote)
    marks = np.flatnonzero((lines == quote) | (lines == ord("\n")))
    quotes = np.flatnonzero(lines[marks] == quote)
    opening, closing = quotes[::2], quotes[1::2]
    if not np.array_equal(opening + 1, closing):
        return False
    after = marks[closing] + 1
    beside = [marks[opening] - 1]
    while len(after := after[after < len(lines)]):
        padded = (lines[after] == ord(" ")) & (len(beside) <= MOST_PADDING)
        beside.append(after[~padded])
        after = after[padded] + 1
    neighbours = lines.take(np.concatenate(beside), mode="clip").tobytes()
    return not neighbours.translate(None, f"{dialect.separator}{dialect.quote}\n".encode())


def _quoted_until(data: bytes, dialect: Dialect) -> int:
    """How far each quoted field is well formed. A quote in the middle of a field is just text."""
    s, q = re.escape(dialect.separator), re.escape(dialect.quote)
    quoted = f"(?<![^{s}\n]){q}[^{q}]*+(?:{q}{q}[^{q}]*+)*+{q} *+(?![^{s}\n])"
    stray = f"(?<=[^{s}\n]){q}"
    found = re.match(f"[^{q}]*+(?:(?:{quoted}|{stray})[^{q}]*+)*+".encode(), data)
    return found.end() if found else 0


def _lines_are_even(data: bytes, separator: str, width: int) -> bool:
    s = re.escape(separator)
    line = f"[^{s}\n]*+(?:{s}[^{s}\n]*+){{{width - 1}}}| *+"
    return bool(re.fullmatch(rf"(?:(?:{line})(?:\n|\Z))*+".encode(), data))
