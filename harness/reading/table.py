"""What every format is read into: named columns whose cells are text."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..support.errors import UserError, listing, nearest
from ..wording import counted
from .settings import Column

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
# Their line ends were made `\n` as the file was decoded.
LINE_FORMATS = ("csv", "tsv", "lines", "pipes", "fasttext", "paired", "folder")
_compose = partial(unicodedata.normalize, "NFC")


def name_key(name: str) -> str:
    """A column name, normalised so that `Review Text ` and `review_text` are equal."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


@dataclass(frozen=True)
class Table:
    source: str
    """How messages name it."""
    format: str
    names: list[str]
    """For a file with no header, the columns' numbers from 1."""
    data: list[Any]
    """For each name, an Arrow array or a list. Only the columns asked for become text."""
    places: NDArray[np.int64]
    """Where each row is in the file, from 1, in units of `unit`."""
    unit: str = "row"
    header: bool = True
    """The names come from the file."""
    numbers: NDArray[np.int64] | None = None
    """Each row's number from 0, if the format itself left rows out."""
    details: Mapping[str, str] = field(default_factory=dict)
    """The encoding, separator or sheet."""
    notes: tuple[str, ...] = ()
    skipped: int = 0
    """How many of the file's rows were left out."""
    header_row: int = 1
    metadata: frozenset[str] = frozenset()
    """Columns that are never inferred to be the text or the label."""
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a column of class numbers, the names that the file gives them."""

    def __len__(self) -> int:
        return len(self.places)

    def where(self, row: int) -> str:
        """A row's place in the file, for a message.

        Args:
            row: Its position in the table, from 0.
        """
        return f"{self.source}, {self.unit} {self.places[row]:,}"

    def noting(self, *notes: str) -> "Table":
        """The table with further notes.

        Args:
            notes: Sentences for the report.
        """
        return replace(self, notes=(*self.notes, *notes))

    def find(self, column: Column) -> str | None:
        """The name of the column meant, case and spaces aside, if there is one.

        Args:
            column: A name or, from 1, a number.
        """
        if isinstance(column, int) and self.header and column <= len(self.names):
            return self.names[column - 1]
        column = str(column)
        found = [name for name in self.names if name == column] or [
            name for name in self.names if name_key(name) == name_key(column)
        ]
        if len(found) > 1:
            raise UserError(f"{self.source} has {len(found)} columns named {column!r}. Rename one.")
        return found[0] if found else None

    def require(self, column: Column, option: str) -> str:
        """As `find`, but a missing column raises `UserError`.

        Args:
            column: A name or, from 1, a number.
            option: The option that named the column, for the message.
        """
        if (name := self.find(column)) is not None:
            return name
        if not self.header:
            hint = f"It has no header, so give a number: {', '.join(self.names[:20])}."
        elif (hint := nearest(str(column), self.names)).startswith("Did"):
            hint += f" It has {listing(self.names)}."
        raise UserError(f"{option}: {self.source} has no column {column!r}. {hint}")

    def cells(self, name: str) -> pa.ChunkedArray:
        """The column as Arrow strings, empty where a value is missing.

        Args:
            name: The column's name, as `find` or `require` returns it.
        """
        self.find(name)
        return as_strings(self.data[self.names.index(name)])

    def sample(self, name: str, size: int) -> list[str]:
        """At most `size` of the column's values, evenly spread, without outer spaces.

        Args:
            name: The column's name, as `find` or `require` returns it.
            size: The maximum number of values.
        """
        step = max(1, math.ceil(len(self) / size))
        values = as_strings(self.data[self.names.index(name)][::step]).to_pylist()
        return [value.strip() for value in values]

    def texts(self, name: str) -> list[str]:
        """The column without outer spaces, and with `\\n` line ends, in Unicode NFC.

        Args:
            name: The column's name, as `find` or `require` returns it.
        """
        cells = pc.ascii_trim(self.cells(name), " ")
        if self.format not in LINE_FORMATS:
            cells = pc.replace_substring(pc.replace_substring(cells, "\r\n", "\n"), "\r", "\n")
        return list(map(_compose, cells.to_pylist()))

    def values(self, name: str) -> list[str]:
        """A column of few distinct values, without outer spaces. Equal ones share their memory.

        Args:
            name: The column's name, as `find` or `require` returns it.
        """
        cells = self.cells(name)
        distinct = pc.unique(cells)
        names = np.array([_compose(value.strip()) for value in distinct.to_pylist()], dtype=object)
        return names[pc.index_in(cells, distinct).to_numpy()].tolist()

    def keys(self, name: str) -> list[str]:
        """A column of identifiers. Where all are whole numbers, `12.0` is `12`.

        Args:
            name: The column's name, as `find` or `require` returns it.
        """
        cells = pc.utf8_trim_whitespace(self.cells(name))
        if pc.all(pc.match_substring_regex(cells, r"^(-?\d+(\.0)?)?$")).as_py():
            cells = pc.replace_substring(cells, ".0", "")
        return cells.to_pylist()

    def take(self, rows: NDArray[np.int64]) -> "Table":
        """A table of some of the rows.

        Args:
            rows: Their positions, in the order wanted.
        """
        data = [_picked(column, rows) for column in self.data]
        numbers = None if self.numbers is None else self.numbers[rows]
        return replace(self, data=data, places=self.places[rows], numbers=numbers)

    def without(self, rows: NDArray[np.int64], note: str) -> "Table":
        """Drop these rows, and add `note` if there are any.

        Args:
            rows: The positions of the rows to drop.
            note: A sentence for the report.
        """
        if not len(rows):
            return self
        table = self.take(np.delete(np.arange(len(self)), rows))
        return replace(table, skipped=self.skipped + len(rows)).noting(note)

    def with_column(self, name: str, cells: list[Any]) -> "Table":
        """Add a column, or replace the one of that name.

        Args:
            name: The column's name.
            cells: A value for each row.
        """
        columns = dict(zip(self.names, self.data, strict=True)) | {name: cells}
        return replace(self, names=list(columns), data=list(columns.values()))

    def rows_where(self, test: Callable[[str, pa.ChunkedArray], Any]) -> NDArray[np.int64]:
        """The rows that pass in every column. Small columns go first, and rule most rows out.

        Args:
            test: Takes a column's name and cells, and returns a boolean for each cell.
        """
        columns = zip(self.names, self.data, strict=True)
        rows = np.arange(len(self))
        for name, column in sorted(columns, key=lambda pair: getattr(pair[1], "nbytes", 0)):
            if len(rows):
                rows = rows[np.asarray(test(name, as_strings(_picked(column, rows))))]
        return rows

    def without_blanks(self) -> "Table":
        """Without the rows that are wholly empty, or the empty columns that have no name."""
        empty = self.rows_where(lambda name, cells: _blank(cells))
        table = self.without(empty, f"Skipped {counted(len(empty), 'empty row')}.")
        if not len(table):
            raise UserError(f"{self.source} has no rows of data.")
        names, data = [], []
        for at, (name, column) in enumerate(zip(table.names, table.data, strict=True), 1):
            if (name and self.header) or not _blank(column).all():
                names.append(name or f"column {at}")
                data.append(column)
        return replace(table, names=names, data=data)


def table_of(source: object, kind: str, columns: Mapping[str, list[Any]], **more: Any) -> Table:
    rows = len(next(iter(columns.values()), []))
    more.setdefault("places", np.arange(1, rows + 1))
    return Table(str(source), kind, list(columns), list(columns.values()), **more)


def as_text(value: Any) -> str:
    """A cell as a person would type it. A list of one is its item."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple | set | np.ndarray):
        items = [as_text(item) for item in value]
        return json.dumps(items, ensure_ascii=False) if len(items) > 1 else "".join(items)
    return str(value)


def as_strings(column: Any) -> pa.ChunkedArray:
    if isinstance(column, list):
        return _from_python(column)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    plain = pa.types.is_primitive(column.type) or "string" in str(column.type).partition("<")[0]
    if not plain:
        return _from_python(column.to_pylist())
    return pc.fill_null(column.cast(pa.large_string()), "")


def _from_python(values: list[Any]) -> pa.ChunkedArray:
    texts = values if set(map(type, values)) == {str} else list(map(as_text, values))
    try:
        return pa.chunked_array([texts], pa.large_string())
    except UnicodeEncodeError:
        # An export that cuts a text in the middle of an emoji leaves a lone surrogate.
        return _from_python([_LONE_SURROGATE.sub("\ufffd", text) for text in texts])


def _picked(column: Any, rows: NDArray[np.int64]) -> Any:
    return [column[row] for row in rows.tolist()] if isinstance(column, list) else column.take(rows)


def _blank(column: Any) -> NDArray[np.bool_]:
    cells = as_strings(column)
    return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).to_numpy()
