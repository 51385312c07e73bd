"""What a command holds while it works: the caches, the workers and the progress display."""

import errno
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..contract.account import Ledger
from ..contract.dataset import Dataset
from ..contract.imports import forget_modules
from ..contract.options import Options
from ..contract.plugin import Traits
from ..contract.references import references_in
from ..results.classifier import Failure
from ..suite.experiment import traits_of
from ..suite.loading import ClassifierEntry
from ..support.cache import Cache, cache_dir
from ..support.errors import UserError
from ..wording import counted, dollars
from .job import Executor, Job, Owner
from .progress import Progress

if TYPE_CHECKING:
    from .local import LocalExecutor

GRACE_SECONDS = 30
NO_SPENDING = Ledger(budget=-1)


@dataclass
class Session:
    cache: Cache | None
    scratch: Cache
    progress: Progress
    jobs: int | None
    scheduler: str | None
    worked_for: set[Owner] = field(default_factory=set)
    """The owners of jobs that the cache could not answer."""
    ledgers: dict[str, Ledger] = field(default_factory=dict)
    """Of the paid classifiers that have run, by name."""
    _local: "LocalExecutor | None" = None
    _cluster: Executor | None = None

    def traits_of(self, entry: ClassifierEntry, options: Options, dataset: Dataset) -> Traits:
        """Found in a worker process, if the plugin could import the user's code to find them."""
        plugin = entry.plugin
        if callable(plugin.traits) and any(r.source for r in references_in(options)):
            worker = self._local_executor().workers[0]
            find = partial(worker.traits, plugin, entry.plugin_files, entry.common.timeout)
            plugin = replace(plugin, traits=find)
        return traits_of(plugin, options, dataset)

    def execute(self, jobs: Sequence[Job], sending: bool = True) -> dict[Owner, Failure]:
        """Do what the cache lacks of these jobs, and return the failures by owner."""
        remaining = [job for job in jobs if not job.finished_fit()]
        if not remaining:
            return {}
        if not sending:
            remaining = [replace(job, ledger=NO_SPENDING) for job in remaining]
        self.worked_for.update(job.owner for job in remaining)
        self.ledgers |= {j.owner.classifier: j.ledger for j in remaining if j.ledger and sending}
        here = [job for job in remaining if self._stays_here(job)]
        away = [job for job in remaining if not self._stays_here(job)]
        cluster = self._cluster_executor() if away else None
        with self.progress.watching(remaining):
            try:
                failures = self._local_executor().run(here, self.progress)
            except KeyboardInterrupt:
                self._await_requests()
                raise
            return failures | (cluster.run(away, self.progress) if cluster else {})

    def quote(self, jobs: Sequence[Job]) -> None:
        """Have each job write its `quote_to`, unless it fails."""
        if jobs:
            unfunded = [replace(job, ledger=NO_SPENDING) for job in jobs]
            with (silent := Progress(False)).watching(unfunded):
                self._local_executor().run(unfunded, silent)

    def _stays_here(self, job: Job) -> bool:
        """Stored predictions are files on this machine. So are keys, paid answers and ledgers."""
        return self.scheduler is None or job.recipe.traits.stored or job.recipe.traits.paid

    def _await_requests(self) -> None:
        """Those in flight will be billed, so their answers are worth a short wait."""
        for ledger in self.ledgers.values():
            ledger.stop()
        deadline = time.monotonic() + GRACE_SECONDS
        for ledger in self.ledgers.values():
            if in_flight := ledger.totals().in_flight:
                requests = counted(in_flight, "request")
                self.progress.note(f"Waiting for {requests} in flight. Ctrl-C again stops now.")
            while ledger.totals().in_flight and time.monotonic() < deadline:
                time.sleep(0.05)

    def say_spending(self) -> None:
        for name, ledger in self.ledgers.items():
            totals = ledger.totals()
            requests = counted(totals.requests, "request")
            self.progress.note(f"{name}: this run spent {dollars(totals.spent)} on {requests}")
        self.ledgers = {}

    def _local_executor(self) -> "LocalExecutor":
        from .local import LocalExecutor

        self._local = self._local or LocalExecutor(self.jobs)
        return self._local

    def _cluster_executor(self) -> Executor:
        try:
            from .cluster import ClusterExecutor
        except ModuleNotFoundError:
            raise UserError("A scheduler needs Dask: install harness's `dask` extra.") from None
        self._cluster = self._cluster or ClusterExecutor(str(self.scheduler), self.scratch.root)
        return self._cluster

    def release_workers(self) -> None:
        for executor in filter(None, (self._local, self._cluster)):
            executor.close()
        self._local = self._cluster = None


@contextmanager
def open_session(
    cache: bool = True, jobs: int | None = None, scheduler: str | None = None, progress: bool = True
) -> Iterator[Session]:
    if jobs is not None and jobs < 1:
        raise UserError("jobs must be 1 or more.")
    try:
        with tempfile.TemporaryDirectory(prefix="harness-") as scratch:
            kept = Cache(cache_dir()) if cache else None
            session = Session(kept, Cache(Path(scratch)), Progress(progress), jobs, scheduler)
            try:
                yield session
            finally:
                session.release_workers()
                session.say_spending()
                forget_modules()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise
        raise UserError(
            f"{error.strerror}: {error.filename or 'cannot write'}. Finished jobs and the earlier "
            "report are kept. Make room (`harness cache --prune`), or choose other folders with "
            "--out and HARNESS_CACHE_DIR, and run again."
        ) from error
