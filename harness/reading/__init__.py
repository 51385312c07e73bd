"""Reads users' files: any format to a `Table`, and tables to labelled rows.

Names load on first use, so that a plugin can declare its options without importing pyarrow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .settings import FileSettings as FileSettings
from .settings import PairedFiles as PairedFiles
from .settings import RowSettings as RowSettings
from .settings import Source as Source
from .settings import SplitSources as SplitSources
from .settings import split_name as split_name

if TYPE_CHECKING:
    from .assembly import Reading as Reading
    from .assembly import read_rows as read_rows
    from .assembly import read_splits as read_splits
    from .classes import class_key as class_key
    from .formats import read_table as read_table
    from .rows import named_texts as named_texts
    from .rows import read_texts as read_texts
    from .table import Table as Table

_HOME = {
    "Reading": "assembly",
    "named_texts": "rows",
    "read_rows": "assembly",
    "read_splits": "assembly",
    "class_key": "classes",
    "read_table": "formats",
    "read_texts": "rows",
    "Table": "table",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOME:
            raise AttributeError(f"module 'harness.reading' has no attribute {name!r}")
        return getattr(import_module(f".{_HOME[name]}", __name__), name)
