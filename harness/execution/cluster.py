"""Runs jobs on a Dask cluster: a task for each fit, then one for each shard."""

import shutil
import threading
import uuid
import warnings
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Client, Future, as_completed, get_worker
from distributed.comm import CommClosedError
from loky import cpu_count

from ..results.classifier import Failure
from ..support.cache import Cache, cache_dir
from ..support.digests import digest
from ..support.errors import UserError
from .calls import Site
from .job import Job, Listener, Owner
from .keys import code_of
from .process import CallFailed
from .shipping import (
    Entries,
    Files,
    pack_entries,
    pack_inputs,
    unpack_entries,
    write_files,
)
from .worker import Parcel, Worker

CONNECT_SECONDS = 10
GPU = "GPU"
# On a Dask worker: the process behind each of its threads, by run.
_WORKERS: dict[tuple[str, int], Worker] = {}


class ClusterExecutor:
    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {address} ({error}). Start one with "
                "`dask scheduler`, and its workers with `dask worker ADDRESS`."
            ) from None
        self._run = uuid.uuid4().hex
        self._tasks: dict[Future, Job] = {}
        self._inputs: dict[Owner, Future] = {}

    def run(self, jobs: list[Job], listener: Listener) -> dict[Owner, Failure]:
        try:
            return self._spread(jobs, listener)
        except (CommClosedError, CancelledError):
            raise UserError(
                "The scheduler is gone. Finished jobs are kept: start it, and run again."
            ) from None

    def _spread(self, jobs: list[Job], listener: Listener) -> dict[Owner, Failure]:
        failures: dict[Owner, Failure] = {}
        for job in jobs:
            listener.say(job, "waiting for the cluster")
        self._client.wait_for_workers(1)
        finished = as_completed(loop=self._client.loop)
        for job in jobs:
            try:
                finished.update(self._submit(job))
            except CallFailed as error:
                failures[job.owner] = error.failure
        for future in finished:
            job = self._tasks.pop(future)
            if job.owner in failures:
                continue
            failure, entries = _result(future)
            unpack_entries(job.cache, entries)
            listener.advance(job, sum(kind != "models" for kind, _ in entries))
            if failure:
                failures[job.owner] = failure
                self._client.cancel([f for f, j in self._tasks.items() if j.owner == job.owner])
            elif rest := job.remaining():
                finished.update(self._submit(rest))
        return failures

    def _submit(self, job: Job) -> list[Future]:
        """The fit, or else each shard beside the fitted model."""
        saved = pack_entries(job.cache, [("fits", job.key), ("models", job.key)])
        needs_fit = job.train is not None and not (len(saved) == 2 and saved["models", job.key])
        parts = [job]
        if not needs_fit and job.shards:
            parts = [replace(job, train=None, dev=None, shards=[shard]) for shard in job.shards]
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        on_gpu = job.recipe.traits.gpu and any(GPU in worker["resources"] for worker in workers)
        # Data goes inside tasks, not by `scatter`: the scheduler can then outlive a worker's loss.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if job.owner not in self._inputs:
                self._inputs[job.owner] = self._hold(pack_inputs(job.recipe))
            model = self._hold(saved)
            tasks = {
                self._client.submit(
                    _work,
                    *(Parcel.of(part), _without_code(part), self._inputs[job.owner], model),
                    *(
                        self._run,
                        code_of(job.recipe.plugin, job.recipe.traits),
                        _neighbours(workers),
                    ),
                    pure=False,
                    resources={GPU: 1} if on_gpu else None,
                ): part
                for part in parts
            }
        self._tasks.update(tasks)
        return list(tasks)

    def _hold(self, value: Any) -> Future:
        return self._client.submit(cloudpickle.loads, cloudpickle.dumps(value), pure=False)

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(list(self._tasks))
                self._client.run(_clean_up, self._run, on_error="ignore")
        self._client.close()


def _without_code(job: Job) -> "_Order":
    wanted = [("fits", job.key), ("models", job.key)]
    wanted += [("predictions", shard.key) for shard in job.shards]
    return _Order(job.owner, job.keep, job.train is not None, job.recipe.traits.costly, wanted)


@dataclass(frozen=True)
class _Order:
    """What a Dask worker must know of a job, which it never unpickles."""

    owner: Owner
    keep: bool
    fits: bool
    costly: bool
    entries: list[tuple[str, str]]


def _neighbours(workers: Any) -> dict[str, int]:
    """For each worker's name, the tasks that can run at once on its machine."""
    return {
        worker["id"]: sum(other["nthreads"] for other in workers if other["host"] == worker["host"])
        for worker in workers
    }


def _result(future: Future) -> tuple[Failure | None, Entries]:
    try:
        return future.result()
    except CancelledError:
        raise
    except Exception as error:
        return Failure(message=f"The cluster could not run it: {error!r}"), {}


def _work(
    parcel: Parcel,
    order: _Order,
    inputs: Files,
    model: Entries,
    run: str,
    code: dict[str, str | None],
    neighbours: dict[str, int],
) -> tuple[Failure | None, Entries]:
    """On a Dask worker: do the job in a child process, and return the entries that it made."""
    host = get_worker()
    scratch = Path(host.local_directory, run)
    cache = Cache(cache_dir() if order.keep else scratch / "cache")
    root = scratch / digest(order.owner)
    with Cache(scratch).lock(root.name):
        if not root.exists():
            write_files(inputs, root)
    unpack_entries(cache, model)
    # A fit takes as many threads as it would locally, so that it gives the same model.
    sharing = 1 if order.fits else neighbours.get(host.name, 1)
    threads = max(1, cpu_count() // sharing) if order.costly else 1
    site = Site(root, cache, code)
    worker = _WORKERS.setdefault((run, threading.get_ident()), Worker())
    failure = worker.run(parcel.at(site), threads, lambda kind, value: None, site)
    return failure, pack_entries(cache, [entry for entry in order.entries if entry not in model])


def _clean_up(run: str, dask_worker: Any) -> None:
    for key in [key for key in _WORKERS if key[0] == run]:
        _WORKERS.pop(key).close()
    shutil.rmtree(Path(dask_worker.local_directory, run), ignore_errors=True)
