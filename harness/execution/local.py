"""Runs jobs side by side on this machine, within its cores and memory."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import psutil
from loky import cpu_count

from ..results.classifier import Failure
from .job import Job, Listener, Owner
from .process import CallFailed
from .worker import SHARED, Parcel, Worker, process_owner

# A rough upper bound on a job's memory: an interpreter with its libraries, then the features.
BASE_BYTES = 400 << 20
BYTES_PER_CHARACTER = 30
USABLE_MEMORY = 0.8


def threads_for(job: Job, cores: int) -> int:
    """Never a function of what else runs: the order of a sum, and so a fit, depends on it."""
    return cores if job.recipe.traits.costly else 1


@dataclass(frozen=True)
class _Claim:
    job: Job
    slots: int
    memory: int


class LocalExecutor:
    def __init__(self, jobs: int | None) -> None:
        self._cores: int = cpu_count()
        self._slots = jobs or self._cores
        self.workers = [Worker() for _ in range(self._slots)]
        self._threads = ThreadPoolExecutor(self._slots)

    def run(self, jobs: list[Job], listener: Listener) -> dict[Owner, Failure]:
        waiting = sorted(map(self._claim, jobs), key=_turn)
        running: dict[Future[Failure | None], tuple[_Claim, Worker]] = {}
        memory = psutil.virtual_memory().available * USABLE_MEMORY
        idle = self.workers[::-1]
        failures: dict[Owner, Failure] = {}
        while waiting or running:
            claims = [claim for claim, _ in running.values()]
            claim = next((c for c in waiting if self._fits(c, claims, memory)), None)
            if claim is not None:
                waiting = [other for other in waiting if other is not claim]
                owner = process_owner(claim.job)
                worker = next((worker for worker in idle if worker.owner == owner), idle[-1])
                idle.remove(worker)
                future = self._threads.submit(self._run_on, worker, claim.job, listener)
                running[future] = claim, worker
                continue
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                claim, worker = running.pop(future)
                idle.append(worker)
                if failure := future.result():
                    failures.setdefault(claim.job.owner, failure)
            waiting = [claim for claim in waiting if claim.job.owner not in failures]
        for worker in self.workers:
            if worker.owner != SHARED:
                worker.unload()
        return failures

    def _run_on(self, worker: Worker, job: Job, listener: Listener) -> Failure | None:
        def report(kind: str, message: str) -> None:
            if kind == "say":
                listener.say(job, message)
            else:
                listener.advance(job, 1)

        try:
            return worker.run(Parcel.of(job), threads_for(job, self._cores), report)
        except CallFailed as error:
            return error.failure

    def _claim(self, job: Job) -> _Claim:
        texts = job.train.texts if job.train else job.shards[0].texts if job.shards else []
        # Paid jobs run one at a time, so that `concurrency` and the like hold for the whole run.
        slots = self._slots if job.recipe.traits.costly or job.recipe.traits.paid else 1
        return _Claim(job, slots, BASE_BYTES + BYTES_PER_CHARACTER * sum(map(len, texts)))

    def _fits(self, claim: _Claim, running: list[_Claim], memory: float) -> bool:
        together = [claim, *running]
        return not running or (
            sum(c.slots for c in together) <= self._slots
            and sum(c.memory for c in together) <= memory
        )

    def close(self) -> None:
        for worker in self.workers:
            worker.close()
        self._threads.shutdown()


def _turn(claim: _Claim) -> tuple[bool, bool, str, bool, int]:
    """Cheap jobs first, so that their faults show early; of those, the likely longest first.

    Jobs that need the same imports stay together.
    """
    traits, owner = claim.job.recipe.traits, process_owner(claim.job)
    return traits.costly, owner == SHARED, str(owner), not traits.uses_dev, -claim.memory
