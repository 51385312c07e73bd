"""Prodigy's `db-out`: a record for each decision, which accepts, rejects or ignores a label."""

from collections import defaultdict

from ..flattening import Record
from ..table import as_text
from .annotations import Export, agreed_row, binary_label

NAME = "Prodigy"
FLAT_KEYS = frozenset({"_input_hash", "label", "answer"})
SKIPPED = {"reject": "rejected", "ignore": "ignored"}


def recognises(record: Record) -> bool:
    decided = record.get("answer") in ("accept", *SKIPPED)
    return decided and any(key in record for key in ("_input_hash", "_view_id", "accept"))


def read(records: list[Record]) -> Export:
    """A row for each text. Where one label is all that is asked, a rejection is the other class."""
    asked = {None if "accept" in record else as_text(record.get("label")) for record in records}
    binary = len(asked) == 1 and all(asked)
    rows: list[Record | str] = []
    by_text = defaultdict(list)
    rejected = set()
    for at, record in enumerate(records):
        answer, text = record.get("answer", ""), (record.get("_input_hash", at), record.get("text"))
        if answer == "accept" or (binary and answer == "reject"):
            by_text[text].append(at)
            rows.append("repeated")
        else:
            rows.append(SKIPPED.get(answer, "unanswered"))
            if answer == "reject" and "accept" not in record:
                rejected.add((text, as_text(record.get("label"))))
    for text, places in by_text.items():
        by_annotator: dict[object, list[str]] = defaultdict(list)
        for record in (records[at] for at in places):
            annotator = record.get("_annotator_id") or record.get("_session_id")
            # One annotator can accept several labels in turn; any other decision stands alone.
            key = annotator if "accept" not in record and not binary else id(record)
            by_annotator[key] += _labels(record, binary)
        denied = any((text, label) in rejected for own in by_annotator.values() for label in own)
        row = agreed_row(records[places[0]], by_annotator.values())
        rows[places[0]] = "disputed" if denied else row
    return Export("prodigy", rows)


def _labels(record: Record, binary: bool) -> list[str]:
    if "accept" in record:
        return list(map(as_text, record["accept"]))
    label = as_text(record.get("label"))
    return [binary_label(label, record["answer"] == "accept") if binary else label]
