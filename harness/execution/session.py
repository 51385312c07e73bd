"""What a command holds while it works: the caches, the workers and the progress display."""

import errno
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..contract.imports import forget_modules
from ..results.classifier import Failure
from ..support.cache import Cache, cache_dir
from ..support.errors import UserError
from .job import Executor, Job, Owner
from .progress import Progress


@dataclass
class Session:
    cache: Cache | None
    scratch: Cache
    progress: Progress
    jobs: int | None
    scheduler: str | None
    worked_for: set[Owner] = field(default_factory=set)
    """The owners of jobs that the cache could not answer."""
    _executor: Executor | None = None

    def execute(self, jobs: Sequence[Job]) -> dict[Owner, Failure]:
        """Do what the cache lacks of these jobs, and return the failures by owner."""
        remaining = [rest for job in jobs if (rest := job.remaining())]
        if not remaining:
            return {}
        self.worked_for.update(job.owner for job in remaining)
        self._executor = self._executor or self._connect()
        with self.progress.watching(remaining):
            return self._executor.run(remaining, self.progress)

    def _connect(self) -> Executor:
        if self.scheduler is None:
            from .local import LocalExecutor

            return LocalExecutor(self.jobs)
        try:
            from .cluster import ClusterExecutor
        except ModuleNotFoundError:
            raise UserError("A scheduler needs Dask: install harness's `dask` extra.") from None
        return ClusterExecutor(self.scheduler)

    def release_workers(self) -> None:
        if self._executor is not None:
            self._executor.close()
        self._executor = None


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
