"""Arguments that several commands take."""

from typing import Annotated

import typer

SuiteArgument = Annotated[
    str, typer.Argument(metavar="SUITE", help="A suite file, or the name of a bundled suite.")
]
OpenOption = Annotated[bool, typer.Option("--open", help="Open the result in a browser.")]
