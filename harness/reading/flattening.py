"""From JSON objects to columns."""

from typing import Any

from .limits import check_cells
from .table import name_key

NESTING = 3
Record = dict[str, Any]


def columns_of(source: str, rows: list[Record], prefix: str = "") -> dict[str, list[Any]]:
    """A list for each key. An inner object's keys are named `outer.inner`."""
    keys = dict.fromkeys(key for row in rows for key in row)
    check_cells(source, len(rows), len(keys))
    columns: dict[str, list[Any]] = {}
    spelling: dict[str, str] = {}
    for key in keys:
        values = [row.get(key) for row in rows]
        if prefix.count(".") < NESTING and dict in set(map(type, values)):
            inner = [value if isinstance(value, dict) else {"value": value} for value in values]
            nested = columns_of(source, inner, f"{prefix}{key}.")
            columns |= {name: cells for name, cells in nested.items() if any(cells)}
            continue
        name = spelling.setdefault(name_key(key), prefix + key)
        pairs = list(zip(columns[name], values, strict=True)) if name in columns else []
        if pairs and all(None in pair for pair in pairs):
            # One key, spelt otherwise in some rows.
            columns[name] = [new if old is None else old for old, new in pairs]
        else:
            columns[prefix + key] = values
    return columns
