"""Content digests, of which cache keys are made."""

import ast
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from .pickling import dumps_as_it_stands


def digest(*parts: Any) -> str:
    """A hex digest, for a cache key.

    Args:
        *parts: Plain values, arrays, options and dataclasses. A `Path` stands for its content.
    """
    state = hashlib.sha256()
    for chunk in _chunks(parts):
        state.update(len(chunk).to_bytes(8, "little"))
        state.update(chunk)
    return state.hexdigest()[:32]


def _chunks(value: Any) -> Iterator[bytes]:
    if isinstance(value, bytes):
        yield from (b"bytes", value)
    elif isinstance(value, Path):
        yield from (b"path", _path_digest(value).encode())
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, BaseModel):
        yield from _chunks(dict(value))
    elif is_dataclass(value):
        yield from _chunks({f.name: getattr(value, f.name) for f in fields(value) if f.compare})
    elif isinstance(value, Mapping):
        yield b"mapping"
        yield from _chunks(list(value.items()))
    elif isinstance(value, set | frozenset):
        yield b"set"
        yield from _chunks(sorted(map(digest, value)))
    elif isinstance(value, list | tuple | np.ndarray):
        yield from _sequence_chunks(value)
    else:
        yield json.dumps(value, default=_describe).encode()


def _sequence_chunks(items: Any) -> Iterator[bytes]:
    yield f"list of {len(items)}".encode()
    try:
        joined = "".join(items)
    except TypeError:
        for item in items:
            yield from _chunks(item)
    else:
        yield np.fromiter(map(len, items), np.int64, len(items)).tobytes()
        yield joined.encode("utf-8", "surrogatepass")


def _describe(value: Any) -> Any:
    """What stands for a value that JSON lacks. An object is its pickle, which is never loaded."""
    if isinstance(value, np.generic):
        return value.item()
    return hashlib.sha256(dumps_as_it_stands(value)).hexdigest()


def files_in(folder: Path) -> list[Path]:
    """Every file below `folder`, through links too, less hidden ones and bytecode."""
    return _walk(folder, lambda path: path.name.startswith("."))


def all_files_in(folder: Path) -> list[Path]:
    """As `files_in`, with hidden files too, but for the folders that tools keep for themselves."""
    return _walk(folder, _belongs_to_a_tool)


def _belongs_to_a_tool(path: Path) -> bool:
    """A hidden repository, virtual environment or cache (https://bford.info/cachedir)."""
    marks = ("pyvenv.cfg", "CACHEDIR.TAG")
    hidden = path.name.startswith(".")
    return path.name == ".git" or (hidden and any((path / mark).exists() for mark in marks))


def _walk(folder: Path, skipped: Callable[[Path], bool]) -> list[Path]:
    files: list[Path] = []
    for path in filterfalse(skipped, sorted(folder.glob("*"))):
        if path.is_file():
            files.append(path)
        elif path.name != "__pycache__" and not _leads_back(path):
            files += _walk(path, skipped)
    return files


def _leads_back(path: Path) -> bool:
    return path.is_symlink() and any(path.resolve() == above.resolve() for above in path.parents)


def _path_digest(path: Path) -> str:
    if path.is_dir():
        return digest({file.relative_to(path).as_posix(): file for file in all_files_in(path)})
    return file_digest(path)


def file_digest(path: Path) -> str:
    """The file's SHA-256. A large one is read once for as long as it stays untouched."""
    status = path.stat()
    if status.st_size < 1 << 20:
        return _read_digest.__wrapped__(path)
    return _read_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1024)
def _read_digest(path: Path, *_stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(file: str | Path) -> str:
    """A digest of a Python file and of all that it imports relatively, lazily too.

    Args:
        file: The file's path, usually `__file__`.
    """
    sources: dict[Path, bytes] = {}
    waiting = [Path(file).resolve()]
    while waiting:
        path = waiting.pop()
        if path not in sources:
            sources[path] = path.read_bytes()
            waiting += _relative_imports(path, sources[path])
    return digest(sorted(sources.values()))


@lru_cache(maxsize=1024)
def _relative_imports(path: Path, source: bytes) -> list[Path]:
    found = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for module in (base, *(base / alias.name for alias in node.names)):
                found += [module.with_suffix(".py"), module / "__init__.py"]
    # A package with lazy exports lists its imports in a stub.
    found.append(path.with_suffix(".pyi"))
    return [candidate for candidate in found if candidate.is_file()]
