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
from ..contract.references import paths_in, references_in
from ..support.digests import file_digest
from ..support.errors import UserError
from ..support.sources import imported_names, is_library, loaded_own_modules
from .job import Job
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


def require_declared_imports(job: Job) -> None:
    """Called before anything is cached, since reading the code does not show all its imports."""
    recipe = job.recipe
    if not job.keep or recipe.shares_process:
        return
    loaded, keyed = loaded_own_modules(), {content for _, content, _ in recipe.sources}
    loaded = {n: file for n, file in loaded.items() if file.is_file()}
    covered = [file for file in loaded.values() if file_digest(file) in keyed]
    named = {n.partition(".")[0] for file in covered for n in imported_names(file.read_bytes())}
    folders = search_path(recipe.plugin_files, [recipe.options, recipe.preprocess])
    declared = [p.resolve() for p in paths_in([recipe.depends_on, recipe.options])]
    plugin = getattr(recipe.plugin.build, "__module__", "").partition(".")[0]
    for name, file in loaded.items():
        top = name.partition(".")[0]
        own = top != plugin and (top in named or any(map(file.is_relative_to, folders)))
        if own and file not in covered and not any(map(file.resolve().is_relative_to, declared)):
            raise UserError(
                f"It imports {file} in a way that its code does not show, so an edit there would "
                "leave old answers in the cache. Add the file, or its folder, to `depends_on`."
            )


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
