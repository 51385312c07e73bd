"""Describes plugins and their options, for `harness list` and the reference page alike."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from ..contract.options import model_in
from ..contract.references import Reference

TYPE_NAMES = {
    str: "text",
    int: "integer",
    float: "number",
    bool: "true or false",
    Path: "path",
    Reference: "file.py:name",
}


@dataclass(frozen=True)
class Option:
    name: str
    type: str
    default: str
    description: str


def options_of(model: type[BaseModel], prefix: str = "") -> Iterator[Option]:
    """Each option, followed by those of the tables that it holds."""
    fields = sorted(model.model_fields.items(), key=lambda item: _is_table(item[1].annotation))
    for key, field in fields:
        name, annotation = prefix + (field.alias or key), field.annotation
        default = "required" if field.is_required() else _toml(field.get_default())
        yield Option(name, _type_name(annotation), default, field.description or "")
        if _is_table(annotation) and (nested := model_in(annotation)):
            yield from options_of(
                nested, name + (".NAME." if get_origin(annotation) is dict else ".")
            )


def _is_table(annotation: Any) -> bool:
    """It holds tables of known keys, and nothing else."""
    return model_in(annotation) is not None and "|" not in _type_name(annotation)


def _toml(value: Any) -> str:
    if value is None or isinstance(value, BaseModel | Mapping) or value in ([], ()):
        return ""
    return json.dumps(value, default=str, ensure_ascii=False)


def _type_name(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type_name(arguments[0])
    if origin is Literal:
        return " | ".join(map(json.dumps, arguments))
    if origin in (Union, UnionType):
        names = (_type_name(member) for member in arguments if member is not NoneType)
        names = (name for name in names if name != "any")
        return " | ".join(dict.fromkeys(names))
    if origin in (list, tuple):
        return f"[{_type_name(arguments[0])}, ...]"
    if origin in (dict, Mapping) or model_in(annotation):
        return "table"
    return TYPE_NAMES.get(annotation, "any")
