"""`harness list`."""

import shutil
import sys
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from ..support.errors import UserError, nearest
from ..support.escaping import printable

if TYPE_CHECKING:
    from pydantic import BaseModel


def list_plugins(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            help="A plugin or a bundled suite; or `suite`, `classifier` or `dataset`.",
        ),
    ] = None,
) -> None:
    """List plugins and bundled suites, or the options of one."""
    from ..suite.loading import bundled_suites, read_toml
    from ..suite.registry import KINDS, Registry
    from ..suite.schema import CommonDatasetOptions, CommonOptions, Settings

    registry, suites = Registry.load(), bundled_suites()
    summaries = {
        kind: {key: plugin.summary for key, plugin in getattr(registry, kind).items()}
        for kind in KINDS
    } | {"suites": {key: read_toml(path).get("description", "") for key, path in suites.items()}}
    tables: dict[str, type[BaseModel]] = {
        "suite": Settings,
        "classifier": CommonOptions,
        "dataset": CommonDatasetOptions,
    }
    if name is None:
        for kind, entries in summaries.items():
            print(f"{kind.capitalize()}:")
            for key, summary in entries.items():
                _wrapped(summary, f"  {key:<22} ")
        print(printable(registry.broken_note().strip()), end="", file=sys.stderr)
        return
    if name in tables:
        _show_options(tables[name])
        return
    kinds = [kind for kind, entries in summaries.items() if name in entries]
    if not kinds:
        known = [*tables, *(key for entries in summaries.values() for key in entries)]
        raise UserError(
            f"Nothing is named {name!r}. {nearest(name, known)}{registry.broken_note()}"
        )
    for kind in kinds:
        _wrapped(summaries[kind][name], f"{name} ({kind.removesuffix('s')}): ", hang=2)
        if kind == "suites":
            print(f"\n{suites[name].read_text(encoding='utf-8')}")
        elif kind in ("datasets", "classifiers"):
            _show_options(getattr(registry, kind)[name].options)
        if kind == "classifiers":
            print("`harness list classifier` shows the keys that every classifier takes.")


def _show_options(model: "type[BaseModel]") -> None:
    from ..suite.catalogue import options_of

    print()
    for option in options_of(model):
        line = f"  {option.name}: {option.type}"
        if option.default == "required":
            line += ", required"
        elif option.default:
            line += f" = {option.default}"
        print(printable(line))
        _wrapped(option.description, " " * 6)
    if not model.model_fields:
        print("  It has no options of its own.")
    print()


def _wrapped(text: str, first: str, hang: int | None = None) -> None:
    width = min(shutil.get_terminal_size().columns, 110)
    rest = " " * (hang or len(first))
    lines = textwrap.fill(text, width, initial_indent=first, subsequent_indent=rest)
    print(printable(lines or first.rstrip()))
