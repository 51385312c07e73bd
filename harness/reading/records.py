"""JSON in its usual shapes, JSON Lines, and Label Studio's export."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..support.errors import UserError, listing
from ..wording import counted
from .grid import grid_table
from .limits import check_cells
from .settings import SPLIT_SPELLINGS, Column
from .table import Table, as_text, name_key, table_of

# Numbers stay as they were written, so that a text `1e3` or a long id is not changed.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False
)
SPACE = re.compile(r"[\s\ufeff]*")
NESTING = 3
Record = dict[str, Any]


def read_json(source: str, data: bytes, header: bool | None, wanted: Sequence[Column]) -> Table:
    values = _values(source, data.decode())
    rows, kind = (_rows_in(source, values[0]), "json") if len(values) == 1 else (values, "jsonl")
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
    if any(map(_is_task, rows)):
        return _label_studio(source, rows)
    return table_of(source, kind, _columns(source, rows), unit="record")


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


def _rows_in(source: str, document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    if _is_task(document):
        return [document]
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    if any(key.casefold() in SPLIT_SPELLINGS for key in lists):
        return [{**row, "split": key} for key, rows in lists.items() for row in rows]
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


def _columns(source: str, rows: list[Record], prefix: str = "") -> dict[str, list[Any]]:
    """A list for each key. An inner object's keys are named `outer.inner`."""
    keys = dict.fromkeys(key for row in rows for key in row)
    check_cells(source, len(rows), len(keys))
    columns: dict[str, list[Any]] = {}
    spelling: dict[str, str] = {}
    for key in keys:
        values = [row.get(key) for row in rows]
        if prefix.count(".") < NESTING and dict in set(map(type, values)):
            inner = [value if isinstance(value, dict) else {"value": value} for value in values]
            nested = _columns(source, inner, f"{prefix}{key}.")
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


def _is_task(row: Record) -> bool:
    return isinstance(row.get("data"), dict) and "text" not in row and _annotations(row) is not None


def _annotations(task: Record) -> list[Record] | None:
    found = task.get("annotations", task.get("completions"))
    return found if isinstance(found, list) else None


def _label_studio(source: str, tasks: list[Record]) -> Table:
    """A row for each task with one agreed answer, and a column for each question asked."""
    outcomes = [_consensus(task) for task in tasks]
    questions = list(dict.fromkeys(name for _, answers in outcomes for name in answers))
    rows = []
    for task, (_, answers) in zip(tasks, outcomes, strict=True):
        if len(questions) == 1:
            answers = {"label": answers.get(questions[0])}
        rows.append({"id": task.get("id"), **task.get("data", {}), **answers})
    table = table_of(source, "label studio", _columns(source, rows), unit="task")
    skipped = Counter(reason for reason, _ in outcomes if reason)
    if set(skipped) == {"unlabelled"} and not questions:
        return table
    kept = np.flatnonzero([not reason for reason, _ in outcomes])
    notes = [f"Skipped {counted(count, f'{reason} task')}." for reason, count in skipped.items()]
    if not len(kept):
        raise UserError(f"{source} has no task with one agreed label. {' '.join(notes)}")
    return replace(table.take(kept), numbers=kept).noting(*notes)


def _consensus(task: Record) -> tuple[str, dict[str, str | None]]:
    """Why the task cannot be used, or else its answer to each question."""
    annotations = _annotations(task) or []
    done = [one for one in annotations if not (one.get("was_cancelled") or one.get("skipped"))]
    answers: dict[str, set[str]] = {}
    for annotation in [one for one in done if one.get("ground_truth")] or done:
        for result in annotation.get("result") or []:
            if choices := (result.get("value") or {}).get("choices"):
                chosen = as_text(sorted(choices) if isinstance(choices, list) else choices)
                answers.setdefault(result.get("from_name", "label"), set()).add(chosen)
    if not answers:
        cancelled = (annotations and not done) or as_text(task.get("cancelled_annotations")) > "0"
        return "cancelled" if cancelled else "unlabelled", {}
    if any(len(chosen) > 1 for chosen in answers.values()):
        return "disputed", {}
    return "", {name: chosen.pop() for name, chosen in answers.items()}
