"""A suite's pointer to the user's own code: `file.py:name` or `package.module:name`."""

import importlib.util
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from ..support.digests import digest
from ..support.errors import UserError, nearest
from .imports import import_file, modules_of
from .options import beside_suite, existing_path


@dataclass(frozen=True)
class Reference:
    """An option's type for a Python object. From the Python API it may hold the object itself."""

    source: Path | str | None
    name: str
    live: Any = None
    code: str = ""
    """The digest of the file that defines it. A `Path` speaks for itself in a cache key."""
    folder: Path | None = field(default=None, compare=False)
    """The suite's."""

    @property
    def homes(self) -> list[Path]:
        beside = self.source.parent if isinstance(self.source, Path) else None
        return list(filter(None, (self.folder, beside)))

    def load(self) -> Any:
        if self.source is None:
            return self.live
        try:
            with modules_of(self.homes):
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

    def __str__(self) -> str:
        return f"<{self.name}>" if self.source is None else f"{self.source}:{self.name}"

    @classmethod
    def parse(cls, value: Any, info: ValidationInfo) -> "Reference":
        if isinstance(value, cls):
            return value
        if not isinstance(value, str):
            # It is pickled by name if it can be, which says nothing of its code.
            file = getattr(inspect.getmodule(value), "__file__", None)
            name = getattr(value, "__name__", type(value).__name__)
            return cls(
                None, name, value, digest(Path(file)) if file and Path(file).is_file() else ""
            )
        source, _, name = value.rpartition(":")
        if not source or not name:
            raise ValueError(f"expected 'file.py:name' or 'package.module:name', not {value!r}.")
        folder = beside_suite(Path(), info)
        if source.endswith(".py"):
            return cls(existing_path(Path(source), info), name, folder=folder)
        try:
            with modules_of([folder]):
                spec = importlib.util.find_spec(source)
        except Exception as error:
            raise ValueError(f"cannot import {source}: {error!r}") from error
        if spec is None:
            raise ValueError(f"no module {source!r} is installed or lies beside the suite.")
        code = digest(Path(str(spec.origin))) if spec.has_location else ""
        return cls(source, name, code=code, folder=folder)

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
    if type(value) in (list, tuple):
        return type(value)(map_paths(item, change) for item in value)
    return value


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, BaseModel | Mapping):
        value = list(dict(value).values())
    if type(value) in (list, tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def paths_in(value: Any) -> list[Path]:
    named = (leaf.source if isinstance(leaf, Reference) else leaf for leaf in _leaves(value))
    return [path for path in named if isinstance(path, Path)]


def homes_in(value: Any) -> list[Path]:
    """The folders in which the code that these options name finds its own modules."""
    return [home for leaf in _leaves(value) if isinstance(leaf, Reference) for home in leaf.homes]
