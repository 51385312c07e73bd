"""Finds the plugins, and keeps a broken one from stopping a suite that does not use it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

import pluggy

from ..contract import hookspecs
from ..contract.imports import import_file, keep_modules_of, modules_of
from ..contract.metric import Metric
from ..contract.plugin import ClassifierPlugin, DatasetPlugin, Perturbation, Reporter
from ..support.errors import UserError, nearest

T = TypeVar("T")
KINDS = {
    "datasets": DatasetPlugin,
    "classifiers": ClassifierPlugin,
    "metrics": Metric,
    "perturbations": Perturbation,
    "reporters": Reporter,
}


@dataclass
class Registry:
    datasets: dict[str, DatasetPlugin] = field(default_factory=dict)
    classifiers: dict[str, ClassifierPlugin] = field(default_factory=dict)
    metrics: dict[str, Metric] = field(default_factory=dict)
    perturbations: dict[str, Perturbation] = field(default_factory=dict)
    reporters: dict[str, Reporter] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)
    """Why each entry point that failed to load did so."""
    origins: dict[tuple[str, str], Any] = field(default_factory=dict)
    """By kind and name, the module that offers it."""

    @classmethod
    def load(cls, files: Sequence[Path] = ()) -> "Registry":
        """The installed plugins and those of `files`."""
        registry = cls()
        for entry in entry_points(group="harness"):
            try:
                origin = entry.load()
                offered = _offered(origin)
            except (Exception, SystemExit) as error:
                registry.broken[entry.value] = repr(error)
            else:
                registry._add(origin, offered)
        for file in files:
            registry._add_file(file)
        if files:
            keep_modules_of(file.parent for file in files)
        return registry

    def _add_file(self, file: Path) -> None:
        import cloudpickle

        try:
            with modules_of([file.parent]):
                module = import_file(file)
                offered = _offered(module)
        except Exception as error:
            raise UserError(f"The plugin file {file} failed to load: {error!r}") from error
        if not offered:
            raise UserError(f"{file} offers no plugin. Mark its hooks with @harness.hookimpl.")
        # Workers cannot import it by name.
        cloudpickle.register_pickle_by_value(module)
        self._add(module, offered)

    def _add(self, origin: Any, offered: list[tuple[str, Any]]) -> None:
        for kind, plugin in offered:
            if (kind, plugin.name) in self.origins:
                first = self.origins[kind, plugin.name]
                raise UserError(
                    f"Two {kind} are named {plugin.name!r}: one from {_describe(first)} and one "
                    f"from {_describe(origin)}. Rename or uninstall one of them."
                )
            self.origins[kind, plugin.name] = origin
            getattr(self, kind)[plugin.name] = plugin

    def find(self, plugins: dict[str, T], name: str, where: str, hint: str = "") -> T:
        """`plugins[name]`, or an error under `where` with the nearest match."""
        if name not in plugins:
            message = f"{where}: no such plugin as {name!r}. {nearest(name, plugins)} {hint}"
            raise UserError(message.strip() + self.broken_note())
        return plugins[name]

    def broken_note(self) -> str:
        return "".join(f"\n{name} failed to load: {why}" for name, why in self.broken.items())

    def source(self, kind: str, name: str) -> Path:
        """The file that offers a plugin."""
        origin = self.origins[kind, name]
        module = sys.modules[origin.__module__] if hasattr(origin, "__module__") else origin
        return Path(str(module.__file__))


def _offered(origin: Any) -> list[tuple[str, Any]]:
    manager = pluggy.PluginManager("harness")
    manager.add_hookspecs(hookspecs)
    manager.register(origin)
    manager.check_pending()
    offered = []
    for kind, descriptor in KINDS.items():
        for plugins in getattr(manager.hook, f"harness_{kind}")():
            for plugin in plugins:
                if not isinstance(plugin, descriptor):
                    raise TypeError(f"harness_{kind} must return a list of {descriptor.__name__}")
                offered.append((kind, plugin))
    return offered


def _describe(origin: Any) -> str:
    return str(getattr(origin, "__file__", origin))
