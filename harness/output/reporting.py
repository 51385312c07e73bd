"""Runs the reporters."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..contract.plugin import Destination, Reporter
from ..execution.session import Session
from ..results import Results, RunComparison
from ..results.storage import FAILED, RESULTS_FILE, save, stored_file
from ..suite.loading import Suite
from ..support.cache import MANIFEST
from ..support.errors import UserError
from .publishing import staged, withdraw

MODELS = "models"
Writers = dict[str, Callable[[Destination], None]]


def publish_run(
    results: Results,
    suite: Suite,
    out: Path,
    session: Session,
    models: Mapping[str, Path],
    inputs: Sequence[Path],
) -> None:
    """A run in which a reporter fails, or every classifier does, leaves an earlier one whole."""
    note, earlier = session.progress.note, stored_file(out, RESULTS_FILE).exists()
    if earlier and all(model.failure for data in results.datasets for model in data.classifiers):
        note("Every classifier failed, so the earlier report is left as it is.")
        out = out / FAILED

    def spared(name: str) -> bool:
        """A checkpoint that none replaces."""
        return Path(name).parts[0] == MODELS and "/".join(Path(name).parts[:3]) not in models

    with staged(out, note, spared, inputs) as staging:
        save(results, staging)
        for place, folder in models.items():
            shutil.copytree(folder, staging / place, ignore=shutil.ignore_patterns(MANIFEST))
        problems = _write(_writers(results, suite.reporters, prints=False), staging, session)
        if earlier:
            _raise(problems, f"{out} is left as it was, and finished jobs are in the cache.")
    results.attach(folder=out)
    withdraw(out / FAILED, note, inputs)
    _raise(problems, f"The other results are in {out}.")


def render(
    subject: Results | RunComparison, reporters: Sequence[Reporter], out: Path, session: Session
) -> None:
    """Write the reporters' files beside what `out` already holds."""
    with staged(out, session.progress.note) as staging:
        problems = _write(_writers(subject, reporters, prints=False), staging, session)
    _raise(problems, f"The other files are in {out}.")


def show(
    subject: Results | RunComparison, reporters: Sequence[Reporter], out: Path, session: Session
) -> None:
    _raise(_write(_writers(subject, reporters, prints=True), out, session), f"See {out}.")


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


def _raise(problems: dict[str, Exception], outcome: str) -> None:
    for name, error in problems.items():
        raise UserError(f"The reporter {name!r} failed: {error!r}. {outcome}") from error
