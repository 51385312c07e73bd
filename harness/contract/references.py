"""A suite's pointer to the user's own code: `file.py:name` or `package.module:name`."""

import importlib
import inspect
import pickle
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from ..support.errors import UserError, nearest
from ..support.pickling import dumps_as_it_stands
from ..support.sources import find_module, is_library, own_sources
from .imports import import_file, importing_from
from .options import beside_suite, existing_path


@dataclass(frozen=True)
class Reference:
    """An option's type for a Python object. From the Python API it may hold the object itself.

    Args:
        source: The file or the module that defines it, or None for an object given as it is.
        name: The attribute's name, which may be dotted.
        live: The object, where `source` is None.
        folder: The suite's folder.
    """

    source: Path | str | None
    name: str
    live: Any = None
    folder: Path | None = field(default=None, compare=False)

    @property
    def folders(self) -> list[Path]:
        """Where its imports look first: in its own folder, and then in the suite's."""
        beside = self.source.parent if isinstance(self.source, Path) else None
        return list(dict.fromkeys(filter(None, (beside, self.folder))))

    def sources(self) -> dict[str, Path]:
        """By module name: the file that defines it, and the user's modules which that imports."""
        if self.source is not None:
            return own_sources(self.source, self.folders)
        # An object is pickled by name if it can be, which says nothing of its code.
        module = inspect.getmodule(self.live)
        if module is None or module.__name__ == "__main__":
            return {}
        file = Path(getattr(module, "__file__", None) or "")
        if is_library(file):
            return {module.__name__: file}
        return own_sources(module.__name__, [])

    def load(self) -> Any:
        """Import it. harness does so only in the classifier's own worker process."""
        if self.source is None:
            return self.live
        try:
            with importing_from(self.folders):
                if isinstance(self.source, Path):
                    module = import_file(self.source)
                else:
                    module = importlib.import_module(self.source)
        except Exception as error:
            raise UserError(f"Cannot import {self.source}: {error!r}") from error
        try:
            return reduce(getattr, self.name.split("."), module)
        except AttributeError:
            public = [name for name in vars(module) if not name.startswith("_")]
            raise UserError(
                f"{self.source} has no {self.name!r}. {nearest(self.name, public)}"
            ) from None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"live": None if self.live is None else dumps_as_it_stands(self.live)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, live=state["live"] and pickle.loads(state["live"]))

    def __str__(self) -> str:
        return f"<{self.name}>" if self.source is None else f"{self.source}:{self.name}"

    @classmethod
    def parse(cls, value: Any, info: ValidationInfo) -> "Reference":
        """Validate an option's value, without importing anything.

        Args:
            value: `file.py:name`, `package.module:name`, or the object itself.
            info: pydantic's, whose context holds the suite's folder.
        """
        if isinstance(value, cls):
            return value
        if not isinstance(value, str):
            return cls(None, getattr(value, "__name__", type(value).__name__), value)
        source, _, name = value.rpartition(":")
        if not source or not name:
            raise ValueError(f"expected 'file.py:name' or 'package.module:name', not {value!r}.")
        folder = beside_suite(Path(), info)
        if source.endswith(".py"):
            return cls(existing_path(Path(source), info), name, folder=folder)
        if find_module(source, [folder]) is None:
            raise ValueError(f"no module {source!r} is installed or lies beside the suite.")
        return cls(source, name, folder=folder)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(cls.parse)


def map_paths(value: Any, change: Callable[[Path], Path]) -> Any:
    """Options, or a list or table of them, with each path that they name changed."""
    if isinstance(value, Path):
        return change(value)
    if isinstance(value, Reference):
        return replace(value, **map_paths({"source": value.source, "folder": value.folder}, change))
    if isinstance(value, BaseModel):
        return value.model_copy(update=map_paths(dict(value), change))
    if isinstance(value, Mapping):
        return {key: map_paths(item, change) for key, item in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map_paths(item, change) for item in value)
    return value


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, BaseModel | Mapping):
        value = list(dict(value).values())
    if type(value) in (list, tuple, set, frozenset):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def paths_in(value: Any) -> list[Path]:
    named = (leaf.source if isinstance(leaf, Reference) else leaf for leaf in _leaves(value))
    return [path for path in named if isinstance(path, Path)]


def references_in(value: Any) -> list[Reference]:
    return [leaf for leaf in _leaves(value) if isinstance(leaf, Reference)]
