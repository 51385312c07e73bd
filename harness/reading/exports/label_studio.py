"""Label Studio: the full JSON export, and the flat ones (JSON-MIN, CSV and TSV)."""

import json
import re
from collections import defaultdict
from typing import Any

from ...support.errors import listing
from ..flattening import Record
from ..table import as_text
from .annotations import Export, label_cell

NAME = "Label Studio"
# The keys of a result's value that classify a whole text.
CLASSIFYING = ("choices", "taxonomy", "rating")
FLAT_KEYS = frozenset({"id", "annotation_id", "annotator"})
METADATA = FLAT_KEYS | {"created_at", "updated_at", "lead_time", "agreement", "history"}
FLAT_RESULT = re.compile(r'\[?\{.*"(choices|taxonomy|rating)": .*\}\]?')


def recognises(record: Record) -> bool:
    return is_task(record) or FLAT_KEYS.issubset(record)


def is_task(record: Record) -> bool:
    annotations = record.get("annotations", record.get("completions"))
    has_data = isinstance(record.get("data"), dict) and "text" not in record
    return has_data and isinstance(annotations, list)


def read(records: list[Record]) -> Export:
    return _read_tasks(records) if any(map(is_task, records)) else _read_flat(records)


def _read_tasks(tasks: list[Record]) -> Export:
    """A column for each question, and `label` if there is one question."""
    answers = list(map(_answers, tasks))
    questions = list(dict.fromkeys(name for found in answers for name in found))
    # An imported field must not pass for the annotators' answer.
    reserved = {"label", "labels", *map(str.casefold, questions)} if questions else set()
    imported = {key for task in tasks for key in task.get("data", {}) if key.casefold() in reserved}
    rows: list[Record | str] = []
    for task, found in zip(tasks, answers, strict=True):
        if questions and not found:
            cancelled = _annotations(task) or as_text(task.get("cancelled_annotations")) > "0"
            rows.append("cancelled" if cancelled and not _submitted(task) else "unlabelled")
        elif any(len(cells) > 1 for cells in found.values()):
            rows.append("disputed")
        else:
            data = {f"data.{k}" if k in imported else k: v for k, v in task.get("data", {}).items()}
            agreed = {name: cells.pop() for name, cells in found.items()}
            if len(questions) == 1 and questions[0].casefold() != "label":
                agreed["label"] = agreed[questions[0]]
            rows.append({"id": task.get("id"), **data, **agreed})
    renamed = sorted(f"data.{key}" for key in imported)
    notes = []
    if renamed:
        notes.append(f"The labels are the annotations; imported fields are {listing(renamed)}.")
    if not questions:
        notes.append("No task is annotated with choices, a taxonomy or a rating.")
    return Export("label studio", rows, "task", tuple(notes), frozenset(renamed))


def _annotations(task: Record) -> list[Record]:
    return task.get("annotations", task.get("completions")) or []


def _submitted(task: Record) -> list[Record]:
    return [a for a in _annotations(task) if not (a.get("was_cancelled") or a.get("skipped"))]


def _answers(task: Record) -> dict[str, set[str]]:
    """For each question, the different answers given. Ground truth settles a dispute."""
    submitted = _submitted(task)
    answers = defaultdict(set)
    for annotation in [one for one in submitted if one.get("ground_truth")] or submitted:
        for result in annotation.get("result") or []:
            if cell := _cell(result.get("value") or {}):
                answers[result.get("from_name", "label")].add(cell)
    return answers


def _cell(value: Record) -> str:
    if "start" in value:
        return ""  # It is about a span of the text.
    chosen: Any = next((value[key] for key in CLASSIFYING if key in value), [])
    paths = chosen if isinstance(chosen, list) else [chosen]
    return label_cell(" / ".join(path) if isinstance(path, list) else path for path in paths)


def _read_flat(records: list[Record]) -> Export:
    """These have a record for each annotation, so a task can come several times."""
    plain = [{key: _flat_cell(cell) for key, cell in record.items()} for record in records]
    by_task = defaultdict(list)
    for at, record in enumerate(plain):
        by_task[record.get("id") or ("record", at)].append(at)
    rows: list[Record | str] = ["repeated"] * len(plain)
    for places in by_task.values():
        answers = [{k: v for k, v in plain[at].items() if k not in METADATA} for at in places]
        if answers.count(answers[0]) == len(answers):
            rows[places[0]] = plain[places[0]]
        else:
            for at in places:
                rows[at] = "disputed"
    return Export("label studio", rows, "annotation", metadata=METADATA)


def _flat_cell(cell: Any) -> Any:
    """Anything but a single choice is exported as the result's value, in CSV as JSON."""
    value = json.loads(cell) if isinstance(cell, str) and FLAT_RESULT.fullmatch(cell) else cell
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return (_cell(value) or cell) if isinstance(value, dict) else cell
