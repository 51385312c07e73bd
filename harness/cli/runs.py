"""`harness run`, `report` and `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..support.escaping import log_safe, printable
from ..wording import counted, dollars, one_line
from .arguments import OpenOption, SuiteArgument

if TYPE_CHECKING:
    import pandas as pd

    from ..results import Results, RunComparison


def run(
    suite: SuiteArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. Default: reports/<suite>.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Run only this classifier. Repeatable."),
    ] = None,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither read nor write the cache.")
    ] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Jobs at once. Default: one per core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="List the jobs, requests and dollars, and send nothing."),
    ] = False,
    open_: OpenOption = False,
) -> None:
    """Run every classifier of a suite, and write the report."""
    from .. import api

    if dry_run:
        print(log_safe(printable(_listed(api.dry_run(suite, only=only or (), cache=not no_cache)))))
        return
    results = api.run(
        suite,
        out=out,
        only=only or (),
        cache=not no_cache,
        jobs=jobs,
        scheduler=scheduler,
        summary=True,
    )
    if open_ and results.folder:
        _open(results.folder / "report.html")
    raise typer.Exit(results.status)


def _listed(jobs: "pd.DataFrame") -> str:
    """A dry run's jobs, and then each paid classifier's total."""
    table = jobs.drop(columns="budget").dropna(axis="columns", how="all").astype(object)
    table["cached"] = jobs["cached"].map({True: "yes", False: "no"})
    if "dollars" in table:
        table["dollars"] = jobs["dollars"].map(dollars, na_action="ignore")
    lines = [table.map(str, na_action="ignore").fillna("").map(one_line).to_string(index=False), ""]
    lines.append(f"{counted(len(jobs), 'job')}, of which {jobs['cached'].sum():,} cached.")
    for name, own in jobs.dropna(subset="budget").groupby("classifier", sort=False):
        total, budget = own["dollars"].sum(), own["budget"].iloc[0]
        estimate = f"{counted(own['requests'].sum(), 'request')}, about {dollars(total)}"
        if own["dollars"].isna().any():
            estimate = "no estimate"
        refused = " The run would not start." if round(total, 12) > budget else ""
        lines.append(f"{name}: {estimate}. Its budget is {dollars(budget)}.{refused}")
    return "\n".join(lines)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that a run wrote.")],
    open_: OpenOption = False,
) -> None:
    """Render stored results again, with no model or corpus."""
    from ..results.storage import load

    results = load(folder)
    assert results.folder is not None
    _render(results, results.folder, results.suite.get("reporters", []))
    if open_:
        _open(results.folder / "report.html")


def compare(
    base: Annotated[Path, typer.Argument(metavar="BASE_DIR", help="The baseline run.")],
    new: Annotated[Path, typer.Argument(metavar="NEW_DIR", help="The run to judge.")],
    metric: Annotated[
        str | None, typer.Option(help="The metric that decides. Default: the one that ranks.")
    ] = None,
    plugin: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A plugin file with that metric.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. Default: NEW_DIR.")
    ] = None,
    open_: OpenOption = False,
) -> None:
    """Compare two runs row by row. Exit 1 on a regression."""
    from .. import api
    from ..output.publishing import check_folder

    comparison = api.compare(base, new, metric, plugin or ())
    folder = out or (new if new.is_dir() else new.parent)
    check_folder(folder)
    _render(comparison, folder, None)
    if open_:
        _open(folder / "comparison.html")
    raise typer.Exit(int(comparison.regressed))


def _render(subject: "Results | RunComparison", folder: Path, names: list[str] | None) -> None:
    """Run the named reporters that are installed. Plugin files are code, and are not loaded."""
    from ..execution.session import open_session
    from ..output.reporting import render, show
    from ..suite.registry import Registry

    installed = Registry.load().reporters
    if names is None:
        names = [name for name, reporter in installed.items() if reporter.default]
    with open_session() as session:
        for name in names:
            if name not in installed:
                session.progress.note(f"The reporter {name!r} is not installed, and is left out.")
        reporters = [installed[name] for name in names if name in installed]
        render(subject, reporters, folder, session)
        show(subject, reporters, folder, session)


def _open(page: Path) -> None:
    import webbrowser

    webbrowser.open(page.resolve().as_uri())
