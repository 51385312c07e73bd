"""Runs the reporters."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from .errors import UserError
from .plugin import Destination, Reporter
from .publishing import staged
from .results import Results, RunComparison
from .session import Session
from .storage import save

Writers = dict[str, Callable[[Destination], None]]


def publish_run(
    results: Results,
    reporters: Sequence[Reporter],
    out: Path,
    session: Session,
    models: Mapping[str, Path],
) -> None:
    with staged(out, session.progress.note, replace_all=True) as staging:
        save(results, staging)
        for place, folder in models.items():
            shutil.copytree(folder, staging / place, ignore=shutil.ignore_patterns(".*"))
        problems = _write(_writers(results, reporters, prints=False), staging, session)
    results.attach(folder=out)
    _raise(problems, out)


def render(
    subject: Results | RunComparison, reporters: Sequence[Reporter], out: Path, session: Session
) -> None:
    """Write the reporters' files beside what `out` already holds."""
    with staged(out, session.progress.note, replace_all=False) as staging:
        problems = _write(_writers(subject, reporters, prints=False), staging, session)
    _raise(problems, out)


def show(
    subject: Results | RunComparison, reporters: Sequence[Reporter], out: Path, session: Session
) -> None:
    _raise(_write(_writers(subject, reporters, prints=True), out, session), out)


def _writers(
    subject: Results | RunComparison, reporters: Sequence[Reporter], prints: bool
) -> Writers:
    chosen = [reporter for reporter in reporters if reporter.prints == prints]
    if isinstance(subject, Results):
        return {r.name: partial(r.write, subject) for r in chosen}
    return {r.name: partial(r.write_comparison, subject) for r in chosen if r.write_comparison}


def _write(writers: Writers, folder: Path, session: Session) -> dict[str, Exception]:
    """One reporter's fault does not cost the user the others' files."""
    problems: dict[str, Exception] = {}
    for name, write in writers.items():
        try:
            write(Destination(folder, session.cache or session.scratch))
        except OSError:
            raise
        except Exception as error:
            problems[name] = error
    return problems


def _raise(problems: dict[str, Exception], out: Path) -> None:
    for name, error in problems.items():
        raise UserError(
            f"The reporter {name!r} failed: {error!r}. The other results are in {out}."
        ) from error
