"""JSON in its usual shapes, and JSON Lines."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..support.errors import UserError, listing
from .exports import label_studio, openai_chat, read_export, spacy
from .flattening import Record, columns_of
from .grid import grid_table
from .limits import check_cells
from .settings import SPLIT_SPELLINGS, Column
from .table import Table, table_of

# Numbers stay as they were written, so that a text `1e3` or a long id is not changed.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False
)
SPACE = re.compile(r"[\s\ufeff]*")


def read_json(source: str, data: bytes, header: bool | None, wanted: Sequence[Column]) -> Table:
    values = _values(source, data.decode())
    kind = "json" if len(values) == 1 else "jsonl"
    splits = _splits_in(values[0]) if kind == "json" else {}
    lists = splits or {"": _rows_in(source, values[0]) if kind == "json" else values}
    lists = {
        name: [r for row in rows for r in spacy.as_records(row)] for name, rows in lists.items()
    }
    rows = [row for rows in lists.values() for row in rows]
    if not splits:
        return _table(source, kind, rows, header, wanted)
    table = _table(source, kind, [_as_row(row) for row in rows], False, wanted)
    names = np.repeat(list(lists), [len(rows) for rows in lists.values()])
    return table.with_column("split", names[table.places - 1].tolist())


def _as_row(value: Any) -> Any:
    """An unlabelled split may have bare texts where the others have pairs."""
    return [value] if isinstance(value, str) else value


def _table(
    source: str, kind: str, rows: list[Any], header: bool | None, wanted: Sequence[Column]
) -> Table:
    if rows and all(isinstance(row, list) for row in rows):
        width = max(map(len, rows))
        check_cells(source, len(rows), width)
        padded = (row + [None] * (width - len(row)) for row in rows)
        return grid_table(source, kind, padded, header, wanted)
    if not any(isinstance(row, dict | list) for row in rows):
        return table_of(source, kind, {"1": rows}, unit="record", header=False)
    rows = [{} if row is None else row for row in rows]
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise UserError(f"{source}, record {number:,}: expected an object, not {row!r:.60}.")
    return read_export(source, rows) or table_of(
        source, kind, columns_of(source, rows), unit="record"
    )


def _values(source: str, text: str) -> list[Any]:
    """One value for a JSON document, and one a line for JSON Lines."""
    values, at = [], 0
    try:
        while (space := SPACE.match(text, at)) and space.end() < len(text):
            value, at = DECODER.raw_decode(text, space.end())
            values.append(value)
    except json.JSONDecodeError as error:
        near = text[max(0, error.pos - 20) : error.pos + 20]
        raise UserError(
            f"{source}, line {error.lineno:,}, column {error.colno:,}: not valid JSON "
            f"({error.msg}), near {near!r}. Look for a comment, a stray comma or a cut-off end."
        ) from None
    except RecursionError:
        raise UserError(f"{source} is nested too deeply to be rows of data.") from None
    return values


def _splits_in(document: Any) -> dict[str, list[Any]]:
    """The lists of records or of pairs, in a document that has one for each split."""
    if not isinstance(document, dict):
        return {}
    lists = {key: rows for key, rows in document.items() if isinstance(rows, list) and rows}
    named = [key for key in lists if key.casefold() in SPLIT_SPELLINGS]
    shapes = {type(lists[key][0]) for key in named} & {dict, list}
    if not shapes:
        return {}
    return {key: rows for key, rows in lists.items() if key in named or type(rows[0]) in shapes}


def _rows_in(source: str, document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    if label_studio.is_task(document) or openai_chat.recognises(document):
        return [document]
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    if len(lists) > 1:
        raise UserError(f"{source} has rows under each of {listing(lists)}. Save one to a file.")
    return next(iter(lists.values())) if lists else _rows_by_key(source, document)


def _rows_by_key(source: str, document: Record) -> list[Any]:
    """An object of columns, of rows by their ids, or a single row."""
    values = list(document.values())
    if values and all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            sizes = ", ".join(f"{key!r} has {len(value):,}" for key, value in document.items())
            raise UserError(f"{source}: the columns differ in length: {sizes}.")
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if len(values[0]) > len(values) or all(key.isdigit() for key in values[0]):
            keys = dict.fromkeys(key for column in values for key in column)
            return [{name: column.get(key) for name, column in document.items()} for key in keys]
        return [{"id": key, **row} for key, row in document.items()]
    return [document]
