"""A suite's pointer to the user's own code: `file.py:name` or `package.module:name`."""

import importlib.util
import sys
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import ValidationInfo
from pydantic_core import CoreSchema, core_schema

from .digests import digest
from .errors import UserError, nearest
from .options import beside_suite, existing_path


@dataclass(frozen=True)
class Reference:
    """An option's type for a Python object. From the Python API it may hold the object itself."""

    source: Path | str | None
    name: str
    live: Any = None
    code: str = ""
    """The digest of an installed module's file. A `Path` speaks for itself in a cache key."""

    def load(self) -> Any:
        if self.source is None:
            return self.live
        try:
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
            return cls(None, getattr(value, "__name__", type(value).__name__), value)
        source, _, name = value.rpartition(":")
        if not source or not name:
            raise ValueError(f"expected 'file.py:name' or 'package.module:name', not {value!r}.")
        if source.endswith(".py"):
            return cls(existing_path(Path(source), info), name)
        _add_to_path(beside_suite(Path(), info))
        try:
            spec = importlib.util.find_spec(source)
        except Exception as error:
            raise ValueError(f"cannot import {source}: {error!r}") from error
        if spec is None:
            raise ValueError(f"no module {source!r} is installed or lies beside the suite.")
        return cls(source, name, code=digest(Path(str(spec.origin))) if spec.has_location else "")

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(cls.parse)


def import_file(path: Path) -> ModuleType:
    """Import a file, once for each content, with its folder on the path as for a script."""
    source = path.read_bytes()
    name = f"{path.stem}_{digest(str(path), source)[:8]}"
    if name not in sys.modules:
        _add_to_path(path.parent)
        module = ModuleType(name)
        module.__file__ = str(path)
        sys.modules[name] = module
        try:
            # Not through importlib: its bytecode cache misses an edit made within the second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _add_to_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
