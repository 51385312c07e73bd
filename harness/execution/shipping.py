"""Moves a job's files and cache entries between machines that share no disk, as zip archives."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile

from ..contract.references import paths_in
from ..support.cache import Cache, files_of_entry
from ..support.digests import all_files_in
from ..support.sources import own_sources
from .job import Recipe

INDEX = "entries.json"


def pack_entries(cache: Cache, wanted: Iterable[tuple[str, str]], archive: Path) -> None:
    """Those of the wanted kinds and keys that the cache has."""
    found = {entry: folder for entry in wanted if (folder := cache.get(*entry))}
    with ZipFile(archive, "w", strict_timestamps=False) as packed:
        packed.writestr(INDEX, json.dumps(list(found)))
        for number, folder in enumerate(found.values()):
            for file in files_of_entry(folder):
                packed.write(file, f"{number}/{file.relative_to(folder)}")


def unpack_entries(cache: Cache, archive: Path) -> None:
    with ZipFile(archive) as packed:
        for number, (kind, key) in enumerate(json.loads(packed.read(INDEX))):
            if cache.get(kind, key):
                continue
            with cache.put(kind, key) as folder:
                for name in packed.namelist():
                    if name.startswith(f"{number}/"):
                        file = folder / name.partition("/")[2]
                        file.parent.mkdir(parents=True, exist_ok=True)
                        with packed.open(name) as source, file.open("wb") as target:
                            shutil.copyfileobj(source, target)


def below_root(path: Path) -> str:
    return path.relative_to(path.anchor).as_posix()


def pack_inputs(recipe: Recipe, archive: Path) -> None:
    """The files that the recipe names, each under its whole path, so that neighbours stay so.

    A Python file brings the modules that it imports from its own folder or the suite's.
    """
    paths = paths_in([recipe.options, recipe.preprocess, recipe.depends_on])
    scripts = [(file, [file.parent]) for file in recipe.plugin_files.values()]
    scripts += [(r.source, r.folders) for r in recipe.references if isinstance(r.source, Path)]
    for script, folders in scripts:
        sources = own_sources(script, folders).values()
        paths += [file for file in sources if any(map(file.is_relative_to, folders))]
    files = {file for path in paths for file in (all_files_in(path) if path.is_dir() else [path])}
    with ZipFile(archive, "w", strict_timestamps=False) as packed:
        for file in files:
            packed.write(file, below_root(file))
