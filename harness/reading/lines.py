"""Formats with a row to a line."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..support.errors import UserError
from ..wording import counted
from .decoding import as_utf8, read_bytes
from .names import is_common_name
from .settings import Column, PairedFiles
from .table import Table, name_key, table_of

LINE_FORMS = {"pipes": rb'^[^,;\t|"]*\t?\|\|\|', "fasttext": rb'(^"?|\s)__label__'}
# Under a name such as train.csv, a label must also be no field of a table.
FASTTEXT_WORD = re.compile(rb'(^"?|[^,;|] )__label__[^\s,;|"]+( |$)')
FASTTEXT_FIELD = re.compile(rb"__label__[^\s,;]+[,;](?!\s|__label__)")
# A first word that is a code, such as TREC's `LOC:city`, or a common label. Not `What` or `How`.
FIRST_WORD_LABEL = re.compile(
    rb"([+-]?\d{1,3}|[A-Za-z]+[:_][\w:]+|[A-Z]{3,}|(?i:pos|neg|positive|negative|neutral|spam|ham))"
    rb" [^\t]+"
)
LABEL_SEPARATORS = {"pipes": "|||", "prefixed": " "}


def split_lines(data: bytes) -> list[str]:
    # Not `splitlines`, which also breaks at U+2028, U+0085 and other characters that texts hold.
    return data.rstrip(b"\n").decode().split("\n")


def line_format(data: bytes, named_as_table: bool) -> str | None:
    """`pipes`, `fasttext` or `prefixed`, if the lines have that form."""
    top = [line for line in data[: 1 << 16].split(b"\n")[:50] if line.strip()]
    if sum(bool(FASTTEXT_FIELD.match(line)) for line in top) > len(top) / 4:
        return None
    if named_as_table:
        marked = [bool(FASTTEXT_WORD.search(line)) for line in top]
        return "fasttext" if sum(marked) > len(top) / 2 and marked[0] else None
    for name, form in LINE_FORMS.items():
        if sum(bool(re.search(form, line)) for line in top) > len(top) / 2:
            return name
    return "prefixed" if _starts_with_labels(data) else None


def _starts_with_labels(data: bytes) -> bool:
    labels, padded = Counter[bytes](), 0
    for line in filter(None, map(bytes.strip, io.BytesIO(data))):
        if not (match := FIRST_WORD_LABEL.fullmatch(line)):
            return False
        labels[match[1]] += 1
        padded += line[match.end(1) + 1] in b",;|"
    return 2 <= len(labels) <= labels.total() / 2 and padded < labels.total() / 2


def read_lines(source: str, data: bytes, header: bool | None, wanted: Sequence[Column]) -> Table:
    lines = split_lines(data)
    first = name_key(lines[0])
    if header is None:
        usual = is_common_name(first) and "_" not in first
        header = (usual or first in wanted) and lines.count(lines[0]) == 1
    if not header:
        return table_of(source, "lines", {"1": lines}, unit="line", header=False)
    places = np.arange(2, len(lines) + 1)
    table = table_of(source, "lines", {lines[0].strip(): lines[1:]}, unit="line", places=places)
    return table.noting("Line 1 is taken as the header; `header = false` makes it data.")


def read_label_first(source: str, data: bytes, kind: str) -> Table:
    """`label ||| text`, or a label, a space and the text."""
    separator = LABEL_SEPARATORS[kind]
    labels, texts = [], []
    for number, line in enumerate(split_lines(data), 1):
        label, found, text = line.lstrip(" ").partition(separator)
        if line.strip() and not found:
            raise UserError(
                f"{source}, line {number:,}: expected a label, {separator!r} and the text, not "
                f"{line[:60]!r}. Fix or remove the line."
            )
        if number == 1 and (name_key(label), name_key(text)) == ("label", "text"):
            label = text = ""
        labels.append(label)
        texts.append(text.removeprefix("\t"))
    return table_of(source, kind, {"label": labels, "text": texts}, unit="line")


def labels_file_of(path: Path) -> Path | None:
    """`train_labels.txt`, if it lies beside `train_text.txt`."""
    for word in ("labels", "label"):
        name = re.sub(r"(?<![a-z])texts?(?![a-z])", word, path.name)
        if name != path.name and path.with_name(name).is_file():
            return path.with_name(name)
    return None


def read_paired(files: PairedFiles, encoding: str | None) -> Table:
    data, found = as_utf8(files.text, read_bytes(files.text), encoding)
    labels = split_lines(as_utf8(files.labels, read_bytes(files.labels), encoding)[0])
    texts = data.decode().removesuffix("\n").split("\n")
    # Blank lines at the end are empty texts only as far as there are labels for them.
    while len(texts) > len(labels) and not texts[-1].strip():
        texts.pop()
    if len(texts) != len(labels):
        raise UserError(
            f"{files.text} has {counted(len(texts), 'line')}, but {files.labels} has "
            f"{len(labels):,}. Each needs a line for each row; look for a line break in a text."
        )
    columns = {"label": labels, "text": texts}
    table = table_of(files.text, "paired", columns, unit="line", details={"encoding": found})
    return table.noting(f"The labels are the lines of {files.labels.name}.")
