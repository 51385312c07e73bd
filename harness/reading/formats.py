"""Finds a source's format and reads it into a `Table`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..support.errors import UserError
from . import lines
from .columnar import read_columnar, read_frame
from .decoding import as_utf8, read_bytes, suffix_of, unzipped
from .delimited import NO_SEPARATOR, find_separator, read_delimited
from .exports import from_flat
from .exports.fasttext import read_fasttext
from .folders import read_folder
from .records import read_json
from .settings import Column, FileSettings, PairedFiles
from .sheets import read_workbook
from .table import Table
from .unsupported import BY_SUFFIX, refuse_unsupported

SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "feather",
    b"PK\x03\x04": "xlsx",
    b"\xd0\xcf\x11\xe0": "xlsx",
}
SUFFIXES = {
    **{f".{name}": name for name in ("csv", "tsv", "json", "jsonl", "parquet", "feather", "xlsx")},
    ".tab": "tsv",
    ".ndjson": "jsonl",
    ".arrow": "feather",
}
JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')


def read_table(
    source: Any,
    settings: FileSettings | None = None,
    wanted: Sequence[Column] = (),
    name: str = "The DataFrame",
    labelled: bool = False,
) -> Table:
    """Read any file, folder or DataFrame as columns of text, without its empty rows.

    Args:
        source: A path, `PairedFiles`, or a pandas, Polars or Arrow table.
        settings: The format, dialect and encoding, where they are not to be detected.
        wanted: Columns that the caller expects, which help to find the header.
        name: What messages call a DataFrame.
        labelled: Whether labels are expected, so that a folder's loose files may be classes.
    """
    settings = settings or FileSettings()
    if isinstance(source, PairedFiles):
        table = lines.read_paired(source, settings.encoding)
    elif not isinstance(source, str | Path):
        table = read_frame(name, source)
    elif Path(source).is_dir():
        table = read_folder(Path(source), settings, labelled)
    else:
        table = _read_file(Path(source), settings, wanted)
    encoding = table.details.get("encoding", "utf-8")
    if settings.encoding is None and not re.fullmatch(r"utf-[\w-]+", encoding):
        table = table.noting(f"The encoding was detected as {encoding}; `encoding` sets another.")
    return from_flat(table.without_blanks())


def _read_file(path: Path, settings: FileSettings, wanted: Sequence[Column]) -> Table:
    paired = suffix_of(path) == ".txt" and not settings.format
    if paired and (labels := lines.labels_file_of(path)):
        return lines.read_paired(PairedFiles(text=path, labels=labels), settings.encoding)
    suffix, data = suffix_of(path), read_bytes(path)
    if suffix not in BY_SUFFIX:
        suffix, data = unzipped(path, data)
    if not settings.format:
        refuse_unsupported(path, suffix, data)
    if not data or data.isspace():
        raise UserError(f"{path} is empty.")
    by_signature = next(
        (kind for start, kind in SIGNATURES.items() if data.startswith(start)), None
    )
    kind = settings.format or by_signature or SUFFIXES.get(suffix)
    if kind == "xlsx":
        return read_workbook(str(path), data, settings, wanted)
    if kind in ("parquet", "feather"):
        return read_columnar(str(path), kind, data)
    data, encoding = as_utf8(path, data, settings.encoding)
    table = _read_text(str(path), data, kind, settings, wanted)
    return replace(table, details={"encoding": encoding, **table.details})


def _read_text(
    source: str, data: bytes, kind: str | None, settings: FileSettings, wanted: Sequence[Column]
) -> Table:
    if not (settings.format or settings.separator):
        if kind is None:
            kind = "json" if JSON_START.match(data) else lines.line_format(data, False)
        elif kind in ("csv", "tsv"):
            kind = lines.line_format(data, True) or kind
    if kind in ("json", "jsonl"):
        return read_json(source, data, settings.header, wanted)
    if kind in lines.LABEL_SEPARATORS:
        return lines.read_label_first(source, data, kind)
    if kind == "fasttext":
        return read_fasttext(source, data.decode())
    if kind == "lines":
        return lines.read_lines(source, data, settings.header, wanted)
    usual = {"csv": ",", "tsv": "\t"}.get(kind or "")
    separator = settings.separator or find_separator(data, usual, wanted)
    if separator or kind:
        return read_delimited(source, data, separator or NO_SEPARATOR, settings, wanted)
    return lines.read_lines(source, data, settings.header, wanted)
