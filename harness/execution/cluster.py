"""Runs jobs on a Dask cluster: a task for each fit, then one for each shard."""

import uuid
import warnings
from collections import Counter
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, Future, as_completed
from distributed.comm import CommClosedError

from ..results.classifier import Failure
from ..support.digests import digest
from ..support.errors import UserError
from . import remote
from .job import Job, Listener, Owner
from .keys import code_of
from .process import CallFailed
from .shipping import pack_entries, pack_inputs, unpack_entries
from .worker import Parcel

CONNECT_SECONDS = 10
GPU = "GPU"
# As many as Dask allows a task whose worker dies.
TRANSFER_ATTEMPTS = 4


class ClusterExecutor:
    def __init__(self, address: str, scratch: Path) -> None:
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {address} ({error}). Start one with "
                "`dask scheduler`, and its workers with `dask worker ADDRESS`."
            ) from None
        self._run, self._scratch = uuid.uuid4().hex, scratch
        self._tasks: dict[Future, Job] = {}
        self._lost: Counter[tuple[Owner, str]] = Counter()
        """By job: the transfers that broke off."""

    def run(self, jobs: list[Job], listener: Listener) -> dict[Owner, Failure]:
        try:
            return self._spread(jobs, listener)
        except (CommClosedError, CancelledError):
            raise UserError(
                "The scheduler is gone. Finished jobs are kept: start it, and run again."
            ) from None

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(list(self._tasks))
                self._client.run(remote.clean_up, self._run, on_error="ignore")
        self._client.close()

    def _spread(self, jobs: list[Job], listener: Listener) -> dict[Owner, Failure]:
        failures: dict[Owner, Failure] = {}
        for job in jobs:
            listener.say(job, "waiting for the cluster")
        self._client.wait_for_workers(1)
        finished = as_completed(loop=self._client.loop)
        for job in jobs:
            try:
                finished.update(self._start(job, listener))
            except CallFailed as error:
                failures[job.owner] = error.failure
        for future in finished:
            job = self._tasks.pop(future)
            if job.owner in failures:
                continue
            try:
                finished.update(self._follow(job, _reply(future), listener))
            except CallFailed as error:
                failures[job.owner] = error.failure
                self._client.cancel([f for f, j in self._tasks.items() if j.owner == job.owner])
        return failures

    def _start(self, job: Job, listener: Listener) -> list[Future]:
        """The fit, or else each missing shard beside the fitted model."""
        if job.finished_fit():
            listener.advance(job, job.steps)
            return []
        fit = job.usable_fit()
        if fit is None or not job.shards:
            return [self._submit(job)]
        # Without a fit record, some shard has to be run to make one.
        missing = job.missing_shards(fit) or job.shards[:1]
        listener.advance(job, job.steps - len(missing))
        parts = [replace(job, train=None, dev=None, fit=fit, shards=[shard]) for shard in missing]
        return [self._submit(part) for part in parts]

    def _follow(self, job: Job, reply: remote.Reply, listener: Listener) -> list[Future]:
        """Move the files that a reply speaks of, and submit whatever is then left of the job."""
        try:
            for archive in reply.missing:
                self._send(archive, reply.address)
            if reply.results:
                self._fetch(job, reply.results, reply.address)
        except _TransferFailed as error:
            self._lost[job.owner, job.key] += 1
            if self._lost[job.owner, job.key] >= TRANSFER_ATTEMPTS * job.steps:
                raise CallFailed(
                    Failure(message=f"Its files could not be moved: {error}")
                ) from None
            return [self._submit(job)]
        if reply.failure:
            raise CallFailed(reply.failure)
        if reply.missing:
            return [self._submit(job, reply.address)]
        if job.fit:
            listener.advance(job, 1)
            return []
        return self._start(job, listener)

    def _submit(self, job: Job, address: str | None = None) -> Future:
        """`address` is the worker to prefer."""
        inputs, model = self._scratch / f"{digest(job.owner)}.zip", None
        if not inputs.exists():
            pack_inputs(job.recipe, inputs)
        known = job.memory_entries(job.fit) if job.fit and job.incremental else []
        if job.fit and (known or job.cache.path("models", job.fit).exists()):
            model = self._scratch / f"{digest(job.memory_prefix(job.fit))}.zip"
            if not model.exists():
                pack_entries(job.cache, job.fit_entries(job.fit) + known, model)
        traits = job.recipe.traits
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        on_gpu = traits.gpu and any(GPU in worker["resources"] for worker in workers)
        order = remote.Order(
            run=self._run,
            parcel=Parcel.of(job),
            code=code_of(job.recipe.plugin, traits),
            inputs=inputs.name,
            model=model.name if model else None,
            keep=job.keep,
            costly=traits.costly,
            # A fit takes as many threads as it would locally, so that it gives the same model.
            neighbours=_neighbours(workers) if job.train is None else {},
        )
        # A preferred worker would outrank the resource.
        place = {"workers": [address], "allow_other_workers": True} if address else {}
        place = {"resources": {GPU: 1}} if on_gpu else place
        # Rows go inside tasks, not by `scatter`: the scheduler can then outlive a worker's loss.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(partial(remote.work, order), pure=False, **place)
        self._tasks[future] = job
        return future

    def _send(self, archive: str, address: str) -> None:
        with (self._scratch / archive).open("rb") as file:
            whole = False
            while not whole:
                offset, piece = file.tell(), file.read(remote.PIECE_BYTES)
                whole = self._call(address, remote.receive, archive, offset, piece)

    def _fetch(self, job: Job, archive: str, address: str) -> None:
        with (self._scratch / archive).open("wb") as file:
            size = remote.PIECE_BYTES
            while size == remote.PIECE_BYTES:
                size = file.write(self._call(address, remote.hand_over, archive, file.tell()))
        unpack_entries(job.cache, self._scratch / archive)
        (self._scratch / archive).unlink()

    def _call(self, address: str, function: Any, *arguments: Any) -> Any:
        try:
            return self._client.run(function, self._run, *arguments, workers=[address])[address]
        except (OSError, KeyError) as error:
            if self._client.status != "running":
                raise CancelledError from None
            raise _TransferFailed(repr(error)) from None


class _TransferFailed(Exception):
    """Usually because the worker is gone."""


def _neighbours(workers: Any) -> dict[str, int]:
    """For each worker's name, the tasks that can run at once on its machine."""
    return {
        worker["id"]: sum(other["nthreads"] for other in workers if other["host"] == worker["host"])
        for worker in workers
    }


def _reply(future: Future) -> remote.Reply:
    try:
        return future.result()
    except CancelledError:
        raise
    except Exception as error:
        raise CallFailed(Failure(message=f"The cluster could not run it: {error!r}")) from None
