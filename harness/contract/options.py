"""Typed options for suites and plugins, and the one place that formats their errors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo

from ..support.errors import UserError, missing_file, nearest


class Options(BaseModel):
    """Base class of every table in a suite. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)


OptionsT = TypeVar("OptionsT", bound=Options)


def beside_suite(path: Path, info: ValidationInfo) -> Path:
    """`path`, resolved against the folder of the suite that is being validated."""
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return (folder / path.expanduser()).resolve()


def existing_path(path: Path, info: ValidationInfo) -> Path:
    """As `beside_suite`, for a file or folder that must be there."""
    found = beside_suite(path, info)
    if found.exists():
        return found
    raise ValueError(missing_file(found))


def _path_if_local(value: str | Path, info: ValidationInfo) -> str | Path:
    local = isinstance(value, Path) or value.startswith((".", "/", "~"))
    if local or beside_suite(Path(value), info).exists():
        return existing_path(Path(value), info)
    return value


# Every `Path` in a classifier's options enters its cache key by content, and travels with the
# job to a cluster's workers.
SuitePath = Annotated[Path, AfterValidator(existing_path)]
NameOrPath = Annotated[str | Path, AfterValidator(_path_if_local)]


def validate(
    model: type[OptionsT],
    values: Mapping[str, Any],
    where: str = "",
    folder: Path | None = None,
    also_known: tuple[str, ...] = (),
) -> OptionsT:
    """Build `model`, or raise a `UserError` that names each bad key under `where` and its fix."""
    try:
        return model.model_validate(values, context={"folder": folder or Path.cwd()})
    except ValidationError as error:
        problems: dict[str, str] = {}
        # A misspelt key also shows up as a missing one; report only the misspelling.
        found = [e for e in error.errors() if e["type"] == "extra_forbidden"] or error.errors()
        for problem in found:
            keys = _keys_written(problem["loc"], values, problem["type"] == "missing")
            place = ".".join(filter(None, [where, *keys]))
            if place not in problems or problem["type"] == "value_error":
                problems[place] = _describe(problem, model, also_known)
        lines = [f"{place}: {text}" if place else text for place, text in problems.items()]
        raise UserError("\n".join(lines)) from None


def _keys_written(location: tuple[int | str, ...], values: Any, missing: bool) -> list[str]:
    """The location without the names that pydantic adds for the members of a union."""
    keys = []
    for key in location:
        if isinstance(values, list | tuple) and isinstance(key, int) and key < len(values):
            keys.append(str(key + 1))
            values = values[key]
        elif isinstance(values, Mapping) and key in values:
            keys.append(str(key))
            values = values[key]
    return [*keys, str(location[-1])] if missing else keys


def _describe(problem: Any, model: type[BaseModel], also_known: tuple[str, ...]) -> str:
    if problem["type"] == "extra_forbidden":
        *parents, key = problem["loc"]
        for parent in parents:
            if parent in model.model_fields:
                model = model_in(model.model_fields[parent].annotation) or model
        known = [field.alias or name for name, field in model.model_fields.items()]
        if not parents:
            known += also_known
        return f"unknown key. {nearest(str(key), known)}"
    if problem["type"] == "missing":
        field = model.model_fields.get(problem["loc"][-1])
        if field and field.description:
            return f"this key is required. {field.description}"
        return "this key is required."
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if not isinstance(problem["input"], str | int | float | list | dict):
        return f"cannot be a {type(problem['input']).__name__}."
    expected = problem["msg"].removeprefix("Input ")
    return f"{expected[0].lower()}{expected[1:]}, but is {problem['input']!r:.80}."


def model_in(annotation: Any) -> type[BaseModel] | None:
    """The first pydantic model in a type annotation, if there is one."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(model_in, get_args(annotation))), None)
