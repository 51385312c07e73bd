"""What a command holds while it works: the caches, the workers and the progress display."""

import errno
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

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
from .job import Executor, Job, Owner
from .progress import Progress

if TYPE_CHECKING:
    from .local import LocalExecutor


@dataclass
class Session:
    cache: Cache | None
    scratch: Cache
    progress: Progress
    jobs: int | None
    scheduler: str | None
    worked_for: set[Owner] = field(default_factory=set)
    """The owners of jobs that the cache could not answer."""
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

    def execute(self, jobs: Sequence[Job]) -> dict[Owner, Failure]:
        """Do what the cache lacks of these jobs, and return the failures by owner."""
        remaining = [job for job in jobs if not job.finished_fit()]
        if not remaining:
            return {}
        self.worked_for.update(job.owner for job in remaining)
        # Stored predictions are files on this machine, and cost nothing to read.
        alone = self.scheduler is None
        here = [job for job in remaining if alone or job.recipe.traits.stored]
        away = [job for job in remaining if not alone and not job.recipe.traits.stored]
        cluster = self._cluster_executor() if away else None
        with self.progress.watching(remaining):
            failures = self._local_executor().run(here, self.progress)
            return failures | (cluster.run(away, self.progress) if cluster else {})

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
                forget_modules()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise
        raise UserError(
            f"{error.strerror}: {error.filename or 'cannot write'}. Finished jobs and the earlier "
            "report are kept. Make room (`harness cache --prune`), or choose other folders with "
            "--out and HARNESS_CACHE_DIR, and run again."
        ) from error
