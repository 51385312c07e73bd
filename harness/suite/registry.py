"""Finds the plugins, and keeps a broken one from stopping a suite that does not use it."""

import inspect
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import pluggy

from ..contract import hookspecs
from ..contract.imports import import_file, importing_from, keep_importable
from ..contract.metric import Metric
from ..contract.plugin import ClassifierPlugin, DatasetPlugin, Perturbation, Reporter
from ..support.errors import UserError, nearest

T = TypeVar("T")
KINDS: dict[str, Any] = {
    "datasets": DatasetPlugin,
    "classifiers": ClassifierPlugin,
    "metrics": Metric,
    "perturbations": Perturbation,
    "reporters": Reporter,
}

plugin_manager = pluggy.PluginManager("harness")
"""The one manager. What is registered with it is offered to every suite, beside the installed
plugins and the suite's own files."""
plugin_manager.add_hookspecs(hookspecs)


@dataclass
class Registry:
    """What the hooks returned for one suite."""

    datasets: dict[str, DatasetPlugin] = field(default_factory=dict)
    classifiers: dict[str, ClassifierPlugin] = field(default_factory=dict)
    metrics: dict[str, Metric] = field(default_factory=dict)
    perturbations: dict[str, Perturbation] = field(default_factory=dict)
    reporters: dict[str, Reporter] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)
    """Why each entry point that failed to load did so."""
    origins: dict[tuple[str, str], list[Any]] = field(default_factory=dict)
    """By kind and name: the plugin that offers it, then those that wrap its hook."""
    files: dict[str, Path] = field(default_factory=dict)
    """The suite's plugin files, by the names of their modules."""

    @classmethod
    def load(cls, files: Sequence[Path] = ()) -> "Registry":
        """The plugins that are installed or registered, and those of `files`."""
        registry = cls()
        for plugin in plugin_manager.get_plugins():
            registry._record_offers(plugin)
        with ExitStack() as registered:
            # pluggy calls the last one registered first.
            for entry in reversed(list(entry_points(group="harness"))):
                try:
                    if not plugin_manager.is_blocked(entry.name):
                        registry._register(entry.load(), registered)
                except (Exception, SystemExit) as error:
                    registry.broken[entry.value] = repr(error)
            for file in files:
                registry._register_file(file, registered)
            for file in files:
                keep_importable([file.parent])
            for kind in KINDS:
                registry._collect(kind)
        return registry

    def _register(self, plugin: Any, registered: ExitStack) -> None:
        """Until `registered` closes. A faulty plugin is unregistered at once."""
        if plugin_manager.is_registered(plugin):
            return
        with ExitStack() as trial:
            trial.callback(plugin_manager.unregister, plugin)
            plugin_manager.register(plugin)
            plugin_manager.check_pending()
            self._record_offers(plugin)
            registered.push(trial.pop_all())

    def _register_file(self, file: Path, registered: ExitStack) -> None:
        try:
            with importing_from([file.parent]):
                module = import_file(file)
                self._register(module, registered)
        except Exception as error:
            raise UserError(f"The plugin file {file} failed to load: {error!r}") from error
        if not plugin_manager.get_hookcallers(module):
            raise UserError(f"{file} offers no plugin. Mark its hooks with @harness.hookimpl.")
        self.files[module.__name__] = file

    def _record_offers(self, plugin: Any) -> None:
        """Calls its hooks alone: pluggy's results do not say whose they are, or who raised."""
        for kind, expected in KINDS.items():
            own = [i for i in _hook(kind).get_hookimpls() if i.plugin is plugin and not _wraps(i)]
            results: list[Any] = [impl.function() or () for impl in own]
            for descriptor in chain.from_iterable(results):
                if not isinstance(descriptor, expected):
                    raise TypeError(f"harness_{kind} must return a list of {expected.__name__}")
                self.origins.setdefault((kind, descriptor.name), []).append(plugin)

    def _collect(self, kind: str) -> None:
        wrappers = [impl.plugin for impl in _hook(kind).get_hookimpls() if _wraps(impl)]
        for descriptor in chain.from_iterable(_hook(kind)()):
            origins = self.origins.setdefault((kind, descriptor.name), [])
            if descriptor.name in getattr(self, kind):
                places = " and one from ".join(
                    str(_file_of(plugin) or plugin) for plugin in origins
                )
                raise UserError(
                    f"Two {kind} are named {descriptor.name!r}: one from {places}. "
                    "Rename or uninstall one of them."
                )
            getattr(self, kind)[descriptor.name] = descriptor
            origins += wrappers

    def find(self, plugins: dict[str, T], name: str, where: str, hint: str = "") -> T:
        """`plugins[name]`, or an error under `where` with the nearest match."""
        if name not in plugins:
            message = f"{where}: no such plugin as {name!r}. {nearest(name, plugins)} {hint}"
            raise UserError(message.strip() + self.broken_note())
        return plugins[name]

    def broken_note(self) -> str:
        return "".join(f"\n{name} failed to load: {why}" for name, why in self.broken.items())

    def sources(self, kind: str, name: str) -> list[Path] | None:
        """The files that define a plugin, for cache keys. None if a part of it has no file."""
        files = [_file_of(origin) for origin in self.origins[kind, name]]
        return None if None in files else list(filter(None, files))

    def files_of(self, kind: str, name: str) -> dict[str, Path]:
        """Those of the suite's plugin files that define a plugin, by the names of their modules."""
        modules = [getattr(origin, "__name__", "") for origin in self.origins[kind, name]]
        return {module: self.files[module] for module in modules if module in self.files}


def _hook(kind: str) -> pluggy.HookCaller:
    return getattr(plugin_manager.hook, f"harness_{kind}")


def _wraps(impl: pluggy.HookImpl) -> bool:
    return impl.wrapper or impl.hookwrapper


def _file_of(plugin: Any) -> Path | None:
    file = getattr(inspect.getmodule(plugin), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None
