"""Drafts a short, commented suite for the user's files."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from ..support.errors import UserError, listing
from .assembly import Reading, read_splits
from .columns import no_labels_error
from .inferred import FIXED_COLUMNS
from .lines import labels_file_of
from .settings import SPLIT_SPELLINGS, FileSettings, RowSettings
from .table import Table


@dataclass(frozen=True)
class Draft:
    path: Path
    text: str
    reading: Reading


def draft(
    paths: list[Path],
    rows: RowSettings,
    files: FileSettings,
    baselines: Mapping[str, str],
    out: Path | None = None,
) -> Draft:
    """A suite for files that have been read without error. `baselines` are names and summaries."""
    sources = _by_split(paths)
    reading = read_splits(sources, rows, files, by_column="path" in sources)
    table, labels = next(iter(reading.tables.values())), reading.dataset.labels
    if not labels:
        raise no_labels_error(table)
    if len(labels) == 1:
        raise UserError(f"{table.source} needs two or more classes, and has only {labels[0]!r}.")
    name = _name(list(sources.values()))
    out = out or Path(f"{name}.toml")
    keys = {split: _relative(path, out.parent) for split, path in sources.items()}
    usual = {key: value for key, value in keys.items() if key in ("path", "train", "dev", "test")}
    others = [f"splits.{_pair(key, value)}" for key, value in keys.items() if key not in usual]
    lines = [
        _pair("name", name),
        '# metrics = ["macro_f1", "accuracy"]  # the first one ranks',
        "",
        f"[datasets.{name}]  # `harness list files` shows every option",
        *(_pair(*item) for item in {"plugin": "files", **usual}.items()),
        *others,
        *(_pair(*item) for item in _columns(reading, rows).items()),
        *(_pair(*item) for item in files.model_dump(exclude_none=True).items()),
        '# group = "customer"  # a column whose rows must stay on one side of a split',
        *(f"\n# {summary}\n[classifiers.{plugin}]" for plugin, summary in baselines.items()),
        "",
        "# Your own model: a function from a list of texts to labels, or a scikit-learn pipeline.",
        '# [classifiers.mine]\n# plugin = "python"\n# object = "my_model.py:predict"',
    ]
    return Draft(out, "\n".join(lines) + "\n", reading)


def _by_split(paths: list[Path]) -> dict[str, Path]:
    """Each file under the split that its name or folder says, train first."""
    labels = set(map(labels_file_of, paths))
    paths = [path for path in dict.fromkeys(paths) if path not in labels]
    if len(paths) == 1:
        return {"path": paths[0]}
    found: dict[str, Path] = {}
    for path in paths:
        named = _splits_in(path.name) or _splits_in(path.resolve().parent.name)
        name = named.pop() if len(named) == 1 else _slug(_stem(path))
        name = _slug(_stem(path)) if name in found and name != "train" else name
        if name in found:
            raise UserError(f"Both {found[name]} and {path} would be {name!r}. Rename one.")
        found[name] = path
    if "train" not in found:
        raise UserError(
            f"Cannot tell which of {listing(map(str, paths))} to train on. Put train, dev and test "
            "in the files' names as words, as in my_train.csv, or give one file to be divided."
        )
    return {"train": found["train"], **found}


def _splits_in(name: str) -> set[str]:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return {SPLIT_SPELLINGS[word.lower()] for word in words if word.lower() in SPLIT_SPELLINGS}


def _stem(path: Path) -> str:
    return path.resolve().name.partition(".")[0]


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_") or "data"


def _name(paths: list[Path]) -> str:
    """`tickets` for tickets.csv or tickets_train.csv; for a bare train.csv, its folder's name."""
    words = [word for word in _slug(_stem(paths[0])).split("_") if word not in SPLIT_SPELLINGS]
    if words in ([], ["text"]):
        return _slug(paths[0].resolve().parent.name)
    return "_".join(words)


def _relative(path: Path, folder: Path) -> str:
    """The path from the suite's folder, unless it was given in full and lies elsewhere."""
    if path.is_absolute() and not path.is_relative_to(folder.resolve()):
        return path.as_posix()
    return Path(os.path.relpath(path, folder.resolve())).as_posix()


def _columns(reading: Reading, asked: RowSettings) -> dict[str, Any]:
    """The columns chosen, where one entry serves all files; the rest are inferred again."""
    tables, chosen = list(reading.tables.values()), list(reading.columns.values())
    table, first = tables[0], chosen[0]

    def written(name: str) -> str | int:
        return name if table.header else int(name)

    keys: dict[str, Any] = {}
    alike = len({(one.header, c.text) for one, c in zip(tables, chosen, strict=True)}) == 1
    if asked.text or (alike and table.format not in FIXED_COLUMNS):
        texts = list(asked.text or map(written, first.text))
        keys["text"] = texts if len(texts) > 1 else texts[0]
    alike = alike and all(columns.label in (first.label, None) for columns in chosen)
    if asked.label or (alike and first.label and table.format not in FIXED_COLUMNS):
        keys["label"] = asked.label or written(str(first.label))
    if first.split and len(tables) == 1:
        keys["split"] = first.split
    if all(_has_ids(one) for one in tables):
        keys["id"] = table.find("id")
    return keys


def _has_ids(table: Table) -> bool:
    name = table.find("id")
    return name is not None and len(set(table.keys(name)) - {""}) == len(table)


def _pair(key: str, value: Any) -> str:
    return tomli_w.dumps({key: value}).strip()
