"""What runs on a Dask worker. A job is done in a child process, and files pass in small pieces.

Dask kills a worker whose own process passes its memory limit, so that never holds a whole file.
"""

import shutil
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from distributed import get_worker
from loky import cpu_count

from ..results.classifier import Failure
from ..support.cache import Cache, cache_dir
from .calls import Site
from .shipping import pack_entries, unpack_entries
from .worker import Parcel, Worker

PIECE_BYTES = 16 << 20
POLL_SECONDS = 0.5
# A client that was killed never says that its run is over.
ABANDONED_SECONDS = 600


@dataclass(frozen=True)
class Order:
    """A job, with what a Dask worker must know of it: that never unpickles the job itself."""

    run: str
    parcel: Parcel
    code: Mapping[str, str | None]
    inputs: str
    """The name of the archive of its files."""
    model: str | None
    """The name of the archive of the fit to predict with."""
    keep: bool
    costly: bool
    neighbours: Mapping[str, int]
    """For each worker's name, the jobs that share the cores of its machine."""


@dataclass(frozen=True)
class Reply:
    address: str
    missing: list[str] = field(default_factory=list)
    """The archives that this worker must be sent before it can do the job."""
    failure: Failure | None = None
    results: str | None = None
    """The name of the archive of the cache entries that the job made."""


@dataclass
class _Run:
    """What one client's run holds on this Dask worker."""

    folder: Path
    workers: dict[int, Worker] = field(default_factory=dict)
    """By the thread that each serves."""
    users: int = 0
    timer: threading.Timer | None = None


_runs: dict[str, _Run] = {}
_lock = threading.Lock()


@contextmanager
def _using(name: str, host: Any) -> Iterator[_Run]:
    with _lock:
        run = _runs.setdefault(name, _Run(Path(host.local_directory, name).resolve()))
        run.users += 1
        if run.timer:
            run.timer.cancel()
    run.folder.mkdir(parents=True, exist_ok=True)
    try:
        yield run
    finally:
        with _lock:
            run.users -= 1
            if not run.users:
                run.timer = threading.Timer(ABANDONED_SECONDS, clean_up, [name])
                run.timer.daemon = True
                run.timer.start()


def clean_up(name: str) -> None:
    if run := _runs.pop(name, None):
        if run.timer:
            run.timer.cancel()
        for worker in list(run.workers.values()):
            worker.close()
        shutil.rmtree(run.folder, ignore_errors=True)


def receive(name: str, archive: str, offset: int, piece: bytes, dask_worker: Any) -> bool:
    """Add a piece to an archive, which an empty piece ends. Returns whether it is whole."""
    with _using(name, dask_worker) as run:
        whole, partial = run.folder / archive, run.folder / f"{archive}.partial"
        if not whole.exists():
            with partial.open("r+b" if offset else "wb") as file:
                file.seek(offset)
                file.write(piece)
            if not piece:
                partial.rename(whole)
        return whole.exists()


def hand_over(name: str, archive: str, offset: int, dask_worker: Any) -> bytes:
    """A piece of an archive, which is removed after its last, short one."""
    with _using(name, dask_worker) as run, (run.folder / archive).open("rb") as file:
        file.seek(offset)
        piece = file.read(PIECE_BYTES)
        if len(piece) < PIECE_BYTES:
            (run.folder / archive).unlink()
        return piece


def work(order: Order) -> Reply:
    host = get_worker()
    with _using(order.run, host) as run:
        needed = filter(None, (order.inputs, order.model))
        if missing := [archive for archive in needed if not (run.folder / archive).exists()]:
            return Reply(host.address, missing)
        site = _unpack(order, run.folder)
        threads = max(1, cpu_count() // order.neighbours.get(host.name, 1)) if order.costly else 1
        made: list[tuple[str, str]] = []

        def report(kind: str, value: Any) -> None:
            if kind == "advance":
                made.extend(value)

        with _worker_of(run, host) as worker:
            failure = worker.run(order.parcel.at(site), threads, report, site)
        results = f"{uuid.uuid4().hex}.zip"
        pack_entries(site.cache, made, run.folder / results)
        return Reply(host.address, failure=failure, results=results)


def _unpack(order: Order, folder: Path) -> Site:
    root = (folder / order.inputs).with_suffix("")
    with Cache(folder).lock(root.name):
        if not root.exists():
            draft = root.with_suffix(".unpacking")
            draft.mkdir(exist_ok=True)
            with ZipFile(folder / order.inputs) as packed:
                packed.extractall(draft)
            draft.rename(root)
    cache = Cache(cache_dir() if order.keep else folder / "cache")
    if order.model:
        unpack_entries(cache, folder / order.model)
    return Site(root, cache, order.code)


@contextmanager
def _worker_of(run: _Run, host: Any) -> Iterator[Worker]:
    """This thread's, which is stopped if the task is cancelled: Dask cannot stop a thread."""
    thread, task = threading.get_ident(), host.state.tasks[host.get_current_task()]
    worker, done = run.workers.setdefault(thread, Worker()), threading.Event()

    def watch() -> None:
        while not done.wait(POLL_SECONDS):
            if task.state == "cancelled":
                run.workers.pop(thread).close()
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield worker
    finally:
        done.set()
        watcher.join()
