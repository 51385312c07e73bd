"""fastText: labelled lines, and the output of `predict` and `predict-prob`."""

import re

from ..table import Table, as_text, table_of
from .doccano import fasttext_lines

PREFIX = "__label__"
LABEL = re.compile(r"(?<!\S)__label__(\S*)\s?")
LABELS_LAST = re.compile(r"^(?!__label__)(.*)\t(__label__[^\t]*)$")
PREDICTED = re.compile(r"__label__(\S+)(?: +([01]|[01]\.\d+|\d(?:\.\d+)?e-\d+)(?!\S))?\s*")
SUM_TOLERANCE = 0.02


def read_fasttext(source: str, text: str) -> Table:
    lines = [line.lstrip(" ") for line in fasttext_lines(text, text.rstrip("\n").split("\n"))]
    if not any(PREDICTED.sub("", line).strip() for line in lines):
        return _predictions(source, lines)
    labels_first = [LABELS_LAST.sub(r"\2\t\1", line) for line in lines] if "\t" in text else lines
    if tabbed := _tab_ends_labels(labels_first):
        lines = labels_first
    labels, texts = [], []
    for line in lines:
        if tabbed and line.startswith(PREFIX) and "\t" in line:
            head, _, line = line.partition("\t")
            found = [name.strip() for name in head.split(PREFIX)[1:]]
        else:
            found = []
        labels.append(as_text(list(dict.fromkeys(found + LABEL.findall(line)))))
        texts.append(LABEL.sub("", line).strip("\t"))
    return table_of(source, "fasttext", {"label": labels, "text": texts}, unit="line")


def _tab_ends_labels(lines: list[str]) -> bool:
    """Whether what comes before a tab is labels, which may hold spaces, and not a title."""
    labelled = [line for line in lines if line.startswith(PREFIX)]
    heads = [line.partition("\t")[0] for line in labelled if "\t" in line]
    if 2 * len(heads) <= len(labelled):
        return False
    bare = sum(not LABEL.sub("", head).strip() for head in heads)
    return 2 * len(set(heads)) <= len(heads) or 4 * bare >= len(heads)


def _predictions(source: str, lines: list[str]) -> Table:
    """The best label comes first. Probabilities are kept if each line has the whole of them."""
    ranked = [dict(PREDICTED.findall(line)) for line in lines]
    columns = {"prediction": [next(iter(row), "") for row in ranked]}
    scores = [{name: min(float(p or 0), 1) for name, p in row.items()} for row in ranked]
    if all(len(row) > 1 and abs(sum(row.values()) - 1) <= SUM_TOLERANCE for row in scores):
        for name in dict.fromkeys(name for row in scores for name in row):
            columns[f"p_{name}"] = [str(row.get(name, 0)) for row in scores]
    return table_of(source, "fasttext", columns, unit="line")
