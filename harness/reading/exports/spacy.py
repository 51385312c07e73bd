"""spaCy's `cats`: in `Doc.to_json`, in (text, annotations) pairs, and in version 2's JSON."""

from typing import Any

from ..flattening import Record
from .annotations import Export, binary_label, label_cell

NAME = "spaCy"


def as_records(row: Any) -> list[Any]:
    """A pair, or a document's paragraphs, in the form of `Doc.to_json`. Any other row stays."""
    match row:
        case [str() as text, {"cats": dict()} as annotations]:
            return [{"text": text, **annotations}]
        case {"paragraphs": [{"raw": _, "cats": list()}, *_] as paragraphs}:
            return [
                {"text": p.get("raw"), "cats": {c["label"]: c["value"] for c in p.get("cats", [])}}
                for p in paragraphs
            ]
    return [row]


def recognises(record: Record) -> bool:
    return isinstance(record.get("cats"), dict) and "text" in record and "label" not in record


def read(records: list[Record]) -> Export:
    """Values of 0 and 1 are labels. Any others are a model's probabilities."""
    given = (record.get("cats") or {} for record in records)
    cats = [{name: float(v) for name, v in own.items() if v is not None} for own in given]
    scored = any(value not in (0, 1) for own in cats for value in own.values())
    binary = len({name for own in cats for name in own}) == 1
    rows: list[Record | str] = []
    for record, own in zip(records, cats, strict=True):
        if scored:
            rows.append(record | {f"p_{name}": value for name, value in own.items()})
            continue
        labels = [binary_label(name, bool(value)) for name, value in own.items() if value or binary]
        rows.append({**record, "label": label_cell(labels)})
    metadata = frozenset(f"{prefix}{k}" for own in cats for k in own for prefix in ("cats.", "p_"))
    return Export("spacy", rows, metadata=metadata)
