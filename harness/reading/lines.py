"""Formats with a row to a line, or a row to a file."""

import mimetypes
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..support.digests import files_in
from ..support.errors import UserError, listing
from ..wording import counted
from .columns import is_common_name
from .decoding import as_utf8, read_bytes, suffix_of
from .limits import check_size
from .settings import SPLIT_SPELLINGS, Column, PairedFiles
from .table import Table, as_text, name_key, table_of

FASTTEXT = re.compile(r"(?<!\S)__label__(\S*)\s?")
LINE_FORMS = {"pipes": rb'^[^,;\t|"]*\t?\|\|\|', "fasttext": rb"(^|\s)__label__"}
TABLES = (".csv", ".tsv", ".jsonl", ".parquet", ".arrow")
SYSTEM_FILES = {"thumbs.db", "desktop.ini"}
NOT_TEXT = ("image/", "audio/", "video/", "application/pdf", "application/zip", "application/vnd")


def split_lines(data: bytes) -> list[str]:
    # Not `splitlines`, which also breaks at U+2028, U+0085 and other characters that texts hold.
    return data.rstrip(b"\n").decode().split("\n")


def line_format(data: bytes) -> str | None:
    """`pipes` or `fasttext`, if most of the first lines have that form."""
    top = [line for line in data[: 1 << 16].split(b"\n")[:50] if line.strip()]
    for name, form in LINE_FORMS.items():
        if sum(bool(re.search(form, line)) for line in top) > len(top) / 2:
            return name
    return None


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


def read_pipes(source: str, data: bytes) -> Table:
    labels, texts = [], []
    for number, line in enumerate(split_lines(data), 1):
        label, bars, text = line.partition("|||")
        if line.strip() and not bars:
            raise UserError(
                f"{source}, line {number:,}: expected `label ||| text`, not {line[:60]!r}. "
                "Fix or remove the line."
            )
        if number == 1 and (name_key(label), name_key(text)) == ("label", "text"):
            label = text = ""
        labels.append(label)
        texts.append(text.removeprefix("\t"))
    return table_of(source, "pipes", {"label": labels, "text": texts}, unit="line")


def read_fasttext(source: str, data: bytes) -> Table:
    lines = split_lines(data)
    labels = [as_text(list(dict.fromkeys(FASTTEXT.findall(line)))) for line in lines]
    texts = [FASTTEXT.sub("", line) for line in lines]
    return table_of(source, "fasttext", {"label": labels, "text": texts}, unit="line")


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


def read_folder(folder: Path, encoding: str | None) -> Table:
    """`class/file`, `split/class/file`, or unlabelled files."""
    everything = [path.relative_to(folder) for path in files_in(folder)]
    size = sum((folder / path).stat().st_size for path in everything)
    check_size(folder, size, size)
    tops = {path.parts[0].casefold() for path in everything if len(path.parts) > 1}
    by_split = bool(tops) and tops <= set(SPLIT_SPELLINGS)
    depth = 2 if by_split else min(len(tops), 1)
    with_classes = {path.parts[0] for path in everything if len(path.parts) > depth}
    paths = [
        path
        for path in filter(_is_text, everything)
        # Loose files are rows only in a split that has no class folders.
        if len(path.parts) > depth or (len(path.parts) == 2 and path.parts[0] not in with_classes)
    ]
    tables = [
        str(path) for path in paths if suffix_of(path) in TABLES or labels_file_of(folder / path)
    ]
    if tables:
        raise UserError(
            f"{folder} is read as a folder for each class with a file for each text, but holds "
            f"{listing(tables)}. Name a file, or each split's file, in place of the folder."
        )
    decoded = [as_utf8(folder / path, read_bytes(folder / path), encoding) for path in paths]
    columns = {
        "file": [path.as_posix() for path in paths],
        "text": [data.rstrip(b"\n").decode() for data, _ in decoded],
    }
    if depth:
        columns["label"] = [
            path.parts[depth - 1] if len(path.parts) > depth else "" for path in paths
        ]
    if by_split:
        columns["split"] = [path.parts[0] for path in paths]
    encodings = ", ".join(sorted({found for _, found in decoded}))
    table = table_of(folder, "folder", columns, unit="file", details={"encoding": encodings})
    if skipped := sorted(map(str, set(everything) - set(paths))):
        note = f"Skipped {counted(len(skipped), 'file')}, not text or in no class's folder: "
        table = table.noting(f"{note}{listing(skipped)}.")
    return table


def _is_text(path: Path) -> bool:
    kind = mimetypes.guess_type(path.name)[0] or ""
    return path.name.casefold() not in SYSTEM_FILES and not kind.startswith(NOT_TEXT)
