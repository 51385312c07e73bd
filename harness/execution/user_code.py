"""In a worker process: imports one classifier's own code, as a script of the user's would."""

import importlib
import sys
from collections.abc import Mapping
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
    SourcelessFileLoader,
)
from itertools import chain
from pathlib import Path
from types import CodeType
from typing import Any

import pluggy

from ..contract import hookspecs
from ..contract.dataset import Dataset
from ..contract.imports import import_file, put_first
from ..contract.options import Options
from ..contract.plugin import ClassifierPlugin, Traits
from ..contract.references import references_in
from ..support.sources import is_library
from .seeding import seed_generators

# What the plugin files offer here. The main process's objects hold what that process imported.
_offered: dict[str, ClassifierPlugin] = {}


def search_path(plugin_files: Mapping[str, Path], options: Any) -> list[Path]:
    """The folders in which a classifier's own modules are looked for, in order."""
    folders = [folder for reference in references_in(options) for folder in reference.folders]
    return list(dict.fromkeys(folders + [file.parent for file in plugin_files.values()]))


def load_plugins(folders: list[Path], plugin_files: Mapping[str, Path]) -> None:
    """It comes before the options are unpickled, since these files may define their classes."""
    seed_generators(0)
    if folders:
        _ignore_bytecode(folders)
    importlib.invalidate_caches()
    put_first(folders)
    manager = pluggy.PluginManager("harness")
    manager.add_hookspecs(hookspecs)
    for name, file in plugin_files.items():
        manager.register(import_file(file, name))
    _offered.update({p.name: p for p in chain.from_iterable(manager.hook.harness_classifiers())})


def as_imported_here(plugin: ClassifierPlugin) -> ClassifierPlugin:
    return _offered.get(plugin.name, plugin)


def find_traits(plugin: ClassifierPlugin, options: Options, dataset: Dataset) -> Traits:
    traits = as_imported_here(plugin).traits
    return traits if isinstance(traits, Traits) else traits(options, dataset)


class _SourceLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _ignore_bytecode(folders: list[Path]) -> None:
    """Python's bytecode cache misses an edit that keeps the size and falls within the second."""

    def finder(entry: str) -> FileFinder:
        path = Path(entry)
        if is_library(path) or not path.is_dir() or not any(map(path.is_relative_to, folders)):
            raise ImportError(entry)
        return FileFinder(
            entry,
            (ExtensionFileLoader, EXTENSION_SUFFIXES),
            (_SourceLoader, [".py"]),
            (SourcelessFileLoader, [".pyc"]),
        )

    sys.path_hooks.insert(0, finder)
    for folder in folders:
        sys.path_importer_cache.pop(str(folder), None)
