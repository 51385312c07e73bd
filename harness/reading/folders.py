"""Folders: a subfolder for each class with a file for each text, or a file for each class."""

import mimetypes
import re
from dataclasses import replace
from pathlib import Path

from ..support.digests import files_in
from ..support.errors import UserError, listing
from ..wording import counted
from .decoding import as_utf8, read_bytes, suffix_of
from .limits import check_size
from .lines import labels_file_of, line_format
from .settings import SPLIT_SPELLINGS, FileSettings
from .table import Table, table_of

TABLES = (".csv", ".tsv", ".jsonl", ".parquet", ".arrow")
SYSTEM_FILES = {"thumbs.db", "desktop.ini"}
NOT_TEXT = ("image/", "audio/", "video/", "application/pdf", "application/zip", "application/vnd")
UNLABELLED = {"unsup", "unsupervised", "unlabeled", "unlabelled"}
DOCUMENTATION = re.compile(r"readme|licen[cs]e", re.IGNORECASE)
# Numbered files are documents, unless each has this many lines.
CLASS_FILE_LINES = 100


def read_folder(folder: Path, settings: FileSettings, labelled: bool) -> Table:
    """Only where labels are expected can `spam.txt` be a class, and not one unlabelled text."""
    everything = [path.relative_to(folder) for path in files_in(folder)]
    size = sum((folder / path).stat().st_size for path in everything)
    check_size(folder, size, size)
    by_split = _has_split_folders(everything)
    depth = 2 if by_split else int(any(len(path.parts) > 1 for path in everything))
    with_classes = {path.parts[0] for path in everything if len(path.parts) > depth}
    paths = [
        path
        for path in filter(_is_text, everything)
        # Loose files are rows only in a split that has no class folders.
        if len(path.parts) > depth or (len(path.parts) == 2 and path.parts[0] not in with_classes)
    ]
    tables = [str(p) for p in paths if suffix_of(p) in TABLES or labels_file_of(folder / p)]
    if tables:
        raise UserError(
            f"{folder} is read as a folder for each class with a file for each text, but holds "
            f"{listing(tables)}. Name a file, or each split's file, in place of the folder."
        )
    texts, encodings = {}, set()
    for path in paths:
        data, encoding = as_utf8(folder / path, read_bytes(folder / path), settings.encoding)
        texts[path] = data.rstrip(b"\n").decode()
        encodings.add(encoding)
    loose = not depth or not with_classes
    classes = _class_files(texts, labelled, settings.format == "lines") if loose else {}
    if settings.format != "lines":
        for path in classes:
            _check_class_file(folder, path, texts[path])
    table = _by_line(folder, texts, classes) if classes else _by_file(folder, texts, depth)
    if skipped := sorted(map(str, set(everything) - set(classes or paths))):
        note = f"Skipped {counted(len(skipped), 'file')}, not text or of no class: "
        table = table.noting(f"{note}{listing(skipped)}.")
    return replace(table, details={"encoding": ", ".join(sorted(encodings))})


def _is_text(path: Path) -> bool:
    kind = mimetypes.guess_type(path.name)[0] or ""
    return path.name.casefold() not in SYSTEM_FILES and not kind.startswith(NOT_TEXT)


def _has_split_folders(paths: list[Path]) -> bool:
    tops = {path.parts[0].casefold() for path in paths if len(path.parts) > 1}
    splits = tops & set(SPLIT_SPELLINGS)
    nested = any(len(path.parts) > 2 and path.parts[0].casefold() in splits for path in paths)
    return bool(splits) and (splits == tops - UNLABELLED or (nested and len(splits) > 1))


def _by_file(folder: Path, texts: dict[Path, str], depth: int) -> Table:
    """`depth` is 1 for `class/file`, and 2 for `split/class/file`."""
    columns = {"file": [path.as_posix() for path in texts], "text": list(texts.values())}
    classes = [path.parts[depth - 1] if 0 < depth < len(path.parts) else "" for path in texts]
    if depth:
        columns["label"] = ["" if name.casefold() in UNLABELLED else name for name in classes]
    if depth == 2:
        # IMDB's `train/unsup` is a split of its own.
        columns["split"] = [
            name if name.casefold() in UNLABELLED else path.parts[0]
            for name, path in zip(classes, texts, strict=True)
        ]
    return table_of(folder, "folder", columns, unit="file", metadata=frozenset({"file"}))


def _words(path: Path) -> list[str]:
    return re.split(r"[./_-]", path.as_posix())


def _class_files(texts: dict[Path, str], labelled: bool, by_line: bool) -> dict[Path, str]:
    """Each file's class, if files are classes: the words of its name that the others lack."""
    words = {path: _words(path) for path in texts if not DOCUMENTATION.search(path.name)}
    shared = set.intersection(*map(set, words.values())) if words else set()
    classes = {
        path: "_".join(w for w in own if w not in shared and w.casefold() not in SPLIT_SPELLINGS)
        for path, own in words.items()
    }
    if len(set(classes.values())) < 2 or "" in classes.values():
        return {}
    fewest = min(texts[path].count("\n") + 1 for path in classes)
    numbered = any(re.search(r"\d", name) for name in classes.values())
    suffixed = all(path.suffix == f".{name}" for path, name in classes.items())
    likely = (labelled or suffixed) and fewest >= (CLASS_FILE_LINES if numbered else 2)
    return classes if likely or by_line else {}


def _check_class_file(folder: Path, path: Path, text: str) -> None:
    """A file's name is not its class if the file has labels of its own."""
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    if line_format(text.encode(), False) or 2 * sum("\t" in line for line in lines) > len(lines):
        found = "a label or another field beside the text"
    elif 2 * len(set(lines)) < len(lines):
        found = "a few values repeated, as labels are"
    else:
        return
    raise UserError(
        f"{folder} is read as a file for each class, but the lines of {path} have {found}. Name a "
        'file, or each split\'s file, in place of the folder, or parallel files as { text = "...", '
        'labels = "..." }. If each file is a class after all, set `format` to "lines".'
    )


def _by_line(folder: Path, texts: dict[Path, str], classes: dict[Path, str]) -> Table:
    columns: dict[str, list[str]] = {"text": [], "label": [], "split": []}
    for path, name in classes.items():
        lines = [line for line in texts[path].split("\n") if line.strip()]
        split = next((word for word in _words(path) if word.casefold() in SPLIT_SPELLINGS), "")
        columns["text"] += lines
        columns["label"] += ["" if name.casefold() in UNLABELLED else name] * len(lines)
        columns["split"] += [split] * len(lines)
    if len(set(columns["split"])) == 1:
        del columns["split"]
    table = table_of(folder, "class files", columns)
    return table.noting("Each file is taken as a class, and each of its lines as a text.")
