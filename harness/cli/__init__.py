"""The `harness` command. Each subcommand imports what it needs, so that `--help` is quick."""

import io
import os
import sys
import traceback
from typing import Annotated, Any

import typer

from .. import __version__
from ..support.errors import ClassifierFailed, UserError
from ..support.escaping import log_safe, printable
from . import catalogue, data, housekeeping, predict, runs

INTERNAL_ERROR = 70

app = typer.Typer(
    help="Which text classifier is better, is the difference real, and where does it fail?",
    epilog="Start with `harness run quickstart`, or `harness init your-data.csv`. Exit status: "
    "0 done, 1 a check failed or a regression was found, 2 bad input, 3 a classifier failed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (runs.run, runs.report, runs.compare, data.inspect, data.init, predict.predict):
    app.command()(command)
app.command("list")(catalogue.list_plugins)
app.command()(housekeeping.splits)
app.command()(housekeeping.cache)


def _version(asked: bool) -> None:
    if asked:
        print(f"harness {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


class _Output(io.FileIO):
    """Discards what nobody reads: typer and rich would exit with 1, as for a failed check."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _outlive_readers() -> None:
    """So that the exit status is the command's own after `| head`, or with a stream closed."""
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        stream = getattr(sys, name)
        if stream is None:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            os.set_inheritable(descriptor, True)
        elif stream is getattr(sys, f"__{name}__"):
            buffer = io.BufferedWriter(_Output(descriptor, "w", closefd=False))
            by_line = stream.line_buffering or stream.write_through
            setattr(
                sys, name, io.TextIOWrapper(buffer, stream.encoding, stream.errors, None, by_line)
            )


def main() -> None:
    _outlive_readers()
    try:
        app(prog_name="harness")
    except (UserError, ClassifierFailed) as error:
        if os.environ.get("HARNESS_DEBUG"):
            traceback.print_exc()
        print(log_safe(printable(f"error: {error}")), file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 3)
    except Exception:
        # Python's own status, 1, would read as a failed check.
        print(log_safe(printable(traceback.format_exc())), file=sys.stderr)
        sys.exit(INTERNAL_ERROR)
