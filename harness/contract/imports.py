"""Imports the user's own files, each with the modules that lie beside it.

Classifiers are kept apart by their worker processes. This serves the code that must share one:
the plugin files of the main process, and a model with a preprocessing step from another folder.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from ..support.digests import digest
from ..support.sources import is_library

Modules = dict[str, ModuleType]


@dataclass
class _SetAside:
    """What the code of some folders has imported, while those are not on the path."""

    folders: list[Path]
    """With those that the code added to the path."""
    modules: Modules = field(default_factory=dict)


_undo = ExitStack()
_first: list[list[Path]] = []
_for_good: list[Path] = []
_set_aside: dict[tuple[Path, ...], _SetAside] = {}


def import_file(path: Path, name: str | None = None) -> ModuleType:
    """Import a file, once for each content, and as `name` if that is given."""
    source = path.read_bytes()
    name = name or _importable_name(path) or f"{path.stem}_{digest(str(path), source)[:8]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        _undo.callback(sys.modules.pop, name, None)
        try:
            # Not through importlib: its bytecode cache misses an edit made within the second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _importable_name(path: Path) -> str | None:
    """In a worker, a file has the name by which the processes that it starts can import it."""
    if not (_for_good and path.stem.isidentifier()):
        return None
    if path.stem in sys.modules:
        file = getattr(sys.modules[path.stem], "__file__", None)
    else:
        file = getattr(PathFinder.find_spec(path.stem, list(map(str, _for_good))), "origin", None)
    return path.stem if file == str(path) else None


def put_first(folders: Sequence[Path]) -> None:
    """From now on, `import` looks in these folders first, as it does in a script's."""
    _for_good[:0] = folders
    _first.append(list(folders))
    sys.path[:0] = map(str, folders)
    _take_modules(folders)


@contextmanager
def importing_from(folders: Sequence[Path]) -> Iterator[None]:
    """As `put_first`, until the block ends."""
    if not folders or (_first and _first[-1][: len(folders)] == list(folders)):
        yield
        return
    own = _set_aside.setdefault(tuple(folders), _SetAside(list(folders)))
    path, loaded = list(sys.path), dict(sys.modules)
    _first.append(list(folders))
    sys.path[:0] = map(str, own.folders)
    _take_modules(own.folders)
    sys.modules.update(own.modules)
    try:
        yield
    finally:
        added = [Path(entry).resolve() for entry in sys.path if entry not in path]
        added = [entry for entry in added if entry not in own.folders and not is_library(entry)]
        own.folders[:0] = added
        taken = _take_modules(own.folders)
        own.modules = {name: m for name, m in taken.items() if m is not loaded.get(name)}
        sys.modules.update({name: m for name, m in loaded.items() if name not in sys.modules})
        sys.path[:] = path + [e for e in sys.path if e not in path and is_library(Path(e))]
        _first.pop()
    for name in sorted(taken.keys() - own.modules.keys()):
        if "." not in name and (place := _place_of(name)) not in added and not is_library(place):
            raise ImportError(
                f"It adds a folder with a module {name!r} to sys.path, but this process already "
                f"has one from {place}. Rename one of the two."
            )


def keep_importable(folders: Sequence[Path]) -> None:
    """For code that this process may call at any time. Its folders cannot shadow a library."""
    own = _set_aside.get(tuple(folders), _SetAside(list(folders)))
    if new := [folder for folder in own.folders if str(folder) not in sys.path]:
        sys.path += map(str, new)
        _undo.callback(_drop, new)
    for name, module in own.modules.items():
        if name not in sys.modules and name not in sys.stdlib_module_names:
            sys.modules[name] = module
            _undo.callback(sys.modules.pop, name, None)


def forget_modules() -> None:
    """Undo this module's imports, so that the next run reads the files as they then are."""
    _undo.close()
    _set_aside.clear()


@contextmanager
def fresh_modules() -> Iterator[None]:
    """Forgets what was imported before the block, and what was within it if it fails."""
    forget_modules()
    try:
        yield
    except BaseException:
        forget_modules()
        raise


def _drop(folders: list[Path]) -> None:
    _take({name for name in _shadowed(folders) if _place_of(name) in folders})
    sys.path[:] = [entry for entry in sys.path if Path(entry) not in folders]


def _take_modules(folders: Sequence[Path]) -> Modules:
    """Unload each module that has a namesake in one of the folders."""
    return _take(_shadowed(folders))


def _take(tops: set[str]) -> Modules:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] in tops}


def _place_of(name: str) -> Path:
    """The entry of the path that a loaded top-level module came from."""
    module = sys.modules[name]
    return Path(next(iter(getattr(module, "__path__", ())), module.__file__ or "")).parent.resolve()


def _shadowed(folders: Sequence[Path]) -> set[str]:
    names = {path.stem for folder in folders for path in folder.glob("*")}
    return {name for name in names & sys.modules.keys() if _is_shadowed(name, folders)}


def _is_shadowed(name: str, folders: Sequence[Path]) -> bool:
    loaded = getattr(sys.modules[name], "__spec__", None)
    found = PathFinder.find_spec(name, list(map(str, folders)))
    if not loaded or not found or name in ("harness", "__main__"):
        return False
    # As in a script, a plain folder gives way to a package, and any file to a built-in module.
    return loaded.origin is None or (loaded.has_location and found.has_location)
