"""Moves a job's files and cache entries between machines that share no disk."""

from collections.abc import Iterable
from pathlib import Path

from ..contract.references import paths_in
from ..support.cache import Cache
from ..support.digests import files_in
from ..support.sources import own_sources
from .job import Recipe

Files = dict[str, bytes]
Entries = dict[tuple[str, str], Files]


def pack_entries(cache: Cache, wanted: Iterable[tuple[str, str]]) -> Entries:
    """Those of the wanted kinds and keys that the cache has."""
    return {
        (kind, key): {f.relative_to(folder).as_posix(): f.read_bytes() for f in files_in(folder)}
        for kind, key in wanted
        if (folder := cache.get(kind, key))
    }


def unpack_entries(cache: Cache, entries: Entries) -> None:
    for (kind, key), files in entries.items():
        if not cache.get(kind, key):
            with cache.put(kind, key) as folder:
                write_files(files, folder)


def write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def below_root(path: Path) -> str:
    return path.relative_to(path.anchor).as_posix()


def pack_inputs(recipe: Recipe) -> Files:
    """The files that the recipe names, each under its whole path, so that neighbours stay so.

    A Python file brings the modules that it imports from its own folder or the suite's.
    """
    paths = paths_in([recipe.options, recipe.preprocess, recipe.depends_on])
    scripts = [(file, [file.parent]) for file in recipe.plugin_files.values()]
    scripts += [(r.source, r.folders) for r in recipe.references if isinstance(r.source, Path)]
    for script, folders in scripts:
        sources = own_sources(script, folders).values()
        paths += [file for file in sources if any(map(file.is_relative_to, folders))]
    return {
        below_root(file): file.read_bytes()
        for path in paths
        for file in (files_in(path) if path.is_dir() else [path])
    }
