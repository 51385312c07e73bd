"""Writes rows in each format with other libraries than the reader's, and loads them again."""

import csv
import gzip
import json

import pandas as pd

from harness.suite.datasets import load_dataset

TEXTS = [
    "good, very good indeed",
    "a bad film overall",
    'she said "wow" at the café',
    "so dull and slow",
    "fine; I liked it",
    "not worth the money",
    "a lovely evening out",
    "terrible from start to end",
]
LABELS = ["positive", "negative"] * 4
ROWS = list(zip(TEXTS, LABELS, strict=True))


def frame(rows=ROWS):
    return pd.DataFrame(rows, columns=["text", "label"])


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def as_csv(rows=ROWS, **options):
    return frame(rows).to_csv(**{"index": False, "lineterminator": "\n", **options})


def jsonl(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def task(text, *answers, **more):
    """A Label Studio task. An answer of None is a cancelled annotation."""
    annotations = [
        {
            "was_cancelled": answer is None,
            "result": [{"from_name": "mood", "value": {"choices": answer}}] if answer else [],
        }
        for answer in answers
    ]
    return {"id": 1, "data": {"text": text}, "annotations": annotations, **more}


def _pandas(name, method, **options):
    def save(folder, rows):
        getattr(frame(rows), method)(folder / name, **options)
        return folder / name

    return save


def _lines(name, line):
    return lambda folder, rows: write(folder / name, "".join(line.format(*row) for row in rows))


def _paired(folder, rows):
    text = _lines("sentences", "{0}\n")(folder, rows)
    return {"text": text, "labels": _lines("answers", "{1}\n")(folder, rows)}


def _folders(folder, rows):
    for number, (text, label) in enumerate(rows):
        write(folder / "classes" / label / f"{number}.txt", text)
    return folder / "classes"


def _label_studio(folder, rows):
    return write(folder / "export.json", json.dumps([task(text, [label]) for text, label in rows]))


ANY_TEXT = {
    "csv": _pandas("a.csv", "to_csv", index=False),
    "csv with index": _pandas("a.csv", "to_csv"),
    "csv all quoted": _pandas("a.csv", "to_csv", index=False, quoting=csv.QUOTE_ALL),
    "semicolons": _pandas("a.csv", "to_csv", index=False, sep=";"),
    "tsv": _pandas("a.tsv", "to_csv", index=False, sep="\t"),
    "csv.gz": lambda folder, rows: write(folder / "a.csv.gz", gzip.compress(as_csv(rows).encode())),
    **{
        f"json {orient}": _pandas("a.json", "to_json", orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "jsonl": _pandas("a.jsonl", "to_json", orient="records", lines=True, force_ascii=False),
    "jsonl.gz": _pandas("a.jsonl.gz", "to_json", orient="records", lines=True),
    "parquet": _pandas("a.parquet", "to_parquet"),
    "feather": _pandas("a.feather", "to_feather"),
    "xlsx": _pandas("a.xlsx", "to_excel", index=False),
    "label studio": _label_studio,
    "folders": _folders,
    "frame": lambda folder, rows: frame(rows),
}
ONE_LINE = {
    "pipes": _lines("a.txt", "{1} ||| {0}\n"),
    "fasttext": _lines("a.train", "__label__{1} {0}\n"),
    "paired": _paired,
}
SAVERS = ANY_TEXT | ONE_LINE


def load(path=None, **options):
    return load_dataset("files", **({} if path is None else {"path": path}), **options)


def rows_in(dataset, split="test"):
    part = dataset.splits[split]
    return list(zip(part.texts, part.labels, strict=True))


def notes_of(dataset):
    return "\n".join(dataset.notes)
