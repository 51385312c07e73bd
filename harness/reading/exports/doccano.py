"""doccano. Its present JSON and CSV exports are plain tables; these two forms are not."""

import csv
import io
import re
from collections import defaultdict

from ..flattening import Record
from .annotations import Export, agreed_row

NAME = "doccano"
QUOTED_LINE = re.compile(r'^"__label__', re.MULTILINE)
COMMENTS = re.compile(r" __comment__.*", re.DOTALL)


def recognises(record: Record) -> bool:
    """The older JSON Lines export, with a label's id and its annotator in each annotation."""
    annotations = record.get("annotations")
    if not ("text" in record and isinstance(annotations, list) and annotations):
        return False
    if "label" in record:
        return False  # doccano writes none, so this is someone's decision about the annotations.
    return isinstance(annotations[0], dict) and {"label", "user"} <= annotations[0].keys()


def read(records: list[Record]) -> Export:
    rows = []
    for record in records:
        by_user = defaultdict(list)
        for annotation in record.get("annotations") or []:
            if "start_offset" not in annotation:
                by_user[annotation["user"]].append(annotation["label"])
        rows.append(agreed_row(record, by_user.values()))
    note = "The labels are doccano's label ids; `labels` gives them names."
    return Export("doccano", rows, notes=(note,))


def fasttext_lines(text: str, lines: list[str]) -> list[str]:
    """Its fastText export is quoted like a CSV column, and ends each line with the comments."""
    if QUOTED_LINE.search(text):
        lines = [",".join(row) for row in csv.reader(io.StringIO(text.rstrip("\n")))]
    return [COMMENTS.sub("", line) for line in lines] if " __comment__" in text else lines
