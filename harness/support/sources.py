"""Finds the source files of the user's code by reading it, and never by importing it."""

import ast
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def is_library(path: Path) -> bool:
    """Whether it lies among the installed packages or in the standard library."""
    return not LIBRARY_FOLDERS.isdisjoint(path.parts) or path.is_relative_to(STANDARD_LIBRARY)


def loaded_own_modules() -> dict[str, Path]:
    """By name, the source file of each module in this process that is not of a library."""
    return {
        name: Path(file)
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and module.__name__ == name
        and name.partition(".")[0] not in ("harness", "__main__")
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and _is_own_file(file)
    }


@cache
def _is_own_file(file: str) -> bool:
    return not is_library(Path(file))


def find_module(name: str, folders: Sequence[Path]) -> ModuleSpec | None:
    """What `import name` would load with `folders` first on the path."""
    top, *parts = name.split(".")
    spec = PathFinder.find_spec(top, [*map(str, folders), *sys.path])
    if top.isidentifier() and top != "__main__" and not (spec and spec.has_location):
        # It may be built in, or installed for development. Only a dotted name imports anything.
        installed = getattr(sys.modules.get(top), "__spec__", None) or _installed(top)
        spec = installed if installed and installed.origin else spec or installed
    for part in parts:
        if spec and spec.submodule_search_locations is not None:
            spec = PathFinder.find_spec(part, list(spec.submodule_search_locations))
    return spec


def _installed(top: str) -> ModuleSpec | None:
    return None if top in sys.modules else importlib.util.find_spec(top)


def own_sources(start: Path | str, folders: Sequence[Path]) -> dict[str, Path]:
    """By module name: a file or module, and the user's modules that it imports, lazily too.

    Those are the modules of its own package, and any that is not of an installed library.
    """
    package = None if isinstance(start, Path) else start.partition(".")[0]
    found = {start.name: start} if isinstance(start, Path) else {}
    waiting = list(_imports(start, "") if isinstance(start, Path) else _with_parents(start))
    tried = set()
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in tried or top == "harness":
            continue
        tried.add(name)
        spec = find_module(name, folders)
        if not spec or not spec.has_location or spec.name != name.rpartition(".")[2]:
            continue
        file = Path(str(spec.origin))
        if (top == package or not is_library(file)) and file not in found.values():
            found[name] = file
            waiting += _imports(file, name if file.stem == "__init__" else name.rpartition(".")[0])
    return dict(sorted(found.items()))


def _imports(file: Path, package: str) -> Iterator[str]:
    for name in imported_names(file.read_bytes()) if file.suffix == ".py" else ():
        try:
            yield from _with_parents(importlib.util.resolve_name(name, package))
        except ImportError:
            continue  # It will fail where it runs, with a traceback.


@lru_cache(maxsize=1024)
def imported_names(source: bytes) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return []
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            prefix = "." * node.level + (f"{node.module}." if node.module else "")
            names += [prefix + alias.name for alias in node.names]
    return names


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
