"""Imports the user's own code, so that two folders can each have a `utils.py` of their own."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from ..support.digests import digest

Modules = dict[str, ModuleType]
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def import_file(path: Path) -> ModuleType:
    """Import a file, once for each content."""
    source = path.read_bytes()
    name = f"{path.stem}_{digest(str(path), source)[:8]}"
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = str(path)
        sys.modules[name] = module
        _imports.files.add(name)
        try:
            # Not through importlib: its bytecode cache misses an edit made within the second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


@contextmanager
def modules_of(folders: Iterable[Path]) -> Iterator[None]:
    """Within it, `import` looks in these folders first, as it does in a script's. The last wins."""
    earlier = _imports.folders, _imports.first
    _imports.switch(folders, first=True)
    try:
        yield
    finally:
        _imports.switch(*earlier)


def keep_modules_of(folders: Iterable[Path]) -> None:
    """For code that this process may call at any time. Its folders cannot shadow a library."""
    _imports.switch(folders, first=False)


def forget_modules() -> None:
    """Gives the caller its own modules back. The next run meets the files as they then are."""
    _imports.switch((), first=False)
    _imports.homes.clear()
    while _imports.files:
        sys.modules.pop(_imports.files.pop(), None)


def kept_modules() -> list[ModuleType]:
    """What the files of the kept folders have imported from beside them."""
    names = (name for folder in _imports.folders for name in _imports.homes[folder].modules)
    return [sys.modules[name] for name in names if name in sys.modules]


@dataclass
class _Home:
    """What a folder has brought in, which is set aside while the folder is not in use."""

    folder: Path
    entries: list[str] = field(default_factory=list)
    """Those that its code added to the path."""
    modules: Modules = field(default_factory=dict)

    def enter(self, first: bool) -> Callable[[], None]:
        """Returns the function that leaves it again."""
        offered = {path.stem for path in self.folder.glob("*")}.intersection(sys.modules)
        rivals = set(filter(self._has_own, offered))
        if first:
            # Even one that the caller took from this folder: it may have been edited since.
            hidden = _take(rivals | (self.modules.keys() & sys.modules.keys()))
        else:
            hidden = _take({name for name in rivals if _place_of(name) != self.folder})
        loaded, path = set(sys.modules), list(sys.path)
        own = [*self.entries, str(self.folder)]
        sys.path[:] = [*own, *path] if first else [*path, *own]
        sys.modules.update({n: m for n, m in self.modules.items() if _top(n) not in loaded})

        def leave() -> None:
            added = [entry for entry in sys.path if entry not in path and entry not in own]
            new = sys.modules.keys() - loaded
            if first:
                self.entries += [entry for entry in added if not _is_library(Path(entry))]
                places = {self.folder, *(Path(entry).resolve() for entry in self.entries)}
                self.modules = _take({n for n in new if _is_imported(n) and _place_of(n) in places})
            else:  # The caller's code has run too, and keeps what it brought in.
                _take(new.intersection(self.modules))
            sys.modules.update(hidden)
            others = list(sys.path if first else reversed(sys.path))
            for entry in (*own, *(entry for entry in added if entry in self.entries)):
                with suppress(ValueError):
                    others.remove(entry)
            sys.path[:] = others if first else reversed(others)

        return leave

    def _has_own(self, name: str) -> bool:
        """Whether it has a module of this name, and the loaded one is the user's too."""
        place, own = _place_of(name), PathFinder.find_spec(name, [str(self.folder)])
        if own is None or place is None or _is_library(place) or name == __package__:
            return False
        # A plain folder, such as one of data, gives way to a real package.
        real = own.has_location or not getattr(sys.modules[name], "__file__", None)
        return real and _is_imported(name) and name not in sys.stdlib_module_names


@dataclass
class _Imports:
    folders: tuple[Path, ...] = ()
    first: bool = False
    homes: dict[Path, _Home] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)
    """The names of the modules that `import_file` made."""
    entered: ExitStack = field(default_factory=ExitStack)

    def switch(self, folders: Iterable[Path], first: bool) -> None:
        self.entered.close()
        self.folders, self.first = tuple(dict.fromkeys(map(Path.resolve, folders))), first
        for folder in self.folders:
            self.entered.callback(self.homes.setdefault(folder, _Home(folder)).enter(first))


_imports = _Imports()


def _top(name: str) -> str:
    return name.partition(".")[0]


def _take(packages: set[str]) -> Modules:
    """Removes these from the loaded modules, with all below them."""
    names = [name for name in list(sys.modules) if _top(name) in packages]
    return {name: sys.modules.pop(name) for name in names}


def _is_imported(name: str) -> bool:
    """A top-level module that `import` found, unlike a script or what `import_file` ran."""
    spec = getattr(sys.modules[name], "__spec__", None)
    return "." not in name and getattr(spec, "name", None) == name


def _place_of(name: str) -> Path | None:
    """The entry of the path that a loaded top-level module came from."""
    module = sys.modules[name]
    found = next(iter(getattr(module, "__path__", ())), getattr(module, "__file__", None))
    return Path(found).parent.resolve() if found else None


def _is_library(place: Path) -> bool:
    return not LIBRARY_FOLDERS.isdisjoint(place.parts)
