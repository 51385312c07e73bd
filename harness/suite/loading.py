"""Reads a suite and validates it against the plugins."""

import itertools
import math
import os
import sys
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..contract.imports import fresh_modules
from ..contract.options import Options, validate
from ..contract.plugin import ClassifierPlugin, DatasetPlugin, Reporter
from ..contract.references import Reference, paths_in
from ..support.errors import UserError, nearest, require_known, under
from .registry import Registry
from .schema import CommonDatasetOptions, CommonOptions, Settings

MAX_TRIALS = 500
Source = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class DatasetEntry:
    plugin: DatasetPlugin
    options: Options
    common: CommonDatasetOptions


@dataclass(frozen=True)
class ClassifierEntry:
    name: str
    plugin: ClassifierPlugin
    common: CommonOptions
    trials: list[Options]
    """Its options: one set, or each combination of a sweep."""
    plugin_files: dict[str, Path]
    """The files of the suite's `plugins` that define it, by the names of their modules."""


@dataclass(frozen=True)
class Suite:
    """A validated suite: its settings, and its tables matched to their plugins."""

    name: str
    folder: Path
    settings: Settings
    registry: Registry
    datasets: dict[str, DatasetEntry]
    classifiers: dict[str, ClassifierEntry]
    reporters: list[Reporter]

    def only(self, names: Sequence[str]) -> "Suite":
        """The suite with only these classifiers."""
        require_known(names, self.classifiers, "The suite has no classifier")
        return replace(self, classifiers={k: v for k, v in self.classifiers.items() if k in names})

    def classifiers_for(self, dataset: str) -> list[ClassifierEntry]:
        return [c for c in self.classifiers.values() if dataset in (c.common.datasets or [dataset])]

    def resolved(self) -> dict[str, Any]:
        """The suite as plain values, with every default filled in."""
        datasets = {
            name: {**dict(entry.common), "plugin": entry.plugin.name, **dict(entry.options)}
            for name, entry in self.datasets.items()
        }
        classifiers = {
            name: {**dict(entry.common), "plugin": entry.plugin.name}
            | {key: value for key, value in entry.trials[0] if key not in entry.common.sweep}
            for name, entry in self.classifiers.items()
        }
        filled = {
            "name": self.name,
            "reporters": [reporter.name for reporter in self.reporters],
            "datasets": datasets,
            "classifiers": classifiers,
        }
        return self.plain(dict(self.settings) | filled)

    def paths(self) -> list[Path]:
        """Every file and folder that it names."""
        tables = [(entry.common, entry.trials) for entry in self.classifiers.values()]
        return paths_in([self.settings, tables, [d.options for d in self.datasets.values()]])

    def without_folders(self, text: str) -> str:
        """An error or a traceback without this machine's folder names."""
        libraries = sorted((entry for entry in sys.path if entry), key=len, reverse=True)
        for folder in (str(self.folder), *libraries, str(Path(__file__).parents[2])):
            if len(folder) > 1:
                text = text.replace(f"{folder}{os.sep}", "")
        return text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")

    def plain(self, value: Any) -> Any:
        """`value` in JSON's types. Paths are relative: a shared report names no home folder."""
        if isinstance(value, Reference):
            return str(replace(value, source=self.plain(value.source)))
        if isinstance(value, Path):
            nearby = value.is_relative_to(self.folder.parent) and len(self.folder.parts) > 2
            return os.path.relpath(value, self.folder) if nearby else f"…/{value.name}"
        if isinstance(value, BaseModel | Mapping):
            return {str(key): self.plain(item) for key, item in dict(value).items()}
        if isinstance(value, list | tuple):
            return [self.plain(item) for item in value]
        if isinstance(value, Enum):
            return value.value
        if value is None or isinstance(value, str | int | float):
            return value
        return f"<{type(value).__name__}>"


def bundled_suites() -> dict[str, Path]:
    folder = Path(str(files("harness_suites")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_suite(
    source: Source, overrides: Mapping[str, Any] | None = None, data_only: bool = False
) -> Suite:
    """Load a file, a bundled suite or a mapping. `data_only` leaves its classifiers out."""
    if isinstance(source, Mapping):
        return _build({**source, **(overrides or {})}, "suite", Path.cwd(), data_only)
    path = _find(Path(source))
    with under(str(source)):
        values = read_toml(path) | dict(overrides or {})
        return _build(values, path.stem, path.resolve().parent, data_only)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError("a suite is a TOML file, which must be saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        hint = "" if path.suffix == ".toml" else " For a data file, `harness init` writes a suite."
        raise UserError(f"not valid TOML: {error}.{hint}") from None


def _find(path: Path) -> Path:
    bundled = bundled_suites()
    for candidate in (path, Path(f"{path}.toml"), bundled.get(str(path))):
        if candidate and candidate.is_file():
            return candidate
    nearby = [str(file) for file in sorted(path.parent.glob("*.toml"))]
    raise UserError(
        f"No suite file or bundled suite is named {str(path)!r}. "
        + nearest(str(path), [*nearby, *bundled])
    )


@fresh_modules()
def _build(values: Mapping[str, Any], default_name: str, folder: Path, data_only: bool) -> Suite:
    settings = validate(Settings, values, folder=folder)
    registry = Registry.load(settings.plugins)
    for kind, tables in (("datasets", settings.datasets), ("classifiers", settings.classifiers)):
        if not all(name.strip() for name in tables):
            raise UserError(f"{kind}: a table has an empty name.")
        if len({name.casefold() for name in tables}) < len(tables):
            raise UserError(f"{kind}: two names differ only in case, so would share their files.")
    datasets = {
        name: dataset_entry(name, table, registry, folder)
        for name, table in settings.datasets.items()
    }
    classifiers = {
        name: classifier_entry(name, table, registry, folder)
        for name, table in settings.classifiers.items()
        if not data_only
    }
    for name, entry in classifiers.items():
        problem = f"classifiers.{name}.datasets: the suite has no dataset"
        require_known(entry.common.datasets or [], datasets, problem)
    reporters = [r for r in registry.reporters.values() if r.default]
    if settings.reporters is not None:
        reporters = [registry.find(registry.reporters, r, "reporters") for r in settings.reporters]
    name = settings.name or default_name
    return Suite(name, folder, settings, registry, datasets, classifiers, reporters)


def _hint(table: Mapping[str, Any]) -> str:
    return "" if "plugin" in table else 'If the name is your own, add `plugin = "..."`.'


def dataset_entry(
    name: str, table: Mapping[str, Any], registry: Registry, folder: Path
) -> DatasetEntry:
    where = f"datasets.{name}"
    shared = tuple(CommonDatasetOptions.model_fields)
    common = validate(CommonDatasetOptions, {k: v for k, v in table.items() if k in shared}, where)
    plugin = registry.find(registry.datasets, common.plugin or name, where, _hint(table))
    own = {key: value for key, value in table.items() if key not in shared}
    return DatasetEntry(plugin, validate(plugin.options, own, where, folder, shared), common)


def classifier_entry(
    name: str, table: Mapping[str, Any], registry: Registry, folder: Path
) -> ClassifierEntry:
    where = f"classifiers.{name}"
    shared = tuple(CommonOptions.model_fields)
    common = validate(CommonOptions, {k: v for k, v in table.items() if k in shared}, where, folder)
    plugin = registry.find(registry.classifiers, common.plugin or name, where, _hint(table))
    own = {key: value for key, value in table.items() if key not in shared}
    if both := own.keys() & common.sweep.keys():
        raise UserError(f"{where}: {min(both)!r} is both set and swept. Remove one of the two.")
    if fixed := common.sweep.keys() & shared:
        raise UserError(
            f"{where}.sweep: only the plugin's own options can be swept, and {min(fixed)!r} is "
            "not one. Give each of its values a classifier of its own."
        )
    if math.prod(map(len, common.sweep.values())) > MAX_TRIALS:
        raise UserError(f"{where}.sweep: more than {MAX_TRIALS} combinations. Try fewer values.")
    trials = [
        own | dict(zip(common.sweep, values, strict=True))
        for values in itertools.product(*common.sweep.values())
    ]
    options = [validate(plugin.options, trial, where, folder, shared) for trial in trials]
    plugin_files = registry.files_of("classifiers", plugin.name)
    return ClassifierEntry(name, plugin, common, options, plugin_files)
