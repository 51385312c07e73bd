"""Imports the user's own files, each with the modules that lie beside it.

Classifiers are kept apart by their worker processes. This serves the code that must share one:
the plugin files of the main process, and a model with a preprocessing step from another folder.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from ..support.digests import digest

Modules = dict[str, ModuleType]
_undo = ExitStack()
_first: list[Path] = []
# What was imported from each list of folders, while those are not on the path.
_set_aside: dict[tuple[Path, ...], Modules] = {}


def import_file(path: Path, name: str | None = None) -> ModuleType:
    """Import a file, once for each content, and as `name` if that is given."""
    source = path.read_bytes()
    name = name or f"{path.stem}_{digest(str(path), source)[:8]}"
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


def put_first(folders: Sequence[Path]) -> Modules:
    """Make `import` look in these folders first, as in a script's. Returns what they shadow."""
    _first[:0] = folders
    sys.path[:0] = map(str, folders)
    return _take_modules(folders)


@contextmanager
def importing_from(folders: Sequence[Path]) -> Iterator[None]:
    """As `put_first`, until the block ends."""
    if not folders or _first[: len(folders)] == list(folders):
        yield
        return
    shadowed = put_first(folders)
    sys.modules.update(_set_aside.get(tuple(folders), {}))
    try:
        yield
    finally:
        _set_aside[tuple(folders)] = _take_modules(folders)
        sys.modules.update(shadowed)
        del _first[: len(folders)]
        for entry in set(map(str, folders)).intersection(sys.path):
            sys.path.remove(entry)


def keep_importable(folders: Sequence[Path]) -> None:
    """For code that this process may call at any time. Its folders cannot shadow a library."""
    if new := [folder for folder in folders if str(folder) not in sys.path]:
        sys.path += map(str, new)
        _undo.callback(_drop, new)
    for name, module in _set_aside.get(tuple(folders), {}).items():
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
    for name, module in _take_modules(folders).items():
        if not any(_lies_in(module, folder) for folder in folders):
            sys.modules[name] = module
    sys.path[:] = [entry for entry in sys.path if Path(entry) not in folders]


def _lies_in(module: ModuleType, folder: Path) -> bool:
    place = Path(getattr(module, "__file__", None) or next(iter(module.__path__), ""))
    top = module.__name__.partition(".")[0]
    return place.is_relative_to(folder / top) or place == folder / f"{top}.py"


def _take_modules(folders: Sequence[Path]) -> Modules:
    """Unload each module that has a namesake in one of the folders, with its submodules."""
    names = {path.stem for folder in folders for path in folder.glob("*")}
    tops = {name for name in names & sys.modules.keys() if _is_shadowed(name, folders)}
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] in tops}


def _is_shadowed(name: str, folders: Sequence[Path]) -> bool:
    loaded = getattr(sys.modules[name], "__spec__", None)
    found = PathFinder.find_spec(name, list(map(str, folders)))
    if not loaded or not found or name in ("harness", "__main__"):
        return False
    # As in a script, a plain folder gives way to a package, and any file to a built-in module.
    return loaded.origin is None or (loaded.has_location and found.has_location)
